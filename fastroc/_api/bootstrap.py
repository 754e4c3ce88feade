"""The bootstrap: sort once, then give the sorted keys new masses for each replicate."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from hashlib import blake2b
from typing import Any

import numpy as np

from .._base.checks import check_level, whole_number
from .._base.text import listed, shown
from .._base.types import Array
from .._engine import sizes
from .._engine.block import Block
from .._engine.row_kernels import draw
from .._engine.sweep import block_auc
from .._engine.threads import checkpoint, each, slices
from .._options import Options
from .._results.evaluation import Evaluation
from .._stats.confusion import COUNTS, RATES
from .._stats.goal import Goal
from .._stats.intervals import Interval
from .._stats.rates import find_rate
from ..errors import InputError
from .paired import Paired, Ranking, read_paired

MOST_RESAMPLES = 10_000_000

_FIGURES = ("auc", "gini", "ks", "average_precision", "log_loss", "brier")
_WITHIN_CLASS = {"auc", "gini", "ks", "partial_auc", "tpr", "recall", "sensitivity", "tnr", "specificity", "fpr", "fnr"}
_WITHIN_CLASS |= {"balanced_accuracy", "youden", "lr_positive", "lr_negative"}
"""What does not depend on the prevalence."""

_SETTINGS = {
    **dict.fromkeys(_FIGURES, ()),
    "partial_auc": ("fpr", "tpr", "standardized"),
    **dict.fromkeys(RATES + COUNTS, ("threshold", "at_least", "at_most")),
}


def _measure(metric: Any, settings: dict[str, Any]) -> tuple[Callable[[Evaluation], Any], bool]:
    """The metric as a function, and whether it is known not to depend on the prevalence."""
    if not callable(metric) and (not isinstance(metric, str) or metric not in _SETTINGS):
        raise InputError(
            f"{shown(metric)} is not a metric: give a function of an Evaluation, or one of {listed(_SETTINGS, 40)}"
        )
    if unused := [name for name in settings if callable(metric) or name not in _SETTINGS[metric]]:
        raise InputError(f"{unused[0]}= does not go with the metric {shown(metric)}")
    if callable(metric):
        return metric, False
    Goal.of(None, None, settings.get("at_least"), settings.get("at_most"))  # Refuses a bad constraint.
    within = _WITHIN_CLASS.issuperset([metric, *settings.get("at_least", ()), *settings.get("at_most", ())])
    if metric in _FIGURES:
        return lambda result: getattr(result, metric), within
    if metric == "partial_auc":
        return lambda result: result.partial_auc(**settings), within
    if list(settings) == ["threshold"] and np.ndim(settings["threshold"]) == 0:
        return lambda result: getattr(result.at(settings["threshold"]), metric), within
    if not settings or "threshold" in settings:
        raise InputError(
            f"{metric} needs either one threshold=, or a constraint such as at_least={{'specificity': 0.9}}"
        )
    goal = {"minimize" if find_rate(metric).better == "low" else "maximize": metric, **settings}
    return lambda result: getattr(result.best(**goal), metric), within


class _Resampler:
    """Draws how often each key of the first model is in a replicate."""

    def __init__(self, paired: Paired, first: Ranking, stratify: bool) -> None:
        self.size, self.positive = len(first.rows), (first.block.keys & 1).astype(bool)
        self.clusters = None if paired.clusters is None else paired.clusters[first.rows]
        self.weights = None if first.block.masses is None else first.block.masses[:, 0]
        self.repeats = self.weights is not None and paired.options.weight_kind == "frequency" and self.clusters is None
        """Whether a key stands for several rows, each drawn on its own."""
        self.units = self.size if self.clusters is None else int(self.clusters.max()) + 1
        self.strata: list[Array | None] = [None]
        if stratify:
            self.strata = [np.flatnonzero(self.positive == label).astype(np.uint32) for label in (False, True)]
        self._fewer = np.flatnonzero(self.positive == (2 * np.count_nonzero(self.positive) < self.size))

    def counts(self, seed: int, replicate: int) -> Array:
        """A replicate that lost a class is drawn again."""
        for attempt in range(10_000):
            seeds = _mixed(seed, replicate, attempt)
            counts = np.zeros(self.units, np.int64 if self.repeats else np.int32)
            for stratum, own in zip(self.strata, seeds, strict=False):
                if self.repeats:
                    assert self.weights is not None
                    at = slice(None) if stratum is None else stratum
                    total = self.weights[at].sum()
                    counts[at] = np.random.default_rng(own).multinomial(int(total), self.weights[at] / total)
                else:
                    size = self.units if stratum is None else len(stratum)
                    draw(np.uint64(own), stratum, size, np.empty((2, sizes.TILE), np.uint32), counts)
            counts = counts if self.clusters is None else counts[self.clusters]
            if len(self.strata) == 2 or 0 < counts[self._fewer].sum() < counts.sum():
                return counts
        raise AssertionError("a replicate keeps both classes at least one time in three")


def _mixed(*numbers: int) -> tuple[int, int]:
    """Two seeds that depend on these numbers alone."""
    digest = blake2b(repr(numbers).encode(), digest_size=16).digest()
    return int.from_bytes(digest[:8]), int.from_bytes(digest[8:])


def _resampled(ranking: Ranking, counts: Array, repeats: bool) -> Block:
    weights = ranking.block.masses
    masses = counts[:, None] if weights is None else counts[:, None] * (1.0 if repeats else weights)
    return ranking.block._replace(masses=masses)


def _without_zeros(block: Block) -> Block:
    assert block.masses is not None
    kept = np.flatnonzero(block.masses[:, 0] != 0)
    offsets = kept.searchsorted(block.offsets)
    masses = block.masses.take(kept, axis=0)
    masses = masses if masses.dtype.kind == "f" else masses.astype(np.int64)
    return Block(block.segments[np.diff(offsets) > 0], np.unique(offsets), block.keys[kept], masses)


def bootstrap(
    label: Any,
    score: Any,
    metric: str | Callable[[Evaluation], float] = "auc",
    *,
    baseline: Any = None,
    cluster: Any = None,
    resamples: int = 2000,
    level: float = 0.95,
    seed: int = 0,
    data: Any = None,
    weight: Any = None,
    stratify: bool | None = None,
    **options: Any,
) -> Interval:
    """A percentile interval for a metric or, with `baseline` scores for the same rows, for its gain over theirs.

    `metric` is a function of an `Evaluation`; one of "auc", "average_precision", "gini", "ks", "log_loss" and "brier";
    "partial_auc", with `fpr=` or `tpr=`; or a rate, with `threshold=` or with `at_least=` and `at_most=`.
    Named metrics that do not depend on the prevalence are resampled within each class, and all else by row, unless
    `stratify` says otherwise. With `cluster`, whole clusters are resampled. One seed gives one answer on any threads.
    """
    settings = {
        name: options.pop(name) for names in dict.fromkeys(_SETTINGS.values()) for name in names if name in options
    }
    measure, within = _measure(metric, {name: value for name, value in settings.items() if value is not None})
    resamples, level = whole_number("resamples", resamples, 2, MOST_RESAMPLES), check_level(level)
    seed = whole_number("seed", seed, 0, np.inf)
    if stratify and cluster is not None:
        raise InputError("clusters hold both classes, so they cannot be stratified: leave stratify= out")
    models = {"score": score} if baseline is None else {"score": score, "baseline": baseline}
    paired = read_paired(label, models, weight, cluster, data, Options(**options))
    rankings = [paired.rank(i, paired.options.threads) for i in range(len(models))]
    observed = [ranking.evaluation() for ranking in rankings]
    estimate = _gain([measure(result) for result in observed])
    stratify = (within and cluster is None) if stratify is None else stratify
    method = f"bootstrap ({'clusters' if cluster is not None else 'stratified' if stratify else 'rows'})"
    if paired.options.weight_kind == "frequency" and observed[0].positives + observed[0].negatives >= 2**53:
        raise InputError("frequency weights may add up to at most 2**53 rows: these look like weight_kind='sampling'")
    resampler = _Resampler(paired, rankings[0], stratify)
    if not _can_vary(resampler, observed[0]):
        return Interval(estimate, np.nan, np.nan, np.nan, level, method)
    places = np.empty(resampler.size, np.uint32)
    places[rankings[0].rows] = np.arange(resampler.size)
    orders = [None, *(places[ranking.rows] for ranking in rankings[1:])]
    for ranking in rankings:
        ranking.basis = replace(ranking.basis, options=replace(paired.options, threads=1))

    def value(counts: Array, ranking: Ranking, order: Array | None) -> Any:
        block = _resampled(ranking, counts if order is None else counts.take(order), resampler.repeats)
        if metric == "auc":
            return block_auc(block)
        try:
            return measure(ranking.evaluation(_without_zeros(block)))
        except InputError:  # A constraint that this replicate cannot meet.
            return np.nan

    def replicates(part: slice) -> list[float]:
        found = []
        for replicate in range(part.start, part.stop):
            checkpoint()
            found.append(_gain(list(map(partial(value, resampler.counts(seed, replicate)), rankings, orders))))
        return found

    # Small replicates are mostly Python, which threads only slow down.
    threads = paired.options.threads if resampler.size >= sizes.BUCKET // 2 else 1
    return _percentiles(estimate, np.concatenate(each(replicates, slices(resamples, 16), threads)), level, method)


def _can_vary(resampler: _Resampler, observed: Evaluation) -> bool:
    """One row, or one cluster, of a class says nothing of that class's spread."""
    if resampler.repeats:
        return bool(min(observed.positives, observed.negatives) > 1)
    units = np.arange(resampler.size) if resampler.clusters is None else resampler.clusters
    sides = (units[resampler.positive == label] for label in (False, True))
    return all(len(side) and side.min() < side.max() for side in sides)


def _gain(values: list[Any]) -> float:
    try:
        return float(values[0]) - (float(values[1]) if len(values) == 2 else 0.0)
    except (TypeError, ValueError):
        raise InputError(f"the metric must give one number, and gave {shown(values[0])}") from None


def _percentiles(estimate: float, values: Array, level: float, method: str) -> Interval:
    """Replicates in which the metric is undefined are left out, unless they could fill a tail of the interval."""
    defined = values[values == values]
    if len(values) - len(defined) > len(values) * (1 - level) / 2 or estimate != estimate:
        return Interval(estimate, np.nan, np.nan, np.nan, level, method)
    with np.errstate(invalid="ignore"):
        how: Any = "linear" if np.isfinite(defined).all() else "nearest"
        low, high = np.quantile(defined, [(1 - level) / 2, (1 + level) / 2], method=how).tolist()
        return Interval(estimate, low, high, float(defined.std(ddof=1)), level, method)
