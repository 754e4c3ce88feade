"""Areas under curves, for binary, multiclass and multilabel data."""

from typing import Literal, TypedDict, Unpack, get_args, overload

import numpy as np

import fastroc  # Its functions load when first used, so a program pays only for those that it calls.

from .._api.sklearn_core import Coded
from .._base.text import listed
from .._base.types import Array
from ..errors import InputError
from ._averaging import AUC, AVERAGE_PRECISION, Average, BinaryMetric, averaged, partial_auc
from ._checks import REAL_TYPES, bad_argument, check_array_like, check_choice, check_pos_label, check_pos_label_among
from ._inputs import as_numbers, read_numbers
from ._targets import has_label, not_indicators, one_hot, read_class_list, read_target, recode
from ._types import ArrayLike, Label

type MultiClass = Literal["raise", "ovr", "ovo"]

_AVERAGES = (*get_args(Average.__value__), None)
_MULTI_CLASS = get_args(MultiClass.__value__)


class _PrecisionOptions(TypedDict, total=False):
    """The options of `average_precision_score` that do not change the type of its result."""

    pos_label: Label
    sample_weight: ArrayLike | None


class _AucOptions(TypedDict, total=False):
    """The options of `roc_auc_score` that do not change the type of its result."""

    sample_weight: ArrayLike | None
    max_fpr: float | None
    multi_class: MultiClass
    labels: ArrayLike | None


def auc(x: ArrayLike, y: ArrayLike) -> float:
    """The area under straight lines through some points.

    Args:
        x: the points' positions, which must only rise or only fall.
        y: their heights.

    >>> auc([0, 0.5, 1], [0, 1, 1])
    0.75
    """
    x, y = as_numbers(x, "x"), as_numbers(y, "y")
    if x.shape != y.shape or x.ndim != 1 or len(x) < 2:
        raise InputError(f"x and y must hold the same two or more points, but have shapes {x.shape} and {y.shape}")
    falls = (x[1:] < x[:-1]).any()
    if falls and not (x[1:] <= x[:-1]).all():
        raise InputError("x both rises and falls: sort the points by x")
    area = float(np.trapezoid(_as_floats(y), _as_floats(x)))
    return -area if falls else area


def _as_floats(numbers: Array) -> Array:
    """Floats keep their width. Integers are converted, because their sums and differences could wrap around."""
    return numbers if numbers.dtype.kind == "f" else numbers.astype(np.float64)


@overload
def average_precision_score(
    y_true: ArrayLike, y_score: ArrayLike, *, average: Average = ..., **options: Unpack[_PrecisionOptions]
) -> float: ...
@overload
def average_precision_score(
    y_true: ArrayLike, y_score: ArrayLike, *, average: None, **options: Unpack[_PrecisionOptions]
) -> float | Array: ...
def average_precision_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average | None = "macro",
    pos_label: Label = 1,
    sample_weight: ArrayLike | None = None,
) -> float | Array:
    """The sum of precision times the gain in recall, over the thresholds.

    Args:
        y_true: the label of each row, or a column of 0 and 1 for each label.
        y_score: the score of each row or, for multiclass and multilabel data, a column for each class.
        average: how to join the results of several columns: "macro" (their mean), "weighted" (by positives), "micro"
            (all cells pooled), "samples" (the mean over rows) or None (an array, by class). Binary data ignores it.
        pos_label: the positive class of binary data.
        sample_weight: how much each row counts.

    >>> average_precision_score([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.3])
    0.5833333333333333
    """
    check_choice("average", average, _AVERAGES)
    check_pos_label(pos_label, may_be_none=False)
    target = read_target(y_true, "y_true")
    if isinstance(target, Coded) and len(target.classes) <= 2:
        check_pos_label_among(pos_label, target.classes)
        is_positive = has_label(target, pos_label)
    elif pos_label != 1:
        raise InputError("with several classes or labels, each is positive in turn: leave pos_label at 1")
    elif isinstance(target, Coded):
        is_positive = one_hot(target)
    else:
        is_positive = target == 1
    return averaged(AVERAGE_PRECISION, is_positive, y_score, sample_weight, average)


@overload
def roc_auc_score(
    y_true: ArrayLike, y_score: ArrayLike, *, average: Average = ..., **options: Unpack[_AucOptions]
) -> float: ...
@overload
def roc_auc_score(
    y_true: ArrayLike, y_score: ArrayLike, *, average: None, **options: Unpack[_AucOptions]
) -> float | Array: ...
def roc_auc_score(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    average: Average | None = "macro",
    sample_weight: ArrayLike | None = None,
    max_fpr: float | None = None,
    multi_class: MultiClass = "raise",
    labels: ArrayLike | None = None,
) -> float | Array:
    """The area under the ROC curve.

    Args:
        y_true: the label of each row, or a column of 0 and 1 for each label. Of two classes, the greater is positive.
        y_score: the score of each row, or a column for each label. More than two classes need a column of
            probabilities for each, in ascending order of the classes.
        average: as in `average_precision_score`.
        sample_weight: how much each row counts.
        max_fpr: take the area up to this false positive rate alone, standardised so that guessing gets 0.5.
        multi_class: with more than two classes, "ovr" sets each against the rest, and "ovo" against each other one.
        labels: the class of each column of probabilities. It is needed if some have no rows.

    >>> roc_auc_score(["no", "no", "yes", "yes"], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    check_choice("average", average, _AVERAGES)
    check_choice("multi_class", multi_class, _MULTI_CLASS)
    if labels is not None:
        check_array_like("labels", labels)
    metric = AUC if max_fpr is None else _auc_up_to(max_fpr)
    target = read_target(y_true, "y_true")
    scores = as_numbers(y_score, "y_score")
    if not isinstance(target, Coded):
        return averaged(metric, _positive_cells(target), scores, sample_weight, average)
    # Two columns of scores count as binary here, so that the error asks for one of them.
    if len(target.classes) <= 2 and (scores.ndim == 1 or scores.shape[1] == 2):
        return averaged(metric, has_label(target, target.classes[-1]), scores, sample_weight, average)
    if metric is not AUC:
        raise InputError("max_fpr is for two classes or multilabel data: leave it out")
    return _multiclass_auc(target, scores, labels, multi_class, average, sample_weight)


def _auc_up_to(max_fpr: float) -> BinaryMetric:
    if max_fpr == 1:
        return AUC
    if not isinstance(max_fpr, REAL_TYPES) or not 0 < max_fpr < 1:
        raise bad_argument("max_fpr", max_fpr, "above 0 and at most 1")
    return partial_auc(max_fpr)


def _positive_cells(indicators: Array) -> Array:
    """Where a multilabel matrix is 1. Elsewhere it must be 0 or -1."""
    is_positive: Array = indicators == 1
    if indicators.dtype != bool and not (is_positive | (indicators == 0) | (indicators == -1)).all():
        raise not_indicators("y_true")
    return is_positive


def _multiclass_auc(
    target: Coded,
    y_score: Array,
    labels: ArrayLike | None,
    scheme: MultiClass,
    average: Average | None,
    sample_weight: ArrayLike | None,
) -> float | Array:
    if scheme == "raise":
        raise InputError("there are more than two classes: choose multi_class='ovr' or multi_class='ovo'")
    scores = _read_probabilities(y_score, len(target.codes))
    if average == "samples" or (average == "micro" and scheme == "ovo"):
        raise InputError(f"multi_class={scheme!r} has no {average!r} average: use 'macro' or 'weighted'")
    if average is None and scheme == "ovo":
        raise NotImplementedError("multi_class='ovo' needs an average: fastroc.evaluate_classes gives each pair's AUC")
    target = _code_by_column(target, labels, scores.shape[1])
    if scheme == "ovr":
        return averaged(AUC, one_hot(target), scores, sample_weight, average)
    if sample_weight is not None:
        raise InputError("multi_class='ovo' takes no sample_weight: fastroc.evaluate_classes does")
    with fastroc.evaluate_classes(target.codes.astype(np.int32), scores, scheme="ovo") as pairs:
        return float(pairs.mean(weight="rows" if average == "weighted" else "equal"))


def _read_probabilities(y_score: Array, rows: int) -> Array:
    """Scores with a column for each class, which add up to 1 in every row."""
    scores = read_numbers(y_score, "y_score", rows, ndim=2)
    totals = np.einsum("ij->i", scores, dtype=np.float64)
    if not np.allclose(1, (totals.min(), totals.max())):
        raise InputError("with more than two classes, y_score holds probabilities: each row must add up to 1")
    return scores


def _code_by_column(target: Coded, labels: ArrayLike | None, columns: int) -> Coded:
    """Code each row by the position of its class among the columns of scores."""
    classes = target.classes if labels is None else read_class_list(labels)
    if classes != sorted(set(classes)):
        raise InputError(f"labels must name each class once, in ascending order, but is {listed(classes)}")
    unlisted = set(target.classes).difference(classes)
    if unlisted:
        raise InputError(f"y_true has {listed(sorted(unlisted))}, which labels does not list")
    if len(classes) != columns:
        raise InputError(
            f"y_score has {columns:,} columns, for {len(classes):,} classes: name each column's class in labels"
        )
    return recode(target, classes)
