"""A dataset's description, and its rows as batches, arrays or Parquet files."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from data_gen.kinds import KINDS, Draw
from fastroc._base.synthetic import probabilities, separation

BATCH_SCORES = 1 << 20
DTYPES = ("float16", "float32", "float64")
LABELS = {
    "bool": lambda label: label,
    "int": lambda label: label.astype(np.int64),
    "text": lambda label: pc.if_else(label, "yes", "no"),
}
KEYS = {
    "dense": lambda ids: ids,
    # An odd multiplier permutes the 64-bit integers, so distinct groups stay distinct.
    "sparse": lambda ids: (ids.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)).view(np.int64),
    "text": lambda ids: pc.binary_join_element_wise("user-", pc.cast(ids, pa.string()), ""),
}


@dataclass(frozen=True)
class Dataset:
    """Columns `label` and `score`, and on request `rival`, `weight` and `group`. Equal fields give equal rows."""

    rows: int
    kind: str = "probabilities"
    dtype: str = "float32"
    labels: str = "bool"
    auc: float = 0.85
    prevalence: float = 0.3
    rival: bool = False  # a second model: the scores with noise added
    weights: bool = False
    groups: int = 0
    keys: str = "dense"
    zipf: bool = False  # the k-th largest group has about a k-th of the rows of the largest
    classes: int = 0  # if given, labels are 0 to classes - 1 and a score is a row of probabilities
    seed: int = 0

    def __post_init__(self):
        for field, choices in {"kind": KINDS, "dtype": DTYPES, "labels": LABELS, "keys": KEYS}.items():
            if getattr(self, field) not in choices:
                raise ValueError(f"{field} must be one of {', '.join(choices)}")
        if self.rows < 1 or min(self.groups, self.classes, self.seed) < 0:
            raise ValueError("rows must be positive, and groups, classes and seed cannot be negative")
        if not (0 < self.auc < 1 and 0 < self.prevalence < 1):
            raise ValueError("auc and prevalence must lie between 0 and 1")
        if self.classes and (self.kind, self.labels, self.rival) != ("probabilities", "bool", False):
            raise ValueError("classes cannot be combined with kind, labels or rival")

    def resized(self, rows):
        """The same with another number of rows, and as many rows a group."""
        return replace(self, rows=rows, groups=-(-self.groups * rows // self.rows))

    def batches(self):
        """Arrow record batches of about a million scores, each from a random stream of its own."""
        step = max(BATCH_SCORES // (self.classes or 1), 1)
        for start in range(0, self.rows, step):
            rng = np.random.default_rng([self.seed, start])
            draw = Draw(rng, start, min(step, self.rows - start), self.rows, self.auc, self.prevalence)
            yield pa.record_batch((self._many_classes if self.classes else self._two_classes)(draw) | self._extra(draw))

    def table(self):
        return pa.Table.from_batches(self.batches())

    def arrays(self):
        """Column name to NumPy array."""
        table = self.table()
        return {name: to_numpy(table[name]) for name in table.column_names}

    def write(self, folder, rows_per_file=10_000_000):
        """Write Parquet files to a new folder, which appears whole or not at all. One batch is in memory at a time."""
        folder = Path(folder)
        if folder.exists():
            raise FileExistsError(f"{folder} already exists")
        if rows_per_file < 1:
            raise ValueError("rows_per_file must be positive")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            written = 0
            for batch in self.batches():
                while len(batch):
                    part, held = divmod(written, rows_per_file)
                    if not held:
                        writer = _writer(draft / f"part-{part:05}.parquet", batch.schema)
                    head, batch = batch[: rows_per_file - held], batch[rows_per_file - held :]
                    writer.write_batch(head)
                    written += len(head)
                    if written % rows_per_file == 0 or written == self.rows:
                        writer.close()
            draft.rename(folder)
        return folder

    def _two_classes(self, draw):
        label, score = KINDS[self.kind](draw)
        columns = {"label": LABELS[self.labels](label), "score": self._rounded(score)}
        if self.rival:
            noise = draw.rng.standard_normal(draw.rows)
            columns["rival"] = self._rounded(score * probabilities(noise + 2))
        return columns

    def _many_classes(self, draw):
        label = draw.rng.integers(self.classes, size=draw.rows)
        score = draw.rng.standard_normal((draw.rows, self.classes))
        score[np.arange(draw.rows), label] += separation(self.auc)
        score = np.exp(score)
        score /= score.sum(axis=1, keepdims=True)
        return {"label": label, "score": pa.FixedSizeListArray.from_arrays(self._rounded(score.ravel()), self.classes)}

    def _extra(self, draw):
        columns = {}
        if self.weights:
            columns["weight"] = self._rounded(draw.rng.lognormal(size=draw.rows))
        if self.groups:
            columns["group"] = KEYS[self.keys](self._group_ids(draw))
        return columns

    def _group_ids(self, draw):
        if self.zipf:
            return ((self.groups + 1) ** draw.rng.random(draw.rows)).astype(np.int64) - 1
        return draw.rng.integers(self.groups, size=draw.rows)

    def _rounded(self, values):
        with np.errstate(over="ignore"):  # float16 outliers become infinities
            return values.astype(self.dtype)


def to_numpy(column):
    """A chunked Arrow column as one writable array, two-dimensional for a list column."""
    if pa.types.is_fixed_size_list(column.type):
        return to_numpy(pc.list_flatten(column)).reshape(len(column), -1)
    return np.concatenate([chunk.to_numpy(zero_copy_only=False) for chunk in column.chunks])


def _writer(path, schema):
    return pq.ParquetWriter(path, schema, use_dictionary=[field.name for field in schema if field.type == pa.string()])
