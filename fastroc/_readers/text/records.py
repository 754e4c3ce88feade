"""Where the records of delimited text start and end, by the quoting rules of PyArrow's parser.

PyArrow says nothing of lines, and lets a stray quote run over any number of them.
"""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from .blocks import line_ends, whole_lines

QUOTE = ord('"')
TAIL_BYTES = 1 << 14
Offsets = NDArray[np.intp]


def _among(codes: NDArray[np.uint8], members: bytes) -> NDArray[np.bool_]:
    found = np.zeros(len(codes), bool)
    for member in members:
        found |= codes == member
    return found


def quoted_spans(data: bytearray, separator: bytes) -> tuple[Offsets, Offsets]:
    """Where each quoted stretch starts and ends. One that is never closed ends with the data.

    A run of quotes of even length changes nothing. An odd run after a separator or a line end opens a stretch or
    closes the open one. Any other odd run closes the open stretch or is plain text, so none is open after it.
    """
    codes = np.frombuffer(data, np.uint8)
    edges = np.flatnonzero(np.diff(codes == QUOTE, prepend=False, append=False)).reshape(-1, 2)
    starts, ends = edges[(edges[:, 1] - edges[:, 0]) % 2 == 1].T
    toggles = (starts == 0) | _among(codes[starts - 1], separator + b"\r\n")
    count = np.cumsum(toggles)
    opens = (count - np.maximum.accumulate(np.where(toggles, 0, count))) % 2 == 1
    return starts[opens], np.append(ends, len(data))[1:][opens]


def whole_records(data: bytearray, separator: bytes) -> int:
    """How many leading bytes are whole records."""
    end = whole_lines(data)
    if QUOTE not in data:
        return end
    # No stretch is open after a lone quote that follows text, so what lies before one need not be looked at.
    lone = re.compile(rb'[^%b"\r\n]"(?!")' % re.escape(separator)).search(data, max(0, end - TAIL_BYTES), end)
    if lone and (size := Records(data[lone.start() : end], separator).bounds[-1]):
        return lone.start() + int(size)
    return int(Records(data[:end], separator).bounds[-1])


class Records:
    """Record `i` is `data[bounds[i]:bounds[i + 1]]`, and is on the lines from `lines[i]` up to `lines[i + 1]`."""

    def __init__(self, data: bytearray, separator: bytes) -> None:
        self._data, self._separator = data, separator
        self._line_ends = ends = np.flatnonzero(line_ends(data))
        opens, closes = quoted_spans(data, separator)
        opened, closed = np.searchsorted(opens, ends), np.searchsorted(closes, ends, "right")
        unquoted = np.flatnonzero(opened == closed)
        self.bounds: Offsets = np.append(0, ends[unquoted] + 1)
        self.lines: Offsets = np.append(0, unquoted + 1)
        self.long_quote_ends: Offsets = closes[closed[opened > closed]]
        """Where the quoted stretches that hold a line end are closed."""

    def __getitem__(self, record: int) -> bytes:
        return bytes(self._data[self.bounds[record] : self.bounds[record + 1]]).rstrip(b"\r\n")

    def filled(self) -> NDArray[np.bool_]:
        """Which records are rows, having a cell that is not empty."""
        codes, starts = np.frombuffer(self._data, np.uint8), self.bounds[:-1]
        filled = np.logical_or.reduceat(~_among(codes, self._separator + b'" \t\r\n'), starts)
        for record in np.flatnonzero(~filled & np.logical_or.reduceat(codes == QUOTE, starts)).tolist():
            filled[record] = any(cell.strip() for cell in split(self[record], self._separator)[0])
        return filled

    def spanning(self, width: int) -> Offsets:
        """The records of several lines whose first and last lines each have the separators of a whole row."""
        long = np.flatnonzero(np.diff(self.lines) > 1)
        if not len(long):
            return long
        separators = np.flatnonzero(np.frombuffer(self._data, np.uint8) == ord(self._separator))
        cells = np.diff(np.searchsorted(separators, self._line_ends), prepend=0) + 1
        return np.compress((cells[self.lines[long]] == width) & (cells[self.lines[long + 1] - 1] == width), long)

    def only(self, kept: NDArray[np.bool_]) -> bytes:
        return np.frombuffer(self._data, np.uint8)[np.repeat(kept, np.diff(self.bounds))].tobytes()


@cache
def _cell(separator: bytes) -> re.Pattern[bytes]:
    return re.compile(rb'(?:"([^"]*(?:""[^"]*)*)"(?!"))?([^%b\r\n]*)(\r\n|.|\Z)' % re.escape(separator), re.DOTALL)


def split(data: bytes, separator: bytes, start: int = 0) -> tuple[list[str], int]:
    """The cells of one record, and where the next starts. This is for headers and messages; PyArrow reads the rows."""
    cells = []
    for match in _cell(separator).finditer(data, start):
        quoted, plain, end = match.groups(b"")
        cells.append((quoted.replace(b'""', b'"') + plain).decode(errors="replace"))
        if end != separator:
            break
    return cells, match.end()


def split_rows(data: bytes, separator: bytes, start: int) -> Iterator[list[str]]:
    """The trimmed cells of each record from `start` on, less the empty records."""
    while start < len(data):
        cells, start = split(data, separator, start)
        if any(cells := [cell.strip() for cell in cells]):
            yield cells
