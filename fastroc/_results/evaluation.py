"""Everything that one set of labels and scores can be asked."""

from collections.abc import Iterator, Sequence, Sized
from copy import copy
from dataclasses import replace
from functools import cached_property
from math import inf, isnan, nan
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from .._base.checks import check_share, choose, whole_number
from .._base.display import Shown
from .._base.memory import show_size
from .._base.types import Array, IntervalMethod, Threshold
from .._stats.best import find_best
from .._stats.calibration import MOST_BINS, calibration_table
from .._stats.confusion import Confusion, set_squares, set_threads
from .._stats.curves import Curve
from .._stats.goal import Bounds, Goal, RateOrFunction
from .._stats.intervals import Interval, auc_interval
from .._stats.metrics import find_metric, metrics_shown_in
from .._stats.sums import NEEDS_EXACT_SCORES, Sums, SumTable
from .._stats.thinning import thinned
from .._stats.thresholds import as_thresholds, refuse_inside_bins, refuse_nan
from ..errors import InputError, warn_no_auc
from .with_rows import ResultWithRows

if TYPE_CHECKING:
    import pyarrow as pa

_POINT_BYTES = 24
"""A point of a curve has a threshold and two counts."""
_SMALL_CURVE_BYTES = 1 << 20
"""A thinned curve up to this size is given whatever the memory limit."""
_COUNT_ROUNDING, _WEIGHT_ROUNDING = 1e-15, 1e-12
"""`auc_bounds` are this much wider, so that rounding never puts the truth outside."""


class Evaluation(ResultWithRows, Shown):
    """How well one score separates two classes. `fastroc.evaluate` makes one.

    Each figure is worked out when it is first read. The rows are held until `close()`, or the end of a `with` block.
    """

    def __init__(self, table: SumTable) -> None:
        self._table = table
        self._sums = Sums(table, 0)  # The table has one group.

    def close(self) -> None:
        super().close()
        for holds_rows in "_curve", "_curve_of_squares":
            vars(self).pop(holds_rows, None)

    def __copy__(self) -> Evaluation:
        return Evaluation(copy(self._table))

    @cached_property
    def _curve(self) -> Curve:
        return Curve(self._table)

    @property
    def rows(self) -> int:
        """How many rows were used."""
        return int(self._sums.rows)

    @property
    def positives(self) -> float:
        """The number of positive rows, as an int, or the sum of their weights."""
        size: float = self._sums.positives.item()
        return size

    @property
    def negatives(self) -> float:
        """The number of negative rows, as an int, or the sum of their weights."""
        size: float = self._sums.negatives.item()
        return size

    @property
    def distinct_scores(self) -> int:
        """How many different scores the rows have."""
        return len(self._curve) - 1

    @property
    def effective_size(self) -> float:
        """How many independent rows the smaller class is worth under weights and clusters. It needs `has_interval`."""
        return self._sums.spread().smaller_class

    def metric(self, name: str) -> float:
        """A metric of `list_metrics`, by name. It is NaN where the rows do not define it."""
        metric = find_metric(name)
        value = float(metric.value(self._sums))
        if isnan(value) and metric.warns_without_auc:
            warn_no_auc(self.rows > 0)
        return value

    @property
    def auc(self) -> float:
        """The area under the ROC curve: the chance that a positive outranks a negative, with ties counted half."""
        return self.metric("auc")

    @property
    def gini(self) -> float:
        """2 * auc - 1."""
        return self.metric("gini")

    @property
    def average_precision(self) -> float:
        """The sum of precision times the gain in recall, over the thresholds."""
        return self.metric("average_precision")

    @property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov distance between the classes' scores: the largest |tpr - fpr|."""
        return self.metric("ks")

    @property
    def log_loss(self) -> float:
        """The mean of -log(the probability given to the true class). It is infinite if that is ever 0."""
        return self.metric("log_loss")

    @property
    def brier(self) -> float:
        """The mean squared difference between the score and the label."""
        return self.metric("brier")

    @cached_property
    def auc_bounds(self) -> tuple[float, float]:
        """The least and the greatest that the exact AUC can be, whatever the order within each bin.

        Without bins, both are the AUC.
        """
        auc, bins = float(self._sums.auc), self._table.basis.bins
        if bins is None or bins.lossless or isnan(auc):
            return auc, auc
        rounding = _WEIGHT_ROUNDING if self.weighted else _COUNT_ROUNDING
        reach = self._curve.tied_share() / 2 + rounding  # A tied pair counts half, and may be 0 or 1.
        return max(auc - reach, 0.0), min(auc + reach, 1.0)

    def auc_interval(self, level: float = 0.95, method: IntervalMethod = "score") -> Interval[float]:
        """A confidence interval for the AUC. It is NaN if a class has one row.

        Rows are taken as independent, unless `compare` was given their clusters.
        "score" keeps its coverage with few positives and near an AUC of 1. "delong" is pROC's symmetric interval.
        """
        self._table.will_sort = True
        return auc_interval(self.auc, self._sums.spread(), level, method)

    def partial_auc(
        self, fpr: Sequence[float] | None = None, tpr: Sequence[float] | None = None, standardized: bool = False
    ) -> float:
        """The area under tpr over a range of `fpr`, or under specificity over a range of `tpr`.

        `standardized` applies McClish's correction, so that chance is 0.5 and a perfect model is 1.
        """
        along_fpr = fpr is not None
        ends = fpr if along_fpr else tpr
        if along_fpr == (tpr is not None) or not isinstance(ends, Sized) or len(ends) != 2:
            raise InputError("give one range, as fpr=(low, high) or tpr=(low, high)")
        low, high = (check_share("each end of the range", end) for end in ends)
        if not low < high:
            raise InputError(f"the range ({low}, {high}) must go from low to high")
        if isnan(self.auc):
            return nan
        area = self._curve.area(along_fpr, low, high)
        if not standardized:
            return area
        width, middle = high - low, (low + high) / 2
        by_chance = width * (middle if along_fpr else 1 - middle)
        return (1 + (area - by_chance) / (width - by_chance)) / 2

    def calibration(self, bins: int = 10, strategy: Literal["quantile", "uniform"] = "quantile") -> pa.Table:
        """An Arrow table with the `mean_score` and `fraction_positive` of each bin that has rows.

        "quantile" bins hold equal weight, as nearly as ties allow; "uniform" bins have equal width.
        """
        if not self.exact:
            raise InputError(NEEDS_EXACT_SCORES)
        choose("strategy", strategy, "quantile", "uniform")
        bin_count = whole_number("bins", bins, 1, MOST_BINS)
        self._table.will_sort = True
        return calibration_table(self._curve, bin_count, strategy == "uniform")

    @overload
    def at(self, threshold: Threshold) -> Confusion[float]: ...
    @overload
    def at(self, threshold: Sequence[Threshold] | Array) -> Confusion[Array]: ...
    def at(self, threshold: Any) -> Confusion[Any]:
        """The outcomes at a threshold, or at each of an array of them. A score at the threshold is positive."""
        thresholds = as_thresholds(threshold)
        if not self.rows:
            none = np.zeros(thresholds.shape, np.int64)
            return Confusion(tp=none, fp=none, fn=none, tn=none, threshold=thresholds if thresholds.ndim else threshold)
        curve, bins = self._curve, self._table.basis.bins
        if bins is not None:
            refuse_inside_bins(thresholds.reshape(-1), curve, bins)
        refuse_nan(thresholds, curve)
        return self._with_squares(_points_at(curve, thresholds))

    def best(
        self,
        maximize: RateOrFunction | None = None,
        *,
        minimize: RateOrFunction | None = None,
        at_least: Bounds | None = None,
        at_most: Bounds | None = None,
    ) -> Confusion[float]:
        """The best of all attainable points, by a rate's name or a function of a `Confusion`. The default is F1.

        Among equals it takes one that no other beats on both tp and fp, and then the strictest.

        Args:
            maximize, minimize: the rate or function to make as high, or as low, as possible.
            at_least, at_most: bounds on other rates, such as `at_most={"fpr": 0.01}`.
        """
        goal = Goal.of(maximize, minimize, at_least, at_most)
        return self._with_squares(find_best(self._curve, goal))

    def curve(self, max_points: int | None = None) -> Confusion[Array]:
        """A point for each distinct score, from nothing predicted to everything, as a `Confusion` of arrays.

        `max_points` keeps true points, with both ends, so that the ROC and precision-recall curves keep their shape.
        """
        self._table.will_sort = True
        curve, options = self._curve, self._table.basis.options
        most = len(curve) if max_points is None else whole_number("max_points", max_points, 2, inf)
        size = _POINT_BYTES * min(most, len(curve))
        if size > options.limit and (max_points is None or size > _SMALL_CURVE_BYTES):
            raise InputError(
                f"the curve has {len(curve):,} points and needs {show_size(size)}, over the memory limit of "
                f"{show_size(options.limit)}: stream it with iter_curve() or `fastroc curve -o`, "
                "or thin it with max_points="
            )
        points = thinned(curve, most)
        set_threads(points, options.thread_count)
        return self._with_squares(points)

    def iter_curve(self) -> Iterator[Confusion[Array]]:
        """The whole curve, of any length, in consecutive stretches."""
        self._table.will_sort = True
        pieces_at_once = 2 * self._table.basis.options.thread_count
        return map(self._with_squares, self._curve.piece_by_piece(pieces_at_once))

    def _with_squares(self, points: Confusion[Any]) -> Confusion[Any]:
        """Under sampling weights, give points the sums of squared weights that their intervals need."""
        basis = self._table.basis
        if basis.has_sampling_weights and basis.dependence is None:
            set_squares(points, _points_at(self._curve_of_squares, np.asarray(points.threshold)))
        return points

    @cached_property
    def _curve_of_squares(self) -> Curve:
        return Curve(SumTable(replace(self._table.pieces, squared=True), self._table.basis, self._table.groups))

    def to_dict(self) -> dict[str, Any]:
        """The counts and the metrics that any scores have, as Python numbers."""
        self._table.will_sort = True
        members: dict[str, Any] = self._counts() | {"dropped": self.dropped}
        members |= {metric.name: self.metric(metric.name) for metric in metrics_shown_in("to_dict")}
        if not self.exact:
            members |= {"exact": False, "auc_bounds": list(self.auc_bounds)}
        return members

    def shown_members(self) -> dict[str, Any]:
        if self._table.is_closed:
            return {"closed": True}
        members: dict[str, Any] = self._counts()
        if self.dropped:
            members["dropped"] = self.dropped
        members |= {metric.name: float(metric.value(self._sums)) for metric in metrics_shown_in("tables")}
        if not self.exact:
            members |= {"auc_bounds": self.auc_bounds, "approximate": True}
        return members

    def _counts(self) -> dict[str, float]:
        return {"rows": self.rows, "positives": self.positives, "negatives": self.negatives}


def sums_of(evaluation: Evaluation) -> Sums:
    """The sums behind an evaluation, for a test between two."""
    return evaluation._sums


def _points_at(curve: Curve, thresholds: Array) -> Confusion[Any]:
    """A point for each threshold. A threshold without dimensions gives Python's numbers."""
    tp, fp = curve.at(thresholds.reshape(-1))
    if thresholds.ndim:
        return curve.facts.confusion(tp.reshape(thresholds.shape), fp.reshape(thresholds.shape), thresholds)
    return curve.facts.confusion(tp.item(), fp.item(), thresholds.item())
