"""Checks of single arguments."""

from collections.abc import Collection, Iterable
from math import inf
from numbers import Integral, Real
from typing import Any

from ..errors import ArgumentError, InputError
from .text import listed, shown


def choose(name: str, value: object, *choices: object) -> None:
    """Refuse a value that is not among some texts, or None."""
    if not isinstance(value, str | None) or value not in choices:
        raise InputError(f"{name} must be one of {listed(choices)}, not {shown(value)}")


def whole_number(name: str, value: Any, least: int, most: float) -> int:
    """The value as an int, if it is a whole number within the bounds."""
    if isinstance(value, bool) or not isinstance(value, int | Integral) or not least <= int(value) <= most:
        bounds = f"from {least:,} to {most:,}" if most < inf else f"of at least {least:,}"
        raise InputError(f"{name} must be a whole number {bounds}, not {shown(value)}")
    return int(value)


def check_share(name: str, value: Any) -> float:
    """The value as a float, if it is from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be from 0 to 1, not {shown(value)}")
    return float(value)


def check_level(level: Any) -> float:
    """A confidence level as a float."""
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {shown(level)}")
    return float(level)


def refuse_unknown_options(function: str, given: Iterable[str], known: Collection[str]) -> None:
    """For a function with `**options`, of which Python cannot say that it lacks one."""
    for name in given:
        if name not in known:
            from difflib import get_close_matches

            nearest = get_close_matches(name, known, 1)
            hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
            raise ArgumentError(
                f"{function}() has no option {shown(name)}{hint}: its options are {', '.join(sorted(known))}"
            )
