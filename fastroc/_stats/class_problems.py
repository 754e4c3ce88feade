"""Many classes as binary problems: one for each class against the rest, or for each ordered pair of classes.

To the engine each problem is a group. With `by`, the id of a problem is `group * problems + problem`.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._base.memory import show_size
from .._base.text import listed
from .._base.types import Array
from .._engine import sizes
from .._engine.block import Rows
from .._engine.ordered import OrderedRows
from .._engine.pieces import SortedPiece
from .._engine.scale import Scale
from .._engine.sort import sort_rows
from .._engine.store import Store
from .._engine.threads import each, slices
from .._options import Options
from .._readers.arrays import as_column
from .._readers.categories import MOST_CLASSES
from .._rows.class_columns import ScoreClasses
from .._rows.keys import GroupIndex
from .._rows.read import CheckedRows, Sink
from .._state.state import RESULT_BYTES
from ..errors import InputError
from .sums import Sums, SumTable

MOST_PAIRED_CLASSES = 4096
MOST_PROBLEMS = 2**31

_FEWEST_ROWS = 16
_ALWAYS_AFFORDABLE = 1 << 26
"""Results of up to this many bytes are made whatever the memory limit."""
_COPIED_CELL_BYTES = 64
"""What a score takes, at most, while it is copied into its problems."""
_STRIP_COLUMNS = 16
"""Score columns that are copied out of their rows together: one cache line of float32."""
_TRANSPOSED_ROWS = 512
"""Rows of a strip that stay in the cache while they are copied."""


class Problems(NamedTuple):
    """The binary problems that each group has."""

    class_count: int
    are_pairs: bool

    @property
    def size(self) -> int:
        return self.class_count * (self.class_count - 1) if self.are_pairs else self.class_count

    def keys(self, classes: Sequence[Any]) -> GroupIndex:
        """The key of each problem: its class, or its positive and its negative class."""
        names = as_column(list(classes), "classes").without_categories()
        if self.are_pairs:
            index = GroupIndex(["positive", "negative"])
            key_classes = list(np.nonzero(~np.eye(self.class_count, dtype=bool)))
        else:
            index = GroupIndex(["class"])
            key_classes = [np.arange(self.class_count)]
        ids = index.number([names.take(positions) for positions in key_classes], threads=1)
        if not np.array_equal(ids, np.arange(self.size) + 1):
            raise InputError(f"classes must name each class once, but they are {listed(classes)}")
        return index

    def rows_by_group(self, table: SumTable) -> Array:
        """How many rows each group has. In multilabel data with gaps, it is the most that any class has."""
        rows = Sums(table, slice(None)).rows.reshape(-1, self.size)
        if self.are_pairs:  # A row is in both orders of the pair of its class with each other class.
            return np.asarray(rows.sum(axis=1) // (2 * (self.class_count - 1)))
        return np.asarray(rows.max(axis=1))

    def result_bytes(self, group_count: int, options: Options) -> int:
        """The memory that the results of so many groups need. Too many are refused."""
        size = RESULT_BYTES * self.size * group_count
        if self.size * group_count > MOST_PROBLEMS:
            problem = f"are over the limit of {MOST_PROBLEMS:,} results: use fewer groups"
        elif group_count > 1 and size > max(options.limit, _ALWAYS_AFFORDABLE):
            problem = (
                f"need {show_size(size)}, over the memory limit of {show_size(options.limit)}: "
                "use fewer groups, or raise memory_limit= (--memory-limit)"
            )
        else:
            return size
        each_has = "pairs of classes" if self.are_pairs else "classes"
        raise InputError(f"{group_count:,} groups of {self.size:,} {each_has} each {problem}")


class ClassSink(Sink):
    """Puts each row into the problems that it belongs to, and those into a store."""

    def __init__(self, classes: ScoreClasses, are_pairs: bool, options: Options, weighted: bool) -> None:
        self.store = Store(options)
        self._sorted_classes: list[SortedPiece] = []
        self._classes = classes
        self._are_pairs = are_pairs
        self._options = options
        self._cell_bytes = 8 if weighted else 4

    def most_rows(self, scores_a_row: int) -> int:
        return max(sizes.batch_rows(self._options, self._cell_bytes) // max(scores_a_row, 1), _FEWEST_ROWS)

    def add(self, rows: CheckedRows, threads: int | None) -> None:
        [scores] = rows.scores
        class_count = scores.values.shape[1] if rows.one_class is None else rows.one_class.class_count
        problems = self._problems(class_count)
        labels = self._labels(rows, class_count)
        first_ids = None
        if rows.groups is not None:
            result_bytes = problems.result_bytes(int(rows.groups.max()) + 1, self._options)
            self.store.reserved = max(self.store.reserved, result_bytes)
            first_ids = rows.groups * np.uint32(problems.size)
        batch = Rows(scores.values, labels, rows.masses, first_ids)

        are_apart = not self._are_pairs and first_ids is None
        if rows.one_class is not None:
            ids = _first_ids(batch) + np.uint32(rows.one_class.position)
            self.store.add(batch._replace(groups=ids), scores.scale, threads, borrowed=True)
        elif are_apart and rows.is_whole_source and sizes.SORT // 4 <= len(labels) <= sizes.SMALL:
            self._sorted_classes = _class_by_class(partial(_sorted, scores.scale), batch, threads, threads)
        elif are_apart and len(labels) >= sizes.SORT:
            inner, outer = (threads, 1) if len(labels) > 4 * sizes.SLICE else (1, threads)
            _class_by_class(partial(self._add_class, scores.scale, inner), batch, threads, outer)
            self.store.keep([], tidies=not rows.is_whole_source)
        else:
            spread_out = _in_pairs if self._are_pairs else _against_the_rest
            most_cells = min(4 * sizes.SLICE, sizes.batch_rows(self._options, _COPIED_CELL_BYTES))
            for stretch in slices(len(labels), max(most_cells // class_count, 1)):
                self.store.add(spread_out(batch.take(stretch)), scores.scale, threads, borrowed=False)

    def _add_class(self, scale: Scale, threads: int | None, rows: Rows, position: int) -> None:
        self.store.add_all(rows, scale, threads, position)

    def finish(self) -> OrderedRows | None:
        """The rows of all problems, if there are any."""
        if self._sorted_classes:
            return OrderedRows.of_pieces(self._sorted_classes, self._options)
        if self.store.scale is None:
            return None
        self.store.settle(grouped=True)
        return OrderedRows.of_stored(self.store.stored(), self._options, self.store.reserved)

    def _problems(self, class_count: int) -> Problems:
        most = MOST_PAIRED_CLASSES if self._are_pairs else MOST_CLASSES
        if not 2 <= class_count <= most:
            raise InputError(
                f"there must be scores for 2 to {most:,} classes, and there are {class_count:,}: use evaluate for one"
            )
        return Problems(class_count, self._are_pairs)

    def _labels(self, rows: CheckedRows, class_count: int) -> Array:
        """The position of each row's class among the scores or, for multilabel data, booleans."""
        if rows.is_positive is not None:
            self._classes.by_position(class_count)
            if self._are_pairs:
                raise InputError(f"there are labels for {class_count} classes, but scheme='ovo' needs one label a row")
            return rows.is_positive
        if self._options.positive is not None:
            raise InputError("evaluate_classes, with one label a row, does not take positive=")
        [coded] = rows.classes
        return self._classes.positions(coded, class_count, coded.name, rows.place)


# Below, a batch has a column of scores for each class, labels as `ClassSink._labels` gives them, and as its groups the
# id of each row's first problem.


def _first_ids(batch: Rows) -> Array:
    return np.zeros(len(batch.labels), np.uint32) if batch.groups is None else batch.groups


def _against_the_rest(batch: Rows) -> Rows:
    """A row for each row and class."""
    class_count = batch.scores.shape[1]
    is_positive = batch.labels
    if is_positive.ndim == 1:
        is_positive = batch.labels[:, None] == np.arange(class_count, dtype=batch.labels.dtype)
    masses = None if batch.masses is None else np.repeat(batch.masses, class_count, axis=0)
    ids = np.tile(np.arange(class_count, dtype=np.uint32), len(batch.labels))
    if batch.groups is not None:
        ids += np.repeat(batch.groups, class_count)
    return Rows(batch.scores.flatten(), is_positive.flatten(), masses, ids)


def _in_pairs(batch: Rows) -> Rows:
    """A row of class a is a positive of each (a, b) by its score for a, and a negative of (b, a) by that for b."""
    other_count = batch.scores.shape[1] - 1
    own = batch.labels[:, None]
    slots = np.arange(other_count, dtype=np.int32)
    others = slots + (slots >= own)
    # The pairs are numbered by their positive class, and then by their negative one.
    as_positive = own * other_count + slots
    as_negative = others * other_count + own - (own > others)
    ids = np.stack([as_positive, as_negative]).astype(np.uint32) + _first_ids(batch)[:, None]
    own_scores = np.take_along_axis(batch.scores, np.broadcast_to(own, others.shape), axis=1)
    scores = np.concatenate([own_scores, np.take_along_axis(batch.scores, others, axis=1)], axis=None)
    is_positive = np.arange(len(scores)) < own_scores.size
    masses = None if batch.masses is None else np.tile(np.repeat(batch.masses, other_count, axis=0), (2, 1))
    return Rows(scores, is_positive, masses, ids.ravel())


def _sorted(scale: Scale, rows: Rows, position: int) -> SortedPiece:
    return SortedPiece(sort_rows(rows, scale).in_group(position), scale)


def _class_by_class(
    take: Callable[[Rows, int], Any], batch: Rows, threads: int | None, classes_at_once: int | None
) -> list[Any]:
    """The rows of `_against_the_rest`, a class at a time with its position. That needs no ids, and is faster."""
    row_count, class_count = batch.scores.shape

    def take_class(strip: Array, first_class: int, position: int) -> Any:
        labels = batch.labels
        is_positive = labels == position if labels.ndim == 1 else np.ascontiguousarray(labels[:, position])
        return take(Rows(strip[position - first_class], is_positive, batch.masses), position)

    results = []
    room = np.empty((_STRIP_COLUMNS, row_count), batch.scores.dtype)
    for first_class in range(0, class_count, _STRIP_COLUMNS):
        strip = _transposed(batch.scores[:, first_class : first_class + _STRIP_COLUMNS], room, threads)
        positions = range(first_class, first_class + len(strip))
        results += each(partial(take_class, strip, first_class), positions, classes_at_once)
    return results


def _transposed(table: Array, room: Array, threads: int | None) -> Array:
    """A table's columns as contiguous rows, in `room` unless they are so already."""
    if table.T.flags.carray:
        return table.T
    transposed = room[: table.shape[1]]

    def copy(rows: slice) -> None:
        for start in range(rows.start, rows.stop, _TRANSPOSED_ROWS):
            step = slice(start, min(start + _TRANSPOSED_ROWS, rows.stop))
            transposed[:, step] = table[step].T

    each(copy, slices(len(table), sizes.SMALL), threads)
    return transposed
