"""A file for PyArrow to read, whose bytes come from a function."""

import io
from collections.abc import Callable
from mmap import mmap

import pyarrow as pa

ReadAt = Callable[[int, int], bytes | mmap]
"""Takes a number of bytes and a position, as PyArrow's `read_at` does."""


def virtual_file(size: int, read_at: ReadAt) -> pa.NativeFile:
    """`read_at` is asked for no byte past `size`. PyArrow keeps what it returns without a copy."""
    return pa.PythonFile(_Cursor(size, read_at), "r")


class _Cursor:
    """As much of a Python file as PyArrow needs."""

    closed = False

    def __init__(self, size: int, read_at: ReadAt) -> None:
        self._size = size
        self._read_at = read_at
        self._position = 0

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}[whence]
        return self._position

    def read(self, count: int) -> bytes | mmap:
        count = min(count, self._size - self._position)
        content = self._read_at(count, self._position) if count > 0 else b""
        self._position += len(content)
        return content

    def close(self) -> None:
        self.closed = True
