"""The sums that metrics are made of, as a table with a row for each group. Ungrouped rows are group 0.

Each kind of sum takes one pass over the rows, for all groups at once. It is made when first asked for.
"""

from functools import cached_property, partial
from math import isnan
from operator import add
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array
from .._engine import sweep_kernels
from .._engine.pieces import Piece, Pieces
from .._engine.sweep import BlockSums, Carry, block_details
from .._engine.sweep_kernels import GAP, NEGATIVES, POSITIVES, PRECISION, RIGHT, WRONG
from .._rows.values import check_total_weight
from ..errors import InputError
from .basis import Basis
from .intervals import Spread, delong_term
from .ratio import ratio
from .reduce import PiecePosition, reduce_pieces
from .row_sums import RowFunction, sum_over_piece

NEEDS_EXACT_SCORES = "this figure needs the exact scores, which bins have lost: use an Accumulator"

_ROW_COUNT = WRONG + 1
"""The column that `block_totals` adds where rows have weights."""
_SPREADS = (sweep_kernels.SPREAD_POSITIVES, sweep_kernels.SPREAD_NEGATIVES)
_SQUARES = (sweep_kernels.SQUARES_POSITIVES, sweep_kernels.SQUARES_NEGATIVES)

_FEW_GROUPS = 1 << 20
"""Up to this many groups, a pass keeps every sum that it finds, and not just those that were asked for."""


class Span(NamedTuple):
    """The stretch of a curve that one piece has."""

    before: Carry
    """The tp and fp of the piece's first group, before the piece."""
    after: Carry
    """The tp and fp of its last group, at its end."""
    points: int | None
    """None unless the first pass counted them."""


class _Totals:
    """What the first pass finds: the size of each class, and the AUC."""

    def __init__(self, pieces: Pieces, groups: range, weighted: bool, will_sort: bool) -> None:
        self._first_group = groups.start
        count_type = np.float64 if weighted else np.int64
        self.positives = np.zeros(len(groups), count_type)
        self.negatives = np.zeros(len(groups), count_type)
        self.rows = np.zeros(len(groups), np.int64) if weighted else None
        self.auc = np.empty(len(groups))
        self.auc.fill(np.nan)
        self.piece_positions = reduce_pieces(pieces, _totals_of, _combine_totals, self._write, lambda _: (will_sort,))
        if weighted and not pieces.squared:
            for weights in self.positives, self.negatives:
                lightest = weights if len(groups) == 1 else weights.min(where=weights > 0, initial=1)
                check_total_weight(lightest.item())

    def _write(self, group: Any, sums: Any) -> None:
        at = group - self._first_group
        self.positives[at] = sums[POSITIVES]
        self.negatives[at] = sums[NEGATIVES]
        self.auc[at] = _exact_ratio(sums[RIGHT], sums[RIGHT] + sums[WRONG])
        if self.rows is not None:
            self.rows[at] = sums[_ROW_COUNT]


def _totals_of(piece: Piece, will_sort: bool) -> BlockSums:
    return piece.totals(will_sort)


def _details_of(piece: Piece, *arguments: Any) -> BlockSums:
    return block_details(piece.sorted(), *arguments)


def _combine_totals(earlier: list[Any], later: list[Any]) -> list[Any]:
    """Every earlier row outranks every later one, which adds the pairs between the two. A pair counts twice."""
    sums = [a + b for a, b in zip(earlier, later, strict=True)]
    sums[RIGHT] += 2 * earlier[POSITIVES] * later[NEGATIVES]
    sums[WRONG] += 2 * earlier[NEGATIVES] * later[POSITIVES]
    return sums


def _exact_ratio(top: Any, bottom: Any) -> Any:
    """Python divides large integers without rounding them first, and NumPy does not."""
    if not isinstance(top, np.ndarray):
        return top / bottom if bottom else np.nan
    quotients = ratio(top.astype(np.float64, copy=False), bottom.astype(np.float64, copy=False))
    if top.dtype.kind != "f":
        for i in np.flatnonzero(bottom > 2**53):
            quotients[i] = int(top[i]) / int(bottom[i])
    return quotients


def _combine_details(earlier: list[float], later: list[float]) -> list[float]:
    return [max(a, b) if column == GAP else a + b for column, (a, b) in enumerate(zip(earlier, later, strict=True))]


class SumTable:
    """The sums of a range of groups. A group's position in it is its id less that of the first."""

    def __init__(self, pieces: Pieces, basis: Basis, groups: range) -> None:
        self.basis = basis
        self.groups = groups
        self.will_sort = False
        """A hint that the rows will be sorted anyway. The first pass then does so, instead of counting cells."""
        self._pieces: Pieces | None = pieces
        self._details: dict[int, Array] = {}
        self._row_sums: dict[tuple[RowFunction, bool], Array] = {}

    @property
    def is_closed(self) -> bool:
        return self._pieces is None

    @property
    def pieces(self) -> Pieces:
        self.check_open()
        assert self._pieces is not None
        return self._pieces

    def check_open(self) -> None:
        if self._pieces is None:
            raise InputError("this result is closed: read what you need before closing it")

    def narrowed(self, positions: range, basis: Basis) -> SumTable:
        """A table of its own for some neighbouring groups."""
        groups = self.groups[positions.start : positions.stop]
        return SumTable(self.pieces.of_groups(groups), basis, groups)

    def close(self) -> None:
        """Let go of the rows. Sums that have been made stay."""
        self._pieces = None

    @cached_property
    def totals(self) -> _Totals:
        return _Totals(self.pieces, self.groups, self.basis.weighted, self.will_sort)

    @cached_property
    def spans(self) -> dict[int, Span]:
        """For each piece that has rows, by its number."""
        return {number: _span(piece) for number, piece in self.totals.piece_positions.items()}

    def detail(self, column: int) -> Array:
        """A column of the sweep's `details`. They take a second pass, which needs the totals."""
        if column not in self._details:
            self.will_sort = True
            self._details = self._sweep_details(self._details_to_keep(column)) | self._details
        return self._details[column]

    def _details_to_keep(self, asked: int) -> set[int]:
        for_variance = {*_SPREADS, *(_SQUARES if self.basis.has_sampling_weights else ())}
        if len(self.groups) == 1 and asked in for_variance:  # These alone are quicker to find.
            return for_variance
        if len(self.groups) <= _FEW_GROUPS:
            return {*for_variance, PRECISION, GAP}
        return {PRECISION, *(for_variance if asked in for_variance else [asked])}

    def _sweep_details(self, columns: set[int]) -> dict[int, Array]:
        totals, first_group = self.totals, self.groups.start
        details = {column: np.zeros(len(self.groups)) for column in columns}

        def arguments(number: int) -> tuple[Any, ...]:
            piece = totals.piece_positions[number]
            at = slice(piece.first_group - first_group, piece.last_group - first_group + 1)
            constants = _group_constants(totals.positives[at], totals.negatives[at], totals.auc[at])
            return _span(piece).before, constants, self.basis.has_sampling_weights, PRECISION in columns

        def write(group: Any, sums: Any) -> None:
            at = group - first_group
            for column, values in details.items():
                values[at] = sums[column]

        reduce_pieces(self.pieces, _details_of, _combine_details, write, arguments, totals.piece_positions)
        return details

    def row_sums(self, function: RowFunction, *, by_weight: bool = True) -> Array:
        """Each group's sum of a function of its rows, and the sum of their weights or their number, as two rows."""
        if self.basis.bins is not None:
            raise InputError(NEEDS_EXACT_SCORES)
        if (function, by_weight) not in self._row_sums:
            row_sums = np.zeros((2, len(self.groups)))

            def write(group: Any, sums: Any) -> None:
                row_sums[:, group - self.groups.start] = sums

            sum_piece = partial(sum_over_piece, function, by_weight)
            reduce_pieces(
                self.pieces, sum_piece, lambda earlier, later: list(map(add, earlier, later, strict=True)), write
            )
            self._row_sums[function, by_weight] = row_sums
        return self._row_sums[function, by_weight]


def _span(piece: PiecePosition) -> Span:
    before = (0, 0) if piece.before is None else (piece.before[POSITIVES], piece.before[NEGATIVES])
    return Span(before, (piece.after[POSITIVES], piece.after[NEGATIVES]), piece.points)


def _group_constants(positives: Array, negatives: Array, auc: Array) -> Array:
    """For each group: 1 / positives, 1 / negatives and the AUC, or 0 where undefined. The second pass needs them."""
    if len(auc) == 1 and not isnan(auc.item()):  # For the one group of an `Evaluation`, Python's floats are faster.
        return np.array([[1 / positives.item(), 1 / negatives.item(), auc.item()]])
    constants = np.zeros((len(auc), 3))
    per_positive, per_negative, defined_auc = constants.T
    np.divide(1.0, positives, out=per_positive, where=positives > 0)
    np.divide(1.0, negatives, out=per_negative, where=negatives > 0)
    np.fmax(auc, 0.0, out=defined_auc)
    return constants


class Sums(NamedTuple):
    """What a metric is computed from: the sums of one group, as numbers, or of several, as arrays."""

    table: SumTable
    positions: int | slice | Array
    """Of the groups in the table."""

    @property
    def positives(self) -> Any:
        """The number of positive rows, or the sum of their weights."""
        return self.table.totals.positives[self.positions]

    @property
    def negatives(self) -> Any:
        return self.table.totals.negatives[self.positions]

    @property
    def rows(self) -> Any:
        rows = self.table.totals.rows
        return self.positives + self.negatives if rows is None else rows[self.positions]

    @property
    def auc(self) -> Any:
        """The share of positive-negative pairs that are in the right order, with ties counted half."""
        return self.table.totals.auc[self.positions]

    @property
    def precision_sum(self) -> Any:
        """The sum, over the positive rows, of the precision at each one's score."""
        return self.table.detail(PRECISION)[self.positions]

    @property
    def largest_gap(self) -> Any:
        """The largest |tpr - fpr| at any threshold."""
        return self.table.detail(GAP)[self.positions]

    def mean_of(self, function: RowFunction) -> Any:
        """The weighted mean of a function of the rows."""
        if self.table.basis.weighted:
            self.table.totals  # noqa: B018  It refuses weights that are too light.
        return ratio(*self.table.row_sums(function)[:, self.positions])

    def spread(self) -> Spread:
        """How the AUC varies from sample to sample."""
        basis = self.table.basis
        if basis.why_no_interval:
            raise InputError(basis.why_no_interval)
        if basis.spread is not None:
            return basis.spread
        variance, sizes = 0.0, []
        for total, spread, squares in zip(
            (1.0 * self.positives, 1.0 * self.negatives), _SPREADS, _SQUARES, strict=True
        ):
            size = total
            if basis.has_sampling_weights:  # Kish's effective number of rows.
                size = ratio(total * total, self.table.detail(squares)[self.positions])
            variance = variance + delong_term(self.table.detail(spread)[self.positions], total, size)
            sizes.append(size)
        return Spread.of_rows(variance, *sizes)
