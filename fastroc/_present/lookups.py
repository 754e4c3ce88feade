"""Picks from results, and from the tables of metrics and rates, what a front end shows.

The tables are read at each call, so a metric that was added after import is shown too.
`fastroc --help` imports this module, so each function imports the library when it runs.
"""

from __future__ import annotations

from math import nan
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

if TYPE_CHECKING:
    import pyarrow as pa

    from .. import Evaluation, GroupMatrices, Groups, Interval, Metric
    from .._base.types import IntervalMethod

AUC = "auc"
"""The one metric that has an interval, and so the one that front ends treat apart."""


def metrics_shown_in(output: Literal["tables", "report"]) -> list[Metric]:
    """The metrics that appear unasked in an output, in the order of the table."""
    from .. import list_metrics

    return [metric for metric in list_metrics().values() if output in metric.shown_in]


def count_names() -> list[str]:
    """The names of the four outcomes of a `Confusion`."""
    from .. import list_rates

    return [rate.name for rate in list_rates().values() if rate.is_count]


def overall(result: Evaluation | Groups) -> Evaluation:
    """All the rows of a result together, whether or not they are grouped."""
    from .. import Groups

    return result.overall if isinstance(result, Groups) else result


def has_both_classes(result: Evaluation) -> bool:
    return bool(result.positives and result.negatives)


def auc_of(result: Evaluation, level: float, method: IntervalMethod = "score") -> Interval:
    """The AUC with its interval, or with the bounds that binning leaves, or with NaN where there are neither.

    It gives no warning if a class is absent.
    """
    from .. import Interval

    defined = has_both_classes(result)
    auc = result.auc if defined else nan
    if not result.exact:
        low, high = result.auc_bounds
        return Interval(auc, low, high, se=nan, level=1.0, method="bounds")
    if defined and result.has_interval:
        return result.auc_interval(level, method)
    return Interval(auc, low=nan, high=nan, se=nan, level=level, method="none")


def level_for(groups: Groups, level: float | None) -> float | None:
    """The `level` to ask of a table of groups: None if they can have no interval."""
    return level if groups.has_interval else None


class GroupFigures(NamedTuple):
    """One row of a table of groups."""

    key: tuple[Any, ...]
    """A value for each `by` column."""
    figures: dict[str, Any]


def group_figures(key_count: int, table: pa.Table) -> list[GroupFigures]:
    """Split each row of a small table of groups into its key, whose columns come first, and its figures."""
    key_columns = table.column_names[:key_count]
    rows = []
    for figures in table.to_pylist():
        key = tuple(figures.pop(column) for column in key_columns)
        rows.append(GroupFigures(key, figures))
    return rows


def largest_rows(summary: pa.Table, size: str, most: int) -> pa.Table:
    """The rows of a `summary()` that have the most in the column `size`, largest first."""
    return summary.sort_by([(size, "descending")]).slice(0, most)


def largest(groups: Groups | GroupMatrices, most: int) -> dict[Any, Any]:
    """The results of all groups in the order of their keys if they are few, or else of the `most` largest."""
    from .. import Groups

    if len(groups) <= most:
        return dict(groups.items())
    table = groups.largest(most) if isinstance(groups, Groups) else largest_rows(groups.summary(), "total", most)
    keys = [row.key for row in group_figures(len(groups.names), table)]
    return {key if len(key) > 1 else key[0]: groups[key] for key in keys}
