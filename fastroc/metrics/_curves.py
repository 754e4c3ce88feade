"""Curves from scores, with scikit-learn's choice of points, order and end points."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from .._base.text import listed
from .._base.types import Array
from .._engine.block import Rows
from .._engine.scale import Scale
from .._engine.sort import sort_rows
from .._engine.sweep import Points, block_points
from .._readers.column import Column
from .._rows.classes import Coded
from .._rows.gate import read_scores
from ..errors import InputError
from ._checks import check_flag, check_pos_label, warn, warn_undefined
from ._inputs import as_masses, read_numbers, read_target, read_weights, rows_of
from ._kernels import drop_points, to_floats

F = TypeVar("F", bound=Callable[..., Any])

_NEED_NO_POS_LABEL = ([0, 1], [-1, 1], [0], [1], [-1])


def _sweep(
    y_true: Any, y_score: Any, pos_label: Any, sample_weight: Any, two_classes: bool = False
) -> tuple[Points, Scale, np.dtype[Any]]:
    """The points from nothing predicted to everything, what their codes mean, and the caller's type of score."""
    check_pos_label(pos_label)
    target = read_target(y_true, "y_true")
    if not isinstance(target, Coded):
        raise InputError("a curve needs one label a row: pass one column of y_true, and of y_score")
    if pos_label is None and target.classes not in _NEED_NO_POS_LABEL:
        raise InputError(f"y_true has the labels {listed(target.classes, 10)}: say which is positive with pos_label=")
    if two_classes and len(target.classes) != 2:
        raise InputError(f"this curve needs two classes, and y_true has {len(target.classes):,}")
    labels = rows_of(target, 1 if pos_label is None else pos_label)
    given = read_numbers(y_score, "y_score", len(labels))
    scores, scale = read_scores(Column(given, "y_score"), False)
    weights = as_masses(read_weights(sample_weight, len(labels)))
    rows = Rows(scores, labels, None if weights is None else weights[:, None])
    if weights is not None and not weights.all():
        rows = rows.take(np.flatnonzero(weights))
    return block_points(sort_rows(rows, scale, None), (0, 0)), scale, given.dtype


def _thinned(points: Points, drop_intermediate: bool, first: int, even_steps: bool) -> Points:
    check_flag("drop_intermediate", drop_intermediate)
    codes, tp, fp = points
    if not drop_intermediate or len(tp) - first <= 2:
        return points
    count = drop_points(codes, tp, fp, first, even_steps)
    return Points(codes[:count], tp[:count], fp[:count])


def _floats(counts: Array, reverse: bool = False) -> Array:
    """Use up some counts. Fresh memory costs as much as the sort, so theirs is reused unless it is far too big."""
    reuse = counts.base is not None and counts.base.nbytes <= 8 * counts.nbytes
    floats = counts.view(np.float64) if reuse else np.empty(len(counts))
    to_floats(counts, reverse, floats)
    return floats


def _share(counts: Array, rows: str) -> Array:
    if total := float(counts[-1]):
        floats = _floats(counts)
        floats /= total
        return floats
    warn_undefined(f"y_true has no {rows} rows, so the rate among them is NaN")
    return np.full(len(counts), np.nan)


def _positional_options(function: F) -> F:
    """Let `pos_label` and `sample_weight` be given by position, as scikit-learn does until 1.11."""

    @wraps(function)
    def lenient(*arguments: Any, **options: Any) -> Any:
        if not 2 < len(arguments) <= 4:
            return function(*arguments, **options)
        warn("pass pos_label and sample_weight by name: by position, they will become an error", FutureWarning)
        named = dict(zip(("pos_label", "sample_weight"), arguments[2:], strict=False))
        return function(*arguments[:2], **named, **options)

    return cast(F, lenient)


@_positional_options
def confusion_matrix_at_thresholds(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None
) -> tuple[Array, Array, Array, Array, Array]:
    """`(tn, fp, fn, tp, thresholds)`, at each distinct score from the highest down.

    >>> confusion_matrix_at_thresholds([0, 1, 1], [0.2, 0.2, 0.9])[3]
    array([1., 2.])
    """
    points, scale, dtype = _sweep(y_true, y_score, pos_label, sample_weight)
    tp, fp = _floats(points.tp[1:]), _floats(points.fp[1:])
    thresholds = scale.decode(points.codes[1:]).astype(dtype, copy=False)
    del points
    return fp[-1] - fp, fp, tp[-1] - tp, tp, thresholds


def roc_curve(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None, drop_intermediate: bool = True
) -> tuple[Array, Array, Array]:
    """`(fpr, tpr, thresholds)`, from an infinite threshold down to the lowest score.

    `drop_intermediate` leaves out each point that lies midway between its neighbours.

    >>> roc_curve([0, 1, 1], [0.2, 0.2, 0.9])
    (array([0., 0., 1.]), array([0. , 0.5, 1. ]), array([inf, 0.9, 0.2]))
    """
    points, scale, _ = _sweep(y_true, y_score, pos_label, sample_weight)
    codes, tp, fp = _thinned(points, drop_intermediate, 1, True)
    thresholds = scale.floats(codes)
    thresholds[0] = np.inf
    return _share(fp, "negative"), _share(tp, "positive"), thresholds


def precision_recall_curve(
    y_true: Any, y_score: Any, *, pos_label: Any = None, sample_weight: Any = None, drop_intermediate: bool = False
) -> tuple[Array, Array, Array]:
    """`(precision, recall, thresholds)`, from the lowest score up. The last point, (1, 0), has no threshold.

    `drop_intermediate` leaves out each point that has the recall of both its neighbours.

    >>> precision_recall_curve([0, 1, 1], [0.2, 0.2, 0.9])[1:]
    (array([1. , 0.5, 0. ]), array([0.2, 0.9]))
    """
    points, scale, dtype = _sweep(y_true, y_score, pos_label, sample_weight)
    codes, tp, fp = _thinned(points, drop_intermediate, 1, False)
    fp += tp
    precision, recall = _floats(fp, True), _floats(tp, True)
    precision[-1] = 1  # In place of 0 / 0.
    np.divide(recall, precision, out=precision)
    if recall[0]:
        recall /= recall[0]
    else:
        warn("y_true has no positive rows, so recall is taken as 1 at every threshold")
        recall[:-1] = 1
    precision[-1] = 1
    return precision, recall, scale.decode(codes[1:]).astype(dtype, copy=False)[::-1]


def det_curve(
    y_true: Any, y_score: Any, pos_label: Any = None, sample_weight: Any = None, drop_intermediate: bool = False
) -> tuple[Array, Array, Array]:
    """`(fpr, fnr, thresholds)`, from the highest threshold that misses nothing to the lowest with no false alarm.

    `drop_intermediate` leaves out each point that has the fnr of both its neighbours.

    >>> det_curve([0, 1, 1], [0.2, 0.2, 0.9])
    (array([1., 0.]), array([0. , 0.5]), array([0.2, 0.9]))
    """
    points, scale, _ = _sweep(y_true, y_score, pos_label, sample_weight, two_classes=True)
    codes, tp, fp = _thinned(points, drop_intermediate, 0, False)
    start = fp.searchsorted(0, "right") - 1
    part = slice(start, tp.searchsorted(tp[-1]) + 1)
    thresholds = scale.floats(codes[part])
    if not start:
        thresholds[0] = np.inf
    positives, negatives = float(tp[-1]), float(fp[-1])
    fpr, fnr = _floats(fp[part], True), _floats(tp[part], True)
    fpr /= negatives
    np.subtract(positives, fnr, out=fnr)
    fnr /= positives
    return fpr, fnr, thresholds[::-1]
