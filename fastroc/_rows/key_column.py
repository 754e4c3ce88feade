"""The keys of one column: which kind they are held as, and their ids."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from .._base.types import Array
from .._engine import sizes
from .._engine.ids import Ids, TextIds
from .._engine.threads import each_slice, shared_lock
from .._readers.categories import number_texts
from .._readers.column import Column, either, mixed_zones
from ..errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

MISSING_ID = 0
"""The id of the missing key."""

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
    if ranges and is_unused and (dense := dense_range(values)):
        known.reserve(dense.start, len(dense))
    each_slice(assign, len(ids), threads)
    return ids


def _bits(keys: Array) -> Array:
    return np.require(keys, np.int64, ["C", "A"]).view(np.uint64)


def dense_range(values: Array) -> range | None:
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
class KeyColumn:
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

    def fork(self) -> KeyColumn:
        return KeyColumn(self.known, self.use_ranges, self.kind, self.zone, self.untyped, self.has_negative)

    def number(self, column: Column, threads: int | None) -> Array:
        """The id of each row's key. New keys get new ids."""
        if column.categories is not None:
            id_of_category = self.number(replace(column.categories, untyped=column.untyped), threads)
            ids = _look_up(id_of_category, column.values, threads)
        else:
            column = _as_keys(column)
            if not len(column) or (column.missing is not None and column.missing.all()):
                return np.full(len(column), MISSING_ID, np.uint32)  # Such a column must not set the kind.
            column = self._admit(column)
            if isinstance(self.known, TextIds):
                ids = number_texts(column, self.known, threads)
            else:
                ids = number_values(column.values, self.known, threads, self.use_ranges)
        if column.missing is not None:
            ids[column.missing] = MISSING_ID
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
            is_missing = is_missing_id(len(values))
            if self.kind == "int64" and not self.has_negative:
                is_missing |= values < 0  # No row has these, and they would stop a merge with uint64 keys.
            return to_arrow(values, is_missing, self.zone)
        offsets, data = self.known.texts
        binary = text_array(offsets, data, is_missing_id(len(offsets) - 1))
        try:
            return binary.cast(pa.large_string())
        except pa.ArrowInvalid:  # They are not UTF-8.
            return binary


def _look_up(table: Array, positions: Array, threads: int | None) -> Array:
    """`table[positions]`, on threads. A missing row's position is arbitrary, so it may be out of range."""
    values = np.empty(len(positions), table.dtype)
    each_slice(lambda part: table.take(positions[part], out=values[part], mode="clip"), len(values), threads)
    return values


def is_missing_id(id_count: int) -> Array:
    """For each id of a column, whether it is that of the missing key."""
    mask = np.zeros(id_count, bool)
    mask[MISSING_ID] = True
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
