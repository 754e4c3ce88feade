"""`fastroc evaluate`: the summary of one model, overall and by group."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from .._base.checks import check_level
from .._present.lookups import level_for
from .._present.table_files import TABLE_SUFFIXES, write_tables
from ..errors import InputError
from . import options
from .gates import judge_gate, parse_gates
from .groups import groups_dict, print_groups
from .json_output import print_json
from .printing import say
from .reading import check_output, evaluate_paths
from .rules import Verdict, conclude, verdicts_dict
from .summary import Request, print_summary, summary_dict

if TYPE_CHECKING:
    from .. import Groups
    from .._base.types import IntervalMethod


@click.command("evaluate")
@options.one_model
@options.once("--threshold", type=options.Number(), help="Show the outcomes at this threshold too.")
@options.by
@options.top
@click.option("-o", "--output", metavar="FILE", help="Write a row for each group, as .parquet or .csv.")
@options.interval
@click.option("--save", metavar="STATE", help="Save a state, to give as a PATH later.")
@click.option(
    "--require", metavar="RULE", multiple=True, help="Exit with 1 unless, say, 'auc>=0.8' holds in every group."
)
@options.as_json
def command(
    threshold: float | None,
    top: int,
    output: str | None,
    level: float,
    method: IntervalMethod,
    require: tuple[str, ...],
    as_json: bool,
    **flags: Any,
) -> int:
    """Summarise how well a score separates two classes.

    A PATH is a Parquet, Arrow, CSV or JSON Lines file, a saved state, a folder, a glob, a URI, or - for standard input.
    """
    from .. import Groups

    request = Request(threshold, check_level(level), method)
    rules = parse_gates(require, request)
    check_output(output, flags["paths"], TABLE_SUFFIXES)
    check_output(flags["save"], flags["paths"], states=True)
    with evaluate_paths(**flags) as result:
        if output and not isinstance(result, Groups):
            raise InputError("-o writes a row for each group, so it needs --by. For the summary, use --json")
        verdicts = [judge_gate(rule, result, request) for rule in rules]
        if isinstance(result, Groups):
            _show_groups(result, request, verdicts, top=top, output=output, as_json=as_json)
        elif as_json:
            print_json(summary_dict(result, request) | verdicts_dict(verdicts))
        else:
            print_summary(result, request)
    return conclude(verdicts, as_json)


def _show_groups(
    groups: Groups, request: Request, verdicts: list[Verdict], *, top: int, output: str | None, as_json: bool
) -> None:
    """Print the summary of all rows, and then the groups. The row of each group goes to `output` if there is one."""
    overall = groups.overall
    level = level_for(groups, request.level)
    tables = groups.iter_arrow(level=level, method=request.method)
    if output:
        write_tables(tables, output)
    if as_json:
        summary = summary_dict(overall, request)
        members = {**summary, "overall": summary, **groups_dict(groups)}
        if not output:
            members["groups"] = tables
        print_json(members | verdicts_dict(verdicts))
    else:
        print_summary(overall, request)
        say()
        print_groups(groups, top, level, request.method)
