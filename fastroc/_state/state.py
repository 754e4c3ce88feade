"""A state: all that is known of some rows, as one value. Accumulators, saved files and workers exchange it.

A state never changes. Reading or merging gives a new one, which shares its arrays with the old, so a failure has
nothing to undo. The tables that number group keys are shared too: they only grow, and an id never changes its meaning.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from .._base.text import shown
from .._engine.store import packed
from .._engine.stored import NOTHING_STORED, Stored
from .._options import Options
from .._rows.dropped import Dropped
from .._rows.keys import GroupIndex
from .._rows.labels import NO_LABELS_SEEN, SeenLabels
from .._rows.roles import Roles
from ..errors import InputError
from .identities import Identities

if TYPE_CHECKING:
    from .binning import Bins

RESULT_BYTES = 56
"""What the results of one group need in memory."""


class ColumnNames(NamedTuple):
    """The columns that rows were read from. A name is None where the rows came as arrays, or a role had several."""

    label: Any = None
    score: Any = None
    weight: Any = None
    by: tuple[Any, ...] = ()
    weighted: bool = False
    """Whether there were weights, with a name or without."""

    @classmethod
    def of(cls, roles: Roles) -> ColumnNames:
        weighted = roles.weight is not None
        if not roles.are_names:
            return cls(by=(None,) * len(roles.by), weighted=weighted)
        label, score = (_only_name(names) for names in (roles.labels, roles.scores))
        return cls(label, score, roles.weight, tuple(roles.by), weighted)

    @property
    def names(self) -> tuple[Any, ...]:
        return self.label, self.score, self.weight, *self.by


def _only_name(names: Mapping[Any, Any]) -> Any:
    return next(iter(names.values())) if len(names) == 1 else None


def joined_columns(earlier: ColumnNames | None, later: ColumnNames, *, names_must_match: bool) -> ColumnNames:
    """The columns of two sets of rows together, with the later names where the earlier rows have none."""
    if earlier is None or earlier == later:
        return later
    clash = _clash(earlier, later, names_must_match)
    if clash is not None:
        raise InputError(f"these rows cannot join those of the accumulator: {clash}")
    label, score, weight, *by = (b if a is None else a for a, b in zip(earlier.names, later.names, strict=True))
    return ColumnNames(label, score, weight, tuple(by), earlier.weighted)


def _clash(earlier: ColumnNames, later: ColumnNames, names_must_match: bool) -> str | None:
    if earlier.weighted != later.weighted:
        return "only one side has weights"
    if len(earlier.by) != len(later.by):
        if not earlier.by or not later.by:
            return "only one side is grouped by any columns"
        return f"one side is grouped by {len(earlier.by)} of its columns, and the other by {len(later.by)}"
    if names_must_match:
        for a, b in zip(earlier.names, later.names, strict=True):
            if a is not None and b is not None and a != b:
                return f"one side is of the column {shown(a)}, and the other of {shown(b)}"
    return None


class Summary(NamedTuple):
    """All of a state but its rows. It is small enough to send from a worker to the client."""

    options: Options
    bins: Bins | None = None
    """How scores are binned. None keeps them exact."""
    columns: ColumnNames | None = None
    """None until something has been read."""
    labels: SeenLabels = NO_LABELS_SEEN
    groups: GroupIndex | None = None
    dropped: Dropped = Dropped()
    identities: Identities = Identities()

    @property
    def weighted(self) -> bool:
        return self.columns is not None and self.columns.weighted


class State(NamedTuple):
    summary: Summary
    stored: Stored = NOTHING_STORED

    def __reduce__(self) -> tuple[Any, ...]:
        return State, (self.summary, packed(self.stored, self.summary.options))


def group_bytes(groups: GroupIndex | None) -> int:
    """The memory that group keys and their results need, which stored rows must leave free."""
    return 0 if groups is None else groups.nbytes + RESULT_BYTES * len(groups)
