"""Checks of single arguments."""

from numbers import Integral, Real
from typing import Any

from ..errors import InputError
from .text import listed, shown


def choose(name: str, value: object, *choices: object) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise InputError(f"{name} must be one of {listed(choices)}, not {shown(value)}")


def whole_number(name: str, value: Any, least: int, most: float) -> int:
    if isinstance(value, bool) or not isinstance(value, int | Integral) or not least <= int(value) <= most:
        bounds = f"from {least:,} to {most:,}" if most < float("inf") else f"of at least {least:,}"
        raise InputError(f"{name} must be a whole number {bounds}, not {shown(value)}")
    return int(value)


def check_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(f"level must be between 0 and 1, such as 0.95, not {shown(level)}")
    return float(level)
