"""Files as parts: what format each is in, and how Parquet and Arrow IPC are read."""

import io
import os
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import fs

from .._engine.threads import slices
from ..errors import InputError
from .batch import Batch, Part, Request
from .changes import changed
from .column import Column, from_objects
from .folders import stamp_of
from .joined import XzStreams, arrow_streams, refuse_joined_arrow, refuse_joined_parquet
from .names import columns_of, find_columns, split_element
from .once import once
from .paths import File, reading

STATE_MARK = b"fastroc-sha256:"
HEAD = 1 << 16
"""A saved state's mark is within this many bytes of its start."""

_BATCH = 1 << 18
_PART = 1 << 20
"""Small row groups are read together, up to this many rows."""
_GIANT = 1 << 23
"""The batches of a larger row group are shared among the threads."""
_SMALL_FILE = 1 << 20

_CODECS = {
    b"\x1f\x8b": "gzip",
    **{b"BZh%d1AY&" % level: "bz2" for level in range(1, 10)},
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    b"\xfd7zXZ": "xz",
}
_ARROW = b"ARROW1\0\0"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def _is_parquet(head: bytes) -> bool:
    """A header row may start with these letters too, but goes on as text."""
    return head.startswith((b"PAR1", b"PARE")) and any(byte < 32 and byte not in b"\t\r\n" for byte in head[4:])


def is_saved_state(file: File) -> bool:
    if file.system is None:
        return False
    with reading(file.name), file.system.open_input_file(file.path) as handle:
        return handle.read(8) == _ARROW and STATE_MARK in handle.read(HEAD)


def _footer(file: File) -> Any:
    """The metadata of a Parquet file, and None for any other."""
    if file.system is None:
        return None
    import pyarrow.parquet as pq

    with reading(file.name), file.system.open_input_file(file.path) as handle:
        return pq.read_metadata(handle) if _is_parquet(handle.read(8)) else None


def parquet_rows(file: File) -> int:
    footer = _footer(file)
    return 0 if footer is None else int(footer.num_rows)


def split_file(file: File, size: int) -> list[File]:
    """A Parquet file as ranges of row groups of about `size` bytes. Any other file stays whole."""
    footer = _footer(file) if file.size > size else None
    if footer is None or not footer.num_row_groups:
        return [file]
    parts = slices(footer.num_row_groups, max(footer.num_row_groups * size // file.size, 1))
    return [replace(file, row_groups=range(part.start, part.stop)) for part in parts]


def refuse_mixed(files: Sequence[File], states: Sequence[File]) -> None:
    """A state that lies among predictions was most likely made from them, and its rows would count twice."""
    origins, saved = {state.origin: state for state in states if state.origin}, set(map(id, states))
    for file in files if origins else ():
        if file.origin in origins and id(file) not in saved:
            raise InputError(
                f"{file.origin} holds both predictions and a saved state, {origins[file.origin].name}, which may count "
                "the same rows twice: keep states in a folder of their own, or name each as a path"
            )


def file_parts(files: Sequence[File], request: Request, on_state: Callable[[File], None]) -> Iterator[Part]:
    """The parts of some files, in order. Saved states go to `on_state` instead."""
    for file in files:
        if file.system is not None and file.size < _SMALL_FILE:  # Even opening it is left to a thread.
            yield partial(_read_whole, file, request, on_state)
        else:
            with reading(file.name):
                for part in _parts(file, request, on_state):
                    yield partial(_read, part, file, request)


def _read_whole(file: File, request: Request, on_state: Callable[[File], None]) -> Iterator[Batch]:
    with reading(file.name):
        for part in _parts(file, request, on_state):
            yield from _read(part, file, request)


def _read(part: Part, file: File, request: Request) -> Iterator[Batch]:
    """A part's batches, with the columns that the file's path holds."""
    keys = {name: text for name, text in file.partition.items() if name in request.names}
    with reading(file.name):
        for batch in part():
            rows = len(next(iter(batch.columns.values())))
            added = {name: _constant(text, rows, name) for name, text in keys.items() if name not in batch.columns}
            for name in file.disputes.keys() & added:
                raise InputError(file.disputes[name])
            yield Batch({**batch.columns, **added}, batch.place, batch.untyped.union(added)) if added else batch


def _constant(text: str | None, rows: int, name: str) -> Column:
    return replace(from_objects([text], f"column {name!r}"), values=np.zeros(rows, np.int8))


def _parts(file: File, request: Request, on_state: Callable[[File], None]) -> Iterator[Part]:
    if file.system is None:
        parts = _pipe_parts(file, request)
        yield from once(sys.stdin, parts, file.name) if file.path in ("-", "/dev/stdin") else parts
        return
    # Parts may outlive this loop, so the handle closes when the last of them is gone.
    handle = file.system.open_input_file(file.path)
    head = handle.read_at(min(8, handle.size()), 0)
    if _is_parquet(head) or file.path.lower().endswith((".parquet", ".pq", ".parq")):
        yield from _parquet_parts(handle, file, request)
    elif not head.startswith(_ARROW):
        handle.seek(0)
        yield from _stream_parts(handle, head, file, request)
    elif is_saved_state(file):
        on_state(file)
    else:
        schema = pa.ipc.open_file(handle).schema
        refuse_joined_arrow(handle)
        fields = [schema.get_field_index(name) for name in _stored(schema.names, file, request)]
        reader = pa.ipc.open_file(handle, options=pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False))
        yield from _batch_parts(_validated(map(reader.get_batch, range(reader.num_record_batches))), 0, file, request)


def _pipe_parts(file: File, request: Request) -> Iterator[Part]:
    source = sys.stdin.fileno() if file.path == "-" else file.path
    with open(source, "rb", closefd=file.path != "-") as stream:
        before = os.stat(source)
        yield from _stream_parts(stream, stream.peek(8), file, request)
    # As in `- < file`. A decoder may have closed the stream by now, but standard input itself stays open.
    if stat.S_ISREG(before.st_mode) and stamp_of(os.stat(source)) != stamp_of(before):
        raise changed(file.name)


def _stream_parts(stream: Any, head: bytes, file: File, request: Request) -> Iterator[Part]:
    name = file.path.lower()
    codec = next((codec for magic, codec in _CODECS.items() if head.startswith(magic)), None)
    if codec is not None:
        stream = io.BufferedReader(XzStreams(stream) if codec == "xz" else pa.CompressedInputStream(stream, codec))
        yield from _stream_parts(stream, stream.peek(8), replace(file, path=file.path.rpartition(".")[0]), request)
    elif head.startswith(_WORKBOOKS):
        raise InputError(f"{file.name} is a workbook or a zip archive: save the sheet as CSV, or unpack the archive")
    elif _is_parquet(head) or head.startswith(_ARROW):
        raise InputError(f"{file.name} is a Parquet or Arrow file, which cannot be read as a stream: pass its path")
    elif head.startswith(b"\xff\xff\xff\xff"):
        yield from _batch_parts(_validated(arrow_streams(stream)), 0, file, request)
    else:
        from .text import csv_parts, jsonl_parts

        is_json = name.endswith((".jsonl", ".ndjson", ".json")) or head.lstrip(b"\xef\xbb\xbf").replace(
            b" ", b""
        ).startswith(b'{"')
        numbers = (split_element(column)[0] if is_json else column for column in request.numbers)
        categories = tuple(map(str, request.categories))
        request = replace(request, categories=categories, numbers=tuple(dict.fromkeys(map(str, numbers))))
        optional = [column for column in categories if column in file.partition]
        yield from (jsonl_parts if is_json else csv_parts)(stream, file.name, request, optional)


def _stored(available: Sequence[str], file: File, request: Request) -> list[str]:
    """The columns to read from the file itself."""
    keys = [key for key in file.partition if key not in available]
    return [name for name in find_columns(request.names, [*available, *keys], file.name) if name not in keys]


def _validated(batches: Any) -> Iterator[Any]:
    """Arrow IPC is taken from disk unchecked, and damaged offsets would lead outside its buffers."""
    for batch in batches:
        batch.validate(full=True)
        yield batch


def _batches(batches: Any, first: int, file: File, request: Request) -> Iterator[Batch]:
    for batch in batches:
        columns = columns_of(batch, _stored(batch.schema.names, file, request))
        yield Batch(columns, partial(_place, file.name, first))
        first += batch.num_rows


def _batch_parts(batches: Any, first: int, file: File, request: Request) -> Iterator[Part]:
    return (partial(iter, [batch]) for batch in _batches(batches, first, file, request))


def _place(name: str, first: int, row: int) -> str:
    return f"row {first + row + 1} of {name}"


def _parquet_parts(handle: Any, file: File, request: Request) -> Iterator[Part]:
    import pyarrow.parquet as pq

    from .._base.arrow import is_text
    from .int96 import exact_unit, int96_columns

    footer = pq.ParquetFile(handle)
    metadata, schema = footer.metadata, footer.schema_arrow
    names = _stored(schema.names, file, request)
    if not file.row_groups or not file.row_groups.start:
        refuse_joined_parquet(handle, metadata)
    times = int96_columns(metadata, schema, names)
    texts = [name for name in names if is_text(schema.field(name).type)]
    # A list column has many values a row, and a batch should have about as many values whatever its shape.
    size = _BATCH >> 5 if any(pa.types.is_nested(schema.field(name).type) for name in names) else _BATCH

    def batches(groups: list[int], dictionaries: list[str]) -> Iterator[Any]:
        # PyArrow's defaults read whole row groups ahead, and check no page checksums.
        reader = pq.ParquetFile(
            handle,
            metadata=metadata,
            read_dictionary=dictionaries,
            pre_buffer=False,
            buffer_size=1 << (20 if isinstance(file.system, fs.LocalFileSystem) else 23),
            page_checksum_verification=True,
            coerce_int96_timestamp_unit=exact_unit(handle, times, groups, file.name) if times else None,
        )
        yield from reader.iter_batches(size, groups, names, use_threads=False)

    def read(groups: list[int], rows: int) -> Iterator[Any]:
        done = 0
        try:
            for batch in batches(groups, texts if rows < _GIANT else []):
                done += batch.num_rows
                yield batch
        except OSError as error:
            # Text comes fastest as a dictionary, which PyArrow cannot build from the delta encodings. Asking the
            # footer for those beforehand would abort the process if it is damaged.
            if "DictAccumulator" not in str(error):
                raise
            skipped, done = done, 0
            for batch in batches(groups, []):
                yield batch.slice(min(max(skipped - done, 0), batch.num_rows))
                done += batch.num_rows
        if done != rows:
            raise OSError("it does not hold the rows that its footer counts")

    wanted = file.row_groups or range(metadata.num_row_groups)
    first, rows, groups = sum(metadata.row_group(group).num_rows for group in range(wanted.start)), 0, []
    for group in wanted:
        groups.append(group)
        rows += metadata.row_group(group).num_rows
        if rows >= _PART or group == wanted[-1]:
            if rows >= _GIANT:
                yield from _batch_parts(read(groups, rows), first, file, request)
            else:
                yield partial(_batches, read(groups, rows), first, file, request)
            first, rows, groups = first + rows, 0, []
