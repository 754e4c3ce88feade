"""One call for rows that are all at hand."""

import os
from typing import Any, overload

from .._engine.block import Block
from .._engine.pieces import Pieces
from .._engine.runs import Page, Run
from .._engine.scale import Scale
from .._engine.sort import sort_plain
from .._engine.sweep import block_auc, block_average_precision
from .._options import Options
from .._readers.foreign import library
from .._results.evaluation import Basis, Evaluation, warn_one_class
from .._results.groups import Groups
from .._rows.feed import Feed
from .._rows.gate import plain_rows, plain_weights
from ..errors import InputError
from .accumulator import Accumulator


@overload
def evaluate(label: Any, score: Any, *, by: None = None, **options: Any) -> Evaluation: ...
@overload
def evaluate(label: Any, score: Any, *, by: Any, **options: Any) -> Groups: ...
def evaluate(  # type: ignore[misc]
    label: Any,
    score: Any,
    *,
    data: Any = None,
    positive: Any = None,
    direction: str = "higher",
    missing: str = "raise",
    threads: int | None = None,
    progress: bool = False,
    weight: Any = None,
    by: Any = None,
    weight_kind: str | None = None,
    memory_limit: int | str | None = None,
    spill_dir: str | os.PathLike[str] | None = None,
    client: Any = None,
    encoding: str = "utf-8",
    header: bool = True,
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
        memory_limit: bytes, or text such as "2GB". Past it, sorted keys go to `spill_dir`.
        client: a Dask client, whose workers then read and sort `data`.
        encoding, header: of text files. Without a header, columns are named by position, from 1.

    >>> result = evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> result.auc, result.at(0.5).recall
    (0.75, 0.5)
    """
    given = (
        positive,
        direction,
        missing,
        threads,
        progress,
        weight_kind,
        memory_limit,
        spill_dir,
        client,
        encoding,
        header,
    )
    options = Options(*given)
    if data is None and by is None and options.usual and (plain := _plain(label, score, weight)):
        block, scale = plain
        return Evaluation(Pieces.whole([Run([Page(block)], scale)]), Basis(scale, options, weight is not None))
    feed = Feed.of({"label": label}, {"score": score}, weight, by, data)
    if client is not None or (data is not None and library(data) == "dask"):
        from .._cluster import default_client, evaluate_on_cluster

        if (client := client or default_client()) is not None:
            return evaluate_on_cluster(feed, options, client)  # type: ignore[no-any-return]
    accumulator = Accumulator()._configure(options)
    accumulator._read(feed, only=True)
    return accumulator._result(True)  # type: ignore[no-any-return]


def _plain(label: Any, score: Any, weight: Any = None, **options: Any) -> tuple[Block, Scale] | None:
    """The sorted keys of a small call without options, whose rows need nothing done to them."""
    rows = None if options else plain_rows(label, score)
    if rows is None:
        return None
    masses = None if weight is None else plain_weights(weight, len(rows[0]))
    return (sort_plain(*rows, masses), rows[2]) if masses is not None or weight is None else None


def _ungrouped(label: Any, score: Any, options: dict[str, Any]) -> Evaluation:
    if options.get("by") is not None:
        raise InputError("this function gives one number: use evaluate(..., by=...) for one of each group")
    result: Evaluation = evaluate(label, score, **options)
    return result


def roc_auc(label: Any, score: Any, **options: Any) -> float:
    """The area under the ROC curve. It takes the options of `evaluate`, less `by`."""
    if plain := _plain(label, score, **options):
        auc = block_auc(plain[0])
        if auc != auc:
            warn_one_class()
        return auc
    with _ungrouped(label, score, options) as result:
        return result.auc


def average_precision(label: Any, score: Any, **options: Any) -> float:
    """The sum of precision times the gain in recall, over the thresholds. It takes the options of `roc_auc`."""
    if plain := _plain(label, score, **options):
        return block_average_precision(plain[0])
    with _ungrouped(label, score, options) as result:
        return result.average_precision
