"""Anything array-like as a column, without a copy where its layout allows, and without importing its library."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from .._base.text import shown
from .._base.types import Array
from .._engine import sizes
from .._engine.ids import TextIds
from .._engine.threads import each_slice, slices
from ..errors import InputError
from .column import Column, from_objects
from .once import items_of
from .queries import refuse_lazy

MOST_CLASSES = 32768

_FEW = 4096
"""Up to this many texts, a Python dictionary numbers them sooner than a kernel loads."""


def library(value: object) -> str:
    """Which known package an object's type, or one of its ancestors, comes from."""
    return _library(type(value))  # type: ignore[arg-type]


@lru_cache(256)
def _library(kind: Any) -> str:
    known = ("pandas", "polars", "pyarrow", "torch", "duckdb", "_duckdb", "dask", "dask_expr")
    packages = (ancestor.__module__.partition(".")[0] for ancestor in kind.__mro__)
    return next((package.strip("_").removesuffix("_expr") for package in packages if package in known), "")


def as_column(values: Any, name: str) -> Column:
    """A column of one or two dimensions. One of shape (n, 1) has one."""
    column = _convert(values, name)
    if not column.is_text:
        if column.values.ndim not in (1, 2):
            hint = ": to name a column, pass data= too" if isinstance(values, str) else ""
            what = f"has shape {column.values.shape}" if column.values.ndim else f"is {shown(values)}"
            raise InputError(f"{name} must have a value for each row, but {what}{hint}")
        if column.values.shape[1:] == (1,):
            column = column.element(0)
    return column


def _convert(values: Any, name: str) -> Column:
    if type(values) is np.ndarray:
        return _from_numpy(values, name)
    if isinstance(values, Column):
        return values
    if isinstance(values, list | tuple):
        return _from_list(values, name)
    if isinstance(values, np.ma.MaskedArray):
        missing = np.ma.getmaskarray(values)
        return replace(_from_numpy(np.asarray(values.data), name), missing=missing)
    refuse_lazy(values, name)
    source = library(values)
    if source == "torch":
        tensor = values.detach().cpu()
        narrow = str(tensor.dtype) == "torch.bfloat16"
        return Column((tensor.float() if narrow else tensor).numpy(), name, unit="bfloat16" if narrow else "")
    if source == "pandas" and type(values).__name__ == "Series" and isinstance(values.dtype, np.dtype):
        return _from_numpy(values.values, name)
    if hasattr(type(values), "columns"):
        return _from_frame(values, source, name)
    if source == "pandas" and getattr(values.dtype, "categories", values).dtype.name.startswith(("period", "interval")):
        named = values.astype("category").array if hasattr(values, "array") else values.astype("category")
        return _convert(named.rename_categories(str), name)  # Arrow would keep their numbers, and not their names.
    if source == "pandas" and (isinstance(values.dtype, np.dtype) or "Sparse" in str(values.dtype)):
        return _from_numpy(np.asarray(values), name)
    if source in ("pandas", "pyarrow") or hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        from .arrow import from_arrow

        return from_arrow(as_arrow(values, name), name)
    if hasattr(values, "__next__"):
        return _from_list(list(items_of(values, name)), name)
    return _from_numpy(np.asarray(values), name)


def _from_frame(frame: Any, source: str, name: str) -> Column:
    """NumPy would turn a column's nulls into NaN, and so its integers into floats."""
    if len(frame.columns) != 1:
        return _from_numpy(np.asarray(frame), name)
    return _convert(frame.column(0) if source == "pyarrow" else frame[frame.columns[0]], name)


def as_arrow(values: Any, name: str) -> Any:
    import pyarrow as pa

    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    refuse_lazy(values, name)
    try:
        streams = library(values) != "pandas" and hasattr(values, "__arrow_c_stream__")
        return pa.chunked_array(values) if streams else pa.array(values)
    except (pa.ArrowException, TypeError) as error:
        raise InputError(f"{name} cannot be read as a column: {error}") from None


def _from_list(values: Any, name: str) -> Column:
    if len(values) and isinstance(values[0], str | bytes):
        return from_objects(values, name)
    if len(values):
        refuse_lazy(values[0], name)
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError):
        return from_objects(values, name)
    # NumPy writes numbers among text as text, and rounds large integers among floats.
    blurred = array.dtype.kind == "f" and (np.abs(array[np.isfinite(array)], dtype=np.float64) >= 2**53).any()
    if blurred or array.dtype.kind in "US":
        return from_objects(values, name) if array.ndim == 1 else _from_numpy(np.array(values, object), name)
    return _from_numpy(array, name)


def _from_numpy(values: Array, name: str) -> Column:
    if values.dtype.kind == "V" and values.dtype.name == "bfloat16":
        return Column(values.astype(np.float32), name, unit="bfloat16")
    if values.dtype.kind not in "OUST" or values.ndim not in (1, 2):
        return Column(values, name)
    flat = values.reshape(-1)
    if values.dtype.kind in "US" and len(flat) > _FEW:
        column = _from_fixed_width(np.ascontiguousarray(flat), name)
    elif values.dtype == object and len(flat) and np.ndim(flat[0]) == 1:  # A list in each cell.
        return _from_list(flat.tolist(), name)
    else:
        column = from_objects(flat.tolist(), name)
    return replace(column, values=column.values.reshape(values.shape))


def _from_fixed_width(texts: Array, name: str) -> Column:
    known, ids, width = TextIds(), np.empty(len(texts), np.uint32), texts.itemsize

    def number(part: slice) -> None:
        data = texts[part].view(np.uint8)
        known.assign(np.arange(0, len(data) + 1, width), data, ids[part])
        ids[part] -= 1

    each_slice(number, len(texts), None)
    offsets, data = known.texts
    return Column(ids, name, categories=Column(data[: offsets[-1]].view(texts.dtype), name))


def categorical(column: Column, threads: int | None) -> Column:
    """A column of labels, with each text once among its categories. Too many are refused before any is looked at."""
    if column.is_text and len(column) <= _FEW:
        return replace(from_objects(column.objects(), column.name), untyped=column.untyped)
    if column.is_text:
        from .._base.arrow import text_array

        known = TextIds()
        ids = number_texts(column, known, threads)
        column = replace(column, values=ids, categories=Column(text_array(*known.texts), column.name))
    if column.categories is not None and len(column.categories) > MOST_CLASSES:
        used = np.zeros(len(column.categories), bool)
        used[column.values] = True
        if (count := int(np.count_nonzero(used))) > MOST_CLASSES:
            raise too_many(column.name, count)
        values = np.cumsum(used, dtype=np.int32)[column.values] - 1
        column = replace(column, values=values, categories=column.categories.take(np.flatnonzero(used)))
    return column


def too_many(name: str, count: int) -> InputError:
    return InputError(
        f"{name} has {count:,} distinct values, and the limit is {MOST_CLASSES:,} classes: "
        "pass classes, and not scores or ids"
    )


def number_texts(column: Column, known: TextIds, threads: int | None) -> Array:
    from .._base.arrow import text_buffers

    ids = np.empty(len(column), np.uint32)

    def assign(part: slice) -> None:
        offsets, data = text_buffers(column.values[part])
        for step in slices(part.stop - part.start, 2 * sizes.BUCKET):  # Its passes then share the cache.
            known.assign(offsets[step.start : step.stop + 1], data, ids[part][step])

    each_slice(assign, len(ids), threads)
    return ids
