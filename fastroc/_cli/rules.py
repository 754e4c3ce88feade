"""The rules of --require, such as `auc>=0.8`: how they are parsed, judged and reported. They are never run as code."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Container, Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

from .._base.text import listed, printable, shown
from ..errors import InputError

if TYPE_CHECKING:
    from .._base.types import Array

_TESTS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "==": operator.eq}
_RULE = re.compile(
    r"(?P<name>[a-z][a-z_0-9]*) *"
    r"(?P<test>>=|<=|==|>|<) *"
    r"(?P<bound>[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,3})?)",
    re.ASCII,
)
_TOO_LONG = 1000
"""Text of this many characters is refused without being matched."""
_MOST_FAILURES_NAMED = 3

SAME_ROWS = "the same rows for every model"
"""The rule that `compare` adds to any others without being asked."""


class Rule(NamedTuple):
    """A parsed rule. `auc>=0.8` has the name "auc", the test ">=" and the bound 0.8."""

    name: str
    test: str
    bound: float

    def __str__(self) -> str:
        return f"{self.name}{self.test}{self.bound!r}".removesuffix(".0")

    def holds(self, values: float | Array) -> bool | Array:
        """Whether a value passes, or which of an array do. Every comparison with NaN is false, so NaN never passes."""
        passes: bool | Array = _TESTS[self.test](values, self.bound)
        return passes


class Verdict(NamedTuple):
    """How one rule fared."""

    rule: str
    passed: bool
    detail: str
    """The first values that failed, or the value that passed if there is only one."""


def parse_rules(texts: Sequence[str], names: Sequence[str], at_most_one: Container[str]) -> list[Rule]:
    """Parse rules on some `names`. For those in `at_most_one`, refuse a percentage that makes a rule always hold."""
    return [_parse_rule(text, names, at_most_one) for text in texts]


def _parse_rule(text: str, names: Sequence[str], at_most_one: Container[str]) -> Rule:
    match = _RULE.fullmatch(text.strip().lower()) if len(text) < _TOO_LONG else None
    if match is None:
        raise InputError(
            f"--require {shown(text)} is not a rule: "
            f"give a name, one of {' '.join(_TESTS)} and a number, in quotes, as in '{names[0]}>=0.8'"
        )
    rule = Rule(match["name"], match["test"], float(match["bound"]))
    if rule.name not in names:
        raise InputError(f"--require has the unknown name {shown(rule.name)}: choose among {listed(names, len(names))}")
    if rule.name in at_most_one and rule.test in ("<", "<=") and rule.bound > 1:
        meant = Rule(rule.name, rule.test, rule.bound / 100)
        raise InputError(f"--require {rule} cannot fail, as {rule.name} is at most 1: for a percentage, give '{meant}'")
    return rule


def judge(rule: Rule, values: Sequence[float] | Array, subject: Callable[[int], str] = lambda _: "") -> Verdict:
    """Judge a rule that must hold for every value. `subject` gives the words that say whose a position's value is."""
    import numpy as np

    passes = rule.holds(np.asarray(values, np.float64))
    failing = np.flatnonzero(np.logical_not(passes))
    named = [0] if len(values) == 1 else failing[:_MOST_FAILURES_NAMED].tolist()
    details = [f"{subject(position)}{rule.name} is {values[position]:.10g}" for position in named]
    if len(failing) > _MOST_FAILURES_NAMED:
        details.append(f"and {len(failing) - _MOST_FAILURES_NAMED:,} more")
    return Verdict(str(rule), passed=len(failing) == 0, detail="; ".join(details))


def verdicts_dict(verdicts: Sequence[Verdict]) -> dict[str, object]:
    """The member that --json has for the verdicts, if there are any."""
    objects = [{"rule": rule, "passed": passed, "detail": detail} for rule, passed, detail in verdicts]
    return {"require": objects} if objects else {}


def conclude(verdicts: Sequence[Verdict], as_json: bool) -> int:
    """Say how the rules fared, and return the exit status. Failures go to standard error, with --json too."""
    for verdict in verdicts:
        text = verdict.rule if verdict.rule == SAME_ROWS else f"--require {verdict.rule}"
        if verdict.detail:
            text += f" ({verdict.detail})"
        if not verdict.passed:
            click.echo(printable(f"NOT MET: {text}"), err=True)
        elif not as_json:
            click.echo(printable(f"met: {text}"))
    return 0 if all(verdict.passed for verdict in verdicts) else 1
