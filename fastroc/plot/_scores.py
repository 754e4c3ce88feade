"""Plots along the score axis."""

from math import ceil, floor
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from .._base.checks import whole_number
from .._base.types import Array
from .._present.series import COLOURS, OUTCOMES
from .._present.wording import MINUS, count_text, percent
from .._results.evaluation import Evaluation
from .._stats.confusion import Confusion
from ..errors import InputError
from ._canvas import GREY, POINTS, UNIT, finish, look, named, operating_point, panels

_FAR = 1e200
"""Scores this large, such as the greatest float standing in for infinity, would overflow an axis."""


class _Ruler:
    """Where scores lie along an axis, in units in which the axis is even: the score itself, or its logarithm."""

    def __init__(self, curve: Confusion, log: bool) -> None:
        scores = [each for each in curve.threshold.tolist() if abs(each) < _FAR]
        if log and not (scores := [each for each in scores if each > 0]):
            raise InputError("log=True needs scores above zero, and there are none")
        low, high = min(scores, default=0), max(scores, default=1)
        # Floats cannot tell close integers apart beyond 2**53, but they can tell their distances from the least.
        self.origin = floor(low) if not isinstance(high, float) and high - low < abs(low) / 10**6 else 0
        self.log = log and not self.origin
        self.low, self.high = self.place([low, high])
        margin = 0.03 * (self.high - self.low) or 0.5
        self.ends = self.low - margin, self.high + margin

    def place(self, scores: Any) -> Array:
        places = np.array([float(score - self.origin) for score in np.asarray(scores, object).tolist()])
        places[np.abs(places) >= _FAR] *= np.inf
        with np.errstate(divide="ignore"):
            return np.log10(np.maximum(places, 0)) if self.log else places

    def score(self, place: float) -> Any:
        return self.origin + ceil(place) if self.origin else self.x(place)

    def x(self, places: Any) -> Any:
        return 10.0**places if self.log else places

    def lay(self, ax: Axes, name: str) -> str:
        """Set the axis, and return its label."""
        ax.set(xscale="log" if self.log else "linear", xlim=self.x(np.array(self.ends)))
        ax.tick_params(axis="x", which="minor", labelbottom=self.high - self.low < 1)
        return f"{name} {MINUS if self.origin > 0 else '+'} {abs(self.origin)}" if self.origin else name


def thresholds(results: Any, *, ax: Axes | None = None, log: bool = False) -> Axes:
    """Precision, recall and F1 against the threshold. `log` spreads out scores that crowd near zero."""
    return panels(named(results), ax, (6.4, 4.4), lambda result, ax: _rates(result, ax, log))


def _rates(result: Evaluation, ax: Axes, log: bool) -> None:
    curve = result.curve(max_points=POINTS)
    ruler = _Ruler(curve, log)
    strictest, laxest = ruler.ends if result._basis.scale.lower else ruler.ends[::-1]
    x = ruler.x(np.r_[strictest, np.clip(ruler.place(curve.threshold[1:]), *ruler.ends), laxest])
    for i, (label, y) in enumerate({"Precision": curve.precision, "Recall": curve.recall, "F1": curve.f1}.items()):
        ax.plot(x, np.r_[y, y[-1]], drawstyle="steps-post", label=label, **look(i))
    ax.set_ylim(UNIT)
    finish(ax, ruler.lay(ax, "Threshold"), "Rate", wide=True)


def distributions(
    results: Any, *, ax: Axes | None = None, threshold: Any = None, bins: int = 40, log: bool = False
) -> Axes:
    """The scores of the positives above those of the negatives, cut by a threshold into the four outcomes.

    The threshold is by default that of the best F1. Each class is scaled to its own size, so a rare one still shows.
    """
    bins = whole_number("bins", bins, 2, POINTS // 4)
    return panels(named(results), ax, (6.4, 4.4), lambda result, ax: _histogram(result, ax, threshold, bins, log))


def _bins(result: Evaluation, curve: Confusion, ruler: _Ruler, cut: Any, count: int) -> tuple[Array, Array, Confusion]:
    """The two sides of each bar from the strictest on, and the outcomes before the first bar and after each."""
    places, step = ruler.place(curve.threshold[1:]), 1 if result._basis.scale.lower else -1
    seen = 1 + np.flatnonzero(np.isfinite(places))
    scores, places = curve.threshold[seen].tolist(), places[seen - 1]
    before = curve.threshold.tolist()[seen[0] - 1 if len(seen) else 0]
    if len(seen) <= count:  # A bar for each score.
        reach = max(np.abs(np.diff(places)).min(initial=np.inf), (ruler.high - ruler.low) / 80)
        reach = min(0.45 * reach, 0.9 * (ruler.low - ruler.ends[0]))
        return places - reach, places + reach, result.at([before, *scores])
    width, at_cut = (ruler.high - ruler.low) / count, ruler.place([cut])[0]
    edges = {places[-1]: scores[-1]}
    for edge in np.linspace(places[0], places[-1], count + 1)[1:-1]:
        # An edge moves to a score nearby, or rounded scores would fill some bins twice as often as others.
        near = int(np.abs(places - edge).argmin())
        if near and (abs(places[near] - edge) < width / 2 or not result.exact):
            edges[places[near]] = scores[near]
        elif result.exact:
            edges[edge] = ruler.score(edge)
    if ruler.low < at_cut < ruler.high:
        edges = {edge: score for edge, score in edges.items() if abs(edge - at_cut) > width / 2 or edge == places[-1]}
        edges[at_cut] = cut
    order = sorted(edges)[::step]
    # Every bar ends at a score that it holds, so the first must start a step before its first.
    sides = np.r_[places[0] - step * min(abs(places[1] - places[0]), width), order]
    return sides[:-1], sides[1:], result.at([before, *(edges[edge] for edge in order)])


def _histogram(result: Evaluation, ax: Axes, threshold: Any, count: int, log: bool) -> None:
    curve, (point, caption) = result.curve(max_points=POINTS), operating_point(result, threshold)
    ruler, lower = _Ruler(curve, log), result._basis.scale.lower
    starts, stops, edges = _bins(result, curve, ruler, point.threshold, count)
    widths = np.abs(stops - starts)
    left, right = ruler.x(starts), ruler.x(stops)
    selected = edges.predicted_positive_rate[1:] <= point.predicted_positive_rate
    top = 0.0
    for sign, rate, outcomes in (1, edges.tpr, ("tp", "fn")), (-1, edges.fpr, ("fp", "tn")):
        heights = np.nan_to_num(np.diff(rate)) * (np.median(widths) / widths if len(widths) else 1)
        top = heights.max(initial=top)
        for outcome, bars in zip(outcomes, (selected, ~selected), strict=True):
            colour, wrong = COLOURS[sign < 0], outcome[0] == "f"
            style: dict[str, Any] = {"facecolor": (colour, 0.2 if wrong else 0.75), "hatch": "////" * wrong}
            style |= {"align": "edge", "edgecolor": colour, "linewidth": 0.4}
            ax.bar(left[bars], sign * heights[bars], (right - left)[bars], label=f"_{outcome}", **style)
            on_right = (outcome[1] == "p") != lower
            corner: dict[str, Any] = {"ha": "right" if on_right else "left", "va": "top" if sign > 0 else "bottom"}
            text = f"{OUTCOMES[outcome]}\n{count_text(getattr(point, outcome))}"
            ax.text(0.02 + 0.96 * on_right, 0.5 + 0.48 * sign, text, transform=ax.transAxes, size="small", **corner)
    cut = np.nan_to_num(ruler.place([point.threshold])[0], nan=-np.inf if lower else np.inf)
    ax.axvline(ruler.x(np.clip(cut, *ruler.ends)), 0.11, 0.89, color="black", linewidth=1.2, zorder=0.9)
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.set_ylim(-1.32 * (top or 1), 1.32 * (top or 1))
    shares = PercentFormatter(1)
    ax.yaxis.set_major_formatter(shares)
    ax.yaxis.set_major_formatter(lambda y, _: shares(abs(y)) if abs(y) <= 1 else "")
    hidden = 1 - np.ptp(edges.predicted_positive_rate)
    note = f"\n{percent(hidden)} of rows lie off the axis" if hidden > 1e-12 else ""
    finish(ax, f"{ruler.lay(ax, 'Score')}\n{caption}{note}", "Share of each class", wide=True)
