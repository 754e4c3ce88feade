"""Sums of a function of each row, such as a loss. They need the rows of a group together, but in no order."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .._base.types import Array
from .._engine import sizes
from .._engine.block import ROWS, WEIGHT, Block, changes, full_masses
from .._engine.pieces import Piece
from .._engine.row_kernels import decode_floats
from .._engine.scale import Scale
from .._engine.scratch import Scratch
from .._engine.sweep import BlockSums


class ScoredRows(NamedTuple):
    """Some rows, as a function of `Sums.mean_of` is given them. The scores are its own, to change in place."""

    scores: Array
    is_positive: Array
    lower: bool
    """Whether low scores point to the positive class."""
    are_alike: bool
    """Whether they have one group and no masses. The function may then give fewer values, with the same sum."""


RowFunction = Callable[[ScoredRows], Array]
"""Gives a float for each row. It may run on a cluster, so it must pickle."""


def sum_over_piece(function: RowFunction, by_weight: bool, piece: Piece) -> BlockSums:
    """For each group: the sum of the function, and that of the weights or of the rows."""
    sums: BlockSums = piece.grouped(partial(_sum_over_block, function, by_weight, piece.scale))
    return sums


def _sum_over_block(function: RowFunction, by_weight: bool, scale: Scale, block: Block) -> BlockSums:
    groups = block.groups()
    are_alike = len(groups) == 1 and block.masses is None
    with Scratch() as scratch:
        rows = ScoredRows(*_scores_and_labels(block, scale, scratch), scale.lower, are_alike)
        values = np.asarray(function(rows), np.float64)
        if are_alike:
            return BlockSums(groups, np.array([[values.sum(), len(block.keys)]]))
        starts = block.offsets[:-1][changes(block.segments >> 1)]
        if block.masses is None:
            totals = np.diff(starts, append=len(values))
        else:
            counts_rows = block.masses.dtype.kind == "f" and not by_weight
            masses = full_masses(block.masses)[:, ROWS] if counts_rows else block.masses[:, WEIGHT]
            values *= masses
            totals = np.add.reduceat(masses, starts)
        return BlockSums(groups, np.column_stack([np.add.reduceat(values, starts), totals]))


def _scores_and_labels(block: Block, scale: Scale, scratch: Scratch) -> tuple[Array, Array]:
    if scale.dtype.kind != "f" or len(block.segments) > 1:
        return scale.floats(block.codes()), (block.keys & 1).astype(bool)
    scores, labels = scratch.empty(len(block.keys), np.float64), scratch.empty(len(block.keys), bool)
    _, bias, flip = scale.rule.tolist()
    mask, tile = scale.code_at((int(block.segments[0]), 0)) ^ flip ^ bias, np.empty(sizes.TILE, scale.key_dtype)
    decode_floats(block.keys, np.uint64(mask), tile, tile.view(scale.dtype), scores, labels)
    return scores, labels
