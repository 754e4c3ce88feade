"""All the rows of a result, in order."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from .._options import Options
from . import sizes
from .block import Block, Rows, join_blocks, join_rows
from .dividing import divide
from .pieces import Piece, Pieces, SortedPiece
from .scale import Scale
from .sort import sort_rows
from .store import Regroup, Store
from .stored import Stored
from .threads import each


class OrderedRows(NamedTuple):
    """Rows in pieces, wherever they are held."""

    pieces: Pieces
    scale: Scale
    regrouped: Callable[[Regroup], Pieces]
    """Scatters the rows again, in other groups."""

    @classmethod
    def of_stored(cls, stored: Stored, options: Options, reserved: int = 0) -> OrderedRows:
        """`reserved` is the memory that group keys and their results need."""
        pieces = pieces_of(stored, options, reserved)
        return cls.of_pieces(pieces, options, reserved + stored.tidy_bytes + stored.fresh_bytes)

    @classmethod
    def of_pieces(cls, pieces: Sequence[Piece], options: Options, reserved: int = 0) -> OrderedRows:
        threads = options.thread_count if len(pieces) > 1 else 1
        return cls(Pieces.of(pieces, threads), pieces[0].scale, partial(regrouped, pieces, options, reserved))


def pieces_of(stored: Stored, options: Options, reserved: int = 0) -> Sequence[Piece]:
    if stored.scale is None:
        return []
    if not stored.pages and stored.waiting.size <= sizes.SMALL:
        batches = stored.waiting.batches
        return [SortedPiece(sort_rows(join_rows(batches), stored.scale), stored.scale)] if batches else []
    store, allowance = Store(options, stored), 3 * options.limit // 5 - reserved
    store.flush()
    if store.stored().nbytes > allowance:
        store.tidy(allowance)
    stored = store.stored()
    return divide(stored.pages, options, allowance - stored.nbytes)


def rewritten(pieces: Sequence[Piece], options: Options, reserved: int, regroup: Regroup) -> Stored:
    store = Store(options)
    store.reserved = reserved
    store.rewrite([(lot, piece.scale) for piece in pieces for lot in piece.lots(sizes.lot_rows(options))], regroup)
    return store.stored()


def regrouped(pieces: Sequence[Piece], options: Options, reserved: int, regroup: Regroup) -> Pieces:
    """The rows of some pieces in other groups. The pieces stay, and their memory is part of `reserved`."""
    return OrderedRows.of_stored(rewritten(pieces, options, reserved, regroup), options, reserved).pieces


def sort_all(rows: Rows, scale: Scale, options: Options) -> Block:
    """Any number of rows as one block, in memory."""
    if len(rows.scores) <= sizes.SMALL:
        return sort_rows(rows, scale)
    store = Store(options)
    store.add_all(rows, scale, None)
    pieces = divide(store.stored().pages, options, free_bytes=2**62)
    return join_blocks(each(lambda piece: piece.sorted(), pieces, options.thread_count))
