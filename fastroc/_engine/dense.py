"""Counting rows whose scores are dense, so that memory follows the distinct scores and not the rows.

Neighbouring codes are counted in a table with a cell for each key.
"""

import numpy as np

from .._base.types import Array
from .._options import Options
from . import sizes
from .arena import Arena, Table
from .jit import kernel, prefetch
from .pages import MIXED, Buckets, Pages, readable
from .scale import Scale
from .scatter import Lot
from .threads import checkpoint, each, slices

U = np.uint64
ONE = U(1)
_CELL_TYPES = {np.dtype(np.uint8): 0xFF, np.dtype(np.uint16): 0xFFFF, np.dtype(np.int64): 2**63 - 1}
"""Each with the most that it holds. A table starts with the first, and takes the next when a cell is full."""


@kernel
def _count_keys(
    keys: Array, masses: Array | None, starts: Array, stops: Array, first_key: np.uint64, most: int, table: Array
) -> bool:
    """Add stretches of keys to their cells, moving `starts` on. Returns False, having stopped, if a cell is full."""
    kind = keys.dtype.type
    for page in range(len(starts)):
        own, ahead = keys[starts[page] : stops[page]], min(page + 1, len(starts) - 1)
        for at in range(starts[ahead], min(stops[ahead], starts[ahead] + 512), 64 // keys.itemsize):
            prefetch(keys, at)
        for i in range(len(own)):
            cell, rows = kind(own[i] - first_key), 1 if masses is None else masses[starts[page] + i, 0]
            if table[cell] > most - rows:
                starts[page] += i
                return False
            table[cell] += rows
        starts[page] = stops[page]
    return True


@kernel
def _make_keys(codes: Array, labels: Array) -> None:
    for i in range(len(codes)):
        codes[i] = (codes[i] << ONE) | U(labels[i])


@kernel
def sum_table(table: Array) -> tuple[int, int, int, int]:
    """The positives, the negatives, the sweep's `RIGHT`, which overflows from 2**31 rows on, and the points."""
    positives = negatives = right = points = 0
    for code in range(len(table) // 2):
        misses, hits = np.int64(table[U(2 * code)]), np.int64(table[U(2 * code + 1)])
        right += misses * (2 * positives + hits)  # type: ignore[assignment]
        positives, negatives = positives + hits, negatives + misses  # type: ignore[assignment]
        points += (hits | misses) != 0
    return positives, negatives, right, points


class Counter:
    """A count table in the making, for the codes from `low` to `high`."""

    def __init__(self, scale: Scale, group: int, low: int, high: int, counts: Array | None = None) -> None:
        """It goes on in `counts`, if there are any."""
        self.scale, self.group, self.low, self.high = scale, group, low, high
        self._taken_over = counts
        self.counts: Array = np.zeros(2 * (high - low + 1), np.uint8) if counts is None else counts

    @classmethod
    def for_lot(cls, lot: Lot) -> Counter | None:
        """A table with some room for the lots after this one, if it is smaller than the lot's keys."""
        span = lot.most - lot.least + 1
        if lot.groups is not None or lot.masses is not None or 2 * span > lot.codes.nbytes:
            return None
        margin = (1 << max(span.bit_length() - 5, 0)) - 1
        return cls(lot.scale, lot.group, lot.least & ~margin, lot.most | margin)

    def takes(self, lot: Lot) -> bool:
        return lot.group == self.group and lot.masses is None and self.low <= lot.least and lot.most <= self.high

    def add_lot(self, lot: Lot) -> None:
        """The lot's codes are used up."""
        _make_keys(lot.codes, lot.labels)
        self._add_keys(Arena(lot.codes), np.zeros(1, np.int64), np.array([len(lot.codes)]))

    def _add_keys(self, rows: Arena, start: Array, size: Array) -> None:
        arguments = rows.keys, rows.masses, start.copy(), start + size, U(self.scale.key_of(self.low))
        while not _count_keys(*arguments, _CELL_TYPES[self.counts.dtype], self.counts):
            self._widen(_CELL_TYPES[self.counts.dtype] + 1)

    def _widen(self, count: int) -> None:
        if count > _CELL_TYPES[self.counts.dtype]:
            self.counts = self.counts.astype(np.uint16 if count <= 0xFFFF else np.int64)

    def add_pages(self, pages: Pages) -> None:
        if self._taken_over is not None:
            self._taken_over.max()  # Reading it in order brings it into the cache far sooner than counting would.
        for arena, own in pages.by_arena():
            checkpoint()
            start, size = pages.start[own], pages.size[own]
            if isinstance(arena, Arena):
                self._add_keys(*readable(arena, start, size), size)
            elif arena.counts is not self._taken_over:
                for page in np.arange(len(pages))[own].tolist():
                    self._add_cells(pages.cells(page), int(pages.low[page]))

    def _add_cells(self, cells: Array, low: int) -> None:
        own = slice(2 * (low - self.low), 2 * (low - self.low) + len(cells))
        self._widen(int(cells.max()) + int(self.counts[own].max()))
        np.add(self.counts[own], cells, out=self.counts[own], casting="unsafe")

    def pages(self, owner: object = None) -> Pages:
        """The table as pages that no grid of wider pages cuts through."""
        bits = sizes.TABLE_BITS
        low = [max(self.low, cell << bits) for cell in range(self.low >> bits, (self.high >> bits) + 1)]
        high = np.array([*(code - 1 for code in low[1:]), self.high], U)
        size = 2 * (high - np.array(low, U) + ONE).astype(np.int64)
        pages = Pages.within(Table(self.counts, owner), self.scale, self.group, np.array(low, U), high, size)
        return pages.take([_has_rows(pages.cells(page)) for page in range(len(pages))])


def _has_rows(cells: Array) -> bool:
    """The first cells nearly always tell, and `any` would go through them all."""
    return bool(cells[: sizes.TILE].any() or cells.any())


def are_dense(buckets: Buckets) -> Array:
    """For each bucket, whether a count table would be smaller than its keys."""
    pages, widths = buckets.pages, buckets.high - buckets.low
    if pages.group == MIXED or pages.is_weighted:
        return np.zeros(len(widths), bool)
    key_bytes = buckets.size * pages.scale.key_dtype.itemsize
    is_large = buckets.size >= sizes.SORT  # A table for each small bucket would cost more calls than it saves.
    is_narrow = buckets.low >> sizes.TABLE_BITS == buckets.high >> sizes.TABLE_BITS
    return np.asarray(is_large & is_narrow & (2 * widths.view(np.int64) < key_bytes))


def _own_table(pages: Pages, owner: object, size: int) -> Array | None:
    """The counts of an owner's table that has a given size, and all of whose cells are among the pages."""
    for number, table in enumerate(pages.arenas):
        if owner is None or not isinstance(table, Table) or table.owner is not owner:
            continue
        if pages.size[pages.arena == number].sum() == len(table.counts) == size:
            return table.counts
    return None


def counted(pages: Pages, options: Options, owner: object = None) -> Pages:
    """Neighbouring dense buckets as one table. One of the same `owner` and range is added to, and not copied."""
    are_tables = pages.are_tables
    if are_tables.all() and len(pages.pruned().arenas) == 1:
        return pages
    low, high = int(pages.low.min()), int(pages.high.max())

    def count(some: Pages) -> Pages:
        counter = Counter(pages.scale, pages.group, low, high, _own_table(some, owner, 2 * (high - low + 1)))
        counter.add_pages(some)
        return counter.pages(owner)

    keys = np.flatnonzero(~are_tables)
    threads = min(options.thread_count, int(pages.size[keys].sum()) // (8 * sizes.SLICE), len(keys))
    if threads > 1:  # They share a very large bucket.
        shares = [pages.take(keys[share]) for share in slices(len(keys), -(-len(keys) // threads))]
        pages = Pages.joined([pages.take(are_tables), *each(count, shares, threads)])
    return count(pages)
