"""A draft: the one thing that changes while a new state is made from an old one. After a failure it is thrown away."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .._base.types import Array
from .._engine.block import Rows
from .._engine.runs import Run
from .._engine.scale import Scale
from .._engine.store import Store, renumber_groups
from .binning import Binner
from .state import State, Summary, group_bytes


class Draft:
    """Takes more rows on top of those of a state. Threads may add at the same time."""

    def __init__(self, state: State) -> None:
        self.summary = summary = state.summary
        self.store = Store(summary.options, state.stored, tidies=summary.bins is None)
        self._binner = None if summary.bins is None else Binner(summary.bins, self.store)
        if summary.groups is not None:
            self.store.reserved = group_bytes(summary.groups)

    def add(self, rows: Rows, scale: Scale, threads: int | None, *, borrowed: bool) -> None:
        if rows.groups is not None:
            self.store.reserved = group_bytes(self.summary.groups)
        if self._binner is None:
            self.store.add(rows, scale, threads, borrowed=borrowed)
        else:
            self._binner.add(rows, scale, threads)

    def add_all(self, rows: Rows, scale: Scale, threads: int | None) -> None:
        """Add the only rows that an exact state will ever have."""
        assert self._binner is None
        self.store.reserved = group_bytes(self.summary.groups)
        self.store.add_all(rows, scale, threads)

    def add_runs(self, runs: Sequence[Run], ids: Array | None) -> None:
        """Add the runs of another state. `ids` has the id here of each of its groups, if it has any."""
        if ids is None or np.array_equal(ids, np.arange(len(ids))):
            for run in runs:
                self.store.keep(run)
        else:
            self.store.rewrite(runs, partial(renumber_groups, ids))
        if self._binner is not None:
            self._binner.fit_if_large()

    def state(self, summary: Summary | None = None) -> State:
        """The new state, with another summary if one is given."""
        summary = summary or self.summary
        if self._binner is None:
            self.store.settle(grouped=summary.groups is not None)
        elif self._binner.bins is not summary.bins:
            summary = summary._replace(bins=self._binner.bins)
        return State(summary, self.store.stored())

    def sorted_state(self, *, is_final: bool = False) -> State:
        """The new state, with no row left waiting to be sorted. If it `is_final`, none will be added."""
        self.store.finish(is_final)
        if self._binner is not None:
            self._binner.fit()
        return self.state()


def with_rows_sorted(state: State, *, is_final: bool = False) -> State:
    if not state.stored.waiting and state.summary.bins is None:
        return state
    return Draft(state).sorted_state(is_final=is_final)


def with_bins_settled(state: State) -> State:
    """A sorted state for a result, in which each threshold has just the edge for the type that the scores have."""
    bins, scale = state.summary.bins, state.stored.scale
    if bins is None or bins.thresholds is None or scale is None:
        return state
    return with_rows_sorted(State(state.summary._replace(bins=replace(bins, score_type=scale.kind)), state.stored))
