"""Recognising the objects of other libraries, without importing any.

A caller who holds a pandas frame has imported pandas, so a class is looked for only in `sys.modules`.
"""

import sys
from functools import lru_cache
from typing import Literal, NamedTuple

Library = Literal["pandas", "polars", "pyarrow", "torch", "duckdb", "dask", ""]
Form = Literal[
    "array", "series", "multi-index", "frame", "table", "reader", "dataset", "scanner", "query", "xarray", ""
]


class Kind(NamedTuple):
    """What an object of another library is. Both fields are empty for any other object."""

    library: Library
    """Empty too for a library that no reader treats specially."""
    form: Form
    """A "query" makes its rows anew each time that it is asked for them."""


_UNKNOWN = Kind("", "")
_OTHER_QUERY = Kind("", "query")

_KINDS = {
    "pandas.Series": Kind("pandas", "series"),
    "pandas.DataFrame": Kind("pandas", "frame"),
    "pandas.MultiIndex": Kind("pandas", "multi-index"),
    "pandas.Index": Kind("pandas", "array"),
    "pandas.api.extensions.ExtensionArray": Kind("pandas", "array"),
    "polars.Series": Kind("polars", "series"),
    "polars.DataFrame": Kind("polars", "frame"),
    "polars.LazyFrame": Kind("polars", "query"),
    "pyarrow.Array": Kind("pyarrow", "array"),
    "pyarrow.ChunkedArray": Kind("pyarrow", "array"),
    "pyarrow.Scalar": Kind("pyarrow", ""),
    "pyarrow.Table": Kind("pyarrow", "table"),
    "pyarrow.RecordBatch": Kind("pyarrow", "table"),
    "pyarrow.RecordBatchReader": Kind("pyarrow", "reader"),
    "pyarrow.dataset.Dataset": Kind("pyarrow", "dataset"),
    "pyarrow._dataset.Dataset": Kind("pyarrow", "dataset"),  # Unpickling a dataset imports this module alone.
    "pyarrow.dataset.Scanner": Kind("pyarrow", "scanner"),
    "torch.Tensor": Kind("torch", "array"),
    "duckdb.DuckDBPyRelation": Kind("duckdb", "query"),
    "dask.base.DaskMethodsMixin": Kind("dask", "query"),
    "xarray.DataArray": Kind("", "xarray"),
    "xarray.Dataset": Kind("", "xarray"),
    "xarray.DataTree": Kind("", "xarray"),
    "xarray.Variable": Kind("", "xarray"),
    "xarray.namedarray.core.NamedArray": Kind("", "xarray"),
    "daft.DataFrame": _OTHER_QUERY,
    "datafusion.DataFrame": _OTHER_QUERY,
    "ibis.expr.types.Expr": _OTHER_QUERY,
    "narwhals.LazyFrame": _OTHER_QUERY,
    "pyspark.pandas.DataFrame": _OTHER_QUERY,
    "pyspark.pandas.Series": _OTHER_QUERY,
    "pyspark.sql.Column": _OTHER_QUERY,
    "pyspark.sql.DataFrame": _OTHER_QUERY,
    "pyspark.sql.connect.column.Column": _OTHER_QUERY,
    "pyspark.sql.connect.dataframe.DataFrame": _OTHER_QUERY,
    "ray.data.Dataset": _OTHER_QUERY,
}
"""By where each class is found. The first that fits counts, so a subclass comes before its base."""


@lru_cache(256)
def _kind_of_class(cls: type) -> Kind:
    """The answer can be kept: a library that is imported later cannot become a base of a class that exists."""
    for place, kind in _KINDS.items():
        module, _, name = place.rpartition(".")
        base = getattr(sys.modules.get(module), name, None)
        if isinstance(base, type) and issubclass(cls, base):
            return kind
    return _OTHER_QUERY if hasattr(cls, "__dask_graph__") else _UNKNOWN


def kind_of(value: object) -> Kind:
    """Which library an object is from, and what form it has there."""
    cls: type = type(value)
    return _kind_of_class(cls)


def library(value: object) -> Library:
    """The library that an array, frame, table, reader or query is from, or "" for anything else."""
    return kind_of(value).library


def is_data_frame(value: object) -> bool:
    """Whether it is a pandas or Polars frame that holds its rows. A lazy frame does not."""
    return kind_of(value).form == "frame"


def is_multi_index(value: object) -> bool:
    """Whether it is a pandas `MultiIndex`."""
    return kind_of(value).form == "multi-index"


def is_arrow_table(value: object) -> bool:
    """Whether it is a PyArrow table or record batch."""
    return kind_of(value).form == "table"


def is_arrow_dataset(value: object) -> bool:
    """Whether it is a PyArrow dataset. A scanner is not."""
    return kind_of(value).form == "dataset"


def missing_types() -> set[type]:
    """The types of the objects that stand for a missing value: None, pandas' NA and NaT, and NumPy's `masked`."""
    markers = [("pandas", "NA"), ("pandas", "NaT"), ("numpy.ma", "masked")]
    return {type(None)} | {type(getattr(sys.modules.get(module), name, None)) for module, name in markers}
