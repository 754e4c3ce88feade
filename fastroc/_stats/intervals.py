"""Intervals, and the formulas that make them. See docs/comparing.md for the methods and their sources."""

from dataclasses import dataclass, fields
from math import inf
from statistics import NormalDist
from typing import Any, NamedTuple, get_args

import numpy as np

from .._base.checks import check_level
from .._base.display import Shown
from .._base.text import shown
from .._base.types import Array, IntervalMethod
from ..errors import InputError
from .ratio import ratio

AUC_METHODS = get_args(IntervalMethod.__value__)
NEEDS_KIND = (
    "an interval with weights needs weight_kind='sampling' or 'frequency' (--weight-kind) beside the weights: "
    "the two have different variances"
)
_TINY = 1e-300
"""Added to a denominator, it makes 0 / 0 into 0."""
_ONE_ROW = 1 + 1e-9
"""An effective size is rounded, so one row may come out as a little more."""


@dataclass(frozen=True, repr=False)
class Interval[Value: (float, Array, Any) = Any](Shown):
    """An estimate with its confidence interval and standard error. Members are arrays where the estimates are."""

    estimate: Value
    low: Value
    high: Value
    se: Value
    level: float
    method: str

    def to_dict(self) -> dict[str, Any]:
        """Every member, as Python numbers or lists of them."""
        return {name: np.asarray(value).tolist() for name, value in self.shown_members().items()}

    def shown_members(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, repr=False)
class Difference(Interval[float]):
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
    upper = (1 + check_level(level)) / 2
    if degrees == inf:  # Importing SciPy takes longer than the command's summary of a million rows.
        return NormalDist().inv_cdf(upper) if upper < 1 else inf
    from scipy.special import stdtrit

    return float(stdtrit(degrees, upper))


def _interval_of_share(estimate: Any, low: Any, high: Any, variance: Any, level: float, method: str) -> Interval[Any]:
    """An interval that stays from 0 to 1. It has Python's floats unless the estimate is an array."""
    low = np.clip(low, 0, estimate)
    high = np.clip(high, estimate, 1)
    se = np.sqrt(variance)
    if np.ndim(estimate):
        return Interval(estimate, low, high, se, float(level), method)
    return Interval(float(estimate), float(low), float(high), float(se), float(level), method)


def _score_bound(estimate: Any, reach: Any, side: int) -> Any:
    """Wilson's bound: the p below (-1) or above (1) at which (estimate - p) ** 2 == reach * p * (1 - p)."""
    half_width = (reach * (estimate * (1 - estimate) + reach / 4)) ** 0.5
    return (estimate + reach / 2 + side * half_width) / (1 + reach)


def wilson(estimate: Any, size: Any, level: float) -> Interval[Any]:
    """Wilson's interval for a share of so many rows."""
    size = np.asarray(size, np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        reach = critical_value(level) ** 2 / size
        low = _score_bound(estimate, reach, -1)
        high = _score_bound(estimate, reach, 1)
        return _interval_of_share(estimate, low, high, estimate * (1 - estimate) / size, level, "wilson")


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
    """The degrees of freedom. They are finite only for clusters."""

    @property
    def smaller_class(self) -> float:
        """The effective number of rows in the smaller class of one AUC."""
        return float(min(self.positives, self.negatives))

    @classmethod
    def of_rows(cls, variance: Any, positives: Any, negatives: Any) -> Spread:
        """For rows that are independent."""
        if np.ndim(variance):
            return cls(variance, variance, positives, negatives)
        if not (positives and negatives):
            positives = negatives = np.nan
        # Python's floats are faster than NumPy's.
        return cls(float(variance), float(variance), float(positives), float(negatives))


def unbias(size: Any) -> Any:
    """n / (n - 1). It is NaN for one row, whose spread is unknown."""
    if np.ndim(size):
        return np.where(size > _ONE_ROW, ratio(size, size - 1.0), np.nan)
    return size / (size - 1.0) if size > _ONE_ROW else np.nan


def delong_term(squared_deviations: Any, total: Any, size: Any) -> Any:
    """One class's term of DeLong's variance, from its total weight and its effective number of rows."""
    return ratio(squared_deviations, total * total) * unbias(size)


def room_below(auc: Any, spread: Spread, critical: float) -> Any:
    """How far below an AUC the true one may be: Wilson's bound, at the number of rows that the variance implies.

    A small sample may lack the rare rows that the model gets badly wrong. So that number is worked out as if each
    class had one more row, ranked worst.
    """
    one_positive, one_negative = 1 / spread.positives, 1 / spread.negatives
    # As a share of its class, about one row of the smaller class.
    one_row = (one_positive * one_positive + one_negative * one_negative) / (one_positive + one_negative)
    per_row = (spread.cautious_variance + (auc * one_row) ** 2) / (auc * (1 - auc + auc * one_row) + _TINY)
    # Near 0 an AUC is made of a few rows, and so needs the continuity correction of half a row.
    corrected = auc - (1 - auc) * per_row / 2
    not_negative = corrected * (corrected > 0)  # Faster than np.maximum for a number, and NaN stays NaN.
    return auc - _score_bound(not_negative, critical * critical * per_row, -1)


def room_above(auc: Any, spread: Spread, critical: float) -> Any:
    """How far above an AUC the true one may be."""
    return room_below(1 - auc, spread, critical)


def auc_interval(auc: Any, spread: Spread, level: float, method: IntervalMethod) -> Interval[Any]:
    if method not in AUC_METHODS:
        raise InputError(f"method must be 'score' or 'delong', not {shown(method)}")
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        if method == "delong":
            below = above = critical_value(level) * np.sqrt(spread.variance)
        else:
            critical = critical_value(level, spread.degrees)
            below = room_below(auc, spread, critical)
            above = room_above(auc, spread, critical)
        return _interval_of_share(auc, auc - below, auc + above, spread.variance, level, method)
