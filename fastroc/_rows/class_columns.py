"""Which score column belongs to which class: by name where the names are the classes, and otherwise by position."""

import threading
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

import numpy as np

from .._base.text import listed, shown
from .._base.types import Array
from ..errors import InputError
from .classes import Coded
from .spellings import NO_POSITION, ListedClasses, simplified

_SAY_WHICH = "name the class of each score column with classes= (--class)"


def _positions(labels: Sequence[Any], classes: Sequence[Any]) -> list[int]:
    """The position of each label among some classes, or `NO_POSITION`."""
    return list(map(ListedClasses(classes).position, labels))


def _all_among(labels: Sequence[Any], classes: Sequence[Any]) -> bool:
    return NO_POSITION not in _positions(labels, classes)


def _has_repeats(values: Sequence[Any]) -> bool:
    return len(set(values)) < len(values)


def _reordering(names: Sequence[Any], wanted: Sequence[Any]) -> list[int] | None:
    """Where each wanted name is among `names`, if the two are the same but for their order. Otherwise None."""
    if len(names) != len(wanted) or _has_repeats(names):
        return None
    order = _positions(wanted, names)
    return order if sorted(order) == list(range(len(names))) else None


def _prefix_length(texts: Sequence[str]) -> int:
    """The length of the start that all texts share, up to its last punctuation mark if any: "p_" of p_cat and p_cow."""
    by_position = zip(*texts, strict=False)
    prefix = [letters[0] for letters in takewhile(lambda letters: len(set(letters)) == 1, by_position)]
    for i in reversed(range(len(prefix))):
        if not prefix[i].isalnum():
            return i + 1
    return len(prefix)


def _stems(names: Sequence[Any]) -> list[str]:
    """Names without the start and the end that all share: p_0 and p_1 are 0 and 1."""
    texts = list(map(str, names))
    prefix_length = _prefix_length(texts)
    backwards = [text[prefix_length:][::-1] for text in texts]
    suffix_length = _prefix_length(backwards)
    return [text[prefix_length : len(text) - suffix_length] for text in texts]


def _first_misplaced(names: Sequence[Any], classes: Sequence[Any]) -> int | None:
    """The position of the first name that, in full or by its stem, is that of a class in another place, or None.

    Columns that are numbered from 1 may be for classes that are numbered from 0. So a name that is a number counts
    only if every name is a class.
    """
    if len(names) != len(classes) or _has_repeats(classes):
        return None
    for forms in names, _stems(names):
        positions = _positions(forms, classes)
        all_are_classes = NO_POSITION not in positions
        for i, (form, position) in enumerate(zip(forms, positions, strict=True)):
            is_elsewhere = position not in (NO_POSITION, i)
            if is_elsewhere and (all_are_classes or isinstance(simplified(form), str)):
                return i
    return None


def _any_misplaced(names: Sequence[Any], classes: Sequence[Any]) -> bool:
    return _first_misplaced(names, classes) is not None


def score_order(scores: Sequence[Any], labels: Sequence[Any] | None, classes: Sequence[Any] | None) -> list[int] | None:
    """The order in which to take named score columns, or None to take them as they come.

    Names that suggest one pairing with the classes, where their positions give another, are refused.

    Args:
        scores: the names of the score columns.
        labels: the names of the label columns, for multilabel data.
        classes: the classes, if the user listed them.
    """
    if labels is not None:
        order = _reordering(scores, labels)
        if order is not None:
            return order
        if _any_misplaced(scores, labels) or _any_misplaced(scores, _stems(labels)):
            raise InputError(
                f"the labels {listed(labels)} and the scores {listed(scores)} pair by position, but their names "
                "suggest another pairing: give them in the same order"
            )
    if classes is not None:
        refuse_contradiction(scores, classes)
        return None
    numbers = range(len(scores))
    order = _reordering(scores, numbers)
    if order is None and labels is None and _any_misplaced(scores, numbers):
        raise InputError(
            f"the scores {listed(scores)} would be for the classes {listed(numbers)} by position, and for "
            f"{listed(map(simplified, _stems(scores)))} by name: {_SAY_WHICH}"
        )
    return order


def refuse_contradiction(names: Sequence[Any], classes: Sequence[Any]) -> None:
    """Refuse listed classes if they pair a column with one class, and it is named for another."""
    i = _first_misplaced(names, classes)
    if i is not None:
        raise InputError(
            f"classes= (--class) says that the column {shown(names[i])} is for the class {shown(classes[i])}, but "
            f"it is named for another class: list the classes in the order of the columns, {listed(names)}. "
            "If those names mislead, rename the columns or pass them as an array"
        )


def _classes_from_names(names: Sequence[Any], labels: Sequence[Any], count: int) -> Sequence[Any] | None:
    """The classes that the names of `count` columns stand for, or None if the columns go by position."""
    if len(set(names)) != count:
        return None
    names_are_positions = _reordering(names, range(count)) is not None
    if names_are_positions or not _all_among(labels, names):
        return None
    numbers = [simplified(name) for name in names]
    if all(type(number) is int for number in numbers) and len(set(numbers)) == count:
        return numbers
    return names


class ScoreClasses:
    """The class of each score column. Unless they are listed, the first labels tell whether the names are classes."""

    def __init__(self, classes: Sequence[Any] | None, names: Sequence[Any] | None) -> None:
        self.classes = classes
        """None until they are known."""
        self.listed = set(classes or ())
        """The classes that the user listed."""
        self._names = names
        self._lock = threading.Lock()
        self._doubtful = False
        """Whether the names were taken for the classes, though every label so far is a position too."""

    def by_position(self, count: int) -> Sequence[Any]:
        """The classes of `count` columns: 0, 1, ..., unless they are known already."""
        if self.classes is None:
            self.classes = range(count)
        if len(self.classes) != count:
            raise InputError(
                f"there are scores for {count} classes, but the classes are {len(self.classes)}: {listed(self.classes)}"
            )
        return self.classes

    def positions(self, labels: Coded, count: int, name: str, place: Callable[[int], str]) -> Array:
        """For each row of a column of labels, the position of its class among `count` score columns.

        `name` is what a message calls the column, and `place(row)` says where a row is.
        """
        codes = labels.codes.astype(np.int64) - labels.least
        with self._lock:
            undecided = self.classes is None and self._names is not None
            if undecided or self._doubtful:
                seen = [labels.classes[code] for code in np.flatnonzero(np.bincount(codes))]
                self._learn_from(seen, count)
            classes = ListedClasses(self.by_position(count))
        position_of_code = np.array([classes.position(label) for label in labels.classes], np.int32)
        positions = position_of_code[codes]
        if positions.min() == NO_POSITION:
            row = int(positions.argmin())
            label = labels.classes[codes[row]]
            raise InputError(
                f"{name} has the label {shown(label)} at {place(row)}, {classes.why_not(label)}: {_SAY_WHICH}"
            )
        return positions

    def _learn_from(self, labels: Sequence[Any], count: int) -> None:
        """Take the columns' names for the classes if the first labels fit them, and note whether positions fit too."""
        assert self._names is not None
        if self.classes is None:
            self.classes = _classes_from_names(self._names, labels, count)
        if self.classes is not None:
            self._doubtful = _all_among(labels, range(count))

    def finish(self) -> Sequence[Any]:
        """The classes, once all labels have been seen. It is an error if they still fit both names and positions."""
        assert self.classes is not None
        if self._doubtful:
            raise InputError(
                f"the scores could be for the classes {listed(self.classes)}, as they are named, or for "
                f"{listed(range(len(self.classes)))}, by position, and the labels fit both: {_SAY_WHICH}"
            )
        return self.classes
