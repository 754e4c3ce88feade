"""Results by group."""

from bisect import bisect_left
from collections.abc import Callable, ItemsView, Iterator, Mapping, Sequence, ValuesView
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._base.checks import choose, whole_number
from .._base.display import MOST_ROWS, html_table
from .._base.lazy import lazy
from .._base.text import key_text
from .._base.types import Array
from .._engine.pieces import Pieces
from .._engine.threads import slices
from .._rows.dropped import Dropped
from .._rows.keys import GroupIndex
from .._stats.intervals import auc_interval
from ..errors import InputError
from .binned import evaluation_of
from .evaluation import Basis, Evaluation, Holding, Origin
from .group_table import METRICS, GroupTable

FIGURES = ("rows", "positives", "negatives", "auc", "average_precision")
_INTERVAL = ("auc_low", "auc_high", "auc_se")
_AT_ONCE = 1 << 18
_POOLED_CLASSES = (
    "the micro average has no interval here, because the scores of one row are not independent: take each class's "
    "own, or pass the flattened labels and scores to compare or bootstrap, with cluster= the row that each came from"
)


class LeftOut(NamedTuple):
    """How many groups are not in the mean AUC, by the first reason that applies."""

    keyless: int
    empty: int
    one_class: int


class Groups(Holding, Mapping[Any, Evaluation]):
    """A mapping of key to `Evaluation`, in the order of the keys. A key of several columns is a tuple.

    The missing key is None. `mean` and `to_arrow` work on all groups at once, and make no object for each.
    """

    def __init__(
        self,
        pieces: Pieces,
        basis: Basis,
        index: GroupIndex,
        pool: Callable[[], Pieces],
        dropped: Dropped,
        listed: bool,
    ) -> None:
        """`pool` gives the same rows without their groups.

        `listed` groups are classes. They keep their order, may have no rows, and share rows with each other.
        """
        self._held, self._basis, self._index, self._size, self._listed = pieces, basis, index, len(index), listed
        self._pool: Callable[[], Pieces] | None = pool
        self._dropped, self._call = dropped, object()

    def close(self) -> None:
        super().close()
        self._pool = None
        if "overall" in vars(self):
            self.overall.close()

    @lazy
    def overall(self) -> Evaluation:
        """All rows together. For `evaluate_classes`, the micro average."""
        assert self._pieces and self._pool
        basis = replace(self._basis, dependence=_POOLED_CLASSES if self._listed else None, origin=Origin(self._call))
        return evaluation_of(self._pool(), basis)

    @lazy
    def _table(self) -> GroupTable:
        return GroupTable(self._pieces, self._basis, self._size)

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the key columns."""
        return self._index.names

    @property
    def dropped(self) -> int:
        """How many rows `missing="drop"` left out. Each group has its own count too."""
        return self._basis.dropped

    @lazy
    def _dropped_by_id(self) -> Array:
        return self._dropped.by_group(self._size)

    @property
    def _dropped_unplaced(self) -> int:
        """How many dropped rows are in no group, because they came in a saved state of version 1."""
        return 0 if self._listed else self.dropped - sum(int(counts.sum()) for _, counts in self._dropped.parts)

    @lazy
    def _keyless(self) -> Array:
        return self._index.keyless()[: self._size]

    @property
    def exact(self) -> bool:
        return self._basis.bins is None

    @property
    def skipped(self) -> int:
        """How many groups lack a class, or have no rows left, and so have no AUC."""
        return len(self) - int(np.count_nonzero(self._table.auc == self._table.auc))

    @property
    def _left_out(self) -> LeftOut:
        table, keyed = self._table, self._shown & ~self._keyless
        reasons = self._shown & self._keyless, keyed & ~table.present, keyed & table.present & np.isnan(table.auc)
        return LeftOut(*(int(np.count_nonzero(reason)) for reason in reasons))

    def mean(self, metric: str = "auc", weight: str = "equal") -> float:
        """A metric's mean over the groups where it is defined. With `weight="rows"` the AUC's is the GAUC.

        Rows without a key are not one user or one day, so a group that lacks a key is left out.
        "rows" and "positives" weigh each group by its sum of weights, if rows have weights.
        """
        choose("metric", metric, *METRICS)
        choose("weight", weight, "equal", "rows", "positives")
        table, sums = self._table, np.zeros(2)
        values = self._metric(metric)
        for part in slices(self._size, _AT_ONCE):
            used = ~np.isnan(values[part]) & ~self._keyless[part]
            weights = used if weight == "equal" else table.positives[part] + (weight == "rows") * table.negatives[part]
            used = used & (weights > 0)  # An infinite loss times no weight would be NaN.
            sums += (values[part][used] * weights[used]).sum(), weights[used].sum()
        return float(sums[0] / sums[1]) if sums[1] else np.nan

    @property
    def left_out(self) -> LeftOut:
        return self._left_out

    @property
    def dropped_without_group(self) -> int:
        return self._dropped_unplaced

    def metric(self, name: str) -> Array:
        """A metric of each group, in the order of the keys."""
        return self._metric(name)[self._order]

    def iter_arrow(
        self, *, metrics: Sequence[str] = (), level: float | None = None, method: str = "score"
    ) -> Iterator[Any]:
        """`to_arrow` in parts. `metrics` adds a column for each that it lacks."""
        from .._base.arrow import to_arrow

        for part in slices(len(self), _AT_ONCE):
            table = self._rows_of(self._order[part], level, method)
            for name in set(metrics) - set(FIGURES):
                table = table.append_column(name, to_arrow(self._metric(name)[self._order[part]]))
            yield table

    def _metric(self, name: str) -> Array:
        return self._table.metric(lambda: self._pieces, name)

    @lazy
    def _keys(self) -> list[Any]:
        """An Arrow array for each key column, by id."""
        from .._base.arrow import to_arrow
        from .._rows.whole_keys import as_integers

        columns = [keys[: self._size] for keys in self._index.key_arrays()]
        for i, untyped in enumerate(self._index.untyped):
            # Keys from text files and folder names are integers if they all look so.
            if untyped and as_integers(columns[i].filter(to_arrow(self._shown))) is not None:
                hidden = to_arrow(np.arange(self._size), ~self._shown)
                columns[i] = as_integers(columns[i].take(hidden))
        return columns

    @property
    def _shown(self) -> Array:
        """Whether each id is a group. One whose rows were all dropped still is."""
        if self._listed:
            return np.arange(self._size) > 0
        return self._table.present | (self._dropped_by_id > 0) if self._dropped.parts else self._table.present

    @lazy
    def _count(self) -> int:
        return int(np.count_nonzero(self._shown))

    @lazy
    def _order(self) -> Array:
        """The ids of the groups, in the order of their keys."""
        if self._listed:
            return np.flatnonzero(self._shown)
        from .._base.arrow import sort_order

        order = sort_order(self._keys)
        return order[self._shown[order]]

    def _keys_of(self, ids: Array) -> list[Any]:
        from .._base.arrow import to_arrow

        columns = [keys.take(to_arrow(ids)).to_pylist() for keys in self._keys]
        return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))

    def _evaluation(self, group: int) -> Evaluation:
        dropped = int(self._dropped_by_id[group]) if self._dropped.parts else 0
        origin = Origin(self._call, None if self._listed else group)
        return evaluation_of(self._pieces.group(group), replace(self._basis, dropped=dropped, origin=origin), group)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Any]:
        for part in slices(len(self), 4096):
            yield from self._keys_of(self._order[part])

    def __getitem__(self, key: Any) -> Evaluation:
        def rank(parts: Any) -> tuple[Any, ...]:
            return tuple((True, 0) if part is None else (False, part) for part in parts)

        def rank_of(group: int) -> tuple[Any, ...]:
            return rank(keys[int(group)].as_py() for keys in self._keys)

        parts = key if isinstance(key, tuple) else (key,)
        wanted = rank(map(_python, parts))
        try:
            at = bisect_left(self._sorted, wanted, key=rank_of)
        except TypeError:
            raise KeyError(key) from None
        if at == len(self) or rank_of(self._sorted[at]) != wanted:
            raise KeyError(key)
        return self._evaluation(int(self._sorted[at]))

    @lazy
    def _sorted(self) -> Any:
        from .._base.arrow import sort_order

        return [group for group in sort_order(self._keys) if group] if self._listed else self._order

    def items(self) -> ItemsView[Any, Evaluation]:
        return _Items(self)

    def values(self) -> ValuesView[Evaluation]:
        return _Values(self)

    def __eq__(self, other: object) -> bool:
        return self is other

    def to_arrow(self, *, level: float | None = None, method: str = "score") -> Any:
        """A row for each group. With a `level`, it also has the AUC's interval: `auc_low`, `auc_high` and `auc_se`.

        Where rows could be dropped, the last column is `dropped`.
        """
        return self._rows_of(self._order, level, method)

    def largest(self, count: int = 20, *, level: float | None = None, method: str = "score") -> Any:
        """The rows of `to_arrow` for the groups with the most rows, largest first."""
        order, table, count = self._order, self._table, whole_number("count", count, 0, np.inf)
        best = order[:0]
        for part in slices(len(order), _AT_ONCE):
            best = np.concatenate([best, order[part]])
            best = best[np.argsort(-table.rows(best), kind="stable")[:count]]
        return self._rows_of(best, level, method)

    def _tables(self, level: float | None = None, method: str = "score") -> Iterator[Any]:
        """`to_arrow` in parts."""
        return (self._rows_of(self._order[part], level, method) for part in slices(len(self), _AT_ONCE))

    def _rows_of(self, ids: Array, level: float | None, method: str) -> Any:
        from .._base.arrow import to_arrow, to_table

        table = self._table
        dropped = {"dropped": self._dropped_by_id[ids]} if self.dropped or self._basis.options.missing == "drop" else {}
        names = (f"{name}_key" if name in (*FIGURES, *_INTERVAL, *dropped) else name for name in self.names)
        columns = {name: keys.take(to_arrow(ids)) for name, keys in zip(names, self._keys, strict=True)}
        figures = table.rows(ids), table.positives[ids], table.negatives[ids], table.auc[ids]
        # The sweep for the interval finds the average precision too, so it goes first.
        interval = {} if level is None else self._interval_columns(ids, level, method)
        columns |= zip(FIGURES, (*figures, self._metric("average_precision")[ids]), strict=True)
        return to_table(columns | interval | dropped)

    def _interval_columns(self, ids: Array, level: float, method: str) -> dict[str, Any]:
        if self._basis.no_interval:
            raise InputError(self._basis.no_interval)
        interval = auc_interval(self._table.auc[ids], self._table.spread(lambda: self._pieces, ids), level, method)
        return dict(zip(_INTERVAL, (interval.low, interval.high, interval.se), strict=True))

    def __repr__(self) -> str:
        if self._held is None:
            return "Groups(closed=True)"
        rough = "" if self.exact else ", approximate=True"
        figures = f"groups={len(self)}, skipped={self.skipped}, mean_auc={self.mean():.6g}"
        return f"Groups(by={list(self.names)}, {figures}{rough})"

    def _repr_html_(self) -> str:
        table, keys = self.largest(MOST_ROWS), len(self.names)
        rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
        caption = repr(self) + (f": the {MOST_ROWS} largest" if len(self) > MOST_ROWS else "")
        return html_table(caption, table.column_names, ([*map(key_text, row[:keys]), *row[keys:]] for row in rows))


def _python(key: Any) -> Any:
    if isinstance(key, np.datetime64) and isinstance(key.item(), int):  # Finer than Python's datetime.
        from .._base.arrow import to_arrow

        return to_arrow(np.array([key], "M8[ns]"))[0].as_py()
    return key.item() if isinstance(key, np.generic) else key


class _Items(ItemsView[Any, Evaluation]):
    _mapping: Groups

    def __iter__(self) -> Iterator[tuple[Any, Evaluation]]:
        return zip(self._mapping, self._mapping.values(), strict=True)


class _Values(ValuesView[Evaluation]):
    """Walks the ids, where the default would search for each key."""

    _mapping: Groups

    def __iter__(self) -> Iterator[Evaluation]:
        return (self._mapping._evaluation(int(group)) for group in self._mapping._order)
