"""`read_rows`: the one way from a source to checked rows.

For each batch it finds the columns by their roles, checks their values, numbers the keys of groups and clusters, leaves
out the rows that do not count, and hands the rest to a sink. What a public function does with rows is its sink's job.
"""

import threading
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from .._base.types import Array
from .._engine import sizes
from .._engine.threads import checkpoint
from .._options import Options
from .._readers.batch import Batch
from .._readers.column import Column, either
from .._readers.source import Source
from ..errors import InputError
from .classes import Coded, code_classes
from .dropped import Dropped
from .keys import GroupIndex
from .labels import NO_LABELS_SEEN, LabelReader, NoneLabelError, SeenLabels
from .roles import Columns, Roles, width
from .values import Gaps, Scores, find_gaps, least_weight, one_value_a_row, read_class_scores, read_scores, with_types

if TYPE_CHECKING:
    from .._readers.paths import File

_LabelKind = Literal["binary", "multiclass", "multilabel"]


class OneClass(NamedTuple):
    """Which class of multilabel data a batch is about."""

    position: int
    class_count: int


@dataclass(slots=True)
class CheckedRows:
    """A batch of at least one row, in which nothing is missing and no weight is zero."""

    is_positive: Array | None
    """A boolean for each row or, in multilabel data, for each row and class. None if `classes` has the labels."""
    classes: list[Coded]
    """Where a row has one of many classes: the true one and, for a confusion matrix, the predicted one."""
    scores: list[Scores]
    """One for each model. For many classes it is a single one, with a column for each class."""
    weights: Array | None
    groups: Array | None
    """The id of each row's group."""
    clusters: Array | None
    place: Callable[[int], str]
    borrowed: bool
    """Whether the arrays may be the caller's, so that a sink must copy what it keeps."""
    is_whole_source: bool
    """Whether these are all the rows, as arrays and frames are. A file's batch never is, even if it is the only one."""
    part: int = 0
    """The number of its part. Threads bring parts in any order, and the batches of one part in theirs."""
    one_class: OneClass | None = None
    """Multilabel rows with gaps come a class at a time, because each class loses only the rows that it lacks."""
    refuse_nan: Callable[[], object] | None = None
    """Set if the check for NaN scores is deferred to the sink, which calls this if it finds one."""

    @property
    def has_keys(self) -> bool:
        """Whether `groups` has each row's key, as 64 bits, and not its id. Only a sink that `takes_keys` gets those."""
        return self.groups is not None and self.groups.itemsize == 8

    @property
    def masses(self) -> Array | None:
        """The weights as the engine takes them."""
        return None if self.weights is None else self.weights[:, None]


class Sink(ABC):
    """Takes the checked rows of one reading. Threads call `add` at the same time."""

    takes_saved_states = False
    checks_nan = False
    """Whether it can check a whole source for NaN scores while it scatters it, which saves the reader a pass."""

    takes_keys = False
    """Whether it can number groups itself, which is faster where they are many."""

    @abstractmethod
    def most_rows(self, scores_a_row: int) -> int:
        """The most rows that a batch may have."""

    @abstractmethod
    def add(self, rows: CheckedRows, threads: int | None) -> None: ...


def read_rows[S: Sink](
    source: Source,
    roles: Roles,
    options: Options,
    new_sink: Callable[[], S],
    *,
    labels: SeenLabels = NO_LABELS_SEEN,
    groups: GroupIndex | None = None,
) -> RowReader[S]:
    """Read a source into a new sink. `labels` and `groups` are what earlier rows have shown, if there were any."""
    if groups is None and roles.by:
        groups = GroupIndex([str(title) for title in roles.by])
    try:
        return RowReader(roles, options, new_sink(), LabelReader(options, labels), groups).run(source)
    except NoneLabelError as error:
        # A text file's None was taken for a class before two others came. Read again, with None as missing.
        if options.missing == "drop" and source.can_be_read_again and not labels.has_none:
            with suppress(NoneLabelError):
                label_reader = LabelReader(options, labels, none_is_missing=True)
                reader = RowReader(roles, options, new_sink(), label_reader, groups).run(source)
                if len(reader.labels.is_positive) == 2:
                    return reader
        raise error from None


class RowReader[S: Sink]:
    """One pass over a source. Afterwards, its attributes are what the pass has found."""

    def __init__(
        self, roles: Roles, options: Options, sink: S, label_reader: LabelReader, groups: GroupIndex | None
    ) -> None:
        self.sink = sink
        self.groups = groups
        self.clusters = GroupIndex([str(title) for title in roles.cluster]) if roles.cluster else None
        self.has_rows = False
        """Whether the source had any row, dropped or not."""
        self.dropped = Dropped()
        self.dropped_but_usable: dict[int, Dropped] = defaultdict(Dropped)
        """For each model or multilabel class, by position: the dropped rows that had all the values that it needs."""
        self.saved_states: list[File] = []
        """Files that turned out to be saved states. They were not read."""
        self._roles = roles
        self._options = options
        self._label_reader = label_reader
        self._lock = threading.Lock()
        self._passes_keys: bool | None = None if sink.takes_keys else False
        """Whether the sink is to number the groups. The first batch decides."""

    @property
    def labels(self) -> SeenLabels:
        return self._label_reader.seen

    def run(self, source: Source) -> RowReader[S]:
        if not self._options.progress:
            self._read_source(source, None)
        else:
            with _progress_bar() as advance:
                self._read_source(source, advance)
        return self

    def _read_source(self, source: Source, advance: Callable[[int], None] | None) -> None:
        def check_batches(part: int, batches: Iterable[Batch | None], threads: int | None) -> None:
            for batch in batches:
                whole_batch = self._roles.columns(batch)
                for columns in whole_batch.split(self.sink.most_rows(width(whole_batch.scores))):
                    checkpoint()
                    for rows in self._check(columns, threads):
                        rows.part = part
                        self.sink.add(rows, threads)
                    if advance is not None:
                        advance(len(columns))

        on_saved_state = self.saved_states.append if self.sink.takes_saved_states else _refuse_saved_state
        most_rows = self.sink.most_rows(len(self._roles.scores))
        options = self._options
        request = self._roles.request(options)
        source.read(check_batches, request, most_rows, options.thread_count, on_saved_state, options.memory_limit)

    def _check(self, given: Columns, threads: int | None) -> Iterator[CheckedRows]:
        """Take one batch through every step. Nothing comes of a batch in which no row counts."""
        if not len(given):
            return
        self.has_rows = True
        label_kind = self._label_kind(given)
        if label_kind != "multiclass":
            given.labels = [self._label_reader.mark_none(column) for column in given.labels]

        columns = with_types(given, threads)
        defers_nan_check = self._defers_nan_check(given)
        listed_classes = self._roles.classes if label_kind == "multiclass" else None
        gaps = find_gaps(columns, self._options, listed_classes, threads, defers_nan_check=defers_nan_check)
        if self._passes_keys is not False and self._decides_to_pass_keys(given):
            yield from self._check_with_keys(given, columns, gaps, threads)
            return
        ids = _Ids(
            groups=_number(self.groups, given.by, given, threads),
            clusters=_number(self.clusters, given.cluster, given, threads),
        )
        if gaps.anywhere is not None:
            self._count_dropped(gaps, ids.groups)

        if label_kind == "multilabel":
            if width(given.scores) == 1 and gaps.anywhere is not None and gaps.anywhere.all():
                return  # A list column that has only nulls has no width.
            _check_score_for_each_label(given)
            if gaps.anywhere is not None:
                yield from self._check_class_by_class(given, ids, gaps.anywhere, threads)
                return
        columns, ids = self._rows_that_count(columns, ids, gaps, threads)
        if len(columns):
            rows = self._convert(columns, ids, label_kind, threads)
            if defers_nan_check:
                rows.refuse_nan = partial(find_gaps, columns, self._options, None, threads)
            yield rows

    def _decides_to_pass_keys(self, given: Columns) -> bool:
        assert self.groups is not None
        with self._lock, _naming_place(given):
            if self._passes_keys is None:
                is_small = given.is_whole_source and len(given) <= sizes.SMALL
                self._passes_keys = not is_small and self.groups.has_many_keys(given.by)
        return self._passes_keys

    def _check_with_keys(
        self, given: Columns, columns: Columns, gaps: Gaps, threads: int | None
    ) -> Iterator[CheckedRows]:
        """Only dropped rows are numbered here. Rows without a key go apart, with the id of the missing key."""
        assert self.groups is not None
        with _naming_place(given):
            keys, is_keyless = self.groups.key_bits(given.by)
        if gaps.anywhere is not None:
            dropped, ids = np.flatnonzero(gaps.anywhere), np.zeros(len(keys), np.uint32)
            ids[dropped] = self.groups.number([given.by[0].take(dropped)], threads)
            self._count_dropped(gaps, ids)
        parts = [(keys, gaps.anywhere)]
        if is_keyless is not None:
            no_keys = np.zeros(len(keys), np.uint32)
            parts = [(keys, either(gaps.anywhere, is_keyless)), (no_keys, either(gaps.anywhere, ~is_keyless))]
        for groups, left_out in parts:
            own, own_ids = self._rows_that_count(columns, _Ids(groups, None), gaps._replace(anywhere=left_out), threads)
            if len(own):
                rows = self._convert(own, own_ids, "binary", threads)
                rows.is_whole_source &= is_keyless is None
                yield rows

    def _label_kind(self, given: Columns) -> _LabelKind:
        if self._roles.classes is None:
            return "binary"
        return "multilabel" if given.scores and width(given.labels) > 1 else "multiclass"

    def _defers_nan_check(self, given: Columns) -> bool:
        """A small batch is faster to check here than in the sink."""
        is_simple = given.weight is None and not given.by and self._options.missing == "raise"
        return self.sink.checks_nan and given.is_whole_source and is_simple and len(given) > sizes.SMALL

    def _count_dropped(self, gaps: Gaps, groups: Array | None) -> None:
        assert gaps.anywhere is not None
        dropped = Dropped.of_rows(gaps.anywhere, groups)
        with self._lock:
            self.dropped += dropped
        if self._roles.classes is None and len(gaps.in_scores) > 1:
            for model, in_score in enumerate(gaps.in_scores):
                self._count_usable(model, gaps.anywhere, either(gaps.in_label_or_weight, in_score), groups)

    def _count_usable(self, position: int, dropped: Array, is_missing: Array | None, groups: Array | None) -> None:
        usable = Dropped.of_rows(dropped if is_missing is None else dropped & ~is_missing, groups)
        with self._lock:
            self.dropped_but_usable[position] += usable

    def _check_class_by_class(
        self, given: Columns, all_ids: _Ids, dropped: Array, threads: int | None
    ) -> Iterator[CheckedRows]:
        for position, one_class in enumerate(given.class_by_class()):
            columns = with_types(one_class, threads)
            gaps = find_gaps(columns, self._options, None, threads)
            self._count_usable(position, dropped, gaps.anywhere, all_ids.groups)
            columns, ids = self._rows_that_count(columns, all_ids, gaps, threads)
            if len(columns):
                rows = self._convert(columns, ids, "binary", threads)
                rows.one_class = OneClass(position, width(given.scores))
                yield rows

    def _rows_that_count(self, columns: Columns, ids: _Ids, gaps: Gaps, threads: int | None) -> tuple[Columns, _Ids]:
        """Leave out the rows that lack a value, and then those whose weight is zero."""
        if gaps.anywhere is not None:
            complete = np.flatnonzero(~gaps.anywhere)
            columns, ids = columns.take(complete), ids.take(complete)
        weight = columns.weight
        if weight is not None and len(columns) and least_weight(weight, columns.place, self._options, threads) == 0:
            nonzero = np.flatnonzero(weight.values)
            columns, ids = columns.take(nonzero), ids.take(nonzero)
        return columns, ids

    def _convert(self, columns: Columns, ids: _Ids, label_kind: _LabelKind, threads: int | None) -> CheckedRows:
        """Turn complete columns into the arrays that the engine takes."""
        is_positive = None
        classes = []
        if label_kind == "multiclass":
            classes = [code_classes(column, threads) for column in columns.labels]
        elif label_kind == "multilabel":
            is_positive = self._label_reader.read_multilabel(columns.labels, columns.place, threads)
        else:
            is_positive = self._label_reader.read(one_value_a_row(columns.labels[0]), columns.place, threads)

        lower = self._options.lower
        if label_kind != "binary" and columns.scores:
            scores = [read_class_scores(columns.scores, lower)]
        else:
            scores = [read_scores(one_value_a_row(column), lower, threads) for column in columns.scores]
        return CheckedRows(
            is_positive=is_positive,
            classes=classes,
            scores=scores,
            weights=None if columns.weight is None else columns.weight.values,
            groups=ids.groups,
            clusters=ids.clusters,
            place=columns.place,
            borrowed=columns.borrowed,
            is_whole_source=columns.is_whole_source,
        )


class _Ids(NamedTuple):
    """The id of each row's group and of its cluster, where those roles have columns."""

    groups: Array | None
    clusters: Array | None

    def take(self, rows: Array) -> _Ids:
        return _Ids(*(None if ids is None else ids[rows] for ids in self))


def _number(index: GroupIndex | None, keys: Sequence[Column], batch: Columns, threads: int | None) -> Array | None:
    if index is None:
        return None
    with _naming_place(batch):
        return index.number(keys, threads)


@contextmanager
def _naming_place(batch: Columns) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{error} (from {batch.place(0)} on)") from None


def _check_score_for_each_label(given: Columns) -> None:
    labels, scores = width(given.labels), width(given.scores)
    if labels != scores:
        raise InputError(f"there are labels for {labels} classes, but there are scores for {scores}")


def _refuse_saved_state(file: File) -> None:
    raise InputError(
        f"{file.name} is a saved state, which has forgotten which scores share a row: pass the predictions"
    )


def no_rows_error(dropped: int, weighted: bool) -> InputError:
    if dropped:
        return InputError(
            f"there are no rows to evaluate: {dropped:,} were dropped for a missing value, and none is left"
        )
    hint = ", or every weight is zero" if weighted else ". A stream or a reader is empty once it has been read"
    return InputError(f"there are no rows to evaluate: the input is empty{hint}")


@contextmanager
def _progress_bar() -> Iterator[Callable[[int], None]]:
    """Count rows on standard error. Gives a function that adds to the count."""
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), "{task.completed:,} rows", TimeElapsedColumn()
    console = Console(stderr=True)
    with Progress(
        *columns, console=console, transient=console.is_terminal, redirect_stdout=False, redirect_stderr=False
    ) as progress:
        yield partial(progress.advance, progress.add_task("", total=None))
