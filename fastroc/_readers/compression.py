"""Compressed streams: recognised by their first bytes, since a pipe has no suffix, and read to their very end."""

import io
import lzma
from typing import TYPE_CHECKING

import pyarrow as pa

from .paths import SIGNATURE_BYTES

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_CODECS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "lz4": "lz4", "xz": "xz"}
"""The name of each codec, by the suffix that `filetype` knows it by."""
_BZIP2_DATA = b"1AY&"
"""What follows bzip2's signature and level. The signature is just "BZh", with which a header row could start."""
_CHUNK_BYTES = 1 << 20


def codec_of(head: bytes) -> str | None:
    """The codec of a stream that starts with these bytes, or None if it is not compressed."""
    import filetype  # type: ignore[import-untyped]

    signature = head[:SIGNATURE_BYTES]
    archive = filetype.archive_match(signature)
    if archive is None:
        return None
    codec = _CODECS.get(archive.extension)
    if codec == "bz2" and not signature.endswith(_BZIP2_DATA):
        return None
    return codec


def decompressed(stream: pa.NativeFile | io.BufferedReader, codec: str) -> io.BufferedReader:
    """The content of a compressed stream, or of several that were joined end to end."""
    if codec == "xz":  # PyArrow lacks it.
        return io.BufferedReader(_XzStreams(stream))
    return io.BufferedReader(pa.CompressedInputStream(stream, codec))


class _XzStreams(io.RawIOBase):
    """Every stream of an xz file. `lzma.LZMAFile` ends in silence at padding, or at a later stream that is damaged."""

    def __init__(self, stream: pa.NativeFile | io.BufferedReader) -> None:
        self._stream = stream
        self._decoder = lzma.LZMADecompressor(lzma.FORMAT_XZ)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer) -> int:
        target = memoryview(buffer)
        while True:
            compressed = b""
            if self._decoder.eof:
                compressed = self._after_padding()
                if not compressed:
                    return 0
                self._decoder = lzma.LZMADecompressor(lzma.FORMAT_XZ)
            elif self._decoder.needs_input:
                compressed = self._stream.read(_CHUNK_BYTES)
                if not compressed:
                    raise EOFError("it ends in the middle of an xz stream")
            try:
                content = self._decoder.decompress(compressed, len(target))
            except lzma.LZMAError as error:
                raise OSError(error) from None
            if content:
                target[: len(content)] = content
                return len(content)

    def _after_padding(self) -> bytes:
        """The first bytes of the next stream, after any zeros, or none at the end of the file."""
        start = self._decoder.unused_data.lstrip(b"\0")
        while not start:
            chunk = self._stream.read(_CHUNK_BYTES)
            if not chunk:
                break
            start = chunk.lstrip(b"\0")
        return start
