"""Counting rows whose scores are dense, so that memory follows the distinct scores and not the rows.

Neighbouring codes are counted in a table with a cell for each key.
"""

import numpy as np

from .._base.types import Array
from .._options import Options
from . import sizes
from .arena import Arena, Table
from .jit import kernel
from .pages import MIXED, Buckets, Pages
from .scale import Scale
from .scatter import Lot
from .scratch import Scratch
from .threads import checkpoint, each, slices

U = np.uint64
ONE = U(1)
_CELL_TYPES = {np.dtype(np.uint8): 0xFF, np.dtype(np.uint16): 0xFFFF, np.dtype(np.int64): 2**63 - 1}
"""Each with the most that it holds. A table starts with the first, and takes the next when a cell is full."""


@kernel
def _count_keys(keys: Array, masses: Array | None, first_key: np.uint64, most: int, table: Array) -> int:
    """Add keys to their cells, and return how many were done before one was full."""
    kind = keys.dtype.type
    for i in range(len(keys)):
        cell, rows = kind(keys[i] - first_key), 1 if masses is None else masses[i, 0]
        if table[cell] > most - rows:
            return i
        table[cell] += rows
    return len(keys)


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

    def __init__(self, scale: Scale, group: int, low: int, high: int) -> None:
        self.scale, self.group, self.low, self.high = scale, group, low, high
        self.counts: Array = np.zeros(2 * (high - low + 1), np.uint8)

    @classmethod
    def for_lot(cls, lot: Lot) -> "Counter | None":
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
        self._add_keys(Arena(lot.codes))

    def _add_keys(self, rows: Arena) -> None:
        first_key, size, done = U(self.scale.key_of(self.low)), len(rows.keys), 0
        while True:
            keys, _, masses = rows.part(done, size)
            done += _count_keys(keys, masses, first_key, _CELL_TYPES[self.counts.dtype], self.counts)
            if done == size:
                return
            self._widen(_CELL_TYPES[self.counts.dtype] + 1)

    def _widen(self, count: int) -> None:
        if count > _CELL_TYPES[self.counts.dtype]:
            self.counts = self.counts.astype(np.uint16 if count <= 0xFFFF else np.int64)

    def add_pages(self, pages: Pages, lot_size: int) -> None:
        are_tables = pages.are_tables
        for page in np.flatnonzero(are_tables).tolist():
            cells, first = pages.cells(page), 2 * (int(pages.low[page]) - self.low)
            own = slice(first, first + len(cells))
            self._widen(int(cells.max()) + int(self.counts[own].max()))
            np.add(self.counts[own], cells, out=self.counts[own], casting="unsafe")
        for lot in pages.take(~are_tables).lots(lot_size):
            checkpoint()
            with Scratch() as scratch:
                self._add_keys(lot.gather(scratch))

    def pages(self) -> Pages:
        """The table as pages that no grid of wider pages cuts through."""
        bits = sizes.TABLE_BITS
        low = [max(self.low, cell << bits) for cell in range(self.low >> bits, (self.high >> bits) + 1)]
        high = np.array([*(code - 1 for code in low[1:]), self.high], U)
        size = 2 * (high - np.array(low, U) + ONE).astype(np.int64)
        pages = Pages.within(Table(self.counts), self.scale, self.group, np.array(low, U), high, size)
        return pages.take([page for page in range(len(pages)) if pages.cells(page).any()])


def are_dense(buckets: Buckets) -> Array:
    """For each bucket, whether a count table would be smaller than its keys."""
    pages, widths = buckets.pages, buckets.high - buckets.low
    if pages.group == MIXED or pages.is_weighted:
        return np.zeros(len(widths), bool)
    key_bytes = buckets.size * pages.scale.key_dtype.itemsize
    is_large = buckets.size >= sizes.SORT  # A table for each small bucket would cost more calls than it saves.
    return np.asarray(is_large & (widths >> sizes.TABLE_BITS == 0) & (2 * widths.view(np.int64) < key_bytes))


def counted(pages: Pages, options: Options) -> Pages:
    """One dense bucket as the one page of a table. Threads share a very large one."""
    if len(pages) == 1 and pages.are_tables[0]:
        return pages
    low, high, size = int(pages.low.min()), int(pages.high.max()), int(pages.size.sum())

    def count(some: Pages) -> Pages:
        counter = Counter(pages.scale, pages.group, low, high)
        counter.add_pages(some, sizes.lot_rows(options))
        return counter.pages()

    threads = min(options.thread_count, size // (4 * sizes.SLICE), len(pages))
    if threads > 1:
        shares = [pages.take(share) for share in slices(len(pages), -(-len(pages) // threads))]
        return count(Pages.joined(each(count, shares, threads)))
    return count(pages)
