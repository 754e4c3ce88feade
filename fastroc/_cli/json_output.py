"""Strict JSON for programs, in ASCII: NaN is null, and infinities are text.

The standard library writes everything but the numbers in the rows of groups. There may be millions of those, and
Arrow formats them a column at a time, which is faster than making a dict of each row for orjson or msgspec.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator, Mapping
from math import isinf, isnan
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    import pyarrow as pa

_ROWS_AT_ONCE = 1 << 14
_COMMA = ", "


def print_json(members: Mapping[str, object]) -> None:
    """Print one object. A member that is an iterator of Arrow tables becomes a list of rows, never held whole."""
    sys.stdout.write("{")
    for position, (name, value) in enumerate(members.items()):
        if position:
            sys.stdout.write(_COMMA)
        sys.stdout.write(f"{_dumps(name)}: ")
        if isinstance(value, Iterator):
            _print_rows(value)
        else:
            sys.stdout.write(_dumps(value))
    click.echo("}")


def _dumps(value: object, separator: str = _COMMA) -> str:
    """A value as JSON. What JSON has no type for, such as a date or a Decimal, becomes its text."""
    return json.dumps(_strict(value), allow_nan=False, default=str, separators=(separator, ": "))


def _strict(value: object) -> object:
    """A copy in which keys are text and every float is finite."""
    if isinstance(value, dict):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float):
        if isnan(value):
            return None
        if isinf(value):
            return str(value)
    return value


def _print_rows(tables: Iterator[pa.Table]) -> None:
    batches = (batch for table in tables for batch in table.to_batches(_ROWS_AT_ONCE))
    sys.stdout.write("[")
    for position, batch in enumerate(batches):
        objects = _objects(batch)
        sys.stdout.write(objects if position else objects.removeprefix(_COMMA))
    sys.stdout.write("]")


def _objects(batch: pa.RecordBatch) -> str:
    """The rows of a batch as JSON objects, each after a comma."""
    import pyarrow.compute as pc

    from .._base.arrow import text_buffers

    fragments = []  # Joined row by row. Each is one text for all rows, or an array with a text for each.
    for position, name in enumerate(batch.schema.names):
        opening = "" if position else "{"
        fragments.append(_constant(f"{_COMMA}{opening}{_dumps(name)}: "))
        fragments += _cells(batch.column(position))
    no_separator = _constant("")
    offsets, characters = text_buffers(pc.binary_join_element_wise(*fragments, _constant("}"), no_separator))
    return str(characters[: offsets[-1]].data, "ascii")


def _cells(column: pa.Array) -> list[pa.Array]:
    """A column's values as JSON: one or two arrays of text, which make each value when they are joined."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from .._base.arrow import from_strings

    null = _constant("null")
    if pa.types.is_integer(column.type):
        return [column.cast(pa.large_string()).fill_null(null)]
    if pa.types.is_float64(column.type) and not pc.any(pc.is_inf(column)).as_py():
        digits = pc.if_else(pc.is_nan(column), null, column.cast(pa.large_string())).fill_null(null)
        # Arrow writes 1.0 as 1, which a reader would take for an integer.
        endings = pc.if_else(pc.ascii_is_decimal(digits), _constant(".0"), _constant(""))
        return [digits, endings]
    # One call for the column is much faster than one for each value. JSON escapes any line break within a value.
    lines = _dumps(column.to_pylist(), separator="\n").removeprefix("[").removesuffix("]")
    return [from_strings(lines.split("\n"))]


def _constant(text: str) -> pa.Scalar:
    """Text as an Arrow scalar. `pyarrow.scalar` would import pandas."""
    from .._base.arrow import from_strings

    return from_strings([text])[0]
