"""The types of the arguments that several functions share."""

from collections.abc import Sequence
from typing import Any, Literal, Protocol

import numpy as np


class SupportsArray(Protocol):
    """A NumPy array, a tensor, or a column or frame of pandas, Polars or Arrow."""

    def __array__(self) -> Any: ...


class SparseMatrix(Protocol):
    """One of SciPy's sparse arrays or matrices."""

    def tocsr(self) -> Any: ...


type ArrayLike = SupportsArray | Sequence[Any]

type Target = ArrayLike | SparseMatrix
"""A label for each row or, for multilabel data, a column of 0 and 1 for each label."""

type Label = int | float | str | np.bool_ | np.number[Any]

type ZeroDivision = Literal["warn"] | float
"""The value of 0 / 0. It is 0, 1, NaN, or "warn" for 0 with a warning."""
