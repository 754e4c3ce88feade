"""Finding the requested columns among those that a source has."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from .._base.text import listed, shown
from ..errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa

THE_DATA = "the data"
"""What messages call a source that is not a file."""

_ELEMENT = re.compile(r"(?P<column>.+)\[(?P<index>\d{1,9})\]")
_MOST_LISTED = 60


def split_element(name: Any) -> tuple[Any, int | None]:
    """`probability[1]` as ("probability", 1). Any other name comes back as it is, with None."""
    match = _ELEMENT.fullmatch(name) if isinstance(name, str) else None
    if match is None:
        return name, None
    return match["column"], int(match["index"])


def find_columns(names: Sequence[Any], available: Sequence[Any], source: str) -> list[Any]:
    """The columns to read, each once: each name, or the list column of which it names an element."""
    available = list(available)
    columns = []
    for name in names:
        column = name
        if column not in available:
            column, _ = split_element(name)
        if column not in available:
            raise _no_column(name, available, source)
        if available.count(column) > 1:
            raise InputError(f"{source} has more than one column {shown(column)}: rename one")
        columns.append(column)
    return list(dict.fromkeys(columns))


def _no_column(name: Any, available: Sequence[Any], source: str) -> InputError:
    similar = get_close_matches(str(name), [str(other) for other in available], n=1)
    hint = f" (did you mean {shown(similar[0])}?)" if similar else ""
    return InputError(f"{source} has no column {shown(name)}{hint}: its columns are {listed(available, _MOST_LISTED)}")


def columns_of(table: pa.Table | pa.RecordBatch, names: Sequence[Any]) -> Mapping[Any, Any]:
    """Some columns of an Arrow table or batch, by name."""
    return {name: table.column(name) for name in names}
