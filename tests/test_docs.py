"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
import shlex
import subprocess
import sys
import traceback
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from strategies import TINY, normal, shrunk

import fastroc
from fastroc._engine.scale import scale_of
from fastroc._engine.sort import sort_small

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def examples(page):
    """A page's Python as one program, and again with the blocks that need PyTorch, if it has any."""
    every = blocks(page, "python")
    usual = [block for block in every if "import torch" not in block]
    if usual:
        yield pytest.param(usual, id=page.stem)
    if usual != every:
        yield pytest.param(every, id=f"{page.stem}-torch")


@pytest.mark.slow
@pytest.mark.parametrize("code", [example for page in PAGES for example in examples(page)])
def test_python_examples_run(code, tmp_path):
    program = "\n".join(code)
    if "import torch" in program:
        pytest.importorskip("torch")
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/command-line.md"])
def test_commands_run(page, tmp_path):
    rng = np.random.default_rng(0)
    clicked = rng.random(3000) < 0.3
    p = rng.normal(size=3000) + clicked
    columns = {"clicked": clicked, "p": p, "old": p + rng.normal(size=3000), "shown": p > 0.5}
    columns |= {"country": rng.choice(["de", "fr"], 3000), "user": rng.integers(0, 500, 3000)}
    (tmp_path / "predictions").mkdir()
    pq.write_table(pa.table(columns), tmp_path / "predictions" / "part.parquet")
    lines = "".join(blocks(ROOT / page, "console")).splitlines()
    assert lines
    for line in lines:
        done = subprocess.run([sys.executable, "-m", *shlex.split(line)], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, (line, done.stderr)


def test_docstring_examples_hold():
    runner, names = doctest.DocTestRunner(), {name: getattr(fastroc, name) for name in fastroc.__all__}
    for name, member in {"fastroc": fastroc, **names}.items():
        runner.run(doctest.DocTestParser().get_doctest(member.__doc__, dict(names), name, None, None))
    assert runner.tries >= 8 and not runner.failures


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


ARCHITECTURE = (ROOT / "docs" / "architecture.md").read_text()


def test_the_six_rows_of_the_architecture_page():
    lines = [line for line in ARCHITECTURE.splitlines() if re.match(r"\| -?\d+\.\d+ \|", line)]
    scores, labels, codes, segments, keys, *counts = zip(
        *(re.split(r"[ `]*\|[ `]*", line)[1:-1] for line in lines), strict=True
    )
    scores, labels = np.array(scores, np.float32), np.array(labels) == "1"
    block = sort_small(scores, labels, scale_of("float32", False, 0))
    assert [f"{code:08X}" for code in block.codes()] == list(codes)
    assert [f"{key:08X}" for key in block.keys] == list(keys)
    assert np.repeat(block.segments, np.diff(block.offsets)).tolist() == list(map(int, segments))

    tp, fp, right = ([int(cell) for cell in column if cell] for column in counts)
    result = fastroc.evaluate(labels, scores)
    assert (result.curve().tp.tolist(), result.curve().fp.tolist()) == ([0, *tp], [0, *fp])
    assert result.auc == sum(right) / (2 * tp[-1] * fp[-1]) == 11 / 18


def test_the_architecture_page_lists_the_calls_as_they_nest(tmp_path):
    labels, scores = normal(200)
    pq.write_table(pa.table({"y": labels, "s": scores}), tmp_path / "x.parquet")
    stacks = set()

    def note_stack(frame, event, _):
        if event == "call":
            codes = [caller.f_code for caller, _ in traceback.walk_stack(frame)]
            names = [("/".join(Path(code.co_filename).parts[-2:]), code.co_qualname.split(">.")[-1]) for code in codes]
            stacks.add((names[0], frozenset(names)))

    as_a_long_file = TINY | {"SMALL": 100, "LOT": 100, "PIECE": 100, "TILE": 1024}  # It then has several pieces.
    for sizes in {}, as_a_long_file:
        with shrunk(sizes):
            fastroc.evaluate("y", "s", data=tmp_path / "x.parquet", threads=1).to_dict()  # Loads the kernels.
            sys.setprofile(note_stack)
            try:
                assert fastroc.evaluate("y", "s", data=tmp_path / "x.parquet", threads=1).auc > 0.5
            finally:
                sys.setprofile(None)

    lines = list(re.finditer(r"^(_\w+/\w+\.py) +(\S+)", ARCHITECTURE, re.MULTILINE))
    assert len(lines) > 20
    by_indent = {}
    for line in lines:
        indent = line.start(2) - line.start()
        by_indent = {other: call for other, call in by_indent.items() if other < indent}
        callers = set(by_indent.values())
        assert any(called == line.groups() and callers <= stack for called, stack in stacks), line[0]
        by_indent[indent] = line.groups()


def test_the_files_on_the_architecture_page_exist():
    for name in re.findall(r"`(_\w+/\w+\.py)`", ARCHITECTURE):
        assert (ROOT / "fastroc" / name).exists(), name


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_each_table_has_a_header_and_as_many_cells_in_each_row(page):
    for table in re.findall(r"(?:^\|.*\n)+", page.read_text(encoding="utf-8"), re.MULTILINE):
        rows = table.splitlines()
        assert re.fullmatch(r"[-|: ]+", rows[1]), rows[0]
        assert len({row.replace(r"\|", "").count("|") for row in rows}) == 1, rows[0]
