"""Intervals and tests for one AUC minus another. See docs/comparing.md for the methods and their sources."""

from collections.abc import Callable
from math import copysign, exp, inf, isnan, log, nan, sqrt
from typing import NamedTuple

from .intervals import Difference, Spread, critical_value, room_above, room_below

_UNLIKE_ROWS = 0.25
"""However alike two models look, they are taken to disagree on this much of a row that was not seen."""

_SMALL_CLASS, _LARGE_CLASS = 100, 150
"""Up to the first size, a difference allows in full for a fault that no row happened to show. By the second it does
not: that would leave no near twin, and no copy, able to pass a tight gate."""

_LEAST_CRITICAL, _MOST_CRITICAL = 1e-12, 1e12


class Rival(NamedTuple):
    """One side of a difference."""

    auc: float
    spread: Spread


def two_sided_p(statistic: float, degrees: float) -> float:
    from scipy.special import ndtr, stdtr

    return 2 * float(ndtr(-abs(statistic)) if degrees == inf else stdtr(degrees, -abs(statistic)))


def symmetric_difference(
    estimate: float, variance: float, level: float, method: str, *, alike: bool = False, degrees: float = inf
) -> Difference:
    """pROC's test: normal, or Student's with `degrees`. Without variance it is NaN, unless the models rank `alike`."""
    if alike:
        return Difference(0.0, 0.0, 0.0, 0.0, level, method, 0.0, 1.0)
    if not variance > 0:
        return Difference(estimate, nan, nan, _root(variance), level, method, nan, nan)
    se = sqrt(variance)
    room, z = critical_value(level, degrees) * se, estimate / se
    return Difference(estimate, estimate - room, estimate + room, se, level, method, z, two_sided_p(z, degrees))


def score_difference(
    a: Rival, b: Rival, variance: float, cautious_variance: float, level: float, *, alike: bool = False
) -> Difference:
    """The default: bounds from the two AUCs' own, and the p at which one of them reaches 0.

    The variances are those of the difference, as in `Spread`. `alike` models rank every row in the same order.
    """
    from scipy.special import ndtri

    estimate, se = 0.0 if alike else a.auc - b.auc, _root(variance)  # Sums of weights may differ in their rounding.
    if isnan(estimate + cautious_variance + a.spread.cautious_variance + b.spread.cautious_variance):
        return Difference(estimate, nan, nan, se, level, "score", nan, nan)
    degrees = min(a.spread.degrees, b.spread.degrees)
    critical = critical_value(level, degrees)
    below, above = (_room_below(*order, cautious_variance, degrees, alike) for order in ((a, b), (b, a)))
    statistic = _critical_at(below if estimate > 0 else above, abs(estimate), critical)
    p = two_sided_p(statistic, degrees)
    z = statistic if degrees == inf or not p else abs(float(ndtri(p / 2)))
    low, high = max(estimate - below(critical), -1.0), min(estimate + above(critical), 1.0)
    return Difference(estimate, low, high, se, level, "score", copysign(z, estimate) + 0.0, p)


def _root(variance: float) -> float:
    return sqrt(variance) if variance >= 0 else nan


def _room_below(a: Rival, b: Rival, variance: float, degrees: float, alike: bool) -> Callable[[float], float]:
    """How far below its estimate a minus b may be, as a function of the critical value.

    That is how far a may be too high, joined with how far b may be too low by the rule for variances (MOVER).
    """
    error_a, error_b = sqrt(a.spread.cautious_variance), sqrt(b.spread.cautious_variance)
    rows = min(a.spread.smaller_class, b.spread.smaller_class)
    correlation = 1.0 if alike else 0.0
    if error_a * error_b > 0 and not alike:
        correlation = min(max((error_a**2 + error_b**2 - variance) / (2 * error_a * error_b), -1), 1)
    correlation *= rows / (rows + _UNLIKE_ROWS)
    # An AUC has more room below than above, but twins cannot err in opposite directions. So as models grow alike, the
    # gap between their rooms gives way to that between their standard errors, once enough mistakes show the likeness.
    mistakes = rows * min(a.auc * (1 - a.auc), b.auc * (1 - b.auc))
    likeness = 1.0 if alike else max(correlation, 0) * mistakes / (mistakes + 1)
    seen = a.spread.smaller_class
    caution = min(max((_LARGE_CLASS - seen) / (_LARGE_CLASS - _SMALL_CLASS), 0), 1)
    to_normal = 1.0 if degrees == inf else critical_value(0.95) / critical_value(0.95, degrees)  # A count needs no t.

    def room(critical: float) -> float:
        room_a, room_b = room_below(a.auc, a.spread, critical), room_above(b.auc, b.spread, critical)
        gap = (1 - likeness) * (room_a - room_b) ** 2 + likeness * (critical * (error_a - error_b)) ** 2
        joined = sqrt(max((1 - correlation) * (room_a**2 + room_b**2) + correlation * gap, 0))
        deviate = critical * to_normal
        unseen_share = deviate**2 / (seen + deviate**2)  # Wilson's bound for something that was never seen.
        return max(joined, caution * a.auc * unseen_share)

    return room


def _critical_at(room: Callable[[float], float], distance: float, start: float) -> float:
    """The critical value at which the room is some distance. It is above `start` just if the room there is less.

    The room is nearly proportional to the critical value, so false position on their logarithms takes a few steps.
    Importing SciPy's root finders would take longer than a small comparison.
    """

    def excess(logarithm: float) -> float:
        return log(max(room(exp(logarithm)), 1e-300) / distance)

    if not distance:
        return 0.0
    latest = log(start)
    at_latest = excess(latest)
    other = log(_MOST_CRITICAL if at_latest < 0 else _LEAST_CRITICAL)
    at_other = excess(other)
    if at_latest * at_other > 0:
        return inf if at_latest < 0 else 0.0
    for _ in range(200):
        if abs(at_latest) < 1e-13 or abs(latest - other) < 1e-13:
            break
        guess = latest - at_latest * (latest - other) / (at_latest - at_other)
        at_guess = excess(guess)
        # Halving the end that stays keeps it from staying for ever (the Illinois rule).
        other, at_other = (latest, at_latest) if at_guess * at_latest < 0 else (other, at_other / 2)
        latest, at_latest = guess, at_guess
    return exp(latest)
