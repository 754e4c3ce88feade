"""The columns of a table of groups, and means over groups. Each is computed for many groups at once."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np

from .._base.checks import check_level, choose
from .._base.text import shown
from .._base.types import Array, IntervalMethod
from .._stats.intervals import AUC_METHODS, auc_interval
from .._stats.metrics import Metric, find_metric, metrics_shown_in
from .._stats.sums import Sums
from ..errors import InputError

type MeanWeight = Literal["equal", "rows", "positives"]

ROWS_AT_ONCE = 1 << 18
"""Of a table of groups."""

_INTERVAL_COLUMNS = ("auc_low", "auc_high", "auc_se")


class Figures(NamedTuple):
    """Which figures a table of groups is to have."""

    metrics: list[Metric]
    level: float | None
    method: IntervalMethod

    @classmethod
    def of(cls, more_metrics: Sequence[str], level: float | None, method: IntervalMethod) -> Figures:
        if isinstance(more_metrics, str) or not isinstance(more_metrics, Iterable):
            raise InputError(f"metrics must be a list of names, such as ['ks'], not {shown(more_metrics)}")
        choose("method", method, *AUC_METHODS)
        if level is not None:
            level = check_level(level)
        metrics = [*metrics_shown_in("tables"), *map(find_metric, more_metrics)]
        return cls(list({metric.name: metric for metric in metrics}.values()), level, method)

    def columns(self, sums: Sums, dropped: Array | None) -> dict[str, Array]:
        """The columns for some groups. `dropped` has the count of each, if that is to be a column."""
        # The pass for the interval finds what the metrics need too, so it goes first.
        interval = {}
        if self.level is not None:
            found = auc_interval(sums.auc, sums.spread(), self.level, self.method)
            interval = dict(zip(_INTERVAL_COLUMNS, (found.low, found.high, found.se), strict=True))
        columns = {"rows": sums.rows, "positives": sums.positives, "negatives": sums.negatives}
        columns |= {metric.name: metric.value(sums) for metric in self.metrics}
        columns |= interval
        if dropped is not None:
            columns["dropped"] = dropped
        return columns


def reserved_names(columns: dict[str, Array]) -> set[str]:
    """What a key column may not be called. It has the same name with an interval as without."""
    return {*columns, *_INTERVAL_COLUMNS}


class MeanTerms(NamedTuple):
    """What each group adds to a mean. Both are 0 where its metric is undefined."""

    weighted_values: Array
    weights: Array


def mean_terms(sums: Sums, metric: Metric, weight: MeanWeight) -> MeanTerms:
    choose("weight", weight, *get_args(MeanWeight.__value__))
    values = metric.value(sums)
    if weight == "equal":
        weights = np.ones(len(values))
    elif weight == "positives":
        weights = 1.0 * sums.positives
    else:
        weights = 1.0 * sums.positives + sums.negatives
    weights[np.isnan(values)] = 0
    weighted_values = np.zeros(len(values))
    np.multiply(values, weights, out=weighted_values, where=weights > 0)  # An infinite loss times no weight is NaN.
    return MeanTerms(weighted_values, weights)
