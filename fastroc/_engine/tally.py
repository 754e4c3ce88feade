"""Sums across pieces.

Only a piece's first and last group can reach into other pieces. Those are added up here, in Python's exact integers;
the groups between them are whole already, and go to the caller as arrays.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array
from .pieces import Pieces
from .sweep import Carry, Sums, block_details, block_sums
from .sweep_kernels import GAP, SPREAD_NEGATIVES, SPREAD_POSITIVES, SQUARES_NEGATIVES, SQUARES_POSITIVES


class Totals(NamedTuple):
    """A group's sums. See `sweep_kernels` for `right` and `wrong`."""

    positives: Any = 0
    negatives: Any = 0
    right: Any = 0
    wrong: Any = 0
    rows: int = 0

    @property
    def auc(self) -> float:
        pairs = self.right + self.wrong
        return self.right / pairs if pairs else np.nan


class Share(NamedTuple):
    """What a piece with keys holds."""

    first_group: int
    last_group: int
    before: Carry
    after: Carry
    """The last group's tp and fp at the end of the piece."""
    points: int


class Tally(NamedTuple):
    totals: dict[int, Totals]
    """Of each group that is the first or last of a piece."""
    shares: dict[int, Share]
    """Of each piece that has keys, in order."""


def tally(pieces: Pieces, inner: Callable[[Array, Array, Array | None], None] | None = None) -> Tally:
    """Sweep every piece. `inner(groups, sums, rows)` is given the groups that are inside one."""

    def ends(_: int, piece: Sums) -> tuple[list[tuple[int, list[Any], Any]], int]:
        groups, sums, rows, points = piece
        if inner is not None and len(groups) > 2:
            inner(groups[1:-1], sums[1:-1], None if rows is None else rows[1:-1])
        outer = (0, -1) if len(groups) > 1 else (0,)
        return [(int(groups[i]), sums[i].tolist(), None if rows is None else rows[i]) for i in outer], points

    totals: dict[int, Totals] = {}
    shares = {}
    for i, found in enumerate(pieces.map(block_sums, then=ends)):
        if found is None:
            continue
        outer, points = found
        before = totals.get(outer[0][0], (0, 0))[:2]
        for group, (positives, negatives, right, wrong), rows in outer:
            tp, fp, right_before, wrong_before, rows_before = totals.get(group, (0, 0, 0, 0, 0))
            totals[group] = Totals(
                tp + positives,
                fp + negatives,
                right_before + right + 2 * tp * negatives,
                wrong_before + wrong + 2 * fp * positives,
                rows_before + (positives + negatives if rows is None else int(rows)),
            )
        shares[i] = Share(outer[0][0], group, before, totals[group][:2], points)
    return Tally(totals, shares)


def wholes(positives: Array, negatives: Array, auc: Array) -> Array:
    """What the sweep must know of whole groups to find their details."""
    table = np.zeros((len(auc), 3))
    np.divide(1.0, positives, out=table[:, 0], where=positives > 0)
    np.divide(1.0, negatives, out=table[:, 1], where=negatives > 0)
    np.fmax(auc, 0.0, out=table[:, 2])
    return table


def details(
    pieces: Pieces,
    shares: dict[int, Share],
    wholes_of: Callable[[slice], Array],
    sampling: bool,
    rates: bool,
    inner: Callable[[Array, Array], None] | None = None,
) -> dict[int, Array]:
    """Sweep every piece again, knowing the totals. Returns the details of the groups that `inner` is not given."""

    def arguments(i: int) -> tuple[Any, ...]:
        return shares[i].before, wholes_of(slice(shares[i].first_group, shares[i].last_group + 1)), sampling, rates

    def ends(_: int, piece: tuple[Array, Array]) -> dict[int, Array]:
        groups, found = piece
        if inner is not None and len(groups) > 2:
            inner(groups[1:-1], found[1:-1])
        return {int(groups[i]): found[i].copy() for i in (0, -1)}

    joined: dict[int, Array] = {}
    for outer in pieces.map(block_details, arguments, ends, shares):
        for group, found in outer.items():
            if group in joined:
                found[:GAP] += joined[group][:GAP]
                found[GAP:] = np.maximum(found[GAP:], joined[group][GAP:])
            joined[group] = found
    return joined


def delong(positives: Any, negatives: Any, found: Array) -> tuple[Any, Any, Any]:
    """DeLong's variance of the AUC, and the effective number of rows in each class, from totals and details."""
    variance, sizes = 0.0, []
    with np.errstate(divide="ignore", invalid="ignore"):
        for mass, spread, squares in (
            (1.0 * np.asarray(positives), found[..., SPREAD_POSITIVES], found[..., SQUARES_POSITIVES]),
            (1.0 * np.asarray(negatives), found[..., SPREAD_NEGATIVES], found[..., SQUARES_NEGATIVES]),
        ):
            sizes.append(mass * mass / squares)
            variance = variance + spread / (mass * mass) * unbias(sizes[-1])
    return variance, *sizes  # type: ignore[return-value]


def unbias(size: Any) -> Any:
    """n / (n - 1), and NaN for one row, whose spread is unknown."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(size > 1 + 1e-9, size / (np.asarray(size) - 1.0), np.nan)
