"""Precision, recall and F scores, by class or averaged, with a chosen value where they would divide by zero."""

from collections.abc import Collection
from math import inf, isnan
from numbers import Real
from typing import Any

import numpy as np

from .._base.types import Array
from .._stats.confusion import Confusion
from ..errors import InputError
from ._checks import check_choice, check_pos_label, refusal, warn, warn_undefined
from ._decisions import Decisions, Margins, read_decisions
from ._inputs import check_among, read_class_list

NAMES = ("precision", "recall", "f-score")
_AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)
_LACKS = dict(zip(NAMES, ("predicted positives", "actual positives", "positives, actual or predicted"), strict=True))


def check_zero_division(value: Any) -> None:
    if not (
        value == "warn" if isinstance(value, str) else isinstance(value, Real) and (value in (0, 1) or isnan(value))
    ):
        raise refusal("zero_division", value, "'warn', 0, 1 or NaN")


def class_margins(decisions: Decisions, classes: list[Any] | None) -> Margins:
    """The sums of some classes, or of all. They are zero for a class without rows."""
    margins, known = decisions.margins(), decisions.classes
    if not decisions.multilabel and not np.count_nonzero(margins.hits):
        margins = Margins(*np.array(margins, np.float64))  # scikit-learn's supports are then floats.
    if classes is None or classes == known:
        return margins
    if decisions.multilabel:
        _check_columns(classes, len(known))
    elif classes and isinstance(classes[0], str) != isinstance(known[0], str):
        classes, known = list(map(str, classes)), list(map(str, known))
    positions = {label: i for i, label in enumerate(known)}
    table = np.zeros((3, len(known) + 1), margins.actual.dtype)
    table[:, :-1] = margins
    return Margins(*table.take([positions.get(label, -1) for label in classes], 1))


def _check_columns(classes: list[Any], count: int) -> None:
    if not all(isinstance(label, int) and 0 <= label < count for label in classes):
        raise InputError(f"for multilabel data, labels holds positions of columns, from 0 to {count - 1}")


def pooled(margins: Margins) -> Margins:
    return Margins(*np.add.reduce(margins, 1, keepdims=True))


def rates(margins: Margins, names: Collection[str], beta: float, zero_division: Any, warn_for: Any) -> list[Array]:
    """Some of precision, recall and the F score, for each entry of the margins."""
    hits, actual, predicted = margins
    outcomes, found = Confusion._of(hits, predicted - hits, actual, None, None), []
    for name in names:
        values = outcomes.fbeta(beta) if name == "f-score" else getattr(outcomes, name)
        if np.count_nonzero(gaps := values != values):
            values[gaps] = 0 if zero_division == "warn" else zero_division
            # At either end of beta the F score is precision or recall, and has no warning of its own.
            if zero_division == "warn" and name in warn_for and (name != "f-score" or 0 < beta < inf):
                warn_undefined(
                    f"{name} is taken as 0 where there are no {_LACKS[name]}: choose the value with zero_division="
                )
        found.append(values)
    return found


def mean(values: Array, weights: Array | None) -> float:
    """The mean of what is not NaN. Weights that are all zero are ignored."""
    if len(values) == 1:
        return float(values[0])
    if isnan(total := np.add.reduce(values)):
        defined = values == values
        return mean(values[defined], None if weights is None else weights[defined])
    if weights is not None and (mass := np.add.reduce(weights, dtype=np.float64)):
        return float(np.add.reduce(values * weights) / mass)
    return float(total / len(values)) if len(values) else np.nan


def _scores(
    names: Collection[str],
    y_true: Any,
    y_pred: Any,
    beta: float,
    labels: Any,
    pos_label: Any,
    average: str | None,
    sample_weight: Any,
    zero_division: Any,
    warn_for: Collection[str] = NAMES,
) -> tuple[Any, ...]:
    """The named rates, and then the support."""
    check_choice("average", average, _AVERAGES)
    check_pos_label(pos_label)
    check_zero_division(zero_division)
    if not isinstance(beta, Real) or not beta >= 0:
        raise refusal("beta", beta, "a number that is not negative")
    decisions = read_decisions(y_true, y_pred, sample_weight, True)
    classes = None if labels is None else read_class_list(labels)
    if average == "binary":
        if decisions.multilabel or len(decisions.classes) > 2:
            raise InputError("average='binary' needs two classes: choose 'micro', 'macro', 'weighted' or None")
        check_among(pos_label, decisions.classes)
        classes = [pos_label]
    elif pos_label not in (None, 1):
        warn(f"pos_label counts only with average='binary': for that one class, pass labels=[{pos_label!r}]")
    if average != "samples":
        margins = class_margins(decisions, classes)
        weights = margins.actual if average == "weighted" else None
    elif decisions.multilabel:
        _check_columns(classes or [], len(decisions.classes))
        margins, weights = decisions.row_margins(classes), decisions.weights
    else:
        raise InputError("average='samples' needs multilabel data: choose 'micro', 'macro', 'weighted' or None")
    found = rates(pooled(margins) if average == "micro" else margins, names, beta, zero_division, warn_for)
    return (*found, margins.actual) if average is None else (*[mean(values, weights) for values in found], None)


def precision_recall_fscore_support(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1.0,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = None,
    warn_for: Collection[str] = NAMES,
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> tuple[Any, ...]:
    """`(precision, recall, F score, support)`: arrays by class or, with an `average`, three numbers and None.

    Args:
        beta: how many times as much as precision the F score counts recall.
        labels: the classes to report, in order. For multilabel data, positions of columns.
        average: "binary" (the class `pos_label` alone), "micro" (of the pooled counts), "macro", "weighted" (by
            support) or, for multilabel data, "samples" (over rows).
        warn_for: which of "precision", "recall" and "f-score" may warn.
        zero_division: the value of 0 / 0. It is 0, 1, NaN, which averages leave out, or "warn": 0, with a warning.

    >>> precision_recall_fscore_support([0, 1, 1, 1], [1, 1, 1, 0], beta=0, average="micro")
    (0.5, 0.5, 0.5, None)
    """
    if not isinstance(warn_for, list | tuple | set):
        raise refusal("warn_for", warn_for, "a list, tuple or set")
    return _scores(NAMES, y_true, y_pred, beta, labels, pos_label, average, sample_weight, zero_division, warn_for)


def precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """The share of predicted positives that are right. See `precision_recall_fscore_support` for the options.

    >>> precision_score([0, 1, 1], [0, 1, 0])
    1.0
    """
    return _scores(["precision"], y_true, y_pred, 1, labels, pos_label, average, sample_weight, zero_division)[0]


def recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """The share of actual positives that are found. See `precision_recall_fscore_support` for the options.

    >>> recall_score([0, 1, 1], [0, 1, 0])
    0.5
    """
    return _scores(["recall"], y_true, y_pred, 1, labels, pos_label, average, sample_weight, zero_division)[0]


def f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """The harmonic mean of precision and recall. See `precision_recall_fscore_support` for the options.

    >>> f1_score([0, 1, 1], [0, 1, 0])
    0.6666666666666666
    """
    return _scores(["f-score"], y_true, y_pred, 1, labels, pos_label, average, sample_weight, zero_division)[0]


def fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """The F score for any `beta`. See `precision_recall_fscore_support` for the options.

    >>> fbeta_score([0, 1, 1], [0, 1, 0], beta=2)
    0.5555555555555556
    """
    return _scores(["f-score"], y_true, y_pred, beta, labels, pos_label, average, sample_weight, zero_division)[0]
