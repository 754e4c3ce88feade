"""The runs of an accumulator, kept within its memory limit.

A third of the limit is for runs and what each group needs, a third for rows being sorted, and a third for pieces.
"""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any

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


def piece_size(options: Options, runs: int) -> int:
    """Pieces grow with the runs, so that each run's part of one stays worth fetching."""
    affordable = options.limit // (3 * 128 * thread_count(options.threads))
    return min(max(sizes.PIECE, min(runs, 64) * sizes.PIECE // 8 if runs > 8 else 0), max(affordable, _FEWEST_ROWS))


def batch_rows(options: Options, row_bytes: int) -> int:
    """The most rows to take through the gate and the sort at once."""
    return max(options.limit // (3 * 3 * row_bytes), _FEWEST_ROWS)


class Store:
    """Threads may add at once. Lists are replaced or appended to, never changed, so that `mark` can put them back."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.scale: Scale | None = None
        self.runs: list[Run] = []
        self.reserved = 0
        """Bytes that group keys and their results need."""
        self._waiting: list[Rows] = []
        self._waiting_rows = self._due = self._loose = self._probed = 0
        self._file: SpillFile | None = None
        self._adding, self._keeping = threading.Lock(), threading.RLock()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_file": None, "_adding": None, "_keeping": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _adding=threading.Lock(), _keeping=threading.RLock())

    def __len__(self) -> int:
        return self._waiting_rows + sum(run.size for run in self.runs)

    def mark(self) -> Callable[[], None]:
        """A function that takes back whatever is added from now on."""
        state, waiting = vars(self).copy(), len(self._waiting)

        def take_back() -> None:
            vars(self).update(state, _waiting=state["_waiting"][:waiting])

        return take_back

    def copy(self) -> "Store":
        twin = copy(self)
        twin._waiting = list(self._waiting)
        return twin

    def _widen(self, scale: Scale) -> Scale:
        wide = scale if self.scale is None else self.scale.widen(scale)
        if self.scale is not None and wide is not self.scale:
            self._waiting = [rows._replace(scores=wide.convert(rows.scores, self.scale)) for rows in self._waiting]
        self.scale = wide
        return wide

    def add(self, rows: Rows, scale: Scale, threads: int | None, *, own: bool = False, only: bool = False) -> None:
        """Add rows, copying them unless they are the store's `own`. If they are the `only` rows, no more follow."""
        size = len(rows.scores)
        with self._adding:
            if scale is not self.scale:
                rows = rows._replace(scores=self._widen(scale).convert(rows.scores, scale))
            assert self.scale is not None
            scale, ready = self.scale, [rows]
            if not only and size < sizes.RUN:
                self._wait(rows if own else rows.copy())
                self._due = self._due or self._run_rows(rows.nbytes // size)
                if self._waiting_rows < self._due:
                    return
                ready = self._take_waiting()
        self._sort(ready, scale, threads, only)

    def _wait(self, rows: Rows) -> None:
        self._waiting.append(rows)
        self._waiting_rows += len(rows.scores)
        self._loose = self._loose + 1 if len(rows.scores) < 4096 else 0
        if self._loose == 256:  # Small arrays cost more than their rows.
            self._waiting, self._loose = [*self._waiting[:-256], join_rows(self._waiting[-256:])], 0

    def _take_waiting(self) -> list[Rows]:
        # A mark may hold the list, so the caller gets one that it may empty.
        ready, self._waiting = list(self._waiting), []
        self._waiting_rows = self._due = self._loose = 0
        return ready

    def _run_rows(self, row_bytes: int) -> int:
        """Runs grow with the data, so that there are few of them and the rows in waiting are few beside them."""
        wanted = min(max(sizes.RUN, sum([run.size for run in self.runs]) // 8), _LONGEST_RUN)
        return min(wanted, batch_rows(self.options, row_bytes * (thread_count(self.options.threads) + 1)))

    def _sort(self, ready: list[Rows], scale: Scale, threads: int | None, only: bool) -> None:
        rows = join_rows(ready)
        ready.clear()
        block = sort_rows(rows, scale, threads)
        del rows
        self.keep(Run([Page(block)] if only else compact(block), scale))

    def keep(self, run: Run) -> None:
        """Add a run, which may be shared with other stores."""
        if run.scale is not self.scale:
            with self._adding:
                self._widen(run.scale)
        with self._keeping:
            self.runs = [*self.runs, run]
            if len(self.runs) >= 4:
                self._tidy()
            self.spill()

    def spill(self) -> None:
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
            tiers[run.size.bit_length() // 4 if run.size < 1 << 19 else -(run.size.bit_length() // 28) - 1].append(run)
        for tier, alike in tiers.items():
            if len(alike) >= (256 if tier < 0 else 16):
                self._merge(alike)

    def _pieces(self, runs: Sequence[Run]) -> Pieces:
        size = sizes.PIECE if len(runs) == 1 and runs[0].size <= _FEWEST_ROWS else piece_size(self.options, len(runs))
        return Pieces.of(runs, size, self.options.threads)

    def _shrinks(self, runs: Sequence[Run]) -> bool:
        def measure(block: Block) -> tuple[int, int]:
            return block.nbytes, sum(page.nbytes for page in compact(block))

        pieces = self._pieces(runs)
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

        pages = [page for found in self._pieces(runs).map(lambda block: block, then=place) for page in found or ()]
        self.runs = [*(run for run in self.runs if run not in runs), Run(pages, runs[0].scale)]

    def rewrite(self, runs: Sequence[Run], change: Callable[[Rows], Rows]) -> None:
        """Add the rows of some runs, changed, through the sort again."""
        size = min(piece_size(self.options, 1), sizes.PIECE)
        parts = ((run.scale, block) for run in runs for block in run.parts(size))

        def add(part: tuple[Scale, Block]) -> None:
            self.add(change(unsort(part[1], part[0])), part[0], 1)

        each(add, parts, self.options.threads if sum(run.size for run in runs) > size else 1)

    def settle(self, grouped: bool) -> None:
        """Bring runs that were sorted before wider scores came onto the wider scale."""
        narrow = [run for run in self.runs if run.scale is not self.scale]
        if narrow:
            self.runs = [run for run in self.runs if run.scale is self.scale]
            self.rewrite(narrow, (lambda rows: rows) if grouped else ungroup)

    def finish(self, last: bool = False) -> list[Run]:
        """Every row so far, in runs. After the `last` call nothing is added."""
        if self._waiting:
            assert self.scale is not None
            self._sort(self._take_waiting(), self.scale, self.options.threads, last and not self.runs)
        return self.runs

    def pieces(self, last: bool = False) -> Pieces:
        return self._pieces(self.finish(last))


def ungroup(rows: Rows) -> Rows:
    return rows._replace(groups=None)
