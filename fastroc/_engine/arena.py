"""Where scattered rows lie: in arenas, which are in memory or on disk, or in count tables."""

import threading
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array
from .scratch import Room

type Layout = tuple[Any, Any, Any]
"""The type of each column of an arena, or None where it lacks one. That of the masses has their number as its shape."""

_LARGEST_ARENA = 1 << 27
_GROWTH = 4


def layout_of(keys: Array, segments: Array | None, masses: Array | None) -> Layout:
    mass_type = None if masses is None else np.dtype((masses.dtype, masses.shape[1:]))
    return keys.dtype, None if segments is None else segments.dtype, mass_type


def row_bytes(layout: Layout) -> int:
    return sum([dtype.itemsize for dtype in layout if dtype is not None])


class Arena(NamedTuple):
    """The columns of the rows of many pages. What has been written to it never changes."""

    keys: Array
    segments: Array | None = None
    """Only where rows were scattered by group. Other rows have the segment of their page."""
    masses: Array | None = None

    @classmethod
    def empty(cls, layout: Layout, size: int, room: Room | None = None) -> Arena:
        empty = np.empty if room is None else room.empty
        return cls(*[None if dtype is None else empty(size, dtype) for dtype in layout])  # type: ignore[arg-type]

    def part(self, start: int, stop: int) -> Arena:
        """Some rows. Those of an arena on disk are read."""
        return Arena(*[None if column is None else column[start:stop] for column in self])  # type: ignore[arg-type]

    @property
    def is_on_disk(self) -> bool:
        return not isinstance(self.keys, np.ndarray)


class Table(NamedTuple):
    """How many rows have each key of a range: two cells for each code, the negatives' first."""

    counts: Array
    owner: object = None
    """By this, the store that made it knows that it may add to it. No state has the table until that store is done."""


class Space:
    """Hands out rows of a few large arenas, since reading a bucket takes a call for each arena that it touches.

    States that descend from each other share one. It never hands out a row twice, so none sees another's rows.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._open: dict[Layout, tuple[Arena, int]] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Space, (self._limit,)

    def claim(self, layout: Layout, size: int, expected: int = 0) -> tuple[Arena, int]:
        """An arena, and where so many rows may be written in it. `expected` is how many are likely to come in all."""
        with self._lock:
            arena, start = self._open.get(layout, (None, 0))
            if arena is None or start + size > len(arena.keys):
                most = min(self._limit // 24, _LARGEST_ARENA) // row_bytes(layout)
                claims = min(
                    -(-max(expected, _GROWTH * start) // size), most // size
                )  # Later ones are likely as large.
                arena, start = Arena.empty(layout, max(claims, 1) * (size + 1)), 0
            self._open[layout] = arena, start + size
        return arena, start
