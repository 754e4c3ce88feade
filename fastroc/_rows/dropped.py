"""How many rows were left out for a missing value, in all and from each group."""

from dataclasses import dataclass

import numpy as np

from .._base.types import Array

_FEW_PARTS = 64


@dataclass(frozen=True, slots=True)
class Dropped:
    """A count that is replaced and never changed, so that results can share it and a failed update can put it back."""

    total: int = 0
    parts: tuple[tuple[Array, Array], ...] = ()
    """Pairs of group ids and their counts. A group may be in several parts, and is in each at most once."""

    @classmethod
    def of_rows(cls, groups: Array) -> "Dropped":
        """From the group of each dropped row."""
        return cls(len(groups), (np.unique(groups, return_counts=True),))

    @classmethod
    def of_groups(cls, groups: Array, counts: Array) -> "Dropped":
        """From a count for each of some groups, which may repeat."""
        distinct, positions = np.unique(groups, return_inverse=True)
        sums = np.zeros(len(distinct), np.int64)
        np.add.at(sums, positions, counts)
        return cls(int(sums.sum()), ((distinct, sums),))

    def __add__(self, other: "Dropped") -> "Dropped":
        parts = self.parts + other.parts
        if len(parts) > _FEW_PARTS:
            # The first part is the largest. It is joined only once the others have as many groups, to keep this cheap.
            kept = 1 if len(parts[0][0]) > sum(len(groups) for groups, _ in parts[1:]) else 0
            groups, counts = (np.concatenate(column) for column in zip(*parts[kept:], strict=True))
            parts = parts[:kept] + Dropped.of_groups(groups, counts).parts
        return Dropped(self.total + other.total, parts)

    def renumbered(self, ids: Array) -> "Dropped":
        """With `ids[group]` in place of each group."""
        return Dropped(self.total, tuple(Dropped.of_groups(ids[old], counts).parts[0] for old, counts in self.parts))

    def by_group(self, size: int) -> Array:
        """The count for each of so many ids."""
        counts = np.zeros(size, np.int64)
        for groups, own in self.parts:
            counts[groups] += own
        return counts
