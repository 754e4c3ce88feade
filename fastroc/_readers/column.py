"""One column, whatever it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from itertools import count
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._base.types import Array
from ..errors import InputError


@dataclass(slots=True)
class Column:
    values: Any
    """A NumPy array, or an Arrow array of text. With `categories`, positions among those. Arbitrary where missing."""
    name: str
    """What to call it in a message."""
    missing: Array | None = None
    """Nulls and masks, for each row or for each of its values. NaN is still among the values."""
    categories: "Column | None" = None
    decimals: int = 0
    """Decimal values are integers, times ten to this power."""
    unit: str = ""
    """What the dtype does not say: a timestamp's zone, or "bfloat16"."""
    untyped: bool = False
    """See `Batch.untyped`."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_text(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    def take(self, which: slice | Array) -> "Column":
        """The rows of a slice, or at some positions."""
        if self.is_text and not isinstance(which, slice):
            from .._base.arrow import to_arrow

            values = self.values.cast("large_binary").take(to_arrow(which))
        else:
            values = self.values[which]
        return replace(self, values=values, missing=None if self.missing is None else self.missing[which])

    def element(self, index: int) -> "Column":
        """One of each row's several values."""
        missing = self.missing if self.missing is None or self.missing.ndim == 1 else self.missing[:, index]
        return replace(self, values=self.values[:, index], missing=missing)

    def without_categories(self) -> "Column":
        """The same values, without categories."""
        if self.categories is None:
            return self
        taken = self.categories.take(self.values)
        return replace(taken, name=self.name, missing=either(self.missing, taken.missing), untyped=self.untyped)

    def objects(self) -> list[Any]:
        """Python values, with None for the missing."""
        if self.categories is not None:
            return self.without_categories().objects()
        values = self.values.cast("large_binary").to_pylist() if self.is_text else self.values.tolist()
        if self.is_text or self.values.dtype.kind == "S":
            values = [None if text is None else decoded(text, self.name) for text in values]
        if self.decimals:
            values = [Decimal(f"{value}e-{self.decimals}") for value in values]
        gaps = [False] * len(values) if self.missing is None else self.missing.tolist()
        return [None if gap or value != value else value for value, gap in zip(values, gaps, strict=True)]


def decoded(text: bytes, name: str) -> str:
    try:
        return text.decode()
    except UnicodeDecodeError:
        raise InputError(f"{name} holds bytes that are not UTF-8 text, such as {text[:40]!r}: decode it") from None


def mixed_zones(name: str) -> InputError:
    return InputError(
        f"{name} mixes times that have a zone with times that have none, which could be in any: give them all a zone"
    )


def in_any_column(missing: Array | None) -> Array | None:
    """Which rows have a missing value, from a mask of one or two dimensions."""
    return missing if missing is None or missing.ndim != 2 else np.asarray(missing.any(axis=1))


def either(a: Array | None, b: Array | None) -> Array | None:
    return b if a is None else a if b is None else a | b


def from_objects(objects: Sequence[Any], name: str) -> Column:
    """Python values as a categorical column whose categories have the type that the values share, if any."""
    try:
        positions = dict.fromkeys(objects, 0)
    except TypeError:
        raise InputError(f"{name} must have one number or text a row, and not a list or another container") from None
    positions.update(zip(positions, count()))
    indices = np.fromiter(map(positions.__getitem__, objects), np.int32, len(objects))
    distinct = list(positions)
    del positions
    return Column(indices, name, categories=_typed(list(map(_scalar, distinct)), name))


def _scalar(value: Any) -> Any:
    """A plain Python value, or None for any library's missing one."""
    if type(value) is str:
        return value
    if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if getattr(value, "shape", None) == ():
        value = value.item()
    if isinstance(value, bytes):
        return decoded(value, "a column")
    return None if (value.is_nan() if isinstance(value, Decimal) else value != value) else value


def _typed(values: list[Any], name: str) -> Column:
    gaps = np.array([value is None for value in values], bool)
    types = {type(value) for value in values} - {type(None)}

    def filled(blank: Any) -> list[Any]:
        return [blank if value is None else value for value in values]

    def only(*kinds: type) -> bool:
        return all(issubclass(kind, kinds) for kind in types)

    column = Column(np.fromiter(values, object, len(values)), name, gaps if gaps.any() else None)
    if only(bool):
        column.values = np.array(filled(False), bool)
    elif only(Integral, Decimal):
        _hold_exactly(column, [Decimal(value if isinstance(value, Decimal) else int(value)) for value in filled(0)])
    elif only(Real):
        if all(isinstance(value, float) or (abs(value) < 1e308 and float(value) == value) for value in filled(0)):
            column.values = np.array(filled(0), np.float64)
    elif only(datetime):
        zoned = {value.tzinfo is not None for value in values if value is not None}
        if len(zoned) > 1:
            raise mixed_zones(name)
        aware = True in zoned
        moments = [value and value.astimezone(UTC).replace(tzinfo=None) for value in values] if aware else values
        column.values, column.unit = np.array(moments, "datetime64[us]"), "UTC" if aware else ""
    elif types == {date}:
        column.values = np.array(values, "datetime64[D]")
    return column


def _hold_exactly(column: Column, numbers: list[Decimal]) -> None:
    """Make the column's values 64-bit integers, if that loses nothing."""
    if not all(number.is_finite() and abs(number.adjusted()) < 80 for number in numbers):
        return
    ratios = [number.as_integer_ratio() for number in numbers]
    denominators = {denominator for _, denominator in ratios}
    decimals = next((n for n in range(80) if all(10**n % d == 0 for d in denominators)), None)
    if decimals is not None:
        whole = [numerator * 10**decimals // denominator for numerator, denominator in ratios]
        dtype = np.int64 if min(whole) < 0 or max(whole) < 2**63 else np.uint64
        if np.iinfo(dtype).min <= min(whole) and max(whole) <= np.iinfo(dtype).max:
            column.values, column.decimals = np.array(whole, dtype), decimals
