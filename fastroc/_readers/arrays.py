"""Anything array-like as a column, without a copy where its layout allows, and without importing its library."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.text import shown
from .._base.types import Array
from ..errors import InputError
from .categories import FEW_TEXTS, from_fixed_width
from .column import Column
from .foreign import is_arrow_table, kind_of, library
from .objects import from_objects
from .once import items_of
from .queries import refuse_lazy

if TYPE_CHECKING:
    import pyarrow as pa

_FLOATS_SKIP_INTEGERS = 2**53
"""From here on, float64 does not hold every integer."""


def as_column(values: Any, name: str) -> Column:
    """An array-like as a column of one or two dimensions. One of shape (n, 1) gets one dimension."""
    column = _convert(values, name)
    if column.is_text:
        return column
    shape = column.values.shape
    if len(shape) not in (1, 2):
        what = f"has shape {shape}" if shape else f"is {shown(values)}"
        hint = ": to name a column, pass data= too" if isinstance(values, str) else ""
        raise InputError(f"{name} must have a value for each row, but {what}{hint}")
    return column.element(0) if shape[1:] == (1,) else column


def _convert(values: Any, name: str) -> Column:
    """An array-like as a column of any shape."""
    if type(values) is np.ndarray:
        return _from_numpy(values, name)
    if isinstance(values, Column):
        return values
    if isinstance(values, list | tuple):
        return _from_list(values, name)
    kind = kind_of(values)
    if kind.library == "pyarrow" and kind.form == "array":
        from .arrow import from_arrow

        return from_arrow(values, name)
    if kind.library == "pandas" and kind.form == "series" and isinstance(values.dtype, np.dtype):
        return _from_numpy(values.values, name)
    if kind.library == "torch":
        return _from_torch(values, name)
    if isinstance(values, np.ma.MaskedArray):
        return replace(_from_numpy(np.asarray(values.data), name), missing=np.ma.getmaskarray(values))
    refuse_lazy(values, name)
    if hasattr(type(values), "columns"):
        return _from_frame(values, name)
    if kind.library == "pandas":
        return _from_pandas(values, name)
    if kind.library == "pyarrow" or hasattr(values, "__arrow_c_stream__") or hasattr(values, "__arrow_c_array__"):
        return _convert(as_arrow(values, name), name)
    if hasattr(values, "__next__"):
        return _from_list(list(items_of(values, name)), name)
    return _from_numpy(np.asarray(values), name)


def as_arrow(values: Any, name: str) -> pa.Array | pa.ChunkedArray:
    """An array-like as an Arrow array."""
    import pyarrow as pa

    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    refuse_lazy(values, name)
    try:
        if library(values) != "pandas" and hasattr(values, "__arrow_c_stream__"):
            return pa.chunked_array(values)
        return pa.array(values)
    except (pa.ArrowException, TypeError) as error:
        raise InputError(f"{name} cannot be read as a column: {error}") from None


def _from_torch(tensor: Any, name: str) -> Column:
    tensor = tensor.detach().cpu()
    if str(tensor.dtype) == "torch.bfloat16":  # NumPy lacks it, and float32 holds it exactly.
        return Column(tensor.float().numpy(), name, unit="bfloat16")
    return Column(tensor.numpy(), name)


def _from_pandas(values: Any, name: str) -> Column:
    """A pandas series, index or extension array."""
    value_dtype = getattr(values.dtype, "categories", values).dtype
    if value_dtype.name.startswith(("period", "interval")):  # Arrow would keep their numbers, and not their names.
        categorical = values.astype("category")
        categorical = getattr(categorical, "array", categorical)
        return _convert(categorical.rename_categories(str), name)
    if isinstance(values.dtype, np.dtype) or "Sparse" in str(values.dtype):
        return _from_numpy(np.asarray(values), name)
    return _convert(as_arrow(values, name), name)


def _from_frame(frame: Any, name: str) -> Column:
    """A frame or table as a column of two dimensions, or as its column if it has just one."""
    if len(frame.columns) != 1:
        return _from_numpy(np.asarray(frame), name)
    # Through NumPy, the column's nulls would become NaN, and so its integers floats.
    return _convert(frame.column(0) if is_arrow_table(frame) else frame[frame.columns[0]], name)


def _from_list(values: Sequence[Any], name: str) -> Column:
    if len(values):
        if isinstance(values[0], str | bytes):
            return from_objects(values, name)
        refuse_lazy(values[0], name)
    try:
        array = np.asarray(values)
    except ValueError, TypeError, RuntimeError:
        return from_objects(values, name)
    if not _may_be_altered(array):
        return _from_numpy(array, name)
    if array.ndim == 1:
        return from_objects(values, name)
    return _from_numpy(np.array(values, object), name)


def _may_be_altered(array: Array) -> bool:
    """Whether NumPy may have changed a list's values: it rounds large integers among floats, and makes numbers text."""
    if array.dtype.kind == "f":
        magnitudes = np.abs(array[np.isfinite(array)], dtype=np.float64)
        return bool((magnitudes >= _FLOATS_SKIP_INTEGERS).any())
    return array.dtype.kind in "US"


def _from_numpy(values: Array, name: str) -> Column:
    """Numbers and times stay where they are. Text and objects become categories."""
    if values.dtype.kind == "V" and values.dtype.name == "bfloat16":
        return Column(values.astype(np.float32), name, unit="bfloat16")
    if values.dtype.kind not in "OUST" or values.ndim not in (1, 2):
        return Column(values, name)
    flat = values.reshape(-1)
    if values.dtype.kind in "US" and len(flat) > FEW_TEXTS:
        column = from_fixed_width(np.ascontiguousarray(flat), name)
    elif values.dtype == object and len(flat) and np.ndim(flat[0]) == 1:  # A list in each cell.
        return _from_list(flat.tolist(), name)
    else:
        column = from_objects(flat.tolist(), name)
    return replace(column, values=column.values.reshape(values.shape))
