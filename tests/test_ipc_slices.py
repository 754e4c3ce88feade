"""An Arrow file's large batches are read in slices."""

import os
import sys
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from helpers import refused, run_python, sample

import fastroc
from fastroc._readers import batch, ipc
from fastroc._readers.batch import Request
from fastroc._readers.source import Source

ROWS = 203
VALUES = {
    pa.bool_(): lambda i: i % 3 == 0,
    pa.int8(): lambda i: i % 100,
    pa.float64(): float,
    pa.timestamp("us", "UTC"): int,
    pa.decimal128(9, 2): Decimal,
    pa.string(): lambda i: "é" * (i % 4),
    pa.large_binary(): lambda i: b"",
    pa.dictionary(pa.int16(), pa.string()): lambda i: str(i % 5),
    pa.uuid(): lambda i: bytes([i]) * 16,
    pa.list_(pa.bool_()): lambda i: [True, None, False][: i % 4],
    pa.large_list(pa.string()): lambda i: [str(i)] * (i % 3),
    pa.list_(pa.float32(), 3): lambda i: [i, 1, None],
    pa.struct({"size": pa.int32(), "values": pa.list_(pa.float64())}): lambda i: {"size": i, "values": [i] * (i % 3)},
}
NOT_SLICED = {pa.string_view(): lambda i: str(i) * 9, pa.null(): lambda i: None}


@pytest.fixture
def small_slices(monkeypatch):
    monkeypatch.setattr(ipc, "_LARGE_BATCH_BYTES", 0)
    monkeypatch.setattr(batch, "_BATCH_ROWS", 21)
    monkeypatch.setattr(batch, "_LIST_BATCH_ROWS", 21)


def write(path, table, compression=None, batches=1):
    with pa.ipc.new_file(path, table.schema, options=pa.ipc.IpcWriteOptions(compression=compression)) as writer:
        for _ in range(batches):
            writer.write_table(table)
    return path


def read(path, name, after_each=lambda: None):
    found = []

    def take(part, batches, threads):
        found.extend(one.columns[name] for one in batches)
        after_each()

    Source(path).read(take, Request((name,), ()), 10**6, 1, pytest.fail)
    return found


@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
@pytest.mark.parametrize("has_nulls", [False, True])
@pytest.mark.parametrize("kind", VALUES | NOT_SLICED, ids=str)
def test_slices_hold_the_batch(tmp_path, small_slices, kind, has_nulls, compression):
    values = [None if has_nulls and i % 7 == 2 else (VALUES | NOT_SLICED)[kind](i) for i in range(ROWS)]
    table = pa.table({"before": ["text"] * ROWS, "x": pa.array(values, kind), "after": np.arange(ROWS)})
    found = read(write(tmp_path / "a.arrow", table, compression, batches=2), "x")
    assert [value for array in found for value in array.to_pylist()] == table["x"].to_pylist() * 2
    assert max(map(len, found)) == (ROWS if compression or kind in NOT_SLICED else 21)


def test_an_error_names_its_row(tmp_path, small_slices):
    data = sample(ROWS)
    data["s"][150] = np.nan
    with refused("row 151 of", "a.arrow"):
        fastroc.roc_auc("y", "s", data=write(tmp_path / "a.arrow", pa.table(data)))


def test_a_file_that_is_cut_between_slices(tmp_path, small_slices):
    path = write(tmp_path / "a.arrow", pa.table(sample(ROWS)))
    with refused("a.arrow", "changed while it was read"):
        read(path, "w", lambda: os.truncate(path, 1000))


@pytest.mark.slow
def test_damage_is_refused_or_harmless(tmp_path, small_slices):
    table = pa.table({"y": ["no", "yes", None] * 8, "s": [[1.0, 2.0], [3.0], None] * 8})
    whole = write(tmp_path / "whole", table).read_bytes()
    refusals = 0
    for at in range(len(whole)):
        (tmp_path / "a").write_bytes(whole[:at] + bytes([whole[at] ^ (2, 0xFF)[at % 2]]) + whole[at + 1 :])
        try:
            fastroc.roc_auc("y", "s[0]", data=tmp_path / "a", missing="drop")
        except fastroc.InputError:
            refusals += 1
    assert refusals > 100


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak memory from /proc")
def test_memory_does_not_follow_the_batch(tmp_path):
    def peak_megabytes(rows):
        table = pa.table({"y": np.arange(rows) % 2, "s": np.arange(rows) % 100 / 100})
        code = """
            import re, sys, fastroc
            fastroc.roc_auc("y", "s", data=sys.argv[1], memory_limit="100MB")
            print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
        """
        return int(run_python(code, write(tmp_path / "a.arrow", table))) / 1000

    assert peak_megabytes(500_000) + 100 > peak_megabytes(16_000_000)  # The second file has 256 MB.
