"""Lazy objects, which make their rows anew each time that they are asked, and not always in one order."""

from typing import Any

from ..errors import InputError
from .foreign import kind_of


def is_lazy(value: Any) -> bool:
    """Whether it is a query, a lazy frame, a dataset or anything else that does not hold its rows."""
    form = kind_of(value).form
    if form == "xarray":  # It holds its values, unless they are a Dask array.
        return value.__dask_graph__() is not None
    return form in ("query", "dataset", "scanner")


def refuse_lazy(value: Any, name: str) -> None:
    """Refuse a lazy object as a column. Columns pair by position, which two runs of a query need not keep."""
    if not is_lazy(value):
        return
    if hasattr(type(value), "__dask_graph__"):
        way_out = "compute them together first, with dask.compute(label, score)"
    else:
        way_out = "run the query once, and pass the columns of its result"
    raise InputError(
        f"{name} is a lazy {type(value).__name__}, whose rows may come in another order each time it is run, so "
        f"they cannot be paired with other columns: pass one query or frame as data= and name its columns, or {way_out}"
    )
