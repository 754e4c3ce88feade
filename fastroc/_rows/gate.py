"""The one gate: columns of any kind become checked, native arrays here, or an error that says why not."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from .._base.text import shown
from .._base.types import Array
from .._engine import sizes
from .._engine.check_kernels import all_within, has_nan, match_labels
from .._engine.scale import Scale, scale_of
from .._engine.threads import each_slice, slices
from .._options import Options
from .._readers.arrays import as_column
from .._readers.categories import categorical
from .._readers.column import Column, either, in_any_column
from .._readers.queries import is_lazy
from ..errors import InputError
from .labels import NO_LABEL, fold, native

_HEAVIEST, _LIGHTEST = 1e100, 1e-100
"""Products of weights must stay within float64."""

_PLAIN_SCALES = {
    np.dtype(kind): scale_of(kind, False, 0) for kind in ("float16", "float32", "float64", "int32", "int64")
}
_PLAIN_LABELS = {np.dtype(kind) for kind in ("i1", "i2", "i4", "i8", "u1", "f4", "f8")}
_BOOL = np.dtype(bool)


@dataclass(slots=True)
class Fields:
    """Rows, by the part that each column plays."""

    labels: Sequence[Column]
    scores: Sequence[Column]
    weight: Column | None
    by: Sequence[Column]
    place: Callable[[int], str]
    dropped: int = 0
    whole: bool = False
    """Whether these are all the rows of their source."""
    borrowed: bool = True
    """Whether the arrays may be the caller's, who may change them later."""
    dropped_keys: Sequence[Column] = ()
    """The `by` columns of the dropped rows."""
    dropped_by_score: Sequence[int] = ()
    """If rows were dropped, how many would have been with each score column alone."""

    def __len__(self) -> int:
        return len(self.labels[0].values)

    def take(self, which: slice | Array) -> "Fields":
        def place(row: int) -> str:
            return self.place(which.start + row if isinstance(which, slice) else int(which[row]))

        labels, scores, by = ([column.take(which) for column in role] for role in (self.labels, self.scores, self.by))
        return Fields(labels, scores, None if self.weight is None else self.weight.take(which), by, place)

    def split(self, rows: int) -> Iterator["Fields"]:
        return iter([self]) if len(self) <= rows else map(self.take, slices(len(self), rows))

    @property
    def weights(self) -> Array | None:
        """Once admitted, as masses."""
        return None if self.weight is None else self.weight.values[:, None]


def plain_rows(label: Any, score: Any) -> tuple[Array, Array, Scale] | None:
    """The scores, labels and scale of a few rows that need nothing done to them. For all else, None.

    Small calls skip the rest of the gate, which would take longer than their sort.
    """
    values = label if type(label) is np.ndarray else _bare(label, "label")
    scores = score if type(score) is np.ndarray or values is None else _bare(score, "score")
    if values is None or scores is None or values.shape != scores.shape:
        return None
    scale = _PLAIN_SCALES.get(scores.dtype)
    if scale is None or scores.ndim != 1 or not 0 < len(scores) <= sizes.SMALL:
        return None
    scores = scores if scores.flags.carray and scores.itemsize > 2 else native(scores)
    if has_nan(scores):
        return None
    if values.dtype is _BOOL:
        return scores, values if values.flags.carray else native(values), scale
    if values.dtype not in _PLAIN_LABELS:
        return None
    labels = np.empty(len(values), _BOOL)
    positives, negatives = match_labels(values if values.flags.carray else native(values), 1, 0, labels)
    return (scores, labels, scale) if positives + negatives == len(labels) else None


def plain_weights(weight: Any, rows: int) -> Array | None:
    """The same for weights, as masses."""
    weights = weight if type(weight) is np.ndarray else _bare(weight, "weight")
    if weights is None or weights.shape != (rows,) or weights.dtype not in _PLAIN_LABELS:
        return None
    weights = native(weights.astype(np.float64, copy=False))
    return weights[:, None] if all_within(weights, _LIGHTEST, _HEAVIEST) else None


def _bare(values: Any, name: str) -> Array | None:
    if (
        is_lazy(values)
        or not hasattr(values, "__len__")
        or getattr(values, "ndim", 1) == 0
        or len(values) > sizes.SMALL
    ):
        return None
    column = as_column(values, name)
    simple = column.missing is None and column.categories is None and not (column.decimals or column.unit)
    return column.values if simple and not column.is_text else None


def admit(
    fields: Fields,
    options: Options,
    threads: int | None,
    trusting: bool = False,
    *,
    classes: Container[Any] | None = None,
) -> Fields:
    """The rows that count: none missing, none of zero weight. Scores and weights are then numbers.

    With `trusting`, scores are not searched for NaN, and the caller must look for it where the sort leaves it.
    A function that takes `classes` passes those that were listed: NA among them is a class, and not a missing one.
    """
    labels = [categorical(column, threads) for column in fields.labels]
    scores = [_numbers(column, fields.place) for column in fields.scores]
    weight = None if fields.weight is None else _numbers(single(fields.weight), fields.place)
    if weight is not None:
        values = np.require(weight.values, np.float64, ["C", "A"])
        weight = replace(weight, values=values / 10.0**weight.decimals if weight.decimals else values, decimals=0)
    fields = Fields(labels, scores, weight, fields.by, fields.place)
    searched = [column for column in scores if not trusting or column.missing is not None]
    used = (*labels, *searched, *([] if weight is None else [weight]))
    lacking = [
        (column, missing) for column in used if (missing := _missing(column, threads, classes or ())) is not None
    ]
    if lacking and options.missing == "raise":
        column, missing = min(lacking, key=lambda both: both[1].argmax())
        may_be_class = classes is not None and column.untyped and column.missing is None
        raise InputError(
            f"{column.name} is missing (null or NaN) at {fields.place(int(missing.argmax()))}: "
            "fill it in, or leave such rows out with missing='drop' (--missing drop)"
            + (". If what the cell holds is a class, list the classes with classes= (--class)" if may_be_class else "")
        )
    gaps = reduce(either, (missing for _, missing in lacking), None)
    if gaps is not None:
        fields = _without(fields, gaps, lacking)
    if fields.weight is not None and len(fields) and _check_weights(fields.weight, fields.place, options, threads) == 0:
        kept = fields.take(np.flatnonzero(fields.weight.values))
        fields = replace(
            fields, labels=kept.labels, scores=kept.scores, weight=kept.weight, by=kept.by, place=kept.place
        )
    return fields


def _without(fields: Fields, gaps: Array, lacking: Sequence[tuple[Column, Array]]) -> Fields:
    """The rows that are not `gaps`, with a record of those that are. `lacking` has each column's own gaps."""
    rows = np.flatnonzero(gaps)
    by_column = {id(column): missing[rows] for column, missing in lacking}
    none = np.zeros(len(rows), bool)
    others = (column for column in (*fields.labels, fields.weight) if column is not None)
    for_all = reduce(np.logical_or, (by_column.get(id(column), none) for column in others))
    kept = fields.take(np.flatnonzero(~gaps))
    kept.dropped, kept.dropped_keys = len(rows), [column.take(rows) for column in fields.by]
    kept.dropped_by_score = [int(np.count_nonzero(for_all | by_column.get(id(own), none))) for own in fields.scores]
    return kept


def single(column: Column) -> Column:
    """The column, if it has one value a row."""
    if not column.is_text and column.values.ndim == 2:
        raise InputError(
            f"{column.name} has {column.values.shape[1]} values a row: pass one column, such as the positive class's, "
            "scores[:, 1] or 'probability[1]', or use evaluate_classes for a score of each class"
        )
    return column


def _numbers(column: Column, place: Callable[[int], str]) -> Column:
    if column.categories is not None:
        column = column.without_categories()
    if not column.is_text and column.values.dtype.kind in "biuf":
        return column
    gaps = in_any_column(column.missing)
    present = np.arange(len(column)) if gaps is None else np.flatnonzero(~gaps)
    if not len(present):
        return Column(np.zeros(len(column), bool), column.name, gaps)
    if not column.is_text and column.values.dtype == object:
        odd = (row for row in present if not hasattr(column.values[row], "as_integer_ratio"))
        if (row := next(odd, None)) is None:
            raise InputError(
                f"{column.name} has numbers that 64 bits cannot tell apart: round them, or cast to float64"
            )
        present = np.array([row])
    example = shown(column.take(present[:1]).objects()[0])
    raise InputError(f"{column.name} must hold numbers, but has {example} at {place(int(present[0]))}: cast it")


def _missing(column: Column, threads: int | None, classes: Container[Any]) -> Array | None:
    """Which rows are missing, if any is."""
    missing, values = column.missing, column.values
    found = None
    if column.categories is not None:
        labels = column.categories.objects()
        absent = [
            label is None or (column.untyped and fold(label) in NO_LABEL and label not in classes) for label in labels
        ]
        found = np.array(absent)[values] if any(absent) else None
    elif values.dtype.kind == "f" and any(
        each_slice(lambda part: bool(values[part].size and np.isnan(values[part].min())), len(values), threads)
    ):
        found = np.isnan(values)
    missing = either(in_any_column(missing), in_any_column(found))
    return missing if missing is not None and missing.any() else None


def _check_weights(weight: Column, place: Callable[[int], str], options: Options, threads: int | None) -> float:
    """Refuse bad weights, and return the least."""
    values, whole = weight.values, options.weight_kind == "frequency"
    ranges = np.array(each_slice(lambda part: (values[part].min(), values[part].max()), len(values), threads))
    least, most = ranges.min(), ranges.max()
    if least < 0 or most == np.inf:
        bad, rule = (values < 0) | (values == np.inf), "weights must be finite and not negative"
    elif most > _HEAVIEST:
        bad, rule = values > _HEAVIEST, f"weights may be at most {_HEAVIEST}, so rescale them"
    elif whole:
        bad, rule = values != np.floor(values), "frequency weights are whole numbers; others are weight_kind='sampling'"
    else:
        return float(least)
    if bad.any():
        row = int(bad.argmax())
        raise InputError(f"{weight.name} is {values[row]} at {place(row)}: {rule}")
    return float(least)


def check_total(weight: float) -> None:
    if 0 < weight < _LIGHTEST:
        raise InputError(f"the weights of a class add up to {weight}, less than the limit of {_LIGHTEST}: rescale them")


def read_scores(column: Column, lower: bool) -> tuple[Array, Scale]:
    """An admitted column's scores as the engine holds them, and their scale. Two dimensions keep their layout."""
    values = column.values
    letter, size = values.dtype.kind, values.itemsize
    if letter == "f":
        if size > 8 and not np.array_equal(values.astype(np.float64), values, equal_nan=True):
            raise InputError(f"{column.name} has scores that 64 bits cannot tell apart: cast it to float64")
        kind = column.unit or ("float16" if size == 2 else "float32" if size == 4 else "float64")
    elif size == 8:
        kind = "uint64" if letter == "u" and values.max() >> 63 else "int64"
    else:
        kind = "uint32" if letter == "u" and size == 4 else "int32"
    scale = scale_of(kind, lower, column.decimals)
    values = values.astype(scale.dtype, copy=False)
    return native(values) if values.ndim == 1 else values, scale


def read_score_table(columns: Sequence[Column], lower: bool) -> tuple[Array, Scale]:
    """Scores as an array of a row for each row and a column for each class, on one scale."""
    if len(columns) == 1:
        scores, scale = read_scores(columns[0], lower)
        return scores.reshape(len(scores), -1), scale
    read = [read_scores(single(column), lower) for column in columns]
    scale = reduce(Scale.widen, (scale for _, scale in read))
    return np.array([scale.convert(*column) for column in read]).T, scale
