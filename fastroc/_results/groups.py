"""Results by group."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from math import inf, nan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._base.checks import whole_number
from .._base.display import MOST_ROWS, html_table
from .._base.text import key_text
from .._base.types import Array, IntervalMethod
from .._engine.ordered import OrderedRows
from .._engine.store import ungroup
from .._engine.threads import slices
from .._rows.dropped import Dropped
from .._rows.keys import GroupIndex
from .._stats.basis import Basis, Origin
from .._stats.metrics import find_metric
from .._stats.sums import Sums, SumTable
from .by_key import ByKey, GroupKeys
from .evaluation import Evaluation
from .group_table import ROWS_AT_ONCE, Figures, MeanWeight, mean_terms, reserved_names
from .with_rows import ResultWithRows

if TYPE_CHECKING:
    import pyarrow as pa

Pool = Callable[[Basis], SumTable]
"""Gives the table of all the rows of some groups as one group."""

_POOLED_CLASSES = (
    "the micro average has no interval here, because the scores of one row are not independent: take each class's "
    "own, or pass the flattened labels and scores to compare or bootstrap, with cluster= the row that each came from"
)


class LeftOut(NamedTuple):
    """How many groups are not in the mean AUC, by the first reason that applies."""

    keyless: int
    empty: int
    one_class: int


def pool_of(rows: OrderedRows) -> Pool:
    return partial(_pooled, rows)


def _pooled(rows: OrderedRows, basis: Basis) -> SumTable:
    return SumTable(rows.regrouped(ungroup), basis, range(1))


def is_group(table: SumTable, dropped: Dropped) -> Array:
    """For each position, whether it has rows. One whose rows were all dropped is a group too."""
    sums = Sums(table, slice(None))
    found: Array = (sums.positives > 0) | (sums.negatives > 0)
    for tally in dropped.tallies:
        found[tally.groups[tally.counts > 0]] = True
    return found


class Groups(ResultWithRows, ByKey[Evaluation]):
    """A mapping of key to `Evaluation`, in the order of the keys. A key of several columns is a tuple.

    The missing key is None. `metric`, `mean` and `to_arrow` work on all groups at once, and make no object for each.
    """

    def __init__(
        self, table: SumTable, index: GroupIndex, dropped: Dropped, pool: Pool, *, are_classes: bool = False
    ) -> None:
        """Classes differ from other groups: they keep their order, may have no rows, and share rows with each other."""
        self._table = table
        self._index = index
        self._dropped = dropped
        self._pool: Pool | None = pool
        self._are_classes = are_classes
        self._origin = table.basis.origin or Origin(object())

    def close(self) -> None:
        super().close()
        self._pool = None
        if "overall" in vars(self):
            self.overall.close()

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the key columns."""
        return self._index.names

    @cached_property
    def overall(self) -> Evaluation:
        """All rows together. For `evaluate_classes`, the micro average."""
        self._table.check_open()
        assert self._pool is not None
        dependence = _POOLED_CLASSES if self._are_classes else None
        return Evaluation(self._pool(self._table.basis._replace(dependence=dependence, origin=self._origin)))

    @property
    def skipped(self) -> int:
        """How many groups lack a class, or have no rows left, and so have no AUC."""
        return len(self) - int(np.count_nonzero(~np.isnan(self._all.auc)))

    @property
    def left_out(self) -> LeftOut:
        """How many groups the mean AUC leaves out, for each reason."""
        keyless = self._keys.is_group & self._keys.keyless
        keyed = self._keys.is_group & ~self._keys.keyless
        empty = keyed & (self._all.rows == 0)
        one_class = keyed & ~empty & np.isnan(self._all.auc)
        return LeftOut(*(int(np.count_nonzero(reason)) for reason in (keyless, empty, one_class)))

    @property
    def dropped_without_group(self) -> int:
        """How many dropped rows are in no group, because they came in a saved state of format version 1."""
        if self._are_classes:
            return 0
        return self.dropped - sum(int(tally.counts.sum()) for tally in self._dropped.tallies)

    def metric(self, name: str) -> Array:
        """A metric of `list_metrics` for each group, in the order of the keys."""
        values: Array = find_metric(name).value(Sums(self._table, self._keys.order))
        return values

    def mean(self, metric: str = "auc", weight: MeanWeight = "equal") -> float:
        """A metric's mean over the groups where it is defined. With `weight="rows"` the AUC's is the GAUC.

        Rows without a key are not one user or one day, so a group that lacks a key is left out.
        "rows" and "positives" weigh each group by its sum of weights, if rows have weights.
        """
        entry = find_metric(metric)
        total = total_weight = 0.0
        for positions in slices(len(self._table.groups), ROWS_AT_ONCE):
            terms = mean_terms(Sums(self._table, positions), entry, weight)
            counts = self._keys.is_group[positions] & ~self._keys.keyless[positions]
            total += terms.weighted_values[counts].sum()
            total_weight += terms.weights[counts].sum()
        return float(total / total_weight) if total_weight else nan

    def to_arrow(
        self, *, metrics: Sequence[str] = (), level: float | None = None, method: IntervalMethod = "score"
    ) -> pa.Table:
        """A row for each group: its key, `rows`, `positives`, `negatives`, `auc` and `average_precision`.

        Where rows could be dropped, the last column is `dropped`.

        Args:
            metrics: names from `list_metrics`, each of which adds a column.
            level, method: as for `Evaluation.auc_interval`. A level adds `auc_low`, `auc_high` and `auc_se`.
        """
        return self._rows_at(self._keys.order, Figures.of(metrics, level, method))

    def iter_arrow(
        self, *, metrics: Sequence[str] = (), level: float | None = None, method: IntervalMethod = "score"
    ) -> Iterator[pa.Table]:
        """The table of `to_arrow` in consecutive stretches, for when there are millions of groups."""
        figures = Figures.of(metrics, level, method)
        return (self._rows_at(self._keys.order[rows], figures) for rows in slices(len(self), ROWS_AT_ONCE))

    def largest(
        self,
        count: int = 20,
        *,
        metrics: Sequence[str] = (),
        level: float | None = None,
        method: IntervalMethod = "score",
    ) -> pa.Table:
        """The rows of `to_arrow` for the groups with the most rows, largest first."""
        count = whole_number("count", count, 0, inf)
        order = self._keys.order
        largest = order[:0]
        for stretch in slices(len(order), ROWS_AT_ONCE):
            candidates = np.concatenate([largest, order[stretch]])
            largest = candidates[np.argsort(-Sums(self._table, candidates).rows, kind="stable")[:count]]
        return self._rows_at(largest, Figures.of(metrics, level, method))

    def _rows_at(self, positions: Array, figures: Figures) -> pa.Table:
        from .._base.arrow import to_table

        dropped = self._dropped_by_position[positions] if self._table.basis.shows_dropped else None
        columns = figures.columns(Sums(self._table, positions), dropped)
        return to_table(self._keys.columns(positions, reserved_names(columns)) | columns)

    @property
    def _all(self) -> Sums:
        return Sums(self._table, slice(None))

    @cached_property
    def _keys(self) -> GroupKeys:
        if self._are_classes:
            return GroupKeys.of_classes(self._index)
        return GroupKeys(self._index, is_group(self._table, self._dropped))

    @cached_property
    def _dropped_by_position(self) -> Array:
        return self._dropped.by_group(len(self._table.groups))

    def _result_at(self, position: int) -> Evaluation:
        dropped = int(self._dropped_by_position[position]) if self._dropped.tallies else 0
        origin = self._origin if self._are_classes else Origin(self._origin.call, position)
        basis = self._table.basis._replace(dropped=dropped, origin=origin)
        return Evaluation(self._table.narrowed(range(position, position + 1), basis))

    def __repr__(self) -> str:
        if self._table.is_closed:
            return "Groups(closed=True)"
        figures = f"groups={len(self)}, skipped={self.skipped}, mean_auc={self.mean():.6g}"
        if not self.exact:
            figures += ", approximate=True"
        return f"Groups(by={list(self.names)}, {figures})"

    def _repr_html_(self) -> str:
        table = self.largest(MOST_ROWS)
        key_count = len(self.names)
        rows = [
            [*map(key_text, row[:key_count]), *row[key_count:]]
            for row in zip(*(column.to_pylist() for column in table.columns), strict=True)
        ]
        more = f": the {MOST_ROWS} largest" if len(self) > MOST_ROWS else ""
        return html_table(f"{self!r}{more}", table.column_names, rows)
