"""Roles: what each column of a call is for. `Roles` has the caller's arguments, and `Columns` has a batch of them."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .._base.types import Array
from .._engine.threads import slices
from .._options import Options
from .._readers.arguments import column_in, column_names, named_columns
from .._readers.arrays import as_column
from .._readers.batch import Batch, Request
from .._readers.column import Column
from .._readers.tables import at_index
from ..errors import InputError

MOST_KEY_COLUMNS = 64
GROUP = "group"
"""The name of a `by` column that has none of its own."""
_NO_REQUEST = Request((), ())


@dataclass(slots=True)
class Columns:
    """The columns of a batch, by role. They are not checked yet."""

    labels: Sequence[Column]
    """The true classes and, for a confusion matrix, the predicted ones."""
    scores: Sequence[Column]
    weight: Column | None
    by: Sequence[Column]
    cluster: Sequence[Column]
    place: Callable[[int], str]
    """Where a row is, for a message."""
    borrowed: bool = True
    """Whether the arrays may be the caller's, who is free to change them once the next batch is asked for."""
    is_whole_source: bool = False

    def __len__(self) -> int:
        return len(self.labels[0].values)

    def take(self, rows: slice | Array) -> Columns:
        """The rows of a slice, or at some positions. Messages still name their places in the source."""

        def place(row: int) -> str:
            return self.place(rows.start + row if isinstance(rows, slice) else int(rows[row]))

        def taken(columns: Sequence[Column]) -> list[Column]:
            return [column.take(rows) for column in columns]

        weight = None if self.weight is None else self.weight.take(rows)
        return Columns(taken(self.labels), taken(self.scores), weight, taken(self.by), taken(self.cluster), place)

    def split(self, most_rows: int) -> Iterator[Columns]:
        if len(self) <= most_rows:
            return iter([self])
        return map(self.take, slices(len(self), most_rows))

    def class_by_class(self) -> Iterator[Columns]:
        """Multilabel columns as one binary problem for each class."""
        for label, score in zip(_one_by_one(self.labels), _one_by_one(self.scores), strict=True):
            yield replace(self, labels=[label], scores=[score])


def width(columns: Sequence[Column]) -> int:
    """How many values some columns have in each row."""
    total = 0
    for column in columns:
        total += column.values.shape[1] if getattr(column.values, "ndim", 1) == 2 else 1
    return total


def _one_by_one(columns: Sequence[Column]) -> Iterator[Column]:
    """Columns, with each that has several values a row taken apart."""
    for column in columns:
        if column.is_text or column.values.ndim == 1:
            yield column
        else:
            yield from map(column.element, range(column.values.shape[1]))


@dataclass(slots=True)
class Roles:
    """The arguments of a call, by role. Each mapping is of a title, for messages, to an array-like or a name."""

    labels: Mapping[Any, Any]
    """The true classes and, for a confusion matrix, the predicted ones."""
    scores: Mapping[Any, Any]
    weight: Any
    by: Mapping[Any, Any]
    """The keys of groups, each of which gets a result."""
    cluster: Mapping[Any, Any]
    """The keys of clusters, whose rows are not independent."""
    are_names: bool
    """Whether they name columns of `data=`. Otherwise they are array-likes."""
    classes: Collection[Any] | None
    """None if a row is positive or negative. For many classes, those that the caller listed, which may be none."""

    @classmethod
    def of(
        cls,
        labels: Mapping[Any, Any],
        scores: Mapping[Any, Any],
        *,
        are_names: bool,
        weight: Any = None,
        by: Any = None,
        cluster: Any = None,
        classes: Collection[Any] | None = None,
    ) -> Roles:
        by_columns = _key_columns(by, "by", GROUP, are_names)
        cluster_columns = _key_columns(cluster, "cluster", "cluster", are_names)
        if are_names:
            for title, name in (*labels.items(), *scores.items()):
                _check_name(name, str(title))
            if weight is not None:
                _check_name(weight, "weight")
        return cls(labels, scores, weight, by_columns, cluster_columns, are_names, classes)

    def request(self, options: Options) -> Request:
        """What to ask a reader for. Array-likes need no reader."""
        if not self.are_names:
            return _NO_REQUEST
        numbers = dict.fromkeys([*self.scores.values(), *column_names(self.weight)])
        categories = dict.fromkeys([*self.labels.values(), *self.by.values(), *self.cluster.values()])
        return Request(tuple(numbers), tuple(categories), options.encoding, options.header)

    def columns(self, batch: Batch | None) -> Columns:
        """The named columns of a batch or, given None, the array-likes themselves."""

        def read(arguments: Mapping[Any, Any]) -> list[Column]:
            if not arguments:
                return []
            if batch is None:
                return [as_column(values, str(title)) for title, values in arguments.items()]
            return [column_in(batch, name) for name in arguments.values()]

        labels = read(self.labels)
        scores = read(self.scores)
        weights = [] if self.weight is None else read({"weight": self.weight})
        by = read(self.by)
        cluster = read(self.cluster)
        _check_lengths(labels[0], [*labels[1:], *scores, *weights, *by, *cluster])
        weight = weights[0] if weights else None
        if batch is None:
            return Columns(labels, scores, weight, by, cluster, partial(at_index, 0), is_whole_source=True)
        return Columns(labels, scores, weight, by, cluster, batch.place, batch.borrowed, batch.whole)


def _key_columns(argument: Any, role: str, stem: str, are_names: bool) -> dict[Any, Any]:
    """The value of `by=` or `cluster=`, which may be several columns."""
    if argument is None:
        return {}
    if are_names:
        columns = {_check_name(name, role): name for name in column_names(argument)}
    elif isinstance(argument, np.ndarray) and argument.ndim == 2:
        columns = named_columns(list(argument.T), stem)
    else:
        columns = named_columns(argument, stem)
    if len(columns) > MOST_KEY_COLUMNS:
        raise InputError(
            f"{role}= has {len(columns)} columns, and the limit is {MOST_KEY_COLUMNS}: pass a list of columns"
        )
    return columns


def _check_name(name: Any, role: str) -> str | int:
    if not isinstance(name, str | int):
        raise InputError(f"with data=, {role} must be a column's name, and not a {type(name).__name__}")
    return name


def _check_lengths(first: Column, others: Sequence[Column]) -> None:
    rows = len(first.values)
    for other in others:
        if len(other.values) != rows:
            raise InputError(
                f"{first.name} has {len(first):,} rows but {other.name} has {len(other):,}: "
                "columns pair by position, so their lengths must be equal"
            )
