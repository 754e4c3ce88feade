"""Tests between models."""

from typing import Any

import numpy as np

from .._base.checks import check_level, choose
from .._options import Options
from .._results.comparison import Comparison
from .._results.evaluation import Evaluation, Origin
from .._rows.feed import column_names, several
from .._stats.differences import Rival, score_difference, symmetric_difference
from .._stats.intervals import AUC_METHODS, Difference
from ..errors import InputError
from .covariance import covariance_of
from .paired import read_paired

_CLUSTERED_RATES = "these rows are in clusters, which Wilson's interval would ignore: use bootstrap with cluster="


def compare(
    label: Any,
    scores: Any,
    *,
    data: Any = None,
    weight: Any = None,
    cluster: Any = None,
    level: float = 0.95,
    method: str = "score",
    **options: Any,
) -> Comparison:
    """Compare the AUCs of one or more models on the same rows, with a paired test of each two.

    `scores` maps each model's name to its scores or, with `data`, lists columns. `cluster` is the user or patient of
    each row, where rows of one are not independent. The default `method` holds with few positives, few clusters
    and AUCs near 1, and "delong" gives pROC's figures.
    """
    settings, level = Options(**options), check_level(level)
    choose("method", method, *AUC_METHODS)
    names = column_names(scores) if data is not None and not hasattr(scores, "keys") else None
    models = several(scores, "model") if names is None else dict(zip(names, names, strict=True))
    if names is not None and len(models) < len(names):
        raise InputError("a column is listed twice among the models: list each once")
    paired = read_paired(label, models, weight, cluster, data, settings)
    rankings = [paired.rank(i, settings.threads) for i in range(len(models))]
    evaluations = {name: ranking.evaluation() for name, ranking in zip(models, rankings, strict=True)}
    covariance = covariance_of(paired, rankings, list(evaluations.values()))
    clusters, origin = None if paired.clusters is None else int(paired.clusters.max()) + 1, Origin(object())
    for ranking, spread in zip(rankings, covariance.spreads, strict=True):
        ranking.basis.origin = origin
        if clusters is not None:
            ranking.basis.spread, ranking.basis.dependence = spread, _CLUSTERED_RATES
    dropped = dict(zip(models, paired.dropped_by_model, strict=True))
    return Comparison(evaluations, covariance, level, method, clusters, paired.rows_without_cluster, dropped)


def compare_unpaired(a: Evaluation, b: Evaluation, *, level: float = 0.95, method: str = "score") -> Difference:
    """The AUC of `a` minus that of `b`, where they share no rows. `method="delong"` is pROC's Welch test."""
    choose("method", method, *AUC_METHODS)
    if not isinstance(a, Evaluation) or not isinstance(b, Evaluation):
        raise InputError("compare_unpaired takes two results of evaluate, or two groups of one")
    if a._basis.origin and b._basis.origin and a._basis.origin.overlaps(b._basis.origin):
        raise InputError(
            "these two results share rows, so they are not independent: for two models use compare and its pair(), "
            "and for a group, evaluate the other rows apart. Classes are scored on the same rows, and have no such test"
        )
    one, other, level = a._spread, b._spread, check_level(level)
    variance = one.variance + other.variance
    if method == "score":
        cautious = one.cautious_variance + other.cautious_variance
        return score_difference(Rival(a.auc, one), Rival(b.auc, other), variance, cautious, level)
    shares = sum(own.variance**2 / (own.positives + own.negatives - 1) for own in (one, other))
    degrees = variance**2 / shares if shares else np.nan
    return symmetric_difference(a.auc - b.auc, variance, level, "delong-welch", degrees=degrees)
