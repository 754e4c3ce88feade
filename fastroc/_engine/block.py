"""Rows before sorting, and blocks of keys after it.

A key is a score's code, shifted left, with the label in the lowest bit. The code's top bit goes to the key's segment,
which is `2 * group + top bit`. Ungrouped data is group 0.

Masses say what each key stands for. They are None (one row), or have a row for each key: int64 `[rows]`,
float64 `[weight]`, or float64 `[weight, squared weight, rows]` once weighted ties are collapsed.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array

type Position = tuple[int, int]
"""(segment, key without its label): a place in the order of all keys. It is never inside a tie."""

WEIGHT, SQUARE, ROWS = range(3)


class Rows(NamedTuple):
    """Checked rows, in any order, as native contiguous arrays."""

    scores: Array
    labels: Array
    masses: Array | None = None
    groups: Array | None = None
    """32-bit ids or, for a store whose groups are yet to be numbered, the 64 bits of each row's key."""

    def take(self, which: Any) -> Rows:
        return Rows(*(None if column is None else column[which] for column in self))  # type: ignore[arg-type]

    def copy(self) -> Rows:
        return Rows(*[None if column is None else column.copy() for column in self])  # type: ignore[arg-type]

    @property
    def nbytes(self) -> int:
        return sum(column.nbytes for column in self if column is not None)


class Block(NamedTuple):
    """Sorted keys. Those of `segments[i]` are `keys[offsets[i]:offsets[i + 1]]`, and no segment is empty."""

    segments: Array
    offsets: Array
    keys: Array
    masses: Array | None = None

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self if array is not None)

    @property
    def first(self) -> Position:
        return int(self.segments[0]), int(self.keys[0]) & ~1

    @property
    def last(self) -> Position:
        return int(self.segments[-1]), int(self.keys[-1]) & ~1

    def copy(self) -> Block:
        return Block(*(None if array is None else array.copy() for array in self))  # type: ignore[arg-type]

    def before(self, position: Position) -> int:
        """How many keys come before a position."""
        segment, key = position
        i = int(self.segments.searchsorted(segment))
        start = int(self.offsets[i])
        if key and i < len(self.segments) and self.segments[i] == segment:
            start += int(self.keys[start : self.offsets[i + 1]].searchsorted(self.keys.dtype.type(key)))
        return start

    def part(self, start: int, stop: int) -> Block:
        """The keys from `start` to `stop`, at least one."""
        i, j = self.offsets.searchsorted(start, "right") - 1, self.offsets.searchsorted(stop)
        offsets = self.offsets[i : j + 1] - start
        offsets[0], offsets[-1] = 0, stop - start
        masses = None if self.masses is None else self.masses[start:stop]
        return Block(self.segments[i:j], offsets, self.keys[start:stop], masses)

    def between(self, low: Position, high: Position) -> Block | None:
        """The keys from one position up to another, if there are any."""
        start, stop = self.before(low), self.before(high)
        return self.part(start, stop) if start < stop else None

    def key_segments(self) -> Array:
        return np.repeat(self.segments.astype(np.uint32), np.diff(self.offsets))

    def in_group(self, group: int) -> Block:
        """Rows that have no groups, as those of one group."""
        return self._replace(segments=self.segments + 2 * group)

    def groups(self) -> Array:
        """The groups that have keys here."""
        groups = self.segments >> 1
        return groups[:1] if groups[0] == groups[-1] else groups[changes(groups)]

    def codes(self) -> Array:
        codes, tops = self.keys >> 1, (self.segments & 1).astype(self.keys.dtype) << (8 * self.keys.itemsize - 1)
        codes |= tops if len(tops) == 1 else np.repeat(tops, np.diff(self.offsets))
        return codes


def changes(values: Array) -> Array:
    """Where each stretch of equal values starts, as a mask."""
    starts = np.empty(len(values), bool)
    starts[:1] = True
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def join_segments(segments: Sequence[Array], starts: Sequence[Array], size: int) -> tuple[Array, Array]:
    """The segments and offsets of consecutive stretches of keys. A segment may go on from one stretch to the next."""
    joined = np.concatenate(segments)
    new = changes(joined)
    return joined[new], np.append(np.concatenate(starts)[new], size)


def full_masses(weights: Array) -> Array:
    """Weighted masses with all three columns."""
    return weights if weights.shape[1] == 3 else np.hstack([weights, weights * weights, np.ones_like(weights)])


def join_masses(masses: Sequence[Array | None], lengths: Sequence[int]) -> Array | None:
    """Masses end to end, in the widest form among them."""
    widths = {mass.shape[1] for mass in masses if mass is not None}
    if not widths:
        return None
    filled = [np.ones((n, 1), np.int64) if mass is None else mass for mass, n in zip(masses, lengths, strict=True)]
    return np.concatenate([full_masses(mass) for mass in filled] if len(widths) > 1 else filled)


def join_rows(parts: Sequence[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    scores, labels, masses, groups = zip(*parts, strict=True)
    return Rows(
        np.concatenate(scores),
        np.concatenate(labels),
        join_masses(masses, [len(part) for part in scores]),
        None if groups[0] is None else np.concatenate(groups),
    )


def join_blocks(blocks: Sequence[Block]) -> Block:
    """Blocks that follow each other, as one."""
    if len(blocks) == 1:
        return blocks[0]
    lengths = [len(block.keys) for block in blocks]
    starts = [block.offsets[:-1] + end - n for block, n, end in zip(blocks, lengths, np.cumsum(lengths), strict=True)]
    segments, offsets = join_segments([block.segments for block in blocks], starts, sum(lengths))
    masses = join_masses([block.masses for block in blocks], lengths)
    return Block(segments, offsets, np.concatenate([block.keys for block in blocks]), masses)


def collapse(block: Block) -> Block:
    """The block with each key once, and masses to match."""
    new = changes(block.keys)
    new[block.offsets[:-1]] = True
    starts = np.flatnonzero(new)
    if block.masses is None:
        masses = np.diff(starts, append=len(new))[:, None]
    else:
        masses = np.add.reduceat(full_masses(block.masses) if block.masses.dtype.kind == "f" else block.masses, starts)
    return Block(block.segments.copy(), starts.searchsorted(block.offsets), block.keys[starts], masses)
