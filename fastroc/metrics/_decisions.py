"""True and predicted labels side by side, and their counts by class or by row."""

from typing import Any, NamedTuple

import numpy as np

from .._api.sklearn_core import Coded, as_float64, count_class_pairs
from .._base.text import listed
from .._base.types import Array
from ..errors import InputError
from ._checks import check_rows, is_sparse
from ._inputs import float_weights, read_weights
from ._targets import Indicators, read_target, read_target_or_sparse, recode

_MOST_TABULATED = 256
"""Past this many classes, the sums of each are found without a table of all pairs."""


class Margins(NamedTuple):
    """For each class or row: the true positives, the actual positives and the predicted ones."""

    hits: Array
    actual: Array
    predicted: Array

    def pooled(self) -> Margins:
        """The sums over all entries, as margins with one entry."""
        return Margins(*np.add.reduce(self, axis=1, keepdims=True))


class SingleLabel(NamedTuple):
    """Decisions with one label a row. Both columns are coded by `classes`."""

    actual: Coded
    predicted: Coded
    classes: list[Any]
    weights: Array | None

    def margins(self) -> Margins:
        """The sums of each class."""
        weights = float_weights(self.weights)
        count = len(self.classes)
        if count <= _MOST_TABULATED:
            cells = count_class_pairs(self.actual, self.predicted, weights)
            return Margins(cells.diagonal(), np.add.reduce(cells, 1), np.add.reduce(cells, 0))
        actual, predicted = self.actual.codes, self.predicted.codes
        hits = np.where(actual == predicted, actual, count)  # Mistakes go to a spare class, which is then cut off.
        return Margins(*(np.bincount(codes, weights, count + 1)[:count] for codes in (hits, actual, predicted)))

    def right_rows(self) -> Array:
        """For each row, whether its prediction is right."""
        right: Array = self.actual.codes == self.predicted.codes
        return right


class Multilabel(NamedTuple):
    """Decisions with any number of labels a row. The matrices are both dense or both sparse."""

    actual: Indicators
    predicted: Indicators
    classes: list[Any]
    """The positions of the columns."""
    weights: Array | None

    def margins(self) -> Margins:
        """The sums of each label."""
        weights = float_weights(self.weights)
        return Margins(*(_column_sums(flags, weights) for flags in self._flags()))

    def row_margins(self, columns: list[int] | None) -> Margins:
        """The sums of each row, over some labels or all."""
        sums = [_row_sums(flags if columns is None else flags[:, columns]) for flags in self._flags()]
        if self.weights is not None:
            weights = as_float64(self.weights)
            sums = [counts * weights for counts in sums]
        return Margins(*sums)

    def right_rows(self) -> Array:
        """For each row, whether all its labels are predicted right."""
        right: Array = _row_sums(self.actual != self.predicted) == 0
        return right

    def _flags(self) -> tuple[Indicators, Indicators, Indicators]:
        """A boolean matrix for each field of `Margins`."""
        actual = self.actual.astype(bool, copy=False)
        predicted = self.predicted.astype(bool, copy=False)
        hits = actual.multiply(predicted) if is_sparse(actual) else actual & predicted
        return hits, actual, predicted


type Decisions = SingleLabel | Multilabel


def _row_sums(flags: Indicators) -> Array:
    if is_sparse(flags):
        return np.asarray(flags @ np.ones(flags.shape[1], np.int64))
    return np.asarray(np.einsum("ij->i", flags, dtype=np.int64))  # Faster than `sum` along a short axis.


def _column_sums(flags: Indicators, weights: Array | None) -> Array:
    if weights is None:
        return _row_sums(flags.T)
    sums: Array = flags.T @ weights if is_sparse(flags) else np.einsum("ij,i->j", flags, weights)
    return sums


def read_single_label(y_true: object, y_pred: object, sample_weight: object) -> SingleLabel:
    """The arguments of a metric that needs one label a row."""
    actual = read_target(y_true, "y_true")
    predicted = read_target(y_pred, "y_pred")
    if not (isinstance(actual, Coded) and isinstance(predicted, Coded)):
        raise InputError("this metric needs one label a row, and not a column for each label")
    return _on_shared_classes(actual, predicted, sample_weight)


def read_decisions(y_true: object, y_pred: object, sample_weight: object) -> Decisions:
    """The arguments of a metric that takes multilabel data too."""
    actual = read_target_or_sparse(y_true, "y_true")
    predicted = read_target_or_sparse(y_pred, "y_pred")
    if isinstance(actual, Coded) and isinstance(predicted, Coded):
        return _on_shared_classes(actual, predicted, sample_weight)
    if isinstance(actual, Coded) or isinstance(predicted, Coded) or actual.shape != predicted.shape:
        raise InputError("multilabel y_true and y_pred must have the same rows and the same columns")
    rows, columns = actual.shape
    if is_sparse(actual) or is_sparse(predicted):
        from scipy.sparse import csr_array

        actual, predicted = csr_array(actual), csr_array(predicted)
    return Multilabel(actual, predicted, list(range(columns)), read_weights(sample_weight, rows))


def _on_shared_classes(actual: Coded, predicted: Coded, sample_weight: object) -> SingleLabel:
    """Code both columns by the classes that either has."""
    rows = len(actual.codes)
    check_rows("y_pred", predicted.codes, rows)
    classes = actual.classes
    if classes != predicted.classes:
        if isinstance(classes[0], str) != isinstance(predicted.classes[0], str):
            raise InputError(
                f"y_true has labels such as {listed(classes, 2)} and y_pred such as "
                f"{listed(predicted.classes, 2)}: cast them to one type"
            )
        classes = sorted({*classes, *predicted.classes})
        actual, predicted = recode(actual, classes), recode(predicted, classes)
    return SingleLabel(actual, predicted, classes, read_weights(sample_weight, rows))


def class_margins(decisions: Decisions, classes: list[Any] | None) -> Margins:
    """The sums of some classes in their order, or of all. They are zero for a class without rows."""
    margins = decisions.margins()
    known = decisions.classes
    if isinstance(decisions, SingleLabel) and not np.count_nonzero(margins.hits):
        margins = Margins(*np.array(margins, np.float64))  # scikit-learn's supports are then floats.
    if classes is None or classes == known:
        return margins
    if isinstance(decisions, Multilabel):
        check_columns(classes, len(known))
    elif classes and isinstance(classes[0], str) != isinstance(known[0], str):
        classes, known = list(map(str, classes)), list(map(str, known))
    # A column of zeros at the end stands for every class without rows.
    table = np.zeros((len(margins), len(known) + 1), margins.actual.dtype)
    table[:, :-1] = margins
    positions = {label: i for i, label in enumerate(known)}
    hits, actual, predicted = table.take([positions.get(label, -1) for label in classes], 1)
    return Margins(hits, actual, predicted)


def check_columns(classes: list[Any], count: int) -> None:
    """Refuse `labels` that are not positions among the `count` columns of multilabel data."""
    if not all(isinstance(label, int) and 0 <= label < count for label in classes):
        raise InputError(f"for multilabel data, labels holds positions of columns, from 0 to {count - 1}")
