"""Parquet's INT96 timestamps, which Spark and Hive write. As nanoseconds they wrap outside the years 1677 to 2262."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa

from .._base.arrow import buffer_values, null_mask
from .._base.text import listed
from .._base.types import Array
from ..errors import InputError

if TYPE_CHECKING:
    from pyarrow.parquet import FileMetaData

TimeUnit = Literal["ns", "us"]

_NANOSECONDS_A_MICROSECOND = 1000
_MOST_MICROSECONDS = 2**63 // _NANOSECONDS_A_MICROSECOND - 1
"""The furthest time from 1970 that still fits 64 bits as nanoseconds."""
_BATCH_ROWS = 1 << 18
_BUFFER_BYTES = 1 << 20


def int96_columns(metadata: FileMetaData, schema: pa.Schema, names: Sequence[str]) -> list[str]:
    """Which of the named columns are stored as INT96, given a file's footer and its Arrow schema."""
    times = {name for name in names if name in schema.names and pa.types.is_timestamp(schema.field(name).type)}
    if not times:
        return []
    columns = map(metadata.schema.column, range(metadata.num_columns))
    return [column.path for column in columns if column.path in times and column.physical_type == "INT96"]


def _times(
    handle: pa.NativeFile, names: Sequence[str], row_groups: Sequence[int] | None, unit: TimeUnit
) -> Iterator[Array]:
    """The times in some INT96 columns as integers, a batch at a time and without nulls."""
    import pyarrow.parquet as pq

    reader = pq.ParquetFile(handle, coerce_int96_timestamp_unit=unit, pre_buffer=False, buffer_size=_BUFFER_BYTES)
    for batch in reader.iter_batches(_BATCH_ROWS, row_groups, names, use_threads=False):
        for array in batch.columns:
            times = buffer_values(array, np.int64)
            missing = null_mask(array)
            yield times if missing is None else times[~missing]


def wraps(handle: pa.NativeFile, names: Sequence[str], row_groups: Sequence[int] | None = None) -> bool:
    """Whether some INT96 columns have a time that nanoseconds cannot hold."""
    return any((np.abs(times) > _MOST_MICROSECONDS).any() for times in _times(handle, names, row_groups, "us"))


def has_nanoseconds(handle: pa.NativeFile, names: Sequence[str], row_groups: Sequence[int] | None = None) -> bool:
    """Whether some INT96 columns have a time that microseconds would round."""
    nanoseconds = _times(handle, names, row_groups, "ns")
    microseconds = _times(handle, names, row_groups, "us")
    # A far time wraps alike on both sides.
    pairs = zip(nanoseconds, microseconds, strict=True)
    return any((fine != coarse * _NANOSECONDS_A_MICROSECOND).any() for fine, coarse in pairs)


def exact_unit(handle: pa.NativeFile, names: Sequence[str], row_groups: Sequence[int], file_name: str) -> TimeUnit:
    """The unit that keeps every time. Microseconds come first, so that parts with and without far times agree."""
    if not has_nanoseconds(handle, names, row_groups):
        return "us"
    if wraps(handle, names, row_groups):
        raise no_exact_unit(names, file_name)
    return "ns"


def no_exact_unit(names: Sequence[str], file_name: str) -> InputError:
    """The error for times that neither unit holds."""
    return InputError(
        f"the times in {listed(names)} of {file_name} have nanoseconds, and some times are outside the years 1677 to "
        "2262. No one type holds both: round them to microseconds"
    )
