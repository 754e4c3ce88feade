"""Working memory that is used again and again. Fresh memory costs a page fault for each 4 kB, as much as sorting it."""

import threading
from typing import Any, Self

import numpy as np

from .._base.types import Array

_ALIGNMENT = 64
_SMALLEST = 1 << 14
"""The allocator keeps blocks of fewer bytes at hand, and is quicker."""
_LARGEST_KEPT = 1 << 25
_KEPT_BETWEEN_CALLS = 2

_idle: list[Array] = []


class Room:
    """Hands out arrays from one buffer, and fresh ones once that is used up. Threads may share it."""

    def __init__(self, buffer: Array) -> None:
        self._buffer = buffer
        self._used = 0
        self._lock = threading.Lock()

    def empty(self, size: int, dtype: Any) -> Array:
        nbytes = size * np.dtype(dtype).itemsize
        if nbytes < _SMALLEST:
            return np.empty(size, dtype)
        with self._lock:
            start = self._used
            self._used += nbytes + -nbytes % _ALIGNMENT
        if start + nbytes > len(self._buffer):
            return np.empty(size, dtype)
        return np.ndarray(size, dtype, self._buffer, start)

    def copy(self, array: Array) -> Array:
        copy = self.empty(array.size, array.dtype).reshape(array.shape)
        copy[...] = array
        return copy


class Scratch(Room):
    """A room whose arrays last until the end of its `with` block. Its buffer then waits for the next one."""

    def __init__(self) -> None:
        try:
            super().__init__(_idle.pop())
        except IndexError:
            super().__init__(np.empty(0, np.uint8))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        is_too_small = len(self._buffer) < self._used <= _LARGEST_KEPT
        _idle.append(np.empty(self._used + self._used // 4, np.uint8) if is_too_small else self._buffer)


def release_scratch() -> None:
    """Free the buffers that many threads have left."""
    del _idle[:-_KEPT_BETWEEN_CALLS]
