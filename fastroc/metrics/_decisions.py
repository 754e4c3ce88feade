"""True and predicted labels side by side, and their counts by class."""

from typing import Any, NamedTuple

import numpy as np

from .._api.matrix import count_cells
from .._base.text import listed
from .._base.types import Array
from .._rows.classes import Coded
from ..errors import InputError
from ._checks import check_rows, is_sparse
from ._inputs import as_masses, read_target, read_weights, recode

_MOST_TABULATED = 256
"""Past this many classes, the sums of each are found without a table of all pairs."""


class Margins(NamedTuple):
    """For each class or row: the true positives, the actual positives and the predicted ones."""

    hits: Array
    actual: Array
    predicted: Array


class Decisions(NamedTuple):
    actual: Any
    """`Coded` by `classes`, or a multilabel matrix. So is `predicted`."""
    predicted: Any
    classes: list[Any]
    weights: Array | None

    @property
    def multilabel(self) -> bool:
        return not isinstance(self.actual, Coded)

    def margins(self) -> Margins:
        """The sums of each class."""
        weights, size = as_masses(self.weights), len(self.classes)
        if self.multilabel:
            return Margins(*(_column_sums(flags, weights) for flags in self._flags()))
        if size <= _MOST_TABULATED:
            cells = count_cells(self.actual, self.predicted, weights, None)
            return Margins(cells.diagonal(), np.add.reduce(cells, 1), np.add.reduce(cells, 0))
        actual, predicted = self.actual.codes, self.predicted.codes
        hits = np.where(actual == predicted, actual, size)
        return Margins(*(np.bincount(codes, weights, size + 1)[:size] for codes in (hits, actual, predicted)))

    def row_margins(self, columns: list[int] | None) -> Margins:
        """The sums of each row of multilabel data, over some labels or all."""
        sums = (row_sums(flags if columns is None else flags[:, columns]) for flags in self._flags())
        return Margins(*(counts if self.weights is None else counts * as_masses(self.weights) for counts in sums))

    def _flags(self) -> tuple[Any, Any, Any]:
        actual, predicted = self.actual.astype(bool, copy=False), self.predicted.astype(bool, copy=False)
        return actual.multiply(predicted) if is_sparse(actual) else actual & predicted, actual, predicted


def row_sums(flags: Any) -> Array:
    if is_sparse(flags):
        return flags @ np.ones(flags.shape[1], np.int64)  # type: ignore[no-any-return]
    return np.einsum("ij->i", flags, dtype=np.int64)  # type: ignore[no-any-return]


def _column_sums(flags: Any, weights: Array | None) -> Array:
    if weights is None:
        return row_sums(flags.T)
    return flags.T @ weights if is_sparse(flags) else np.einsum("ij,i->j", flags, weights)  # type: ignore[no-any-return]


def read_decisions(y_true: Any, y_pred: Any, sample_weight: Any, multilabel: bool) -> Decisions:
    """Both columns on the classes that either has. `multilabel` says whether the metric takes matrices."""
    actual, predicted = read_target(y_true, "y_true", multilabel), read_target(y_pred, "y_pred", multilabel)
    if isinstance(actual, Coded) and isinstance(predicted, Coded):
        rows, classes = len(actual.codes), actual.classes
        check_rows("y_pred", predicted.codes, rows)
        if classes != predicted.classes:
            if isinstance(classes[0], str) != isinstance(predicted.classes[0], str):
                raise InputError(
                    f"y_true has labels such as {listed(classes, 2)} and y_pred such as "
                    f"{listed(predicted.classes, 2)}: cast them to one type"
                )
            classes = sorted({*classes, *predicted.classes})
            actual, predicted = recode(actual, classes), recode(predicted, classes)
        return Decisions(actual, predicted, classes, read_weights(sample_weight, rows))
    if not multilabel:
        raise InputError("this metric needs one label a row, and not a column for each label")
    if isinstance(actual, Coded) or isinstance(predicted, Coded) or actual.shape != predicted.shape:
        raise InputError("multilabel y_true and y_pred must have the same rows and the same columns")
    if is_sparse(actual) or is_sparse(predicted):
        from scipy.sparse import csr_array

        actual, predicted = csr_array(actual), csr_array(predicted)
    return Decisions(actual, predicted, list(range(actual.shape[1])), read_weights(sample_weight, actual.shape[0]))
