"""Curves from scores, with scikit-learn's choice of points, order and end points."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

import numpy as np

from .._api.sklearn_core import Coded, CurvePoints, curve_points, into_floats
from .._base.text import listed
from .._base.types import Array
from ..errors import InputError
from ._checks import check_flag, check_pos_label, warn, warn_undefined
from ._inputs import float_weights, read_numbers, read_weights
from ._targets import has_label, read_target
from ._types import ArrayLike, Label

_NEED_NO_POS_LABEL = ([0, 1], [-1, 1], [0], [1], [-1])
"""The sets of classes in which 1 is taken to be the positive one."""


def _read_points(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Label | None,
    sample_weight: ArrayLike | None,
    needs_two_classes: bool = False,
) -> CurvePoints:
    """Check the arguments of a curve, and find all its points."""
    check_pos_label(pos_label)
    target = read_target(y_true, "y_true")
    if not isinstance(target, Coded):
        raise InputError("a curve needs one label a row: pass one column of y_true, and of y_score")
    if pos_label is None and target.classes not in _NEED_NO_POS_LABEL:
        raise InputError(f"y_true has the labels {listed(target.classes, 10)}: say which is positive with pos_label=")
    if needs_two_classes and len(target.classes) != 2:
        raise InputError(f"this curve needs two classes, and y_true has {len(target.classes):,}")
    labels = has_label(target, 1 if pos_label is None else pos_label)
    scores = read_numbers(y_score, "y_score", len(labels))
    weights = float_weights(read_weights(sample_weight, len(labels)))
    return curve_points(labels, scores, weights)


def _into_shares(counts: Array, class_name: str) -> Array:
    """Divide a class's running counts by its total, which is the last of them. The counts may be overwritten."""
    total = float(counts[-1])
    if not total:
        warn_undefined(f"y_true has no {class_name} rows, so the rate among them is NaN")
        return np.full(len(counts), np.nan)
    shares = into_floats(counts)
    shares /= total
    return shares


def _allow_positional_options[Function: Callable[..., Any]](function: Function) -> Function:
    """Let `pos_label` and `sample_weight` be given by position, as scikit-learn does until 1.11."""
    names = ("pos_label", "sample_weight")

    @wraps(function)
    def lenient(*arguments: Any, **options: Any) -> Any:
        by_position = arguments[2:]
        if not by_position or len(by_position) > len(names):
            return function(*arguments, **options)
        warn("pass pos_label and sample_weight by name: by position, they will become an error", FutureWarning)
        y_true, y_score = arguments[:2]
        return function(y_true, y_score, **dict(zip(names, by_position, strict=False)), **options)

    return cast(Function, lenient)


@_allow_positional_options
def confusion_matrix_at_thresholds(
    y_true: ArrayLike, y_score: ArrayLike, *, pos_label: Label | None = None, sample_weight: ArrayLike | None = None
) -> tuple[Array, Array, Array, Array, Array]:
    """`(tn, fp, fn, tp, thresholds)`, at each distinct score from the highest down.

    Args:
        y_true, y_score, pos_label, sample_weight: as in `roc_curve`.

    >>> confusion_matrix_at_thresholds([0, 1, 1], [0.2, 0.2, 0.9])[3]
    array([1., 2.])
    """
    points = _read_points(y_true, y_score, pos_label, sample_weight)
    tp, fp = into_floats(points.tp[1:]), into_floats(points.fp[1:])
    thresholds = points.scores()
    del points  # This frees the codes before two more arrays are made.
    tn = fp[-1] - fp
    fn = tp[-1] - tp
    return tn, fp, fn, tp, thresholds


def roc_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = True,
) -> tuple[Array, Array, Array]:
    """`(fpr, tpr, thresholds)`, from an infinite threshold down to the lowest score.

    Args:
        y_true: the label of each row.
        y_score: the score of each row. A row is predicted positive if its score is at least the threshold.
        pos_label: the positive class. Labels of 0 and 1, or of -1 and 1, need none.
        sample_weight: how much each row counts.
        drop_intermediate: leave out each point that lies midway between its neighbours.

    >>> roc_curve([0, 1, 1], [0.2, 0.2, 0.9])
    (array([0., 0., 1.]), array([0. , 0.5, 1. ]), array([inf, 0.9, 0.2]))
    """
    points = _read_points(y_true, y_score, pos_label, sample_weight)
    check_flag("drop_intermediate", drop_intermediate)
    if drop_intermediate:
        points = points.thinned(first=1, even_steps=True)
    thresholds = points.float_scores()
    thresholds[0] = np.inf
    return _into_shares(points.fp, "negative"), _into_shares(points.tp, "positive"), thresholds


def precision_recall_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """`(precision, recall, thresholds)`, from the lowest score up. The last point, (1, 0), has no threshold.

    Args:
        y_true, y_score, pos_label, sample_weight: as in `roc_curve`.
        drop_intermediate: leave out each point that has the recall of both its neighbours.

    >>> precision_recall_curve([0, 1, 1], [0.2, 0.2, 0.9])[1:]
    (array([1. , 0.5, 0. ]), array([0.2, 0.9]))
    """
    points = _read_points(y_true, y_score, pos_label, sample_weight)
    check_flag("drop_intermediate", drop_intermediate)
    if drop_intermediate:
        points = points.thinned(first=1, even_steps=False)
    # Each step writes over an array that is no longer needed.
    predicted = into_floats(np.add(points.fp, points.tp, out=points.fp), reverse=True)
    tp = into_floats(points.tp, reverse=True)
    predicted[-1] = 1  # The last point predicts nothing, and would be 0 / 0.
    precision = np.divide(tp, predicted, out=predicted)
    precision[-1] = 1
    positives = tp[0]
    recall = tp
    if positives:
        recall /= positives
    else:
        warn("y_true has no positive rows, so recall is taken as 1 at every threshold")
        recall[:-1] = 1
    return precision, recall, points.scores()[::-1]


def det_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: Label | None = None,
    sample_weight: ArrayLike | None = None,
    drop_intermediate: bool = False,
) -> tuple[Array, Array, Array]:
    """`(fpr, fnr, thresholds)`, from the highest threshold that misses nothing to the lowest with no false alarm.

    Args:
        y_true, y_score, pos_label, sample_weight: as in `roc_curve`.
        drop_intermediate: leave out each point that has the fnr of both its neighbours.

    >>> det_curve([0, 1, 1], [0.2, 0.2, 0.9])
    (array([1., 0.]), array([0. , 0.5]), array([0.2, 0.9]))
    """
    points = _read_points(y_true, y_score, pos_label, sample_weight, needs_two_classes=True)
    check_flag("drop_intermediate", drop_intermediate)
    if drop_intermediate:
        points = points.thinned(first=0, even_steps=False)
    tp, fp = points.tp, points.fp
    positives, negatives = float(tp[-1]), float(fp[-1])
    start = int(fp.searchsorted(0, "right")) - 1  # The last point with no false alarm.
    stop = int(tp.searchsorted(tp[-1])) + 1  # Just past the first point that misses nothing.
    thresholds = points.float_scores(start, stop)
    if start == 0:
        thresholds[0] = np.inf
    fpr = into_floats(fp[start:stop], reverse=True)
    fpr /= negatives
    hits = into_floats(tp[start:stop], reverse=True)
    fnr = np.subtract(positives, hits, out=hits)
    fnr /= positives
    return fpr, fnr, thresholds[::-1]
