"""`fastroc compare`: paired tests between models."""

from __future__ import annotations

from itertools import combinations
from math import isnan
from typing import TYPE_CHECKING, Any

import click

from .._present.wording import console_figure, console_p, console_range, counted, curves_text, interval_title
from ..errors import InputError
from . import options
from .json_output import print_json
from .printing import print_table, say
from .reading import python_options, required
from .rules import SAME_ROWS, Rule, Verdict, conclude, judge, parse_rules, verdicts_dict
from .summary import PLACES, print_auc_hint, print_counts

if TYPE_CHECKING:
    from .. import Comparison

_P_VALUES = ("p", "p_adjusted")
_RULE_NAMES = ("low", "high", "estimate", "se", "z", *_P_VALUES, "dropped")


@click.command("compare")
@options.paths
@options.label
@options.scores
@options.cluster
@options.classes
@options.reading
@options.interval
@click.option("--require", metavar="RULE", multiple=True, help="For each later model minus the first: 'low>=-0.001'.")
@options.as_json
def command(
    paths: tuple[str, ...], label: str, scores: tuple[str, ...], require: tuple[str, ...], as_json: bool, **flags: Any
) -> int:
    """Test whether one model's AUC beats another's on the same rows."""
    from .. import compare

    required(label=label, score=scores)
    rules = parse_rules(require, _RULE_NAMES, at_most_one=_P_VALUES)
    if rules and len(scores) < 2:
        raise InputError("--require tests each later model minus the first, so it needs --score at least twice")
    comparison = compare(label, list(scores), data=list(paths), **python_options(flags))
    verdicts = _judge_gains(comparison, rules) if rules else []
    if as_json:
        print_json(comparison.to_dict() | verdicts_dict(verdicts))
    else:
        print_counts(comparison, comparison.clusters)
        _print_models(comparison)
        _print_pairs(comparison)
        _print_notes(comparison)
    return conclude(verdicts, as_json)


def _judge_gains(comparison: Comparison, rules: list[Rule]) -> list[Verdict]:
    """Judge each later model minus the first. They must lack the same rows, unless a rule limits `dropped`."""
    first, *later = comparison
    gains = [comparison.pair(name, first) for name in later]
    verdicts = []
    for rule in rules:
        if rule.name == "dropped":
            verdicts.append(judge(rule, [comparison.dropped]))
        else:
            values = [getattr(gain, rule.name) for gain in gains]
            verdicts.append(judge(rule, values, lambda position: f"for {later[position]} - {first}, "))
    limits_dropped = any(rule.name == "dropped" and rule.test in ("<", "<=", "==") for rule in rules)
    if not comparison.dropped_alike and not limits_dropped:
        counts = ", ".join(f"{count:,} for {name}" for name, count in comparison.dropped_by_model.items())
        detail = (
            f"the models lack different rows: {counts}. A model could pass by giving no score where it is wrong, "
            f"so fill those in, or allow them with a rule such as 'dropped<={comparison.dropped}'"
        )
        verdicts.append(Verdict(SAME_ROWS, passed=False, detail=detail))
    return verdicts


def _print_models(comparison: Comparison) -> None:
    """Print each model's AUC, highest first."""
    header = ["model", "AUC", interval_title(comparison.level)]
    if comparison.dropped:
        header.append("dropped")
    rows = []
    for name in sorted(comparison, key=lambda name: -comparison[name].estimate):
        auc = comparison[name]
        row = [name, console_figure(auc.estimate, PLACES), console_range(auc.low, auc.high, PLACES)]
        if comparison.dropped:
            row.append(comparison.dropped_by_model[name])
        rows.append(row)
    print_table(header, rows)


def _print_pairs(comparison: Comparison) -> None:
    """Print each later model minus each earlier one and, if there are several pairs, the test of them all."""
    rows = []
    for earlier, later in combinations(comparison, 2):
        gain = comparison.pair(later, earlier)
        rows.append(
            [
                f"{later} - {earlier}",
                console_figure(gain.estimate, PLACES),
                console_range(gain.low, gain.high, PLACES),
                console_p(gain.p),
                console_p(gain.p_adjusted or 0.0),
                curves_text(comparison.crosses(later, earlier), gain.dominant, by_name=True),
            ]
        )
    if rows:
        header = ["pair", "difference", interval_title(comparison.level), "p", "p (Holm)", "ROC curves"]
        print_table(header, rows, left=(0, len(header) - 1))
    if len(rows) > 1:
        if comparison.method == "delong":
            test = f"chi-square {comparison.chi2:.4g} on {counted(comparison.df, 'degree')} of freedom"
        else:
            test = "the least p (Holm)"
        say(f"That all AUCs are equal: p {console_p(comparison.p)}, by {test}.")


def _print_notes(comparison: Comparison) -> None:
    """Say what a reader should know before trusting the tests."""
    if any(isnan(auc.low) and not isnan(auc.estimate) for auc in comparison.values()):
        say(f"An interval needs each class in at least two {'clusters' if comparison.clusters else 'rows'}.")
    if comparison.rows_without_cluster:
        say(
            f"Rows without a cluster: {comparison.rows_without_cluster:,}. They are taken as one cluster, which widens "
            "the intervals. If they are independent, give each an id of its own."
        )
    if not comparison.dropped_alike:
        say(
            "The models lack different rows, which were dropped for all. "
            "One that gives no score where it would be wrong looks better than it is."
        )
    if comparison.clusters:
        say("Clusters are taken as independent.")
    else:
        say("Rows are taken as independent. If users or patients repeat, give --cluster.")
    print_auc_hint(min(auc.estimate for auc in comparison.values()))
