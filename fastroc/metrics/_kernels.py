"""The passes that only scikit-learn's conventions call for."""

import numpy as np

from .._base.types import Array
from .._engine.jit import kernel

U = np.uint64


@kernel
def all_finite(values: Array) -> bool:
    finite = True
    for i in range(len(values)):
        finite &= values[i] - values[i] == 0
    return finite


@kernel
def drop_points(codes: Array, tp: Array, fp: Array, first: int, even_steps: bool) -> int:
    """Move the points worth keeping to the front, and return how many. Those up to `first`, and the last, are kept.

    A point goes if it lies between two equal steps or, without `even_steps`, between two steps that leave tp alone.
    """
    kept, last = U(first + 1), len(tp) - 1
    tp_before, fp_before = tp[first], fp[first]
    for i in range(first + 1, last):
        code, tp_here, fp_here = codes[U(i)], tp[U(i)], fp[U(i)]
        rise, next_rise = tp_here - tp_before, tp[U(i + 1)] - tp_here
        if even_steps:
            keep = (rise != next_rise) | (fp_here - fp_before != fp[U(i + 1)] - fp_here)
        else:
            keep = (rise != 0) | (next_rise != 0)
        codes[kept], tp[kept], fp[kept] = code, tp_here, fp_here
        kept, tp_before, fp_before = kept + U(keep), tp_here, fp_here
    codes[kept], tp[kept], fp[kept] = codes[last], tp[last], fp[last]
    return np.int64(kept) + 1  # type: ignore[return-value]


@kernel
def to_floats(counts: Array, reverse: bool, floats: Array) -> None:
    """Convert from both ends inwards, so that the two arrays may be the same memory."""
    for i in range((len(counts) + 1) // 2):
        near, far = U(i), U(len(counts) - 1 - i)
        first, last = counts[near], counts[far]
        floats[near], floats[far] = (last, first) if reverse else (first, last)
