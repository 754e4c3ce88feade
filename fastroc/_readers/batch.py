"""What a reader is asked for, and what it hands to the gate."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Request:
    """The columns to read, by the caller's names, and how to read text files."""

    numbers: tuple[str, ...]
    """Scores and weights."""
    categories: tuple[str, ...]
    """Labels, classes and group keys. A name may be in both tuples."""
    encoding: str = "utf-8"
    header: bool = True
    """Without a header, the names are positions counted from 1."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.categories + self.numbers))


@dataclass(frozen=True)
class Batch:
    """Some rows of the requested columns, not yet checked."""

    columns: Mapping[str, Any]
    """Arrow arrays or other array-likes, by the requested names."""
    place: Callable[[int], str]
    """Where a row of this batch is, such as "line 5 of a.csv". It is called only for a message, so it may be slow."""
    untyped: frozenset[str] = frozenset()
    """Columns whose text was never given a type, as in CSV: "1.0" may mean 1, and "Yes" may mean "yes"."""
    whole: bool = False
    """Whether these are all the rows of the source."""
    borrowed: bool = False
    """Whether the arrays may be the caller's, who may change them later."""


Part = Callable[[], Iterator[Batch]]
"""A stretch of a source that one thread can read on its own, while other threads read other parts."""
