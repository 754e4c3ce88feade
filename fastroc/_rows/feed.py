"""A call's arguments as a stream of fields for the gate."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from io import IOBase
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from .._base.text import shown
from .._engine.threads import checkpoint, each
from .._options import Options
from .._readers.arrays import as_column
from .._readers.batch import Batch, Request
from .._readers.column import Column
from .._readers.foreign import library
from .._readers.names import split_element
from .._readers.once import MAKE_ANEW, begun, items_of
from .._readers.queries import refuse_lazy
from .._readers.sources import as_paths, at_index, batches
from ..errors import InputError
from .gate import Fields

if TYPE_CHECKING:
    from .._readers.paths import File

R = TypeVar("R")

MOST_KEY_COLUMNS = 64
_FROM_START = partial(at_index, 0)


def several(value: Any, stem: str) -> dict[Any, Any]:
    """An argument that is one array-like or many, as a mapping of name to array-like."""
    if isinstance(value, Mapping):
        return dict(value)
    refuse_lazy(value[0] if isinstance(value, list | tuple) and value else value, stem)
    if type(value).__name__ == "MultiIndex":
        value = value.to_frame()
    if library(value) == "pyarrow" and hasattr(value, "column_names"):
        return dict(zip(value.column_names, value.columns, strict=True))
    if library(value) in ("pandas", "polars") and hasattr(value, "columns"):
        return {name: value[name] for name in value.columns}
    if isinstance(value, list | tuple) and value and np.iterable(value[0]) and not isinstance(value[0], str | bytes):
        own = [getattr(item, "name", None) for item in value]
        named = all(isinstance(name, str) and name for name in own) and len(set(own)) == len(own)
        return dict(zip(own if named else (f"{stem}_{i + 1}" for i in range(len(value))), value, strict=True))
    name = getattr(value, "name", None)
    return {name if isinstance(name, str) and name else stem: value}


def column_names(value: Any) -> list[Any]:
    """An argument that is one column's name or many."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


@dataclass(slots=True)
class Feed:
    """Which array-likes or, with `data`, which columns play each part. The mappings are keyed by name."""

    labels: Mapping[Any, Any]
    scores: Mapping[Any, Any]
    weight: Any
    by: Mapping[Any, Any]
    data: Any
    once: bool = False
    """Whether `data` was an iterator, which has been begun."""

    @classmethod
    def of(cls, labels: Mapping[Any, Any], scores: Mapping[Any, Any], weight: Any, by: Any, data: Any) -> "Feed":
        if isinstance(data, IOBase):
            raise InputError("data= cannot be an open file: pass its path")
        if by is None:
            keys = {}
        elif data is not None:
            keys = {_name(name, "by"): name for name in column_names(by)}
        else:
            keys = several(list(by.T) if isinstance(by, np.ndarray) and by.ndim == 2 else by, "group")
        if len(keys) > MOST_KEY_COLUMNS:
            raise InputError(
                f"by= has {len(keys)} columns, and the limit is {MOST_KEY_COLUMNS}: pass a list of columns"
            )
        if data is not None:
            for role, name in (*labels.items(), *scores.items(), *([] if weight is None else [("weight", weight)])):
                _name(name, str(role))
        return cls(labels, scores, weight, keys, data)

    def request(self, options: Options) -> Request:
        numbers = [*self.scores.values(), *column_names(self.weight)]
        categories = [*self.labels.values(), *self.by.values()]
        return Request(
            tuple(dict.fromkeys(numbers)), tuple(dict.fromkeys(categories)), options.encoding, options.header
        )

    def fields(self, batch: Batch | None = None) -> Fields:
        """The arguments' own rows or, with `data`, those of a batch."""

        def column(role: Any, value: Any) -> Column:
            return as_column(value, str(role)) if batch is None else _from_batch(batch, value)

        labels = [column(*item) for item in self.labels.items()]
        scores = [column(*item) for item in self.scores.items()]
        weight = None if self.weight is None else column("weight", self.weight)
        by = [column(*item) for item in self.by.items()]
        for other in (*labels, *scores, weight, *by):
            if other is not None and len(other) != len(labels[0]):
                raise InputError(
                    f"{labels[0].name} has {len(labels[0]):,} rows but {other.name} has {len(other):,}: "
                    "columns pair by position, so their lengths must be equal"
                )
        if batch is None:
            return Fields(labels, scores, weight, by, _FROM_START, whole=True)
        return Fields(labels, scores, weight, by, batch.place, whole=batch.whole, borrowed=batch.borrowed)

    def each(
        self,
        consume: Callable[[Fields, int | None], R],
        options: Options,
        most_rows: int,
        on_state: "Callable[[File], None] | None" = None,
    ) -> list[R]:
        """`consume(fields, threads)` for each batch of at most `most_rows`, in order. Threads share files."""
        before = begun()
        try:
            return self._each(consume, options, most_rows, on_state or _refuse_state)
        except InputError as error:
            if self.once or begun() > before:
                error.args = (f"{error}. {MAKE_ANEW}",)
            raise

    def _each(
        self,
        consume: Callable[[Fields, int | None], R],
        options: Options,
        most_rows: int,
        on_state: "Callable[[File], None]",
    ) -> list[R]:
        if self.data is None and not options.progress:
            return [consume(fields, options.threads) for fields in self.fields().split(most_rows) if len(fields)]
        with _progress(options.progress) as advance:

            def take(stream: Iterable[Batch | None], threads: int | None) -> list[R]:
                results = []
                for batch in stream:
                    for fields in self.fields(batch).split(most_rows):
                        checkpoint()
                        if len(fields):
                            results.append(consume(fields, threads))
                        advance(len(fields))
                return results

            if self.data is None:
                return take([None], options.threads)
            if (files := self.files()) is not None:
                from .._readers.changes import unchanged
                from .._readers.files import file_parts

                with unchanged(files):
                    parts = file_parts(files, self.request(options), on_state)
                    results = each(lambda part: take(part(), 1), parts, options.threads)
                return [result for some in results for result in some]
            return take(batches(self.data, self.request(options), most_rows), options.threads)

    def files(self) -> "Sequence[File] | None":
        """The files that `data` is, if it is any. They are listed once."""
        if hasattr(self.data, "__next__") and not self.once and not _is_reader(self.data):
            items = items_of(self.data, "the data")  # Only its first item tells paths from batches.
            first = list(islice(items, 1))
            self.data, self.once = [*first, *items] if as_paths(first) else chain(first, items), True
        if isinstance(self.data, list) and self.data and type(self.data[0]).__name__ == "File":
            self.data = Listed(self.data)
        if (paths := as_paths(self.data)) is not None:
            from .._readers.paths import list_files

            self.data = Listed(list_files(paths))
        return self.data.files if isinstance(self.data, Listed) else None

    def known_rows(self) -> int:
        """How many rows Parquet footers promise, before any is read."""
        if not (files := self.files()):
            return 0
        from .._readers.parquet import parquet_rows

        return sum(map(parquet_rows, files))


@dataclass(frozen=True)
class Listed:
    """Files that have been found already, as `data`."""

    files: "Sequence[File]"


def _is_reader(data: Any) -> bool:
    return bool(library(data)) or hasattr(type(data), "__arrow_c_stream__")


def _name(name: Any, role: str) -> Any:
    if not isinstance(name, str | int):
        raise InputError(f"with data=, {role} must be a column's name, and not a {type(name).__name__}")
    return name


def _from_batch(batch: Batch, name: Any) -> Column:
    title = f"column {shown(name)}"
    key = name if name in batch.columns else str(name)
    try:
        if key in batch.columns:
            column = as_column(batch.columns[key], title)
            return replace(column, untyped=True) if key in batch.untyped else column
        base, index = split_element(name)
        assert index is not None
        return _element(batch.columns[base], index, title)
    except InputError as error:
        raise InputError(f"{error} (from {batch.place(0)} on)") from None


def _element(values: Any, index: int, title: str) -> Column:
    if isinstance(values, np.ndarray) and values.ndim == 2:
        values = values[:, index] if index < values.shape[1] else values[:1].tolist()
        if isinstance(values, np.ndarray):
            return as_column(values, title)
    from .._readers.arrays import as_arrow
    from .._readers.arrow import element

    return element(as_arrow(values, title), index, title)


def _refuse_state(file: "File") -> None:
    raise InputError(
        f"{file.name} is a saved state, which has forgotten which scores share a row: pass the predictions"
    )


@contextmanager
def _progress(shows: bool) -> Iterator[Callable[[int], None]]:
    if not shows:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), "{task.completed:,} rows", TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=console.is_terminal, redirect_stdout=False, redirect_stderr=False
    ) as progress:
        yield partial(progress.advance, progress.add_task("", total=None))
