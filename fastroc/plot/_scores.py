"""Plots along the score axis."""

from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from .. import Confusion, Evaluation
from .._base.checks import whole_number
from .._base.types import Array, Threshold
from .._present.wording import count_text, percent, rate_heading
from ._canvas import GREY, UNIT, Size, colour, finish, look, panels
from ._inputs import MOST_POINTS, Results, curve_of, evaluations, operating_point
from ._ruler import Bars, Ruler, bars_of

_PANEL = Size(6.4, 4.4)
_MOST_BINS = MOST_POINTS // 4
"""A bar should hold several of the points to which the curve is thinned."""
_HEADROOM = 1.32
"""The y axis reaches this many times the tallest bar, to leave room for the counts in the corners."""


class _Outcome(NamedTuple):
    """One of the four outcomes, as the histogram shows it."""

    name: str
    is_positive: bool
    is_predicted_positive: bool


_OUTCOMES = (
    _Outcome("tp", is_positive=True, is_predicted_positive=True),
    _Outcome("fn", is_positive=True, is_predicted_positive=False),
    _Outcome("fp", is_positive=False, is_predicted_positive=True),
    _Outcome("tn", is_positive=False, is_predicted_positive=False),
)


def thresholds(results: Results, *, ax: Axes | None = None, log: bool = False) -> Axes:
    """Draw precision, recall and F1 against the threshold.

    Args:
        results: an `Evaluation`, a mapping of names to them, a `Comparison`, or `Groups` (the 8 largest). Several
            results get a panel each.
        ax: the Axes to draw on and return. The default is a new pyplot figure.
        log: whether the axis of thresholds is logarithmic, which spreads out scores that crowd near zero.
    """
    return panels(evaluations(results), ax, _PANEL, partial(_draw_rates, log=log))


def _draw_rates(result: Evaluation, ax: Axes, log: bool) -> None:
    curve = curve_of(result)
    ruler = Ruler(curve, log)
    # The steps run from the end of the axis where no row is selected to the end where all are.
    places = np.clip(ruler.places(curve.threshold[1:]), ruler.left, ruler.right)
    if result.direction == "lower":
        x = ruler.x(np.r_[ruler.left, places, ruler.right])
    else:
        x = ruler.x(np.r_[ruler.right, places, ruler.left])
    rates = {"Precision": curve.precision, "Recall": curve.recall, "F1": curve.f1}
    for number, (label, y) in enumerate(rates.items()):
        ax.plot(x, np.r_[y, y[-1]], drawstyle="steps-post", label=label, **look(number))
    ax.set_ylim(UNIT)
    ruler.set_axis(ax)
    finish(ax, ruler.label("Threshold"), "Rate", wide=True)


def distributions(
    results: Results, *, ax: Axes | None = None, threshold: Threshold | None = None, bins: int = 40, log: bool = False
) -> Axes:
    """Draw the scores of the positives above those of the negatives, cut by a threshold into the four outcomes.

    Each class is scaled to its own size, so a rare one still shows.

    Args:
        results: an `Evaluation`, a mapping of names to them, a `Comparison`, or `Groups` (the 8 largest). Several
            results get a panel each.
        ax: the Axes to draw on and return. The default is a new pyplot figure.
        threshold: where to cut. The default is the threshold of the best F1.
        bins: about how many bars each class has, from 2 to 250.
        log: whether the axis of scores is logarithmic, which spreads out scores that crowd near zero.
    """
    bins = whole_number("bins", bins, 2, _MOST_BINS)
    return panels(evaluations(results), ax, _PANEL, partial(_draw_histogram, threshold=threshold, bins=bins, log=log))


def _draw_histogram(result: Evaluation, ax: Axes, threshold: Threshold | None, bins: int, log: bool) -> None:
    curve = curve_of(result)
    point, caption = operating_point(result, threshold)
    ruler = Ruler(curve, log)
    bars = bars_of(result, curve, ruler, point.threshold, bins)
    lower = result.direction == "lower"
    for outcome in _OUTCOMES:
        _draw_bars(ax, outcome, bars, ruler, point)
        _write_count(ax, outcome, point, on_right=outcome.is_predicted_positive != lower)

    strictest = -np.inf if lower else np.inf  # Where a NaN threshold lies, which selects no row.
    cut = np.clip(np.nan_to_num(ruler.place(point.threshold), nan=strictest), ruler.left, ruler.right)
    ax.axvline(ruler.x(cut), ymin=0.11, ymax=0.89, color="black", linewidth=1.2, zorder=0.9)
    ax.axhline(0, color=GREY, linewidth=0.8)
    tallest = max(_heights(bars, is_positive).max(initial=0.0) for is_positive in (True, False))
    _mirrored_shares(ax, _HEADROOM * (tallest or 1))
    ruler.set_axis(ax)
    lines = [ruler.label("Score"), caption]
    off_axis = 1 - np.ptp(bars.outcomes.predicted_positive_rate)
    if off_axis > 1e-12:  # More than rounding leaves.
        lines.append(f"{percent(off_axis)} of rows lie off the axis")
    finish(ax, "\n".join(lines), "Share of each class", wide=True)


def _heights(bars: Bars, is_positive: bool) -> Array:
    """The share of one class in each bar, scaled so that areas stay true where a bar is not of the usual width."""
    shares: Array = np.nan_to_num(np.diff(bars.outcomes.tpr if is_positive else bars.outcomes.fpr))
    widths = np.abs(bars.stops - bars.starts)
    if len(widths):
        shares = shares * (np.median(widths) / widths)
    return shares


def _draw_bars(ax: Axes, outcome: _Outcome, bars: Bars, ruler: Ruler, point: Confusion) -> None:
    """Draw the bars of one outcome at a point: positives upwards, negatives downwards, and errors hatched."""
    selected = bars.outcomes.predicted_positive_rate[1:] <= point.predicted_positive_rate
    drawn = selected if outcome.is_predicted_positive else ~selected
    heights = _heights(bars, outcome.is_positive)[drawn]
    starts = ruler.x(bars.starts)[drawn]
    stops = ruler.x(bars.stops)[drawn]
    is_error = outcome.is_positive != outcome.is_predicted_positive
    class_colour = colour(0 if outcome.is_positive else 1)
    ax.bar(
        starts,
        heights if outcome.is_positive else -heights,
        stops - starts,
        align="edge",
        label=f"_{outcome.name}",
        facecolor=(class_colour, 0.2 if is_error else 0.75),
        hatch="////" if is_error else "",
        edgecolor=class_colour,
        linewidth=0.4,
    )


def _write_count(ax: Axes, outcome: _Outcome, point: Confusion, on_right: bool) -> None:
    """Write an outcome's name and count in the corner that is nearest to its bars."""
    ax.text(
        0.98 if on_right else 0.02,
        0.98 if outcome.is_positive else 0.02,
        f"{rate_heading(outcome.name)}\n{count_text(getattr(point, outcome.name))}",
        transform=ax.transAxes,
        size="small",
        ha="right" if on_right else "left",
        va="top" if outcome.is_positive else "bottom",
    )


def _mirrored_shares(ax: Axes, reach: float) -> None:
    """Make the y axis one of shares, which grow to `reach` both upwards and downwards."""
    ax.set_ylim(-reach, reach)
    shares = PercentFormatter(1)
    shares.set_axis(ax.yaxis)  # It chooses its digits by the axis's range.
    ax.yaxis.set_major_formatter(lambda y, _: shares(abs(y)) if abs(y) <= 1 else "")
