"""Rows that arrive in batches, from many places or over many days."""

import os
from collections.abc import Callable, Sequence
from copy import copy, deepcopy
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from .._base.text import shown
from .._base.types import Array
from .._base.uris import scrubbed
from .._engine.block import Rows
from .._engine.pieces import Pieces
from .._engine.runs import Run, ends_in_nan
from .._engine.scale import Scale, ScaleError
from .._engine.store import Store, batch_rows, ungroup
from .._engine.threads import shared_lock
from .._options import DEFAULTS, Options
from .._readers.column import Column
from .._results.binned import evaluation_of
from .._results.evaluation import Basis
from .._results.groups import Groups
from .._rows.dropped import Dropped
from .._rows.feed import Feed
from .._rows.gate import Fields, admit, plain_rows, read_scores, single
from .._rows.keys import GroupIndex
from .._rows.labels import Labels
from ..errors import InputError
from .identities import Identities, identities_of, new_identity, refuse_files, refuse_merge

if TYPE_CHECKING:
    from .._readers.paths import File

_RESULT_BYTES = 56
"""What the results of one group need."""

_counting = shared_lock()

Rewrite = Callable[[Callable[[Rows], Rows]], Pieces]
"""Gives the pieces of a result's rows after a change to them, wherever they are held."""


class Shape(NamedTuple):
    """What rows are made of. Names are None where the rows came as arrays."""

    label: Any
    score: Any
    weighted: bool
    weight: Any
    by: tuple[Any, ...]

    @classmethod
    def of(cls, feed: Feed) -> "Shape":
        named = feed.data is not None
        label, score = (next(iter(role.values())) if named else None for role in (feed.labels, feed.scores))
        by = tuple(feed.by) if named else (None,) * len(feed.by)
        return cls(label, score, feed.weight is not None, feed.weight if named else None, by)

    def named_as(self, other: "Shape") -> "Shape":
        """With the other's names where this has none."""

        def fill(own: Sequence[Any], others: Sequence[Any]) -> list[Any]:
            return [b if a is None else a for a, b in zip(own, others, strict=True)]

        return Shape(*fill(self[:4], other[:4]), tuple(fill(self.by, other.by)))  # type: ignore[call-arg]

    def clash(self, other: "Shape", names: bool) -> str | None:
        if self.weighted != other.weighted:
            return "only one side has weights"
        if len(self.by) != len(other.by):
            return f"one side is grouped by {len(self.by)} columns, and the other by {len(other.by)}"
        own, others = (*self[:2], self.weight, *self.by), (*other[:2], other.weight, *other.by)
        for a, b in zip(own, others, strict=True) if names else ():
            if a is not None and b is not None and a != b:
                return f"one side is of the column {shown(a)}, and the other of {shown(b)}"
        return None


def row_bytes(feed: Feed) -> int:
    """About what a row takes on its way through the gate and the sort, at most."""
    return 9 + 8 * (feed.weight is not None) + 8 * len(feed.by)


def may_reread(files: "Sequence[File] | None", options: Options) -> bool:
    """Whether `Labels.settle_none` applies: None could be dropped, and the input is files that are not pipes."""
    return options.missing == "drop" and bool(files) and all(file.system is not None for file in files or ())


def no_rows(dropped: int, weighted: bool) -> InputError:
    if dropped:
        return InputError(
            f"there are no rows to evaluate: {dropped:,} were dropped for a missing value, and none is left"
        )
    hint = ", or every weight is zero" if weighted else ". A stream or a reader is empty once it has been read"
    return InputError(f"there are no rows to evaluate: the input is empty{hint}")


class Accumulator:
    """Gathers rows exactly, in about one key a row, and spills to disk past `memory_limit`.

    It takes the options of `evaluate`. `weight` and `by` name columns for each `update` with `data=`. An update or a
    merge that fails leaves it as it was. One thread at a time may use it.

    >>> accumulator = Accumulator()
    >>> accumulator.update([0, 1], [0.2, 0.9]).update([1, 0], [0.3, 0.4]).result().auc
    0.75
    """

    def __init__(self, *, weight: Any = None, by: Any = None, **options: Any) -> None:
        if options.get("client") is not None:
            raise InputError(
                "an Accumulator lives in one process: pass client= to evaluate, or merge workers' accumulators"
            )
        self._configure(Options(**options) if options else DEFAULTS)
        self._weight, self._by = weight, by
        self._shape: Shape | None = None
        self._index: GroupIndex | None = None
        self._dropped = Dropped()
        self._counted: Identities = {}
        """Of all the rows that are here. It is only added to, so that a failure can take the last ones back."""
        self._identified = False
        """Whether it has an identity of its own, which it gets with the first rows that it reads."""

    def _configure(self, options: Options) -> Self:
        self._options, self._labels = options, Labels(options.positive)
        self._store: Store | None = self._new_store(options)
        return self

    def _new_store(self, options: Options) -> Store:
        return Store(options)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        parts = {"_store": self._open.copy(), "_labels": copy(self._labels), "_index": deepcopy(self._index)}
        vars(twin).update(vars(self) | parts, _counted=dict(self._counted))
        return twin

    @property
    def _open(self) -> Store:
        if self._store is None:
            raise InputError("this accumulator is closed")
        return self._store

    def close(self) -> None:
        """Let go of the rows and spill files. Results that were taken keep what they need."""
        self._store = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({'closed=True' if self._store is None else f'keys={len(self._store)}'})"

    def _all_or_nothing(self, change: Callable[[], object]) -> Self:
        take_back, state, seen, counted = self._open.mark(), vars(self).copy(), self._labels.seen, len(self._counted)
        scale = self._open.scale
        try:
            change()
            if self._open.scale is not scale:
                self._open.settle(self._index is not None)
        except BaseException:
            take_back()
            vars(self).update(state)
            self._labels.seen = seen
            while len(self._counted) > counted:
                self._counted.popitem()
            raise
        return self

    def update(self, label: Any, score: Any, *, data: Any = None, weight: Any = None, by: Any = None) -> Self:
        """Add rows: array-likes, or with `data` the columns of anything that `evaluate` reads."""
        weight, by = self._weight if weight is None else weight, self._by if by is None else by
        if (
            data is None
            and weight is None
            and by is None
            and self._takes_plain()
            and (plain := plain_rows(label, score))
        ):
            return self._all_or_nothing(partial(self._open.add, Rows(*plain[:2]), plain[2], self._options.threads))
        return self._all_or_nothing(partial(self._read, Feed.of({"label": label}, {"score": score}, weight, by, data)))

    def _takes_plain(self) -> bool:
        """Whether rows of 0/1 labels could tell it nothing new, so that small batches may skip most of the gate."""
        shape, usual = self._shape, self._labels.seen == {0: False, 1: True} and self._options.direction == "higher"
        return usual and self._identified and shape is not None and not shape.weighted and not shape.by

    def _adopt(self, shape: Shape, names: Any, compare_names: bool) -> None:
        if self._shape is None:
            self._shape, self._index = shape, GroupIndex([str(name) for name in names]) if shape.by else None
        elif shape != self._shape and (clash := self._shape.clash(shape, compare_names)):
            raise InputError(f"these rows cannot join those of the accumulator: {clash}")
        elif shape != self._shape:
            self._shape = self._shape.named_as(shape)

    def _read(self, feed: Feed, only: bool = False) -> None:
        """With `only`, these are all the rows that there will be."""
        files = feed.files() or ()
        if may_reread(files, self._options):
            self._labels.settle_none(partial(self._all_or_nothing, partial(self._read_once, feed, files, only)))
        else:
            self._read_once(feed, files, only)

    def _read_once(self, feed: Feed, files: "Sequence[File]", only: bool) -> None:
        shape = Shape.of(feed)
        self._adopt(shape, feed.by, False)
        identities = identities_of(feed, [shape.label, shape.score, shape.weight, *shape.by], only)
        refuse_files(self._counted, identities)
        states: list[File] = []
        most = batch_rows(self._options, row_bytes(feed))

        def consume(fields: Fields, threads: int | None) -> None:
            self._add(fields, threads, only and fields.whole, not fields.borrowed)

        has_rows = bool(feed.each(consume, self._options, most, states.append))
        self._open.settle(self._index is not None)
        if has_rows and not self._identified:
            self._counted[new_identity()], self._identified = "", True
        if has_rows:
            saved = {state.name for state in states}  # These bring the identities that they were saved with.
            self._counted.update({identity: name for identity, name in identities.items() if name not in saved})
        if states:
            from .._readers.files import refuse_mixed
            from .saving import load

            refuse_mixed(files, states)
            for file in sorted(states, key=lambda file: file.name):
                self._merge_state(file, load(file, self._options))

    def _merge_state(self, file: "File", state: "Accumulator") -> None:
        try:
            self._merge(state)
        except InputError as error:
            raise InputError(f"{file.name}: {error}") from None

    def _add(self, fields: Fields, threads: int | None, only: bool, own: bool) -> None:
        # NaN sorts to the ends, where finding it takes no pass over the scores.
        trusting = only and self._options.missing == "raise" and fields.weight is None and not fields.by
        fields.labels = [self._labels.mark_none(fields.labels[0], self._options.missing)]
        given, fields = fields, admit(fields, self._options, threads, trusting)
        if len(fields):
            labels = self._labels.read(single(fields.labels[0]), fields.place, threads)
            scores, scale = read_scores(single(fields.scores[0]), self._options.lower)
            groups = self._groups_of(fields.by, fields, threads)
            try:
                self._open.add(Rows(scores, labels, fields.weights, groups), scale, threads, own=own, only=only)
            except ScaleError as error:
                raise InputError(f"{fields.scores[0].name}, from {fields.place(0)} on: {error}") from None
            if trusting and ends_in_nan(self._open.runs[0]):
                admit(given, self._options, threads)
        if fields.dropped:
            groups = self._groups_of(fields.dropped_keys, given, threads)
            dropped = Dropped(fields.dropped) if groups is None else Dropped.of_rows(groups)
            with _counting:
                self._dropped += dropped

    def _groups_of(self, keys: Sequence[Column], batch: Fields, threads: int | None) -> Array | None:
        """The group of each of some keys of a batch, if rows are grouped."""
        if self._index is None:
            return None
        try:
            groups = self._index.number(keys, threads)
        except InputError as error:
            raise InputError(f"{error} (from {batch.place(0)} on)") from None
        self._reserve()
        return groups

    def _reserve(self) -> None:
        if self._index is not None:
            self._open.reserved = self._index.nbytes + _RESULT_BYTES * len(self._index)

    def merge(self, other: "Accumulator") -> Self:
        """Add the rows of another accumulator, which stays as it is. Rows that are counted already are refused."""
        return self._all_or_nothing(partial(self._merge, other))

    def _merge(self, other: "Accumulator") -> None:
        runs = other._open.finish() if isinstance(other, Accumulator) else []
        self._take_runs(runs, self._join(other))

    def _join(self, other: "Accumulator") -> Array | None:
        """Take on everything of another accumulator but its rows. Returns the id here of each of its groups."""
        if type(other) is not type(self):
            raise InputError(
                f"cannot merge {type(other).__name__} into {type(self).__name__}: they must be of one kind"
            )
        refuse_merge(self._counted, other._counted)
        for option in "direction", "weight_kind":
            if (own := getattr(self._options, option)) != (others := getattr(other._options, option)):
                raise InputError(f"cannot merge: one side has {option}={own!r}, and the other {others!r}")
        self._labels.merge(other._labels)
        if other._shape is not None:
            self._adopt(other._shape, other._index.names if other._index is not None else (), True)
        self._counted.update(other._counted)
        if self._index is None or other._index is None:
            self._dropped += other._dropped
            return None
        ids = self._index.renumber(other._index, self._options.threads)
        self._dropped += other._dropped.renumbered(ids)
        self._reserve()
        return ids

    def _take_runs(self, runs: list[Run], ids: Array | None) -> None:
        if ids is None or np.array_equal(ids, np.arange(len(ids))):
            for run in runs:
                self._open.keep(run)
        else:
            self._open.rewrite(runs, partial(regroup, ids))
        self._open.settle(self._index is not None)

    def result(self) -> Any:
        """An `Evaluation` of the rows so far, or `Groups` if they are grouped. Updates may go on."""
        return self._result(False)

    def _result(self, last: bool) -> Any:
        store = self._open
        self._all_or_nothing(partial(store.finish, last))
        rewrite = partial(rewritten, store.runs, self._options, store.reserved)
        return self._results_of(store.pieces(), store.scale, rewrite)

    def _results_of(self, pieces: Pieces, scale: Scale | None, rewrite: Rewrite, bins: Any = None) -> Any:
        weighted = self._shape is not None and self._shape.weighted
        if scale is None:
            raise no_rows(self._dropped.total, weighted)
        basis = Basis(scale, self._options, weighted, self._dropped.total, bins, columns=self._shape)
        if self._index is None:
            return evaluation_of(pieces, basis)
        pool = partial(rewrite, ungroup)
        groups = Groups(pieces, basis, self._index, pool, self._dropped, listed=False)
        # Only now is it known whether every key is a whole number, and later rows may change that.
        if (joined := self._index.with_whole_numbers(lambda: groups._shown)) is None:
            return groups
        index, ids = joined
        return Groups(rewrite(partial(regroup, ids)), basis, index, pool, self._dropped.renumbered(ids), listed=False)

    @property
    def dropped(self) -> int:
        """How many rows `missing="drop"` has left out."""
        return self._dropped.total

    @property
    def has_rows(self) -> bool:
        return bool(len(self._open))

    @classmethod
    def resume(cls, data: Any, label: str | None = None, score: str | None = None, **options: Any) -> "Accumulator":
        """An accumulator of some files, of which the first is a saved state that supplies what is not given."""
        from .saving import resume

        return resume(data, label, score, options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a state that `load` and the commands read. The file appears whole or not at all."""
        from .saving import save

        save(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], **options: Any) -> "Accumulator":
        """Read a saved state. `options` are those that it does not record, such as `memory_limit` and `threads`."""
        from .._readers.paths import list_files
        from .saving import load

        files = list_files([path])
        if len(files) > 1:
            raise InputError(f"{scrubbed(path)} is {len(files)} files: load each, and merge them")
        loaded = load(files[0], Options(**options))
        if "missing" in options:
            loaded._options.missing = options["missing"]
        for name in {"positive", "direction", "weight_kind"} & options.keys():
            if (recorded := getattr(loaded._options, name)) != options[name]:
                raise InputError(
                    f"{scrubbed(path)} was saved with {name}={shown(recorded)}, which cannot change: leave {name}= out"
                )
        return loaded


def regroup(ids: Array, rows: Rows) -> Rows:
    return rows._replace(groups=ids[rows.groups])


def rewritten(runs: list[Run], options: Options, reserved: int, change: Callable[[Rows], Rows]) -> Pieces:
    """The rows of some runs, changed."""
    store = Store(options)
    store.reserved = reserved + sum(page.nbytes for run in runs for page in run.pages if page.resident)
    store.rewrite(runs, change)
    return store.pieces(last=True)
