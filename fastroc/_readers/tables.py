"""Any `data=` but files, as batches of the requested columns: frames, tables, queries, readers and iterables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from .._engine.threads import slices
from ..errors import InputError
from .batch import Batch, Request
from .dask_frames import computed, dask_parts
from .foreign import Kind, is_arrow_table, is_data_frame, kind_of
from .names import THE_DATA, columns_of, find_columns
from .once import from_start, items_of, once

if TYPE_CHECKING:
    import pyarrow as pa


def at_index(first: int, row: int) -> str:
    """Where a row is, for a message, in a batch that starts at the index `first`."""
    return f"index {first + row}"


def batches(data: Any, request: Request, most_rows: int) -> Iterator[Batch]:
    """The batches of anything but files. They are read on the caller's thread, which the source may need.

    Arrow's tables are cut to `most_rows`. A frame or a mapping is one batch, however long it is.
    """
    is_one_batch = (
        isinstance(data, Mapping) or is_data_frame(data) or (is_arrow_table(data) and data.num_rows <= most_rows)
    )
    first_row = 0
    for columns in _columns(data, request.names, most_rows):
        yield Batch(columns, partial(at_index, first_row), whole=is_one_batch, borrowed=True)
        column = next(iter(columns.values()))
        if hasattr(column, "__len__"):
            first_row += len(column)


def _columns(data: Any, names: tuple[Any, ...], most_rows: int) -> Iterator[Mapping[Any, Any]]:
    """The named columns of each batch of a source. A source that is made of others calls this again for each."""
    kind = kind_of(data)
    available = _names_in_memory(data, kind)
    if available is not None:
        yield {name: data[name] for name in find_columns(names, available, THE_DATA)}
    elif kind.form == "table":
        columns = find_columns(names, data.schema.names, THE_DATA)
        for rows in slices(data.num_rows, most_rows):
            yield columns_of(data.slice(rows.start, rows.stop - rows.start), columns)
    elif kind.library == "dask":
        for frame in computed(dask_parts(data, names)):
            yield from _columns(frame, names, most_rows)
    elif (stream := _as_stream(data, kind, names)) is not None:
        from .paths import reading

        with reading(THE_DATA):
            for item in stream:
                yield from _columns(item, names, most_rows)
    elif isinstance(data, Iterable) and not isinstance(data, str | bytes):
        for item in items_of(data, THE_DATA):
            yield from _columns(item, names, most_rows)
    else:
        raise InputError(
            f"data= must be a path, a table, a data frame or a stream of batches, but holds a {type(data).__name__}"
        )


def _names_in_memory(data: Any, kind: Kind) -> Sequence[Any] | None:
    """The names of the columns of a mapping, a frame or a NumPy record array, and None for any other source."""
    if isinstance(data, Mapping):
        return list(data)
    if kind.form == "frame":
        return list(data.columns)
    dtype = getattr(data, "dtype", None)
    return getattr(dtype, "names", None) or None


def _as_stream(data: Any, kind: Kind, names: tuple[Any, ...]) -> Iterable[Any] | None:
    """The record batches or frames of a source that makes them as it is read, and None for any other source."""
    if kind.form == "dataset":
        from .datasets import dataset_batches

        return dataset_batches(data, names)
    if kind.form == "scanner":
        from .scanners import scanner_batches

        return scanner_batches(data, names)
    if kind.library == "polars" and kind.form == "query":
        return _polars_frames(data, names)
    if kind.library == "duckdb":
        return _duckdb_batches(data, names)
    if kind.form == "reader":
        find_columns(names, data.schema.names, THE_DATA)  # A wrong name then costs the reader no rows.
        return once(data, data, THE_DATA)
    if hasattr(data, "__arrow_c_stream__"):
        guard = once if hasattr(data, "__next__") else from_start
        return guard(data, _exported_batches(data), THE_DATA)
    return None


def _polars_frames(lazy_frame: Any, names: tuple[Any, ...]) -> Iterable[Any]:
    """Run a Polars query for the named columns alone."""
    import polars as pl

    available = lazy_frame.collect_schema().names()
    # Polars is given positions, since it would take a name such as "^a.*$" for a pattern.
    positions = [available.index(name) for name in find_columns(names, available, THE_DATA)]
    query = lazy_frame.select(pl.nth(positions))
    if not hasattr(query, "collect_batches"):  # Older versions of Polars lack it.
        return [query.collect(engine="streaming")]
    frames: Iterable[Any] = query.collect_batches()
    return frames


def _duckdb_batches(relation: Any, names: tuple[Any, ...]) -> Iterator[pa.RecordBatch]:
    """Run a DuckDB query for the named columns alone."""
    quoted = ['"' + name.replace('"', '""') + '"' for name in find_columns(names, relation.columns, THE_DATA)]
    return _exported_batches(relation.project(", ".join(quoted)))


def _exported_batches(source: Any) -> Iterator[pa.RecordBatch]:
    """The record batches of an object that has `__arrow_c_stream__`."""
    import pyarrow as pa

    yield from pa.RecordBatchReader.from_stream(source)
