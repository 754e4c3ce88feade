"""Cells of text, such as labels and group keys, from the bytes that PyArrow split off."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def trimmed(cells: pa.BinaryArray) -> pa.StringArray:
    """Binary cells as strings without surrounding spaces. Bytes that are not UTF-8 raise ArrowInvalid.

    A cell is null if it is empty, or is the backslash and N that databases write for a null.
    """
    import pyarrow.compute as pc

    text = cells.cast(pa.string())
    if pc.any(pc.starts_with(text, ' "')).as_py():  # After ", " the parser takes quotes for text.
        text = pc.replace_substring_regex(text, '^ "(.*)" *$', r"\1")
    text = pc.utf8_trim_whitespace(text)
    if pc.any(pc.starts_with(text, r"\N")).as_py():
        text = pc.replace_substring_regex(text, r"^\\N$", "")
    is_filled = pc.binary_length(text).cast(pa.bool_())
    return pc.if_else(is_filled, text, pa.nulls(len(text), pa.string()))


def categories(cells: pa.BinaryArray) -> pa.DictionaryArray:
    """Trim cells, and encode them with a dictionary whose values are distinct and all in use."""
    # Most columns are labels with two values, and hashing those would add a quarter to the time of a read.
    digits = _encode_two_digits(cells)
    if digits is not None:
        return digits
    encoded = _encode_two_values(cells)
    if encoded is None:
        encoded = cells.dictionary_encode()
    # Only the distinct cells are trimmed. That may make some of them equal or null, so they are encoded again.
    values = trimmed(encoded.dictionary).dictionary_encode()
    indices = encoded.indices
    if len(values.dictionary) < len(values):
        indices = values.indices.take(indices)
    return pa.DictionaryArray.from_arrays(indices, values.dictionary, safe=False)


def _encode_two_values(cells: pa.BinaryArray) -> pa.DictionaryArray | None:
    """Encode cells by comparing them with the first. Returns None unless they have one or two distinct values."""
    import pyarrow.compute as pc

    if not len(cells):
        return None
    differs = pc.not_equal(cells, cells[0])
    _, bits = differs.buffers()
    indices = np.unpackbits(np.frombuffer(bits, np.uint8), count=len(cells), bitorder="little")
    values = [cells.slice(0, 1)]
    if differs.true_count:
        other_row = int(indices.view(bool).argmax())
        if pc.equal(cells, cells[other_row]).true_count != differs.true_count:
            return None
        values.append(cells.slice(other_row, 1))
    return _dictionary_array(indices, pa.concat_arrays(values))


def _encode_two_digits(cells: pa.BinaryArray) -> pa.DictionaryArray | None:
    """Encode cells that are all one digit or the next, such as 0 and 1. Returns None for any others.

    Their bytes serve as indices. This also spares a small file the import of `pyarrow.compute`.
    """
    rows = len(cells)
    _, offset_buffer, data_buffer = cells.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, count=cells.offset + rows + 1)[cells.offset :]
    if not rows or offsets[-1] - offsets[0] != rows:
        return None
    if (offsets[1:] == offsets[:-1]).any():  # An empty cell and a long one add up to one byte each, too.
        return None
    codes = np.frombuffer(data_buffer, np.uint8, count=rows, offset=offsets[0])
    lowest = int(codes.min())
    highest = int(codes.max())
    digits = bytes(range(lowest, highest + 1))
    if len(digits) > 2 or not digits.isdigit():
        return None
    # `pa.array` would import pandas.
    starts = np.arange(len(digits) + 1, dtype=np.int32)
    values = pa.Array.from_buffers(pa.string(), len(digits), [None, pa.py_buffer(starts), pa.py_buffer(digits)])
    return _dictionary_array(codes - lowest, values)


def _dictionary_array(indices: NDArray[np.uint8], values: pa.Array) -> pa.DictionaryArray:
    index_array = pa.Array.from_buffers(pa.int8(), len(indices), [None, pa.py_buffer(indices)])
    return pa.DictionaryArray.from_arrays(index_array, values, safe=False)
