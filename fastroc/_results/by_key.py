"""Results by key: which groups there are, their order, and a mapping that makes each one's result when it is asked for.

A group's position is its row in the arrays of a result. Positions are in no order, and some are not groups at all.
"""

from abc import abstractmethod
from bisect import bisect_left
from collections.abc import Collection, ItemsView, Iterable, Iterator, Mapping, ValuesView
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.types import Array
from .._engine.threads import slices
from .._rows.keys import GroupIndex

if TYPE_CHECKING:
    import pyarrow as pa


_KEYS_AT_ONCE = 4096


class GroupKeys:
    """The keys of a result's groups."""

    def __init__(self, index: GroupIndex, is_group: Array, *, are_classes: bool = False) -> None:
        """`is_group` has a boolean for each position. Classes keep their order, and none of them lacks a key."""
        self.names = index.names
        self.is_group = is_group
        self.count = int(np.count_nonzero(is_group))
        self._index = index
        self._are_classes = are_classes
        first_id = 1 if are_classes else 0  # Id 0 is the missing key.
        self._ids = slice(first_id, first_id + len(is_group))

    @classmethod
    def of_classes(cls, index: GroupIndex) -> GroupKeys:
        return cls(index, np.ones(len(index) - 1, bool), are_classes=True)

    @cached_property
    def keyless(self) -> Array:
        """For each position, whether it lacks a key in any column."""
        return self._index.keyless()[self._ids]

    @cached_property
    def order(self) -> Array:
        """The positions of the groups, in the order in which they are shown."""
        return np.arange(self.count) if self._are_classes else self._sorted

    @cached_property
    def _sorted(self) -> Array:
        from .._base.arrow import sort_order

        order = sort_order(self._arrays)
        return order[self.is_group[order]]

    @cached_property
    def _arrays(self) -> list[pa.Array]:
        """For each key column, the key at each position."""
        from .._base.arrow import to_arrow
        from .._rows.whole_keys import as_integers

        arrays = [keys[self._ids] for keys in self._index.key_arrays()]
        for i, untyped in enumerate(self._index.untyped):
            # Keys from text files and folder names are integers if those of all groups look so.
            if untyped and as_integers(arrays[i].filter(to_arrow(self.is_group))) is not None:
                others_as_nulls = to_arrow(np.arange(len(self.is_group)), ~self.is_group)
                arrays[i] = as_integers(arrays[i].take(others_as_nulls))
        return arrays

    def columns(self, positions: Array, other_columns: Collection[str]) -> dict[str, pa.Array]:
        """The keys at some positions, for a table. A name that the table has already gets `_key` at its end."""
        from .._base.arrow import to_arrow

        taken = {*other_columns}
        columns = {}
        for name, keys in zip(self.names, self._arrays, strict=True):
            while name in taken:
                name += "_key"
            taken.add(name)
            columns[name] = keys.take(to_arrow(positions))
        return columns

    def __iter__(self) -> Iterator[Any]:
        """Each group's key: one value, or a tuple if there are several columns."""
        for stretch in slices(self.count, _KEYS_AT_ONCE):
            columns = [keys.to_pylist() for keys in self.columns(self.order[stretch], ()).values()]
            yield from columns[0] if len(columns) == 1 else zip(*columns, strict=True)

    def position(self, key: Any) -> int:
        """The position of a key's group. Raises KeyError if there is none."""

        def rank_at(position: int) -> tuple[Any, ...]:
            return _rank(keys[int(position)].as_py() for keys in self._arrays)

        values = key if isinstance(key, tuple) else (key,)
        wanted = _rank(map(_as_python, values))
        try:
            found = bisect_left(self._sorted, wanted, key=rank_at)
        except TypeError:  # The key has another type than those here.
            raise KeyError(key) from None
        if found == self.count or rank_at(self._sorted[found]) != wanted:
            raise KeyError(key)
        return int(self._sorted[found])


def _rank(values: Iterable[Any]) -> tuple[Any, ...]:
    """A key as something that sorts as the keys do, with missing values last."""
    return tuple((True, 0) if value is None else (False, value) for value in values)


def _as_python(value: Any) -> Any:
    if isinstance(value, np.datetime64) and isinstance(value.item(), int):  # Finer than Python's datetime.
        from .._base.arrow import to_arrow

        return to_arrow(np.array([value], "M8[ns]"))[0].as_py()
    return value.item() if isinstance(value, np.generic) else value


class ByKey[Result](Mapping[Any, Result]):
    """A mapping of key to result, in the order of the keys. A key of several columns is a tuple."""

    @property
    @abstractmethod
    def _keys(self) -> GroupKeys: ...

    @abstractmethod
    def _result_at(self, position: int) -> Result: ...

    def __len__(self) -> int:
        return self._keys.count

    def __iter__(self) -> Iterator[Any]:
        return iter(self._keys)

    def __getitem__(self, key: Any) -> Result:
        return self._result_at(self._keys.position(key))

    def __contains__(self, key: object) -> bool:
        try:
            self._keys.position(key)
        except KeyError:
            return False
        return True

    def items(self) -> ItemsView[Any, Result]:
        return _Items(self)

    def values(self) -> ValuesView[Result]:
        return _Values(self)

    def __eq__(self, other: object) -> bool:
        return self is other


class _Items[Result](ItemsView[Any, Result]):
    _mapping: ByKey[Result]

    def __iter__(self) -> Iterator[tuple[Any, Result]]:
        return zip(self._mapping, self._mapping.values(), strict=True)


class _Values[Result](ValuesView[Result]):
    """Walks the positions, where the default would search for each key."""

    _mapping: ByKey[Result]

    def __iter__(self) -> Iterator[Result]:
        return (self._mapping._result_at(int(position)) for position in self._mapping._keys.order)
