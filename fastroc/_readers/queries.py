"""Lazy objects, which make their rows anew each time that they are asked, and not always in one order."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

from ..errors import InputError

_DASK = "compute them together first, with dask.compute(label, score)"
_OTHER = "run the query once, and pass the columns of its result"
_LAZY_TYPES = {
    "duckdb": {"DuckDBPyRelation"},
    "polars": {"LazyFrame"},
    "narwhals": {"LazyFrame"},
    "pyarrow": {"Dataset", "Scanner"},
    "pyspark": {"DataFrame", "Column", "Series"},
    "ibis": {"Expr"},
    "daft": {"DataFrame"},
    "datafusion": {"DataFrame"},
    "ray": {"Dataset"},
}


@lru_cache(256)
def _may_be_lazy(kind: Any) -> bool:
    return hasattr(kind, "__dask_graph__") or any(
        ancestor.__name__ in _LAZY_TYPES.get(ancestor.__module__.partition(".")[0].lstrip("_"), ())
        for ancestor in kind.__mro__
    )


def is_lazy(value: Any) -> bool:
    kind: Any = type(value)
    if not _may_be_lazy(kind):
        return False
    # Of the types that speak Dask's protocol, only xarray's may hold their values.
    return not kind.__module__.startswith("xarray") or value.__dask_graph__() is not None


def refuse_lazy(value: Any, name: str) -> None:
    """Columns pair by position, which two runs of a query need not keep."""
    if is_lazy(value):
        raise InputError(
            f"{name} is a lazy {type(value).__name__}, whose rows may come in another order each time it is run, so "
            "they cannot be paired with other columns: pass one query or frame as data= and name its columns, or "
            f"{_DASK if hasattr(type(value), '__dask_graph__') else _OTHER}"
        )


def computed(parts: Sequence[Any]) -> Iterator[Any]:
    """The partitions of a Dask frame, in order, with each task run once.

    Dask shares nothing between two computations, and one computation would hold all partitions. So each partition's
    tasks are run in turn, and the results that later partitions need are kept for them.
    """
    from dask.base import get_scheduler
    from dask.core import get_dependencies

    if not parts:
        return
    get = get_scheduler(collections=parts[:1])
    if hasattr(client := getattr(get, "__self__", None), "compute"):  # A cluster holds them until they are fetched.
        futures = client.compute(list(parts))[::-1]  # type: ignore[union-attr]
        while futures:
            yield futures.pop().result()
        return
    graph = dict(parts[0].__dask_graph__())
    turns: list[list[Any]] = []
    needs: dict[Any, set[Any]] = {}
    last_use = {}
    for turn, part in enumerate(parts):
        turns.append([])
        pending = [part.key]
        while pending:
            last_use[key := pending.pop()] = turn
            if key not in needs:
                needs[key] = get_dependencies(graph, key)
                turns[-1].append(key)
                pending += needs[key]
    kept: dict[Any, Any] = {}
    for turn, (part, keys) in enumerate(zip(parts, turns, strict=True)):
        inputs = {need for need in {part.key}.union(*(needs[key] for key in keys)) if need in kept}
        tasks = {key: graph[key] for key in keys} | {key: (partial(_same, kept[key]),) for key in inputs}
        wanted = [key for key in keys if last_use[key] > turn]
        frame, *results = get(tasks, [part.key, *wanted])
        kept.update(zip(wanted, results, strict=True))
        for key in inputs:
            if last_use[key] == turn:
                del kept[key]
        del tasks, results
        yield frame


def _same(value: Any) -> Any:
    return value
