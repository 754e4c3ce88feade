"""One group's curve, piece by piece: whole, thinned, at thresholds, and the area under a part of it."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array
from .._engine.block import Block
from .._engine.pieces import Pieces
from .._engine.scale import Scale
from .._engine.sort import encode
from .._engine.sweep import Carry, Points, block_points
from .._engine.tally import Share, Totals
from .confusion import Confusion


class Frame(NamedTuple):
    """What a piece must know of the whole curve."""

    scale: Scale
    totals: Totals
    blurred: bool
    """Whether thresholds are Python's integers or decimals, because float64 would blur them."""

    no_interval: str | None
    """Why the points have no intervals as they are, if they have none."""

    def thresholds(self, codes: Array, origin: bool) -> Array:
        """With `origin`, the first code is that of the most positive score, and stands for the point before it."""
        thresholds = self.scale.exact(codes) if self.blurred else self.scale.floats(codes)
        if origin:
            thresholds[0] = self.scale.strictest(thresholds[0])
        return thresholds

    def confusion(self, tp: Any, fp: Any, threshold: Any = None) -> Confusion:
        points = Confusion._of(tp, fp, self.totals.positives, self.totals.negatives, threshold)
        points._squares = self.no_interval
        return points

    def own_points(self, points: Points, first: bool) -> Confusion:
        """A piece's points, less the one before it, which belongs to the piece before unless this is the `first`."""
        codes, tp, fp = points if first else (column[1:] for column in points)
        return self.confusion(tp, fp, partial(self.thresholds, codes, first))


def _on_points(function: Callable[..., Any], block: Block, carry: Carry, first: bool, *arguments: Any) -> Any:
    return function(block_points(block, carry), first, *arguments)


class Curve:
    def __init__(self, pieces: Pieces, shares: dict[int, Share], frame: Frame) -> None:
        self.pieces, self.shares, self.frame = pieces, shares, frame
        self._first = next(iter(shares))

    def __len__(self) -> int:
        return 1 + sum([share.points for share in self.shares.values()])

    def map(
        self,
        function: Callable[..., Any],
        which: Iterable[int] | None = None,
        arguments: Callable[[int], tuple[Any, ...]] = lambda _: (),
        then: Callable[[int, Any], Any] = lambda _, result: result,
    ) -> list[Any]:
        """`function(points, is_first_piece, *arguments(i))` for some pieces that have keys, or all."""

        def full(i: int) -> tuple[Any, ...]:
            return self.shares[i].before, i == self._first, *arguments(i)

        return self.pieces.map(partial(_on_points, function), full, then, self.shares if which is None else which)

    def parts(self, at_once: int) -> Iterator[Confusion]:
        numbers = list(self.shares)
        for start in range(0, len(numbers), at_once):
            yield from self.map(self.frame.own_points, numbers[start : start + at_once])

    def whole(self) -> Confusion:
        if len(self.shares) == 1:
            return self.map(self.frame.own_points)[0]  # type: ignore[no-any-return]
        scale, kind = self.frame.scale, type(self.frame.totals.positives)
        stops = dict(zip(self.shares, accumulate(share.points for share in self.shares.values()), strict=True))
        tp, fp = np.empty(len(self), kind), np.empty(len(self), kind)
        codes = np.empty(len(self), scale.key_dtype)

        def place(i: int, points: Points) -> None:
            # A piece's leading point is the last of the piece before, which alone knows its code.
            stop, skip = stops[i] + 1, i != self._first
            for whole, part in zip((codes, tp, fp), points, strict=True):
                whole[stop - len(part) + skip : stop] = part[skip:]

        self.map(_same, then=place)
        return self.frame.confusion(tp, fp, partial(self.frame.thresholds, codes, True))

    def at(self, thresholds: Array) -> tuple[Array, Array]:
        """The tp and fp at each threshold."""
        scale, kind = self.frame.scale, type(self.frame.totals.positives)
        scores, selects = scale.cutoffs(thresholds)
        codes, top = encode(scores, scale), 8 * scale.key_dtype.itemsize - 1
        numbers = list(self.shares)
        cuts = (self.pieces.cuts[i] for i in numbers[1:])
        starts = np.array([(segment & 1) << top | key >> 1 for segment, key in cuts], codes.dtype)
        rows = np.flatnonzero(selects)
        rows = rows[np.argsort(codes[rows])]
        asked = dict(zip(numbers, np.split(rows, codes[rows].searchsorted(starts)), strict=True))
        tp, fp = np.zeros(len(codes), kind), np.zeros(len(codes), kind)

        def place(i: int, counts: tuple[Array, Array]) -> None:
            tp[asked[i]], fp[asked[i]] = counts

        self.map(_counts_at, [i for i in numbers if len(asked[i])], lambda i: (codes[asked[i]],), place)
        return tp, fp

    def thinned(self, most: int) -> Confusion:
        """At most so many points, about evenly spaced along the curve on linear and on logarithmic axes."""
        if len(self) <= most:
            return self.whole()
        parts = self.map(partial(_thin, self.frame.totals, 4 * most + 64))
        # Where the pieces end must not matter, so a piece's last point stays only if it would in a single piece.
        stays = [wanted or jumps for (_, _, wanted), (_, jumps, _) in pairwise(parts)] + [True]
        kept = (
            [column if stay else column[:-1] for column in part[0]] for part, stay in zip(parts, stays, strict=True)
        )
        points = Points(*map(np.concatenate, zip(*kept, strict=True)))
        distance = _distance(points, self.frame.totals)
        low, high = 0, 64 * most
        while low < high:  # The finest spacing that keeps few enough.
            middle = (low + high + 1) // 2
            low, high = (middle, high) if np.count_nonzero(_landmarks(distance, middle)) <= most else (low, middle - 1)
        codes, tp, fp = (column[_landmarks(distance, low)] for column in points)
        return self.frame.confusion(tp, fp, self.frame.thresholds(codes, True))

    def area(self, along_fpr: bool, low: float, high: float) -> float:
        """The area under tpr over a range of fpr, or under tnr over a range of tpr."""
        mass = self.frame.totals[along_fpr]
        ends = [share.after[along_fpr] / mass for share in self.shares.values()]
        which = list(self.shares)[bisect_right(ends, low) : bisect_right(ends, high) + 1]
        return float(sum(self.map(partial(_area, self.frame, along_fpr, low, high), which)))


def _same(points: Points, _: bool) -> Points:
    return points


def _counts_at(points: Points, _: bool, codes: Array) -> tuple[Array, Array]:
    at = points.codes[1:].searchsorted(codes, "right")
    return points.tp[at], points.fp[at]


def _distance(points: Points, totals: Totals) -> Array:
    """How far along the curve each point is, from 0 to 1.

    The logarithms keep the low-FPR tail. They also bound how far precision can move between two kept points.
    """
    distance, row = np.zeros(len(points.tp)), (totals.positives + totals.negatives) / totals.rows
    for counts, mass in (points.tp, totals.positives), (points.fp, totals.negatives):
        if mass:
            distance += counts * (0.35 / mass) + np.log1p(counts / row) * (0.15 / np.log1p(mass / row))
    return distance


def _marks(distance: Array, steps: int) -> Array:
    """A mask of the first point of each step of the distance, and of the point before each long jump."""
    level, marks = (distance * steps).astype(np.int64), np.zeros(len(distance), bool)
    marks[1:] = level[1:] != level[:-1]
    marks[:-1] |= np.diff(distance) * steps > 1
    return marks


def _landmarks(distance: Array, steps: int) -> Array:
    marks = _marks(distance, steps)
    marks[[0, -1]] = True
    return marks


def _thin(totals: Totals, steps: int, points: Points, first: bool) -> tuple[Sequence[Array], bool, bool]:
    """A piece's marked points and its last, and whether the point before it and its last are marked."""
    marks = _marks(_distance(points, totals), steps)
    ends = bool(marks[0]), bool(marks[-1])
    marks[[0, -1]] = first, True
    return [column[marks] for column in points], *ends


def _area(frame: Frame, along_fpr: bool, low: float, high: float, points: Points, _: bool) -> float:
    rates = frame.confusion(points.tp, points.fp)
    x, y = (rates.fpr, rates.tpr) if along_fpr else (rates.tpr, rates.tnr)
    steps = np.flatnonzero((x[1:] > x[:-1]) & (x[1:] > low) & (x[:-1] < high))
    x0, x1, y0, y1 = x[steps], x[steps + 1], y[steps], y[steps + 1]
    left, right = np.maximum(x0, low), np.minimum(x1, high)
    return float(((right - left) * (y0 + (y1 - y0) * (((left + right) / 2 - x0) / (x1 - x0)))).sum())
