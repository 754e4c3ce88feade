"""Several models' scores for the same rows, held in memory, for the methods that must know which row is which."""

import threading
from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from .._base.memory import show_size
from .._base.types import Array
from .._engine.block import Block, Rows
from .._engine.pieces import Pieces
from .._engine.scale import Scale
from .._engine.sort import sort_with_order
from .._engine.way_back import TracedRows
from .._options import Options
from .._readers.source import Source
from .._rows.keys import GroupIndex
from .._rows.read import CheckedRows, Sink, no_rows_error, read_rows
from .._rows.roles import Roles
from .._rows.values import Scores
from .._state.state import ColumnNames
from ..errors import InputError
from .basis import Basis
from .intervals import NEEDS_KIND
from .sums import SumTable

MOST_MODELS = 1024
MOST_ROWS = 2**31 - 1
ROW_BYTES = 32
"""For each row and model."""


class Ranking(NamedTuple):
    """One model's rows in order."""

    block: Block
    rows: Array
    """Which row is at each place of the block."""
    basis: Basis

    @classmethod
    def of(cls, rows: Rows, basis: Basis) -> Ranking:
        """Tied rows keep their order, so that a seed draws the same rows whatever the threads."""
        block, order = sort_with_order(rows, basis.scale)
        return cls(block, order, basis)

    def table(self) -> SumTable:
        return SumTable(Pieces.whole(self.block, self.basis.scale), self.basis, range(1))


class TracedModel(NamedTuple):
    """One model's rows in sorted pieces, with the way back to each row."""

    rows: TracedRows
    table: SumTable

    @classmethod
    def of(cls, rows: Rows, basis: Basis) -> TracedModel:
        traced = TracedRows(rows, basis.scale, basis.options)
        return cls(traced, SumTable(traced.pieces, basis, range(1)))


@dataclass
class Paired[Model]:
    is_positive: Array
    weights: Array | None
    clusters: Array | None
    """Each row's cluster, numbered in the order of their keys."""
    cluster_count: int | None
    rows_without_cluster: int
    models: list[Model]
    dropped_by_model: list[int]
    """How many rows each model would have lost on its own."""
    options: Options


def read_paired[Model](
    label: Any,
    scores: Mapping[Any, Any],
    weight: Any,
    cluster: Any,
    data: Any,
    options: Options,
    model_of: Callable[[Rows, Basis], Model],
) -> Paired[Model]:
    """A row that is missing for one model is left out for all."""
    if not 1 <= len(scores) <= MOST_MODELS:
        raise InputError(f"there must be 1 to {MOST_MODELS:,} models, and there are {len(scores):,}")
    if weight is not None and options.weight_kind is None:
        raise InputError(NEEDS_KIND)
    are_names = data is not None
    roles = Roles.of({"label": label}, scores, are_names=are_names, weight=weight, cluster=cluster)
    source = Source(data)
    is_array = not are_names and isinstance(label, Sized) and getattr(label, "ndim", 0) == 1
    _check_size(len(label) if is_array else source.known_rows(), len(scores), options)
    reader = read_rows(source, roles, options, partial(_PairedSink, len(scores), options))

    dropped = reader.dropped.total
    batches = sorted(reader.sink.batches, key=lambda batch: batch.part)
    reader.sink.batches.clear()
    if not batches:
        raise no_rows_error(dropped, weight is not None)
    is_positive = _joined([batch.is_positive for batch in batches])
    weights = None if weight is None else _joined([batch.weights for batch in batches])
    clusters = _Clusters(None, None, 0)
    if reader.clusters is not None:
        clusters = _in_key_order(_joined([batch.clusters for batch in batches]), reader.clusters)

    models = []
    for score in scores.values():
        # A model's scores are let go as soon as they are sorted.
        values, scale = _joined_scores([batch.scores.pop(0) for batch in batches])
        columns = ColumnNames(label, score, weight) if are_names else ColumnNames()
        basis = Basis(scale, options, columns._replace(weighted=weight is not None), dropped)
        models.append(model_of(Rows(values, is_positive, None if weights is None else weights[:, None]), basis))
    dropped_by_model = [dropped - reader.dropped_but_usable[model].total for model in range(len(scores))]
    return Paired(is_positive, weights, *clusters, models, dropped_by_model, options)


class _Batch(NamedTuple):
    part: int
    is_positive: Array | None
    weights: Array | None
    clusters: Array | None
    scores: list[Scores]


class _PairedSink(Sink):
    """Keeps every batch."""

    def __init__(self, models: int, options: Options) -> None:
        self.batches: list[_Batch] = []
        self._models = models
        self._options = options
        self._rows = 0
        self._lock = threading.Lock()

    def most_rows(self, scores_a_row: int) -> int:
        return MOST_ROWS + 1

    def add(self, rows: CheckedRows, threads: int | None) -> None:
        assert rows.is_positive is not None
        with self._lock:
            self._rows += len(rows.is_positive)
            _check_size(self._rows, self._models, self._options)
        keep = np.array if rows.borrowed and not rows.is_whole_source else np.asarray
        weights = None if rows.weights is None else keep(rows.weights)
        scores = [model._replace(values=keep(model.values)) for model in rows.scores]
        self.batches.append(_Batch(rows.part, keep(rows.is_positive), weights, rows.clusters, scores))


def _check_size(rows: int, models: int, options: Options) -> None:
    size = rows * models * ROW_BYTES
    if rows > MOST_ROWS:
        problem = "are too many"
    elif size > options.limit:
        problem = f"need {show_size(size)}, over the memory limit of {show_size(options.limit)}"
    else:
        return
    raise InputError(
        f"paired tests and the bootstrap keep rows in memory, and {rows:,} rows of {models} models "
        f"{problem}: raise memory_limit= (--memory-limit), take a sample, "
        "or use auc_interval and compare_unpaired, which stream"
    )


def _joined(arrays: Sequence[Any]) -> Array:
    return np.asarray(arrays[0]) if len(arrays) == 1 else np.concatenate(arrays)


def _joined_scores(batches: Sequence[Scores]) -> tuple[Array, Scale]:
    scale = reduce(Scale.widen, (batch.scale for batch in batches))
    return _joined([scale.convert(batch.values, batch.scale) for batch in batches]), scale


class _Clusters(NamedTuple):
    numbers: Array | None
    size: int | None
    rows_without_key: int


def _in_key_order(ids: Array, index: GroupIndex) -> _Clusters:
    """Number clusters in the order of their keys. That of their ids depends on the threads, and a seed must not."""
    from .._base.arrow import sort_order

    renumbered = index.with_whole_numbers(lambda: np.bincount(ids, minlength=len(index)) > 0)
    if renumbered is not None:
        index, new_ids = renumbered
        ids = new_ids[ids]
    order = sort_order(index.key_arrays())
    rows_by_id = np.bincount(ids, minlength=len(order))
    order = order[rows_by_id[order] > 0]
    numbers = np.zeros(len(index), np.uint32)
    numbers[order] = np.arange(len(order))
    return _Clusters(numbers[ids], len(order), int(rows_by_id[index.keyless()].sum()))
