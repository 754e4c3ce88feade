"""The table of metrics. Results, the bootstrap, the command and the report all read it, and list no metric themselves.

To add a metric, write a function of `Sums` and give it an entry at the end of this file.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from typing import Any, Literal

import numpy as np

from .._base.checks import choose
from .._base.types import Array
from .._engine.row_kernels import distances_from_labels
from ..errors import InfiniteLossWarning, InputError, warn
from .rates import Better
from .ratio import ratio
from .row_sums import ScoredRows
from .sums import Sums

Output = Literal["to_dict", "tables", "report"]

_FACTORS, _LEAST_FACTOR = 8, 1e-38
"""So many probabilities, each above so much, have a product that float64 holds to its full precision."""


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
    value: Callable[[Sums], Any] = field(repr=False)
    """Computes it for many groups at once, or for one. It is NaN where it is undefined."""
    shown_in: tuple[Output, ...] = ("to_dict", "tables", "report")
    """Where it appears unasked: `Evaluation.to_dict`; the summary and every table of groups; the report's models."""
    chance: Callable[[float], float] | None = field(default=None, repr=False)
    """Its value for random scores, given the share of positives."""
    ignores_prevalence: bool = False
    """Whether it stays the same when one class grows and the other does not. The bootstrap then keeps their sizes."""
    warns_without_auc: bool = False
    """Whether an `Evaluation` that lacks a class warns when it is read."""


def _average_precision(sums: Sums) -> Any:
    return np.minimum(ratio(sums.precision_sum, sums.positives), 1.0)  # Rounded weights could take it past 1.


def _ks(sums: Sums) -> Any:
    gap = np.minimum(sums.largest_gap, 1.0)
    return np.where(np.isnan(sums.auc), np.nan, gap)


def _log_loss(sums: Sums) -> Any:
    loss = sums.mean_of(_surprise)
    if np.any(loss == inf):
        rows = int(sums.table.row_sums(_is_certain_and_wrong, by_weight=False)[0].sum())
        cause = "1 row gives its" if rows == 1 else f"{rows:,} rows give their"
        warn(
            f"log_loss is infinite: {cause} true class a probability of exactly 0. "
            "Clip the scores, to [1e-7, 1 - 1e-7] say, or use brier",
            InfiniteLossWarning,
        )
    return loss


def _surprise(rows: ScoredRows) -> Array:
    """Minus the logarithm of the probability that each row gives its true class: p, or 1 - p."""
    values = _distances(rows, to_other_class=True)
    if rows.are_alike and len(values) > _FACTORS**4 and values.min() > _LEAST_FACTOR:  # Logarithms are slow.
        whole = len(values) - len(values) % _FACTORS
        values = np.append(values[:whole].reshape(_FACTORS, -1).prod(axis=0), values[whole:])
    with np.errstate(divide="ignore"):
        np.log(values, out=values)
    np.negative(values, out=values)
    return values


def _is_certain_and_wrong(rows: ScoredRows) -> Array:
    return np.asarray(rows.scores == ~rows.is_positive)


def _squared_error(rows: ScoredRows) -> Array:
    values = _distances(rows, to_other_class=False)
    with np.errstate(under="ignore"):
        np.square(values, out=values)
    return values


def _distances(rows: ScoredRows, to_other_class: bool) -> Array:
    if rows.lower or not distances_from_labels(rows.scores, rows.is_positive, to_other_class):
        check_probabilities(rows.scores, rows.lower)
    return rows.scores


def check_probabilities(scores: Array, lower: bool) -> Array:
    """The scores, if they are probabilities of the positive class."""
    if lower:
        raise InputError("with direction='lower' the scores are not probabilities of the positive class: pass those")
    for score in scores.min(), scores.max():
        if not 0 <= score <= 1:
            raise InputError(
                f"a score of {score} is not a probability: this measure needs scores in [0, 1], so convert them"
            )
    return scores


def list_metrics() -> dict[str, Metric]:
    """Every metric, by the name that `Evaluation.metric`, `Groups.mean`, `bootstrap` and `--require` take.

    >>> list_metrics()["log_loss"].better
    'low'
    """
    return dict(METRICS)


def find_metric(name: str) -> Metric:
    if not isinstance(name, str) or name not in METRICS:
        choose("metric", name, *METRICS)
    return METRICS[name]


def metrics_shown_in(output: Output) -> list[Metric]:
    return [metric for metric in METRICS.values() if output in metric.shown_in]


_ENTRIES = [
    Metric(
        name="auc",
        title="AUC",
        better="high",
        bounds=(0, 1),
        value=lambda sums: sums.auc,
        chance=lambda prevalence: 0.5,
        ignores_prevalence=True,
        warns_without_auc=True,
    ),
    Metric(
        name="average_precision",
        title="average precision",
        better="high",
        bounds=(0, 1),
        value=_average_precision,
        chance=lambda prevalence: prevalence,
    ),
    Metric(
        name="gini",
        title="Gini",
        better="high",
        bounds=(-1, 1),
        value=lambda sums: 2 * sums.auc - 1,
        shown_in=("to_dict",),
        ignores_prevalence=True,
        warns_without_auc=True,
    ),
    Metric(
        name="ks",
        title="KS",
        better="high",
        bounds=(0, 1),
        value=_ks,
        shown_in=("to_dict", "report"),
        ignores_prevalence=True,
    ),
    # These need probabilities, which not all scores are, so they are shown only when asked for.
    Metric(name="log_loss", title="log loss", better="low", bounds=(0, inf), value=_log_loss, shown_in=()),
    Metric(
        name="brier",
        title="Brier's score",
        better="low",
        bounds=(0, 1),
        value=lambda sums: sums.mean_of(_squared_error),
        shown_in=(),
    ),
]
METRICS = {metric.name: metric for metric in _ENTRIES}
