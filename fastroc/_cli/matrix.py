"""fastroc matrix."""

from typing import Any

import click

from .._base.text import key_text
from . import options
from .json_output import print_json
from .printing import print_table, rate, say
from .reading import python_options, required

_MOST_SHOWN = 20


@click.command("matrix")
@options.paths
@options.label
@options.once("--predicted", metavar="COLUMN", help="The predicted classes.")
@click.option("--class", "classes", metavar="LABEL", multiple=True, help="One of all the classes. [default: as found]")
@options.reading
@options.as_json
def command(paths: tuple[str, ...], label: str, predicted: str, as_json: bool, **flags: Any) -> None:
    """Count actual against predicted classes."""
    from .. import confusion_matrix

    required(label=label, predicted=predicted)
    matrix = confusion_matrix(label, predicted, data=list(paths), **python_options(flags))
    if as_json:
        print_json(matrix.to_dict())
        return
    classes = matrix.classes[:_MOST_SHOWN]
    names = [key_text(name) for name in classes]
    rows = (
        [name, *counts, *(rate(getattr(matrix[actual], member)) for member in ("precision", "recall", "f1"))]
        for actual, name, counts in zip(classes, names, matrix.counts[:_MOST_SHOWN, :_MOST_SHOWN].tolist(), strict=True)
    )
    print_table(["actual \\ predicted", *names, "precision", "recall", "F1"], rows)
    if len(matrix.classes) > _MOST_SHOWN:
        say(f"These are the first {_MOST_SHOWN} of {len(matrix.classes):,} classes; --json has them all.")
    say(
        f"Accuracy is {rate(matrix.accuracy)}; answering the largest class would give {rate(matrix.baseline_accuracy)}."
    )
    if matrix.dropped:
        say(f"{matrix.dropped:,} rows were dropped for a missing value.")
