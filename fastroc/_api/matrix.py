"""Counting hard predictions."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.memory import show_size
from .._base.text import listed, shown
from .._base.types import Array
from .._engine import sizes
from .._engine.check_kernels import count_pairs
from .._engine.store import batch_rows
from .._engine.threads import each, slices, thread_count
from .._options import Options
from .._readers.categories import MOST_CLASSES, too_many
from .._results.matrix import ConfusionMatrix, in_order, refuse_numbers_as_text
from .._rows.classes import Coded, class_list, code_classes
from .._rows.feed import Feed
from .._rows.gate import Fields, admit
from .._rows.spellings import ListedClasses, Spelling, find_classes, refuse_scores
from .._stats.intervals import NEEDS_KIND
from ..errors import InputError
from .accumulator import no_rows

_MANY_ROWS = 30
"""A few predictions may all be of classes that no label has. From this many on, the columns must be misnamed."""


def count_cells(actual: Coded, predicted: Coded, weights: Array | None, threads: int | None) -> Array:
    """The count, or the sum of weights, for each pair of codes."""
    shape, size = (len(actual.classes), len(predicted.classes)), len(actual.codes)
    lanes = 4 if shape[0] * shape[1] <= 1024 else 1

    def count(part: slice) -> Array:
        a, b = actual.codes[part], predicted.codes[part]
        if weights is None and a.dtype == b.dtype == bool:
            both, rows, columns = np.count_nonzero(a & b), np.count_nonzero(a), np.count_nonzero(b)
            return np.array([[len(a) - rows - columns + both, columns - both], [rows - both, both]])
        counts = np.zeros((lanes, *shape), np.int64 if weights is None else np.float64)
        own = None if weights is None else weights[part]
        count_pairs(a, b, own, actual.least, predicted.least, np.empty(sizes.TILE, np.uint32), counts)
        return counts[0] if lanes == 1 else counts.sum(axis=0)  # type: ignore[no-any-return]

    step = max(sizes.SLICE, 16 * shape[0] * shape[1])
    return count(slice(0, size)) if size <= step else sum(each(count, slices(size, step), threads))  # type: ignore[return-value]


class _Counter:
    """Counts of each spelling of the labels against each spelling of the predictions. They grow as spellings appear.

    Layer 0 has counts or weights, and layer 1, if any, squared weights.
    """

    def __init__(self, options: Options, weighted: bool, classes: Sequence[Any] | None) -> None:
        self.options, self.layers = options, 1 + (weighted and options.weight_kind == "sampling")
        self.listed = None if classes is None else set(classes)
        self.names: list[str] = []
        self.spellings: tuple[dict[Spelling, int], ...] = {}, {}
        """The position of each, among the rows and among the columns."""
        self.counts: Array = np.zeros((self.layers, 0, 0), np.float64 if weighted else np.int64)
        self.rows = 0
        self._lock = threading.Lock()

    def _check_size(self, rows: int, columns: int) -> None:
        if max(rows, columns) > MOST_CLASSES:
            raise too_many("the data", max(rows, columns))
        if (size := 8 * self.layers * rows * columns) > max(self.options.limit // 3, 1 << 20):
            raise InputError(
                f"a matrix of {rows:,} by {columns:,} classes needs {show_size(size)}, too much for the memory "
                "limit: pass classes, and not scores or ids, or raise memory_limit"
            )

    def add(self, fields: Fields, threads: int | None) -> int:
        fields = admit(fields, self.options, threads, classes=self.listed or ())
        if not len(fields):
            return fields.dropped
        actual, predicted = (code_classes(column, threads) for column in fields.labels)
        if not self.listed:
            for column, coded in zip(fields.labels, (actual, predicted), strict=True):
                refuse_scores(column.name, coded.classes)
        self._check_size(len(actual.classes), len(predicted.classes))
        weights = None if fields.weight is None else fields.weight.values
        layers = [weights] if weights is None or self.layers == 1 else [weights, weights * weights]
        counts = [count_cells(actual, predicted, layer, threads) for layer in layers]
        used = [np.flatnonzero(counts[0].any(axis=1 - axis)) for axis in (0, 1)]
        with self._lock:
            self.names, self.rows = [column.name for column in fields.labels], self.rows + len(fields)
            rows, columns = (
                [known.setdefault(Spelling(coded.classes[i], column.untyped), len(known)) for i in some.tolist()]
                for known, column, coded, some in zip(
                    self.spellings, fields.labels, (actual, predicted), used, strict=True
                )
            )
            self._grow()
            for total, part in zip(self.counts, counts, strict=True):
                np.add.at(total, np.ix_(rows, columns), part[np.ix_(*used)])
        return fields.dropped

    def _grow(self) -> None:
        (rows, columns), (_, old_rows, old_columns) = map(len, self.spellings), self.counts.shape
        if rows > old_rows or columns > old_columns:
            self._check_size(rows, columns)
            grown = np.zeros((self.layers, rows, columns), self.counts.dtype)
            grown[:, :old_rows, :old_columns], self.counts = self.counts, grown

    def square(self, size: int, rows: list[int], columns: list[int]) -> Array:
        """The counts by class, given the position of each spelling's class."""
        if rows == columns == list(range(size)):
            return self.counts
        self._check_size(size, size)
        square = np.zeros((self.layers, size, size), self.counts.dtype)
        for total, part in zip(square, self.counts, strict=True):
            np.add.at(total, np.ix_(rows, columns), part)
        return square


def _found_classes(counter: _Counter) -> tuple[list[Any], list[list[int]]]:
    """The classes that the data has, and the position among them of each spelling of each column."""
    actual, predicted = find_classes(counter.names, counter.spellings)
    classes = in_order(list(dict.fromkeys(actual + predicted)))
    refuse_numbers_as_text(classes)
    if set(actual).isdisjoint(predicted):
        names = [
            all(isinstance(label, str) and not label.isdecimal() for label in side) for side in (actual, predicted)
        ]
        beyond_luck = counter.rows >= _MANY_ROWS and len(set(actual)) > 1
        if names[0] != names[1] or beyond_luck:
            raise InputError(
                f"{counter.names[0]} has {listed(in_order(actual), 5)} and {counter.names[1]} has "
                f"{listed(in_order(predicted), 5)}, with no class in common: write both with the same names or "
                "numbers. If every prediction really is wrong, list the classes with classes= (--class for each)"
            )
    position = {label: i for i, label in enumerate(classes)}
    return classes, [[position[label] for label in side] for side in (actual, predicted)]


def _listed_positions(counter: _Counter, classes: ListedClasses) -> list[list[int]]:
    """The position among listed classes of each spelling of each column."""
    positions = [[classes.position(label) for label, _ in side] for side in counter.spellings]
    for name, side, found in zip(counter.names, counter.spellings, positions, strict=True):
        if -1 in found:
            label = list(side)[found.index(-1)].label
            raise InputError(
                f"{name} has {shown(label)}, {classes.why_not(label)}: if it is one of those, write it so, "
                "and if it is another, add it to classes= (--class)"
            )
    return positions


def confusion_matrix(
    label: Any,
    predicted: Any,
    *,
    data: Any = None,
    classes: Sequence[Any] | None = None,
    weight: Any = None,
    **options: Any,
) -> ConfusionMatrix:
    """Count actual against predicted classes. It takes the options of `evaluate` that concern reading.

    `classes` lists every class, in the order wanted. A label that differs from just one of them only in case is that
    one, so listing "a" alone merges "A" with it, and listing both keeps them apart.

    >>> confusion_matrix(["cat", "dog", "dog"], ["cat", "cat", "dog"]).counts.tolist()
    [[1, 0], [1, 1]]
    """
    settings = Options(**options)
    settings.refuse("confusion_matrix", "positive", "direction", "client")
    given = None if classes is None else ListedClasses(class_list(classes))
    feed = Feed.of({"label": label, "predicted": predicted}, {}, weight, None, data)
    counter = _Counter(settings, weight is not None, None if given is None else given.classes)
    dropped = sum(feed.each(counter.add, settings, batch_rows(settings, 8 * thread_count(settings.threads))))
    if not counter.rows:
        raise no_rows(dropped, weight is not None)
    classes, positions = (
        _found_classes(counter) if given is None else (given.classes, _listed_positions(counter, given))
    )
    counts = counter.square(len(classes), *positions)
    unknown = NEEDS_KIND if weight is not None and settings.weight_kind is None else None
    return ConfusionMatrix(classes, counts[0], dropped, counts[1] if counter.layers == 2 else unknown)
