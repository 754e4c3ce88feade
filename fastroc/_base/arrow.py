"""NumPy arrays to Arrow arrays and back, through their buffers: PyArrow's own conversions import pandas."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from .types import Array

# The positions of an Arrow array's buffers. Text has its offsets where other types have their values.
_VALIDITY = 0
_VALUES = 1
_TEXT_BYTES = 2

_OFFSET_DTYPES = {pa.string(): "i4", pa.binary(): "i4", pa.large_string(): "i8", pa.large_binary(): "i8"}
_TEXT_TYPES = {*_OFFSET_DTYPES, pa.string_view(), pa.binary_view()}


def buffer_values(array: pa.Array, dtype: DTypeLike, buffer: int = _VALUES, width: int = 1, more: int = 0) -> Array:
    """A view of an array's values, which are arbitrary where it has nulls.

    Each row has `width` items of `dtype`. Offsets have one item `more` than there are rows.
    """
    if not len(array):
        return np.zeros(more, dtype)
    row_bytes = np.dtype(dtype).itemsize * width
    count = len(array) * width + more
    return np.frombuffer(array.buffers()[buffer], dtype, count, offset=array.offset * row_bytes)


def buffer_bits(array: pa.Array, buffer: int = _VALUES) -> Array:
    """A buffer of one bit a row, as booleans. A sliced array may start in the middle of a byte."""
    if not len(array):
        return np.zeros(0, bool)
    first_byte, first_bit = divmod(array.offset, 8)
    packed = np.frombuffer(array.buffers()[buffer], np.uint8)[first_byte:]
    return np.unpackbits(packed, count=first_bit + len(array), bitorder="little")[first_bit:].view(bool)


def null_mask(array: pa.Array) -> Array | None:
    """Which rows are null, or None if none is."""
    return ~buffer_bits(array, _VALIDITY) if array.null_count else None


def number_dtype(arrow_type: pa.DataType) -> str:
    """NumPy's name for one of Arrow's integer or floating-point types."""
    if pa.types.is_floating(arrow_type):
        return f"f{arrow_type.byte_width}"
    letter = "i" if pa.types.is_signed_integer(arrow_type) else "u"
    return f"{letter}{arrow_type.byte_width}"


def one_array(array: pa.Array | pa.ChunkedArray) -> pa.Array:
    """An array in one chunk, without extension types or run-end encoding."""
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else pa.concat_arrays(array.chunks or [pa.nulls(0, array.type)])
    if isinstance(array, pa.ExtensionArray):
        return array.storage
    if pa.types.is_run_end_encoded(array.type):
        import pyarrow.compute as pc

        return pc.run_end_decode(array)
    return array


def is_text(kind: pa.DataType) -> bool:
    """Whether a type holds strings or bytes, in any layout."""
    return kind in _TEXT_TYPES or pa.types.is_fixed_size_binary(kind)


def text_buffers(array: pa.Array | pa.ChunkedArray) -> tuple[Array, Array]:
    """The offsets and bytes of an array of text."""
    if array.type not in _OFFSET_DTYPES:
        array = array.cast(pa.large_binary())
    array = one_array(array)
    offsets = buffer_values(array, _OFFSET_DTYPES[array.type], more=1)
    return offsets, np.frombuffer(array.buffers()[_TEXT_BYTES] or b"", np.uint8)


def _validity(missing: Array | None) -> pa.Buffer | None:
    return None if missing is None else pa.py_buffer(np.packbits(~missing, bitorder="little"))


def to_arrow(values: Array, missing: Array | None = None, zone: str = "") -> pa.Array:
    """A one-dimensional NumPy array as an Arrow array. `zone` is the time zone of timestamps."""
    if values.dtype == object:
        return pa.array(values.tolist())
    arrow_type = pa.from_numpy_dtype(values.dtype)
    if values.dtype == bool:
        data = np.packbits(values, bitorder="little")
    elif values.dtype.kind == "M":
        data = values.astype(np.int32 if arrow_type == pa.date32() else np.int64)
        if zone:
            arrow_type = pa.timestamp(arrow_type.unit, zone)
    else:
        data = np.ascontiguousarray(values)
    return pa.Array.from_buffers(arrow_type, len(values), [_validity(missing), pa.py_buffer(data)])


def text_array(offsets: Array, data: Array, missing: Array | None = None) -> pa.Array:
    """Bytes in Arrow's layout, with 64-bit offsets, as an array."""
    buffers = [_validity(missing), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def from_strings(texts: Sequence[str]) -> pa.Array:
    """Python strings as an Arrow array. A character that UTF-8 cannot hold is written as its escape."""
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return text_array(offsets, np.frombuffer(b"".join(encoded), np.uint8)).view(pa.large_string())


def to_table(columns: dict[str, Array | pa.Array]) -> pa.Table:
    """An Arrow table of NumPy and Arrow arrays."""
    arrays = [to_arrow(column) if isinstance(column, np.ndarray) else column for column in columns.values()]
    schema = pa.schema([(name, array.type) for name, array in zip(columns, arrays, strict=True)])
    return pa.Table.from_arrays(arrays, schema=schema)


def sort_order(columns: Sequence[pa.Array]) -> Array:
    """The order that sorts the rows of some Arrow arrays, as uint32, with nulls last."""
    if len(columns) == 1 and pa.types.is_integer(columns[0].type):  # NumPy's SIMD sort is ten times as fast.
        array = one_array(columns[0])
        order = np.argsort(buffer_values(array, number_dtype(array.type))).astype(np.uint32)
        missing = null_mask(array)
        if missing is None:
            return order
        goes_last = missing[order]
        return np.concatenate([order[~goes_last], order[goes_last]])
    import pyarrow.compute as pc

    table = to_table({str(i): column for i, column in enumerate(columns)})
    indices = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
    return buffer_values(indices, np.int64).astype(np.uint32)
