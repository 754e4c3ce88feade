"""Numbers as people write them: missing values, decimal commas, and integers that float64 would merge."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa

from ..._base.text import shown
from ...errors import InputError

Refusal = Callable[[int, str], InputError]
"""Makes the error for a row of a column, given what is wrong with its value."""

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "None", r"\N")
"""The cells that mean that a number is missing."""
_MISSING_PATTERN = "|".join(cell.replace("\\", r"\\") for cell in MISSING) + "|[+-]nan"
_MARK_NAMES = {".": "point", ",": "comma"}


def _number_pattern(marks: str) -> str:
    """A regular expression for a number whose decimal mark is one of `marks`."""
    digits = f"[0-9]+(?:[{marks}][0-9]*)?|[{marks}][0-9]+"
    exponent = "e[+-]?[0-9]+"
    return f"[+-]?(?:(?:{digits})(?:{exponent})?|inf|infinity)"


NUMBER_LIKE = re.compile(f"{_number_pattern('.,')}|{_MISSING_PATTERN}", re.IGNORECASE)
"""A number with either decimal mark, or a missing one."""

_THOUSANDS_MARK = r"[.,'\s\u2019]"
_WITH_THOUSANDS = re.compile(
    rf"""
    [+-]?[1-9][0-9]{{0,2}}
    (?:{_THOUSANDS_MARK}[0-9]{{2,3}})*  # India groups these digits in twos.
    {_THOUSANDS_MARK}[0-9]{{3}}
    (?:[.,][0-9]+)?
    """,
    re.VERBOSE,
)
_INTEGER = re.compile(r"(?P<digits>[+-]?[0-9]{1,4000})(?:\.0*)?")
"""Python refuses to convert integers that are much longer."""
_LONG_INTEGER_PATTERN = r"[+-]?[0-9]{16,}(?:\.0*)?"
"""float64 holds every integer of fewer digits."""

_EXACT_BELOW = 2.0**53
"""From here on, two integers can share a float64."""
_MOST_FLOAT_BITS = 1023
"""An integer of more bits may overflow a float64."""
_WINDOW_BYTES = 128
"""An integer that overflows has over 300 digits, so it fills a window of this size wherever it starts."""


def usual_mark(separator: bytes) -> str:
    """The decimal mark to expect beside a separator. Semicolons separate cells where the comma is taken."""
    return "," if separator == b";" else "."


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first cell that proves one. "1,234" proves none, as it may be a thousand and more."""
    for cell in cells:
        for mark in _MARK_NAMES:
            if mark in cell and NUMBER_LIKE.fullmatch(cell) and not _WITH_THOUSANDS.fullmatch(cell):
                return mark
    return None


def may_merge_integers(floats: pa.DoubleArray, data: bytearray) -> bool:
    """Whether two different integers in `data` may have become the same float when it was parsed."""
    if not len(floats):
        return False
    _, buffer = floats.buffers()
    values = np.frombuffer(buffer, np.float64, count=floats.offset + len(floats))[floats.offset :]
    has_large_values = np.fmax.reduce(values) >= _EXACT_BELOW or np.fmin.reduce(values) <= -_EXACT_BELOW
    if not has_large_values:
        return False
    finite = values[np.isfinite(values)]
    if (np.abs(finite) >= _EXACT_BELOW).any():
        return True
    # The large values are all infinite. They were written so, unless an integer overflowed.
    window_count = len(data) // _WINDOW_BYTES
    windows = np.frombuffer(data, np.uint8, count=window_count * _WINDOW_BYTES).reshape(-1, _WINDOW_BYTES)
    is_digit = windows - ord("0") < 10  # Lower bytes wrap around.
    return bool(is_digit.all(axis=1).any())


def exact_numbers(values: Sequence[float | None], refuse: Refusal) -> pa.Array:
    """Python numbers as an array of a type that holds every one of them exactly."""
    present = [value for value in values if value is not None]
    if present and all(isinstance(value, int) for value in present):
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(present) and max(present) <= np.iinfo(dtype).max:
                return pa.array(values, pa.from_numpy_dtype(dtype))
    for row, value in enumerate(values):
        if isinstance(value, int) and (value.bit_length() > _MOST_FLOAT_BITS or float(value) != value):
            raise refuse(
                row,
                "would have to be rounded, as neither float64 nor a 64-bit integer holds all of this column: "
                "rescale or rank the values",
            )
    return pa.array([None if value is None else float(value) for value in values], pa.float64())


def parse_numbers(text: pa.StringArray, mark: str | None, separator: bytes, refuse: Refusal) -> pa.Array:
    """Trimmed cells as numbers: the slow way, for a chunk that PyArrow's CSV reader could not convert.

    `mark` is the decimal mark, if the file's first rows proved one.
    """
    import pyarrow.compute as pc

    text = pc.if_else(_matches(text, _MISSING_PATTERN), pa.nulls(len(text), text.type), text)
    if mark is None:
        mark = _likely_mark(text, separator)
    bad_rows = pc.indices_nonzero(pc.invert(_matches(text, _number_pattern(mark))))
    if len(bad_rows):
        row = bad_rows[0].as_py()
        raise refuse(row, _fault(text[row].as_py(), mark))
    text = pc.replace_substring(text, ",", ".")
    if not pc.any(_matches(text, _LONG_INTEGER_PATTERN)).as_py():
        return text.cast(pa.float64())
    return exact_numbers([_python_number(cell) for cell in text.to_pylist()], refuse)


def _matches(text: pa.StringArray, pattern: str) -> pa.BooleanArray:
    """Which cells match a regular expression from end to end, in any case."""
    import pyarrow.compute as pc

    return pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True)


def _likely_mark(text: pa.StringArray, separator: bytes) -> str:
    """The decimal mark of some cells: the one that they prove, or else the likelier one."""
    import pyarrow.compute as pc

    if proved := decimal_mark(text.drop_null().to_pylist()):
        return proved
    if pc.all(pc.match_substring(text, ".")).as_py():
        return "."  # Whole numbers with thousands points would hardly all be above 999.
    return usual_mark(separator)


def _python_number(cell: str | None) -> int | float | None:
    """Convert a cell, and keep every digit of an integer."""
    if cell is None:
        return None
    integer = _INTEGER.fullmatch(cell)
    return int(integer["digits"]) if integer else float(cell)


def _fault(cell: str, mark: str) -> str:
    """Say why a cell is not a number with this decimal mark, and what to do about it."""
    if _WITH_THOUSANDS.fullmatch(cell):
        return (
            f"may have a thousands separator: save the numbers without one, and with a decimal {_MARK_NAMES[mark]} "
            f"({shown(mark)})"
        )
    if NUMBER_LIKE.fullmatch(cell):
        return f"has another decimal mark than the file's other numbers: write them all with a {_MARK_NAMES[mark]}"
    return "is not a number: correct it, or empty the cell and pass missing='drop' (--missing drop)"
