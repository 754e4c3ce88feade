"""Kernels that move each score to the edge of its bin. `sign` is -1 where low scores are the positive ones."""

import numpy as np

from .._base.types import Array
from .jit import kernel

U = np.uint64
_SIGN = np.int64(-(2**63))
_INFINITY = np.int64(0x7FF0000000000000)


@kernel
def floor_to_edges(scores: Array, sign: float, edges: Array, out: Array) -> None:
    """The edges ascend from -inf, and are a power of two many."""
    for i in range(len(scores)):
        at, step = U(0), U(len(edges) >> 1)
        while step:
            at += step * U(edges[at + step] <= sign * scores[i])
            step >>= U(1)
        out[i] = sign * edges[at]


@kernel
def floor_to_grid(scores: Array, sign: float, shift: int, reach: int, out: Array) -> None:
    """Drop `shift` bits of each score as a float64, and one more where its bits are within `reach` of zero's."""
    for i in range(len(scores)):
        bits = np.float64(sign * scores[i]).view(np.int64)
        order = _SIGN - bits if bits < 0 else bits
        mask = np.int64(-2 if (order >= -reach) & (order < reach) else -1) << (shift & 63)
        order = order if order == _INFINITY else max(order & mask, -_INFINITY)
        out[i] = sign * np.int64(_SIGN - order if order < 0 else order).view(np.float64)
