"""Tests between models."""

from collections.abc import Mapping
from math import nan
from typing import Any, Unpack

from .._base.checks import check_level, choose
from .._base.types import ColumnLike, IntervalMethod
from .._options import ScoreOptions, parse_options
from .._readers.arguments import column_names, named_columns
from .._results.comparison import Comparison
from .._results.evaluation import Evaluation, sums_of
from .._stats.basis import Origin
from .._stats.covariance import covariance_of
from .._stats.differences import Rival, score_difference, symmetric_difference
from .._stats.intervals import AUC_METHODS, Difference, Spread
from .._stats.paired import TracedModel, read_paired
from ..errors import InputError

_CLUSTERED_RATES = "these rows are in clusters, which Wilson's interval would ignore: use bootstrap with cluster="


def compare(
    label: ColumnLike,
    scores: Mapping[Any, ColumnLike] | ColumnLike,
    *,
    data: Any = None,
    weight: ColumnLike | None = None,
    cluster: ColumnLike | None = None,
    level: float = 0.95,
    method: IntervalMethod = "score",
    **options: Unpack[ScoreOptions],
) -> Comparison:
    """Compare the AUCs of one or more models on the same rows, with a paired test of each two.

    Args:
        label, weight: array-likes or, with `data`, the names of columns.
        scores: a mapping of each model's name to its scores or, with `data`, a list of columns.
        data: anything that `evaluate` reads.
        cluster: the user or patient of each row, where the rows of one are not independent.
        level: the confidence level of the intervals.
        method: "score" holds with few positives, few clusters and AUCs near 1. "delong" gives pROC's figures.
        options: those of `evaluate`, except `client`.

    >>> comparison = compare([0, 0, 1, 1], {"old": [1, 3, 2, 4], "new": [1, 2, 3, 4]})
    >>> comparison.pair("new", "old").estimate
    0.25
    """
    checked_options = parse_options(compare, options, ScoreOptions)
    level = check_level(level)
    choose("method", method, *AUC_METHODS)
    models = _models(scores, are_names=data is not None)
    paired = read_paired(label, models, weight, cluster, data, checked_options, TracedModel.of)
    tables = [model.table for model in paired.models]
    covariance = covariance_of(paired)
    origin = Origin(object())
    for table, spread in zip(tables, covariance.spreads, strict=True):
        table.basis = table.basis._replace(origin=origin)
        if paired.clusters is not None:
            table.basis = table.basis._replace(spread=spread, dependence=_CLUSTERED_RATES)
    return Comparison(dict(zip(models, tables, strict=True)), paired, covariance, level, method)


def _models(scores: Any, are_names: bool) -> dict[Any, Any]:
    """Each model's scores, or the name of its column, by the model's name."""
    if not are_names or hasattr(scores, "keys"):
        return named_columns(scores, "model")
    names = column_names(scores)
    models = {name: name for name in names}
    if len(models) < len(names):
        raise InputError("a column is listed twice among the models: list each once")
    return models


def compare_unpaired(
    a: Evaluation, b: Evaluation, *, level: float = 0.95, method: IntervalMethod = "score"
) -> Difference:
    """The AUC of `a` minus that of `b`, where they share no rows.

    Args:
        a, b: two results of `evaluate`, or two groups of one.
        level: the confidence level of the interval.
        method: "score" holds with few positives and AUCs near 1. "delong" is pROC's Welch test.
    """
    choose("method", method, *AUC_METHODS)
    if not isinstance(a, Evaluation) or not isinstance(b, Evaluation):
        raise InputError("compare_unpaired takes two results of evaluate, or two groups of one")
    _refuse_shared_rows(a, b)
    spread_a, spread_b = sums_of(a).spread(), sums_of(b).spread()
    level = check_level(level)
    variance = spread_a.variance + spread_b.variance
    if method == "score":
        cautious_variance = spread_a.cautious_variance + spread_b.cautious_variance
        return score_difference(Rival(a.auc, spread_a), Rival(b.auc, spread_b), variance, cautious_variance, level)
    degrees = _welch_degrees(spread_a, spread_b)
    return symmetric_difference(a.auc - b.auc, variance, level, "delong-welch", degrees=degrees)


def _refuse_shared_rows(a: Evaluation, b: Evaluation) -> None:
    origin_a, origin_b = sums_of(a).table.basis.origin, sums_of(b).table.basis.origin
    if origin_a and origin_b and origin_a.overlaps(origin_b):
        raise InputError(
            "these two results share rows, so they are not independent: for two models use compare and its pair(), "
            "and for a group, evaluate the other rows apart. Classes are scored on the same rows, and have no such test"
        )


def _welch_degrees(a: Spread, b: Spread) -> float:
    """The degrees of freedom of a difference, by Welch and Satterthwaite's formula."""
    bottom = sum(spread.variance**2 / (spread.positives + spread.negatives - 1) for spread in (a, b))
    return float((a.variance + b.variance) ** 2 / bottom) if bottom else nan
