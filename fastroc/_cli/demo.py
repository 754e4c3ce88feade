"""fastroc demo."""

import os
import tempfile
import time
from typing import Any

import click

from . import options
from .json_output import print_json
from .printing import say
from .summary import print_summary, summary_dict

_AUC = 0.85


@click.command("demo")
@click.option("--rows", type=click.IntRange(100), default=10_000_000, show_default=True)
@options.threads
@options.as_json
def command(rows: int, threads: int | None, as_json: bool) -> None:
    """Write synthetic predictions to a temporary Parquet file, and evaluate them."""
    import numpy as np

    from .. import evaluate
    from .._base.arrow import to_table
    from .._base.synthetic import binormal, probabilities
    from .._engine.threads import slices
    from .._present.table_files import write_tables

    rng = np.random.default_rng(0)

    def table(part: slice) -> Any:
        labels, logits = binormal(rng, part.stop - part.start, _AUC)
        return to_table({"label": labels, "score": probabilities(logits)})

    with tempfile.TemporaryDirectory(prefix="fastroc-") as folder:
        path = os.path.join(folder, "predictions.parquet")
        write_tables(map(table, slices(rows, 1 << 20)), path)
        for _ in range(2):  # The first pass compiles or loads the kernels.
            start = time.perf_counter()
            result = evaluate("label", "score", data=path, threads=threads)
            result.auc  # noqa: B018
            seconds = time.perf_counter() - start
    if as_json:
        print_json(summary_dict(result, 0.5, 0.95, "score") | {"seconds": seconds, "rows_per_second": rows / seconds})
        return
    say(f"Synthetic predictions, from a model whose true AUC is {_AUC}.")
    print_summary(result, 0.5)
    say(f"From Parquet to the exact AUC in {seconds:.3f} s, with kernels loaded: {rows / seconds:,.0f} rows a second.")
