"""One table of predictions, in every format."""

import bz2
import gzip
import json
import lzma

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from helpers import sample, true_auc

import fastroc

DATA = sample(3000, dtype="float64")


TABLE = pa.table(DATA)


AUC = true_auc(DATA["y"], DATA["s"])


def write(path, table=TABLE, **options):
    """Write a Parquet file, and any folders that it needs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table(table), path, **options)
    return path


def auc(data, score="s", **options):
    return fastroc.roc_auc("y", score, data=data, **options)


def arrow_bytes(new, table=TABLE, **options):
    """A table in several batches, as `pa.ipc.new_file` or `pa.ipc.new_stream` writes it."""
    sink = pa.BufferOutputStream()
    with new(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, 700)
    return sink.getvalue().to_pybytes()


def written(writer, table=TABLE, **options):
    """The bytes that a function such as `pq.write_table` writes."""
    sink = pa.BufferOutputStream()
    writer(table, sink, **options)
    return sink.getvalue().to_pybytes()


CSV = written(pa.csv.write_csv)


FORMATS = {
    "a.parquet": written(pq.write_table, row_group_size=700),
    "parquet_without_suffix": written(pq.write_table, compression="zstd", data_page_version="2.0"),
    "a.arrow": arrow_bytes(pa.ipc.new_file),
    "a.feather": arrow_bytes(pa.ipc.new_file, compression="lz4"),
    "a.arrows": arrow_bytes(pa.ipc.new_stream),
    "a.arrows.gz": gzip.compress(arrow_bytes(pa.ipc.new_stream)),
    "a.csv": CSV,
    "a.csv.gz": gzip.compress(CSV),
    "a.csv.bz2": bz2.compress(CSV),
    "a.csv.xz": lzma.compress(CSV),
    "a.csv.zst": pa.compress(CSV, "zstd", asbytes=True),
    "a.jsonl.gz": gzip.compress("\n".join(map(json.dumps, TABLE.to_pylist())).encode()),
}
