"""A source: whatever `data=` is, as parts that threads can read side by side."""

import os
from collections.abc import Callable, Iterable
from contextlib import closing
from io import IOBase
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from .._base.memory import default_limit
from .._engine.threads import each
from ..errors import InputError
from .batch import Batch, Part, Request
from .foreign import library
from .once import MAKE_ANEW, begun, items_of
from .tables import batches

if TYPE_CHECKING:
    from .paths import File

TakeBatches = Callable[[int, Iterable[Batch | None], int | None], None]
"""Takes a part's number, its batches, and how many threads it may use for each batch."""


class Source:
    """The value of `data=`. Paths are listed once, when it is made. Nothing else is read until `read`."""

    def __init__(self, data: Any) -> None:
        if isinstance(data, IOBase):
            raise InputError("data= cannot be an open file: pass its path")
        self._is_iterator = hasattr(data, "__next__") and not _is_library_reader(data)
        self.data = _peeked(data) if self._is_iterator else data
        """None if the caller passed arrays."""
        self.files = None if data is None else _files_of(self.data)
        """The files that it is, if it is any."""

    @property
    def can_be_read_again(self) -> bool:
        """Whether it is known to give the same rows a second time."""
        return self.files is not None and not any(file.is_pipe for file in self.files)

    def known_rows(self) -> int:
        """How many rows the footers of its Parquet files promise."""
        if not self.files:
            return 0
        from .downloads import REQUESTS_AT_ONCE
        from .parquet import parquet_rows
        from .paths import is_remote

        return sum(each(parquet_rows, self.files, REQUESTS_AT_ONCE if any(map(is_remote, self.files)) else 1))

    def read(
        self,
        take_batches: TakeBatches,
        request: Request,
        most_rows: int,
        threads: int | None,
        on_saved_state: Callable[[File], None],
        memory_limit: int | None = None,
    ) -> None:
        """Call `take_batches` for each part. Files have many, which threads share. Anything else is one part.

        Without `data=`, the one batch is None: the caller's arrays hold the rows.
        """
        begun_before = begun()
        try:
            if self.files is None:
                take_batches(0, [None] if self.data is None else batches(self.data, request, most_rows), threads)
                return
            from .changes import unchanged
            from .downloads import Downloads
            from .files import file_parts, is_one_part

            def read_on_one_thread(numbered: tuple[int, Part]) -> None:
                number, part = numbered
                take_batches(number, part(), 1)

            if len(self.files) == 1 and is_one_part(self.files[0]):
                threads = 1  # Starting another would take as long as reading it.
            with unchanged(self.files), closing(Downloads(memory_limit or default_limit())) as downloads:
                parts = downloads.ahead(file_parts(self.files, request, on_saved_state, downloads))
                each(read_on_one_thread, enumerate(parts), threads)
        except InputError as error:
            if self._is_iterator or begun() > begun_before:
                error.args = (f"{error}. {MAKE_ANEW}",)
            raise


def _is_library_reader(data: Any) -> bool:
    return bool(library(data)) or hasattr(type(data), "__arrow_c_stream__")


def _peeked(iterator: Any) -> Any:
    """An iterator of paths as a list, and one of batches as it is. Only its first item tells which it is."""
    items = items_of(iterator, "the data")
    first = list(islice(items, 1))
    return [*first, *items] if _as_paths(first) else chain(first, items)


def _files_of(data: Any) -> list[File] | None:
    paths = _as_paths(data)
    if paths is None:
        return None
    from .paths import list_files

    return list_files(paths)


def _as_paths(data: Any) -> list[str | os.PathLike[str]] | None:
    """`data` as a list of paths, or None if it is anything else. A `File` is a path."""
    if isinstance(data, str | os.PathLike):
        return [data]
    if isinstance(data, list | tuple) and data and all(isinstance(item, str | os.PathLike) for item in data):
        return list(data)
    return None
