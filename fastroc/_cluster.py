"""Dask: workers read and sort their own parts, exchange ranges of keys, and sweep the same pieces as one machine does.

The client sees labels, group keys, samples of keys and sums, and never the rows. Every task is a pure function of its
inputs, so Dask can run it again when a worker is lost.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import partial, reduce
from itertools import groupby, pairwise
from math import isqrt
from operator import getitem
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from ._api.accumulator import Accumulator, no_rows, regroup, rewritten
from ._base.types import Array
from ._engine.block import Position, Rows
from ._engine.pieces import LocalRuns, Pieces, Sample, Task, choose_cuts, sample_runs
from ._engine.runs import Run
from ._engine.scale import Scale
from ._engine.store import Store, piece_size, ungroup
from ._options import Options
from ._readers.dask_frames import dask_parts
from ._readers.foreign import library
from ._rows.feed import Feed, Listed
from ._rows.keys import GroupIndex
from .errors import InputError

_PART_BYTES = 1 << 27
"""Of input for one task. Larger Parquet files are split by row group."""

_SHARD_KEYS = 1 << 26
_MOST_WAYS = 64
_PIECES_AT_ONCE = 16
_OTHER_ROWS = (
    "a partition had other rows when Dask computed it again for a lost worker: "
    "seed whatever is random in the frame, or write it to files and pass those"
)


def distributed() -> Any:
    try:
        import distributed
    except ImportError:
        raise ImportError('a cluster needs Dask: run `pip install ".[dask]"` in the clone of fastroc') from None
    return distributed


def _on_worker(options: Options) -> Options:
    """Dask runs a task on each of a worker's threads, and they share its memory."""
    if options.memory_limit is not None:
        return options
    worker = distributed().get_worker()
    memory = worker.memory_manager.memory_limit or 2 * options.limit
    return replace(options, memory_limit=memory // (4 * worker.state.nthreads))


class _Attempt(NamedTuple):
    """One run of a reading task. Dask runs it again when a worker is lost."""

    name: str
    checksum: tuple[int, ...]
    """Of a Dask partition's rows, in any order."""


class _Keys:
    """Runs on a worker. Dask weighs them by `__sizeof__`, to move them to its own disk and to place tasks."""

    def __init__(self, runs: Sequence[Run], facts: Accumulator | None = None, attempt: _Attempt | None = None) -> None:
        self.runs, self.facts, self.attempt = runs, facts, attempt

    def __sizeof__(self) -> int:
        return sum(page.nbytes for run in self.runs for page in run.pages)


def _read(feed: Feed, options: Options, data: Any) -> _Keys:
    if isinstance(data, Listed):
        from ._readers.changes import on_this_machine

        data = Listed([on_this_machine(file) for file in data.files])
    # One thread numbers the groups in the same order every time that the task runs.
    accumulator = Accumulator()._configure(replace(_on_worker(options), threads=1) if feed.by else _on_worker(options))
    accumulator._read(replace(feed, data=data), only=True)
    runs, scale = accumulator._open.finish(), accumulator._open.scale
    accumulator._store = Store(options)
    accumulator._store.scale = scale
    return _Keys(runs, accumulator, _Attempt(uuid4().hex, _checksum(data) if library(data) == "pandas" else ()))


def _checksum(frame: Any) -> tuple[int, ...]:
    """The number of rows, and the sum of the bits of each column of numbers."""
    columns = (column.to_numpy() for _, column in frame.items() if column.dtype.kind in "biuf")
    numbers = (values for values in columns if values.dtype != object and values.itemsize <= 8)
    return len(frame), *(int(values.view(f"u{values.itemsize}").sum(dtype=np.uint64)) for values in numbers)


def _facts(keys: _Keys) -> tuple[Accumulator | None, _Attempt | None]:
    return keys.facts, keys.attempt


def _same_rows(keys: _Keys, seen: _Attempt) -> _Keys:
    """The client has the sums of the attempt that it saw, and other workers may have some of its keys."""
    if keys.attempt is None or keys.attempt.checksum != seen.checksum:
        raise InputError(_OTHER_ROWS)
    return keys


def _regroup(keys: _Keys, seen: _Attempt, index: GroupIndex, ids: Array, scale: Scale, options: Options) -> _Keys:
    """Give a part the ids of all parts' groups. `ids` go with the `index` of the attempt that the client saw."""
    if keys.attempt == seen:
        return _rewrite(keys, partial(regroup, ids), scale, options)
    # The rows may have come in another order, and the groups were then numbered differently.
    assert keys.facts is not None and keys.facts._index is not None
    seen_ids = deepcopy(index).renumber(keys.facts._index, 1)

    def change(rows: Rows) -> Rows:
        if seen_ids[rows.groups].max(initial=0) >= len(ids):
            raise InputError(_OTHER_ROWS)
        return regroup(ids, regroup(seen_ids, rows))

    return _rewrite(_same_rows(keys, seen), change, scale, options)


def _rewrite(keys: _Keys, change: Callable[[Rows], Rows], scale: Scale, options: Options) -> _Keys:
    store = Store(_on_worker(options))
    store.scale = scale
    store.rewrite(keys.runs, change)
    return _Keys(store.finish())


def _sample(keys: _Keys, stride: int) -> list[Sample]:
    return sample_runs(keys.runs, stride)


def _size(keys: _Keys) -> tuple[int, int]:
    return sum(run.size for run in keys.runs), len(keys.runs)


def _split(keys: _Keys, bounds: Sequence[Position]) -> list[_Keys]:
    return [_Keys([part for run in keys.runs if (part := run.within(low, high))]) for low, high in pairwise(bounds)]


def _join(options: Options, *parts: _Keys) -> _Keys:
    """A shard: one range of keys, from all parts."""
    store = Store(_on_worker(options))
    for run in (run for part in parts for run in part.runs):
        store.keep(run)
    return _Keys(store.runs)


def _visit(
    shard: _Keys, function: Callable[..., Any], work: list[tuple[Position, Position, tuple[Any, ...]]]
) -> list[Any]:
    runs = LocalRuns(shard.runs, 1)
    blocks = ((runs.block(low, high), arguments) for low, high, arguments in work)
    return [None if block is None else function(block, *arguments) for block, arguments in blocks]


class _Cluster:
    """A client, with the options that its workers run under."""

    def __init__(self, client: Any, options: Options) -> None:
        self.client, self.options = client, replace(options, client=None, progress=False, threads=options.threads or 1)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self.client.status != "running":
            raise InputError(
                "the Dask client is closed, and the keys went with it: read what you need before closing it"
            )
        # Dask would walk through lists and tuples in search of futures, so only the futures are left for it to see.
        future = distributed().Future
        futures = {i: argument for i, argument in enumerate(arguments) if isinstance(argument, future)}
        others = [None if i in futures else argument for i, argument in enumerate(arguments)]
        call = _Call(function, others, list(futures))
        return self.client.submit(call, *futures.values(), key=f"fastroc{function.__name__}-{uuid4().hex}")

    def gather(self, function: Callable[..., Any], parts: Sequence[Any], *arguments: Any) -> list[Any]:
        return self.client.gather([self.submit(function, part, *arguments) for part in parts])  # type: ignore[no-any-return]

    def pieces(self, parts: Sequence[Any]) -> Pieces:
        """Cut the keys of all parts into pieces, and bring each stretch of pieces together in a shard."""
        keys, runs = map(sum, zip(*self.gather(_size, parts), strict=True))
        size = piece_size(replace(self.options, threads=1), max(runs, keys >> 22))
        samples = self.gather(_sample, parts, max(size // (4 * runs), keys >> 22, 1))
        cuts = choose_cuts([sample for some in samples for sample in some], size)
        count = min(max(2 * sum(self.client.nthreads().values()), keys // _SHARD_KEYS), len(cuts) - 1) or 1
        bounds = [cuts[(len(cuts) - 1) * i // count] for i in range(count + 1)]
        return Pieces(_Shards(self, self._exchange(parts, bounds), bounds), cuts)

    def _exchange(self, parts: Sequence[Any], bounds: Sequence[Position]) -> list[Any]:
        """A shard for each range. Many are reached in stages, as a task for each part and shard would swamp Dask."""
        count = len(bounds) - 1
        ways = count if count <= _MOST_WAYS else isqrt(count) + 1
        ends = [count * i // ways for i in range(ways + 1)]
        split = [self.submit(_split, part, [bounds[end] for end in ends]) for part in parts]
        shards = []
        for i, (low, high) in enumerate(pairwise(ends)):
            own = [self.submit(getitem, part, i) for part in split]
            if high - low == 1:
                shards.append(self.submit(_join, self.options, *own))
            else:
                # Neighbouring parts may hold neighbouring scores, so each goes to another bundle.
                step = -(-len(own) // ways)
                bundles = [self.submit(_join, self.options, *own[first::step]) for first in range(step)]
                shards += self._exchange(bundles, bounds[low : high + 1])
        return shards


class _Call:
    def __init__(self, function: Callable[..., Any], arguments: list[Any], places: list[int]) -> None:
        self.function, self.arguments, self.places = function, arguments, places

    def __call__(self, *results: Any) -> Any:
        given = dict(zip(self.places, results, strict=True))
        return self.function(*(given.get(i, argument) for i, argument in enumerate(self.arguments)))


class _Shards:
    """The `Holder` of keys on a cluster. Shard i has those from `bounds[i]` up to `bounds[i + 1]`."""

    def __init__(self, cluster: _Cluster, shards: list[Any], bounds: list[Position]) -> None:
        self.cluster, self.shards, self.bounds = cluster, shards, bounds

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle carries its data."""
        return LocalRuns, ([run for shard in self.cluster.client.gather(self.shards) for run in shard.runs], None)

    def map(
        self,
        function: Callable[..., Any],
        tasks: Sequence[Task],
        arguments: Callable[[int], tuple[Any, ...]],
        then: Callable[[int, Any], Any],
    ) -> list[Any]:
        pending = {}
        for shard, own in groupby(tasks, lambda task: bisect_right(self.bounds, task[1]) - 1):
            some = list(own)
            for start in range(0, len(some), _PIECES_AT_ONCE):
                part = some[start : start + _PIECES_AT_ONCE]
                work = [(low, high, arguments(i)) for i, low, high in part]
                pending[self.cluster.submit(_visit, self.shards[shard], function, work)] = part
        results = {}
        while pending:
            future, part = pending.popitem()
            for (i, _, _), found in zip(part, future.result(), strict=True):
                results[i] = None if found is None else then(i, found)
        return [results[i] for i, _, _ in tasks]

    def rewritten(self, scale: Scale, change: Callable[[Rows], Rows]) -> Pieces:
        cluster = self.cluster
        return cluster.pieces(
            [cluster.submit(_rewrite, shard, change, scale, cluster.options) for shard in self.shards]
        )


class _Rewrite:
    """Makes the pieces of changed rows: on the cluster or, once pickled, where the data then is."""

    def __init__(self, holder: Any, scale: Scale, options: Options) -> None:
        self.holder, self.scale, self.options = holder, scale, options

    def __call__(self, change: Callable[[Rows], Rows]) -> Pieces:
        if isinstance(self.holder, _Shards):
            return self.holder.rewritten(self.scale, change)
        return rewritten(self.holder.runs, self.options, 0, change)


def _inputs(feed: Feed, client: Any, options: Options) -> list[Any]:
    """What each reading task takes as `data`."""
    if library(feed.data) == "dask":
        return client.compute(dask_parts(feed.data, feed.request(options).names))  # type: ignore[no-any-return]
    files = feed.files()
    if files is None or any(file.system is None for file in files):
        raise InputError("with client=, data= must be a Dask frame, or files that the workers can read")
    from ._readers.parquet import split_file

    size = max(min(sum(file.size for file in files) // (2 * sum(client.nthreads().values()) or 1), _PART_BYTES), 1)
    parts: list[list[Any]] = []
    filled = size
    for whole in files:
        for file in (split := split_file(whole, size)):
            if filled >= size:
                parts.append([])
                filled = 0
            parts[-1].append(file)
            filled += whole.size // len(split)
    return [Listed(part) for part in parts]


def _unchanged(feed: Feed) -> AbstractContextManager[None]:
    """A task sees only what happens to a file while that task reads it."""
    if not isinstance(feed.data, Listed):
        return nullcontext()
    from ._readers.changes import unchanged

    return unchanged(feed.data.files)


def default_client() -> Any:
    """The client that Dask itself would compute with, if there is one."""
    try:
        return distributed().default_client()
    except (ValueError, ImportError):
        return None


def evaluate_on_cluster(feed: Feed, options: Options, client: Any) -> Any:
    cluster = _Cluster(client, options)
    parts = [
        cluster.submit(_read, replace(feed, data=""), cluster.options, data) for data in _inputs(feed, client, options)
    ]
    total = Accumulator()._configure(replace(options, client=None))
    scales, numberings = [], []
    with _unchanged(feed):
        for future in [cluster.submit(_facts, part) for part in parts]:
            facts, attempt = future.result()
            scales.append(facts._open.scale)
            numberings.append((attempt, facts._index, total._join(facts)))
    if not any(scales):
        raise no_rows(total._dropped.total, feed.weight is not None)
    scale = reduce(Scale.widen, filter(None, scales))
    for i, (own, (attempt, index, ids)) in enumerate(zip(scales, numberings, strict=True)):
        if ids is not None:
            parts[i] = cluster.submit(_regroup, parts[i], attempt, index, ids, scale, cluster.options)
            continue
        if attempt.checksum:
            parts[i] = cluster.submit(_same_rows, parts[i], attempt)
        if own not in (scale, None):
            parts[i] = cluster.submit(_rewrite, parts[i], ungroup, scale, cluster.options)
    pieces = cluster.pieces(parts)
    return total._results_of(pieces, scale, _Rewrite(pieces.holder, scale, total._options))
