"""Types that every package uses."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]

type Threshold = float | Decimal | np.number[Any]

type IntervalMethod = Literal["score", "delong"]


class _HasArray(Protocol):
    def __array__(self) -> Any: ...


class _HasArrowStream(Protocol):
    def __arrow_c_stream__(self) -> Any: ...


class _HasArrowArray(Protocol):
    def __arrow_c_array__(self) -> Any: ...


type ColumnLike = str | int | Iterable[Any] | _HasArray | _HasArrowStream | _HasArrowArray
"""An array-like or, beside `data=`, a column's name. Where several columns are allowed, also a list of those."""
