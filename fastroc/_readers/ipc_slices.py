"""A large record batch of an Arrow file, read a slice of rows at a time.

PyArrow reads only whole batches. A memory map would count as memory, and end the process if the file were cut.
So PyArrow is given a batch's header with a blank body, whose pages are never touched and take no memory. The buffers of
that blank batch show where each column lies in the file, and the slices are read from there.
"""

from collections.abc import Iterator, Sequence
from mmap import mmap

import numpy as np
import pyarrow as pa

from .batch import rows_at_once
from .virtual import virtual_file

_TEXT_OFFSETS = {pa.string(): "i4", pa.binary(): "i4", pa.large_string(): "i8", pa.large_binary(): "i8"}
_LIST_OFFSETS = {pa.ListType: "i4", pa.LargeListType: "i8"}


class BatchSlicer:
    """Slices the batches of one open file, one batch after another."""

    def __init__(self, handle: pa.NativeFile, names: Sequence[str]) -> None:
        self._names = names
        self._file = _BlankedFile(handle)
        options = pa.ipc.IpcReadOptions(use_threads=False)
        self._reader = pa.ipc.open_file(virtual_file(handle.size(), self._file.read_at), options=options)

    def slices(self, index: int, body: range) -> Iterator[pa.RecordBatch] | None:
        """The batch whose body is at these bytes, unchecked. None if it must be read whole, as when compressed."""
        self._file.body = body
        try:
            blank = self._reader.get_batch(index).select(self._names)
            blank.validate()  # This checks sizes, and reads no more than a few offsets.
        except OSError, pa.ArrowException:  # Zeros do not decompress. Reading it whole will report any damage.
            return None
        if not all(map(self._can_slice, blank.columns)):
            return None
        step = rows_at_once(blank.schema.types)
        spans = (range(start, min(start + step, len(blank))) for start in range(0, len(blank), step))
        return (pa.record_batch([self._rows(column, span) for column in blank.columns], self._names) for span in spans)

    def _can_slice(self, array: pa.Array) -> bool:
        kind = array.type
        if isinstance(array, pa.ExtensionArray):
            return self._can_slice(array.storage)
        if pa.types.is_nested(kind):
            is_known = type(kind) in (*_LIST_OFFSETS, pa.FixedSizeListType, pa.StructType)
            is_known = is_known and all(map(self._can_slice, _children(array)))
        else:
            is_known = kind in _TEXT_OFFSETS or pa.types.is_primitive(kind) or _is_other_fixed_width(kind)
        return is_known and all(map(self._file.holds, filter(None, array.buffers()))) and kind != pa.null()

    def _rows(self, array: pa.Array, wanted: range) -> pa.Array:
        """Some rows of a blank array, with their values."""
        kind = array.type
        if wanted.start < 0 or not wanted.start <= wanted.stop <= len(array):
            raise OSError("a column does not hold the rows that it should")
        if isinstance(array, pa.ExtensionArray):
            return pa.ExtensionArray.from_storage(kind, self._rows(array.storage, wanted))
        if pa.types.is_dictionary(kind):
            return pa.DictionaryArray.from_arrays(self._rows(array.indices, wanted), array.dictionary, safe=False)
        rows = range(wanted.start - wanted.start % 8, wanted.stop)  # Bits are read from the start of their byte.
        validity, *blanks = array.buffers()
        buffers = [self._file.items(validity, rows, bits=1) if validity else None]
        inner = rows
        if offset_type := _TEXT_OFFSETS.get(kind) or _LIST_OFFSETS.get(type(kind)):
            bounds = self._file.items(blanks[0], range(rows.start, rows.stop + 1), 8 * np.dtype(offset_type).itemsize)
            offsets = np.frombuffer(bounds, offset_type)
            inner = range(offsets[0], offsets[-1])
            buffers.append(pa.py_buffer(offsets - offsets[0]))
            if kind in _TEXT_OFFSETS:
                buffers.append(self._file.items(blanks[1], inner, bits=8))
        elif pa.types.is_fixed_size_list(kind):
            inner = range(rows.start * kind.list_size, rows.stop * kind.list_size)
        elif not pa.types.is_struct(kind):
            buffers.append(self._file.items(blanks[0], rows, kind.bit_width))
        children = [self._rows(child, inner) for child in _children(array)]
        return pa.Array.from_buffers(kind, len(rows), buffers, children=children).slice(wanted.start - rows.start)


def _is_other_fixed_width(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.DictionaryType | pa.FixedSizeBinaryType)  # Decimals are of the second class.


def _children(array: pa.Array) -> list[pa.Array]:
    if pa.types.is_struct(array.type):
        return [array.field(index) for index in range(array.type.num_fields)]
    return [array.values] if pa.types.is_nested(array.type) else []


class _BlankedFile:
    """A file in which the body of one batch reads as zeros."""

    def __init__(self, handle: pa.NativeFile) -> None:
        self.body = range(0)
        self._handle = handle
        self._origin = 0
        """The address in memory that stands for the file's first byte."""

    def read_at(self, count: int, position: int) -> bytes | mmap:
        if position + count - 1 not in self.body:
            return bytes(self._handle.read_at(count, position))
        blank = mmap(-1, count)
        blank.write(self._handle.read_at(max(self.body.start - position, 0), position))
        self._origin = pa.py_buffer(blank).address - position
        return blank

    def holds(self, blank: pa.Buffer) -> bool:
        """Whether a buffer lies in the blank body, and is not something that PyArrow has decoded."""
        return blank.address - self._origin in self.body

    def items(self, blank: pa.Buffer | None, wanted: range, bits: int) -> pa.Buffer:
        """What the file really has for some items of a blank buffer."""
        start, stop = wanted.start * bits // 8, -(-wanted.stop * bits // 8)
        if start == stop:
            return pa.py_buffer(b"")
        if blank is None or not 0 <= start < stop <= blank.size:
            raise OSError("a column leads outside its buffer")
        content = self._handle.read_at(stop - start, blank.address - self._origin + start)
        if len(content) < stop - start:
            raise OSError("it ends within a batch")
        return pa.py_buffer(content)
