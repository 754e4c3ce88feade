"""Prints lines and tables for people. Text from the data is never markup or a control sequence."""

import sys
from collections.abc import Container, Iterable, Sequence

import click

from .._base.text import number, printable

_UNLIMITED_WIDTH = 10_000
"""In a file or a pipe, no row of a table is folded."""


def say(text: str = "") -> None:
    click.echo(printable(text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], left: Container[int] = (0,)) -> None:
    """Print a table and an empty line. `left` has the positions of the columns that are aligned to the left."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(header))
    for position, title in enumerate(header):
        table.add_column(Text(printable(title)), justify="left" if position in left else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(number(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH).print(table)
    say()
