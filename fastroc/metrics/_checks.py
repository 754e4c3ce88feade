"""Errors and warnings, of the types that code written for scikit-learn catches."""

import sys
import warnings
from numbers import Real
from typing import Any

import numpy as np

from .._base.text import listed, shown
from ..errors import InputError

_LABEL = (int, str, np.bool_, Real)


class ParameterError(InputError, TypeError):
    """An argument of the wrong type, or outside its choices."""


class UndefinedMetricWarning(UserWarning):
    """Stands in for scikit-learn's class, in programs that have not imported scikit-learn."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn at the line that called into this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, category, stacklevel=level)


def warn_undefined(message: str) -> None:
    # A filter can name scikit-learn's class only once that is imported, so there is never a need to import it.
    warn(message, getattr(sys.modules.get("sklearn.exceptions"), "UndefinedMetricWarning", UndefinedMetricWarning))


def refusal(name: str, value: Any, expected: str) -> ParameterError:
    return ParameterError(f"{name} must be {expected}, not {shown(value)}")


def check_choice(name: str, value: Any, choices: tuple[str | None, ...]) -> None:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise refusal(name, value, f"one of {listed(choices)}")


def check_flag(name: str, value: Any) -> None:
    if not isinstance(value, (bool, np.bool_)):
        raise refusal(name, value, "True or False")


def check_pos_label(value: Any, optional: bool = True) -> None:
    if not ((optional and value is None) or isinstance(value, _LABEL)):
        raise refusal("pos_label", value, "a number, a boolean or text")


def is_sparse(value: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(value)


def check_array_like(name: str, value: Any) -> None:
    if is_sparse(value):
        raise ParameterError(f"{name} cannot be a sparse matrix here: pass {name}.toarray()")
    if np.isscalar(value) or not (hasattr(value, "__len__") or hasattr(value, "__array__")):
        raise refusal(name, value, "an array, a list or a column")


def check_rows(name: str, values: Any, rows: int) -> None:
    if values.shape[0] != rows:
        raise InputError(f"{name} has {values.shape[0]:,} rows and y_true has {rows:,}: they must pair up")
