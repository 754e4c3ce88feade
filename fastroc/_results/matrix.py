"""The confusion matrix of any number of classes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.display import MOST_ROWS, html_table
from .._base.text import key_text, listed
from .._base.types import Array
from .._stats.confusion import Confusion
from ..errors import InputError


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
    """Counts of actual class (rows) against predicted class (columns). Matrices add, whatever their classes."""

    def __init__(
        self, classes: Sequence[Any], counts: Array, dropped: int = 0, squares: Array | str | None = None
    ) -> None:
        self.classes, self.counts, self.dropped = list(classes), np.asarray(counts), dropped
        self._squares = squares
        """As in `Confusion`."""

    @property
    def accuracy(self) -> float:
        return float(np.trace(self.counts) / self.counts.sum())

    @property
    def baseline_accuracy(self) -> float:
        """The accuracy of always answering the largest class."""
        return float(self.counts.sum(axis=1).max() / self.counts.sum())

    def __getitem__(self, label: Any) -> Confusion:
        """One class against the rest."""
        if label not in self.classes:
            raise KeyError(label)
        i = self.classes.index(label)
        outcomes = _against_rest(self.counts, i)
        outcomes._squares = _against_rest(self._squares, i) if isinstance(self._squares, np.ndarray) else self._squares
        return outcomes

    def __add__(self, other: "ConfusionMatrix") -> "ConfusionMatrix":
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        both = (self, other)
        classes = self.classes if self.classes == other.classes else in_order([*{*self.classes, *other.classes}])
        refuse_numbers_as_text(classes)
        position = {label: i for i, label in enumerate(classes)}

        def added(parts: Sequence[Any]) -> Array:
            total = np.zeros((len(classes), len(classes)), np.result_type(*parts))
            for matrix, part in zip(both, parts, strict=True):
                at = [position[label] for label in matrix.classes]
                total[np.ix_(at, at)] += part
            return total

        squares: Any = next((matrix._squares for matrix in both if isinstance(matrix._squares, str)), None)
        if squares is None and any(matrix._squares is not None for matrix in both):
            squares = added([matrix.counts if matrix._squares is None else matrix._squares for matrix in both])
        return ConfusionMatrix(classes, added([self.counts, other.counts]), self.dropped + other.dropped, squares)

    def __radd__(self, other: int) -> "ConfusionMatrix":
        """So that `sum` works."""
        return self if other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, ConfusionMatrix):
            return NotImplemented
        return self.classes == other.classes and np.array_equal(self.counts, other.counts)

    def to_dict(self) -> dict[str, Any]:
        figures = {name: getattr(self, name) for name in ("accuracy", "baseline_accuracy", "dropped")}
        return {"classes": self.classes, "counts": self.counts.tolist(), **figures}

    def __repr__(self) -> str:
        few = len(self.classes) <= 4
        body = f"classes={self.classes}, counts={self.counts.tolist()}" if few else f"{len(self.classes)} classes"
        return f"ConfusionMatrix({body}, accuracy={self.accuracy:.6g})"

    def _repr_html_(self) -> str:
        names = [key_text(label) for label in self.classes[:MOST_ROWS]]
        rows = ([name, *row] for name, row in zip(names, self.counts[:MOST_ROWS, :MOST_ROWS].tolist(), strict=True))
        more = f"; the first {MOST_ROWS} of {len(self.classes)} classes" if len(self.classes) > MOST_ROWS else ""
        return html_table(f"Accuracy {self.accuracy:.4f}{more}", ["actual \\ predicted", *names], rows)


def _against_rest(counts: Array, i: int) -> Confusion:
    others = np.arange(len(counts)) != i
    rest = counts.sum(axis=1, where=others)
    return Confusion(tp=counts[i, i], fp=counts[others, i].sum(), fn=rest[i], tn=rest[others].sum())
