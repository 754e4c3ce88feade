"""Values from users' data as text for people."""

import unicodedata
from collections.abc import Iterable
from itertools import islice
from typing import Any

from .uris import scrubbed


def shown(value: object) -> str:
    """A value from users' data, quoted, escaped and short enough for a message. A URI loses its secrets."""
    text = repr(scrubbed(value) if isinstance(value, str) and "://" in value else value)
    return text if len(text) <= 60 else f"{text[:56]}...{text[-1]}"


def listed(values: Iterable[object], most: int = 30) -> str:
    """The first few values, for a message."""
    first = [shown(value) for value in islice(values, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def printable(value: object) -> str:
    """A value as text in which no character controls the terminal or the direction of writing."""
    text = str(value)
    if text.isprintable():
        return text
    kept = "\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"  # Part of ordinary spelling in many scripts.
    return "".join(
        c if c.isprintable() or c in kept or unicodedata.category(c) == "Zs" else repr(c)[1:-1] for c in text
    )


def number(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return printable(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:,.0f}" if abs(value) >= 1e6 else f"{value:,.6g}"


def key_text(key: Any) -> str:
    """A group's key. Ids have no thousands separators."""
    return ", ".join(
        "(missing)" if part is None else printable(part) for part in (key if isinstance(key, tuple) else [key])
    )
