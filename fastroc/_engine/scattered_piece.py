"""A piece: neighbouring buckets that are swept together. It is sorted when its points are first needed."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from .._options import Options
from . import sizes
from .arena import Arena
from .block import Block, Position, Rows
from .cells import totals_by_cells
from .dense import counted, sum_table
from .pages import MIXED, Buckets, Pages, cut_points
from .pieces import SortedPiece
from .scale import Scale
from .scatter import Lot, own_arena, read_codes, scatter, unhashed
from .scratch import Room, Scratch
from .sort import sort_stretches
from .sweep import BlockSums, block_totals


class ScatteredPiece:
    """A piece whose rows are still in their pages. Given a `room`, it keeps them there once they are sorted."""

    def __init__(self, buckets: Buckets, room: Room | None = None, dense_options: Options | None = None) -> None:
        """A piece that is one dense bucket is counted and not sorted, under `dense_options`."""
        self.scale, self.size = buckets.pages.scale, int(buckets.size.sum())
        self._group, self._low, self._high = buckets.pages.group, int(buckets.low[0]), int(buckets.high[-1])
        self._content: Buckets | SortedPiece = buckets
        self._room, self._dense_options, self._is_dense = room, dense_options, dense_options is not None

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self._content, SortedPiece):
            return SortedPiece, (self._content.sorted(), self.scale)
        return _piece_of, (self._content.pages, self._dense_options)

    @cached_property
    def first(self) -> Position:
        return (2 * self._low, 0) if self._group == MIXED else self.scale.position_of(self._low, self._group)

    @cached_property
    def last(self) -> Position:
        if self._group == MIXED:
            return self.scale.position_of((1 << 8 * self.scale.key_dtype.itemsize) - 1, self._high)
        return self.scale.position_of(self._high, self._group)

    @property
    def pages(self) -> Pages | None:
        return self._content.pages if isinstance(self._content, Buckets) else None

    def sorted(self) -> Block:
        content = self._content
        if isinstance(content, SortedPiece):
            return content.sorted()
        if self._is_dense:
            return self._block_of(self._table(content).without_tables().gather(None))
        with Scratch() as scratch:
            if self._group == MIXED:  # Its segments are not kept, so it is sorted elsewhere.
                block = sort_buckets(*_gathered(content, scratch, scratch), 0)
                copy = np.copy if self._room is None else self._room.copy
                masses = None if block.masses is None else copy(block.masses)
                block = block._replace(keys=copy(block.keys), masses=masses)
            else:
                block = sort_buckets(*_gathered(content, self._room, scratch), self.first[0])
        if self._room is not None:
            self._content = SortedPiece(block, self.scale)
        return block

    def _block_of(self, rows: Arena) -> Block:
        return Block(np.array([self.first[0]]), np.array([0, len(rows.keys)]), rows.keys, rows.masses)

    def _table(self, buckets: Buckets) -> Pages:
        """The one page of a dense piece's table."""
        assert self._dense_options is not None
        table = counted(buckets.pages, self._dense_options)
        if self._room is not None:
            self._content = Buckets.of(table)
        return table

    def grouped(self, use: Callable[[Block], Any]) -> Any:
        content = self._content
        if isinstance(content, SortedPiece) or self._is_dense or self._group == MIXED:
            return use(self.sorted())
        with Scratch() as scratch:
            return use(self._block_of(content.pages.without_tables().gather(scratch)))

    def totals(self, will_sort: bool) -> BlockSums:
        content = self._content
        if isinstance(content, SortedPiece) or self._group == MIXED:
            return block_totals(self.sorted())
        if self._is_dense:
            table = self._table(content)
            positives, negatives, right, points = sum_table(table.cells(0))
            if (positives + negatives) >> 31:
                return block_totals(self._block_of(table.without_tables().gather(None)))
            sums = [positives, negatives, right, 2 * positives * negatives - right]
            return BlockSums(np.array([self._group]), np.array([sums]), points)
        if not will_sort or self._room is None:
            with Scratch() as scratch:
                found = totals_by_cells(*_gathered(content, scratch, scratch))
            if found is not None:
                return BlockSums(np.array([self._group]), np.array([found]))
        return block_totals(self.sorted())

    def between(self, low: Position, high: Position) -> Block | None:
        content = self._content
        if isinstance(content, Buckets) and self._room is None and self._group == MIXED:
            # Nothing is kept, so one group's rows should cost a bucket and not the whole piece.
            start = int(content.high.searchsorted(np.uint64(low[0] >> 1)))
            stop = int(content.low.searchsorted(np.uint64(high[0] >> 1), "right"))
            return ScatteredPiece(content.part(start, stop)).sorted().between(low, high) if start < stop else None
        return self.sorted().between(low, high)

    def lots(self, size: int) -> list[Callable[[], Rows]]:
        content = self._content
        return content.lots(size) if isinstance(content, SortedPiece) else lots_of(content.pages, size)


def _piece_of(pages: Pages, dense_options: Options | None) -> ScatteredPiece:
    return ScatteredPiece(Buckets.of(pages), None, dense_options)


def _gathered(buckets: Buckets, room: Room | None, scratch: Scratch) -> tuple[Arena, Buckets]:
    """The rows of some buckets, end to end. One bucket that would not fit the cache becomes several."""
    pages = buckets.pages.without_tables()
    if pages is not buckets.pages:
        buckets = Buckets.of(pages)
    if len(buckets.size) > 1 or buckets.size[0] <= sizes.PIECE or pages.group == MIXED:
        return buckets.pages.gather(room), buckets
    finer = scatter(Lot.of_pages(pages, scratch), own_arena(room), fan_bits_for(int(buckets.size[0]), sizes.SORT))
    [rows] = finer.arenas
    assert isinstance(rows, Arena)
    return rows, Buckets.of(finer)


def fan_bits_for(size: int, wanted: int) -> int:
    """How finely to scatter a bucket, so that its parts have no more rows than are wanted."""
    return min((size // wanted).bit_length() + 1, sizes.FAN_BITS)


def sort_buckets(rows: Arena, buckets: Buckets, segment: int) -> Block:
    """Sort gathered rows in place."""
    ends = np.append(0, buckets.size.cumsum())[cut_points(buckets.size, 2 * sizes.SORT)]
    return sort_stretches(rows, ends.tolist(), segment)


def lots_of(pages: Pages, size: int) -> list[Callable[[], Rows]]:
    """Functions that each give some of the rows of pages that are in order."""
    return [partial(_rows_of, lot, pages.scale) for lot in pages.lots(size)]


def _rows_of(pages: Pages, scale: Scale) -> Rows:
    codes, labels, masses, groups = read_codes(pages, None)
    if groups is None:
        groups = np.full(len(codes), pages.group, np.uint32)
    elif groups.itemsize == 8:
        groups = unhashed(groups)
    return Rows(scale.decode(codes), labels, masses, groups)
