"""Areas under curves, and their averages over classes, labels or rows."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from .._api.classes import evaluate_classes
from .._api.evaluate import average_precision, evaluate, roc_auc
from .._base.text import listed
from .._base.types import Array
from .._rows.classes import Coded
from ..errors import InputError
from ._checks import check_array_like, check_choice, check_pos_label, refusal, warn, warn_undefined
from ._inputs import (
    as_masses,
    as_numbers,
    check_among,
    read_class_list,
    read_numbers,
    read_target,
    read_weights,
    recode,
    rows_of,
)

Binary = Callable[[Array, Array, Array | None], float]
"""A metric of boolean labels, scores and weights."""

_AVERAGES = ("macro", "micro", "weighted", "samples", None)


def auc(x: Any, y: Any) -> float:
    """The area under straight lines through some points, whose `x` only rises or only falls.

    >>> auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    x, y = as_numbers(x, "x"), as_numbers(y, "y")
    if x.shape != y.shape or x.ndim != 1 or len(x) < 2:
        raise InputError(f"x and y must hold the same two or more points, but have shapes {x.shape} and {y.shape}")
    falls = (x[1:] < x[:-1]).any()
    if falls and not (x[1:] <= x[:-1]).all():
        raise InputError("x both rises and falls: sort the points by x")
    area = float(np.trapezoid(*(v if v.dtype.kind == "f" else v.astype(np.float64) for v in (y, x))))
    return -area if falls else area


def _has_rows(labels: Array, weights: Array | None, positive: bool) -> bool:
    """Whether a class has any row that counts. The first rows nearly always settle it."""
    for part in slice(64), slice(None):
        own = labels[part] if weights is None else labels[part][weights[part] > 0]
        if np.count_nonzero(own) != (0 if positive else len(own)):
            return True
    return False


def _no_auc() -> float:
    warn_undefined("the AUC is NaN where y_true has only one class")
    return np.nan


def _no_precision() -> float:
    warn("average precision is taken as 0 where y_true has no positive")
    return 0.0


def _roc_auc(labels: Array, scores: Array, weights: Array | None, max_fpr: float | None = None) -> float:
    if not (_has_rows(labels, weights, True) and _has_rows(labels, weights, False)):
        return _no_auc()
    if max_fpr is not None:
        return evaluate(labels, scores, weight=weights).partial_auc(fpr=(0, max_fpr), standardized=True)
    return roc_auc(labels, scores) if weights is None else roc_auc(labels, scores, weight=weights)


def _average_precision(labels: Array, scores: Array, weights: Array | None) -> float:
    if not _has_rows(labels, weights, True):
        return _no_precision()
    return average_precision(labels, scores) if weights is None else average_precision(labels, scores, weight=weights)


def _of_each_row(metric: Binary, labels: Array, scores: Array) -> Array:
    """Each row as a binary problem of its own: a group."""
    if isinstance(metric, partial):  # Groups have no table of partial areas.
        return np.array([metric(*row, None) for row in zip(labels, scores, strict=True)])
    name, undefined = ("auc", _no_auc) if metric is _roc_auc else ("average_precision", _no_precision)
    rows = np.arange(len(labels), dtype=np.int32).repeat(labels.shape[1])
    with evaluate(labels.ravel(), scores.ravel(), by=rows) as groups:
        values = groups._metric(name)[groups._order]
    if (gaps := np.isnan(values)).any():
        values[gaps] = undefined()
    return values


def _averaged(metric: Binary, labels: Array, y_score: Any, sample_weight: Any, average: str | None) -> Any:
    """A metric of one column of boolean labels, or its average over several."""
    scores = read_numbers(y_score, "y_score", len(labels), labels.ndim)
    weights = as_masses(read_weights(sample_weight, len(labels)))
    if labels.ndim == 1:
        return metric(labels, scores, weights)
    if scores.shape != labels.shape:
        raise InputError(f"y_score has {scores.shape[1]:,} columns, for {labels.shape[1]:,} classes: give one for each")
    if average == "micro":
        return metric(labels.ravel(), scores.ravel(), None if weights is None else weights.repeat(labels.shape[1]))
    if average == "samples":
        values, shares = _of_each_row(metric, labels, scores), weights
    else:
        shares = None
        if average == "weighted":
            shares = np.array([np.count_nonzero(own) if weights is None else weights @ own for own in labels.T])
            if not shares.any():
                return 0
        values = np.array([metric(*column, weights) for column in zip(labels.T, scores.T, strict=True)])
    if shares is not None:
        values[shares == 0] = 0  # What weighs nothing may be undefined.
    return values if average is None else float(np.average(values, weights=shares))


def _one_hot(target: Coded) -> Array:
    return (np.arange(len(target.classes), dtype=np.int32)[:, None] == target.codes).T  # type: ignore[no-any-return]


def average_precision_score(
    y_true: Any, y_score: Any, *, average: str | None = "macro", pos_label: Any = 1, sample_weight: Any = None
) -> Any:
    """The sum of precision times the gain in recall, over the thresholds.

    For multiclass or multilabel `y_true`, `y_score` has a column for each class, and `average` is "macro", "weighted"
    (by positives), "micro" (all cells pooled), "samples" (over rows) or None (an array, by class).

    >>> average_precision_score([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.3])
    0.5833333333333333
    """
    check_choice("average", average, _AVERAGES)
    check_pos_label(pos_label, optional=False)
    target = read_target(y_true, "y_true")
    if isinstance(target, Coded) and len(target.classes) <= 2:
        check_among(pos_label, target.classes)
        labels = rows_of(target, pos_label)
    elif pos_label != 1:
        raise InputError("with several classes or labels, each is positive in turn: leave pos_label at 1")
    else:
        labels = _one_hot(target) if isinstance(target, Coded) else target == 1
    return _averaged(_average_precision, labels, y_score, sample_weight, average)


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Any = None,
) -> Any:
    """The area under the ROC curve. Of two labels, the greater is the positive one.

    `max_fpr` gives the standardised area up to that false positive rate. Multiclass `y_true` needs `multi_class`, "ovr"
    or "ovo", and a column of probabilities for each class, in the order of the classes; `labels` lists those if some
    have no rows. `average` is as in `average_precision_score`.

    >>> roc_auc_score(["no", "no", "yes", "yes"], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    check_choice("average", average, _AVERAGES)
    check_choice("multi_class", multi_class, ("raise", "ovr", "ovo"))
    if labels is not None:
        check_array_like("labels", labels)
    metric: Binary = _roc_auc
    if max_fpr is not None and max_fpr != 1:
        if not isinstance(max_fpr, Real) or not 0 < max_fpr < 1:
            raise refusal("max_fpr", max_fpr, "above 0 and at most 1")
        metric = partial(_roc_auc, max_fpr=max_fpr)
    target, scores = read_target(y_true, "y_true"), as_numbers(y_score, "y_score")
    if not isinstance(target, Coded):
        positive = target == 1
        if target.dtype != bool and not (positive | (target == 0) | (target == -1)).all():
            raise InputError("y_true has several columns, so it must say with 0 and 1 which labels each row has")
        return _averaged(metric, positive, scores, sample_weight, average)
    if len(target.classes) <= 2 and (scores.ndim == 1 or scores.shape[1] == 2):
        return _averaged(metric, rows_of(target, target.classes[-1]), scores, sample_weight, average)
    if metric is not _roc_auc:
        raise InputError("max_fpr is for two classes or multilabel data: leave it out")
    return _multiclass_auc(target, scores, labels, multi_class, average, sample_weight)


def _multiclass_auc(
    target: Coded, y_score: Array, labels: Any, scheme: str, average: str | None, sample_weight: Any
) -> Any:
    if scheme == "raise":
        raise InputError("there are more than two classes: choose multi_class='ovr' or multi_class='ovo'")
    scores = read_numbers(y_score, "y_score", len(target.codes), 2)
    totals = np.einsum("ij->i", scores, dtype=np.float64)
    if not np.allclose(1, (totals.min(), totals.max())):
        raise InputError("with more than two classes, y_score holds probabilities: each row must add up to 1")
    if average == "samples" or (average, scheme) == ("micro", "ovo"):
        raise InputError(f"multi_class={scheme!r} has no {average!r} average: use 'macro' or 'weighted'")
    if (average, scheme) == (None, "ovo"):
        raise NotImplementedError("multi_class='ovo' needs an average: fastroc.evaluate_classes gives each pair's AUC")
    classes = target.classes if labels is None else read_class_list(labels)
    if classes != sorted(set(classes)):
        raise InputError(f"labels must name each class once, in ascending order, but is {listed(classes)}")
    if strangers := set(target.classes).difference(classes):
        raise InputError(f"y_true has {listed(sorted(strangers))}, which labels does not list")
    if len(classes) != scores.shape[1]:
        raise InputError(
            f"y_score has {scores.shape[1]:,} columns, for {len(classes):,} classes: name each column's class in labels"
        )
    target = recode(target, classes)
    if scheme == "ovr":
        return _averaged(_roc_auc, _one_hot(target), scores, sample_weight, average)
    if sample_weight is not None:
        raise InputError("multi_class='ovo' takes no sample_weight: fastroc.evaluate_classes does")
    with evaluate_classes(target.codes.astype(np.int32), scores, scheme="ovo") as pairs:
        return np.float64(pairs.mean(weight="rows" if average == "weighted" else "equal"))
