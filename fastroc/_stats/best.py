"""The search for the point of a curve that best meets a goal."""

from functools import partial
from math import isnan
from typing import NamedTuple

import numpy as np

from .._base.types import Array
from .._engine.sweep import Points
from ..errors import InputError
from .confusion import Confusion
from .curves import Curve, CurveFacts
from .goal import Goal, Term, rounding

_FEW_PIECES = 2
"""Up to this many pieces are all searched: ruling one out would save little."""

_SAFETY_MARGIN = 1e-9
"""A piece is ruled out only if it falls short by more than this, so that rounding never rules out the best."""


class _Candidate(NamedTuple):
    """The best point of one piece, and its value of the objective."""

    value: float
    point: Confusion


def find_best(curve: Curve, goal: Goal) -> Confusion:
    """The best point. Among equals, it is the one with the fewest false positives, and then the most true ones."""
    by_piece = curve.map(partial(_best_in_piece, curve.facts, goal), _promising_pieces(curve, goal))
    candidates: list[_Candidate] = [candidate for candidate in by_piece if candidate is not None]
    if not candidates:
        raise InputError(_explain_failure(curve, goal))
    least = _least_equal(max(candidate.value for candidate in candidates), curve.facts)
    equals = [candidate.point for candidate in candidates if candidate.value >= least]
    return max(equals, key=lambda point: (-point.fp, point.tp))


def _least_equal(value: float, facts: CurveFacts) -> float:
    """The least value that may differ from this one by rounding alone."""
    error = rounding(facts.totals.positives)
    return value * (1 - error if value > 0 else 1 + error)


def _largest(values: Array) -> float:
    """The largest value that is not NaN, or NaN if there is none."""
    return float(np.fmax.reduce(values))


def _promising_pieces(curve: Curve, goal: Goal) -> list[int]:
    """The numbers of the pieces that may hold the best point.

    A piece's ideal point has its last tp and its first fp. By a monotone term, no real point of the piece is better.
    So a piece is ruled out if its ideal point fails a constraint, or is worse than the end of another piece.
    """
    numbers = list(curve.spans)
    if len(numbers) <= _FEW_PIECES:
        return numbers
    _, first_fp = np.array([span.before for span in curve.spans.values()]).T
    last_tp, last_fp = np.array([span.after for span in curve.spans.values()]).T
    ideal = curve.facts.confusion(last_tp, first_fp)
    terms = list(goal.constraints)
    # A function may ask for thresholds, which the ends of pieces lack.
    if all(isinstance(term.rate, str) for term in (goal.objective, *goal.constraints)):
        ends = curve.facts.confusion(last_tp, last_fp)
        terms.append(goal.objective._replace(floor=_largest(goal.values(ends))))
    ruled_out = np.zeros(len(numbers), bool)
    for term in terms:
        if term.monotone:
            ruled_out |= term.values(ideal) < term.least_accepted(ideal) - _SAFETY_MARGIN
    return [number for number, is_out in zip(numbers, ruled_out.tolist(), strict=True) if not is_out]


def _best_in_piece(facts: CurveFacts, goal: Goal, points: Points, is_first_piece: bool) -> _Candidate | None:
    """The best of a piece's points, or None if none meets the constraints and has a defined objective."""
    confusion = facts.own_points(points, is_first_piece)
    values = goal.values(confusion)
    best_value = _largest(values)
    if isnan(best_value):
        return None
    equals = np.flatnonzero(values >= _least_equal(best_value, facts))
    # Counts only grow along a curve. So of the equals with the fewest false positives, the last has the most true ones.
    fp = confusion.fp[equals]
    best = int(equals[fp.searchsorted(fp[0], "right") - 1])
    if not is_first_piece:
        best += 1  # `points` starts with the last point of the piece before.
    threshold = facts.thresholds(points.codes[best : best + 1], best == 0).tolist()[0]
    return _Candidate(best_value, facts.confusion(points.tp[best].item(), points.fp[best].item(), threshold))


def _nearest_in_piece(facts: CurveFacts, goal: Goal, points: Points, is_first_piece: bool) -> Array:
    """A row for each constraint: its best value at any point, and its best where the other constraints are met."""
    confusion = facts.own_points(points, is_first_piece)
    rows = []
    for constraint in goal.constraints:
        others = [other for other in goal.constraints if other is not constraint]
        anywhere = _largest(constraint.values(confusion))
        within_others = _largest(Goal(constraint, others).values(confusion))
        rows.append((anywhere, within_others))
    return np.array(rows)


def _explain_failure(curve: Curve, goal: Goal) -> str:
    """The message for a goal that no point meets."""
    undefined = f"{goal.objective.name} is undefined at every threshold"
    if not goal.constraints:
        return f"{undefined}: it needs rows of both classes, and scores that differ"
    nearest = np.fmax.reduce(curve.map(partial(_nearest_in_piece, curve.facts, goal)))
    reasons = []
    for constraint, (anywhere, within_others) in zip(goal.constraints, nearest, strict=True):
        if within_others >= constraint.floor:
            return f"{undefined} that meets the constraints: loosen them"
        reasons.append(_describe_miss(constraint, anywhere, within_others))
    return f"no threshold has {' and '.join(reasons)}: loosen the constraints"


def _describe_miss(constraint: Term, anywhere: float, within_others: float) -> str:
    """A constraint, and how near to it the curve comes: "recall >= 0.9 (the nearest is 0.8)"."""
    relation = ">=" if constraint.sign > 0 else "<="
    wanted = f"{constraint.name} {relation} {constraint.sign * constraint.floor:.6g}"
    others_matter = not isnan(within_others) and within_others != anywhere
    where = " within the others" if others_matter else ""
    nearest = constraint.sign * (within_others if others_matter else anywhere)
    return f"{wanted} (the nearest{where} is {nearest + 0.0:.6g})"  # Adding 0.0 turns -0.0 into 0.0.
