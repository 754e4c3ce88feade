"""Curves of one rate against another."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from .._base.atomic import whole_file
from .._base.checks import check_level, choose
from .._present import series
from .._present.wording import auc_of, bounded, bounds_name, figure, percent
from .._results.comparison import Comparison
from .._results.evaluation import Evaluation
from .._stats.confusion import Confusion
from .._stats.intervals import Interval
from ..errors import InputError
from ._canvas import (
    GREY,
    MARKERS,
    POINTS,
    UNIT,
    axes,
    entry,
    finish,
    look,
    named,
    next_series,
    reference,
    rule,
    selection,
    square,
)


def _curve(result: Evaluation | Confusion) -> Confusion:
    return result.curve(max_points=POINTS) if isinstance(result, Evaluation) else result


def _dots(ax: Axes, x: Any, y: Any, i: int, label: str | None = None) -> None:
    style = {"color": look(i)["color"], "marker": MARKERS[i % len(MARKERS)], "markeredgecolor": "white"}
    ax.plot(x, y, linestyle="none", markersize=8, zorder=3, label=label, **style)


def _mark(ax: Axes, result: Evaluation, thresholds: Any, i: int, x: str, y: str, lone: bool) -> None:
    """Mark the operating points. On a lone curve there is room to name them."""
    if thresholds is None:
        return
    points = result.at(thresholds if np.ndim(thresholds) else [thresholds])
    _dots(ax, getattr(points, x), getattr(points, y), i)
    for point in points if lone else ():
        text = rule(result, point)
        place = getattr(point, x), getattr(point, y)
        across, up = (7, -11) if x == "fpr" else (7, 5)
        across, up = -across if place[0] > 0.85 else across, 5 if place[1] < 0.05 else -11 if place[1] > 0.95 else up
        side = "left" if across > 0 else "right"
        ax.annotate(text, place, (across, up), textcoords="offset points", fontsize="small", ha=side)


def _auc_text(auc: Interval, brief: bool) -> str:
    estimate, bounds = bounded(auc.estimate, auc.low, auc.high)
    remark = (
        "one class" if np.isnan(auc.estimate) else bounds if brief or not bounds else f"{bounds_name(auc)} {bounds}"
    )
    return "AUC " * (not brief) + estimate + f" ({remark})" * bool(remark)


def _band(ax: Axes, curve: Confusion, level: float, colour: str) -> None:
    fpr, tpr = curve.interval("fpr", level), curve.interval("tpr", level)
    upper = series.subdivided(np.r_[0, fpr.low, 1], np.r_[0, tpr.high, 1])
    lower = series.subdivided(np.r_[0, fpr.high, 1], np.r_[0, tpr.low, 1])
    ax.fill(*np.hstack([upper, np.fliplr(lower)]), color=colour, alpha=0.15, linewidth=0)


def roc(
    results: Any,
    *,
    ax: Axes | None = None,
    threshold: Any = None,
    log_fpr: bool = False,
    band: bool = False,
    level: float = 0.95,
) -> Axes:
    """ROC curves, with each AUC and its interval in the legend. A `Confusion` is drawn as a point.

    `threshold` marks one or several operating points. `band` joins the outer corners of Wilson's intervals for the
    two rates at each threshold: it holds at each point, and not for the whole curve at once.
    """
    pairs, level, paired = named(results, Confusion), check_level(level), isinstance(results, Comparison)
    if band and paired and results.clusters is not None:
        raise InputError("a band takes rows as independent, and these are in clusters: leave band= out")
    aucs: list[Any] = (
        list(results.values()) if paired else [isinstance(r, Evaluation) and auc_of(r, level) for _, r in pairs]
    )
    # What several entries have in common goes in the legend's title, which keeps it narrow.
    kinds = {bounds_name(auc) for auc in aucs if auc and auc.low == auc.low}
    brief = len(pairs) > 1 and len(kinds) == 1 and all(aucs)
    title = "\n".join(filter(None, [selection(results), f"AUC ({kinds.pop()})" if brief else ""]))
    ax, reach = axes(ax, square(len(pairs))), 1
    for (name, result), auc in zip(pairs, aucs, strict=True):
        i, curve = next_series(ax), _curve(result)
        reach = max(reach, series.decades(curve))
        if isinstance(result, Confusion):
            rates = "" if np.ndim(result.tp) else f"TPR {figure(result.tpr)}, FPR {figure(result.fpr)}"
            _dots(ax, result.fpr, result.tpr, i, entry(name, rates) or None)
            continue
        line = series.subdivided(curve.fpr, curve.tpr) if log_fpr else (curve.fpr, curve.tpr)
        ax.plot(*line, label=entry(name, _auc_text(auc, brief)), **look(i))
        if band:
            _band(ax, curve, level, look(i)["color"])
        _mark(ax, result, threshold, i, "fpr", "tpr", len(pairs) == 1)
    chance = np.r_[0, np.geomspace(1e-10, 1, 400)]
    reference(ax, chance, chance, "_chance")
    if log_fpr:
        ax.set_xscale("log")
        ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.set(xlim=(10.0**-reach, 1.1) if log_fpr else UNIT, ylim=UNIT)
    return finish(ax, series.FPR, series.TPR, title, "best" if log_fpr else "lower right")


def precision_recall(results: Any, *, ax: Axes | None = None, threshold: Any = None) -> Axes:
    """Precision against recall, as steps, above the prevalence that chance would give. A `Confusion` is a point."""
    pairs = named(results, Confusion)
    ax = axes(ax, square(len(pairs)))
    chances = {}
    for name, result in pairs:
        i, curve = next_series(ax), _curve(result)
        chances[i] = float(np.ravel(curve.prevalence)[0])
        if isinstance(result, Confusion):
            _dots(ax, result.recall, result.precision, i, name or None)
            continue
        text = f"AP {figure(result.average_precision)}" + " (binned)" * (not result.exact)
        ax.plot(*series.precision_steps(curve), label=entry(name, text), **look(i))
        _mark(ax, result, threshold, i, "recall", "precision", len(pairs) == 1)
    if len(texts := {percent(chance) for chance in chances.values()}) == 1:
        reference(ax, (0, 1), [chances[i]] * 2, f"Prevalence {texts.pop()}")
    else:
        for i, chance in chances.items():
            ax.plot((0, 1), (chance, chance), zorder=1.8, **look(i, 0.6))
        ax.plot([], [], color=GREY, linewidth=0.6, label="Prevalence of each")
    ax.set(xlim=UNIT, ylim=UNIT)
    return finish(ax, "Recall", "Precision", selection(results))


def det(results: Any, *, ax: Axes | None = None) -> Axes:
    """The false negative rate against the false positive rate, on axes that make normal scores a straight line."""
    from scipy.special import ndtr, ndtri

    pairs = named(results)
    ax = axes(ax, square(len(pairs)))
    low, high = 0.05, 0.8
    for name, result in pairs:
        curve = _curve(result)
        line = series.filled_in(curve)
        perfect = "perfect, so off these axes" * bool((curve.error_rate == 0).any())
        label = entry(name, perfect if result.positives and result.negatives else "undefined (one class)")
        ax.plot(line.fpr, line.fnr, label=label or None, **look(next_series(ax)))
        rates = np.array([curve.fpr, curve.fnr])
        inside = rates[:, ((rates > 0) & (rates < 1)).all(axis=0)]
        low, high = inside.min(initial=low), inside.max(initial=high)
    reference(ax, (1e-9, 1 - 1e-9), (1 - 1e-9, 1e-9), "_chance")
    limits = ndtr(ndtri([max(low, 1e-4), min(high, 0.99)]) + np.array([-0.15, 0.15]))
    ticks = [tick for tick in (1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99) if limits[0] <= tick <= limits[1]]
    scale = (lambda rate: ndtri(np.clip(rate, 1e-12, 1 - 1e-12)), ndtr)
    ax.set_xscale("function", functions=scale)
    ax.set_yscale("function", functions=scale)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_ticks(ticks, [f"{100 * tick:g}" for tick in ticks])
        axis.set_minor_locator(NullLocator())
    ax.set(xlim=limits, ylim=limits)
    return finish(ax, f"{series.FPR} (%)", "False negative rate (%)", selection(results))


def lift(results: Any, *, ax: Axes | None = None) -> Axes:
    """How many times richer in positives the selected rows are than all rows, against the share that is selected."""
    pairs = named(results)
    ax = axes(ax, square(len(pairs)))
    top = 1.0
    for name, result in pairs:
        line = series.filled_in(_curve(result))
        label = entry(name, "" if result.positives else "undefined (no positives)")
        ax.plot(line.predicted_positive_rate, line.lift, label=label or None, **look(next_series(ax)))
        # The first few rows of a rare class have a lift so large that it would flatten all the rest.
        top = np.fmax.reduce(line.lift[line.predicted_positive_rate >= 0.01], initial=top)
    reference(ax, (0, 1), (1, 1), "_chance")
    ax.set(xlim=UNIT, ylim=(0, 1.1 * top))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return finish(ax, "Share of rows predicted positive", "Lift", selection(results), "upper right")


def calibration(results: Any, *, ax: Axes | None = None, bins: int = 10, strategy: str = "quantile") -> Axes:
    """The share of positives against the mean score in each bin. The scores must be probabilities."""
    tables = [(name, result, result.calibration(bins, strategy)) for name, result in named(results)]
    ax = axes(ax, square(len(tables)))
    for name, result, table in tables:
        i, label = next_series(ax), entry(name, f"Brier score {figure(result.brier)}")
        x, y = table["mean_score"].to_numpy(), table["fraction_positive"].to_numpy()
        ax.plot(x, y, marker=MARKERS[i % len(MARKERS)], markersize=4.5, label=label, **look(i))
    drawn = (np.asarray(line.get_xydata()) for line in ax.lines if line.get_label() != "Calibrated")
    limits = np.array(UNIT) * series.calibration_limit(*drawn)
    reference(ax, (0, 1), (0, 1), "Calibrated")
    ax.set(xlim=limits, ylim=limits)
    return finish(ax, series.MEAN_SCORE, series.FRACTION_POSITIVE, selection(results))


def save_curves(results: Evaluation | Mapping[Any, Any], path: str | os.PathLike[str]) -> None:
    """Write the ROC and precision-recall curves side by side, as PNG, SVG or PDF. It needs no display."""
    suffix = Path(path).suffix.lower()
    choose("a picture's suffix", suffix, ".png", ".svg", ".pdf")
    width, height = square(len(named(results)))
    picture = Figure((2 * width, height), layout="constrained")
    roc(results, ax=picture.add_subplot(1, 2, 1))
    precision_recall(results, ax=picture.add_subplot(1, 2, 2))
    with whole_file(path) as draft:
        picture.savefig(draft, format=suffix[1:], dpi=150)
