"""Intervals, and the formulas that make them. See docs/comparing.md for the methods and their sources."""

from dataclasses import dataclass, fields
from math import inf
from typing import Any, NamedTuple

import numpy as np

from .._base.checks import check_level
from .._base.display import Shown
from .._base.text import shown
from ..errors import InputError

AUC_METHODS = ("score", "delong")
NEEDS_KIND = (
    "an interval with weights needs weight_kind='sampling' or 'frequency' (--weight-kind) beside the weights: "
    "the two have different variances"
)
_TINY = 1e-300
"""Makes 0 / 0 into 0."""


@dataclass(frozen=True, repr=False)
class Interval(Shown):
    """An estimate with its confidence interval and standard error. Members are arrays where the estimates are."""

    estimate: Any
    low: Any
    high: Any
    se: Any
    level: float
    method: str

    def to_dict(self) -> dict[str, Any]:
        return {field.name: np.asarray(getattr(self, field.name)).tolist() for field in fields(self)}

    def _summary(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, repr=False)
class Difference(Interval):
    """One AUC minus another, with the two-sided test that they are equal."""

    z: float
    """The normal deviate that has this p."""
    p: float
    p_adjusted: float | None = None
    """Holm's correction over all pairs of the comparison."""
    dominant: Any = None
    """The model whose ROC curve is nowhere lower and somewhere higher, if either's is."""


def critical_value(level: float, degrees: float = inf) -> float:
    """How many standard errors a symmetric interval reaches to each side: 1.96, or more by Student's t."""
    from scipy.special import ndtri, stdtrit

    upper = (1 + check_level(level)) / 2
    return float(ndtri(upper) if degrees == inf else stdtrit(degrees, upper))


def _interval(estimate: Any, low: Any, high: Any, variance: Any, level: float, method: str) -> Interval:
    members = (estimate, np.clip(low, 0, estimate), np.clip(high, estimate, 1), np.sqrt(variance))
    return Interval(*(member if np.ndim(member) else float(member) for member in members), float(level), method)  # type: ignore[call-arg,arg-type]


def _score_bound(estimate: Any, reach: Any, side: int) -> Any:
    """The p on one side at which (estimate - p) ** 2 == reach * p * (1 - p)."""
    return (estimate + reach / 2 + side * (reach * (estimate * (1 - estimate) + reach / 4)) ** 0.5) / (1 + reach)


def wilson(estimate: Any, size: Any, level: float) -> Interval:
    with np.errstate(divide="ignore", invalid="ignore"):
        reach = critical_value(level) ** 2 / np.asarray(size, np.float64)
        low, high = (_score_bound(estimate, reach, side) for side in (-1, 1))
        return _interval(estimate, low, high, estimate * (1 - estimate) / np.asarray(size, np.float64), level, "wilson")


class Spread(NamedTuple):
    """How an AUC varies from sample to sample. Members are numbers, or arrays with a value for each group."""

    variance: Any
    """DeLong's or, for clusters, Obuchowski's."""
    cautious_variance: Any
    """What the score method uses: the same or, for clusters, the jackknife's."""
    positives: Any
    """The effective number of rows in each class."""
    negatives: Any
    degrees: float = inf
    """Of freedom. They are finite for clusters alone."""

    @property
    def smaller_class(self) -> float:
        """Of one AUC."""
        return float(min(self.positives, self.negatives))

    @classmethod
    def of_rows(cls, variance: Any, positives: Any, negatives: Any) -> "Spread":
        members = variance, variance, positives, negatives
        return cls(*(members if np.ndim(variance) else map(float, members)))  # Python's floats are faster than NumPy's.


def room_below(auc: Any, spread: Spread, critical: float) -> Any:
    """How far below an AUC the true one may be: Wilson's bound, at the number of rows that the variance implies.

    A small sample may lack the rare rows that the model gets badly wrong. So that number is worked out as if each
    class had one more row, ranked worst.
    """
    positive, negative = 1 / spread.positives, 1 / spread.negatives
    row = (positive * positive + negative * negative) / (positive + negative)  # About one row of the smaller class.
    per_row = (spread.cautious_variance + (auc * row) ** 2) / (auc * (1 - auc + auc * row) + _TINY)
    # Near 0 an AUC is made of a few rows, and so needs the continuity correction of half a row.
    corrected = auc - (1 - auc) * per_row / 2
    return auc - _score_bound(corrected * (corrected > 0), critical * critical * per_row, -1)


def room_above(auc: Any, spread: Spread, critical: float) -> Any:
    return room_below(1 - auc, spread, critical)


def auc_interval(auc: Any, spread: Spread, level: float, method: str) -> Interval:
    if method not in AUC_METHODS:
        raise InputError(f"method must be 'score' or 'delong', not {shown(method)}")
    with np.errstate(divide="ignore", invalid="ignore"):
        if method == "delong":
            below = above = critical_value(level) * np.sqrt(spread.variance)
        else:
            critical = critical_value(level, spread.degrees)
            below, above = room_below(auc, spread, critical), room_above(auc, spread, critical)
        return _interval(auc, auc - below, auc + above, spread.variance, level, method)
