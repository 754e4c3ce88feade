"""`fastroc matrix`: the confusion matrix of predicted classes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from .._base.text import key_text
from .._present.table_files import TABLE_SUFFIXES, write_tables
from .._present.wording import console_figure
from ..errors import InputError
from . import options
from .groups import print_summaries, summary_members
from .json_output import print_json
from .printing import print_table, say
from .reading import check_output, python_options, required

if TYPE_CHECKING:
    from .. import ConfusionMatrix, GroupMatrices

_MOST_CLASSES = 20


@click.command("matrix")
@options.paths
@options.label
@options.once("--predicted", metavar="COLUMN", help="The predicted classes.")
@click.option("--class", "classes", metavar="LABEL", multiple=True, help="One of all the classes. [default: as found]")
@options.reading
@options.by
@options.top
@click.option("-o", "--output", metavar="FILE", help="Write a row for each cell of each group, as .parquet or .csv.")
@options.as_json
def command(
    paths: tuple[str, ...],
    label: str,
    predicted: str,
    by: tuple[str, ...],
    top: int,
    output: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Count actual against predicted classes."""
    from .. import confusion_matrix

    required(label=label, predicted=predicted)
    if output is not None and not by:
        raise InputError("-o writes the cells of each group, so it needs --by. For one matrix, use --json")
    check_output(output, paths, TABLE_SUFFIXES)
    if by:
        groups = confusion_matrix(label, predicted, data=list(paths), by=by, **python_options(flags))
        _show_groups(groups, top, output, as_json)
        return
    matrix = confusion_matrix(label, predicted, data=list(paths), by=None, **python_options(flags))
    if as_json:
        print_json(matrix.to_dict())
    else:
        _print_matrix(matrix)


def _show_groups(groups: GroupMatrices, top: int, output: str | None, as_json: bool) -> None:
    """Print the matrix of all rows, and then the groups. Their cells go to `output` if there is one."""
    if output:
        write_tables([groups.to_arrow()], output)
    if as_json:
        members = groups.overall.to_dict() | summary_members(groups.summary(), len(groups.names))
        if not output:
            members["by_group"] = iter([groups.to_arrow()])
        print_json(members)
        return
    _print_matrix(groups.overall)
    say()
    titles = {"accuracy": "accuracy", "baseline_accuracy": "answering its largest class"}
    print_summaries(groups.summary(), len(groups.names), size="total", top=top, titles=titles)


def _print_matrix(matrix: ConfusionMatrix) -> None:
    """Print a row for each actual class, with its rates against the rest, and then the accuracy."""
    classes = matrix.classes[:_MOST_CLASSES]
    rows = []
    for position, actual in enumerate(classes):
        counts = matrix.counts[position, :_MOST_CLASSES].tolist()
        outcomes = matrix[actual]
        rates = [console_figure(rate) for rate in (outcomes.precision, outcomes.recall, outcomes.f1)]
        rows.append([key_text(actual), *counts, *rates])
    print_table(["actual \\ predicted", *map(key_text, classes), "precision", "recall", "F1"], rows)
    if len(matrix.classes) > _MOST_CLASSES:
        say(f"These are the first {_MOST_CLASSES} of {len(matrix.classes):,} classes; --json has them all.")
    accuracy = console_figure(matrix.accuracy)
    baseline = console_figure(matrix.baseline_accuracy)
    say(f"Accuracy is {accuracy}; answering the largest class would give {baseline}.")
    if matrix.dropped:
        say(f"Rows dropped for a missing value: {matrix.dropped:,}.")
