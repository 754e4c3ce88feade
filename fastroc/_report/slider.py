"""Everything that the slider can show, as text. The page's script only picks a stop, and computes nothing."""

from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from .. import Confusion, list_rates
from .._present.lookups import count_names
from .._present.wording import count_text, figure, percent, percent_range, threshold_text
from .charts import Chart
from .models import Model

RATES = ("recall", "precision", "fpr", "specificity", "accuracy", "f1", "mcc")
"""The rates that the page shows, in its order."""


class Stops(TypedDict):
    """One model's stops, from the lowest threshold to the highest, as `report.js` reads them."""

    name: str
    start: int
    """The position of the stop that is shown first."""
    texts: dict[str, list[str]]
    """For each element of the page that follows the slider, its content at each stop."""


def stops(model: Model, charts: list[Chart], threshold: float | None, level: float | None) -> Stops:
    """A stop for each point of the thinned curve, and one to start at: `threshold`, or else the best F1."""
    curve = model.curve
    first = model.result.best("f1") if threshold is None else model.result.at(threshold)
    # The first stop goes after the points that select fewer rows. It replaces one that has the same counts.
    start = int(np.count_nonzero((curve.tp < first.tp) | (curve.fp < first.fp)))
    is_on_curve = start < len(curve) and curve[start] == first
    end = start + 1 if is_on_curve else start
    texts = _texts(curve, charts, level)
    for element, content in _texts(first, charts, level).items():
        texts[element][start:end] = content
    if model.result.direction == "higher":  # Then the curve starts at the highest threshold.
        texts = {element: contents[::-1] for element, contents in texts.items()}
        start = len(texts["threshold"]) - 1 - start
    return Stops(name=model.name, start=start, texts=texts)


def _texts(points: Confusion, charts: list[Chart], level: float | None) -> dict[str, list[str]]:
    """For each element of the page that follows the slider, its content at each of one or many points."""
    texts = {"threshold": [threshold_text(threshold) for threshold in _numbers(points.threshold)]}
    for name in count_names():
        texts[name] = [count_text(count) for count in _numbers(getattr(points, name))]
    for name in RATES:
        is_share = list_rates()[name].has_interval
        write = percent if is_share else figure
        texts[name] = [write(rate) for rate in _numbers(getattr(points, name))]
        if level and is_share:
            interval = points.interval(name, level)
            texts[f"{name}-ends"] = list(
                map(percent_range, _numbers(interval.low), _numbers(interval.high), strict=True)
            )
    for position, chart in enumerate(charts):
        if chart.rates:
            texts[f"marker-{position}"] = chart.markers(points)
    return texts


def _numbers(values: ArrayLike) -> list[Any]:
    """A number or an array as a list of Python numbers, with every digit of large integers and decimals."""
    return list(np.asarray(values, object).flat)
