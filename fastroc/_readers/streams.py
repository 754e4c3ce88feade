"""Whatever is read from its start to its end: pipes, compressed files, text and Arrow streams."""

import codecs
import io
import os
import stat
import sys
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa

from ..errors import InputError
from .batch import Part, Request
from .changes import changed
from .compression import codec_of, decompressed
from .folders import stamp_of
from .ipc import arrow_stream_parts, is_arrow_file, is_arrow_stream
from .names import split_element
from .once import once
from .parquet import is_parquet
from .paths import SIGNATURE_BYTES, File

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""An .xlsx file is a zip archive, and an .xls file one of Microsoft's compound files."""
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def pipe_parts(file: File, request: Request) -> Iterator[Part]:
    """The parts of a pipe. Standard input is refused if an earlier call has taken rows from it."""
    parts = _read_pipe(file, request)
    if file.path in ("-", "/dev/stdin"):
        return once(sys.stdin, parts, file.name)
    return parts


def _read_pipe(file: File, request: Request) -> Iterator[Part]:
    is_stdin = file.path == "-"
    path_or_descriptor = sys.stdin.fileno() if is_stdin else file.path
    with open(path_or_descriptor, "rb", closefd=not is_stdin) as stream:
        before = os.stat(path_or_descriptor)
        yield from stream_parts(stream, stream.peek(SIGNATURE_BYTES), file, request)
    # With `- < file`, the input is a file and can change. A decoder may have closed the stream, not the descriptor.
    if stat.S_ISREG(before.st_mode) and stamp_of(os.stat(path_or_descriptor)) != stamp_of(before):
        raise changed(file.name)


def stream_parts(
    stream: pa.NativeFile | io.BufferedReader, head: bytes, file: File, request: Request
) -> Iterator[Part]:
    """The parts of a stream that is at its start. `head` is a copy of its first bytes."""
    codec = codec_of(head)
    if codec is not None:
        content = decompressed(stream, codec)
        without_suffix = replace(file, path=file.path.rpartition(".")[0])
        yield from stream_parts(content, content.peek(SIGNATURE_BYTES), without_suffix, request)
    elif head.startswith(_WORKBOOK_SIGNATURES):
        raise InputError(f"{file.name} is a workbook or a zip archive: save the sheet as CSV, or unpack the archive")
    elif is_parquet(head) or is_arrow_file(head):
        raise InputError(f"{file.name} is a Parquet or Arrow file, which cannot be read as a stream: pass its path")
    elif is_arrow_stream(head):
        yield from arrow_stream_parts(stream, file, request)
    else:
        yield from _text_parts(stream, head, file, request)


def _text_parts(stream: pa.NativeFile | io.BufferedReader, head: bytes, file: File, request: Request) -> Iterator[Part]:
    """The parts of CSV, TSV or JSON Lines."""
    from .text import csv_parts, jsonl_parts

    starts_with_object = head.lstrip(codecs.BOM_UTF8).replace(b" ", b"").startswith(b'{"')
    is_json = starts_with_object or file.path.lower().endswith(_JSON_SUFFIXES)
    numbers = request.numbers
    if is_json:  # For `p[1]`, the list `p` is read.
        numbers = tuple(column for column, _ in map(split_element, numbers))
    # A name may have been given as an integer, but text files have only text.
    categories = tuple(map(str, request.categories))
    request = replace(request, categories=categories, numbers=tuple(dict.fromkeys(map(str, numbers))))
    optional = [column for column in categories if column in file.hive_keys]  # The path has these if the file has not.
    read_parts = jsonl_parts if is_json else csv_parts
    return read_parts(stream, file.name, request, optional)
