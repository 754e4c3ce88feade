"""Fixed memory, and honest bounds."""

import pickle
from decimal import Decimal

import numpy as np
import oracle
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import (
    DYADIC,
    FLOATS,
    REAL,
    any_sizes,
    batches,
    cases,
    check,
    merged,
    normal,
    one_class,
    shrunk,
    tiny_sizes,
    values,
)

from fastroc import Accumulator, BinnedAccumulator, InputError, evaluate

pytestmark = one_class
KINDS = (*FLOATS, "int32")


def points_of(confusion):
    return list(zip(confusion.tp.tolist(), confusion.fp.tolist(), strict=True))


@settings(max_examples=120)
@given(case=cases(KINDS, [None, DYADIC]), bins=st.integers(2, 12), data=st.data(), sizes=any_sizes)
def test_bins_are_few_true_and_the_same_in_any_order(case, bins, data, sizes):
    def make():
        return BinnedAccumulator(bins=bins, direction=case.direction)

    at_once = make().update(**case.columns()).result()
    with shrunk(sizes):
        result = merged(data, data.draw(batches(case)), make).result()
        points = result.curve()
    assert (points, result.auc_bounds) == (at_once.curve(), at_once.auc_bounds)
    assert len(points) <= bins + 1 + (case.sign * np.inf in case.scores)
    assert result.auc_bounds[0] <= float(oracle.auc(case.rows)) <= result.auc_bounds[1]
    assert points_of(points)[1:] == [oracle.counts(case.rows, case.sign * t) for t in points.threshold[1:].tolist()]
    assert result.at(points.threshold) == points


@settings(max_examples=30)
@given(parts=st.lists(cases(KINDS, directions=["higher"]), min_size=2, max_size=3), data=st.data(), sizes=tiny_sizes)
def test_bins_of_mixed_types_are_the_same_in_any_order(parts, data, sizes):
    options = data.draw(st.sampled_from([{"bins": 3}, {"bins": 12}, {"thresholds": [-1e39, 1e-50, 1 + 1e-9, 7e4]}]))
    with shrunk(sizes):
        one, other = (merged(data, own, lambda: BinnedAccumulator(**options)).result() for own in (parts, parts[::-1]))
        exact, points = merged(data, parts, Accumulator).result(), one.curve()
    assert points == other.curve() == exact.at(points.threshold)
    assert one.auc_bounds[0] <= exact.auc <= one.auc_bounds[1]


@given(case=cases(KINDS, [None, REAL]))
def test_scores_that_fit_lose_nothing(case):
    result = BinnedAccumulator(direction=case.direction).update(**case.columns()).result()
    check(result, case)
    assert result.auc_bounds == (result.auc, result.auc)


@given(case=cases(KINDS, [None, DYADIC]), data=st.data(), sizes=any_sizes)
def test_counts_at_given_thresholds_are_exact(case, data, sizes):
    wanted = st.sampled_from(case.scores) | values("float64") | st.sampled_from([0.1, 0.7])
    thresholds = np.array(data.draw(st.lists(wanted, min_size=1, max_size=5)), float)
    with shrunk(sizes):
        parts = data.draw(batches(case))
        result = merged(data, parts, lambda: BinnedAccumulator(thresholds, direction=case.direction)).result()
        assert result.at(thresholds) == case.evaluate().at(thresholds)
        assert len(result.curve()) <= len(thresholds) + 3
        assert result.at(result.curve().threshold) == result.curve()
        assert result.auc_bounds[0] <= float(oracle.auc(case.rows)) <= result.auc_bounds[1]


@given(case=cases(KINDS), bins=st.integers(2, 12), data=st.data())
def test_any_threshold_is_refused_or_right(case, bins, data):
    result = BinnedAccumulator(bins=bins, direction=case.direction).update(**case.columns()).result()
    for threshold in data.draw(st.lists(st.sampled_from(case.scores) | values("float64"), min_size=5, max_size=5)):
        try:
            found = result.at(threshold)
        except InputError as error:
            assert "inside a bin" in str(error)
        else:
            assert found == case.evaluate().at(threshold)


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("kinds", [("float32", "float64"), ("float16", "float32"), ("float16", "float64")])
def test_counts_at_thresholds_survive_wider_scores(kinds, direction):
    thresholds = np.arange(1, 10) / 10
    binned, exact = BinnedAccumulator(thresholds, direction=direction), Accumulator(direction=direction)
    for kind in kinds:
        scores = thresholds.astype(kind)
        scores = np.concatenate([scores, np.nextafter(scores, 1), np.nextafter(scores, 0), scores + 0.05])
        for accumulator in binned, exact:
            accumulator.update(np.arange(36) % 2, scores).result()
    assert points_of(binned.result().at(thresholds)) == points_of(exact.result().at(thresholds))


@given(case=cases(KINDS, [None, REAL], st.integers(0, 2)), bins=st.integers(2, 8), data=st.data(), sizes=any_sizes)
def test_each_groups_bounds_hold_its_auc(case, bins, data, sizes):
    with shrunk(sizes):
        parts = data.draw(batches(case))
        groups = merged(data, parts, lambda: BinnedAccumulator(bins=bins, direction=case.direction)).result()
        exact = case.evaluate()
        assert list(groups) == list(exact)
        for found, truth in zip([groups.overall, *groups.values()], [exact.overall, *exact.values()], strict=True):
            low, high = found.auc_bounds
            assert found.rows == truth.rows
            assert np.isnan([low, high]).all() if np.isnan(truth.auc) else low - 1e-15 <= truth.auc <= high + 1e-15


@pytest.mark.parametrize("kind", ["float32", "float64"])
@pytest.mark.parametrize("squash", [False, True])
def test_default_bins_are_tight_and_small(kind, squash):
    labels, scores = normal(500_000)
    scores = (1 / (1 + np.exp(-scores)) if squash else scores).astype(kind)
    accumulator = BinnedAccumulator().update(labels, scores)
    low, high = accumulator.result().auc_bounds
    assert low <= evaluate(labels, scores).auc <= high < low + 1e-4
    assert len(pickle.dumps(accumulator)) < 40 * 65536


def test_long_decimals_are_refused_and_not_merged():
    with pytest.raises(InputError):
        BinnedAccumulator().update([0, 1], pa.array([Decimal("9007199254740.001"), Decimal("9007199254740.002")]))


def test_the_result_says_what_it_does_not_know():
    result = BinnedAccumulator([0.5]).update([0, 1, 0, 1], [0.1, 0.4, 0.6, 0.9]).result()
    assert result.exact is False
    assert "approximate" in repr(result)
    for ask in lambda: result.at(0.7), result.auc_interval, result.calibration, lambda: result.log_loss:
        with pytest.raises(InputError, match=r"inside a bin|exact"):
            ask()


def test_a_failed_update_does_not_coarsen_the_bins():
    stream = [pa.record_batch({"y": [0, 1] * 20, "s": np.arange(40.0) * bad}) for bad in (1, 2, np.nan)]
    with shrunk():
        accumulator = BinnedAccumulator(bins=4, threads=1).update([0, 1], [1.0, 1.001])
        with pytest.raises(InputError):
            accumulator.update("y", "s", data=iter(stream))
        assert accumulator.result().auc_bounds == (1, 1)


@pytest.mark.parametrize("other", [BinnedAccumulator(bins=8), BinnedAccumulator([0.5]), Accumulator()])
def test_other_bins_do_not_merge(other):
    with pytest.raises(InputError, match="cannot merge"):
        BinnedAccumulator().merge(other)


@pytest.mark.parametrize("options", [{"bins": 1}, {"bins": 2.5}, {"thresholds": []}, {"thresholds": [np.nan]}])
def test_bad_bins(options):
    with pytest.raises(InputError, match=next(iter(options))):
        BinnedAccumulator(**options)


def test_few_bins_of_few_groups_hold_few_rows():
    rng, accumulator = np.random.default_rng(0), BinnedAccumulator(bins=64)
    for _ in range(20):
        accumulator.update(rng.random(200_000) < 0.3, rng.random(200_000), by=rng.integers(0, 10, 200_000))
    assert accumulator._state.stored.size < 200_000
    assert accumulator.result().overall.rows == 4_000_000


def test_integers_that_bins_would_blur_are_refused_with_a_way_out():
    labels, scores = [0, 1], np.array([2**60, 2**60 + 1])
    with pytest.raises(InputError, match="blur integers"):
        BinnedAccumulator().update(labels, scores)
    assert BinnedAccumulator().update(labels, scores.astype(float)).result().rows == 2
    assert Accumulator().update(labels, scores).result().auc == 1


@pytest.mark.slow
@pytest.mark.parametrize("by", [None, "g"])
def test_wider_scores_may_come_on_one_thread_while_another_fits_the_bins(tmp_path, by):
    rng, rows = np.random.default_rng(0), 2000
    for wide in range(2, 24, 2):
        for i in range(24):
            scores = rng.random(rows).astype("f8" if i == wide else "f4")
            columns = {"y": rng.random(rows) < 0.3, "s": scores, "g": rng.integers(0, 5, rows)}
            pq.write_table(pa.table(columns), tmp_path / f"{i:02}.parquet")
        figures = []
        for threads in 1, 6:
            with shrunk({"SLICE": 300, "SMALL": 500, "LOT": 500}):
                result = BinnedAccumulator(bins=512, by=by, threads=threads).update("y", "s", data=tmp_path).result()
                overall = getattr(result, "overall", result)
                figures.append((overall.rows, overall.auc))
        assert figures[0] == figures[1]
        assert figures[0][0] == 24 * rows
