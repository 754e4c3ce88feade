"""Pieces: ranges of keys across all runs, each merged and swept on its own, on threads or on a cluster."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from .._base.types import Array
from .block import SQUARE, Block, Position, changes, full_masses
from .runs import Run
from .sort import merge
from .threads import each

START: Position = (0, 0)
END: Position = (1 << 40, 0)

Task = tuple[int, Position, Position]
"""A piece's number and its range."""

Sample = tuple[Array, Array, Array]


class Holder(Protocol):
    """Where the runs are."""

    def map(
        self,
        function: Callable[..., Any],
        tasks: Sequence[Task],
        arguments: Callable[[int], tuple[Any, ...]],
        then: Callable[[int, Any], Any],
    ) -> list[Any]:
        """`then(i, function(block, *arguments(i)))` for each task, or None where a range has no keys.

        `function` runs where the keys are. `then` runs in this process, on any thread and in any order.
        """


class LocalRuns:
    """Runs that this process can read."""

    def __init__(self, runs: Sequence[Run], threads: int | None) -> None:
        self.runs, self.threads = runs, threads

    def block(self, low: Position, high: Position) -> Block | None:
        blocks = [block for run in self.runs for block in run.between(low, high)]
        return merge(blocks) if blocks else None

    def map(
        self,
        function: Callable[..., Any],
        tasks: Sequence[Task],
        arguments: Callable[[int], tuple[Any, ...]],
        then: Callable[[int, Any], Any],
    ) -> list[Any]:
        def visit(task: Task) -> Any:
            i, low, high = task
            block = self.block(low, high)
            return None if block is None else then(i, function(block, *arguments(i)))

        return [visit(tasks[0])] if len(tasks) == 1 else each(visit, tasks, self.threads)


def sample_runs(runs: Sequence[Run], stride: int) -> list[Sample]:
    return [page.sample(stride) for run in runs for page in run.pages]


def choose_cuts(samples: Sequence[Sample], size: int) -> list[Position]:
    """Positions that cut the sampled keys into ranges of about `size`."""
    segments, keys, counts = (np.concatenate(column) for column in zip(*samples, strict=True))
    order = np.lexsort((keys, segments))
    at = order[changes((np.cumsum(counts[order]) - counts[order]) // size)][1:]
    # A piece of one segment merges fastest, so ungrouped data is also cut between its two.
    return sorted({START, (1, 0), END, *zip(segments[at].tolist(), keys[at].tolist(), strict=True)})


@dataclass(slots=True)
class Pieces:
    """Piece i has the keys from `cuts[i]` up to `cuts[i + 1]`."""

    holder: Holder
    cuts: Sequence[Position]
    squared: bool = False
    """Whether to see the squares of the weights as the weights."""

    @classmethod
    def whole(cls, runs: Sequence[Run]) -> "Pieces":
        return cls(LocalRuns(runs, 1), (START, END))

    @classmethod
    def of(cls, runs: Sequence[Run], size: int, threads: int | None) -> "Pieces":
        if sum([run.size for run in runs]) <= size:
            return cls.whole(runs)
        cuts = choose_cuts(sample_runs(runs, max(size // (4 * len(runs)), 1)), size)
        if len(runs) == 1 and runs[0].size > len(runs[0].pages) * size // 8:  # A piece within one page needs no copy.
            cuts = sorted({*cuts, *(page.first for page in runs[0].pages[1:])})
        return cls(LocalRuns(runs, threads), cuts)

    def __len__(self) -> int:
        return len(self.cuts) - 1

    def of_groups(self, groups: range) -> "Pieces":
        """The pieces of some neighbouring groups alone."""
        low, high = (2 * groups.start, 0), (2 * groups.stop, 0)
        inner_cuts = self.cuts[bisect_right(self.cuts, low) : bisect_left(self.cuts, high)]
        return Pieces(self.holder, [low, *inner_cuts, high], self.squared)

    def map(
        self,
        function: Callable[..., Any],
        arguments: Callable[[int], tuple[Any, ...]] = lambda _: (),
        then: Callable[[int, Any], Any] = lambda _, result: result,
        which: Iterable[int] | None = None,
    ) -> list[Any]:
        """See `Holder.map`. `which` are the pieces to visit, if not all."""
        cuts = self.cuts
        tasks = [(i, cuts[i], cuts[i + 1]) for i in (range(len(cuts) - 1) if which is None else which)]
        return self.holder.map(partial(_on_squares, function) if self.squared else function, tasks, arguments, then)


def _on_squares(function: Callable[..., Any], block: Block, *arguments: Any) -> Any:
    assert block.masses is not None
    return function(block._replace(masses=full_masses(block.masses)[:, [SQUARE]].copy()), *arguments)
