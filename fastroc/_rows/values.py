"""The checks of a batch's values: scores and weights must be numbers, and nothing may be missing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from .._base.text import shown
from .._base.types import Array
from .._engine import sizes
from .._engine.check_kernels import has_nan
from .._engine.scale import Scale, scale_of
from .._engine.scatter_kernels import take_values
from .._engine.threads import each_slice
from .._options import Options
from .._readers.categories import categorical
from .._readers.column import Column, either, in_any_column
from ..errors import InputError
from .labels import NO_LABEL, fold, native
from .roles import Columns

HEAVIEST, LIGHTEST = 1e100, 1e-100
"""The limits of a weight and of a class's total weight. Products of weights must stay within float64."""

_FLOAT_TYPES = {2: "float16", 4: "float32"}
"""By their size in bytes. Any wider float is held as float64."""


class Scores(NamedTuple):
    """Scores as the engine takes them."""

    values: Array
    scale: Scale
    name: str


class Gaps(NamedTuple):
    """Which rows of a batch lack a value, as masks. A mask is None where no row does."""

    anywhere: Array | None
    in_label_or_weight: Array | None
    in_scores: list[Array | None]
    """A mask for each score column."""


def with_types(columns: Columns, threads: int | None) -> Columns:
    """The same rows with text labels as categories, scores as numbers, and weights as float64."""
    labels = [categorical(column, threads) for column in columns.labels]
    scores = [_as_numbers(column, columns.place) for column in columns.scores]
    weight = columns.weight
    if weight is not None:
        weight = _as_numbers(one_value_a_row(weight), columns.place)
        values = native(_cast(weight.values, np.dtype(np.float64), threads))
        if weight.decimals:
            values = values / 10.0**weight.decimals
        weight = replace(weight, values=values, decimals=0)
    return Columns(labels, scores, weight, (), (), columns.place, columns.borrowed, columns.is_whole_source)


def _cast(values: Array, dtype: np.dtype[Any], threads: int | None) -> Array:
    """As `astype`, on threads. NumPy is slow to widen float16, so that is looked up."""
    if values.dtype == dtype or values.ndim > 1 or len(values) <= sizes.SLICE:
        return values.astype(dtype, copy=False)
    cast = np.empty(len(values), dtype)
    if values.dtype == np.float16:
        with np.errstate(invalid="ignore"):
            table = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(dtype)
        each_slice(
            lambda rows: take_values(table, native(values[rows].view(np.uint16)), cast[rows]), len(cast), threads
        )
    else:
        each_slice(lambda rows: np.copyto(cast[rows], values[rows], "unsafe"), len(cast), threads)
    return cast


def one_value_a_row(column: Column) -> Column:
    """The column, unless it has several values a row."""
    if not column.is_text and column.values.ndim == 2:
        raise InputError(
            f"{column.name} has {column.values.shape[1]} values a row: pass one column, such as the positive class's, "
            "scores[:, 1] or 'probability[1]', or use evaluate_classes for a score of each class"
        )
    return column


def _as_numbers(column: Column, place: Callable[[int], str]) -> Column:
    if column.categories is not None:
        column = column.without_categories()
    if not column.is_text and column.values.dtype.kind in "biuf":
        return column
    missing = in_any_column(column.missing)
    present = np.arange(len(column)) if missing is None else np.flatnonzero(~missing)
    if not len(present):  # A column of nulls may have any type.
        return Column(np.zeros(len(column), bool), column.name, missing)
    if not column.is_text and column.values.dtype == object:
        not_numbers = (row for row in present if not hasattr(column.values[row], "as_integer_ratio"))
        row = next(not_numbers, None)
        if row is None:
            raise InputError(
                f"{column.name} has numbers that 64 bits cannot tell apart: round them, or cast to float64"
            )
        present = np.array([row])
    example = shown(column.take(present[:1]).objects()[0])
    raise InputError(f"{column.name} must hold numbers, but has {example} at {place(int(present[0]))}: cast it")


def find_gaps(
    columns: Columns,
    options: Options,
    classes: Collection[Any] | None,
    threads: int | None,
    *,
    defers_nan_check: bool = False,
) -> Gaps:
    """Which rows lack a label, a score or a weight. Any is an error, unless such rows are to be dropped.

    `classes` is as in `Roles`: NA among them is a class, and not a missing one. With `defers_nan_check`, scores are
    not searched for NaN.
    """
    others = [*columns.labels] if columns.weight is None else [*columns.labels, columns.weight]
    in_others = [_missing_rows(column, classes or (), threads) for column in others]
    in_scores = [
        None if defers_nan_check and column.missing is None else _missing_rows(column, (), threads)
        for column in columns.scores
    ]
    in_label_or_weight = reduce(either, in_others)
    anywhere = reduce(either, in_scores, in_label_or_weight)
    if anywhere is not None and options.missing == "raise":
        row = int(anywhere.argmax())
        masks = zip([*others, *columns.scores], [*in_others, *in_scores], strict=True)
        column = next(column for column, mask in masks if mask is not None and mask[row])
        raise _missing_error(column, columns.place(row), classes is not None)
    return Gaps(anywhere, in_label_or_weight, in_scores)


def _missing_rows(column: Column, classes: Collection[Any], threads: int | None) -> Array | None:
    values = column.values

    def any_nan(rows: slice) -> bool:
        if values.ndim == 1 and values.size <= sizes.SORT and values.itemsize <= 8:  # NumPy is slower to start.
            return has_nan(native(values[rows]))
        return bool(values[rows].size and np.isnan(values[rows].min()))

    def means_missing(label: Any) -> bool:
        return label is None or (column.untyped and fold(label) in NO_LABEL and label not in classes)

    by_value = None
    if column.categories is not None:
        missing_categories = [means_missing(label) for label in column.categories.objects()]
        if any(missing_categories):
            by_value = np.array(missing_categories)[values]
    elif values.dtype.kind == "f" and any(each_slice(any_nan, len(values), threads)):
        by_value = np.isnan(values)
    missing = either(in_any_column(column.missing), in_any_column(by_value))
    return missing if missing is not None and missing.any() else None


def _missing_error(column: Column, place: str, has_many_classes: bool) -> InputError:
    message = (
        f"{column.name} is missing (null or NaN) at {place}: "
        "fill it in, or leave such rows out with missing='drop' (--missing drop)"
    )
    if has_many_classes and column.untyped and column.missing is None:
        message += ". If what the cell holds is a class, list the classes with classes= (--class)"
    return InputError(message)


def least_weight(weight: Column, place: Callable[[int], str], options: Options, threads: int | None) -> float:
    """The least of some weights, once all are known to be valid."""
    values = weight.values
    ranges = np.array(each_slice(lambda rows: (values[rows].min(), values[rows].max()), len(values), threads))
    least, most = ranges.min(), ranges.max()

    def refuse(is_bad: Array, rule: str) -> None:
        if is_bad.any():
            row = int(is_bad.argmax())
            raise InputError(f"{weight.name} is {values[row]} at {place(row)}: {rule}")

    if least < 0 or most == np.inf:
        refuse((values < 0) | (values == np.inf), "weights must be finite and not negative")
    if most > HEAVIEST:
        refuse(values > HEAVIEST, f"weights may be at most {HEAVIEST}, so rescale them")
    if options.weight_kind == "frequency":
        refuse(values != np.floor(values), "frequency weights are whole numbers; others are weight_kind='sampling'")
    return float(least)


def check_total_weight(total: float) -> None:
    if 0 < total < LIGHTEST:
        raise InputError(f"the weights of a class add up to {total}, less than the limit of {LIGHTEST}: rescale them")


def read_scores(column: Column, lower: bool, threads: int | None = 1) -> Scores:
    """A column of numbers as scores. One with two dimensions keeps its layout."""
    scale = scale_of(_score_type(column), lower, column.decimals)
    values = _cast(column.values, scale.dtype, threads)
    return Scores(native(values) if values.ndim == 1 else values, scale, column.name)


def _score_type(column: Column) -> str:
    """The narrowest of the engine's types that holds a column exactly."""
    values = column.values
    is_unsigned = values.dtype.kind == "u"
    if values.dtype.kind == "f":
        if values.itemsize > 8 and not np.array_equal(values.astype(np.float64), values, equal_nan=True):
            raise InputError(f"{column.name} has scores that 64 bits cannot tell apart: cast it to float64")
        return column.unit or _FLOAT_TYPES.get(values.itemsize, "float64")
    if values.itemsize == 8:
        return "uint64" if is_unsigned and values.max() >= 2**63 else "int64"
    return "uint32" if is_unsigned and values.itemsize == 4 else "int32"


def read_class_scores(columns: Sequence[Column], lower: bool) -> Scores:
    """Scores on one scale, with a row for each row and a column for each class."""
    if len(columns) == 1:
        values, scale, name = read_scores(columns[0], lower)
        return Scores(values.reshape(len(values), -1), scale, name)
    by_class = [read_scores(one_value_a_row(column), lower) for column in columns]
    scale = reduce(Scale.widen, (scores.scale for scores in by_class))
    values = np.array([scale.convert(scores.values, scores.scale) for scores in by_class]).T
    return Scores(values, scale, columns[0].name)
