"""Checks of arguments, with errors and warnings of the types that code written for scikit-learn catches."""

import sys
from math import isnan
from numbers import Real

import numpy as np

from .._base.text import listed, shown
from .._base.types import Array
from ..errors import ArgumentError, InputError
from ..errors import warn as warn_at_caller

REAL_TYPES = (int, float, Real)
"""For `isinstance`, which is slow to recognise the first two as `Real`."""

_LABEL_TYPES = (int, str, np.bool_, Real)


class UndefinedMetricWarning(UserWarning):
    """Stands in for scikit-learn's class, in programs that have not imported scikit-learn."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn with scikit-learn's usual category."""
    warn_at_caller(message, category)


def warn_undefined(message: str) -> None:
    """Warn that the data does not define a metric, with scikit-learn's class of warning if that is loaded."""
    # A filter can name scikit-learn's class only once that is imported, so there is never a need to import it.
    exceptions = sys.modules.get("sklearn.exceptions")
    warn(message, getattr(exceptions, "UndefinedMetricWarning", UndefinedMetricWarning))


def bad_argument(name: str, value: object, expected: str) -> ArgumentError:
    """The error for an argument that is not what was `expected`."""
    return ArgumentError(f"{name} must be {expected}, not {shown(value)}")


def check_choice(name: str, value: object, choices: tuple[str | None, ...]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise bad_argument(name, value, f"one of {listed(choices)}")


def check_flag(name: str, value: object) -> None:
    if not isinstance(value, (bool, np.bool_)):
        raise bad_argument(name, value, "True or False")


def check_pos_label(value: object, may_be_none: bool = True) -> None:
    """Refuse a `pos_label` of a type that no label has."""
    if value is None and may_be_none:
        return
    if not isinstance(value, _LABEL_TYPES):
        raise bad_argument("pos_label", value, "a number, a boolean or text")


def check_pos_label_among(pos_label: object, classes: list[object]) -> None:
    """Where `pos_label` is 1 by default and there are two classes, it must name one of them."""
    if len(classes) == 2 and pos_label not in classes:
        raise InputError(f"pos_label={pos_label!r} is not among the labels, {listed(classes)}: name the positive one")


def check_zero_division(value: object) -> None:
    if isinstance(value, str):
        valid = value == "warn"
    else:
        valid = isinstance(value, REAL_TYPES) and (value in (0, 1) or isnan(value))
    if not valid:
        raise bad_argument("zero_division", value, "'warn', 0, 1 or NaN")


def is_sparse(value: object) -> bool:
    """Whether it is one of SciPy's sparse matrices. SciPy is not imported to find out."""
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(value)


def check_array_like(name: str, value: object) -> None:
    """Refuse a sparse matrix, a single value, and anything else that NumPy could not make an array of."""
    if is_sparse(value):
        raise ArgumentError(f"{name} cannot be a sparse matrix here: pass {name}.toarray()")
    if np.isscalar(value) or not (hasattr(value, "__len__") or hasattr(value, "__array__")):
        raise bad_argument(name, value, "an array, a list or a column")


def check_rows(name: str, values: Array, rows: int) -> None:
    """Refuse an argument that has more or fewer rows than `y_true`."""
    if len(values) != rows:
        raise InputError(f"{name} has {len(values):,} rows and y_true has {rows:,}: they must pair up")
