"""`fastroc classes`: a score for each of many classes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from .._present.lookups import metrics_shown_in
from .._present.table_files import TABLE_SUFFIXES, write_tables
from .._present.wording import console_figure, counted
from . import options
from .groups import Noun, groups_dict, print_groups, print_summaries, summary_members
from .json_output import print_json
from .printing import say
from .reading import check_output, python_options, required

if TYPE_CHECKING:
    from .. import GroupClasses, Groups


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
@options.by
@options.top
@click.option("-o", "--output", metavar="FILE", help="Write a row for each class of each group, as .parquet or .csv.")
@options.as_json
def command(
    paths: tuple[str, ...],
    labels: tuple[str, ...],
    scores: tuple[str, ...],
    by: tuple[str, ...],
    top: int,
    output: str | None,
    as_json: bool,
    **flags: Any,
) -> None:
    """Evaluate a score for each of many classes: a column each, or one list column."""
    from .. import GroupClasses, evaluate_classes

    required(label=labels, score=scores)
    check_output(output, paths, TABLE_SUFFIXES)
    given = python_options({**flags, "by": by})
    result: Groups | GroupClasses = evaluate_classes(list(labels), list(scores), data=list(paths), **given)
    with result:
        if output:
            write_tables(result.iter_arrow(), output)
        classes = result.overall if isinstance(result, GroupClasses) else result
        if as_json:
            members = {"overall": classes.overall.to_dict(), "dropped": classes.dropped, **groups_dict(classes)}
            members["groups"] = classes.iter_arrow()
            if isinstance(result, GroupClasses):
                members |= summary_members(result.summary(), len(result.names))
                if not output:
                    members["by_group"] = result.iter_arrow()
            print_json(members)
            return
        _print_classes(classes, top)
        if isinstance(result, GroupClasses):
            say()
            _print_groups(result, top)


def _print_classes(classes: Groups, top: int) -> None:
    noun = Noun("class", "classes") if len(classes.names) == 1 else Noun("pair of classes", "pairs of classes")
    print_groups(classes, top, noun=noun)
    micro_averages = [
        f"{metric.title} {console_figure(classes.overall.metric(metric.name))}" for metric in metrics_shown_in("tables")
    ]
    say(f"Micro average: {', '.join(micro_averages)}.")
    if classes.dropped:
        say(f"{counted(classes.dropped, 'row')} had a missing value. Each class shows how many it was without.")


def _print_groups(groups: GroupClasses, top: int) -> None:
    titles = {metric.name: f"macro {metric.title}" for metric in metrics_shown_in("tables")}
    summary = groups.summary()
    print_summaries(summary, len(groups.names), size="rows", top=top, titles=titles)
    if any(summary["skipped"].to_pylist()):
        say("A skipped class has no AUC in that group. Each average leaves out the classes where it is undefined.")
