"""The types of the arguments that several functions share."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol, TypeAlias

import numpy as np


class SupportsArray(Protocol):
    """A NumPy array, a tensor, or a column or frame of pandas, Polars or Arrow."""

    def __array__(self) -> Any: ...


class SparseMatrix(Protocol):
    """One of SciPy's sparse arrays or matrices."""

    def tocsr(self) -> Any: ...


ArrayLike: TypeAlias = SupportsArray | Sequence[Any]

Target: TypeAlias = ArrayLike | SparseMatrix
"""A label for each row or, for multilabel data, a column of 0 and 1 for each label."""

Label: TypeAlias = int | float | str | np.bool_ | np.number[Any]

ZeroDivision: TypeAlias = Literal["warn"] | float
"""The value of 0 / 0. It is 0, 1, NaN, or "warn" for 0 with a warning."""
