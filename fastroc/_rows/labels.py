"""Which rows are positive. The positive class is never guessed, and a third label is never let through."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from .._base.text import listed, shown
from .._base.types import Array
from .._engine.check_kernels import match_labels
from .._engine.threads import each_slice, shared_lock
from .._readers.column import Column, either
from ..errors import InputError

R = TypeVar("R")

_PAIRS = ({0, 1}, {-1, 1}, {"no", "yes"})
_WORDS = {"true": True, "false": False}
_lock = shared_lock()

NO_LABEL = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})
"""What stands for a missing label in a text file."""

_NONE = "none"
"""Python writes this for a missing label, but it is an ordinary class too. It is missing where it would be a third."""


class _NoneError(InputError):
    """The labels make no pair of classes, and None may be the cause."""


def fold(label: Any) -> Any:
    """What a label means when its type, case and spacing do not count."""
    if isinstance(label, bytes):
        label = label.decode(errors="replace")
    if not isinstance(label, str):
        return label
    text = " ".join(label.split()).casefold().replace("\N{MINUS SIGN}", "-")
    if len(text) < 40 and text[-1:].isdecimal() and "_" not in text:
        for number in int, float:
            with suppress(ValueError):
                value = number(text.replace(",", "."))
                return int(value) if value % 1 == 0 else value
    return _WORDS.get(text, text)


def meaning(label: Any, untyped: bool) -> Any:
    """A label as it is compared with others. Text that has a type is folded only if it needs no `positive=`."""
    folded = fold(label)
    return folded if untyped or any(folded in pair for pair in _PAIRS) else label


class Labels:
    """The two classes, as far as they have been seen."""

    def __init__(self, positive: Any) -> None:
        self.positive = positive
        self.untyped = False
        """Whether any came from a text file."""
        self.seen: dict[Any, bool] = {}
        """Whether each label is the positive one. It is replaced and never changed, so it can be put back."""
        self._trying_without_none = False

    def mark_none(self, column: Column, missing: str) -> Column:
        """The column with a text file's None as missing, if two other labels have come.

        Unless missing rows are dropped it is an error either way, and that for a third label says more.
        """
        if missing != "drop" or not column.untyped or column.categories is None:
            return column
        if _NONE in self.seen or fold(self.positive) == _NONE:
            return column
        labels = [fold(label) for label in column.categories.objects()]
        if _NONE not in labels:
            return column
        others = {*map(fold, self.seen), *labels} - {_NONE, None, *NO_LABEL}
        if len(others) < 2 and not self._trying_without_none:
            return column
        is_none = np.array([label == _NONE for label in labels])
        return replace(column, missing=either(column.missing, is_none[column.values]))

    def settle_none(self, read: Callable[[], R]) -> R:
        """`read()`, and once more if it took None for a class before it met the other two. It must undo a failure."""
        before = self.seen
        try:
            return read()
        except _NoneError as error:
            if _NONE in before:
                raise
            self.seen, self._trying_without_none = before, True
            try:
                with suppress(_NoneError):
                    result = read()
                    if len(self.seen) == 2:
                        return result
            finally:
                self._trying_without_none = False
            raise error from None

    def is_positive(self, label: Any, untyped: bool) -> bool:
        if self.positive is None:
            return label in (1, "yes")
        return bool(label == meaning(self.positive, untyped or not isinstance(label, str)))

    def read(self, column: Column, place: Callable[[int], str], threads: int | None) -> Array:
        """A column without missing values, as booleans."""
        values, label_of = _numbered(column)
        first = values[0]
        other = _first_other(values, [first])
        pair = [first] if other is None else [first, values[other]]
        found = {label: self.is_positive(label, column.untyped) for label in map(label_of, pair)}
        flags = list(found.values())
        positive, negative = (pair[-1], first) if flags[-1] else (first, pair[-1])
        if other is None:
            labels = np.full(len(values), flags[0])
        elif values.dtype == bool:
            labels = values if positive else ~values
        else:
            labels = np.empty(len(values), bool)
            counts = each_slice(lambda i: match_labels(values[i], positive, negative, labels[i]), len(values), threads)
            if sum(map(sum, counts)) < len(values):
                while len(pair) < 12 and (row := _first_other(values, pair)) is not None:
                    pair.append(values[row])
                found = dict.fromkeys(map(label_of, pair), False)

        def where(label: Any) -> str:
            value = next(value for value in pair if label_of(value) == label)
            return f" at {place(int(np.argmax(values == value)))}"

        if not found.keys() <= self.seen.keys():
            self.admit(found, column.name, column.untyped, where)
        return labels

    def admit(
        self, found: dict[Any, bool], name: str, untyped: bool, where: Callable[[Any], str] = lambda _: ""
    ) -> None:
        """Add labels to those seen, unless they make no pair of classes."""
        with _lock:
            # A text file's "fraud" may be a typed file's "Fraud", but two typed spellings are two labels.
            seen = self.seen | {new: flag for new, flag in found.items() if not self._respelt(new, flag, untyped)}
            self.untyped |= untyped
            problem = self._problem(seen)
            if problem is None:
                self.seen = seen
                return
        culprit = list(seen)[min(2, len(seen) - 1)]
        message = problem.format(name=name, labels=listed(seen, 10), last=shown(culprit), at=where(culprit))
        if self._trying_without_none or (self.untyped and _NONE in seen and fold(self.positive) != _NONE):
            raise _NoneError(
                f"{message}. If None stands for a missing label, pass missing='drop' (--missing drop); "
                "if you have, leave those cells empty"
            )
        raise InputError(message)

    def _respelt(self, label: Any, flag: bool, untyped: bool) -> bool:
        olds = (old for old, old_flag in self.seen.items() if old_flag == flag)
        return any((untyped and label == fold(old)) or (self.untyped and old == fold(label)) for old in olds)

    def _problem(self, seen: dict[Any, bool]) -> str | None:
        if len(seen) > 2:
            return (
                "{name} has a third label, {last}{at}; the labels seen are {labels}. "
                "Remove or recode such rows, or use evaluate_classes (fastroc classes) for more than two classes"
            )
        if self.positive is None and not any(seen.keys() <= pair for pair in _PAIRS):
            return "{name} has the labels {labels} ({last}{at}): say which is positive with positive= (--positive)"
        if len(seen) == 2 and sum(seen.values()) != 1:
            given = shown(self.positive).replace("{", "{{").replace("}", "}}")
            return f"positive={given} is not one of the labels of {{name}}, which are {{labels}} ({{last}}{{at}})"
        return None

    def merge(self, other: "Labels") -> None:
        both = self.positive is not None and other.positive is not None
        if (both and fold(self.positive) != fold(other.positive)) or any(
            flag not in (self.is_positive(label, False), self.is_positive(label, True))
            for label, flag in other.seen.items()
        ):
            raise InputError(f"cannot merge: one has positive={shown(self.positive)}, one {shown(other.positive)}")
        self.admit(
            {label: flag for label, flag in other.seen.items() if label not in self.seen},
            "the merged data",
            other.untyped,
        )


def native(values: Array) -> Array:
    """Numbers as the kernels take them."""
    dtype = np.dtype("float32") if values.dtype.char == "e" else values.dtype
    if dtype is values.dtype and dtype.isnative and values.flags.carray:
        return values
    return np.require(values, dtype.newbyteorder("="), ["C", "A"])


def _numbered(column: Column) -> tuple[Array, Callable[[Any], Any]]:
    """A number for each row that is equal where the labels are, and the label that a number stands for."""
    values = column.values
    if column.categories is not None:
        labels = [meaning(label, column.untyped) for label in column.categories.objects()]
        numbers = _numbers(labels)
        if len(numbers) < len(labels):
            values = np.array([numbers[label] for label in labels], np.int32)[values]
        return native(values), labels.__getitem__
    if values.dtype.kind not in "biuf" or values.itemsize > 8:
        raise InputError(f"{column.name} holds {values.dtype}: labels must be numbers, booleans or text")
    return native(values), (lambda value: value.item() / 10**column.decimals) if column.decimals else np.generic.item


def _numbers(labels: Iterable[Any]) -> dict[Any, int]:
    return {label: i for i, label in enumerate(labels)}


def _first_other(values: Array, known: list[Any]) -> int | None:
    """The first row with none of some values. It is nearly always near the start."""
    start = 0
    while start < len(values):
        part = values[start : start + min(max(4 * start, 256), 1 << 18)]
        differs = part != known[0]
        for value in known[1:]:
            differs &= part != value
        row = int(differs.argmax())
        if differs[row]:
            return start + row
        start += len(part)
    return None
