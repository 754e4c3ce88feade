"""The table of metrics."""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import Literal

from .rates import Better

Place = Literal["to_dict", "tables", "report"]


@dataclass(frozen=True)
class Metric:
    """One number that sums up all the scores of a group."""

    name: str
    title: str
    """What it is called for people, as in the middle of a sentence."""
    better: Better
    """Whether high or low values are good. None if neither is."""
    bounds: tuple[float, float]
    """The least and the greatest possible value."""
    shown_in: tuple[Place, ...] = ("to_dict", "tables", "report")
    """Where it appears unasked: `Evaluation.to_dict`; the summary and every table of groups; the report's models."""
    chance: Callable[[float], float] | None = None
    """Its value for random scores, given the share of positives."""


_ENTRIES = [
    Metric("auc", "AUC", "high", (0, 1), chance=lambda _: 0.5),
    Metric("average_precision", "average precision", "high", (0, 1), chance=lambda prevalence: prevalence),
    Metric("gini", "Gini", "high", (-1, 1), ("to_dict",)),
    Metric("ks", "KS", "high", (0, 1), ("to_dict", "report")),
    Metric("log_loss", "log loss", "low", (0, inf), ()),
    Metric("brier", "Brier's score", "low", (0, 1), ()),
]
METRICS = {metric.name: metric for metric in _ENTRIES}


def list_metrics() -> dict[str, Metric]:
    """Every metric, by name."""
    return dict(METRICS)
