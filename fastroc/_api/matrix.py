"""`confusion_matrix`: counting hard predictions."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple, Unpack, overload

from .._base.text import listed, shown
from .._base.types import ColumnLike
from .._options import ReadOptions, parse_options
from .._readers.source import Source
from .._results.group_matrices import GroupMatrices
from .._results.matrix import ConfusionMatrix, in_order, refuse_numbers_as_text
from .._rows.classes import class_list
from .._rows.read import no_rows_error, read_rows
from .._rows.roles import Roles
from .._rows.spellings import NO_POSITION, ListedClasses, find_classes
from .._stats.cells import MatrixSink
from .._stats.intervals import NEEDS_KIND
from ..errors import InputError

_MANY_ROWS = 30
"""A few predictions may all be of classes that no label has. From this many on, the columns must be misnamed."""
_CLASSES_SHOWN = 5


@overload
def confusion_matrix(
    label: ColumnLike,
    predicted: ColumnLike,
    *,
    data: Any = None,
    classes: Iterable[Any] | None = None,
    weight: ColumnLike | None = None,
    by: None = None,
    **options: Unpack[ReadOptions],
) -> ConfusionMatrix: ...
@overload
def confusion_matrix(
    label: ColumnLike,
    predicted: ColumnLike,
    *,
    data: Any = None,
    classes: Iterable[Any] | None = None,
    weight: ColumnLike | None = None,
    by: ColumnLike,
    **options: Unpack[ReadOptions],
) -> GroupMatrices: ...
def confusion_matrix(
    label: ColumnLike,
    predicted: ColumnLike,
    *,
    data: Any = None,
    classes: Iterable[Any] | None = None,
    weight: ColumnLike | None = None,
    by: ColumnLike | None = None,
    **options: Unpack[ReadOptions],
) -> ConfusionMatrix | GroupMatrices:
    """Count actual against predicted classes.

    Args:
        label, predicted, weight: array-likes or, with `data`, the names of columns.
        data: anything that `evaluate` reads.
        classes: every class, in the order wanted. A label that differs from just one of them only in case is that one,
            so listing "a" alone merges "A" with it, and listing both keeps them apart.
        by: the key of each row's group. The result is then a `GroupMatrices`, which has a matrix for each group.
        options: those of `evaluate`, except `positive`, `direction` and `client`.

    >>> confusion_matrix(["cat", "dog", "dog"], ["cat", "cat", "dog"]).counts.tolist()
    [[1, 0], [1, 1]]
    """
    checked_options = parse_options(confusion_matrix, options, ReadOptions)
    weighted = weight is not None
    given = None if classes is None else ListedClasses(class_list(classes))
    listed_classes = set() if given is None else set(given.classes)
    labels = {"label": label, "predicted": predicted}
    roles = Roles.of(labels, {}, are_names=data is not None, weight=weight, by=by, classes=listed_classes)
    new_sink = partial(MatrixSink, checked_options, weighted, bool(listed_classes))
    reader = read_rows(Source(data), roles, checked_options, new_sink)

    sink = reader.sink
    if not sink.rows:
        raise no_rows_error(reader.dropped.total, weighted)
    found = _classes_in_data(sink) if given is None else _listed_classes(sink, given)
    counts, *squares = sink.matrix(len(found.classes), found.actual, found.predicted)
    why_no_interval = NEEDS_KIND if weighted and checked_options.weight_kind is None else None
    overall = ConfusionMatrix(found.classes, counts, reader.dropped.total, squares[0] if squares else why_no_interval)
    if reader.groups is None:
        return overall
    cells = sink.cells(found.actual, found.predicted)
    dropped = reader.dropped if checked_options.missing == "drop" else None
    return GroupMatrices(overall, reader.groups, cells, dropped, why_no_interval)


class _Classes(NamedTuple):
    classes: Sequence[Any]
    actual: list[int]
    """For each spelling of the labels, the position of its class."""
    predicted: list[int]


def _classes_in_data(sink: MatrixSink) -> _Classes:
    actual, predicted = find_classes(sink.names, sink.spellings)
    classes = in_order(list(dict.fromkeys(actual + predicted)))
    refuse_numbers_as_text(classes)
    if set(actual).isdisjoint(predicted):
        beyond_luck = sink.rows >= _MANY_ROWS and len(set(actual)) > 1
        if beyond_luck or _are_words(actual) != _are_words(predicted):
            actual_name, predicted_name = sink.names
            raise InputError(
                f"{actual_name} has {listed(in_order(actual), _CLASSES_SHOWN)} and {predicted_name} has "
                f"{listed(in_order(predicted), _CLASSES_SHOWN)}, with no class in common: write both with the same "
                "names or numbers. If every prediction really is wrong, list the classes with classes= "
                "(--class for each)"
            )
    position = {label: i for i, label in enumerate(classes)}
    return _Classes(classes, [position[label] for label in actual], [position[label] for label in predicted])


def _are_words(classes: Sequence[Any]) -> bool:
    return all(isinstance(label, str) and not label.isdecimal() for label in classes)


def _listed_classes(sink: MatrixSink, given: ListedClasses) -> _Classes:
    by_column = []
    for name, spellings in zip(sink.names, sink.spellings, strict=True):
        labels = [spelling.label for spelling in spellings]
        positions = [given.position(label) for label in labels]
        if NO_POSITION in positions:
            label = labels[positions.index(NO_POSITION)]
            raise InputError(
                f"{name} has {shown(label)}, {given.why_not(label)}: if it is one of those, write it so, "
                "and if it is another, add it to classes= (--class)"
            )
        by_column.append(positions)
    return _Classes(given.classes, *by_column)
