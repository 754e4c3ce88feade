"""A confusion matrix for each group."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.types import Array
from .._engine.block import changes
from .._rows.dropped import Dropped
from .._rows.keys import GroupIndex
from .._stats.cells import Cells
from .._stats.ratio import ratio
from .by_key import ByKey, GroupKeys
from .matrix import ConfusionMatrix

if TYPE_CHECKING:
    import pyarrow as pa

_RESERVED_NAMES = ("total", "accuracy", "baseline_accuracy", "dropped", "actual", "predicted", "count")
"""What a key column may not be called. It has the same name in both tables."""


class GroupMatrices(ByKey[ConfusionMatrix]):
    """What `confusion_matrix` gives with `by`: a mapping of each group's key to its `ConfusionMatrix`.

    Every matrix has every class, so the matrices line up. `summary` and `to_arrow` work on all groups at once.

    Attributes:
        overall: the matrix of all rows, as without `by`.
        classes: those of every matrix.
        names: of the `by` columns.
        dropped: how many rows `missing="drop"` left out.
    """

    def __init__(
        self,
        overall: ConfusionMatrix,
        index: GroupIndex,
        cells: Cells,
        dropped: Dropped | None,
        why_no_interval: str | None,
    ) -> None:
        """`dropped` is None where no row could be."""
        self.overall = overall
        self.classes = overall.classes
        self.names = index.names
        self.dropped = overall.dropped
        self._shows_dropped = dropped is not None
        self._why_no_interval = why_no_interval

        dropped_rows = dropped or Dropped()
        renumbered = index.with_whole_numbers(partial(_is_group, cells, dropped_rows, len(index)))
        if renumbered is not None:
            index, new_ids = renumbered
            cells = cells._replace(groups=new_ids[cells.groups])
            dropped_rows = dropped_rows.renumbered(new_ids)
        self._cells = cells.summed()
        self._dropped_by_position = dropped_rows.by_group(len(index))
        self._group_keys = GroupKeys(index, _is_group(cells, dropped_rows, len(index)))

    def summary(self) -> pa.Table:
        """A row for each group: its key, `total`, `accuracy` and `baseline_accuracy`.

        `total` is the number of rows, or the sum of their weights. Where rows could be dropped, `dropped` follows.
        """
        from .._base.arrow import to_table

        cells, order = self._cells, self._keys.order
        counts = cells.counts[0]
        class_starts = np.flatnonzero(changes(cells.groups) | changes(cells.actual))
        is_right = cells.actual == cells.predicted

        def by_group(combine: np.ufunc, groups: Array, values: Array) -> Array:
            combined = np.zeros(len(self._keys.is_group), counts.dtype)
            combine.at(combined, groups, values)
            return np.asarray(combined[order])

        total = by_group(np.add, cells.groups, counts)
        right = by_group(np.add, cells.groups[is_right], counts[is_right])
        largest_class = by_group(np.maximum, cells.groups[class_starts], np.add.reduceat(counts, class_starts))
        columns = {"total": total, "accuracy": ratio(right, total), "baseline_accuracy": ratio(largest_class, total)}
        if self._shows_dropped:
            columns["dropped"] = self._dropped_by_position[order]
        return to_table(self._keys.columns(order, _RESERVED_NAMES) | columns)

    def to_arrow(self) -> pa.Table:
        """A row for each cell that is not zero: its group's key, `actual`, `predicted` and `count`."""
        from .._base.arrow import to_arrow, to_table

        cells = self._cells
        rank_of_group = np.zeros(len(self._keys.is_group), np.int64)
        rank_of_group[self._keys.order] = np.arange(len(self))
        in_order = np.argsort(rank_of_group[cells.groups], kind="stable")
        classes = _as_arrow(self.classes)
        columns = {
            "actual": classes.take(to_arrow(cells.actual[in_order])),
            "predicted": classes.take(to_arrow(cells.predicted[in_order])),
            "count": cells.counts[0, in_order],
        }
        return to_table(self._keys.columns(cells.groups[in_order], _RESERVED_NAMES) | columns)

    @property
    def _keys(self) -> GroupKeys:
        return self._group_keys

    def _result_at(self, position: int) -> ConfusionMatrix:
        cells, size = self._cells, len(self.classes)
        of_group = slice(*cells.groups.searchsorted([position, position + 1]))
        layers = np.zeros((len(cells.counts), size, size), cells.counts.dtype)
        layers[:, cells.actual[of_group], cells.predicted[of_group]] = cells.counts[:, of_group]
        counts, *squares = layers
        dropped = int(self._dropped_by_position[position])
        return ConfusionMatrix(self.classes, counts, dropped, squares[0] if squares else self._why_no_interval)

    def __repr__(self) -> str:
        figures = f"groups={len(self)}, classes={len(self.classes)}, accuracy={self.overall.accuracy:.6g}"
        return f"GroupMatrices(by={list(self.names)}, {figures})"


def _is_group(cells: Cells, dropped: Dropped, id_count: int) -> Array:
    """For each id, whether it has rows. One whose rows were all dropped is a group too."""
    is_group: Array = dropped.by_group(id_count) > 0
    is_group[cells.groups] = True
    return is_group


def _as_arrow(classes: list[Any]) -> pa.Array:
    """Classes as numbers or booleans if they all are, and otherwise as text."""
    from .._base.arrow import from_strings, to_arrow

    if all(isinstance(label, int | float) for label in classes):
        numbers = np.array(classes)
        if numbers.dtype != object and numbers.tolist() == classes:
            return to_arrow(numbers)
    return from_strings([str(label) for label in classes])
