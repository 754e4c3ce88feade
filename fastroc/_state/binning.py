"""Binning: a policy that keeps a state small. Each score is moved to the edge of its bin, and is exact from there on.

The policy acts at two moments. `Binner.add` moves scores before they are stored, and `Binner.fit` collapses the stored
rows, on a grid that is made coarser if it must be.
"""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._base.checks import whole_number
from .._base.types import Array
from .._engine import sizes
from .._engine.bin_kernels import floor_to_edges, floor_to_grid
from .._engine.block import Block, Rows, changes, collapse, join_rows
from .._engine.ordered import pieces_of
from .._engine.pieces import Piece
from .._engine.scale import Scale, ScaleError, scale_of
from .._engine.sort import encode, sort_rows, unsort
from .._engine.store import Store, ungroup
from .._engine.stored import stored_lots
from .._engine.threads import each, each_slice, slices
from ..errors import InputError

MOST_BINS = 1 << 24

_FLOAT_TYPES = ("bfloat16", "float16", "float32", "float64")
_FRACTION_BITS = 52
"""A float64 has so many bits below its exponent."""
_INFINITY_BITS = 0x7FF << _FRACTION_BITS
_BFLOAT16_STEP = 1 << 16
"""A bfloat16 is the upper half of a float32, so its neighbours' bits differ by this much."""
_SLICES_AT_ONCE = 8
_SCORES_A_BIN = 4
"""A first grid is fitted to this many scores for each bin."""


@dataclass(frozen=True)
class Bins:
    """Bins between thresholds, or a grid that drops low bits of the scores as float64.

    A grid drops `shift` bits, and one more from scores of less than `reach` in size. As either grows, bins only join.
    The finest grid that fits the scores is therefore the same in whatever order they come. Small scores go first,
    because floats have bits to spare near 0.
    """

    most: int
    thresholds: tuple[float, ...] | None = None
    shift: int = 0
    reach: int = 0
    score_type: str | None = None
    """Set in a result. Until then wider scores may come, so a threshold has an edge for each type of float."""
    fitted_size: int = field(default=0, compare=False)
    """How many keys the last fit left."""
    edge_tables: dict[tuple[str | None, Scale], Array] = field(default_factory=dict, compare=False, repr=False)
    """A cache of the thresholds' edges."""

    @classmethod
    def of(cls, thresholds: Any, most: Any) -> Bins:
        """From the arguments of `BinnedAccumulator`."""
        if thresholds is not None:
            given = np.ravel(thresholds)
            if given.dtype.kind not in "iuf" or not 0 < len(given) <= MOST_BINS or np.isnan(given).any():
                raise InputError(f"thresholds must be from 1 to {MOST_BINS:,} numbers, none of them NaN")
            thresholds = tuple(np.unique(given.astype(np.float64)).tolist())
        return cls(whole_number("bins", most, 2, MOST_BINS), thresholds)

    @property
    def lossless(self) -> bool:
        """Whether every score has a bin of its own."""
        return self.thresholds is None and not self.shift and not self.reach

    def merged(self, other: Bins) -> Bins:
        """The bins for the rows of two states together."""
        if (self.most, self.thresholds) != (other.most, other.thresholds):
            raise InputError("cannot merge: the two sides have different bins= or thresholds=")
        return other if (other.shift, other.reach) > (self.shift, self.reach) else self

    def edges_of(self, scores: Array, scale: Scale, threads: int | None = 1) -> Array:
        """For each score, the least positive score of its bin that has the scale's type."""
        sign = -1.0 if scale.lower else 1.0
        cuts_exponent = self.shift >= _FRACTION_BITS  # Narrow floats then cannot hold every edge.
        edges = np.empty(len(scores), np.float64 if cuts_exponent else scores.dtype)
        table = None if self.thresholds is None else self._edge_table(scale)

        def move(rows: slice) -> None:
            if table is None:
                floor_to_grid(scores[rows], sign, self.shift, self.reach, edges[rows])
            else:
                floor_to_edges(scores[rows], sign, table, edges[rows])

        each_slice(move, len(edges), threads)
        return sign * _rounded_up(sign * edges, scale.kind) if cuts_exponent else edges

    def _edge_table(self, scale: Scale) -> Array:
        """The edges in ascending order, padded to a power of two for the kernel's search."""
        if (self.score_type, scale) not in self.edge_tables:
            thresholds = np.array(self.thresholds)
            kinds = [self.score_type] if self.score_type else _FLOAT_TYPES
            rounded = np.concatenate([_nearest(thresholds, kind) for kind in kinds], dtype=np.float64)
            inner = _rounded_up(-rounded if scale.lower else rounded, scale.kind)
            edges = np.unique([-np.inf, np.inf, *inner.tolist()])
            padding = (1 << (len(edges) - 1).bit_length()) - len(edges)
            self.edge_tables[self.score_type, scale] = np.pad(edges, (0, padding), "edge")
        return self.edge_tables[self.score_type, scale]

    def fitted(self, scores: Array, scale: Scale) -> Bins:
        """The finest grid, from this one on, in which some scores fill no more than `most` bins."""
        if self.thresholds is not None or len(scores) <= self.most:
            return self
        edges = self._edges_as_integers(scores, scale)
        surplus = len(edges) - self.most
        if surplus <= 0:
            return self
        # Two neighbours join once their highest differing bit is dropped. Find the bit at which enough have joined.
        differing = (edges[1:] ^ edges[:-1]).view(np.uint64)
        shift = int(np.partition(differing, surplus - 1)[surplus - 1]).bit_length() - 1
        surplus -= int(np.count_nonzero(differing >> shift == 0))
        # That bit is dropped only from the pairs nearest to zero, as many as are still too many.
        pairs = edges[1:][differing >> shift == 1] >> (shift + 1)
        distances = np.sort(np.where(pairs < 0, -pairs, pairs + 1))
        reach = int(distances[surplus - 1]) << (shift + 1)
        return replace(self, shift=shift, reach=min(reach, 2**63 - 1))

    def _edges_as_integers(self, scores: Array, scale: Scale) -> Array:
        """The distinct edges of some scores' bins, as ascending integers that are in the order of the floats."""
        edges = self.edges_of(_distinct(scores).astype(np.float64), scale_of("float64", scale.lower, 0))
        bits = (-edges[::-1] if scale.lower else edges).view(np.int64)
        integers: Array = np.where(bits < 0, -(2**63) - bits, bits)
        # The top infinity has a bin of its own, beyond the count.
        return np.asarray(integers[changes(integers) & (bits != _INFINITY_BITS)])


def _nearest(values: Array, kind: str) -> Array:
    return scale_of(kind, False, 0).cutoffs(values)[0]


def _rounded_up(values: Array, kind: str) -> Array:
    """For each value, the least float of a type that is not below it."""
    nearest = _nearest(values, kind)
    if kind == "bfloat16":
        steps = np.where(nearest < 0, -_BFLOAT16_STEP, _BFLOAT16_STEP).astype(np.int32)
        sizes_above = (np.abs(nearest).view(np.int32) + steps).view(np.float32)
        above = np.where(nearest < 0, -sizes_above, sizes_above)
    else:
        with np.errstate(over="ignore"):
            above = np.nextafter(nearest.astype(kind), np.inf).astype(nearest.dtype)
    return np.where(nearest < values, above, nearest)


class Binner:
    """Applies bins to the rows that go into a store. Threads may add at the same time."""

    def __init__(self, bins: Bins, store: Store, grouped: bool) -> None:
        self.bins = bins
        self._store = store
        self._grouped = grouped
        if not grouped:
            store.most_waiting = 4 * sizes.SLICE  # The more rows are counted together, the more of them tie.
        self._lock, self._fitting = threading.Lock(), threading.Lock()

    def add(self, rows: Rows, scale: Scale, threads: int | None) -> None:
        """Rows that are binned on a finer grid than the last do no harm, because `fit` bins everything again."""
        if scale.dtype.kind != "f":
            rows, scale = _as_floats(rows, scale)
        if self.bins.lossless and self._store.scale is None and len(rows.scores) > 2 * _SCORES_A_BIN * self.bins.most:
            self._fit_grid(rows.scores[: _SCORES_A_BIN * self.bins.most], scale)  # The rest then has ties to count.
        most_rows = self._most_rows
        for batch in [rows] if len(rows.scores) <= most_rows else map(rows.take, slices(len(rows.scores), most_rows)):
            edges = self.bins.edges_of(batch.scores, scale, threads)
            binned = self._to_keep(batch._replace(scores=edges), scale, threads)
            if self._store.add(binned, scale, threads, borrowed=False):
                self.fit_if_large()

    @property
    def _most_rows(self) -> int:
        """The most rows that are binned together, and that may wait for a fit."""
        return (1 if self._grouped else _SLICES_AT_ONCE) * sizes.SLICE

    def _to_keep(self, rows: Rows, scale: Scale, threads: int | None) -> Rows:
        """Binned rows in arrays of their own. The store counts no ties of groups or weights, so that is done here."""
        lot_rows = min(sizes.lot_rows(self._store.options), sizes.SMALL)
        is_plain = rows.groups is None and rows.masses is None
        if is_plain or not 0 < 4 * self.bins.fitted_size < min(len(rows.scores), lot_rows):
            return Rows(rows.scores, *[None if column is None else column.copy() for column in rows[1:]])  # type: ignore[arg-type]
        lots = [rows.take(lot) for lot in slices(len(rows.scores), lot_rows)]
        return join_rows(each(lambda lot: self._collapsed(sort_rows(lot, scale), scale), lots, threads))

    def fit_if_large(self) -> None:
        """A fit goes through all that is stored, so it waits until that has doubled."""
        with self._fitting:
            if self._store.stored().size > 2 * self.bins.fitted_size + self._most_rows:
                self.fit()

    def fit(self) -> None:
        """Move every stored row to its edge on a grid that they all fit, and collapse the ties."""
        store = self._store.split_off()  # Other threads may bring wider scores meanwhile.
        store.settle(self._grouped)
        scale = store.scale
        if scale is None:
            return
        if not self._grouped and store.stored().size > sizes.SLICE:  # Most are counts of the same few scores.
            self._collapse(store)
        lots = stored_lots(store.drain(), store.options)
        if self.bins.thresholds is None:
            self._fit_grid_to_lots([read for read, _ in lots], scale)

        def to_edges(rows: Rows) -> Rows:
            return self._without_unused_groups(rows._replace(scores=self.bins.edges_of(rows.scores, scale)))

        store.rewrite(lots, to_edges)
        del lots
        self._collapse(store)
        fitted = store.stored()
        with self._lock:
            self.bins = replace(self.bins, fitted_size=fitted.size)
        self._store.absorb(fitted)

    def _collapse(self, store: Store) -> None:
        def keep_collapsed(piece: Piece) -> None:
            store.add(self._collapsed(piece.sorted(), piece.scale), piece.scale, 1, borrowed=False)

        each(keep_collapsed, pieces_of(store.drain(), store.options, store.reserved), store.options.thread_count)

    def _collapsed(self, block: Block, scale: Scale) -> Rows:
        return self._without_unused_groups(unsort(collapse(block), scale))

    def _without_unused_groups(self, rows: Rows) -> Rows:
        """Rows come back from the engine in group 0, even if they had no groups."""
        return rows if self._grouped else ungroup(rows)

    def _fit_grid_to_lots(self, lots: Sequence[Callable[[], Rows]], scale: Scale) -> None:
        """A few at a time, so that the scores in hand never far outnumber the bins."""
        threads, scores = self._store.options.thread_count, np.empty(0, scale.dtype)
        for some in slices(len(lots), 2 * threads):
            earlier = _distinct(self.bins.edges_of(scores, scale)) if len(scores) else scores
            scores = np.concatenate([earlier, *each(lambda read: read().scores, lots[some], threads)])
            self._fit_grid(scores, scale)

    def _fit_grid(self, scores: Array, scale: Scale) -> None:
        with self._lock:
            self.bins = self.bins.merged(self.bins.fitted(scores, scale))


def _distinct(scores: Array) -> Array:
    ascending = np.sort(scores)
    return np.asarray(ascending[changes(ascending)])


def _as_floats(rows: Rows, scale: Scale) -> tuple[Rows, Scale]:
    """Rows of integer or decimal scores with float64 ones."""
    if scale.decimals and scale.blurs(encode(rows.scores, scale)):
        raise ScaleError("bins hold scores as float64, which would blur decimals of over 15 digits: round them")
    floats = scale_of("float64", scale.lower, 0)
    try:
        integers = floats.convert(rows.scores, scale_of(scale.kind, scale.lower, 0))
    except ScaleError:
        raise ScaleError(
            "bins hold scores as float64, which would blur integers past 2**53: cast them, or use an Accumulator"
        ) from None
    return rows._replace(scores=integers / 10.0**scale.decimals), floats
