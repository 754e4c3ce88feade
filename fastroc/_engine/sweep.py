"""What one block yields when it is swept: sums, details or points."""

from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array
from . import sizes
from .block import ROWS, Block, changes, collapse
from .sweep_kernels import GAP, NEGATIVES, POSITIVES, PRECISION, RIGHT, SQUARES_POSITIVES, WRONG, sweep

Carry = tuple[Any, Any]
"""The tp and fp of a block's first group, before the block."""

_COUNTS = np.dtype(np.int64)
_NO_WHOLES = np.zeros((1, 3))


class Points(NamedTuple):
    """Cumulative counts. A point before the first key, with that key's code, and then one for each tie."""

    codes: Array
    tp: Array
    fp: Array


class BlockSums(NamedTuple):
    """What a block adds to each of its groups."""

    groups: Array
    sums: Array
    """A row for each group."""
    points: int | None = None
    """How many distinct scores the block has, if they were counted."""


def _tile(block: Block, rows: int = 2) -> Array:
    return np.empty(
        (rows, sizes.TILE + 2),
        _COUNTS if block.masses is None or block.masses.dtype.kind != "f" else block.masses.dtype,
    )


def _sum(block: Block, groups: int) -> tuple[Array, int]:
    tile = _tile(block)
    sums = np.empty((groups, 4), tile.dtype)
    return sums, sweep(*block, tile, sums, None, None, None, None, None, None)


def block_auc(block: Block) -> float:
    """The AUC of a block that is one whole group, of fewer than 2**31 rows."""
    _, _, right, wrong = _sum(block, 1)[0].tolist()[0]
    return right / (right + wrong) if right + wrong else np.nan


def block_average_precision(block: Block) -> float:
    """The same for the average precision, which needs no totals beforehand."""
    tile, details = _tile(block), np.zeros((1, GAP + 1))
    sweep(*block, tile, None, np.zeros(2, tile.dtype), _NO_WHOLES, details, None, None, None)
    found = details.tolist()[0]
    positives = found[SQUARES_POSITIVES]
    return min(found[PRECISION] / positives, 1.0) if positives else np.nan


def block_totals(block: Block) -> BlockSums:
    """The `sums` of the sweep. Where rows have weights, a fifth column has the number of rows."""
    groups = block.groups()
    sums, count = _sum(block, len(groups))
    if block.masses is not None and block.masses.dtype.kind == "f":
        starts = block.offsets[:-1][changes(block.segments >> 1)]
        collapsed = block.masses.shape[1] > ROWS
        rows = np.add.reduceat(block.masses[:, ROWS], starts) if collapsed else np.diff(starts, append=len(block.keys))
        sums = np.column_stack([sums, rows])
    elif (block.masses is not None or len(block.keys) >> 31) and sums[:, :RIGHT].sum(axis=1).max() >> 31:
        sums = _sum_exactly(block, sums)
    return BlockSums(groups, sums, count)


def _sum_exactly(block: Block, sums: Array) -> Array:
    """Count again, in Python's integers, the pairs of groups that have too many rows for the kernel."""
    exact = sums.astype(object)
    for i in np.flatnonzero((sums[:, POSITIVES] + sums[:, NEGATIVES]) >> 31):
        segment = 2 * int(block.groups()[i])
        points = block_points(block.part(block.before((segment, 0)), block.before((segment + 2, 0))), (0, 0))
        tp, fp = points.tp.astype(object), points.fp.astype(object)
        right = (np.diff(fp) * (tp[1:] + tp[:-1])).sum()
        exact[i, RIGHT], exact[i, WRONG] = right, 2 * tp[-1] * fp[-1] - right
    return exact


def block_details(block: Block, carry: Carry, wholes: Array, sampling: bool, rates: bool) -> BlockSums:
    """The block's groups and their details.

    `wholes` has 1 / positives, 1 / negatives and the AUC of every group from the block's first to its last, with 0 for
    the undefined. Unless `sampling`, a weight of two counts as two rows, whose squares add up to two.
    Without `rates`, only the variance's details are found.
    """
    if block.masses is None and len(block.keys) >> 30:  # One vast tie, and too many bare keys for the kernel.
        block = collapse(block)
    groups = block.groups()
    tile, details = _tile(block, 4 if sampling else 2), np.zeros((len(groups), GAP + 1 if rates else PRECISION))
    if len(wholes) > len(groups):
        wholes = wholes[groups - groups[0]]
    sweep(*block, tile, None, np.array(carry, tile.dtype), wholes, details, None, None, None)
    return BlockSums(groups, details)


def block_points(block: Block, carry: Carry) -> Points:
    """The points of a block of one group."""
    assert block.segments[0] >> 1 == block.segments[-1] >> 1
    tile, most = _tile(block), len(block.keys) + 1
    points, codes = np.empty((2, most), tile.dtype), np.empty(most, block.keys.dtype)
    ends = np.empty(tile.shape[1], codes.dtype)
    count = 1 + sweep(*block, tile, None, np.array(carry, tile.dtype), None, None, points, ends, codes)
    codes[0] = codes[1]
    return Points(codes[:count], points[0, :count], points[1, :count])
