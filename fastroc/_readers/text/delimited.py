"""CSV and TSV. A clean block is one call to PyArrow; any other is looked at record by record."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ..._base.text import shown
from ...errors import InputError
from ..batch import Batch, Part, Request
from .blocks import Block, Text, undecodable
from .cells import categories, trimmed
from .layout import Layout, find_layout
from .names import loose, without
from .numbers import MISSING, may_merge, parse_numbers, usual_mark
from .records import Records, split, whole_records

Columns = dict[str, Any]
Place = Callable[[int], str]


def csv_parts(stream: Any, name: str, request: Request, optional: Sequence[str] = ()) -> Iterator[Part]:
    """The parts of a binary stream of delimited text. `name` is the file's name in messages.

    The `optional` categories are read only if the header has them.
    """
    text = Text(stream, name, request.encoding)
    layout = find_layout(text.head(), name, without(request, optional), optional)
    text.take(layout.start)
    for block in text.blocks(partial(whole_records, separator=layout.separator)):
        yield partial(_batches, block, layout)


def _batches(block: Block, layout: Layout) -> Iterator[Batch]:
    def place(row: int) -> str:
        records = Records(block.data, layout.separator)
        return block.place(records.lines[:-1][records.filled()][row])

    request, columns = layout.request, _clean_columns(block, layout)
    label = request.names[0]
    # PyArrow skips empty lines, but reads a line of empty cells as a row of nulls.
    settled = bool(columns) and not all(column.null_count for column in columns.values())
    if not settled or len(columns[label]) != block.lines:
        records = Records(block.data, layout.separator)
        _refuse_unpaired_quotes(block, records, layout)
        if not settled:
            filled = records.filled()
            if not filled.any():
                return
            if not columns or len(columns[label]) != filled.sum():
                columns = _dirty_columns(records, filled, layout, place)
        _refuse_quoted_rows(block, records, layout, columns[label])
    if request.header and not request.numbers:
        _refuse_repeated_header(columns, place)
    if len(columns[label]):
        yield Batch(columns, place, frozenset(request.categories) - frozenset(request.numbers))


def _parse(data: bytes | bytearray, layout: Layout, number_type: Any) -> Columns:
    """The requested columns, with the categories still as bytes."""
    types = {str(at): number_type if at in layout.numbers else pa.binary() for at in layout.positions.values()}
    table = csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)),
        csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=list(map(str, range(layout.width)))),
        csv.ParseOptions(delimiter=layout.separator.decode()),
        csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=MISSING,
            decimal_point=layout.mark or usual_mark(layout.separator),
        ),
    ).combine_chunks()
    return {name: table[str(at)].chunk(0) for name, at in layout.positions.items()}


def _clean_columns(block: Block, layout: Layout) -> Columns:
    """The columns, or none if PyArrow cannot convert the block as it stands."""
    with suppress(pa.ArrowInvalid):
        columns = _parse(block.data, layout, pa.float64())
        numbers = {name: cells for name, cells in columns.items() if cells.type == pa.float64()}
        if not any(may_merge(cells, block.data) for cells in numbers.values()):
            return {name: cells if name in numbers else categories(cells) for name, cells in columns.items()}
    return {}


def _dirty_columns(records: Records, filled: Any, layout: Layout, place: Place) -> Columns:
    try:
        # The leading empty line keeps PyArrow from skipping a byte-order mark that has become the first bytes.
        columns = _parse(b"\n" + records.only(filled), layout, pa.binary())
    except pa.ArrowInvalid as error:
        for row, record in enumerate(np.flatnonzero(filled).tolist()):
            if (width := len(split(records[record], layout.separator)[0])) != layout.width:
                raise _ragged(records[record], width, layout, place(row)) from None
        raise InputError(f"the rows from {place(0)} on cannot be parsed: {shown(str(error))}") from None
    return {name: _dirty_column(cells, name, layout, place) for name, cells in columns.items()}


def _dirty_column(cells: Any, name: str, layout: Layout, place: Place) -> Any:
    def refuse(row: int, fault: str) -> InputError:
        cell = text[row].as_py()
        if loose(cell) == loose(name):
            return _repeated_header(name, place(row))
        if "\0" in cell:
            return undecodable(f"{shown(cell)} in column {shown(name)} on {place(row)}", layout.request.encoding)
        return InputError(f"{shown(cell)} in column {shown(name)} on {place(row)} {fault}")

    try:
        if layout.positions[name] not in layout.numbers:
            return categories(cells)
        text = trimmed(cells)
    except pa.ArrowInvalid:
        for row, cell in enumerate(cells.to_pylist()):
            if (lossy := cell.decode(errors="replace")).encode() != cell:
                what = f"{shown(lossy)} in column {shown(name)} on {place(row)}"
                raise undecodable(what, layout.request.encoding) from None
        raise
    return parse_numbers(text, layout.mark, layout.separator, refuse)


def _ragged(record: bytes, width: int, layout: Layout, place: str) -> InputError:
    if b"\0" in record:
        return undecodable(f"the row on {place}", layout.request.encoding)
    separator = shown(layout.separator.decode())
    advice = f"put quotes around any cell that holds {separator}" if width > layout.width else "complete the row"
    return InputError(
        f"the row on {place} has {width} {'cell' if width == 1 else 'cells'} where the "
        f"{'header' if layout.request.header else 'first row'} has {layout.width} "
        f"({shown(record.decode(errors='replace'))}): {advice}, or delete the line"
    )


def _refuse_unpaired_quotes(block: Block, records: Records, layout: Layout) -> None:
    """A stray quote runs on to the next quote, which then has text right after it."""
    ends = records.long_quote_ends
    astray = ends[~np.isin(np.frombuffer(block.data, np.uint8)[ends], list(layout.separator + b"\r\n"))]
    if len(astray):
        raise _stray_quote(block, records, int(np.searchsorted(records.bounds, astray[0], "right")) - 1)


def _refuse_quoted_rows(block: Block, records: Records, layout: Layout, label: Any) -> None:
    """Two stray quotes, such as ditto marks, can make a well-formed cell of the rows between them."""
    suspects = records.spanning(layout.width).tolist()
    seen = label.dictionary.to_pylist() if suspects and pa.types.is_dictionary(label.type) else []
    labels = set(map(str.casefold, seen))
    for record in suspects:
        if layout.is_row(records[record].splitlines()[-1], labels):
            raise _stray_quote(block, records, record)


def _stray_quote(block: Block, records: Records, record: int) -> InputError:
    lines = records[record].splitlines()
    return InputError(
        f"a quote on {block.place(records.lines[record])} would make one row of {len(lines)} lines "
        f"({shown(lines[0].decode(errors='replace'))}): close the quote or remove it. "
        'Inside a quoted cell, a quote is written ""'
    )


def _refuse_repeated_header(columns: Columns, place: Place) -> None:
    """With no column of numbers to trip over it, a second header would be counted as a class of its own."""
    rows: Any = True
    for name, column in columns.items():
        wanted = loose(name)
        found = [index for index, value in enumerate(column.dictionary.to_pylist()) if loose(value) == wanted]
        if not found:
            return
        rows &= np.isin(column.indices.to_pylist(), found)
    if rows.any():
        raise _repeated_header(name, place(rows.argmax()))


def _repeated_header(name: str, place: str) -> InputError:
    return InputError(
        f"the header {shown(name)} is repeated on {place}: delete that line, or pass the joined files one by one"
    )
