"""Precision, recall and F scores, by class or averaged."""

from collections.abc import Collection
from typing import Any, Literal, TypedDict, Unpack, get_args, overload

from .._base.types import Array
from ..errors import InputError
from ._checks import (
    REAL_TYPES,
    bad_argument,
    check_choice,
    check_pos_label,
    check_pos_label_among,
    check_zero_division,
    warn,
)
from ._decisions import Decisions, Multilabel, check_columns, class_margins, read_decisions
from ._rates import RATE_NAMES, RateName, compute_rates, mean_of_defined
from ._targets import read_class_list
from ._types import ArrayLike, Label, Target, ZeroDivision

type Average = Literal["binary", "micro", "macro", "weighted", "samples"]
_AVERAGES = (*get_args(Average.__value__), None)


class _Options(TypedDict, total=False):
    """The options that all these functions take, and that do not change the type of the result."""

    labels: ArrayLike | None
    pos_label: Label | None
    sample_weight: ArrayLike | None
    zero_division: ZeroDivision


def _classes_to_report(
    decisions: Decisions, labels: ArrayLike | None, pos_label: Label | None, average: Average | None
) -> list[Any] | None:
    """The classes that the options ask for, or None for all."""
    classes = None if labels is None else read_class_list(labels)
    if average == "binary":
        if isinstance(decisions, Multilabel) or len(decisions.classes) > 2:
            raise InputError("average='binary' needs two classes: choose 'micro', 'macro', 'weighted' or None")
        check_pos_label_among(pos_label, decisions.classes)
        return [pos_label]
    if pos_label not in (None, 1):
        warn(f"pos_label counts only with average='binary': for that one class, pass labels=[{pos_label!r}]")
    return classes


def _rates_and_support(
    names: Collection[RateName],
    y_true: Target,
    y_pred: Target,
    beta: float,
    labels: ArrayLike | None,
    pos_label: Label | None,
    average: Average | None,
    sample_weight: ArrayLike | None,
    zero_division: ZeroDivision,
    warn_for: Collection[RateName] = RATE_NAMES,
) -> tuple[list[Array], Array] | tuple[list[float], None]:
    """The named rates and the support of each class or, with an `average`, the mean of each rate and None."""
    check_choice("average", average, _AVERAGES)
    check_pos_label(pos_label)
    check_zero_division(zero_division)
    if not isinstance(beta, REAL_TYPES) or not beta >= 0:
        raise bad_argument("beta", beta, "a number that is not negative")
    decisions = read_decisions(y_true, y_pred, sample_weight)
    classes = _classes_to_report(decisions, labels, pos_label, average)
    if average == "samples":
        if not isinstance(decisions, Multilabel):
            raise InputError("average='samples' needs multilabel data: choose 'micro', 'macro', 'weighted' or None")
        check_columns(classes or [], len(decisions.classes))
        margins = decisions.row_margins(classes)
        weights = decisions.weights
    else:
        margins = class_margins(decisions, classes)
        weights = margins.actual if average == "weighted" else None
    if average == "micro":
        margins = margins.pooled()
    rates = compute_rates(margins, names, beta, zero_division, warn_for)
    if average is None:
        return rates, margins.actual
    return [mean_of_defined(values, weights) for values in rates], None


@overload
def precision_recall_fscore_support(
    y_true: Target,
    y_pred: Target,
    *,
    beta: float = ...,
    average: Literal["warn"] | None = ...,
    warn_for: Collection[RateName] = ...,
    **options: Unpack[_Options],
) -> tuple[Array, Array, Array, Array]: ...
@overload
def precision_recall_fscore_support(
    y_true: Target,
    y_pred: Target,
    *,
    beta: float = ...,
    average: Average,
    warn_for: Collection[RateName] = ...,
    **options: Unpack[_Options],
) -> tuple[float, float, float, None]: ...
def precision_recall_fscore_support(
    y_true: Target,
    y_pred: Target,
    *,
    beta: float = 1.0,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average | Literal["warn"] | None = "warn",
    warn_for: Collection[RateName] = RATE_NAMES,
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> tuple[Array | float, Array | float, Array | float, Array | None]:
    """`(precision, recall, F score, support)`: arrays by class or, with an `average`, three numbers and None.

    A class's support is the number of its rows in `y_true`, or their weight.

    Args:
        y_true, y_pred: the actual and the predicted label of each row, or a column of 0 and 1 for each label.
        beta: how many times as much as precision the F score counts recall.
        labels: the classes to report, in order. For multilabel data, positions of columns.
        pos_label: the class to report with `average="binary"`.
        average: "binary" (the class `pos_label` alone), "micro" (of the pooled counts), "macro" (over classes),
            "weighted" (over classes, by support) or, for multilabel data, "samples" (over rows).
            Left out, it is None, with a warning that scikit-learn is changing that default.
        warn_for: which of "precision", "recall" and "f-score" may warn.
        sample_weight: how much each row counts.
        zero_division: the value of 0 / 0. It is 0, 1, NaN, which averages leave out, or "warn": 0, with a warning.

    >>> precision_recall_fscore_support([0, 1, 1, 1], [1, 1, 1, 0], beta=0, average="micro")
    (0.5, 0.5, 0.5, None)
    """
    if not isinstance(warn_for, (list, tuple, set)):
        raise bad_argument("warn_for", warn_for, "a list, tuple or set")
    if isinstance(average, str) and average == "warn":
        warn(
            "scikit-learn 1.12 makes average='binary' the default: for arrays by class, pass average=None",
            FutureWarning,
        )
        average = None
    (precision, recall, fscore), support = _rates_and_support(
        RATE_NAMES, y_true, y_pred, beta, labels, pos_label, average, sample_weight, zero_division, warn_for
    )
    return precision, recall, fscore, support


@overload
def precision_score(
    y_true: Target, y_pred: Target, *, average: Average = ..., **options: Unpack[_Options]
) -> float: ...
@overload
def precision_score(y_true: Target, y_pred: Target, *, average: None, **options: Unpack[_Options]) -> Array: ...
def precision_score(
    y_true: Target,
    y_pred: Target,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """The share of predicted positives that are right.

    Args:
        y_true, y_pred: the actual and the predicted labels.
        average: by default the result is for the class `pos_label`. None gives an array, by class.
        labels, pos_label, sample_weight, zero_division: as in `precision_recall_fscore_support`.

    >>> precision_score([0, 1, 1], [0, 1, 0])
    1.0
    """
    (precision,), _ = _rates_and_support(
        ["precision"], y_true, y_pred, 1, labels, pos_label, average, sample_weight, zero_division
    )
    return precision


@overload
def recall_score(y_true: Target, y_pred: Target, *, average: Average = ..., **options: Unpack[_Options]) -> float: ...
@overload
def recall_score(y_true: Target, y_pred: Target, *, average: None, **options: Unpack[_Options]) -> Array: ...
def recall_score(
    y_true: Target,
    y_pred: Target,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """The share of actual positives that are found.

    Args:
        y_true, y_pred: the actual and the predicted labels.
        average: by default the result is for the class `pos_label`. None gives an array, by class.
        labels, pos_label, sample_weight, zero_division: as in `precision_recall_fscore_support`.

    >>> recall_score([0, 1, 1], [0, 1, 0])
    0.5
    """
    (recall,), _ = _rates_and_support(
        ["recall"], y_true, y_pred, 1, labels, pos_label, average, sample_weight, zero_division
    )
    return recall


@overload
def f1_score(y_true: Target, y_pred: Target, *, average: Average = ..., **options: Unpack[_Options]) -> float: ...
@overload
def f1_score(y_true: Target, y_pred: Target, *, average: None, **options: Unpack[_Options]) -> Array: ...
def f1_score(
    y_true: Target,
    y_pred: Target,
    *,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """The harmonic mean of precision and recall.

    Args:
        y_true, y_pred: the actual and the predicted labels.
        average: by default the result is for the class `pos_label`. None gives an array, by class.
        labels, pos_label, sample_weight, zero_division: as in `precision_recall_fscore_support`.

    >>> f1_score([0, 1, 1], [0, 1, 0])
    0.6666666666666666
    """
    (fscore,), _ = _rates_and_support(
        ["f-score"], y_true, y_pred, 1, labels, pos_label, average, sample_weight, zero_division
    )
    return fscore


@overload
def fbeta_score(
    y_true: Target, y_pred: Target, *, beta: float, average: Average = ..., **options: Unpack[_Options]
) -> float: ...
@overload
def fbeta_score(
    y_true: Target, y_pred: Target, *, beta: float, average: None, **options: Unpack[_Options]
) -> Array: ...
def fbeta_score(
    y_true: Target,
    y_pred: Target,
    *,
    beta: float,
    labels: ArrayLike | None = None,
    pos_label: Label | None = 1,
    average: Average | None = "binary",
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
) -> float | Array:
    """A weighted harmonic mean of precision and recall.

    Args:
        y_true, y_pred: the actual and the predicted labels.
        beta: how many times as much as precision it counts recall.
        average: by default the result is for the class `pos_label`. None gives an array, by class.
        labels, pos_label, sample_weight, zero_division: as in `precision_recall_fscore_support`.

    >>> fbeta_score([0, 1, 1], [0, 1, 0], beta=2)
    0.5555555555555556
    """
    (fscore,), _ = _rates_and_support(
        ["f-score"], y_true, y_pred, beta, labels, pos_label, average, sample_weight, zero_division
    )
    return fscore
