"""The confusion matrix, and the figures that sum it up in one number."""

from math import sqrt
from typing import Any, Literal, TypeGuard

import numpy as np

from .._api.sklearn_core import Coded, as_float64, check_class_count, count_class_pairs
from .._base.text import listed
from .._base.types import Array
from ..errors import InputError
from ._checks import check_choice, check_flag, warn
from ._decisions import Margins, SingleLabel, read_decisions, read_single_label
from ._inputs import read_weights
from ._targets import read_class_list, recode
from ._types import ArrayLike, Target

_SUMMED_AXIS = {"true": 1, "pred": 0, "all": None}
"""For each way to normalise a matrix, the axis along which it then adds up to 1."""
_NORMALIZATIONS = (None, *_SUMMED_AXIS)

_EXACT_BITS = 53
"""float64 holds every integer of up to this many bits."""


def _warn_if_one_class(classes: list[Any]) -> None:
    if len(classes) == 1:
        warn(f"the confusion matrix has one class, {listed(classes)}: confusion_matrix takes the others in labels=")


def _count_cells(actual: Coded, predicted: Coded, weights: Array | None) -> Array:
    """The matrix of all classes. It holds integers, unless the weights are floats."""
    if weights is None:
        return count_class_pairs(actual, predicted, None)
    if weights.dtype.kind == "f":
        return count_class_pairs(actual, predicted, as_float64(weights))
    # The core adds floats. So large integers are added a few bits at a time: few enough that every sum is exact.
    bits = _EXACT_BITS - len(weights).bit_length()
    mask = (1 << bits) - 1
    integers = weights.astype(np.uint64)

    def count_bits_from(shift: int) -> Array:
        digits = as_float64((integers >> shift) & mask)
        return count_class_pairs(actual, predicted, digits).astype(np.int64) << shift

    cells = count_bits_from(0)
    for shift in range(bits, int(integers.max()).bit_length(), bits):
        cells += count_bits_from(shift)
    return cells


def _count_listed_cells(decisions: SingleLabel, classes: list[Any]) -> Array:
    """The matrix of the classes in `labels`. Rows with any other class are left out."""
    count = len(classes)
    actual = recode(decisions.actual, classes).codes
    predicted = recode(decisions.predicted, classes).codes
    if actual.min() == count:
        raise InputError(f"y_true has none of the classes in labels, [{listed(classes)}]")
    with_others = [*classes, None]  # `recode` puts all other classes after the last.
    cells = _count_cells(Coded(actual, 0, with_others), Coded(predicted, 0, with_others), decisions.weights)
    return cells[:count, :count].copy()


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: Literal["true", "pred", "all"] | None = None,
) -> Array:
    """Counts of actual class (rows) against predicted class (columns).

    Args:
        y_true, y_pred: the actual and the predicted label of each row.
        labels: the classes to count, in order. The default is all that occur, ascending.
        sample_weight: how much each row counts.
        normalize: make each row ("true"), each column ("pred") or the whole matrix ("all") add up to 1.

    >>> confusion_matrix(["cat", "dog", "dog"], ["cat", "cat", "dog"]).tolist()
    [[1, 0], [1, 1]]
    """
    check_choice("normalize", normalize, _NORMALIZATIONS)
    decisions = read_single_label(y_true, y_pred, sample_weight)
    if labels is None:
        classes = decisions.classes
        check_class_count("the data", len(classes))
        cells = _count_cells(decisions.actual, decisions.predicted, decisions.weights)
    else:
        classes = read_class_list(labels)
        check_class_count("labels", len(classes))
        cells = _count_listed_cells(decisions, classes)
    _warn_if_one_class(classes)
    if normalize is None:
        return cells
    totals = cells.sum(axis=_SUMMED_AXIS[normalize], keepdims=True)
    return cells / np.where(totals, totals, 1)


def _is_integer_array(values: object) -> TypeGuard[Array]:
    return type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "biu" and len(values) > 0


def accuracy_score(
    y_true: Target, y_pred: Target, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> float:
    """The share of rows that are predicted right. A row of multilabel data must match in full.

    Args:
        y_true, y_pred: the actual and the predicted label of each row, or a column of 0 and 1 for each label.
        normalize: False gives the number of right rows, in place of their share.
        sample_weight: how much each row counts.

    >>> accuracy_score([0, 1, 2, 2], [0, 1, 2, 0])
    0.75
    """
    check_flag("normalize", normalize)
    if _is_integer_array(y_true) and _is_integer_array(y_pred) and len(y_true) == len(y_pred):
        right = y_true == y_pred  # Any integer is a valid class, so there is no need to find the classes.
        weights = read_weights(sample_weight, len(right))
    else:
        decisions = read_decisions(y_true, y_pred, sample_weight)
        right = decisions.right_rows()
        weights = decisions.weights
    if weights is None:
        right_count = int(np.count_nonzero(right))
        return right_count / len(right) if normalize else float(right_count)
    right_weight = (weights * right).sum(dtype=np.float64)
    return float(right_weight / weights.sum(dtype=np.float64) if normalize else right_weight)


def _read_margins(y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None) -> Margins:
    decisions = read_single_label(y_true, y_pred, sample_weight)
    _warn_if_one_class(decisions.classes)
    return decisions.margins()


def balanced_accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None, adjusted: bool = False
) -> float:
    """The mean recall of the classes in `y_true`.

    Args:
        y_true, y_pred: the actual and the predicted label of each row.
        sample_weight: how much each row counts.
        adjusted: rescale the result so that guessing gets 0, and a perfect model still gets 1.

    >>> balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    check_flag("adjusted", adjusted)
    hits, actual, _ = _read_margins(y_true, y_pred, sample_weight)
    class_count = np.count_nonzero(actual)
    if class_count < len(actual):
        warn("y_true has no rows of some classes, which are left out of the mean")
        has_rows = actual > 0
        hits, actual = hits[has_rows], actual[has_rows]
    mean_recall = np.add.reduce(hits / actual) / class_count
    if not adjusted:
        return float(mean_recall)
    chance = 1 / class_count
    return float((mean_recall - chance) / (1 - chance))


def matthews_corrcoef(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """The correlation of actual and predicted classes, of any number. It is 0 if either is constant.

    Args:
        y_true, y_pred: the actual and the predicted label of each row.
        sample_weight: how much each row counts.

    >>> matthews_corrcoef([0, 0, 1, 1], [1, 1, 0, 0])
    -1.0
    """
    margins = np.array(_read_margins(y_true, y_pred, sample_weight), np.float64)
    _, actual, predicted = margins
    total_hits, total_actual, total_predicted = np.add.reduce(margins, 1).tolist()
    # Each side is measured against its own total, so that a constant one gives exactly 0 whatever the rounding.
    actual_variance = actual.dot(total_actual - actual)
    predicted_variance = predicted.dot(total_predicted - predicted)
    variances = actual_variance * predicted_variance
    if not variances:
        return 0.0
    covariance = total_hits * total_actual - actual.dot(predicted)
    return float(covariance / sqrt(variances))
