"""Sorting rows that fit the cache: a small input, or the buckets of one piece."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from .._base.types import Array
from . import sort_kernels as kernels
from .arena import Arena
from .block import Block, Rows, join_segments
from .radix import sort_values
from .scale import Scale
from .scratch import Scratch

_HALVES = np.arange(2)
_FIRST_HALF, _SECOND_HALF = _HALVES[:1], _HALVES[1:]


def encode(scores: Array, scale: Scale, out: Array | None = None) -> Array:
    codes = np.empty(len(scores), scale.key_dtype) if out is None else out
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
        sort_keys(keys, masses := masses.copy(), 0)
    return Block(_FIRST_HALF if split else _SECOND_HALF, np.array((0, size)), keys, masses)


def sort_rows(rows: Rows, scale: Scale) -> Block:
    """Sort at least one row, in one go on this thread."""
    if rows.groups is None:
        return sort_small(rows.scores, rows.labels, scale, rows.masses)
    return _sort_with_segments(rows, scale)


def sort_with_order(rows: Rows, scale: Scale) -> tuple[Block, Array]:
    """As `sort_rows`, and which row is at each place. Equal keys keep their order."""
    numbers = np.arange(len(rows.scores), dtype=np.uint32)[:, None]
    return with_own_masses(sort_rows(rows._replace(masses=numbers), scale), rows.masses)


def with_own_masses(block: Block, masses: Array | None) -> tuple[Block, Array]:
    """Take out of a block the rows' numbers, which were sorted in place of their masses."""
    assert block.masses is not None
    order = block.masses[:, 0]
    return block._replace(masses=None if masses is None else masses.take(order, axis=0)), order


def _sort_with_segments(rows: Rows, scale: Scale) -> Block:
    codes = encode(rows.scores, scale)
    segments = (codes >> (8 * codes.itemsize - 1)).astype(np.uint32, copy=False)
    if rows.groups is not None:
        segments |= rows.groups << 1
    keys, masses = (codes << 1) | rows.labels, None if rows.masses is None else rows.masses.copy()
    found, starts = sort_keys(keys, masses, segments)
    return Block(found, np.concatenate((starts, (len(keys),))), keys, masses)


def sort_stretches(rows: Arena, ends: Sequence[int], segment: int) -> Block:
    """Sort in place rows whose stretches are in order already. `segment` is theirs if they have no segments."""
    found, starts = [], []
    for start, stop in pairwise(ends):
        keys, segments, masses = rows.part(start, stop)
        own_segments, own_starts = sort_keys(keys, masses, segment if segments is None else segments)
        found.append(own_segments)
        starts.append(own_starts + start)
    return Block(*join_segments(found, starts, ends[-1]), rows.keys, rows.masses)


def unsort(block: Block, scale: Scale) -> Rows:
    """A block as rows again."""
    return Rows(scale.decode(block.codes()), (block.keys & 1).astype(bool), block.masses, block.key_segments() >> 1)


def sort_keys(keys: Array, masses: Array | None, segments: Array | int) -> tuple[Array, Array]:
    """Sort keys and masses in place, by segment and key. Returns the segments and where each starts."""
    each_key = segments if isinstance(segments, np.ndarray) else None
    if masses is None and each_key is None:
        sort_values(keys)
        return np.array([segments]), _FIRST_HALF
    with Scratch() as scratch:
        packed = scratch.empty(len(keys), np.uint64)
        if masses is None and each_key is not None and keys.itemsize == 4:
            kernels.pair_up(each_key, keys, packed)
            sort_values(packed)
            keys[:] = packed
            return _segments_of(packed, 32, 0, scratch)
        # What travels with a key is found again through the row's index, carried in the low bits of what is sorted.
        unsorted, index_bits = scratch.copy(keys), len(keys).bit_length()
        base, shift, dropped = kernels.pack(unsorted, each_key, index_bits, packed)
        sort_values(packed, index_bits)
        if not kernels.unpack(packed, index_bits, shift, dropped, unsorted, keys):
            order = np.lexsort((keys, packed >> shift))
            keys[:], packed = keys[order], packed[order]
        if masses is not None:
            kernels.gather(packed, index_bits, scratch.copy(masses), masses)
        if each_key is None:
            return np.array([segments]), _FIRST_HALF
        return _segments_of(packed, shift, base, scratch)


def _segments_of(packed: Array, shift: int, base: int, scratch: Scratch) -> tuple[Array, Array]:
    starts = scratch.empty(len(packed), np.uint32)
    starts = starts[: kernels.find_segments(packed, shift, starts)].astype(np.int64)
    return (packed[starts] >> shift).view(np.int64) + base, starts
