"""Finding the requested columns among those that a source has."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from .._base.text import listed, shown
from ..errors import InputError


def split_element(name: Any) -> tuple[Any, int | None]:
    """`probability[1]` as ("probability", 1), and any other name as it is."""
    found = re.fullmatch(r"(.+)\[(\d{1,9})\]", name) if isinstance(name, str) else None
    return (found[1], int(found[2])) if found else (name, None)


def find_columns(names: Sequence[Any], available: Sequence[Any], source: str) -> list[Any]:
    """The columns to read: each name, or the list column of which it names an element."""
    available, found = list(available), []
    for name in names:
        column = name if name in available else split_element(name)[0]
        if column not in available:
            near = get_close_matches(str(name), [str(other) for other in available], 1)
            raise InputError(
                f"{source} has no column {shown(name)}{f' (did you mean {shown(near[0])}?)' if near else ''}: "
                f"its columns are {listed(available, 60)}"
            )
        if available.count(column) > 1:
            raise InputError(f"{source} has more than one column {shown(column)}: rename one")
        found.append(column)
    return list(dict.fromkeys(found))


def columns_of(table: Any, names: Sequence[Any]) -> Mapping[Any, Any]:
    """Some columns of an Arrow table or batch."""
    return {name: table.column(name) for name in names}
