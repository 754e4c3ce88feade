"""fastroc evaluate."""

from typing import Any

import click

from .._base.text import key_text
from ..errors import InputError
from . import options
from .json_output import print_json
from .printing import say
from .reading import check_output, evaluate_paths
from .rules import Rule, Verdict, conclude, judge, parse_rules, verdicts_dict
from .summary import group_level, groups_dict, print_groups, print_summary, summary_dict

_METRICS = ("auc", "average_precision", "gini", "ks", "log_loss", "brier")
_SIZES = ("rows", "positives", "negatives")
_INTERVAL = ("low", "high", "se")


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
    threshold: Any,
    top: int,
    output: str | None,
    level: float,
    method: str,
    require: tuple[str, ...],
    as_json: bool,
    **flags: Any,
) -> int:
    """Summarise how well a score separates two classes.

    A PATH is a Parquet, Arrow, CSV or JSON Lines file, a saved state, a folder, a glob, a URI, or - for standard input.
    """
    from .. import Groups
    from .._base.checks import check_level
    from .._present.table_files import TABLE_SUFFIXES, write_tables
    from .._stats.confusion import COUNTS, RATES, rate_range

    check_level(level)
    shares = ["brier", "ks", "se", *(name for name in RATES if rate_range(name)[1] == 1)]
    rules = parse_rules(require, (*_METRICS, *_SIZES, "dropped", *_INTERVAL, *RATES, *COUNTS), shares)
    if threshold is None and (needy := [rule for rule in rules if rule.name in RATES + COUNTS]):
        raise InputError(f"--require {needy[0]} is a rule on a rate, so it needs --threshold")
    check_output(output, flags["paths"], TABLE_SUFFIXES)
    check_output(flags["save"], flags["paths"], states=True)
    with evaluate_paths(**flags) as result:
        groups = result if isinstance(result, Groups) else None
        if output and groups is None:
            raise InputError("-o writes a row for each group, so it needs --by. For the summary, use --json")
        overall = result if groups is None else groups.overall
        verdicts = [_judge(rule, result, threshold, level, method) for rule in rules]
        if groups is not None and output:
            write_tables(groups._tables(group_level(groups, level), method), output)
        if as_json:
            members = summary_dict(overall, threshold, level, method)
            if groups is not None:
                members |= {"overall": dict(members), **groups_dict(groups, group_level(groups, level), method)}
                if output:
                    del members["groups"]
            print_json(members | verdicts_dict(verdicts))
        else:
            print_summary(overall, threshold, level, method)
            if groups is not None:
                say()
                print_groups(groups, top, group_level(groups, level), method)
    return conclude(verdicts, as_json)


def _value(result: Any, name: str, threshold: Any, level: float, method: str) -> Any:
    if name in _INTERVAL:
        return getattr(result.auc_interval(level, method), name)
    if name in (*_METRICS, *_SIZES, "dropped"):
        return getattr(result, name)
    return getattr(result.at(threshold), name) if result.rows else float("nan")  # No rows show no count to be low.


def _judge(rule: Rule, result: Any, threshold: Any, level: float, method: str) -> Verdict:
    import numpy as np

    from .. import Groups
    from .._readers.arrow import from_arrow

    if not isinstance(result, Groups) or rule.name == "dropped":
        return judge(rule, [_value(result, rule.name, threshold, level, method)], lambda _: "")
    values: Any
    if rule.name in _METRICS:
        values = result._metric(rule.name)[result._order]
    elif rule.name in _SIZES + _INTERVAL:
        column, asked = (f"auc_{rule.name}", level) if rule.name in _INTERVAL else (rule.name, None)
        values = np.concatenate([from_arrow(table[column], column).values for table in result._tables(asked, method)])
    else:
        values = [_value(group, rule.name, threshold, level, method) for group in result.values()]
    return judge(rule, values, lambda i: f"in group {key_text(result._keys_of(result._order[i : i + 1])[0])}, ")
