"""`y_true` and `y_pred`, which scikit-learn calls targets, as coded classes or as a multilabel matrix."""

from datetime import date, timedelta
from math import isfinite
from typing import Any

import numpy as np

from .._api.sklearn_core import Coded, Column, code_column, code_zero_one
from .._base.text import listed
from .._base.types import Array
from ..errors import ArgumentError, InputError
from ._checks import check_array_like, is_sparse
from ._inputs import as_numbers, missing_values, read_full_column

type Indicators = Any
"""Multilabel data, with a column for each label: a NumPy array, or a sparse matrix of SciPy, which has no types."""

_BYTE_VALUES = 256


def read_class_list(labels: object) -> list[Any]:
    """The argument `labels`, as Python values."""
    check_array_like("labels", labels)
    array = np.asarray(labels)
    if array.ndim != 1:
        raise InputError(f"labels must list classes, but has shape {array.shape}")
    classes: list[Any] = array.tolist()
    return classes


def read_target(values: object, name: str) -> Coded | Array:
    """A multilabel matrix, or one label a row. Labels are coded from 0; their classes ascend, and each has rows."""
    if type(values) is np.ndarray and values.ndim == 1 and len(values):
        coded = code_zero_one(values)
        if coded is not None:
            return coded
    column = read_full_column(values, name)
    if column.values.ndim == 2:
        matrix = as_numbers(column, name)
        _check_indicators(matrix, name)
        return matrix
    if column.categories is not None:
        if _holds_bytes(values):
            raise ArgumentError(f"{name} holds bytes: decode them to text")
        return _code_in_order(column, mixed_as_text=isinstance(values, (list, tuple)))
    already_tried = column.values is values
    if not already_tried and not column.decimals:
        coded = code_zero_one(column.values)
        if coded is not None:
            return coded
    return _code_in_order(column, mixed_as_text=False)


def read_target_or_sparse(values: Any, name: str) -> Coded | Indicators:
    """Like `read_target`, but a multilabel matrix may be sparse."""
    if type(values) is np.ndarray or not is_sparse(values):
        return read_target(values, name)
    if values.ndim != 2 or values.shape[1] < 2:
        raise ArgumentError(f"{name} may be sparse only if it has a column for each of several labels")
    matrix = values.tocsr()
    _check_indicators(np.append(matrix.data, 0), name)  # The cells that are not stored are 0.
    return matrix


def _holds_bytes(values: object) -> bool:
    dtype = getattr(values, "dtype", None)
    if getattr(dtype, "kind", None) == "S":
        return True
    return isinstance(values, list | tuple | np.ndarray) and isinstance(values[0], bytes)


def _code_in_order(column: Column, mixed_as_text: bool) -> Coded:
    """Code a column by its classes in ascending order, and refuse values that are not classes.

    With `mixed_as_text`, numbers among text become text, as they do when NumPy reads a list.
    """
    coded = code_column(column)
    counts = np.bincount(coded.codes).tolist()
    classes = [label for label, count in zip(coded.classes, counts, strict=False) if count]
    types = set(map(type, classes))
    has_infinity = float in types and not all(isfinite(label) for label in classes if type(label) is float)
    if type(None) in types:  # scikit-learn fails to sort it, with a TypeError.
        raise ArgumentError(*missing_values(column.name).args)
    if has_infinity:
        raise missing_values(column.name)
    if mixed_as_text and str in types and len(types) > 1:
        coded = Coded(coded.codes, 0, list(map(str, coded.classes)))
        classes = list(map(str, classes))
    elif not types <= {int, bool}:
        misfits = [label for label in classes if not _is_class(label)]
        if misfits:
            raise InputError(f"{column.name} must hold classes, and not values such as {listed(misfits, 3)}")
    try:
        return recode(coded, sorted(set(classes)))
    except TypeError:
        raise ArgumentError(f"{column.name} mixes types of label, in {listed(classes, 5)}: cast it") from None


def _is_class(label: object) -> bool:
    """Whether a value may name a class. A fraction may not: it is more likely a score."""
    if isinstance(label, float):
        return label.is_integer()
    return isinstance(label, (str, int, date, timedelta))


def not_indicators(name: str) -> InputError:
    """The error for a matrix that is not multilabel data."""
    return InputError(f"{name} has several columns, so it must say with 0 and 1 which labels each row has")


def _check_indicators(values: Array, name: str) -> None:
    """Refuse a matrix unless it holds whole numbers, and at most two distinct ones."""
    if values.dtype == bool:
        return
    least, most = values.min(), values.max()
    if not (float(least).is_integer() and float(most).is_integer()):
        raise not_indicators(name)
    nothing_fits_between = values.dtype.kind != "f" and int(most) - int(least) < 2
    if not nothing_fits_between and not ((values == least) | (values == most)).all():
        raise not_indicators(name)


def recode(coded: Coded, classes: list[Any]) -> Coded:
    """The same rows as positions among `classes`. Rows of any other class get the position after the last."""
    if coded.classes == classes:
        return Coded(coded.codes, 0, classes)
    positions = {label: i for i, label in enumerate(classes)}
    new_codes = [positions.get(label, len(classes)) for label in coded.classes]
    dtype = np.uint8 if len(classes) < _BYTE_VALUES else np.int32
    return Coded(np.array(new_codes, dtype).take(coded.codes), 0, classes)


def has_label(target: Coded, label: object) -> Array:
    """For each row, whether it has this label."""
    if label not in target.classes:
        return np.zeros(len(target.codes), bool)
    position = target.classes.index(label)
    if position == 1 and target.codes.dtype.kind == "b":
        return target.codes
    matches: Array = target.codes == position
    return matches


def one_hot(target: Coded) -> Array:
    """A boolean column for each class. Each column is contiguous, since metrics read one at a time."""
    positions = np.arange(len(target.classes), dtype=np.int32)
    by_class: Array = positions[:, None] == target.codes
    return by_class.T
