"""Intervals for one AUC, and for rates."""

from dataclasses import replace

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import COMMON, KINDS, MODERATE, WHOLE, any_sizes, batches, cases, merged, near, normal, shrunk

from fastroc import Accumulator, Confusion, InputError, evaluate

Z = 1.959963984540054


def members(interval):
    return np.array([interval.estimate, interval.low, interval.high, interval.se**2])


@given(case=cases(KINDS, [None, MODERATE]), data=st.data(), sizes=any_sizes, limit=st.sampled_from([None, 1]))
def test_the_variance_is_that_of_the_placements(case, data, sizes, limit):
    options = {"direction": case.direction, "weight_kind": "sampling", "memory_limit": limit}
    auc, variance = float(oracle.auc(case.rows)), float(oracle.covariance(case.rows, case.rows))
    with shrunk(sizes):
        found = (
            merged(data, data.draw(batches(case)), lambda: Accumulator(**options))
            .result()
            .auc_interval(method="delong")
        )
    assert members(found) == near([auc, *np.clip(auc + Z * variance**0.5 * np.array([-1, 1]), 0, 1), variance], 1e-10)


@given(case=cases(COMMON, [WHOLE]), method=st.sampled_from(["score", "delong"]), sizes=any_sizes)
def test_frequency_weights_equal_repeated_rows(case, method, sizes):
    with shrunk(sizes):
        found, expected = case.evaluate(weight_kind="frequency"), case.repeated().evaluate()
        assert members(found.auc_interval(method=method)) == near(members(expected.auc_interval(method=method)))
        assert members(found.curve().interval("precision")) == near(members(expected.curve().interval("precision")))


@given(case=cases(), weight=MODERATE)
def test_equal_sampling_weights_change_nothing(case, weight):
    found = replace(case, weights=[weight] * len(case.labels)).evaluate(weight_kind="sampling").auc_interval()
    assert members(found) == near(members(case.evaluate().auc_interval()), 1e-10)


@given(case=cases(each_class=2))
def test_the_default_interval_has_width_nests_and_mirrors(case):
    result = case.evaluate()
    narrow, wide = result.auc_interval(0.8), result.auc_interval(0.99)
    assert 0 <= wide.low <= narrow.low <= result.auc <= narrow.high <= wide.high <= 1
    assert 0 < narrow.high - narrow.low < wide.high - wide.low
    mirrored = replace(case, labels=[not y for y in case.labels]).evaluate().auc_interval(0.8)
    assert (1 - mirrored.high, 1 - mirrored.low) == near([narrow.low, narrow.high], 1e-9)


@pytest.mark.slow
@pytest.mark.parametrize("skewed", [False, True])
@pytest.mark.parametrize("auc", [0.7, 0.95])
@pytest.mark.parametrize(("positives", "least", "most"), [(20, 0.92, 1), (200, 0.93, 0.97)])
def test_the_default_interval_covers(positives, least, most, auc, skewed):
    from scipy.special import ndtri

    labels, by = np.tile(np.arange(2000) < positives, 1500), np.repeat(np.arange(1500), 2000)
    rng = np.random.default_rng(0)
    if skewed:
        scores = rng.exponential(size=len(by)) * np.where(labels, auc / (1 - auc), 1)
    else:
        scores = rng.normal(size=len(by)) + 2**0.5 * ndtri(auc) * labels
    table = evaluate(labels, scores, by=by).to_arrow(level=0.95)
    assert least <= np.mean((table["auc_low"].to_numpy() <= auc) & (auc <= table["auc_high"].to_numpy())) <= most


def test_the_methods_meet_on_many_rows():
    result = evaluate(*normal(300_000))
    assert members(result.auc_interval()) == near(members(result.auc_interval(method="delong")), 1e-5)
    assert result.auc_interval().method != "delong"


@pytest.mark.parametrize(
    ("rate", "hits", "size"),
    [("recall", 0, 7), ("fnr", 7, 7), ("fpr", 3, 23), ("precision", 0, 3), ("npv", 20, 27), ("accuracy", 20, 30)],
)
def test_wilson_matches_scipy(rate, hits, size):
    from scipy.stats import binomtest

    found = Confusion(tp=0, fp=3, fn=7, tn=20).interval(rate, 0.9)
    assert (found.estimate, found.low, found.high) == near(
        [hits / size, *binomtest(hits, size).proportion_ci(0.9, "wilson")]
    )


@given(case=cases(COMMON, [MODERATE]), sizes=any_sizes)
def test_wilson_uses_the_effective_size_of_sampling_weights(case, sizes):
    threshold = case.scores[0]
    chosen = [(y, float(w)) for y, s, w in case.rows if s >= case.sign * threshold]
    hits, weights = np.array(chosen).T
    size, share = weights.sum() ** 2 / (weights**2).sum(), np.average(hits, weights=weights)
    expected = Confusion(tp=size * share, fp=size * (1 - share), fn=0, tn=0).interval("precision")
    with shrunk(sizes):
        result = case.evaluate(weight_kind="sampling")
        points, best = result.curve(), result.best()
        assert members(result.at(threshold).interval("precision")) == near(members(expected), 1e-9)
        assert members(points[points.threshold.tolist().index(threshold)].interval("precision")) == near(
            members(expected), 1e-9
        )
        assert members(best.interval("recall")) == near(members(result.at(best.threshold).interval("recall")))


def test_a_light_cell_beside_heavy_rows_has_its_bounds_or_none():
    result = evaluate([0, 1, 0, 1], [1, 2, 3, 4], weight=[1e-3, 1, 1e6, 1], weight_kind="sampling")
    low = result.at(2).interval("npv").low
    assert np.isnan(low) or low == near(1 / (1 + Z * Z), 1e-4)


def test_an_undefined_rate_has_no_bounds():
    assert np.isnan(members(Confusion(tp=0, fp=0, fn=3, tn=4).interval("precision"))).all()


def test_other_rates_are_sent_to_the_bootstrap():
    counts = Confusion(tp=1, fp=2, fn=3, tn=4)
    for point, rate in (counts, "f1"), (counts, "mcc"), (counts.at_prevalence(0.1), "precision"):
        with pytest.raises(InputError, match="bootstrap"):
            point.interval(rate)


def test_weights_need_their_kind():
    result = evaluate([0, 1, 0, 1], [1, 2, 3, 4], weight=[1, 2, 3, 4])
    for ask in result.auc_interval, lambda: result.at(2).interval("recall"), lambda: result.curve()[1].interval("fpr"):
        with pytest.raises(InputError, match="weight_kind"):
            ask()
    with pytest.raises(InputError, match="whole"):
        evaluate([0, 1], [1, 2], weight=[1, 0.5], weight_kind="frequency")


@pytest.mark.parametrize("options", [{"level": 95}, {"level": 0}, {"level": "0.9"}, {"method": "exact"}])
def test_bad_options(options):
    with pytest.raises(InputError, match=next(iter(options))):
        evaluate([0, 1, 0, 1], [1, 2, 3, 4]).auc_interval(**options)
