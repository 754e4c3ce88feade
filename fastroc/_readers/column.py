"""One column, whatever it came from."""

import cmath
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from .._base.types import Array
from ..errors import InputError

_INEXACT_TYPES = (float, complex, np.inexact)
_SHOWN_BYTES = 40


@dataclass(slots=True)
class Column:
    """The values of some rows, not yet checked, with what NumPy's types cannot say about them."""

    values: Any
    """A NumPy array, or an Arrow array of text. With `categories`, positions among those. Arbitrary where missing."""
    name: str
    """What to call it in a message."""
    missing: Array | None = None
    """Nulls and masks, for each row or for each of its values. NaN is still among the values."""
    categories: Column | None = None
    """The values that the positions in `values` stand for."""
    decimals: int = 0
    """Decimal numbers are held as integers: the last this many digits come after the point."""
    unit: str = ""
    """What the dtype does not say: a timestamp's zone, or "bfloat16"."""
    untyped: bool = False
    """See `Batch.untyped`."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_text(self) -> bool:
        """Whether `values` is an Arrow array of text. Text among the `categories` does not count."""
        return not isinstance(self.values, np.ndarray)

    def take(self, which: slice | Array) -> Column:
        """The rows of a slice, or at some positions."""
        if self.is_text and not isinstance(which, slice):
            from .._base.arrow import to_arrow

            values = self.values.cast("large_binary").take(to_arrow(which))  # Views of strings have no `take`.
        else:
            values = self.values[which]
        missing = None if self.missing is None else self.missing[which]
        return replace(self, values=values, missing=missing)

    def element(self, index: int) -> Column:
        """One of each row's several values."""
        missing = self.missing
        if missing is not None and missing.ndim == 2:
            missing = missing[:, index]
        return replace(self, values=self.values[:, index], missing=missing)

    def without_categories(self) -> Column:
        """A column that holds each row's value itself, and not its position among the categories."""
        if self.categories is None:
            return self
        taken = self.categories.take(self.values)
        return replace(taken, name=self.name, missing=either(self.missing, taken.missing), untyped=self.untyped)

    def objects(self) -> list[Any]:
        """Python values, with None for those that are missing or NaN."""
        if self.categories is not None:
            return self.without_categories().objects()
        values: list[Any] = self.values.cast("large_binary").to_pylist() if self.is_text else self.values.tolist()
        if self.is_text or self.values.dtype.kind == "S":
            values = [None if text is None else decoded(text, self.name) for text in values]
        elif self.decimals:
            values = [Decimal(f"{value}e-{self.decimals}") for value in values]
        elif self.values.dtype.kind in "fcO":
            values = [None if is_nan(value) else value for value in values]
        if self.missing is None:
            return values
        return [None if is_missing else value for value, is_missing in zip(values, self.missing.tolist(), strict=True)]


def is_nan(value: object) -> bool:
    """Whether a Python value of any type is a NaN."""
    if isinstance(value, _INEXACT_TYPES):
        return cmath.isnan(value)
    return isinstance(value, Decimal) and value.is_nan()


def decoded(text: bytes, name: str) -> str:
    """UTF-8 bytes from the column `name` as a string."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        raise InputError(
            f"{name} holds bytes that are not UTF-8 text, such as {text[:_SHOWN_BYTES]!r}: decode it"
        ) from None


def mixed_zones(name: str) -> InputError:
    """The error for a column of times of which only some have a zone."""
    return InputError(
        f"{name} mixes times that have a zone with times that have none, which could be in any: give them all a zone"
    )


def in_any_column(missing: Array | None) -> Array | None:
    """Which rows have a missing value, from a mask of one or two dimensions."""
    if missing is None or missing.ndim != 2:
        return missing
    return np.asarray(missing.any(axis=1))


def either(a: Array | None, b: Array | None) -> Array | None:
    """The union of two masks, where None marks no row."""
    if a is None:
        return b
    if b is None:
        return a
    union: Array = a | b
    return union
