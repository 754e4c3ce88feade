"""`roc_auc` and `average_precision`. A small call goes from the sort straight to the sweep, and makes no result."""

from collections.abc import Callable, Mapping
from math import isnan
from typing import Any, Unpack

from .._base.types import ColumnLike
from .._engine.sort import sort_small
from .._engine.sweep import block_auc, block_average_precision
from .._options import DEFAULTS, EvaluateOptions, Options, parse_options
from .._rows.small import small_rows
from ..errors import InputError, warn_no_auc


def roc_auc(
    label: ColumnLike,
    score: ColumnLike,
    *,
    data: Any = None,
    weight: ColumnLike | None = None,
    **options: Unpack[EvaluateOptions],
) -> float:
    """The area under the ROC curve. It takes the arguments of `evaluate`, except `by`.

    >>> roc_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    checked_options = _ungrouped_options(roc_auc, options) if options else DEFAULTS
    small = small_rows(label, score, weight, checked_options) if data is None else None
    if small is None:
        return _one_metric("auc", label, score, data, weight, checked_options)
    auc = block_auc(sort_small(*small))
    if isnan(auc):
        warn_no_auc(has_rows=True)
    return auc


def average_precision(
    label: ColumnLike,
    score: ColumnLike,
    *,
    data: Any = None,
    weight: ColumnLike | None = None,
    **options: Unpack[EvaluateOptions],
) -> float:
    """The sum of precision times the gain in recall, over the thresholds. It takes the arguments of `roc_auc`.

    >>> average_precision([0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4])
    0.8333333333333333
    """
    checked_options = _ungrouped_options(average_precision, options) if options else DEFAULTS
    small = small_rows(label, score, weight, checked_options) if data is None else None
    if small is None:
        return _one_metric("average_precision", label, score, data, weight, checked_options)
    return block_average_precision(sort_small(*small))


def _ungrouped_options(function: Callable[..., float], given: Mapping[str, Any]) -> Options:
    options = dict(given)
    if options.pop("by", None) is not None:
        raise InputError(f"{function.__name__} gives one number: use evaluate(..., by=...) for one of each group")
    return parse_options(function, options, EvaluateOptions)


def _one_metric(name: str, label: Any, score: Any, data: Any, weight: Any, options: Options) -> float:
    from .evaluate import evaluate_source  # A small call does without all that this imports.

    with evaluate_source(label, score, data, weight, None, options) as result:
        return float(result.metric(name))
