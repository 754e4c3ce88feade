"""Which score column belongs to which class: by name where the names are the classes, and otherwise by position."""

import threading
from collections.abc import Callable, Sequence
from os.path import commonprefix
from typing import Any

import numpy as np

from .._base.text import listed, shown
from .._base.types import Array
from ..errors import InputError
from .classes import Coded
from .spellings import ListedClasses, simplified

_SAY_WHICH = "name the class of each score column with classes= (--class)"


def _order(names: Sequence[Any], wanted: Sequence[Any]) -> list[int] | None:
    """Where each wanted name is among some names, if the two are the same but for their order."""
    if len(names) != len(wanted) or len(set(names)) < len(names):
        return None
    order = list(map(ListedClasses(names).position, wanted))
    return order if sorted(order) == list(range(len(names))) else None


def _shared_start(texts: Sequence[str]) -> int:
    """How long a start all have, up to its last punctuation mark if it has one: "p_" of p_cat and p_cow."""
    start = commonprefix(texts)  # noqa: RUF071  These are names, and not paths.
    return max((i + 1 for i, character in enumerate(start) if not character.isalnum()), default=len(start))


def _stems(names: Sequence[Any]) -> list[str]:
    """Names without the start and the end that all share: p_0 and p_1 are 0 and 1."""
    texts = list(map(str, names))
    start = _shared_start(texts)
    end = _shared_start([text[start:][::-1] for text in texts])
    return [text[start : len(text) - end] for text in texts]


def _misplaced(names: Sequence[Any], classes: Sequence[Any]) -> int | None:
    """The first name that, whole or by its stem, is that of a class in another place.

    Columns that are numbered from 1 may be for classes that are numbered from 0, so numbers must all be classes.
    """
    if len(names) != len(classes) or len(set(classes)) < len(classes):
        return None
    for own in names, _stems(names):
        positions = list(map(ListedClasses(classes).position, own))
        for i, (name, position) in enumerate(zip(own, positions, strict=True)):
            if position not in (-1, i) and (isinstance(simplified(name), str) or -1 not in positions):
                return i
    return None


def score_order(scores: Sequence[Any], labels: Sequence[Any] | None, classes: Sequence[Any] | None) -> list[int] | None:
    """The order in which to take named score columns, if not their own. `labels` names multilabel columns."""
    if labels is not None and (order := _order(scores, labels)) is not None:
        return order
    if labels is not None and any(_misplaced(scores, own) is not None for own in (labels, _stems(labels))):
        raise InputError(
            f"the labels {listed(labels)} and the scores {listed(scores)} pair by position, but their names suggest "
            "another pairing: give them in the same order"
        )
    if classes is not None:
        refuse_contradiction(scores, classes)
        return None
    numbers = range(len(scores))
    if (order := _order(scores, numbers)) is None and labels is None and _misplaced(scores, numbers) is not None:
        raise InputError(
            f"the scores {listed(scores)} would be for the classes {listed(numbers)} by position, and for "
            f"{listed(map(simplified, _stems(scores)))} by name: {_SAY_WHICH}"
        )
    return order


def refuse_contradiction(names: Sequence[Any], classes: Sequence[Any]) -> None:
    if (i := _misplaced(names, classes)) is not None:
        raise InputError(
            f"classes= (--class) says that the column {shown(names[i])} is for the class {shown(classes[i])}, but "
            f"it is named for another class: list the classes in the order of the columns, {listed(names)}. "
            "If those names mislead, rename the columns or pass them as an array"
        )


class ScoreClasses:
    """The class of each score column. Unless they are listed, the first labels tell whether the names are classes."""

    def __init__(self, classes: Sequence[Any] | None, names: Sequence[Any] | None) -> None:
        self.classes, self._names = classes, names
        self.listed = set(classes or ())
        self._lock = threading.Lock()
        self._doubtful = False
        """Whether the names were taken for the classes, though every label so far is a position too."""

    def by_position(self, count: int) -> Sequence[Any]:
        """The classes of so many columns: 0, 1, ..., unless they are known already."""
        if self.classes is None:
            self.classes = range(count)
        if len(self.classes) != count:
            raise InputError(
                f"there are scores for {count} classes, but the classes are {len(self.classes)}: {listed(self.classes)}"
            )
        return self.classes

    def positions(self, labels: Coded, count: int, name: str, place: Callable[[int], str]) -> Array:
        """For each row of a column of labels, the position of its class among `count` score columns."""
        codes = labels.codes.astype(np.int64) - labels.least
        with self._lock:
            if self._doubtful or (self.classes is None and self._names is not None):
                self._weigh_names([labels.classes[i] for i in np.flatnonzero(np.bincount(codes))], count)
            classes = ListedClasses(self.by_position(count))
        positions = np.array(list(map(classes.position, labels.classes)), np.int32)[codes]
        if positions.min() < 0:
            row = int(positions.argmin())
            label = labels.classes[codes[row]]
            raise InputError(
                f"{name} has the label {shown(label)} at {place(row)}, {classes.why_not(label)}: {_SAY_WHICH}"
            )
        return positions

    def _weigh_names(self, labels: Sequence[Any], count: int) -> None:
        assert self._names is not None

        def fit(classes: Sequence[Any]) -> bool:
            return min(map(ListedClasses(classes).position, labels)) >= 0

        if self.classes is not None:
            self._doubtful = fit(range(count))
        elif len(set(self._names)) == count and _order(self._names, range(count)) is None and fit(self._names):
            numbers = [simplified(name) for name in self._names]
            numbered = all(type(number) is int for number in numbers) and len(set(numbers)) == count
            self.classes, self._doubtful = numbers if numbered else self._names, fit(range(count))

    def finish(self) -> Sequence[Any]:
        """The classes, once all labels have been seen."""
        assert self.classes is not None
        if self._doubtful:
            raise InputError(
                f"the scores could be for the classes {listed(self.classes)}, as they are named, or for "
                f"{listed(range(len(self.classes)))}, by position, and the labels fit both: {_SAY_WHICH}"
            )
        return self.classes
