"""Plots that are read row by row: the confusion matrix and the forest plot."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._base.checks import check_level
from .._present.series import COLOURS
from .._present.wording import DASH, auc_of, bounded, bounds_name, count_text, percent
from .._results.comparison import Comparison
from .._results.evaluation import Evaluation
from .._results.matrix import ConfusionMatrix
from .._stats.confusion import Confusion
from .._stats.intervals import Difference, Interval
from ..errors import InputError
from ._canvas import UNIT, axes, literal, named, operating_point, panels, reference, selection

_MOST_WRITTEN = 12
"""With more classes than this, a cell has no room for its figures."""


def confusion(results: Any, *, ax: Axes | None = None, threshold: Any = None) -> Axes:
    """The matrix of a `Confusion`, a `ConfusionMatrix` or an `Evaluation`, with each cell's share of its actual class.

    An `Evaluation` is cut at `threshold`, which is by default that of the best F1.
    """
    pairs = named(results, Confusion, ConfusionMatrix)
    side = min(max(3.8, *(0.7 * len(getattr(each, "classes", "")) for _, each in pairs)), 8)
    return panels(pairs, ax, (side + 0.4, side), lambda result, ax: _matrix(result, ax, threshold))


def _matrix(result: Any, ax: Axes, threshold: Any) -> None:
    caption = ""
    if isinstance(result, Evaluation):
        result, caption = operating_point(result, threshold)
    elif threshold is not None:
        raise InputError("these counts are already made, so a threshold cannot change them: leave threshold= out")
    if isinstance(result, Confusion):
        if np.ndim(result.tp):
            raise InputError("a confusion matrix shows one point, and this is a curve: pick one, as in curve[3]")
        result = ConfusionMatrix(["Positive", "Negative"], np.array([[result.tp, result.fn], [result.fp, result.tn]]))
    counts, size = result.counts, len(result.classes)
    with np.errstate(invalid="ignore"):
        shares = counts / counts.sum(axis=1, keepdims=True)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    if size > _MOST_WRITTEN:
        ax.figure.colorbar(image, ax.inset_axes((1.03, 0, 0.03, 1)), label="Share of the actual class")
    else:
        for (row, column), share in np.ndenumerate(shares):
            text = count_text(counts[row, column]) + (f"\n{percent(share)}" if share == share else "")
            colour, font = "white" if share > 0.6 else "black", "medium" if size < 5 else "x-small"
            ax.text(column, row, text, ha="center", va="center", color=colour, size=font)
    ticks = range(0, size, ceil(size / 40))
    names = [literal(result.classes[i], 20) for i in ticks]
    crowded = sum(map(len, names)) > 40
    ax.set_xticks(ticks, names, rotation=45 * crowded, ha="right" if crowded else "center", rotation_mode="anchor")
    ax.set_yticks(ticks, names)
    ax.tick_params(length=0)
    ax.grid(False)
    ax.set(xlabel=f"Predicted\n{caption}".strip(), ylabel="Actual")


def intervals(results: Any, *, ax: Axes | None = None, level: float = 0.95, most: int = 20) -> Axes:
    """A forest plot of the AUCs of models or groups, or of any `Interval`s. Groups are the `most` largest."""
    level = check_level(level)
    pairs = named(dict(results) if isinstance(results, Comparison) else results, Interval, most=most)
    rows = [auc_of(each, level) if isinstance(each, Evaluation) else each for _, each in pairs]
    if any(np.ndim(row.estimate) for row in rows):
        raise InputError("a forest plot has one interval in each row, and this one holds arrays")
    ax, places = axes(ax, (6.8, 0.95 + 0.3 * max(len(rows), 2))), np.arange(len(rows))
    estimates, lows, highs = np.array([(row.estimate, row.low, row.high) for row in rows], float).T
    ax.hlines(places, lows, highs, color=COLOURS[0], linewidth=1.6)
    ax.plot(estimates, places, "s", color=COLOURS[0], markersize=5)
    differences = all(isinstance(row, Difference) for row in rows)
    if differences:
        reference(ax, (0, 0), (-0.6, len(rows) - 0.4), "_no difference")
    aucs = isinstance(results, Comparison) or all(isinstance(each, Evaluation) for _, each in pairs)
    name = "Difference in AUC" if differences else "AUC" if aucs else "Estimate"
    kinds = sorted({bounds_name(row) for row in rows if row.low == row.low})
    ax.set(xlabel=name + (f" ({' or '.join(kinds)})" if kinds else ""), ylim=(len(rows) - 0.4, -0.6), axisbelow=True)
    if aucs:
        low, high = ax.get_xlim() if np.isfinite(estimates).any() else (0, 1)
        ax.set_xlim(max(low, UNIT[0]), min(high, UNIT[1]))
    ax.set_yticks(places, [name for name, _ in pairs])
    if title := selection(results, most):
        ax.set_title(title, fontsize="medium")
    texts = (bounded(row.estimate, row.low, row.high, " to " if row.low < 0 else DASH) for row in rows)
    figures = ax.secondary_yaxis("right")
    figures.set_ticks(places, [f"{middle} ({ends})" if ends else middle for middle, ends in texts], size="small")
    for each in ax, figures:
        each.tick_params(axis="y", length=0)
    ax.locator_params(axis="x", nbins=5)
    ax.grid(axis="x", color="#e8e8e8", linewidth=0.6)
    return ax
