"""Requests to a store overlap, are few, and run no further ahead than the memory limit allows."""

import io
import threading
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import refused, sample
from pyarrow import fs

import fastroc
from fastroc._readers.batch import Request
from fastroc._readers.paths import File, listed_file
from fastroc._readers.source import Source
from fastroc._readers.stores import StoreFolders

fsspec_local = pytest.importorskip("fsspec.implementations.local")


class Store(fsspec_local.LocalFileSystem):
    """Local files that pass for remote ones. Each opening and each read is a request."""

    cachable = False

    def __init__(self):
        super().__init__()
        self.reads = []
        self.waiting = self.most_waiting = 0
        self.delay = 0
        self.lock = threading.Lock()

    def wait(self):
        with self.lock:
            self.waiting += 1
            self.most_waiting = max(self.most_waiting, self.waiting)
        time.sleep(self.delay)
        with self.lock:
            self.waiting -= 1

    def open(self, path, mode):
        store = self

        class Object(io.FileIO):
            def read(self, count):
                store.reads.append(count)
                store.wait()
                return super().read(count)

            def __del__(self):
                self.close()

        self.wait()
        return Object(path)

    def files(self, folder) -> list[File]:
        folders = StoreFolders(fs.PyFileSystem(fs.FSSpecHandler(self)))
        return [listed_file(folders, path.as_posix(), path.name) for path in sorted(folder.iterdir())]


def write(folder, files, table, **options):
    for index in range(files):
        pq.write_table(table, folder / f"{index:02}.parquet", use_dictionary=False, compression="none", **options)


def auc(data, **options):
    return fastroc.roc_auc("y", "s", data=data, **options)


@pytest.mark.parametrize("rows", [100, 60_000])
def test_files_are_asked_for_at_once_even_by_one_thread(tmp_path, rows):
    write(tmp_path, 12, pa.table(sample(rows)))
    store = Store()
    store.delay = 0.05
    assert auc(store.files(tmp_path), threads=1) == auc(tmp_path)
    assert store.most_waiting >= 6
    assert len(store.reads) == (12 if rows == 100 else 24)  # A small file whole; a large one's footer and columns.


def test_row_groups_share_requests(tmp_path):
    write(tmp_path, 1, pa.table(sample(200_000)), row_group_size=2000)
    store = Store()
    assert auc(store.files(tmp_path)) == auc(tmp_path)
    assert len(store.reads) <= 5


def test_wide_columns_between_are_not_fetched(tmp_path):
    data = sample(200_000)
    write(tmp_path, 1, pa.table({"y": data["y"], "wide": [bytes(50)] * 200_000, "s": data["s"]}), row_group_size=20_000)
    store = Store()
    assert auc(store.files(tmp_path)) == auc(tmp_path)
    assert sum(store.reads) < 1_200_000


@pytest.mark.parametrize(("files", "rows"), [(1, 5_000_000), (50, 100_000)])
def test_reading_ahead_follows_the_limit(tmp_path, files, rows):
    write(tmp_path, files, pa.table({"s": np.arange(rows, dtype=float)}), row_group_size=100_000)

    def most_ahead(limit):
        store, decoded, ahead = Store(), [], []

        def take(part, batches, threads):
            time.sleep(0.2 if part == 0 else 0)  # Lets every request that was made be answered.
            ahead.append(sum(store.reads) - sum(decoded))
            decoded.extend(batch.columns["s"].nbytes for batch in batches)

        Source(store.files(tmp_path)).read(take, Request(("s",), ()), 10**6, 1, pytest.fail, limit)
        return max(ahead)

    assert most_ahead(40_000_000) < 12_000_000 < most_ahead(400_000_000)


def test_a_row_group_that_is_too_large_to_fetch_is_streamed(tmp_path):
    write(tmp_path, 1, pa.table(sample(3_000_000, dtype="float64")).select(["y", "s"]), row_group_size=3_000_000)
    assert auc(Store().files(tmp_path), memory_limit="60MB") == auc(tmp_path)


@pytest.mark.parametrize("rows", [100, 60_000])
def test_errors_come_in_the_order_of_the_files(tmp_path, rows):
    data = sample(rows)
    write(tmp_path, 6, pa.table(data))
    pq.write_table(pa.table(data).drop_columns("y"), tmp_path / "04.parquet", use_dictionary=False)
    (tmp_path / "05.parquet").write_bytes(bytes(20 * rows))
    with refused("04.parquet has no column"):
        auc(Store().files(tmp_path))
    data["s"][-1] = np.nan
    pq.write_table(pa.table(data), tmp_path / "02.parquet", use_dictionary=False)
    with refused(f"row {rows} of 02.parquet"):
        auc(Store().files(tmp_path))


@pytest.mark.parametrize("rows", [100, 60_000])
def test_a_file_that_changes_while_others_are_read(tmp_path, rows):
    write(tmp_path, 3, pa.table(sample(rows)))
    threads_before = threading.active_count()

    def take(part, batches, threads):
        (tmp_path / "02.parquet").write_bytes(b"PAR1")
        list(batches)

    with refused("02.parquet changed while it was read"):
        Source(Store().files(tmp_path)).read(take, Request(("s",), ()), 10**6, 1, pytest.fail)
    assert threading.active_count() <= threads_before


@pytest.mark.slow
def test_a_damaged_footer_never_ends_the_process(tmp_path, monkeypatch):
    monkeypatch.setattr("fastroc._readers.files._SMALL_FILE_BYTES", 0)
    write(tmp_path, 1, pa.table({"y": ["no", "yes"] * 5, "s": [[1.0, 2.0]] * 10}), store_schema=False)
    path = tmp_path / "00.parquet"
    whole, refusals = path.read_bytes(), 0
    for at in range(len(whole)):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ (2, 0x7F)[at % 2]]) + whole[at + 1 :])
        try:
            fastroc.roc_auc("y", "s[1]", data=Store().files(tmp_path))
        except fastroc.InputError:
            refusals += 1
    assert refusals > 100
