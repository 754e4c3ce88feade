"""Single passes over raw columns, for the gate and for confusion matrices."""

from typing import Any

import numpy as np

from .._base.types import Array
from .jit import kernel

U = np.uint64


@kernel
def has_nan(values: Array) -> bool:
    found = False
    for i in range(len(values)):
        found |= values[i] != values[i]
    return found


@kernel
def all_within(values: Array, least: float, most: float) -> bool:
    within = True
    for i in range(len(values)):
        within &= (values[i] >= least) & (values[i] <= most)
    return within


@kernel
def match_labels(values: Array, positive: Any, negative: Any, labels: Array) -> tuple[int, int]:
    """Write which values are the positive one, and count the positives and the negatives."""
    positives = negatives = 0
    for i in range(len(values)):
        labels[i] = values[i] == positive
        positives += values[i] == positive
        negatives += values[i] == negative
    return positives, negatives


@kernel
def count_pairs(
    actual: Array,
    predicted: Array,
    weights: Array | None,
    first_row: int,
    first_column: int,
    tile: Array,
    counts: Array,
) -> None:
    """Add to `counts[lane, actual - first_row, predicted - first_column]`.

    Rows take turns among the lanes, a power of two of them, so that equal rows do not wait for each other.
    """
    lanes, height, width = counts.shape
    last = np.uint32(counts.size - 1)  # Another thread may have changed the columns since their range was taken.
    for start in range(0, len(actual), len(tile)):
        rows, columns = actual[start : start + len(tile)], predicted[start:]
        for i in range(len(rows)):
            row = (i & (lanes - 1)) * height + np.int64(rows[i]) - first_row
            tile[i] = min(np.uint32(row * width + np.int64(columns[i]) - first_column), last)
        for i in range(len(rows)):
            if weights is None:
                counts.flat[tile[i]] += 1
            else:
                counts.flat[tile[i]] += weights[U(start + i)]
