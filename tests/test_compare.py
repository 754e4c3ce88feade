"""Paired and unpaired tests between models."""

from itertools import combinations, product

import numpy as np
import oracle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import (
    MODERATE,
    WHOLE,
    any_sizes,
    compared,
    listed,
    models,
    near,
    normal,
    rivals,
    shrunk,
)

from fastroc import InputError, UndefinedWarning, compare, compare_unpaired, evaluate


def members(test):
    return test.estimate, test.se**2, test.low, test.high, test.z, test.p


@settings(max_examples=40)
@given(pair=rivals([None, MODERATE]), sizes=any_sizes, threads=st.integers(1, 3))
def test_covariances_are_those_of_the_placements(pair, sizes, threads):
    expected = np.reshape([float(oracle.covariance(a.rows, b.rows)) for a, b in product(pair, pair)], (2, 2))
    with shrunk(sizes):
        found = compared(pair, weight_kind="sampling", threads=threads)
        test = found.pair("a", "b")
    assert found.covariance == near(expected)
    assert test.estimate == near(oracle.auc(pair[0].rows) - oracle.auc(pair[1].rows))
    if not np.isnan(expected).any():
        assert test.se**2 == near(np.trace(expected) - 2 * expected[0, 1])
        assert (found.chi2, found.p) == near([test.z**2, test.p], 1e-8)


@pytest.mark.slow
@settings(max_examples=40)
@given(pair=rivals([None, MODERATE]), data=st.data(), sizes=any_sizes)
def test_clusters_get_obuchowskis_variance(pair, data, sizes):
    clusters = data.draw(listed(st.sampled_from("abcde"), len(pair[0].labels)))
    expected = [oracle.clustered_covariance(a.rows, b.rows, clusters) for a, b in product(pair, pair)]
    with shrunk(sizes):
        found = compared(pair, cluster=clusters, weight_kind="sampling")
    assert found.covariance.ravel() == near(expected)
    assert found["a"].se ** 2 == near(expected[0])
    assert found["a"].low < found["a"].high or expected[0] != expected[0]


def test_repeating_each_row_within_a_cluster_adds_no_certainty():
    labels, scores = models(2)
    twice = {name: np.repeat(own, 3) for name, own in scores.items()}
    found, expected = (
        compare(np.repeat(labels, 3), twice, cluster=np.repeat(np.arange(300), 3)),
        compare(labels, scores),
    )
    for own, other in (found.pair("m0", "m1"), expected.pair("m0", "m1")), (found["m0"], expected["m0"]):
        assert own.se == near(other.se)
        assert 1 <= (own.high - own.low) / (other.high - other.low) < 1.06


@given(pair=rivals([WHOLE]))
def test_frequency_weights_equal_repeated_rows(pair):
    found, expected = compared(pair, weight_kind="frequency"), compared([case.repeated() for case in pair])
    assert members(found.pair("a", "b")) == near(members(expected.pair("a", "b")), 1e-9)
    assert (found["a"].low, found["a"].high) == near([expected["a"].low, expected["a"].high])


@pytest.mark.slow
@settings(max_examples=150)
@given(pair=rivals([None, WHOLE, MODERATE]), sizes=any_sizes)
def test_dominance(pair, sizes):
    a, b = (oracle.roc(case.rows) for case in pair)
    higher, lower = oracle.rises_above(a, b), oracle.rises_above(b, a)
    with shrunk(sizes):
        found = compared(pair, weight_kind="sampling")
        expected = None if higher == lower else "a" if higher else "b"
        assert found.pair("a", "b").dominant == found.pair("b", "a").dominant == expected
        assert found.crosses("a", "b") == (higher and lower)


def test_holm_and_the_joint_test():
    found = compare(*models(5), method="delong")
    tests = [found.pair(a, b) for a, b in combinations(found, 2)]
    assert [test.p_adjusted for test in tests] == near(oracle.holm([test.p for test in tests]))
    contrasts = np.diff(np.eye(5), axis=0)
    gaps = contrasts @ [interval.estimate for interval in found.values()]
    assert (found.chi2, found.df) == near(
        [gaps @ np.linalg.solve(contrasts @ found.covariance @ contrasts.T, gaps), 4], 1e-9
    )
    forward, backward = found.pair("m0", "m3"), found.pair("m3", "m0")
    assert (backward.low, backward.z, backward.p_adjusted) == (-forward.high, -forward.z, forward.p_adjusted)
    assert found.to_arrow()["auc"].to_pylist() == [found[name].estimate for name in found]


@pytest.mark.parametrize("weight", [None, np.linspace(0.1, 3, 300)])
def test_models_that_rank_alike_are_equal_and_add_no_degree_of_freedom(weight):
    labels, scores = models(2)
    options = {"weight": weight, "weight_kind": "sampling", "method": "delong"}
    found = compare(labels, scores | {"twin": np.exp(scores["m1"])}, **options)
    assert members(found.pair("m1", "twin")) == (0, 0, 0, 0, 0, 1)
    assert (found.df, found.chi2) == near([1, compare(labels, scores, **options).chi2], 1e-9)


@pytest.mark.parametrize("other", [[0, 0, 0, 0], [2, 1, 4, 3], [4, 3, 2, 1]])
def test_any_other_difference_without_variance_has_no_bounds(other):
    found = compare([0, 0, 1, 1], {"a": [1, 2, 3, 4], "b": other}, method="delong")
    test = found.pair("a", "b")
    assert np.isnan([test.low, test.high, test.p, test.p_adjusted, found.p]).all()


def test_near_twins_on_many_rows_keep_their_digits():
    labels, scores = normal(300_000)
    order, other = np.argsort(scores), scores.copy()
    at = np.flatnonzero(~labels[order][:-1] & labels[order][1:])[1000]
    other[order[[at, at + 1]]] = scores[order[[at + 1, at]]]
    found = compare(labels, {"a": scores, "b": other}, method="delong")
    assert found["a"].se == near(evaluate(labels, scores).auc_interval().se)
    assert found.pair("a", "b").z == near(0.5**0.5, 1e-4)
    assert found.pair("a", "b").dominant == "a"


def test_a_row_missing_for_one_model_leaves_all():
    labels, scores = models(2)
    expected = compare(labels[1:], {name: own[1:] for name, own in scores.items()})
    scores["m1"][0] = np.nan
    found = compare(labels, scores, missing="drop")
    assert (found.dropped, dict(found)) == (1, dict(expected))
    with pytest.raises(InputError, match="m1"):
        compare(labels, scores)


def test_one_model_and_one_class():
    labels, scores = models(1)
    found, expected = compare(labels, scores)["m0"], evaluate(labels, scores["m0"]).auc_interval()
    assert (found.low, found.high) == near([expected.low, expected.high])
    with pytest.warns(UndefinedWarning):
        undefined = compare([1, 1], {"a": [1, 2], "b": [2, 1]})
    assert np.isnan([undefined["a"].low, undefined.pair("a", "b").p, undefined.p]).all()


def test_delongs_unpaired_test_is_welchs():
    from scipy.stats import t, ttest_ind_from_stats

    a, b = evaluate(*normal(40)), evaluate(*normal(90, seed=1, shift=0.3))
    (one, other), found = (r.auc_interval().se for r in (a, b)), compare_unpaired(a, b, level=0.9, method="delong")
    expected = ttest_ind_from_stats(a.auc, one * 40**0.5, 40, b.auc, other * 90**0.5, 90, equal_var=False)
    assert (found.z, found.p) == near(expected)
    degrees = (one**2 + other**2) ** 2 / (one**4 / 39 + other**4 / 89)
    assert (found.low, found.high) == near(t.interval(0.9, degrees, a.auc - b.auc, np.hypot(one, other)))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"weight": np.ones(300)}, "weight_kind"), ({"memory_limit": 1000}, "memory"), ({"level": 1}, "level")],
)
def test_refusals(options, message):
    with pytest.raises(InputError, match=message):
        compare(*models(2), **options)
