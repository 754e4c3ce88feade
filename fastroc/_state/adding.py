"""A state with the rows of a source added."""

from functools import partial
from typing import Any

from .._base.types import Array
from .._engine import sizes
from .._engine.block import Rows
from .._engine.scale import ScaleError
from .._engine.store import Store
from .._engine.stored import with_few_rows
from .._readers.source import Source
from .._rows.keys import GroupIndex
from .._rows.labels import ZERO_AND_ONE
from .._rows.read import CheckedRows, Sink, read_rows
from .._rows.roles import Roles
from .._rows.small import small_keys, small_rows
from ..errors import InputError
from .draft import Draft
from .identities import file_identities
from .state import RESULT_BYTES, ColumnNames, State, Summary, group_bytes, joined_columns

_ROW_BYTES = 9
"""At most, for a score and a label. A weight and each key take `_COLUMN_BYTES` more."""
_COLUMN_BYTES = 8


def with_source(state: State, source: Source, roles: Roles, *, is_final: bool = False) -> State:
    """Read a source into a state. If it `is_final`, the state was empty and will take no other rows."""
    summary = state.summary
    new_columns = ColumnNames.of(roles)
    columns = joined_columns(summary.columns, new_columns, names_must_match=False)
    files = {}
    if source.data is not None:
        files = file_identities(source, new_columns.names, lists_datasets=not is_final)
        summary.identities.refuse_files(files)
    groups = None
    if roles.by:
        groups = GroupIndex([str(title) for title in roles.by]) if summary.groups is None else summary.groups.fork()
    if columns != summary.columns or groups is not None:
        summary = summary._replace(columns=columns, groups=groups)

    new_sink = partial(_StateSink, State(summary, state.stored), is_final)
    reader = read_rows(source, roles, summary.options, new_sink, labels=summary.labels, groups=groups)

    identities = summary.identities
    if reader.has_rows:
        if reader.saved_states:  # These bring the identities that they were saved with.
            saved = {file.name for file in reader.saved_states}
            files = {identity: name for identity, name in files.items() if name not in saved}
        if not is_final:  # A final state is never copied, pickled or saved.
            identities = identities.with_random()
        identities = identities.adding(files)
    dropped = summary.dropped + reader.dropped
    keys = reader.sink.number_keys()
    if groups is not None and keys is not None:
        groups, new_ids = groups.with_keys_first(keys)
        dropped = dropped.renumbered(new_ids)
    summary = Summary(summary.options, summary.bins, columns, reader.labels, groups, dropped, identities)
    state = reader.sink.draft.state(summary)
    if reader.saved_states:
        from .._readers.files import refuse_mixed
        from .saving import with_saved_states

        refuse_mixed(source.files or (), reader.saved_states)
        saved_states = sorted(reader.saved_states, key=lambda file: file.name)
        return with_saved_states(state, saved_states)
    return state


def with_small_batch(state: State, label: Any, score: Any, weight: Any, by: Any) -> State | None:
    """Add arrays by the small-call path.

    Returns None unless the state has seen the labels 0 and 1, the batch has weights and groups just where the state
    has, and it passes `small_rows`.
    """
    summary = state.summary
    columns = summary.columns
    if columns is None or not summary.identities.has_random or summary.labels.is_positive != ZERO_AND_ONE:
        return None
    if columns.weighted != (weight is not None) or len(columns.by) != (0 if by is None else 1):
        return None
    small = small_rows(label, score, weight, summary.options)
    if small is None:
        return None
    groups = None
    if summary.groups is not None:
        keys = small_keys(by, small)
        if keys is None:
            return None
        index = summary.groups.fork()
        groups = index.number([keys], threads=1)
        state = State(summary._replace(groups=index), state.stored)
    rows = small.for_store(groups)
    if summary.bins is None and (stored := with_few_rows(state.stored, rows, small.scale, summary.options)):
        return State(state.summary, stored)
    draft = Draft(state)
    draft.add(rows, small.scale, summary.options.threads, borrowed=True)
    return draft.state()


class _StateSink(Sink):
    """Hands checked rows to a draft."""

    takes_saved_states = True

    def __init__(self, state: State, is_final: bool) -> None:
        self.draft = Draft(state)
        self.checks_nan = self._is_final = is_final
        summary = state.summary
        self.takes_keys = summary.bins is None and summary.groups is not None and summary.groups.is_unused
        self._keyed = Store(summary.options) if self.takes_keys else None
        """The rows whose groups are yet to be numbered."""
        columns = summary.columns or ColumnNames()
        row_bytes = _ROW_BYTES + _COLUMN_BYTES * (columns.weighted + len(columns.by))
        self._most_rows = sizes.batch_rows(summary.options, row_bytes)

    def most_rows(self, scores_a_row: int) -> int:
        return self._most_rows

    def add(self, rows: CheckedRows, threads: int | None) -> None:
        [scores] = rows.scores
        assert rows.is_positive is not None
        batch = Rows(scores.values, rows.is_positive, rows.masses, rows.groups)
        keyed = self._keyed if rows.has_keys else None
        if self._is_final and rows.is_whole_source and len(scores.values) > sizes.SMALL:
            store = keyed or self.draft.store
            store.reserved = group_bytes(self.draft.summary.groups)
            store.add_all(batch, scores.scale, threads)
            # NaN has an outermost code, so finding it takes no pass over the scores.
            if rows.refuse_nan is not None and scores.scale.has_nan(store.outer_codes):
                rows.refuse_nan()
            return
        if rows.refuse_nan is not None:
            rows.refuse_nan()
        try:
            (keyed or self.draft).add(batch, scores.scale, threads, borrowed=rows.borrowed)
        except ScaleError as error:
            raise InputError(f"{scores.name}, from {rows.place(0)} on: {error}") from None

    def number_keys(self) -> Array | None:
        """Move the rows that came with keys into the draft. Returns the key of each id, if any rows came so."""
        if self._keyed is None or self._keyed.scale is None:
            return None
        from .._engine.numbering import number_groups

        return number_groups(self._keyed, self.draft.store, RESULT_BYTES + _COLUMN_BYTES)
