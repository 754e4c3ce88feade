"""Precision, recall and the F score from counts, with a chosen value where they would divide by zero."""

from collections.abc import Collection
from math import inf, isnan, nan
from typing import Literal

import numpy as np

from .._api.sklearn_core import confusion_of_classes
from .._base.types import Array
from ._checks import warn_undefined
from ._decisions import Margins
from ._types import ZeroDivision

type RateName = Literal["precision", "recall", "f-score"]
RATE_NAMES: tuple[RateName, ...] = ("precision", "recall", "f-score")

_DENOMINATORS = {
    "precision": "predicted positives",
    "recall": "actual positives",
    "f-score": "positives, actual or predicted",
}


def compute_rates(
    margins: Margins,
    names: Collection[RateName],
    beta: float,
    zero_division: ZeroDivision,
    warn_for: Collection[RateName],
) -> list[Array]:
    """An array for each named rate, with a value for each entry of the margins."""
    confusion = confusion_of_classes(*margins)
    rates = []
    for name in names:
        values = confusion.fbeta(beta) if name == "f-score" else getattr(confusion, name)
        undefined = np.isnan(values)
        if np.count_nonzero(undefined):
            values[undefined] = 0 if zero_division == "warn" else zero_division
            if zero_division == "warn" and name in warn_for:
                _warn_taken_as_zero(name, beta)
        rates.append(values)
    return rates


def _warn_taken_as_zero(name: RateName, beta: float) -> None:
    if name == "f-score" and beta in (0, inf):
        return  # It is then precision or recall, and scikit-learn gives it no warning.
    warn_undefined(
        f"{name} is taken as 0 where there are no {_DENOMINATORS[name]}: choose the value with zero_division="
    )


def mean_of_defined(values: Array, weights: Array | None) -> float:
    """The mean of the values that are not NaN. Weights that are all zero are ignored."""
    if len(values) == 1:
        return float(values[0])
    if len(values) == 0:
        return nan
    total = np.add.reduce(values)
    if isnan(total):
        defined = ~np.isnan(values)
        return mean_of_defined(values[defined], None if weights is None else weights[defined])
    if weights is not None:
        total_weight = np.add.reduce(weights, dtype=np.float64)
        if total_weight:
            return float(np.add.reduce(values * weights) / total_weight)
    return float(total / len(values))
