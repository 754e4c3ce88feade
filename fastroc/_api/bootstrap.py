"""The bootstrap: an interval for any figure, from how it varies over replicates of the rows."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import inf, nan
from typing import Any, NamedTuple, Unpack

import numpy as np

from .._base.checks import check_level, whole_number
from .._base.text import listed, shown
from .._base.types import ColumnLike
from .._engine import sizes
from .._engine.sweep import block_auc
from .._engine.threads import checkpoint, each, slices
from .._options import ScoreOptions, parse_options
from .._results.evaluation import Evaluation
from .._stats.goal import Bounds, check_goal
from .._stats.intervals import Interval
from .._stats.metrics import METRICS
from .._stats.paired import ROW_BYTES, Ranking, read_paired
from .._stats.rates import RATES
from .._stats.resampling import Resampler, percentile_interval, without_undrawn_rows
from ..errors import InputError

MOST_RESAMPLES = 10_000_000

_REPLICATES_A_TASK = 16
_AUC_ROW_BYTES, _REPLICATE_ROW_BYTES = 24, 80
"""What a thread needs for each row of its replicate: for the AUC, and for any metric."""
_PARTIAL_AUC = "partial_auc"


class _Measure(NamedTuple):
    """What to read from each replicate."""

    of: Callable[[Evaluation], Any]
    ignores_prevalence: bool


def bootstrap(
    label: ColumnLike,
    score: ColumnLike,
    metric: str | Callable[[Evaluation], float] = "auc",
    *,
    baseline: ColumnLike | None = None,
    cluster: ColumnLike | None = None,
    resamples: int = 2000,
    level: float = 0.95,
    seed: int = 0,
    data: Any = None,
    weight: ColumnLike | None = None,
    stratify: bool | None = None,
    threshold: float | None = None,
    at_least: Bounds | None = None,
    at_most: Bounds | None = None,
    fpr: Sequence[float] | None = None,
    tpr: Sequence[float] | None = None,
    standardized: bool | None = None,
    **options: Unpack[ScoreOptions],
) -> Interval[float]:
    """A percentile interval for a metric or, with `baseline` scores for the same rows, for its gain over theirs.

    Args:
        label, score, baseline, weight: array-likes or, with `data`, the names of columns.
        metric: a name from `list_metrics` or `list_rates`, "partial_auc", or a function of an `Evaluation`.
        cluster: the user or patient of each row. Whole clusters are then resampled.
        resamples: how many replicates to draw.
        level: the confidence level.
        seed: one seed gives one answer, on any number of threads.
        data: anything that `evaluate` reads.
        stratify: whether to resample within each class. By default, only named metrics that do not depend on the
            prevalence are.
        threshold, at_least, at_most: for a rate, where it is taken: at a threshold, or at its best within bounds.
        fpr, tpr, standardized: for "partial_auc", as `Evaluation.partial_auc` takes them.
        options: those of `evaluate`, except `client`.
    """
    checked_options = parse_options(bootstrap, options, ScoreOptions)
    of_rate = _given(threshold=threshold, at_least=at_least, at_most=at_most)
    of_area = _given(fpr=fpr, tpr=tpr, standardized=standardized)
    measure = _measure(metric, of_rate, of_area)
    resamples = whole_number("resamples", resamples, 2, MOST_RESAMPLES)
    level = check_level(level)
    seed = whole_number("seed", seed, 0, inf)
    if stratify and cluster is not None:
        raise InputError("clusters hold both classes, so they cannot be stratified: leave stratify= out")
    if stratify is None:
        stratify = measure.ignores_prevalence and cluster is None
    method = f"bootstrap ({_what_is_drawn(cluster is not None, stratify)})"

    models = {"score": score} if baseline is None else {"score": score, "baseline": baseline}
    paired = read_paired(label, models, weight, cluster, data, checked_options, Ranking.of)
    observed = [Evaluation(ranking.table()) for ranking in paired.models]
    estimate = _gain([measure.of(evaluation) for evaluation in observed])
    if checked_options.weight_kind == "frequency" and observed[0].positives + observed[0].negatives >= 2**53:
        raise InputError("frequency weights may add up to at most 2**53 rows: these look like weight_kind='sampling'")

    # Threads share the replicates, so each replicate has one.
    on_one_thread = replace(checked_options, threads=1)
    rankings = [ranking._replace(basis=ranking.basis._replace(options=on_one_thread)) for ranking in paired.models]
    resampler = Resampler(replace(paired, models=rankings), stratify)
    if not resampler.can_vary:
        return Interval(estimate, nan, nan, nan, level, method)

    def value_of(ranking: Ranking) -> Any:
        if metric == "auc":  # It needs one pass, which rows that were not drawn do not disturb.
            return block_auc(ranking.block)
        try:
            return measure.of(Evaluation(ranking._replace(block=without_undrawn_rows(ranking.block)).table()))
        except InputError:  # A bound that this replicate cannot meet.
            return nan

    def values_of(numbers: slice) -> list[float]:
        values = []
        for number in range(numbers.start, numbers.stop):
            checkpoint()
            values.append(_gain([value_of(ranking) for ranking in resampler.replicate(seed, number)]))
        return values

    # Small replicates are mostly Python, which threads only slow down.
    threads = checked_options.thread_count if resampler.size >= sizes.SORT // 2 else 1
    free_bytes = checked_options.limit - ROW_BYTES * len(models) * resampler.size
    replicate_bytes = (_AUC_ROW_BYTES if metric == "auc" else _REPLICATE_ROW_BYTES) * resampler.size
    threads = max(min(threads, free_bytes // replicate_bytes), 1)
    values = np.concatenate(each(values_of, slices(resamples, _REPLICATES_A_TASK), threads))
    return percentile_interval(estimate, values, level, method)


def _given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _what_is_drawn(has_clusters: bool, stratify: bool) -> str:
    if has_clusters:
        return "clusters"
    return "stratified" if stratify else "rows"


def _measure(metric: Any, of_rate: Mapping[str, Any], of_area: Mapping[str, Any]) -> _Measure:
    """`of_rate` and `of_area` are the settings that were given for a rate, and for a partial AUC."""
    names = [*METRICS, _PARTIAL_AUC, *RATES]
    if not callable(metric) and (not isinstance(metric, str) or metric not in names):
        raise InputError(
            f"{shown(metric)} is not a metric: give a function of an Evaluation, or one of {listed(names, len(names))}"
        )
    is_rate = isinstance(metric, str) and metric in RATES
    for settings, apply in (of_rate, is_rate), (of_area, metric == _PARTIAL_AUC):
        if settings and not apply:
            raise InputError(f"{next(iter(settings))}= does not go with the metric {shown(metric)}")
    if callable(metric):
        return _Measure(metric, ignores_prevalence=False)
    if is_rate:
        return _measure_rate(metric, of_rate)
    if metric == _PARTIAL_AUC:
        return _Measure(lambda result: result.partial_auc(**of_area), ignores_prevalence=True)
    return _Measure(lambda result: result.metric(metric), METRICS[metric].ignores_prevalence)


def _measure_rate(name: str, settings: Mapping[str, Any]) -> _Measure:
    at_least, at_most = settings.get("at_least"), settings.get("at_most")
    check_goal(at_least=at_least, at_most=at_most)
    rates_used = [name, *(at_least or ()), *(at_most or ())]
    ignores_prevalence = all(rate in RATES and RATES[rate].ignores_prevalence for rate in rates_used)
    if list(settings) == ["threshold"] and np.ndim(settings["threshold"]) == 0:
        return _Measure(lambda result: getattr(result.at(settings["threshold"]), name), ignores_prevalence)
    if not settings or "threshold" in settings:
        raise InputError(f"{name} needs either one threshold=, or a constraint such as at_least={{'specificity': 0.9}}")
    goal = {"minimize" if RATES[name].better == "low" else "maximize": name, **settings}
    return _Measure(lambda result: getattr(result.best(**goal), name), ignores_prevalence)


def _gain(values: list[Any]) -> float:
    """The first model's value, less the baseline's if there is one."""
    try:
        return float(values[0]) - (float(values[1]) if len(values) == 2 else 0.0)
    except TypeError, ValueError:
        raise InputError(f"the metric must give one number, and gave {shown(values[0])}") from None
