"""A state with the rows of a source added."""

from functools import partial

from .._engine.block import Rows
from .._engine.runs import ends_in_nan
from .._engine.scale import ScaleError
from .._engine.store import batch_rows
from .._readers.source import Source
from .._rows.keys import GroupIndex
from .._rows.read import CheckedRows, Sink, read_rows
from .._rows.roles import Roles
from ..errors import InputError
from .draft import Draft
from .identities import file_identities
from .state import ColumnNames, State, joined_columns

_ROW_BYTES = 9
"""At most, for a score and a label. A weight and each key take `_COLUMN_BYTES` more."""
_COLUMN_BYTES = 8


def with_source(state: State, source: Source, roles: Roles, *, is_final: bool = False) -> State:
    """Read a source into a state. If it `is_final`, the state was empty and will take no other rows."""
    summary = state.summary
    new_columns = ColumnNames.of(roles)
    columns = joined_columns(summary.columns, new_columns, names_must_match=False)
    files = file_identities(source, new_columns.names, lists_datasets=not is_final)
    summary.identities.refuse_files(files)
    groups = None
    if roles.by:
        groups = GroupIndex([str(title) for title in roles.by]) if summary.groups is None else summary.groups.fork()
    summary = summary._replace(columns=columns, groups=groups)

    new_sink = partial(_StateSink, State(summary, state.stored), is_final)
    reading = read_rows(source, roles, summary.options, new_sink, labels=summary.labels, groups=groups)

    identities = summary.identities
    if reading.has_rows:
        saved = {file.name for file in reading.saved_states}  # These bring the identities that they were saved with.
        files = {identity: name for identity, name in files.items() if name not in saved}
        identities = identities.with_random().adding(files)
    summary = summary._replace(labels=reading.labels, dropped=summary.dropped + reading.dropped, identities=identities)
    state = reading.sink.draft.state(summary)
    if reading.saved_states:
        from .._readers.files import refuse_mixed
        from .saving import with_saved_states

        refuse_mixed(source.files or (), reading.saved_states)
        saved_states = sorted(reading.saved_states, key=lambda file: file.name)
        return with_saved_states(state, saved_states)
    return state


class _StateSink(Sink):
    """Hands checked rows to a draft."""

    takes_saved_states = True

    def __init__(self, state: State, is_final: bool) -> None:
        self.draft = Draft(state)
        self.finds_nan = self._is_final = is_final
        columns = state.summary.columns or ColumnNames()
        row_bytes = _ROW_BYTES + _COLUMN_BYTES * (columns.weighted + len(columns.by))
        self._most_rows = batch_rows(state.summary.options, row_bytes)

    def most_rows(self, scores_a_row: int) -> int:
        return self._most_rows

    def add(self, rows: CheckedRows, threads: int | None) -> None:
        [scores] = rows.scores
        assert rows.is_positive is not None
        unsorted = Rows(scores.values, rows.is_positive, rows.masses, rows.groups)
        if self._is_final and rows.is_whole_source:
            self.draft.add_all(unsorted, scores.scale, threads)
            # NaN sorts to an end, where finding it takes no pass over the scores.
            if rows.refuse_nan is not None and ends_in_nan(self.draft.store.runs[0]):
                rows.refuse_nan()
            return
        try:
            self.draft.add(unsorted, scores.scale, threads, borrowed=rows.borrowed)
        except ScaleError as error:
            raise InputError(f"{scores.name}, from {rows.place(0)} on: {error}") from None
