"""What `Evaluation` and `Groups` have in common: they hold sorted rows, and know how those were read."""

from copy import copy
from typing import Any, Self

from .._options import Direction, WeightKind
from .._state.state import ColumnNames
from .._stats.sums import SumTable


class ResultWithRows:
    """A result that holds rows, in memory, in spill files or on a cluster, until it is closed or collected."""

    _table: SumTable

    @property
    def direction(self) -> Direction:
        """Whether positives have the "higher" scores or the "lower" ones."""
        return self._table.basis.options.direction

    @property
    def positive(self) -> Any:
        """The label that was given as `positive=`, or None."""
        return self._table.basis.options.positive

    @property
    def weighted(self) -> bool:
        """Whether the rows have weights."""
        return self._table.basis.weighted

    @property
    def weight_kind(self) -> WeightKind | None:
        """What the weights were said to mean."""
        return self._table.basis.options.weight_kind

    @property
    def columns(self) -> ColumnNames:
        """The names of the `label`, `score` and `weight` columns. A name is None where the rows came as arrays."""
        return self._table.basis.columns

    @property
    def dropped(self) -> int:
        """How many rows `missing="drop"` left out."""
        return self._table.basis.dropped

    @property
    def exact(self) -> bool:
        """False if the scores were binned. Each bin is then one tie, and the order within it is not known."""
        return self._table.basis.bins is None

    @property
    def has_interval(self) -> bool:
        """Whether an interval for the AUC can be asked for."""
        return self._table.basis.why_no_interval is None

    @property
    def has_rate_interval(self) -> bool:
        """Whether `Confusion.interval` can be asked of its points."""
        return self._table.basis.why_no_rate_interval is None

    def close(self) -> None:
        """Let go of the rows. Figures that have been read stay readable."""
        self._table.close()

    def __copy__(self) -> Self:
        """A copy shares the rows, and is closed on its own."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _table=copy(self._table))
        vars(twin).pop("overall", None)  # Closing a result closes that too.
        return twin

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
