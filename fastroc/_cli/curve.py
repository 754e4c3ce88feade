"""`fastroc curve`: the points of the curves, as a table or a picture."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from .._present.lookups import overall
from .._present.table_files import TABLE_SUFFIXES, write_tables
from .._present.wording import console_figure
from . import options
from .json_output import print_json
from .printing import print_table, say
from .reading import check_output, evaluate_paths
from .summary import PLACES

if TYPE_CHECKING:
    from .. import Confusion, Evaluation

_FILE_COLUMNS = ("threshold", "tp", "fp", "fn", "tn", "tpr", "fpr", "precision", "recall", "f1")
_PICTURE_SUFFIXES = (".png", ".svg", ".pdf")
_POINTS_PRINTED = 20


@click.command("curve")
@options.one_model
@click.option("--max-points", type=click.IntRange(2), help="Thin the curve. [default: all in a table file, else 20]")
@click.option("-o", "--output", metavar="FILE", help="A .parquet or .csv table, or a .png, .svg or .pdf picture.")
@options.as_json
def command(max_points: int | None, output: str | None, as_json: bool, **flags: Any) -> None:
    """Write or draw the ROC and precision-recall curves."""
    check_output(output, flags["paths"], TABLE_SUFFIXES + _PICTURE_SUFFIXES)
    is_picture = output is not None and output.lower().endswith(_PICTURE_SUFFIXES)
    if is_picture:  # If Matplotlib is missing, say so before any row is read.
        from ..plot import save_curves
    with evaluate_paths(**flags) as evaluated:
        result = overall(evaluated)
        if output is None:
            _print_curve(result.curve(max_points or _POINTS_PRINTED), as_json)
            return
        if is_picture:
            save_curves(result, output)
        else:
            stretches = result.iter_curve() if max_points is None else [result.curve(max_points)]
            write_tables((points.to_arrow(_FILE_COLUMNS) for points in stretches), output)
        _print_written(result, output, as_json)


def _print_curve(curve: Confusion, as_json: bool) -> None:
    if as_json:
        print_json(curve.to_dict())
        return
    rows = []
    for point in curve:
        rates = [console_figure(rate) for rate in (point.tpr, point.fpr, point.precision)]
        rows.append([str(point.threshold), point.tp, point.fp, *rates])
    print_table(["threshold", "tp", "fp", "tpr (recall)", "fpr", "precision"], rows)


def _print_written(result: Evaluation, output: str, as_json: bool) -> None:
    """Say which file was written, and from how many rows."""
    if as_json:
        print_json({"output": output, "rows": result.rows, "dropped": result.dropped, "auc": result.auc})
        return
    dropped = f" ({result.dropped:,} more dropped)" if result.dropped else ""
    say(f"Wrote {output}: {result.rows:,} rows{dropped}, AUC {console_figure(result.auc, PLACES)}.")
