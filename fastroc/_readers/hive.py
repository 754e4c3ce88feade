"""Hive keys: the columns that are written in the names of folders, as in `day=2/a.parquet`."""

import posixpath
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

Keys = Mapping[str, Any]
"""The value of each key. It is text or None, unless an Arrow dataset has given it a type."""

_NULL = "__HIVE_DEFAULT_PARTITION__"


@lru_cache(4096)
def hive_keys(folder: str) -> Keys:
    """The keys in a path's `key=value` names. Callers share the result, and must not change it."""
    keys = {}
    for name in folder.split("/"):
        key, equals_sign, text = name.partition("=")
        if equals_sign:
            keys[unquote(key)] = None if text == _NULL else unquote(text)
    return keys


class Route(NamedTuple):
    """One of the paths that lead to a file."""

    name: str
    """The path as messages show it."""
    real_path: str
    """The path without links."""
    keys: Keys


def agreed_keys(routes: Iterable[Route]) -> tuple[Keys, dict[str, str]]:
    """The hive keys of a file that has several paths, and a message for each key on which they disagree.

    A folder that really holds the file outranks a link's name: with `day=latest -> day=2`, the day is 2.
    """
    claims: dict[str, dict[Any, str]] = {}  # For each key and value, the first path that has them.
    real_claims = set()
    for route in routes:
        real_keys = hive_keys(posixpath.dirname(route.real_path))
        for key, value in route.keys.items():
            claims.setdefault(key, {}).setdefault(value, route.name)
            text = None if value is None else str(value)
            if (key, text) in real_keys.items():
                real_claims.add((key, value))
    agreed = {}
    disputes = {}
    for key, path_by_value in claims.items():
        real_values = [value for value in path_by_value if (key, value) in real_claims]
        value, *rivals = real_values or path_by_value
        agreed[key] = value
        if rivals:
            disputes[key] = (
                f"{path_by_value[value]} and {path_by_value[rivals[0]]} are one file, whose rows count once, but they "
                f"disagree on its {key!r}: leave one path out, or make one a copy if its rows belong to both"
            )
    return agreed, disputes
