"""What makes one threshold the best: a rate to maximise or minimise, and bounds on other rates."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import inf, isnan
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._base.text import shown
from .._base.types import Array
from ..errors import InputError
from .confusion import Confusion
from .rates import RATES, find_rate

type RateOrFunction = str | Callable[[Confusion], ArrayLike]
"""The name of a rate, or a function that gives a value for each point of a `Confusion`."""

type Bounds = Mapping[Any, float]
"""A bound for each of some rates or functions. Keys are `Any` so that a `dict[str, float]` passes for one."""

_COUNT_ROUNDING = 1e-15
"""Equal rates of exact counts differ by at most this share, in their last bits."""
_WEIGHT_ROUNDING = 1e-13
"""Rates of summed weights carry the rounding of the sums too."""


def rounding(total: float) -> float:
    """The share by which equal rates may differ, given a class's total: a count, or a sum of weights."""
    return _WEIGHT_ROUNDING if isinstance(total, float) else _COUNT_ROUNDING


class Term(NamedTuple):
    """A rate or function, turned so that more is wanted. A constraint asks that it be at least `floor`."""

    rate: RateOrFunction
    sign: int
    """1 if high values of the rate are wanted, and -1 if low ones are."""
    floor: float = -inf

    @property
    def name(self) -> str:
        if isinstance(self.rate, str):
            return self.rate
        return getattr(self.rate, "__name__", "the function")

    @property
    def wants(self) -> Literal["high", "low"]:
        """Which values of the rate are wanted."""
        return "high" if self.sign > 0 else "low"

    @property
    def monotone(self) -> bool:
        """Whether it is known never to fall with more true positives, or with fewer false ones."""
        if not isinstance(self.rate, str):
            return False
        rate = RATES[self.rate]
        return rate.monotone and rate.better == self.wants

    def values(self, points: Confusion) -> Array:
        """The rate at each point, times the sign."""
        with np.errstate(divide="ignore", invalid="ignore"):
            values = getattr(points, self.rate) if isinstance(self.rate, str) else _apply(self.rate, points)
        if np.shape(values) != np.shape(points.tp):
            raise InputError(
                "a function for best() is given a Confusion of arrays, and must return a value for each point"
            )
        return self.sign * np.asarray(values, np.float64)

    def least_accepted(self, points: Confusion) -> float:
        """The least value that meets the constraint. A point that is on the bound may be rounded to either side."""
        if not 0 < abs(self.floor) < inf:
            return self.floor
        error = rounding(points.positives)
        slack = error * abs(self.floor)
        if isinstance(points.positives, float):
            # With weights, fn and tn are what is left of a total, and carry its rounding. So does a rate, whose total
            # is 1. tp and fp are summed directly.
            totals = {"fn": points.positives, "tn": points.negatives, "tp": 0, "fp": 0}
            slack += error * totals.get(self.name, 1)
        return self.floor - slack


def _apply(function: Callable[[Confusion], ArrayLike], points: Confusion) -> Any:
    """Call a function on all points at once or, if it is written for numbers with `if` or `max`, on each in turn."""
    try:
        return function(points)
    except InputError:
        raise
    except ValueError, TypeError:
        # Indexing `points` would give Python's numbers. These are NumPy's, which divide by zero as arrays do.
        counts = zip(points.tp, points.fp, points.threshold, strict=True)
        return [function(points.with_counts(tp, fp, threshold)) for tp, fp, threshold in counts]


@dataclass
class Goal:
    """The term to make as large as possible, among the points that meet all the constraints."""

    objective: Term
    constraints: list[Term]

    @classmethod
    def of(
        cls,
        maximize: RateOrFunction | None,
        minimize: RateOrFunction | None,
        at_least: Bounds | None,
        at_most: Bounds | None,
    ) -> Goal:
        """Check the arguments of `Evaluation.best`, and make their goal."""
        if maximize is not None and minimize is not None:
            raise InputError("give maximize or minimize, and not both")
        constraints = _read_constraints(at_least, sign=1) + _read_constraints(at_most, sign=-1)
        if minimize is not None:
            objective = Term(minimize, sign=-1)
        else:
            objective = Term("f1" if maximize is None else maximize, sign=1)
        _check_objective(objective, at_least, at_most)
        return cls(objective, constraints)

    def values(self, points: Confusion) -> Array:
        """The objective at each point, and NaN where a constraint is not met."""
        values = self.objective.values(points)
        for constraint in self.constraints:
            is_met = constraint.values(points) >= constraint.least_accepted(points)
            values[~is_met] = np.nan
        return values


def _read_constraints(bounds: Bounds | None, sign: int) -> list[Term]:
    """The constraints of `at_least`, whose sign is 1, or of `at_most`, whose sign is -1."""
    if bounds is None:
        return []
    if not isinstance(bounds, Mapping):
        raise InputError(f"at_least and at_most map rates to bounds, like {{'fpr': 0.01}}, not {shown(bounds)}")
    constraints = []
    for rate, bound in bounds.items():
        if not isinstance(bound, int | float | Real) or isnan(bound):
            raise InputError(f"the bound on {shown(rate)} must be a number, not {shown(bound)}")
        if not callable(rate):
            _check_bound(rate, "at_least" if sign > 0 else "at_most", float(bound))
        constraints.append(Term(rate, sign, floor=sign * float(bound)))
    return constraints


def _check_bound(name: str, option: str, bound: float) -> None:
    """Refuse an unknown rate, and a bound outside the rate's range, which is often a percentage."""
    least, most = find_rate(name).bounds
    if least <= bound <= most:
        return
    possible = "never negative" if most == inf else f"from {least} to {most}"
    message = f"{name} is {possible}, so {bound:g} is no bound for it"
    if least <= bound / 100 <= most:
        flag = option.replace("_", "-")
        share = f"{bound / 100:.12g}"
        message += f": for {bound:g}%, give {option}={{{name!r}: {share}}} (--{flag} {name}={share})"
    raise InputError(message)


def _check_objective(objective: Term, at_least: Bounds | None, at_most: Bounds | None) -> None:
    """Refuse an unknown rate, and one that is to be made as bad as possible. The bounds go into the advice."""
    if callable(objective.rate):
        return
    better = find_rate(objective.rate).better
    if better is None or better == objective.wants:
        return
    option = "maximize" if better == "high" else "minimize"
    arguments = f"{option}={objective.name!r}"
    if at_least:
        arguments += f", at_least={dict(at_least)}"
    if at_most:
        arguments += f", at_most={dict(at_most)}"
    raise InputError(
        f"{objective.name} is better {better}, so this would find the worst threshold: "
        f"use best({arguments}) (--{option} {objective.name})"
    )


def check_goal(
    maximize: RateOrFunction | None = None,
    *,
    minimize: RateOrFunction | None = None,
    at_least: Bounds | None = None,
    at_most: Bounds | None = None,
) -> None:
    """Check the arguments of `Evaluation.best` without any data, so that a slip shows before a long read.

    It calls no function among them, and cannot tell whether any threshold will meet the bounds.

    Args:
        maximize: the rate to make as high as possible: a name from `list_rates`, or a function of a `Confusion`.
            With neither this nor `minimize`, it is "f1".
        minimize: the rate or function to make as low as possible, in place of `maximize`.
        at_least: the lowest value allowed for each of some rates or functions, such as `{"recall": 0.9}`.
        at_most: the highest value allowed for each, such as `{"fpr": 0.01}`.

    Raises:
        InputError: if both `maximize` and `minimize` are given, a name is not a rate, a bound is not a value that its
            rate can have, or the goal would find the worst threshold, as maximising "fpr" would.

    >>> check_goal("recall", at_most={"fpr": 0.01})
    >>> check_goal("recall", minimize="fpr")
    Traceback (most recent call last):
    fastroc.errors.InputError: give maximize or minimize, and not both
    """
    Goal.of(maximize, minimize, at_least, at_most)
