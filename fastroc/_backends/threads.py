"""The back end of one process. The source is a single partition, because threads can share one state as they read."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from .._engine.ordered import OrderedRows
from .._engine.scale import Scale
from .._engine.store import Store
from .._options import Options
from .._readers.batch import Request
from .._readers.source import Source
from .backend import OpenedPartition, ReadPartition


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
        return list(map(partial(function, self._options), *arguments, strict=True))

    def collect(self, handles: Sequence[Any]) -> Iterable[Any]:
        return handles

    def exchange(self, partitions: Sequence[ReadPartition], scale: Scale, reserved: int) -> OrderedRows:
        store = Store(self._options, partitions[0].state.stored)
        for partition in partitions[1:]:
            store.absorb(partition.state.stored)
        return OrderedRows.of_stored(store.stored(), self._options, reserved)
