"""Tables for people. Text from the data is never markup or a control sequence."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

from .._base.text import number, printable


def say(text: str = "") -> None:
    click.echo(printable(text))


def rate(value: float, digits: int = 4) -> str:
    """A rate, with more digits where rounding would make it look perfect or nil."""
    if value != value:
        return "undefined"
    while digits < 12 and value not in (0, 1) and round(abs(value), digits) in (0, 1):
        digits += 1
    return f"{value:.{digits}f}"


def span(low: float, high: float, digits: int = 4) -> str:
    return "undefined" if low != low else f"{rate(low, digits)} to {rate(high, digits)}"


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]], left: Sequence[int] = (0,)) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(header))
    for i, name in enumerate(header):
        table.add_column(Text(printable(name)), justify="left" if i in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(number(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)
    say()
