"""The separator, the header and the decimal mark of a delimited file, from its first lines."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from ..._base.text import shown
from ...errors import InputError
from ..batch import Request
from .blocks import undecodable
from .names import loose, not_found, position
from .numbers import NUMBER_LIKE, decimal_mark
from .records import split, split_rows

HEADER_LINES = 1000
SAMPLE_ROWS = 50
# The comma is last because it also splits the decimal commas of a file that has another separator.
SEPARATORS = (b"\t", b";", b"|", b",")
_DECLARED = re.compile(rb'(?i)"?sep=([\t -!#-~])"?[,;\t ]*(?:\r\n?|\n)')
_LINE = re.compile(rb"[^\r\n]+")


@dataclass(frozen=True)
class Layout:
    request: Request
    separator: bytes
    width: int
    positions: Mapping[str, int]
    """Where each requested column is, counted from 0."""
    start: int
    """The byte at which the rows start."""
    mark: str | None = None
    """The decimal mark, if the first rows prove one."""

    @property
    def numbers(self) -> list[int]:
        return [self.positions[name] for name in self.request.numbers]

    @property
    def label(self) -> int:
        return self.positions[self.request.names[0]]

    def fits(self, cells: Sequence[str]) -> bool:
        """Whether these cells would make a row of the table."""
        return len(cells) == self.width and all(NUMBER_LIKE.fullmatch(cells[at].strip(' "')) for at in self.numbers)

    def is_row(self, line: bytes, labels: Container[str]) -> bool:
        """Whether a line, with its quotes taken as text, fits the table and has 0, 1 or one of these labels."""
        cells = line.decode(errors="replace").split(self.separator.decode())
        if not self.fits(cells):
            return False
        label = cells[self.label].strip(' "').casefold()
        return label in ("0", "1") or label in labels

    def sample(self, head: bytes) -> list[list[str]]:
        return list(islice(split_rows(head, self.separator, self.start), SAMPLE_ROWS))


def find_layout(head: bytes, file: str, request: Request, optional: Sequence[str] = ()) -> Layout:
    declared = _DECLARED.match(head)
    separators, start = ((declared[1],), declared.end()) if declared else (SEPARATORS, 0)
    if request.header:
        layout = _by_header(head, start, separators, file, request, optional)
    else:
        layout = _by_position(head, start, separators, file, request)
    cells = (row[at] for row in layout.sample(head) if len(row) == layout.width for at in layout.numbers)
    return replace(layout, mark=decimal_mark(cells))


def _by_header(
    head: bytes, start: int, separators: Sequence[bytes], file: str, request: Request, optional: Sequence[str]
) -> Layout:
    """The header is the first line that holds all the requested names under some separator."""
    wanted = {loose(name) for name in request.names}
    nearest: list[str] = []
    best = (0, 0)
    lines = _LINE.finditer(head, start)
    for line in islice(lines, HEADER_LINES):
        for separator in separators:
            cells, end = split(head, separator, line.start())
            found = len(wanted.intersection(map(loose, cells)))
            if found == len(wanted):
                present = (name for name in optional if loose(name) in map(loose, cells))
                request = replace(request, categories=(*request.categories, *present))
                positions = {name: position(name, cells, file) for name in request.names}
                layout = Layout(request, separator, len(cells), positions, end)
                _refuse_skipped_rows(head, layout, file)
                return layout
            if (found, len(cells)) > best:
                best, nearest = (found, len(cells)), cells
    if not best[0] and next(lines, None):
        file = f"the first {HEADER_LINES:,} lines of {file}"
    raise _no_header([cell.strip() for cell in nearest], file, request)


def _refuse_skipped_rows(head: bytes, layout: Layout, file: str) -> None:
    """Sorting a file puts rows above its header, like titles, and stray quotes put rows inside it."""
    cells = (row[layout.label] for row in layout.sample(head) if layout.fits(row))
    labels = {cell.casefold() for cell in cells if loose(cell) not in ("", loose(layout.request.names[0]))}
    for number, line in enumerate(head[: layout.start].splitlines(), 1):
        # A header of numbers, as pandas writes for unnamed columns, looks like a row itself.
        if layout.is_row(line, labels) and not NUMBER_LIKE.fullmatch(layout.request.names[0]):
            raise InputError(
                f"there is a row of data above or inside the header, on line {number} of {file} "
                f"({shown(line.decode(errors='replace'))}): put the header first, and close any quote in it"
            )


def _no_header(nearest: list[str], file: str, request: Request) -> InputError:
    present = set(map(loose, nearest))
    name = next(name for name in request.names if loose(name) not in present)
    text = "".join(nearest)
    if "\0" in text:
        return undecodable(file, request.encoding)
    message = not_found("column", name, nearest, file)
    if "\ufffd" in text:
        message += f". {undecodable('That header', request.encoding)}"
    elif name.isdecimal() or any(cell and NUMBER_LIKE.fullmatch(cell) for cell in nearest):
        message += ". If it has no header, pass header=False (--no-header) and give positions, counted from 1"
    elif len(nearest) == 1:
        message += ". Columns must be separated by commas, semicolons, tabs or pipes"
    return InputError(message)


def _by_position(head: bytes, start: int, separators: Sequence[bytes], file: str, request: Request) -> Layout:
    """Without a header, the separator is the one under which most of the first rows fit."""
    for name in request.names:
        if not re.fullmatch("[1-9][0-9]{0,8}", name):
            raise InputError(f"with header=False (--no-header) a column is a position from 1, not {shown(name)}")
    positions = {name: int(name) - 1 for name in request.names}
    firsts = {separator: next(split_rows(head, separator, start), []) for separator in separators}
    layouts = [Layout(request, separator, len(cells), positions, start) for separator, cells in firsts.items()]
    last = max(positions.values()) + 1
    if wide := [layout for layout in layouts if layout.width >= last]:
        return max(wide, key=lambda layout: sum(map(layout.fits, layout.sample(head))))
    cells = max(firsts.values(), key=len)
    if "\0" in "".join(cells):
        raise undecodable(file, request.encoding)
    raise InputError(
        f"there is no column {last} in {file}, whose first row has {len(cells)}: with header=False (--no-header) "
        "positions count from 1, and the file cannot have title rows"
    )
