"""The commands: what they print, what they write, and how they exit."""

import gzip
import json
import os
import re
import subprocess
import sysconfig
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, process, python, run_python, sample, true_auc

import fastroc
from fastroc._cli import COMMANDS
from fastroc._cli.json_output import print_json

DATA = sample(2000, dtype="float64")
DATA |= {"worse": DATA["s"] + 8 * DATA["w"], "minus": -DATA["s"], "guess": DATA["s"] > 0.5, "one": np.ones(2000, int)}
RESULT = fastroc.evaluate("y", "s", data=DATA)
ONE = "a.parquet --label y --score s"


@pytest.fixture
def cli(command):
    """`command`, in a folder with a.parquet."""
    pq.write_table(pa.table(DATA), "a.parquet")
    return command


def test_evaluate_as_json(cli):
    printed = cli(f"evaluate {ONE} --threshold 0.5 --interval delong --level 0.9 --json").json
    assert {name: printed[name] for name in RESULT.to_dict()} == RESULT.to_dict()
    assert (printed["at"], printed["best"]) == (RESULT.at(0.5).to_dict(), RESULT.best("f1").to_dict())
    assert printed["auc_interval"] == RESULT.auc_interval(0.9, "delong").to_dict()


def test_the_summary(cli):
    out = cli(f"evaluate {ONE} --threshold 0.5").out
    best = RESULT.best("f1")
    at = RESULT.at(0.5)
    for row in (
        ["AUC", f"{RESULT.auc:.6f}", "0.500000", f"{RESULT.auc_interval().low:.6f}"],
        ["average precision", f"{RESULT.average_precision:.6f}", f"{DATA['y'].mean():.6f}"],
        ["threshold", repr(best.threshold), "0.5"],
        ["true positives", f"{best.tp:,}", f"{at.tp:,}"],
        ["larger class", f"{1 - DATA['y'].mean():.4f}"],
    ):
        assert re.search(" +".join(map(re.escape, row)), out), row
    assert "2,000 rows" in out and "independent" in out and "--direction" not in out


def test_a_reversed_model_gets_a_hint_and_is_not_flipped(cli):
    out = cli("evaluate a.parquet --label y --score minus").out
    assert f"{1 - RESULT.auc:.6f}" in out and "--positive" in out and "--direction" in out
    for flag in "--direction lower", "--positive false", "--positive 0":
        assert cli(f"evaluate a.parquet --label y --score minus --json {flag}").json["auc"] == pytest.approx(RESULT.auc)


def test_the_reference_predictions(cli, shared):
    path = shared / "reference/predictions/employment_MA_reference.pq"
    printed = cli("evaluate --label employed --score predicted_probability --json", path).json
    assert (printed["auc"], printed["average_precision"]) == pytest.approx(
        (0.903360969060035, 0.8810599197026445), abs=1e-12
    )


def test_json_is_strict(cli):
    pq.write_table(pa.table({"y": [0, 1, 1], "s": [-np.inf, 0, np.inf], "g": [None, "a", "a"]}), "a.parquet")
    assert cli(f"curve {ONE} --json").json["threshold"] == [None, "inf", 0, "-inf"]
    printed = cli(f"evaluate {ONE} --by g --threshold -inf --json").json
    assert (printed["at"]["threshold"], printed["at"]["npv"], printed["auc_interval"]["low"]) == ("-inf", None, None)
    assert [(group["g"], group["auc"]) for group in printed["groups"]] == [("a", None), (None, None)]


def test_streamed_rows_are_strict_json_too(capsys):
    tables = [pa.table({"loss": [1.0, np.nan]}), pa.table({"loss": [np.inf, -np.inf, np.nan, 0.1]})]
    print_json({"groups": iter(tables)})
    losses = [row["loss"] for row in json.loads(capsys.readouterr().out)["groups"]]
    assert repr(losses) == repr([1.0, None, "inf", "-inf", None, 0.1])


@pytest.mark.parametrize("name", fastroc.list_metrics())
def test_every_metric_makes_a_gate(cli, name):
    columns = DATA | {"s": 1 / (1 + np.exp(-DATA["s"]))}
    pq.write_table(pa.table(columns), "a.parquet")
    groups = fastroc.evaluate("y", "s", data=columns, by="g")
    for flags, least in ("", groups.overall.metric(name)), ("--by g", groups.metric(name).min()):
        cli(f"evaluate {ONE} {flags} --require {name}>={least - 1e-9}")
        assert f"{name} is {least:.10g}" in cli(f"evaluate {ONE} {flags} --require {name}>{least + 1e-9}", status=1).err


def test_the_table_of_metrics_decides_what_is_shown(cli, monkeypatch):
    metrics = fastroc.list_metrics()
    metrics["gini"] = replace(metrics["gini"], title="toy", shown_in=("tables", "report"))
    monkeypatch.setattr(fastroc, "list_metrics", lambda: metrics)
    assert re.search(rf"toy +{RESULT.gini:.6f}", cli(f"evaluate {ONE}").out)
    for flags, title in ("", "<dt>Toy</dt>"), ("--score worse", ">Toy</th>"):
        cli(f"report {ONE} {flags} -o report.html")
        page = Path("report.html").read_text("utf-8")
        assert title in page and f">{RESULT.gini:.3f}<" in page


@pytest.mark.parametrize("label", ["one", "none"])
@pytest.mark.parametrize("line", ["evaluate", "evaluate --by g", "curve", "threshold", "compare --score worse"])
def test_one_class(cli, line, label):
    pq.write_table(pa.table(DATA | {"none": 0 * DATA["one"]}), "a.parquet")
    line += f" a.parquet --label {label} --score s"
    assert "undefined" in cli(line).out
    assert isinstance(cli(f"{line} --json").json, dict)


def test_scores_that_floats_would_blur(cli):
    pq.write_table(pa.table({"y": [0, 1], "s": [2**62, 2**62 + 1]}), "a.parquet")
    assert cli(f"threshold {ONE} --json").json["threshold"] == 2**62 + 1
    assert cli(f"evaluate {ONE} --threshold {2**62 + 1} --json").json["at"]["fp"] == 0
    cli(f"curve {ONE} -o out.csv")
    assert str(2**62 + 1) in Path("out.csv").read_text()


def test_groups(cli):
    groups = fastroc.evaluate("y", "s", data=DATA, by=["g", "one"], weight="w")
    line = f"evaluate {ONE} --by g --by one --weight w"
    printed = cli(f"{line} --json").json
    assert (printed["groups"], printed["overall"]["auc"]) == (groups.to_arrow().to_pylist(), groups.overall.auc)
    out = cli(f"{line} --top 2 -o groups.parquet").out
    assert pq.read_table("groups.parquet") == groups.to_arrow()
    assert [f"{group.auc:.4f}" in out for group in sorted(groups.values(), key=lambda g: g.rows)] == [0, 0, 0, 1, 1]
    assert "5 groups" in cli(f"{line} --top 0").out


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        (['", "', "a\nb", "é\\", None], None),
        ([-(2**63), 0, 2**63 - 1, None], None),
        ([False, True, None], None),
        (np.array(["2026-01-02", "2027-03-04"], "M8[D]"), ["2026-01-02", "2027-03-04"]),
    ],
)
def test_groups_as_json_keep_their_keys_and_figures(cli, monkeypatch, keys, shown):
    monkeypatch.setattr("fastroc._cli.json_output._ROWS_AT_ONCE", 2)
    table = pa.table(DATA | {'"g"': pa.array(keys).take(np.arange(2000) % len(keys))})
    pq.write_table(table, "a.parquet")
    expected = fastroc.evaluate("y", "s", data=table, by='"g"').to_arrow(level=0.95).to_pylist()
    expected = [row | {'"g"': key} for row, key in zip(expected, shown or keys, strict=True)]
    assert repr(cli(f'evaluate {ONE} --by "g" --json').json["groups"]) == repr(expected)


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "OUT.CSV"])
def test_curve_to_a_table(cli, name):
    read = pq.read_table if name.endswith("parquet") else pa.csv.read_csv
    cli(f"curve {ONE} --memory-limit 10kB -o {name}")
    for column in "threshold", "tp", "fpr":
        assert read(name)[column].to_pylist() == getattr(RESULT.curve(), column).tolist()
    cli(f"curve {ONE} --max-points 30 -o {name}")
    assert read(name)["tp"].to_pylist() == RESULT.curve(30).tp.tolist()


@pytest.mark.parametrize(("name", "mark"), [("out.png", b"PNG"), ("out.svg", b"<svg"), ("out.pdf", b"%PDF")])
def test_curve_to_a_picture(cli, name, mark):
    pytest.importorskip("matplotlib")
    cli(f"curve {ONE} -o {name}")
    assert mark in Path(name).read_bytes()[:500]


@pytest.mark.parametrize(
    ("flags", "goal"),
    [
        ("--maximize f1", {"maximize": "f1"}),
        ("--cost-fp 1 --cost-fn 20", {"minimize": lambda c: c.fp + 20 * c.fn}),
        ("--maximize recall --at-most fpr=0.1 --at-most fpr=0.5", {"maximize": "recall", "at_most": {"fpr": 0.1}}),
        ("--minimize fpr --at-least recall=0.9", {"minimize": "fpr", "at_least": {"recall": 0.9}}),
    ],
)
def test_threshold(cli, flags, goal):
    best = RESULT.best(**goal)
    assert cli(f"threshold {ONE} {flags} --json").json.items() >= best.to_dict().items()
    assert repr(best.threshold) in cli(f"threshold {ONE} {flags}").out


def test_compare(cli):
    line = "compare a.parquet --label y --score worse --score s --score minus --cluster g"
    expected = fastroc.compare("y", ["worse", "s", "minus"], data=DATA, cluster="g")
    assert cli(f"{line} --json").json == json.loads(json.dumps(expected.to_dict()))
    out = cli(line).out
    assert re.findall(r"^(\w+) +0\.\d{6}", out, re.MULTILINE) == ["s", "worse", "minus"]
    assert f"{expected.pair('s', 'worse').estimate:.6f}" in out


def test_classes_and_matrix(cli):
    line = "classes a.parquet --label y --score minus --score s"
    assert [group["auc"] for group in cli(f"{line} --json").json["groups"]] == pytest.approx([RESULT.auc] * 2)
    assert f"{RESULT.auc:.4f}" in cli(f"{line} --class false --class true --scheme ovo").out
    at = RESULT.at(0.5)
    assert cli("matrix a.parquet --label y --predicted guess --json").json["counts"] == [[at.tn, at.fp], [at.fn, at.tp]]
    assert f"{at.accuracy:.4f}" in cli("matrix a.parquet --label y --predicted guess").out


def test_report(cli):
    cli(f"report {ONE} --score worse --by g -o report.html")
    assert "worse" in Path("report.html").read_text()


def test_demo(cli):
    assert cli("demo --rows 200000 --json").json["auc"] == pytest.approx(0.85, abs=0.01)
    assert "rows a second" in cli("demo --rows 1000").out
    assert os.listdir() == ["a.parquet"]


def test_states_roll_up(cli):
    table = pa.table(DATA | {"y": np.where(DATA["y"], "cat", "dog")})
    flags = "--label y --score minus --positive cat --direction lower --weight w --by g --json"
    for i in 0, 1:
        pq.write_table(table.slice(1000 * i, 1000), f"{i}.parquet")
        cli(f"evaluate {i}.parquet {flags} --save {i}.state")
    expected = pytest.approx(true_auc(DATA["y"], DATA["s"], DATA["w"]))
    for line in "?.state --json", f"?.state {flags}", "0.state 1.parquet --json", f"0.parquet 1.state {flags}":
        assert cli(f"evaluate {line}").json["auc"] == expected
    cli("evaluate 0.state 1.state --save 0.state")
    assert cli("threshold 0.state --json").json["rows"] == 2000
    assert cli("curve 0.state --json").json["tpr"][-1] == 1
    for line, word in (
        ("evaluate 0.state 1.state", "already counted"),
        ("evaluate 0.state --score s", "'minus'"),
        ("evaluate 0.state --positive dog", "positive"),
        ("evaluate 0.state --direction higher", "direction"),
        ("evaluate 0.state --by one", "'g'"),
        ("compare 0.state --label y --score s", "saved state"),
    ):
        assert word in cli(line, status=2).err


def test_a_state_beside_its_own_predictions_is_not_counted_with_them(cli):
    for _ in range(2):
        run = cli("evaluate . --label y --score s --save day.state --json", status=None)
        assert "day.state" in run.err if run.status else run.json["rows"] == 2000


def test_a_binned_state_shows_as_approximate(cli):
    fastroc.BinnedAccumulator(bins=16).update("y", "s", data=DATA).save("state")
    assert "approximate" in cli("evaluate state").out
    low, high = cli("evaluate state --json").json["auc_bounds"]
    assert low < RESULT.auc < high


@pytest.mark.parametrize(
    ("line", "status"),
    [
        (f"evaluate {ONE} --require auc>=0.7 --require low>.7 --require rows==2e3", 0),
        (f"evaluate {ONE} --require auc>=0.7 --require auc>=0.9", 1),
        (f"evaluate {ONE} --require auc>={RESULT.auc}", 0),
        (f"evaluate {ONE} --require auc>{RESULT.auc}", 1),
        (f"evaluate {ONE} --require auc>={RESULT.auc} --by g", 1),
        (f"evaluate {ONE} --require auc>=0.6 --require low>=0.6 --require rows>300 --by g", 0),
        (f"evaluate {ONE} --require recall>=0.6 --threshold 0.5 --by g", 0),
        (f"evaluate {ONE} --require precision<=1 --threshold 99", 1),
        (f"evaluate {ONE} --require auc>=0 --by y", 1),
        ("evaluate a.parquet --label one --score s --require auc<=1", 1),
        ("compare a.parquet --label y --score worse --score s --require low>=-0.001", 0),
        ("compare a.parquet --label y --score worse --score s --score minus --require low>=-0.001", 1),
        ("compare a.parquet --label one --score worse --score s --require low>=-1", 1),
    ],
)
def test_require(cli, line, status):
    assert ("NOT MET" in cli(line, status=status).err) == status
    assert all(rule["passed"] for rule in cli(f"{line} --json", status=status).json["require"]) != status


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("evalute", "evalute"),
        ("evaluate", "PATH"),
        ("evaluate a.parquet --score s", "--label"),
        ("evaluate absent.parquet --label y --score s", "absent.parquet"),
        ("evaluate a.parquet --label y --score ss", "'worse'"),
        ("evaluate a.parquet --label g --score s", "third label"),
        ("evaluate a.parquet --label s --score y", "label"),
        (f"evaluate {ONE} --score worse", "--score"),
        (f"evaluate {ONE} --positive 7", "positive"),
        (f"evaluate {ONE} --weight s", "negative"),
        (f"evaluate {ONE} --threshold nan", "nan"),
        (f"evaluate {ONE} --threads 0", "threads"),
        (f"evaluate {ONE} --level 95", "level"),
        (f"evaluate {ONE} --level nan", "level"),
        (f"evaluate {ONE} --memory-limit lots", "2GB"),
        (f"evaluate {ONE} --spill-dir absent", "absent"),
        (f"evaluate {ONE} -o out.csv", "--by"),
        (f"evaluate {ONE} --by g -o a.parquet", "also an input"),
        (f"evaluate {ONE} --save a.parquet", "also an input"),
        (f"evaluate {ONE} --save .", "cannot write"),
        (f"evaluate {ONE} --save=", "cannot write"),
        (f"evaluate {ONE} --require auc", "not a rule"),
        (f"evaluate {ONE} --require auc>=0.5+0.1", "not a rule"),
        (f"evaluate {ONE} --require acu>=0.5", "'auc'"),
        (f"evaluate {ONE} --require recall>=0.5", "--threshold"),
        (f"evaluate {ONE} --require brier<=0.5", "1"),
        (f"evaluate {ONE} --require low>=0.5 --weight w", "weight"),
        (f"curve {ONE} -o out.xlsx", ".csv"),
        (f"curve {ONE} -o absent/out.csv", "absent"),
        (f"curve {ONE} --max-points 1", "--max-points"),
        (f"threshold {ONE} --maximize f2", "f1"),
        (f"threshold {ONE} --cost-fp 1", "--cost-fn"),
        (f"threshold {ONE} --maximize f1 --minimize fpr", "one goal"),
        (f"threshold {ONE} --at-most fpr", "fpr=0.001"),
        (f"threshold {ONE} --at-most fpr=nan", "fpr"),
        (f"threshold {ONE} --at-most fpr=0 --at-least recall=1", "recall"),
        (f"compare {ONE} --score s", "twice"),
        (f"compare {ONE} --require low>=0", "twice"),
        (f"compare {ONE} --weight w", "weight"),
        (f"compare {ONE} --memory-limit 1kB", "--memory-limit"),
        (f"classes {ONE}", "classes"),
        ("matrix a.parquet --label y --predicted s", "scores"),
        (f"report {ONE}", "-o"),
    ],
)
def test_bad_input_gets_one_message(cli, line, word):
    for flag in [""] if line.startswith("report") else ["", "--json"]:
        _, out, err = cli(f"{line} {flag}", status=2)
        assert (out, err.count("\n"), os.listdir()) == ("", 1, ["a.parquet"])
        assert word in err


TRICKY = "[bold]a[/x]:smile:{0}\x1b[2J\x07\x9b\u202e\rb\nc"


@pytest.mark.parametrize(
    "arguments",
    [
        ["evaluate", "--label", "y", "--score", "s", "--by", "text", "--require", "auc>1"],
        ["evaluate", "--label", "y", "--score", "s", "--by", TRICKY],
        ["evaluate", "--label", "text", "--score", "s"],
        ["evaluate", "--label", "y", "--score", "absent"],
        ["compare", "--label", "y", "--score", "s", "--score", TRICKY, "--require", "low>1"],
        ["matrix", "--label", "text", "--predicted", "text"],
        ["classes", "--label", "text", "--score", "s", "--score", "w", "--class", TRICKY, "--class", "x"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_text_from_the_data_stays_text(cli, arguments):
    pq.write_table(pa.table(DATA | {"text": np.where(DATA["g"], TRICKY, "x"), TRICKY: DATA["g"]}), "a.parquet")
    _, out, err = cli("", *arguments, "a.parquet", status=None)
    assert "[bold]a[/x]:smile:{0}" in out + err
    assert not re.search("[\x1b\x07\x9b\u202e\r]|b\nc", out + err)


@pytest.mark.parametrize("name", ["", *COMMANDS])
def test_help(cli, name):
    assert f"Usage: fastroc {name}" in cli(f"{name} --help").out


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_help_and_version_load_no_large_library(flag):
    code = """
        import atexit, sys, fastroc._cli
        atexit.register(lambda: print({"numpy", "numba", "pyarrow", "matplotlib"} & set(sys.modules)))
        fastroc._cli.main()
    """
    assert run_python(code, flag).endswith("set()")


def test_the_script_and_the_module_are_one_program(cli):
    script = Path(sysconfig.get_path("scripts"), "fastroc")
    if not script.exists():
        pytest.skip("fastroc is not installed")
    assert subprocess.check_output([script, "--help"]) == process("--help").stdout


@pytest.mark.slow
def test_standard_input(cli):
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, pa.table(DATA).schema) as writer:
        writer.write_table(pa.table(DATA), 500)
    run = process("evaluate - --label y --score s --json", input=sink.getvalue().to_pybytes())
    assert (json.loads(run.stdout)["auc"], run.stderr) == (RESULT.auc, b"")
    for content, word in (b"", b"standard input"), (Path("a.parquet").read_bytes(), b"path"):
        run = process("evaluate - --label y --score s", input=content)
        assert (run.returncode, run.stderr.count(b"\n")) == (2, 1)
        assert word in run.stderr


def test_an_output_that_takes_only_ascii(cli):
    pq.write_table(pa.table(DATA | {"g": ["東京"] * 2000}), "a.parquet")
    run = process(f"evaluate {ONE} --by g", env={"PYTHONIOENCODING": "ascii"})
    assert (run.returncode, run.stderr) == (0, b"")


@pytest.mark.parametrize("flag", ["", "--json"])
def test_a_closed_pipe_is_not_a_failed_gate(cli, flag):
    reader, writer = os.pipe()
    os.close(reader)
    run = process(f"evaluate {ONE} {flag}", stdout=writer)
    os.close(writer)
    assert run.returncode != 1
    assert b"Traceback" not in run.stderr and b"Exception" not in run.stderr


@pytest.mark.slow
@pytest.mark.parametrize(("stream", "path"), [(0, "-"), (1, "a.parquet")])
def test_closed_streams(cli, stream, path):
    run = process(f"evaluate {path} --label y --score s", preexec_fn=lambda: os.close(stream))
    assert run.returncode != 1 and b"Traceback" not in run.stderr


def test_progress_shows_on_a_terminal(cli):
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    run = process(f"evaluate {ONE} --json", stderr=terminal, env={"TERM": "xterm"})
    os.write(terminal, b".")
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert json.loads(run.stdout)["rows"] == 2000
    assert b" rows" in shown


def test_compare_says_how_many_clusters_there_are(cli):
    line = "compare a.parquet --label y --score worse --score s"
    assert "2,000 rows in 5 clusters" in cli(f"{line} --cluster g").out
    assert (cli(f"{line} --cluster g --json").json["clusters"], cli(f"{line} --json").json["clusters"]) == (5, None)


def test_compare_says_what_widens_or_rules_out_an_interval(cli):
    pq.write_table(pa.table(DATA | {"user": pa.array(DATA["g"], mask=np.arange(2000) < 7)}), "a.parquet")
    line = "compare a.parquet --label y --score s --cluster"
    assert "without a cluster: 7" in cli(f"{line} user").out and "at least two clusters" in cli(f"{line} one").out
    assert not re.search("without a cluster|at least two", cli(f"{line} g").out)


def test_a_percentage_makes_no_gate_that_cannot_fail(cli):
    assert "'fpr<=0.05'" in cli(f"evaluate {ONE} --threshold 0 --require fpr<=5", status=2).err
    assert "'auc<=0.8'" in cli(f"evaluate {ONE} --require auc<=80", status=2).err
    assert "'p<0.05'" in cli(f"compare {ONE} --score worse --require p<5", status=2).err
    assert "--at-most fpr=0.05" in cli(f"threshold {ONE} --at-most fpr=5", status=2).err


def test_an_infinite_log_loss_is_explained():
    done = process("evaluate - --label y --score p --require log_loss<1", input=b"y,p\n1,0\n0,.5\n")
    assert done.returncode == 1 and done.stderr.startswith(b"warning: log_loss is infinite: 1 row gives")


@pytest.mark.parametrize("line", ["URI", f"evaluate {ONE} --spill-dir URI", "evaluate a.parquet --label y --score URI"])
def test_a_uri_in_the_wrong_place_keeps_its_secrets(cli, line):
    message = cli(line.replace("URI", "s3://key:secret@bucket/a?token=secret"), status=2).err
    assert "s3://bucket/a" in message and "secret" not in message


def test_a_version_1_state_says_that_its_dropped_rows_are_in_no_group(cli):
    old, new = (cli("evaluate", ROOT / f"tests/states/version{n}.arrow").out for n in (1, 2))
    assert "in no group: 1" in old and "in no group" not in new


def test_a_compressed_file_in_another_encoding_as_standard_input(tmp_path):
    (tmp_path / "a").write_bytes(gzip.compress("y,p\n0,1\n1,2\n".encode("utf-16")))
    with (tmp_path / "a").open("rb") as file:
        done = process("evaluate - --label y --score p --encoding utf-16 --json", stdin=file)
    assert json.loads(done.stdout)["auc"] == 1


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it needs signals")
@pytest.mark.parametrize("output", ["--save kept.arrow", "--by g -o kept.csv"])
def test_sigterm_leaves_no_draft(cli, output):
    code = """
        import os, signal, fastroc._cli
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.fsync = lambda _: signal.raise_signal(signal.SIGTERM)  # The draft is written, and not yet in its place.
        fastroc._cli.main()
    """
    kept = Path(output.split()[-1])
    kept.write_text("before")
    command = python(code, "evaluate", *ONE.split(), *output.split())
    done = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (143, b"error: terminated\n")
    assert sorted(os.listdir()) == ["a.parquet", kept.name] and kept.read_text() == "before"
