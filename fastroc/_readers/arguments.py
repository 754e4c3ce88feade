"""The columns that a caller passes as array-likes, or names beside `data=`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from .._base.text import shown
from ..errors import InputError
from .arrays import as_arrow, as_column
from .batch import Batch
from .column import Column
from .foreign import is_arrow_table, is_data_frame, is_multi_index
from .names import split_element
from .queries import refuse_lazy


def named_columns(argument: Any, stem: str) -> dict[Any, Any]:
    """An argument that is one array-like or several, as a mapping of name to array-like.

    Columns that have no names of their own are called `stem`, or `stem_1`, `stem_2` and so on.
    """
    if isinstance(argument, Mapping):
        return dict(argument)
    is_list = isinstance(argument, list | tuple) and len(argument) > 0
    refuse_lazy(argument[0] if is_list else argument, stem)
    if is_multi_index(argument):
        argument = argument.to_frame()
    if is_arrow_table(argument):
        return dict(zip(argument.column_names, argument.columns, strict=True))
    if is_data_frame(argument):
        return {name: argument[name] for name in argument.columns}
    if is_list and np.iterable(argument[0]) and not isinstance(argument[0], str | bytes):
        names = [_name_of(column) for column in argument]
        if not all(names) or len(set(names)) < len(names):
            names = [f"{stem}_{i + 1}" for i in range(len(argument))]
        return dict(zip(names, argument, strict=True))
    return {_name_of(argument) or stem: argument}


def _name_of(series: Any) -> str:
    name = getattr(series, "name", None)
    return name if isinstance(name, str) else ""


def column_names(argument: Any) -> list[Any]:
    """An argument that is one column's name, several or None, as a list."""
    if argument is None:
        return []
    return list(argument) if isinstance(argument, list | tuple) else [argument]


def column_in(batch: Batch, name: Any) -> Column:
    """The column of a batch that the caller named. `probability[1]` names an element of a list column."""
    title = f"column {shown(name)}"
    stored_name = name if name in batch.columns else str(name)
    try:
        if stored_name in batch.columns:
            column = as_column(batch.columns[stored_name], title)
            return replace(column, untyped=True) if stored_name in batch.untyped else column
        list_name, position = split_element(name)
        assert position is not None
        return _element(batch.columns[list_name], position, title)
    except InputError as error:
        raise InputError(f"{error} (from {batch.place(0)} on)") from None


def _element(lists: Any, position: int, title: str) -> Column:
    if isinstance(lists, np.ndarray) and lists.ndim == 2:
        if position < lists.shape[1]:
            return as_column(lists[:, position], title)
        lists = lists[:1].tolist()  # One row is enough for the error that says how long the lists are.
    from .arrow import element

    return element(as_arrow(lists, title), position, title)
