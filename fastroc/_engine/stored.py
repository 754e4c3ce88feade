"""The rows of a state, as a value that never changes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from .._options import Options
from . import sizes
from .arena import Space
from .block import Rows, join_rows
from .pages import Buckets, Pages, by_group
from .scale import Scale
from .scattered_piece import lots_of
from .spill import SpillFile

TOO_MANY_ROWS = 2**63
_LOOSE_ROWS, _MOST_LOOSE = 4096, 256
"""Waiting batches of fewer rows than the first are joined once there are as many as the second."""


class Waiting(NamedTuple):
    """Rows that are too few to be worth scattering yet."""

    batches: tuple[Rows, ...] = ()
    size: int = 0
    loose: int = 0
    """How many of the last batches are small."""

    def adding(self, rows: Rows) -> Waiting:
        size = len(rows.scores)
        batches, loose = (*self.batches, rows), self.loose + 1 if size < _LOOSE_ROWS else 0
        if loose == _MOST_LOOSE:
            batches, loose = (*batches[:-loose], join_rows(batches[-loose:])), 0
        return Waiting(batches, self.size + size, loose)


class Spilled(NamedTuple):
    """The first entries of `Stored.pages`, which are known to be on disk, so that tidying need not look at them."""

    pages: int = 0
    nbytes: int = 0
    """Their part of `tidy_bytes`."""


class Stored(NamedTuple):
    """The rows of a state. Nothing here changes: a `Store` takes one, adds to it, and gives back another."""

    scale: Scale | None = None
    """None until there are rows."""
    rows: int = 0
    waiting: Waiting = Waiting()
    pages: tuple[Pages, ...] = ()
    tidy_bytes: int = 0
    fresh_bytes: int = 0
    """The memory of the pages that the last tidying left, and of those since."""
    spilled: Spilled = Spilled()
    space: Space | None = None
    file: SpillFile | None = None

    @property
    def size(self) -> int:
        """How many keys and cells it has."""
        return self.waiting.size + sum([int(pages.size.sum()) for pages in self.pages])

    @property
    def nbytes(self) -> int:
        return self.tidy_bytes + self.fresh_bytes + sum([rows.nbytes for rows in self.waiting.batches])


NOTHING_STORED = Stored()


def with_few_rows(stored: Stored, rows: Rows, scale: Scale, options: Options) -> Stored | None:
    """A quick way to add a copy of rows that are not collapsed. None unless they can just wait."""
    count = stored.rows + len(rows.scores)
    if scale is not stored.scale or count >= TOO_MANY_ROWS:
        return None
    if stored.waiting.size + len(rows.scores) > sizes.waiting_rows(options, sizes.SMALL):
        return None
    memory = stored.tidy_bytes, stored.fresh_bytes, stored.spilled, stored.space, stored.file
    return Stored(scale, count, stored.waiting.adding(rows.copy()), stored.pages, *memory)  # `_replace` is slower.


def stored_lots(stored: Stored, options: Options) -> list[tuple[Callable[[], Rows], Scale]]:
    """Functions that each give some of the rows, with the scale of those."""
    size = sizes.lot_rows(options)
    lots = [(lot, pages.scale) for pages in by_group(stored.pages) for lot in lots_of(Buckets.of(pages).pages, size)]
    if stored.waiting.size:
        assert stored.scale is not None
        lots.append((partial(join_rows, stored.waiting.batches), stored.scale))
    return lots
