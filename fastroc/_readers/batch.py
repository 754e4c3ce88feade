"""What a reader is asked for, and the parts and batches that it hands back."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from .names import columns_of, find_columns

if TYPE_CHECKING:
    import pyarrow as pa

    from .paths import File

_BATCH_ROWS = 1 << 18
_LIST_BATCH_ROWS = _BATCH_ROWS // 32


@dataclass(frozen=True)
class Request:
    """The columns to read, by the caller's names, and how to read text files."""

    numbers: tuple[str, ...]
    """Scores and weights."""
    categories: tuple[str, ...]
    """Labels, classes and group keys. A name may be in both tuples."""
    encoding: str = "utf-8"
    header: bool = True
    """Without a header, the names are positions counted from 1."""

    @property
    def names(self) -> tuple[str, ...]:
        """All the names, each once."""
        return tuple(dict.fromkeys(self.categories + self.numbers))


@dataclass(frozen=True)
class Batch:
    """Some rows of the requested columns, not yet checked."""

    columns: Mapping[str, Any]
    """Arrow arrays or other array-likes, by the requested names."""
    place: Callable[[int], str]
    """Where a row of this batch is, such as "line 5 of a.csv". It is called only for a message, so it may be slow."""
    untyped: frozenset[str] = frozenset()
    """Columns whose text was never given a type, as in CSV: "1.0" may mean 1, and "Yes" may mean "yes"."""
    whole: bool = False
    """Whether these are all the rows of the source."""
    borrowed: bool = False
    """Whether the arrays may be the caller's, who may change them later."""


Part = Callable[[], Iterator[Batch]]
"""A stretch of a source that one thread can read on its own, while other threads read other parts."""


def stored_columns(available: Sequence[str], file: File, request: Request) -> list[str]:
    """The requested columns that must be read from the file itself. The others are hive keys in its path."""
    keys = [key for key in file.hive_keys if key not in available]
    columns = find_columns(request.names, [*available, *keys], file.name)
    return [name for name in columns if name not in keys]


def rows_at_once(types: Iterable[pa.DataType]) -> int:
    """The rows of a batch from a file. A list column has many values a row, and a batch should not have many more."""
    return _LIST_BATCH_ROWS if any(kind.num_fields for kind in types) else _BATCH_ROWS


def file_batches(
    record_batches: Iterable[pa.RecordBatch], file: File, request: Request, first_row: int = 0
) -> Iterator[Batch]:
    """Arrow's record batches, which follow each other in a file from `first_row` on, as batches."""
    for record_batch in record_batches:
        names = stored_columns(record_batch.schema.names, file, request)  # Joined streams may differ in their columns.
        yield Batch(columns_of(record_batch, names), partial(_place_in_file, file.name, first_row))
        first_row += record_batch.num_rows


def _place_in_file(name: str, first_row: int, row: int) -> str:
    return f"row {first_row + row + 1} of {name}"


def part_for_each(batches: Iterable[Batch]) -> Iterator[Part]:
    """Each batch as a part. The batches are decoded in order, but threads can share the work that follows."""
    for batch in batches:
        yield partial(iter, [batch])
