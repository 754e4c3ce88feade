"""Telling each file's format from its first bytes, and handing it to the reader of that format."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from ..errors import InputError
from .batch import Batch, Part, Request
from .column import Column
from .downloads import Downloads, with_end_fetched
from .ipc import arrow_file_parts, is_arrow_file
from .objects import from_objects
from .parquet import OpenFile, is_parquet, parquet_parts
from .paths import SIGNATURE_BYTES, File, is_remote, one_file, reading
from .streams import pipe_parts, stream_parts

STATE_MARK = b"fastroc-sha256:"
"""What tells a saved state from other Arrow files."""
HEAD = 1 << 16
"""A saved state's mark is within this many bytes of its start."""

_SMALL_FILE_BYTES = 1 << 20
"""A file below this size is one part, so that threads also share the work of opening many such files."""
_FOOTER_BYTES = 1 << 17
"""Most Parquet footers are within this many bytes of the end. A longer one takes another request."""
_PARQUET_SUFFIXES = (".parquet", ".pq", ".parq")
"""A file with such a name is never tried as text, so that damage to its first bytes is reported as damage."""


def is_one_part(file: File) -> bool:
    return not file.is_pipe and file.size < _SMALL_FILE_BYTES


def file_parts(
    files: Sequence[File], request: Request, on_state: Callable[[File], None], downloads: Downloads
) -> Iterator[Part]:
    """The parts of some files, in order. A part decodes nothing until it is called. Saved states go to `on_state`."""
    openings = downloads.started(partial(_open_remote, downloads), filter(is_remote, files))
    for file in files:
        with reading(file.name):
            opened = next(openings).result() if is_remote(file) else None
            if not is_one_part(file):
                for part in _parts_by_format(file, opened, request, on_state):
                    yield partial(_with_hive_columns, part, file, request)
                continue
            if opened is not None:
                opened = OpenFile(downloads.fetch(opened.handle, opened.handle.size(), [range(file.size)]))
            yield partial(_read_small_file, file, opened, request, on_state)


def _open_remote(downloads: Downloads, file: File) -> OpenFile:
    """Make the requests that must be answered before a file's rows can be asked for."""
    handle = file.system.open_input_file(file.path)
    if is_one_part(file) or not _holds_parquet(handle, file):
        return OpenFile(handle)
    return OpenFile(handle, with_end_fetched(handle, _FOOTER_BYTES), partial(downloads.fetch, handle, handle.size()))


def _head(handle: pa.NativeFile) -> bytes:
    return bytes(handle.read_at(min(SIGNATURE_BYTES, handle.size()), 0))


def _holds_parquet(handle: pa.NativeFile, file: File) -> bool:
    return file.path.lower().endswith(_PARQUET_SUFFIXES) or is_parquet(_head(handle))


def _parts_by_format(
    file: File, opened: OpenFile | None, request: Request, on_state: Callable[[File], None]
) -> Iterator[Part]:
    """The parts of one file, from the reader of its format. A local file is opened here."""
    if file.is_pipe:
        yield from pipe_parts(file, request)
        return
    # Parts may outlive this generator, so the handle closes when the last of them is gone.
    opened = opened or OpenFile(file.system.open_input_file(file.path))
    handle = opened.handle
    if opened.fetch or _holds_parquet(handle, file):
        yield from parquet_parts(opened, file, request)
    elif not is_arrow_file(head := _head(handle)):
        handle.seek(0)
        yield from stream_parts(handle, head, file, request)
    elif is_saved_state(file):
        on_state(file)
    else:
        yield from arrow_file_parts(handle, file, request)


def _read_small_file(
    file: File, opened: OpenFile | None, request: Request, on_state: Callable[[File], None]
) -> Iterator[Batch]:
    with reading(file.name):
        for part in _parts_by_format(file, opened, request, on_state):
            yield from _with_hive_columns(part, file, request)


def _with_hive_columns(part: Part, file: File, request: Request) -> Iterator[Batch]:
    """A part's batches, with a column for each requested hive key that the file does not store itself."""
    requested_keys = [key for key in file.hive_keys if key in request.names]
    with reading(file.name):
        for batch in part():
            keys = [key for key in requested_keys if key not in batch.columns]
            if not keys:
                yield batch
                continue
            rows = len(next(iter(batch.columns.values())))
            added = {key: _key_column(file, key, rows) for key in keys}
            yield Batch({**batch.columns, **added}, batch.place, untyped=batch.untyped.union(keys))


def _key_column(file: File, key: str, rows: int) -> Column:
    """A hive key as a column, in which every row has the one category."""
    if key in file.disputes:
        raise InputError(file.disputes[key])
    column = from_objects([file.hive_keys[key]], f"column {key!r}")
    return replace(column, values=np.zeros(rows, np.int8))


def is_saved_state(path: str | os.PathLike[str]) -> bool:
    """Whether a file is a state that `Accumulator.save` wrote, and not a file of predictions.

    The file's name plays no part. Only its first 64 KiB are read, so a state that is damaged further on still counts.

    Args:
        path: The path of one file, or a `File` from `list_files`. A pipe is never a saved state, and is left unread.

    Raises:
        InputError: If the file cannot be read.

    Example:
        Keep the predictions in a folder, and leave out its states::

            predictions = [file for file in fastroc.list_files("runs") if not fastroc.is_saved_state(file)]
    """
    file = path if isinstance(path, File) else one_file(path, "ask of each that list_files gives")
    if file.is_pipe:
        return False
    with reading(file.name), file.system.open_input_file(file.path) as handle:
        return is_arrow_file(handle.read(SIGNATURE_BYTES)) and STATE_MARK in handle.read(HEAD)


def refuse_mixed(files: Sequence[File], states: Sequence[File]) -> None:
    """Refuse a folder or glob that holds both predictions and saved states. `states` are among `files`.

    Such a state was most likely made from the predictions beside it, and their rows would count twice.
    """
    state_by_origin = {state.origin: state for state in states if state.origin}
    state_ids = {id(state) for state in states}
    for file in files:
        if file.origin in state_by_origin and id(file) not in state_ids:
            raise InputError(
                f"{file.origin} holds both predictions and a saved state, {state_by_origin[file.origin].name}, which "
                "may count the same rows twice: keep states in a folder of their own, or name each as a path"
            )
