"""Counting rows by score before the sort, where scores are so few that it leaves the sort little to do."""

from collections.abc import Callable

import numpy as np

from .._base.types import Array
from . import sizes
from .block import Rows, changes, join_rows
from .jit import kernel, width
from .scale import Scale
from .threads import each, slices, thread_count

U = np.uint64
ONE = U(1)
_GOLDEN = 0x9E3779B97F4A7C15
_FEW_HASHED, _MOST_HASHED, _WIDEST_RANGE = 1 << 9, 1 << 15, 1 << 20


@kernel
def _count_range(bits: Array, labels: Array, grid: Array, tile: Array, counts: Array, strays: Array) -> int:
    """Count by sign, step and label, where a score's other bits are `least + (step << shift)` for a step below `span`.

    The rows of other scores are listed in `strays`, and their number is returned.
    """
    kind, top = bits.dtype.type, width(bits) - ONE
    least, shift, span, listed = grid[0], grid[1] & top, grid[2], 0
    size, below = kind(~U(0) >> (U(64) - top)), kind((ONE << shift) - ONE)
    for start in range(0, len(bits), len(tile)):
        part, label = bits[start : start + len(tile)], labels[start:]
        for i in range(len(part)):
            offset = kind((part[i] & size) - least)
            step = span if offset & below else min(kind(offset >> shift), span)
            tile[i] = ((step + (span + ONE if part[i] > size else U(0))) << ONE) | U(label[i])
        for i in range(len(part)):
            counts[tile[i]] += 1
        for cell in range(4):
            stray = (U(span) + U(cell >> 1) * (span + ONE)) * U(2) + U(cell & 1)
            for i in range(len(part) if counts[stray] else 0):
                if tile[i] == stray:
                    strays[listed] = start + i
                    listed += 1
            counts[stray] = 0
    return listed


@kernel
def _count_hashed(bits: Array, labels: Array, factor: Array, tile: Array, table: Array, counts: Array) -> bool:
    """Count in a hash table, a power of two long, by a multiplier and a shift. Returns False once it is crowded."""
    kind, half = bits.dtype.type, width(bits) >> ONE
    room, mask = len(table) // 2, U(len(table) - 1)
    multiplier, shift = factor[0], factor[1] & (half + half - ONE)
    for start in range(0, len(bits), len(tile)):
        part, label = bits[start : start + len(tile)], labels[start:]
        for i in range(len(part)):
            tile[i] = (kind((part[i] ^ (part[i] >> half)) * multiplier) >> shift << ONE) | U(label[i])
        for i in range(len(part)):
            cell = U(tile[i])
            if table[cell >> ONE] != part[i]:
                slot, probes = cell >> ONE, 0
                while table[slot] != part[i] and (counts[slot + slot] or counts[slot + slot + ONE]):
                    slot, probes = (slot + ONE) & mask, probes + 1
                room -= table[slot] != part[i]
                if room < 0 or probes > 256:
                    return False
                table[slot], cell = part[i], slot + slot + (cell & ONE)
            counts[cell] += 1
    return True


def count_ties(rows: Rows, scale: Scale, sample: Array, threads: int | None) -> Rows | None:
    """The same rows with their ties counted, if a sorted sample of their codes says that it pays."""
    size, bits = len(rows.scores), rows.scores.view(scale.key_dtype)
    parts = slices(size, min(max(-(-size // thread_count(threads)), sizes.SLICE), 64 * sizes.SLICE))
    repeats = np.diff(np.flatnonzero(changes(sample)), append=len(sample))
    once, twice = np.count_nonzero(repeats == 1), np.count_nonzero(repeats == 2)
    distinct = int(len(repeats) + once * (once - 1) // (2 * twice + 2))  # Chao's estimate.
    if distinct <= min(size // 16, _FEW_HASHED):
        return _by_hash(rows, bits, distinct, parts, threads)
    # Scores in a narrow range, or with few bits, lie on a grid that can be counted without a hash.
    seen = np.sort(scale.decode(sample).view(bits.dtype) << 1 >> 1)
    low_bits = int(np.bitwise_or.reduce(seen))
    shift = max((low_bits & -low_bits).bit_length() - 1, 0)
    least, most = (int(seen[i]) >> shift for i in (len(seen) // 1024, -1 - len(seen) // 1024))
    if (span := most - least + 1) <= min(size // 8, _WIDEST_RANGE):
        return _by_range(rows, bits, max(least - span // 2, 0) << shift, shift, 2 * span, parts, threads)
    return _by_hash(rows, bits, distinct, parts, threads) if distinct <= min(size // 16, _MOST_HASHED) else None


def _counted(rows: Rows, counts: Array, bits_of: Callable[[Array], Array]) -> Rows:
    used = np.flatnonzero(counts != 0)
    return Rows(bits_of(used >> 1).view(rows.scores.dtype), (used & 1) != 0, counts[used].astype(np.int64)[:, None])


def _by_range(
    rows: Rows, bits: Array, least: int, shift: int, span: int, parts: list[slice], threads: int | None
) -> Rows:
    grid, top = np.array([least, shift, span], bits.dtype), 8 * bits.itemsize - 1

    def count(part: slice) -> tuple[Array, Rows]:
        counts, own = np.zeros(4 * span + 4, np.uint32), rows.take(part)
        tile, strays = np.empty(sizes.TILE, np.uint32), np.empty(len(own.labels), np.uint32)
        return counts, own.take(strays[: _count_range(bits[part], own.labels, grid, tile, counts, strays)])

    def bits_of(at: Array) -> Array:
        found, negative = at.astype(bits.dtype), slice(at.searchsorted(span + 1), None)
        found[negative] -= span + 1
        found <<= shift
        found += grid[0]
        found[negative] |= 1 << top
        return found

    counts, outside = zip(*each(count, parts, threads), strict=True)
    total = sum(counts[1:], counts[0].astype(np.int64) if len(bits) >> 32 else counts[0])
    return join_rows([_counted(rows, total, bits_of), *outside])


def _by_hash(rows: Rows, bits: Array, distinct: int, parts: list[slice], threads: int | None) -> Rows | None:
    bit_count, slot_bits = (
        8 * bits.itemsize,
        min(max((16 * distinct).bit_length(), 15 if len(bits) > sizes.SLICE else 12), 17),
    )
    factor = np.array([_GOLDEN >> 64 - bit_count | 1, bit_count - slot_bits], bits.dtype)

    def count(part: slice) -> Rows | None:
        table, counts = np.zeros(1 << slot_bits, bits.dtype), np.zeros(2 << slot_bits, np.uint32)
        fits = _count_hashed(bits[part], rows.labels[part], factor, np.empty(sizes.TILE, np.uint32), table, counts)
        return _counted(rows, counts, table.take) if fits else None

    counted = [part for part in each(count, parts, threads) if part is not None]
    return join_rows(counted) if len(counted) == len(parts) else None
