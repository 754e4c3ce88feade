"""NumPy arrays to Arrow arrays and back, through their buffers: PyArrow's own conversions import pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from .types import Array

_TEXT_TYPES = {pa.string(), pa.large_string(), pa.string_view(), pa.binary(), pa.large_binary(), pa.binary_view()}


def buffer_values(array: Any, dtype: Any, buffer: int = 1, width: int = 1, more: int = 0) -> Array:
    size = np.dtype(dtype).itemsize * width
    if not len(array):
        return np.zeros(more, dtype)
    return np.frombuffer(array.buffers()[buffer], dtype, len(array) * width + more, array.offset * size)


def one_array(array: Any) -> Any:
    """One array, without extension types or run-end encoding."""
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else pa.concat_arrays(array.chunks or [pa.nulls(0, array.type)])
    if isinstance(array, pa.ExtensionArray):
        return array.storage
    if pa.types.is_run_end_encoded(array.type):
        import pyarrow.compute as pc

        return pc.run_end_decode(array)
    return array


def is_text(kind: Any) -> bool:
    return kind in _TEXT_TYPES or pa.types.is_fixed_size_binary(kind)


def text_buffers(array: Any) -> tuple[Array, Array]:
    """The offsets and bytes of an array of text."""
    if array.type not in (pa.string(), pa.binary(), pa.large_string(), pa.large_binary()):
        array = array.cast(pa.large_binary())
    array = one_array(array)
    wide = array.type in (pa.large_string(), pa.large_binary())
    return buffer_values(array, "i8" if wide else "i4", more=1), np.frombuffer(array.buffers()[2] or b"", np.uint8)


def _validity(missing: Array | None) -> Any:
    return None if missing is None else pa.py_buffer(np.packbits(~missing, bitorder="little"))


def to_arrow(values: Array, missing: Array | None = None, zone: str = "") -> Any:
    """A one-dimensional NumPy array as an Arrow array."""
    if values.dtype == object:
        return pa.array(values.tolist())
    kind = pa.from_numpy_dtype(values.dtype)
    if values.dtype == bool:
        data = np.packbits(values, bitorder="little")
    elif values.dtype.kind == "M":
        data = values.astype(np.int32 if kind == pa.date32() else np.int64)
        kind = pa.timestamp(kind.unit, zone) if zone else kind
    else:
        data = np.ascontiguousarray(values)
    return pa.Array.from_buffers(kind, len(values), [_validity(missing), pa.py_buffer(data)])


def text_array(offsets: Array, data: Array, missing: Array | None = None) -> Any:
    """Bytes in Arrow's layout, with 64-bit offsets, as an array."""
    buffers = [_validity(missing), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def from_strings(texts: Sequence[str]) -> Any:
    encoded = [text.encode(errors="backslashreplace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    return text_array(offsets, np.frombuffer(b"".join(encoded), np.uint8)).view(pa.large_string())


def to_table(columns: dict[str, Any]) -> Any:
    """An Arrow table of NumPy and Arrow arrays."""
    arrays = [to_arrow(column) if isinstance(column, np.ndarray) else column for column in columns.values()]
    return pa.Table.from_arrays(arrays, schema=pa.schema(zip(columns, (array.type for array in arrays), strict=True)))
