"""One table saved in many ways, through the command line."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SAVED = Path(__file__).parents[2] / "shared" / "csv"
if not SAVED.is_dir():
    pytest.skip("the folder shared/csv is not beside this clone", allow_module_level=True)
EXPECTED = json.loads((SAVED / "expected.json").read_text())
REFUSED = [
    ("totals_row.csv", [], ["third label", "line 26"]),
    ("text_in_score.csv", [], ["<0.01", "score", "line 10"]),
    ("missing_cells.csv", [], ["line 5", "--missing"]),
    ("utf16.tsv", [], ["utf-8", "--encoding"]),
    ("windows_1252.csv", ["--by", "site"], ["utf-8", "--encoding"]),
]


def evaluate(path, options=(), stdin=None):
    columns = [] if "--label" in options else ["--label", "label", "--score", "score"]
    command = [sys.executable, "-m", "fastroc", "evaluate", str(path), "--json", *columns, *options]
    return subprocess.run(command, input=stdin, capture_output=True)


def assert_clean_result(run, dropped=0):
    assert run.returncode == 0, run.stderr
    result, expected = json.loads(run.stdout), {**EXPECTED["same"], "dropped": dropped}
    assert {key: result[key] for key in expected} == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", sorted(EXPECTED["files"].keys() - {name for name, _, _ in REFUSED[:2]}))
def test_each_saving_gives_the_clean_result(name):
    run = evaluate(SAVED / name, EXPECTED["files"][name].get("options", "").split())
    assert_clean_result(run, dropped=2 if name == "missing_cells.csv" else 0)


@pytest.mark.parametrize(("name", "options", "words"), REFUSED)
def test_refusals(name, options, words):
    run = evaluate(SAVED / name, options)
    assert run.returncode == 2
    assert [word for word in words if word not in run.stderr.decode()] == []


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_another_encoding_from_standard_input(pack):
    assert_clean_result(evaluate("-", ["--encoding", "utf-16"], pack((SAVED / "utf16.tsv").read_bytes())))
