"""Batches and merges."""

import pickle
from fractions import Fraction

import numpy as np
import oracle
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import (
    COMMON,
    DYADIC,
    TINY,
    Case,
    any_sizes,
    batches,
    cases,
    check,
    doubled,
    near,
    normal,
    one_class,
    shrunk,
)

from fastroc import Accumulator, InputError, evaluate

pytestmark = one_class


@pytest.mark.slow
@given(case=cases(COMMON, [None, DYADIC]), data=st.data(), sizes=any_sizes)
def test_a_result_keeps_its_rows_while_updates_go_on(case, data, sizes):
    accumulator, seen, results = Accumulator(direction=case.direction), [], []
    with shrunk(sizes):
        for start in range(0, len(case.labels), step := data.draw(st.integers(3, 11))):
            seen.append(range(min(start + step, len(case.labels))))
            accumulator.update(**case.take(seen[-1][start:]).columns())
            if case.take(seen[-1]).rows:
                results.append((accumulator.result(), seen[-1]))
        accumulator.close()
        for result, rows in results:
            check(result, case.take(rows))


@given(case=cases(COMMON, [None, DYADIC]), data=st.data(), sizes=any_sizes)
def test_pickles_carry_their_rows(case, data, sizes):
    accumulator = Accumulator(direction=case.direction)
    with shrunk(sizes):
        for part in data.draw(batches(case)):
            accumulator = pickle.loads(pickle.dumps(accumulator.update(**part.columns())))
        check(pickle.loads(pickle.dumps(accumulator.result())), case)


def test_merging_leaves_the_other_side_alone_and_returns_self():
    a, b = Accumulator().update([0, 1], [1, 2]), Accumulator().update([0, 1], [4, 3])
    assert a.merge(b) is a
    b.update([1], [9.5])
    a.update([0], [0])
    check(a.result(), Case([0, 1, 0, 1, 0], [1, 2, 4, 3, 0]))
    check(b.result(), Case([0, 1, 1], [4, 3, 9.5]))


def test_the_callers_arrays_may_be_reused():
    labels, scores, weights = np.array([True, False]), np.array([2.0, 1.0]), np.array([1.0, 2.0])
    accumulator, result = Accumulator().update(labels, scores, weight=weights), evaluate(labels, scores, weight=weights)
    labels[:], scores[:], weights[:] = False, 0, 5
    for found in accumulator.result(), result:
        check(found, Case([1, 0], [2, 1], weights=[1, 2]))


def good(**changes):
    return {"y": [0, 1, 1, 0, 1, 0], "s": np.float32([1, 2, 3, 4, 5, 2]), "w": [1.0] * 6, "g": list("ababab")} | changes


@pytest.mark.parametrize("sizes", [{}, TINY])
@pytest.mark.parametrize("bad", [{"y": [0, 1, 2, 0, 1, 0]}, {"s": [np.nan] * 6}, {"w": [-1.0] * 6}])
def test_a_stream_that_fails_midway_leaves_no_trace(bad, sizes):
    wider = good(s=np.arange(6) / 7, g=list("xyzxyz"))
    with shrunk(sizes):
        accumulator = Accumulator(weight="w", by="g", threads=1).update("y", "s", data=pa.table(good()))
        before = accumulator.result().to_arrow()
        with pytest.raises(InputError):
            accumulator.update("y", "s", data=(pa.record_batch(batch) for batch in [wider] * 9 + [wider | bad]))
        after = accumulator.result()
        assert after.to_arrow() == before
        assert "x" not in after
        assert after.overall.at(2 + 1e-9).tp == 3, "thresholds are still rounded to float32"


def test_a_failed_first_update_fixes_nothing():
    accumulator = Accumulator()
    with pytest.raises(InputError):
        accumulator.update([-1, 1], [0.5, np.nan], weight=[1, 1], by=["a", "b"])
    assert accumulator.update([0, 1], [1, 2]).result().auc == 1


def test_a_failed_update_does_not_fix_the_negative_label():
    accumulator = Accumulator(positive="fraud").update(["fraud"], [2**60 + 1])
    with pytest.raises(InputError, match="cast"):
        accumulator.update(["typo"], [0.5])
    assert accumulator.update(["ok"], [1]).result().auc == 1


NEGATIVE_KEYS = np.array([-1, -1])
UNSIGNED_KEYS = np.array([2**64 - 2] * 2, np.uint64)


def with_keys(accumulator, keys, other_keys=(0, 0)):
    return accumulator.update([0, 1], [1, 2], by={"g": keys, "h": list(other_keys)})


@pytest.mark.parametrize("by_merging", [False, True])
@pytest.mark.parametrize("later", [NEGATIVE_KEYS, UNSIGNED_KEYS])
@pytest.mark.parametrize("failed", [NEGATIVE_KEYS, UNSIGNED_KEYS])
def test_a_failed_update_does_not_fix_the_sign_of_keys(failed, later, by_merging):
    accumulator = with_keys(Accumulator(), [1, 1])
    with pytest.raises(InputError, match="text keys"):
        with_keys(accumulator, failed, other_keys="ab")
    if by_merging:
        accumulator = with_keys(Accumulator(), later).merge(accumulator)
    else:
        with_keys(accumulator, later)
    assert set(accumulator.result()) == {(1, 0), (int(later[0]), 0)}


@pytest.mark.parametrize("by_merging", [False, True])
def test_dense_keys_from_zero_take_an_unsigned_key(by_merging):
    keys = np.arange(600_000) // 2 % 1000  # So many rows that a range around the keys gets ids.
    labels = np.arange(len(keys)) % 2
    dense = Accumulator().update(labels, labels, by=keys)
    if by_merging:
        both = Accumulator().update([0, 1], [0, 1], by=UNSIGNED_KEYS).merge(dense)
    else:
        both = dense.update([0, 1], [0, 1], by=UNSIGNED_KEYS)
    assert list(both.result()) == [*range(1000), 2**64 - 2]


@pytest.mark.parametrize(("first", "second"), [(NEGATIVE_KEYS, UNSIGNED_KEYS), (UNSIGNED_KEYS, NEGATIVE_KEYS)])
def test_negative_and_unsigned_keys_do_not_mix(first, second):
    accumulator = with_keys(Accumulator(), first)
    with pytest.raises(InputError, match="cast them to one type"):
        with_keys(accumulator, second)
    with pytest.raises(InputError, match="cast them to one type"):
        accumulator.merge(with_keys(Accumulator(), second))


def test_a_third_label_is_an_error_in_a_later_batch_or_a_merge():
    accumulator = Accumulator(positive="a").update(["a", "b"], [2, 1])
    with pytest.raises(InputError, match="'c'"):
        accumulator.update(["a", "c"], [2, 1])
    with pytest.raises(InputError, match="'c'"):
        accumulator.merge(Accumulator(positive="a").update(["a", "c"], [2, 1]))
    assert accumulator.result().rows == 2


@pytest.mark.parametrize(
    ("options", "columns"),
    [({"direction": "lower"}, {}), ({"positive": 0}, {}), ({}, {"weight": [1, 2]}), ({}, {"by": [1, 2]})],
)
def test_unlike_accumulators_do_not_merge(options, columns):
    accumulator = Accumulator().update([0, 1], [1, 2])
    with pytest.raises(InputError):
        accumulator.merge(Accumulator(**options).update([0, 1], [4, 3], **columns))
    check(accumulator.result(), Case([0, 1], [1, 2]))


def test_rows_are_not_counted_twice():
    a, b = (Accumulator().update([0, 1], [1, 2]) for _ in range(2))
    a.merge(b)
    for into, other in (a, a), (a, b), (b, a):
        with pytest.raises(InputError, match="already counted"):
            into.merge(other)


def test_no_rows_is_an_error_and_dropped_rows_add_up():
    accumulator = Accumulator(missing="drop").update([], [])
    with pytest.raises(InputError, match="no rows"):
        accumulator.result()
    accumulator.update([1], [np.nan]).merge(Accumulator(missing="drop").update([0, 1, None], [1, 2, 3]))
    assert (accumulator.result().rows, accumulator.result().dropped) == (2, 2)


def test_many_small_updates():
    labels, scores = normal(6000)
    accumulator = Accumulator()
    with shrunk({"SMALL": 900}):
        for start in range(0, 6000, 3):
            accumulator.update(labels[start : start + 3], scores[start : start + 3])
    assert accumulator.result().curve() == evaluate(labels, scores).curve()


@pytest.mark.parametrize("sizes", [{}, {"PIECE": 4}])
@pytest.mark.parametrize("groups", [None, [0, 1, 2] * 5])
def test_counts_stay_exact_past_32_bits(groups, sizes):
    case = Case([1, 0, 0, 1, 1] * 3, [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9], groups=groups)
    accumulator, times = Accumulator().update(**case.columns()), 2**34
    with shrunk(sizes):
        for _ in range(34):
            doubled(accumulator)
        result = accumulator.update([1], [4.5], by=groups and [1]).result()
        part = case.take(range(1, 15, 3)) if groups else case
        rows = oracle.rows_of([*part.labels, 1], [*part.scores, 4.5], [times] * len(part.labels) + [1])
        if groups:
            assert result.overall.rows == 15 * times + 1
            assert result.to_arrow()["auc"][1].as_py() == float(oracle.auc(rows))
            result = result[1]
        assert (result.rows, result.auc) == (len(part.labels) * times + 1, float(oracle.auc(rows)))
        assert list(zip(result.curve().tp.tolist(), result.curve().fp.tolist(), strict=True)) == oracle.curve(rows)
        assert result.average_precision == near(oracle.average_precision(rows))
        assert result.best("youden").youden == near(max(y - x for x, y in oracle.roc(rows)))
        assert result.partial_auc(fpr=(0, 0.5)) == near(oracle.area(oracle.roc(rows), 0, Fraction(1, 2)))
        assert 0 < result.auc_interval().high - result.auc_interval().low < 1e-4
