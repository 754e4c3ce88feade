"""The runs of an accumulator, kept within its memory limit.

A third of the limit is for runs and what each group needs, a third for rows being sorted, and a third for pieces.
"""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from .._base.types import Array
from .._options import Options
from . import sizes
from .block import Block, Rows, join_rows
from .pieces import Pieces
from .runs import Page, Run, compact
from .scale import Scale
from .sort import sort_rows, unsort
from .spill import SpillFile
from .threads import checkpoint, each, thread_count

_FEWEST_ROWS = 2048
"""However low the limit, work is done in steps of at least this many rows."""

_LONGEST_RUN = 1 << 24

_LARGE_RUN, _VAST_RUN = 1 << 19, 1 << 27
_MANY_SMALL_RUNS, _MANY_LARGE_RUNS = 16, 256
"""So many runs of one tier are merged. Large runs cost little to keep apart, and much to merge."""


def _tier(size: int) -> int:
    """Small runs are in one tier if their sizes are within a factor of 16. Larger ones have two tiers, below zero."""
    if size < _LARGE_RUN:
        return size.bit_length() // 4
    return -1 if size < _VAST_RUN else -2


def piece_size(options: Options, runs: int) -> int:
    """Pieces grow with the runs, so that each run's part of one stays worth fetching."""
    affordable = options.limit // (3 * 128 * thread_count(options.threads))
    return min(max(sizes.PIECE, min(runs, 64) * sizes.PIECE // 8 if runs > 8 else 0), max(affordable, _FEWEST_ROWS))


def batch_rows(options: Options, row_bytes: int) -> int:
    """The most rows to take through the checks and the sort at once."""
    return max(options.limit // (3 * 3 * row_bytes), _FEWEST_ROWS)


class Stored(NamedTuple):
    """The rows of a state. Nothing here changes: a `Store` takes one, adds to it, and gives back another."""

    scale: Scale | None = None
    """None until there are rows."""
    runs: tuple[Run, ...] = ()
    waiting: tuple[Rows, ...] = ()
    """Rows that are too few to be worth sorting yet."""
    waiting_rows: int = 0
    due: int = 0
    """At how many rows the waiting ones are sorted."""
    loose: int = 0
    """How many of the last waiting batches are small."""
    probed: int = 0
    """The size of the runs when they were last probed for repeated scores."""
    file: SpillFile | None = None

    @property
    def size(self) -> int:
        return self.waiting_rows + sum(run.size for run in self.runs)


NOTHING_STORED = Stored()


class Store:
    """Takes rows from several threads at once, sorts them into runs, and spills those that do not fit."""

    def __init__(self, options: Options, stored: Stored = NOTHING_STORED, *, tidies: bool = True) -> None:
        """Unless it `tidies`, runs are never merged or spilled, and the caller must keep them small."""
        self.options, self._tidies = options, tidies
        self.scale, self.runs, self._waiting, self._waiting_rows, self._due, self._loose, self._probed, self._file = (
            stored
        )
        self.reserved = 0
        """Bytes that group keys and their results need."""
        self._adding, self._keeping = threading.Lock(), threading.RLock()

    def stored(self) -> Stored:
        return Stored(
            self.scale, self.runs, self._waiting, self._waiting_rows, self._due, self._loose, self._probed, self._file
        )

    def _widen(self, scale: Scale) -> Scale:
        wide = scale if self.scale is None else self.scale.widen(scale)
        if self.scale is not None and wide is not self.scale:
            converted = (rows._replace(scores=wide.convert(rows.scores, self.scale)) for rows in self._waiting)
            self._waiting = tuple(converted)
        self.scale = wide
        return wide

    def add(self, rows: Rows, scale: Scale, threads: int | None, *, borrowed: bool) -> bool:
        """Add rows, and return whether that made a run. Borrowed rows are copied if they have to wait."""
        size = len(rows.scores)
        with self._adding:
            if scale is not self.scale:
                rows = rows._replace(scores=self._widen(scale).convert(rows.scores, scale))
            assert self.scale is not None
            scale, ready = self.scale, [rows]
            if size < sizes.RUN:
                self._wait(rows.copy() if borrowed else rows)
                self._due = self._due or self._run_rows(rows.nbytes // size)
                if self._waiting_rows < self._due:
                    return False
                ready = self._take_waiting()
        self._sort(ready, scale, threads, compacts=True)
        return True

    def add_all(self, rows: Rows, scale: Scale, threads: int | None) -> None:
        """Add the only rows that there will be. They need not wait for others, nor be made smaller."""
        self.scale = scale
        self._sort([rows], scale, threads, compacts=False)

    def _wait(self, rows: Rows) -> None:
        self._waiting += (rows,)
        self._waiting_rows += len(rows.scores)
        self._loose = self._loose + 1 if len(rows.scores) < 4096 else 0
        if self._loose == 256:  # Small arrays cost more than their rows.
            self._waiting, self._loose = (*self._waiting[:-256], join_rows(self._waiting[-256:])), 0

    def _take_waiting(self) -> list[Rows]:
        ready, self._waiting = list(self._waiting), ()
        self._waiting_rows = self._due = self._loose = 0
        return ready

    def _run_rows(self, row_bytes: int) -> int:
        """Runs grow with the data, so that there are few of them and the rows in waiting are few beside them."""
        wanted = min(max(sizes.RUN, sum([run.size for run in self.runs]) // 8), _LONGEST_RUN)
        return min(wanted, batch_rows(self.options, row_bytes * (thread_count(self.options.threads) + 1)))

    def _sort(self, ready: list[Rows], scale: Scale, threads: int | None, compacts: bool) -> None:
        rows = join_rows(ready)
        ready.clear()
        block = sort_rows(rows, scale, threads)
        del rows
        self.keep(Run(compact(block) if compacts else [Page(block)], scale))

    def keep(self, run: Run) -> None:
        """Add a run, which may be shared with other stores."""
        if run.scale is not self.scale:
            with self._adding:
                self._widen(run.scale)
        with self._keeping:
            self.runs += (run,)
            if self._tidies:
                if len(self.runs) >= 4:
                    self._tidy()
                self._spill()

    def join_runs(self, join: Callable[[Sequence[Run], Scale], Run]) -> None:
        """Put one run, on the widest scale so far, in the place of all."""
        with self._keeping:
            if self.runs and self.scale is not None:
                self.runs = (join(self.runs, self.scale),)

    def _spill(self) -> None:
        resident = [page for run in self.runs for page in run.pages if page.resident]
        if sum([page.nbytes for page in resident]) > self._allowance():
            self._move(resident)

    def _allowance(self) -> int:
        return self.options.limit // 3 - self.reserved

    def _move(self, pages: Sequence[Page]) -> None:
        if self._file is None or self._file.owner != os.getpid():
            self._file = SpillFile(self.options.spill_dir)
        for page in pages:
            checkpoint()
            page.move(self._file.write)

    def _tidy(self) -> None:
        """Merge runs when there are many of a size, or when scores repeat so much across them that it frees memory."""
        runs = [run for run in self.runs if run.scale is self.scale]
        size = sum(run.size for run in runs)
        if len(runs) >= 4 and size >= 2 * self._probed:
            if self._shrinks(runs):
                self._merge(runs)
            self._probed = sum(run.size for run in self.runs)
            return
        tiers = defaultdict(list)
        for run in runs:
            tiers[_tier(run.size)].append(run)
        for tier, alike in tiers.items():
            if len(alike) >= (_MANY_LARGE_RUNS if tier < 0 else _MANY_SMALL_RUNS):
                self._merge(alike)

    def _shrinks(self, runs: Sequence[Run]) -> bool:
        def measure(block: Block) -> tuple[int, int]:
            return block.nbytes, sum(page.nbytes for page in compact(block))

        pieces = _pieces_of(runs, self.options)
        found = [both for both in pieces.map(measure, which={len(pieces) * i // 6 for i in (1, 3, 5)}) if both]
        return 4 * sum(after for _, after in found) < sum(before for before, _ in found)

    def _merge(self, runs: Sequence[Run]) -> None:
        room = self._allowance() - sum(page.nbytes for run in self.runs for page in run.pages if page.resident)
        self._file, lock = None, threading.Lock()  # The old file goes with the old runs.

        def place(_: int, block: Block) -> list[Page]:
            nonlocal room
            pages = compact(block if block.keys.base is None else block.copy())
            with lock:
                room -= sum(page.nbytes for page in pages)
                if room < 0:
                    self._move(pages)
            return pages

        pages = [
            page
            for found in _pieces_of(runs, self.options).map(lambda block: block, then=place)
            for page in found or ()
        ]
        self.runs = (*(run for run in self.runs if run not in runs), Run(pages, runs[0].scale))

    def rewrite(self, runs: Sequence[Run], change: Callable[[Rows], Rows]) -> None:
        """Add the rows of some runs, changed, through the sort again."""
        size = min(piece_size(self.options, 1), sizes.PIECE)
        parts = ((run.scale, block) for run in runs for block in run.parts(size))

        def add(part: tuple[Scale, Block]) -> None:
            self.add(change(unsort(part[1], part[0])), part[0], 1, borrowed=True)

        each(add, parts, self.options.threads if sum(run.size for run in runs) > size else 1)

    def settle(self, grouped: bool) -> None:
        """Bring runs that were sorted before wider scores came onto the wider scale."""
        narrow = [run for run in self.runs if run.scale is not self.scale]
        if narrow:
            self.runs = tuple(run for run in self.runs if run.scale is self.scale)
            self.rewrite(narrow, (lambda rows: rows) if grouped else ungroup)

    def finish(self, is_final: bool = False) -> tuple[Run, ...]:
        """Every row so far, in runs. If it `is_final`, no rows will be added, so a single run is left as it is."""
        if self._waiting:
            assert self.scale is not None
            compacts = not is_final or bool(self.runs)
            self._sort(self._take_waiting(), self.scale, self.options.threads, compacts)
        return self.runs


def _pieces_of(runs: Sequence[Run], options: Options) -> Pieces:
    size = sizes.PIECE if len(runs) == 1 and runs[0].size <= _FEWEST_ROWS else piece_size(options, len(runs))
    return Pieces.of(runs, size, options.threads)


Regroup = Callable[[Rows], Rows]
"""Gives rows other groups."""


class SortedRows(NamedTuple):
    """All the rows of a result, in order, wherever they are held."""

    pieces: Pieces
    scale: Scale
    regrouped: Callable[[Regroup], Pieces]
    """Sorts the rows again, in other groups."""

    @classmethod
    def of_runs(cls, runs: Sequence[Run], scale: Scale, options: Options, reserved: int = 0) -> "SortedRows":
        return cls(_pieces_of(runs, options), scale, partial(regrouped, runs, options, reserved))


def regrouped(runs: Sequence[Run], options: Options, reserved: int, regroup: Regroup) -> Pieces:
    """The rows of some runs in other groups. The runs stay, and count against the memory limit."""
    store = Store(options)
    store.reserved = reserved + sum(page.nbytes for run in runs for page in run.pages if page.resident)
    store.rewrite(runs, regroup)
    return _pieces_of(store.finish(is_final=True), options)


def ungroup(rows: Rows) -> Rows:
    return rows._replace(groups=None)


def renumber_groups(ids: Array, rows: Rows) -> Rows:
    """The rows with `ids[group]` in place of each group."""
    return rows._replace(groups=ids[rows.groups])
