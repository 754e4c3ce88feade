"""One entry in the table of metrics is all that a new metric needs."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import refused, words
from strategies import near

import fastroc
from fastroc._stats.metrics import METRICS

RNG = np.random.default_rng(0)
Y = RNG.random(400) < 0.3
S = 0.7 * RNG.random(400) + 0.3 * Y
G = np.arange(400) % 2
ERRORS = np.abs(S - Y)
MAE = ERRORS.mean()
BY_GROUP = [ERRORS[group == G].mean() for group in (0, 1)]
FLAGS = "a.parquet --label y --score s"


def absolute_error(rows):
    return np.abs(rows.scores - rows.is_positive)


@pytest.fixture(autouse=True)
def toy_metric(monkeypatch):
    entry = fastroc.Metric("toy", "toy error", "low", (0, 1), lambda sums: sums.mean_of(absolute_error))
    monkeypatch.setitem(METRICS, "toy", entry)


@pytest.fixture
def cli(command):
    pq.write_table(pa.table({"y": Y, "s": S, "rival": S**2, "g": G}), "a.parquet")
    return command


def test_in_an_evaluation():
    result = fastroc.evaluate(Y, S)
    assert result.metric("toy") == result.to_dict()["toy"] == near(MAE)
    assert f"toy={MAE:.6g}" in repr(result)


def test_in_groups():
    groups = fastroc.evaluate(Y, S, by=G)
    assert groups.metric("toy").tolist() == groups.to_arrow()["toy"].to_pylist() == near(BY_GROUP)
    assert groups.mean("toy") == near(np.mean(BY_GROUP))


def test_in_the_bootstrap():
    interval = fastroc.bootstrap(Y, S, "toy", resamples=400)
    assert interval.low < interval.estimate == near(MAE)
    assert interval.se == pytest.approx(ERRORS.std() / np.sqrt(len(Y)), rel=0.15)


def test_in_gates(cli):
    cli(f"evaluate {FLAGS} --require toy<={MAE + 1e-6}")
    cli(f"evaluate {FLAGS} --require toy<={MAE - 1e-6}", status=1)
    cli(f"evaluate {FLAGS} --by g --require toy<={max(BY_GROUP) + 1e-6}")
    cli(f"evaluate {FLAGS} --by g --require toy<={max(BY_GROUP) - 1e-6}", status=1)


def test_in_the_summary(cli):
    printed = cli(f"evaluate {FLAGS} --by g").out
    assert all(text in printed for text in ("toy error", f"{MAE:.6f}", *(f"{value:.4f}" for value in BY_GROUP)))
    members = cli(f"evaluate {FLAGS} --by g --json").json
    assert [members["toy"], *(group["toy"] for group in members["groups"])] == near([MAE, *BY_GROUP])


@pytest.mark.parametrize("more_flags, values", [("--by g", [MAE, *BY_GROUP]), ("--score rival", [MAE])])
def test_in_the_report(cli, more_flags, values):
    cli(f"report {FLAGS} {more_flags} -o report.html")
    text = words(Path("report.html").read_text())
    assert "toy error" in text.lower()
    assert all(f"{value:.3f}" in text for value in values)


def test_in_the_message_for_an_unknown_name():
    with refused("'toy'", "'auc'"):
        fastroc.evaluate(Y, S).metric("toys")
