"""The generators give what their names say, however the rows are cut into batches and files."""

import numpy as np
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score

from data_gen import KINDS, Dataset
from data_gen.__main__ import main

ROWS = 30_000


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr("data_gen.dataset.BATCH_SCORES", 7000)


@pytest.mark.parametrize("kind", KINDS)
def test_the_seed_decides_the_rows(kind):
    table = Dataset(ROWS, kind).table()
    assert len(table) == ROWS
    assert table == Dataset(ROWS, kind).table()
    assert table != Dataset(ROWS, kind, seed=1).table()


@pytest.mark.parametrize("kind", ["probabilities", "logits", "narrow"])
@pytest.mark.parametrize("auc", [0.3, 0.5, 0.85, 0.99])
def test_the_auc_is_the_stated_one(kind, auc):
    assert roc_auc_score(*Dataset(ROWS, kind, auc=auc).arrays().values()) == pytest.approx(auc, abs=0.01)


SHAPES = {
    "probabilities": lambda y, s: abs(y.mean() - 0.3) < 0.01 and abs(y[s > 0.6].mean() - s[s > 0.6].mean()) < 0.02,
    "logits": lambda y, s: s.min() < -3 and s.max() > 3,
    "narrow": lambda y, s: np.ptp(s) < 0.01,
    "rare": lambda y, s: 10 < y.sum() < 60,
    "ties": lambda y, s: len(np.unique(s)) == 100,
    "sorted": lambda y, s: (np.diff(s) > 0).all() and abs(roc_auc_score(y, s) - 5 / 6) < 0.01,
    "reversed": lambda y, s: (np.diff(s) < 0).all() and abs(roc_auc_score(y, s) - 5 / 6) < 0.01,
    "drifting": lambda y, s: s[:1000].mean() < 0.1 and s[-1000:].mean() > 0.8,
    "constant": lambda y, s: np.ptp(s) == 0,
    "dominant": lambda y, s: 0.89 < (s == np.median(s)).mean() < 0.91,
    "zeros": lambda y, s: 0.68 < np.mean(s == 0) < 0.72,
    "saturated": lambda y, s: np.mean(s == 1) > 0.02 and s.min() < 1e-20,
    "widened": lambda y, s: (Dataset(ROWS, "widened", "float64").arrays()["score"] == s).all(),
    "outliers": lambda y, s: s.min() < -1e28 and s.max() > 1e28 and np.isfinite(s).all(),
    "one-positive": lambda y, s: y.sum() == 1,
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_its_shape(kind):
    assert SHAPES[kind](*Dataset(ROWS, kind).arrays().values())


@pytest.mark.parametrize("keys", ["dense", "sparse", "text"])
def test_optional_columns(keys):
    columns = Dataset(ROWS, dtype="float64", rival=True, weights=True, groups=50, keys=keys).arrays()
    assert columns["score"].dtype == np.float64
    assert columns["weight"].min() > 0
    assert len(np.unique(columns["group"])) == 50
    assert 0.7 < roc_auc_score(columns["label"], columns["rival"]) < roc_auc_score(columns["label"], columns["score"])


def test_zipf_groups():
    sizes = np.bincount(Dataset(ROWS, groups=1000, zipf=True).arrays()["group"])
    assert len(sizes) <= 1000
    assert 5 < sizes[0] / sizes[9] < 10


def test_many_classes():
    label, score = Dataset(3000, classes=5).arrays().values()
    assert score.shape == (3000, 5)
    assert roc_auc_score(label, score, multi_class="ovr") > 0.8


@pytest.mark.parametrize(("rows_per_file", "files"), [("4000", 8), ("15000", 2), ("1e6", 1)])
def test_the_command_writes_the_same_rows(tmp_path, rows_per_file, files):
    main([str(tmp_path / "out"), "--rows=3e4", f"--rows-per-file={rows_per_file}", "--labels=text", "--groups=9"])
    assert len(list(tmp_path.glob("*/*"))) == files
    assert pq.read_table(tmp_path / "out") == Dataset(ROWS, labels="text", groups=9).table()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([".", "--rows=5"], "already exists"), (["out", "--rows=0"], "rows"), (["out", "--rows=5", "--auc=1"], "auc")],
)
def test_the_command_refuses_bad_arguments(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit):
        main(arguments)
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not list(tmp_path.iterdir())
