"""Sums across pieces, for every group at once.

Only the groups at the two edges of a piece can reach into other pieces. Their sums are combined here, in order and in
Python's exact integers. The groups between them are complete already, and are written as arrays.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .._engine.pieces import Pieces
from .._engine.sweep import BlockSums


class PiecePosition(NamedTuple):
    """Which groups a piece has, and how far into the first and the last of them it lies."""

    first_group: int
    last_group: int
    before: list[Any] | None
    """The first group's sums over the earlier pieces, if it has rows in them."""
    after: list[Any]
    """The last group's sums up to the end of this piece."""
    points: int | None


def reduce_pieces(
    pieces: Pieces,
    sum_piece: Callable[..., BlockSums],
    combine: Callable[[list[Any], list[Any]], list[Any]],
    write_sums: Callable[[Any, Any], None],
    arguments: Callable[[int], tuple[Any, ...]] = lambda piece: (),
    which: Iterable[int] | None = None,
) -> dict[int, PiecePosition]:
    """Sum every piece, or those in `which`. Returns the position of each piece that has rows, by its number.

    Args:
        sum_piece: is called where the rows are, as `sum_piece(rows, *arguments(piece))`.
        combine: gives one group's sums from those of its earlier and its later rows.
        write_sums: is called as `write_sums(group, sums)` with each group's final sums. `group` is one id, and `sums` a
            list of numbers; or they are an array of ids, and an array for each sum.
    """
    edge_sums_by_piece: dict[int, dict[int, list[Any]]] = {}
    points_by_piece = {}

    def take_sums(piece: int, found: BlockSums) -> None:
        groups, sums, points_by_piece[piece] = found
        edge_sums = edge_sums_by_piece[piece] = {groups.item(0): sums[0].tolist()}
        if len(groups) > 1:
            edge_sums[groups.item(-1)] = sums[-1].tolist()
        if len(groups) > 2:
            write_sums(groups[1:-1], sums[1:-1].T)

    pieces.map(sum_piece, arguments, take_sums, which)  # In any order, and perhaps on threads.

    so_far: dict[int, list[Any]] = {}
    positions = {}
    for piece in sorted(edge_sums_by_piece):
        edge_sums = edge_sums_by_piece[piece]
        first_group, last_group = min(edge_sums), max(edge_sums)
        before = so_far.get(first_group)
        if before is not None:
            edge_sums[first_group] = combine(before, edge_sums[first_group])
        so_far.update(edge_sums)
        positions[piece] = PiecePosition(first_group, last_group, before, edge_sums[last_group], points_by_piece[piece])
    for group, sums in so_far.items():
        write_sums(group, sums)
    return positions
