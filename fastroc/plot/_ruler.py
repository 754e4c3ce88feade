"""The score axis: where scores lie along it, and how it is divided into a histogram's bars."""

from math import ceil, floor
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from .. import Confusion, Evaluation
from .._base.types import Array
from .._present.wording import MINUS
from ..errors import InputError

_FAR = 1e200
"""Scores this large, such as the greatest float standing in for infinity, would overflow an axis."""
_CLOSE = 10**6
"""Exact scores are close if they lie this many times further from zero than from each other."""
_MARGIN = 0.03
_MOST_THIN_BARS = 80
"""Where each score has a bar, the bars are no thinner than if this many stood side by side."""


class Ruler:
    """Turns scores into places along an axis, and places into Matplotlib's x.

    Places are in the units in which the axis is even: the score itself, or its logarithm.
    """

    def __init__(self, curve: Confusion, log: bool) -> None:
        scores = [score for score in curve.threshold.tolist() if abs(score) < _FAR]
        if log:
            scores = [score for score in scores if score > 0]
            if not scores:
                raise InputError("log=True needs scores above zero, and there are none")
        least = min(scores, default=0)
        greatest = max(scores, default=1)
        # Floats cannot tell close integers apart beyond 2**53, but they can tell their distances from the least.
        are_close = not isinstance(greatest, float) and greatest - least < abs(least) / _CLOSE
        self.origin = floor(least) if are_close else 0
        self.log = log and not self.origin
        self.low = self.place(least)
        self.high = self.place(greatest)
        margin = _MARGIN * (self.high - self.low) or 0.5
        self.left = self.low - margin
        self.right = self.high + margin

    def places(self, scores: Array | list[Any]) -> Array:
        """The place of each score. It is infinite for a score that is off any axis."""
        places = np.array([float(score - self.origin) for score in np.asarray(scores, object).tolist()])
        places[np.abs(places) >= _FAR] *= np.inf
        with np.errstate(divide="ignore"):
            return np.log10(np.maximum(places, 0)) if self.log else places

    def place(self, score: Any) -> float:
        place: float = self.places([score])[0]
        return place

    def score(self, place: float) -> Any:
        """The score at a place."""
        return self.origin + ceil(place) if self.origin else self.x(place)

    def x(self, places: Any) -> Any:
        """Matplotlib's coordinate for one place or an array of them."""
        return 10.0**places if self.log else places

    def set_axis(self, ax: Axes) -> None:
        ax.set(xscale="log" if self.log else "linear", xlim=self.x(np.array([self.left, self.right])))
        ax.tick_params(axis="x", which="minor", labelbottom=self.high - self.low < 1)

    def label(self, name: str) -> str:
        """The axis's label, which says what was taken from each score, if anything."""
        if not self.origin:
            return name
        return f"{name} {MINUS if self.origin > 0 else '+'} {abs(self.origin)}"


class Bars(NamedTuple):
    """The bars of a histogram, from the strictest threshold to the laxest."""

    starts: Array
    stops: Array
    """The places of each bar's two sides."""
    outcomes: Confusion
    """The outcomes before the first bar, and after each."""


def bars_of(result: Evaluation, curve: Confusion, ruler: Ruler, threshold: Any, count: int) -> Bars:
    """Divide the scores into about `count` bars, none of which has scores on both sides of `threshold`."""
    # The curve's first point selects no row, so its threshold is not a score.
    all_places = ruler.places(curve.threshold[1:])
    on_axis = np.flatnonzero(np.isfinite(all_places))
    places = all_places[on_axis]
    scores = curve.threshold[1:][on_axis].tolist()
    threshold_before = curve.threshold.tolist()[on_axis[0] if scores else 0]
    if len(scores) <= count:
        half_width = _half_width(places, ruler)
        return Bars(places - half_width, places + half_width, result.at([threshold_before, *scores]))

    width = (ruler.high - ruler.low) / count
    edges = _even_edges(places, scores, ruler, count, result.exact)
    cut = ruler.place(threshold)
    if ruler.low < cut < ruler.high:
        # The threshold takes over from any edge that would leave a sliver of a bar beside it.
        last = places[-1]
        edges = {place: score for place, score in edges.items() if abs(place - cut) > width / 2 or place == last}
        edges[cut] = threshold
    descending = result.direction == "higher"
    stops = sorted(edges, reverse=descending)
    # Every bar ends at a score that it holds, so the first must start a step before its first score.
    step = min(abs(places[1] - places[0]), width)
    first_start = places[0] + step if descending else places[0] - step
    outcomes = result.at([threshold_before, *(edges[stop] for stop in stops)])
    return Bars(np.array([first_start, *stops[:-1]]), np.array(stops), outcomes)


def _half_width(places: Array, ruler: Ruler) -> float:
    """Half the width of a bar where each score has one: a little under half the least gap, and within the margin."""
    least_gap = np.abs(np.diff(places)).min(initial=np.inf)
    spacing = max(least_gap, (ruler.high - ruler.low) / _MOST_THIN_BARS)
    margin = ruler.low - ruler.left
    return float(min(0.45 * spacing, 0.9 * margin))


def _even_edges(places: Array, scores: list[Any], ruler: Ruler, count: int, exact: bool) -> dict[float, Any]:
    """Where each of `count` nearly even bars ends, as a mapping of place to score.

    An edge moves to a score nearby, or rounded scores would fill some bars twice as often as others. Unless the result
    is `exact` it always moves, since the counts between two of its scores are not known.
    """
    width = (ruler.high - ruler.low) / count
    edges = {places[-1]: scores[-1]}
    for place in np.linspace(places[0], places[-1], count + 1)[1:-1]:
        nearest = int(np.abs(places - place).argmin())
        is_near = abs(places[nearest] - place) < width / 2
        if nearest > 0 and (is_near or not exact):
            edges[places[nearest]] = scores[nearest]
        elif exact:
            edges[place] = ruler.score(place)
    return edges
