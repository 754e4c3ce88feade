"""What a back end must offer. It cuts a source into partitions, each of which one task reads."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from .._engine.ordered import OrderedRows
from .._engine.scale import Scale
from .._readers.batch import Request
from .._readers.source import Source
from .._state.state import State

type Handle = Any
"""A value wherever the back end holds it: the value itself in this process, and a future on a cluster."""


class OpenedPartition(NamedTuple):
    source: Source
    checksum: object = None
    """If the partition could have other rows when it is made again, something that is equal only if it has the same."""


@dataclass
class ReadPartition:
    """The state of one partition, from one attempt at reading it."""

    state: State
    attempt: bytes
    """Random, and so new each time that a back end runs the task again."""
    checksum: object

    def __sizeof__(self) -> int:
        """A cluster weighs values by this, to place tasks and to spill."""
        return self.state.stored.nbytes


class Backend(Protocol):
    """Runs the tasks of one call. Every task is a pure function, which a back end may run more than once."""

    def split(self, request: Request) -> list[Handle]:
        """The source in partitions, in order. There is at least one."""

    @staticmethod
    def open(partition: Any) -> OpenedPartition:
        """One of those partitions as a source. It is called in the task that reads the partition."""

    def map(self, function: Callable[..., Any], *arguments: Iterable[Any]) -> list[Handle]:
        """Start tasks, with arguments as for Python's `map`. Each also gets its own `Options`, before the others."""

    def collect(self, handles: Sequence[Handle]) -> Iterable[Any]:
        """Bring some small values to this process, in order."""

    def exchange(self, partitions: Sequence[Handle], scale: Scale, reserved: int) -> OrderedRows:
        """Bring the rows of all `ReadPartition`s into one order. `reserved` is the memory that groups take here."""
