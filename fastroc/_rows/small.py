"""The small-call path: a few clean rows in arrays skip `read_rows`, which would take longer than their sort.

Whatever is not clearly in order gives None here, and takes the long way, where the checks and their messages are.
"""

from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array
from .._engine import sizes
from .._engine.block import Rows
from .._engine.check_kernels import all_within, has_nan, match_labels
from .._engine.scale import Scale, scale_of
from .._options import DEFAULTS, Options
from .._readers.arrays import as_column
from .._readers.column import Column
from .._readers.queries import is_lazy
from .labels import native
from .roles import GROUP
from .values import HEAVIEST, LIGHTEST

_HARMLESS_OPTIONS = frozenset({"direction", "missing", "threads", "spill_dir", "encoding", "header"})
"""They mean nothing for a few clean rows, or are honoured here. An option that this file does not name rules it out."""

_AMPLE_MEMORY = 1 << 26
"""Under a lower memory limit even a small call may have to spill."""

_SCORE_TYPES = ("float16", "float32", "float64", "int32", "int64")
_SCALES = {
    direction: {np.dtype(kind): scale_of(kind, direction == "lower", 0) for kind in _SCORE_TYPES}
    for direction in ("higher", "lower")
}
_NUMBER_TYPES = {np.dtype(kind) for kind in ("int8", "int16", "int32", "int64", "uint8", "float32", "float64")}
_BOOL = np.dtype(bool)


class SmallRows(NamedTuple):
    """The arguments of `sort_small`. The arrays may be the caller's."""

    scores: Array
    is_positive: Array
    scale: Scale
    masses: Array | None

    def for_store(self, groups: Array | None) -> Rows:
        return Rows(self.scores, self.is_positive, self.masses, groups)


def small_rows(label: Any, score: Any, weight: Any, options: Options) -> SmallRows | None:
    """The rows, if they are few, their labels are 0 and 1, nothing is missing, and no option applies to them."""
    if options is not DEFAULTS and not _allows_small_path(options, weight is not None):
        return None
    labels = label if type(label) is np.ndarray else _as_small_array(label, "label")
    if labels is None:
        return None
    scores = score if type(score) is np.ndarray else _as_small_array(score, "score")
    if scores is None or scores.shape != labels.shape or scores.ndim != 1 or not 0 < len(scores) <= sizes.SMALL:
        return None
    scale = _SCALES[options.direction].get(scores.dtype)
    if scale is None:
        return None
    scores = native(scores)
    if has_nan(scores):
        return None
    is_positive = native(labels) if labels.dtype is _BOOL else _zeros_and_ones(labels)
    if is_positive is None:
        return None
    if weight is None:
        return SmallRows(scores, is_positive, scale, None)
    masses = _positive_weights(weight, len(scores))
    return None if masses is None else SmallRows(scores, is_positive, scale, masses)


def small_keys(by: Any, small: SmallRows) -> Column | None:
    """The value of `by=` as a column, if it is one array with an integer for each of some small rows."""
    if type(by) is np.ndarray and by.dtype.kind in "iu" and by.shape == small.scores.shape:
        return Column(by, GROUP)
    return None


def _allows_small_path(options: Options, weighted: bool) -> bool:
    for name in options.changed - _HARMLESS_OPTIONS:
        if name == "memory_limit":
            is_harmless = options.limit >= _AMPLE_MEMORY
        elif name == "weight_kind":  # Frequencies must be checked for fractions.
            is_harmless = not weighted or options.weight_kind == "sampling"
        else:
            is_harmless = name == "positive" and options.positive == 1
        if not is_harmless:
            return False
    return True


def _as_small_array(values: Any, name: str) -> Array | None:
    """A short list, series or tensor as an array, if that says all there is to say of it."""
    if is_lazy(values) or not hasattr(values, "__len__") or getattr(values, "ndim", 1) == 0:
        return None
    if len(values) > sizes.SMALL:
        return None
    column = as_column(values, name)
    if column.is_text or column.missing is not None or column.categories is not None or column.decimals or column.unit:
        return None
    array: Array = column.values
    return array


def _zeros_and_ones(labels: Array) -> Array | None:
    if labels.dtype not in _NUMBER_TYPES:
        return None
    is_positive = np.empty(len(labels), _BOOL)
    ones, zeros = match_labels(native(labels), 1, 0, is_positive)
    return is_positive if ones + zeros == len(labels) else None


def _positive_weights(weight: Any, rows: int) -> Array | None:
    """The weights as the engine takes them, if all are above zero and within the limits."""
    weights = weight if type(weight) is np.ndarray else _as_small_array(weight, "weight")
    if weights is None or weights.shape != (rows,) or weights.dtype not in _NUMBER_TYPES:
        return None
    weights = native(weights.astype(np.float64, copy=False))
    return weights[:, None] if all_within(weights, LIGHTEST, HEAVIEST) else None
