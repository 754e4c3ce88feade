"""`fastroc classes`: a score for each of many classes."""

from typing import Any

import click

from .._present.lookups import metrics_shown_in
from .._present.table_files import TABLE_SUFFIXES, write_tables
from .._present.wording import console_figure
from . import options
from .groups import groups_dict, print_groups
from .json_output import print_json
from .printing import say
from .reading import check_output, python_options, required


@click.command("classes")
@options.paths
@click.option("--label", "labels", metavar="COLUMN", multiple=True, help="The true class; or, repeated, one a class.")
@options.scores
@click.option(
    "--class", "classes", metavar="LABEL", multiple=True, help="Each score's class. [default: its name, or 0, 1, ...]"
)
@click.option("--scheme", type=click.Choice(["ovr", "ovo"]), help="Against the rest, or pairs. [default: ovr]")
@options.classes
@options.reading
@options.top
@click.option("-o", "--output", metavar="FILE", help="Write a row for each class, as .parquet or .csv.")
@options.as_json
def command(
    paths: tuple[str, ...],
    labels: tuple[str, ...],
    scores: tuple[str, ...],
    top: int,
    output: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Evaluate a score for each of many classes: a column each, or one list column."""
    from .. import evaluate_classes

    required(label=labels, score=scores)
    check_output(output, paths, TABLE_SUFFIXES)
    with evaluate_classes(list(labels), list(scores), data=list(paths), **python_options(flags)) as groups:
        if output:
            write_tables(groups.iter_arrow(), output)
        if as_json:
            members = {"overall": groups.overall.to_dict(), "dropped": groups.dropped, **groups_dict(groups)}
            print_json(members | {"groups": groups.iter_arrow()})
            return
        print_groups(groups, top)
        micro_averages = [
            f"{metric.title} {console_figure(groups.overall.metric(metric.name))}"
            for metric in metrics_shown_in("tables")
        ]
        say(f"Micro average: {', '.join(micro_averages)}.")
        if groups.dropped:
            say(f"{groups.dropped:,} rows had a missing value. Each class shows how many it was without.")
