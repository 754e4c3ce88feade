"""The lines of a chart and how each looks, whatever draws them."""

from typing import NamedTuple

import numpy as np

from .. import Confusion
from .._base.types import Array
from .lookups import count_names
from .wording import rate_heading

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9", "#882255")
"""Okabe and Ito's palette for colour-blind readers, with wine for its yellow, which is faint on white."""
DASHES: tuple[tuple[float, ...], ...] = (
    (),
    (4, 1.5),
    (1, 1.2),
    (6, 1.5, 1, 1.5),
    (9, 2),
    (4, 1.2, 1, 1.2, 1, 1.2),
    (2, 2.5),
    (7, 1.5, 3, 1.5),
)
"""The lengths of dashes and gaps, in line widths. They tell lines apart in greyscale."""
MOST_LINES = len(COLOURS)

FPR = rate_heading("fpr")
TPR = rate_heading("tpr")
MEAN_SCORE = "Mean score"
FRACTION_POSITIVE = "Share that is positive"

MOST_DECADES = 10
"""No logarithmic axis reaches further below 1."""
_GRID_POINTS = 300


class Line(NamedTuple):
    """The points that a line joins."""

    x: Array
    y: Array


def _resampled(line: Line, columns: list[Array]) -> list[Array]:
    """Interpolate columns, which have a value for each point of a line, wherever either axis meets a fine grid."""
    odds = np.geomspace(10.0**-MOST_DECADES, 10.0**MOST_DECADES, _GRID_POINTS)
    grid = 1 / (1 + odds)  # Dense near 0 and near 1, where axes are stretched.
    positions = np.arange(len(line.x))
    crossings = [np.interp(grid, np.nan_to_num(rate), positions) for rate in line]
    finer = np.union1d(positions, crossings)
    return [np.interp(finer, positions, column) for column in columns]


def subdivided(line: Line) -> Line:
    """A line of rising rates with more points along its straight parts, which bend on axes that are not linear."""
    return Line(*_resampled(line, list(line)))


def roc_line(curve: Confusion) -> Line:
    return Line(curve.fpr, curve.tpr)


def filled_in(curve: Confusion) -> Confusion:
    """A curve with the outcomes to expect within its ties, if they were broken at random."""
    names = count_names()
    counts = _resampled(roc_line(curve), [getattr(curve, name) for name in names])
    return Confusion(**dict(zip(names, counts, strict=True)))


def precision_steps(curve: Confusion) -> Line:
    """The corners of the precision-recall steps, under which the area is the average precision."""
    recall = np.repeat(curve.recall, 2)[1:-1]
    precision = np.repeat(curve.precision[1:], 2)  # The first point selects no row, so it has no precision.
    return Line(recall, precision)


def decades(curve: Confusion) -> int:
    """How many powers of ten a logarithmic axis needs to reach the first false positive."""
    least = np.min(curve.fpr, where=curve.fpr > 0, initial=0.1)
    slack = 1e-9  # Rounding must not give a rate of exactly 0.001 a fourth decade.
    return min(int(np.ceil(-np.log10(least) - slack)), MOST_DECADES)


def calibration_limit(*coordinates: Array) -> float:
    """Where the axes of a calibration chart end. Scores of a rare class would crowd into a corner of 0 to 1."""
    greatest = max(float(values.max(initial=0)) for values in coordinates)
    round_numbers = (step * 10.0**power for power in range(-9, 0) for step in (1, 2, 5))
    return next((end for end in round_numbers if end > greatest > 0), 1.0)
