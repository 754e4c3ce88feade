"""Counting the cells of a confusion matrix, for all rows and for each group.

Which class a label means is known only at the end, so rows are counted by how their two labels are spelt.
"""

import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.memory import show_size
from .._base.types import Array
from .._engine import sizes
from .._engine.check_kernels import count_pairs
from .._engine.ids import Ids
from .._engine.threads import each, each_slice, slices
from .._options import Options
from .._readers.categories import MOST_CLASSES, too_many
from .._rows.classes import Coded
from .._rows.key_column import number_values
from .._rows.read import CheckedRows, Sink
from .._rows.spellings import Spelling, refuse_scores
from ..errors import InputError

_FEW_CELLS = 1024
_LANES = 4
"""Few cells are counted in several copies, so that equal rows do not wait for each other."""
_ROWS_A_CELL = 16
"""A thread's task has at least so many, or adding up the tasks' matrices would take longer than counting."""
_ALWAYS_AFFORDABLE = 1 << 20
"""Counts of up to this many bytes are made whatever the memory limit."""
_CLASS_BITS = (MOST_CLASSES - 1).bit_length()
_CLASS_MASK = (1 << _CLASS_BITS) - 1


def count_cells(actual: Coded, predicted: Coded, weights: Array | None, threads: int | None) -> Array:
    """The count, or the sum of weights, for each pair of codes."""
    shape = len(actual.classes), len(predicted.classes)
    cell_count = shape[0] * shape[1]
    lanes = _LANES if cell_count <= _FEW_CELLS else 1

    def count(rows: slice) -> Array:
        a, b = actual.codes[rows], predicted.codes[rows]
        if weights is None and a.dtype == b.dtype == bool:
            return _count_booleans(a, b)
        counts = np.zeros((lanes, *shape), np.int64 if weights is None else np.float64)
        of_rows = None if weights is None else weights[rows]
        count_pairs(a, b, of_rows, actual.least, predicted.least, np.empty(sizes.TILE, np.uint32), counts)
        total: Array = counts[0] if lanes == 1 else counts.sum(axis=0)
        return total

    row_count = len(actual.codes)
    rows_a_task = max(sizes.SLICE, _ROWS_A_CELL * cell_count)
    if row_count <= rows_a_task:
        return count(slice(0, row_count))
    return np.asarray(sum(each(count, slices(row_count, rows_a_task), threads)))


def _count_booleans(actual: Array, predicted: Array) -> Array:
    tp = np.count_nonzero(actual & predicted)
    fn = np.count_nonzero(actual) - tp
    fp = np.count_nonzero(predicted) - tp
    return np.array([[len(actual) - tp - fn - fp, fp], [fn, tp]])


class Cells(NamedTuple):
    """The cells of many groups' matrices that have rows. Each member has an element for each cell."""

    groups: Array
    actual: Array
    predicted: Array
    counts: Array
    """With a row for each layer. See `MatrixSink`."""

    def summed(self) -> Cells:
        """With each cell once, in the order of group, actual class and predicted class."""
        distinct, positions = np.unique(_packed(self.groups, self.actual, self.predicted), return_inverse=True)
        counts = np.zeros((len(self.counts), len(distinct)), self.counts.dtype)
        for sums, of_layer in zip(counts, self.counts, strict=True):
            np.add.at(sums, positions, of_layer)
        return _unpacked(distinct, counts)


def _packed(groups: Array, actual: Array, predicted: Array) -> Array:
    """Each cell as one integer."""
    cells = groups.astype(np.int64)
    for classes in actual, predicted:
        cells <<= _CLASS_BITS
        cells |= classes
    return cells


def _unpacked(cells: Array, counts: Array) -> Cells:
    return Cells(cells >> 2 * _CLASS_BITS, (cells >> _CLASS_BITS) & _CLASS_MASK, cells & _CLASS_MASK, counts)


class MatrixSink(Sink):
    """Counts each spelling of the labels against each spelling of the predictions.

    Counts have layers. The first has counts or weights, and under sampling weights a second has squared weights.
    """

    def __init__(self, options: Options, weighted: bool, has_listed_classes: bool) -> None:
        self.names: list[str] = []
        """Of the two columns."""
        self.spellings: tuple[dict[Spelling, int], ...] = {}, {}
        """For each of the two columns, the position of each spelling in the counts."""
        self.rows = 0
        self._options = options
        self._most_rows = sizes.batch_rows(options, 8 * options.thread_count)
        self._has_listed_classes = has_listed_classes
        self._layers = 2 if weighted and options.weight_kind == "sampling" else 1
        self._counts: Array = np.zeros((self._layers, 0, 0), np.float64 if weighted else np.int64)
        self._cell_ids = Ids()
        self._cell_counts: Array = np.zeros((self._layers, 0), self._counts.dtype)
        """By the id of a cell of a group. Most cells of most groups are empty, and have none."""
        self._lock = threading.Lock()

    def most_rows(self, scores_a_row: int) -> int:
        return self._most_rows

    def add(self, rows: CheckedRows, threads: int | None) -> None:
        actual, predicted = rows.classes
        if not self._has_listed_classes:
            for coded in rows.classes:
                refuse_scores(coded.name, coded.classes)
        self._check_size(len(actual.classes), len(predicted.classes))
        layers = [rows.weights]
        if rows.weights is not None and self._layers == 2:
            layers.append(rows.weights * rows.weights)
        counts = [count_cells(actual, predicted, weights, threads) for weights in layers]
        has_rows: list[Any] = [counts[0].any(axis=other_axis).tolist() for other_axis in (1, 0)]
        with self._lock:
            self.names = [actual.name, predicted.name]
            self.rows += len(actual.codes)
            positions: list[Array] = list(map(_positions_of_codes, rows.classes, has_rows, self.spellings, strict=True))
            actual_positions, predicted_positions = positions
            self._grow()
            for total, of_batch in zip(self._counts, counts, strict=True):
                _add_to_matrix(total, actual_positions, predicted_positions, of_batch)
        if rows.groups is not None:
            self._add_to_groups(rows.groups, rows.classes, positions, layers, threads)

    def _add_to_groups(
        self,
        groups: Array,
        classes: Sequence[Coded],
        positions: Sequence[Array],
        layers: Sequence[Array | None],
        threads: int | None,
    ) -> None:
        def add(rows: slice) -> None:
            actual, predicted = (
                by_code[np.subtract(coded.codes[rows], coded.least, dtype=np.intp, casting="unsafe")]
                for coded, by_code in zip(classes, positions, strict=True)
            )
            ids = number_values(_packed(groups[rows], actual, predicted), self._cell_ids, threads=1)
            with self._lock:
                self._grow_cells()
                for totals, weights in zip(self._cell_counts, layers, strict=True):
                    _add_at(totals, ids, None if weights is None else weights[rows])

        each_slice(add, len(groups), threads)

    def _check_size(self, height: int, width: int) -> None:
        if max(height, width) > MOST_CLASSES:
            raise too_many("the data", max(height, width))
        size = self._counts.itemsize * self._layers * height * width
        if size > max(self._options.limit // 3, _ALWAYS_AFFORDABLE):
            raise InputError(
                f"a matrix of {height:,} by {width:,} classes needs {show_size(size)}, too much for the memory "
                "limit: pass classes, and not scores or ids, or raise memory_limit"
            )

    def _grow(self) -> None:
        """Make room for every spelling."""
        height, width = map(len, self.spellings)
        _, old_height, old_width = self._counts.shape
        if height > old_height or width > old_width:
            self._check_size(height, width)
            grown = np.zeros((self._layers, height, width), self._counts.dtype)
            grown[:, :old_height, :old_width] = self._counts
            self._counts = grown

    def _grow_cells(self) -> None:
        """Make room for every cell that has an id, and as many again."""
        cell_count = len(self._cell_ids)
        _, room = self._cell_counts.shape
        if cell_count <= room:
            return
        size = self._cell_ids.nbytes + 2 * cell_count * self._layers * self._cell_counts.itemsize
        if size > max(self._options.limit, _ALWAYS_AFFORDABLE):
            raise InputError(
                f"the groups' matrices have over {cell_count:,} cells with rows, too many for the memory limit of "
                f"{show_size(self._options.limit)}: use fewer groups, or raise memory_limit= (--memory-limit)"
            )
        self._cell_counts = np.pad(self._cell_counts, [(0, 0), (0, 2 * cell_count - room)])

    def matrix(self, class_count: int, actual: list[int], predicted: list[int]) -> Array:
        """The layers of the matrix of all rows, given the class of each spelling of the two columns."""
        if actual == predicted == list(range(class_count)):
            return self._counts
        self._check_size(class_count, class_count)
        matrix = np.zeros((self._layers, class_count, class_count), self._counts.dtype)
        for by_class, by_spelling in zip(matrix, self._counts, strict=True):
            _add_to_matrix(by_class, np.array(actual), np.array(predicted), by_spelling)
        return matrix

    def cells(self, actual: list[int], predicted: list[int]) -> Cells:
        """The cells of the groups' matrices, given the same. A cell may come more than once."""
        ids = slice(1, len(self._cell_ids))  # Id 0 is never given to a value.
        cells = _unpacked(self._cell_ids.values[ids].view(np.int64), self._cell_counts[:, ids])
        return cells._replace(actual=np.array(actual)[cells.actual], predicted=np.array(predicted)[cells.predicted])


def _positions_of_codes(coded: Coded, has_rows: list[bool], spellings: dict[Spelling, int]) -> Array:
    """For each code, the position of its spelling, which is added if it is new. One without rows may go anywhere."""
    positions = [
        spellings.setdefault(Spelling(label, coded.untyped), len(spellings)) if is_used else 0
        for label, is_used in zip(coded.classes, has_rows, strict=True)
    ]
    return np.array(positions)


def _add_to_matrix(matrix: Array, rows: Array, columns: Array, counts: Array) -> None:
    """Add `counts[i, j]` to `matrix[rows[i], columns[j]]`."""
    np.add.at(matrix, (rows[:, None], columns), counts)


def _add_at(totals: Array, ids: Array, weights: Array | None) -> None:
    if len(totals) <= len(ids):  # This is faster, and a sum of sums rounds less.
        totals += np.bincount(ids, weights, len(totals))
    else:
        np.add.at(totals, ids, 1 if weights is None else weights)
