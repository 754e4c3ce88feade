"""`fastroc demo`: a first run that needs no data."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Iterator
from itertools import pairwise
from math import ceil
from typing import TYPE_CHECKING

import click

from .._present.table_files import write_tables
from . import options
from .json_output import print_json
from .printing import say
from .summary import Request, print_summary, summary_dict

if TYPE_CHECKING:
    import pyarrow as pa

_TRUE_AUC = 0.85
_MOST_BATCH_ROWS = 1 << 20


@click.command("demo")
@click.option("--rows", type=click.IntRange(100), default=10_000_000, show_default=True)
@options.threads
@options.as_json
def command(rows: int, threads: int | None, as_json: bool) -> None:
    """Write synthetic predictions to a temporary Parquet file, and evaluate them."""
    from .. import evaluate

    with tempfile.TemporaryDirectory(prefix="fastroc-") as folder:
        path = os.path.join(folder, "predictions.parquet")
        write_tables(_predictions(rows), path)
        for _ in range(2):  # The first pass compiles or loads the kernels.
            start = time.perf_counter()
            result = evaluate("label", "score", data=path, threads=threads)
            result.auc  # noqa: B018  It is worked out when it is read, which must be timed too.
            seconds = time.perf_counter() - start
    request = Request(threshold=0.5, level=0.95, method="score")
    if as_json:
        print_json(summary_dict(result, request) | {"seconds": seconds, "rows_per_second": rows / seconds})
        return
    say(f"Synthetic predictions, from a model whose true AUC is {_TRUE_AUC}.")
    print_summary(result, request)
    say(f"From Parquet to the exact AUC in {seconds:.3f} s, with kernels loaded: {rows / seconds:,.0f} rows a second.")


def _predictions(rows: int) -> Iterator[pa.Table]:
    """Labels and scores that are the same in every run, in batches of nearly equal size."""
    import numpy as np

    from .._base.arrow import to_table
    from .._base.synthetic import binormal, probabilities

    rng = np.random.default_rng(0)
    batches = ceil(rows / _MOST_BATCH_ROWS)
    for start, stop in pairwise(rows * batch // batches for batch in range(batches + 1)):
        labels, logits = binormal(rng, stop - start, _TRUE_AUC)
        yield to_table({"label": labels, "score": probabilities(logits)})
