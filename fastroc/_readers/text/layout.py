"""Finding the separator, the header and the decimal mark of a delimited file, from its first lines."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

from ..._base.text import shown
from ...errors import InputError
from ..batch import Request
from .chunks import shown_bytes, undecodable
from .names import loose, not_found, position_in_header, with_categories
from .numbers import NUMBER_LIKE, decimal_mark
from .records import split_record, split_rows

HEADER_LINES = 1000
"""How far down, below titles and notes, a header is looked for."""
SAMPLE_ROWS = 50
"""How many rows are looked at to learn the layout."""
SEPARATORS = (b"\t", b";", b"|", b",")
"""In the order of trial. The comma is last because it also splits the decimal commas of a file with another one."""

_DECLARED_SEPARATOR = re.compile(rb'(?i)"?sep=(?P<separator>[\t -!#-~])"?[,;\t ]*(?:\r\n?|\n)')
"""A first line such as "sep=;", which Excel understands."""
_LINE = re.compile(rb"[^\r\n]+")
_POSITION = re.compile("[1-9][0-9]{0,8}")


@dataclass(frozen=True)
class Layout:
    """How to read the rows of one file."""

    request: Request
    """The columns to read, with the optional ones that the file has."""
    separator: bytes
    width: int
    """How many cells a row has."""
    positions: Mapping[str, int]
    """Where each requested column is, counted from 0."""
    start: int
    """The byte at which the rows start."""
    mark: str | None = None
    """The decimal mark, if the first rows prove one."""

    @property
    def number_positions(self) -> list[int]:
        return [self.positions[name] for name in self.request.numbers]

    @property
    def label_name(self) -> str:
        """The label is the first column of a request."""
        return self.request.names[0]

    @property
    def label_position(self) -> int:
        return self.positions[self.label_name]

    def fits(self, cells: Sequence[str]) -> bool:
        """Whether there are as many cells as a row has, with numbers where a row has them."""
        if len(cells) != self.width:
            return False
        return all(NUMBER_LIKE.fullmatch(cells[position].strip(' "')) for position in self.number_positions)

    def is_row(self, line: bytes, labels: Container[str]) -> bool:
        """Whether a line, with its quotes taken as text, fits the table and has 0, 1 or one of these labels."""
        cells = line.decode(errors="replace").split(self.separator.decode())
        if not self.fits(cells):
            return False
        label = cells[self.label_position].strip(' "').casefold()
        return label in ("0", "1") or label in labels

    def sample(self, head: bytes) -> list[list[str]]:
        """The cells of the first rows."""
        return list(islice(split_rows(head, self.separator, self.start), SAMPLE_ROWS))


class _Likeness(NamedTuple):
    """How much a line looks like the header. The fields are compared in this order."""

    requested_names: int
    cells: int


def find_layout(head: bytes, file: str, request: Request, optional: Sequence[str] = ()) -> Layout:
    """Work out a file's layout from its first bytes. The `optional` categories are read if the header has them."""
    separators: Sequence[bytes] = SEPARATORS
    start = 0
    if declaration := _DECLARED_SEPARATOR.match(head):
        separators = [declaration["separator"]]
        start = declaration.end()
    if request.header:
        layout = _layout_with_header(head, start, separators, file, request, optional)
    else:
        layout = _layout_without_header(head, start, separators, file, request)
    rows = [row for row in layout.sample(head) if len(row) == layout.width]
    number_cells = (row[position] for row in rows for position in layout.number_positions)
    return replace(layout, mark=decimal_mark(number_cells))


def _layout_with_header(
    head: bytes, start: int, separators: Sequence[bytes], file: str, request: Request, optional: Sequence[str]
) -> Layout:
    """The header is the first line that holds all the requested names under some separator."""
    wanted = {loose(name) for name in request.names}
    nearest_cells: list[str] = []
    nearest = _Likeness(requested_names=0, cells=0)
    lines = _LINE.finditer(head, start)
    for line in islice(lines, HEADER_LINES):
        for separator in separators:
            cells, end = split_record(head, separator, line.start())
            present = {loose(cell) for cell in cells}
            if wanted <= present:
                request = with_categories(request, [name for name in optional if loose(name) in present])
                positions = {name: position_in_header(name, cells, file) for name in request.names}
                layout = Layout(request, separator, len(cells), positions, end)
                _refuse_skipped_rows(head, layout, file)
                return layout
            likeness = _Likeness(len(wanted & present), len(cells))
            if likeness > nearest:
                nearest = likeness
                nearest_cells = cells
    has_more_lines = next(lines, None) is not None
    if has_more_lines and not nearest.requested_names:
        file = f"the first {HEADER_LINES:,} lines of {file}"
    raise _no_header([cell.strip() for cell in nearest_cells], file, request)


def _refuse_skipped_rows(head: bytes, layout: Layout, file: str) -> None:
    """Refuse a row of data before the end of the header, which would be skipped as a title is.

    Sorting a file puts rows above its header, and stray quotes put rows inside it.
    """
    if NUMBER_LIKE.fullmatch(layout.label_name):
        return  # A header of numbers, as pandas writes for unnamed columns, looks like a row itself.
    label_cells = [row[layout.label_position] for row in layout.sample(head) if layout.fits(row)]
    labels = {cell.casefold() for cell in label_cells if loose(cell) not in ("", loose(layout.label_name))}
    for number, line in enumerate(head[: layout.start].splitlines(), 1):
        if layout.is_row(line, labels):
            raise InputError(
                f"there is a row of data above or inside the header, on line {number} of {file} "
                f"({shown_bytes(line)}): put the header first, and close any quote in it"
            )


def _no_header(nearest_cells: list[str], file: str, request: Request) -> InputError:
    """The error for a file without the requested names, with a hint from the line that looks most like a header."""
    present = {loose(cell) for cell in nearest_cells}
    name = next(name for name in request.names if loose(name) not in present)
    text = "".join(nearest_cells)
    if "\0" in text:
        return undecodable(file, request.encoding)
    message = not_found("column", name, nearest_cells, file)
    if "\N{REPLACEMENT CHARACTER}" in text:
        message += f". {undecodable('That header', request.encoding)}"
    elif name.isdecimal() or any(cell and NUMBER_LIKE.fullmatch(cell) for cell in nearest_cells):
        message += ". If it has no header, pass header=False (--no-header) and give positions, counted from 1"
    elif len(nearest_cells) == 1:
        message += ". Columns must be separated by commas, semicolons, tabs or pipes"
    return InputError(message)


def _layout_without_header(head: bytes, start: int, separators: Sequence[bytes], file: str, request: Request) -> Layout:
    """Without a header, the separator is the one under which most of the first rows fit."""

    def fitting_rows(layout: Layout) -> int:
        return sum(layout.fits(row) for row in layout.sample(head))

    for name in request.names:
        if not _POSITION.fullmatch(name):
            raise InputError(f"with header=False (--no-header) a column is a position from 1, not {shown(name)}")
    positions = {name: int(name) - 1 for name in request.names}
    last_column = max(positions.values()) + 1
    first_rows = {separator: next(split_rows(head, separator, start), []) for separator in separators}
    candidates = [
        Layout(request, separator, len(cells), positions, start)
        for separator, cells in first_rows.items()
        if len(cells) >= last_column
    ]
    if candidates:
        return max(candidates, key=fitting_rows)
    widest_row = max(first_rows.values(), key=len)
    if "\0" in "".join(widest_row):
        raise undecodable(file, request.encoding)
    raise InputError(
        f"there is no column {last_column} in {file}, whose first row has {len(widest_row)}: "
        "with header=False (--no-header) positions count from 1, and the file cannot have title rows"
    )
