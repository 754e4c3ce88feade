"""Where the records of delimited text start and end, by the quoting rules of PyArrow's parser.

A record is one line, or several if a quoted cell holds a line end. It is a row unless all its cells are empty.
PyArrow says nothing of lines, and lets a stray quote reach over any number of them.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .chunks import end_of_lines, line_ends

TAIL_BYTES = 1 << 14
"""How much of a chunk's end is searched for a byte that is surely outside quotes."""
_QUOTE = ord('"')

Indices = NDArray[np.intp]


class _Spans(NamedTuple):
    """The quoted stretches of some data. Each starts at its opening quote, and ends after its closing one."""

    starts: Indices
    ends: Indices


class Split(NamedTuple):
    """The cells of a record, and the byte at which the next record starts."""

    cells: list[str]
    end: int


def _is_among(codes: NDArray[np.uint8], members: bytes) -> NDArray[np.bool_]:
    """Like `np.isin`, and faster for a few members."""
    is_member = np.zeros(len(codes), bool)
    for member in members:
        is_member |= codes == member
    return is_member


def _quoted_spans(data: bytearray, separator: bytes) -> _Spans:
    """Find the quoted stretches. One that is never closed ends with the data.

    Quotes are taken in series of adjacent ones. A series of even length changes nothing. An odd series after a
    separator or a line end toggles: it opens a stretch or closes the open one. Any other odd series closes the open
    stretch or is mere text, so none is open after it.
    """
    codes = np.frombuffer(data, np.uint8)
    edges = np.flatnonzero(np.diff(codes == _QUOTE, prepend=False, append=False))
    starts = edges[0::2]
    ends = edges[1::2]
    is_odd = (ends - starts) % 2 == 1
    starts = starts[is_odd]
    ends = ends[is_odd]

    is_toggle = (starts == 0) | _is_among(codes[starts - 1], separator + b"\r\n")
    toggles = np.cumsum(is_toggle)
    toggles_at_last_reset = np.maximum.accumulate(np.where(is_toggle, 0, toggles))
    opens = (toggles - toggles_at_last_reset) % 2 == 1
    # Whichever odd series comes next closes the stretch.
    next_ends = np.append(ends, len(data))[1:]
    return _Spans(starts[opens], next_ends[opens])


def end_of_records(data: bytearray, separator: bytes) -> int:
    """How many leading bytes are whole records."""
    end = end_of_lines(data)
    if _QUOTE not in data:
        return end
    # No stretch is open after a lone quote that follows text, so what lies before one need not be looked at.
    lone_quote_after_text = re.compile(rb'[^%b"\r\n]"(?!")' % re.escape(separator))
    if match := lone_quote_after_text.search(data, max(0, end - TAIL_BYTES), end):
        tail = Records(data[match.start() : end], separator)
        if tail.end:
            return match.start() + tail.end
    return Records(data[:end], separator).end


class Records:
    """The records of some data. `records[i]` is the bytes of one, without its line end."""

    def __init__(self, data: bytearray, separator: bytes) -> None:
        self._data = data
        self._separator = separator
        self._line_ends = np.flatnonzero(line_ends(data))
        spans = _quoted_spans(data, separator)
        # A line ends its record if as many stretches have been closed before its end as have been opened.
        opened = np.searchsorted(spans.starts, self._line_ends)
        closed = np.searchsorted(spans.ends, self._line_ends, "right")
        last_lines = np.flatnonzero(opened == closed)
        self._bounds: Indices = np.append(0, self._line_ends[last_lines] + 1)
        """Record `i` is `data[bounds[i]:bounds[i + 1]]`."""
        self.lines: Indices = np.append(0, last_lines + 1)
        """Record `i` is on the lines from `lines[i]` up to `lines[i + 1]`."""
        self.multiline_quote_ends: Indices = spans.ends[closed[opened > closed]]
        """Where the quoted stretches that hold a line end are closed."""

    def __getitem__(self, record: int) -> bytes:
        return bytes(self._data[self._bounds[record] : self._bounds[record + 1]]).rstrip(b"\r\n")

    @property
    def end(self) -> int:
        """The byte after the last whole record."""
        return int(self._bounds[-1])

    def record_at(self, byte: int) -> int:
        """Which record a byte of the data is in."""
        return int(np.searchsorted(self._bounds, byte, "right")) - 1

    def filled(self) -> NDArray[np.bool_]:
        """Which records are rows, having a cell that is not empty."""
        codes = np.frombuffer(self._data, np.uint8)
        starts = self._bounds[:-1]
        is_content = ~_is_among(codes, self._separator + b'" \t\r\n')
        filled = np.logical_or.reduceat(is_content, starts)
        # Between quotes, a separator or a quote is content too.
        has_quote = np.logical_or.reduceat(codes == _QUOTE, starts)
        for record in np.flatnonzero(~filled & has_quote).tolist():
            cells = split_record(self[record], self._separator).cells
            filled[record] = any(cell.strip() for cell in cells)
        return filled

    def spanning_rows(self, width: int) -> Indices:
        """The records of several lines whose first and last lines each have the separators of a whole row."""
        multiline = np.flatnonzero(np.diff(self.lines) > 1)
        if not len(multiline):
            return multiline
        separators = np.flatnonzero(np.frombuffer(self._data, np.uint8) == ord(self._separator))
        separators_so_far = np.searchsorted(separators, self._line_ends)
        line_widths = np.diff(separators_so_far, prepend=0) + 1
        first_lines = self.lines[multiline]
        last_lines = self.lines[multiline + 1] - 1
        return np.compress((line_widths[first_lines] == width) & (line_widths[last_lines] == width), multiline)

    def joined(self, kept: NDArray[np.bool_]) -> bytes:
        """The data of the kept records alone."""
        is_kept_byte = np.repeat(kept, np.diff(self._bounds))
        return np.frombuffer(self._data, np.uint8)[is_kept_byte].tobytes()


@cache
def _cell_pattern(separator: bytes) -> re.Pattern[bytes]:
    """A regular expression for a cell, with three groups: its quoted text, its unquoted text, and what ends it."""
    quoted = rb'(?:"([^"]*(?:""[^"]*)*)"(?!"))?'
    unquoted = rb"([^%b\r\n]*)" % re.escape(separator)
    ending = rb"(\r\n|.|\Z)"
    return re.compile(quoted + unquoted + ending, re.DOTALL)


def split_record(data: bytes, separator: bytes, start: int = 0) -> Split:
    """Split the record that begins at `start`. This is for headers and messages; PyArrow reads the rows."""
    cells = []
    for match in _cell_pattern(separator).finditer(data, start):
        quoted, unquoted, ending = match.groups(default=b"")
        cell = quoted.replace(b'""', b'"') + unquoted
        cells.append(cell.decode(errors="replace"))
        if ending != separator:
            break
    return Split(cells, match.end())


def split_rows(data: bytes, separator: bytes, start: int) -> Iterator[list[str]]:
    """The trimmed cells of each record from `start` on, less the empty records."""
    while start < len(data):
        record = split_record(data, separator, start)
        cells = [cell.strip() for cell in record.cells]
        if any(cells):
            yield cells
        start = record.end
