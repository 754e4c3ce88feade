"""Adding rows to those of a state, within its memory limit.

Two fifths of the limit are for the rows that are kept and what each group needs, a sixth for fresh rows, and the rest
for the threads' work.
"""

import os
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from .._base.types import Array
from .._options import Options
from ..errors import InputError
from . import sizes
from .arena import Arena, Layout, Space
from .block import ROWS, Rows, join_rows
from .dense import Counter
from .pages import Pages
from .scale import Scale
from .scatter import Lot, scatter
from .scratch import Scratch
from .spill import SpillFile
from .stored import NOTHING_STORED, TOO_MANY_ROWS, Spilled, Stored, Waiting, stored_lots
from .threads import checkpoint, each, slices
from .tidying import tidied
from .ties import count_ties, with_common_apart, with_ties_counted

Regroup = Callable[[Rows], Rows]
"""Gives rows other groups."""

_LOTS_A_TASK = 16


class Store:
    """Takes rows from several threads at once, scatters them into pages, and tidies those when they are many."""

    def __init__(self, options: Options, stored: Stored = NOTHING_STORED) -> None:
        self.options = options
        self._start_from(stored)
        self.reserved = 0
        """Bytes that group keys and their results need."""
        self.most_waiting = sizes.SMALL
        self.outer_codes: list[int] = []
        """Among them are the least and the greatest code that this object has scattered, if rows have no groups."""
        self._is_settled, self._owner = True, object()
        self._adding, self._keeping = threading.Lock(), threading.Lock()

    def _start_from(self, stored: Stored) -> None:
        self.scale, self._rows, self._waiting, self._pages = stored.scale, stored.rows, stored.waiting, stored.pages
        self._tidy_bytes, self._fresh_bytes, self._spilled = stored.tidy_bytes, stored.fresh_bytes, stored.spilled
        self._space, self._file = stored.space, stored.file

    def stored(self) -> Stored:
        memory = self._tidy_bytes, self._fresh_bytes, self._spilled, self._space, self._file
        return Stored(self.scale, self._rows, self._waiting, self._pages, *memory)

    def drain(self) -> Stored:
        """Take out every row so far."""
        with self._adding, self._keeping:
            stored = self.stored()
            self._start_from(Stored(self.scale))
        return stored

    def split_off(self) -> Store:
        """A store with every row so far, for one thread to work on while others go on adding to this one."""
        store = Store(self.options, self.drain())
        store.reserved, store.most_waiting, store._is_settled = self.reserved, self.most_waiting, False
        return store

    def admit(self, rows: int, scale: Scale) -> None:
        """Count in rows that will come as pages."""
        with self._adding:
            self._admit(rows, scale)

    def _admit(self, rows: int, scale: Scale) -> Scale:
        """Count rows in, and return the scale of all rows so far."""
        self._rows += rows
        if self._rows >= TOO_MANY_ROWS:
            raise InputError("there are 2**63 rows or more, which is past the limit")
        if scale is not self.scale:
            wide = scale if self.scale is None else self.scale.widen(scale)
            if self.scale is not None and wide is not self.scale:
                batches = [own._replace(scores=wide.convert(own.scores, self.scale)) for own in self._waiting.batches]
                self._waiting = self._waiting._replace(batches=tuple(batches))
            self.scale, self._is_settled = wide, False
        assert self.scale is not None
        return self.scale

    def add(self, rows: Rows, scale: Scale, threads: int | None, *, borrowed: bool) -> bool:
        """Add rows, and return whether any were scattered. Borrowed rows are copied if they have to wait."""
        size, enough = len(rows.scores), sizes.waiting_rows(self.options, self.most_waiting)
        with self._adding:
            wide = self._admit(size if rows.masses is None else _row_count(rows), scale)
            if wide is not scale:
                rows = rows._replace(scores=wide.convert(rows.scores, scale))
            if size <= enough:
                self._waiting = self._waiting.adding(rows.copy() if borrowed else rows)
                if self._waiting.size <= enough:
                    return False
                rows = self._take_waiting()
        self._scatter(rows, wide, threads, 0, self.keep)
        return True

    def add_all(self, rows: Rows, scale: Scale, threads: int | None, group: int = 0) -> None:
        """Add the only rows that there will be, or all those of one group. They are known to fit the memory."""
        self.admit(len(rows.scores), scale)
        self._scatter(rows, scale, threads, group, partial(self.keep, tidies=False))

    def _take_waiting(self) -> Rows:
        rows, self._waiting = join_rows(self._waiting.batches), Waiting()
        return rows

    def claim(self, layout: Layout, size: int, expected: int = 0) -> tuple[Arena, int]:
        """See `Space.claim`."""
        self._space = space = self._space or Space(self.options.limit)
        return space.claim(layout, size, expected)

    def _scatter(
        self, rows: Rows, scale: Scale, threads: int | None, group: int, keep: Callable[[list[Pages]], None]
    ) -> None:
        size, lot_rows, fan_bits = len(rows.scores), sizes.lot_rows(self.options), sizes.fan_bits(self.options)

        def scatter_lot(lot: Lot) -> Pages:
            is_counted = lot.masses is not None and rows.masses is None
            return scatter(lot, partial(self.claim, expected=0 if is_counted else size), fan_bits)

        def scatter_part(part: slice) -> None:
            given = rows.take(part)
            own = count_ties(given) or given
            counters = list[Counter]()
            for stretch in slices(len(own.scores), lot_rows):
                checkpoint()
                with Scratch() as scratch:
                    lot = Lot.of_rows(own.take(stretch), scale, group, scratch)
                    self.outer_codes += lot.least, lot.most
                    counter = counters[-1] if counters and counters[-1].takes(lot) else Counter.for_lot(lot)
                    if counter is None:
                        lots = with_common_apart(lot, scratch) if lot.masses is None else [with_ties_counted(lot)]
                        keep(list(map(scatter_lot, lots)))
                    else:
                        counter.add_lot(lot)
                        if counter not in counters:
                            counters.append(counter)
            keep([counter.pages() for counter in counters])

        threads = threads or self.options.thread_count
        task_count = threads * -(-size // (threads * _LOTS_A_TASK * lot_rows))
        each(scatter_part, slices(size, max(-(-size // task_count), lot_rows // 2)), threads)

    def keep(self, pages: Sequence[Pages], *, tidies: bool = True) -> None:
        """Add pages, which may be shared with other stores."""
        nbytes = _nbytes(pages)
        with self._keeping:
            self._pages += tuple(pages)
            self._fresh_bytes, self._is_settled = self._fresh_bytes + nbytes, False
            # Tidying may copy all that is kept, so it waits until that has doubled.
            if tidies and self._fresh_bytes > min(max(sizes.FRESH, self._tidy_bytes), self.options.limit // 6):
                self.tidy(2 * self.options.limit // 5 - self.reserved)

    def tidy(self, allowance: int) -> None:
        """Bring the rows in memory within so many bytes. No other thread may keep pages meanwhile."""
        old = self._pages[: self._spilled.pages]
        on_disk, resident = _by_place(self._pages[len(old) :])
        self._pages, self._space = old, None
        moved, resident = _by_place(tidied(resident, self.options, allowance, self._spill_file, self._owner))
        on_disk += moved
        self._pages = (*old, *on_disk, *resident)
        self._spilled = Spilled(len(old) + len(on_disk), self._spilled.nbytes + _nbytes(on_disk))
        self._tidy_bytes, self._fresh_bytes = self._spilled.nbytes + _nbytes(resident), 0

    def _spill_file(self) -> SpillFile:
        if self._file is None or self._file.owner != os.getpid():
            self._file = SpillFile(self.options.spill_dir)
        return self._file

    def absorb(self, other: Stored) -> None:
        """Add the rows of another store, whose groups have the same ids as here."""
        if other.scale is None:
            return
        self.admit(other.rows - sum(map(_row_count, other.waiting.batches)), other.scale)
        for rows in other.waiting.batches:
            self.add(rows, other.scale, self.options.thread_count, borrowed=False)
        self.keep(other.pages)

    def rewrite(self, lots: Iterable[tuple[Callable[[], Rows], Scale]], change: Regroup) -> None:
        """Add lots of rows, changed, through the scatter again."""

        def add(lot: tuple[Callable[[], Rows], Scale]) -> None:
            read, scale = lot
            self.add(change(read()), scale, 1, borrowed=False)

        each(add, list(lots), self.options.thread_count)

    def settle(self, grouped: bool) -> None:
        """Bring pages that were made before wider scores came onto the wider scale."""
        if not self._is_settled and any(pages.scale is not self.scale for pages in self._pages):
            rows, narrow = self._rows, tuple(pages for pages in self._pages if pages.scale is not self.scale)
            self._pages = tuple(pages for pages in self._pages if pages.scale is self.scale)
            self._rows, self._spilled = 0, Spilled()  # These rows are counted already.
            self.rewrite(stored_lots(Stored(pages=narrow), self.options), (lambda own: own) if grouped else ungroup)
            self._rows = rows

    def flush(self) -> None:
        """Scatter the rows that wait."""
        if self._waiting.size:
            assert self.scale is not None
            self._scatter(self._take_waiting(), self.scale, None, 0, partial(self.keep, tidies=False))


def packed(stored: Stored, options: Options) -> Stored:
    """The same rows in as little room as is quick to reach, for a pickle."""
    store = Store(options, stored)
    store.tidy(allowance=2**62)
    stored = store.stored()
    waiting = Waiting().adding(join_rows(stored.waiting.batches)) if stored.waiting.size else Waiting()
    in_memory = sum([pages.sorted_bytes if pages.is_on_disk else pages.nbytes for pages in stored.pages])
    return stored._replace(waiting=waiting, tidy_bytes=0, fresh_bytes=in_memory, spilled=Spilled())


def _nbytes(several: Sequence[Pages]) -> int:
    return sum([pages.nbytes for pages in several])


def _by_place(several: Sequence[Pages]) -> tuple[list[Pages], list[Pages]]:
    """Those on disk, and those in memory."""
    return [pages for pages in several if pages.is_on_disk], [pages for pages in several if not pages.is_on_disk]


def _row_count(rows: Rows) -> int:
    masses = rows.masses
    if masses is None or (masses.dtype.kind == "f" and masses.shape[1] <= ROWS):
        return len(rows.scores)
    counts = masses[:, -1]
    return int(counts.sum()) if counts.sum(dtype=np.float64) < 2**62 else sum(map(int, counts))


def ungroup(rows: Rows) -> Rows:
    return rows._replace(groups=None)


def renumber_groups(ids: Array, rows: Rows) -> Rows:
    """The rows with `ids[group]` in place of each group."""
    return rows._replace(groups=ids[rows.groups])
