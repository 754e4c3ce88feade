"""Iterators and readers, which give their rows once. A second call would silently evaluate what the first left.

So every such source is remembered for as long as it lives, with whether it was read to its end.
"""

import sys
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import InputError

if TYPE_CHECKING:
    import pyarrow as pa


MAKE_ANEW = "A reader or iterator gives its rows once, so make it anew before you try again"

_HASHED_ROWS = 1000
_OUR_REFERENCES = 2
"""What `sys.getrefcount` counts for a source that its owner has dropped: `_Use.kept_alive`, and its own argument."""


@dataclass
class _Use:
    """The latest reading of one source."""

    watcher: weakref.ref[object] | None = None
    """Removes this record when the source dies."""
    kept_alive: object = None
    """The source itself, if it allows no weak reference, as `map` and its like do not."""
    finished: bool = False
    start_hash: int | None = None
    """A hash of its first rows, for `from_start`."""


_uses: dict[int, _Use] = {}
"""By the id of the source. An entry goes before its id can be another object's."""
_thread = threading.local()


def begun() -> int:
    """How many sources that give their rows once this thread has begun to read."""
    return getattr(_thread, "begun", 0)


def items_of[T](iterable: Iterable[T], name: str) -> Iterator[T]:
    """The items of a list, an iterator, or an object that hands out one iterator again and again."""
    if isinstance(iterable, list | tuple):
        return iter(iterable)
    iterator = iter(iterable)
    if iterator is iterable or hasattr(iterable, "__next__"):
        return once(iterable, _remaining(iterator), name)
    return _guarded(iterator, _remaining(iterator), name)


def _remaining[T](iterator: Iterator[T]) -> Iterator[T]:
    """An iterator's items, taken by `next` alone. A `for` loop calls `iter`, which would start some iterators again."""
    while True:
        try:
            item = next(iterator)
        except StopIteration:
            return
        yield item


def once[T](source: object, items: Iterable[T], name: str) -> Iterator[T]:
    """The items of a source that cannot start again. It counts in `begun`, so that an error can add `MAKE_ANEW`."""
    if id(source) not in _uses:
        _thread.begun = begun() + 1
    return _guarded(source, items, name)


def _guarded[T](source: object, items: Iterable[T], name: str) -> Iterator[T]:
    """The items of a source, unless an earlier call stopped within it, or took them all and it has no new ones."""
    earlier = _uses.get(id(source))
    if earlier is not None and not earlier.finished:
        raise _partly_read(name)
    use = _begin(source)
    is_empty = True
    for item in items:
        is_empty = False
        yield item
    use.finished = True
    if earlier is not None and is_empty:
        raise InputError(f"{name} has no rows left, as it was read before: make the reader or iterator anew")


def from_start(source: object, batches: Iterable[pa.RecordBatch], name: str) -> Iterator[pa.RecordBatch]:
    """The batches of a source that may or may not start again.

    If an earlier call stopped within it, it is refused unless its first rows are the ones that that call saw.
    """
    earlier = _uses.get(id(source))
    expected_hash = None if earlier is None or earlier.finished else earlier.start_hash
    use = None
    for batch in batches:
        if use is None and batch.num_rows:
            start_hash = hash(batch.slice(0, _HASHED_ROWS).serialize().to_pybytes())
            if expected_hash is not None and start_hash != expected_hash:
                raise _partly_read(name)
            use = _begin(source)
            use.start_hash = start_hash
        yield batch
    if use is not None:
        use.finished = True
    elif earlier is not None:
        raise _partly_read(name)


def _begin(source: object) -> _Use:
    """Record that a source is being read."""
    _forget_dropped()
    source_id = id(source)
    uses = _uses  # The callback may run at exit, when the module's names are gone.
    try:
        use = _Use(watcher=weakref.ref(source, lambda _: uses.pop(source_id, None)))
    except TypeError:
        use = _Use(kept_alive=source)
    _uses[source_id] = use
    return use


def _forget_dropped() -> None:
    """Let go of the sources that nothing but their records keeps alive."""
    for source_id, use in _uses.copy().items():
        if use.watcher is None and sys.getrefcount(use.kept_alive) <= _OUR_REFERENCES:
            _uses.pop(source_id, None)


def _partly_read(name: str) -> InputError:
    return InputError(
        f"{name} was partly read by an earlier call, and the rows taken then are gone from it: "
        "make the reader or iterator anew"
    )
