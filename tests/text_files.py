"""Reading bytes through the text readers alone, without the checks of rows."""

import io

from fastroc._readers.batch import Request
from fastroc._readers.text import csv_parts, jsonl_parts


def batches(data, parts=csv_parts, numbers=("score",), categories=("label",), **options):
    stream = io.BytesIO(data if isinstance(data, bytes) else data.encode())
    return [batch for part in parts(stream, "f", Request(numbers, categories, **options)) for batch in part()]


def read(data, parts=csv_parts, numbers=("score",), categories=("label",), **options):
    """A tuple for each row: its categories, its numbers and its line."""
    rows = []
    for batch in batches(data, parts, numbers, categories, **options):
        columns = [batch.columns[name].to_pylist() for name in categories + numbers]
        rows += [(*cells, int(batch.place(row).split()[1])) for row, cells in enumerate(zip(*columns, strict=True))]
    return rows


def read_jsonl(data, **options):
    return read(data, jsonl_parts, **options)
