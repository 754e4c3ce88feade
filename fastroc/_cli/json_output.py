"""Strict JSON for programs: NaN is null, and infinities are text."""

import json
import math
import sys
from collections.abc import Iterator
from typing import Any

import click

_ROWS_AT_ONCE = 1 << 14


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if value != value else str(value)
    return value


def _text(value: Any, separator: str = ", ") -> str:
    return json.dumps(_strict(value), allow_nan=False, default=str, separators=(separator, ": "))


def _objects(batch: Any) -> str:
    """The rows of an Arrow batch without infinities as objects, each after a comma. Arrow formats the numbers."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from .._base.arrow import from_strings, text_buffers

    point, nothing, null, end = from_strings([".0", "", "null", "}"])
    starts = from_strings([f"{', ' if i else ', {'}{_text(name)}: " for i, name in enumerate(batch.schema.names)])
    parts = []
    for start, column in zip(starts, batch.columns, strict=True):
        if pa.types.is_integer(column.type):
            parts += [start, column.cast(null.type).fill_null(null)]
        elif pa.types.is_float64(column.type):
            texts = pc.if_else(pc.is_nan(column), null, column.cast(null.type)).fill_null(null)
            parts += [start, texts, pc.if_else(pc.ascii_is_decimal(texts), point, nothing)]
        else:
            parts += [start, from_strings(_text(column.to_pylist(), "\n")[1:-1].split("\n"))]
    offsets, data = text_buffers(pc.binary_join_element_wise(*parts, end, nothing))
    return str(data[: offsets[-1]].data, "ascii")


def print_json(members: dict[str, Any]) -> None:
    """Print one object. A member that is an iterator of Arrow tables becomes a list of rows, never held whole."""
    for i, (name, value) in enumerate(members.items()):
        sys.stdout.write(f"{', ' if i else '{'}{_text(name)}: ")
        if isinstance(value, Iterator):
            sys.stdout.write("[")
            for j, batch in enumerate(batch for table in value for batch in table.to_batches(_ROWS_AT_ONCE)):
                sys.stdout.write(_objects(batch)[0 if j else 2 :])
        sys.stdout.write("]" if isinstance(value, Iterator) else _text(value))
    click.echo("}")
