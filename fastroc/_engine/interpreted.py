"""Running a kernel as Python, for debuggers and coverage tools, when the compiler is turned off.

Kernels are written for the arithmetic of compiled code, which differs from that of NumPy's scalars:

- An integer is widened to 64 bits before any arithmetic, and is cut to the array's type when it is stored.
- A Python float is a float64, even beside a float32.
- Overflow and division by zero are silent.
- Numbers come back as Python's.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a kernel so that it gives the results that it would give compiled."""

    @wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return _result(function(*map(_argument, arguments)))

    return run


class _KernelArray(np.ndarray[Any, Any]):
    """A view of an array whose integers are widened when they are read, and cut when they are written."""

    def __getitem__(self, index: Any) -> Any:
        return _widened(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, np.asarray(value).astype(self.dtype))


def _widened(value: Any) -> Any:
    if isinstance(value, np.unsignedinteger):
        return np.uint64(value)
    if isinstance(value, np.signedinteger):
        return np.int64(value)
    return value


def _argument(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.view(_KernelArray)
    if isinstance(value, float):
        return np.float64(value)
    return _widened(value)


def _result(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_result, value))
    return value.item() if isinstance(value, np.generic) else value
