"""Charts as coordinates for the template's SVG."""

from dataclasses import dataclass, field
from itertools import groupby
from math import isnan
from typing import NamedTuple

import numpy as np

from .. import Confusion
from .._base.types import Array
from .._present import series
from .._present.series import Line
from .models import Model

SIDE = 300
"""The side of the square inside a chart's axes, in SVG units."""

_TICK_STEPS = 5
_MOST_DECADES_LABELLED = 7
"""On a longer logarithmic axis, only every other power of ten has room for a label."""
_DECADES_ON_LINEAR_AXIS = 3
"""Rates down to 0.001 show well enough on the ordinary ROC chart."""
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_DIAGONAL = Line(np.array([0.0, 1.0]), np.array([0.0, 1.0]))


class Tick(NamedTuple):
    """A label on an axis, and how far from the origin it stands, in SVG units."""

    distance: float
    text: str


@dataclass
class Chart:
    """One square chart: its words, its axes, and its lines as SVG paths."""

    title: str
    caption: str
    x_label: str
    y_label: str
    rates: tuple[str, str] | None = None
    """The rates on the x and y axes, if a `Confusion` has a place on the chart."""
    end: float = 1.0
    """Where a linear axis ends."""
    decades: int = 0
    """How many powers of ten the x axis spans, if it is logarithmic."""
    reference: str = ""
    """The path of the grey line."""
    lines: list[str] = field(default_factory=list)
    """A path for each model."""

    def _coordinates(self, line: Line) -> Array:
        """A row of SVG coordinates for each point. What is below a logarithmic axis lies on its edge."""
        if self.decades:
            across = 1 + np.log10(np.maximum(line.x, 10.0**-self.decades)) / self.decades
        else:
            across = np.divide(line.x, self.end)
        down = 1 - np.divide(line.y, self.end)
        return np.column_stack([SIDE * across, SIDE * down]).round(1)

    def path(self, line: Line) -> str:
        """The SVG path of a line, without its undefined points and without repeats. It is empty if none is left."""
        coordinates = self._coordinates(series.subdivided(line) if self.decades else line)
        defined = coordinates[np.isfinite(coordinates).all(axis=1)]
        corners = [f"{x:g},{y:g}" for (x, y), _ in groupby(defined.tolist())]
        return "M" + " ".join(corners) if corners else ""

    def markers(self, points: Confusion) -> list[str]:
        """The SVG transform of the marker for each point, which is empty where a rate is undefined."""
        assert self.rates
        x_rate, y_rate = self.rates
        coordinates = self._coordinates(Line(getattr(points, x_rate), getattr(points, y_rate)))
        return ["" if isnan(x) or isnan(y) else f"translate({x:g} {y:g})" for x, y in coordinates.tolist()]

    @property
    def y_ticks(self) -> list[Tick]:
        steps = range(_TICK_STEPS + 1)
        return [Tick(SIDE * step / _TICK_STEPS, f"{self.end * step / _TICK_STEPS:g}") for step in steps]

    @property
    def x_ticks(self) -> list[Tick]:
        if not self.decades:
            return self.y_ticks
        stride = 2 if self.decades > _MOST_DECADES_LABELLED else 1
        ticks = []
        for power in range(0, -self.decades - 1, -stride):
            text = f"10{str(power).translate(_SUPERSCRIPTS)}" if power else "1"
            ticks.append(Tick(SIDE * (1 + power / self.decades), text))
        return ticks


def charts(models: list[Model]) -> list[Chart]:
    """The ROC and precision-recall charts, and the two others where they have something to show."""
    curves = [model.curve for model in models]
    shown = [_roc("ROC curve", "The grey line is chance.", curves), _precision_recall(curves)]
    decades = max(map(series.decades, curves))
    if decades > _DECADES_ON_LINEAR_AXIS:
        caption = "The same curve on a logarithmic axis. A rate of 0 lies on the left edge."
        shown.append(_roc("ROC at low false positive rates", caption, curves, decades))
    calibration = _calibration([model.calibration for model in models])
    if any(calibration.lines):
        shown.append(calibration)
    return shown


def _roc(title: str, caption: str, curves: list[Confusion], decades: int = 0) -> Chart:
    chart = Chart(title, caption, series.FPR, series.TPR, rates=("fpr", "tpr"), decades=decades)
    chart.reference = chart.path(_DIAGONAL)
    chart.lines = [chart.path(series.roc_line(curve)) for curve in curves]
    return chart


def _precision_recall(curves: list[Confusion]) -> Chart:
    caption = "The grey line is the share of positives, which is the precision of chance."
    chart = Chart("Precision and recall", caption, "Recall", "Precision", rates=("recall", "precision"))
    prevalence = curves[0].prevalence[0]
    chart.reference = chart.path(Line(_DIAGONAL.x, np.full(2, prevalence)))
    chart.lines = [chart.path(series.precision_steps(curve)) for curve in curves]
    return chart


def _calibration(lines: list[Line]) -> Chart:
    caption = "Scores that are true probabilities lie on the grey line. A dot is a bin of similar scores."
    if not all(line.x.size for line in lines):
        caption += " Models whose scores are not probabilities are left out."
    end = series.calibration_limit(*(np.array(line) for line in lines))
    chart = Chart("Calibration", caption, series.MEAN_SCORE, series.FRACTION_POSITIVE, end=end)
    chart.reference = chart.path(Line(end * _DIAGONAL.x, end * _DIAGONAL.y))
    chart.lines = [chart.path(line) for line in lines]
    return chart
