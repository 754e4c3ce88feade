"""Saved states: an Arrow IPC file of scores and counts, with a header and a checksum. See docs/saved-states.md."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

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
from .._rows.dropped import Dropped
from ..errors import InputError

VERSION = 2
_BLANK = b"0" * 64
_MASSES = {"fastroc.weight": WEIGHT, "fastroc.squared_weight": SQUARE, "fastroc.rows": ROWS}


def _digest(handle: Any) -> tuple[int, bytes, bytes]:
    """Where the checksum is, what it says, and what it should say: the file's SHA-256 with zeros in its place."""
    head = handle.read(HEAD)
    at = head.find(STATE_MARK) + len(STATE_MARK)
    digest = hashlib.sha256(head[:at] + _BLANK + head[at + len(_BLANK) :])
    while chunk := handle.read(1 << 20):
        digest.update(chunk)
    return at, head[at : at + len(_BLANK)], digest.hexdigest().encode()


def _table(rows: Rows, weighted: bool, keys: Sequence[Any]) -> Any:
    columns = {"fastroc.score": rows.scores, "fastroc.positive": rows.labels}
    if weighted:
        assert rows.masses is not None
        masses = full_masses(rows.masses)
        columns |= {name: masses[:, i].astype(np.int64 if i == ROWS else np.float64) for name, i in _MASSES.items()}
    else:
        columns["fastroc.rows"] = np.ones(len(rows.scores), np.int64) if rows.masses is None else rows.masses[:, 0]
    if rows.groups is not None:
        columns |= _key_columns(rows.groups, keys)
    return to_table(columns)


def _dropped_table(schema: Any, groups: Array, counts: Array, keys: Sequence[Any]) -> Any:
    """Dropped rows have a count and keys, and all else is null."""
    columns = {field.name: pa.nulls(len(counts), field.type) for field in schema} | {"fastroc.rows": counts}
    return to_table(columns | _key_columns(groups, keys))


def _key_columns(groups: Array, keys: Sequence[Any]) -> dict[str, Any]:
    return {f"fastroc.key{i}": column.take(to_arrow(groups)) for i, column in enumerate(keys)}


def write_state(
    path: str | os.PathLike[str],
    header: dict[str, Any],
    scale: Scale | None,
    parts: Iterable[Rows],
    keys: Sequence[Any],
    dropped: Dropped,
) -> None:
    weighted = bool(header["weighted"])
    scores = None if scale is None else {"type": scale.kind, "decimals": scale.decimals}
    text = json.dumps({"version": VERSION, "scores": scores, **header})
    nothing = Rows(
        np.empty(0, scale.dtype if scale else "f8"),
        np.empty(0, bool),
        np.empty((0, 1), "f8" if weighted else "i8"),
        np.empty(0, "u4"),
    )
    # Arrow writes metadata last to first, so the checksum comes before a header of any length.
    metadata = {"fastroc": text, "checksum": STATE_MARK + _BLANK}
    schema = _table(nothing, weighted, keys).schema.with_metadata(metadata)
    with whole_file(path) as draft:
        with pa.ipc.new_file(str(draft), schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as writer:
            for rows in parts:
                writer.write_table(_table(rows, weighted, keys))
            for groups, counts in dropped.parts:
                writer.write_table(_dropped_table(schema, groups, counts, keys))
        with draft.open("rb+") as handle:
            at, blank, checksum = _digest(handle)
            assert blank == _BLANK
            handle.seek(at)
            handle.write(checksum)


def read_state(file: File) -> tuple[dict[str, Any], Iterator[tuple[Rows | Array, list[Any]]]]:
    """The header, and batches with the Arrow arrays of their keys. Nothing is parsed until the checksum holds.

    A batch is `Rows`, or the number of rows that were dropped for each key.
    """
    with reading(file.name):
        if file.system is None:
            raise OSError("a saved state must be a regular file")
        handle = file.system.open_input_file(file.path)
        _, stated, found = _digest(handle)
        if stated != found:
            raise InputError(
                f"{file.name} is not a saved state, or is damaged: its checksum does not match. Save it again"
            )
        reader = pa.ipc.open_file(handle)
        header = json.loads(reader.schema.metadata[b"fastroc"])
    if header["version"] > VERSION:
        raise InputError(f"{file.name} has format version {header['version']}, which needs a newer fastroc: upgrade")
    return header, _rows(reader, header["weighted"], file)


def _rows(reader: Any, weighted: bool, file: File) -> Iterator[tuple[Rows | Array, list[Any]]]:
    with reading(file.name):
        for batch in map(reader.get_batch, range(reader.num_record_batches)):
            keys = [batch.column(name) for name in batch.schema.names if name.startswith("fastroc.key")]
            if batch.column("fastroc.score").null_count:
                yield from_arrow(batch.column("fastroc.rows"), file.name).values, keys
                continue
            scores, labels, *masses = (
                from_arrow(column, file.name).values for column in batch.columns[: batch.num_columns - len(keys)]
            )
            single = (masses[-1] == 1).all()
            kept = masses[:1] if single and weighted else [] if single else masses
            yield Rows(scores, labels, np.column_stack(kept) if kept else None), keys
