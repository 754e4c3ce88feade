"""Confusion counts, and the one definition of every rate."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np

from .._base.checks import check_share
from .._base.display import Shown
from .._base.text import shown
from .._base.types import Array
from ..errors import InputError
from .intervals import Interval, wilson
from .rates import COUNTS, RATES, find_rate
from .ratio import ratio

if TYPE_CHECKING:
    import pyarrow as pa

type Squares = "Confusion[Any] | str | None"
"""What intervals need. Under sampling weights, the outcomes summed over squared weights. None where outcomes count
rows. Text where there is no interval, to say why."""

type _Counts = float | Sequence[float] | Array
_LOST_IN_ROUNDING = 1e-12


class Confusion[Value: (float, Array, Any) = Any](Shown):
    """The four outcomes of a binary prediction, as numbers or as arrays, and the rates that follow from them.

    A rate that the counts do not define is NaN. A `Confusion` of arrays has a length, and can be indexed.

    Args:
        tp, fp, fn, tn: the true and false positives and the false and true negatives, as counts or sums of weights.
        threshold: the threshold that gave them, if there was one.

    >>> round(Confusion(tp=90, fp=140, fn=210, tn=9560).precision, 4)
    0.3913
    """

    tp: Value
    fp: Value
    _threshold: Any
    _squares: Squares = None
    _threads: int | None = 1
    """For the axes of a long curve."""

    @overload
    def __init__(
        self: Confusion[float], *, tp: float, fp: float, fn: float, tn: float, threshold: Any = None
    ) -> None: ...
    @overload
    def __init__(
        self: Confusion[Array], *, tp: _Counts, fp: _Counts, fn: _Counts, tn: _Counts, threshold: Any = None
    ) -> None: ...
    def __init__(self, *, tp: _Counts, fp: _Counts, fn: _Counts, tn: _Counts, threshold: Any = None) -> None:
        try:
            arrays = np.broadcast_arrays(*map(np.asarray, (tp, fp, fn, tn)))
        except ValueError:
            raise InputError("tp, fp, fn and tn must have the same length") from None
        self.tp, self.fp, self.fn, self.tn = map(_checked_counts, arrays)
        self._threshold = threshold

    @cached_property
    def threshold(self) -> Value:
        """The threshold that gives these counts. It is None if they came from none."""
        return cast(Value, self._threshold() if callable(self._threshold) else self._threshold)

    @cached_property
    def fn(self) -> Value:
        """The positives that are predicted negative."""
        return self.positives - self.tp

    @cached_property
    def tn(self) -> Value:
        """The negatives that are predicted negative."""
        return self.negatives - self.fp

    @cached_property
    def positives(self) -> Value:
        """tp + fn."""
        return self.tp + self.fn

    @cached_property
    def negatives(self) -> Value:
        """fp + tn."""
        return self.fp + self.tn

    @property
    def total(self) -> Value:
        """All four counts together."""
        return self.positives + self.negatives

    @property
    def predicted_positives(self) -> Value:
        """tp + fp."""
        return self.tp + self.fp

    @property
    def predicted_negatives(self) -> Value:
        """tn + fn."""
        return self.tn + self.fn

    def _ratio(self, top: Any, bottom: Any, threads: int | None = 1) -> Value:
        return cast(Value, ratio(top, bottom, threads))

    def _for_each_point(self, shared: Any) -> Value:
        """A value that all points share, once for each."""
        is_curve = isinstance(self.tp, np.ndarray)
        return cast(Value, np.broadcast_to(shared, np.shape(self.tp)).copy() if is_curve else shared)

    @property
    def accuracy(self) -> Value:
        """The share of rows that are predicted rightly."""
        return self._ratio(self.tp + self.tn, self.total)

    @property
    def baseline_accuracy(self) -> Value:
        """The accuracy of always answering the larger class."""
        return self._for_each_point(ratio(np.maximum(self.positives, self.negatives), self.total))

    @property
    def balanced_accuracy(self) -> Value:
        """The mean of tpr and tnr."""
        mean: Value = (1 + self.youden) / 2
        return mean

    @property
    def error_rate(self) -> Value:
        """The share of rows that are predicted wrongly."""
        return self._ratio(self.fp + self.fn, self.total)

    @property
    def tpr(self) -> Value:
        """The share of positives that are predicted positive."""
        return self._ratio(self.tp, self.positives, self._threads)

    @property
    def recall(self) -> Value:
        """Another name for `tpr`."""
        return self.tpr

    @property
    def sensitivity(self) -> Value:
        """Another name for `tpr`."""
        return self.tpr

    @property
    def tnr(self) -> Value:
        """The share of negatives that are predicted negative."""
        return self._ratio(self.tn, self.negatives)

    @property
    def specificity(self) -> Value:
        """Another name for `tnr`."""
        return self.tnr

    @property
    def fpr(self) -> Value:
        """The share of negatives that are predicted positive."""
        return self._ratio(self.fp, self.negatives, self._threads)

    @property
    def fnr(self) -> Value:
        """The share of positives that are predicted negative."""
        return self._ratio(self.fn, self.positives)

    @property
    def precision(self) -> Value:
        """The share of predicted positives that are positive."""
        return self._ratio(self.tp, self.predicted_positives, self._threads)

    @property
    def npv(self) -> Value:
        """The share of predicted negatives that are negative."""
        return self._ratio(self.tn, self.predicted_negatives)

    @property
    def f1(self) -> Value:
        """The harmonic mean of precision and recall."""
        return self.fbeta(1)

    def fbeta(self, beta: float) -> Value:
        """The F score that counts recall `beta` times as much as precision."""
        if not isinstance(beta, Real) or not beta >= 0:
            raise InputError(f"beta must be a number that is not negative, not {shown(beta)}")
        square = float(beta) * float(beta)
        if square == np.inf:
            return self.tpr
        return self._ratio((1 + square) * self.tp, square * self.positives + self.predicted_positives)

    @property
    def _determinant(self) -> Value:
        # Rates made from this lose no digits to a subtraction of rounded shares. Floats keep products from overflowing.
        return 1.0 * self.tp * self.tn - 1.0 * self.fp * self.fn

    @property
    def mcc(self) -> Value:
        """Matthews' correlation coefficient."""
        predicted = np.sqrt(1.0 * self.predicted_positives * self.predicted_negatives)
        actual = np.sqrt(1.0 * self.positives * self.negatives)
        correlation = np.clip(ratio(self._determinant, predicted * actual), -1, 1)
        all_right_or_all_wrong = (self.fp + self.fn == 0) | (self.tp + self.tn == 0)  # Rounding must not miss 1 or -1.
        exact = np.where(all_right_or_all_wrong, np.sign(correlation), correlation)
        return cast(Value, exact if exact.ndim else exact.item())

    @property
    def kappa(self) -> Value:
        """Cohen's kappa."""
        chance = 1.0 * self.predicted_positives * self.negatives + 1.0 * self.predicted_negatives * self.positives
        return self._ratio(2 * self._determinant, chance)

    @property
    def youden(self) -> Value:
        """tpr - fpr."""
        return self._ratio(self._determinant, 1.0 * self.positives * self.negatives)

    @property
    def lift(self) -> Value:
        """Precision over prevalence."""
        return self._ratio(self.precision, self.prevalence)

    @property
    def lr_positive(self) -> Value:
        """tpr / fpr. It is infinite where there are true positives and no false ones."""
        return self._ratio(self.tpr, self.fpr)

    @property
    def lr_negative(self) -> Value:
        """fnr / tnr."""
        return self._ratio(self.fnr, self.tnr)

    @property
    def prevalence(self) -> Value:
        """The share of rows that are positive."""
        return self._for_each_point(ratio(self.positives, self.total))

    @property
    def predicted_positive_rate(self) -> Value:
        """The share of rows that are predicted positive."""
        return self._ratio(self.predicted_positives, self.total)

    def with_counts(self, tp: Any, fp: Any, threshold: Any) -> Confusion[Any]:
        """Another point of the same curve."""
        return confusion_from_totals(tp, fp, self.positives, self.negatives, threshold, self._squares)

    def at_prevalence(self, p: float) -> Confusion[Value]:
        """The outcomes to expect, at the same tpr, fpr and total, where a share `p` of rows is positive."""
        positives = check_share("the prevalence", p) * self.total
        negatives = (1 - p) * self.total
        why_no_interval = "counts at an adjusted prevalence are not observed proportions: use fastroc.bootstrap"
        return confusion_from_totals(
            self.tpr * positives, self.fpr * negatives, positives, negatives, self.threshold, why_no_interval
        )

    def interval(self, rate: str, level: float = 0.95) -> Interval[Value]:
        """Wilson's interval for a rate that is a share of rows, at a threshold that was fixed beforehand."""
        denominator = find_rate(rate).denominator
        if denominator is None:
            raise InputError(f"{rate} is not a share of rows, so it has no Wilson interval: use fastroc.bootstrap")
        if isinstance(self._squares, str):
            raise InputError(self._squares)
        size = getattr(self, denominator)
        if self._squares is not None:  # Kish's effective number of rows.
            squares = getattr(self._squares, denominator)
            if denominator == "predicted_negatives":
                # tn and fn are what is left of a total, and beside far heavier rows nothing of their squares is left.
                squares = np.where(squares < _LOST_IN_ROUNDING * self._squares.total, np.nan, squares)
            size = ratio(size * size, squares)
        return wilson(getattr(self, rate), size, level)

    def to_dict(self) -> dict[str, Any]:
        """The threshold, the counts and every rate, as Python numbers or lists of them."""
        return {name: np.asarray(getattr(self, name)).tolist() for name in ("threshold", *RATES)}

    def to_arrow(self, columns: Sequence[str] | None = None) -> pa.Table:
        """An Arrow table with a row for each point. Thresholds that float64 would blur are text.

        Args:
            columns: some of "threshold" and the names of `list_rates`. The default is all.
        """
        from .._base.arrow import from_strings, to_table

        if columns is None:
            columns = [*self._threshold_if_any(), *RATES]
        arrays = {}
        for name in columns:
            values = self.threshold if name == "threshold" else getattr(self, find_rate(name).name)
            array = np.ravel(np.broadcast_to(values, np.shape(self.tp)))
            arrays[name] = from_strings(list(map(str, array.tolist()))) if array.dtype == object else array
        return to_table(arrays)

    def _threshold_if_any(self) -> list[str]:
        return [] if self.threshold is None else ["threshold"]

    def __len__(self: Confusion[Array]) -> int:
        return len(self.tp)

    def __bool__(self) -> bool:
        return True

    @overload
    def __getitem__(self: Confusion[Array], which: slice | Sequence[int] | Array) -> Confusion[Array]: ...
    @overload
    def __getitem__(self: Confusion[Array], which: int | np.integer[Any]) -> Confusion[float]: ...
    def __getitem__(self, which: Any) -> Confusion[Any]:
        def pick(values: Any) -> Any:
            picked = values[which] if isinstance(values, np.ndarray) else values
            return picked.item() if isinstance(picked, np.generic) else picked

        if not isinstance(self.tp, np.ndarray):
            raise TypeError("this Confusion is a single point")
        squares = self._squares[which] if isinstance(self._squares, Confusion) else self._squares
        return confusion_from_totals(
            pick(self.tp), pick(self.fp), pick(self.positives), pick(self.negatives), pick(self.threshold), squares
        )

    def __iter__(self: Confusion[Array]) -> Iterator[Confusion[float]]:
        return (self[i] for i in range(len(self)))

    def __eq__(self, other: object) -> bool:
        """Whether the counts are equal."""
        if not isinstance(other, Confusion):
            return NotImplemented
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in COUNTS)

    def shown_members(self) -> dict[str, Any]:
        if isinstance(self.tp, np.ndarray):
            return {"points": self.tp.size}
        names = [*self._threshold_if_any(), *COUNTS, "precision", "recall", "f1"]
        return {name: getattr(self, name) for name in names}


def _checked_counts(counts: Array) -> Any:
    """As 64-bit numbers, and as one of Python's if there is just one."""
    is_float = counts.dtype.kind == "f"
    limit = np.inf if is_float else 2**63
    if counts.dtype.kind not in "iuf" or not ((counts >= 0) & (counts < limit)).all():
        raise InputError("tp, fp, fn and tn must be finite numbers, and not negative")
    wide = counts.astype(np.float64 if is_float else np.int64)
    return wide if wide.ndim else wide.item()


def confusion_from_totals(
    tp: Any, fp: Any, positives: Any, negatives: Any, threshold: Any = None, squares: Squares = None
) -> Confusion[Any]:
    """Points that share their totals, without checks. `threshold` may be a function that makes them when asked."""
    points: Confusion[Any] = Confusion.__new__(Confusion)
    vars(points).update(tp=tp, fp=fp, positives=positives, negatives=negatives, _threshold=threshold, _squares=squares)
    return points


def set_squares(points: Confusion[Any], squares: Squares) -> None:
    points._squares = squares


def set_threads(points: Confusion[Any], threads: int | None) -> None:
    points._threads = threads
