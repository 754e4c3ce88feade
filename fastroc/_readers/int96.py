"""Parquet's INT96 timestamps, which Spark and Hive write. As nanoseconds they wrap outside the years 1677 to 2262."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from .._base.text import listed
from .._base.types import Array
from ..errors import InputError
from .arrow import from_arrow

_MOST_MICROSECONDS = 2**63 // 1000 - 1
"""That fit 64 bits as nanoseconds."""


def int96_columns(metadata: Any, schema: Any, names: Sequence[str]) -> list[str]:
    """Those of some columns that are stored as INT96, given a file's footer and its Arrow schema."""
    times = {name for name in names if name in schema.names and pa.types.is_timestamp(schema.field(name).type)}
    columns = map(metadata.schema.column, range(metadata.num_columns)) if times else ()
    return [column.path for column in columns if column.path in times and column.physical_type == "INT96"]


def _times(handle: Any, names: Sequence[str], groups: Sequence[int] | None, unit: str) -> Iterator[Array]:
    import pyarrow.parquet as pq

    reader = pq.ParquetFile(handle, coerce_int96_timestamp_unit=unit, pre_buffer=False, buffer_size=1 << 20)
    for batch in reader.iter_batches(1 << 18, groups, names, use_threads=False):
        for array in batch.columns:
            column = from_arrow(array, "")
            yield (column.values if column.missing is None else column.values[~column.missing]).view(np.int64)


def wraps(handle: Any, names: Sequence[str], groups: Sequence[int] | None = None) -> bool:
    """Whether some INT96 columns have a time that nanoseconds cannot hold."""
    return any((np.abs(times) > _MOST_MICROSECONDS).any() for times in _times(handle, names, groups, "us"))


def has_nanoseconds(handle: Any, names: Sequence[str], groups: Sequence[int] | None = None) -> bool:
    """Whether they have times that microseconds would merge."""
    both = zip(_times(handle, names, groups, "ns"), _times(handle, names, groups, "us"), strict=True)
    return any((fine != coarse * 1000).any() for fine, coarse in both)  # Both sides wrap alike.


def exact_unit(handle: Any, names: Sequence[str], groups: Sequence[int], file: str) -> str:
    """The unit that keeps every time. Microseconds come first, so that parts with and without far times agree."""
    if not has_nanoseconds(handle, names, groups):
        return "us"
    if wraps(handle, names, groups):
        raise no_exact_unit(names, file)
    return "ns"


def no_exact_unit(names: Sequence[str], file: str) -> InputError:
    return InputError(
        f"the times in {listed(names)} of {file} have nanoseconds, and some times are outside the years 1677 to 2262. "
        "No one type holds both: round them to microseconds"
    )
