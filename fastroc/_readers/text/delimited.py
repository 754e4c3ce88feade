"""CSV and TSV. A clean chunk is one call to PyArrow; any other is looked at record by record."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from ..._base.text import shown
from ...errors import InputError
from ..batch import Batch, Part, Request
from .cells import categories, trimmed
from .chunks import Chunk, ChunkReader, Place, shown_bytes, undecodable
from .layout import Layout, find_layout
from .names import loose, without_categories
from .numbers import MISSING, may_merge_integers, parse_numbers, usual_mark
from .quotes import refuse_quoted_rows, refuse_unpaired_quotes
from .records import Records, end_of_records, split_record

type Columns = dict[str, pa.Array]


def csv_parts(stream: BinaryIO, name: str, request: Request, optional: Sequence[str] = ()) -> Iterator[Part]:
    """The parts of a binary stream of delimited text. `name` is the file's name in messages.

    The `optional` categories are read only if the header has them.
    """
    reader = ChunkReader(stream, name, request.encoding)
    layout = find_layout(reader.head(), name, without_categories(request, optional), optional)
    reader.take(layout.start)  # The header, and any titles above it.
    for chunk in reader.chunks(partial(end_of_records, separator=layout.separator)):
        yield partial(_batches, chunk, layout)


def _batches(chunk: Chunk, layout: Layout) -> Iterator[Batch]:
    """The one batch of a chunk, unless it has no rows."""
    request = layout.request
    place = partial(_place, chunk, layout)
    columns = _clean_columns(chunk, layout)
    if columns is None or _may_have_empty_rows(columns) or _row_count(columns) != chunk.line_count:
        columns = _checked_columns(chunk, layout, columns, place)
    if columns is None:
        return
    if request.header and not request.numbers:
        _refuse_repeated_header(columns, place)
    if _row_count(columns):
        untyped = frozenset(request.categories) - frozenset(request.numbers)
        yield Batch(columns, place, untyped)


def _place(chunk: Chunk, layout: Layout, row: int) -> str:
    records = Records(chunk.data, layout.separator)
    first_lines = records.lines[:-1][records.filled()]
    return chunk.place(first_lines[row])


def _row_count(columns: Columns) -> int:
    return len(next(iter(columns.values())))


def _may_have_empty_rows(columns: Columns) -> bool:
    """PyArrow skips empty lines, but reads a line of empty cells as a row of nulls."""
    return all(column.null_count for column in columns.values())


def _parse(data: bytes | bytearray, layout: Layout, number_type: pa.DataType) -> Columns:
    """Have PyArrow split off the requested columns. Numbers get `number_type`, and categories stay bytes."""
    # A header's names may repeat, so PyArrow is given each column's position as its name.
    column_names = [str(position) for position in range(layout.width)]
    types = {
        column_names[position]: number_type if position in layout.number_positions else pa.binary()
        for position in layout.positions.values()
    }
    table = csv.read_csv(
        pa.BufferReader(pa.py_buffer(data)),
        csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=column_names),
        csv.ParseOptions(delimiter=layout.separator.decode()),
        csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=MISSING,
            decimal_point=layout.mark or usual_mark(layout.separator),
        ),
    ).combine_chunks()
    return {name: table[column_names[position]].chunk(0) for name, position in layout.positions.items()}


def _clean_columns(chunk: Chunk, layout: Layout) -> Columns | None:
    """The fast way, in which PyArrow converts the numbers. Returns None if it cannot, or might round an integer."""
    try:
        columns = _parse(chunk.data, layout, pa.float64())
        numbers = {name: cells for name, cells in columns.items() if cells.type == pa.float64()}
        if any(may_merge_integers(cells, chunk.data) for cells in numbers.values()):
            return None
        return {name: cells if name in numbers else categories(cells) for name, cells in columns.items()}
    except pa.ArrowInvalid:
        return None


def _checked_columns(chunk: Chunk, layout: Layout, columns: Columns | None, place: Place) -> Columns | None:
    """The columns of a chunk whose lines may not be one row each. Returns None if all of them are empty.

    `columns` is what the fast way gave. It is kept if it has the right rows.
    """
    records = Records(chunk.data, layout.separator)
    refuse_unpaired_quotes(chunk, records, layout)
    if columns is None or _may_have_empty_rows(columns):
        filled = records.filled()
        if not filled.any():
            return None
        if columns is None or _row_count(columns) != filled.sum():
            columns = _dirty_columns(records, filled, layout, place)
    refuse_quoted_rows(chunk, records, layout, columns[layout.label_name])
    return columns


def _dirty_columns(records: Records, filled: NDArray[np.bool_], layout: Layout, place: Place) -> Columns:
    """The slow way, in which PyArrow only splits the filled records, and a fault is traced to its line."""
    try:
        # The leading empty line keeps PyArrow from skipping a byte-order mark that has become the first bytes.
        columns = _parse(b"\n" + records.joined(filled), layout, pa.binary())
    except pa.ArrowInvalid as error:
        for row, record in enumerate(np.flatnonzero(filled).tolist()):
            width = len(split_record(records[record], layout.separator).cells)
            if width != layout.width:
                raise _ragged_row(records[record], width, layout, place(row)) from None
        raise InputError(f"the rows from {place(0)} on cannot be parsed: {shown(str(error))}") from None
    return {name: _dirty_column(cells, name, layout, place) for name, cells in columns.items()}


def _dirty_column(cells: pa.BinaryArray, name: str, layout: Layout, place: Place) -> pa.Array:
    """Convert one column's bytes to categories or to numbers."""
    encoding = layout.request.encoding

    def describe(cell: str, row: int) -> str:
        return f"{shown(cell)} in column {shown(name)} on {place(row)}"

    def refuse(row: int, fault: str) -> InputError:
        cell = text[row].as_py()
        if loose(cell) == loose(name):
            return _repeated_header(name, place(row))
        if "\0" in cell:
            return undecodable(describe(cell, row), encoding)
        return InputError(f"{describe(cell, row)} {fault}")

    try:
        if layout.positions[name] not in layout.number_positions:
            return categories(cells)
        text = trimmed(cells)
    except pa.ArrowInvalid:
        for row, cell in enumerate(cells.to_pylist()):
            decoded = cell.decode(errors="replace")
            if decoded.encode() != cell:
                raise undecodable(describe(decoded, row), encoding) from None
        raise
    return parse_numbers(text, layout.mark, layout.separator, refuse)


def _ragged_row(record: bytes, width: int, layout: Layout, place: str) -> InputError:
    """The error for a record that has `width` cells, which is too many or too few."""
    if b"\0" in record:
        return undecodable(f"the row on {place}", layout.request.encoding)
    cells = "cell" if width == 1 else "cells"
    model = "header" if layout.request.header else "first row"
    if width > layout.width:
        advice = f"put quotes around any cell that holds {shown_bytes(layout.separator)}"
    else:
        advice = "complete the row"
    return InputError(
        f"the row on {place} has {width} {cells} where the {model} has {layout.width} "
        f"({shown_bytes(record)}): {advice}, or delete the line"
    )


def _refuse_repeated_header(columns: Columns, place: Place) -> None:
    """Refuse a row in which each cell is its column's name.

    With no column of numbers to trip over it, a second header would be counted as a class of its own.
    """
    is_header = np.ones(_row_count(columns), bool)
    for name, column in columns.items():
        loose_name = loose(name)
        values = column.dictionary.to_pylist()
        name_indices = [index for index, value in enumerate(values) if loose(value) == loose_name]
        if not name_indices:
            return
        is_header &= np.isin(column.indices.to_pylist(), name_indices)
    if is_header.any():
        raise _repeated_header(name, place(int(is_header.argmax())))


def _repeated_header(name: str, place: str) -> InputError:
    return InputError(
        f"the header {shown(name)} is repeated on {place}: delete that line, or pass the joined files one by one"
    )
