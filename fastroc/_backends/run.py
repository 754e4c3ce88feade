"""A source to rows in order, on any back end.

Each partition is read into a state. Their summaries are merged here, each partition is aligned with the merged one, and
the back end then puts all rows into one order. This process sees labels, keys and counts, and never the rows.

On one machine there is one partition. Merging and aligning then change nothing, and `exchange` only chooses the pieces.
"""

import os
import sys
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from .._base.types import Array
from .._engine.block import Rows
from .._engine.ordered import OrderedRows
from .._engine.scale import Scale
from .._engine.store import Regroup, Store, renumber_groups, ungroup
from .._engine.stored import stored_lots
from .._options import Options
from .._readers.foreign import library
from .._readers.source import Source
from .._rows.read import no_rows_error
from .._rows.roles import Roles
from .._state.adding import with_source
from .._state.merging import merged_summaries
from .._state.state import State, Summary, group_bytes
from ..errors import InputError
from .backend import Backend, OpenedPartition, ReadPartition
from .threads import ThreadsBackend

_OTHER_ROWS = (
    "a partition had other rows when it was computed again for a lost worker: "
    "seed whatever is random in the frame, or write it to files and pass those"
)


class _Report(NamedTuple):
    """What this process learns of one attempt at a partition."""

    summary: Summary
    scale: Scale | None
    attempt: bytes
    checksum: object


def choose_backend(source: Source, options: Options) -> Backend:
    # Importing `distributed` is slow, and whoever has a client has imported it.
    if options.client is not None or ("distributed" in sys.modules and library(source.data) == "dask"):
        from .dask import DaskBackend, client_for

        client = client_for(source, options)
        if client is not None:
            return DaskBackend(client, source, options)
    return ThreadsBackend(source, options)


def order_source(backend: Backend, roles: Roles, options: Options) -> tuple[Summary, OrderedRows]:
    partitions = backend.map(partial(_read_partition, backend.open, roles), backend.split(roles.request(options)))
    reports = list(backend.collect(backend.map(_report, partitions)))

    summary = reports[0].summary
    if summary.options is not options:  # A task on a cluster has options of its own.
        summary = summary._replace(options=replace(options, client=None))
    new_ids: list[Array | None] = [None]  # The groups of the first partition keep their ids.
    for report in reports[1:]:
        summary, ids = merged_summaries(summary, report.summary)
        new_ids.append(ids)
    scales = [report.scale for report in reports if report.scale is not None]
    if not scales:
        raise no_rows_error(summary.dropped.total, summary.weighted)
    scale = reduce(Scale.widen, scales)

    partitions = backend.map(partial(_align_with_merged, scale), partitions, reports, new_ids)
    return summary, backend.exchange(partitions, scale, group_bytes(summary.groups))


def _read_partition(
    open_partition: Callable[[Any], OpenedPartition], roles: Roles, options: Options, partition: Any
) -> ReadPartition:
    source, checksum = open_partition(partition)
    state = with_source(State(Summary(options)), source, roles, is_final=True)
    return ReadPartition(state, os.urandom(16), checksum)


def _report(options: Options, partition: ReadPartition) -> _Report:
    return _Report(partition.state.summary, partition.state.stored.scale, partition.attempt, partition.checksum)


def _align_with_merged(
    scale: Scale, options: Options, partition: ReadPartition, report: _Report, new_ids: Array | None
) -> ReadPartition:
    """Give a partition the scale and the group ids of all partitions together.

    A worker may have read it again since its `report`, and numbered its groups differently. `new_ids` has the merged id
    of each group of that report.
    """
    if partition.checksum != report.checksum:  # The merged summary has the counts of the reported rows.
        raise InputError(_OTHER_ROWS)
    reported_groups, groups = report.summary.groups, partition.state.summary.groups
    is_same_attempt = partition.attempt == report.attempt
    has_merged_ids = new_ids is None and (groups is None or is_same_attempt)
    if has_merged_ids and partition.state.stored.scale in (scale, None):
        return partition
    regroup: Regroup = ungroup
    if groups is not None and reported_groups is not None:
        if new_ids is None:
            new_ids = np.arange(len(reported_groups), dtype=np.uint32)
        if is_same_attempt:
            regroup = partial(renumber_groups, new_ids)
        else:  # The rows may have come in another order this time, and the groups then got other ids.
            regroup = partial(_regroup_again, deepcopy(reported_groups).renumber(groups, 1), new_ids)
    store = Store(options)
    store.scale = scale
    store.rewrite(stored_lots(partition.state.stored, options), regroup)
    return replace(partition, state=State(partition.state.summary, store.stored()))


def _regroup_again(reported_ids: Array, new_ids: Array, rows: Rows) -> Rows:
    rows = renumber_groups(reported_ids, rows)
    assert rows.groups is not None
    if rows.groups.max(initial=0) >= len(new_ids):  # A key that the reported attempt did not have.
        raise InputError(_OTHER_ROWS)
    return renumber_groups(new_ids, rows)
