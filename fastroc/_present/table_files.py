"""Writes tables as Parquet or CSV files, in which users' text stays text."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

TABLE_SUFFIXES = (".parquet", ".pq", ".csv")

_FORMULA_START = r"^([\s\p{Z}]*[=+\-@＝＋－＠]|[\t\r\n])"  # noqa: RUF001
_CONTROL_CHARACTER = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]"


def write_tables(tables: Iterable[pa.Table], path: str | os.PathLike[str]) -> None:
    """Write Arrow tables of one schema, at least one, as one file. It appears complete or not at all."""
    from pyarrow import csv, parquet

    from .._base.atomic import whole_file

    is_csv = os.fspath(path).lower().endswith(".csv")
    with whole_file(path) as draft:
        stream = map(_for_spreadsheets, tables) if is_csv else iter(tables)
        first = next(stream)
        if is_csv:
            writer = csv.CSVWriter(str(draft), first.schema)
        else:
            writer = parquet.ParquetWriter(str(draft), first.schema, use_dictionary=False)
        with writer:
            writer.write_table(first)
            for table in stream:
                writer.write_table(table)


def _for_spreadsheets(table: pa.Table) -> pa.Table:
    """A table whose text, with the names of its columns, is safe to open in a spreadsheet."""
    import pyarrow as pa

    from .._base.arrow import from_strings, is_text

    columns = [_harmless(column) if is_text(column.type) else column for column in table.columns]
    names = _harmless(from_strings(table.column_names)).to_pylist()
    return pa.Table.from_arrays(columns, names=names)


def _harmless(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Text without control characters, and with an apostrophe before what a spreadsheet would run as a formula.

    Bytes become hexadecimal digits.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    if pa.types.is_large_binary(texts.type):
        digits = [value.hex() if value else None for value in texts.to_pylist()]
        texts = pa.array(digits, pa.large_string())
    texts = pc.replace_substring_regex(texts, _FORMULA_START, r"'\1")
    return pc.replace_substring_regex(texts, _CONTROL_CHARACTER, "\N{REPLACEMENT CHARACTER}")
