"""A stream of text as UTF-8 blocks of whole records that know their line numbers."""

import codecs
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ..._base.text import shown
from ...errors import InputError

BLOCK_BYTES = 4 << 20
LONGEST_RECORD = 64 << 20
LF, CR = b"\n\r"


@dataclass(frozen=True)
class Block:
    """Whole records. The last one has its line end too."""

    data: bytearray
    file: str
    first_line: int
    lines: int

    def place(self, line: int) -> str:
        """Where a line is, given its index in this block."""
        return f"line {self.first_line + line} of {self.file}"


def undecodable(what: str, encoding: str) -> InputError:
    return InputError(
        f"{what} is not {encoding} text: save the file as UTF-8, or name its encoding with encoding= (--encoding), "
        "such as cp1252 or utf-16"
    )


def line_ends(data: bytearray) -> NDArray[np.bool_]:
    """Which bytes end a line: LF, and CR where no LF follows."""
    codes = np.frombuffer(data, np.uint8)
    ends: NDArray[np.bool_] = codes == LF
    if CR in data:
        returns = codes == CR
        np.greater(returns[:-1], ends[1:], out=returns[:-1])
        ends |= returns
    return ends


def _count_lines(data: bytearray) -> int:
    step = 1 << 18  # Masks of this size stay in the cache. Each slice has one more byte, to see an LF after a CR.
    return sum(int(np.count_nonzero(line_ends(data[at : at + step + 1])[:step])) for at in range(0, len(data), step))


def whole_lines(data: bytearray) -> int:
    """How many leading bytes are whole lines. A final CR may be half of a CRLF, so it ends nothing yet."""
    end = data.rfind(LF) + 1
    return max(end, data.rfind(CR, end, -1) + 1)


class Text:
    """The part of a stream that has not been handed out yet."""

    def __init__(self, stream: Any, file: str, encoding: str) -> None:
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise InputError(
                f"{shown(encoding)} is not a known encoding: give encoding= (--encoding) a name such as cp1252"
            ) from None
        if codecs.lookup(encoding).name != "utf-8":
            native = stream if isinstance(stream, pa.NativeFile) else pa.PythonFile(stream, "r")
            stream = pa.transcoding_input_stream(native, encoding, "utf-8")
        self._stream, self._file, self._encoding = stream, file, encoding
        self._data, self._line, self._ended = bytearray(), 1, False

    def head(self) -> bytes:
        """The first block's worth of lines, which stay to be handed out."""
        end = self._fill(whole_lines)
        if self._ended and self._data.isspace():
            raise InputError(f"{self._file} is empty: check the step that wrote it")
        return bytes(self._data[:end])

    def take(self, size: int) -> Block:
        data, self._data = self._data, self._data[size:]
        del data[size:]
        block = Block(data, self._file, self._line, _count_lines(data))
        self._line += block.lines
        return block

    def blocks(self, whole_records: Callable[[bytearray], int]) -> Iterator[Block]:
        while end := self._fill(whole_records):
            yield self.take(end)

    def _fill(self, whole_records: Callable[[bytearray], int]) -> int:
        """Read on until a record is whole, and say where the whole ones end. Zero means that nothing is left."""
        size = BLOCK_BYTES
        while True:
            while len(self._data) < size and not self._ended:
                self._read()
            # PyArrow skips this mark at the start of any block, and must see the same first cell as we do.
            while self._data.startswith(codecs.BOM_UTF8):
                del self._data[:3]
            if (end := whole_records(self._data)) or (self._ended and not self._data):
                return end
            if self._ended or len(self._data) > LONGEST_RECORD:
                raise self._endless()
            size = len(self._data) + BLOCK_BYTES

    def _read(self) -> None:
        try:
            chunk = self._stream.read(BLOCK_BYTES)
        except UnicodeError:
            raise undecodable(self._file, self._encoding) from None
        self._ended = not chunk
        self._data += chunk if chunk or self._data.endswith(b"\n") else b"\n"

    def _endless(self) -> InputError:
        place, limit = f"line {self._line} of {self._file}", f"{LONGEST_RECORD >> 20} MB"
        if not whole_lines(self._data):
            return InputError(f"{place} is longer than the limit of {limit}: save the data with one row a line")
        start = self._data[:80].splitlines()[0].decode(errors="replace")
        return InputError(
            f"the row on {place} opens a quote that is not closed{'' if self._ended else f' within {limit}'} "
            f"({shown(start)}): close the quote or remove it"
        )
