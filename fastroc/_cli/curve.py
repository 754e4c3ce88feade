"""fastroc curve."""

from typing import Any

import click

from . import options
from .json_output import print_json
from .printing import print_table, rate, say
from .reading import check_output, evaluate_paths

_COLUMNS = ("threshold", "tp", "fp", "fn", "tn", "tpr", "fpr", "precision", "recall", "f1")
_PICTURES = (".png", ".svg", ".pdf")


@click.command("curve")
@options.one_model
@click.option("--max-points", type=click.IntRange(2), help="Thin the curve. [default: all in a table file, else 20]")
@click.option("-o", "--output", metavar="FILE", help="A .parquet or .csv table, or a .png, .svg or .pdf picture.")
@options.as_json
def command(max_points: int | None, output: str | None, as_json: bool, **flags: Any) -> None:
    """Write or draw the ROC and precision-recall curves."""
    from .._present.table_files import TABLE_SUFFIXES, write_tables

    check_output(output, flags["paths"], TABLE_SUFFIXES + _PICTURES)
    if draws := output is not None and output.lower().endswith(_PICTURES):
        from ..plot import save_curves
    with evaluate_paths(**flags) as result:
        result = getattr(result, "overall", result)
        if output is None:
            curve = result.curve(max_points or 20)
            if as_json:
                print_json(curve.to_dict())
            else:
                rows = ([str(at.threshold), at.tp, at.fp, *map(rate, (at.tpr, at.fpr, at.precision))] for at in curve)
                print_table(["threshold", "tp", "fp", "tpr (recall)", "fpr", "precision"], rows)
            return
        if draws:
            save_curves(result, output)
        else:
            parts = result.iter_curve() if max_points is None else [result.curve(max_points)]
            write_tables((part._to_arrow(_COLUMNS) for part in parts), output)
        if as_json:
            print_json({"output": output, "rows": result.rows, "dropped": result.dropped, "auc": result.auc})
        else:
            dropped = f" ({result.dropped:,} more dropped)" if result.dropped else ""
            say(f"Wrote {output}: {result.rows:,} rows{dropped}, AUC {rate(result.auc, 6)}.")
