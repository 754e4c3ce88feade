"""The report's tables of models, pairs and groups, as rows of text.

They are classes and not dicts, in which a template would take a member such as `clear` for the dict's method.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from .._present.wording import DASH, bounded, count_text, figure, name_text, p_text
from .._results.comparison import Comparison
from .._results.groups import Groups, LeftOut
from .models import Model


@dataclass
class Estimate:
    value: str
    ends: str
    span: tuple[float, float, float]
    """The low bound, the estimate and the high bound."""
    bar: list[float] | None = None
    """The same in percent of an axis, if there is one to draw."""

    @classmethod
    def of(cls, estimate: float, low: float, high: float, joint: str = DASH) -> "Estimate":
        return cls(*bounded(estimate, low, high, joint), (low, estimate, high))


@dataclass
class ModelRow:
    name: str
    auc: Estimate
    average_precision: str
    ks: str


@dataclass
class PairRow:
    a: str
    b: str
    difference: Estimate
    p: str
    p_adjusted: str
    crosses: bool
    curves: str


@dataclass
class GroupRow:
    name: str
    auc: Estimate
    average_precision: str
    rows: str
    positives: str
    dropped: str


@dataclass
class GroupTable:
    model: str
    by: str
    rows: list[GroupRow]
    count: int
    means: tuple[str, str] | None
    """Of the AUC, equally and by rows, if any group is in them."""
    left_out: LeftOut
    dropped: int


def forest(estimates: Iterable[Estimate]) -> tuple[str, str]:
    """Give each estimate its `bar`, on an axis that holds them all. Return the ends of that axis."""
    defined = [estimate for estimate in estimates if not np.isnan(estimate.span[1])]
    spans = np.array([estimate.span for estimate in defined] or [(0.0, 0.5, 1.0)])
    step = 10 ** np.floor(np.log10((np.nanmax(spans) - np.nanmin(spans)) / 2 or 0.1))
    low, high = step * np.floor(np.nanmin(spans) / step), min(step * (np.floor(np.nanmax(spans) / step) + 1), 1)
    low = min(low, high - step)
    for estimate in defined:
        span = np.nan_to_num(estimate.span, nan=estimate.span[1])
        estimate.bar = np.round(100 * (span - low) / (high - low), 1).tolist()
    return f"{low:.9g}", f"{high:.9g}"


def model_row(model: Model) -> ModelRow:
    result, auc = model.result, Estimate.of(model.auc.estimate, model.auc.low, model.auc.high)
    return ModelRow(model.name, auc, figure(result.average_precision), figure(result.ks))


def pair_rows(comparison: Comparison, models: list[Model]) -> list[PairRow]:
    """Each model minus each that ranks below it."""
    rows = []
    for a, b in combinations(models, 2):
        gap, crosses = comparison.pair(a.key, b.key), comparison.crosses(a.key, b.key)
        curves = "cross" if crosses else "are equal" if gap.dominant is None else "first is never lower"
        assert gap.p_adjusted is not None
        difference = Estimate.of(gap.estimate, gap.low, gap.high, " to ")
        rows.append(PairRow(a.name, b.name, difference, p_text(gap.p), p_text(gap.p_adjusted), crosses, curves))
    return rows


def group_table(name: str, groups: Groups, top: int, level: float | None, method: str) -> GroupTable:
    """The largest groups, and the means over all of them."""
    table = groups.largest(top, level=None if groups._basis.no_interval else level, method=method)
    rows = []
    for row in table.to_pylist():
        key = tuple(row.pop(column) for column in table.column_names[: len(groups.names)])
        auc = Estimate.of(row["auc"], row.get("auc_low", np.nan), row.get("auc_high", np.nan))
        counts = (count_text(row.get(column, 0)) for column in ("rows", "positives", "dropped"))
        rows.append(GroupRow(name_text(key), auc, figure(row["average_precision"]), *counts))
    equal, by_rows = (groups.mean("auc", weight) for weight in ("equal", "rows"))
    means = None if np.isnan(equal) else (figure(equal), figure(by_rows))
    return GroupTable(name, name_text(groups.names), rows, len(groups), means, groups._left_out, groups.dropped)
