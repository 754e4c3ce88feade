"""Confusion counts, and the one definition of every rate."""

from collections.abc import Callable, Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np

from .._base.display import Shown
from .._base.lazy import lazy
from .._base.text import listed, shown
from .._engine.threads import each_slice
from ..errors import InputError
from .intervals import Interval, wilson

COUNTS = ("tp", "fp", "fn", "tn")
RATES = (
    *("accuracy", "baseline_accuracy", "balanced_accuracy", "error_rate", "tpr", "recall", "sensitivity", "tnr"),
    *("specificity", "fpr", "fnr", "precision", "npv", "f1", "mcc", "kappa", "youden", "lift", "lr_positive"),
    *("lr_negative", "prevalence", "predicted_positive_rate"),
)


def _ratio(top: Any, bottom: Any, threads: int | None = 1) -> Any:
    """0 / 0 is NaN, and anything more over 0 is infinite."""
    if getattr(top, "ndim", 0) or getattr(bottom, "ndim", 0):
        out = np.empty(np.shape(top) or np.shape(bottom))

        def divide(part: slice) -> None:
            above, below = (side[part] if getattr(side, "ndim", 0) else side for side in (top, bottom))
            with np.errstate(divide="ignore", invalid="ignore"):
                np.divide(above, below, out=out[part])

        each_slice(divide, len(out), threads)
        return out
    return float(top / bottom if bottom else top * np.inf if top else np.nan)


def check_rate(name: object) -> str:
    if not isinstance(name, str) or name not in RATES + COUNTS:
        raise InputError(f"{shown(name)} is not a rate: choose among {listed(RATES + COUNTS)}")
    return name


def rate_range(name: str) -> tuple[float, float]:
    """The least and the greatest value of a rate or a count."""
    if name in (*COUNTS, "lift", "lr_positive", "lr_negative"):
        return 0, np.inf
    return -1 if name in ("mcc", "kappa", "youden") else 0, 1


def share(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} must be from 0 to 1, not {shown(value)}")
    return float(value)


class Confusion(Shown):
    """The four outcomes of a binary prediction, as numbers or as arrays, and the rates that follow from them.

    A rate that the counts do not define is NaN. A `Confusion` of arrays has a length, and can be indexed.

    >>> round(Confusion(tp=90, fp=140, fn=210, tn=9560).precision, 4)
    0.3913
    """

    tp: Any
    fp: Any
    _threads: int | None = 1
    """For the axes of a long curve."""
    _squares: "Confusion | str | None" = None
    """For intervals: the same outcomes summed over squared weights, or why there is no interval. None for counts."""

    def __init__(self, *, tp: Any, fp: Any, fn: Any, tn: Any, threshold: Any = None) -> None:
        try:
            counts = np.broadcast_arrays(*map(np.asarray, (tp, fp, fn, tn)))
        except ValueError:
            raise InputError("tp, fp, fn and tn must have the same length") from None
        if not all(
            count.dtype.kind in "iuf"
            and ((count >= 0) & (count < (np.inf if count.dtype.kind == "f" else 2**63))).all()
            for count in counts
        ):
            raise InputError("tp, fp, fn and tn must be finite numbers, and not negative")
        wide = (count.astype(np.float64 if count.dtype.kind == "f" else np.int64) for count in counts)
        self.tp, self.fp, self.fn, self.tn = (count if count.ndim else count.item() for count in wide)
        self._threshold = threshold

    @classmethod
    def _of(cls, tp: Any, fp: Any, positives: Any, negatives: Any, threshold: Any) -> "Confusion":
        """Points of a curve, which share their totals. `threshold` may be a function that makes them when asked."""
        self = cls.__new__(cls)
        vars(self).update(tp=tp, fp=fp, positives=positives, negatives=negatives, _threshold=threshold)
        return self

    def with_counts(self, tp: Any, fp: Any, threshold: Any) -> "Confusion":
        """Another point of the same curve."""
        point = Confusion._of(tp, fp, self.positives, self.negatives, threshold)
        point._squares = self._squares
        return point

    @lazy
    def threshold(self) -> Any:
        """The threshold that gives these counts, if they came from one."""
        return self._threshold() if callable(self._threshold) else self._threshold

    @lazy
    def fn(self) -> Any:
        return self.positives - self.tp

    @lazy
    def tn(self) -> Any:
        return self.negatives - self.fp

    @lazy
    def positives(self) -> Any:
        return self.tp + self.fn

    @lazy
    def negatives(self) -> Any:
        return self.fp + self.tn

    @property
    def total(self) -> Any:
        return self.positives + self.negatives

    def _each(self, value: Any) -> Any:
        """A value that all points share, once for each."""
        return np.broadcast_to(value, self.tp.shape).copy() if isinstance(self.tp, np.ndarray) else value

    @property
    def accuracy(self) -> Any:
        return _ratio(self.tp + self.tn, self.total)

    @property
    def baseline_accuracy(self) -> Any:
        """The accuracy of always answering the larger class."""
        return self._each(_ratio(np.maximum(self.positives, self.negatives), self.total))

    @property
    def balanced_accuracy(self) -> Any:
        return (1 + self.youden) / 2

    @property
    def error_rate(self) -> Any:
        return _ratio(self.fp + self.fn, self.total)

    @property
    def tpr(self) -> Any:
        """The share of positives that are predicted positive."""
        return _ratio(self.tp, self.positives, self._threads)

    recall = sensitivity = tpr

    @property
    def tnr(self) -> Any:
        """The share of negatives that are predicted negative."""
        return _ratio(self.tn, self.negatives)

    specificity = tnr

    @property
    def fpr(self) -> Any:
        return _ratio(self.fp, self.negatives, self._threads)

    @property
    def fnr(self) -> Any:
        return _ratio(self.fn, self.positives)

    @property
    def precision(self) -> Any:
        return _ratio(self.tp, self.tp + self.fp, self._threads)

    @property
    def npv(self) -> Any:
        return _ratio(self.tn, self.tn + self.fn)

    @property
    def f1(self) -> Any:
        return self.fbeta(1)

    def fbeta(self, beta: float) -> Any:
        """The F score that counts recall `beta` times as much as precision."""
        if not isinstance(beta, Real) or not beta >= 0:
            raise InputError(f"beta must be a number that is not negative, not {shown(beta)}")
        square = float(beta) * float(beta)
        return (
            self.tpr
            if square == np.inf
            else _ratio((1 + square) * self.tp, square * self.positives + (self.tp + self.fp))
        )

    @property
    def _determinant(self) -> Any:
        # Rates made from this lose no digits to a subtraction of rounded shares.
        return 1.0 * self.tp * self.tn - 1.0 * self.fp * self.fn

    @property
    def mcc(self) -> Any:
        """Matthews' correlation coefficient."""
        predicted = np.sqrt(1.0 * (self.tp + self.fp) * (self.tn + self.fn))
        value = np.clip(_ratio(self._determinant, predicted * np.sqrt(1.0 * self.positives * self.negatives)), -1, 1)
        perfect = ((self.fp + self.fn == 0) | (self.tp + self.tn == 0)) & (value == value)
        return np.where(perfect, np.sign(value), value) if np.ndim(value) else float(round(value) if perfect else value)

    @property
    def kappa(self) -> Any:
        """Cohen's kappa."""
        chance = 1.0 * (self.tp + self.fp) * self.negatives + 1.0 * (self.tn + self.fn) * self.positives
        return _ratio(2 * self._determinant, chance)

    @property
    def youden(self) -> Any:
        """tpr - fpr."""
        return _ratio(self._determinant, 1.0 * self.positives * self.negatives)

    @property
    def lift(self) -> Any:
        """Precision over prevalence."""
        return _ratio(self.precision, self.prevalence)

    @property
    def lr_positive(self) -> Any:
        """tpr / fpr. It is infinite where there are true positives and no false ones."""
        return _ratio(self.tpr, self.fpr)

    @property
    def lr_negative(self) -> Any:
        """fnr / tnr."""
        return _ratio(self.fnr, self.tnr)

    @property
    def prevalence(self) -> Any:
        return self._each(_ratio(self.positives, self.total))

    @property
    def predicted_positive_rate(self) -> Any:
        return _ratio(self.tp + self.fp, self.total)

    def at_prevalence(self, p: float) -> "Confusion":
        """The outcomes to expect, at the same tpr, fpr and total, where a share `p` of rows is positive."""
        positives, negatives = share("the prevalence", p) * self.total, (1 - p) * self.total
        adjusted = Confusion._of(self.tpr * positives, self.fpr * negatives, positives, negatives, self.threshold)
        adjusted._squares = "counts at an adjusted prevalence are not observed proportions: use fastroc.bootstrap"
        return adjusted

    def interval(self, rate: str, level: float = 0.95) -> Interval:
        """Wilson's interval for a rate that is a share of rows, at a threshold that was fixed beforehand."""
        if check_rate(rate) not in _PROPORTIONS:
            raise InputError(f"{rate} is not a share of rows, so it has no Wilson interval: use fastroc.bootstrap")
        if isinstance(self._squares, str):
            raise InputError(self._squares)
        size = _PROPORTIONS[rate](self)
        if self._squares is not None:  # Kish's effective number of rows.
            squares = _PROPORTIONS[rate](self._squares)
            # tn and fn are what is left of a total, and beside far heavier rows nothing of their squares is left.
            lost = rate == "npv" and squares < 1e-12 * self._squares.total
            size = _ratio(size * size, np.where(lost, np.nan, squares))
        return wilson(getattr(self, rate), size, level)

    def to_dict(self) -> dict[str, Any]:
        """The threshold, the counts and every rate, as Python numbers or lists of them."""
        return {name: np.asarray(getattr(self, name)).tolist() for name in ("threshold", *COUNTS, *RATES)}

    def to_arrow(self, columns: Sequence[str] | None = None) -> Any:
        """The same as an Arrow table, with a row for each point. Thresholds that float64 would blur are text."""
        return self._to_arrow(columns or ("threshold",) * (self.threshold is not None) + COUNTS + RATES)

    def _to_arrow(self, names: Sequence[str]) -> Any:
        from .._base.arrow import from_strings, to_table

        columns = {name: np.ravel(np.broadcast_to(getattr(self, name), np.shape(self.tp))) for name in names}
        if "threshold" in columns and columns["threshold"].dtype == object:
            columns["threshold"] = from_strings([str(value) for value in columns["threshold"].tolist()])
        return to_table(columns)

    def __len__(self) -> int:
        return len(self.tp)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, which: Any) -> "Confusion":
        def pick(value: Any) -> Any:
            value = value[which] if isinstance(value, np.ndarray) else value
            return value.item() if isinstance(value, np.generic) else value

        if not isinstance(self.tp, np.ndarray):
            raise TypeError("this Confusion is a single point")
        picked = Confusion._of(*map(pick, (self.tp, self.fp, self.positives, self.negatives, self.threshold)))
        picked._squares = self._squares[which] if isinstance(self._squares, Confusion) else self._squares
        return picked

    def __iter__(self) -> Iterator["Confusion"]:
        return map(self.__getitem__, range(len(self)))

    def __eq__(self, other: object) -> bool:
        """Whether the counts are equal."""
        if not isinstance(other, Confusion):
            return NotImplemented
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in COUNTS)

    def _summary(self) -> dict[str, Any]:
        if isinstance(self.tp, np.ndarray):
            return {"points": self.tp.size}
        names = ("threshold",) * (self.threshold is not None) + (*COUNTS, "precision", "recall", "f1")
        return {name: getattr(self, name) for name in names}


_PROPORTIONS: dict[str, Callable[[Confusion], Any]] = {
    **dict.fromkeys(("tpr", "recall", "sensitivity", "fnr"), lambda c: c.positives),
    **dict.fromkeys(("tnr", "specificity", "fpr"), lambda c: c.negatives),
    **dict.fromkeys(("accuracy", "error_rate", "prevalence", "predicted_positive_rate"), lambda c: c.total),
    "precision": lambda c: c.tp + c.fp,
    "npv": lambda c: c.tn + c.fn,
}
"""The rates that are a share of some rows, and those rows."""
