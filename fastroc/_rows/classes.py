"""Labels of any number of classes, as small integers."""

from typing import Any, NamedTuple

import numpy as np

from .._base.text import shown
from .._base.types import Array
from .._engine.ids import Ids
from .._engine.threads import each_slice
from .._readers.arrays import as_column
from .._readers.categories import MOST_CLASSES, too_many
from .._readers.column import Column
from ..errors import InputError
from .key_column import number_values
from .labels import native
from .values import one_value_a_row

_NARROW_RANGE = 256
"""Integers within a range this narrow are their own codes, and need no table."""
_WIDE_TYPES = {"f": np.float64, "u": np.uint64, "i": np.int64}


class Coded(NamedTuple):
    """Row i has the class `classes[codes[i] - least]`. Classes may repeat, and some may have no rows."""

    codes: Array
    least: int
    classes: list[Any]
    name: str = ""
    """What to call the column in a message."""
    untyped: bool = False
    """Whether the classes came from a text file."""


def class_list(classes: Any) -> list[Any]:
    """The `classes=` of a call, as Python values."""
    if isinstance(classes, str | bytes) or not np.iterable(classes):
        raise InputError(f"classes must be a list of classes, not {shown(classes)}")
    values = as_column(list(classes), "classes").objects()
    if None in values:
        raise InputError("classes cannot include a missing value: leave such rows out with missing='drop'")
    return values


def code_classes(column: Column, threads: int | None) -> Coded:
    """A column of classes in which nothing is missing, and any text is categories."""
    values = one_value_a_row(column).values
    if values.dtype.kind not in "biuf" or values.itemsize > 8 or column.decimals:
        raise InputError(f"{column.name} holds {values.dtype}: classes must be integers, booleans or text")
    values = native(values)
    if values.dtype == bool:
        return Coded(values, 0, [False, True], column.name, column.untyped)
    distinct = _narrow_range(values, threads)
    if distinct is not None:
        codes, least = values, int(distinct[0])
    else:
        wide_type = _WIDE_TYPES[values.dtype.kind]
        ids = Ids()
        codes, least = number_values(values.astype(wide_type, copy=False).view(np.int64), ids, threads), 1
        distinct = ids.values[1:].view(wide_type)
    if len(distinct) > MOST_CLASSES:
        raise too_many(column.name, len(distinct))
    if column.categories is None:
        classes = distinct.tolist()
    else:
        classes = column.categories.take(distinct.astype(np.int64)).objects()
    return Coded(codes, least, classes, column.name, column.untyped)


def _narrow_range(values: Array, threads: int | None) -> Array | None:
    """Every integer from the least value to the greatest, if the values are integers and those are few."""
    if values.dtype.kind == "f":
        return None
    ranges = each_slice(lambda rows: (int(values[rows].min()), int(values[rows].max())), len(values), threads)
    least = min(low for low, _ in ranges)
    most = max(high for _, high in ranges)
    return np.arange(least, most + 1) if most - least < _NARROW_RANGE and most < 2**62 else None
