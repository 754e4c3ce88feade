"""Refusing stray quotes in delimited text. PyArrow would silently take the rows between two of them for one cell."""

import numpy as np
import pyarrow as pa

from ...errors import InputError
from .chunks import Chunk, shown_bytes
from .layout import Layout
from .records import Records


def refuse_unpaired_quotes(chunk: Chunk, records: Records, layout: Layout) -> None:
    """Refuse a quote that spans lines and is not closed at the end of a cell.

    A stray quote reaches to the opening quote of a later cell, which has text right after it.
    """
    ends = records.multiline_quote_ends
    next_bytes = np.frombuffer(chunk.data, np.uint8)[ends]
    ends_a_cell = np.isin(next_bytes, list(layout.separator + b"\r\n"))
    stray_ends = ends[~ends_a_cell]
    if len(stray_ends):
        raise _stray_quote(chunk, records, records.record_at(stray_ends[0]))


def refuse_quoted_rows(chunk: Chunk, records: Records, layout: Layout, label_column: pa.Array) -> None:
    """Refuse a record of several lines whose last line is a row in itself.

    Two stray quotes, such as ditto marks, can make a well-formed cell of the rows between them.
    """
    suspects = records.spanning_rows(layout.width).tolist()
    if not suspects:
        return
    labels: set[str] = set()
    if pa.types.is_dictionary(label_column.type):
        labels = {label.casefold() for label in label_column.dictionary.to_pylist()}
    for record in suspects:
        last_line = records[record].splitlines()[-1]
        if layout.is_row(last_line, labels):
            raise _stray_quote(chunk, records, record)


def _stray_quote(chunk: Chunk, records: Records, record: int) -> InputError:
    lines = records[record].splitlines()
    return InputError(
        f"a quote on {chunk.place(records.lines[record])} would make one row of {len(lines)} lines "
        f"({shown_bytes(lines[0])}): close the quote or remove it. "
        'Inside a quoted cell, a quote is written ""'
    )
