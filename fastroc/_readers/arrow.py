"""Arrow arrays as columns, through their buffers: PyArrow's own conversions import pandas."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .._base.arrow import buffer_bits, buffer_values, is_text, null_mask, number_dtype, one_array
from .._base.types import Array
from ..errors import InputError
from .column import Column, either
from .objects import from_objects

# A Spark ML vector is a struct of these fields, and its "type" says whether a row is sparse or dense.
_SPARK_VECTOR = ["type", "size", "indices", "values"]
_SPARSE = 0
_DENSE = 1

_WORD_BYTES = 8


def from_arrow(array: pa.Array | pa.ChunkedArray, name: str) -> Column:
    """An Arrow array as a column. Lists and Spark vectors become two-dimensional."""
    if isinstance(array, pa.ChunkedArray) and array.num_chunks > 1:
        if is_text(array.type):  # It is left in chunks, which are read one by one.
            return Column(array, name, _chunked_null_mask(array))
        if pa.types.is_dictionary(array.type):  # Narrow indices could not reach all chunks' values.
            array = array.cast(pa.dictionary(pa.int32(), array.type.value_type))
    array = one_array(array)
    arrow_type = array.type
    if pa.types.is_null(arrow_type) or (pa.types.is_dictionary(arrow_type) and not len(array.dictionary)):
        return Column(np.zeros(len(array), bool), name, missing=np.ones(len(array), bool))
    if pa.types.is_nested(arrow_type):
        return _from_lists(array, name)
    missing = null_mask(array)
    if pa.types.is_floating(arrow_type) or pa.types.is_integer(arrow_type):
        return Column(buffer_values(array, number_dtype(arrow_type)), name, missing)
    if pa.types.is_boolean(arrow_type):
        return Column(buffer_bits(array), name, missing)
    if is_text(arrow_type):
        return Column(array, name, missing)
    if pa.types.is_dictionary(arrow_type):
        return _from_dictionary(array, name, missing)
    if pa.types.is_date32(arrow_type):
        return Column(buffer_values(array, "i4").astype("M8[D]"), name, missing)
    if pa.types.is_date64(arrow_type):
        return Column(buffer_values(array, "M8[ms]").astype("M8[D]"), name, missing)
    if pa.types.is_timestamp(arrow_type):
        return Column(buffer_values(array, f"M8[{arrow_type.unit}]"), name, missing, unit=arrow_type.tz or "")
    if pa.types.is_decimal(arrow_type) and arrow_type.scale >= 0:
        return _from_decimals(array, name, missing)
    return from_objects(array.to_pylist(), name)


def _filled(missing: Array | None, rows: int) -> Array:
    """A mask as an array, even if it marks no row."""
    return np.zeros(rows, bool) if missing is None else missing


def _chunked_null_mask(array: pa.ChunkedArray) -> Array | None:
    if not array.null_count:
        return None
    return np.concatenate([_filled(null_mask(chunk), len(chunk)) for chunk in array.chunks])


def _from_dictionary(array: pa.DictionaryArray, name: str, missing: Array | None) -> Column:
    indices = from_arrow(array.indices, name).values
    if missing is not None:
        indices = np.where(missing, 0, indices)
    if len(indices) and not 0 <= indices.min() <= indices.max() < len(array.dictionary):
        raise InputError(f"{name} is damaged: it points outside its dictionary. Copy or write it again")
    return Column(indices, name, missing, categories=from_arrow(array.dictionary, name))


def _from_decimals(array: pa.Array, name: str, missing: Array | None) -> Column:
    """Decimals as their digits in 64 bits, or as Python's objects if any has more. A cast to float64 would misround."""
    word_bytes = min(array.type.byte_width, _WORD_BYTES)
    words_a_row = array.type.byte_width // word_bytes
    words = buffer_values(array, f"i{word_bytes}", width=words_a_row).reshape(-1, words_a_row)
    # A number fits its lowest word if the higher ones only repeat that word's sign.
    signs = words[:, :1] >> 63
    overflows = (words[:, 1:] != signs).any(axis=1)
    if missing is not None:
        overflows &= ~missing
    if overflows.any():
        return from_objects(array.to_pylist(), name)
    return Column(words[:, 0].astype(np.int64), name, missing, decimals=array.type.scale)


class _Lists(NamedTuple):
    """An array of lists, taken apart."""

    starts: Array
    """Where each row's list starts among the elements."""
    lengths: Array
    elements: Column
    """The elements of all the lists, end to end."""


def _lists(array: pa.Array, name: str) -> _Lists:
    if pa.types.is_fixed_size_list(array.type):
        starts = (np.arange(len(array)) + array.offset) * array.type.list_size
        lengths = np.full(len(array), array.type.list_size)
    elif pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        offsets = buffer_values(array, "i4" if pa.types.is_list(array.type) else "i8", more=1)
        starts = offsets[:-1]
        lengths = np.diff(offsets)
    else:
        raise InputError(f"{name} holds {array.type}, which is neither numbers nor a list of numbers")
    return _Lists(starts, lengths, from_arrow(array.values, name).without_categories())


def _is_spark_vector(array: pa.Array) -> bool:
    return pa.types.is_struct(array.type) and [field.name for field in array.type] == _SPARK_VECTOR


def _lengths(array: pa.Array, name: str) -> Array:
    """How many elements each row's list or Spark vector has."""
    if not _is_spark_vector(array):
        return _lists(array, name).lengths
    is_dense = from_arrow(array.field("type"), name).values == _DENSE
    dense_lengths = _lists(array.field("values"), name).lengths
    sparse_lengths = from_arrow(array.field("size"), name).values
    return np.where(is_dense, dense_lengths, sparse_lengths)


def element(array: pa.Array | pa.ChunkedArray, index: int, name: str) -> Column:
    """One element of each list or Spark ML vector."""
    array = one_array(array)
    if pa.types.is_null(array.type):
        return from_arrow(array, name)
    lengths = _lengths(array, name)
    missing = null_mask(array)
    is_present = ~_filled(missing, len(array))
    is_short = is_present & (lengths <= index)
    if is_short.any():
        raise InputError(f"{name} asks for element {index}, counted from 0, of a list of {lengths[is_short][0]}")
    if _is_spark_vector(array):
        picked = _vector_element(array, index, is_present, name)
    else:
        lists = _lists(array, name)
        picked = _pick(lists.elements, lists.starts + index, is_present)
    return replace(picked, missing=either(missing, picked.missing))


def _vector_element(array: pa.StructArray, index: int, is_present: Array, name: str) -> Column:
    """One element of each Spark vector. A sparse row lists the indices of its values, and its other elements are 0."""
    values = _lists(array.field("values"), name)
    is_sparse = from_arrow(array.field("type"), name).values == _SPARSE
    indices = _lists(array.field("indices"), name)
    # Find the first mention of the index from each row's start on. One past the end stands for no mention at all.
    mentions = np.append(np.flatnonzero(indices.elements.values == index), len(indices.elements))
    place_in_row = mentions[mentions.searchsorted(indices.starts)] - indices.starts
    is_stored = ~is_sparse | (place_in_row < indices.lengths)
    positions = values.starts + np.where(is_sparse, place_in_row, index)
    return _pick(values.elements, positions, is_present & is_stored)


def _pick(elements: Column, positions: Array, is_stored: Array) -> Column:
    """For each row, the element at its position, or 0 if the row has none stored."""
    if elements.is_text:
        raise InputError(f"{elements.name} must hold numbers, but its lists hold text: cast it")
    if not len(elements):
        return Column(np.zeros(len(positions)), elements.name, missing=is_stored.copy())
    picked = elements.take(np.where(is_stored, positions, 0))
    picked.values[~is_stored] = 0
    return replace(picked, missing=None if picked.missing is None else picked.missing & is_stored)


def _from_lists(array: pa.Array, name: str) -> Column:
    """Lists or Spark vectors, all of one length, as a column of two dimensions."""
    rows = len(array)
    lengths = _lengths(array, name)
    missing = null_mask(array)
    if missing is not None:
        lengths = lengths[~missing]
    if not len(lengths):
        return Column(np.zeros(rows, bool), name, missing)
    width = int(lengths[0])
    if lengths.min() != lengths.max() or not width:
        raise InputError(f"{name} has lists of {lengths.min()} to {lengths.max()} elements: each needs one a class")
    if missing is None and not _is_spark_vector(array):  # The elements lie row after row, and need no copy.
        lists = _lists(array, name)
        flat = lists.elements.take(slice(lists.starts[0], lists.starts[0] + width * rows))
        if flat.is_text:
            raise InputError(f"{name} holds lists of text, and not of numbers")
        missing = None if flat.missing is None else flat.missing.reshape(-1, width)
        return replace(flat, values=flat.values.reshape(-1, width), missing=missing)
    columns = [element(array, index, name) for index in range(width)]
    values = np.column_stack([column.values for column in columns])
    missing = np.column_stack([_filled(column.missing, rows) for column in columns])
    return replace(columns[0], values=values, missing=missing if missing.any() else None)
