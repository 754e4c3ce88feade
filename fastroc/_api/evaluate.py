"""One call for rows that are all at hand."""

from collections.abc import Callable, Mapping
from math import isnan
from typing import Any, Unpack, overload

from .._backends.run import choose_backend, sort_source
from .._base.types import ColumnLike
from .._engine.block import Block
from .._engine.pieces import Pieces
from .._engine.runs import Page, Run
from .._engine.sort import sort_small
from .._engine.sweep import block_auc, block_average_precision
from .._options import DEFAULTS, EvaluateOptions, Options, parse_options
from .._readers.source import Source
from .._results.evaluation import Evaluation, warn_no_auc
from .._results.groups import Groups
from .._results.of_rows import result_of
from .._rows.roles import Roles
from .._rows.small import SmallRows, small_rows
from .._state.state import ColumnNames
from .._stats.basis import Basis
from .._stats.sums import SumTable
from ..errors import InputError

_UNNAMED = {False: ColumnNames(), True: ColumnNames(weighted=True)}
"""The columns of arrays, by whether they have weights."""


@overload
def evaluate(
    label: ColumnLike,
    score: ColumnLike,
    *,
    data: Any = None,
    weight: ColumnLike | None = None,
    by: None = None,
    **options: Unpack[EvaluateOptions],
) -> Evaluation: ...
@overload
def evaluate(
    label: ColumnLike,
    score: ColumnLike,
    *,
    data: Any = None,
    weight: ColumnLike | None = None,
    by: ColumnLike,
    **options: Unpack[EvaluateOptions],
) -> Groups: ...
def evaluate(
    label: ColumnLike,
    score: ColumnLike,
    *,
    data: Any = None,
    weight: ColumnLike | None = None,
    by: ColumnLike | None = None,
    **options: Unpack[EvaluateOptions],
) -> Evaluation | Groups:
    """Evaluate scores against binary labels, exactly. With `by`, the result is `Groups`.

    Args:
        label, score, weight, by: array-likes or, with `data`, the names of columns. `by` may be a list of them.
        data: a file, folder, glob, URI or a list of those; a table, data frame, dataset or stream of batches.
        positive: the positive label. 0/1, -1/1, booleans, true/false and yes/no need none.
        direction: "lower" if low scores point to the positive class.
        missing: "drop" to leave out rows with a null, NaN or masked value, instead of raising.
        threads: how many to use. The default is every core that this process may run on.
        progress: whether to count rows on standard error.
        weight_kind: "sampling" or "frequency". Intervals with weights need it.
        memory_limit: bytes, or text such as "2GB". Past it, sorted rows go to `spill_dir`.
        client: a Dask client, whose workers then read and sort `data`.
        encoding, header: of text files. Without a header, columns are named by position, from 1.

    >>> result = evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> result.auc, result.at(0.5).recall
    (0.75, 0.5)
    """
    checked_options = parse_options(evaluate, options, EvaluateOptions)
    if data is None and by is None:
        small = small_rows(label, score, weight, checked_options)
        if small is not None:
            return _evaluate_small(small, checked_options)
    return _evaluate_source(label, score, data, weight, by, checked_options)


def _evaluate_source(label: Any, score: Any, data: Any, weight: Any, by: Any, options: Options) -> Evaluation | Groups:
    roles = Roles.of({"label": label}, {"score": score}, are_names=data is not None, weight=weight, by=by)
    backend = choose_backend(Source(data), options)
    summary, rows = sort_source(backend, roles, options)
    return result_of(summary, rows)


def _evaluate_small(small: SmallRows, options: Options) -> Evaluation:
    pieces = Pieces.whole([Run([Page(_sorted(small))], small.scale)])
    basis = Basis(small.scale, options, _UNNAMED[small.rows.masses is not None])
    return Evaluation(SumTable(pieces, basis, range(1)))


def _sorted(small: SmallRows) -> Block:
    rows, scale = small
    return sort_small(rows.scores, rows.labels, scale, rows.masses)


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
    auc = block_auc(_sorted(small))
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
    return block_average_precision(_sorted(small))


def _ungrouped_options(function: Callable[..., float], given: Mapping[str, Any]) -> Options:
    options = dict(given)
    if options.pop("by", None) is not None:
        raise InputError(f"{function.__name__} gives one number: use evaluate(..., by=...) for one of each group")
    return parse_options(function, options, EvaluateOptions)


def _one_metric(name: str, label: Any, score: Any, data: Any, weight: Any, options: Options) -> float:
    with _evaluate_source(label, score, data, weight, None, options) as result:
        assert isinstance(result, Evaluation)
        return result.metric(name)
