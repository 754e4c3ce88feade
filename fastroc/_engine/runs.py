"""Runs: sorted keys that are kept, in pages that are in memory or elsewhere."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from .._base.types import Array
from . import sizes
from .block import Block, Position, changes, collapse
from .scale import Scale
from .threads import slices


class Page:
    """A block that can move out of memory, for every holder at once, and still be read by position."""

    def __init__(self, block: Block) -> None:
        self.size, self.nbytes = len(block.keys), block.nbytes
        self.first, self.last = block.first, block.last
        self._held: tuple[Block, tuple[Block, Array, int] | None] = block, None

    def __reduce__(self) -> tuple[Any, ...]:
        return Page, (self.part(0, self.size),)

    @property
    def resident(self) -> bool:
        return self._held[1] is None

    def move(self, write: Callable[[Array], Any]) -> None:
        """Hand the arrays to `write`, which returns something that can be sliced like them. An index stays."""
        block, index = self._held
        if index is None:
            at = np.arange(0, self.size, sizes.STRIDE)
            spans = block.offsets.searchsorted(at, "right") - 1
            new = changes(spans)
            entries = Block(block.segments[spans[new]], np.append(np.flatnonzero(new), len(at)), block.keys[at])
            moved = (array if array is None else write(array) for array in block)
            self._held = Block(*moved), (entries, np.append(spans, len(block.segments) - 1), sizes.STRIDE)  # type: ignore[arg-type]

    def part(self, start: int, stop: int) -> Block:
        block, index = self._held
        if index is None:
            return block if stop - start == self.size else block.part(start, stop)
        _, spans, stride = index
        low, high = start // stride, -(-(stop - 1) // stride)
        read = block.part(low * stride, min(high * stride + 1, self.size), (spans[low], spans[high] + 1))
        return read.part(start - low * stride, stop - low * stride)

    def between(self, low: Position, high: Position) -> Block | None:
        """The keys from one position up to another, if there are any."""
        if low <= self.first and self.last < high:
            return self.part(0, self.size)
        block, index = self._held
        if index is not None:
            entries, _, stride = index
            start = max(entries.before(low) - 1, 0) * stride
            block = self.part(start, min(entries.before(high) * stride + 1, self.size))
        start, stop = block.before(low), block.before(high)
        return block.part(start, stop) if start < stop else None

    def sample(self, stride: int) -> tuple[Array, Array, Array]:
        """The segment and key about every `stride` keys, and how many keys each stands for."""
        block, index = self._held
        unit = 1
        if index is not None:
            block, _, unit = index
        at = np.arange(0, len(block.keys), max(stride // unit, 1))
        segments = block.segments[block.offsets.searchsorted(at, "right") - 1]
        return segments, block.keys[at] >> 1 << 1, np.diff(at * unit, append=self.size)


class Run:
    """Pages in order, on one scale."""

    def __init__(self, pages: Sequence[Page], scale: Scale) -> None:
        self.pages, self.scale = pages, scale
        self.size = sum([page.size for page in pages])
        self._lasts = [page.last for page in pages]

    @property
    def nbytes(self) -> int:
        return sum(page.nbytes for page in self.pages)

    def between(self, low: Position, high: Position) -> Iterator[Block]:
        for i in range(bisect_left(self._lasts, low), len(self.pages)):
            if self.pages[i].first >= high:
                return
            if (block := self.pages[i].between(low, high)) is not None:
                yield block

    def within(self, low: Position, high: Position) -> "Run | None":
        """The part of the run in a range. Whole pages are shared, and the rest is copied."""
        pages = [page for page in self.pages if page.last >= low and page.first < high]
        for i, page in enumerate(pages):
            if page.first < low or page.last >= high:
                block = page.between(low, high)
                pages[i] = block and Page(block.copy())  # type: ignore[assignment]
        return Run(kept, self.scale) if (kept := list(filter(None, pages))) else None

    def parts(self, size: int) -> Iterator[Block]:
        for page in self.pages:
            for part in slices(page.size, size):
                yield page.part(part.start, part.stop)


def compact(block: Block) -> list[Page]:
    """A block as pages, with ties collapsed in those that shrink by it.

    Long ties are always collapsed: a piece never splits a tie, and must stay small even if one score has most rows.
    """
    parts = [block.part(part.start, part.stop) for part in slices(len(block.keys), sizes.PAGE)]
    collapsed = [collapse(part, np.inf if _has_long_tie(part) else _worth_collapsing(part)) for part in parts]
    if all(new is old for new, old in zip(collapsed, parts, strict=True)):
        return [Page(block)]
    # A view would keep the whole block alive.
    return [Page(old.copy() if new is old else new) for new, old in zip(collapsed, parts, strict=True)]


def _has_long_tie(block: Block) -> bool:
    at = np.flatnonzero(~changes(block.keys[:: 2 * sizes.STRIDE])) * 2 * sizes.STRIDE
    return bool(
        (block.offsets.searchsorted(at, "right") == block.offsets.searchsorted(at - 2 * sizes.STRIDE, "right")).any()
    )


def _worth_collapsing(block: Block) -> float:
    """The most distinct keys at which a collapsed block is smaller."""
    weighted = block.masses is not None and block.masses.dtype.kind == "f"
    now = block.keys.nbytes + (0 if block.masses is None else block.masses.nbytes)
    return (now - 1) / (block.keys.itemsize + (24 if weighted else 8))


def ends_in_nan(run: Run) -> bool:
    """Whether a run of one group has a NaN score. Its codes lie beyond those of the infinities."""
    ends = [run.scale.code_at(run.pages[0].first), run.scale.code_at(run.pages[-1].last)]
    return bool(np.isnan(run.scale.decode(np.array(ends, run.scale.key_dtype))).any())
