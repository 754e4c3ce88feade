"""The one sort: rows to a block, and blocks to a block.

Rows are scattered into buckets of neighbouring keys, and each bucket is sorted in cache by `radix.py`, on threads.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from .._base.types import Array
from . import sizes
from . import sort_kernels as kernels
from .block import Block, Rows, changes, join_masses, join_segments
from .count import count_ties
from .radix import sort_values
from .scale import Scale
from .sort_kernels import CELL_BITS
from .threads import each, each_slice, slices, thread_count

_HALVES = np.arange(2)
_FIRST_HALF, _SECOND_HALF = _HALVES[:1], _HALVES[1:]
_MOST_BUCKETS = 512

# glibc hands freed memory back to the system until it has freed a larger block than that. Without one, the page faults
# of a call's scratch arrays take as long as sorting 100,000 rows.
np.empty(8 << 20, np.uint8)


def encode(scores: Array, scale: Scale) -> Array:
    codes = np.empty(len(scores), scale.key_dtype)
    kernels.encode(scores.view(scale.key_dtype), scale.rule, codes)
    return codes


def sort_small(scores: Array, labels: Array, scale: Scale, masses: Array | None = None) -> Block:
    """Sort rows that have no groups, in one go on this thread."""
    size = len(scores)
    keys = np.empty(size, scale.key_dtype)
    split = kernels.make_keys(scores.view(scale.key_dtype), labels, scale.rule, keys)
    if 0 < split < size:
        if masses is not None:  # The keys have moved, and their masses have not.
            return _sort_with_segments(Rows(scores, labels, masses), scale)
        sort_values(keys[:split])
        sort_values(keys[split:])
        return Block(_HALVES, np.array((0, split, size)), keys)
    if masses is None:
        sort_values(keys)
    else:
        _sort_keys(keys, masses := masses.copy(), 0)
    return Block(_FIRST_HALF if split else _SECOND_HALF, np.array((0, size)), keys, masses)


def sort_rows(rows: Rows, scale: Scale, threads: int | None) -> Block:
    """Sort at least one row."""
    size, plain = len(rows.scores), rows.masses is None and rows.groups is None
    if size > sizes.SMALL:
        # An odd stride stays out of step with data that repeats in powers of two.
        sample = np.sort(encode(rows.scores[:: size // 4096 | 1].copy(), scale))
        counted = count_ties(rows, scale, sample, threads) if plain else None
        if counted is not None:
            return sort_rows(counted, scale, threads)
        return _sort_in_buckets(rows, scale, sample, threads)
    if rows.groups is None:
        return sort_small(rows.scores, rows.labels, scale, rows.masses)
    return _sort_with_segments(rows, scale)


def _sort_with_segments(rows: Rows, scale: Scale) -> Block:
    codes = encode(rows.scores, scale)
    segments = (codes >> (8 * codes.itemsize - 1)).astype(np.uint32, copy=False)
    if rows.groups is not None:
        segments |= rows.groups << 1
    keys, masses = (codes << 1) | rows.labels, None if rows.masses is None else rows.masses.copy()
    found, starts = _sort_keys(keys, masses, segments)
    return Block(found, np.concatenate((starts, (len(keys),))), keys, masses)


def merge(blocks: Sequence[Block]) -> Block:
    """One block of all the keys of some. Sorting them again is faster than merging them by comparisons."""
    if len(blocks) == 1:
        return blocks[0]
    ends = sorted((block.first, block.last, i) for i, block in enumerate(blocks))
    blocks = [blocks[i] for _, _, i in ends]
    lengths = [len(block.keys) for block in blocks]
    keys = np.concatenate([block.keys for block in blocks])
    masses = join_masses([block.masses for block in blocks], lengths)
    if all(before[1] < after[0] for before, after in pairwise(ends)):
        starts = [
            block.offsets[:-1] + end - n for block, n, end in zip(blocks, lengths, np.cumsum(lengths), strict=True)
        ]
        return Block(*join_segments([block.segments for block in blocks], starts, len(keys)), keys, masses)
    segment = ends[0][0][0]
    alone = all(last[0] == segment for _, last, _ in ends)
    segments = segment if alone else np.concatenate([block.key_segments() for block in blocks])
    found, first = _sort_keys(keys, masses, segments)
    return Block(found, np.append(first, len(keys)), keys, masses)


def unsort(block: Block, scale: Scale) -> Rows:
    """A block as rows again."""
    return Rows(scale.decode(block.codes()), (block.keys & 1).astype(bool), block.masses, block.key_segments() >> 1)


def _sort_keys(keys: Array, masses: Array | None, segments: Array | int) -> tuple[Array, Array]:
    """Sort keys and masses in place, by segment and key. Returns the segments and where each starts."""
    each_key = segments if isinstance(segments, np.ndarray) else None
    if masses is None and each_key is None:
        sort_values(keys)
        return np.array([segments]), _FIRST_HALF
    # What travels with a key is found again through the row's index, carried in the low bits of what is sorted.
    packed, unsorted, index_bits = np.empty(len(keys), np.uint64), keys.copy(), len(keys).bit_length()
    base, shift, dropped = kernels.pack(unsorted, each_key, index_bits, packed)
    sort_values(packed, index_bits)
    if not kernels.unpack(packed, index_bits, shift, dropped, unsorted, keys):
        order = np.lexsort((keys, packed >> shift))
        keys[:], packed = keys[order], packed[order]
    if masses is not None:
        kernels.gather(packed, index_bits, masses.copy(), masses)
    if each_key is None:
        return np.array([segments]), _FIRST_HALF
    return _segments_of(packed, shift, base)


def _segments_of(packed: Array, shift: int, base: int) -> tuple[Array, Array]:
    starts = np.empty(len(packed), np.uint32)
    starts = starts[: kernels.find_segments(packed, shift, starts)].astype(np.int64)
    return (packed[starts] >> shift).view(np.int64) + base, starts


def _grid(sample: Array, group_bits: int) -> Array:
    """Where the cells of each half start and how wide they are, from a sorted sample, leaving its outliers aside."""
    half, grid = 1 << (8 * sample.itemsize - 1), []
    distinct = sample[changes(sample)]
    split = distinct.searchsorted(sample.dtype.type(half))
    for codes in distinct[:split], distinct[split:]:
        trim = len(codes) // 512 + (len(codes) > 8)
        low, high = (int(codes[trim]), int(codes[-1 - trim])) if len(codes) else (0, 0)
        grid += [low, max((high - low).bit_length() - CELL_BITS + 1, 0)]
    return np.array([*grid, half, (1 << CELL_BITS - 1) - 1, group_bits], sample.dtype)


def _sort_in_buckets(rows: Rows, scale: Scale, sample: Array, threads: int | None) -> Block:
    size, bits, threads = len(rows.scores), rows.scores.view(scale.key_dtype), thread_count(threads)
    groups = rows.groups
    group_bits = 0 if groups is None else int(max(each_slice(lambda i: groups[i].max(), size, threads))).bit_length()
    grid = _grid(sample, group_bits)
    parts = slices(size, min(-(-size // (threads * (1 + 3 * (size > 8 * sizes.SLICE)))), 64 * sizes.SLICE))

    def layout(part: slice) -> tuple[Array | None, Array, Array, Array, Array]:
        own = None if groups is None else groups[part]
        return own, scale.rule, grid, np.empty(sizes.TILE, bits.dtype), np.empty(sizes.TILE, np.uint16)

    # With few groups, a bucket keeps to one segment, and rows need not carry theirs. With many, a bare 32-bit key and
    # its segment are sorted as one 64-bit number.
    few, keys = group_bits <= 7, np.empty(size, bits.dtype)
    masses = None if rows.masses is None else np.empty(rows.masses.shape, rows.masses.dtype)
    wide = np.empty(size, np.uint64) if not few and masses is None and keys.itemsize == 4 else keys
    segments = None if few or wide is not keys else np.empty(size, np.uint32)

    def count(part: slice) -> Array:
        for target in wide, masses, segments:
            if target is not None:  # Threads that meet on a fresh page would each clear one.
                target[part][:: 4096 // target.strides[0]] = 0
        counts = np.zeros(1 << CELL_BITS, np.uint32)
        kernels.count_cells(bits[part], *layout(part), counts)
        return counts

    counts = np.array(each(count, parts, threads))
    totals = counts.sum(axis=0, dtype=np.int64)
    cells = np.flatnonzero(totals)
    # Fewer buckets scatter faster, and bare keys leave room in the cache for more of them.
    bucket_rows = min(sizes.BUCKET * (4 if masses is None and few else 2), max(size // (8 * threads), sizes.BUCKET))
    opens = changes((np.cumsum(totals) - totals)[cells] // max(bucket_rows, size // _MOST_BUCKETS))
    cell_segments = cells >> (CELL_BITS - 1 - group_bits) if few else cells
    if few:
        opens |= changes(cell_segments)
    buckets = np.zeros(len(totals), np.uint16)
    buckets[cells] = np.cumsum(opens) - 1
    shares = np.add.reduceat(counts, cells[opens], axis=1, dtype=np.uint64)
    cursors = (np.cumsum(shares.T).reshape(-1, len(parts)).T - shares).copy()
    bounds = [*cursors[0].tolist(), size]

    def scatter(i: int) -> None:
        part = parts[i]
        source, target = (None, keys) if rows.masses is None or masses is None else (rows.masses[part], masses)
        own = buckets, cursors[i].copy(), np.empty(sizes.TILE, np.uint64)
        kernels.scatter(bits[part], rows.labels[part], source, *layout(part), *own, wide, target, segments)

    def sort(bucket: tuple[tuple[int, int], int]) -> tuple[Array, Array]:
        (start, stop), segment = bucket
        if wide is keys:
            carried = None if masses is None else masses[start:stop]
            found, starts = _sort_keys(keys[start:stop], carried, segment if segments is None else segments[start:stop])
        else:
            sort_values(wide[start:stop])
            keys[start:stop] = wide[start:stop]
            found, starts = _segments_of(wide[start:stop], 32, 0)
        return found, starts + start

    each(scatter, range(len(parts)), threads)
    work = list(zip(pairwise(bounds), cell_segments[opens].tolist(), strict=True))
    found, starts = zip(*each(sort, work, threads), strict=True)
    return Block(*join_segments(found, starts, size), keys, masses)
