"""Many classes in each of many groups. `class_problems.py` says how they are numbered."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._base.types import Array, IntervalMethod
from .._engine.block import Rows
from .._engine.ordered import OrderedRows
from .._engine.pieces import Pieces
from .._engine.store import renumber_groups
from .._engine.threads import slices
from .._rows.dropped import Dropped
from .._rows.keys import GroupIndex
from .._stats.basis import Basis, Origin
from .._stats.class_problems import Problems
from .._stats.ratio import ratio
from .._stats.sums import Sums, SumTable
from .by_key import ByKey, GroupKeys
from .group_table import ROWS_AT_ONCE, Figures, MeanWeight, mean_terms, reserved_names
from .groups import Groups, pool_of
from .with_rows import ResultWithRows

if TYPE_CHECKING:
    import pyarrow as pa


class DroppedByClass(NamedTuple):
    """A multilabel class loses the dropped rows, less those that were `usable` for it."""

    dropped: Dropped
    usable: Mapping[int, Dropped]

    def renumbered(self, ids: Array) -> DroppedByClass:
        usable = {position: of_class.renumbered(ids) for position, of_class in self.usable.items()}
        return DroppedByClass(self.dropped.renumbered(ids), usable)

    def table(self, group_count: int, problem_count: int) -> Array:
        """A row for each group, and a column for each problem."""
        counts = np.broadcast_to(self.dropped.by_group(group_count)[:, None], (group_count, problem_count))
        if self.usable:
            counts = counts.copy()
            for position, of_class in self.usable.items():
                counts[:, position] -= of_class.by_group(group_count)
        return counts


class _Pools:
    """The same rows, sorted again without their classes or without their groups."""

    def __init__(self, rows: OrderedRows, problem_count: int, new_ids: Array | None) -> None:
        """`new_ids` has the id in the result of each group of the rows, if those differ."""
        self.rows = rows
        self._problem_count = problem_count
        self._new_ids = new_ids

    def all_groups(self, basis: Basis) -> SumTable:
        pieces = self.rows.regrouped(partial(_without_groups, self._problem_count))
        return SumTable(pieces, basis, range(self._problem_count))

    def all_classes_of(self, group: int, basis: Basis) -> SumTable:
        only_this = range(group, group + 1)
        return SumTable(self._by_group.of_groups(only_this), basis, only_this)

    @cached_property
    def _by_group(self) -> Pieces:
        return self.rows.regrouped(partial(_without_classes, self._problem_count, self._new_ids))


def _without_groups(problem_count: int, rows: Rows) -> Rows:
    assert rows.groups is not None
    return rows._replace(groups=rows.groups % problem_count)


def _without_classes(problem_count: int, new_ids: Array | None, rows: Rows) -> Rows:
    assert rows.groups is not None
    groups = rows.groups // problem_count
    return rows._replace(groups=groups if new_ids is None else new_ids[groups])


def _problem_ids(groups: Array, problem_count: int) -> Array:
    """The ids of all the problems of some groups, group by group."""
    first_ids = groups.astype(np.uint32) * np.uint32(problem_count)
    return np.asarray(first_ids[:, None] + np.arange(problem_count, dtype=np.uint32)).ravel()


def group_classes(
    rows: OrderedRows,
    basis: Basis,
    groups: GroupIndex,
    problems: Problems,
    problem_keys: GroupIndex,
    dropped: DroppedByClass,
) -> GroupClasses:
    problems.result_bytes(len(groups), basis.options)
    table = SumTable(rows.pieces, basis, range(len(groups) * problems.size))
    new_ids = None
    renumbered = groups.with_whole_numbers(partial(_is_group, table, problems, dropped.dropped))
    if renumbered is not None:
        groups, new_ids = renumbered
        dropped = dropped.renumbered(new_ids)
        pieces = rows.regrouped(partial(renumber_groups, _problem_ids(new_ids, problems.size)))
        table = SumTable(pieces, basis, range(len(groups) * problems.size))
    keys = GroupKeys(groups, _is_group(table, problems, dropped.dropped))
    return GroupClasses(table, keys, problems, problem_keys, dropped, _Pools(rows, problems.size, new_ids))


def _reserved_names(columns: dict[str, Array]) -> set[str]:
    """What a key column may not be called. It has the same name in both tables."""
    return {*reserved_names(columns), "class", "positive", "negative", "positives", "negatives", "skipped"}


def _is_group(table: SumTable, problems: Problems, dropped: Dropped) -> Array:
    rows = problems.rows_by_group(table)
    return np.asarray((rows > 0) | (dropped.by_group(len(rows)) > 0))


class GroupClasses(ResultWithRows, ByKey[Groups]):
    """What `evaluate_classes` gives with `by`: a mapping of each group's key to the `Groups` of its classes.

    Every group has every class. `summary` and `to_arrow` work on all groups at once.
    """

    def __init__(
        self,
        table: SumTable,
        keys: GroupKeys,
        problems: Problems,
        problem_keys: GroupIndex,
        dropped: DroppedByClass,
        pools: _Pools,
    ) -> None:
        self._table = table
        self._group_keys = keys
        self._problems = problems
        self._problem_keys = problem_keys
        self._dropped = dropped.dropped.by_group(len(keys.is_group))
        self._dropped_by_problem = dropped.table(len(keys.is_group), problems.size)
        self._pools: _Pools | None = pools
        self._origin = Origin(object())

    def close(self) -> None:
        super().close()
        self._pools = None
        if "overall" in vars(self):
            self.overall.close()

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the `by` columns."""
        return self._keys.names

    @cached_property
    def overall(self) -> Groups:
        """The classes of all rows together, as without `by`."""
        pools = self._open_pools
        table = pools.all_groups(self._table.basis._replace(origin=self._origin))
        dropped = Dropped.of_counts(self.dropped, self._dropped_by_problem.sum(axis=0))
        return Groups(table, self._problem_keys, dropped, pool_of(pools.rows), are_classes=True)

    def summary(self, *, metrics: Sequence[str] = (), weight: MeanWeight = "equal") -> pa.Table:
        """A row for each group: its key, `rows`, and the mean over its classes of `auc` and `average_precision`.

        `skipped` counts the group's classes that have no AUC. Where rows could be dropped, `dropped` follows.

        Args:
            metrics: names from `list_metrics`, each of which adds a column.
            weight: as for `Groups.mean`. The default gives macro averages.
        """
        from .._base.arrow import to_table

        order = self._keys.order
        sums = Sums(self._table, _problem_ids(order, self._problems.size))

        def by_group(values: Array) -> Array:
            return np.asarray(values.reshape(len(order), -1).sum(axis=1))

        columns = {"rows": self._problems.rows_by_group(self._table)[order]}
        for metric in Figures.of(metrics, None, "score").metrics:
            terms = mean_terms(sums, metric, weight)
            columns[metric.name] = ratio(by_group(terms.weighted_values), by_group(terms.weights))
        columns["skipped"] = by_group(np.isnan(sums.auc))
        if self._table.basis.shows_dropped:
            columns["dropped"] = self._dropped[order]
        return to_table(self._keys.columns(order, _reserved_names(columns)) | columns)

    def to_arrow(
        self, *, metrics: Sequence[str] = (), level: float | None = None, method: IntervalMethod = "score"
    ) -> pa.Table:
        """A row for each group and class: the group's key, and then what `Groups.to_arrow` gives for the class."""
        return self._rows_of(self._keys.order, Figures.of(metrics, level, method))

    def iter_arrow(
        self, *, metrics: Sequence[str] = (), level: float | None = None, method: IntervalMethod = "score"
    ) -> Iterator[pa.Table]:
        """The table of `to_arrow` in consecutive stretches."""
        figures = Figures.of(metrics, level, method)
        groups_at_once = max(ROWS_AT_ONCE // self._problems.size, 1)
        return (self._rows_of(self._keys.order[stretch], figures) for stretch in slices(len(self), groups_at_once))

    def _rows_of(self, groups: Array, figures: Figures) -> pa.Table:
        from .._base.arrow import to_table

        ids = _problem_ids(groups, self._problems.size)
        group_of_row, problem_of_row = np.divmod(ids, self._problems.size)
        dropped = self._dropped_by_problem[groups].ravel() if self._table.basis.shows_dropped else None
        columns = GroupKeys.of_classes(self._problem_keys).columns(problem_of_row, ())
        columns |= figures.columns(Sums(self._table, ids), dropped)
        return to_table(self._keys.columns(group_of_row, _reserved_names(columns)) | columns)

    @property
    def _open_pools(self) -> _Pools:
        self._table.check_open()
        assert self._pools is not None
        return self._pools

    @property
    def _keys(self) -> GroupKeys:
        return self._group_keys

    def _result_at(self, position: int) -> Groups:
        dropped = Dropped.of_counts(int(self._dropped[position]), self._dropped_by_problem[position])
        basis = self._table.basis._replace(dropped=dropped.total, origin=self._origin._replace(group=position))
        first_id = position * self._problems.size
        table = self._table.narrowed(range(first_id, first_id + self._problems.size), basis)
        pool = partial(self._open_pools.all_classes_of, position)
        return Groups(table, self._problem_keys, dropped, pool, are_classes=True)

    def __repr__(self) -> str:
        if self._table.is_closed:
            return "GroupClasses(closed=True)"
        return f"GroupClasses(by={list(self.names)}, groups={len(self)}, classes={self._problems.class_count})"
