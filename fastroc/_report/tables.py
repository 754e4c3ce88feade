"""The report's tables of models, pairs and groups, as rows of text.

They are classes and not dicts, in which a template would take a member such as `clear` for the dict's method.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations
from math import isnan, nan
from typing import Literal, NamedTuple

import numpy as np

from .. import Comparison, Groups, LeftOut, Metric
from .._base.types import IntervalMethod
from .._present.lookups import AUC, group_figures, level_for, metrics_shown_in
from .._present.wording import DASH, bounded, count_text, curves_text, figure, name_text, p_text
from .models import Model

_WITHOUT_MEAN = ("average_precision",)
"""Its chance level is each group's own share of positives, so a mean of it would mislead the report's readers."""


class Span(NamedTuple):
    """An estimate between its bounds, which may be NaN."""

    low: float
    estimate: float
    high: float


class Axis(NamedTuple):
    """The labels at the two ends of the axis that some bars share."""

    low: str
    high: str


@dataclass
class Estimate:
    """A table's cell with an estimate and its bounds, and the bar that is drawn beside it."""

    value: str
    ends: str
    """The bounds as text. It is empty if they are undefined."""
    span: Span
    bar: Span | None = None
    """The span in percent of an axis, once `place_bars` has found one."""

    @classmethod
    def of(cls, estimate: float, low: float, high: float, joint: str = DASH) -> Estimate:
        text = bounded(estimate, low, high, joint)
        return cls(text.estimate, text.bounds, Span(low, estimate, high))


@dataclass
class ModelRow:
    """One model's metrics."""

    name: str
    auc: Estimate
    metrics: dict[str, str]
    """The metrics beside the AUC, by name."""


@dataclass
class PairRow:
    """The AUC of model `a` minus that of model `b`, and its test."""

    a: str
    b: str
    difference: Estimate
    p: str
    p_adjusted: str
    crosses: bool
    curves: str
    """How their ROC curves stand, in words."""


@dataclass
class GroupRow:
    """One group's metrics and sizes."""

    name: str
    auc: Estimate
    metrics: dict[str, str]
    """The metrics beside the AUC, by name."""
    rows: str
    positives: str
    dropped: str


@dataclass
class Mean:
    """A metric's mean over the groups."""

    title: str
    is_defined: bool
    equally: str
    by_rows: str


@dataclass
class GroupTable:
    """One model's largest groups, and what is said of all its groups."""

    model: str
    by: str
    rows: list[GroupRow]
    count: int
    """How many groups there are, shown or not."""
    means: list[Mean]
    left_out: LeftOut
    dropped: int


def metrics_beside_auc(place: Literal["tables", "report"]) -> list[Metric]:
    """The metrics that get a column of figures. The AUC has its own, with an interval and a bar."""
    return [metric for metric in metrics_shown_in(place) if metric.name != AUC]


def place_bars(estimates: Iterable[Estimate]) -> Axis:
    """Give each AUC that is defined its `bar`, on an axis that has round ends and holds them all."""
    defined = [estimate for estimate in estimates if not isnan(estimate.span.estimate)]
    spans = [estimate.span for estimate in defined] or [Span(0.0, 0.5, 1.0)]
    least = np.nanmin(spans)
    greatest = np.nanmax(spans)
    half_width = (greatest - least) / 2 or 0.1
    step = 10 ** np.floor(np.log10(half_width))
    high = min(step * (np.floor(greatest / step) + 1), 1)
    low = min(step * np.floor(least / step), high - step)
    for estimate in defined:
        span = np.nan_to_num(estimate.span, nan=estimate.span.estimate)
        estimate.bar = Span(*np.round(100 * (span - low) / (high - low), 1).tolist())
    return Axis(f"{low:.9g}", f"{high:.9g}")


def model_row(model: Model) -> ModelRow:
    auc = Estimate.of(model.auc.estimate, model.auc.low, model.auc.high)
    metrics = {metric.name: figure(model.result.metric(metric.name)) for metric in metrics_beside_auc("report")}
    return ModelRow(model.name, auc, metrics)


def pair_rows(comparison: Comparison, models: list[Model]) -> list[PairRow]:
    """Each model minus each that ranks below it. There are no rows if a class is absent."""
    if not (comparison.positives and comparison.negatives):
        return []
    rows = []
    for a, b in combinations(models, 2):
        gap = comparison.pair(a.key, b.key)
        crosses = comparison.crosses(a.key, b.key)
        assert gap.p_adjusted is not None
        rows.append(
            PairRow(
                a=a.name,
                b=b.name,
                difference=Estimate.of(gap.estimate, gap.low, gap.high, " to "),
                p=p_text(gap.p),
                p_adjusted=p_text(gap.p_adjusted),
                crosses=crosses,
                curves=curves_text(crosses, gap.dominant, by_name=False),
            )
        )
    return rows


def group_table(model: str, groups: Groups, top: int, level: float | None, method: IntervalMethod) -> GroupTable:
    """The `top` largest groups, and the means over all of them."""
    largest = groups.largest(top, level=level_for(groups, level), method=method)
    rows = []
    for key, figures in group_figures(len(groups.names), largest):
        rows.append(
            GroupRow(
                name=name_text(key),
                auc=Estimate.of(figures[AUC], figures.get("auc_low", nan), figures.get("auc_high", nan)),
                metrics={metric.name: figure(figures[metric.name]) for metric in metrics_beside_auc("tables")},
                rows=count_text(figures["rows"]),
                positives=count_text(figures["positives"]),
                dropped=count_text(figures.get("dropped", 0)),
            )
        )
    means = [_mean(groups, metric) for metric in metrics_shown_in("tables") if metric.name not in _WITHOUT_MEAN]
    return GroupTable(model, name_text(groups.names), rows, len(groups), means, groups.left_out, groups.dropped)


def _mean(groups: Groups, metric: Metric) -> Mean:
    equally = groups.mean(metric.name, "equal")
    by_rows = groups.mean(metric.name, "rows")
    return Mean(metric.title, not isnan(equally), figure(equally), figure(by_rows))
