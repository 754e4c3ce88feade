"""Cutting a stream of text into UTF-8 chunks of whole records that know their line numbers."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..._base.text import shown
from ...errors import InputError

CHUNK_BYTES = 4 << 20
"""How much is read at a time. Each thread holds about one chunk."""
LONGEST_RECORD = 64 << 20
"""Without a limit, an unclosed quote would take the rest of a file into memory."""
_COUNTING_BYTES = 1 << 18
"""Lines are counted this many bytes at a time, so that the masks stay in the processor's cache."""
_SHOWN_BYTES = 80
"""More of a row than a message has room for."""
_LF = ord("\n")
_CR = ord("\r")

Place = Callable[[int], str]
"""Says where a row of a chunk is, such as "line 5 of a.csv"."""
FindEnd = Callable[[bytearray], int]
"""Says how many leading bytes of some data are whole records."""


@dataclass(frozen=True)
class Chunk:
    """Some whole records of a file. The last one has its line end too."""

    data: bytearray
    file: str
    first_line: int
    line_count: int

    def place(self, line: int) -> str:
        """Where a line is, given its index in this chunk."""
        return f"line {self.first_line + line} of {self.file}"


def undecodable(what: str, encoding: str) -> InputError:
    """The error for bytes that are not text in the encoding. A NUL is a sign of that too, as UTF-16 is full of them."""
    return InputError(
        f"{what} is not {encoding} text: save the file as UTF-8, or name its encoding with encoding= (--encoding), "
        "such as cp1252 or utf-16"
    )


def line_ends(data: bytearray) -> NDArray[np.bool_]:
    """Which bytes end a line: LF, and CR where no LF follows."""
    codes = np.frombuffer(data, np.uint8)
    is_end: NDArray[np.bool_] = codes == _LF
    if _CR in data:
        is_return = codes == _CR
        np.greater(is_return[:-1], is_end[1:], out=is_return[:-1])  # "And not", without a temporary array.
        is_end |= is_return
    return is_end


def _count_lines(data: bytearray) -> int:
    count = 0
    for start in range(0, len(data), _COUNTING_BYTES):
        is_end = line_ends(data[start : start + _COUNTING_BYTES + 1])  # One more byte, to see an LF after a CR.
        count += int(np.count_nonzero(is_end[:_COUNTING_BYTES]))
    return count


def end_of_lines(data: bytearray) -> int:
    """How many leading bytes are whole lines. A final CR may be half of a CRLF, so it ends nothing yet."""
    after_last_lf = data.rfind(_LF) + 1
    after_last_cr = data.rfind(_CR, after_last_lf, -1) + 1
    return max(after_last_lf, after_last_cr)


class ChunkReader:
    """Hands out a binary stream in chunks, as UTF-8. `file` is its name in messages."""

    def __init__(self, stream: BinaryIO, file: str, encoding: str) -> None:
        self._stream = _as_utf8(stream, encoding)
        self._file = file
        self._encoding = encoding
        self._pending = bytearray()
        """What has been read and not yet handed out."""
        self._next_line = 1
        self._ended = False

    def head(self) -> bytes:
        """Look at the first chunk's worth of lines without handing them out. An empty file is refused."""
        end = self._fill(end_of_lines)
        if self._ended and self._pending.isspace():
            raise InputError(f"{self._file} is empty: check the step that wrote it")
        return bytes(self._pending[:end])

    def take(self, size: int) -> Chunk:
        """Hand out the next `size` bytes, which must have been read."""
        # The chunk keeps the buffer, so that only the short rest is copied.
        data = self._pending
        self._pending = data[size:]
        del data[size:]
        chunk = Chunk(data, self._file, self._next_line, _count_lines(data))
        self._next_line += chunk.line_count
        return chunk

    def chunks(self, find_end: FindEnd) -> Iterator[Chunk]:
        """Hand out the rest of the stream."""
        while end := self._fill(find_end):
            yield self.take(end)

    def _fill(self, find_end: FindEnd) -> int:
        """Read on until a record is whole, and say where the whole ones end. Zero means that nothing is left."""
        wanted_bytes = CHUNK_BYTES
        while True:
            while len(self._pending) < wanted_bytes and not self._ended:
                self._read()
            # PyArrow skips this mark at the start of any chunk, and must see the same first cell as we do.
            while self._pending.startswith(codecs.BOM_UTF8):
                del self._pending[: len(codecs.BOM_UTF8)]
            if self._ended and not self._pending:
                return 0
            if end := find_end(self._pending):
                return end
            if self._ended or len(self._pending) > LONGEST_RECORD:
                raise self._endless_record()
            wanted_bytes = len(self._pending) + CHUNK_BYTES

    def _read(self) -> None:
        """Read once. At the end of the stream, give the last line its line end."""
        try:
            data = self._stream.read(CHUNK_BYTES)
        except UnicodeError:
            raise undecodable(self._file, self._encoding) from None
        self._pending += data
        self._ended = not data
        if self._ended and not self._pending.endswith(b"\n"):
            self._pending += b"\n"

    def _endless_record(self) -> InputError:
        place = f"line {self._next_line} of {self._file}"
        limit = f"{LONGEST_RECORD >> 20} MB"
        if not end_of_lines(self._pending):
            return InputError(f"{place} is longer than the limit of {limit}: save the data with one row a line")
        first_line = self._pending[:_SHOWN_BYTES].splitlines()[0]
        within = "" if self._ended else f" within {limit}"
        return InputError(
            f"the row on {place} opens a quote that is not closed{within} "
            f"({shown_bytes(first_line)}): close the quote or remove it"
        )


def _as_utf8(stream: BinaryIO, encoding: str) -> BinaryIO:
    try:
        "".encode(encoding)  # Unlike `codecs.lookup`, this refuses codecs that are not for text, such as hex.
    except LookupError, ValueError:
        raise InputError(
            f"{shown(encoding)} is not a known encoding: give encoding= (--encoding) a name such as cp1252"
        ) from None
    if codecs.lookup(encoding).name == "utf-8":
        return stream
    arrow_stream = stream if isinstance(stream, pa.NativeFile) else pa.PythonFile(stream, "r")
    transcoded: BinaryIO = pa.transcoding_input_stream(arrow_stream, encoding, "utf-8")
    return transcoded


def shown_bytes(data: bytes | bytearray) -> str:
    """Bytes of a file as a message quotes them, even if they are not UTF-8."""
    return shown(data.decode(errors="replace"))
