"""A draft: the one thing that changes while a new state is made from an old one. After a failure it is thrown away."""

from dataclasses import replace
from functools import partial

import numpy as np

from .._base.types import Array
from .._engine import sizes
from .._engine.block import Rows
from .._engine.scale import Scale
from .._engine.store import Store, renumber_groups, ungroup
from .._engine.stored import Stored, stored_lots
from .binning import Binner
from .state import State, Summary, group_bytes


class Draft:
    """Takes more rows on top of those of a state. Threads may add at the same time."""

    def __init__(self, state: State) -> None:
        self.summary = summary = state.summary
        options = summary.options
        if summary.bins is not None and summary.groups is not None:  # A fit holds the rows up to three times.
            options = replace(options, memory_limit=options.limit // 3 + 1)
        self.store = Store(options, state.stored)
        self._binner = None if summary.bins is None else Binner(summary.bins, self.store, summary.groups is not None)
        if summary.groups is not None:
            self.store.reserved = group_bytes(summary.groups)

    def add(self, rows: Rows, scale: Scale, threads: int | None, *, borrowed: bool) -> None:
        if rows.groups is not None:
            self.store.reserved = group_bytes(self.summary.groups)
        if self._binner is None:
            self.store.add(rows, scale, threads, borrowed=borrowed)
        else:
            self._binner.add(rows, scale, threads)

    def absorb(self, other: Stored, ids: Array | None) -> None:
        """Add the rows of another state. `ids` has the id here of each of its groups, if it has any."""
        if ids is not None and not np.array_equal(ids, np.arange(len(ids))):
            self.store.rewrite(stored_lots(other, self.summary.options), partial(renumber_groups, ids))
        elif other.pages and other.size < 4 * sizes.SLICE:  # Many small arenas would be slow to gather from.
            self.store.rewrite(stored_lots(other, self.summary.options), ungroup if ids is None else lambda rows: rows)
        else:
            self.store.absorb(other)
        if self._binner is not None:
            self._binner.fit_if_large()

    def state(self, summary: Summary | None = None) -> State:
        """The new state, with another summary if one is given."""
        summary = summary or self.summary
        self.store.settle(grouped=summary.groups is not None)
        if self._binner is not None and self._binner.bins is not summary.bins:
            summary = summary._replace(bins=self._binner.bins)
        return State(summary, self.store.stored())

    def fitted_state(self) -> State:
        """The new state, in which every row is at the edge of one of no more bins than there may be."""
        assert self._binner is not None
        self._binner.fit()
        return self.state()


def with_bins_fitted(state: State) -> State:
    return state if state.summary.bins is None else Draft(state).fitted_state()


def with_bins_settled(state: State) -> State:
    """A fitted state for a result, in which each threshold has just the edge for the type that the scores have."""
    bins, scale = state.summary.bins, state.stored.scale
    if bins is None or bins.thresholds is None or scale is None:
        return state
    return with_bins_fitted(State(state.summary._replace(bins=replace(bins, score_type=scale.kind)), state.stored))
