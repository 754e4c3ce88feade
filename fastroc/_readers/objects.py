"""Python objects as a column, in the NumPy type that holds them all exactly."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import count
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..errors import InputError
from .column import Column, decoded, is_nan, mixed_zones
from .foreign import missing_types

_MOST_DIGITS = 80
"""A decimal with more digits before or after its point is not even tried as an integer, which could be vast."""
_LARGEST_FLOAT = 1e308
"""`float` raises for an integer not far above this."""


def from_objects(objects: Sequence[Any], name: str) -> Column:
    """Python values as a categorical column whose categories have the type that the values share, if any."""
    try:
        positions = dict.fromkeys(objects, 0)
    except TypeError:
        raise InputError(f"{name} must have one number or text a row, and not a list or another container") from None
    positions.update(zip(positions, count()))
    indices = np.fromiter(map(positions.__getitem__, objects), np.int32, len(objects))
    distinct = list(positions)
    del positions  # It may be the largest thing in memory.
    markers = missing_types()
    categories = [None if type(value) in markers else _builtin(value) for value in distinct]
    return Column(indices, name, categories=_typed(categories, name))


def _builtin(value: Any) -> Any:
    """A value in one of Python's types: scalars of NumPy and PyTorch are unwrapped, bytes decoded, and NaN is None."""
    if type(value) is str or type(value) is int:
        return value
    if getattr(value, "shape", None) == ():
        value = value.item()
    if isinstance(value, bytes):
        return decoded(value, "a column")
    return None if is_nan(value) else value


def _typed(values: list[Any], name: str) -> Column:
    """A column in the first type that loses nothing of any value. Failing that, it holds the objects themselves."""
    missing = np.array([value is None for value in values], bool)
    column = Column(np.fromiter(values, object, len(values)), name, missing if missing.any() else None)
    types = set(map(type, values)) - {type(None)}

    def all_are(*bases: type) -> bool:
        return all(issubclass(cls, bases) for cls in types)

    if all_are(Real, Decimal):
        numbers = [0 if value is None else value for value in values]
        if all_are(bool):
            return replace(column, values=np.array(numbers, bool))
        if all_are(Integral, Decimal):
            return _as_integers(column, numbers)
        if all_are(Real) and all(map(_fits_float, numbers)):
            return replace(column, values=np.array(numbers, np.float64))
    elif all_are(datetime):
        return _as_timestamps(column, values)
    elif types == {date}:
        return replace(column, values=np.array(values, "datetime64[D]"))
    return column


def _fits_float(number: Any) -> bool:
    return isinstance(number, float) or (abs(number) < _LARGEST_FLOAT and float(number) == number)


def _as_integers(column: Column, numbers: list[Any]) -> Column:
    """The column with its integers and decimals in 64 bits, or as it is if they do not fit."""
    exact = [Decimal(number if isinstance(number, Decimal) else int(number)) for number in numbers]
    if not all(number.is_finite() and abs(number.adjusted()) < _MOST_DIGITS for number in exact):
        return column
    ratios = [number.as_integer_ratio() for number in exact]
    denominators = {denominator for _, denominator in ratios}
    for decimals in range(_MOST_DIGITS):
        if all(10**decimals % denominator == 0 for denominator in denominators):
            break
    else:
        return column
    integers = [numerator * 10**decimals // denominator for numerator, denominator in ratios]
    least = min(integers)
    greatest = max(integers)
    for dtype in np.int64, np.uint64:
        if np.iinfo(dtype).min <= least and greatest <= np.iinfo(dtype).max:
            return replace(column, values=np.array(integers, dtype), decimals=decimals)
    return column


def _as_timestamps(column: Column, times: list[datetime | None]) -> Column:
    """The column with its times in microseconds, and in UTC if they have zones."""
    has_zone = {time.tzinfo is not None for time in times if time is not None}
    if has_zone == {True, False}:
        raise mixed_zones(column.name)
    if has_zone == {False}:
        return replace(column, values=np.array(times, "datetime64[us]"))
    in_utc = [None if time is None else time.astimezone(UTC).replace(tzinfo=None) for time in times]
    return replace(column, values=np.array(in_utc, "datetime64[us]"), unit="UTC")
