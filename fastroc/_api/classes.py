"""`evaluate_classes`: a score for each of many classes."""

from collections.abc import Iterable, Sequence, Sized
from functools import partial
from typing import Any, Literal, NamedTuple, Unpack, get_args, overload

import numpy as np

from .._base.checks import choose
from .._base.types import ColumnLike
from .._options import Options, ScoreOptions, parse_options
from .._readers.arguments import column_names, named_columns
from .._readers.names import split_element
from .._readers.source import Source
from .._results.group_classes import DroppedByClass, GroupClasses, group_classes
from .._results.groups import Groups, pool_of
from .._rows.class_columns import ScoreClasses, refuse_contradiction, score_order
from .._rows.classes import class_list
from .._rows.dropped import Dropped
from .._rows.read import RowReader, no_rows_error, read_rows
from .._rows.roles import Roles
from .._state.state import ColumnNames
from .._stats.basis import Basis
from .._stats.class_problems import ClassSink, Problems
from .._stats.sums import SumTable
from ..errors import InputError

type Scheme = Literal["ovr", "ovo"]

_UNNAMED = "\0"
"""A stem for columns without names, with which no name of the user's starts."""


@overload
def evaluate_classes(
    label: ColumnLike,
    scores: ColumnLike,
    *,
    data: Any = None,
    classes: Iterable[Any] | None = None,
    scheme: Scheme = "ovr",
    weight: ColumnLike | None = None,
    by: None = None,
    **options: Unpack[ScoreOptions],
) -> Groups: ...
@overload
def evaluate_classes(
    label: ColumnLike,
    scores: ColumnLike,
    *,
    data: Any = None,
    classes: Iterable[Any] | None = None,
    scheme: Scheme = "ovr",
    weight: ColumnLike | None = None,
    by: ColumnLike,
    **options: Unpack[ScoreOptions],
) -> GroupClasses: ...
def evaluate_classes(
    label: ColumnLike,
    scores: ColumnLike,
    *,
    data: Any = None,
    classes: Iterable[Any] | None = None,
    scheme: Scheme = "ovr",
    weight: ColumnLike | None = None,
    by: ColumnLike | None = None,
    **options: Unpack[ScoreOptions],
) -> Groups | GroupClasses:
    """Evaluate a score for each class.

    The result's keys are the classes, or (positive, negative) pairs. Its `mean()` is the macro average, and its
    `overall` the micro average. The weighted one is `mean(weight="positives")`, or for "ovo" `mean(weight="rows")`.

    Args:
        label: a class for each row or, for multilabel data, booleans in the shape of `scores`.
        scores: an (n, k) array, a list of columns, or a list column.
        data: anything that `evaluate` reads. The columns are then given by name.
        classes: the class of each score column, unless the labels are 0 to k - 1 or the columns are named for them.
        scheme: "ovr" sets each class against the rest, and "ovo" against each other class.
        weight: of each row.
        by: the key of each row's group. The result is then a `GroupClasses`, which has such a result for each group.
        options: those of `evaluate`, except `client`.

    >>> evaluate_classes([0, 1, 2], [[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.2, 0.5, 0.3]]).mean()
    0.75
    """
    choose("scheme", scheme, *get_args(Scheme.__value__))
    checked_options = parse_options(evaluate_classes, options, ScoreOptions)
    are_names, are_pairs, weighted = data is not None, scheme == "ovo", weight is not None
    label_columns, score_columns, score_classes = _arguments(label, scores, classes, are_names, checked_options)
    roles = Roles.of(
        label_columns, score_columns, are_names=are_names, weight=weight, by=by, classes=score_classes.listed
    )
    new_sink = partial(ClassSink, score_classes, are_pairs, checked_options, weighted)
    reader = read_rows(Source(data), roles, checked_options, new_sink)

    rows = reader.sink.finish()
    if rows is None:
        raise no_rows_error(reader.dropped.total, weighted)
    basis = Basis(rows.scale, checked_options, ColumnNames.of(roles), reader.dropped.total)
    all_classes = score_classes.finish()
    problems = Problems(len(all_classes), are_pairs)
    problem_keys = problems.keys(all_classes)
    if reader.groups is not None:
        dropped = DroppedByClass(reader.dropped, dict(reader.dropped_but_usable))
        return group_classes(rows, basis, reader.groups, problems, problem_keys, dropped)
    table = SumTable(rows.pieces, basis, range(problems.size))
    return Groups(table, problem_keys, _dropped_by_class(reader, problems), pool_of(rows), are_classes=True)


def _dropped_by_class(reader: RowReader[ClassSink], problems: Problems) -> Dropped:
    counts = np.full(problems.size, reader.dropped.total)
    for position, usable in reader.dropped_but_usable.items():
        counts[position] -= usable.total
    return Dropped.of_counts(reader.dropped.total, counts)


class _Arguments(NamedTuple):
    labels: dict[Any, Any]
    scores: dict[Any, Any]
    classes: ScoreClasses


def _arguments(label: Any, scores: Any, classes: Any, are_names: bool, options: Options) -> _Arguments:
    """The columns of labels and of scores, with the scores in the order of their classes."""
    label_columns = _columns(label, "label", are_names, row_count=None)
    first_label = next(iter(label_columns.values()), None)
    row_count = len(first_label) if not are_names and isinstance(first_label, Sized) else None
    score_columns = _columns(scores, "scores", are_names, row_count)
    if not label_columns or not score_columns:
        raise InputError("evaluate_classes needs labels, and scores for each class")

    listed_classes = None if classes is None else class_list(classes)
    label_names, score_names = _own_names(label, are_names, options), _own_names(scores, are_names, options)
    if listed_classes is not None and label_names is not None:
        refuse_contradiction(label_names, listed_classes)
    order = None if score_names is None else score_order(score_names, label_names, listed_classes)
    if order is not None:
        as_given = list(score_columns.items())
        score_columns = dict(as_given[i] for i in order)
    return _Arguments(label_columns, score_columns, ScoreClasses(listed_classes, score_names))


def _columns(argument: Any, stem: str, are_names: bool, row_count: int | None) -> dict[Any, Any]:
    """An argument as a mapping of title to column."""
    if are_names:
        return {f"{stem} {i}": name for i, name in enumerate(column_names(argument))}
    if isinstance(argument, list | tuple) and argument and _is_list_of_rows(argument, row_count):
        return {stem: argument}
    return named_columns(argument, stem)


def _is_list_of_rows(items: Sequence[Any], row_count: int | None) -> bool:
    """Lists in a list are rows, as NumPy takes them, and arrays are columns, unless just the other reading fits."""
    if isinstance(items[0], list | tuple):
        return row_count is None or len(items) == row_count
    return isinstance(items[0], Sized) and len(items) == row_count and len(items[0]) != row_count


def _own_names(argument: Any, are_names: bool, options: Options) -> list[Any] | None:
    """The user's own names for an argument's columns, if it has several that all have one."""
    if are_names:
        names = column_names(argument)
        # Without a header a name is a place in the file, and that of an element is a place in a list.
        are_places = not options.header or any(split_element(name)[1] for name in names)
    elif isinstance(argument, list | tuple) and not (argument and hasattr(argument[0], "name")):
        return None
    else:
        names = list(named_columns(argument, _UNNAMED))
        are_places = names == list(range(len(names))) or str(names[0]).startswith(_UNNAMED)  # pandas numbers columns.
    return names if len(names) > 1 and not are_places else None
