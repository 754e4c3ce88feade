"""Group keys as dense ids, and back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from .._base.types import Array
from .._engine import sizes
from .._engine.block import changes
from .._engine.ids import Ids, TextIds
from .._engine.threads import each_slice, shared_lock
from .._readers.categories import number_texts
from .._readers.column import Column, either, mixed_zones
from ..errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

_MISSING_ID = 0
"""The id of the missing key."""

_ID_BITS = 32
"""Two ids fit one 64-bit value, which is then numbered like any key."""
_ID_MASK = (1 << _ID_BITS) - 1

_SAMPLE_SIZE = 4096
"""About so many values are looked at to guess the range of a column."""
_LEAST_ROWS_PER_ID = 4
"""A range gets ids only if it has this many rows for each, so that unused ids cost little."""
_FARTHEST_RANGE = 2**62
"""A range that starts nearer to 0 than this cannot overflow int64."""

_LARGEST_EXACT_FLOAT = 2**53
"""Past this, a float may be the rounding of several integers."""

_kind_lock = shared_lock()
"""Held while a column's kind is compared or changed."""


def number_values(values: Array, known: Ids, threads: int | None, ranges: bool = False) -> Array:
    """Each value's id. With `ranges`, dense integers get ids for their whole range, used or not, which is faster."""
    ids = np.empty(len(values), np.uint32)

    def assign(part: slice) -> None:
        known.assign(_bits(values[part]), ids[part])

    is_unused = len(known) == 1  # It always has the missing key.
    if ranges and is_unused and (dense := _dense_range(values)):
        known.reserve(dense.start, len(dense))
    each_slice(assign, len(ids), threads)
    return ids


def _bits(keys: Array) -> Array:
    return np.require(keys, np.int64, ["C", "A"]).view(np.uint64)


def _dense_range(values: Array) -> range | None:
    """The range that a sample of many integers covers, if they are dense in it."""
    if len(values) <= sizes.SLICE or values.dtype.kind not in "iu":
        return None
    sample = values[:: len(values) // _SAMPLE_SIZE + 1]
    least = int(sample.min())
    size = int(sample.max()) - least + 1
    if size >= len(values) // _LEAST_ROWS_PER_ID or abs(least) >= _FARTHEST_RANGE:
        return None
    margin = size // 128  # The sample may have missed the extremes.
    return range(least - margin, least + size + margin)


@dataclass(slots=True, eq=False)
class _KeyColumn:
    """The keys of one column, and their ids."""

    known: Ids | TextIds
    use_ranges: bool
    """Whether ids may be given to a whole range of integers. See `number_values`."""
    kind: str = ""
    """The word "text", or the name of a NumPy type. It is empty until a key is seen."""
    zone: str = ""
    """The time zone, if the keys are times that have one."""
    untyped: bool = False
    """Whether every key came from a text file or a folder's name, where "7" may be a number."""
    has_negative: bool = False
    """Whether a key is a negative integer. `known` cannot tell, as it also holds keys that no row has."""

    def fork(self) -> _KeyColumn:
        return _KeyColumn(self.known, self.use_ranges, self.kind, self.zone, self.untyped, self.has_negative)

    def number(self, column: Column, threads: int | None) -> Array:
        """The id of each row's key. New keys get new ids."""
        if column.categories is not None:
            id_of_category = self.number(replace(column.categories, untyped=column.untyped), threads)
            ids = _look_up(id_of_category, column.values, threads)
        else:
            column = _as_keys(column)
            if not len(column) or (column.missing is not None and column.missing.all()):
                return np.full(len(column), _MISSING_ID, np.uint32)  # Such a column must not set the kind.
            column = self._admit(column)
            if isinstance(self.known, TextIds):
                ids = number_texts(column, self.known, threads)
            else:
                ids = number_values(column.values, self.known, threads, self.use_ranges)
        if column.missing is not None:
            ids[column.missing] = _MISSING_ID
        return ids

    def bits(self, column: Column) -> tuple[Array, Array | None]:
        """Each row's key as 64 bits, without numbering it, and which rows lack one. The keys must not be text."""
        column = _as_keys(column.without_categories())
        if column.missing is not None and column.missing.all():
            return np.zeros(len(column), np.uint64), column.missing
        column = self._admit(column)
        has_gaps = column.missing is not None and column.missing.any()
        return _bits(column.values), column.missing if has_gaps else None

    def _admit(self, column: Column) -> Column:
        with _kind_lock:
            column = self._reconcile(column)
            if self.kind == "int64" and not self.has_negative:
                self.has_negative = _has_negative(column)
        return column

    def _reconcile(self, column: Column) -> Column:
        """Convert a column to the kind of the keys so far, which the first column sets. Refuse it if it cannot be."""
        kind = _kind_of(column)
        if not self.kind:
            self.kind = kind
            self.zone = column.unit
            self.untyped = column.untyped
            self.known = TextIds() if kind == "text" else Ids()
        both_are_times = kind.startswith("datetime") and self.kind.startswith("datetime")
        if both_are_times and bool(column.unit) != bool(self.zone):
            raise mixed_zones(column.name)
        if kind == self.kind:
            self.untyped &= column.untyped
            return column
        kinds = {kind, self.kind}
        converted = None
        if kinds == {"int64", "uint64"}:
            converted = self._make_unsigned(column)
        elif kinds == {"datetime64[ns]", "datetime64[us]"}:
            converted = _in_time_unit(column, self.kind)
        elif kinds == {"int64", "text"} and (self.untyped or column.untyped):
            converted = _swap_text_and_integers(column)
        if converted is None:
            raise InputError(
                f"{column.name} has {kind} keys, where other rows have {self.kind} keys: cast them to one type"
            )
        return converted

    def _make_unsigned(self, column: Column) -> Column | None:
        """Let signed and unsigned keys meet as uint64, whose bits are the same. None if a signed key is negative."""
        if self.has_negative or _has_negative(column):
            return None
        self.kind = "uint64"
        return column

    def may_spell_numbers(self) -> bool:
        """Whether the keys are untyped text with more in it than digits and signs, as "7.0" and "NA" have."""
        if not self.untyped or not isinstance(self.known, TextIds):
            return False
        offsets, data = self.known.texts
        all_texts = data[: offsets[-1]].tobytes()
        return bool(all_texts.strip(b"-0123456789"))

    def keys(self) -> pa.Array:
        """The key of each id."""
        import pyarrow as pa

        from .._base.arrow import text_array, to_arrow

        if not self.kind:
            return pa.nulls(1)
        if isinstance(self.known, Ids):
            bits = self.known.values
            values = bits.astype(bool) if self.kind == "bool" else bits.view(self.kind)
            is_missing = _is_missing_id(len(values))
            if self.kind == "int64" and not self.has_negative:
                is_missing |= values < 0  # No row has these, and they would stop a merge with uint64 keys.
            return to_arrow(values, is_missing, self.zone)
        offsets, data = self.known.texts
        binary = text_array(offsets, data, _is_missing_id(len(offsets) - 1))
        try:
            return binary.cast(pa.large_string())
        except pa.ArrowInvalid:  # They are not UTF-8.
            return binary


def _look_up(table: Array, positions: Array, threads: int | None) -> Array:
    """`table[positions]`, on threads. A missing row's position is arbitrary, so it may be out of range."""
    values = np.empty(len(positions), table.dtype)
    each_slice(lambda part: table.take(positions[part], out=values[part], mode="clip"), len(values), threads)
    return values


def _is_missing_id(id_count: int) -> Array:
    """For each id of a column, whether it is that of the missing key."""
    mask = np.zeros(id_count, bool)
    mask[_MISSING_ID] = True
    return mask


def _kind_of(column: Column) -> str:
    """What a column's keys are held as. Integers of any width are int64, unless one is too large for that."""
    if column.is_text:
        return "text"
    values: Array = column.values
    if values.dtype == np.uint64 and values.max() >= 2**63:
        return "uint64"
    return "int64" if values.dtype.kind in "iu" else values.dtype.name


def _has_negative(column: Column) -> bool:
    """Whether a column of integers has a negative one. What lies under a missing key does not count."""
    values: Array = column.values
    if values.dtype.kind == "u" or values.min() >= 0:
        return False
    return column.missing is None or bool((values[~column.missing] < 0).any())


def _in_time_unit(column: Column, kind: str) -> Column | None:
    """Times in another unit, or None if that would change any."""
    times = column.values.astype(kind)
    unchanged = times.astype(column.values.dtype) == column.values
    if (unchanged | column.missing).all():
        return replace(column, values=times)
    return None


def _swap_text_and_integers(column: Column) -> Column | None:
    """Integers as text, or text as integers. None if some text is not a whole number."""
    from .._base.arrow import to_arrow
    from .._readers.arrow import from_arrow
    from .whole_keys import as_whole_numbers

    keys = as_whole_numbers(column.values) if column.is_text else to_arrow(column.values).cast("large_string")
    if keys is None:
        return None
    swapped = from_arrow(keys, column.name)
    return replace(swapped, missing=either(column.missing, swapped.missing))


def _as_keys(column: Column) -> Column:
    """A column as text, integers, booleans, days, microseconds or nanoseconds. Anything else is refused."""
    if column.is_text:
        return column
    values: Array = column.values
    letter = values.dtype.kind
    if values.ndim == 1 and letter in "biu" and not column.decimals:
        return column
    if values.ndim == 1 and letter == "M":
        times = values.astype(f"datetime64[{_key_unit(values)}]")
        return replace(column, values=times, missing=either(column.missing, np.isnat(values)))
    if values.ndim == 1 and letter == "f":  # pandas holds integers as floats when some are missing.
        missing = either(column.missing, np.isnan(values))
        assert missing is not None
        floats = np.where(missing, 0, values).astype(np.float64)
        if ((floats == np.floor(floats)) & (np.abs(floats) <= _LARGEST_EXACT_FLOAT)).all():
            return replace(column, values=floats.astype(np.int64), missing=missing)
    if letter in "US" or (letter == "O" and all(isinstance(key, str | None) for key in values)):
        from .._base.arrow import from_strings

        return replace(column, values=from_strings([key or "" for key in column.objects()]))
    raise InputError(
        f"{column.name} cannot be a group key, which is an integer, a text or a date: cast it to one of those"
    )


def _key_unit(times: Array) -> str:
    """The unit in which dates or times are held as keys."""
    unit, _ = np.datetime_data(times.dtype)
    if unit in ("Y", "M", "W", "D"):
        return "D"
    return "ns" if unit == "ns" else "us"


class GroupIndex:
    """An id for each combination of keys. It only grows, so ids stay good; some of them may have no rows.

    With one column, a group's id is its key's. Each further column is joined on in turn: the id so far and that
    column's id make a pair, and the pairs are numbered.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self.names = tuple(names)
        self._columns = [_KeyColumn(Ids(), use_ranges=len(names) == 1) for _ in names]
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
        if sample.ndim > 1 or sample.dtype.kind not in "iufM" or _dense_range(column.values):
            return False
        if column.missing is not None and column.missing.all():
            return False
        if np.count_nonzero(changes(np.sort(sample))) <= sizes.FEW_GROUPS:
            return False
        self._columns[0].bits(column)  # This sets the kind, before another thread's batch of text could.
        return True

    def key_bits(self, columns: Sequence[Column]) -> tuple[Array, Array | None]:
        """See `_KeyColumn.bits`. The index must have one column."""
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
            key_ids[key_ids >= len(column.known)] = _MISSING_ID
        return by_column

    def keyless(self) -> Array:
        """For each id, whether it lacks a key in any column."""
        if not self._pairs:
            return _is_missing_id(len(self))
        return np.asarray(np.any([key_ids == _MISSING_ID for key_ids in self._key_ids()], axis=0))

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
