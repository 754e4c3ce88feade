"""Whatever `data=` is, as batches of the requested columns."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from .._engine.threads import slices
from ..errors import InputError
from .arrays import library
from .batch import Batch, Request
from .names import columns_of, find_columns
from .once import from_start, items_of, once
from .queries import computed

_SOURCE = "the data"


def as_paths(data: Any) -> list[str | os.PathLike[str]] | None:
    """The paths that `data` is, if it is any."""
    if isinstance(data, str | os.PathLike):
        return [data]
    if isinstance(data, list | tuple) and data and all(isinstance(item, str | os.PathLike) for item in data):
        return list(data)
    return None


def at_index(first: int, row: int) -> str:
    return f"index {first + row}"


def batches(data: Any, request: Request, most_rows: int) -> Iterator[Batch]:
    """The batches of anything but files. They are read on the caller's thread, which the source may need."""
    first, whole = 0, _is_frame(data) or (_is_table(data) and data.num_rows <= most_rows)
    for columns in _columns(data, request.names, most_rows):
        yield Batch(columns, partial(at_index, first), whole=whole, borrowed=True)
        column = next(iter(columns.values()))
        first += len(column) if hasattr(column, "__len__") else 0


def _is_table(data: Any) -> bool:
    return library(data) == "pyarrow" and hasattr(data, "num_columns")


def _is_frame(data: Any) -> bool:
    return isinstance(data, Mapping) or (library(data) in ("pandas", "polars") and len(getattr(data, "shape", ())) == 2)


def _columns(data: Any, names: tuple[Any, ...], most_rows: int) -> Iterator[Mapping[Any, Any]]:
    source, kind = library(data), type(data).__name__
    if _is_frame(data):
        available = list(data) if isinstance(data, Mapping) else data.columns
        yield {name: data[name] for name in find_columns(names, available, _SOURCE)}
    elif getattr(getattr(data, "dtype", None), "names", None):
        yield {name: data[name] for name in find_columns(names, data.dtype.names, _SOURCE)}
    elif _is_table(data):
        found = find_columns(names, data.schema.names, _SOURCE)
        for part in slices(data.num_rows, most_rows):
            yield columns_of(data.slice(part.start, part.stop - part.start), found)
    elif source == "pyarrow" and hasattr(data, "get_fragments"):
        from .datasets import dataset_batches

        yield from _stream(dataset_batches(data, names), names, most_rows)
    elif source == "pyarrow" and kind == "Scanner":
        from .datasets import scanner_batches

        yield from _stream(scanner_batches(data, names), names, most_rows)
    elif source == "polars" and kind == "LazyFrame":
        import polars as pl

        found = find_columns(names, data.collect_schema().names(), _SOURCE)
        positions = [data.collect_schema().names().index(name) for name in found]  # Names could read as patterns.
        query = data.select(pl.nth(positions))
        frames = query.collect_batches() if hasattr(query, "collect_batches") else [query.collect(engine="streaming")]
        yield from _stream(frames, names, most_rows)
    elif source == "dask":
        for part in computed(dask_parts(data, names)):
            yield from _columns(part, names, most_rows)
    elif source == "duckdb" and hasattr(data, "project"):
        quoted = ['"' + name.replace('"', '""') + '"' for name in find_columns(names, data.columns, _SOURCE)]
        yield from _stream(_reader(data.project(", ".join(quoted))), names, most_rows)
    elif source == "pyarrow" and hasattr(data, "read_all") and hasattr(data, "__next__"):
        find_columns(names, data.schema.names, _SOURCE)  # A wrong name then costs the reader no rows.
        yield from _stream(once(data, data, _SOURCE), names, most_rows)
    elif hasattr(data, "__arrow_c_stream__"):
        guard = once if hasattr(data, "__next__") else from_start
        yield from _stream(guard(data, _reader(data), _SOURCE), names, most_rows)
    elif isinstance(data, Iterable) and not isinstance(data, str | bytes):
        for item in items_of(data, _SOURCE):
            yield from _columns(item, names, most_rows)
    else:
        raise InputError(f"data= must be a path, a table, a data frame or a stream of batches, but holds a {kind}")


def dask_parts(frame: Any, names: tuple[Any, ...]) -> Any:
    """A Dask frame's partitions, with some columns alone, not yet computed."""
    if not hasattr(frame, "columns"):
        raise InputError(f"data= must be a Dask frame, and not a {type(frame).__name__}")
    return frame[find_columns(names, frame.columns, _SOURCE)].to_delayed()


def _reader(stream: Any) -> Iterator[Any]:
    import pyarrow as pa

    yield from pa.RecordBatchReader.from_stream(stream)


def _stream(stream: Iterable[Any], names: tuple[Any, ...], most_rows: int) -> Iterator[Mapping[Any, Any]]:
    from .paths import reading

    with reading(_SOURCE):
        for batch in stream:
            yield from _columns(batch, names, most_rows)
