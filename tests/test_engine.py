"""The sort and the sweep, against pair counting on small inputs and against scikit-learn on larger ones."""

import os
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal

import numpy as np
import oracle
import pyarrow as pa
import pytest
from helpers import true_auc
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import (
    COMMON,
    DYADIC,
    FLOATS,
    KINDS,
    REAL,
    Case,
    any_sizes,
    batches,
    cases,
    check,
    merged,
    near,
    normal,
    one_class,
    same,
    shrunk,
    tiny_sizes,
)

import fastroc

pytestmark = one_class


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=25)
@given(data=st.data(), sizes=any_sizes, threads=st.integers(1, 3))
def test_oracle_agrees_on_every_score_type(kind, data, sizes, threads):
    case = data.draw(cases([kind], each_class=0))
    columns = case.columns()
    with shrunk(sizes):
        check(case.evaluate(threads=threads), case)
        assert same(
            fastroc.roc_auc(columns["label"], columns["score"]), oracle.auc(replace(case, direction="higher").rows)
        )


@given(case=cases(KINDS, [None, REAL]), data=st.data(), sizes=tiny_sizes, limit=st.sampled_from([None, 1, 900]))
def test_oracle_agrees_however_rows_arrive(case, data, sizes, limit):
    options = {"direction": case.direction, "memory_limit": limit, "threads": data.draw(st.integers(1, 3))}
    with shrunk(sizes):
        check(merged(data, data.draw(batches(case)), lambda: fastroc.Accumulator(**options)).result(), case)


@given(case=cases(COMMON, [None, DYADIC], st.integers(0, 3)), data=st.data(), sizes=tiny_sizes)
def test_oracle_agrees_on_groups(case, data, sizes):
    with shrunk(sizes):
        groups = merged(data, data.draw(batches(case)), lambda: fastroc.Accumulator(direction=case.direction)).result()
        check(groups.overall, case)
        for key, result in groups.items():
            check(result, case.take([i for i, own in enumerate(case.groups) if own == key]))


@given(
    case=cases(COMMON, [None, DYADIC], st.sampled_from([0, 0, 0, 1, -5, 2**62, 977, None])),
    data=st.data(),
    sizes=tiny_sizes,
    limit=st.sampled_from([None, 1, 900, 9000]),
)
def test_oracle_agrees_on_groups_that_are_scattered_by_key(case, data, sizes, limit):
    parts = [part.columns() for part in data.draw(batches(case))]
    parts = [{name: column for name, column in part.items() if column is not None} for part in parts]
    roles = {"by": "by", "weight": case.weights and "weight", "direction": case.direction}
    with shrunk(sizes | {"FEW_GROUPS": 1, "SMALL": 1}):
        groups = fastroc.evaluate("label", "score", data=parts, memory_limit=limit, **roles)
        check(groups.overall, case)
        assert set(groups) >= {
            key for key, weight in zip(case.groups, case.weights or [1] * 99, strict=False) if weight
        }
        for key, result in groups.items():
            if result.rows:
                check(result, case.take([i for i, own in enumerate(case.groups) if own == key]))


@pytest.mark.parametrize("seed", range(30))
def test_numpy_agrees_when_a_stream_is_counted_into_the_same_tables(seed):
    """The range wanders, so tables grow, split and spill between one tidying and the next."""
    rng = np.random.default_rng(seed)
    starts, widths = rng.integers(0, 40, 60), rng.choice([3, 20, 70], 60)
    scores = [
        np.append(rng.integers(start, start + width, 400), 200) for start, width in zip(starts, widths, strict=True)
    ]
    parts = [{"y": rng.random(len(own)) < own % 7 / 7, "s": own.astype("i4")} for own in scores]
    sizes = {"SMALL": 1, "ROWS_A_TIE": 999, "SLICE": 20, "SORT": int(rng.choice([2, 9])), "FRESH": 1}
    with shrunk(sizes | {"TABLE_BITS": int(rng.choice([2, 4]))}):
        result = fastroc.evaluate("y", "s", data=parts, memory_limit=int(rng.choice([3e3, 3e4, 1e8])), threads=2)
        found = result.rows, result.auc
    labels, scores = (np.concatenate([part[name] for part in parts]) for name in "ys")
    assert found == (len(labels), true_auc(labels, scores))


MIXES = [FLOATS, ("int8", "uint32", "int64", "bool"), ("uint8", "uint64", "bool"), ("int32", "uint32", *FLOATS)]


@given(data=st.data(), kinds=st.sampled_from(MIXES), sizes=any_sizes, direction=st.sampled_from(["higher", "lower"]))
def test_oracle_agrees_on_types_mixed_between_batches(data, kinds, sizes, direction):
    parts = data.draw(st.lists(cases(kinds, directions=[direction]), min_size=2, max_size=3))
    whole = Case([y for part in parts for y in part.labels], [s for part in parts for s in part.scores], "", direction)
    with shrunk(sizes):
        check(merged(data, parts, lambda: fastroc.Accumulator(direction=direction)).result(), whole)


@pytest.mark.parametrize(
    "pool",
    [
        np.float32([0.0, -0.0, 1.5, -np.inf]),
        np.float64([0.0, -0.0, 5e-324]),
        np.float32([1, 1 + 2**-23, 1 + 2**-20]),
        np.int32([-1, -2, -90]),
        np.int64([-1, 0, 7]),
        np.uint64([2**64 - 1, 2**64 - 50]),
    ],
    ids=str,
)
@pytest.mark.parametrize("strays", [0, 40, 6000])
@pytest.mark.parametrize("threads", [1, 3])
def test_oracle_agrees_when_ties_are_counted(pool, strays, threads):
    """The strays come in some batches alone."""
    rng = np.random.default_rng(0)
    labels, scores = rng.random(9000) < 0.4, rng.choice(pool, 9000)
    scores[np.flatnonzero(np.arange(9000) % 3)[:strays]] = np.arange(strays)
    with shrunk({"SMALL": 100, "SLICE": 2000, "TILE": 77}):
        points = fastroc.evaluate(labels, scores, direction="lower", threads=threads).curve()
    distinct = np.unique(scores)
    assert points.threshold[1:].tolist() == distinct.tolist()
    for counts, rows in (points.tp, labels), (points.fp, ~labels):
        assert np.array_equal(counts[1:], np.sort(scores[rows]).searchsorted(distinct, "right"))


@pytest.mark.slow
@pytest.mark.skipif("NUMBA_BOUNDSCHECK" in os.environ, reason="bounds are being checked already")
def test_no_kernel_leaves_its_arrays():
    files = __file__, os.path.join(os.path.dirname(__file__), "test_radix.py")
    command = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", *files, "-k", "oracle or numpy"]
    done = subprocess.run(command, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]


@pytest.mark.parametrize(("scores", "auc"), [([1, 2, 3, 4], 1), ([7, 7, 7, 7], 0.5), ([4, 3, 2, 1], 0)])
def test_perfect_uninformative_and_reversed_scores(scores, auc):
    result = fastroc.evaluate([0, 0, 1, 1], scores)
    assert (result.auc, result.gini, result.ks) == (auc, 2 * auc - 1, abs(2 * auc - 1))
    assert fastroc.roc_auc([0, 0, 1, 1], scores, direction="lower") == 1 - auc


def test_decimals_of_different_scales_and_integers_rank_together():
    scores = [Decimal("0.5"), Decimal("2.0")], [Decimal("0.499"), Decimal("0.500")], [2, 0]
    accumulator = fastroc.Accumulator()
    with shrunk({"SMALL": 1}):
        for batch in scores:
            accumulator.update([1, 0], pa.array(batch))
    check(accumulator.result(), Case([1, 0] * 3, [Decimal(s) for batch in scores for s in batch], "decimal"))


@pytest.mark.parametrize(
    "pair",
    [
        (np.array([2**53 + 1, 2**53]), np.array([0.5, 1.5])),
        (np.array([2**63 + 1, 5], np.uint64), np.array([-1, 3])),
        (np.array([2**62, 5]), pa.array([Decimal("0.25"), Decimal("0.5")])),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("sizes", [{}, {"SMALL": 1}])
def test_scores_that_cannot_share_64_bits_are_refused_and_not_merged(pair, order, sizes):
    first, second = pair[::order]
    with shrunk(sizes):
        accumulator = fastroc.Accumulator().update([1, 0], first)
        with pytest.raises(fastroc.InputError, match="cast"):
            accumulator.update([1, 0], second)
        assert accumulator.result().to_dict() == fastroc.evaluate([1, 0], first).to_dict()


def with_outliers(scores, rng):
    scores = 0.5 + scores * 1e-4
    scores[rng.integers(len(scores), size=30)] = rng.choice([-1e30, 1e30, 1e-30, 0.0], 30)
    return scores.astype(np.float32)


SHAPES = {
    "logits": lambda s, _: s.astype(np.float32),
    "narrow": lambda s, _: (0.5 + s * 1e-3).astype(np.float32),
    "outliers": with_outliers,
    "half": lambda s, _: s.astype(np.float16),
    "one score has most rows": lambda s, _: np.maximum(s, 1.5),
    "near-equal": lambda s, _: 1 + np.round(s * 3e4) * 2.0**-52,
    "near-equal clumps": lambda s, rng: rng.choice([1e-200, 1.0, -3.0, 1e200], len(s)) * (1 + s * 1e-12),
    "sorted": lambda s, _: np.sort(s),
    "wide integers": lambda s, _: (s * 1e4).astype(np.int64) + 2**52,
}


@pytest.mark.slow
@pytest.mark.parametrize("shape", SHAPES)
def test_scikit_learn_agrees_on_awkward_shapes(shape):
    from sklearn.metrics import auc, roc_curve

    size, rng = 300_000, np.random.default_rng(1)
    labels, scores = normal(size)
    scores, weights = SHAPES[shape](scores, rng), rng.exponential(size=size)
    by = np.where(rng.random(size) < 0.9, 7, rng.integers(2**40, size=size) % 3000)
    giant = by == 7
    streamed = fastroc.Accumulator(memory_limit="2MB")
    for part in np.array_split(np.flatnonzero(giant), 7):
        streamed.update(labels[part], scores[part])
    grouped, weighted = (fastroc.evaluate(labels, scores, by=by, weight=w)[7] for w in (None, weights))
    alone = [fastroc.evaluate(labels[giant], scores[giant], weight=w) for w in (None, weights[giant])]
    for weight, results in (None, [alone[0], grouped]), (weights[giant], [alone[1], weighted]):
        given = np.ones(len(labels[giant])) if weight is None else weight  # Else it counts in the scores' type.
        fpr, tpr, thresholds = roc_curve(labels[giant], scores[giant], sample_weight=given, drop_intermediate=False)
        for result in results:
            points = result.curve()
            assert result.auc == near(auc(fpr, tpr), 1e-10)
            assert np.array_equal(points.threshold, thresholds)
            np.testing.assert_allclose([points.fpr, points.tpr], [fpr, tpr], atol=1e-10)
    assert streamed.result().auc == grouped.auc == alone[0].auc
    assert streamed.result().average_precision == near(alone[0].average_precision)


def test_a_million_rows_with_rare_positives():
    from sklearn.metrics import average_precision_score, roc_auc_score

    labels, scores = normal(1_000_000, shift=2, prevalence=1e-4)
    scores = (1 / (1 + np.exp(6 - scores))).astype(np.float32)
    one, many = (fastroc.evaluate(labels, scores, threads=threads) for threads in (1, 5))
    assert one.auc == many.auc == near(roc_auc_score(labels, scores))
    expected = average_precision_score(labels, scores.astype(float))  # It counts in the type of the scores.
    assert [one.average_precision, many.average_precision] == near([expected] * 2)
