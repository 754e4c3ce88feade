"""Results by group."""

import copy
from dataclasses import replace
from datetime import date

import numpy as np
import oracle
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import COMMON, DYADIC, KINDS, any_sizes, batches, cases, merged, near, normal, one_class, same, shrunk

import fastroc
from fastroc import Accumulator, InputError, evaluate

pytestmark = one_class

KEYS = [
    st.integers(0, 4),
    st.integers(0, 15),
    st.sampled_from([-(2**63), -1, 0, 2**40, 2**63 - 1, None]),
    st.sampled_from(["", "a", "a\0", "é", "a long name, first", "a long name, second", None]),
]


def alone(case):
    """The rows of each group that has any weight, in the order of the keys."""
    keys = sorted(set(case.groups), key=lambda key: (key is None, key))
    parts = {key: case.take([i for i, own in enumerate(case.groups) if own == key]) for key in keys}
    return {key: replace(part, groups=None) for key, part in parts.items() if part.rows}


@settings(max_examples=100)
@given(data=st.data(), keys=st.sampled_from(KEYS), sizes=any_sizes, limit=st.sampled_from([None, 1]))
def test_the_table_has_each_groups_own_figures(data, keys, sizes, limit):
    case = data.draw(cases(KINDS, [None, DYADIC], keys))
    options = {"direction": case.direction, "memory_limit": limit, "weight_kind": "sampling"}
    with shrunk(sizes):
        groups = merged(data, data.draw(batches(case)), lambda: Accumulator(**options)).result()
        table, parts = groups.to_arrow(level=0.9), alone(case)
    assert list(groups) == table.column(0).to_pylist() == list(parts)
    assert groups.skipped == sum(len({y for y, _, _ in part.rows}) == 1 for part in parts.values())
    for found, part in zip(table.to_pylist(), parts.values(), strict=True):
        rows = part.rows
        counts = len(rows), oracle.mass(rows, True), oracle.mass(rows, False), oracle.auc(rows)
        assert same([found[name] for name in ("rows", "positives", "negatives", "auc")], counts)
        assert found["average_precision"] == near(oracle.average_precision(rows))
        assert found["auc_se"] ** 2 == near(oracle.covariance(rows, rows) if counts[1] and counts[2] else np.nan, 1e-9)


@given(case=cases(COMMON, [None, DYADIC], st.integers(0, 2)), sizes=any_sizes)
def test_a_group_answers_like_its_rows_alone(case, sizes):
    with shrunk(sizes):
        groups = case.evaluate()
        for key, part in alone(case).items():
            found, expected = groups[key], part.evaluate()
            assert found.at(case.scores) == expected.at(case.scores)
            assert found.best("accuracy") == expected.best("accuracy")
            assert found.partial_auc(fpr=(0.1, 0.6)) == near(expected.partial_auc(fpr=(0.1, 0.6)))


@given(case=cases(["probability"], [None, DYADIC], st.integers(0, 5), directions=["higher"]), sizes=any_sizes)
def test_a_mean_leaves_out_just_the_groups_where_it_is_undefined(case, sizes):
    results = [part.evaluate() for part in alone(case).values()]
    weightings = {"equal": lambda _: 1, "rows": lambda r: r.positives + r.negatives, "positives": lambda r: r.positives}
    with shrunk(sizes):
        groups = case.evaluate()
        for metric in "auc", "average_precision", "gini", "ks", "log_loss", "brier":
            for name, weigh in weightings.items():
                used = [result for result in results if weigh(result) and not np.isnan(getattr(result, metric))]
                figures, weights = [getattr(result, metric) for result in used], list(map(weigh, used))
                assert groups.mean(metric, name) == near(np.average(figures, weights=weights) if used else np.nan)


def test_a_group_of_one_class_has_a_loss():
    assert evaluate([0, 1, 0, 0], [0.1, 0.9, 0.9, 0.9], by=list("aabb")).mean("brier") == near(0.41)


@pytest.mark.parametrize("by", [[1, 1, None, None], ["a", "a", None, None], [[1, 1, None, None], [5, 5, 5, 5]]])
def test_rows_without_a_key_are_listed_and_in_no_mean(by):
    groups = evaluate([0, 1, 0, 1], [0.1, 0.9, 0.8, 0.2], by=by)
    assert [group.auc for group in groups.values()] == [1, 0]
    assert (groups.mean(), groups.mean(weight="rows"), groups.mean("brier")) == near([1, 1, 0.01])


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_times_with_and_without_a_zone_do_not_merge(unit):
    naive, zoned, other = (
        pa.table({"y": [0, 1], "s": [1, 2], "t": pa.array([0, 0], pa.timestamp(unit, zone))})
        for zone in (None, "UTC", "Asia/Tokyo")
    )
    for tables in [naive, zoned], [zoned, naive]:
        with pytest.raises(InputError, match="zone"):
            evaluate("y", "s", data=tables, by="t")
        first, second = (Accumulator().update("y", "s", data=table, by="t") for table in tables)
        with pytest.raises(InputError, match="zone"):
            first.merge(second)
    with pytest.raises(InputError, match="zone"):
        evaluate([0, 1], [1, 2], by=[table["t"][0].as_py() for table in (naive, zoned)])
    assert len(evaluate("y", "s", data=[zoned, other], by="t")) == 1


def test_keys_of_several_columns_are_tuples():
    day, later = date(2020, 1, 1), date(2020, 1, 2)
    data = pa.table(
        {
            "y": [0, 1, 1, 0, 1],
            "s": [1, 2, 3, 4, 5],
            "day": [later, later, day, day, day],
            "land": pa.array(["no", "no", "se", "se", None]).dictionary_encode(),
        }
    )
    groups = evaluate("y", "s", data=data, by=["day", "land"])
    assert list(groups) == [(day, "se"), (day, None), (later, "no")]
    assert (groups[day, "se"].auc, groups[later, "no"].auc, groups[day, None].rows) == (0, 1, 1)
    assert groups.to_arrow().column_names == [
        "day",
        "land",
        "rows",
        "positives",
        "negatives",
        "auc",
        "average_precision",
    ]
    assert not any(key in groups for key in [day, (later, "se"), (1, 2), None, (day, "se", 1)])


def test_groups_keep_their_rows_while_updates_go_on():
    accumulator = Accumulator().update([0, 1], [1, 2], by=["m", "m"])
    early = accumulator.result()
    accumulator.update([0, 1, 0], [4, 3, 9], by=["a", "a", "m"])
    assert (list(early), early.mean(), early.overall.rows) == (["m"], 1, 2)
    assert (list(accumulator.result()), accumulator.result().mean()) == (["a", "m"], 0.25)


@pytest.mark.parametrize("kind", ["float32", "float64"])
@pytest.mark.parametrize("count", [2, 127, 129, 9000, 100_000])
def test_many_groups_match_the_rank_formula(count, kind):
    from scipy.stats import rankdata

    labels, scores = normal(200_000)
    ids = np.random.default_rng(1).integers(count, size=len(labels))
    scores = (np.round(scores, 2) if kind == "float32" else 1 + np.round(scores * 50) * 2.0**-52).astype(kind)
    scores[::1000] *= 1e20
    rows, positives = np.bincount(ids), np.bincount(ids, labels)
    ranks = rankdata(ids * 2**20 + rankdata(scores, "dense")) - (np.cumsum(rows) - rows)[ids]
    with np.errstate(invalid="ignore"):
        aucs = (np.bincount(ids, ranks * labels) - positives * (positives + 1) / 2) / (positives * (rows - positives))
    for by, weight in (ids, None), (ids * 2**44 - 5, np.full(len(ids), 0.5)), (np.char.zfill(ids.astype(str), 9), None):
        assert same(evaluate(labels, scores, by=by, weight=weight).to_arrow()["auc"], aucs[rows > 0])


def test_the_largest_groups_come_first_and_equals_in_order():
    groups = evaluate([0, 1] * 4, range(8), by=list("dbbccaaa"))
    assert groups.largest(3).column(0).to_pylist() == ["a", "b", "c"]


def test_bad_means():
    groups = evaluate([0, 1], [1, 2], by=[1, 1])
    for arguments in ("f1", "equal"), ("auc", "size"), ("log_loss", "equal"):
        with pytest.raises(InputError):
            groups.mean(*arguments)


def test_a_copy_of_a_result_is_closed_on_its_own():
    labels, scores = normal(100)
    groups = fastroc.evaluate(labels, scores, by=np.arange(100) % 2)
    for result in groups.overall, groups:
        copy.copy(result).close()
    assert groups.overall.curve() == fastroc.evaluate(labels, scores).curve()
    assert groups[0].auc == fastroc.roc_auc(labels[::2], scores[::2])
    groups.close()
    assert 0 in groups and 2 not in groups
