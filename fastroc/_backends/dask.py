"""The Dask back end: workers read their own partitions, and keep the rows until the result is closed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from distributed import Client, default_client

from .._engine.ordered import OrderedRows
from .._engine.scale import Scale
from .._options import Options
from .._readers.batch import Request
from .._readers.changes import on_this_machine, unchanged
from .._readers.dask_frames import dask_parts
from .._readers.foreign import library
from .._readers.parquet import split_file
from .._readers.paths import File
from .._readers.source import Source
from ..errors import InputError
from .backend import Handle, OpenedPartition
from .dask_exchange import exchange
from .dask_tasks import Cluster

_PARTITION_BYTES = 1 << 27
"""The most input for one task. Larger Parquet files are split by row group."""
_PARTITIONS_A_THREAD = 2


def client_for(source: Source, options: Options) -> Client | None:
    """The client that was given or, for a Dask frame, the one that Dask itself would compute with."""
    if options.client is not None or library(source.data) != "dask":
        return options.client
    try:
        return default_client()
    except ValueError:
        return None


class DaskBackend:
    def __init__(self, client: Client, source: Source, options: Options) -> None:
        self._cluster = Cluster(client, options)
        self._source = source

    def split(self, request: Request) -> list[Handle]:
        if library(self._source.data) == "dask":
            return list(self._cluster.client.compute(dask_parts(self._source.data, request.names)))
        if self._source.files is None or not self._source.can_be_read_again:
            raise InputError("with client=, data= must be a Dask frame, or files that the workers can read")
        return _partitions_of_files(self._source.files, _PARTITIONS_A_THREAD * self._cluster.threads or 1)

    @staticmethod
    def open(partition: Any) -> OpenedPartition:
        """A partition is a list of files, or a partition of a frame."""
        if isinstance(partition, list):
            return OpenedPartition(Source([on_this_machine(file) for file in partition]))
        return OpenedPartition(Source(partition), _checksum(partition) if library(partition) == "pandas" else None)

    def map(self, function: Callable[..., Any], *arguments: Iterable[Any]) -> list[Handle]:
        return [self._cluster.submit(function, *of_task) for of_task in zip(*arguments, strict=True)]

    def collect(self, handles: Sequence[Handle]) -> Iterator[Any]:
        # A task sees only what happens to a file while that task reads it.
        with unchanged(self._source.files or ()):
            for future in handles:
                yield future.result()

    def exchange(self, partitions: Sequence[Handle], scale: Scale, reserved: int) -> OrderedRows:
        return exchange(self._cluster, partitions, scale)


def _partitions_of_files(files: Sequence[File], wanted: int) -> list[list[File]]:
    """Files in partitions of about equal size. There are at least as many as `wanted`, where the files allow it."""
    partition_bytes = max(min(sum(file.size for file in files) // wanted, _PARTITION_BYTES), 1)
    partitions: list[list[File]] = []
    filled = partition_bytes
    for file in files:
        stretches = split_file(file, partition_bytes)
        for stretch in stretches:
            if filled >= partition_bytes:
                partitions.append([])
                filled = 0
            partitions[-1].append(stretch)
            filled += file.size // len(stretches)
    return partitions


def _checksum(frame: Any) -> tuple[int, ...]:
    """The number of rows, and the sum of the bits of each column of numbers. The order of the rows does not count."""
    sums = []
    for _, column in frame.items():
        if column.dtype.kind in "biuf":
            values = column.to_numpy()
            if values.dtype != object and values.itemsize <= 8:
                sums.append(int(values.view(f"u{values.itemsize}").sum(dtype=np.uint64)))
    return len(frame), *sums
