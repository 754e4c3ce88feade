"""Arrow arrays to columns and back, through their buffers: PyArrow's own conversions import pandas."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from .._base.arrow import buffer_values, is_text, one_array, to_table
from .._base.types import Array
from ..errors import InputError
from .column import Column, either, from_objects

_SPARK_VECTOR = ["type", "size", "indices", "values"]


def _bits(array: Any, buffer: int) -> Array:
    if not len(array):
        return np.zeros(0, bool)
    byte, bit = divmod(array.offset, 8)
    packed = np.frombuffer(array.buffers()[buffer], np.uint8)[byte:]
    return np.unpackbits(packed, count=bit + len(array), bitorder="little")[bit:].view(bool)


def _nulls(array: Any) -> Array | None:
    return ~_bits(array, 0) if array.null_count else None


def from_arrow(array: Any, name: str) -> Column:
    """An Arrow array as a column. Lists and Spark vectors become two-dimensional."""
    if isinstance(array, pa.ChunkedArray) and array.num_chunks > 1:
        if is_text(array.type):  # Left in chunks, which are read one by one.
            chunks = array.chunks if array.null_count else []
            gaps = [~_bits(chunk, 0) if chunk.null_count else np.zeros(len(chunk), bool) for chunk in chunks]
            return Column(array, name, np.concatenate(gaps) if gaps else None)
        if pa.types.is_dictionary(array.type):  # Narrow indices could not reach all chunks' values.
            array = array.cast(pa.dictionary(pa.int32(), array.type.value_type))
    array = one_array(array)
    kind, types = array.type, pa.types
    if types.is_null(kind) or (types.is_dictionary(kind) and not len(array.dictionary)):
        return Column(np.zeros(len(array), bool), name, np.ones(len(array), bool))
    if types.is_nested(kind):
        return _matrix(array, name)
    missing = _nulls(array)
    if types.is_floating(kind) or types.is_integer(kind):
        letter = "f" if types.is_floating(kind) else "i" if types.is_signed_integer(kind) else "u"
        return Column(buffer_values(array, f"{letter}{kind.byte_width}"), name, missing)
    if types.is_boolean(kind):
        return Column(_bits(array, 1), name, missing)
    if is_text(kind):
        return Column(array, name, missing)
    if types.is_dictionary(kind):
        indices = from_arrow(array.indices, name).values
        indices = indices if missing is None else np.where(missing, 0, indices)
        if len(indices) and not 0 <= indices.min() <= indices.max() < len(array.dictionary):
            raise InputError(f"{name} is damaged: it points outside its dictionary. Copy or write it again")
        return Column(indices, name, missing, from_arrow(array.dictionary, name))
    if types.is_date(kind):
        days = buffer_values(array, "i4").astype("M8[D]") if types.is_date32(kind) else buffer_values(array, "M8[ms]")
        return Column(days.astype("M8[D]", copy=False), name, missing)
    if types.is_timestamp(kind):
        return Column(buffer_values(array, f"M8[{kind.unit}]"), name, missing, unit=kind.tz or "")
    if types.is_decimal(kind) and kind.scale >= 0:
        width = max(kind.byte_width // 8, 1)
        words = buffer_values(array, f"i{min(kind.byte_width, 8)}", width=width).reshape(-1, width)
        beyond = (words[:, 1:] != words[:, :1] >> 63).any(axis=1)
        if not (beyond if missing is None else beyond & ~missing).any():
            return Column(words[:, 0].astype(np.int64), name, missing, decimals=kind.scale)
    return from_objects(array.to_pylist(), name)


def _lists(array: Any, name: str) -> tuple[Array, Array, Column]:
    """Where each list starts among all the elements, its length, and the elements."""
    if pa.types.is_fixed_size_list(array.type):
        size = array.type.list_size
        starts = (np.arange(len(array)) + array.offset) * size
        return starts, np.full(len(array), size), from_arrow(array.values, name).without_categories()
    if not (pa.types.is_list(array.type) or pa.types.is_large_list(array.type)):
        raise InputError(f"{name} holds {array.type}, which is neither numbers nor a list of numbers")
    offsets = buffer_values(array, "i4" if pa.types.is_list(array.type) else "i8", more=1)
    return offsets[:-1], np.diff(offsets), from_arrow(array.values, name).without_categories()


def _is_spark_vector(array: Any) -> bool:
    return pa.types.is_struct(array.type) and [field.name for field in array.type] == _SPARK_VECTOR


def _pick(elements: Column, at: Array, there: Array) -> Column:
    """The elements at some positions, and 0 where they are not there."""
    if elements.is_text:
        raise InputError(f"{elements.name} must hold numbers, but its lists hold text: cast it")
    if not len(elements):
        return Column(np.zeros(len(at)), elements.name, np.array(there))
    picked = elements.take(np.where(there, at, 0))
    picked.values[~there] = 0
    return replace(picked, missing=None if picked.missing is None else picked.missing & there)


def _sizes(array: Any, name: str) -> Array:
    """How many elements each row has."""
    if not _is_spark_vector(array):
        return _lists(array, name)[1]
    dense = from_arrow(array.field("type"), name).values == 1
    return np.where(dense, _lists(array.field("values"), name)[1], from_arrow(array.field("size"), name).values)


def element(array: Any, index: int, name: str) -> Column:
    """One element of each list or Spark ML vector."""
    array = one_array(array)
    if pa.types.is_null(array.type):
        return from_arrow(array, name)
    sizes, missing = _sizes(array, name), _nulls(array)
    there = np.ones(len(array), bool) if missing is None else ~missing
    if (short := there & (sizes <= index)).any():
        raise InputError(f"{name} asks for element {index}, counted from 0, of a list of {sizes[short][0]}")
    starts, _, elements = _lists(array.field("values") if _is_spark_vector(array) else array, name)
    at = starts + index
    if _is_spark_vector(array):
        # A sparse row lists the positions of its values, and its other elements are 0.
        sparse = from_arrow(array.field("type"), name).values == 0
        firsts, counts, positions = _lists(array.field("indices"), name)
        found = np.append(np.flatnonzero(positions.values == index), len(positions))
        place = found[found.searchsorted(firsts)] - firsts
        at, there = np.where(sparse, starts + place, at), there & (~sparse | (place < counts))
    picked = _pick(elements, at, there)
    return replace(picked, missing=either(missing, picked.missing))


def _matrix(array: Any, name: str) -> Column:
    sizes, missing = _sizes(array, name), _nulls(array)
    present = sizes if missing is None else sizes[~missing]
    if not len(present):
        return Column(np.zeros(len(array), bool), name, missing)
    if present.min() != present.max() or not present[0]:
        raise InputError(f"{name} has lists of {present.min()} to {present.max()} elements: each needs one a class")
    size = int(present[0])
    if missing is None and not _is_spark_vector(array):
        starts, _, elements = _lists(array, name)
        flat = elements.take(slice(starts[0], starts[0] + size * len(array)))
        if flat.is_text:
            raise InputError(f"{name} holds lists of text, and not of numbers")
        gaps = None if flat.missing is None else flat.missing.reshape(-1, size)
        return replace(flat, values=flat.values.reshape(-1, size), missing=gaps)
    columns = [element(array, i, name) for i in range(size)]
    gaps = np.column_stack([np.zeros(len(array), bool) if own.missing is None else own.missing for own in columns])
    values = np.column_stack([column.values for column in columns])
    return replace(columns[0], values=values, missing=gaps if gaps.any() else None)


def sort_order(columns: Sequence[Any]) -> Array:
    """The order that sorts the rows of some Arrow arrays, as uint32, with nulls last."""
    if len(columns) == 1 and pa.types.is_integer(columns[0].type):  # NumPy's SIMD sort is ten times as fast.
        column = from_arrow(columns[0], "")
        order = np.argsort(column.values).astype(np.uint32)
        last = np.zeros(len(order), bool) if column.missing is None else column.missing[order]
        return np.concatenate([order[~last], order[last]])
    import pyarrow.compute as pc

    table = to_table({str(i): column for i, column in enumerate(columns)})
    indices = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
    return buffer_values(indices, np.int64).astype(np.uint32)
