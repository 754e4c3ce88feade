"""The AUC and the average precision of boolean labels: of one column, or averaged over several."""

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

import fastroc  # `evaluate` loads when first used, and most calls do without it.

from .. import average_precision, roc_auc
from .._base.types import Array
from ..errors import InputError
from ._checks import warn, warn_undefined
from ._inputs import float_weights, read_numbers, read_weights
from ._types import ArrayLike

type Average = Literal["macro", "micro", "weighted", "samples"]

_FIRST_ROWS = 64
"""So many rows nearly always show both classes, which saves a pass over the rest."""


class BinaryMetric(NamedTuple):
    """A metric of one column of boolean labels."""

    compute: Callable[[Array, Array, Array | None], float]
    """Its value for labels, scores and weights."""
    name_in_groups: str | None
    """What `Groups.metric` calls it, if that can compute it for many groups at once."""
    when_undefined: Callable[[], float]
    """Warns, and returns the value that scikit-learn gives where a class is lacking."""


def _has_class(labels: Array, weights: Array | None, positive: bool) -> bool:
    """Whether the positive class, or the negative one, has a row that weighs anything."""
    for rows in slice(_FIRST_ROWS), slice(None):
        counted = labels[rows] if weights is None else labels[rows][weights[rows] > 0]
        positives = int(np.count_nonzero(counted))
        in_class = positives if positive else len(counted) - positives
        if in_class:
            return True
    return False


def _undefined_auc() -> float:
    warn_undefined("the AUC is NaN where y_true has only one class")
    return np.nan


def _undefined_average_precision() -> float:
    warn("average precision is taken as 0 where y_true has no positive")
    return 0.0


def _auc(labels: Array, scores: Array, weights: Array | None, max_fpr: float | None = None) -> float:
    if not (_has_class(labels, weights, positive=True) and _has_class(labels, weights, positive=False)):
        return _undefined_auc()
    if max_fpr is not None:
        return fastroc.evaluate(labels, scores, weight=weights).partial_auc(fpr=(0, max_fpr), standardized=True)
    if weights is None:  # A call without options is faster.
        return roc_auc(labels, scores)
    return roc_auc(labels, scores, weight=weights)


def _average_precision(labels: Array, scores: Array, weights: Array | None) -> float:
    if not _has_class(labels, weights, positive=True):
        return _undefined_average_precision()
    if weights is None:
        return average_precision(labels, scores)
    return average_precision(labels, scores, weight=weights)


AUC = BinaryMetric(_auc, "auc", _undefined_auc)
AVERAGE_PRECISION = BinaryMetric(_average_precision, "average_precision", _undefined_average_precision)


def partial_auc(max_fpr: float) -> BinaryMetric:
    """The standardised area under the ROC curve, up to a false positive rate."""
    return BinaryMetric(partial(_auc, max_fpr=max_fpr), None, _undefined_auc)


def averaged(
    metric: BinaryMetric, labels: Array, y_score: ArrayLike, sample_weight: ArrayLike | None, average: Average | None
) -> float | Array:
    """A metric of one column of boolean labels or, for several columns, its average or its value for each."""
    scores = read_numbers(y_score, "y_score", len(labels), labels.ndim)
    weights = float_weights(read_weights(sample_weight, len(labels)))
    if labels.ndim == 1:
        return metric.compute(labels, scores, weights)
    columns = labels.shape[1]
    if scores.shape != labels.shape:
        raise InputError(f"y_score has {scores.shape[1]:,} columns, for {columns:,} classes: give one for each")
    if average == "micro":
        cell_weights = None if weights is None else weights.repeat(columns)
        return metric.compute(labels.ravel(), scores.ravel(), cell_weights)
    if average == "samples":
        return _mean(_by_row(metric, labels, scores), weights)
    if average == "weighted":
        positives = np.array([np.count_nonzero(column) if weights is None else weights @ column for column in labels.T])
        if not positives.any():
            return 0
        return _mean(_by_column(metric, labels, scores, weights), positives)
    values = _by_column(metric, labels, scores, weights)
    return values if average is None else _mean(values, None)


def _by_column(metric: BinaryMetric, labels: Array, scores: Array, weights: Array | None) -> Array:
    """The metric of each column."""
    columns = zip(labels.T, scores.T, strict=True)
    return np.array([metric.compute(column_labels, column_scores, weights) for column_labels, column_scores in columns])


def _by_row(metric: BinaryMetric, labels: Array, scores: Array) -> Array:
    """The metric of each row, whose cells are taken as a binary problem."""
    if metric.name_in_groups is None:
        return _by_column(metric, labels.T, scores.T, None)
    row_of_cell = np.arange(len(labels), dtype=np.int32).repeat(labels.shape[1])
    with fastroc.evaluate(labels.ravel(), scores.ravel(), by=row_of_cell) as groups:
        values = groups.metric(metric.name_in_groups)
    undefined = np.isnan(values)
    if undefined.any():
        values = np.where(undefined, metric.when_undefined(), values)
    return values


def _mean(values: Array, weights: Array | None) -> float:
    if weights is not None:
        values = np.where(weights == 0, 0, values)  # What weighs nothing may be NaN, and must not spoil the mean.
    return float(np.average(values, weights=weights))
