"""The confusion matrix of any number of classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.display import MOST_ROWS, html_table
from .._base.text import key_text, listed
from .._base.types import Array
from .._stats.confusion import Confusion, set_squares
from .._stats.ratio import ratio
from ..errors import InputError

_CLASSES_IN_REPR = 4


def in_order(classes: Sequence[Any]) -> list[Any]:
    """Numbers in order, then everything else as text."""
    return sorted(classes, key=lambda label: (0, label) if isinstance(label, int | float) else (1, str(label)))


def refuse_numbers_as_text(classes: Sequence[Any]) -> None:
    if not any(isinstance(label, str) for label in classes):
        return
    numbers = {str(int(label)) for label in classes if isinstance(label, int | float) and label % 1 == 0}
    if not numbers.isdisjoint(classes):
        raise InputError(
            f"the classes {listed(classes)} mix numbers with the same numbers as text: cast them to one type, "
            "or list each class once with classes= (--class)"
        )


class ConfusionMatrix:
    """Counts of actual against predicted class. Matrices add, whatever their classes.

    Attributes:
        classes: in the order of the rows and of the columns.
        counts: a row for each actual class, and a column for each predicted one. With weights, sums of weights.
        dropped: how many rows `missing="drop"` left out.
    """

    def __init__(
        self, classes: Sequence[Any], counts: Array, dropped: int = 0, squares: Array | str | None = None
    ) -> None:
        self.classes = list(classes)
        self.counts: Array = np.asarray(counts)
        self.dropped = dropped
        self._squares = squares
        """Like `confusion.Squares`, but a matrix."""

    @property
    def accuracy(self) -> float:
        """The share of rows whose class was predicted."""
        return float(ratio(np.trace(self.counts), self.counts.sum()))

    @property
    def baseline_accuracy(self) -> float:
        """The accuracy of always answering the largest class."""
        return float(ratio(self.counts.sum(axis=1).max(), self.counts.sum()))

    def __getitem__(self, label: Any) -> Confusion[float]:
        """One class against the rest."""
        if label not in self.classes:
            raise KeyError(label)
        position = self.classes.index(label)
        outcomes = _against_rest(self.counts, position)
        squares = self._squares
        set_squares(outcomes, _against_rest(squares, position) if isinstance(squares, np.ndarray) else squares)
        return outcomes

    def __add__(self, other: ConfusionMatrix) -> ConfusionMatrix:
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        classes = self.classes if self.classes == other.classes else in_order([*{*self.classes, *other.classes}])
        refuse_numbers_as_text(classes)
        position = {label: i for i, label in enumerate(classes)}

        def added(own: Array, others: Array) -> Array:
            total = np.zeros((len(classes), len(classes)), np.result_type(own, others))
            for its_classes, counts in (self.classes, own), (other.classes, others):
                positions = [position[label] for label in its_classes]
                total[np.ix_(positions, positions)] += counts
            return total

        a, b = self._squares, other._squares
        squares: Array | str | None = None
        if isinstance(a, str) or isinstance(b, str):
            squares = a if isinstance(a, str) else b
        elif a is not None or b is not None:  # A row without a weight has a weight of 1, whose square is 1.
            squares = added(self.counts if a is None else a, other.counts if b is None else b)
        return ConfusionMatrix(classes, added(self.counts, other.counts), self.dropped + other.dropped, squares)

    def __radd__(self, other: int) -> ConfusionMatrix:
        """So that `sum` works."""
        return self if other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        return self.classes == other.classes and np.array_equal(self.counts, other.counts)

    def to_dict(self) -> dict[str, Any]:
        """The classes, the counts as lists, the two accuracies and `dropped`."""
        figures = {name: getattr(self, name) for name in ("accuracy", "baseline_accuracy", "dropped")}
        return {"classes": self.classes, "counts": self.counts.tolist(), **figures}

    def __repr__(self) -> str:
        few = len(self.classes) <= _CLASSES_IN_REPR
        body = f"classes={self.classes}, counts={self.counts.tolist()}" if few else f"{len(self.classes)} classes"
        return f"ConfusionMatrix({body}, accuracy={self.accuracy:.6g})"

    def _repr_html_(self) -> str:
        names = [key_text(label) for label in self.classes[:MOST_ROWS]]
        rows = ([name, *row] for name, row in zip(names, self.counts[:MOST_ROWS, :MOST_ROWS].tolist(), strict=True))
        more = f"; the first {MOST_ROWS} of {len(self.classes)} classes" if len(self.classes) > MOST_ROWS else ""
        return html_table(f"Accuracy {self.accuracy:.4f}{more}", ["actual \\ predicted", *names], rows)


def _against_rest(counts: Array, position: int) -> Confusion[float]:
    is_other = np.arange(len(counts)) != position
    predicted_as_other = counts.sum(axis=1, where=is_other)
    return Confusion(
        tp=counts[position, position].item(),
        fp=counts[is_other, position].sum().item(),
        fn=predicted_as_other[position].item(),
        tn=predicted_as_other[is_other].sum().item(),
    )
