"""The lines of a chart and how each looks, whatever draws them."""

import numpy as np

from .._base.types import Array
from .._stats.confusion import COUNTS, Confusion

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9", "#882255")
"""Okabe and Ito's palette for colour-blind readers, with wine for its yellow, which is faint on white."""
DASHES: tuple[tuple[float, ...], ...] = (
    *((), (4, 1.5), (1, 1.2), (6, 1.5, 1, 1.5), (9, 2)),
    *((4, 1.2, 1, 1.2, 1, 1.2), (2, 2.5), (7, 1.5, 3, 1.5)),
)
"""In line widths. They tell lines apart in greyscale."""
MOST_LINES = len(COLOURS)

FPR, TPR = "False positive rate", "True positive rate"
MEAN_SCORE, FRACTION_POSITIVE = "Mean score", "Share that is positive"
OUTCOMES = {"tp": "True positives", "fn": "False negatives", "fp": "False positives", "tn": "True negatives"}


def subdivided(x: Array, y: Array, *others: Array) -> list[Array]:
    """A line of rising rates with more points along its straight parts, which bend on axes that are not linear."""
    grid, index = 1 / (1 + np.geomspace(1e-10, 1e10, 300)), np.arange(len(x))
    places = np.union1d(index, [np.interp(grid, np.nan_to_num(rate), index) for rate in (x, y)])
    return [np.interp(places, index, column) for column in (x, y, *others)]


def filled_in(curve: Confusion) -> Confusion:
    """A curve with the outcomes to expect within its ties, if they were broken at random."""
    counts = subdivided(curve.fpr, curve.tpr, *(getattr(curve, name) for name in COUNTS))[2:]
    return Confusion(**dict(zip(COUNTS, counts, strict=True)))


def precision_steps(curve: Confusion) -> tuple[Array, Array]:
    """The corners of the precision-recall steps, under which the area is the average precision."""
    return np.repeat(curve.recall, 2)[1:-1], np.repeat(curve.precision[1:], 2)


def decades(curve: Confusion) -> int:
    """How many powers of ten a logarithmic axis needs to reach the first false positive."""
    least = np.min(curve.fpr, where=curve.fpr > 0, initial=0.1)
    return min(int(np.ceil(-np.log10(least) - 1e-9)), 10)


def calibration_limit(*values: Array) -> float:
    """Where the axes of a calibration chart end. Scores of a rare class would crowd into a corner of 0 to 1."""
    most = max(float(each.max(initial=0)) for each in values)
    ends = (step * 10.0**power for power in range(-9, 0) for step in (1, 2, 5))
    return next((end for end in ends if end > most > 0), 1.0)
