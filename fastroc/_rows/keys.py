"""Group keys as dense ids, and back."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._base.types import Array
from .._engine import sizes
from .._engine.ids import Ids, TextIds
from .._engine.threads import each_slice, shared_lock
from .._readers.arrays import number_texts
from .._readers.column import Column, either, mixed_zones
from ..errors import InputError

_lock = shared_lock()


def number_values(values: Array, known: Ids, threads: int | None, ranges: bool = False) -> Array:
    """Each value's id. With `ranges`, dense integers get ids for their whole range, used or not, which is faster."""
    ids = np.empty(len(values), np.uint32)

    def assign(part: slice) -> None:
        known.assign(np.require(values[part], np.int64, ["C", "A"]).view(np.uint64), ids[part])

    if ranges and len(known) == 1 and len(values) > sizes.SLICE and values.dtype.kind in "iu":
        sample = values[:: len(values) // 4096 + 1]
        least, size = int(sample.min()), int(sample.max()) - int(sample.min()) + 1
        if size < len(values) // 4 and abs(least) < 2**62:
            known.reserve(least - size // 128, size + size // 64)
    each_slice(assign, len(ids), threads)
    return ids


class _KeyColumn:
    """The keys of one column. Id 0 is the missing key."""

    def __init__(self, dense: bool) -> None:
        self.dense = dense
        self.kind = ""
        """"text", or a NumPy type. It is empty until a key is seen."""
        self.zone, self.untyped = "", False
        self.known: Ids | TextIds = Ids()

    def number(self, column: Column, threads: int | None) -> Array:
        if column.categories is not None:
            table = self.number(replace(column.categories, untyped=column.untyped), threads)
            ids = np.empty(len(column), np.uint32)
            each_slice(lambda part: table.take(column.values[part], out=ids[part], mode="clip"), len(ids), threads)
        else:
            column = _normal(column)
            if not len(column) or (column.missing is not None and column.missing.all()):
                return np.zeros(len(column), np.uint32)
            with _lock:
                column = self._adapt(column)
            if isinstance(self.known, TextIds):
                ids = number_texts(column, self.known, threads)
            else:
                ids = number_values(column.values, self.known, threads, self.dense)
        if column.missing is not None:
            ids[column.missing] = 0
        return ids

    def _adapt(self, column: Column) -> Column:
        """The column with keys of this one's kind, which the first column sets."""
        kind = "text" if column.is_text else "int64" if column.values.dtype.kind in "iu" else column.values.dtype.name
        if kind == "int64" and column.values.dtype == np.uint64 and column.values.max() >> 63:
            kind = "uint64"
        if not self.kind:
            self.kind, self.zone, self.untyped = kind, column.unit, column.untyped
            self.known = TextIds() if kind == "text" else Ids()
        if kind.startswith("datetime") and self.kind.startswith("datetime") and bool(column.unit) != bool(self.zone):
            raise mixed_zones(column.name)
        if kind == self.kind:
            self.untyped &= column.untyped
            return column
        if {kind, self.kind} == {"int64", "uint64"}:
            assert isinstance(self.known, Ids)
            if (column.values if kind == "int64" else self.known.values.view(np.int64)).min() >= 0:
                self.kind = "uint64"
                return column
        if {kind, self.kind} == {"datetime64[ns]", "datetime64[us]"}:
            moments = column.values.astype(self.kind)
            if ((moments.astype(kind) == column.values) | column.missing).all():
                return replace(column, values=moments)
        if {kind, self.kind} == {"int64", "text"} and (self.untyped or column.untyped):
            from .._base.arrow import to_arrow
            from .._readers.arrow import from_arrow
            from .whole_keys import as_whole_numbers

            same = as_whole_numbers(column.values) if column.is_text else to_arrow(column.values).cast("large_string")
            if same is not None:
                adapted = from_arrow(same, column.name)
                return replace(adapted, missing=either(column.missing, adapted.missing))
        raise InputError(
            f"{column.name} has {kind} keys, where other rows have {self.kind} keys: cast them to one type"
        )

    def may_spell_numbers(self) -> bool:
        """Whether the keys are untyped text with more in it than the digits and signs of plain integers."""
        if not self.untyped or not isinstance(self.known, TextIds):
            return False
        offsets, data = self.known.texts
        return bool(data[: offsets[-1]].tobytes().strip(b"-0123456789"))

    def keys(self) -> Any:
        """The key of each id, as an Arrow array."""
        import pyarrow as pa

        from .._base.arrow import text_array, to_arrow

        if not self.kind:
            return pa.nulls(1)
        if isinstance(self.known, Ids):
            values = self.known.values
            typed = values.astype(bool) if self.kind == "bool" else values.view(self.kind)
            return to_arrow(typed, _only_first(len(values)), self.zone)
        offsets, data = self.known.texts
        raw = text_array(offsets, data, _only_first(len(offsets) - 1))
        try:
            return raw.cast(pa.large_string())
        except pa.ArrowInvalid:
            return raw


def _only_first(size: int) -> Array:
    mask = np.zeros(size, bool)
    mask[0] = True
    return mask


def _normal(column: Column) -> Column:
    """A column of text, integers, booleans, days, or micro- or nanoseconds."""
    if column.is_text:
        return column
    values, letter = column.values, column.values.dtype.kind
    if values.ndim == 1 and letter in "biu" and not column.decimals:
        return column
    if values.ndim == 1 and letter == "M":
        unit = np.datetime_data(values.dtype)[0]
        unit = "D" if unit in "YMWD" else "ns" if unit == "ns" else "us"
        return replace(column, values=values.astype(f"M8[{unit}]"), missing=either(column.missing, np.isnat(values)))
    if values.ndim == 1 and letter == "f":  # As pandas holds integers when some are missing.
        missing = either(column.missing, np.isnan(values))
        values = np.where(missing, 0, values).astype(np.float64)  # type: ignore[arg-type]
        if ((values == np.floor(values)) & (np.abs(values) <= 2**53)).all():
            return replace(column, values=values.astype(np.int64), missing=missing)
    if letter in "US" or (letter == "O" and all(isinstance(key, str | None) for key in values)):
        from .._base.arrow import from_strings

        return replace(column, values=from_strings([key or "" for key in column.objects()]))
    raise InputError(
        f"{column.name} cannot be a group key, which is an integer, a text or a date: cast it to one of those"
    )


class GroupIndex:
    """An id for each combination of keys. It only grows, so ids stay good; some of them may have no rows."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._columns = [_KeyColumn(len(names) == 1) for _ in names]
        self._pairs = [Ids() for _ in names[1:]]

    def __len__(self) -> int:
        return len(self._pairs[-1] if self._pairs else self._columns[0].known)

    @property
    def nbytes(self) -> int:
        return sum(column.known.nbytes for column in self._columns) + sum(pairs.nbytes for pairs in self._pairs)

    @property
    def untyped(self) -> list[bool]:
        return [column.untyped for column in self._columns]

    def number(self, columns: Sequence[Column], threads: int | None) -> Array:
        """Each row's group."""
        ids = self._columns[0].number(columns[0], threads)
        for own, column, pairs in zip(self._columns[1:], columns[1:], self._pairs, strict=True):
            ids = number_values(ids.astype(np.int64) << 32 | own.number(column, threads), pairs, threads)
        return ids

    def key_arrays(self) -> list[Any]:
        """An Arrow array for each column, with the key of each id."""
        if not self._pairs:
            return [self._columns[0].keys()]
        from .._base.arrow import to_arrow

        return [own.keys().take(to_arrow(ids)) for own, ids in zip(self._columns, self._column_ids(), strict=True)]

    def _column_ids(self) -> list[Array]:
        """For each column, its own id in each combination."""
        ids, found = np.arange(len(self)), []
        for pairs in reversed(self._pairs):
            both = pairs.values[ids]
            ids = both >> 32
            found.append(both & 0xFFFFFFFF)
        return [ids, *found[::-1]]

    def keyless(self) -> Array:
        """Whether each id lacks a key, in any column."""
        if not self._pairs:
            return _only_first(len(self))
        return np.asarray(np.any([ids == 0 for ids in self._column_ids()], axis=0))

    def with_whole_numbers(self, used: Callable[[], Array]) -> "tuple[GroupIndex, Array] | None":
        """A new index in which "7" and "7.0" are one key, and the new id of each old one. None if nothing changes.

        That takes a column from text in which every key is a whole number. `used()` says which ids have rows.
        """
        suspects = [i for i, column in enumerate(self._columns) if column.may_spell_numbers()]
        if not suspects:
            return None
        from .._base.arrow import to_arrow
        from .whole_keys import as_whole_numbers

        old = np.flatnonzero(used())
        keys, untyped = [array.take(to_arrow(old)) for array in self.key_arrays()], self.untyped
        for i in suspects:
            numbers = as_whole_numbers(keys[i])
            if numbers is not None and numbers.null_count < len(numbers):
                keys[i], untyped[i] = numbers, False
        if untyped == self.untyped:
            return None
        index, ids = GroupIndex(self.names), np.zeros(len(self), np.uint32)
        ids[old] = index.number(key_columns(keys, self.names, untyped), 1)
        return index, ids

    def renumber(self, other: "GroupIndex", threads: int | None) -> Array:
        """The id here of each of another index's ids."""
        return self.number(key_columns(other.key_arrays(), other.names, other.untyped), threads)


def key_columns(keys: Sequence[Any], names: Sequence[str], untyped: Sequence[bool]) -> list[Column]:
    from .._readers.arrow import from_arrow

    columns = zip(keys, names, untyped, strict=True)
    return [replace(from_arrow(array, f"column {name!r}"), untyped=loose) for array, name, loose in columns]
