"""The bootstrap's replicates. The rows are sorted once, and a replicate only says how often each of them counts."""

from collections.abc import Iterator
from hashlib import blake2b
from math import isnan, nan
from typing import Literal

import numpy as np

from .._base.types import Array
from .._engine import sizes
from .._engine.block import WEIGHT, Block
from .._engine.row_kernels import draw
from .intervals import Interval
from .paired import Paired, Ranking

_MOST_ATTEMPTS = 10_000
"""A replicate keeps both classes at least one time in three."""


class Resampler:
    """Draws replicates of paired rows. Its arrays are in the order of the first model's ranking."""

    def __init__(self, paired: Paired[Ranking], stratify: bool) -> None:
        first = paired.models[0]
        self.size = len(first.rows)
        self._rankings = paired.models
        self._is_positive = (first.block.keys & 1).astype(bool)
        self._clusters = None if paired.clusters is None else paired.clusters[first.rows]
        self._frequencies = None
        """Set if a row stands for several, each of which is drawn on its own."""
        if first.block.masses is not None and paired.options.weight_kind == "frequency" and paired.clusters is None:
            self._frequencies = first.block.masses[:, WEIGHT]
        self._units = paired.cluster_count or self.size
        """How many rows or clusters there are to draw from."""
        self._strata: list[Array | None] = [None]
        if stratify:
            self._strata = [np.flatnonzero(self._is_positive == label).astype(np.uint32) for label in (False, True)]
        positives_are_fewer = 2 * np.count_nonzero(self._is_positive) < self.size
        self._smaller_class = np.flatnonzero(self._is_positive == positives_are_fewer)

        place_of_row = np.empty(self.size, np.uint32)
        place_of_row[first.rows] = np.arange(self.size)
        self._orders = [None, *(place_of_row[ranking.rows] for ranking in paired.models[1:])]
        """For each model, where its rows are in the first model's ranking."""

    @property
    def can_vary(self) -> bool:
        """One row, or one cluster, of a class says nothing of that class's spread."""
        in_class = ~self._is_positive, self._is_positive
        if self._frequencies is not None:
            return all(self._frequencies[mask].sum() > 1 for mask in in_class)
        units = np.arange(self.size) if self._clusters is None else self._clusters
        return all(mask.any() and units[mask].min() < units[mask].max() for mask in in_class)

    def replicate(self, seed: int, number: int) -> Iterator[Ranking]:
        """Each model's ranking of one replicate. Rows that were not drawn are still there, with a mass of zero."""
        counts = self._counts(seed, number)
        for ranking, order in zip(self._rankings, self._orders, strict=True):
            masses = (counts if order is None else counts.take(order))[:, None]
            if self._frequencies is not None:
                masses = masses.astype(np.float64)
            elif ranking.block.masses is not None:
                masses = masses * ranking.block.masses
            segments, offsets, keys, _ = ranking.block
            yield Ranking(Block(segments, offsets, keys, masses), ranking.rows, ranking.basis)

    def _counts(self, seed: int, number: int) -> Array:
        """How often each row is in a replicate. One that lost a class is drawn again."""
        for attempt in range(_MOST_ATTEMPTS):
            counts = np.zeros(self._units, np.int32 if self._frequencies is None else np.int64)
            for stratum, stratum_seed in zip(self._strata, _two_seeds(seed, number, attempt), strict=False):
                self._draw(stratum, stratum_seed, counts)
            if self._clusters is not None:
                counts = counts[self._clusters]
            if len(self._strata) == 2 or 0 < int(counts[self._smaller_class].sum()) < int(counts.sum()):
                return counts
        raise AssertionError("no replicate kept both classes")

    def _draw(self, stratum: Array | None, seed: int, counts: Array) -> None:
        if self._frequencies is None:
            size = self._units if stratum is None else len(stratum)
            draw(np.uint64(seed), stratum, size, np.empty((2, sizes.TILE), np.uint32), counts)
        else:
            rows = slice(None) if stratum is None else stratum
            total = self._frequencies[rows].sum()
            counts[rows] = np.random.default_rng(seed).multinomial(int(total), self._frequencies[rows] / total)


def _two_seeds(*numbers: int) -> tuple[int, int]:
    """Seeds that depend on these numbers alone, so that threads change nothing."""
    digest = blake2b(repr(numbers).encode(), digest_size=16).digest()
    return int.from_bytes(digest[:8]), int.from_bytes(digest[8:])


def without_undrawn_rows(block: Block) -> Block:
    assert block.masses is not None
    drawn = np.flatnonzero(block.masses[:, WEIGHT] != 0)
    offsets = drawn.searchsorted(block.offsets)
    masses = block.masses.take(drawn, axis=0)
    if masses.dtype.kind != "f":
        masses = masses.astype(np.int64)
    return Block(block.segments[np.diff(offsets) > 0], np.unique(offsets), block.keys[drawn], masses)


def percentile_interval(estimate: float, values: Array, level: float, method: str) -> Interval[float]:
    """Replicates in which the metric is undefined are left out, unless they could fill a tail of the interval."""
    defined = values[~np.isnan(values)]
    tail = (1 - level) / 2
    if len(values) - len(defined) > len(values) * tail or isnan(estimate):
        return Interval(estimate, nan, nan, nan, level, method)
    between: Literal["linear", "nearest"] = "linear" if np.isfinite(defined).all() else "nearest"
    with np.errstate(invalid="ignore"):
        low, high = np.quantile(defined, [tail, (1 + level) / 2], method=between).tolist()
        return Interval(estimate, low, high, float(defined.std(ddof=1)), level, method)
