"""Resampling."""

import numpy as np
import pytest
from strategies import near, normal, shrunk

from fastroc import InputError, bootstrap, compare, evaluate
from fastroc._engine.row_kernels import draw

LABELS, SCORES = normal(400)
OTHER = SCORES + np.random.default_rng(1).normal(size=400)
WEIGHTS = np.random.default_rng(2).integers(1, 6, 400)
CLUSTERS = np.argsort(np.argsort(SCORES - LABELS)) // 5
DESIGNS = [
    {},
    {"stratify": False},
    {"cluster": CLUSTERS},
    {"weight": WEIGHTS, "weight_kind": "sampling"},
    {"weight": WEIGHTS, "weight_kind": "frequency"},
    {"weight": WEIGHTS, "weight_kind": "frequency", "cluster": CLUSTERS},
]


@pytest.mark.parametrize("design", DESIGNS)
def test_standard_errors_agree_with_the_formulas(design):
    options = {name: value for name, value in design.items() if name != "stratify"}
    expected = compare(LABELS, {"a": SCORES, "b": OTHER}, method="delong", **options)
    for baseline, truth in (None, expected["a"]), (OTHER, expected.pair("a", "b")):
        found = bootstrap(LABELS, SCORES, baseline=baseline, resamples=1500, **design)
        assert found.estimate == near(truth.estimate)
        assert found.se == pytest.approx(truth.se, rel=0.08)
        assert (found.low, found.high) == pytest.approx((truth.low, truth.high), abs=0.35 * truth.se)


@pytest.mark.parametrize("design", DESIGNS)
def test_one_seed_gives_one_answer_on_any_threads(design):
    def run(**options):
        return bootstrap(LABELS, SCORES, baseline=OTHER, resamples=70, **design, **options)

    expected = run(seed=5, threads=1)
    with shrunk({"SORT": 16, "SMALL": 50, "SLICE": 64}):
        assert run(seed=5, threads=1) == run(seed=5, threads=3) == expected != run(seed=6)


def test_row_order_does_not_matter():
    scores, order = np.round(SCORES, 1), np.random.default_rng(3).permutation(400)
    assert bootstrap(LABELS, scores, resamples=50) == bootstrap(LABELS[order], scores[order], resamples=50)


@pytest.mark.parametrize(
    ("metric", "settings", "function", "stratified"),
    [
        ("auc", {}, lambda r: r.auc, True),
        ("average_precision", {}, lambda r: r.average_precision, False),
        ("partial_auc", {"fpr": (0, 0.2)}, lambda r: r.partial_auc(fpr=(0, 0.2)), True),
        ("recall", {"threshold": 0.5}, lambda r: r.at(0.5).recall, True),
        ("precision", {"threshold": 0.5}, lambda r: r.at(0.5).precision, False),
        ("tpr", {"at_least": {"specificity": 0.9}}, lambda r: r.best("tpr", at_least={"tnr": 0.9}).tpr, True),
        ("tpr", {"at_least": {"precision": 0.5}}, lambda r: r.best("tpr", at_least={"precision": 0.5}).tpr, False),
        ("fpr", {"at_least": {"tpr": 0.9}}, lambda r: r.best(minimize="fpr", at_least={"tpr": 0.9}).fpr, True),
    ],
)
def test_named_metrics_are_stratified_only_if_prevalence_does_not_matter(metric, settings, function, stratified):
    found = bootstrap(LABELS, SCORES, metric, resamples=40, **settings)
    assert found == bootstrap(LABELS, SCORES, function, resamples=40, stratify=stratified)
    assert found.estimate == function(evaluate(LABELS, SCORES))


def test_precision_agrees_with_wilson():
    found = bootstrap(LABELS, SCORES, "precision", threshold=0, resamples=1000)
    assert found.se == pytest.approx(evaluate(LABELS, SCORES).at(0).interval("precision").se, rel=0.08)


def test_a_replicate_has_as_many_rows_and_both_classes():
    seen = []

    def record(result):
        seen.append((result.rows, result.positives, result.negatives))
        return result.auc

    bootstrap([1, 1, 0, 0, 0, 0], [6, 3, 5, 4, 2, 1], record, resamples=300)
    assert {rows for rows, _, _ in seen} == {6}
    assert {1, 2, 3, 4} <= {positives for _, positives, _ in seen} <= {1, 2, 3, 4, 5}


def test_a_model_gains_nothing_over_its_twin():
    found = bootstrap(LABELS, SCORES, "average_precision", baseline=np.exp(SCORES), resamples=30)
    assert (found.estimate, found.low, found.high) == near([0, 0, 0])


def test_a_metric_that_many_replicates_leave_undefined_gives_no_bounds():
    found = bootstrap(LABELS, SCORES, "precision", threshold=SCORES.max(), resamples=100)
    assert np.isnan([found.low, found.high]).all()


def test_a_single_row_in_a_class_gives_no_bounds():
    found = bootstrap([0, 0, 1, 0], [1, 4, 3, 2])
    assert (found.estimate, found.low, found.high) == near([2 / 3, np.nan, np.nan])


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "roc"},
        {"metric": "recall"},
        {"metric": "recall", "at_least": 0.9},
        {"metric": "partial_auc"},
        {"metric": lambda result: result.curve()},
        {"threshold": 0.5},
        {"resamples": 0},
        {"resamples": 10**12},
        {"seed": -1},
        {"level": 95},
        {"weight": WEIGHTS},
        {"cluster": CLUSTERS, "stratify": True},
        {"baseline": OTHER[1:]},
        {"memory_limit": 1000},
    ],
)
def test_refusals(options):
    with pytest.raises(InputError):
        bootstrap(LABELS, SCORES, **options)


@pytest.mark.parametrize("size", [1, 2, 7, 2049, 200_001])
def test_draws_are_multinomial_in_tiles_of_any_size(size):
    counts, again = np.zeros((2, size), np.int32)
    draw(np.uint64(5), None, size, np.empty((2, 1024), np.uint32), counts)
    draw(np.uint64(5), None, size, np.empty((2, 3), np.uint32), again)
    assert counts.sum() == size and np.array_equal(counts, again)
    if size > 100_000:
        assert np.bincount(counts)[:4] / size == pytest.approx(np.exp(-1) / np.array([1, 1, 2, 6]), abs=0.004)
        assert [part.mean() for part in np.array_split(counts, 5)] == pytest.approx([1] * 5, abs=0.02)
