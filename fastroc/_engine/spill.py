"""Arrays on disk, in files that have no name: only this user's process can reach them, and they end with it."""

import os
import tempfile
import threading
import weakref
from dataclasses import replace
from typing import Any

import numpy as np

from .._base.types import Array
from ..errors import InputError
from .arena import Arena
from .pages import Pages


class SpillFile:
    """Written only at its end, and only by the process that made it. It closes when its last array is gone."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self.owner, self._folder = os.getpid(), os.fspath(folder) if folder else tempfile.gettempdir()
        self._lock, self._size = threading.Lock(), 0
        try:
            self._file = tempfile.TemporaryFile(buffering=0, prefix="fastroc-", dir=folder)  # noqa: SIM115
        except OSError as error:
            raise self._failure(error) from None
        weakref.finalize(self, self._file.close)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle or a copy has None in its place, and starts a file of its own."""
        return type(None), ()

    def _failure(self, cause: object) -> InputError:
        return InputError(
            f"cannot use a spill file in {self._folder}: {cause}. Free some space, "
            "name another folder with spill_dir= (--spill-dir), or raise memory_limit= (--memory-limit)"
        )

    def moved(self, pages: Pages) -> Pages:
        """The same pages on disk. They must have one arena, which is all theirs."""
        [arena] = pages.arenas
        assert isinstance(arena, Arena)
        columns: list[Any] = [None if column is None else self._write(column) for column in arena]
        return replace(pages, arenas=[Arena(*columns)])

    def _write(self, array: Array) -> Any:
        data = np.ascontiguousarray(array).data.cast("B")
        with self._lock:
            start = at = self._size
            self._size += array.nbytes
        try:
            while data:
                if hasattr(os, "pwrite"):
                    count = os.pwrite(self._file.fileno(), data, at)
                else:
                    with self._lock:
                        self._file.seek(at)
                        count = self._file.write(data)
                data, at = data[count:], at + count
        except OSError as error:
            raise self._failure(error) from None
        return _DiskArray(self, start, array.shape, array.dtype)

    def read(self, start: int, out: Array) -> None:
        room = out.data.cast("B")
        try:
            while room:
                if hasattr(os, "preadv"):
                    count = os.preadv(self._file.fileno(), [room], start)
                else:
                    with self._lock:
                        self._file.seek(start)
                        count = self._file.readinto(room)
                if not count:
                    raise self._failure("it has been cut short")
                room, start = room[count:], start + count
        except OSError as error:
            raise self._failure(error) from None


class _DiskArray:
    """Slices are read, and not mapped: mapped pages would count against the memory limit."""

    def __init__(self, file: SpillFile, start: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
        self._file, self._start, self.shape, self.dtype = file, start, shape, dtype

    def __getitem__(self, rows: slice) -> Array:
        out = np.empty((rows.stop - rows.start, *self.shape[1:]), self.dtype)
        self._file.read(self._start + int(rows.start) * (out.nbytes // len(out)), out)
        return out
