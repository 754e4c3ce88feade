"""Curves of one rate against another."""

import os
from collections.abc import Sequence
from math import isnan
from pathlib import Path
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter
from numpy.typing import ArrayLike

from .. import Comparison, Confusion, Evaluation, Interval
from .._base.atomic import whole_file
from .._base.checks import check_level, choose
from .._base.types import Array, Threshold
from .._present import series
from .._present.lookups import auc_of, has_both_classes
from .._present.series import Line
from .._present.wording import bounded, bounds_name, figure, percent
from ..errors import InputError
from ._canvas import GREY, UNIT, axes, colour, entry, finish, look, marker, next_series, reference, square
from ._inputs import Results, ResultsOr, condition, curve_of, evaluations, groups_title, named

type Thresholds = Threshold | Sequence[Threshold] | Array

# Where a marked point's text stands from it, in points.
_ASIDE = 7
_ABOVE = 5
_BELOW = -11

_DET_TICKS = (1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99)
_DET_LEAST_RANGE = (0.05, 0.8)
"""The axes of a DET plot span at least these rates, and at most those of the first and the last tick."""
_DET_MARGIN = 0.15
"""In standard deviations."""
_LEAST_SHARE_FITTED = 0.01
"""The first few rows of a rare class have a lift so large that fitting the axis to it would flatten all the rest."""


def roc(
    results: ResultsOr[Confusion],
    *,
    ax: Axes | None = None,
    threshold: Thresholds | None = None,
    log_fpr: bool = False,
    band: bool = False,
    level: float = 0.95,
) -> Axes:
    """Draw ROC curves, with each AUC and its interval in the legend.

    Args:
        results: an `Evaluation`, a `Confusion` (drawn as a point), a mapping of names to them, a `Comparison`, or
            `Groups`, of which the 8 largest are drawn.
        ax: the Axes to draw on and return. The default is a new pyplot figure.
        threshold: one or several thresholds, whose points are marked.
        log_fpr: whether the false positive rate has a logarithmic axis.
        band: whether to join the outer corners of Wilson's intervals for the two rates at each threshold. The band
            holds at each point, and not for the whole curve at once.
        level: the confidence level of the band and of the AUCs' intervals. A `Comparison` keeps its own intervals.
    """
    pairs = named(results, Confusion)
    level = check_level(level)
    aucs: list[Interval | None]
    if isinstance(results, Comparison):
        if band and results.clusters is not None:
            raise InputError("a band takes rows as independent, and these are in clusters: leave band= out")
        aucs = list(results.values())
    else:
        aucs = [auc_of(result, level) if isinstance(result, Evaluation) else None for _, result in pairs]
    shared_heading = _shared_heading(aucs)
    ax = axes(ax, square(len(pairs)))
    decades = 1
    for (name, result), auc in zip(pairs, aucs, strict=True):
        number = next_series(ax)
        curve = curve_of(result)
        line = series.roc_line(curve)
        decades = max(decades, series.decades(curve))
        if isinstance(result, Confusion):
            rates = "" if np.ndim(result.tp) else f"TPR {figure(result.tpr)}, FPR {figure(result.fpr)}"
            _dots(ax, line, number, entry(name, rates))
            continue
        assert auc is not None
        label = entry(name, _auc_text(auc, brief=bool(shared_heading)))
        ax.plot(*(series.subdivided(line) if log_fpr else line), label=label, **look(number))
        if band:
            _band(ax, curve, level, number)
        _mark(ax, result, threshold, number, rates=("fpr", "tpr"), with_text=len(pairs) == 1)
    chance = np.r_[0, np.geomspace(10.0**-series.MOST_DECADES, 1, 400)]
    reference(ax, chance, chance, "_chance")
    if log_fpr:
        ax.set_xscale("log")
        ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.set(xlim=(10.0**-decades, 1.1) if log_fpr else UNIT, ylim=UNIT)
    title = "\n".join(filter(None, [groups_title(results), shared_heading]))
    return finish(ax, series.FPR, series.TPR, title, "best" if log_fpr else "lower right")


def _shared_heading(aucs: list[Interval | None]) -> str:
    """What several entries would all say, such as "AUC (95% CI)". Said once in its title, it keeps a legend narrow."""
    kinds = {bounds_name(auc) for auc in aucs if auc and not isnan(auc.low)}
    if len(aucs) > 1 and len(kinds) == 1 and all(aucs):
        return f"AUC ({kinds.pop()})"
    return ""


def _auc_text(auc: Interval, brief: bool) -> str:
    """An AUC for a legend. A `brief` one does not say what its figures are."""
    estimate, bounds = bounded(auc.estimate, auc.low, auc.high)
    text = estimate if brief else f"AUC {estimate}"
    if isnan(auc.estimate):
        return f"{text} (one class)"
    if not bounds:
        return text
    return f"{text} ({bounds})" if brief else f"{text} ({bounds_name(auc)} {bounds})"


def _band(ax: Axes, curve: Confusion, level: float, number: int) -> None:
    """Shade between the upper left and the lower right corners of the points' intervals."""
    fpr = curve.interval("fpr", level)
    tpr = curve.interval("tpr", level)
    upper = series.subdivided(Line(np.r_[0, fpr.low, 1], np.r_[0, tpr.high, 1]))
    lower = series.subdivided(Line(np.r_[0, fpr.high, 1], np.r_[0, tpr.low, 1]))
    outline = Line(np.r_[upper.x, lower.x[::-1]], np.r_[upper.y, lower.y[::-1]])
    ax.fill(*outline, color=colour(number), alpha=0.15, linewidth=0)


def _dots(ax: Axes, points: Line, number: int, label: str | None = None) -> None:
    """Draw points in the colour and with the marker of a series."""
    ax.plot(*points, marker(number), color=colour(number), markeredgecolor="white", markersize=8, zorder=3, label=label)


def _mark(
    ax: Axes, result: Evaluation, threshold: Thresholds | None, number: int, *, rates: tuple[str, str], with_text: bool
) -> None:
    """Mark the points at some thresholds. `rates` are those of the x and y axes."""
    if threshold is None:
        return
    x_rate, y_rate = rates
    points = result.at(threshold if isinstance(threshold, Sequence) else np.atleast_1d(np.asarray(threshold)))
    _dots(ax, Line(getattr(points, x_rate), getattr(points, y_rate)), number)
    if not with_text:
        return
    for point in points:
        x = getattr(point, x_rate)
        y = getattr(point, y_rate)
        # The text goes on the side that the curve leaves free, unless that is outside the frame.
        near_right = x > 0.85
        near_top = y > 0.95
        near_bottom = y < 0.05
        below = near_top or (x_rate == "fpr" and not near_bottom)
        offset = (-_ASIDE if near_right else _ASIDE, _BELOW if below else _ABOVE)
        side = "right" if near_right else "left"
        ax.annotate(condition(result, point), (x, y), offset, textcoords="offset points", fontsize="small", ha=side)


def precision_recall(
    results: ResultsOr[Confusion], *, ax: Axes | None = None, threshold: Thresholds | None = None
) -> Axes:
    """Draw precision against recall, as steps, above the prevalence that chance would give.

    Args:
        results: an `Evaluation`, a `Confusion` (drawn as a point), a mapping of names to them, a `Comparison`, or
            `Groups`, of which the 8 largest are drawn.
        ax: the Axes to draw on and return. The default is a new pyplot figure.
        threshold: one or several thresholds, whose points are marked.
    """
    pairs = named(results, Confusion)
    ax = axes(ax, square(len(pairs)))
    prevalences = {}
    for name, result in pairs:
        number = next_series(ax)
        curve = curve_of(result)
        prevalences[number] = float(np.ravel(curve.prevalence)[0])
        if isinstance(result, Confusion):
            _dots(ax, Line(result.recall, result.precision), number, name or None)
            continue
        remark = "" if result.exact else " (binned)"
        label = entry(name, f"AP {figure(result.average_precision)}{remark}")
        ax.plot(*series.precision_steps(curve), label=label, **look(number))
        _mark(ax, result, threshold, number, rates=("recall", "precision"), with_text=len(pairs) == 1)
    _prevalence_lines(ax, prevalences)
    ax.set(xlim=UNIT, ylim=UNIT)
    return finish(ax, "Recall", "Precision", groups_title(results))


def _prevalence_lines(ax: Axes, prevalences: dict[int, float]) -> None:
    """Draw the prevalence of each series, by its number. If they all read the same, one grey line serves."""
    by_text = {percent(prevalence): prevalence for prevalence in prevalences.values()}
    if len(by_text) == 1:
        text, prevalence = by_text.popitem()
        reference(ax, (0, 1), (prevalence, prevalence), f"Prevalence {text}")
        return
    for number, prevalence in prevalences.items():
        ax.plot((0, 1), (prevalence, prevalence), zorder=1.8, **look(number, width=0.6))
    ax.plot([], [], color=GREY, linewidth=0.6, label="Prevalence of each")


def det(results: Results, *, ax: Axes | None = None) -> Axes:
    """Draw the false negative rate against the false positive rate, on axes that make normal scores a straight line.

    Args:
        results: an `Evaluation`, a mapping of names to them, a `Comparison`, or `Groups` (the 8 largest).
        ax: the Axes to draw on and return. The default is a new pyplot figure.
    """
    pairs = evaluations(results)
    ax = axes(ax, square(len(pairs)))
    low, high = _DET_LEAST_RANGE
    for name, result in pairs:
        curve = curve_of(result)
        remark = ""
        if not has_both_classes(result):
            remark = "undefined (one class)"
        elif (curve.error_rate == 0).any():
            remark = "perfect, so off these axes"
        filled = series.filled_in(curve)
        ax.plot(filled.fpr, filled.fnr, label=entry(name, remark), **look(next_series(ax)))
        rates = np.array([curve.fpr, curve.fnr])
        on_axes = ((rates > 0) & (rates < 1)).all(axis=0)
        low = rates[:, on_axes].min(initial=low)
        high = rates[:, on_axes].max(initial=high)
    reference(ax, (1e-9, 1 - 1e-9), (1 - 1e-9, 1e-9), "_chance")
    _normal_axes(ax, max(low, min(_DET_TICKS)), min(high, max(_DET_TICKS)))
    return finish(ax, f"{series.FPR} (%)", "False negative rate (%)", groups_title(results))


def _normal_axes(ax: Axes, low: float, high: float) -> None:
    """Space both axes by normal deviates, from a little below the rate `low` to a little above `high`."""
    from scipy.special import ndtr, ndtri

    def deviate(rate: ArrayLike) -> ArrayLike:
        finite: Array = ndtri(np.clip(np.asarray(rate), 1e-12, 1 - 1e-12))
        return finite

    start = ndtr(ndtri(low) - _DET_MARGIN)
    end = ndtr(ndtri(high) + _DET_MARGIN)
    ticks = [tick for tick in _DET_TICKS if start <= tick <= end]
    ax.set_xscale("function", functions=(deviate, ndtr))
    ax.set_yscale("function", functions=(deviate, ndtr))
    for axis in ax.xaxis, ax.yaxis:
        axis.set_ticks(ticks, [f"{100 * tick:g}" for tick in ticks])
        axis.set_minor_locator(NullLocator())
    ax.set(xlim=(start, end), ylim=(start, end))


def lift(results: Results, *, ax: Axes | None = None) -> Axes:
    """Draw how many times richer in positives the selected rows are than all rows, against the share selected.

    Args:
        results: an `Evaluation`, a mapping of names to them, a `Comparison`, or `Groups` (the 8 largest).
        ax: the Axes to draw on and return. The default is a new pyplot figure.
    """
    pairs = evaluations(results)
    ax = axes(ax, square(len(pairs)))
    top = 1.0
    for name, result in pairs:
        filled = series.filled_in(curve_of(result))
        label = entry(name, "" if result.positives else "undefined (no positives)")
        ax.plot(filled.predicted_positive_rate, filled.lift, label=label, **look(next_series(ax)))
        top = np.fmax.reduce(filled.lift[filled.predicted_positive_rate >= _LEAST_SHARE_FITTED], initial=top)
    reference(ax, (0, 1), (1, 1), "_chance")
    ax.set(xlim=UNIT, ylim=(0, 1.1 * top))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return finish(ax, "Share of rows predicted positive", "Lift", groups_title(results), "upper right")


def calibration(
    results: Results, *, ax: Axes | None = None, bins: int = 10, strategy: Literal["quantile", "uniform"] = "quantile"
) -> Axes:
    """Draw the share of positives against the mean score in each bin. The scores must be probabilities.

    Args:
        results: an `Evaluation`, a mapping of names to them, a `Comparison`, or `Groups` (the 8 largest).
        ax: the Axes to draw on and return. The default is a new pyplot figure.
        bins: how many bins of scores to make.
        strategy: "quantile" for bins of equal weight, or "uniform" for bins of equal width.
    """
    pairs = evaluations(results)
    tables = [result.calibration(bins, strategy) for _, result in pairs]  # An error must come before a figure is made.
    ax = axes(ax, square(len(pairs)))
    for (name, result), table in zip(pairs, tables, strict=True):
        number = next_series(ax)
        line = Line(table["mean_score"].to_numpy(), table["fraction_positive"].to_numpy())
        label = entry(name, f"Brier score {figure(result.brier)}")
        ax.plot(*line, marker=marker(number), markersize=4.5, label=label, **look(number))
    drawn = [np.asarray(artist.get_xydata()) for artist in ax.lines if artist.get_label() != "Calibrated"]
    limits = np.array(UNIT) * series.calibration_limit(*drawn)
    reference(ax, (0, 1), (0, 1), "Calibrated")
    ax.set(xlim=limits, ylim=limits)
    return finish(ax, series.MEAN_SCORE, series.FRACTION_POSITIVE, groups_title(results))


def save_curves(results: Results, path: str | os.PathLike[str]) -> None:
    """Write the ROC and precision-recall curves side by side. It needs no display.

    Args:
        results: an `Evaluation`, a mapping of names to them, a `Comparison`, or `Groups` (the 8 largest).
        path: the file to write. Its suffix is .png, .svg or .pdf, and picks the format.
    """
    suffix = Path(path).suffix.lower()
    choose("a picture's suffix", suffix, ".png", ".svg", ".pdf")
    size = square(len(evaluations(results)))
    picture = Figure((2 * size.width, size.height), layout="constrained")
    roc(results, ax=picture.add_subplot(1, 2, 1))
    precision_recall(results, ax=picture.add_subplot(1, 2, 2))
    with whole_file(path) as draft:
        picture.savefig(draft, format=suffix.removeprefix("."), dpi=150)
