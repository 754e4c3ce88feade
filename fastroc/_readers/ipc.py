"""Arrow IPC, in its two forms: a file, which ends in a footer (Feather), and a stream, which has none."""

import io
import struct
from collections.abc import Iterable, Iterator

import pyarrow as pa

from .batch import Part, Request, file_batches, part_for_each, stored_columns
from .ipc_slices import BatchSlicer
from .paths import JOINED_FILES, File, is_remote

_FILE_SIGNATURE = b"ARROW1\0\0"
_MESSAGE_MARK = b"\xff\xff\xff\xff"
"""Every message starts with this and then with its length. The first message is the schema."""
_LENGTH_BYTES = 4
_TRAILER_BYTES = _LENGTH_BYTES + len(b"ARROW1")
"""After the footer come its length and the signature again."""
_MOST_SLACK_BYTES = 128
"""Between a file's last batch and its footer are an end marker and padding. Any whole file is larger."""
_LARGE_BATCH_BYTES = 16 << 20
"""A larger batch of a local file is read in slices. From a store, each slice of each column would be a request."""

# The footer is a flatbuffer, whose vtable has at these places the offsets of two lists of messages.
_DICTIONARIES_SLOT = 8
_RECORD_BATCHES_SLOT = 10
_MESSAGE_ENTRY = struct.Struct("<qi4xq")
"""An entry in such a list: where a message starts, the size of its header, and the size of its body."""


def is_arrow_file(head: bytes) -> bool:
    return head.startswith(_FILE_SIGNATURE)


def is_arrow_stream(head: bytes) -> bool:
    return head.startswith(_MESSAGE_MARK)


def arrow_file_parts(handle: pa.NativeFile, file: File, request: Request) -> Iterator[Part]:
    """A part for each record batch of an open Arrow file, or for each slice of a large one."""
    schema = pa.ipc.open_file(handle).schema
    footer_end = handle.size() - _TRAILER_BYTES
    footer_bytes = _length_at(handle, footer_end)
    footer = handle.read_at(footer_bytes, footer_end - footer_bytes)
    _refuse_joined(handle, footer)
    names = stored_columns(schema.names, file, request)
    fields = [schema.get_field_index(name) for name in names]
    reader = pa.ipc.open_file(handle, options=pa.ipc.IpcReadOptions(included_fields=fields, use_threads=False))

    def record_batches() -> Iterator[pa.RecordBatch]:
        slicer = None
        for index, body in enumerate(_bodies(footer, _RECORD_BATCHES_SLOT)):
            slices = None
            if not is_remote(file) and body.stop - body.start > _LARGE_BATCH_BYTES:
                slicer = slicer or BatchSlicer(handle, names)
                slices = slicer.slices(index, body)
            yield from slices or [reader.get_batch(index)]

    return part_for_each(file_batches(_validated(record_batches()), file, request))


def arrow_stream_parts(stream: pa.NativeFile | io.BufferedReader, file: File, request: Request) -> Iterator[Part]:
    """A part for each record batch of an Arrow stream, or of several that were joined end to end."""
    return part_for_each(file_batches(_validated(_all_streams(stream)), file, request))


def _all_streams(stream: pa.NativeFile | io.BufferedReader) -> Iterator[pa.RecordBatch]:
    """The record batches up to the last byte. PyArrow's reader stops at the first end marker, whatever follows."""
    while _has_more(stream):
        yield from pa.ipc.open_stream(stream)


def _has_more(stream: pa.NativeFile | io.BufferedReader) -> bool:
    if isinstance(stream, pa.NativeFile):
        return bool(stream.tell() < stream.size())
    return bool(stream.peek(1))


def _validated(record_batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Check each batch. PyArrow takes them from disk unchecked, and damaged offsets would lead outside the buffers."""
    for record_batch in record_batches:
        record_batch.validate(full=True)
        yield record_batch


def _refuse_joined(handle: pa.NativeFile, footer: bytes) -> None:
    """Refuse Arrow files that were joined end to end. Call it once PyArrow has accepted the footer.

    The last file's footer has offsets that lead into the first, so its messages end long before the footer starts.
    """
    footer_start = handle.size() - _TRAILER_BYTES - len(footer)
    schema_length_at = len(_FILE_SIGNATURE) + len(_MESSAGE_MARK)
    schema_end = schema_length_at + _LENGTH_BYTES + _length_at(handle, schema_length_at)
    bodies = *_bodies(footer, _DICTIONARIES_SLOT), *_bodies(footer, _RECORD_BATCHES_SLOT)
    last_end = max((body.stop for body in bodies), default=schema_end)
    if footer_start - last_end > _MOST_SLACK_BYTES:
        raise OSError(JOINED_FILES)


def _length_at(handle: pa.NativeFile, position: int) -> int:
    return int.from_bytes(handle.read_at(_LENGTH_BYTES, position), "little")


def _bodies(footer: bytes, slot: int) -> Iterator[range]:
    """Where the body of each message of a list is in the file. PyArrow does not say, so the flatbuffer is read here."""

    def number_at(position: int, code: str) -> int:
        return int(struct.unpack_from(code, footer, position)[0])

    table = number_at(0, "<I")
    vtable = table - number_at(table, "<i")
    vtable_bytes = number_at(vtable, "<H")
    field_offset = number_at(vtable + slot, "<H") if slot < vtable_bytes else 0
    if not field_offset:  # The writer left this list out.
        return
    field = table + field_offset
    vector = field + number_at(field, "<I")
    entries_start = vector + _LENGTH_BYTES
    entries_end = entries_start + _MESSAGE_ENTRY.size * number_at(vector, "<I")
    for start, header_bytes, body_bytes in _MESSAGE_ENTRY.iter_unpack(footer[entries_start:entries_end]):
        yield range(start + header_bytes, start + header_bytes + body_bytes)
