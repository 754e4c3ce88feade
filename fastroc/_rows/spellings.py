"""Which class a label is, when a text file has given it no type and people spell it in several ways."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from .._base.text import listed, shown
from ..errors import InputError
from .labels import fold

_LIST_THEM = "list the classes with classes= (--class for each)"
_ZERO_PADDED = re.compile(r"[-+]?0\d")


class Spelling(NamedTuple):
    """A label as it came."""

    label: Any
    untyped: bool

    @property
    def number(self) -> Any:
        """The number or boolean that it may be, or None. Text that has a type is none."""
        return _number(self.label) if self.untyped or not isinstance(self.label, str) else None


def _number(label: Any) -> Any:
    """A code with a leading zero is no number: 0117 is not 117."""
    value = fold(label)
    return None if isinstance(value, str) or _ZERO_PADDED.match(str(label)) else value


def _is_fraction(number: Any) -> bool:
    return isinstance(number, float) and not number.is_integer()


def _caseless(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def simplified(label: Any) -> Any:
    """What labels share if they differ only in case, in spacing, or in how a whole number is written."""
    number = _number(label)
    return _caseless(str(label)) if number is None or _is_fraction(number) else number


class ListedClasses:
    """Classes that the user listed. A label is the class that is spelt as it is, or else the only one that is alike."""

    def __init__(self, classes: Sequence[Any]) -> None:
        self.classes = classes
        self._exact = {label: i for i, label in enumerate(classes)}
        if len(self._exact) < len(classes):
            raise InputError(f"classes must name each class once, but they are {listed(classes)}")
        self._alike = defaultdict(list)
        for i, label in enumerate(classes):
            self._alike[simplified(label)].append(i)

    def position(self, label: Any) -> int:
        """-1 if there is none."""
        if label in self._exact:
            return self._exact[label]
        alike = self._alike.get(simplified(label), ())
        return alike[0] if len(alike) == 1 else -1

    def why_not(self, label: Any) -> str:
        """The end of a sentence about a label that has no position."""
        if alike := self._alike.get(simplified(label)):
            return f"which could be any of the classes {listed(self.classes[i] for i in alike)}"
        return f"which is not among the classes {listed(self.classes)}"


def refuse_scores(name: str, labels: Sequence[Any]) -> None:
    if fractions := [label for label in labels if _is_fraction(label)]:
        raise InputError(
            f"{name} has values such as {listed(fractions, 3)}, which are scores and not classes: "
            f"use evaluate(label, score).at(threshold) (fastroc evaluate --threshold). If they are codes, {_LIST_THEM}"
        )


def find_classes(names: Sequence[str], columns: Sequence[Collection[Spelling]]) -> list[list[Any]]:
    """The class of each spelling of some columns. A column is numbers if all of it is, and is otherwise text."""
    if not any(untyped for column in columns for _, untyped in column):
        return [[label for label, _ in column] for column in columns]
    numeric = [all(spelling.number is not None for spelling in column) for column in columns]
    texts: dict[str, bool] = defaultdict(bool)
    """Each class that is text, and whether a text file has it."""
    for column, is_numeric in zip(columns, numeric, strict=True):
        for label, untyped in () if is_numeric else column:
            if isinstance(label, str):
                texts[label] |= untyped
    _refuse_twins(texts, [{label for label, _ in column} for column in columns])
    numbers_as_text = {_number(text): text for text, untyped in texts.items() if untyped}
    numbers_as_text.pop(None, None)

    def class_of(spelling: Spelling) -> Any:
        if spelling.label in texts or spelling.number is None or _is_fraction(spelling.number):
            return spelling.label
        # Beside a text column with the class "1", a column of numbers means that class by 1 or 1.0.
        return numbers_as_text.get(spelling.number, str(spelling.number)) if numbers_as_text else spelling.number

    for name, column, is_numeric in zip(names, columns, numeric, strict=True):
        if is_numeric and not any(spelling.label in texts for spelling in column):
            refuse_scores(name, [spelling.number for spelling in column])
    return [[class_of(spelling) for spelling in column] for column in columns]


def _refuse_twins(texts: dict[str, bool], columns: Sequence[Collection[Any]]) -> None:
    """Text that has a type means what it says, but a text file may have been typed by hand, or by two programs."""
    alike = defaultdict(list)
    for text in sorted(texts):
        alike[simplified(text)].append(text)
    for twins in alike.values():
        for a, b in combinations(twins, 2):
            if not (texts[a] or texts[b]):
                continue
            if _caseless(a) == _caseless(b):
                raise _ambiguous(a, b, "differ only in case, spacing or the form of a letter")
            if not any(a in column and b in column for column in columns):  # 250 beside 250.0 is two codes.
                raise _ambiguous(a, b, "are one number, written in another way in each column")


def _ambiguous(a: str, b: str, likeness: str) -> InputError:
    return InputError(
        f"{shown(a)} and {shown(b)} {likeness}, so they may be one class or two: {_LIST_THEM}. "
        "Listing both keeps them apart, and listing one merges them"
    )
