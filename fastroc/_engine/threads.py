"""Threads, made anew for each call: a pool would hang in a forked child."""

import math
import os
import threading
from collections.abc import Callable, Iterable, Sized

from .._base.cores import thread_count
from . import sizes
from .scratch import release_scratch

_task = threading.local()


class _Cancelled(Exception):
    pass


def checkpoint() -> None:
    """End a long task early if its result is no longer wanted."""
    if getattr(_task, "unwanted", bool)():
        raise _Cancelled


def each[T, R](function: Callable[[T], R], items: Iterable[T], threads: int | None) -> list[R]:
    """`[function(item) for item in items]` on threads, the caller's among them. The earliest item's error is raised."""
    count = min(thread_count(threads), len(items)) if isinstance(items, Sized) else thread_count(threads)
    if count <= 1:
        return [function(item) for item in items]
    queue, lock = iter(items), threading.Lock()
    results: dict[int, R] = {}
    errors: dict[float, BaseException] = {}
    taken = 0
    busy = [threading.Lock() for _ in range(count)]

    def work(running: threading.Lock) -> None:
        nonlocal taken
        index = 0
        outer = getattr(_task, "unwanted", bool)
        _task.unwanted = lambda: min(list(errors), default=math.inf) < index
        try:
            while not errors:
                with lock:
                    index, taken = taken, taken + 1
                    try:
                        item = next(queue)
                    except StopIteration:
                        return
                with running:
                    checkpoint()
                    results[index] = function(item)
                del item
        except BaseException as error:
            errors[index if isinstance(error, Exception) else -1] = error
        finally:
            _task.unwanted = outer

    workers = [threading.Thread(target=work, args=[running], daemon=True) for running in busy[1:]]
    try:
        for worker in workers:
            worker.start()
        work(busy[0])
        for worker in workers:
            if -1 not in errors:
                worker.join()
    except BaseException as error:  # Ctrl-C while waiting.
        errors[-1] = error
    release_scratch()
    if errors:
        # After Ctrl-C a worker may wait on a pipe for ever. It will start nothing, so only tasks under way are awaited.
        for running in busy[1:]:
            with running:
                pass
        raise errors[min(errors)]
    return [results[index] for index in range(len(results))]


def slices(rows: int, size: int) -> list[slice]:
    """Near-equal slices of at most `size` rows. There is always one."""
    count = max(1, -(-rows // size))
    return [slice(rows * part // count, rows * (part + 1) // count) for part in range(count)]


def each_slice[R](function: Callable[[slice], R], rows: int, threads: int | None) -> list[R]:
    """Apply a function to slices that cover the rows, on threads if there are enough."""
    if rows <= sizes.SLICE:
        return [function(slice(0, rows))]
    return each(function, slices(rows, sizes.SLICE), threads)


def shared_lock() -> threading.Lock:
    """A lock for a whole module. A fork waits for it, so that no child finds it held."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
