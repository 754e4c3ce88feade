"""Cells of text, such as labels and group keys, from the bytes that PyArrow split off."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def trimmed(cells: Any) -> Any:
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
    return pc.if_else(pc.binary_length(text).cast(pa.bool_()), text, pa.nulls(len(text), pa.string()))


def categories(cells: Any) -> Any:
    """`trimmed`, as a dictionary array whose values are distinct and all in use."""
    # Most columns are labels with two values, and hashing those would add a quarter to the time of a read.
    if (digits := _two_digits(cells)) is not None:
        return digits
    encoded = _two_values(cells) or cells.dictionary_encode()
    clean = trimmed(encoded.dictionary).dictionary_encode()
    indices = encoded.indices
    if len(clean.dictionary) < len(clean):
        indices = clean.indices.take(indices)
    return pa.DictionaryArray.from_arrays(indices, clean.dictionary, safe=False)


def _two_values(cells: Any) -> Any:
    import pyarrow.compute as pc

    if not len(cells):
        return None
    others = pc.not_equal(cells, cells[0])
    indices = np.unpackbits(np.frombuffer(others.buffers()[1], np.uint8), count=len(cells), bitorder="little")
    second = int(indices.view(bool).argmax())
    if second and pc.equal(cells, cells[second]).true_count != others.true_count:
        return None
    return _dictionary(indices, pa.concat_arrays([cells.slice(row, 1) for row in sorted({0, second})]))


def _two_digits(cells: Any) -> Any:
    """Labels such as 0 and 1 are their own indices. This also spares a small file the import of `pyarrow.compute`."""
    rows = len(cells)
    _, offsets, data = cells.buffers()
    offsets = np.frombuffer(offsets, np.int32, rows + 1, 4 * cells.offset)
    if not rows or offsets[-1] - offsets[0] != rows or (offsets[1:] == offsets[:-1]).any():
        return None
    codes = np.frombuffer(data, np.uint8, rows, offsets[0])
    low, high = int(codes.min()), int(codes.max())
    digits = bytes(range(low, high + 1))
    if len(digits) > 2 or not digits.isdigit():
        return None
    starts = np.arange(len(digits) + 1, dtype=np.int32)
    values = pa.Array.from_buffers(pa.string(), len(digits), [None, pa.py_buffer(starts), pa.py_buffer(digits)])
    return _dictionary(codes - low, values)


def _dictionary(indices: NDArray[np.uint8], values: Any) -> Any:
    array = pa.Array.from_buffers(pa.int8(), len(indices), [None, pa.py_buffer(indices)])
    return pa.DictionaryArray.from_arrays(array, values, safe=False)
