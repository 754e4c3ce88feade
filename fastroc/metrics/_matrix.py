"""The confusion matrix, and the figures that sum it up in one number."""

from math import sqrt
from typing import Any

import numpy as np

from .._api.matrix import count_cells
from .._base.text import listed
from .._base.types import Array
from .._readers.arrays import MOST_CLASSES, too_many
from .._rows.classes import Coded
from ..errors import InputError
from ._checks import check_choice, check_flag, warn
from ._decisions import Margins, read_decisions, row_sums
from ._inputs import as_masses, read_class_list, read_weights, recode

_AXES = {"true": 1, "pred": 0, "all": None}


def _warn_if_alone(classes: list[Any]) -> None:
    if len(classes) == 1:
        warn(f"the confusion matrix has one class, {listed(classes)}: confusion_matrix takes the others in labels=")


def _cells(actual: Coded, predicted: Coded, weights: Array | None) -> Array:
    if weights is None or weights.dtype.kind == "f":
        return count_cells(actual, predicted, as_masses(weights), None)
    # Whole weights give whole counts. Float sums are exact below 2**53, so larger ones are made a few bits at a time.
    bits, whole = 53 - len(weights).bit_length(), weights.astype(np.uint64)
    parts = (
        count_cells(actual, predicted, as_masses(whole >> shift & (1 << bits) - 1), None).astype(np.int64) << shift
        for shift in range(0, int(whole.max()).bit_length(), bits)
    )
    return sum(parts)  # type: ignore[return-value]


def confusion_matrix(
    y_true: Any, y_pred: Any, *, labels: Any = None, sample_weight: Any = None, normalize: str | None = None
) -> Array:
    """Counts of actual class (rows) against predicted class (columns).

    `labels` picks and orders the classes. `normalize` makes each row ("true"), each column ("pred") or the whole
    ("all") add up to 1.

    >>> confusion_matrix(["cat", "dog", "dog"], ["cat", "cat", "dog"]).tolist()
    [[1, 0], [1, 1]]
    """
    check_choice("normalize", normalize, (None, *_AXES))
    actual, predicted, classes, weights = read_decisions(y_true, y_pred, sample_weight, False)
    if labels is not None:
        classes = read_class_list(labels)
    if len(classes) > MOST_CLASSES:
        raise too_many("the data" if labels is None else "labels", len(classes))
    if labels is None:
        cells = _cells(actual, predicted, weights)
    else:
        actual, predicted = recode(actual, classes), recode(predicted, classes)
        if actual.codes.min() == len(classes):
            raise InputError(f"y_true has none of the classes in labels, [{listed(classes)}]")
        actual, predicted = (Coded(coded.codes, 0, [*classes, None]) for coded in (actual, predicted))
        cells = _cells(actual, predicted, weights)[: len(classes), : len(classes)].copy()
    _warn_if_alone(classes)
    if normalize is None:
        return cells
    totals = cells.sum(axis=_AXES[normalize], keepdims=True)
    return cells / np.where(totals, totals, 1)


def _are_integers(values: Any) -> bool:
    return type(values) is np.ndarray and values.ndim == 1 and values.dtype.kind in "biu" and len(values) > 0


def accuracy_score(y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None) -> float:
    """The share of rows that are right or, without `normalize`, their number. A multilabel row must match in full.

    >>> accuracy_score([0, 1, 2, 2], [0, 1, 2, 0])
    0.75
    """
    check_flag("normalize", normalize)
    if _are_integers(y_true) and _are_integers(y_pred) and len(y_true) == len(y_pred):
        right, weights = y_true == y_pred, read_weights(sample_weight, len(y_true))
    else:
        actual, predicted, _, weights = decisions = read_decisions(y_true, y_pred, sample_weight, True)
        right = row_sums(actual != predicted) == 0 if decisions.multilabel else actual.codes == predicted.codes
    if weights is None:
        return float(np.count_nonzero(right) / (len(right) if normalize else 1))
    return float((weights * right).sum(dtype=np.float64) / (weights.sum(dtype=np.float64) if normalize else 1))


def _margins(y_true: Any, y_pred: Any, sample_weight: Any) -> Margins:
    decisions = read_decisions(y_true, y_pred, sample_weight, False)
    _warn_if_alone(decisions.classes)
    return decisions.margins()


def balanced_accuracy_score(y_true: Any, y_pred: Any, *, sample_weight: Any = None, adjusted: bool = False) -> float:
    """The mean recall of the classes in `y_true`. `adjusted` rescales it so that chance is 0.

    >>> balanced_accuracy_score([0, 0, 0, 1], [0, 0, 0, 0])
    0.5
    """
    check_flag("adjusted", adjusted)
    hits, actual, _ = _margins(y_true, y_pred, sample_weight)
    count = np.count_nonzero(actual)
    if count < len(actual):
        warn("y_true has no rows of some classes, which are left out of the mean")
        hits, actual = hits[actual > 0], actual[actual > 0]
    mean = np.add.reduce(hits / actual) / count
    return float((mean - 1 / count) / (1 - 1 / count) if adjusted else mean)


def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The correlation of actual and predicted classes, of any number. It is 0 if either is constant.

    >>> matthews_corrcoef([0, 0, 1, 1], [1, 1, 0, 0])
    -1.0
    """
    sums = np.array(_margins(y_true, y_pred, sample_weight), np.float64)
    _, actual, predicted = sums
    right, rows, guesses = np.add.reduce(sums, 1).tolist()
    # Each side is measured against its own total, so that a constant one gives exactly 0 whatever the rounding.
    spread = actual.dot(rows - actual) * predicted.dot(guesses - predicted)
    return float((right * rows - actual.dot(predicted)) / sqrt(spread)) if spread else 0.0
