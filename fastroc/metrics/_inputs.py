"""Scores, weights and other numbers as arrays, held to scikit-learn's rules."""

import numpy as np

from .._api.sklearn_core import USUAL_TYPES, Column, all_finite, as_float64, read_column
from .._base.types import Array
from ..errors import InputError
from ._checks import check_array_like, check_rows


def missing_values(name: str) -> InputError:
    """The error for a null, a NaN or an infinity."""
    return InputError(f"{name} has missing or infinite values: fill them in, or leave those rows out")


def _refuse_nulls(column: Column, name: str) -> None:
    if column.missing is not None and column.missing.any():
        raise missing_values(name)


def read_full_column(values: object, name: str) -> Column:
    """A column that has at least one row, and no null."""
    if type(values) is not np.ndarray:
        check_array_like(name, values)
    column = read_column(values, name)
    if not column.values.size:
        raise InputError(f"{name} is empty: a metric needs at least one row")
    _refuse_nulls(column, name)
    return column


def as_numbers(values: object, name: str) -> Array:
    """An array of one or two dimensions, in the caller's type of number. It may hold NaN."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype in USUAL_TYPES and len(values):
        return values
    column = read_full_column(values, name).without_categories()
    _refuse_nulls(column, name)  # A category may be null too.
    if column.is_text or column.values.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers that fit 64 bits: cast it")
    numbers: Array = column.values
    if column.decimals:
        numbers = numbers / 10.0**column.decimals
    return numbers


def read_numbers(values: object, name: str, rows: int, ndim: int = 1) -> Array:
    """Finite numbers: one for each row or, with `ndim=2`, several."""
    numbers = as_numbers(values, name)
    check_rows(name, numbers, rows)
    if numbers.ndim != ndim:
        need = "one value a row, such as scores[:, 1]" if ndim == 1 else "a column for each class in y_true"
        raise InputError(f"{name} has shape {numbers.shape}, but needs {need}")
    if numbers.dtype.kind == "f" and not all_finite(numbers):
        raise missing_values(name)
    return numbers


def read_weights(sample_weight: object, rows: int) -> Array | None:
    """The argument `sample_weight`, in the caller's type of number: integer weights give integer counts."""
    if sample_weight is None:
        return None
    weights = read_numbers(sample_weight, "sample_weight", rows)
    if weights.min() < 0:
        raise InputError(f"sample_weight is {weights.min()} at row {weights.argmin()}: weights must not be negative")
    if not weights.max():
        raise InputError("sample_weight is zero in every row, which leaves nothing to evaluate")
    return weights


def float_weights(weights: Array | None) -> Array | None:
    """Weights, if there are any, as the core takes them."""
    return None if weights is None else as_float64(weights)
