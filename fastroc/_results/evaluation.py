"""Everything that one set of labels and scores can be asked."""

import warnings
from collections.abc import Iterator, Mapping, Sequence, Sized
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np

from .._base.checks import choose, whole_number
from .._base.display import Shown
from .._base.lazy import lazy
from .._base.memory import show_size
from .._base.text import shown
from .._base.types import Array
from .._engine.block import Block
from .._engine.pieces import Pieces
from .._engine.scale import Scale
from .._engine.sweep import average_precision
from .._engine.sweep_kernels import GAP, PRECISION
from .._engine.tally import Tally, Totals, delong, details, tally, wholes
from .._engine.threads import thread_count
from .._options import Options
from .._rows.gate import check_total
from .._stats import probability
from .._stats.best import find_best
from .._stats.confusion import Confusion, share
from .._stats.curves import Curve, Frame
from .._stats.goal import Goal, RateOrFunction
from .._stats.intervals import NEEDS_KIND, Interval, Spread, auc_interval
from ..errors import InputError, UndefinedWarning


class Origin(NamedTuple):
    """Which rows a result has, among the results of one call."""

    call: object
    group: int | None = None
    """None if it may have any of them."""

    def overlaps(self, other: "Origin") -> bool:
        return self.call is other.call and (self.group is None or other.group is None or self.group == other.group)


@dataclass(slots=True)
class Basis:
    """What results know besides their keys."""

    scale: Scale
    options: Options
    weighted: bool = False
    dropped: int = 0
    bins: Any = None
    """How scores were binned, if they were."""
    dependence: str | None = None
    """If the rows are known not to be independent, why that rules out intervals, and where to find one."""
    spread: Spread | None = None
    """That of the AUC, if it was worked out with the dependence allowed for."""
    origin: Origin | None = None
    columns: Any = None

    @property
    def sampling(self) -> bool:
        return self.weighted and self.options.weight_kind == "sampling"

    @property
    def no_interval(self) -> str | None:
        """Why an AUC has no interval, if it has none."""
        if self.bins is not None:
            return "binned scores give no interval for the AUC: see auc_bounds, or use an exact Accumulator"
        return self.no_rate_interval if self.spread is None else None

    @property
    def no_rate_interval(self) -> str | None:
        """The same for a rate."""
        return NEEDS_KIND if self.weighted and self.options.weight_kind is None else self.dependence


class Holding:
    """A result that holds keys, in memory, in spill files or on a cluster, until it is closed or collected."""

    _held: Pieces | None
    _basis: Basis

    @property
    def direction(self) -> str:
        """ "higher" or "lower": where positives score."""
        return self._basis.options.direction

    @property
    def positive(self) -> Any:
        """The label that was given as `positive=`, or None."""
        return self._basis.options.positive

    @property
    def weighted(self) -> bool:
        return self._basis.weighted

    @property
    def weight_kind(self) -> str | None:
        return self._basis.options.weight_kind

    @property
    def columns(self) -> Any:
        """The names `label`, `score` and `weight` of the columns that were read. None where rows came as arrays."""
        return self._basis.columns or SimpleNamespace(label=None, score=None, weight=None)

    @property
    def has_interval(self) -> bool:
        """Whether an interval for the AUC can be asked for."""
        return not self._basis.no_interval

    @property
    def has_rate_interval(self) -> bool:
        """Whether `Confusion.interval` can be asked of its points."""
        return not self._basis.no_rate_interval

    @property
    def _pieces(self) -> Pieces:
        if self._held is None:
            raise InputError("this result is closed: read what you need before closing it")
        return self._held

    def close(self) -> None:
        """Let go of the data. Figures that have been read stay readable."""
        self._held = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def warn_one_class(has_rows: bool = True) -> None:
    found = "there is only one class" if has_rows else "there are none"
    message = f"the AUC is NaN: it needs both positive and negative rows, and {found}"
    warnings.warn(message, UndefinedWarning, stacklevel=3)


class Evaluation(Holding, Shown):
    """How well one score separates two classes. `fastroc.evaluate` makes one; each figure is worked out when asked."""

    exact = True
    """False if the scores were binned."""

    def __init__(self, pieces: Pieces, basis: Basis, group: int = 0) -> None:
        self._held, self._basis, self._group = pieces, basis, group

    def close(self) -> None:
        super().close()
        vars(self).pop("_squared", None)

    @lazy
    def _tally(self) -> Tally:
        return tally(self._pieces)

    @lazy
    def _totals(self) -> Totals:
        totals = self._tally.totals.get(self._group, Totals())
        if self._basis.weighted and not self._pieces.squared:
            check_total(totals.positives)
            check_total(totals.negatives)
        return totals

    @lazy
    def _details(self) -> Array:
        return self._sweep_details(True)

    @lazy
    def _variance_details(self) -> Array:
        """The details that the variance needs, which are quicker to find alone."""
        return self._details if "_details" in vars(self) else self._sweep_details(False)

    def _sweep_details(self, rates: bool) -> Array:
        totals = self._totals
        if not totals.rows:
            return np.full(GAP + 1, np.nan)
        whole = wholes(*np.array([[totals.positives], [totals.negatives], [totals.auc]], np.float64))
        return details(self._pieces, self._tally.shares, lambda _: whole, self._basis.sampling, rates)[self._group]

    @property
    def _curve(self) -> Curve:
        if not self.rows:
            raise InputError("this group has no rows, so it has no thresholds")
        basis = self._basis
        no_interval = basis.no_rate_interval
        if basis.sampling and not no_interval:
            no_interval = "under sampling weights, take intervals from at() or curve()"
        return Curve(self._pieces, self._tally.shares, Frame(basis.scale, self._totals, self._blurred, no_interval))

    @lazy
    def _blurred(self) -> bool:
        """Whether float64 would blur some scores. The highest and the lowest tell."""
        scale, numbers = self._basis.scale, list(self._tally.shares)
        if scale.kind not in ("int64", "uint64"):
            return False
        return scale.blurs(np.concatenate(self._pieces.map(_outer_codes, which={numbers[0], numbers[-1]})))

    @property
    def rows(self) -> int:
        """How many rows were used."""
        return self._totals.rows

    @property
    def positives(self) -> Any:
        """The number of positive rows, or the sum of their weights."""
        return self._totals.positives

    @property
    def negatives(self) -> Any:
        return self._totals.negatives

    @property
    def dropped(self) -> int:
        """How many rows `missing="drop"` left out."""
        return self._basis.dropped

    @property
    def auc(self) -> float:
        """The area under the ROC curve: the chance that a positive outranks a negative, with ties counted half."""
        auc = self._totals.auc
        if auc != auc:
            warn_one_class(self.rows > 0)
        return auc

    def metric(self, name: str) -> float:
        """A metric of `list_metrics`, by name."""
        return float(getattr(self, name))

    @lazy
    def auc_bounds(self) -> tuple[float, float]:
        """The least and the greatest that the exact AUC can be."""
        return self._totals.auc, self._totals.auc

    @property
    def distinct_scores(self) -> int:
        return len(self._curve) - 1

    @property
    def effective_size(self) -> float:
        """How many independent rows the smaller class is worth under weights and clusters. It needs `has_interval`."""
        return self._spread.smaller_class

    @property
    def gini(self) -> float:
        return 2 * self.auc - 1

    @property
    def average_precision(self) -> float:
        """The sum of precision times the gain in recall, over the thresholds."""
        return average_precision(float(self._details[PRECISION]), self.positives)

    @property
    def ks(self) -> float:
        """The Kolmogorov-Smirnov distance between the classes' scores: the largest |tpr - fpr|."""
        return min(float(self._details[GAP]), 1.0) if self.positives and self.negatives else np.nan

    def _loss(self, name: str) -> float:
        sums = probability.losses(self._pieces, self._basis.scale, name, range(self._group, self._group + 1))
        return float(sums[0] / (self.positives + self.negatives or np.nan))

    @lazy
    def log_loss(self) -> float:
        """The mean of -log(the probability given to the true class). It is infinite if that is ever 0."""
        loss = self._loss("log_loss")
        if loss == np.inf:
            probability.warn_infinite_loss(self._pieces, self._basis.scale)
        return loss

    @lazy
    def brier(self) -> float:
        """The mean squared difference between the score and the label."""
        return self._loss("brier")

    def calibration(self, bins: int = 10, strategy: str = "quantile") -> Any:
        """An Arrow table with the `mean_score` and `fraction_positive` of each bin that has rows.

        "quantile" bins hold equal weight, as nearly as ties allow; "uniform" bins have equal width.
        """
        choose("strategy", strategy, "quantile", "uniform")
        count = whole_number("bins", bins, 1, probability.MOST_BINS)
        return probability.calibration(self._curve, count, strategy == "uniform")

    def partial_auc(
        self, fpr: Sequence[float] | None = None, tpr: Sequence[float] | None = None, standardized: bool = False
    ) -> float:
        """The area under tpr over a range of `fpr`, or under specificity over a range of `tpr`.

        `standardized` applies McClish's correction, so that chance is 0.5 and a perfect model is 1.
        """
        bounds = tpr if fpr is None else fpr
        if (fpr is None) == (tpr is None) or not isinstance(bounds, Sized) or len(bounds) != 2:
            raise InputError("give one range, as fpr=(low, high) or tpr=(low, high)")
        low, high = (share("each end of the range", bound) for bound in bounds)
        if not low < high:
            raise InputError(f"the range ({low}, {high}) must go from low to high")
        if self.auc != self._totals.auc:
            return np.nan
        area, width = self._curve.area(fpr is not None, low, high), high - low
        chance = width * ((low + high) / 2 if fpr is not None else 1 - (low + high) / 2)
        return (1 + (area - chance) / (width - chance)) / 2 if standardized else area

    def auc_interval(self, level: float = 0.95, method: str = "score") -> Interval:
        """A confidence interval for the AUC. It is NaN if a class has one row.

        Rows are taken as independent, unless `compare` was given their clusters.
        "score" keeps its coverage with few positives and near an AUC of 1. "delong" is pROC's symmetric interval.
        """
        return auc_interval(self.auc, self._spread, level, method)

    @property
    def _spread(self) -> Spread:
        if self._basis.no_interval:
            raise InputError(self._basis.no_interval)
        return self._basis.spread or Spread.of_rows(*delong(self.positives, self.negatives, self._variance_details))

    def at(self, threshold: Any) -> Confusion:
        """The outcomes at a threshold, or at each of an array of them."""
        thresholds = _as_thresholds(threshold)
        flat = thresholds.reshape(-1)
        if not self.rows:
            none = np.zeros(thresholds.shape, np.int64)
            return Confusion(tp=none, fp=none, fn=none, tn=none, threshold=thresholds if thresholds.ndim else threshold)
        self._check_thresholds(flat)
        curve = self._curve
        tp, fp = (counts.reshape(thresholds.shape) for counts in curve.at(flat))
        found = (tp, fp, thresholds) if thresholds.ndim else (tp.item(), fp.item(), thresholds.item())
        return self._with_squares(curve.frame.confusion(*found))

    def _check_thresholds(self, thresholds: Array) -> None:
        # NaN is the first threshold of a curve that has an infinite score, and selects no row. Elsewhere it is a slip.
        if (thresholds != thresholds).any():
            top = -np.inf if self._basis.scale.lower else np.inf
            if not any(counts[0] for counts in self._curve.at(np.array([top]))):
                raise InputError("a threshold is NaN: give a number")

    def best(
        self,
        maximize: RateOrFunction | None = None,
        *,
        minimize: RateOrFunction | None = None,
        at_least: Mapping[Any, float] | None = None,
        at_most: Mapping[Any, float] | None = None,
    ) -> Confusion:
        """The best of all attainable points, by a rate's name or a function of a `Confusion`. The default is F1.

        Among equals it takes one that no other beats on both tp and fp, and then the strictest.
        """
        return self._with_squares(find_best(self._curve, Goal.of(maximize, minimize, at_least, at_most)))

    def curve(self, max_points: int | None = None) -> Confusion:
        """A point for each distinct score, from nothing predicted to everything, as a `Confusion` of arrays.

        `max_points` keeps true points, with both ends, so that the ROC and precision-recall curves keep their shape.
        """
        curve = self._curve
        most = len(curve) if max_points is None else whole_number("max_points", max_points, 2, np.inf)
        size, limit = 24 * min(most, len(curve)), self._basis.options.limit
        if size > limit and (max_points is None or size > 1 << 20):
            raise InputError(
                f"the curve has {len(curve):,} points and needs {show_size(size)}, over the memory limit of "
                f"{show_size(limit)}: stream it with iter_curve() or `fastroc curve -o`, or thin it with max_points="
            )
        points = curve.thinned(most)
        points._threads = self._basis.options.threads
        return self._with_squares(points)

    def iter_curve(self) -> Iterator[Confusion]:
        """The whole curve, of any length, in consecutive parts."""
        return map(self._with_squares, self._curve.parts(2 * thread_count(self._basis.options.threads)))

    @lazy
    def _squared(self) -> "Evaluation":
        return Evaluation(replace(self._pieces, squared=True), self._basis, self._group)

    def _with_squares(self, points: Confusion) -> Confusion:
        """Points with what their intervals need."""
        if self._basis.sampling and not self._basis.dependence:
            curve = self._squared._curve
            counts = (count.reshape(np.shape(points.tp)) for count in curve.at(np.ravel(points.threshold)))
            points._squares = curve.frame.confusion(*(count if count.ndim else count.item() for count in counts))
        return points

    def to_dict(self) -> dict[str, Any]:
        names = ("rows", "positives", "negatives", "dropped", "auc", "average_precision", "gini", "ks")
        return {name: getattr(self, name) for name in names}

    def _summary(self) -> dict[str, Any]:
        if self._held is None:
            return {"closed": True}
        counts = {
            name: getattr(self, name) for name in ("rows", "positives", "negatives") + ("dropped",) * bool(self.dropped)
        }
        return counts | {"auc": self._totals.auc, "average_precision": self.average_precision}


def _outer_codes(block: Block) -> Array:
    return block.codes()[[0, -1]]


def _as_thresholds(threshold: Any) -> Array:
    """Floats, or exact Python numbers where floats would round them."""
    try:
        thresholds = np.array(threshold)
    except ValueError:
        raise InputError(f"thresholds must be one number or an array of them, not {shown(threshold)}") from None
    if isinstance(threshold, list | tuple) and thresholds.dtype.kind == "f" and (np.abs(thresholds) >= 2.0**53).any():
        thresholds = np.array(threshold, object)
    if thresholds.dtype.kind in "biuf":
        return thresholds.astype(np.int64) if thresholds.dtype == bool else thresholds
    with suppress(OverflowError):
        if all(isinstance(value, Real | Decimal) for value in thresholds.flat):
            thresholds.astype(np.float64)  # An integer may be beyond every float.
            return thresholds
    raise InputError(f"a threshold must be a number, not {shown(threshold)}")
