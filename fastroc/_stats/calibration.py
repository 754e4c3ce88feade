"""Calibration: in bins of similar scores, the mean score beside the share of rows that are positive."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._base.types import Array
from .._engine.block import changes
from .._engine.sweep import Points
from .curves import Curve, CurveFacts
from .metrics import check_probabilities

if TYPE_CHECKING:
    import pyarrow as pa

MOST_BINS = 1_000_000

_SLACK = 1 + 1e-12
"""Keeps a row that is exactly on a boundary from falling either way with the rounding of weights."""


class _BinSums(NamedTuple):
    """An element for each bin that has rows."""

    bins: Array
    weight: Array
    positives: Array
    score_sum: Array
    least_score: Array
    greatest_score: Array


def calibration_table(curve: Curve, bin_count: int, uniform: bool) -> pa.Table:
    from .._base.arrow import to_table

    scale = curve.facts.scale
    edges = np.arange(bin_count + 1) / bin_count
    inner_edges = None
    if uniform:  # An edge is compared as the scores' own type holds it, so that a float32 0.1 is on the edge 0.1.
        inner_edges = scale.cutoffs(edges[1:-1])[0].astype(np.float64) if scale.dtype.kind == "f" else edges[1:-1]
    sums = _joined(curve.map(partial(_sum_piece, curve.facts, bin_count, inner_edges)))
    count_type = type(curve.facts.totals.positives)
    return to_table(
        {
            "low": edges[sums.bins] if uniform else sums.least_score,
            "high": edges[sums.bins + 1] if uniform else sums.greatest_score,
            "positives": sums.positives.astype(count_type),
            "negatives": (sums.weight - sums.positives).astype(count_type),
            "count": sums.weight.astype(count_type),
            "mean_score": sums.score_sum / sums.weight,
            "fraction_positive": sums.positives / sums.weight,
        }
    )


def _sum_piece(facts: CurveFacts, bin_count: int, edges: Array | None, points: Points, is_first: bool) -> _BinSums:
    """The bins that a piece reaches, from its highest score down. Without `edges`, bins hold equal weight."""
    scores = check_probabilities(facts.scale.floats(points.codes[1:]), facts.scale.lower)
    weight_above = points.tp + points.fp
    if edges is None:
        total = facts.totals.positives + facts.totals.negatives
        weight_below = total - weight_above[1:]
        bins = np.minimum((weight_below * (bin_count * _SLACK / total)).astype(np.int64), bin_count - 1)
    else:
        bins = edges.searchsorted(scores)
    starts = np.flatnonzero(changes(bins))
    bounds = np.append(starts, len(scores))
    return _BinSums(
        bins=bins[starts],
        weight=np.diff(weight_above[bounds]),
        positives=np.diff(points.tp[bounds]),
        score_sum=np.add.reduceat(scores * np.diff(weight_above), starts),
        least_score=scores[bounds[1:] - 1],
        greatest_score=scores[starts],
    )


def _joined(pieces: list[_BinSums]) -> _BinSums:
    """Each bin once, from the lowest score up. A bin may reach over several pieces."""
    sums = _BinSums(*(np.concatenate(column)[::-1] for column in zip(*pieces, strict=True)))
    starts = np.flatnonzero(changes(sums.bins))
    return _BinSums(
        bins=sums.bins[starts],
        weight=np.add.reduceat(sums.weight, starts),
        positives=np.add.reduceat(sums.positives, starts),
        score_sum=np.add.reduceat(sums.score_sum, starts),
        least_score=sums.least_score[starts],
        greatest_score=np.maximum.reduceat(sums.greatest_score, starts),
    )
