"""The best point of a curve under constraints."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from .._base.text import shown
from .._base.types import Array
from .._engine.sweep import Points
from ..errors import InputError
from .confusion import Confusion, check_rate, rate_range
from .curves import Curve, Frame

Metric = str | Callable[[Confusion], Any]

_RISING = {"tp", "tn", "tpr", "recall", "sensitivity", "tnr", "specificity", "precision", "npv", "accuracy", "f1"}
_RISING |= {"balanced_accuracy", "youden", "mcc", "lift"}
_FALLING = {"fp", "fn", "fpr", "fnr", "error_rate"}
"""Rates that never fall, or never rise, with more true positives or fewer false ones."""
BETTER_HIGH, BETTER_LOW = _RISING | {"kappa", "lr_positive"}, _FALLING | {"lr_negative"}


def _call(function: Callable[[Confusion], Any], points: Confusion) -> Any:
    """A function that is written for numbers, with `if` or `max`, is called for each point in turn."""
    try:
        return function(points)
    except InputError:
        raise
    except (ValueError, TypeError):
        # NumPy's numbers, unlike Python's, divide by zero as arrays do.
        each = zip(points.tp, points.fp, points.threshold, strict=True)
        return [function(points._like(tp, fp, threshold)) for tp, fp, threshold in each]


class _Term(NamedTuple):
    """A metric, turned so that more is better. A constraint asks that it be at least `floor`."""

    metric: Metric
    sign: int
    floor: float = -np.inf

    def __call__(self, points: Confusion) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            values = getattr(points, self.metric) if isinstance(self.metric, str) else _call(self.metric, points)
        if np.shape(values) != points.tp.shape:
            raise InputError(
                "a function for best() is given a Confusion of arrays, and must return a value for each point"
            )
        return self.sign * np.asarray(values, np.float64)

    def least_accepted(self, points: Confusion) -> float:
        """The least value that meets the constraint. A point that is on the bound may be rounded to either side."""
        if not 0 < abs(self.floor) < np.inf:
            return self.floor
        slack = _rounding(points.positives) * abs(self.floor)
        if isinstance(points.positives, float):  # fn and tn are what is left of a total, and carry its rounding.
            totals = {"fn": points.positives, "tn": points.negatives, "tp": 0, "fp": 0}
            slack += _rounding(points.positives) * totals.get(self.name, 1)
        return self.floor - slack

    @property
    def monotone(self) -> bool:
        return isinstance(self.metric, str) and self.metric in (_RISING if self.sign > 0 else _FALLING)

    @property
    def name(self) -> str:
        return self.metric if isinstance(self.metric, str) else getattr(self.metric, "__name__", "the function")


@dataclass
class Goal:
    objective: _Term
    constraints: list[_Term]

    @classmethod
    def of(cls, maximize: Any, minimize: Any, at_least: Any, at_most: Any) -> "Goal":
        if maximize is not None and minimize is not None:
            raise InputError("give maximize or minimize, and not both")

        def checked(metric: Any) -> Metric:
            return metric if callable(metric) else check_rate(metric)

        constraints = []
        for sign, bounds in (1, at_least), (-1, at_most):
            if not isinstance(bounds, Mapping | None):
                raise InputError(f"at_least and at_most map rates to bounds, like {{'fpr': 0.01}}, not {shown(bounds)}")
            for metric, bound in (bounds or {}).items():
                if not isinstance(bound, Real) or bound != bound:
                    raise InputError(f"the bound on {shown(metric)} must be a number, not {shown(bound)}")
                _check_bound(checked(metric), "at_least" if sign > 0 else "at_most", float(bound))
                constraints.append(_Term(checked(metric), sign, sign * float(bound)))
        wanted = (minimize, -1) if minimize is not None else ("f1" if maximize is None else maximize, 1)
        objective = _Term(checked(wanted[0]), wanted[1])
        _check_direction(objective, at_least, at_most)
        return cls(objective, constraints)

    def values(self, points: Confusion) -> Array:
        """The objective, and NaN where a constraint is not met."""
        values = self.objective(points)
        for constraint in self.constraints:
            values[~(constraint(points) >= constraint.least_accepted(points))] = np.nan
        return values


def _check_bound(metric: Metric, side: str, bound: float) -> None:
    least, most = rate_range(metric) if isinstance(metric, str) else (-np.inf, np.inf)
    if least <= bound <= most:
        return
    values = "never negative" if most == np.inf else f"from {least} to {most}"
    message = f"{metric} is {values}, so {bound:g} is no bound for it"
    if least <= bound / 100 <= most:
        flag, share = side.replace("_", "-"), f"{bound / 100:.12g}"
        message += f": for {bound:g}%, give {side}={{{metric!r}: {share}}} (--{flag} {metric}={share})"
    raise InputError(message)


def _check_direction(objective: _Term, at_least: Any, at_most: Any) -> None:
    if isinstance(objective.metric, str) and objective.metric in (BETTER_LOW if objective.sign > 0 else BETTER_HIGH):
        better, meant = ("low", "minimize") if objective.sign > 0 else ("high", "maximize")
        bounds = "".join(f", {name}={dict(own)}" for name, own in (("at_least", at_least), ("at_most", at_most)) if own)
        raise InputError(
            f"{objective.name} is better {better}, so this would find the worst threshold: "
            f"use best({meant}={objective.name!r}{bounds}) (--{meant} {objective.name})"
        )


def find_best(curve: Curve, goal: Goal) -> Confusion:
    candidates = [best for best in curve.map(partial(_best_of, curve.frame, goal), _hopeful(curve, goal)) if best]
    if not candidates:
        raise InputError(_why_not(curve, goal))
    least = _as_good_as(max(value for value, _ in candidates), curve.frame)
    equals: list[Confusion] = [point for value, point in candidates if value >= least]
    return max(equals, key=lambda point: (-point.fp, point.tp))


def _rounding(total: Any) -> float:
    """How far equal rates can differ: by their last bits, and by more where a total is a sum of weights."""
    return 1e-13 if isinstance(total, float) else 1e-15


def _as_good_as(value: float, frame: Frame) -> float:
    rounding = _rounding(frame.totals.positives)
    return value * (1 - rounding if value > 0 else 1 + rounding)


def _hopeful(curve: Curve, goal: Goal) -> list[int]:
    """The pieces that may hold the best point. None is better than a piece's last tp with its first fp would be."""
    numbers = np.array(list(curve.shares))
    if len(numbers) > 2:
        before, after = np.array([(share.before, share.after) for share in curve.shares.values()]).transpose(1, 2, 0)
        corners = curve.frame.confusion(after[0], before[1])
        terms = goal.constraints
        if all(isinstance(term.metric, str) for term in (goal.objective, *terms)):
            reached = np.fmax.reduce(goal.values(curve.frame.confusion(*after)))
            terms = [*terms, goal.objective._replace(floor=reached)]
        hopeless = [term(corners) < term.least_accepted(corners) - 1e-9 for term in terms if term.monotone]
        numbers = numbers[~np.any(hopeless, axis=0)] if hopeless else numbers
    return numbers.tolist()  # type: ignore[no-any-return]


def _best_of(frame: Frame, goal: Goal, points: Points, first: bool) -> tuple[float, Confusion] | None:
    own = frame.own_points(points, first)
    values = goal.values(own)
    top = np.fmax.reduce(values)
    if top != top:
        return None
    equals = np.flatnonzero(values >= _as_good_as(top, frame))
    # Of those with the fewest false positives, the last has the most true ones.
    i = int(equals[own.fp[equals].searchsorted(own.fp[equals[0]], "right") - 1]) + (not first)
    threshold = frame.thresholds(points.codes[i : i + 1], i == 0).tolist()[0]
    return top, frame.confusion(points.tp[i].item(), points.fp[i].item(), threshold)


def _nearest(frame: Frame, goal: Goal, points: Points, first: bool) -> Array:
    """For each constraint: the best value anywhere, and the best among the points that meet the other constraints."""
    own = frame.own_points(points, first)
    others = (Goal(term, [other for other in goal.constraints if other is not term]) for term in goal.constraints)
    return np.array([[np.fmax.reduce(rest.objective(own)), np.fmax.reduce(rest.values(own))] for rest in others])


def _why_not(curve: Curve, goal: Goal) -> str:
    undefined = f"{goal.objective.name} is undefined at every threshold"
    if not goal.constraints:
        return f"{undefined}: it needs rows of both classes, and scores that differ"
    reasons = []
    nearest = np.fmax.reduce(curve.map(partial(_nearest, curve.frame, goal)))
    for term, (alone, beside) in zip(goal.constraints, nearest, strict=True):
        if beside >= term.floor:
            return f"{undefined} that meets the constraints: loosen them"
        wanted = f"{term.name} {'>=' if term.sign > 0 else '<='} {term.sign * term.floor:.6g}"
        value, where = (beside, " within the others") if beside == beside != alone else (alone, "")
        reasons.append(f"{wanted} (the nearest{where} is {term.sign * value + 0.0:.6g})")
    return f"no threshold has {' and '.join(reasons)}: loosen the constraints"


def check_goal(maximize: Any = None, *, minimize: Any = None, at_least: Any = None, at_most: Any = None) -> None:
    """Raise the error that `Evaluation.best` would for a mistyped goal, before any row is read."""
    Goal.of(maximize, minimize, at_least, at_most)
