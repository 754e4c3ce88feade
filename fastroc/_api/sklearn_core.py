"""The part of the core that `fastroc.metrics` may use beside the public API.

scikit-learn's functions are often called on a few hundred rows, where building a result object would cost more than
the arithmetic. So this module works on bare arrays: it codes classes, counts them, and finds the points of a curve.
What to accept, and what to return, is for `fastroc.metrics` to decide.
"""

from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array
from .._engine.block import Rows
from .._engine.check_kernels import match_labels
from .._engine.jit import kernel
from .._engine.ordered import sort_all
from .._engine.scale import Scale
from .._engine.sweep import block_points
from .._engine.threads import each_slice
from .._options import DEFAULTS
from .._readers.arrays import as_column
from .._readers.categories import MOST_CLASSES, categorical, too_many
from .._readers.column import Column as Column
from .._rows.classes import Coded as Coded
from .._rows.classes import code_classes
from .._rows.labels import native
from .._rows.values import read_scores
from .._stats.cells import count_cells
from .._stats.confusion import Confusion, confusion_from_totals
from ..errors import InputError

USUAL_TYPES = frozenset(map(np.dtype, ("bool", "int8", "int16", "int32", "int64", "uint8", "float32", "float64")))
"""The types of array that kernels take as they are."""

_ZERO_AND_ONE: dict[np.dtype[Any], list[Any]] = {dtype: np.array([0, 1], dtype).tolist() for dtype in USUAL_TYPES}
"""The two usual classes as each type shows them: False and True, 0 and 1, or 0.0 and 1.0."""

_FEW_ROWS = 10_000
"""Up to this many rows go straight to a kernel: even deciding against threads would show in their time."""

_MOST_SLACK = 8
"""A result may keep alive a buffer of up to this many times its size."""

_Index = np.uint64
"""Kernels index with unsigned numbers, which spares them the test for a negative index."""


# Columns and numbers.


def read_column(values: object, name: str) -> Column:
    """Any array-like as a column of one or two dimensions. Text becomes positions among the distinct texts."""
    return categorical(as_column(values, name), None)


def as_float64(numbers: Array) -> Array:
    """Numbers as the contiguous float64 that weights must be in this module. They are copied only if need be."""
    return native(numbers.astype(np.float64, copy=False))


def all_finite(floats: Array) -> bool:
    """Whether an array of floats, of any shape, is free of NaN and infinity."""
    flat = native(floats if floats.ndim == 1 else floats.ravel("K"))
    if flat.itemsize > 8:  # Numba has no long double.
        return bool(np.isfinite(flat).all())
    if len(flat) <= _FEW_ROWS:
        return _all_finite(flat)
    return all(each_slice(lambda part: _all_finite(flat[part]), len(flat), None))


@kernel
def _all_finite(values: Array) -> bool:
    finite = True
    for i in range(len(values)):
        finite &= values[i] - values[i] == 0  # NaN and infinity both leave NaN. Without a branch, the loop vectorises.
    return finite


# Classes.


def code_zero_one(labels: Array) -> Coded | None:
    """Code labels that are all 0 or 1, in one pass. Every listed class has rows. Any other labels give None."""
    classes = _ZERO_AND_ONE.get(labels.dtype)
    if classes is None:
        return None
    rows = len(labels)
    labels = native(labels)
    if labels.dtype.kind == "b":
        is_one = labels
        ones = int(np.count_nonzero(labels))
    else:
        is_one = np.empty(rows, bool)
        ones, zeros = _mark_ones(labels, is_one)
        if ones + zeros < rows:
            return None
    if 0 < ones < rows:
        return Coded(is_one, 0, classes)
    sole_class = classes[1] if ones else classes[0]
    return Coded(np.zeros(rows, np.uint8), 0, [sole_class])


def _mark_ones(labels: Array, is_one: Array) -> tuple[int, int]:
    """Write which labels are 1, and return how many are 1 and how many are 0."""
    if len(labels) <= _FEW_ROWS:
        return match_labels(labels, 1, 0, is_one)
    counts = each_slice(lambda part: match_labels(labels[part], 1, 0, is_one[part]), len(labels), None)
    return sum(ones for ones, _ in counts), sum(zeros for _, zeros in counts)


def code_column(column: Column) -> Coded:
    """Code labels of any type and number, from 0. Classes are in no order, may repeat, and may have no rows."""
    try:
        codes, least, classes, *_ = code_classes(column, None)
    except InputError:  # Dates, or more classes than the core numbers.
        distinct, codes = np.unique(column.values, return_inverse=True)
        classes = Column(distinct, column.name, categories=column.categories, decimals=column.decimals).objects()
        return Coded(codes, 0, classes)
    if least or codes.dtype == np.uint64:  # NumPy's bincount refuses uint64.
        codes = np.subtract(codes, least, dtype=np.intp, casting="unsafe")
    return Coded(codes, 0, classes)


def check_class_count(name: str, count: int) -> None:
    """Refuse more classes than a table of all pairs may have."""
    if count > MOST_CLASSES:
        raise too_many(name, count)


def count_class_pairs(actual: Coded, predicted: Coded, weights: Array | None) -> Array:
    """The number of rows, or their total weight, for each actual class (down) and predicted class (across)."""
    return count_cells(actual, predicted, weights, None)


def confusion_of_classes(hits: Array, actual: Array, predicted: Array) -> Confusion:
    """A point for each class, from its true, actual and predicted positives.

    Nothing is checked, and the negatives are unknown: it gives precision, recall and F scores alone.
    """
    return confusion_from_totals(hits, predicted - hits, actual, negatives=None)


# Curves.


class CurvePoints(NamedTuple):
    """The true and false positives at each threshold, from the highest down. The arrays are the caller's to change.

    Point 0 predicts nothing. It has no score, and repeats that of point 1.
    """

    tp: Array
    fp: Array
    codes: Array
    scale: Scale
    """What turns the codes back into scores."""
    score_type: np.dtype[Any]

    def scores(self) -> Array:
        """The score of each point after the first, in the type that the scores came in."""
        return self.scale.decode(self.codes[1:]).astype(self.score_type, copy=False)

    def float_scores(self, start: int = 0, stop: int | None = None) -> Array:
        """The scores of a range of points, as float64."""
        return self.scale.floats(self.codes[start:stop])

    def thinned(self, first: int, even_steps: bool) -> CurvePoints:
        """Drop the points that add nothing to a plot. This works in place, so use the result alone afterwards.

        Args:
            first: the points up to this one always stay, as does the last.
            even_steps: drop a point that is midway between its neighbours. If false, drop one that has their tp.
        """
        tp, fp, codes, scale, score_type = self
        if len(tp) - first <= 2:
            return self
        kept = _drop_points(codes, tp, fp, first, even_steps)
        return CurvePoints(tp[:kept], fp[:kept], codes[:kept], scale, score_type)


def curve_points(labels: Array, scores: Array, weights: Array | None) -> CurvePoints:
    """The whole curve of boolean labels and finite scores. A row that weighs nothing makes no point."""
    held_scores, scale, _ = read_scores(Column(scores, "y_score"), False)
    if weights is None:
        rows = Rows(held_scores, labels)
    else:
        rows = Rows(held_scores, labels, weights[:, None])
        if not weights.all():
            rows = rows.take(np.flatnonzero(weights))
    codes, tp, fp = block_points(sort_all(rows, scale, DEFAULTS), (0, 0))
    return CurvePoints(tp, fp, codes, scale, scores.dtype)


def into_floats(counts: Array, reverse: bool = False) -> Array:
    """Turn a curve's counts into float64, in reverse order if asked. The counts may be overwritten.

    Fresh memory costs as much as the sort, so theirs is reused, unless that would keep a far larger buffer alive.
    """
    buffer = counts.base
    if buffer is not None and buffer.nbytes <= _MOST_SLACK * counts.nbytes:
        floats = counts.view(np.float64)
    else:
        floats = np.empty(len(counts))
    _copy_from_both_ends(counts, reverse, floats)
    return floats


@kernel
def _drop_points(codes: Array, tp: Array, fp: Array, first: int, even_steps: bool) -> np.int64:
    """Move the points that `CurvePoints.thinned` keeps to the front, and return how many they are."""
    kept = _Index(first + 1)
    last = len(tp) - 1
    tp_before = tp[first]
    fp_before = fp[first]
    for i in range(first + 1, last):
        code = codes[_Index(i)]
        tp_here = tp[_Index(i)]
        fp_here = fp[_Index(i)]
        rise = tp_here - tp_before
        next_rise = tp[_Index(i + 1)] - tp_here
        if even_steps:
            advance = fp_here - fp_before
            next_advance = fp[_Index(i + 1)] - fp_here
            keep = (rise != next_rise) | (advance != next_advance)
        else:
            keep = (rise != 0) | (next_rise != 0)
        # Every point is written, and the next overwrites one that is not kept: a branch here would be unpredictable.
        codes[kept] = code
        tp[kept] = tp_here
        fp[kept] = fp_here
        kept += _Index(keep)
        tp_before = tp_here
        fp_before = fp_here
    codes[kept] = codes[last]
    tp[kept] = tp[last]
    fp[kept] = fp[last]
    return np.int64(kept) + 1


@kernel
def _copy_from_both_ends(source: Array, reverse: bool, target: Array) -> None:
    """Copy from both ends inwards, so that the two arrays may be the same memory even in reverse."""
    for i in range((len(source) + 1) // 2):
        near = _Index(i)
        far = _Index(len(source) - 1 - i)
        near_value = source[near]
        far_value = source[far]
        target[near] = far_value if reverse else near_value
        target[far] = near_value if reverse else far_value
