"""JSON Lines. PyArrow reads a chunk whose values keep to the types of its first lines; Python reads any other.

What JSON and the messages call an object's key is a field here, since a key is a group's.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

import pyarrow as pa

from ..._base.text import shown
from ...errors import InputError
from ..batch import Batch, Part, Request
from .chunks import Chunk, ChunkReader, Place, end_of_lines, shown_bytes, undecodable
from .names import not_found, with_categories, without_categories
from .numbers import exact_numbers, may_merge_integers

FIELD_SEARCH_BYTES = 32 << 20
"""How much of a file may be held in memory while a requested field has not turned up."""
SAMPLE_LINES = 50
"""How many lines are decoded by Python to learn the fields and their types."""

_LINE = re.compile(rb"([^\r\n]*)(?:\r\n?|\n)")
_BARE_NULL = re.compile(rb"(?m)^\s*null")
_NUMBER = "a number"
_TEXT = "text"
_KINDS = {bool: "a boolean", int: _NUMBER, float: _NUMBER, str: _TEXT, list: "a list", dict: "an object"}
"""What messages call each type of value."""


class _Line(NamedTuple):
    index_in_chunk: int
    content: bytes


def jsonl_parts(stream: BinaryIO, name: str, request: Request, optional: Sequence[str] = ()) -> Iterator[Part]:
    """The parts of a binary stream with one JSON object a line. `name` is the file's name in messages.

    The `optional` categories are read only if one of the first lines has them.
    """
    reader = ChunkReader(stream, name, request.encoding)
    reader.head()  # Refuses an empty file.
    chunks = reader.chunks(end_of_lines)
    request = without_categories(request, optional)
    held = _read_until_fields_are_seen(chunks, name, request)
    if optional:
        fields = _first_fields(held, request)
        request = with_categories(request, [field for field in optional if field in fields])
    while held:  # Each chunk is let go of as it is handed on.
        yield partial(_batches, held.pop(0), request)
    for chunk in chunks:
        yield partial(_batches, chunk, request)


def _read_until_fields_are_seen(chunks: Iterator[Chunk], file: str, request: Request) -> list[Chunk]:
    """Hold chunks back, so that a misspelt field is reported as such and not as a missing value on line 1."""
    held: list[Chunk] = []
    seen: dict[str, Any] = {}  # A dict keeps the file's order, for the message.
    unseen = list(request.names)
    searched = file
    for chunk in chunks:
        if sum(len(earlier.data) for earlier in held) >= FIELD_SEARCH_BYTES:
            searched = f"the first {FIELD_SEARCH_BYTES >> 20} MB of {file}"
            break
        held.append(chunk)
        if seen and not _may_hold_any(chunk, unseen):
            continue
        for record in _objects(chunk, request):
            seen |= record
            unseen = [name for name in unseen if name not in record]
            if not unseen:
                return held
    raise InputError(not_found("key", unseen[0], seen, searched))


def _may_hold_any(chunk: Chunk, names: list[str]) -> bool:
    """Whether a chunk is worth decoding in search of these fields. With an escape, a name could be spelt any way."""
    return b"\\" in chunk.data or any(name.encode(errors="ignore") in chunk.data for name in names)


def _first_fields(chunks: list[Chunk], request: Request) -> set[str]:
    """The fields that any of the first lines has."""
    records = chain.from_iterable(_objects(chunk, request) for chunk in chunks)
    return {field for record in islice(records, SAMPLE_LINES) for field in record}


def _lines(chunk: Chunk) -> Iterator[_Line]:
    """The lines that are not blank."""
    for index, match in enumerate(_LINE.finditer(chunk.data)):
        content = match[1]
        if content.strip():
            yield _Line(index, content)


def _objects(chunk: Chunk, request: Request) -> Iterator[dict[str, Any]]:
    """Decode each line with Python, and refuse one that is not one object."""

    def make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            fields = [field for field, _ in pairs]
            for name in request.names:
                if fields.count(name) > 1:
                    raise ValueError(f"it has the key {shown(name)} twice")
        return record

    decoder = json.JSONDecoder(object_pairs_hook=make_object, parse_constant=_constant)
    for line in _lines(chunk):
        try:
            # Bytes that are not UTF-8 matter only in a requested field, where `_column` looks for them.
            record = decoder.decode(line.content.decode(errors="surrogateescape"))
            if not isinstance(record, dict):
                raise ValueError(f"it is {_KINDS.get(type(record), 'null')}")
        except (ValueError, RecursionError) as error:
            raise _not_an_object(line.content, chunk.place(line.index_in_chunk), error, request) from None
        yield record


def _constant(word: str) -> float | None:
    """Read NaN or an infinity. Python writes NaN for a missing value in any column, so it must fit among text too."""
    return None if word == "NaN" else float(word)


def _not_an_object(line: bytes, place: str, error: Exception, request: Request) -> InputError:
    if b"\0" in line:
        return undecodable(f"the record on {place}", request.encoding)
    why = f"{error.msg}: character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
    return InputError(
        f"{shown_bytes(line)} on {place} is not one JSON object ({why}): "
        "save the data as JSON Lines, with one object on each line and no array around them"
    )


def _batches(chunk: Chunk, request: Request) -> Iterator[Batch]:
    """The one batch of a chunk, unless it has no rows."""
    if chunk.data.isspace():
        return
    place = partial(_place, chunk)
    columns = _clean_columns(chunk, request)
    if columns is None:
        columns = _dirty_columns(chunk, request, place)
    yield Batch(columns, place)


def _place(chunk: Chunk, row: int) -> str:
    line = next(islice(_lines(chunk), row, None))
    return chunk.place(line.index_in_chunk)


def _clean_columns(chunk: Chunk, request: Request) -> dict[str, pa.Array] | None:
    """The fast way, in which PyArrow reads the chunk. Returns None if it cannot, or might read it wrongly."""
    from pyarrow.json import ParseOptions, ReadOptions, read_json

    sample = list(islice(_objects(chunk, request), SAMPLE_LINES))
    types = {}
    for name in request.names:
        values = [record.get(name) for record in sample]
        types[name] = _arrow_type(values, is_number=name in request.numbers)
        if types[name] is None:
            return None
    try:
        table = read_json(
            pa.BufferReader(pa.py_buffer(chunk.data)),
            ReadOptions(use_threads=False, block_size=len(chunk.data) + 1),
            ParseOptions(explicit_schema=pa.schema(types), unexpected_field_behavior="ignore"),
        ).combine_chunks()
        table.validate(full=True)
    except pa.ArrowInvalid, UnicodeError:
        return None
    if not _has_one_object_a_line(chunk, table):
        return None
    columns = {name: table[name].chunk(0) for name in types}
    for column in columns.values():
        elements = column.values if pa.types.is_list(column.type) else column
        if elements.type == pa.float64() and may_merge_integers(elements, chunk.data):
            return None
    return columns


def _has_one_object_a_line(chunk: Chunk, table: pa.Table) -> bool:
    """Whether the rows that PyArrow read are the lines of the chunk."""
    # PyArrow also takes two objects on a line, or one over several, which would put every later place out.
    if table.num_rows != chunk.line_count and table.num_rows != sum(1 for _ in _lines(chunk)):
        return False
    # Some releases take a bare null for an empty object.
    may_have_empty_rows = all(column.null_count for column in table.columns)
    return not (may_have_empty_rows and _BARE_NULL.search(chunk.data))


def _arrow_type(sample: list[Any], is_number: bool) -> pa.DataType | None:
    """The type to ask PyArrow for, given a field's first values. Returns None if Python must read them.

    Objects get no type, because PyArrow would drop those of their fields that the sample happens to lack.
    """
    types = {type(value) for value in sample if value is not None}
    if types == {bool}:
        return pa.bool_()
    if types == {list}:
        return pa.list_(pa.float64())
    if types <= {int, float} and (is_number or float in types):
        return pa.float64()
    if types == {int}:
        return pa.int64()
    if types <= {str} and not is_number:
        return pa.string()
    return None


def _dirty_columns(chunk: Chunk, request: Request, place: Place) -> dict[str, pa.Array]:
    """The slow way, in which Python reads the chunk, and a fault is traced to its line."""
    values: dict[str, list[Any]] = {name: [] for name in request.names}
    for record in _objects(chunk, request):
        for name, column in values.items():
            column.append(record.get(name))
    return {name: _column(column, name, request, place) for name, column in values.items()}


def _column(values: list[Any], name: str, request: Request, place: Place) -> pa.Array:
    """Convert one field's values to an array. They must all be of one kind."""

    def describe(row: int) -> str:
        return f"{shown(values[row])} under the key {shown(name)} on {place(row)}"

    def refuse(row: int, fault: str) -> InputError:
        return InputError(f"{describe(row)} {fault}")

    is_number = name in request.numbers
    first_kind = None
    for row, value in enumerate(values):
        if value is None:
            continue
        kind = _KINDS[type(value)]
        if first_kind is None:
            first_kind = kind
        if kind == _TEXT and is_number:
            raise refuse(row, "is text: write a number without quotes, and null for a missing one")
        if kind != first_kind:
            raise refuse(row, f"is {kind}, where earlier lines have {first_kind}: give all its values one type")
        if kind == _TEXT and value.encode(errors="replace").decode() != value:
            raise undecodable(describe(row), request.encoding)
    if first_kind == _NUMBER or (first_kind is None and is_number):
        return exact_numbers(values, refuse)
    column = _inferred_array(values)
    if column is None:
        raise refuse(
            _first_misfit(values),
            "mixes types, or holds an integer too large for them: give its elements one type on every line",
        )
    return column


def _inferred_array(values: list[Any]) -> pa.Array | None:
    """An array of the type that PyArrow infers, or None if no type holds all the values."""
    try:
        return pa.array(values)
    except pa.ArrowException, OverflowError, UnicodeError:
        return None


def _first_misfit(values: list[Any]) -> int:
    """The first row whose value shares no type with those before it. PyArrow's error does not say."""

    def fails_up_to(row: int) -> bool:
        return _inferred_array(values[: row + 1]) is None

    return bisect_left(range(len(values)), True, key=fails_up_to)
