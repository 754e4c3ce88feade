"""Rows that arrive in batches, from many places or over many days."""

import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, Self, Unpack, cast, overload

from .._base.text import shown
from .._base.types import Array, ColumnLike
from .._engine.ordered import OrderedRows
from .._options import ScoreOptions, parse_options
from .._readers.arguments import column_names
from .._readers.source import Source
from .._results.evaluation import Evaluation
from .._results.groups import Groups
from .._results.of_rows import result_of
from .._rows.read import no_rows_error
from .._rows.roles import Roles
from .._state.adding import with_small_batch, with_source
from .._state.binning import Bins
from .._state.draft import with_bins_fitted, with_bins_settled
from .._state.merging import merged
from .._state.state import ColumnNames, State, Summary, group_bytes
from ..errors import InputError


class Accumulator[Result: Evaluation | Groups = Evaluation]:
    """Gathers rows exactly, in 4 or 8 bytes a row, and spills to disk past `memory_limit`.

    An update or a merge that fails leaves it as it was. One thread at a time may use it.

    To a type checker, `result()` is `Groups` if `by` is given here. Where only the updates have `by`, declare the
    variable as `Accumulator[Groups]`.

    Args:
        weight, by: the names of columns, for each `update` with `data=`.
        options: those of `evaluate`, except `client`.

    >>> accumulator = Accumulator()
    >>> accumulator.update([0, 1], [0.2, 0.9]).update([1, 0], [0.3, 0.4]).result().auc
    0.75
    """

    @overload
    def __init__(
        self, *, weight: ColumnLike | None = None, by: None = None, **options: Unpack[ScoreOptions]
    ) -> None: ...
    @overload
    def __init__(
        self: Accumulator[Groups],
        *,
        weight: ColumnLike | None = None,
        by: ColumnLike,
        **options: Unpack[ScoreOptions],
    ) -> None: ...
    def __init__(
        self, *, weight: ColumnLike | None = None, by: ColumnLike | None = None, **options: Unpack[ScoreOptions]
    ) -> None:
        self._start(None, weight, by, options)

    def _start(self, bins: Bins | None, weight: Any, by: Any, options: ScoreOptions) -> None:
        if options.get("client") is not None:
            raise InputError(
                "an Accumulator lives in one process: pass client= to evaluate, or merge workers' accumulators"
            )
        self._state: State | None = State(Summary(parse_options(type(self), options, ScoreOptions), bins))
        """None once it is closed."""
        self._weight = weight
        self._by = by

    @property
    def _open_state(self) -> State:
        if self._state is None:
            raise InputError("this accumulator is closed")
        return self._state

    @property
    def has_rows(self) -> bool:
        """Whether it has any row to evaluate. Dropped rows do not count."""
        return self._open_state.stored.rows > 0

    @property
    def dropped(self) -> int:
        """How many rows `missing="drop"` has left out."""
        return self._open_state.summary.dropped.total

    def update(
        self,
        label: ColumnLike,
        score: ColumnLike,
        *,
        data: Any = None,
        weight: ColumnLike | None = None,
        by: ColumnLike | None = None,
    ) -> Self:
        """Add rows: array-likes or, with `data`, the columns of anything that `evaluate` reads."""
        state = self._open_state
        weight = self._weight if weight is None else weight
        by = self._by if by is None else by
        updated = with_small_batch(state, label, score, weight, by) if data is None else None
        if updated is None:
            roles = Roles.of({"label": label}, {"score": score}, are_names=data is not None, weight=weight, by=by)
            updated = with_source(state, Source(data), roles)
        self._state = updated
        return self

    def merge(self, other: Accumulator[Any]) -> Self:
        """Add the rows of another accumulator, which stays as it is. Rows that are counted already are refused."""
        if not isinstance(other, Accumulator):
            raise InputError(
                f"cannot merge {type(other).__name__} into {type(self).__name__}: they must be of one kind"
            )
        self._state = merged(self._open_state, other._open_state)
        return self

    def result(self) -> Result:
        """An `Evaluation` of the rows so far, or `Groups` if they are grouped. Updates may go on."""
        self._state = with_bins_fitted(self._open_state)
        summary, stored = with_bins_settled(self._state)
        if stored.scale is None:
            raise no_rows_error(summary.dropped.total, summary.weighted)
        rows = OrderedRows.of_stored(stored, summary.options, group_bytes(summary.groups))
        return cast(Result, result_of(summary, rows))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a state that `load` and the commands read. The file appears whole or not at all."""
        from .._state.saving import save

        self._state = with_bins_fitted(self._open_state)
        save(self._state, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], **options: Unpack[ScoreOptions]) -> Accumulator[Result]:
        """Read a saved state. `options` are those that it does not record, such as `memory_limit` and `threads`.

        To a type checker, a grouped state is loaded with `Accumulator[Groups].load`.
        """
        from .._readers.paths import one_file
        from .._state.saving import load

        checked_options = parse_options(cls.load, options, ScoreOptions)
        file = one_file(path, "load each, and merge them, or use resume")
        summary, stored = load(file, checked_options)
        for name in {"positive", "direction", "weight_kind"} & options.keys():
            recorded = getattr(summary.options, name)
            if recorded != getattr(checked_options, name):
                raise InputError(
                    f"{file.name} was saved with {name}={shown(recorded)}, which cannot change: leave {name}= out"
                )
        if "missing" in options:
            summary = summary._replace(options=replace(summary.options, missing=checked_options.missing))
        return _accumulator_of(State(summary, stored), ColumnNames())

    @overload
    @classmethod
    def resume(
        cls,
        data: Any,
        label: str | None = None,
        score: str | None = None,
        *,
        weight: str | None = None,
        by: None = None,
        **options: Unpack[ScoreOptions],
    ) -> Accumulator[Result]: ...
    @overload
    @classmethod
    def resume(
        cls,
        data: Any,
        label: str | None = None,
        score: str | None = None,
        *,
        weight: str | None = None,
        by: str | Sequence[str],
        **options: Unpack[ScoreOptions],
    ) -> Accumulator[Groups]: ...
    @classmethod
    def resume(
        cls,
        data: Any,
        label: str | None = None,
        score: str | None = None,
        *,
        weight: str | None = None,
        by: str | Sequence[str] | None = None,
        **options: Unpack[ScoreOptions],
    ) -> Accumulator[Any]:
        """Go on from a saved state, and add more states and files of predictions to it.

        Args:
            data: paths, or what `list_files` gives. The first file must be a saved state.
            label, score, weight, by, options: as for `evaluate`. The first state supplies those that are not given.
        """
        from .._readers.files import is_saved_state
        from .._state.saving import roll_up

        checked_options = parse_options(cls.resume, options, ScoreOptions)
        files = Source(data).files
        if not files or not is_saved_state(files[0]):
            raise InputError(
                "resume takes the paths of files, of which the first must be a saved state: put one first, "
                "or use Accumulator().update(label, score, data=...)"
            )
        asked = ColumnNames(label, score, weight, tuple(column_names(by)), weighted=weight is not None)
        state, predictions = roll_up(files, asked, checked_options, options)
        accumulator = _accumulator_of(state, asked)
        if predictions:
            names = state.summary.columns or asked
            if names.label is None or names.score is None:
                raise InputError(
                    "the saved state does not name its columns: give label and score (--label, --score) "
                    "for the other files"
                )
            accumulator.update(names.label, names.score, data=predictions)
        return accumulator

    def close(self) -> None:
        """Let go of the rows and spill files. Results that were taken keep what they need."""
        self._state = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __copy__(self) -> Self:
        """A copy shares the rows so far. It numbers groups in tables of its own, so that neither grows by the other."""
        summary, stored = self._open_state
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _state=State(summary._replace(groups=deepcopy(summary.groups)), stored))
        return twin

    def __repr__(self) -> str:
        contents = "closed=True" if self._state is None else f"stored={self._state.stored.size}"
        return f"{type(self).__name__}({contents})"


class BinnedAccumulator[Result: Evaluation | Groups = Evaluation](Accumulator[Result]):
    """An `Accumulator` in fixed memory, for training loops and monitors. Its result has `auc_bounds`.

    Args:
        thresholds: where the counts are to be exact. Without them, scores are coarsened until they fit `bins`,
            whatever their range and order.
        bins: the most bins. With `by`, each group has bins of its own on one shared grid.
        weight, by, options: as for `Accumulator`.
    """

    @overload
    def __init__(
        self,
        thresholds: float | Sequence[float] | Array | None = None,
        *,
        bins: int = 65536,
        weight: ColumnLike | None = None,
        by: None = None,
        **options: Unpack[ScoreOptions],
    ) -> None: ...
    @overload
    def __init__(
        self: BinnedAccumulator[Groups],
        thresholds: float | Sequence[float] | Array | None = None,
        *,
        bins: int = 65536,
        weight: ColumnLike | None = None,
        by: ColumnLike,
        **options: Unpack[ScoreOptions],
    ) -> None: ...
    def __init__(
        self,
        thresholds: float | Sequence[float] | Array | None = None,
        *,
        bins: int = 65536,
        weight: ColumnLike | None = None,
        by: ColumnLike | None = None,
        **options: Unpack[ScoreOptions],
    ) -> None:
        self._start(Bins.of(thresholds, bins), weight, by, options)


def _accumulator_of(state: State, asked: ColumnNames) -> Accumulator[Any]:
    """An accumulator that goes on from a state. It has the `weight` and `by` of that or, if it is empty, as asked."""
    columns = state.summary.columns or asked
    accumulator: Accumulator[Any] = Accumulator() if state.summary.bins is None else BinnedAccumulator()
    accumulator._state = state
    accumulator._weight = columns.weight
    accumulator._by = list(columns.by) if columns.by and None not in columns.by else None
    return accumulator
