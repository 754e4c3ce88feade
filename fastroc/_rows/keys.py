"""The groups that one or more columns of keys form, as dense ids, and back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from .._base.types import Array
from .._engine import sizes
from .._engine.block import changes
from .._engine.ids import Ids
from .._readers.column import Column
from .key_column import MISSING_ID, KeyColumn, dense_range, is_missing_id, number_values

if TYPE_CHECKING:
    import pyarrow as pa

_ID_BITS = 32
"""Two ids fit one 64-bit value, which is then numbered like any key."""
_ID_MASK = (1 << _ID_BITS) - 1


class GroupIndex:
    """An id for each combination of keys. It only grows, so ids stay good; some of them may have no rows.

    With one column, a group's id is its key's. Each further column is joined on in turn: the id so far and that
    column's id make a pair, and the pairs are numbered.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._columns = [KeyColumn(Ids(), use_ranges=len(names) == 1) for _ in names]
        self._pairs = [Ids() for _ in names[1:]]
        """For each column after the first, the ids of its pairs."""

    def fork(self) -> GroupIndex:
        """An index with the same ids, whose columns can change what they know of their keys without changing these.

        An update numbers its rows in a fork, so that it leaves this index usable if it fails. No table is copied: ids
        that either index adds may show in the other, where they have no rows.
        """
        fork = GroupIndex.__new__(GroupIndex)  # `__init__` would allocate tables.
        fork.names = self.names
        fork._columns = [column.fork() for column in self._columns]
        fork._pairs = self._pairs
        return fork

    def __len__(self) -> int:
        """The number of ids, with or without rows."""
        return len(self._pairs[-1] if self._pairs else self._columns[0].known)

    @property
    def nbytes(self) -> int:
        return sum(column.known.nbytes for column in self._columns) + sum(pairs.nbytes for pairs in self._pairs)

    @property
    def untyped(self) -> list[bool]:
        """For each column, whether all its keys came from text files or folder names."""
        return [column.untyped for column in self._columns]

    def number(self, columns: Sequence[Column], threads: int | None) -> Array:
        """The id of each row's group. New groups get new ids."""
        ids = self._columns[0].number(columns[0], threads)
        for key_column, column, pairs in zip(self._columns[1:], columns[1:], self._pairs, strict=True):
            packed = (ids.astype(np.int64) << _ID_BITS) | key_column.number(column, threads)
            ids = number_values(packed, pairs, threads)
        return ids

    @property
    def is_unused(self) -> bool:
        return not any(column.kind for column in self._columns)

    def has_many_keys(self, columns: Sequence[Column]) -> bool:
        """Whether a first batch has so many keys that the engine had better number them, a bucket at a time."""
        column = columns[0]
        if len(columns) > 1 or column.is_text or column.categories is not None or len(column) <= sizes.FEW_GROUPS:
            return False
        sample = column.values[:: len(column) // (4 * sizes.FEW_GROUPS) | 1]
        if sample.ndim > 1 or sample.dtype.kind not in "iufM" or dense_range(column.values):
            return False
        if column.missing is not None and column.missing.all():
            return False
        if np.count_nonzero(changes(np.sort(sample))) <= sizes.FEW_GROUPS:
            return False
        self._columns[0].bits(column)  # This sets the kind, before another thread's batch of text could.
        return True

    def key_bits(self, columns: Sequence[Column]) -> tuple[Array, Array | None]:
        """See `KeyColumn.bits`. The index must have one column."""
        return self._columns[0].bits(columns[0])

    def with_keys_first(self, bits: Array) -> tuple[GroupIndex, Array]:
        """An index in which each of some keys has its position for an id, and the id there of each id here.

        The keys are as `key_bits` gave them. The first stands for the missing key.
        """
        index = self.fork()
        index._columns[0].known = Ids.of(bits)
        return index, index.renumber(self, 1)

    def key_arrays(self) -> list[pa.Array]:
        """For each column, the key of each id."""
        if not self._pairs:
            return [self._columns[0].keys()]
        from .._base.arrow import to_arrow

        columns = zip(self._columns, self._key_ids(), strict=True)
        return [column.keys().take(to_arrow(key_ids)) for column, key_ids in columns]

    def _key_ids(self) -> list[Array]:
        """For each of several columns, the id of each group's key in it. This takes the pairs apart, last first."""
        ids = np.arange(len(self))
        by_column: list[Array] = []
        for pairs in reversed(self._pairs):
            packed = pairs.values[ids]
            by_column.insert(0, packed & _ID_MASK)
            ids = packed >> _ID_BITS
        by_column.insert(0, ids)
        # A fork that saw a column's first key has a table of its own for it, but still shares the pairs. Its groups
        # may then name ids that are unknown here. They have no rows here, so any key will do.
        for column, key_ids in zip(self._columns, by_column, strict=True):
            key_ids[key_ids >= len(column.known)] = MISSING_ID
        return by_column

    def keyless(self) -> Array:
        """For each id, whether it lacks a key in any column."""
        if not self._pairs:
            return is_missing_id(len(self))
        return np.asarray(np.any([key_ids == MISSING_ID for key_ids in self._key_ids()], axis=0))

    def with_whole_numbers(self, used: Callable[[], Array]) -> tuple[GroupIndex, Array] | None:
        """A new index in which "7" and "7.0" are one key, and the new id of each old one. None if nothing changes.

        It changes each untyped column in which every key is a whole number. `used()` says which ids have rows: the
        keys of the others do not count.
        """
        suspects = [i for i, column in enumerate(self._columns) if column.may_spell_numbers()]
        if not suspects:
            return None
        from .._base.arrow import to_arrow
        from .whole_keys import as_whole_numbers

        used_ids = np.flatnonzero(used())
        keys = [array.take(to_arrow(used_ids)) for array in self.key_arrays()]
        untyped = self.untyped
        for i in suspects:
            numbers = as_whole_numbers(keys[i])
            if numbers is not None and numbers.null_count < len(numbers):
                keys[i] = numbers
                untyped[i] = False
        if untyped == self.untyped:
            return None
        index = GroupIndex(self.names)
        new_ids = np.zeros(len(self), np.uint32)
        new_ids[used_ids] = index.number(key_columns(keys, self.names, untyped), threads=1)
        return index, new_ids

    def renumber(self, other: GroupIndex, threads: int | None) -> Array:
        """The id here of each of another index's ids. Groups that are new here are added."""
        return self.number(key_columns(other.key_arrays(), other.names, other.untyped), threads)


def key_columns(keys: Sequence[pa.Array], names: Sequence[str], untyped: Sequence[bool]) -> list[Column]:
    """Turn what `GroupIndex.key_arrays` gives back into columns that an index can number."""
    from .._readers.arrow import from_arrow

    columns = []
    for array, name, is_untyped in zip(keys, names, untyped, strict=True):
        columns.append(replace(from_arrow(array, f"column {name!r}"), untyped=is_untyped))
    return columns
