"""Plots that are read row by row: the confusion matrix and the forest plot."""

from functools import partial
from math import ceil, isnan

import numpy as np
from matplotlib.axes import Axes

from .. import Comparison, Confusion, ConfusionMatrix, Difference, Evaluation, Interval
from .._base.checks import check_level
from .._base.types import Array, Threshold
from .._present.lookups import auc_of
from .._present.wording import DASH, bounded, bounds_name, count_text, percent
from ..errors import InputError
from ._canvas import GRID_COLOUR, UNIT, Size, axes, colour, panels, reference
from ._inputs import ResultsOr, groups_title, literal, named, operating_point

_MOST_CLASSES_WRITTEN = 12
"""With more classes than this, a cell has no room for its figures."""
_MOST_CLASSES_IN_USUAL_TYPE = 4
_MOST_TICKS = 40
_MOST_LEVEL_CHARACTERS = 40
"""If the classes' names are longer than this together, they are slanted."""
_DARK = 0.6
"""A cell with a greater share is too dark for black text."""
_ROW_MARGIN = 0.6
"""The space before the first and after the last row of a forest plot, in rows."""


def confusion(
    results: ResultsOr[Confusion | ConfusionMatrix], *, ax: Axes | None = None, threshold: Threshold | None = None
) -> Axes:
    """Draw a confusion matrix, with each cell's count and its share of the actual class.

    Args:
        results: an `Evaluation`, a `Confusion`, a `ConfusionMatrix`, a mapping of names to them, a `Comparison`, or
            `Groups` or `GroupMatrices` (the 8 largest). Several results get a panel each.
        ax: the Axes to draw on and return. The default is a new pyplot figure.
        threshold: where to cut an `Evaluation`. The default is the threshold of the best F1.
    """
    pairs: list[tuple[str, Evaluation | Confusion | ConfusionMatrix]] = named(results, Confusion, ConfusionMatrix)
    classes = max(len(result.classes) if isinstance(result, ConfusionMatrix) else 2 for _, result in pairs)
    inches = min(max(0.7 * classes, 3.8), 8)
    return panels(pairs, ax, Size(inches + 0.4, inches), partial(_draw_matrix, threshold=threshold))


def _draw_matrix(result: Evaluation | Confusion | ConfusionMatrix, ax: Axes, threshold: Threshold | None) -> None:
    xlabel = "Predicted"
    if isinstance(result, Evaluation):
        result, caption = operating_point(result, threshold)
        xlabel += f"\n{caption}"
    elif threshold is not None:
        raise InputError("these counts are already made, so a threshold cannot change them: leave threshold= out")
    matrix = _as_matrix(result) if isinstance(result, Confusion) else result
    with np.errstate(invalid="ignore"):
        shares = matrix.counts / matrix.counts.sum(axis=1, keepdims=True)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if len(matrix.classes) > _MOST_CLASSES_WRITTEN:
        ax.figure.colorbar(image, ax.inset_axes((1.03, 0, 0.03, 1)), label="Share of the actual class")
    else:
        _write_cells(ax, matrix.counts, shares)
    _name_classes(ax, matrix)
    ax.grid(False)
    ax.set(xlabel=xlabel, ylabel="Actual")


def _as_matrix(point: Confusion) -> ConfusionMatrix:
    if np.ndim(point.tp):
        raise InputError("a confusion matrix shows one point, and this is a curve: pick one, as in curve[3]")
    return ConfusionMatrix(["Positive", "Negative"], np.array([[point.tp, point.fn], [point.fp, point.tn]]))


def _write_cells(ax: Axes, counts: Array, shares: Array) -> None:
    font = "medium" if len(counts) <= _MOST_CLASSES_IN_USUAL_TYPE else "x-small"
    for (row, column), share in np.ndenumerate(shares):
        text = count_text(counts.item(row, column))
        if not isnan(share):
            text += f"\n{percent(share)}"
        ax.text(column, row, text, ha="center", va="center", color="white" if share > _DARK else "black", size=font)


def _name_classes(ax: Axes, matrix: ConfusionMatrix) -> None:
    """Name the rows and the columns: all of them, or evenly spaced ones if there are many."""
    count = len(matrix.classes)
    ticks = range(0, count, ceil(count / _MOST_TICKS))
    names = [literal(matrix.classes[tick], most=20) for tick in ticks]
    if sum(map(len, names)) > _MOST_LEVEL_CHARACTERS:
        ax.set_xticks(ticks, names, rotation=45, ha="right", rotation_mode="anchor")
    else:
        ax.set_xticks(ticks, names, rotation=0, ha="center", rotation_mode="anchor")
    ax.set_yticks(ticks, names)
    ax.tick_params(length=0)


def intervals(results: ResultsOr[Interval], *, ax: Axes | None = None, level: float = 0.95, most: int = 20) -> Axes:
    """Draw a forest plot: a row for each AUC or other estimate, with its interval.

    Args:
        results: an `Evaluation`, an `Interval`, a mapping of names to them, a `Comparison`, or `Groups`.
        ax: the Axes to draw on and return. The default is a new pyplot figure.
        level: the confidence level of the AUCs' intervals. An `Interval` or a `Comparison` keeps its own.
        most: how many of the largest groups to draw.
    """
    level = check_level(level)
    pairs = named(dict(results) if isinstance(results, Comparison) else results, Interval, most=most)
    rows = [auc_of(result, level) if isinstance(result, Evaluation) else result for _, result in pairs]
    if any(np.ndim(row.estimate) for row in rows):
        raise InputError("a forest plot has one interval in each row, and this one holds arrays")
    are_aucs = isinstance(results, Comparison) or all(isinstance(result, Evaluation) for _, result in pairs)

    ax = axes(ax, Size(width=6.8, height=0.95 + 0.3 * max(len(rows), 2)))
    positions = np.arange(len(rows))
    top = -_ROW_MARGIN
    bottom = len(rows) - 1 + _ROW_MARGIN
    estimates, lows, highs = np.array([(row.estimate, row.low, row.high) for row in rows], float).T
    ax.hlines(positions, lows, highs, color=colour(0), linewidth=1.6)
    ax.plot(estimates, positions, "s", color=colour(0), markersize=5)
    quantity = "AUC" if are_aucs else "Estimate"
    if all(isinstance(row, Difference) for row in rows):
        quantity = "Difference in AUC"
        reference(ax, (0, 0), (top, bottom), "_no difference")
    ax.set(xlabel=_with_kinds_of_bounds(quantity, rows), ylim=(bottom, top), axisbelow=True)
    if are_aucs:
        low, high = ax.get_xlim() if np.isfinite(estimates).any() else (0, 1)
        least, greatest = UNIT
        ax.set_xlim(max(low, least), min(high, greatest))
    ax.set_yticks(positions, [name for name, _ in pairs])
    if title := groups_title(results, most):
        ax.set_title(title, fontsize="medium")
    figures = ax.secondary_yaxis("right")
    figures.set_ticks(positions, [_interval_text(row) for row in rows], size="small")
    for side in ax, figures:
        side.tick_params(axis="y", length=0)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="x", color=GRID_COLOUR, linewidth=0.6)
    return ax


def _with_kinds_of_bounds(quantity: str, rows: list[Interval]) -> str:
    """An axis's label, such as "AUC (95% CI)"."""
    kinds = sorted({bounds_name(row) for row in rows if not isnan(row.low)})
    return f"{quantity} ({' or '.join(kinds)})" if kinds else quantity


def _interval_text(interval: Interval) -> str:
    joint = " to " if interval.low < 0 else DASH  # A dash would run into a minus sign.
    estimate, bounds = bounded(interval.estimate, interval.low, interval.high, joint)
    return f"{estimate} ({bounds})" if bounds else estimate
