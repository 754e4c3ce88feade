"""Labels, scores and weights from the gate, held to scikit-learn's rules."""

from datetime import date, timedelta
from typing import Any

import numpy as np

from .._base.text import listed
from .._base.types import Array
from .._engine.check_kernels import match_labels
from .._engine.threads import each_slice
from .._readers.arrays import as_column, categorical
from .._readers.column import Column
from .._rows.classes import Coded, code_classes
from .._rows.labels import native
from ..errors import InputError
from ._checks import ParameterError, check_array_like, check_rows, is_sparse
from ._kernels import all_finite

_ZERO_ONE: dict[Any, list[Any]] = {
    np.dtype(kind): np.array([0, 1], kind).tolist() for kind in ("?", "i1", "i2", "i4", "i8", "u1", "f4", "f8")
}


def _column(values: Any, name: str) -> Column:
    check_array_like(name, values)
    column = categorical(as_column(values, name), None)
    if not column.values.size:
        raise InputError(f"{name} is empty: a metric needs at least one row")
    if column.missing is not None and column.missing.any():
        raise _missing(name)
    return column


def _missing(name: str) -> InputError:
    return InputError(f"{name} has missing or infinite values: fill them in, or leave those rows out")


def as_numbers(values: Any, name: str) -> Array:
    """An array of one or two dimensions, in the caller's type of number."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype in _ZERO_ONE and len(values):
        return values
    column = _column(values, name).without_categories()
    if column.missing is not None and column.missing.any():
        raise _missing(name)
    if column.is_text or column.values.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers that fit 64 bits: cast it")
    return column.values / 10.0**column.decimals if column.decimals else column.values  # type: ignore[no-any-return]


def read_numbers(values: Any, name: str, rows: int, ndim: int = 1) -> Array:
    """Finite numbers: one for each row or, with `ndim=2`, several."""
    numbers = as_numbers(values, name)
    check_rows(name, numbers, rows)
    if numbers.ndim != ndim:
        need = "one value a row, such as scores[:, 1]" if ndim == 1 else "a column for each class in y_true"
        raise InputError(f"{name} has shape {numbers.shape}, but needs {need}")
    if numbers.dtype.kind == "f":
        flat = native(numbers if ndim == 1 else numbers.ravel("K"))
        kernel = all_finite if flat.itemsize <= 8 else lambda part: np.isfinite(part).all()
        if not all(each_slice(lambda part: kernel(flat[part]), len(flat), None)):
            raise _missing(name)
    return numbers


def read_weights(sample_weight: Any, rows: int) -> Array | None:
    if sample_weight is None:
        return None
    weights = read_numbers(sample_weight, "sample_weight", rows)
    if weights.min() < 0:
        raise InputError(f"sample_weight is {weights.min()} at row {weights.argmin()}: weights must not be negative")
    if not weights.max():
        raise InputError("sample_weight is zero in every row, which leaves nothing to evaluate")
    return weights


def as_masses(weights: Array | None) -> Array | None:
    return None if weights is None else native(weights.astype(np.float64, copy=False))


def read_class_list(labels: Any) -> list[Any]:
    """The argument `labels`."""
    check_array_like("labels", labels)
    array = np.asarray(labels)
    if array.ndim != 1:
        raise InputError(f"labels must list classes, but has shape {array.shape}")
    return array.tolist()  # type: ignore[no-any-return]


def read_target(values: Any, name: str, sparse: bool = False) -> Any:
    """A multilabel matrix, or `Coded` from 0, whose classes are in order and each have rows."""
    if type(values) is np.ndarray and values.ndim == 1 and len(values) and (coded := _zero_one(values)):
        return coded
    if sparse and is_sparse(values):
        if values.ndim != 2 or values.shape[1] < 2:
            raise ParameterError(f"{name} may be sparse only if it has a column for each of several labels")
        matrix = values.tocsr()
        _check_indicators(np.append(matrix.data, 0), name)
        return matrix
    column = _column(values, name)
    if column.values.ndim == 2:
        return _check_indicators(as_numbers(column, name), name)
    if column.categories is None:
        coded = None if column.decimals or column.values is values else _zero_one(column.values)
        return coded or _coded(column, False)
    kind = getattr(getattr(values, "dtype", None), "kind", None)
    if kind == "S" or (isinstance(values, list | tuple | np.ndarray) and isinstance(values[0], bytes)):
        raise ParameterError(f"{name} holds bytes: decode them to text")
    return _coded(column, isinstance(values, list | tuple))


def _zero_one(values: Array) -> Coded | None:
    """The usual labels, in one pass."""
    classes, size = _ZERO_ONE.get(values.dtype), len(values)
    if classes is None:
        return None
    values = native(values)
    if values.dtype.kind == "b":
        flags, ones = values, int(np.count_nonzero(values))
    else:
        flags = np.empty(size, bool)
        counts = each_slice(lambda part: match_labels(values[part], 1, 0, flags[part]), size, None)
        ones, zeros = counts[0] if len(counts) == 1 else map(sum, zip(*counts, strict=True))
        if ones + zeros < size:
            return None
    return Coded(flags, 0, classes) if 0 < ones < size else Coded(np.zeros(size, np.uint8), 0, [classes[ones > 0]])


def _coded(column: Column, mixed_as_text: bool) -> Coded:
    try:
        codes, least, found = code_classes(column, None)
    except InputError:  # Dates, or more classes than the gate numbers.
        distinct, codes = np.unique(column.values, return_inverse=True)
        least, found = 0, Column(distinct, column.name, None, column.categories, column.decimals).objects()
    codes = np.subtract(codes, least, dtype=np.intp, casting="unsafe") if least or codes.dtype == np.uint64 else codes
    counts = np.bincount(codes, minlength=len(found)).tolist()
    classes = [label for label, count in zip(found, counts, strict=False) if count]
    kinds = set(map(type, classes))
    if type(None) in kinds or (float in kinds and not all(np.isfinite(x) for x in classes if type(x) is float)):
        raise _missing(column.name)
    if str in kinds and len(kinds) > 1 and mixed_as_text:  # As NumPy reads such a list.
        found, classes = list(map(str, found)), list(map(str, classes))
    elif kinds - {int, bool} and (odd := [label for label in classes if not _is_class(label)]):
        raise InputError(f"{column.name} must hold classes, and not values such as {listed(odd, 3)}")
    try:
        return recode(Coded(codes, 0, found), sorted(set(classes)))
    except TypeError:
        raise ParameterError(f"{column.name} mixes types of label, in {listed(classes, 5)}: cast it") from None


def _is_class(label: Any) -> bool:
    return isinstance(label, str | int | date | timedelta) or (isinstance(label, float) and label.is_integer())


def recode(coded: Coded, classes: list[Any]) -> Coded:
    """The same rows as positions among some classes. Rows of any other class get the position after the last."""
    if coded.classes == classes:
        return Coded(coded.codes, 0, classes)
    positions = {label: i for i, label in enumerate(classes)}
    table = [positions.get(label, len(classes)) for label in coded.classes]
    return Coded(np.array(table, np.uint8 if len(classes) < 256 else np.int32).take(coded.codes), 0, classes)


def _check_indicators(values: Array, name: str) -> Array:
    if values.dtype != bool:
        least, most = values.min(), values.max()
        whole = float(least).is_integer() and float(most).is_integer()
        near = whole and values.dtype.kind != "f" and int(most) - int(least) < 2
        if not (near or (whole and ((values == least) | (values == most)).all())):
            raise InputError(f"{name} has several columns, so it must say with 0 and 1 which labels each row has")
    return values


def rows_of(target: Coded, label: Any) -> Array:
    """Which rows have a label."""
    if label not in target.classes:
        return np.zeros(len(target.codes), bool)
    position = target.classes.index(label)
    return target.codes if position and target.codes.dtype == bool else target.codes == position


def check_among(pos_label: Any, classes: list[Any]) -> None:
    """The rule of the metrics whose `pos_label` is 1 by default: of two classes, it must name one."""
    if len(classes) == 2 and pos_label not in classes:
        raise InputError(f"pos_label={pos_label!r} is not among the labels, {listed(classes)}: name the positive one")
