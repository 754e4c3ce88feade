"""Which rows are positive. The positive class is never guessed, and a third label is never let through."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .._base.text import listed, shown
from .._base.types import Array
from .._engine.check_kernels import match_labels
from .._engine.threads import each_slice
from .._options import Options
from .._readers.column import Column, either
from ..errors import InputError

_USUAL_PAIRS = ({0, 1}, {-1, 1}, {"no", "yes"})
"""Labels that need no `positive=`. False and True are 0 and 1."""
_BOOLEAN_WORDS = {"true": True, "false": False}
_LONGEST_NUMBER = 40
"""In characters. A longer label is text, whatever it holds."""
_MOST_LABELS_SHOWN = 10

NO_LABEL = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})
"""What stands for a missing label in a text file."""

_NONE = "none"
"""Python writes this for a missing label, but it is an ordinary class too. It is missing where it would be a third."""


class NoneLabelError(InputError):
    """The labels make no pair of classes, and a text file's None may be the cause."""


class SeenLabels(NamedTuple):
    """The labels that rows have had so far. There are at most two."""

    is_positive: Mapping[Any, bool]
    untyped: bool = False
    """Whether any came from a text file."""

    @property
    def has_none(self) -> bool:
        return _NONE in self.is_positive


NO_LABELS_SEEN = SeenLabels({})
ZERO_AND_ONE = {0: False, 1: True}
"""The usual `SeenLabels.is_positive`."""


def fold(label: Any) -> Any:
    """What a label means when its type, case and spacing do not count: " Yes" is "yes", and "1.0" is 1."""
    if isinstance(label, bytes):
        label = label.decode(errors="replace")
    if not isinstance(label, str):
        return label
    text = " ".join(label.split()).casefold().replace("\N{MINUS SIGN}", "-")
    if len(text) < _LONGEST_NUMBER and text[-1:].isdecimal() and "_" not in text:
        for number_type in int, float:
            with suppress(ValueError):
                value = number_type(text.replace(",", "."))
                return int(value) if value % 1 == 0 else value
    return _BOOLEAN_WORDS.get(text, text)


def _meaning(label: Any, untyped: bool) -> Any:
    """A label as it is compared with others. Text that has a type is folded only if it needs no `positive=`."""
    folded = fold(label)
    return folded if untyped or any(folded in pair for pair in _USUAL_PAIRS) else label


class LabelReader:
    """Turns columns of labels into booleans, and checks that all of them together have just two classes."""

    def __init__(self, options: Options, seen: SeenLabels, *, none_is_missing: bool = False) -> None:
        self.seen = seen
        self._positive = options.positive
        self._drops_missing = options.missing == "drop"
        self._none_is_missing = none_is_missing
        self._lock = threading.Lock()

    def mark_none(self, column: Column) -> Column:
        """The column with a text file's None marked as missing, if two other labels have come.

        Unless missing rows are dropped, None is an error either way, and the error for a third label says more.
        """
        if not self._drops_missing or not column.untyped or column.categories is None:
            return column
        if self.seen.has_none or fold(self._positive) == _NONE:
            return column
        labels = [fold(label) for label in column.categories.objects()]
        if _NONE not in labels:
            return column
        others = {*map(fold, self.seen.is_positive), *labels} - {_NONE, None, *NO_LABEL}
        if len(others) < 2 and not self._none_is_missing:
            return column
        is_none = np.array([label == _NONE for label in labels])
        return replace(column, missing=either(column.missing, is_none[column.values]))

    def read(self, column: Column, place: Callable[[int], str], threads: int | None) -> Array:
        """Whether each row is positive. The column has no missing values."""
        values, label_of = _as_numbers(column)
        if column.categories is None and not column.decimals and self.seen.is_positive == ZERO_AND_ONE:
            as_before = _match_two(values, values.dtype.type(1), values.dtype.type(0), threads)
            if as_before is not None:
                return as_before
        distinct = [values[0]]
        second_row = _first_row_without(values, distinct)
        if second_row is not None:
            distinct.append(values[second_row])
        labels = {label: self._is_positive(label, column.untyped) for label in map(label_of, distinct)}
        last_is_positive = list(labels.values())[-1]

        is_positive: Array | None
        if second_row is None:
            is_positive = np.full(len(values), last_is_positive)
        else:
            negative, positive = distinct if last_is_positive else distinct[::-1]
            is_positive = _match_two(values, positive, negative, threads)
        if is_positive is None:  # There is a third label. A few more make a better message.
            while len(distinct) <= _MOST_LABELS_SHOWN + 1 and (row := _first_row_without(values, distinct)) is not None:
                distinct.append(values[row])
            labels = dict.fromkeys(map(label_of, distinct), False)

        def where(label: Any) -> str:
            value = next(value for value in distinct if label_of(value) == label)
            return f" at {place(int(np.argmax(values == value)))}"

        if not labels.keys() <= self.seen.is_positive.keys():
            self._add(SeenLabels(labels, column.untyped), column.name, where)
        assert is_positive is not None
        return is_positive

    def read_multilabel(self, columns: Sequence[Column], place: Callable[[int], str], threads: int | None) -> Array:
        """Whether each row is positive for each class, as an array with a column for each class."""

        def place_of_cell(cells_a_row: int, cell: int) -> str:
            return place(cell // cells_a_row)

        tables = []
        for column in columns:
            cells_a_row = column.values.size // len(column)
            cells = Column(column.values.reshape(-1), column.name, None, column.categories, untyped=column.untyped)
            tables.append(self.read(cells, partial(place_of_cell, cells_a_row), threads).reshape(-1, cells_a_row))
        return tables[0] if len(tables) == 1 else np.hstack(tables)

    def merge(self, other: SeenLabels, other_positive: Any) -> None:
        """Add the labels of another state, which was read with its own `positive=`."""
        both_given = self._positive is not None and other_positive is not None
        disagrees = any(
            is_positive not in (self._is_positive(label, False), self._is_positive(label, True))
            for label, is_positive in other.is_positive.items()
        )
        if disagrees or (both_given and fold(self._positive) != fold(other_positive)):
            raise InputError(f"cannot merge: one has positive={shown(self._positive)}, one {shown(other_positive)}")
        new = {label: flag for label, flag in other.is_positive.items() if label not in self.seen.is_positive}
        self._add(SeenLabels(new, other.untyped), "the merged data", lambda _: "")

    def _is_positive(self, label: Any, untyped: bool) -> bool:
        if self._positive is None:
            return label in (1, "yes")
        return bool(label == _meaning(self._positive, untyped or not isinstance(label, str)))

    def _add(self, new: SeenLabels, name: str, where: Callable[[Any], str]) -> None:
        """Add labels to those seen, unless they then make no pair of classes."""
        with self._lock:
            labels = dict(self.seen.is_positive)
            for label, is_positive in new.is_positive.items():
                if not self._is_other_spelling(label, is_positive, new.untyped):
                    labels[label] = is_positive
            seen = SeenLabels(labels, self.seen.untyped or new.untyped)
            if self._is_pair(labels):
                self.seen = seen
                return
        message = self._why_no_pair(labels, name, where)
        if self._none_is_missing or (seen.untyped and seen.has_none and fold(self._positive) != _NONE):
            raise NoneLabelError(
                f"{message}. If None stands for a missing label, pass missing='drop' (--missing drop); "
                "if you have, leave those cells empty"
            )
        raise InputError(message)

    def _is_other_spelling(self, label: Any, is_positive: bool, untyped: bool) -> bool:
        """A text file's "fraud" may be a typed file's "Fraud", but two typed spellings are two labels."""
        same_class = (old for old, old_is_positive in self.seen.is_positive.items() if old_is_positive == is_positive)
        return any((untyped and label == fold(old)) or (self.seen.untyped and old == fold(label)) for old in same_class)

    def _is_pair(self, labels: Mapping[Any, bool]) -> bool:
        """Whether some labels are a positive and a negative class, or may yet turn out to be."""
        if self._positive is None:
            return any(labels.keys() <= pair for pair in _USUAL_PAIRS)
        return len(labels) < 2 or sorted(labels.values()) == [False, True]

    def _why_no_pair(self, labels: Mapping[Any, bool], name: str, where: Callable[[Any], str]) -> str:
        culprit = list(labels)[:3][-1]
        example = f"{shown(culprit)}{where(culprit)}"
        all_labels = listed(labels, _MOST_LABELS_SHOWN)
        if len(labels) > 2:
            return (
                f"{name} has a third label, {example}; the labels seen are {all_labels}. "
                "Remove or recode such rows, or use evaluate_classes (fastroc classes) for more than two classes"
            )
        if self._positive is None:
            return f"{name} has the labels {all_labels} ({example}): say which is positive with positive= (--positive)"
        return (
            f"positive={shown(self._positive)} is not one of the labels of {name}, which are {all_labels} ({example})"
        )


def native(values: Array) -> Array:
    """Numbers as the kernels take them: contiguous, aligned, in this machine's byte order, and not float16."""
    dtype = values.dtype
    if dtype.char == "e":
        dtype = np.dtype(np.float32)
    elif dtype.isnative and values.flags.carray:
        return values
    return np.require(values, dtype.newbyteorder("="), ["C", "A"])


def _as_numbers(column: Column) -> tuple[Array, Callable[[Any], Any]]:
    """A number for each row that is equal where the labels are, and a function from such a number to its label."""
    values = column.values
    if column.categories is not None:
        labels = [_meaning(label, column.untyped) for label in column.categories.objects()]
        numbers = {label: i for i, label in enumerate(labels)}
        if len(numbers) < len(labels):  # Several categories mean one label.
            values = np.array([numbers[label] for label in labels], np.int32)[values]
        return native(values), labels.__getitem__
    if values.dtype.kind not in "biuf" or values.itemsize > 8:
        raise InputError(f"{column.name} holds {values.dtype}: labels must be numbers, booleans or text")
    if column.decimals:
        return native(values), lambda value: value.item() / 10**column.decimals
    return native(values), np.generic.item


def _match_two(values: Array, positive: Any, negative: Any, threads: int | None) -> Array | None:
    """Which values are the positive one. None if any is neither of the two."""
    if values.dtype == bool:
        return values if positive else ~values
    is_positive = np.empty(len(values), bool)

    def count_matches(rows: slice) -> int:
        return sum(match_labels(values[rows], positive, negative, is_positive[rows]))

    return is_positive if sum(each_slice(count_matches, len(values), threads)) == len(values) else None


def _first_row_without(values: Array, known: list[Any]) -> int | None:
    """The first row that has none of some values. It is nearly always near the start, so the search starts small."""
    shortest_step, longest_step = 256, 1 << 18
    start = 0
    while start < len(values):
        step = values[start : start + min(max(4 * start, shortest_step), longest_step)]
        differs = step != known[0]
        for value in known[1:]:
            differs &= step != value
        row = int(differs.argmax())
        if differs[row]:
            return start + row
        start += len(step)
    return None
