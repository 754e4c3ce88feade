"""Dask's exchange: every worker's runs are cut at the same places, and each range of them is gathered in a shard.

A shard holds whole pieces, so a cluster sweeps the same pieces as one machine does.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from math import isqrt
from typing import Any, NamedTuple

from distributed import Future

from .._engine.block import Position
from .._engine.pieces import LocalRuns, Pieces, Sample, Task, choose_cuts, sample_runs
from .._engine.runs import Run
from .._engine.scale import Scale
from .._engine.store import Regroup, SortedRows, Store, piece_size, regrouped
from .._options import Options
from .dask_tasks import Cluster

_SHARD_ROWS = 1 << 26
_SHARDS_A_THREAD = 2
_MOST_WAYS = 64
"""More shards than this are reached in stages, as a task for each partition and shard would swamp Dask."""
_MOST_SAMPLES = 1 << 22
_SAMPLES_A_PIECE = 4
"""From each run."""
_PIECES_A_TASK = 16


@dataclass
class _Runs:
    """Runs on a worker. Dask weighs them by `__sizeof__`, to move them to its own disk and to place tasks."""

    runs: Sequence[Run]

    def __sizeof__(self) -> int:
        return sum(run.nbytes for run in self.runs)


class _Visit(NamedTuple):
    """One piece to sweep, and the arguments for it."""

    low: Position
    high: Position
    arguments: tuple[Any, ...]


def exchange(cluster: Cluster, partitions: Sequence[Future], scale: Scale) -> SortedRows:
    pieces = _cut_into_pieces(cluster, partitions)
    return SortedRows(pieces, scale, _Regrouper(pieces.holder, scale, cluster.local_options))


def _cut_into_pieces(cluster: Cluster, partitions: Sequence[Future]) -> Pieces:
    """The value of each partition is anything that has `runs`."""
    run_sizes = cluster.client.gather([cluster.submit(_run_sizes, partition) for partition in partitions])
    rows = sum(map(sum, run_sizes))
    runs = sum(map(len, run_sizes))
    piece_rows = piece_size(replace(cluster.task_options, threads=1), max(runs, rows // _MOST_SAMPLES))
    stride = max(piece_rows // (_SAMPLES_A_PIECE * runs), rows // _MOST_SAMPLES, 1)
    samples = cluster.client.gather([cluster.submit(_sample, partition, stride) for partition in partitions])
    cuts = choose_cuts([sample for of_partition in samples for sample in of_partition], piece_rows)

    piece_count = len(cuts) - 1
    shard_count = min(max(_SHARDS_A_THREAD * cluster.threads, rows // _SHARD_ROWS), piece_count) or 1
    bounds = [cuts[piece_count * i // shard_count] for i in range(shard_count + 1)]
    return Pieces(_Shards(cluster, _gather_shards(cluster, partitions, bounds), bounds), cuts)


def _gather_shards(cluster: Cluster, partitions: Sequence[Future], bounds: Sequence[Position]) -> list[Future]:
    """A shard for the range between each two bounds."""
    shard_count = len(bounds) - 1
    ways = shard_count if shard_count <= _MOST_WAYS else isqrt(shard_count) + 1
    ends = [shard_count * i // ways for i in range(ways + 1)]
    split_partitions = [cluster.submit(_split, partition, [bounds[end] for end in ends]) for partition in partitions]
    shards = []
    for way, (low, high) in enumerate(pairwise(ends)):
        stretches = [cluster.submit(_pick, split_partition, way) for split_partition in split_partitions]
        if high - low == 1:
            shards.append(cluster.submit(_join, *stretches))
        else:
            # Neighbouring partitions may hold neighbouring scores, so each goes to another bundle.
            bundle_count = -(-len(stretches) // ways)
            bundles = [cluster.submit(_join, *stretches[first::bundle_count]) for first in range(bundle_count)]
            shards += _gather_shards(cluster, bundles, bounds[low : high + 1])
    return shards


def _run_sizes(options: Options, partition: _Runs) -> list[int]:
    return [run.size for run in partition.runs]


def _sample(options: Options, partition: _Runs, stride: int) -> list[Sample]:
    return sample_runs(partition.runs, stride)


def _split(options: Options, partition: _Runs, bounds: Sequence[Position]) -> list[_Runs]:
    def within(low: Position, high: Position) -> _Runs:
        stretches = [run.within(low, high) for run in partition.runs]
        return _Runs([stretch for stretch in stretches if stretch is not None])

    return [within(low, high) for low, high in pairwise(bounds)]


def _pick(options: Options, split_partition: list[_Runs], way: int) -> _Runs:
    return split_partition[way]


def _join(options: Options, *stretches: _Runs) -> _Runs:
    store = Store(options)
    for stretch in stretches:
        for run in stretch.runs:
            store.keep(run)
    return _Runs(store.runs)


def _regroup(options: Options, shard: _Runs, regroup: Regroup, scale: Scale) -> _Runs:
    store = Store(options)
    store.scale = scale
    store.rewrite(shard.runs, regroup)
    return _Runs(store.finish())


def _sweep(options: Options, shard: _Runs, function: Callable[..., Any], visits: list[_Visit]) -> list[Any]:
    runs = LocalRuns(shard.runs, 1)
    results = []
    for visit in visits:
        block = runs.block(visit.low, visit.high)
        results.append(None if block is None else function(block, *visit.arguments))
    return results


@dataclass
class _Shards:
    """The `Holder` of rows on a cluster. Shard i has those from `bounds[i]` up to `bounds[i + 1]`."""

    cluster: Cluster
    shards: list[Future]
    bounds: list[Position]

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
        def shard_of(task: Task) -> int:
            _, low, _ = task
            return bisect_right(self.bounds, low) - 1

        pending = {}
        for shard, grouped in groupby(tasks, shard_of):
            of_shard = list(grouped)
            for start in range(0, len(of_shard), _PIECES_A_TASK):
                together = of_shard[start : start + _PIECES_A_TASK]
                visits = [_Visit(low, high, arguments(piece)) for piece, low, high in together]
                future = self.cluster.submit(_sweep, self.shards[shard], function, visits)
                pending[future] = [piece for piece, _, _ in together]
        results = {}
        while pending:  # A future that is let go frees its result on the worker.
            future, pieces = pending.popitem()
            for piece, result in zip(pieces, future.result(), strict=True):
                results[piece] = None if result is None else then(piece, result)
        return [results[piece] for piece, _, _ in tasks]


@dataclass
class _Regrouper:
    """`SortedRows.regrouped`: on the cluster or, once it has been pickled, where the rows then are."""

    holder: Any
    scale: Scale
    options: Options

    def __call__(self, regroup: Regroup) -> Pieces:
        if not isinstance(self.holder, _Shards):
            return regrouped(self.holder.runs, self.options, 0, regroup)
        cluster = self.holder.cluster
        shards = [cluster.submit(_regroup, shard, regroup, self.scale) for shard in self.holder.shards]
        return _cut_into_pieces(cluster, shards)
