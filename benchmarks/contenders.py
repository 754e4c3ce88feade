"""The one table of contenders: a name, and a function that returns its tasks."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks import ours, peers, release
from benchmarks.cases import RELEASE
from benchmarks.tasks import on


def numpy_recipe():
    """The best that a user writes by hand."""

    def auc(d):
        positives, negatives = np.sort(d.score[d.label]), np.sort(d.score[~d.label])
        twice_below = sum(int(negatives.searchsorted(positives, side).sum()) for side in ("left", "right"))
        return twice_below / (2 * len(positives) * len(negatives))

    return on("arrays", auc=auc)


def bare_reading():
    def parse(path):
        pyarrow.csv.read_csv(path, convert_options=pyarrow.csv.ConvertOptions(include_columns=["label", "score"]))

    def decode_file(path):
        for _ in pq.ParquetFile(path, pre_buffer=False).iter_batches(1 << 18, use_threads=False):
            pass

    def decode(folder):
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            list(threads.map(decode_file, Path(folder).iterdir()))

    return on("csv", csv=parse) | on("parquet", auc_in_1gb=decode)


def released():
    package = release.unpacked()
    return ours.library(package) | ours.metrics(package)


CONTENDERS = {
    "fastroc": ours.library,
    "fastroc, 1 thread": partial(ours.library, threads=1),
    "fastroc.metrics": ours.metrics,
    RELEASE: released,
    "NumPy": numpy_recipe,
    "PyArrow": bare_reading,
    "scikit-learn": peers.scikit_learn,
    "scors": peers.scors,
    "rapidstats": peers.rapidstats,
    "polars-ds": peers.polars_ds,
    "polarbearings": peers.polarbearings,
    "Polars ranks": peers.polars_ranks,
    "Polars": peers.polars_losses,
    "DuckDB": peers.duckdb_sql,
    "MLstatkit": peers.mlstatkit,
}
