"""Everything that the slider can show, as text. The page's script only picks a stop, and computes nothing."""

from typing import Any

import numpy as np

from .._present.wording import DASH, count_text, figure, percent, threshold_text
from .._stats.confusion import COUNTS, Confusion
from .charts import Chart
from .models import Model

RATES = {
    "recall": "Recall (sensitivity)",
    "precision": "Precision",
    "fpr": "False positive rate",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "f1": "F1",
    "mcc": "MCC",
}
_SCORES = ("f1", "mcc")
"""The rates that are not a share of rows, and so have no interval."""


def _texts(points: Confusion, charts: list[Chart], level: float | None) -> dict[str, list[str]]:
    """For each element of the page that follows the slider, its content at each point."""

    def column(values: Any) -> list[Any]:
        return list(np.asarray(values, object).flat)

    texts = {"threshold": [*map(threshold_text, column(points.threshold))]}
    texts |= {name: [*map(count_text, column(getattr(points, name)))] for name in COUNTS}
    for name in RATES:
        texts[name] = [*map(figure if name in _SCORES else percent, column(getattr(points, name)))]
        if level and name not in _SCORES:
            interval = points.interval(name, level)
            ends = zip(column(interval.low), column(interval.high), strict=True)
            texts[f"{name}-ends"] = [f"{percent(a)[:-1]}{DASH}{percent(b)}" if a == a else "" for a, b in ends]
    return texts | {f"marker-{i}": chart.markers(points) for i, chart in enumerate(charts) if chart.rates}


def stops(model: Model, charts: list[Chart], threshold: Any, level: float | None) -> dict[str, Any]:
    """The points of the thinned curve and the one to `start` at, from the lowest threshold to the highest."""
    curve, lower = model.curve, model.result._basis.scale.lower
    first = model.result.best("f1") if threshold is None else model.result.at(threshold)
    start = int(np.count_nonzero((curve.tp < first.tp) | (curve.fp < first.fp)))
    texts, replaced = _texts(curve, charts, level), start < len(curve) and curve[start] == first
    for name, own in _texts(first, charts, level).items():
        texts[name][start : start + replaced] = own
    count = len(texts["threshold"])
    return {
        "name": model.name,
        "start": start if lower else count - 1 - start,
        "texts": {name: column if lower else column[::-1] for name, column in texts.items()},
    }
