"""One group's curve, piece by piece: whole, at thresholds, and the area under a part of it."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array
from .._engine.pieces import Piece
from .._engine.scale import Scale
from .._engine.sort import encode
from .._engine.sweep import Carry, Points, block_points, block_totals
from ..errors import InputError
from .confusion import Confusion, confusion_from_totals
from .sums import SumTable


class Totals(NamedTuple):
    """One group's sizes, as Python numbers. Those of the classes are floats if rows have weights."""

    positives: Any
    negatives: Any
    rows: int


class CurveFacts(NamedTuple):
    """What a piece must know of the whole curve. It travels to where the piece is."""

    scale: Scale
    totals: Totals
    blurred: bool
    """Whether thresholds are Python's integers or decimals, because float64 would blur them."""
    why_no_interval: str | None
    """Why the points have no intervals as they are, if they have none."""

    def thresholds(self, codes: Array, starts_curve: bool) -> Array:
        """The scores that some codes stand for. A code that starts the curve stands for a threshold above them all."""
        thresholds = self.scale.exact(codes) if self.blurred else self.scale.floats(codes)
        if starts_curve:
            thresholds[0] = self.scale.strictest(thresholds[0])
        return thresholds

    def confusion(self, tp: Any, fp: Any, threshold: Any = None) -> Confusion[Any]:
        totals = self.totals
        return confusion_from_totals(tp, fp, totals.positives, totals.negatives, threshold, self.why_no_interval)

    def own_points(self, points: Points, is_first: bool) -> Confusion[Array]:
        """A piece's points without the one before it, which belongs to the piece before unless this is the first."""
        codes, tp, fp = points if is_first else (column[1:] for column in points)
        return self.confusion(tp, fp, partial(self.thresholds, codes, is_first))


class Curve:
    """The points of a table that has one group. They are never held: each question sweeps the pieces that it needs."""

    def __init__(self, table: SumTable) -> None:
        sums = table.totals
        positives, negatives = sums.positives.item(), sums.negatives.item()
        totals = Totals(positives, negatives, int(positives + negatives if sums.rows is None else sums.rows.item()))
        if not totals.rows:
            raise InputError("this group has no rows, so it has no thresholds")
        self.pieces = table.pieces
        self.spans = table.spans
        self._first_piece = next(iter(self.spans))
        basis = table.basis
        why_no_interval = basis.why_no_rate_interval
        if basis.has_sampling_weights and not why_no_interval:
            why_no_interval = "under sampling weights, take intervals from at() or curve()"
        self.facts = CurveFacts(basis.scale, totals, self._is_blurred(basis.scale), why_no_interval)

    def _is_blurred(self, scale: Scale) -> bool:
        """Whether float64 would blur some scores. The highest and the lowest tell."""
        if scale.kind not in ("int64", "uint64"):
            return False
        outer_pieces = {self._first_piece, max(self.spans)}
        return scale.blurs(np.concatenate(self.pieces.map(_outer_codes, which=outer_pieces)))

    @cached_property
    def _point_counts(self) -> dict[int, int]:
        """Of each piece that has rows. Those that the first pass did not sort take another."""
        counts: dict[int, Any] = {piece: span.points for piece, span in self.spans.items()}
        uncounted = [piece for piece, count in counts.items() if count is None]
        if uncounted:
            counts.update(zip(uncounted, self.pieces.map(_point_count, which=uncounted), strict=True))
        return counts

    def __len__(self) -> int:
        return 1 + sum(self._point_counts.values())

    def map(
        self,
        function: Callable[..., Any],
        which: Iterable[int] | None = None,
        arguments: Callable[[int], tuple[Any, ...]] = lambda piece: (),
        then: Callable[[int, Any], Any] = lambda piece, result: result,
    ) -> list[Any]:
        """`function(points, is_first_piece, *arguments(piece))` for some pieces that have rows, or for all."""

        def all_arguments(piece: int) -> tuple[Any, ...]:
            return self.spans[piece].before, piece == self._first_piece, *arguments(piece)

        which = self.spans if which is None else which
        return self.pieces.map(partial(_on_points, function), all_arguments, then, which)

    def piece_by_piece(self, at_once: int) -> Iterator[Confusion[Array]]:
        pieces = list(self.spans)
        for start in range(0, len(pieces), at_once):
            yield from self.map(self.facts.own_points, pieces[start : start + at_once])

    def whole(self) -> Confusion[Array]:
        if len(self.spans) == 1:
            only_piece: Confusion[Array] = self.map(self.facts.own_points)[0]
            return only_piece
        count_type = type(self.facts.totals.positives)
        codes = np.empty(len(self), self.facts.scale.key_dtype)
        whole = Points(codes, np.empty(len(self), count_type), np.empty(len(self), count_type))
        last_points = dict(zip(self.spans, accumulate(self._point_counts.values()), strict=True))

        def put_in_place(piece: int, points: Points) -> None:
            # A piece's leading point is the last of the piece before, which alone knows its code.
            first_own = 0 if piece == self._first_piece else 1
            stop = last_points[piece] + 1
            for target, column in zip(whole, points, strict=True):
                target[stop - len(column) + first_own : stop] = column[first_own:]

        self.map(_unchanged, then=put_in_place)
        return self.facts.confusion(whole.tp, whole.fp, partial(self.facts.thresholds, codes, True))

    def at(self, thresholds: Array) -> tuple[Array, Array]:
        """The tp and fp at each threshold."""
        scale = self.facts.scale
        scores, selects_rows = scale.cutoffs(thresholds)
        codes = encode(scores, scale)
        pieces = list(self.spans)
        first_codes = np.array([scale.code_at(self.pieces.cuts[piece]) for piece in pieces[1:]], codes.dtype)
        in_order = np.flatnonzero(selects_rows)
        in_order = in_order[np.argsort(codes[in_order])]
        asked = dict(zip(pieces, np.split(in_order, codes[in_order].searchsorted(first_codes)), strict=True))
        count_type = type(self.facts.totals.positives)
        tp, fp = np.zeros(len(codes), count_type), np.zeros(len(codes), count_type)

        def put_in_place(piece: int, counts: tuple[Array, Array]) -> None:
            tp[asked[piece]], fp[asked[piece]] = counts

        needed = [piece for piece in pieces if len(asked[piece])]
        self.map(_counts_at, needed, lambda piece: (codes[asked[piece]],), put_in_place)
        return tp, fp

    def area(self, along_fpr: bool, low: float, high: float) -> float:
        """The area under tpr over a range of fpr, or under tnr over a range of tpr."""
        totals = self.facts.totals
        counts = [span.after for span in self.spans.values()]
        ends = [fp / totals.negatives if along_fpr else tp / totals.positives for tp, fp in counts]
        needed = list(self.spans)[bisect_right(ends, low) : bisect_right(ends, high) + 1]
        return float(sum(self.map(partial(_area, self.facts, along_fpr, low, high), needed)))

    def tied_share(self) -> float:
        """The share of positive-negative pairs that have equal scores."""
        totals = self.facts.totals
        return float(sum(self.map(_tied_pairs)) / (totals.positives * totals.negatives))


def _point_count(piece: Piece) -> int | None:
    return block_totals(piece.sorted()).points


def _outer_codes(piece: Piece) -> Array:
    return piece.sorted().codes()[[0, -1]]


def _on_points(function: Callable[..., Any], piece: Piece, carry: Carry, is_first: bool, *arguments: Any) -> Any:
    return function(block_points(piece.sorted(), carry), is_first, *arguments)


def _unchanged(points: Points, is_first: bool) -> Points:
    return points


def _counts_at(points: Points, is_first: bool, codes: Array) -> tuple[Array, Array]:
    at = points.codes[1:].searchsorted(codes, "right")
    return points.tp[at], points.fp[at]


def _area(facts: CurveFacts, along_fpr: bool, low: float, high: float, points: Points, is_first: bool) -> float:
    rates = facts.confusion(points.tp, points.fp)
    x, y = (rates.fpr, rates.tpr) if along_fpr else (rates.tpr, rates.tnr)
    steps = np.flatnonzero((x[1:] > x[:-1]) & (x[1:] > low) & (x[:-1] < high))
    x0, x1 = x[steps], x[steps + 1]
    y0, y1 = y[steps], y[steps + 1]
    left, right = np.maximum(x0, low), np.minimum(x1, high)
    height_in_the_middle = y0 + (y1 - y0) * (((left + right) / 2 - x0) / (x1 - x0))
    return float(((right - left) * height_in_the_middle).sum())


def _tied_pairs(points: Points, is_first: bool) -> float:
    return float((np.diff(points.tp).astype(np.float64) * np.diff(points.fp)).sum())
