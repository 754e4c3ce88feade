"""Counting rows whose scores are dense, so that memory follows the distinct scores and not the rows.

Neighbouring codes are counted in a table with a cell for each key. A few distinct scores that lie far apart are counted
in a hash table, and go on as rows with counts.
"""

import numpy as np

from .._base.types import Array
from .._options import Options
from . import sizes
from .arena import Arena, Table
from .block import Rows, full_masses
from .jit import kernel, width
from .pages import MIXED, Buckets, Pages
from .scale import Scale
from .scatter import KEY_HASH, Lot
from .scratch import Scratch
from .threads import checkpoint, each, slices

U = np.uint64
ONE = U(1)
_CELL_TYPES = {np.dtype(np.uint8): 0xFF, np.dtype(np.uint16): 0xFFFF, np.dtype(np.int64): 2**63 - 1}
"""Each with the most that it holds. A table starts with the first, and takes the next when a cell is full."""
_MOST_TIES = 1 << 17
_FIRST_LOOK = 4096
"""If so many rows have hardly any tie, no more are tried."""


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
        points += (hits | misses) != 0  # type: ignore[assignment]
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
            self.counts = self.counts.astype(next((kind for kind, most in _CELL_TYPES.items() if count <= most), "i8"))

    def add_pages(self, pages: Pages, lot_size: int) -> None:
        are_tables = pages.are_tables
        for page in np.flatnonzero(are_tables):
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


@kernel
def _count_hashed(bits: Array, labels: Array, factor: Array, tile: Array, table: Array, counts: Array) -> bool:
    """Count in a hash table, a power of two long, by `_hash_for`. Returns False once it is crowded."""
    kind, top = bits.dtype.type, width(bits) - ONE
    distinct, mask = 0, U(len(table) - 1)
    folded, fold, multiplier, shift = factor[0], factor[1] & top, factor[2], factor[3] & top
    for start in range(0, len(bits), len(tile)):
        part, label = bits[start : start + len(tile)], labels[start:]
        for i in range(len(part)):
            tile[i] = (kind((part[i] ^ ((part[i] & folded) >> fold)) * multiplier) >> shift << ONE) | U(label[i])
        for i in range(len(part)):
            cell, value = U(tile[i]), part[i]
            if table[cell >> ONE] != value:
                slot, probes = cell >> ONE, 0
                while table[slot] != value and (counts[slot + slot] or counts[slot + slot + ONE]) and probes <= 256:
                    slot, probes = (slot + ONE) & mask, probes + 1
                distinct += table[slot] != value
                if 2 * distinct > len(table) or probes > 256:
                    return False
                table[slot], cell = value, slot + slot + (cell & ONE)
            counts[cell] += 1
        if start >= _FIRST_LOOK and distinct > (start + len(part)) * 0.97:
            return False
    return True


def _hash_for(bits: Array, slot_bits: int) -> Array:
    """(folded, fold, multiplier, shift), for `slot = (bits ^ (bits & folded) >> fold) * multiplier >> shift`.

    Scores with few digits, as float16 has, are told apart by their sign and digits, which keeps neighbours together.
    """
    bit_count, used = 8 * bits.itemsize, int(np.bitwise_or.reduce(bits[: sizes.TILE]))
    spare = bit_count - slot_bits - ((used & -used).bit_length() - 1)
    if 0 < spare <= bit_count // 8:
        return np.array([1 << bit_count - 1, spare, 1 << spare, bit_count - slot_bits], bits.dtype)
    multiplier = KEY_HASH >> 64 - bit_count | 1
    return np.array([(1 << bit_count) - 1, bit_count // 2, multiplier, bit_count - slot_bits], bits.dtype)


def count_ties(rows: Rows) -> Rows | None:
    """The same rows with each score and label once, and a count, if they have few distinct scores and no masses."""
    if rows.masses is not None or rows.groups is not None:
        return None
    bits = rows.scores.view(f"u{rows.scores.itemsize}")
    slot_bits = min(len(bits) // sizes.ROWS_A_TIE + 1, _MOST_TIES).bit_length()
    with Scratch() as scratch:
        table, counts = scratch.empty(1 << slot_bits, bits.dtype), scratch.empty(2 << slot_bits, np.uint32)
        table[:], counts[:] = 0, 0
        if not _count_hashed(
            bits, rows.labels, _hash_for(bits, slot_bits), np.empty(sizes.TILE, np.uint32), table, counts
        ):
            return None
        used = np.flatnonzero(counts != 0)
        return Rows(table[used >> 1].view(rows.scores.dtype), (used & 1) != 0, counts[used].astype(np.int64)[:, None])


def with_ties_counted(lot: Lot) -> Lot:
    """The lot with fewer rows, where that is quick: if it has few scores or, with masses, just one."""
    if lot.groups is None and lot.masses is not None and lot.least == lot.most:
        labels = np.array([label for label in (False, True) if label in lot.labels])
        masses = (full_masses(lot.masses) if lot.masses.dtype.kind == "f" else lot.masses).T
        sums = [[column[lot.labels == label].sum() for column in masses] for label in labels]
        return lot._replace(codes=lot.codes[: len(labels)], labels=labels, masses=np.array(sums))
    ties = count_ties(Rows(lot.codes, lot.labels, lot.masses, lot.groups))
    return lot if ties is None else lot._replace(codes=ties.scores, labels=ties.labels, masses=ties.masses)
