"""Several models' scores for the same rows, held in memory, for the methods that must know rows."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from .._base.memory import show_size
from .._base.types import Array
from .._engine.block import Block, Rows
from .._engine.pieces import Pieces
from .._engine.runs import Page, Run
from .._engine.scale import Scale
from .._engine.sort import sort_rows
from .._engine.store import piece_size
from .._options import Options
from .._results.evaluation import Basis, Evaluation
from .._rows.feed import Feed
from .._rows.gate import Fields, admit, read_scores, single
from .._rows.keys import GroupIndex
from .._rows.labels import Labels
from .._stats.intervals import NEEDS_KIND
from ..errors import InputError
from .accumulator import may_reread, no_rows

MOST_MODELS = 1024
MOST_ROWS = 2**31 - 1
ROW_BYTES = 32
"""For each row and model."""


@dataclass
class Ranking:
    """One model's sorted keys, and the row that each came from."""

    block: Block
    rows: Array
    basis: Basis

    def evaluation(self, block: Block | None = None) -> Evaluation:
        """Of these keys, or of a resample of them."""
        run, options = Run([Page(block or self.block)], self.basis.scale), self.basis.options
        return Evaluation(Pieces.of([run], piece_size(options, 1), options.threads), self.basis)


@dataclass
class Paired:
    labels: Array
    scores: list[tuple[Array, Scale] | None]
    weights: Array | None
    clusters: Array | None
    """Each row's cluster, numbered in the order of their keys."""
    dropped: int
    dropped_by_model: list[int]
    rows_without_cluster: int
    options: Options

    def rank(self, model: int, threads: int | None) -> Ranking:
        """Sort one model's scores, with the row's number as what travels with its key, and let go of them."""
        held, self.scores[model] = self.scores[model], None
        assert held is not None
        block = sort_rows(
            Rows(held[0], self.labels, np.arange(len(self.labels), dtype=np.uint32)[:, None]), held[1], threads
        )
        assert block.masses is not None
        rows = block.masses[:, 0]
        basis = Basis(held[1], self.options, self.weights is not None, self.dropped)
        return Ranking(
            block._replace(masses=None if self.weights is None else self.weights[rows][:, None]), rows, basis
        )


def read_paired(
    label: Any, scores: Mapping[Any, Any], weight: Any, cluster: Any, data: Any, options: Options
) -> Paired:
    """A row that is missing for one model is left out for all."""
    options.refuse("a method that pairs rows", "client")
    if not 1 <= len(scores) <= MOST_MODELS:
        raise InputError(f"there must be 1 to {MOST_MODELS:,} models, and there are {len(scores):,}")
    if weight is not None and options.weight_kind is None:
        raise InputError(NEEDS_KIND)
    feed = Feed.of({"label": label}, scores, weight, cluster, data)
    labels, index, lock, seen = Labels(options.positive), GroupIndex(list(map(str, feed.by))), threading.Lock(), 0

    def check_size(rows: int) -> None:
        if rows > MOST_ROWS or (size := rows * len(scores) * ROW_BYTES) > options.limit:
            need = (
                f"need {show_size(size)}, over the memory limit of {show_size(options.limit)}"
                if rows <= MOST_ROWS
                else "are too many"
            )
            raise InputError(
                f"paired tests and the bootstrap keep rows in memory, and {rows:,} rows of {len(scores)} models "
                f"{need}: raise memory_limit= (--memory-limit), take a sample, "
                "or use auc_interval and compare_unpaired, which stream"
            )

    def take(fields: Fields, threads: int | None) -> tuple[Any, ...]:
        nonlocal seen
        with lock:
            seen += len(fields)
            check_size(seen)
        keep = np.array if fields.borrowed and not fields.whole else np.asarray
        fields.labels = [labels.mark_none(fields.labels[0], options.missing)]
        fields = admit(fields, options, threads)
        dropped = np.array([fields.dropped, *fields.dropped_by_score]) if fields.dropped else 0
        if not len(fields):
            return (dropped,)
        scored = [read_scores(single(column), options.lower) for column in fields.scores]
        return (
            dropped,
            keep(labels.read(single(fields.labels[0]), fields.place, threads)),
            None if fields.weight is None else keep(fields.weight.values),
            _clusters(index, fields, threads),
            *((keep(values), scale) for values, scale in scored),
        )

    def read() -> list[tuple[Any, ...]]:
        nonlocal seen
        seen = 0
        return feed.each(take, options, MOST_ROWS + 1)

    check_size(feed.known_rows())
    parts = labels.settle_none(read) if may_reread(feed.files(), options) else read()
    dropped, *dropped_by_model = sum((part[0] for part in parts), np.zeros(1 + len(scores), np.int64)).tolist()
    columns = list(zip(*(part[1:] for part in parts if len(part) > 1), strict=True))
    if not columns:
        raise no_rows(dropped, weight is not None)
    del parts
    hits, weights, clusters = (None if column[0] is None else _joined(column) for column in columns[:3])
    models: list[tuple[Array, Scale] | None] = []
    while len(columns) > 3:
        scale = reduce(Scale.widen, (scale for _, scale in columns[3]))
        models.append((_joined([scale.convert(*part) for part in columns.pop(3)]), scale))
    assert hits is not None
    clusters, keyless = (None, 0) if clusters is None else _in_key_order(clusters, index)
    return Paired(hits, models, weights, clusters, dropped, dropped_by_model, keyless, options)


def _joined(parts: Any) -> Array:
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


def _clusters(index: GroupIndex, fields: Fields, threads: int | None) -> Array | None:
    return index.number(fields.by, threads) if fields.by else None


def _in_key_order(ids: Array, index: GroupIndex) -> tuple[Array, int]:
    """Each row's cluster, and how many rows lack a key. Threads change the order of ids, and not that of keys."""
    from .._base.arrow import sort_order

    if (joined := index.with_whole_numbers(lambda: np.bincount(ids, minlength=len(index)) > 0)) is not None:
        index, ids = joined[0], joined[1][ids]
    order = sort_order(index.key_arrays())
    sizes = np.bincount(ids, minlength=len(order))
    order = order[sizes[order] > 0]
    numbers = np.zeros(len(index), np.uint32)
    numbers[order] = np.arange(len(order))
    return numbers[ids], int(sizes[index.keyless()].sum())
