"""The way back to rows: a value for each sorted key, handed to the row that the key came from.

Every step from rows to sorted pieces is a stable move of known rows, so it can be run backwards. Each reads or writes
whole pages and works within one lot or piece, so no step jumps about in all the rows.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array
from .._options import Options
from . import sizes
from .arena import Space
from .block import Block, Rows
from .dividing import buckets_of_pieces
from .pages import Buckets, Pages, copy_rows
from .pieces import Pieces, SortedPiece
from .scale import Scale
from .scatter import Lot, scatter
from .scatter_kernels import move_masses, take_values
from .scattered_piece import sort_buckets
from .scratch import Room, Scratch
from .sort import sort_with_order, with_own_masses
from .threads import each, slices


class _Move(NamedTuple):
    """One lot's scatter, or one piece's sort."""

    source: Pages | slice
    """Pages that were gathered, or some of the caller's rows."""
    places: Array
    """For a scatter, where each row went. For a sort, which row is at each place."""
    target: Pages | None = None


class TracedRows:
    """Rows in sorted pieces, in memory, that remember where each came from."""

    def __init__(self, rows: Rows, scale: Scale, options: Options) -> None:
        self.size, self._threads = len(rows.scores), options.thread_count
        self._rounds: list[list[_Move]] = []
        if self.size <= sizes.SMALL:
            block, order = sort_with_order(rows, scale)
            sorts = [(block, _Move(slice(None), order))]
        else:
            sorts = self._scatter_and_sort(rows, scale, options)
        self.blocks, self._sorts = [block for block, _ in sorts], [move for _, move in sorts]
        self.pieces = Pieces.of([SortedPiece(block, scale) for block in self.blocks], self._threads)

    def _scatter_and_sort(self, rows: Rows, scale: Scale, options: Options) -> list[tuple[Block, _Move]]:
        space, room = Space(options.limit), Room(np.empty(self.size * (12 + scale.key_dtype.itemsize), np.uint8))

        def move(task: tuple[Pages | slice, int]) -> _Move:
            source, fan_bits = task
            with Scratch() as scratch:
                is_first = isinstance(source, slice)
                lot = Lot.of_rows(rows.take(source), scale, 0, scratch) if is_first else Lot.of_pages(source, scratch)  # type: ignore[arg-type]
                places = room.empty(len(lot.codes), np.uint32)
                pages = scatter(lot, lambda layout, size: space.claim(layout, size, self.size), fan_bits, places=places)
            return _Move(source, places, pages)

        def scatter_all(tasks: list[Any]) -> list[Pages]:
            self._rounds.append(each(move, tasks, self._threads))
            return [own.target for own in self._rounds[-1] if own.target is not None]

        def sort(buckets: Buckets) -> tuple[Block, _Move]:
            gathered = buckets.pages.gather(room)
            numbers = room.empty(len(gathered.keys), np.uint32)
            numbers[:] = np.arange(len(numbers), dtype=np.uint32)
            segment = scale.position_of(int(buckets.low[0]), buckets.pages.group)[0]
            block = sort_buckets(gathered._replace(masses=numbers[:, None]), buckets, segment)
            block, order = with_own_masses(block, gathered.masses)
            return block, _Move(buckets.pages, order)

        pages = scatter_all([(part, sizes.FAN_BITS) for part in slices(self.size, sizes.lot_rows(options))])
        parts = buckets_of_pieces(pages, options, sizes.PIECE, scatter_all, may_count=False)
        return each(sort, [buckets for buckets, _ in parts], self._threads)

    def to_rows(self, values_of: Callable[[int, Block, Array], None], out: Array) -> None:
        """Write each row's value. `values_of(piece, block, values)` writes one for each key of a piece."""
        arenas = {id(arena): arena for moves in self._rounds for move in moves for arena in _target(move).arenas}
        beside = {identity: np.empty(len(arena[0]), out.dtype) for identity, arena in arenas.items()}

        def hand_back(source: Pages | slice, values: Array) -> None:
            if isinstance(source, slice):
                out[source] = values
                return
            starts = source.size.cumsum() - source.size
            for arena, own in source.by_arena():
                copy_rows(values, starts[own], source.size[own], beside[id(arena)], source.start[own])

        def undo_sort(piece: int) -> None:
            source, places, _ = self._sorts[piece]
            with Scratch() as scratch:
                in_order, values = scratch.empty(len(places), out.dtype), scratch.empty(len(places), out.dtype)
                values_of(piece, self.blocks[piece], in_order)
                move_masses(in_order[:, None], places, values[:, None])
                hand_back(source, values)

        def undo_scatter(move: _Move) -> None:
            target = _target(move)
            with Scratch() as scratch:
                values = scratch.empty(len(move.places), out.dtype)
                take_values(beside[id(target.arenas[0])][target.start[0] :], move.places, values)
                hand_back(move.source, values)

        each(undo_sort, range(len(self.blocks)), self._threads)
        for moves in reversed(self._rounds):
            each(undo_scatter, moves, self._threads)


def _target(move: _Move) -> Pages:
    assert move.target is not None
    return move.target
