"""Pages to pieces. A bucket that is too full for one piece is scattered again, more finely."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from .._base.types import Array
from .._options import Options
from . import sizes
from .dense import are_dense
from .pages import MIXED, Buckets, Pages, by_group
from .scatter import Lot, own_arena, scatter
from .scattered_piece import ScatteredPiece, fan_bits_for
from .scratch import Room, Scratch
from .spill import SpillFile
from .threads import each
from .ties import with_ties_counted

Split = Callable[[list[tuple[Pages, int]]], list[Pages]]
"""Scatters lots of pages again, each with its number of fan bits."""

_LARGEST_PIECE = 1 << 24
_FEWEST_PIECES = 32
"""One thread sweeps a piece, so none should have a large share of the rows."""


def divide(pages: Sequence[Pages], options: Options, free_bytes: int) -> list[ScatteredPiece]:
    """Pieces in order. They keep what they have sorted, as far as `free_bytes` goes."""
    splitter = _Splitter(options, free_bytes)
    total = sum([int(own.size.sum()) for own in pages])
    largest = min(max(sizes.PIECE, total // _FEWEST_PIECES), _LARGEST_PIECE, sizes.affordable_rows(options))
    parts = buckets_of_pieces(pages, options, largest, splitter, may_count=True)
    needs = np.cumsum([part.pages.sorted_bytes for part, _ in parts])
    kept = int(needs.searchsorted(splitter.free_bytes, "right"))
    room = Room(np.empty(needs[kept - 1] if kept else 0, np.uint8))
    return [
        ScatteredPiece(part, room if i < kept else None, options if is_dense else None)
        for i, (part, is_dense) in enumerate(parts)
    ]


def buckets_of_pieces(
    pages: Sequence[Pages], options: Options, largest: int, split: Split, *, may_count: bool
) -> list[tuple[Buckets, bool]]:
    """The buckets of each piece in order, and whether they are one dense bucket."""
    size = min(sizes.PIECE, sizes.affordable_rows(options))
    total, threads = sum([int(own.size.sum()) for own in pages]), options.thread_count
    even_size = total // (threads * -(-total // (threads * size))) + 1  # Each thread gets as many pieces.
    waiting, parts = {own.group: own for own in by_group(pages)}, []
    while waiting:
        group = min(waiting)  # Mixed pages come first, since they give rows to the other groups.
        buckets = Buckets.of(waiting.pop(group))
        if group == MIXED:
            others = np.array(sorted(waiting), np.uint64)
            before = others.searchsorted(buckets.low)
            is_overfull = (buckets.size > size) | (before < others.searchsorted(buckets.high, "right"))
            is_dense, is_cut = np.zeros(len(before), bool), np.append(True, before[1:] > before[:-1])
        else:
            has_table = np.logical_or.reduceat(buckets.pages.are_tables, buckets.firsts[:-1])
            is_dense = are_dense(buckets) & may_count & (has_table | (buckets.size > size // 2))
            is_overfull = _are_overfull(buckets, largest, may_count) & ~is_dense
            is_cut = is_dense | np.append(False, is_dense[:-1])
        if is_overfull.any():
            chosen = _pages_to_split(buckets, is_overfull)
            finer = split(_lots_to_split(buckets, is_overfull, chosen, options))
            rest = buckets.pages.take(~chosen).pruned()
            waiting = {own.group: own for own in by_group([*waiting.values(), rest, *finer])}
            continue
        for start, part in buckets.parts(max(even_size, size // 4), is_cut):
            parts.append(((int(part.low[0]) if group == MIXED else group), part, bool(is_dense[start])))
    parts.sort(key=lambda part: part[0])
    return [(part, is_dense) for _, part, is_dense in parts]


def _are_overfull(buckets: Buckets, largest: int, may_count: bool) -> Array:
    """Rows of one score cannot be split, only counted, which leaves two in a page."""
    can_be_counted = may_count & (np.maximum.reduceat(buckets.pages.size, buckets.firsts[:-1]) > 2)
    return np.asarray((buckets.size > largest) & ((buckets.low < buckets.high) | can_be_counted))


def _pages_to_split(buckets: Buckets, is_overfull: Array) -> Array:
    """Which pages to scatter again. A few wide pages can join many narrow ones, which may stay as they are.

    A bucket's halves are told apart by the highest bit in which its bounds differ. Every page that reaches into both
    is among those chosen. No new page does, so the bucket splits, and dividing comes to an end.
    """
    pages = buckets.pages
    widths = (pages.high - pages.low) * ~pages.are_tables
    is_wide = ~pages.are_tables & (widths >= buckets.for_pages(np.maximum.reduceat(widths, buckets.firsts[:-1]) >> 3))
    is_in_both_halves = _share_highest_bit(pages.low ^ pages.high, buckets.for_pages(buckets.low ^ buckets.high))
    return np.asarray(buckets.for_pages(is_overfull) & (is_wide | is_in_both_halves))


def _share_highest_bit(a: Array, b: Array) -> Array:
    """Only then does `a & b` have the highest bit of either, and `a ^ b` lack it."""
    return np.asarray((a & b) > (a ^ b))


def _lots_to_split(buckets: Buckets, is_overfull: Array, chosen: Array, options: Options) -> list[tuple[Pages, int]]:
    lots, lot_rows, most_bits = [], sizes.lot_rows(options), sizes.fan_bits(options)
    for bucket in np.flatnonzero(is_overfull):
        first, stop = buckets.firsts[bucket : bucket + 2]
        pages = buckets.pages.take(first + np.flatnonzero(chosen[first:stop]))
        bits = min(fan_bits_for(int(buckets.size[bucket]), min(lot_rows, sizes.SORT)), most_bits)
        lots += [(lot, most_bits if pages.group == MIXED else bits) for lot in pages.lots(lot_rows)]
    return lots


class _Splitter:
    """A `Split` that writes to memory while there is room, and then to disk."""

    def __init__(self, options: Options, free_bytes: int) -> None:
        self._options = options
        self.free_bytes = free_bytes

    def __call__(self, lots: list[tuple[Pages, int]]) -> list[Pages]:
        needs = sum([pages.sorted_bytes for pages, _ in lots])
        if needs > self.free_bytes:
            split = partial(_split, None, SpillFile(self._options.spill_dir))
        else:
            self.free_bytes -= needs
            split = partial(_split, Room(np.empty(needs, np.uint8)), None)
        return each(split, lots, self._options.thread_count)


def _split(room: Room | None, file: SpillFile | None, task: tuple[Pages, int]) -> Pages:
    pages, fan_bits = task
    with Scratch() as scratch:
        finer = scatter(with_ties_counted(Lot.of_pages(pages, scratch)), own_arena(room or scratch), fan_bits)
        return finer if file is None else file.moved(finer)
