"""Files joined end to end. Their libraries read one of them, and say nothing of the rest."""

import io
import lzma
import struct
from collections.abc import Iterator
from typing import Any

import pyarrow as pa

_CHUNK = 1 << 20
_JOINED = "it is several files joined end to end, which must be passed one by one"
_ARROW_SLACK = 128
"""Between an Arrow file's last batch and its footer are an end marker and padding. Any whole file is larger."""


class XzStreams(io.RawIOBase):
    """Every stream of an xz file. `lzma.LZMAFile` ends at padding, or at a later stream that is damaged."""

    def __init__(self, stream: Any) -> None:
        self._stream, self._decoder = stream, lzma.LZMADecompressor(lzma.FORMAT_XZ)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            if self._decoder.eof:
                data = self._decoder.unused_data.lstrip(b"\0")
                while not data:
                    if not (chunk := self._stream.read(_CHUNK)):
                        return 0
                    data = chunk.lstrip(b"\0")
                self._decoder = lzma.LZMADecompressor(lzma.FORMAT_XZ)
            elif not self._decoder.needs_input:
                data = b""
            elif not (data := self._stream.read(_CHUNK)):
                raise EOFError("it ends in the middle of an xz stream")
            try:
                text = self._decoder.decompress(data, len(buffer))
            except lzma.LZMAError as error:
                raise OSError(error) from None
            if text:
                buffer[: len(text)] = text
                return len(text)


def arrow_streams(stream: Any) -> Iterator[Any]:
    """The batches of every Arrow stream in a seekable Arrow file or a buffered Python one."""
    while stream.tell() < stream.size() if isinstance(stream, pa.NativeFile) else stream.peek(1):
        yield from pa.ipc.open_stream(stream)


def refuse_joined_arrow(handle: Any) -> None:
    """The last file's footer has offsets that lead into the first. Call it once Arrow has accepted the footer."""
    (length,) = struct.unpack("<i", handle.read_at(4, handle.size() - 10))
    start = handle.size() - 10 - length
    blocks = list(_arrow_blocks(handle.read_at(length, start)))
    schema_end = 16 + int.from_bytes(handle.read_at(4, 12), "little")
    if start - max((sum(block) for block in blocks), default=schema_end) > _ARROW_SLACK:
        raise OSError(_JOINED)


def _arrow_blocks(footer: bytes) -> Iterator[tuple[int, int, int]]:
    """Each batch's offset, header size and body size. PyArrow does not give them, so the flatbuffer is read here."""

    def number(kind: str, at: int) -> int:
        return int(struct.unpack_from(kind, footer, at)[0])

    table = number("<I", 0)
    slots = table - number("<i", table)
    for slot in 8, 10:  # Of the dictionaries, and of the record batches.
        if slot < number("<H", slots) and (offset := number("<H", slots + slot)):
            vector = table + offset + number("<I", table + offset)
            yield from struct.iter_unpack("<qi4xq", footer[vector + 4 : vector + 4 + 24 * number("<I", vector)])


def refuse_joined_parquet(handle: Any, metadata: Any) -> None:
    """The same for Parquet. A file much larger than its footer accounts for is searched for a seam."""
    counted = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
    if handle.size() - metadata.serialized_size > 1.25 * counted:
        for start in range(0, handle.size(), 8 * _CHUNK):
            if b"PAR1PAR1" in handle.read_at(min(8 * _CHUNK + 7, handle.size() - start), start):
                raise OSError(_JOINED)
