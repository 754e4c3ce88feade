"""With `by`, each group of `evaluate_classes` and `confusion_matrix` is what its rows give alone."""

import pickle
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import refused
from strategies import TINY, near, one_class, shrunk

from fastroc import compare_unpaired, confusion_matrix, evaluate_classes

ROWS = 90
RNG = np.random.default_rng(0)
KIND = RNG.integers(0, 3, ROWS)
SCORES = np.round(RNG.random((ROWS, 3)) + np.eye(3)[KIND] / 2, 1)
PREDICTED = SCORES.argmax(axis=1)
SITE = RNG.choice(["b", "a", "c"], ROWS)
WEIGHT = RNG.integers(0, 5, ROWS) / 2
WITH_GAPS = np.where(RNG.random(SCORES.shape) < 0.1, np.nan, SCORES)


def assert_same_tables(found, expected):
    assert found.column_names == expected.column_names
    for name in expected.column_names:
        assert found[name].to_pylist() == near(expected[name].to_pylist()), name


@pytest.mark.parametrize("sizes", [{}, TINY], ids=["usual", "tiny"])
@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["unweighted", "weighted"])
@pytest.mark.parametrize(
    "label, scheme", [(KIND, "ovr"), (KIND, "ovo"), (np.eye(3, dtype=bool)[KIND], "ovr")], ids=["ovr", "ovo", "labels"]
)
def test_classes(label, scheme, weight, sizes):
    def classes_of(rows, **options):
        weights = None if weight is None else weight[rows]
        return evaluate_classes(label[rows], WITH_GAPS[rows], scheme=scheme, weight=weights, missing="drop", **options)

    with shrunk(sizes):
        found = pickle.loads(pickle.dumps(classes_of(slice(None), by=SITE)))
        assert list(found) == ["a", "b", "c"]
        assert_same_tables(found.overall.to_arrow(), classes_of(slice(None)).to_arrow())
        tables = []
        for (site, classes), summary in zip(found.items(), found.summary().to_pylist(), strict=True):
            alone = classes_of(site == SITE)
            tables.append(alone.to_arrow())
            assert_same_tables(classes.to_arrow(), alone.to_arrow())
            assert classes.overall.to_dict() == pytest.approx(alone.overall.to_dict())
            assert (summary["group"], summary["dropped"], summary["skipped"]) == (site, alone.dropped, alone.skipped)
            assert [summary["auc"], summary["average_precision"]] == near(
                [alone.mean(), alone.mean("average_precision")]
            )
        assert_same_tables(found.to_arrow().drop_columns("group"), pa.concat_tables(tables))


@pytest.mark.parametrize("scheme", ["ovr", "ovo"])
def test_a_summary_counts_each_row_once(scheme):
    summary = evaluate_classes(KIND, SCORES, by=SITE, scheme=scheme).summary()
    assert summary["rows"].to_pylist() == np.unique(SITE, return_counts=True)[1].tolist()


@pytest.mark.parametrize("sizes", [{}, TINY], ids=["usual", "tiny"])
@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["unweighted", "weighted"])
def test_matrices(weight, sizes):
    predicted = np.ma.masked_array(PREDICTED, np.arange(ROWS) % 11 == 0)

    def matrix_of(rows, **options):
        weights = {} if weight is None else {"weight": weight[rows], "weight_kind": "sampling"}
        return confusion_matrix(KIND[rows], predicted[rows], missing="drop", **weights, **options)

    with shrunk(sizes):
        found = matrix_of(slice(None), by=SITE)
    assert found.overall == matrix_of(slice(None)) == sum(found.values())
    cells = []
    for (site, matrix), summary in zip(found.items(), found.summary().to_pylist(), strict=True):
        alone = matrix_of(site == SITE)
        assert matrix == alone and matrix.dropped == alone.dropped == summary["dropped"]
        assert matrix[1].interval("recall") == alone[1].interval("recall")
        figures = [summary[name] for name in ("total", "accuracy", "baseline_accuracy")]
        assert figures == near([alone.counts.sum(), alone.accuracy, alone.baseline_accuracy])
        cells += [(site, *cell, count) for cell, count in np.ndenumerate(alone.counts) if count]
    assert [tuple(row.values()) for row in found.to_arrow().to_pylist()] == cells


@one_class
def test_keys_from_a_text_file_and_a_group_that_lost_its_rows(tmp_path):
    (tmp_path / "a.csv").write_text("y,p,a,b,g\n0,0,.9,.1,7\n1,1,.2,.8,7.0\n0,1,.4,.6,10\n,1,.5,.5,3\n1,0,.5,.5,\n")
    options = {"data": tmp_path / "a.csv", "by": "g", "missing": "drop"}
    classes = evaluate_classes("y", ["a", "b"], **options)
    matrices = confusion_matrix("y", "p", **options)
    assert list(classes) == list(matrices) == [3, 7, 10, None]
    assert classes.summary()["rows"].to_pylist() == matrices.summary()["total"].to_pylist() == [0, 2, 1, 1]
    assert (classes[7].mean(), classes[7].overall.rows, classes[3].dropped) == (1, 4, 1)
    assert matrices[10].counts.tolist() == [[0, 1], [0, 0]]
    assert np.isnan([classes[3].mean(), classes[3].overall.auc, matrices[3].accuracy]).all()


@pytest.mark.parametrize("name", ["class", "skipped"])
def test_a_key_column_with_the_name_of_a_column_of_classes(name):
    groups = evaluate_classes(KIND, SCORES, by={name: SITE})
    assert groups.to_arrow().column_names[0] == groups.summary().column_names[0] == f"{name}_key"


@pytest.mark.parametrize("name", ["count", "total"])
def test_a_key_column_with_the_name_of_a_column_of_matrices(name):
    groups = confusion_matrix(KIND, PREDICTED, by={name: SITE})
    assert groups.to_arrow().column_names[0] == groups.summary().column_names[0] == f"{name}_key"


def test_only_other_groups_are_independent():
    groups = evaluate_classes(KIND, SCORES, by=SITE)
    assert compare_unpaired(groups["a"][0], groups["b"][0]).estimate == groups["a"][0].auc - groups["b"][0].auc
    for other in groups["a"][1], groups.overall[0]:
        with refused("share rows"):
            compare_unpaired(groups["a"][0], other)


def test_too_many_groups_for_the_memory_limit():
    rows = np.arange(60_000)
    with refused("groups", "memory_limit"):
        evaluate_classes(rows % 8, np.zeros((len(rows), 8)), scheme="ovo", by=rows, memory_limit="10MB")
    with refused("groups", "memory_limit"):
        confusion_matrix(rows % 8, rows % 7, by=rows, memory_limit="1MB")


@pytest.mark.parametrize(
    "line, function",
    [
        ("classes a.parquet --label y --score s", lambda: evaluate_classes(KIND, SCORES, by={"site": SITE})),
        ("matrix a.parquet --label y --predicted p", lambda: confusion_matrix(KIND, PREDICTED, by={"site": SITE})),
    ],
)
def test_the_commands(command, line, function):
    pq.write_table(pa.table({"y": KIND, "s": SCORES.tolist(), "p": PREDICTED, "site": SITE}), "a.parquet")
    expected = function()
    members = command(f"{line} --by site --json").json
    assert members.items() >= command(f"{line} --json").json.items()
    assert (members["summary"], members["by_group"]) == (
        expected.summary().to_pylist(),
        expected.to_arrow().to_pylist(),
    )

    printed = command(f"{line} --by site --top 1 -o out.parquet").out
    assert pq.read_table(Path("out.parquet")) == expected.to_arrow()
    sites, sizes = np.unique(SITE, return_counts=True)
    assert printed.split("3 groups")[-1].strip().splitlines()[-1].split()[:2] == [
        sites[sizes.argmax()],
        str(sizes.max()),
    ]
