"""Dask's exchange: every worker's rows are cut at the same places, and each range of them is gathered in a shard.

Each shard divides its rows into pieces, as one machine does. The client asks for a piece by its range, so a shard that
is made again after a lost worker may divide them differently.
"""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, groupby, pairwise
from math import isqrt
from random import Random
from typing import Any, NamedTuple

from distributed import Future

from .._engine.block import Position
from .._engine.ordered import OrderedRows, pieces_of, regrouped, rewritten
from .._engine.pieces import END, START, LocalPieces, Piece, Pieces, SortedPiece, Task
from .._engine.scale import Scale
from .._engine.scattered_piece import ScatteredPiece
from .._engine.store import Regroup, Store
from .._engine.stored import Stored
from .._options import Options
from .backend import ReadPartition
from .dask_tasks import Cluster

_SHARD_KEYS = 1 << 26
_SHARDS_A_THREAD = 2
_MOST_WAYS = 64
"""More shards than this are reached in stages, as a task for each partition and shard would swamp Dask."""
_MOST_SAMPLES = 64
_PIECES_A_TASK = 16
_KEY_BYTES = 8


@dataclass
class _Held:
    """Pieces in order on a worker. Dask weighs them by `__sizeof__`, to move them to its disk and to place tasks."""

    pieces: Sequence[Piece]

    @property
    def size(self) -> int:
        return sum(piece.size for piece in self.pieces)

    def __sizeof__(self) -> int:
        return _KEY_BYTES * self.size


class _Visit(NamedTuple):
    """One piece to sweep, and the arguments for it."""

    low: Position
    high: Position
    arguments: tuple[Any, ...]


def exchange(cluster: Cluster, partitions: Sequence[Future], scale: Scale) -> OrderedRows:
    pieces = _shard(cluster, [cluster.submit(_divide, partition) for partition in partitions])
    return OrderedRows(pieces, scale, _Regrouper(pieces.holder, cluster.local_options))


def _shard(cluster: Cluster, partitions: Sequence[Future]) -> Pieces:
    """The value of each partition is a `_Held`."""
    keys = sum(cluster.client.gather([cluster.submit(_size, own) for own in partitions]))
    count = max(_SHARDS_A_THREAD * cluster.threads, keys // _SHARD_KEYS)
    samples = [cluster.submit(_sample, own, count, seed) for seed, own in enumerate(partitions)]
    places, sizes = zip(*sorted(chain.from_iterable(cluster.client.gather(samples))), strict=True)
    ends = list(accumulate(sizes))
    bounds = sorted({START, END, *(places[bisect_right(ends, ends[-1] * i // count)] for i in range(1, count))})
    shards = _gather_shards(cluster, partitions, bounds)
    inner_cuts = cluster.client.gather([cluster.submit(_inner_cuts, shard) for shard in shards])
    return Pieces(_Shards(cluster, shards, bounds), sorted({*bounds, *chain.from_iterable(inner_cuts)}))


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


def _divide(options: Options, partition: ReadPartition) -> _Held:
    return _Held(pieces_of(partition.state.stored, options))


def _size(options: Options, held: _Held) -> int:
    return held.size


def _sample(options: Options, held: _Held, shard_count: int, seed: int) -> list[tuple[Position, int]]:
    """Evenly spaced positions, each with the keys that it stands for. Only a piece that rivals a shard is sorted."""
    ends = [0, *accumulate(piece.size for piece in held.pieces)]
    stride = ends[-1] // min(4 * shard_count, _MOST_SAMPLES) + 1

    def position(key: int) -> Position:
        number = bisect_right(ends, key) - 1
        piece, at = held.pieces[number], key - ends[number]
        if 4 * piece.size * shard_count <= ends[-1]:
            return piece.first
        block = piece.sorted()
        at = at * len(block.keys) // piece.size  # Counting may have left fewer keys.
        return block.part(at, at + 1).first

    return [(position(key), stride) for key in range(Random(seed).randrange(stride), ends[-1], stride)]


def _inner_cuts(options: Options, shard: _Held) -> list[Position]:
    return [piece.first for piece in shard.pieces[1:]]


def _split(options: Options, partition: _Held, bounds: Sequence[Position]) -> list[_Held]:
    """Only a piece that a bound cuts through is sorted."""
    local = LocalPieces(partition.pieces, 1)

    def within(piece: Piece, low: Position, high: Position) -> Piece | None:
        if low <= piece.first and piece.last < high:
            return piece
        block = piece.between(low, high)
        return None if block is None else SortedPiece(block.copy(), piece.scale)

    return [
        _Held([own for piece in local.overlapping(low, high) if (own := within(piece, low, high)) is not None])
        for low, high in pairwise(bounds)
    ]


def _pick(options: Options, split_partition: list[_Held], way: int) -> _Held:
    return split_partition[way]


def _join(options: Options, *stretches: _Held) -> _Held:
    store = Store(options)
    for piece in [piece for stretch in stretches for piece in stretch.pieces]:
        if isinstance(piece, ScatteredPiece) and (pages := piece.pages) is not None:
            store.absorb(Stored(piece.scale, pages=(pages,)))
        else:
            store.rewrite([(lot, piece.scale) for lot in piece.lots(piece.size)], lambda rows: rows)
    return _Held(pieces_of(store.stored(), options))


def _regroup(options: Options, shard: _Held, regroup: Regroup) -> _Held:
    return _Held(pieces_of(rewritten(shard.pieces, options, 0, regroup), options))


def _sweep(options: Options, shard: _Held, function: Callable[..., Any], visits: list[_Visit]) -> list[Any]:
    local = LocalPieces(shard.pieces, 1)
    results = []
    for visit in visits:
        piece = local.piece(visit.low, visit.high) if shard.pieces else None
        results.append(None if piece is None else function(piece, *visit.arguments))
    return results


@dataclass
class _Shards:
    """The `Holder` of rows on a cluster. Shard i has those from `bounds[i]` up to `bounds[i + 1]`."""

    cluster: Cluster
    shards: list[Future]
    bounds: list[Position]

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle carries its data."""
        return LocalPieces, ([piece for shard in self.cluster.client.gather(self.shards) for piece in shard.pieces], 1)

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
    """`OrderedRows.regrouped`: on the cluster or, once it has been pickled, where the rows then are."""

    holder: Any
    options: Options

    def __call__(self, regroup: Regroup) -> Pieces:
        if not isinstance(self.holder, _Shards):
            return regrouped(self.holder.pieces, self.options, 0, regroup)
        cluster = self.holder.cluster
        shards = [cluster.submit(_regroup, shard, regroup) for shard in self.holder.shards]
        return _shard(cluster, shards)
