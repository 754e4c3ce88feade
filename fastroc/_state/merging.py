"""Two states as one."""

from typing import NamedTuple

from .._base.types import Array
from .._rows.keys import GroupIndex
from .._rows.labels import LabelReader
from ..errors import InputError
from .draft import Draft, with_bins_fitted
from .state import State, Summary, joined_columns


class MergedSummary(NamedTuple):
    summary: Summary
    ids: Array | None
    """The id that each of the second summary's groups has in it."""


def merged(first: State, second: State) -> State:
    """The rows of both states, under the options of the first. Rows that both hold are refused."""
    second = with_bins_fitted(second)
    summary, ids = merged_summaries(first.summary, second.summary)
    draft = Draft(State(summary, first.stored))
    draft.absorb(second.stored, ids)
    return draft.state()


def merged_summaries(first: Summary, second: Summary) -> MergedSummary:
    if (first.bins is None) != (second.bins is None):
        raise InputError(f"cannot merge {_kind(second)} into {_kind(first)}: they must be of one kind")
    bins = None if first.bins is None or second.bins is None else first.bins.merged(second.bins)
    identities = first.identities.merged(second.identities)
    for option in "direction", "weight_kind":
        a, b = getattr(first.options, option), getattr(second.options, option)
        if a != b:
            raise InputError(f"cannot merge: one side has {option}={a!r}, and the other {b!r}")
    label_reader = LabelReader(first.options, first.labels)
    label_reader.merge(second.labels, second.options.positive)

    columns = first.columns
    if second.columns is not None:
        columns = joined_columns(first.columns, second.columns, names_must_match=True)
    groups, ids, dropped = first.groups, None, second.dropped
    if second.groups is not None:
        groups = GroupIndex(second.groups.names) if first.groups is None else first.groups.fork()
        ids = groups.renumber(second.groups, first.options.thread_count)
        dropped = dropped.renumbered(ids)
    summary = Summary(first.options, bins, columns, label_reader.seen, groups, first.dropped + dropped, identities)
    return MergedSummary(summary, ids)


def _kind(summary: Summary) -> str:
    return "Accumulator" if summary.bins is None else "BinnedAccumulator"
