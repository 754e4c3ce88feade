"""A saved state's file: Arrow IPC, with a header in its metadata and a checksum. See docs/saved-states.md."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa

from .._base.arrow import to_arrow, to_table
from .._base.atomic import whole_file
from .._base.types import Array
from .._engine.block import ROWS, SQUARE, WEIGHT, Rows, full_masses
from .._engine.scale import Scale
from .._readers.arrow import from_arrow
from .._readers.files import HEAD, STATE_MARK
from .._readers.paths import File, reading
from .._rows.dropped import Dropped, Tally
from ..errors import InputError

VERSION = 2

_SCORE = "fastroc.score"
_POSITIVE = "fastroc.positive"
_WEIGHT = "fastroc.weight"
_SQUARED_WEIGHT = "fastroc.squared_weight"
_ROWS = "fastroc.rows"
_KEY = "fastroc.key"

_BLANK_CHECKSUM = b"0" * 64
_CHUNK_BYTES = 1 << 20


class SavedBatch(NamedTuple):
    """A batch of a file, which has either rows or counts of dropped rows."""

    keys: list[pa.Array]
    rows: Rows | None = None
    dropped: Array | None = None


class _Checksum(NamedTuple):
    position: int
    stated: bytes
    computed: bytes
    """The file's SHA-256, with zeros in place of the checksum."""


def _checksum(file: BinaryIO) -> _Checksum:
    head = file.read(HEAD)
    start = head.find(STATE_MARK) + len(STATE_MARK)
    stop = start + len(_BLANK_CHECKSUM)
    digest = hashlib.sha256(head[:start] + _BLANK_CHECKSUM + head[stop:])
    while chunk := file.read(_CHUNK_BYTES):
        digest.update(chunk)
    return _Checksum(start, head[start:stop], digest.hexdigest().encode())


def write_file(
    path: str | os.PathLike[str],
    header: dict[str, Any],
    scale: Scale | None,
    batches: Iterable[Rows],
    keys: Sequence[pa.Array],
    dropped: Dropped,
) -> None:
    """`keys` has an array for each key column, with the key of each group id."""
    weighted = header["weighted"]
    no_rows = Rows(
        scores=np.empty(0, np.float64 if scale is None else scale.dtype),
        labels=np.empty(0, bool),
        masses=np.empty((0, 1), np.float64 if weighted else np.int64),
        groups=np.empty(0, np.uint32),
    )
    # Arrow writes metadata last to first, so the checksum comes before a header of any length.
    metadata = {"fastroc": json.dumps({"version": VERSION, **header}), "checksum": STATE_MARK + _BLANK_CHECKSUM}
    schema = _table_of_rows(no_rows, weighted, keys).schema.with_metadata(metadata)
    with whole_file(path) as draft:
        with pa.ipc.new_file(str(draft), schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
            for rows in batches:
                writer.write_table(_table_of_rows(rows, weighted, keys))
            for tally in dropped.tallies:
                writer.write_table(_table_of_dropped(schema, tally, keys))
        with draft.open("rb+") as file:
            checksum = _checksum(file)
            assert checksum.stated == _BLANK_CHECKSUM
            file.seek(checksum.position)
            file.write(checksum.computed)


def _table_of_rows(rows: Rows, weighted: bool, keys: Sequence[pa.Array]) -> pa.Table:
    columns = {_SCORE: rows.scores, _POSITIVE: rows.labels}
    if rows.masses is None:
        columns[_ROWS] = np.ones(len(rows.scores), np.int64)
    elif weighted:
        masses = full_masses(rows.masses)
        columns[_WEIGHT] = masses[:, WEIGHT]
        columns[_SQUARED_WEIGHT] = masses[:, SQUARE]
        columns[_ROWS] = masses[:, ROWS].astype(np.int64)
    else:
        columns[_ROWS] = rows.masses[:, 0]
    if rows.groups is not None:
        columns |= _key_columns(rows.groups, keys)
    return to_table(columns)


def _table_of_dropped(schema: pa.Schema, tally: Tally, keys: Sequence[pa.Array]) -> pa.Table:
    """Dropped rows have a count and keys, and all else is null."""
    nulls = {field.name: pa.nulls(len(tally.counts), field.type) for field in schema}
    return to_table(nulls | {_ROWS: tally.counts} | _key_columns(tally.groups, keys))


def _key_columns(groups: Array, keys: Sequence[pa.Array]) -> dict[str, pa.Array]:
    return {f"{_KEY}{i}": column.take(to_arrow(groups)) for i, column in enumerate(keys)}


def read_file(file: File) -> tuple[dict[str, Any], Iterator[SavedBatch]]:
    """The header and the batches. Nothing is parsed until the checksum holds."""
    with reading(file.name):
        if file.is_pipe:
            raise OSError("a saved state must be a regular file")
        handle = file.system.open_input_file(file.path)
        checksum = _checksum(handle)
        if checksum.stated != checksum.computed:
            raise InputError(
                f"{file.name} is not a saved state, or is damaged: its checksum does not match. Save it again"
            )
        reader = pa.ipc.open_file(handle)
        header = json.loads(reader.schema.metadata[b"fastroc"])
    if header["version"] > VERSION:
        raise InputError(f"{file.name} has format version {header['version']}, which needs a newer fastroc: upgrade")
    return header, _batches(reader, header["weighted"], file.name)


def _batches(reader: pa.RecordBatchFileReader, weighted: bool, file_name: str) -> Iterator[SavedBatch]:
    with reading(file_name):
        for number in range(reader.num_record_batches):
            yield _saved_batch(reader.get_batch(number), weighted, file_name)


def _saved_batch(batch: pa.RecordBatch, weighted: bool, file_name: str) -> SavedBatch:
    def values(name: str) -> Any:
        return from_arrow(batch.column(name), file_name).values

    keys = [batch.column(name) for name in batch.schema.names if name.startswith(_KEY)]
    counts = values(_ROWS)
    if batch.column(_SCORE).null_count:
        return SavedBatch(keys, dropped=counts)
    has_ties = not (counts == 1).all()
    mass_columns = [values(_WEIGHT)] if weighted else []
    if has_ties:
        mass_columns += [values(_SQUARED_WEIGHT), counts] if weighted else [counts]
    masses = np.column_stack(mass_columns) if mass_columns else None
    return SavedBatch(keys, Rows(values(_SCORE), values(_POSITIVE), masses))
