"""The errors and warnings that users catch."""

import sys
import warnings


class InputError(ValueError):
    """Bad input or usage. The message names the cause and the way out."""


class ArgumentError(InputError, TypeError):
    """An argument that a function does not have, or one of the wrong type. Python itself would raise a TypeError."""


class UndefinedWarning(RuntimeWarning):
    """A metric is NaN because the data does not define it, or is infinite."""


class InfiniteLossWarning(UndefinedWarning):
    """The one such warning that the command shows, since its summary has no words of its own for it."""


def warn(message: str, category: type[Warning] = UndefinedWarning) -> None:
    """Give a warning that points at the line which called fastroc."""
    level = 1
    frame = sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("fastroc."):
        level += 1
        frame = frame.f_back
    warnings.warn(message, category, stacklevel=level)


def warn_no_auc(has_rows: bool) -> None:
    found = "there is only one class" if has_rows else "there are none"
    warn(f"the AUC is NaN: it needs both positive and negative rows, and {found}")
