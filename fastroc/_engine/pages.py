"""Pages, and the buckets that they form.

A page is a stretch of an arena, with rows in no order whose codes lie within known bounds. Pages whose bounds overlap
form a bucket, so every row of one bucket comes before every row of the next.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array
from .arena import Arena, Layout, Table, layout_of, row_bytes
from .block import changes, full_masses
from .scale import Scale
from .scatter_kernels import copy_stretches
from .scratch import Room

MIXED = -1
"""Stands for the group of pages that were scattered by group. Their bounds are then of groups, and not of codes."""

_PAGE_BYTES = 120
"""A page's entry, and the two copies of it that it takes to form buckets."""
_PADDING_BYTES = 192


@dataclass(slots=True)
class Pages:
    """Some pages of one group, or of `MIXED` groups. Each array has an entry for each page. None of it changes."""

    scale: Scale
    group: int
    arenas: Sequence[Arena | Table]
    arena: Array
    """The position of the page's arena or table in `arenas`."""
    low: Array
    high: Array
    start: Array
    size: Array

    def __len__(self) -> int:
        return len(self.size)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle carries its own rows, and no others."""
        own = self.copy()
        return Pages, (own.scale, own.group, own.arenas, own.arena, own.low, own.high, own.start, own.size)

    @classmethod
    def within(cls, arena: Arena | Table, scale: Scale, group: int, low: Array, high: Array, size: Array) -> Pages:
        """Pages that follow each other from the start of an arena."""
        return cls(scale, group, [arena], np.zeros(len(size), np.int64), low, high, np.cumsum(size) - size, size)

    @classmethod
    def joined(cls, several: Sequence[Pages]) -> Pages:
        if len(several) == 1:
            return several[0]
        arenas = {id(arena): arena for pages in several for arena in pages.arenas}
        positions = {identity: position for position, identity in enumerate(arenas)}
        columns = [
            (
                np.array([positions[id(arena)] for arena in own.arenas])[own.arena],
                own.low,
                own.high,
                own.start,
                own.size,
            )
            for own in several
        ]
        joined = map(np.concatenate, zip(*columns, strict=True))
        return cls(several[0].scale, several[0].group, list(arenas.values()), *joined)

    def take(self, which: Any) -> Pages:
        columns = self.arena[which], self.low[which], self.high[which], self.start[which], self.size[which]
        return Pages(self.scale, self.group, self.arenas, *columns)

    def pruned(self) -> Pages:
        """The same pages, which keep no arena alive but their own."""
        if len(self.arenas) == 1:
            return self
        used = np.bincount(self.arena).nonzero()[0]
        arenas, positions = [self.arenas[i] for i in used.tolist()], used.searchsorted(self.arena)
        return Pages(self.scale, self.group, arenas, positions, self.low, self.high, self.start, self.size)

    def by_arena(self) -> list[tuple[Any, Any]]:
        """Each arena or table that is in use, with an index of its pages."""
        if len(self.arenas) == 1:
            return [(self.arenas[0], slice(None))]
        order = self.arena.argsort(kind="stable")
        ordered = self.arena[order]
        starts = changes(ordered).nonzero()[0].tolist()
        return [(self.arenas[ordered[i]], order[i:j]) for i, j in pairwise([*starts, len(order)])]

    @property
    def are_tables(self) -> Array:
        return np.asarray(np.array([isinstance(arena, Table) for arena in self.arenas])[self.arena])

    @property
    def is_weighted(self) -> bool:
        masses = getattr(self.arenas[0], "masses", None)
        return masses is not None and masses.dtype.kind == "f"

    @property
    def memory(self) -> Array:
        """The bytes that each page takes in memory, with its entry here."""
        return np.asarray(self.size * np.array([_resident_bytes(own) for own in self.arenas])[self.arena] + _PAGE_BYTES)

    @property
    def nbytes(self) -> int:
        if len(self.arenas) == 1:
            return int(self.size.sum()) * _resident_bytes(self.arenas[0]) + _PAGE_BYTES * len(self)
        return int(self.memory.sum())

    @property
    def sorted_bytes(self) -> int:
        """What to set aside for the rows once they are gathered."""
        return self.gathered_bytes + _PADDING_BYTES

    @property
    def gathered_bytes(self) -> int:
        layouts = [layout_of(*arena) for arena in self.arenas if isinstance(arena, Arena)]
        return int(self.size.sum()) * (row_bytes(_widest(layouts)) if layouts else 1)

    @property
    def is_on_disk(self) -> bool:
        """Whether any of them is."""
        return any(isinstance(arena, Arena) and arena.is_on_disk for arena in self.arenas)

    @property
    def top_shift(self) -> int:
        """Where the top bit of a bound is. Rows do not store that bit, so no page, lot or piece has both values."""
        return 63 if self.group == MIXED else 8 * self.scale.key_dtype.itemsize - 1

    def lots(self, size: int) -> Iterator[Pages]:
        """Pages that are in order, a few at a time, with about so many rows."""
        for first, stop in pairwise(cut_points(self.size, size, changes(self.low >> self.top_shift))):
            yield self.take(slice(first, stop)).pruned()

    def without_tables(self) -> Pages:
        """The same pages in the same order, with each table's rows as keys and counts."""
        if not any(isinstance(arena, Table) for arena in self.arenas):
            return self
        arenas, arena, start, size = list(self.arenas), self.arena.copy(), self.start.copy(), self.size.copy()
        for page in np.flatnonzero(self.are_tables).tolist():
            rows = counted_keys(self.cells(page), int(self.low[page]), self.scale)
            arena[page], start[page], size[page] = len(arenas), 0, len(rows.keys)
            arenas.append(rows)
        return Pages(self.scale, self.group, arenas, arena, self.low, self.high, start, size).pruned()

    def cells(self, page: int) -> Array:
        """The counts of a page that is in a table."""
        counts: Array = self.arenas[self.arena[page]][0]
        return counts[self.start[page] : self.start[page] + self.size[page]]

    def gather(self, room: Room | None) -> Arena:
        """The rows of pages that are in no table, end to end."""
        parts, targets = self.by_arena(), self.size.cumsum()
        layout = _widest([layout_of(*arena) for arena, _ in parts])
        gathered = Arena.empty(layout, int(targets[-1]), room)
        targets -= self.size
        for arena, own in parts:
            size = self.size[own]
            arena, start = readable(arena, self.start[own], size)
            if layout_of(*arena) != layout:
                arena, start = _widened(arena, start, size, layout)
            for column, target in zip(arena, gathered, strict=True):
                if column is not None and target is not None:
                    copy_rows(column, start, size, target, targets[own])
        return gathered

    def copy(self) -> Pages:
        """The same rows in memory of their own."""
        are_tables = self.are_tables
        copies = [
            replace(self.take([page]), arenas=[Table(self.cells(page).copy())], arena=_ZERO, start=_ZERO)
            for page in np.flatnonzero(are_tables).tolist()
        ]
        if not are_tables.all():
            rest = self.take(~are_tables)
            copies.append(Pages.within(rest.gather(None), self.scale, self.group, rest.low, rest.high, rest.size))
        return Pages.joined(copies)


_ZERO = np.zeros(1, np.int64)


def _resident_bytes(arena: Arena | Table) -> int:
    if isinstance(arena, Table):
        return arena.counts.itemsize
    return 0 if arena.is_on_disk else row_bytes(layout_of(*arena))


def _widest(layouts: Sequence[Layout]) -> Layout:
    """Layouts of one store differ only in whether ties were collapsed, which gives rows more masses."""
    return layouts[0] if len(layouts) == 1 else max(layouts, key=row_bytes)


def readable(arena: Arena, start: Array, size: Array) -> tuple[Arena, Array]:
    """An arena in memory that has some stretches of this one, and where they start in it."""
    if not arena.is_on_disk:
        return arena, start
    first = start.min()
    return arena.part(first, (start + size).max()), start - first


def _widened(arena: Arena, start: Array, size: Array, layout: Layout) -> tuple[Arena, Array]:
    """Some stretches of an arena in a wider layout, and where they then start."""
    own, starts = Arena.empty(layout_of(*arena), int(size.sum())), size.cumsum() - size
    for column, target in zip(arena, own, strict=True):
        if column is not None and target is not None:
            copy_rows(column, start, size, target, starts)
    masses = np.ones(len(own.keys), layout[2].base)[:, None] if own.masses is None else full_masses(own.masses)
    return own._replace(masses=masses), starts


def copy_rows(source: Array, starts: Array, sizes: Array, target: Array, target_starts: Array) -> None:
    """Copy stretches of rows. One kernel serves every type, as rows are whole 32-bit words."""
    words = target.strides[0] // 4
    copy_stretches(source.ravel().view(np.uint32), starts, sizes, words, target.ravel().view(np.uint32), target_starts)


def counted_keys(counts: Array, low: int, scale: Scale) -> Arena:
    """The keys that a table has rows of, in order, with their counts. `low` is the code of its first cells."""
    cells = np.flatnonzero(counts != 0)
    keys = cells.astype(scale.key_dtype)
    keys += scale.key_of(low)
    return Arena(keys, None, counts.take(cells).astype(np.int64)[:, None])


def cut_points(sizes: Array, wanted: int, is_cut: Array | bool = False) -> list[int]:
    """Where to cut a list of things into stretches of about a wanted size, ends included. A larger one is alone."""
    is_first = changes((sizes.cumsum() - sizes) // wanted) | (sizes > wanted) | is_cut
    return [*is_first.nonzero()[0].tolist(), len(sizes)]


class Buckets(NamedTuple):
    """Pages in order. Those of bucket i are from `firsts[i]` up to `firsts[i + 1]`."""

    pages: Pages
    firsts: Array
    low: Array
    high: Array
    size: Array

    @classmethod
    def of(cls, pages: Pages) -> Buckets:
        pages = pages.take(pages.low.argsort())
        reach = np.maximum.accumulate(pages.high)
        starts = np.flatnonzero(np.append(True, pages.low[1:] > reach[:-1]))
        firsts = np.append(starts, len(pages))
        return cls(pages, firsts, pages.low[starts], reach[firsts[1:] - 1], np.add.reduceat(pages.size, starts))

    def part(self, start: int, stop: int) -> Buckets:
        firsts, own = self.firsts[start : stop + 1], slice(start, stop)
        pages = self.pages.take(slice(firsts[0], firsts[-1])).pruned()
        return Buckets(pages, firsts - firsts[0], self.low[own], self.high[own], self.size[own])

    def parts(self, size: int, is_cut: Array | bool = False) -> list[tuple[int, Buckets]]:
        """Neighbours together, with about so many rows, each after the number of its first. `is_cut` forces a start."""
        points = cut_points(self.size, size, changes(self.low >> self.pages.top_shift) | is_cut)
        return [(start, self.part(start, stop)) for start, stop in pairwise(points)]

    def for_pages(self, values: Array) -> Array:
        """For each page, the value of its bucket."""
        return np.repeat(values, np.diff(self.firsts))


def by_group(several: Iterable[Pages]) -> list[Pages]:
    """Join the pages that have one group and one scale."""
    found = defaultdict(list)
    for pages in several:
        if len(pages):
            found[pages.group, id(pages.scale)].append(pages)
    return [Pages.joined(own) for own in found.values()]
