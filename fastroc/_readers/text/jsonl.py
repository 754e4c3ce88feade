"""JSON Lines. PyArrow reads a block whose values keep to the types of its first lines; Python reads any other."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa

from ..._base.text import shown
from ...errors import InputError
from ..batch import Batch, Part, Request
from .blocks import Block, Text, undecodable, whole_lines
from .names import not_found, without
from .numbers import exact_numbers, may_merge

KEY_SEARCH_BYTES = 32 << 20
SAMPLE_LINES = 50
_LINE = re.compile(rb"([^\r\n]*)(?:\r\n?|\n)")
_KINDS = {bool: "a boolean", int: "a number", float: "a number", str: "text", list: "a list", dict: "an object"}


def jsonl_parts(stream: Any, name: str, request: Request, optional: Sequence[str] = ()) -> Iterator[Part]:
    """The parts of a binary stream with one JSON object a line. `name` is the file's name in messages.

    The `optional` categories are read only if one of the first lines has them.
    """
    text = Text(stream, name, request.encoding)
    text.head()
    blocks = text.blocks(whole_lines)
    request = without(request, optional)
    held = _until_keys_are_seen(blocks, name, request)
    if optional:
        sample = islice((record for block in held for record in _objects(block, request)), SAMPLE_LINES)
        keys = {key for record in sample for key in record}
        request = replace(request, categories=(*request.categories, *(key for key in optional if key in keys)))
    while held:
        yield partial(_batches, held.pop(0), request)
    for block in blocks:
        yield partial(_batches, block, request)


def _until_keys_are_seen(blocks: Iterator[Block], file: str, request: Request) -> list[Block]:
    """Hold blocks back, so that a misspelt key is reported as such and not as a missing value on line 1."""
    held: list[Block] = []
    keys: dict[str, Any] = {}
    unseen = list(request.names)
    for block in blocks:
        if sum(len(earlier.data) for earlier in held) >= KEY_SEARCH_BYTES:
            file = f"the first {KEY_SEARCH_BYTES >> 20} MB of {file}"
            break
        held.append(block)
        if keys and b"\\" not in block.data and not any(name.encode(errors="ignore") in block.data for name in unseen):
            continue
        for record in _objects(block, request):
            keys |= record
            if not (unseen := [name for name in unseen if name not in record]):
                return held
    raise InputError(not_found("key", unseen[0], keys, file))


def _lines(block: Block) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, each with its index."""
    return ((index, match[1]) for index, match in enumerate(_LINE.finditer(block.data)) if match[1].strip())


def _objects(block: Block, request: Request) -> Iterator[dict[str, Any]]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            for name in request.names:
                if sum(key == name for key, _ in pairs) > 1:
                    raise ValueError(f"it has the key {shown(name)} twice")
        return record

    # Python writes NaN for a missing value in any column, so it must fit among text too.
    decoder = json.JSONDecoder(object_pairs_hook=unique, parse_constant=lambda c: None if c == "NaN" else float(c))
    for index, line in _lines(block):
        try:
            record = decoder.decode(line.decode(errors="surrogateescape"))
            if not isinstance(record, dict):
                raise ValueError(f"it is {_KINDS.get(type(record), 'null')}")
        except (ValueError, RecursionError) as error:
            if b"\0" in line:
                raise undecodable(f"the record on {block.place(index)}", request.encoding) from None
            why = f"{error.msg}: character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{shown(line.decode(errors='replace'))} on {block.place(index)} is not one JSON object ({why}): "
                "save the data as JSON Lines, with one object on each line and no array around them"
            ) from None
        yield record


def _batches(block: Block, request: Request) -> Iterator[Batch]:
    def place(row: int) -> str:
        return block.place(next(islice(_lines(block), row, None))[0])

    if block.data.isspace():
        return
    columns = _clean_columns(block, request)
    if columns is None:
        names = request.names
        rows = [[record.get(name) for name in names] for record in _objects(block, request)]
        columns = {name: _column([row[at] for row in rows], name, request, place) for at, name in enumerate(names)}
    yield Batch(columns, place)


def _clean_columns(block: Block, request: Request) -> dict[str, Any] | None:
    from pyarrow.json import ParseOptions, ReadOptions, read_json

    sample = list(islice(_objects(block, request), SAMPLE_LINES))
    types = {name: _type([record.get(name) for record in sample], name in request.numbers) for name in request.names}
    if None in types.values():
        return None
    try:
        table = read_json(
            pa.BufferReader(pa.py_buffer(block.data)),
            ReadOptions(use_threads=False, block_size=len(block.data) + 1),
            ParseOptions(explicit_schema=pa.schema(types), unexpected_field_behavior="ignore"),
        ).combine_chunks()
        table.validate(full=True)
    except (pa.ArrowInvalid, UnicodeError):
        return None
    # PyArrow also takes two objects on a line, or one over several, which would put every later place out.
    if table.num_rows != block.lines and table.num_rows != sum(1 for _ in _lines(block)):
        return None
    if all(column.null_count for column in table.columns) and re.search(rb"(?m)^\s*null", block.data):
        return None  # Some releases take a bare null for an empty object.
    columns = {name: table[name].chunk(0) for name in types}
    leaves = (column.values if pa.types.is_list(column.type) else column for column in columns.values())
    return None if any(leaf.type == pa.float64() and may_merge(leaf, block.data) for leaf in leaves) else columns


def _type(sample: list[Any], number: bool) -> Any:
    """The type to ask PyArrow for, if any. It would drop an object's fields that the sample happens to lack."""
    kinds = {type(value) for value in sample} - {type(None)}
    if kinds == {bool}:
        return pa.bool_()
    if kinds == {list}:
        return pa.list_(pa.float64())
    if kinds <= {int, float} and (number or float in kinds):
        return pa.float64()
    if kinds == {int}:
        return pa.int64()
    return pa.string() if kinds <= {str} and not number else None


def _column(values: list[Any], name: str, request: Request, place: Callable[[int], str]) -> Any:
    def what(row: int) -> str:
        return f"{shown(values[row])} under the key {shown(name)} on {place(row)}"

    def refuse(row: int, fault: str) -> InputError:
        return InputError(f"{what(row)} {fault}")

    first = None
    for row, value in enumerate(values):
        if value is None:
            continue
        kind = _KINDS[type(value)]
        first = first or kind
        if kind == "text" and name in request.numbers:
            raise refuse(row, "is text: write a number without quotes, and null for a missing one")
        if kind != first:
            raise refuse(row, f"is {kind}, where earlier lines have {first}: give all its values one type")
        if kind == "text" and value.encode(errors="replace").decode() != value:
            raise undecodable(what(row), request.encoding)
    if first == "a number" or (first is None and name in request.numbers):
        return exact_numbers(values, refuse)
    if (column := _nested(values)) is not None:
        return column
    row = bisect_left(range(len(values)), True, key=lambda last: _nested(values[: last + 1]) is None)
    raise refuse(row, "mixes types, or holds an integer too large for them: give its elements one type on every line")


def _nested(values: list[Any]) -> Any:
    try:
        return pa.array(values)
    except (pa.ArrowException, OverflowError, UnicodeError):
        return None
