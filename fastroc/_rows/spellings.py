"""Which class a label is, when a text file has given it no type and people spell it in several ways."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from .._base.text import listed, shown
from ..errors import InputError
from .labels import fold

_LIST_THEM = "list the classes with classes= (--class for each)"
_ZERO_PADDED = re.compile(r"[-+]?0\d")

NO_POSITION = -1
"""The position of a label that is none of the listed classes."""


class Spelling(NamedTuple):
    """A label as it was written."""

    label: Any
    untyped: bool
    """Whether it came from a text file, where "1" may be a number."""

    @property
    def number(self) -> Any:
        """The number or boolean that it may stand for, or None. Text from a typed source is never a number."""
        if isinstance(self.label, str) and not self.untyped:
            return None
        return _as_number(self.label)


def _as_number(label: object) -> Any:
    """The number or boolean that a label spells, or None. A code with a leading zero is no number: 0117 is not 117."""
    value = fold(label)
    if isinstance(value, str) or _ZERO_PADDED.match(str(label)):
        return None
    return value


def _is_fraction(number: object) -> bool:
    return isinstance(number, float) and not number.is_integer()


def _caseless(text: str) -> str:
    """Text without its differences of case, of spacing and of the form of a letter."""
    words = unicodedata.normalize("NFKC", text).split()
    return " ".join(words).casefold()


def simplified(label: object) -> Hashable:
    """A value that is equal for labels that differ only in case, in spacing, or in how a whole number is written."""
    number: Hashable = _as_number(label)
    if number is None or _is_fraction(number):
        return _caseless(str(label))
    return number


class ListedClasses:
    """Classes that the user listed. A label is the class that is spelt as it is, or else the only one that is alike."""

    def __init__(self, classes: Sequence[Any]) -> None:
        self.classes = classes
        self._exact = {label: i for i, label in enumerate(classes)}
        if len(self._exact) < len(classes):
            raise InputError(f"classes must name each class once, but they are {listed(classes)}")
        self._alike: dict[Hashable, list[int]] = defaultdict(list)
        """The positions of the classes that have each simplified form."""
        for i, label in enumerate(classes):
            self._alike[simplified(label)].append(i)

    def position(self, label: object) -> int:
        """The position of a label's class, or `NO_POSITION` if it fits none, or several."""
        if label in self._exact:
            return self._exact[label]
        alike = self._alike.get(simplified(label), [])
        return alike[0] if len(alike) == 1 else NO_POSITION

    def why_not(self, label: object) -> str:
        """Why a label has no position, as the end of a sentence about it."""
        alike = self._alike.get(simplified(label))
        if alike:
            return f"which could be any of the classes {listed(self.classes[i] for i in alike)}"
        return f"which is not among the classes {listed(self.classes)}"


def refuse_scores(name: str, labels: Sequence[object]) -> None:
    """Refuse a column of classes that has fractions in it."""
    fractions = list(filter(_is_fraction, labels))
    if fractions:
        raise InputError(
            f"{name} has values such as {listed(fractions, 3)}, which are scores and not classes: "
            f"use evaluate(label, score).at(threshold) (fastroc evaluate --threshold). If they are codes, {_LIST_THEM}"
        )


def find_classes(names: Sequence[str], columns: Sequence[Collection[Spelling]]) -> list[list[Any]]:
    """The class of each spelling in each of some named columns, where the user listed no classes.

    A column holds numbers if all its spellings are numbers, and otherwise it holds text.
    """
    if not any(spelling.untyped for column in columns for spelling in column):
        return [[spelling.label for spelling in column] for column in columns]
    is_numeric = [all(spelling.number is not None for spelling in column) for column in columns]
    text_columns = [column for column, numeric in zip(columns, is_numeric, strict=True) if not numeric]
    texts = _text_classes(text_columns)
    _refuse_twins(texts, columns)
    for name, column, numeric in zip(names, columns, is_numeric, strict=True):
        if numeric and not any(spelling.label in texts for spelling in column):
            refuse_scores(name, [spelling.number for spelling in column])
    text_of_number = {_as_number(text): text for text, untyped in texts.items() if untyped}
    text_of_number.pop(None, None)

    def class_of(spelling: Spelling) -> Any:
        if spelling.label in texts:
            return spelling.label
        number = spelling.number
        if number is None or _is_fraction(number):
            return spelling.label
        if text_of_number:
            # Beside a text column with the class "1", a column of numbers means that class by 1 or 1.0.
            return text_of_number.get(number, str(number))
        return number

    return [[class_of(spelling) for spelling in column] for column in columns]


def _text_classes(columns: Sequence[Collection[Spelling]]) -> dict[str, bool]:
    """Each text in some columns, and whether it is untyped in any of them."""
    texts: dict[str, bool] = {}
    for column in columns:
        for label, untyped in column:
            if isinstance(label, str):
                texts[label] = untyped or texts.get(label, False)
    return texts


def _refuse_twins(texts: dict[str, bool], columns: Sequence[Collection[Spelling]]) -> None:
    """Refuse two texts that may be one class or two. `texts` says which of them are untyped.

    Text that has a type means what it says, but a text file may have been written by hand, or by two programs.
    """
    labels_by_column = [{spelling.label for spelling in column} for column in columns]
    alike = defaultdict(list)
    for text in sorted(texts):
        alike[simplified(text)].append(text)
    for twins in alike.values():
        for a, b in combinations(twins, 2):
            if not (texts[a] or texts[b]):
                continue
            if _caseless(a) == _caseless(b):
                raise _ambiguous(a, b, "differ only in case, spacing or the form of a letter")
            # 250 beside 250.0 in one column is two codes.
            if not any(a in labels and b in labels for labels in labels_by_column):
                raise _ambiguous(a, b, "are one number, written in another way in each column")


def _ambiguous(a: str, b: str, likeness: str) -> InputError:
    return InputError(
        f"{shown(a)} and {shown(b)} {likeness}, so they may be one class or two: {_LIST_THEM}. "
        "Listing both keeps them apart, and listing one merges them"
    )
