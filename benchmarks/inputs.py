"""One dataset in every form that a contender may prefer. Forms are made on first use, before the timing."""

import hashlib
import tempfile
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pyarrow as pa

from data_gen.dataset import to_numpy

FOLDER = Path(tempfile.gettempdir(), "fastroc-benchmarks")


class Inputs:
    def __init__(self, dataset, folder):
        self.dataset = dataset
        digest = hashlib.sha256(repr(dataset).encode()).hexdigest()[:8]
        self.stem = Path(folder, f"{dataset.kind}-{dataset.rows}-{dataset.dtype}-{digest}")

    @cached_property
    def chunks(self):
        return self.dataset.table()

    @cached_property
    def arrow(self):
        return self.chunks.combine_chunks()

    @cached_property
    def arrays(self):
        """NumPy arrays; text stays in Arrow."""
        columns = zip(self.chunks.column_names, self.chunks.columns, strict=True)
        return SimpleNamespace(**{n: c.combine_chunks() if c.type == pa.string() else to_numpy(c) for n, c in columns})

    @cached_property
    def decisions(self):
        """Labels and predicted labels of the same type."""
        label = self.arrays.label
        return SimpleNamespace(label=label, predicted=(self.arrays.score >= 0.5).astype(label.dtype))

    @cached_property
    def pandas(self):
        return self.arrow.to_pandas()

    @cached_property
    def polars(self):
        frame = pl.from_arrow(self.arrow)
        return frame.cast({"score": pl.List(frame["score"].dtype.inner)}) if self.dataset.classes else frame

    @cached_property
    def polars_decisions(self):
        return pl.DataFrame(vars(self.decisions))

    @cached_property
    def parquet(self):
        return self._folder("", 10_000_000)

    @cached_property
    def small_files(self):
        return self._folder("-small", 10_000)

    @cached_property
    def csv(self):
        return self._file(".csv", pl.LazyFrame.sink_csv)

    @cached_property
    def ipc(self):
        return self._file(".arrow", pl.LazyFrame.sink_ipc)

    @cached_property
    def jsonl(self):
        return self._file(".jsonl", pl.LazyFrame.sink_ndjson)

    def _folder(self, ending, rows_per_file):
        folder = Path(f"{self.stem}{ending}")
        for file in (folder if folder.exists() else self.dataset.write(folder, rows_per_file)).iterdir():
            file.read_bytes()  # so that the first contender too finds it in the page cache
        return str(folder)

    def _file(self, suffix, sink):
        path, draft = self.stem.with_suffix(suffix), self.stem.with_suffix(".draft")
        if not path.exists():
            sink(pl.scan_parquet(self.parquet), draft)
            draft.rename(path)
        return str(path)
