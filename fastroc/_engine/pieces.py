"""Pieces: ranges of keys that are each swept on their own, on threads or on a cluster."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Protocol

from .block import SQUARE, Block, Position, Rows, full_masses, join_blocks
from .scale import Scale
from .sort import unsort
from .sweep import BlockSums, block_totals
from .threads import each, slices

START: Position = (0, 0)
END: Position = (1 << 40, 0)

Task = tuple[int, Position, Position]
"""A piece's number and its range."""


class Piece(Protocol):
    """The rows in a range of positions."""

    scale: Scale
    size: int

    @property
    def first(self) -> Position:
        """No row comes before this."""

    @property
    def last(self) -> Position:
        """No row comes after this."""

    def sorted(self) -> Block: ...

    def grouped(self, use: Callable[[Block], Any]) -> Any:
        """Call `use` with a block whose keys may be in any order within a segment. It lasts for that call alone."""

    def totals(self, will_sort: bool) -> BlockSums:
        """As `block_totals`. If the piece `will_sort` anyway, that may as well be done now."""

    def between(self, low: Position, high: Position) -> Block | None: ...

    def lots(self, size: int) -> list[Callable[[], Rows]]:
        """Functions that each give about so many of the rows, with their groups."""


class SortedPiece:
    def __init__(self, block: Block, scale: Scale) -> None:
        self._block, self.scale, self.size = block, scale, len(block.keys)

    @cached_property
    def first(self) -> Position:
        return self._block.first

    @cached_property
    def last(self) -> Position:
        return self._block.last

    def sorted(self) -> Block:
        return self._block

    def grouped(self, use: Callable[[Block], Any]) -> Any:
        return use(self._block)

    def totals(self, will_sort: bool) -> BlockSums:
        return block_totals(self._block)

    def between(self, low: Position, high: Position) -> Block | None:
        return self._block.between(low, high)

    def lots(self, size: int) -> list[Callable[[], Rows]]:
        parts = [self._block.part(part.start, part.stop) for part in slices(self.size, size)]
        return [partial(unsort, part, self.scale) for part in parts]


class Holder(Protocol):
    """Where the rows are."""

    def map(
        self,
        function: Callable[..., Any],
        tasks: Sequence[Task],
        arguments: Callable[[int], tuple[Any, ...]],
        then: Callable[[int, Any], Any],
    ) -> list[Any]:
        """`then(i, function(piece, *arguments(i)))` for each task, or None where a range has no keys.

        `function` runs where the keys are. `then` runs in this process, on any thread and in any order.
        """


class LocalPieces:
    """Pieces that this process can read, in order."""

    def __init__(self, pieces: Sequence[Piece], threads: int) -> None:
        self.pieces, self.threads = pieces, threads

    def overlapping(self, low: Position, high: Position) -> Sequence[Piece]:
        start = bisect_left(self.pieces, low, key=lambda piece: piece.last)
        return self.pieces[start : bisect_left(self.pieces, high, start, key=lambda piece: piece.first)]

    def piece(self, low: Position, high: Position) -> Piece | None:
        """The rows from one position up to another. A range that is not one of the pieces is cut out of them."""
        found = self.pieces if low is START and high is END else self.overlapping(low, high)
        if len(found) == 1 and (found is self.pieces or (low <= found[0].first and found[0].last < high)):
            return found[0]
        blocks = [block for piece in found if (block := piece.between(low, high)) is not None]
        return SortedPiece(join_blocks(blocks), found[0].scale) if blocks else None

    def map(
        self,
        function: Callable[..., Any],
        tasks: Sequence[Task],
        arguments: Callable[[int], tuple[Any, ...]],
        then: Callable[[int, Any], Any],
    ) -> list[Any]:
        def visit(task: Task) -> Any:
            i, low, high = task
            piece = self.piece(low, high)
            return None if piece is None else then(i, function(piece, *arguments(i)))

        return [visit(tasks[0])] if len(tasks) == 1 else each(visit, tasks, self.threads)


@dataclass(slots=True)
class Pieces:
    """Piece i has the keys from `cuts[i]` up to `cuts[i + 1]`."""

    holder: Holder
    cuts: Sequence[Position]
    squared: bool = False
    """Whether to see the squares of the weights as the weights."""

    @classmethod
    def whole(cls, block: Block, scale: Scale) -> Pieces:
        return cls(LocalPieces([SortedPiece(block, scale)], 1), (START, END))

    @classmethod
    def of(cls, pieces: Sequence[Piece], threads: int) -> Pieces:
        return cls(LocalPieces(pieces, threads), [START, *(piece.first for piece in pieces[1:]), END])

    def __len__(self) -> int:
        return len(self.cuts) - 1

    def of_groups(self, groups: range) -> Pieces:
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


def _on_squares(function: Callable[..., Any], piece: Piece, *arguments: Any) -> Any:
    block = piece.sorted()
    assert block.masses is not None
    squares = block._replace(masses=full_masses(block.masses)[:, [SQUARE]].copy())
    return function(SortedPiece(squares, piece.scale), *arguments)
