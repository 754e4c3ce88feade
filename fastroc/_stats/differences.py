"""Intervals and tests for one AUC minus another. See docs/comparing.md for the methods and their sources.

The "room" of an estimate is the distance from it to a bound of its interval. A "critical value" is the number of
standard errors that a confidence level stands for, such as 1.96.
"""

from collections.abc import Callable
from math import copysign, exp, inf, isnan, log, nan, sqrt
from typing import NamedTuple

from .intervals import Difference, Spread, critical_value, room_above, room_below

_UNLIKE_ROWS = 0.25
"""However alike two models look, they are taken to disagree on this much of a row that was not seen."""

_SMALL_CLASS = 100
"""Up to this many rows in the smaller class, a difference allows in full for a fault that no row happened to show."""
_LARGE_CLASS = 150
"""From this many on it does not: that would leave no near twin, and no copy, able to pass a tight gate."""

_USUAL_LEVEL = 0.95
"""The level at which Student's critical values are compared with normal ones."""

# The search for a critical value.
_LEAST_CRITICAL = 1e-12
_MOST_CRITICAL = 1e12
_MOST_STEPS = 200
_TOLERANCE = 1e-13
_LEAST_ROOM = 1e-300
"""Stands in for no room at all, which has no logarithm."""


class Rival(NamedTuple):
    """One side of a difference: a model's AUC, and how that varies from sample to sample."""

    auc: float
    spread: Spread


def two_sided_p(statistic: float, degrees: float) -> float:
    """The chance of a statistic at least this far from 0, by Student's t or, with infinite degrees, the normal."""
    from scipy.special import ndtr, stdtr

    tail = ndtr(-abs(statistic)) if degrees == inf else stdtr(degrees, -abs(statistic))
    return 2 * float(tail)


def symmetric_difference(
    estimate: float, variance: float, level: float, method: str, *, alike: bool = False, degrees: float = inf
) -> Difference:
    """pROC's test: normal, or Student's with `degrees`. Without variance it is NaN, unless the models rank `alike`."""
    if alike:
        return Difference(estimate=0.0, low=0.0, high=0.0, se=0.0, level=level, method=method, z=0.0, p=1.0)
    se = _standard_error(variance)
    if not variance > 0:
        return _without_interval(estimate, se, level, method)
    room = critical_value(level, degrees) * se
    z = estimate / se
    return Difference(estimate, estimate - room, estimate + room, se, level, method, z, two_sided_p(z, degrees))


def score_difference(
    a: Rival, b: Rival, variance: float, cautious_variance: float, level: float, *, alike: bool = False
) -> Difference:
    """The default method. Its bounds are built from those of the two AUCs, and its p is where a bound reaches 0.

    The variances are those of the difference, as in `Spread`. `alike` models rank every row in the same order.
    """
    estimate = 0.0 if alike else a.auc - b.auc  # Sums of weights may differ in their rounding.
    se = _standard_error(variance)
    if isnan(estimate + cautious_variance + a.spread.cautious_variance + b.spread.cautious_variance):
        return _without_interval(estimate, se, level, "score")
    degrees = min(a.spread.degrees, b.spread.degrees)
    critical = critical_value(level, degrees)
    below = _room_below_difference(a, b, cautious_variance, degrees, alike)
    above = _room_below_difference(b, a, cautious_variance, degrees, alike)
    low = max(estimate - below(critical), -1.0)
    high = min(estimate + above(critical), 1.0)
    towards_zero = below if estimate > 0 else above
    statistic = _critical_value_for(towards_zero, abs(estimate), critical)
    p = two_sided_p(statistic, degrees)
    z = copysign(_normal_deviate(statistic, degrees, p), estimate) + 0.0  # Adding 0.0 turns -0.0 into 0.0.
    return Difference(estimate, low, high, se, level, "score", z, p)


def _without_interval(estimate: float, se: float, level: float, method: str) -> Difference:
    return Difference(estimate, low=nan, high=nan, se=se, level=level, method=method, z=nan, p=nan)


def _standard_error(variance: float) -> float:
    return sqrt(variance) if variance >= 0 else nan


def _normal_deviate(statistic: float, degrees: float, p: float) -> float:
    """The size of the normal deviate that has the same p as a statistic of Student's t."""
    if degrees == inf or p == 0:  # A p that has underflowed would give infinity.
        return statistic
    from scipy.special import ndtri

    return abs(float(ndtri(p / 2)))


def _clip(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


def _room_below_difference(
    a: Rival, b: Rival, variance: float, degrees: float, alike: bool
) -> Callable[[float], float]:
    """How far below its estimate a minus b may be, as a function of the critical value.

    That is how far a may be too high, joined with how far b may be too low by the rule for variances (MOVER).
    """
    error_a = sqrt(a.spread.cautious_variance)
    error_b = sqrt(b.spread.cautious_variance)
    rows_of_a = a.spread.smaller_class
    rows = min(rows_of_a, b.spread.smaller_class)
    correlation = 1.0 if alike else _correlation(error_a, error_b, variance)
    correlation *= rows / (rows + _UNLIKE_ROWS)
    # An AUC has more room below than above, but twins cannot err in opposite directions. So as models grow alike, the
    # gap between their rooms gives way to that between their standard errors, once enough mistakes show the likeness.
    mistakes = rows * min(a.auc * (1 - a.auc), b.auc * (1 - b.auc))
    likeness = 1.0 if alike else max(correlation, 0) * mistakes / (mistakes + 1)
    # The room is never less than a fault that no row showed could cost. That bound is on a count, which needs no t.
    caution = _clip((_LARGE_CLASS - rows_of_a) / (_LARGE_CLASS - _SMALL_CLASS), 0, 1)
    to_normal = 1.0 if degrees == inf else critical_value(_USUAL_LEVEL) / critical_value(_USUAL_LEVEL, degrees)

    def room(critical: float) -> float:
        room_a: float = room_below(a.auc, a.spread, critical)
        room_b: float = room_above(b.auc, b.spread, critical)
        squared_gap = (1 - likeness) * (room_a - room_b) ** 2 + likeness * (critical * (error_a - error_b)) ** 2
        squared_room = (1 - correlation) * (room_a**2 + room_b**2) + correlation * squared_gap
        deviate = critical * to_normal
        unseen_share = deviate**2 / (rows_of_a + deviate**2)  # Wilson's bound for something that was never seen.
        return max(sqrt(max(squared_room, 0)), caution * a.auc * unseen_share)

    return room


def _correlation(error_a: float, error_b: float, variance: float) -> float:
    """The correlation of two estimates, from their standard errors and the variance of their difference."""
    if error_a * error_b > 0:
        return _clip((error_a**2 + error_b**2 - variance) / (2 * error_a * error_b), -1, 1)
    return 0.0


def _critical_value_for(room: Callable[[float], float], distance: float, start: float) -> float:
    """The critical value at which the room equals a distance. It is above `start` just if the room there is less.

    The room is nearly proportional to the critical value, so false position on their logarithms takes a few steps.
    Importing SciPy's root finders would take longer than a small comparison.
    """

    def excess(log_critical: float) -> float:
        """Positive where the room is more than the distance, and negative where it is less."""
        return log(max(room(exp(log_critical)), _LEAST_ROOM) / distance)

    if not distance:
        return 0.0
    # The answer always lies between the latest guess and the other end.
    latest = log(start)
    latest_excess = excess(latest)
    other_end = log(_MOST_CRITICAL if latest_excess < 0 else _LEAST_CRITICAL)
    other_excess = excess(other_end)
    if latest_excess * other_excess > 0:
        return inf if latest_excess < 0 else 0.0
    for _ in range(_MOST_STEPS):
        if abs(latest_excess) < _TOLERANCE or abs(latest - other_end) < _TOLERANCE:
            break
        guess = latest - latest_excess * (latest - other_end) / (latest_excess - other_excess)
        guess_excess = excess(guess)
        if guess_excess * latest_excess < 0:
            other_end = latest
            other_excess = latest_excess
        else:
            other_excess /= 2  # This keeps the other end from staying for ever (the Illinois rule).
        latest = guess
        latest_excess = guess_excess
    return exp(latest)
