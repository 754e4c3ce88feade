"""All the rows, of one version and of one run, or an error: readers, joined and changing files, and lazy objects."""

import bz2
import gc
import gzip
import lzma
import os
import subprocess
import weakref
from datetime import datetime
from functools import partial

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from helpers import python, refused
from sample_files import AUC, CSV, DATA, FORMATS, TABLE, arrow_bytes, auc, write, written

import fastroc
from fastroc._readers.batch import Request
from fastroc._readers.source import Source

GAP = pa.table({"y": [True, *DATA["y"]], "s": [None, *DATA["s"]]})


class Capsule:
    def __init__(self, source):
        self.source = source

    def __arrow_c_stream__(self, requested_schema=None):
        return self.source.__arrow_c_stream__()


class Holder:
    def __init__(self, iterator):
        self.iterator = iterator

    def __iter__(self):
        return self.iterator


class Restarting:
    def __iter__(self):
        self.batches = iter(TABLE.to_batches(500))
        return self

    def __next__(self):
        return next(self.batches)


ONE_PASS = {
    "reader": lambda: GAP.to_reader(500),
    "one batch": lambda: GAP.to_reader(),
    "generator": lambda: (batch for batch in GAP.to_batches(500)),
    "iterator": lambda: iter(GAP.to_batches(500)),
    "map": lambda: map(pa.RecordBatch.to_pandas, GAP.to_batches(500)),
    "readers": lambda: [GAP[:9].to_reader(), GAP[9:].to_reader()],
    "capsule": lambda: Capsule(GAP.to_reader(500)),
    "holder": lambda: Holder(iter(GAP.to_batches(500))),
}


@pytest.mark.parametrize("kind", ONE_PASS)
def test_a_source_that_was_partly_read_is_refused(kind):
    data = ONE_PASS[kind]()
    with refused("missing='drop'", "" if kind in ("capsule", "holder") else "make it anew"):
        fastroc.Accumulator().update("y", "s", data=data)
    for _ in range(2):
        with refused("partly read", "anew"):
            fastroc.Accumulator(missing="drop").update("y", "s", data=data)
    assert auc(ONE_PASS[kind](), missing="drop") == AUC


@pytest.mark.parametrize("data", [GAP.to_batches(500), Capsule(GAP), Capsule(GAP.to_batches()[0]), ds.dataset(GAP)])
def test_a_source_that_starts_again_may_be_retried(data):
    with refused("missing='drop'") as error:
        auc(data)
    assert "anew" not in str(error.value)
    assert auc(data, missing="drop") == auc(data, missing="drop") == AUC


def test_an_iterator_that_restarts_gives_each_batch_once():
    data = Restarting()
    assert [fastroc.evaluate("y", "s", data=data).rows for _ in range(2)] == [len(TABLE)] * 2


def test_a_wrong_name_leaves_a_reader_whole():
    reader = TABLE.to_reader(500)
    with refused("'ss'"):
        auc(reader, "ss")
    assert auc(reader) == AUC


def test_iterators_of_values_and_paths_are_not_taken_for_empty(tmp_path):
    write(tmp_path / "a.parquet", GAP)
    values = iter([0, 1, 1]), (score for score in [1, 2, None])
    for arguments, data in (values, None), (("y", "s"), tmp_path.glob("*")):
        with refused("missing='drop'", "anew"):
            fastroc.Accumulator().update(*arguments, data=data)
        with refused("no rows left", "anew"):
            fastroc.Accumulator(missing="drop").update(*arguments, data=data)


def test_a_source_is_not_kept_alive():
    batch = GAP.to_pandas()
    data, alive = iter([batch, batch]), weakref.ref(batch)
    with refused("missing"):
        auc(data)
    del data, batch
    auc(iter([TABLE]))
    gc.collect()
    auc(iter([TABLE]))
    assert alive() is None


@pytest.mark.slow
def test_standard_input_is_not_read_on():
    code = """
        import fastroc
        for missing in "raise", "drop":
            try:
                print(fastroc.evaluate("y", "s", data="-", missing=missing, threads=1).rows)
            except fastroc.InputError as error:
                print(error)
    """
    lines = '{"y":0,"s":NaN}\n' + '{"y":0,"s":1.0}\n{"y":1,"s":2.0}\n' * 400_000
    assert "partly read" in subprocess.run(python(code), input=lines, capture_output=True, text=True).stdout


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_arrow_streams_joined_end_to_end(tmp_path, pack):
    halves = TABLE[:1000], TABLE[:0], TABLE[1000:].select(["s", "y"])
    joined = b"".join(arrow_bytes(pa.ipc.new_stream, half) for half in halves)
    (tmp_path / "a").write_bytes(pack(joined))
    assert auc(tmp_path) == AUC
    (tmp_path / "a").write_bytes(pack(joined + CSV))
    with refused("cannot read"):
        auc(tmp_path)


@pytest.mark.parametrize(
    "encode",
    [partial(arrow_bytes, pa.ipc.new_file), partial(written, pq.write_table, use_dictionary=False, compression="none")],
)
def test_files_with_footers_cannot_be_joined(tmp_path, encode):
    (tmp_path / "a").write_bytes(encode(table=TABLE[:1500]) + encode(table=TABLE[1500:]))
    with refused("joined", "one by one"):
        auc(tmp_path)


HEAD, TAIL = CSV[: (CUT := CSV.index(b"\n", 9000) + 1)], CSV[CUT:]


@pytest.mark.parametrize("padding", [0, 4, 1 << 21])
def test_padded_xz(tmp_path, padding):
    (tmp_path / "a").write_bytes(b"".join(lzma.compress(part) + bytes(padding) for part in (HEAD, b"", TAIL)))
    assert auc(tmp_path) == AUC


@pytest.mark.parametrize(
    "pack",
    [
        lzma.compress,
        gzip.compress,
        bz2.compress,
        *(partial(pa.compress, codec=c, asbytes=True) for c in ("zstd", "lz4")),
    ],
)
def test_nothing_after_a_compressed_stream_is_ignored(tmp_path, pack):
    (tmp_path / "a").write_bytes(pack(HEAD) + pack(TAIL))
    assert auc(tmp_path) == AUC
    for rest in TAIL, b"?" + pack(TAIL)[1:], pack(TAIL)[:3], bytes(4) + TAIL:
        (tmp_path / "a").write_bytes(pack(HEAD) + rest)
        with refused("cannot read"):
            auc(tmp_path)


def rewrite(path):
    path.write_bytes(path.read_bytes())


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.arrows", "a.csv.gz"])
@pytest.mark.parametrize("change", [rewrite, lambda path: os.truncate(path, CUT)])
def test_a_file_that_changes_during_the_read(tmp_path, name, change):
    def change_after_each_batch(part, batches, threads):
        for _ in batches:
            change(path)

    (path := tmp_path / name).write_bytes(FORMATS[name])
    for data in path, *([ds.dataset(path), ds.dataset(path).scanner()] if name == "a.parquet" else []):
        path.write_bytes(FORMATS[name])
        os.utime(path, (0, 0))
        with refused(name, "changed while it was read"):
            Source(data).read(change_after_each_batch, Request(("s",), ("y",)), 10**6, 1, pytest.fail)


def int96(path, times):
    table = {
        "y": [0, 1] * len(times),
        "s": [1, 2] * len(times),
        "t": pa.array(times).take(np.arange(len(times)).repeat(2)),
    }
    write(path, table, use_deprecated_int96_timestamps=True, store_schema=False)


@pytest.mark.parametrize("source", [str, ds.dataset])
def test_int96_times_do_not_wrap(tmp_path, source):
    times = [datetime(1, 1, 1), datetime(2027, 1, 1, microsecond=1), datetime(9999, 12, 31)]
    int96(tmp_path / "a.parquet", [times[1], None])
    int96(tmp_path / "b.parquet", times)
    assert list(fastroc.evaluate("y", "s", data=source(tmp_path), by="t", threads=1)) == [*times, None]
    with refused("b.parquet", "pass the dataset"):
        fastroc.evaluate("y", "s", data=ds.dataset(tmp_path).scanner(), by="t")


@pytest.mark.parametrize("source", [str, ds.dataset, lambda path: ds.dataset(path).scanner()])
def test_int96_times_keep_their_nanoseconds(tmp_path, source):
    int96(tmp_path / "a.parquet", np.array([1, 2], "M8[ns]"))
    assert len(fastroc.evaluate("y", "s", data=source(tmp_path), by="t")) == 2


@pytest.mark.parametrize("columns", [None, {"y": ds.field("y"), "s": ds.field("p")}])
def test_a_scanner_never_narrows_scores(tmp_path, columns):
    name = "p" if columns else "s"
    write(tmp_path / "a.parquet", {"y": [0], name: np.array([1], "f4")})
    write(tmp_path / "b.parquet", {"y": [1], name: [1 + 1e-12]})
    with refused("b.parquet", "pass the dataset"):
        auc(ds.dataset(tmp_path).scanner(columns=columns))
    assert auc(ds.dataset(tmp_path), name) == 1


def test_a_union_with_a_filter_is_widened_too(tmp_path):
    write(tmp_path / "a.parquet", {"y": [0, 1], "s": np.array([1, -1], "f4")})
    write(tmp_path / "b.parquet", {"y": [1], "s": [1 + 1e-12]})
    assert auc(ds.dataset([ds.dataset(tmp_path)]).filter(ds.field("s") > 0)) == 1


@pytest.mark.parametrize(
    ("first", "second"), [([7], ["007"]), ([True], [2]), ([datetime(2027, 1, 1).date()], [datetime(2027, 1, 1, 9)])]
)
def test_a_dataset_does_not_merge_keys_by_a_cast(tmp_path, first, second):
    write(tmp_path / "a.parquet", {"y": [0], "s": [1], "g": first})
    write(tmp_path / "b.parquet", {"y": [1], "s": [2], "g": second})
    with refused("b.parquet", "cast 'g'"):
        fastroc.evaluate("y", "s", data=ds.dataset(tmp_path), by="g")


def dask_frame():
    return pytest.importorskip("dask.dataframe").from_pandas(pd.DataFrame(DATA), npartitions=3)


LAZY = {
    "duckdb": lambda name: duckdb.from_arrow(TABLE)[name],
    "polars": lambda name: pl.from_arrow(TABLE).lazy().select(name),
    "dask series": lambda name: dask_frame()[name],
    "dask frame": lambda name: dask_frame()[[name]],
    "dask array": lambda name: dask_frame()[name].to_dask_array(lengths=True),
}
Y, S = DATA["y"], DATA["s"]
CALLS = [
    lambda lazy: fastroc.evaluate(lazy("y"), lazy("s")),
    lambda lazy: fastroc.roc_auc(Y, lazy("s")),
    lambda lazy: fastroc.evaluate(Y, S, weight=lazy("w")),
    lambda lazy: fastroc.evaluate(Y, S, by=lazy("g")),
    lambda lazy: fastroc.evaluate(Y, S, by=[Y, lazy("g")]),
    lambda lazy: fastroc.evaluate("y", "s", data={"y": Y, "s": lazy("s")}),
    lambda lazy: fastroc.evaluate("y", "s[0]", data={"y": Y, "s": lazy("s")}),
    lambda lazy: fastroc.Accumulator().update(Y, S).update(lazy("y"), S),
    lambda lazy: fastroc.BinnedAccumulator().update(Y, lazy("s")),
    lambda lazy: fastroc.compare(Y, lazy("s")),
    lambda lazy: fastroc.compare(Y, {"a": S, "b": lazy("s")}),
    lambda lazy: fastroc.compare(Y, S, cluster=lazy("g")),
    lambda lazy: fastroc.bootstrap(Y, S, baseline=lazy("s")),
    lambda lazy: fastroc.evaluate_classes(lazy("y"), [S, S]),
    lambda lazy: fastroc.evaluate_classes(Y, [lazy("s"), lazy("w")]),
    lambda lazy: fastroc.confusion_matrix(Y, lazy("y")),
]


@pytest.mark.parametrize("kind", LAZY)
def test_a_lazy_object_is_no_array(kind):
    for call in CALLS:
        with refused("lazy", "data="):
            call(LAZY[kind])


def test_the_ways_out_for_lazy_objects():
    frame, query = dask_frame(), duckdb.from_arrow(TABLE)
    assert auc(frame) == auc(query) == auc(pl.from_arrow(TABLE).lazy()) == AUC
    assert fastroc.roc_auc(*pytest.importorskip("dask").compute(frame["y"], frame["s"])) == AUC


def test_a_dask_frame_is_computed_once():
    runs = []

    def shuffled(part):
        runs.append(len(part))
        return part.sample(frac=1)

    frame = dask_frame().repartition(npartitions=1)
    frame = frame.map_partitions(shuffled, meta=frame._meta).clear_divisions().repartition(npartitions=6)
    assert (auc(frame), runs) == (AUC, [len(TABLE)])
    for method in "disk", "tasks":
        assert auc(frame.shuffle("g", shuffle_method=method)) == AUC
    assert len(runs) == 3
    assert auc(frame.persist()) == auc(frame.assign(s=frame["s"] * (frame["w"].max() * 2))) == AUC


def test_a_dask_frame_is_not_held_whole():
    made, alive = [], []

    def part(start):
        frame = pd.DataFrame({"y": Y[start : start + 100], "s": S[start : start + 100]})
        made.append(weakref.ref(frame))
        alive.append(sum(other() is not None for other in made))
        return frame

    dask, meta = pytest.importorskip("dask"), pd.DataFrame({"y": Y[:0], "s": S[:0]})
    parts = [dask.delayed(lambda start: part(start))(start) for start in range(0, 3000, 100)]
    assert auc(pytest.importorskip("dask.dataframe").from_delayed(parts, meta=meta)) == AUC
    assert len(alive) == 30 and max(alive) <= 3
