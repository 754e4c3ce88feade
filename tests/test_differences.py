"""The default intervals and tests keep their promise where that is hardest, and allow for known dependence."""

import pickle
from itertools import combinations

import numpy as np
import pytest
from helpers import refused
from hypothesis import given
from hypothesis import strategies as st
from strategies import MODERATE, compared, models, near, normal, rivals

from benchmarks import trials
from benchmarks.coverage import Design, bound_fails, covers, passes, simulate, wider
from fastroc import compare, compare_unpaired, evaluate, evaluate_classes

SIZE = 0.2
"""800 samples, for a standard error of 0.6 points. `python -m benchmarks coverage` has the full simulation."""
GOOD, WORSE, EQUAL = ("normal", 0.99), ("normal", 0.97), ("normal", 0.95)


@pytest.mark.slow
@pytest.mark.parametrize(
    "design",
    [
        Design(trials.paired, (GOOD, WORSE), (10, 0.5)),
        Design(trials.paired, (GOOD, WORSE), (30, 0.9)),
        Design(trials.paired, (GOOD, ("triple spread", 0.99)), (50, 0.99)),
        Design(trials.faulty, (("normal", 0.9),), (50, 1.25)),
        Design(trials.unpaired, (EQUAL, EQUAL), ((10, 500),)),
        Design(trials.clustered, (("normal", 0.7),) * 2, (5, False, False)),
        Design(trials.clustered, (("normal", 0.7),) * 2, (40, True, False)),
    ],
)
def test_neither_bound_of_a_difference_fails_often(design):
    assert bound_fails(simulate(SIZE, design)[0]) <= 0.04


@pytest.mark.slow
@pytest.mark.parametrize(
    "design",
    [
        Design(trials.single, (("triple spread", 0.99),), (200,)),
        Design(trials.single, (("blind spot", 0.99),), (200,)),
        Design(trials.clustered, (("normal", 0.7),) * 2, (5, False, False)),
    ],
)
def test_an_interval_covers(design):
    assert covers(simulate(SIZE, design)[-1]) >= 0.93


def test_honesty_costs_little_width_on_many_rows():
    population = ("normal", 0.9)
    assert 0 < wider(simulate(0.02, Design(trials.single, (population,), (200,)))[0]) <= 0.1
    assert 0 < wider(simulate(0.02, Design(trials.paired, (population,) * 2, (200, 0.99)))[0]) <= 0.2


@pytest.mark.parametrize("population", [("normal", 0.5), ("blind spot", 0.998), ("normal", 1 - 1e-9)])
def test_a_copy_passes_a_gate_on_many_rows_and_not_on_few(population):
    assert passes(simulate(0.002, Design(trials.copied, (population,), (1000,)))[0]) == 1
    assert passes(simulate(0.002, Design(trials.copied, (population,), (10,)))[0]) == 0


def test_four_rows_show_nothing():
    labels = [1, 1, 0, 0]
    assert compare(labels, {"old": [9, 8, 2, 1], "new": [7, 6, 4, 3]}).pair("new", "old").low < -0.1
    assert compare_unpaired(evaluate(labels, [4, 3, 2, 1]), evaluate(labels, [4, 2, 3, 1])).p > 0.3
    assert compare_unpaired(evaluate(labels, [4, 3, 2, 1]), evaluate(*normal(2000))).p > 0.3
    assert np.isnan(compare([1, 0, 0], {"a": [3, 2, 1], "b": [3, 2, 1]}).pair("a", "b").low)


@given(
    pair=rivals([None, MODERATE], 2), level=st.sampled_from([0.3, 0.8, 0.95, 0.999]), clusters=st.sampled_from([0, 7])
)
def test_p_is_small_just_when_the_interval_excludes_zero(pair, level, clusters):
    options = {"weight_kind": "sampling", "cluster": np.arange(len(pair[0].labels)) % clusters if clusters else None}
    found = compared(pair, level=level, **options)
    test, mirrored = found.pair("a", "b"), found.pair("b", "a")
    assert (test.p < 1 - level) == (test.low > 0 or test.high < 0)
    assert (mirrored.low, mirrored.high, mirrored.z, mirrored.p) == near([-test.high, -test.low, -test.z, test.p])
    assert np.isnan(test.p) or -1 <= test.low <= test.estimate <= test.high <= 1


@pytest.mark.parametrize("cluster", [None, np.arange(300) // 10])
def test_a_bound_is_zero_at_the_level_of_p(cluster):
    from scipy.stats import norm

    test = compare(*models(4), cluster=cluster).pair("m0", "m3")
    assert compare(*models(4), cluster=cluster, level=1 - test.p).pair("m0", "m3").low == near(0, 1e-9)
    assert 2 * norm.sf(test.z) == near(test.p)


def test_the_joint_test_follows_the_pairs():
    from scipy.stats import chi2

    found = compare(*models(4), cluster=np.arange(300) // 10)
    assert found.p == min(found.pair(a, b).p_adjusted for a, b in combinations(found, 2))
    assert (chi2.sf(found.chi2, found.df), found.df, found.clusters) == near([found.p, 3, 30])


def test_a_clear_difference_is_found_and_the_methods_meet():
    labels, scores = models(2, 200_000)
    found, expected = (compare(labels, scores, method=method).pair("m0", "m1") for method in ("score", "delong"))
    assert (found.low, found.high) == near([expected.low, expected.high], 1e-5)
    assert found.p < 1e-100 and found.z == pytest.approx(expected.z, rel=0.05)


@pytest.mark.parametrize("method", ["score", "delong"])
def test_a_models_evaluation_remembers_the_clusters(method):
    found = compare(*models(2), cluster=np.arange(300) // 30, method=method)
    own = pickle.loads(pickle.dumps(found.evaluations["m0"]))
    assert own.auc_interval(method=method) == found["m0"]
    for point in own.at(0), own.best(), own.curve():
        with refused("cluster"):
            point.interval("recall")
    other = evaluate(*normal(10**5))
    assert compare_unpaired(own, other).se == near(np.hypot(found["m0"].se, other.auc_interval().se))


@pytest.mark.parametrize("options", [{}, {"weight": np.ones(90), "weight_kind": "sampling"}])
def test_the_micro_average_has_no_interval_but_by_the_way_that_it_names(options):
    rng = np.random.default_rng(0)
    labels, scores = rng.random((90, 3)) < 0.5, rng.random((90, 3))
    classes = evaluate_classes(labels, scores, **options)
    for ask in classes.overall.auc_interval, lambda: classes.overall.at(0.5).interval("recall"):
        with refused("not independent", "cluster="):
            ask()
    micro = compare(labels.ravel(), {"micro": scores.ravel()}, cluster=np.repeat(np.arange(90), 3))["micro"]
    assert micro.low < classes.overall.auc == micro.estimate and classes[0].auc_interval().low > 0


def test_results_that_share_rows_are_not_unpaired():
    labels, scores = models(2)
    groups, paired = evaluate(labels, scores["m0"], by=np.arange(300) % 2), compare(labels, scores)
    classes = evaluate_classes(labels.astype(int), list(scores.values()))
    for a, b in (groups[0], groups.overall), paired.evaluations.values(), classes.values():
        with refused("share rows"):
            compare_unpaired(a, b)
    assert compare_unpaired(groups[0], groups[1]).estimate == groups[0].auc - groups[1].auc
