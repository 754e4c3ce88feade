"""Parquet files. A part is one or more row groups, of which only the requested columns are decoded."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from .._base.arrow import is_text
from .._engine.threads import slices
from .batch import Part, Request, file_batches, part_for_each, rows_at_once, stored_columns
from .downloads import GAP_BYTES, REQUEST_BYTES, Fetch, joined
from .int96 import exact_unit, int96_columns
from .paths import JOINED_FILES, SIGNATURE_BYTES, File, is_remote, reading
from .virtual import virtual_file

if TYPE_CHECKING:
    from pyarrow.parquet import FileMetaData

_PART_ROWS = 1 << 20
"""Small row groups are read together, until they have this many rows or, from a store, fill a request."""
_GIANT_ROWS = 1 << 23
"""From this many rows on, the batches of one row group are shared among the threads."""

_LOCAL_BUFFER_BYTES = 1 << 20
_REMOTE_BUFFER_BYTES = 8 << 20
"""Each refill of a buffer is a request to the store."""

_SIGNATURES = (b"PAR1", b"PARE")
"""A file starts and ends with the first, or with the second if its footer is encrypted."""
_SEAM = b"PAR1PAR1"
"""The end of one file and the start of the next."""
_SEAM_SEARCH_BYTES = 8 << 20
_MOST_OVERHEAD = 1.25
"""Indexes and filters seldom make a file larger than this many times its row groups."""


class OpenFile(NamedTuple):
    """A file that is ready to be read. The last two fields are for a large Parquet file in a store."""

    handle: pa.NativeFile
    with_footer: pa.NativeFile | None = None
    """The same file, with its end at hand."""
    fetch: Fetch | None = None


class _Stretch(NamedTuple):
    """Some row groups that follow each other in a file."""

    row_groups: list[int]
    first_row: int
    rows: int
    byte_ranges: list[range]
    """Where the requested columns are, if they are to be fetched ahead."""


def is_parquet(head: bytes) -> bool:
    """Whether a file's first bytes are Parquet's. A header row may start with the same letters, but goes on as text."""
    if not head.startswith(_SIGNATURES):
        return False
    return any(byte < ord(" ") and byte not in b"\t\r\n" for byte in head)


def parquet_parts(opened: OpenFile, file: File, request: Request) -> Iterator[Part]:
    """The parts of an open Parquet file, or of the row groups of it that `file` names.

    From a store, a part's bytes are on their way from the moment that it is made.
    """
    handle, fetch = opened.handle, opened.fetch
    decoder = _Decoder(opened, file, request)
    wanted = file.row_groups or range(decoder.metadata.num_row_groups)
    if wanted.start == 0:  # Of the workers that share a file, one checks it.
        _refuse_joined(handle, decoder.metadata)
    for stretch in _stretches(decoder.metadata, wanted, decoder.range_finder() if fetch else lambda _: []):
        fetched = fetch(stretch.byte_ranges) if fetch else None
        # Nothing is decoded until a thread asks the part for its batches.
        part = partial(file_batches, decoder.read(stretch, fetched), file, request, stretch.first_row)
        if stretch.rows < _GIANT_ROWS:
            yield part
        else:
            yield from part_for_each(part())


def _stretches(metadata: FileMetaData, wanted: range, ranges_of: Callable[[int], list[range]]) -> Iterator[_Stretch]:
    """The wanted row groups, gathered until they are worth a thread's while."""
    first_row = sum(metadata.row_group(index).num_rows for index in range(wanted.start))
    row_groups = []
    byte_ranges = []
    rows = size = 0
    for index in wanted:
        row_groups.append(index)
        rows += metadata.row_group(index).num_rows
        for span in ranges_of(index):
            byte_ranges.append(span)
            size += len(span) + GAP_BYTES
        if rows >= _PART_ROWS or size >= REQUEST_BYTES or index == wanted[-1]:
            yield _Stretch(row_groups, first_row, rows, byte_ranges)
            first_row += rows
            row_groups = []
            byte_ranges = []
            rows = size = 0


class _Decoder:
    """Decodes the requested columns of one open file. Several threads may use it at once."""

    def __init__(self, opened: OpenFile, file: File, request: Request) -> None:
        import pyarrow.parquet as pq

        footer = pq.ParquetFile(opened.with_footer or opened.handle)
        schema = footer.schema_arrow
        self.metadata = footer.metadata
        self._handle = opened.handle
        self._size = opened.handle.size()
        self._file = file
        self._names = stored_columns(schema.names, file, request)
        types = {name: schema.field(name).type for name in self._names}
        self._text_columns = [name for name in types if is_text(types[name])]
        has_times = any(map(pa.types.is_timestamp, types.values()))
        self._int96_columns = int96_columns(self.metadata, schema, self._names) if has_times else []
        self._batch_rows = rows_at_once(types.values())

    def range_finder(self) -> Callable[[int], list[range]]:
        """A function that gives the bytes that the requested columns of a row group take.

        Asking the footer for a column would abort the process if it is damaged. So PyArrow is set to read a file of
        zeros, and its reads are noted: it takes every column before it fails to decode the first.
        """
        import pyarrow.parquet as pq

        reads = []

        def note_read(count: int, position: int) -> bytes:
            reads.append(range(position, position + count))
            return bytes(count)

        reader = pq.ParquetFile(virtual_file(self._size, note_read), metadata=self.metadata, pre_buffer=False)

        def ranges_of(row_group: int) -> list[range]:
            reads.clear()
            with suppress(OSError, pa.ArrowException):
                next(reader.iter_batches(1, [row_group], self._names, use_threads=False), None)
            return joined(reads)

        return ranges_of

    def read(self, stretch: _Stretch, fetched: pa.NativeFile | None) -> Iterator[pa.RecordBatch]:
        """The record batches of some row groups. `fetched` is the file again, with their bytes at hand."""
        # Text comes fastest as a dictionary, but that of a giant row group could grow too large.
        dictionaries = self._text_columns if stretch.rows < _GIANT_ROWS else []
        rows = 0
        try:
            for batch in self._decode(fetched, stretch.row_groups, dictionaries):
                rows += batch.num_rows
                yield batch
        except OSError as error:
            # PyArrow cannot build a dictionary from the delta encodings. Asking the footer for those beforehand would
            # abort the process if it is damaged. So start again without dictionaries, and skip what was handed out.
            if "DictAccumulator" not in str(error):
                raise
            handed_out = rows
            rows = 0
            for batch in self._decode(fetched, stretch.row_groups, dictionaries=[]):
                repeated = min(max(handed_out - rows, 0), batch.num_rows)
                yield batch.slice(repeated)
                rows += batch.num_rows
        if rows != stretch.rows:
            raise OSError("it does not hold the rows that its footer counts")

    def _decode(
        self, fetched: pa.NativeFile | None, row_groups: Sequence[int], dictionaries: Sequence[str]
    ) -> Iterator[pa.RecordBatch]:
        import pyarrow.parquet as pq

        makes_requests = fetched is None and is_remote(self._file)
        # A reader asks for the file's size, which would move a Python file under another thread's read.
        handle = virtual_file(self._size, self._handle.read_at) if makes_requests else fetched or self._handle
        time_unit = None
        if self._int96_columns:
            time_unit = exact_unit(handle, self._int96_columns, row_groups, self._file.name)
        # PyArrow's defaults read whole row groups ahead, and check no page checksums.
        reader = pq.ParquetFile(
            handle,
            metadata=self.metadata,
            read_dictionary=dictionaries,
            pre_buffer=False,
            buffer_size=_REMOTE_BUFFER_BYTES if makes_requests else _LOCAL_BUFFER_BYTES,
            page_checksum_verification=True,
            coerce_int96_timestamp_unit=time_unit,
        )
        yield from reader.iter_batches(self._batch_rows, row_groups, self._names, use_threads=False)


def _refuse_joined(handle: pa.NativeFile, metadata: FileMetaData) -> None:
    """Refuse files that were joined end to end, of which PyArrow would read one and say nothing of the rest.

    Only a file that is much larger than its footer accounts for is searched for a seam.
    """
    size = handle.size()
    accounted = sum(metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups))
    if size - metadata.serialized_size <= _MOST_OVERHEAD * accounted:
        return
    overlap = len(_SEAM) - 1
    for start in range(0, size, _SEAM_SEARCH_BYTES):
        chunk = handle.read_at(min(_SEAM_SEARCH_BYTES + overlap, size - start), start)
        if _SEAM in chunk:
            raise OSError(JOINED_FILES)


def _metadata(file: File) -> FileMetaData | None:
    """The footer of a Parquet file, and None for any other file."""
    if file.is_pipe:
        return None
    import pyarrow.parquet as pq

    with reading(file.name), file.system.open_input_file(file.path) as handle:
        return pq.read_metadata(handle) if is_parquet(handle.read(SIGNATURE_BYTES)) else None


def parquet_rows(file: File) -> int:
    """How many rows a Parquet file's footer counts, and 0 for any other file."""
    metadata = _metadata(file)
    return 0 if metadata is None else int(metadata.num_rows)


def split_file(file: File, size: int) -> list[File]:
    """A Parquet file as ranges of row groups of about `size` bytes. Any other file stays whole."""
    metadata = _metadata(file) if file.size > size else None
    if metadata is None or not metadata.num_row_groups:
        return [file]
    row_groups_at_once = max(metadata.num_row_groups * size // file.size, 1)
    spans = slices(metadata.num_row_groups, row_groups_at_once)
    return [replace(file, row_groups=range(span.start, span.stop)) for span in spans]
