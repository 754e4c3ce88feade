"""What the commands say of one evaluation and of its points, as text and as members of the JSON object."""

from __future__ import annotations

from math import isnan
from typing import TYPE_CHECKING, NamedTuple

from .._base.text import number
from .._present.lookups import AUC, auc_of, count_names, metrics_shown_in
from .._present.wording import console_figure, console_range, counted, interval_title, rate_title
from .printing import print_table, say

if TYPE_CHECKING:
    from .. import Comparison, Confusion, Evaluation, Interval
    from .._base.types import IntervalMethod

PLACES = 6
"""The decimal places of a metric of all rows."""

_RATES_PRINTED = ("precision", "recall", "specificity", "fpr", "f1", "mcc", "accuracy", "baseline_accuracy")


class Request(NamedTuple):
    """The flags that shape a summary."""

    threshold: float | None
    level: float
    method: IntervalMethod


def _metric_values(result: Evaluation) -> dict[str, float]:
    """The summary's metrics, by name. Read them before the interval, which then needs no pass of its own."""
    return {metric.name: result.metric(metric.name) for metric in metrics_shown_in("tables")}


def summary_dict(result: Evaluation, request: Request) -> dict[str, object]:
    """The summary as members of the JSON object."""
    members: dict[str, object] = {**result.to_dict(), **_metric_values(result), "auc_interval": None}
    if result.has_interval:
        members["auc_interval"] = result.auc_interval(request.level, request.method).to_dict()
    members["best"] = result.best("f1").to_dict()
    if request.threshold is not None:
        members["at"] = result.at(request.threshold).to_dict()
    return members


def print_summary(result: Evaluation, request: Request) -> None:
    """Print the sizes of the classes, the metrics, and the outcomes at the best F1 and at the threshold."""
    # Everything is worked out first, so that an error leaves no half of a summary behind.
    values = _metric_values(result)
    auc = auc_of(result, request.level, request.method)
    points = {"best F1": result.best("f1")}
    if request.threshold is not None:
        points["--threshold"] = result.at(request.threshold)

    print_counts(result)
    _print_metrics(result, values, auc)
    print_points(points)
    if result.has_interval and not isnan(auc.low):
        say("The interval takes rows as independent. If users or patients repeat, see `fastroc compare --cluster`.")
    elif result.exact and not result.has_interval:
        say("For an interval, say what the weights are with --weight-kind.")
    print_auc_hint(auc.estimate)


def _print_metrics(result: Evaluation, values: dict[str, float], auc: Interval) -> None:
    """Print each metric beside what chance would give, and the AUC's bounds if it has any."""
    has_bounds = not isnan(auc.low)
    header = ["", "value" if result.exact else "approximate", "chance"]
    if has_bounds:
        header.append(interval_title(auc.level) if result.exact else "exact AUC is within")
    rows = []
    for metric in metrics_shown_in("tables"):
        chance = console_figure(metric.chance(_prevalence(result)), PLACES) if metric.chance else ""
        row = [metric.title, console_figure(values[metric.name], PLACES), chance]
        if has_bounds:
            row.append(console_range(auc.low, auc.high, PLACES) if metric.name == AUC else "")
        rows.append(row)
    print_table(header, rows)


def _prevalence(result: Evaluation | Comparison) -> float:
    return float(result.positives / (result.positives + result.negatives))


def print_counts(result: Evaluation | Comparison, clusters: int | None = None) -> None:
    """Print how many rows there are, and how they divide into the classes."""
    text = f"{result.rows:,} rows"
    if clusters:
        text += f" in {counted(clusters, 'cluster')}"
    text += f": {number(result.positives)} positive ({100 * _prevalence(result):.4g}%)"
    text += f" and {number(result.negatives)} negative"
    if isinstance(result.positives, float):
        text += ", by weight"
    if result.dropped:
        text += f"; {result.dropped:,} more dropped for a missing value"
    say(text)
    say()


def print_points(points: dict[str, Confusion]) -> None:
    """Print points side by side, by title. Thresholds have all their digits, so they select the same rows anywhere."""
    rows = [["threshold", *(str(point.threshold) for point in points.values())]]
    for name in count_names():
        rows.append([rate_title(name), *(getattr(point, name) for point in points.values())])
    for name in _RATES_PRINTED:
        rows.append([rate_title(name), *(console_figure(getattr(point, name)) for point in points.values())])
    print_table(["", *points], rows)


def print_auc_hint(auc: float) -> None:
    """Say which flags to check, if the AUC suggests a slip."""
    if isnan(auc):
        say("The AUC is undefined, because all rows are of one class. Check --label and --positive.")
    elif auc < 0.5:
        say("An AUC under 0.5 is worse than chance. Check --positive, and --direction if low scores mean positive.")
