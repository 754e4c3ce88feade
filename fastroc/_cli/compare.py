"""fastroc compare."""

from itertools import combinations
from math import isnan
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from . import options
from .json_output import print_json
from .printing import percent, print_table, rate, say, span
from .reading import python_options, required
from .rules import SAME_ROWS, Rule, Verdict, conclude, judge, parse_rules, verdicts_dict
from .summary import print_auc_hint, print_counts

if TYPE_CHECKING:
    from .. import Comparison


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
    rules = parse_rules(
        require, ("low", "high", "estimate", "se", "z", "p", "p_adjusted", "dropped"), shares=("p", "p_adjusted")
    )
    if rules and len(scores) < 2:
        raise InputError("--require tests each later model minus the first, so it needs --score at least twice")
    comparison = compare(label, list(scores), data=list(paths), **python_options(flags))
    verdicts = _gate(comparison, rules) if rules else []
    if as_json:
        print_json(comparison.to_dict() | verdicts_dict(verdicts))
    else:
        _print(comparison)
    return conclude(verdicts, as_json)


def _gate(comparison: "Comparison", rules: list[Rule]) -> list[Verdict]:
    first, *later = comparison
    gains = [comparison.pair(name, first) for name in later]
    verdicts = [
        judge(rule, [comparison.dropped], lambda _: "")
        if rule.name == "dropped"
        else judge(rule, [getattr(gain, rule.name) for gain in gains], lambda i: f"for {later[i]} - {first}, ")
        for rule in rules
    ]
    bounded = any(rule.name == "dropped" and rule.test in ("<", "<=", "==") for rule in rules)
    if not comparison.dropped_alike and not bounded:
        counts = ", ".join(f"{count:,} for {name}" for name, count in comparison.dropped_by_model.items())
        detail = (
            f"the models lack different rows: {counts}. A model could pass by giving no score where it is wrong, "
            f"so fill those in, or allow them with a rule such as 'dropped<={comparison.dropped}'"
        )
        verdicts.append(Verdict(SAME_ROWS, False, detail))
    return verdicts


def _p(value: float) -> str:
    return "undefined" if value != value else "<1e-300" if value < 1e-300 else f"{value:.3g}"


def _print(comparison: "Comparison") -> None:
    title = f"{percent(comparison.level)} interval"
    print_counts(comparison)
    leaders = sorted(comparison.items(), key=lambda item: -item[1].estimate)
    rows: list[list[Any]] = [
        [name, rate(auc.estimate, 6), span(auc.low, auc.high, 6), comparison.dropped_by_model[name]]
        for name, auc in leaders
    ]
    columns = 4 if comparison.dropped else 3
    print_table(["model", "AUC", title, "dropped"][:columns], (row[:columns] for row in rows))
    rows = []
    for b, a in combinations(comparison, 2):
        gain = comparison.pair(a, b)
        curves = (
            "cross"
            if comparison.crosses(a, b)
            else "are equal"
            if gain.dominant is None
            else f"{gain.dominant} dominates"
        )
        rows.append(
            [
                f"{a} - {b}",
                rate(gain.estimate, 6),
                span(gain.low, gain.high, 6),
                _p(gain.p),
                _p(gain.p_adjusted or 0.0),
                curves,
            ]
        )
    if rows:
        print_table(["pair", "difference", title, "p", "p (Holm)", "ROC curves"], rows, (0, 5))
    if len(rows) > 1:
        method = "the least p (Holm)"
        if comparison.method == "delong":
            degrees = "1 degree" if comparison.df == 1 else f"{comparison.df} degrees"
            method = f"chi-square {comparison.chi2:.4g} on {degrees} of freedom"
        say(f"That all AUCs are equal: p {_p(comparison.p)}, by {method}.")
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
    say(
        "Clusters are taken as independent."
        if comparison.clusters
        else "Rows are taken as independent. If users or patients repeat, give --cluster."
    )
    print_auc_hint(leaders[-1][1].estimate)
