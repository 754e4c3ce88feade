"""Iterators and readers, which give their rows once. A second call would silently evaluate what the first left."""

import sys
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from ..errors import InputError

T = TypeVar("T")

MAKE_ANEW = "A reader or iterator gives its rows once, so make it anew before you try again"
_SAMPLE = 1000


@dataclass
class _Use:
    holder: Any
    """A weak reference to the source or, as `map` and its like allow none, a list of the source itself."""
    finished: bool = False
    start: int | None = None
    """A hash of its first rows."""


_uses: dict[int, _Use] = {}
"""By the id of the source. An entry goes before its id can be another object's."""
_thread = threading.local()


def begun() -> int:
    """How many such sources this thread has begun to read."""
    return getattr(_thread, "begun", 0)


def _begin(source: object) -> _Use:
    for key, use in _uses.copy().items():
        if isinstance(use.holder, list) and sys.getrefcount(use.holder[0]) <= 2:  # Ours, and the argument.
            _uses.pop(key, None)
    key, uses = id(source), _uses
    try:
        holder: Any = weakref.ref(source, lambda _: uses.pop(key, None))
    except TypeError:
        holder = [source]
    _uses[key] = use = _Use(holder)
    return use


def _partly_read(name: str) -> InputError:
    return InputError(
        f"{name} was partly read by an earlier call, and the rows taken then are gone from it: "
        "make the reader or iterator anew"
    )


def items_of(iterable: Iterable[T], name: str) -> Iterator[T]:
    """The items of a list, an iterator, or an object that hands out one iterator again and again."""
    if isinstance(iterable, list | tuple):
        return iter(iterable)
    iterator = iter(iterable)
    if iterator is iterable or hasattr(iterable, "__next__"):
        return once(iterable, _rest(iterator), name)
    return _guarded(iterator, _rest(iterator), name)


def _rest(iterator: Iterator[T]) -> Iterator[T]:
    """Asking some iterators for their iterator would start them again."""
    while True:
        try:
            item = next(iterator)
        except StopIteration:
            return
        yield item


def once(source: object, items: Iterable[T], name: str) -> Iterator[T]:
    """`_guarded`, for a source that is known not to start again. An error within it will say so."""
    _thread.begun = begun() + (id(source) not in _uses)
    return _guarded(source, items, name)


def _guarded(source: object, items: Iterable[T], name: str) -> Iterator[T]:
    """The items of a source, unless an earlier call stopped within it, or took them all and it has no new ones."""
    earlier = _uses.get(id(source))
    if earlier is not None and not earlier.finished:
        raise _partly_read(name)
    use, is_empty = _begin(source), True
    for item in items:
        is_empty = False
        yield item
    use.finished = True
    if earlier is not None and is_empty:
        raise InputError(f"{name} has no rows left, as it was read before: make the reader or iterator anew")


def from_start(source: object, batches: Iterable[Any], name: str) -> Iterator[Any]:
    """The Arrow batches of a source that may or may not start again. After a call stopped within it, it must."""
    earlier, use = _uses.get(id(source)), None
    expected = None if earlier is None or earlier.finished else earlier.start
    for batch in batches:
        if use is None and batch.num_rows:
            start = hash(batch.slice(0, _SAMPLE).serialize().to_pybytes())
            if expected not in (None, start):
                raise _partly_read(name)
            use = _begin(source)
            use.start = start
        yield batch
    if use is not None:
        use.finished = True
    elif earlier is not None:
        raise _partly_read(name)
