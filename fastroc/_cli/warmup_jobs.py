"""Small jobs that between them reach every kernel, with each set of types that callers' data leads to.

A kernel is compiled for the types of its arguments. Those follow from a column's type, from whether its array is
read-only, as Arrow's are, and from the way that the engine takes, which depends on the rows' number and spread.
"""

import os
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import numpy as np
import pyarrow as pa

from .. import (
    Accumulator,
    BinnedAccumulator,
    Evaluation,
    Groups,
    average_precision,
    bootstrap,
    compare,
    confusion_matrix,
    evaluate,
    evaluate_classes,
    metrics,
    roc_auc,
)
from .._base.arrow import from_strings, to_arrow, to_table
from .._base.synthetic import binormal, probabilities
from .._base.types import Array
from .._present.table_files import write_tables

_FEW_ROWS = 500
_SOME_ROWS = 40_000
"""Enough for the sorts that count, and to spill at `_LOW_LIMIT`."""
_MANY_ROWS = 300_000
"""Enough to be scattered."""
_MOST_ROWS = 700_000
"""Enough for threads to share the work of one call."""
_LOW_LIMIT = "100kB"
_FLOATS = ("float32", "float64")
_INTEGERS = ("int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64")
_KEY_GAP = 10_007
"""Keys that lie this far apart are hashed. Neighbouring ones are their own ids."""


def run_jobs(folder: str) -> None:
    """Run every job. They may write files in `folder`."""
    for rows in _FEW_ROWS, _SOME_ROWS, _MANY_ROWS:
        sample = _Sample(rows)
        _rank_scores(sample)
        _ask_questions(sample)
        _number_keys(sample)
        _evaluate_groups(sample)
        _evaluate_classes(sample)
        _compare_models(sample)
        _read_labels(sample)
        _bin_scores(sample)
    _call_like_scikit_learn(_Sample(_FEW_ROWS))
    _read_files(sample, folder)
    _count_dense_values(_Sample(_MOST_ROWS))


class _Sample:
    """Columns of one length."""

    def __init__(self, rows: int) -> None:
        self.rows = rows
        self._rng = np.random.default_rng(0)
        self.labels, self.logits = binormal(self._rng, rows, dtype=np.float64)
        self.shares = probabilities(self.logits)
        self.weights = self._rng.integers(1, 9, rows).astype(np.float64)
        self.limits = (None, _LOW_LIMIT) if rows == _SOME_ROWS else (None,)

    def scores(self, dtype: str) -> Iterator[Array]:
        """Probabilities that all differ, a few distinct ones, a narrow range, and one score for nearly all rows."""
        narrow = 0.5 + (self.shares * self.rows / 4).round() * np.finfo(dtype).eps
        for values in self.shares, self.shares.round(2), narrow, np.where(self.shares < 0.9, 0, self.shares):
            yield values.astype(dtype)

    def keys(self, count: int) -> Array:
        return self._rng.integers(0, count, self.rows)


def _both_ways(values: Array) -> tuple[Array, Array]:
    """An array that may be written, and the same one read-only."""
    read_only = values.view()
    read_only.flags.writeable = False
    return values, read_only


def _rank_scores(sample: _Sample) -> None:
    """The kernels that meet the caller's own scores, labels and weights."""
    columns = [*sample.scores("float32"), *sample.scores("float64"), sample.shares.astype("float16")]
    columns += [sample.logits.astype(dtype) for dtype in _FLOATS]
    columns += [(sample.shares * 100).astype(dtype) for dtype in _INTEGERS]
    for column in columns:
        for labels, scores in product(_both_ways(sample.labels), _both_ways(column)):
            roc_auc(labels, scores)
        for scores, weight in zip(_both_ways(column), _both_ways(sample.weights), strict=True):
            roc_auc(sample.labels, scores, weight=weight)
    for dtype, weight_type in product(_FLOATS, _FLOATS):
        columns = [sample.labels, sample.logits.astype(dtype), sample.weights.astype(weight_type)]
        for labels, scores, weight in product(*map(_both_ways, columns)):
            average_precision(labels, scores, weight=weight)


def _ask_questions(sample: _Sample) -> None:
    """The kernels that sweep rows: with weights and without, in memory and from disk."""
    for dtype, weight, limit in product(_FLOATS, (None, sample.weights), sample.limits):
        for scores in islice(sample.scores(dtype), 2 if limit else None):  # Spilling in small steps is slow.
            average_precision(sample.labels, scores, weight=weight, memory_limit=limit)
            with evaluate(sample.labels, scores, **_weighted(weight), memory_limit=limit) as result:
                _ask_everything(result)


def _count_dense_values(sample: _Sample) -> None:
    """Keys that are their own ids, and scores that are counted in tables whose cells must widen for a large tie."""
    for dtype in _FLOATS:
        narrow = (0.5 + sample.keys(sample.rows // 8) * np.finfo(dtype).eps).astype(dtype)
        for tied in 1000, sample.rows // 2:
            scores = np.where(sample.keys(sample.rows) < tied, narrow[0], narrow)
            _ask_everything(evaluate(sample.labels, scores))
            few = np.sort(scores)  # Some stretches now have few scores, and come to the table with counts.
            _ask_everything(evaluate(sample.labels, few))
    for keys in _both_ways(sample.keys(3)):
        evaluate(sample.labels, sample.shares, by=keys).mean()


def _weighted(weight: Array | None) -> dict[str, Any]:
    return {} if weight is None else {"weight": weight, "weight_kind": "sampling"}


def _ask_everything(result: Evaluation | Groups) -> None:
    """Figures are worked out when they are read."""
    if isinstance(result, Groups):
        result.to_arrow(metrics=["ks", "brier"], level=0.95)
        result[next(iter(result))].at(0.5)
        result = result.overall
    result.to_dict()
    result.metric("brier")
    result.at(0.5)
    result.curve(max_points=100)
    result.auc_interval()


def _number_keys(sample: _Sample) -> None:
    """Few and many keys, as neighbouring integers, integers that lie far apart, and text."""
    scores = sample.shares.astype("float32")
    for count in 3, sample.rows // 4:
        keys = sample.keys(count)
        text = from_strings([f"key {key}" for key in range(count)]).take(to_arrow(keys))
        columns: list[Any] = [
            text,
            text.cast(pa.string()),
            keys.astype(str),
            keys.astype("int32"),
            keys.astype("uint8"),
        ]
        for column in *columns, *_both_ways(keys), *_both_ways(keys * _KEY_GAP):
            evaluate(sample.labels, scores, by=column).mean()


def _evaluate_groups(sample: _Sample) -> None:
    for dtype, weight, count in product(_FLOATS, (None, sample.weights), (3, sample.rows // 4)):
        scores, keys = sample.shares.astype(dtype), sample.keys(count) * _KEY_GAP
        for limit in sample.limits if count == 3 else [None]:
            with evaluate(sample.labels, scores, by=keys, **_weighted(weight), memory_limit=limit) as groups:
                _ask_everything(groups)
        if weight is None:
            for labels, column, by in product(*map(_both_ways, (sample.labels, scores, keys))):
                evaluate(labels, column, by=by)


def _evaluate_classes(sample: _Sample) -> None:
    for dtype, weight in product(_FLOATS, (None, sample.weights)):
        table = np.column_stack([sample.shares, sample.shares.round(2), 1 - sample.shares]).astype(dtype)
        evaluate_classes(sample.keys(3), table, weight=weight).mean()
        evaluate_classes(sample.keys(3), table, weight=weight, scheme="ovo").mean()
        evaluate_classes(sample.keys(3), table, weight=weight, by=sample.keys(4)).to_arrow()


def _compare_models(sample: _Sample) -> None:
    for dtype, weight, cluster in product(_FLOATS, (None, sample.weights), (None, sample.keys(50))):
        first, second = sample.shares.astype(dtype), sample.shares.round(2).astype(dtype)
        options = {"cluster": cluster, **_weighted(weight)}
        compare(sample.labels, {"first": first, "second": second}, **options).to_dict()
        if sample.rows == _FEW_ROWS:
            for metric in "auc", "average_precision":
                bootstrap(sample.labels, first, metric, baseline=second, resamples=100, **options)


def _read_labels(sample: _Sample) -> None:
    """Labels and classes of every type of number."""
    scores = sample.shares.astype("float32")
    for dtype in "bool", *_INTEGERS, *_FLOATS:
        for labels in _both_ways(sample.labels.astype(dtype)):
            roc_auc(labels, scores)
            roc_auc(labels, scores, positive=labels.max())
        classes = sample.keys(3).astype(dtype)
        for actual, weight in zip(_both_ways(classes), _both_ways(sample.weights), strict=True):
            confusion_matrix(actual, actual)
            confusion_matrix(actual, actual, weight=weight)
    # True classes often come from a frame, and predicted ones from a model's argmax or from a threshold.
    for actual in _both_ways(sample.labels.astype(int)):
        for predicted in *_both_ways(sample.keys(2)), sample.shares > 0.5:
            confusion_matrix(actual, predicted)
            confusion_matrix(predicted, actual, by=actual).to_arrow()


def _bin_scores(sample: _Sample) -> None:
    for dtype, weight in product(_FLOATS, (None, sample.weights)):
        for scores in _both_ways(sample.logits.astype(dtype)):
            for accumulator in BinnedAccumulator(), BinnedAccumulator(bins=64), BinnedAccumulator([0.2, 0.5]):
                for _ in range(2):
                    accumulator.update(sample.labels, scores, weight=weight)
                accumulator.result().to_dict()


def _call_like_scikit_learn(sample: _Sample) -> None:
    for dtype, weight in product(_FLOATS, (None, sample.weights)):
        for labels, scores in product(_both_ways(sample.labels.astype(int)), _both_ways(sample.shares.astype(dtype))):
            metrics.roc_curve(labels, scores, sample_weight=weight)
            metrics.precision_recall_curve(labels, scores, sample_weight=weight, drop_intermediate=True)
            metrics.roc_auc_score(labels, scores, sample_weight=weight)
            metrics.f1_score(labels, labels, sample_weight=weight)


def _read_files(sample: _Sample, folder: str) -> None:
    """Parquet, CSV and a saved state."""
    labels = sample.labels.astype(int)
    columns = {"label": labels, "text": from_strings(["no", "yes"]).take(to_arrow(labels)), "weight": sample.weights}
    columns |= {"few": sample.keys(3), "many": sample.keys(sample.rows // 4) * _KEY_GAP}
    columns |= {dtype: sample.shares.astype(dtype) for dtype in _FLOATS}
    parquet, csv, state = (os.path.join(folder, name) for name in ("rows.parquet", "rows.csv", "state.arrow"))
    for path in parquet, csv:
        write_tables([to_table(columns)], path)
        evaluate("text", "float64", data=path, by="few").mean()
        evaluate("label", "float64", data=path, by="text", weight="weight").to_arrow()
        confusion_matrix("text", "text", data=path)
        confusion_matrix("label", "label", data=path)
    for score, weight, by in product(_FLOATS, (None, "weight"), (None, "few", "many")):
        evaluate("label", score, data=parquet, weight=weight, by=by)
        Accumulator[Any](weight_kind="frequency").update("label", score, data=parquet, weight=weight, by=by).save(state)
        _ask_everything(Accumulator[Any].load(state).result())
