"""A long curve as a few of its points, chosen so that it keeps its shape on linear and on logarithmic axes."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from .._base.types import Array
from .._engine.sweep import Points
from .confusion import Confusion
from .curves import Curve, Totals

_LINEAR_SHARE, _LOGARITHMIC_SHARE = 0.35, 0.15
"""What each class adds to the length of the curve, which is 1."""
_FINEST_STEPS_A_POINT = 64


class _Candidates(NamedTuple):
    """The points of a piece that may be kept. Its last point is always among them."""

    points: Points
    needs_point_before: bool
    needs_last_point: bool


def thinned(curve: Curve, most: int) -> Confusion[Array]:
    """At most so many points, about evenly spaced along the curve, with both its ends."""
    if len(curve) <= most:
        return curve.whole()
    totals = curve.facts.totals
    # Each piece first keeps several times as many as are wanted, so that few points are ever held together.
    points = _joined(curve.map(partial(_candidates, totals, 4 * most + 64)))
    distance = _distance(points, totals)
    low, high = 0, _FINEST_STEPS_A_POINT * most
    while low < high:  # Search for the finest spacing that keeps few enough.
        middle = (low + high + 1) // 2
        if np.count_nonzero(_marks_with_ends(distance, middle)) <= most:
            low = middle
        else:
            high = middle - 1
    codes, tp, fp = (column[_marks_with_ends(distance, low)] for column in points)
    return curve.facts.confusion(tp, fp, curve.facts.thresholds(codes, True))


def _candidates(totals: Totals, steps: int, points: Points, is_first: bool) -> _Candidates:
    marks = _marks(_distance(points, totals), steps)
    needs_point_before, needs_last_point = bool(marks[0]), bool(marks[-1])
    marks[0] = is_first
    marks[-1] = True
    return _Candidates(Points(*(column[marks] for column in points)), needs_point_before, needs_last_point)


def _joined(pieces: list[_Candidates]) -> Points:
    """Where the pieces end must not matter, so a piece's last point stays only if it would in a single piece."""
    kept = []
    for piece, following in pairwise(pieces):
        stays = piece.needs_last_point or following.needs_point_before
        kept.append(piece.points if stays else Points(*(column[:-1] for column in piece.points)))
    kept.append(pieces[-1].points)
    return Points(*map(np.concatenate, zip(*kept, strict=True)))


def _distance(points: Points, totals: Totals) -> Array:
    """How far along the curve each point is, from 0 to 1.

    The logarithms keep the low-FPR tail. They also bound how far precision can move between two kept points.
    """
    distance = np.zeros(len(points.tp))
    mean_weight = (totals.positives + totals.negatives) / totals.rows
    for counts, total in (points.tp, totals.positives), (points.fp, totals.negatives):
        if total:
            logarithmic = np.log1p(counts / mean_weight) * (_LOGARITHMIC_SHARE / np.log1p(total / mean_weight))
            distance += counts * (_LINEAR_SHARE / total) + logarithmic
    return distance


def _marks(distance: Array, steps: int) -> Array:
    """A mask of the first point of each step of the distance, and of the point before each long jump."""
    step = (distance * steps).astype(np.int64)
    marks = np.zeros(len(distance), bool)
    marks[1:] = step[1:] != step[:-1]
    marks[:-1] |= np.diff(distance) * steps > 1
    return marks


def _marks_with_ends(distance: Array, steps: int) -> Array:
    marks = _marks(distance, steps)
    marks[[0, -1]] = True
    return marks
