"""Columns of text as categories: each distinct text once, and an id for each row."""

from dataclasses import replace

import numpy as np

from .._base.types import Array
from .._engine import sizes
from .._engine.ids import TextIds
from .._engine.threads import each_slice, slices
from ..errors import InputError
from .column import Column
from .objects import from_objects

MOST_CLASSES = 32768

FEW_TEXTS = 4096
"""Up to this many texts, a Python dictionary numbers them sooner than a kernel loads."""


def categorical(column: Column, threads: int | None) -> Column:
    """A column of labels, with each text once among its categories. Too many are refused before any is looked at."""
    if column.is_text:
        if len(column) <= FEW_TEXTS:
            return replace(from_objects(column.objects(), column.name), untyped=column.untyped)
        from .._base.arrow import text_array

        known = TextIds()
        ids = number_texts(column, known, threads)
        column = replace(column, values=ids, categories=Column(text_array(*known.texts), column.name))
    if column.categories is None or len(column.categories) <= MOST_CLASSES:
        return column
    # A dictionary may list many more categories than its rows use.
    is_used = np.zeros(len(column.categories), bool)
    is_used[column.values] = True
    used = np.flatnonzero(is_used)
    if len(used) > MOST_CLASSES:
        raise too_many(column.name, len(used))
    new_positions = np.cumsum(is_used, dtype=np.int32) - 1
    return replace(column, values=new_positions[column.values], categories=column.categories.take(used))


def too_many(name: str, count: int) -> InputError:
    """The error for a column with more than `MOST_CLASSES` distinct values."""
    return InputError(
        f"{name} has {count:,} distinct values, and the limit is {MOST_CLASSES:,} classes: "
        "pass classes, and not scores or ids"
    )


def number_texts(column: Column, known: TextIds, threads: int | None) -> Array:
    """The id of each row of a column of Arrow text. Texts that are new are added to `known`."""
    from .._base.arrow import text_buffers

    ids = np.empty(len(column), np.uint32)

    def assign(rows: slice) -> None:
        offsets, data = text_buffers(column.values[rows])
        for step in slices(rows.stop - rows.start, 2 * sizes.SORT):  # The passes over a step then share the cache.
            known.assign(offsets[step.start : step.stop + 1], data, ids[rows][step])

    each_slice(assign, len(ids), threads)
    return ids


def from_fixed_width(texts: Array, name: str) -> Column:
    """A contiguous NumPy array of strings or bytes as a categorical column."""
    known = TextIds()
    ids = np.empty(len(texts), np.uint32)

    def assign(rows: slice) -> None:
        data = texts[rows].view(np.uint8)
        offsets = np.arange(0, len(data) + 1, texts.itemsize)
        known.assign(offsets, data, ids[rows])
        ids[rows] -= 1  # Id 0 is the missing text, which has no bytes and so no place among the categories.

    each_slice(assign, len(texts), None)
    offsets, data = known.texts
    return Column(ids, name, categories=Column(data[: offsets[-1]].view(texts.dtype), name))
