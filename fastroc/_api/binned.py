"""An accumulator of fixed size: each score is moved to the edge of its bin, and the exact engine does the rest."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from .._base.checks import whole_number
from .._base.types import Array
from .._engine import sizes
from .._engine.bin_kernels import floor_to_edges, floor_to_grid
from .._engine.block import Rows, changes, collapse, join_rows
from .._engine.pieces import END, START, LocalRuns, Pieces
from .._engine.runs import Page, Run
from .._engine.scale import Scale, ScaleError, scale_of
from .._engine.sort import encode, sort_rows, unsort
from .._engine.store import Store, batch_rows, ungroup
from .._engine.threads import each_slice, slices
from .._options import Options
from ..errors import InputError
from .accumulator import Accumulator, rewritten

MOST_BINS = 1 << 24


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
    final: str | None = None
    """The scores' type, once it is known. Until then a threshold has an edge for each float type."""

    @property
    def lossless(self) -> bool:
        return self.thresholds is None and not self.shift and not self.reach

    def to_dict(self) -> dict[str, Any]:
        thresholds = None if self.thresholds is None else [repr(threshold) for threshold in self.thresholds]
        return {"most": self.most, "thresholds": thresholds, "shift": self.shift, "reach": str(self.reach)}

    def edges_of(self, scores: Array, scale: Scale, threads: int | None = 1) -> Array:
        """For each score, the least positive score of its bin that has the scale's type."""
        sign, coarse = -1.0 if scale.lower else 1.0, self.shift >= 52
        edges = np.empty(len(scores), np.float64 if coarse else scores.dtype)
        table = None if self.thresholds is None else _edge_table(self.thresholds, self.final, scale)

        def move(part: slice) -> None:
            if table is None:
                floor_to_grid(scores[part], sign, self.shift, self.reach, edges[part])
            else:
                floor_to_edges(scores[part], sign, table, edges[part])

        each_slice(move, len(edges), threads)
        # A grid that drops bits of the exponent has edges that narrow floats cannot hold.
        return sign * _rounded_up(sign * edges, scale.kind) if coarse else edges

    def fitted(self, scores: Array, scale: Scale) -> "Bins":
        """The finest grid, from this one on, in which some scores fill no more than `most` bins."""
        if self.thresholds is not None or len(scores) <= self.most:
            return self
        distinct = np.sort(scores)
        edges = self.edges_of(distinct[changes(distinct)].astype(np.float64), scale_of("float64", scale.lower, 0))
        bits = (-edges[::-1] if scale.lower else edges).view(np.int64)
        order = np.where(bits < 0, -(2**63) - bits, bits)  # Integers in the order of the floats.
        order = order[
            changes(order) & (bits != 0x7FF << 52)
        ]  # The top infinity has a bin of its own, beyond the count.
        if len(order) <= self.most:
            return self
        # Two neighbours join once their highest differing bit is dropped.
        differing = (order[1:] ^ order[:-1]).view(np.uint64)
        surplus = len(order) - self.most
        shift = int(np.partition(differing, surplus - 1)[surplus - 1]).bit_length() - 1
        surplus -= int(np.count_nonzero(differing >> shift == 0))
        pairs = order[1:][differing >> shift == 1] >> shift + 1
        reach = int(np.sort(np.where(pairs < 0, -pairs, pairs + 1))[surplus - 1]) << shift + 1
        return replace(self, shift=shift, reach=min(reach, 2**63 - 1))


def _rounded_up(values: Array, kind: str) -> Array:
    near = scale_of(kind, False, 0).cutoffs(values)[0]
    if kind == "bfloat16":
        above = (np.abs(near).view(np.int32) + np.where(near < 0, -0x10000, 0x10000).astype(np.int32)).view(np.float32)
        return np.where(near < values, np.where(near < 0, -above, above), near)
    with np.errstate(over="ignore"):
        return np.where(near < values, np.nextafter(near.astype(kind), np.inf).astype(near.dtype), near)


@lru_cache(16)
def _edge_table(thresholds: tuple[float, ...], final: str | None, scale: Scale) -> Array:
    kinds = [final] if final else ["bfloat16", "float16", "float32", "float64"]
    rounded = np.concatenate([scale_of(kind, False, 0).cutoffs(np.array(thresholds))[0] for kind in kinds], dtype="f8")
    edges = np.unique([-np.inf, np.inf, *_rounded_up(-rounded if scale.lower else rounded, scale.kind).tolist()])
    return np.pad(edges, (0, (1 << (len(edges) - 1).bit_length()) - len(edges)), "edge")


class _BinnedStore(Store):
    """A few collapsed runs, which become one on a grid that coarsens as it must."""

    bins: Bins
    _unbinned = False
    """Whether rows that wait are not binned yet. Only speed rests on it, since fitting bins everything again."""

    def add(self, rows: Rows, scale: Scale, threads: int | None, *, own: bool = False, only: bool = False) -> None:
        if scale.dtype.kind != "f":
            if scale.decimals and scale.blurs(encode(rows.scores, scale)):
                raise ScaleError("bins hold scores as float64, which would blur decimals of over 15 digits: round them")
            wide = scale_of("float64", scale.lower, 0)
            whole = wide.convert(rows.scores, scale_of(scale.kind, scale.lower, 0))
            rows, scale = rows._replace(scores=whole / 10.0**scale.decimals), wide
        for part in slices(len(rows.scores), 8 * sizes.RUN):
            some = rows.take(part)
            if large := self.runs and len(some.scores) > sizes.SMALL:  # Binning now takes the place of a copy.
                edges = self.bins.edges_of(some.scores, scale, threads)
                some = some._replace(scores=edges[:0]).copy()._replace(scores=edges)  # Copies the other columns.
            self._unbinned |= not large
            super().add(some, scale, threads, own=own or bool(large))

    def _run_rows(self, row_bytes: int) -> int:
        return min(sizes.RUN, batch_rows(self.options, row_bytes))

    def _sort(self, ready: list[Rows], scale: Scale, threads: int | None, only: bool) -> None:
        rows = join_rows(ready)
        if not self.runs and len(rows.scores) > 8 * self.bins.most:  # A first grid, so that the rest has few scores.
            self.coarsen(self.bins.fitted(rows.scores[: 4 * self.bins.most], scale))
        unbinned, self._unbinned = self._unbinned, False
        block = sort_rows(binned(rows, self.bins, scale, threads) if unbinned else rows, scale, threads)
        self.keep(Run([Page(collapse(block, len(block.keys) // 2))], scale))

    def coarsen(self, other: Bins) -> None:
        with self._keeping:
            self.bins = max(self.bins, other, key=lambda bins: (bins.shift, bins.reach))

    def keep(self, run: Run) -> None:
        with self._adding:
            self._widen(run.scale)
        with self._keeping:
            self.runs = [*self.runs, run]
            if len(self.runs) > 8 or run.size > 4 * self.bins.most:
                self._fit()

    def settle(self, grouped: bool) -> None:
        """Fitting brings every run onto the widest scale."""

    def finish(self, last: bool = False) -> list[Run]:
        super().finish()
        self._fit()
        return self.runs

    def _fit(self) -> None:
        if self.runs and (scale := self.scale):
            parts = [unsort(block, run.scale) for run in self.runs for block in run.parts(run.size)]
            rows = join_rows([part._replace(scores=part.scores.astype(scale.dtype, copy=False)) for part in parts])
            self.coarsen(self.bins.fitted(rows.scores, scale))
            self.runs = [rebinned(rows, self.bins, scale, self.options.threads)]


def binned(rows: Rows, bins: Bins, scale: Scale, threads: int | None) -> Rows:
    return rows._replace(scores=bins.edges_of(rows.scores, scale, threads))


def rebinned(rows: Rows, bins: Bins, scale: Scale, threads: int | None = 1) -> Run:
    rows = rows if rows.groups is not None and rows.groups.any() else ungroup(rows)
    return Run([Page(collapse(sort_rows(binned(rows, bins, scale, threads), scale, threads)))], scale)


class BinnedAccumulator(Accumulator):
    """An `Accumulator` in fixed memory, for training loops and monitors. Its result has `auc_bounds`.

    With `thresholds`, the counts at those are exact. Without, scores are coarsened until they fit `bins`, whatever
    their range and order. With `by`, each group has bins of its own on one shared grid.
    """

    def __init__(self, thresholds: Any = None, *, bins: int = 65536, **options: Any) -> None:
        if thresholds is not None:
            given = np.ravel(thresholds)
            if given.dtype.kind not in "iuf" or not 0 < len(given) <= MOST_BINS or np.isnan(given).any():
                raise InputError(f"thresholds must be from 1 to {MOST_BINS:,} numbers, none of them NaN")
            thresholds = tuple(np.unique(given.astype(np.float64)).tolist())
        self._first_bins = Bins(whole_number("bins", bins, 2, MOST_BINS), thresholds)
        super().__init__(**options)

    @classmethod
    def _restore(cls, saved: dict[str, Any]) -> "BinnedAccumulator":
        self = cls(saved["thresholds"] and [float(text) for text in saved["thresholds"]], bins=saved["most"])
        self._first_bins = replace(self._first_bins, shift=saved["shift"], reach=int(saved["reach"]))
        return self

    def _new_store(self, options: Options) -> Store:
        store = _BinnedStore(options)
        store.bins = self._first_bins
        return store

    @property
    def _bins(self) -> Bins:
        assert isinstance(self._open, _BinnedStore)
        return self._open.bins

    def _join(self, other: Accumulator) -> Array | None:
        if isinstance(other, BinnedAccumulator):
            if (self._bins.most, self._bins.thresholds) != (other._bins.most, other._bins.thresholds):
                raise InputError("cannot merge: the two sides have different bins= or thresholds=")
            assert isinstance(self._open, _BinnedStore)
            self._open.coarsen(other._bins)
        return super()._join(other)

    def _result(self, last: bool) -> Any:
        store = self._open
        self._all_or_nothing(store.finish)
        runs, bins, block = store.runs, self._bins, LocalRuns(store.runs, 1).block(START, END)
        if block is not None and store.scale is not None and bins.thresholds is not None:
            bins = replace(bins, final=store.scale.kind)
            runs = [rebinned(unsort(block, store.scale), bins, store.scale)]
        return self._results_of(Pieces.whole(runs), store.scale, partial(rewritten, runs, self._options, 0), bins)
