"""Numbers as people write them: missing values, decimal commas, and integers that float64 would merge."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from ..._base.text import shown
from ...errors import InputError

Refusal = Callable[[int, str], InputError]
"""Makes the error for a row of a column, given what is wrong with its value."""

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "null", "NULL", "None", r"\N")
_MISSING = "|".join(cell.replace("\\", r"\\") for cell in MISSING) + "|[+-]nan"
_NUMBER = r"[+-]?(?:(?:[0-9]+(?:[{0}][0-9]*)?|[{0}][0-9]+)(?:e[+-]?[0-9]+)?|inf|infinity)"
NUMBER_LIKE = re.compile(f"{_NUMBER.format('.,')}|{_MISSING}", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[.,'\s\u2019][0-9]{2,3})*[.,'\s\u2019][0-9]{3}(?:[.,][0-9]+)?")
_INTEGER = r"([+-]?[0-9]{%s})(?:\.0*)?"
_MARKS = {".": "point", ",": "comma"}


def usual_mark(separator: bytes) -> str:
    """Semicolons separate cells where the comma is taken."""
    return "," if separator == b";" else "."


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark of the first cell that proves one. "1,234" proves none, as it may be a thousand and more."""
    for cell in cells:
        for mark in _MARKS:
            if mark in cell and NUMBER_LIKE.fullmatch(cell) and not _GROUPED.fullmatch(cell):
                return mark
    return None


def may_merge(floats: Any, source: bytearray) -> bool:
    """Whether a float64 array reaches the magnitudes at which two integers of its source can share a float."""
    if not len(floats):
        return False
    values = np.frombuffer(floats.buffers()[1], np.float64, len(floats), 8 * floats.offset)
    if not (np.fmax.reduce(values) >= 2.0**53 or np.fmin.reduce(values) <= -(2.0**53)):
        return False
    # An integer that overflowed to infinity has over 300 digits, so it fills one of these windows.
    windows = np.frombuffer(source, np.uint8, len(source) // 128 * 128).reshape(-1, 128)
    return bool((np.abs(values[np.isfinite(values)]) >= 2.0**53).any() or (windows - ord("0") < 10).all(1).any())


def exact_numbers(values: Sequence[float | None], refuse: Refusal) -> Any:
    """Python numbers as an array of a type that holds every one of them exactly."""
    present = [value for value in values if value is not None]
    if present and all(isinstance(value, int) for value in present):
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= min(present) and max(present) <= np.iinfo(dtype).max:
                return pa.array(values, pa.from_numpy_dtype(dtype))
    for row, value in enumerate(values):
        if isinstance(value, int) and (value.bit_length() > 1023 or float(value) != value):
            raise refuse(
                row,
                "would have to be rounded, as neither float64 nor a 64-bit integer holds all of this column: "
                "rescale or rank the values",
            )
    return pa.array([None if value is None else float(value) for value in values], pa.float64())


def parse_numbers(text: Any, mark: str | None, separator: bytes, refuse: Refusal) -> Any:
    """Trimmed cells as numbers: the slow way, for a block that PyArrow's CSV reader could not convert."""
    import pyarrow.compute as pc

    def matches(pattern: str) -> Any:
        return pc.match_substring_regex(text, f"^(?:{pattern})$", ignore_case=True)

    text = pc.if_else(matches(_MISSING), pa.nulls(len(text), text.type), text)
    proved = mark or decimal_mark(text.drop_null().to_pylist())
    mark = proved or usual_mark(separator)
    if not proved and mark == "," and pc.all(pc.match_substring(text, ".")).as_py():
        mark = "."  # Whole numbers with thousands points would hardly all be above 999.
    if len(bad := pc.indices_nonzero(pc.invert(matches(_NUMBER.format(mark))))):
        row = bad[0].as_py()
        raise refuse(row, _fault(text[row].as_py(), mark))
    text = pc.replace_substring(text, ",", ".")
    if not pc.any(matches(_INTEGER % "16,")).as_py():
        return text.cast(pa.float64())
    integer = re.compile(_INTEGER % "1,4000")  # Python refuses to convert much longer ones.
    cells = text.to_pylist()
    values = [cell and (int(match[1]) if (match := integer.fullmatch(cell)) else float(cell)) for cell in cells]
    return exact_numbers(values, refuse)


def _fault(cell: str, mark: str) -> str:
    if _GROUPED.fullmatch(cell):
        return (
            f"may have a thousands separator: save the numbers without one, and with a decimal {_MARKS[mark]} "
            f"({shown(mark)})"
        )
    if NUMBER_LIKE.fullmatch(cell):
        return f"has another decimal mark than the file's other numbers: write them all with a {_MARKS[mark]}"
    return "is not a number: correct it, or empty the cell and pass missing='drop' (--missing drop)"
