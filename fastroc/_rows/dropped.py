"""How many rows were left out for a missing value, in all and from each group."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._base.types import Array

_MOST_TALLIES = 64


class Tally(NamedTuple):
    """A count for each of some groups, none of which is here twice."""

    groups: Array
    counts: Array

    @classmethod
    def summed(cls, groups: Array, counts: Array) -> Tally:
        """From counts of groups that may repeat."""
        distinct, positions = np.unique(groups, return_inverse=True)
        sums = np.zeros(len(distinct), np.int64)
        np.add.at(sums, positions, counts)
        return cls(distinct, sums)


@dataclass(frozen=True, slots=True)
class Dropped:
    """Counts of dropped rows. Adding two makes a new one, so that states and results can share them."""

    total: int = 0
    tallies: tuple[Tally, ...] = ()
    """A group's count is its sum over these. There are none if rows have no groups."""

    @classmethod
    def of_rows(cls, is_dropped: Array, groups: Array | None) -> Dropped:
        """From a mask of the rows of a batch, and the id of each row's group."""
        total = int(np.count_nonzero(is_dropped))
        if groups is None:
            return cls(total)
        return cls(total, (Tally(*np.unique(groups[is_dropped], return_counts=True)),))

    @classmethod
    def of_counts(cls, total: int, counts: Array) -> Dropped:
        """From the count of each id."""
        groups = np.flatnonzero(counts)
        return cls(total, (Tally(groups, counts[groups]),))

    def __add__(self, other: Dropped) -> Dropped:
        if not other.total and not other.tallies:
            return self
        tallies = self.tallies + other.tallies
        return Dropped(self.total + other.total, _fewer(tallies) if len(tallies) > _MOST_TALLIES else tallies)

    def renumbered(self, ids: Array) -> Dropped:
        """With `ids[group]` in place of each group."""
        return Dropped(self.total, tuple(Tally.summed(ids[tally.groups], tally.counts) for tally in self.tallies))

    def by_group(self, size: int) -> Array:
        """The count for each of so many ids."""
        counts = np.zeros(size, np.int64)
        for tally in self.tallies:
            counts[tally.groups] += tally.counts
        return counts


def _fewer(tallies: tuple[Tally, ...]) -> tuple[Tally, ...]:
    """Join tallies. The first is the largest, and to keep this cheap it waits until the others have as many groups."""
    first, *others = tallies
    if len(first.groups) > sum(len(tally.groups) for tally in others):
        return first, _joined(others)
    return (_joined(tallies),)


def _joined(tallies: Sequence[Tally]) -> Tally:
    groups = np.concatenate([tally.groups for tally in tallies])
    return Tally.summed(groups, np.concatenate([tally.counts for tally in tallies]))
