"""Thresholds, the best point, thinned curves and partial areas."""

from decimal import Decimal
from fractions import Fraction
from itertools import combinations, product
from math import inf, isclose

import numpy as np
import oracle
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import COMMON, DYADIC, FLOATS, KINDS, REAL, any_sizes, cases, near, normal, shrunk, tiny_sizes, values

from fastroc import Accumulator, Confusion, InputError, evaluate

RISING = ["f1", "youden", "accuracy", "balanced_accuracy", "precision", "recall", "specificity", "npv", "mcc", "kappa"]
FALLING = ["fpr", "fnr", "error_rate", "lr_negative", "fp"]
RATES = [*RISING, *FALLING, "lift", "predicted_positive_rate", "lr_positive"]


@pytest.mark.slow
@settings(max_examples=150)
@given(case=cases(KINDS, [None, DYADIC]), data=st.data(), sizes=any_sizes)
def test_any_threshold_selects_the_rows_that_reach_it(case, data, sizes):
    wanted = st.sampled_from(case.scores) | values("float64") | values("int64")
    thresholds = data.draw(st.lists(wanted, min_size=1, max_size=6))

    def meant(threshold):
        if case.kind in FLOATS:
            with np.errstate(over="ignore"):
                return float(np.array(threshold).astype(case.kind))
        return Fraction(str(threshold)) if case.kind == "decimal" and abs(threshold) != inf else threshold

    expected = [oracle.counts(case.rows, case.sign * meant(threshold)) for threshold in thresholds]
    with shrunk(sizes):
        result = case.evaluate()
        assert [(point.tp, point.fp) for point in result.at(thresholds)] == expected
        assert [(point.tp, point.fp) for point in map(result.at, thresholds)] == expected


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("score", [0.7, 0.1])
@pytest.mark.parametrize("kind", FLOATS)
def test_a_threshold_is_rounded_like_the_scores(kind, score, direction):
    result = evaluate([1, 0], np.array([score, score], kind), direction=direction)
    assert result.at(score).tp == result.at(np.array([score])).tp[0] == 1
    assert result.best().threshold == float(np.array(score, kind))


def test_mixed_floats_round_a_threshold_to_the_widest():
    result = Accumulator().update([1], np.float32([0.7])).update([0], [0.7]).result()
    assert result.at(0.7) == Confusion(tp=0, fp=1, fn=1, tn=0)


def test_a_float_threshold_means_its_digits_against_decimals():
    scores = pa.array([Decimal("0.1"), Decimal("0.7")])
    assert evaluate([1, 0], scores).at(0.1).tp == evaluate([0, 1], scores, direction="lower").at(0.7).tp == 1
    assert evaluate([0, 1], scores, direction="lower").at(np.float32([0.5, 1])).tp.tolist() == [0, 1]


def test_thresholds_keep_their_shape():
    result = evaluate([0, 1, 0, 1], [1, 2, 3, 4])
    assert result.at([[4, 1], [9, 2.5]]).recall.tolist() == [[0.5, 1], [0, 0.5]]
    assert len(result.at([])) == 0


@pytest.mark.parametrize("threshold", [np.nan, "0.5", None, [0.5, np.nan], [[1], [2, 3]]])
def test_bad_thresholds(threshold):
    with pytest.raises(InputError, match="threshold"):
        evaluate([0, 1], [1.0, 2.0]).at(threshold)


def cost(c):
    return c.fp + 3 * c.fn


@settings(max_examples=300)
@given(
    case=cases(COMMON, [None, DYADIC]),
    metric=st.sampled_from([*RATES, cost]),
    sign=st.sampled_from([1, 1, -1]),
    bounds=st.lists(
        st.tuples(st.sampled_from(RATES), st.booleans(), st.sampled_from([0.5, 0.25, 0, 0.8, 1])), max_size=2
    ),
    sizes=tiny_sizes,
)
def test_best_equals_brute_force(case, metric, sign, bounds, sizes):
    at_least, at_most = ({name: bound for name, own, bound in bounds if own == side} for side in (True, False))
    sign = sign if metric in (cost, "predicted_positive_rate") else -1 if metric in FALLING else 1
    goal = {"maximize" if sign > 0 else "minimize": metric, "at_least": at_least, "at_most": at_most}
    points = case.evaluate().curve()
    worth = sign * (metric(points) if callable(metric) else getattr(points, metric)).astype(float)
    allowed = [
        i
        for i, point in enumerate(points)
        if worth[i] == worth[i]
        and all(getattr(point, name) >= bound for name, bound in at_least.items())
        and all(getattr(point, name) <= bound for name, bound in at_most.items())
    ]
    equals = [points[i] for i in allowed if isclose(worth[i], worth[allowed].max(), rel_tol=1e-14)]
    unbeaten = [a for a in equals if not any(b != a and b.tp >= a.tp and b.fp <= a.fp for b in equals)]
    with shrunk(sizes):
        result = case.evaluate()
        if not allowed:
            with pytest.raises(InputError, match="loosen" if bounds else "undefined"):
                result.best(**goal)
        else:
            assert result.best(**goal) == result.at(result.best(**goal).threshold) == unbeaten[0]


@pytest.mark.parametrize(
    ("metric", "labels", "scores", "threshold"),
    [
        ("youden", [1, 0, 1, 0, 1, 0], [6, 5, 4, 3, 2, 1], 6),
        ("recall", [1, 0, 1, 0, 0], [5, 4, 3, 2, 1], 3),
        ("precision", [1, 1, 1, 0], [4, 3, 2, 1], 2),
    ],
)
def test_equals_go_to_the_unbeaten_and_then_the_strictest(metric, labels, scores, threshold):
    assert evaluate(labels, scores).best(metric).threshold == threshold


@pytest.mark.parametrize("sizes", [{}, {"PIECE": 1}])
def test_rounding_does_not_decide_between_equals(sizes):
    """Every pair of points with the same exact value, as the two inner points of a curve."""
    exact = {
        "mcc": lambda tp, fp: Fraction((11 * tp - 7 * fp) ** 2, (tp + fp) * (18 - tp - fp)),
        "lr_positive": lambda tp, fp: Fraction(tp, fp),
    }
    points = [(tp, fp) for tp in range(1, 8) for fp in range(1, 11) if 11 * tp > 7 * fp]
    for (metric, value), (a, b) in product(exact.items(), combinations(points, 2)):
        if a[0] < b[0] and a[1] < b[1] and value(*a) == value(*b):
            weights = np.diff([(0, 0), a, b, (7, 11)], axis=0).ravel()
            with shrunk(sizes):
                assert evaluate([1, 0] * 3, [3, 3, 2, 2, 1, 1], weight=weights).best(metric).threshold == 3, (a, b)


@pytest.mark.parametrize(
    ("goal", "meant"),
    [
        (
            {"maximize": "fpr", "at_least": {"tpr": 0.95}},
            "best(minimize='fpr', at_least={'tpr': 0.95}) (--minimize fpr)",
        ),
        ({"maximize": "fn"}, "best(minimize='fn')"),
        ({"minimize": "recall", "at_most": {"fpr": 0.1}}, "best(maximize='recall', at_most={'fpr': 0.1})"),
        ({"at_most": {"fpr": 5}}, "at_most={'fpr': 0.05} (--at-most fpr=0.05)"),
        ({"at_least": {"precision": 90}}, "at_least={'precision': 0.9}"),
        ({"at_least": {"tp": -1}}, "never negative"),
    ],
)
def test_a_goal_that_cannot_be_meant_is_refused_with_the_one_that_was(goal, meant):
    with pytest.raises(InputError) as error:
        evaluate([0, 1, 0, 1], [1, 2, 3, 4]).best(**goal)
    assert meant in str(error.value)


@pytest.mark.parametrize("sizes", [{}, {"PIECE": 16}])
@pytest.mark.parametrize("weight", [0.1, 1 / 3, 1e-7, 0.7])
def test_equal_weights_move_no_point_across_a_bound(weight, sizes):
    labels, scores = np.arange(200) % 2 == 0, normal(200)[1]
    with shrunk(sizes):
        plain, weighted = evaluate(labels, scores), evaluate(labels, scores, weight=np.full(200, weight))
        for count in range(1, 100):
            for goal in (
                {"maximize": "recall", "at_most": {"fpr": count / 100}},
                {"maximize": "recall", "at_least": {"specificity": count / 100}},
                {"minimize": "fpr", "at_least": {"recall": count / 100}},
                {"maximize": "youden", "at_most": {"fnr": count / 100}},
            ):
                assert weighted.best(**goal).threshold == plain.best(**goal).threshold, goal


def test_unmet_constraints_say_how_near_one_gets():
    result = evaluate([0, 1, 1, 0, 1], [5, 4, 3, 2, 1])
    with pytest.raises(InputError, match=r"precision >= 0\.9.*0\.666667"):
        result.best("recall", at_least={"precision": 0.9})
    with pytest.raises(InputError, match=r"recall >= 0\.9.*0\.666667"):
        result.best(at_least={"recall": 0.9}, at_most={"fpr": 0.5})


def test_a_rate_that_one_score_leaves_undefined_is_not_blamed_on_the_classes_alone():
    with pytest.raises(InputError, match=r"mcc is undefined.*score"):
        evaluate([0, 1], [1, 1]).best("mcc")


@pytest.mark.parametrize(
    "goal",
    [
        {"maximize": "auc"},
        {"maximize": "f1", "minimize": "fp"},
        {"at_most": 0.1},
        {"at_most": {"fpr": "0.1"}},
        {"maximize": lambda c: 1},
    ],
)
def test_bad_goals(goal):
    with pytest.raises(InputError):
        evaluate([0, 1], [1, 2]).best(**goal)


@given(case=cases(KINDS, [None, DYADIC], each_class=0), most=st.integers(2, 25), sizes=any_sizes)
def test_thinned_and_streamed_curves_are_of_true_points(case, most, sizes):
    with shrunk(sizes):
        result = case.evaluate()
        whole, thinned, parts = result.curve(), result.curve(max_points=most), list(result.iter_curve())
        assert result.at(thinned.threshold) == thinned
    assert [point for part in parts for point in part] == list(whole)
    assert [t for part in parts for t in part.threshold.tolist()][1:] == whole.threshold.tolist()[1:]
    assert (thinned[0], thinned[-1]) == (whole[0], whole[-1])
    assert (np.diff(thinned.tp + thinned.fp) > 0).all()
    assert len(thinned) <= most < len(whole) or thinned == whole


@pytest.mark.parametrize("prevalence", [0.5, 0.002])
def test_a_thinned_curve_keeps_its_shape(prevalence):
    result = evaluate(*normal(400_000, shift=2, prevalence=prevalence))
    whole, thinned = result.curve(), result.curve(max_points=500)
    assert 400 < len(thinned) <= 500
    before = (thinned.tp + thinned.fp).searchsorted(whole.tp + whole.fp, "right") - 1
    assert np.abs(whole.tpr - thinned.tpr[before]).max() < 0.01
    assert np.abs(whole.fpr - thinned.fpr[before]).max() < 0.01
    assert np.abs(whole.precision - thinned.precision[before])[1:].max() < 0.05
    assert (whole.fp <= 1.25 * thinned.fp[before] + 1).all(), "the low-FPR tail"


@given(
    case=cases(COMMON, [None, REAL]),
    ends=st.lists(st.integers(0, 12).map(lambda n: n / 12), min_size=2, max_size=2, unique=True).map(sorted),
    sizes=any_sizes,
)
def test_partial_areas(case, ends, sizes):
    roc, (low, high) = oracle.roc(case.rows), map(Fraction, ends)
    with shrunk(sizes):
        result = case.evaluate()
        for axis, line, chance in (
            ("fpr", roc, [(0, 0), (1, 1)]),
            ("tpr", [(y, 1 - x) for x, y in roc], [(0, 1), (1, 0)]),
        ):
            area, least = oracle.area(line, low, high), oracle.area(chance, low, high)
            assert result.partial_auc(**{axis: ends}) == near(area)
            standardized = (1 + (area - least) / (high - low - least)) / 2
            assert result.partial_auc(**{axis: ends}, standardized=True) == near(standardized, 1e-10)


@pytest.mark.parametrize(
    "ranges",
    [{}, {"fpr": 0.1}, {"fpr": (0.2, 0.1)}, {"tpr": (0, 2)}, {"fpr": (0, 1), "tpr": (0, 1)}, {"fpr": (0, None)}],
)
def test_bad_ranges(ranges):
    with pytest.raises(InputError, match="range"):
        evaluate([0, 1], [1, 2]).partial_auc(**ranges)
