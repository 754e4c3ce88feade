"""Reading ahead from a store, where every request waits: many at once, and within a share of the memory limit.

PyArrow's pre-buffering does not serve here. It makes a reader's requests one after another, and only as it decodes.
"""

import weakref
from bisect import bisect_right
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import islice

import pyarrow as pa

from .._engine.threads import slices
from .virtual import virtual_file

REQUESTS_AT_ONCE = 24
"""PyArrow keeps 25 connections to S3."""
GAP_BYTES = 1 << 16
"""A gap up to this size is fetched too, which costs less than another request."""
REQUEST_BYTES = 4 << 20
"""A longer range is fetched by several requests at once."""

_MOST_BYTES_AHEAD = 256 << 20
_SHARE_OF_LIMIT = 1 / 8
_MOST_PARTS_AHEAD = 64
_THREAD_BYTES = 2 * REQUEST_BYTES
"""What a thread may hold of its own part, whatever else is held. The limit allows each thread several times that."""

Fetch = Callable[[Iterable[range]], pa.NativeFile | None]
"""Starts to fetch some ranges of one file's bytes, and gives the file to read them from. None if they do not fit."""


class Downloads:
    """The requests of one reading. Its threads only wait for the store, and none starts until it is needed."""

    def __init__(self, memory_limit: int) -> None:
        self._most_bytes = min(int(memory_limit * _SHARE_OF_LIMIT), _MOST_BYTES_AHEAD)
        self._pool = ThreadPoolExecutor(REQUESTS_AT_ONCE)
        self._fetches = 0
        self._last_size = 0
        self._held: dict[int, int] = {}
        """The bytes of each fetch that is still in use, by its number."""

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def started[T, R](self, function: Callable[[T], R], items: Iterable[T]) -> Iterator[Future[R]]:
        """A call for each item, in order. The next few are always under way."""
        calls = (self._pool.submit(function, item) for item in items)
        under_way = deque(islice(calls, REQUESTS_AT_ONCE))
        while under_way:
            under_way.extend(islice(calls, 1))
            yield under_way.popleft()

    def fetch(self, handle: pa.NativeFile, file_size: int, ranges: Iterable[range]) -> pa.NativeFile | None:
        """With a file, this is a `Fetch`. Call it while making a part, for `ahead` to go on to the next.

        The handle is not asked for its size, since that would move a Python file under the reads that are under way.
        """
        ranges = joined(ranges)
        size = sum(map(len, ranges))
        if size > max(self._free_bytes(), _THREAD_BYTES):
            return None
        pieces = [span[piece] for span in ranges for piece in slices(len(span), REQUEST_BYTES)]
        requests = [self._pool.submit(handle.read_at, len(piece), piece.start) for piece in pieces]
        read_at = partial(_read_at, handle, pieces, lambda index: requests[index].result())
        self._fetches += 1
        self._held[self._fetches] = self._last_size = size
        weakref.finalize(read_at, self._held.pop, self._fetches)
        return virtual_file(file_size, read_at)

    def _free_bytes(self) -> int:
        return self._most_bytes - sum(self._held.copy().values())

    def _has_room(self) -> bool:
        """Whether another fetch like the last would fit."""
        return self._free_bytes() >= self._last_size

    def ahead[T](self, parts: Iterator[T]) -> Iterator[T]:
        """The same parts, made early so that their fetches overlap. An error in making one waits for its turn."""
        made: deque[T] = deque()
        is_fetching = False  # Any other part may hold rows of unknown size, so none is made behind it.
        while True:
            while made and not (is_fetching and self._has_room() and len(made) < _MOST_PARTS_AHEAD):
                yield made.popleft()
            fetches_before = self._fetches
            try:
                made.append(next(parts))
            except Exception as error:
                while made:
                    yield made.popleft()
                if isinstance(error, StopIteration):
                    return
                raise
            is_fetching = self._fetches > fetches_before


def joined(ranges: Iterable[range]) -> list[range]:
    """Ranges of bytes in order, with those that lie close together as one."""
    spans: list[range] = []
    for span in sorted(ranges, key=lambda span: span.start):
        if spans and span.start - spans[-1].stop <= GAP_BYTES:
            spans[-1] = range(spans[-1].start, max(spans[-1].stop, span.stop))
        else:
            spans.append(span)
    return spans


def with_end_fetched(handle: pa.NativeFile, count: int) -> pa.NativeFile:
    """The same file, with its last bytes read now."""
    end = range(handle.size())[-count:]
    contents = [handle.read_at(len(end), end.start)]
    return virtual_file(handle.size(), partial(_read_at, handle, [end], contents.__getitem__))


def _read_at(
    handle: pa.NativeFile, pieces: Sequence[range], content_of: Callable[[int], bytes], count: int, position: int
) -> bytes:
    """Some bytes of a file, from the pieces that were fetched. What they lack is asked of the store."""
    found: list[memoryview] = []
    stop = position + count
    index = bisect_right(pieces, position, key=lambda piece: piece.stop)
    while position < stop and index < len(pieces) and position in pieces[index]:
        start = pieces[index].start
        found.append(memoryview(content_of(index))[position - start : stop - start])
        position += len(found[-1])
        index += 1
    if position < stop:
        found.append(handle.read_at(stop - position, position))
    return b"".join(found)
