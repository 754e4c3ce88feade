"""Files that appear whole or not at all, and tables in which users' text stays text."""

import os
from collections.abc import Iterable
from typing import Any

from .._base.atomic import whole_file

TABLE_SUFFIXES = (".parquet", ".pq", ".csv")


def write_tables(tables: Iterable[Any], path: str | os.PathLike[str]) -> None:
    """Write Arrow tables of one schema, at least one, as one Parquet or CSV file."""
    from pyarrow import csv, parquet

    is_csv = os.fspath(path).lower().endswith(".csv")
    with whole_file(path) as draft:
        stream = map(_for_spreadsheets, tables) if is_csv else iter(tables)
        first = next(stream)
        make = csv.CSVWriter if is_csv else lambda *both: parquet.ParquetWriter(*both, use_dictionary=False)
        with make(str(draft), first.schema) as writer:
            writer.write_table(first)
            for table in stream:
                writer.write_table(table)


def _for_spreadsheets(table: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    import pyarrow as pa
    import pyarrow.compute as pc

    from .._base.arrow import from_strings, is_text

    def harmless(texts: Any) -> Any:
        if pa.types.is_large_binary(texts.type):
            texts = pa.array([(text and text.hex()) or None for text in texts.to_pylist()], pa.large_string())
        texts = pc.replace_substring_regex(texts, r"^([\s\p{Z}]*[=+\-@＝＋－＠]|[\t\r\n])", r"'\1")  # noqa: RUF001
        return pc.replace_substring_regex(texts, r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}")

    columns = [harmless(column) if is_text(column.type) else column for column in table.columns]
    return pa.Table.from_arrays(columns, names=harmless(from_strings(table.column_names)).to_pylist())
