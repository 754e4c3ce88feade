"""`evaluate`: one call for rows that are all at hand."""

from typing import Any, Unpack, overload

from .._base.types import ColumnLike
from .._engine.ordered import OrderedRows
from .._engine.pieces import Pieces, SortedPiece
from .._engine.sort import sort_rows, sort_small
from .._options import EvaluateOptions, Options, parse_options
from .._readers.column import Column
from .._readers.source import Source
from .._results.evaluation import Evaluation
from .._results.groups import Groups
from .._results.of_rows import result_of
from .._rows.keys import GroupIndex
from .._rows.roles import Roles
from .._rows.small import SmallRows, small_keys, small_rows
from .._state.state import ColumnNames, Summary
from .._stats.basis import Basis
from .._stats.sums import SumTable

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
        threads: the most to use. The default is every core that this process may run on.
        progress: whether to count rows on standard error.
        weight_kind: "sampling" or "frequency". Intervals with weights need it.
        memory_limit: bytes, or text such as "2GB". Past it, rows go to `spill_dir`.
        client: a Dask client, whose workers then read `data`.
        encoding, header: of text files. Without a header, columns are named by position, from 1.

    >>> result = evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> result.auc, result.at(0.5).recall
    (0.75, 0.5)
    """
    checked_options = parse_options(evaluate, options, EvaluateOptions)
    small = small_rows(label, score, weight, checked_options) if data is None else None
    if small is not None:
        if by is None:
            return _evaluate_small(small, checked_options)
        keys = small_keys(by, small)
        if keys is not None:
            return _evaluate_small_groups(small, keys, checked_options)
    return evaluate_source(label, score, data, weight, by, checked_options)


def evaluate_source(label: Any, score: Any, data: Any, weight: Any, by: Any, options: Options) -> Evaluation | Groups:
    """The long way, which takes any rows: read them, scatter them, and hand them to a result."""
    from .._backends.run import choose_backend, order_source  # A program with only small calls starts without these.

    roles = Roles.of({"label": label}, {"score": score}, are_names=data is not None, weight=weight, by=by)
    backend = choose_backend(Source(data), options)
    summary, rows = order_source(backend, roles, options)
    return result_of(summary, rows)


def _evaluate_small(small: SmallRows, options: Options) -> Evaluation:
    pieces = Pieces.whole(sort_small(*small), small.scale)
    basis = Basis(small.scale, options, _UNNAMED[small.masses is not None])
    return Evaluation(SumTable(pieces, basis, range(1)))


def _evaluate_small_groups(small: SmallRows, keys: Column, options: Options) -> Evaluation | Groups:
    index = GroupIndex([keys.name])
    block = sort_rows(small.for_store(index.number([keys], threads=1)), small.scale)
    summary = Summary(options, columns=ColumnNames(by=(None,), weighted=small.masses is not None), groups=index)
    return result_of(summary, OrderedRows.of_pieces([SortedPiece(block, small.scale)], options))
