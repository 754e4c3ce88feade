"""Sums across pieces, for every group at once.

Only the first and the last group of a piece can reach into other pieces. Their sums are combined here, in order and in
Python's exact integers. The groups between them are complete already, and are stored as arrays.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .._engine.pieces import Pieces
from .._engine.sweep import BlockSums


class PieceSums(NamedTuple):
    """Where a piece stands among the others."""

    first_group: int
    last_group: int
    before: list[Any] | None
    """The first group's sums over the earlier pieces, if it has rows in them."""
    after: list[Any]
    """The last group's sums up to the end of this piece."""
    points: int


def reduce_pieces(
    pieces: Pieces,
    sum_block: Callable[..., BlockSums],
    combine: Callable[[list[Any], list[Any]], list[Any]],
    store: Callable[[Any, Any], None],
    arguments: Callable[[int], tuple[Any, ...]] = lambda piece: (),
    which: Iterable[int] | None = None,
) -> dict[int, PieceSums]:
    """Sum every piece, or those in `which`. Returns where each piece that has rows stands, by its number.

    Args:
        sum_block: is called where the rows are, as `sum_block(block, *arguments(piece))`.
        combine: gives one group's sums from those of its earlier and its later rows.
        store: is called as `store(group, sums)` with each group's final sums. `group` is one id, and `sums` a list of
            numbers; or they are an array of ids, and an array for each sum.
    """

    def store_inner_groups(piece: int, found: BlockSums) -> tuple[int, dict[int, list[Any]], int]:
        groups, sums, points = found
        outer = {groups.item(0): sums[0].tolist()}
        if len(groups) > 1:
            outer[groups.item(-1)] = sums[-1].tolist()
        if len(groups) > 2:
            store(groups[1:-1], sums[1:-1].T)
        return piece, outer, points

    so_far: dict[int, list[Any]] = {}
    standings = {}
    for piece, outer, points in filter(None, pieces.map(sum_block, arguments, store_inner_groups, which)):
        first_group, last_group = min(outer), max(outer)
        before = so_far.get(first_group)
        if before is not None:
            outer[first_group] = combine(before, outer[first_group])
        so_far.update(outer)
        standings[piece] = PieceSums(first_group, last_group, before, outer[last_group], points)
    for group, sums in so_far.items():
        store(group, sums)
    return standings
