"""Measures that read scores as probabilities: log loss, Brier's score and calibration."""

import warnings
from functools import partial
from typing import Any

import numpy as np

from .._base.types import Array
from .._engine.block import ROWS, WEIGHT, Block, changes, full_masses
from .._engine.pieces import Pieces
from .._engine.scale import Scale
from .._engine.sweep import Points
from ..errors import InfiniteLossWarning, InputError
from .curves import Curve, Frame

MOST_BINS = 1_000_000


def _probabilities(codes: Array, scale: Scale) -> Array:
    if scale.lower:
        raise InputError("with direction='lower' the scores are not probabilities of the positive class: pass those")
    scores = scale.floats(codes)
    for score in scores.min(), scores.max():
        if not 0 <= score <= 1:
            raise InputError(
                f"a score of {score} is not a probability: this measure needs scores in [0, 1], so convert them"
            )
    return scores


def _block_losses(scale: Scale, logarithmic: bool, block: Block) -> tuple[Array, Array]:
    losses = _probabilities(block.codes(), scale)
    positive = (block.keys & 1).astype(bool)
    if logarithmic:  # Of the probability given to the true class: p, or 1 - p.
        np.abs(np.subtract(losses, ~positive, out=losses), out=losses)
        with np.errstate(divide="ignore"):
            np.negative(np.log(losses, out=losses), out=losses)
    else:
        with np.errstate(under="ignore"):
            np.square(np.subtract(losses, positive, out=losses), out=losses)
    if block.masses is not None:
        losses *= block.masses[:, WEIGHT]
    return block.groups(), np.add.reduceat(losses, block.offsets[:-1][changes(block.segments >> 1)])


def losses(pieces: Pieces, scale: Scale, name: str, groups: range) -> Array:
    """The summed "log_loss" or "brier" of each group of a range."""
    sums = np.zeros(len(groups))

    def add_inner(_: int, found: tuple[Array, Array]) -> list[tuple[int, Array]]:
        at = found[0] - groups.start
        sums[at[1:-1]] = found[1][1:-1]
        return [(at[i], found[1][i]) for i in {0, len(at) - 1}]

    for outer in pieces.map(partial(_block_losses, scale, name == "log_loss"), then=add_inner):
        for group, part in outer or ():
            sums[group] += part
    return sums


def _certain_and_wrong(scale: Scale, block: Block) -> int:
    """How many rows gave their true class a probability of 0."""
    wrong = scale.floats(block.codes()) == 1 - (block.keys & 1)
    if block.masses is None:
        return int(np.count_nonzero(wrong))
    masses = block.masses[wrong]
    return int((full_masses(masses)[:, ROWS] if masses.dtype.kind == "f" else masses).sum())


def warn_infinite_loss(pieces: Pieces, scale: Scale) -> None:
    rows = sum(count or 0 for count in pieces.map(partial(_certain_and_wrong, scale)))
    cause = "1 row gives its" if rows == 1 else f"{rows:,} rows give their"
    warnings.warn(
        f"log_loss is infinite: {cause} true class a probability of exactly 0. "
        "Clip the scores, to [1e-7, 1 - 1e-7] say, or use brier",
        InfiniteLossWarning,
        stacklevel=4,
    )


def _bin_sums(frame: Frame, bins: int, edges: Array | None, points: Points, _: bool) -> tuple[Array, Array]:
    """The bins that a piece reaches, and their mass, positives, sum of scores, least score and greatest."""
    scores, above = _probabilities(points.codes[1:], frame.scale), points.tp + points.fp
    if edges is None:
        total = frame.totals.positives + frame.totals.negatives
        # The slack keeps a row that is exactly on a boundary from falling either way with the rounding of weights.
        which = np.minimum(((total - above[1:]) * (bins * (1 + 1e-12) / total)).astype(np.int64), bins - 1)
    else:
        which = edges.searchsorted(scores)
    starts = np.flatnonzero(changes(which))
    bounds = np.append(starts, len(scores))
    weighted = np.add.reduceat(scores * np.diff(above), starts)
    sums = np.diff(above[bounds]), np.diff(points.tp[bounds]), weighted, scores[bounds[1:] - 1], scores[starts]
    return which[starts], np.array(sums)


def calibration(curve: Curve, bins: int, uniform: bool) -> Any:
    from .._base.arrow import to_table

    scale, edges = curve.frame.scale, np.arange(bins + 1) / bins
    inner = scale.cutoffs(edges[1:-1])[0] if scale.dtype.kind == "f" else edges[1:-1]
    parts = curve.map(partial(_bin_sums, curve.frame, bins, inner.astype(np.float64) if uniform else None))
    which, sums = (np.concatenate(column, axis=-1)[..., ::-1] for column in zip(*parts, strict=True))
    starts = np.flatnonzero(changes(which))
    mass, positives, weighted = np.add.reduceat(sums[:3], starts, axis=1)
    low, high = sums[3, starts], np.maximum.reduceat(sums[4], starts)
    kind = type(curve.frame.totals.positives)
    return to_table(
        {
            "low": edges[which[starts]] if uniform else low,
            "high": edges[which[starts] + 1] if uniform else high,
            "positives": positives.astype(kind),
            "negatives": (mass - positives).astype(kind),
            "count": mass.astype(kind),
            "mean_score": weighted / mass,
            "fraction_positive": positives / mass,
        }
    )
