"""Charts as coordinates for the template's SVG."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import numpy as np

from .._base.types import Array
from .._present import series
from .._stats.confusion import Confusion
from .models import Model

SIDE = 300
"""Of the square inside a chart's axes, in SVG units."""
_POWERS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass
class Chart:
    title: str
    caption: str
    x_label: str
    y_label: str
    rates: tuple[str, str] | None = None
    """The members of a `Confusion` that place it on the chart, if it has a place."""
    end: float = 1.0
    decades: int = 0
    """Of the x axis, if it is logarithmic."""
    reference: str = ""
    lines: list[str] = field(default_factory=list)
    """A path for each model."""

    def place(self, x: Any, y: Any) -> Array:
        """A row of SVG coordinates for each point. What is below a logarithmic axis lies on its edge."""
        x = 1 + np.log10(np.maximum(x, 10.0**-self.decades)) / self.decades if self.decades else np.divide(x, self.end)
        return np.column_stack([SIDE * x, SIDE * (1 - np.divide(y, self.end))]).round(1)

    def path(self, x: Any, y: Any) -> str:
        places = self.place(*(series.subdivided(x, y) if self.decades else (x, y)))
        corners = [f"{x:g},{y:g}" for (x, y), _ in groupby(places[np.isfinite(places).all(axis=1)].tolist())]
        return "M" * bool(corners) + " ".join(corners)

    def markers(self, points: Confusion) -> list[str]:
        """The SVG transform of the marker for each point, which is empty where a rate is undefined."""
        assert self.rates
        places = self.place(*(getattr(points, rate) for rate in self.rates)).tolist()
        return [f"translate({x:g} {y:g})" if x == x and y == y else "" for x, y in places]

    @property
    def y_ticks(self) -> list[tuple[float, str]]:
        return [(SIDE * i / 5, f"{self.end * i / 5:g}") for i in range(6)]

    @property
    def x_ticks(self) -> list[tuple[float, str]]:
        if not self.decades:
            return self.y_ticks
        powers = range(0, -self.decades - 1, -1 - (self.decades > 7))
        return [(SIDE * (1 + n / self.decades), f"10{str(n).translate(_POWERS)}" if n else "1") for n in powers]


def charts(models: list[Model]) -> list[Chart]:
    curves, diagonal = [model.curve for model in models], (np.array([0.0, 1.0]),) * 2
    roc = Chart("ROC curve", "The grey line is chance.", series.FPR, series.TPR, ("fpr", "tpr"))
    caption = "The grey line is the share of positives, which is the precision of chance."
    precise = Chart("Precision and recall", caption, "Recall", "Precision", ("recall", "precision"))
    precise.reference = precise.path(diagonal[0], curves[0].prevalence[:2])
    precise.lines = [precise.path(*series.precision_steps(curve)) for curve in curves]
    caption = "The same curve on a logarithmic axis. A rate of 0 lies on the left edge."
    tail = Chart("ROC at low false positive rates", caption, series.FPR, series.TPR, roc.rates)
    tail.decades = max(map(series.decades, curves))
    for chart in roc, tail:
        chart.reference, chart.lines = chart.path(*diagonal), [chart.path(curve.fpr, curve.tpr) for curve in curves]
    bins = [model.calibration for model in models]
    caption = "Scores that are true probabilities lie on the grey line. A dot is a bin of similar scores."
    if not all(each.size for each in bins):
        caption += " Models whose scores are not probabilities are left out."
    calibrated = Chart("Calibration", caption, series.MEAN_SCORE, series.FRACTION_POSITIVE, reference=roc.reference)
    calibrated.end = series.calibration_limit(*bins)
    calibrated.lines = [calibrated.path(*each) for each in bins]
    return [roc, precise, *[tail] * (tail.decades > 3), *[calibrated] * any(calibrated.lines)]
