"""Dask frames, as their partitions one after another."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from ..errors import InputError
from .names import THE_DATA, find_columns


class _Plan(NamedTuple):
    """When to run the tasks of a graph. Each partition has a turn, and a task is named by its key in the graph."""

    tasks_by_turn: list[list[Hashable]]
    """The tasks that each turn is the first to need."""
    dependencies: dict[Hashable, set[Hashable]]
    last_turn: dict[Hashable, int]
    """The last turn that needs each task's result."""


def dask_parts(frame: Any, names: tuple[Any, ...]) -> Any:
    """A Dask frame's partitions as delayed objects, with the named columns alone."""
    if not hasattr(frame, "columns"):
        raise InputError(f"data= must be a Dask frame, and not a {type(frame).__name__}")
    return frame[find_columns(names, frame.columns, THE_DATA)].to_delayed()


def computed(partitions: Sequence[Any]) -> Iterator[Any]:
    """Delayed partitions as pandas frames, in order, with each task run once."""
    from dask.base import get_scheduler

    if not partitions:
        return
    scheduler = get_scheduler(collections=partitions[:1])
    client: Any = getattr(scheduler, "__self__", None)
    if not hasattr(client, "compute"):
        yield from _computed_in_turns(partitions, scheduler)
        return
    futures = client.compute(list(partitions))  # A cluster holds each partition until its future is dropped.
    futures.reverse()
    while futures:
        yield futures.pop().result()


def _computed_in_turns(partitions: Sequence[Any], scheduler: Callable[..., Any]) -> Iterator[Any]:
    """Compute one partition at a time on this machine, keeping the results that later partitions need.

    Dask shares nothing between two computations, and one computation would hold all the partitions.
    """
    graph = dict(partitions[0].__dask_graph__())
    plan = _plan(graph, partitions)
    kept: dict[Hashable, Any] = {}
    for turn, partition in enumerate(partitions):
        new_tasks = plan.tasks_by_turn[turn]
        needed = {partition.key}.union(*(plan.dependencies[task] for task in new_tasks))
        reused = [task for task in needed if task in kept]
        subgraph = {task: graph[task] for task in new_tasks}
        # A kept result goes in as a function that returns it, or Dask would search it for tasks.
        subgraph |= {task: (partial(_identity, kept[task]),) for task in reused}
        to_keep = [task for task in new_tasks if plan.last_turn[task] > turn]
        frame, *results = scheduler(subgraph, [partition.key, *to_keep])
        kept.update(zip(to_keep, results, strict=True))
        for task in reused:
            if plan.last_turn[task] == turn:
                del kept[task]
        del subgraph, results  # They would hold memory while the caller works on the frame.
        yield frame


def _plan(graph: Mapping[Hashable, Any], partitions: Sequence[Any]) -> _Plan:
    from dask.core import get_dependencies

    plan = _Plan(tasks_by_turn=[], dependencies={}, last_turn={})
    for turn, partition in enumerate(partitions):
        new_tasks = []
        pending = [partition.key]
        while pending:
            task = pending.pop()
            plan.last_turn[task] = turn
            if task not in plan.dependencies:
                plan.dependencies[task] = get_dependencies(graph, task)
                new_tasks.append(task)
                pending += plan.dependencies[task]
        plan.tasks_by_turn.append(new_tasks)
    return plan


def _identity(value: Any) -> Any:
    return value
