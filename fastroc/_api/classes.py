"""Many classes, as groups: each class, or each ordered pair of classes, is one binary problem."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from .._base.checks import choose
from .._base.text import listed
from .._base.types import Array
from .._engine import sizes
from .._engine.block import Block, Rows
from .._engine.runs import Page, Run
from .._engine.scale import Scale
from .._engine.sort import sort_rows
from .._engine.store import Store, batch_rows, ungroup
from .._engine.threads import each, slices
from .._options import Options
from .._readers.arrays import as_column
from .._readers.categories import MOST_CLASSES
from .._readers.column import Column
from .._readers.names import split_element
from .._results.evaluation import Basis
from .._results.groups import Groups
from .._rows.class_columns import ScoreClasses, refuse_contradiction, score_order
from .._rows.classes import class_list, code_classes
from .._rows.dropped import Dropped
from .._rows.feed import Feed, column_names, several
from .._rows.gate import Fields, admit, read_score_table, read_scores
from .._rows.keys import GroupIndex
from .._rows.labels import Labels
from ..errors import InputError
from .accumulator import no_rows, rewritten

MOST_PAIRED_CLASSES = 4096
_STRIP = 16
"""Score columns that are copied out of their rows together: one cache line of float32."""
_UNNAMED = "\0"


def _columns(value: Any, stem: str, data: Any, rows: int | None) -> dict[Any, Any]:
    """An argument as named columns. A list of lists is taken by rows, as NumPy does, unless only columns would fit."""
    if data is not None:
        return {f"{stem} {i}": name for i, name in enumerate(column_names(value))}
    if isinstance(value, list | tuple) and value and isinstance(value[0], list | tuple) and rows in (None, len(value)):
        return {stem: value}
    if (
        isinstance(value, list | tuple)
        and value
        and hasattr(value[0], "__len__")
        and len(value[0]) != rows == len(value)
    ):
        return {stem: value}
    return several(value, stem)


def _names(value: Any, data: Any, options: Options) -> list[Any] | None:
    """The user's own names for an argument's columns, if it has several that all have one."""
    if data is not None:
        names = column_names(value)
        # Without a header a name is a place in the file, and that of an element is a place in a list.
        return names if len(names) > 1 and options.header and not any(split_element(n)[1] for n in names) else None
    if isinstance(value, list | tuple) and not (value and hasattr(value[0], "name")):
        return None
    names = list(several(value, _UNNAMED))
    is_default = names == list(range(len(names))) or str(names[0]).startswith(_UNNAMED)  # pandas numbers its columns.
    return names if len(names) > 1 and not is_default else None


def _width(columns: Sequence[Column]) -> int:
    return sum(1 if column.is_text else int(np.prod(column.values.shape[1:])) for column in columns)


def _one_by_one(columns: Sequence[Column]) -> Iterator[Column]:
    """Columns, with each that has several values a row taken apart."""
    for column in columns:
        if column.is_text or column.values.ndim == 1:
            yield column
        else:
            yield from map(column.element, range(column.values.shape[1]))


def _dropped_by_class(total: int, counts: Sequence[int]) -> Dropped:
    return Dropped(total, ((np.arange(len(counts)) + 1, np.array(counts)),))


class _Classes:
    def __init__(self, classes: ScoreClasses, paired: bool, options: Options) -> None:
        self.classes, self.paired, self.options = classes, paired, options
        self.store, self.labels = Store(options), Labels(options.positive)

    def _check(self, count: int) -> None:
        most = MOST_PAIRED_CLASSES if self.paired else MOST_CLASSES
        if not 2 <= count <= most:
            raise InputError(
                f"there must be scores for 2 to {most:,} classes, and there are {count:,}: use evaluate for one"
            )

    def add(self, fields: Fields, threads: int | None) -> list[Dropped]:
        """Returns the dropped rows of each part. A count that is not by class is for every class."""
        row_bytes = 4 + 4 * (fields.weight is not None)
        most = max(batch_rows(self.options, row_bytes) // max(_width(fields.scores), 1), 16)
        add = self._add_multilabel if _width(fields.labels) > 1 else self._add_multiclass
        return [add(part, threads) for part in fields.split(most)]

    def _add_multiclass(self, fields: Fields, threads: int | None) -> Dropped:
        fields = admit(fields, self.options, threads, classes=self.classes.listed)
        if len(fields):
            scores, scale = read_score_table(fields.scores, self.options.lower)
            self._check(count := scores.shape[1])
            self.options.refuse("evaluate_classes, with one label a row,", "positive")
            column = fields.labels[0]
            positions = self.classes.positions(code_classes(column, threads), count, column.name, fields.place)
            (self._add_pairs if self.paired else self._add_each)(scores, positions, fields.weights, scale, threads)
        return Dropped(fields.dropped)

    def _add_multilabel(self, given: Fields, threads: int | None) -> Dropped:
        given.labels = [self.labels.mark_none(column, self.options.missing) for column in given.labels]
        fields, count = admit(given, self.options, threads), _width(given.scores)
        if not len(fields) and count == 1:  # A list column of nulls has no width.
            return Dropped(fields.dropped)
        self._check(count)
        self.classes.by_position(count)
        if _width(given.labels) != count or self.paired:
            problem = "scheme='ovo' needs one label a row" if self.paired else f"there are scores for {count}"
            raise InputError(f"there are labels for {_width(given.labels)} classes, but {problem}")
        if fields.dropped:
            return _dropped_by_class(fields.dropped, self._add_each_alone(given, threads))
        if len(fields):
            scores, scale = read_score_table(fields.scores, self.options.lower)
            self._add_each(scores, self._indicators(fields, threads), fields.weights, scale, threads)
        return Dropped()

    def _add_each_alone(self, fields: Fields, threads: int | None) -> list[int]:
        """Multilabel rows with gaps: each class loses only the rows that it lacks. Returns how many those are."""
        dropped = []
        for j, (label, score) in enumerate(zip(_one_by_one(fields.labels), _one_by_one(fields.scores), strict=True)):
            own = admit(replace(fields, labels=[label], scores=[score]), self.options, threads)
            dropped.append(own.dropped)
            if len(own):
                scores, scale = read_scores(own.scores[0], self.options.lower)
                hits, groups = self.labels.read(own.labels[0], own.place, threads), np.full(len(own), j + 1, np.uint32)
                self.store.add(Rows(scores, hits, own.weights, groups), scale, threads)
        return dropped

    def _indicators(self, fields: Fields, threads: int | None) -> Array:
        """Multilabel labels, as booleans with a column for each class."""
        read = []
        for column in fields.labels:
            width = column.values.size // len(fields)
            flat = Column(column.values.reshape(-1), column.name, None, column.categories, untyped=column.untyped)
            read.append(self.labels.read(flat, partial(_place_of, fields, width), threads).reshape(-1, width))
        return read[0] if len(read) == 1 else np.hstack(read)

    def _add_each(self, scores: Array, labels: Array, masses: Array | None, scale: Scale, threads: int | None) -> None:
        """Each class against the rest. `labels` are positions, or indicators. Class j is group j + 1."""
        size, count = scores.shape
        if size < sizes.BUCKET // 4:
            hits = labels if labels.ndim == 2 else labels[:, None] == np.arange(count)
            groups = np.tile(np.arange(1, count + 1, dtype=np.uint32), size)
            repeated = None if masses is None else np.repeat(masses, count, axis=0)
            self.store.add(Rows(scores.flatten(), hits.flatten(), repeated, groups), scale, threads, own=True)
            return

        def sort(strip: Array, first: int, j: int) -> Page:
            hits = labels == j if labels.ndim == 1 else np.ascontiguousarray(labels[:, j])
            block: Block = sort_rows(Rows(strip[j - first], hits, masses), scale, 1)
            return Page(block._replace(segments=block.segments + 2 * (j + 1)))

        pages, room = [], np.empty((_STRIP, size), scores.dtype)
        for first in range(0, count, _STRIP):
            strip = _transposed(scores[:, first : first + _STRIP], room, threads)
            pages += each(partial(sort, strip, first), range(first, first + len(strip)), threads)
        self.store.keep(Run(pages, scale))

    def _add_pairs(self, scores: Array, own: Array, masses: Array | None, scale: Scale, threads: int | None) -> None:
        """A row of class a is a positive of (a, b) by its score for a, and a negative of (b, a) by that for b."""
        count = scores.shape[1]
        for part in slices(len(own), max(min(sizes.RUN, batch_rows(self.options, 64)) // count, 1)):
            a, slot, rows = own[part, None], np.arange(count - 1, dtype=np.int32), scores[part]
            b = slot + (slot >= a)
            groups = np.concatenate([a * (count - 1) + slot, b * (count - 1) + a - (a > b)], axis=None) + 1
            both = np.concatenate(
                [np.take_along_axis(rows, at, 1) for at in (np.broadcast_to(a, b.shape), b)], axis=None
            )
            repeated = None if masses is None else np.tile(np.repeat(masses[part], count - 1, axis=0), (2, 1))
            added = Rows(both, np.arange(len(both)) < b.size, repeated, groups.astype(np.uint32))
            self.store.add(added, scale, threads, own=True)

    def index(self) -> GroupIndex:
        classes = self.classes.finish()
        names, count = as_column(list(classes), "classes"), len(classes)
        index = GroupIndex(["positive", "negative"] if self.paired else ["class"])
        pairs = np.nonzero(~np.eye(count, dtype=bool)) if self.paired else [np.arange(count)]
        if not np.array_equal(
            index.number([names.without_categories().take(at) for at in pairs], 1), np.arange(len(pairs[0])) + 1
        ):
            raise InputError(f"classes must name each class once, but they are {listed(classes)}")
        return index


def _place_of(fields: Fields, width: int, cell: int) -> str:
    return fields.place(cell // width)


def _transposed(table: Array, room: Array, threads: int | None) -> Array:
    """Columns as contiguous rows, copied in steps that stay in the cache."""
    if table.T.flags.carray:
        return table.T
    rows = room[: table.shape[1]]

    def copy(part: slice) -> None:
        for start in range(part.start, part.stop, 512):
            step = slice(start, min(start + 512, part.stop))
            rows[:, step] = table[step].T

    each(copy, slices(len(table), sizes.SMALL), threads)
    return rows


def evaluate_classes(
    label: Any,
    scores: Any,
    *,
    data: Any = None,
    classes: Sequence[Any] | None = None,
    scheme: str = "ovr",
    weight: Any = None,
    **options: Any,
) -> Groups:
    """Evaluate a score for each class: against the rest ("ovr"), or against each other class ("ovo").

    `scores` is an (n, k) array, a list of columns or a list column. `label` has a class for each row or, for multilabel
    data, the shape of `scores`. `classes` names the class of each score column, unless the labels are 0 to k - 1 or
    the columns are named for the classes.
    The result's keys are the classes, or (positive, negative) pairs. Its `mean()` is the macro average, and its
    `overall` the micro average. The weighted one is `mean(weight="positives")`, or for "ovo" `mean(weight="rows")`.

    >>> evaluate_classes([0, 1, 2], [[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.2, 0.5, 0.3]]).mean()
    0.75
    """
    choose("scheme", scheme, "ovr", "ovo")
    settings = Options(**options)
    settings.refuse("evaluate_classes", "client")
    labels = _columns(label, "label", data, None)
    first = next(iter(labels.values()), None)
    columns = _columns(scores, "scores", data, len(first) if data is None and hasattr(first, "__len__") else None)  # type: ignore[arg-type]
    if not labels or not columns:
        raise InputError("evaluate_classes needs labels, and scores for each class")
    classes = None if classes is None else class_list(classes)
    label_names, names = _names(label, data, settings), _names(scores, data, settings)
    if classes is not None and label_names is not None:
        refuse_contradiction(label_names, classes)
    if names is not None and (order := score_order(names, label_names, classes)) is not None:
        given = list(columns.items())
        columns = dict(given[i] for i in order)
    reader = _Classes(ScoreClasses(classes, names), scheme == "ovo", settings)
    feed = Feed.of(labels, columns, weight, None, data)
    counts = list(chain.from_iterable(feed.each(reader.add, settings, batch_rows(settings, 8 * len(columns)))))
    dropped = sum(counts, Dropped())
    store = reader.store
    if store.scale is None:
        raise no_rows(dropped.total, weight is not None)
    store.settle(True)
    index = reader.index()
    if for_every_class := sum(count.total for count in counts if not count.parts):
        dropped += _dropped_by_class(0, [for_every_class] * (len(index) - 1))
    basis = Basis(store.scale, settings, weight is not None, dropped.total)
    pieces = store.pieces(last=True)
    return Groups(pieces, basis, index, partial(rewritten, store.runs, settings, 0, ungroup), dropped, listed=True)
