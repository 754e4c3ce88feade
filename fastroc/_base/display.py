"""How results show in a terminal and in a notebook. Text from the data stays text."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

from .text import number

MOST_ROWS = 12
"""In the table that a notebook shows."""


def html_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def line(cells: Sequence[Any], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(number(cell))}</{tag}>" for cell in cells) + "</tr>"

    head = line(header, "th") if header else ""
    body = "".join(line(row, "td") for row in rows)
    return f"<table><caption>{escape(caption)}</caption>{head}{body}</table>"


class Shown:
    """A result that shows itself as a list of names and values."""

    __slots__ = ()

    def shown_members(self) -> dict[str, Any]:
        """What its `repr` has."""
        raise NotImplementedError

    def __repr__(self) -> str:
        members = (
            f"{name}={value:.6g}" if isinstance(value, float) else f"{name}={value!r}"
            for name, value in self.shown_members().items()
        )
        return f"{type(self).__name__}({', '.join(members)})"

    def _repr_html_(self) -> str:
        return html_table(type(self).__name__, (), self.shown_members().items())
