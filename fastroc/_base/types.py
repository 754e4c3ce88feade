"""Types that every package uses."""

from collections.abc import Iterable
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

Threshold: TypeAlias = float | Decimal | np.number[Any]

IntervalMethod: TypeAlias = Literal["score", "delong"]


class _HasArray(Protocol):
    def __array__(self) -> Any: ...


class _HasArrowStream(Protocol):
    def __arrow_c_stream__(self) -> Any: ...


class _HasArrowArray(Protocol):
    def __arrow_c_array__(self) -> Any: ...


ColumnLike: TypeAlias = str | int | Iterable[Any] | _HasArray | _HasArrowStream | _HasArrowArray
"""An array-like or, beside `data=`, a column's name. Where several columns are allowed, also a list of those."""

if TYPE_CHECKING:
    import typing_extensions

    Value = typing_extensions.TypeVar("Value", float, Array, Any, default=Any)
    """`float` for a result at one point, and `Array` for one at many."""
else:
    Value = TypeVar("Value")  # Python 3.11 has no defaults for type variables.
