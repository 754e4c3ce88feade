"""The back end of one process. The source is a single partition, because threads can share one state as they read."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from .._engine.scale import Scale
from .._engine.store import SortedRows
from .._options import Options
from .._readers.batch import Request
from .._readers.source import Source
from .backend import OpenedPartition, SortedPartition


class ThreadsBackend:
    def __init__(self, source: Source, options: Options) -> None:
        self._source = source
        self._options = options

    def split(self, request: Request) -> list[Source]:
        return [self._source]

    @staticmethod
    def open(partition: Source) -> OpenedPartition:
        return OpenedPartition(partition)

    def map(self, function: Callable[..., Any], *arguments: Iterable[Any]) -> list[Any]:
        return list(map(partial(function, self._options), *arguments))

    def collect(self, handles: Sequence[Any]) -> Iterable[Any]:
        return handles

    def exchange(self, partitions: Sequence[SortedPartition], scale: Scale, reserved: int) -> SortedRows:
        return SortedRows.of_runs(
            [run for partition in partitions for run in partition.runs], scale, self._options, reserved
        )
