"""Starting tasks on a Dask cluster."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any
from uuid import uuid4

from distributed import Client, Future, get_worker

from .._options import Options
from ..errors import InputError

_TASKS_SHARE = 4
"""Running tasks get one part in this many of a worker's memory. The rest is for their results, which Dask keeps."""


class Cluster:
    """A client, with the options that its tasks run under."""

    def __init__(self, client: Client, options: Options) -> None:
        self.client = client
        self.local_options = replace(options, client=None)
        self.task_options = replace(options, client=None, progress=False, threads=options.threads or 1)

    @property
    def threads(self) -> int:
        return sum(self.client.nthreads().values())

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        """Run `function(options, *arguments)` on a worker. A future among the arguments becomes its value."""
        if self.client.status != "running":
            raise InputError(
                "the Dask client is closed, and the rows went with it: read what you need before closing it"
            )
        futures = {i: argument for i, argument in enumerate(arguments) if isinstance(argument, Future)}
        others = [None if i in futures else argument for i, argument in enumerate(arguments)]
        name = (function.func if isinstance(function, partial) else function).__name__
        task = _Task(function, self.task_options, others, list(futures))
        return self.client.submit(task, *futures.values(), key=f"fastroc{name}-{uuid4().hex}")


@dataclass(eq=False)
class _Task:
    """Hides all arguments but the futures, as Dask would walk through every list and tuple in search of more."""

    function: Callable[..., Any]
    options: Options
    arguments: list[Any]
    future_positions: list[int]

    def __call__(self, *values: Any) -> Any:
        arguments = list(self.arguments)
        for position, value in zip(self.future_positions, values, strict=True):
            arguments[position] = value
        return self.function(_with_workers_memory(self.options), *arguments)


def _with_workers_memory(options: Options) -> Options:
    """Dask runs a task on each of a worker's threads, and they share its memory."""
    if options.memory_limit is not None:
        return options
    worker = get_worker()
    memory = worker.memory_manager.memory_limit or 2 * options.limit
    return replace(options, memory_limit=memory // (_TASKS_SHARE * worker.state.nthreads))
