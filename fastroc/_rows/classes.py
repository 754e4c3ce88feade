"""Labels of any number of classes."""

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
from .gate import single
from .keys import number_values
from .labels import native

_DENSE = 256


class Coded(NamedTuple):
    """Row i has the class `classes[codes[i] - least]`. Classes may repeat, and some may have no rows."""

    codes: Array
    least: int
    classes: list[Any]


def class_list(classes: Any) -> list[Any]:
    """The `classes=` of a call, as Python values."""
    if isinstance(classes, str | bytes) or not np.iterable(classes):
        raise InputError(f"classes must be a list of classes, not {shown(classes)}")
    found = as_column(list(classes), "classes").objects()
    if None in found:
        raise InputError("classes cannot include a missing value: leave such rows out with missing='drop'")
    return found


def code_classes(column: Column, threads: int | None) -> Coded:
    """An admitted column of classes as small integers."""
    values, categories = single(column).values, column.categories
    if values.dtype.kind not in "biuf" or values.itemsize > 8 or column.decimals:
        raise InputError(f"{column.name} holds {values.dtype}: classes must be integers, booleans or text")
    values = native(values)
    if values.dtype == bool:
        return Coded(values, 0, [False, True])
    distinct = None
    if values.dtype.kind != "f":
        ranges = each_slice(lambda part: (int(values[part].min()), int(values[part].max())), len(values), threads)
        least, most = min(low for low, _ in ranges), max(high for _, high in ranges)
        if most - least < _DENSE and most < 2**62:
            distinct = np.arange(least, most + 1)
    if distinct is None:
        known, least = Ids(), 1
        wide = np.float64 if values.dtype.kind == "f" else np.uint64 if values.dtype.kind == "u" else np.int64
        values = number_values(values.astype(wide, copy=False).view(np.int64), known, threads)
        distinct = known.values[1:].view(wide)
    if len(distinct) > MOST_CLASSES:
        raise too_many(column.name, len(distinct))
    classes = distinct.tolist() if categories is None else categories.take(distinct.astype(np.int64)).objects()
    return Coded(values, least, classes)
