"""--require: rules such as `auc>=0.8`, which are parsed and never run."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import click

from .._base.text import listed, printable, shown
from ..errors import InputError

_TESTS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt, "==": operator.eq}
_RULE = re.compile(r"([a-z][a-z_0-9]*) *(>=|<=|==|>|<) *([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d{1,3})?)", re.ASCII)

SAME_ROWS = "the same rows for every model"
"""The rule that every gate of `compare` has without being asked."""


class Rule(NamedTuple):
    name: str
    test: str
    bound: float

    def __str__(self) -> str:
        return f"{self.name}{self.test}{self.bound!r}".removesuffix(".0")

    def holds(self, value: Any) -> Any:
        """Every comparison with NaN is false, so NaN never passes."""
        return _TESTS[self.test](value, self.bound)


def parse_rules(texts: Sequence[str], names: Sequence[str], shares: Sequence[str]) -> list[Rule]:
    """`shares` are the names that are at most 1, for which a percentage would make a rule that cannot fail."""
    rules = []
    for text in texts:
        found = _RULE.fullmatch(text.strip().lower()) if len(text) < 1000 else None
        if found is None:
            raise InputError(
                f"--require {shown(text)} is not a rule: "
                f"give a name, one of {' '.join(_TESTS)} and a number, in quotes, as in '{names[0]}>=0.8'"
            )
        if found[1] not in names:
            raise InputError(f"--require has the unknown name {shown(found[1])}: choose among {listed(names, 50)}")
        rule = Rule(found[1], found[2], float(found[3]))
        if rule.name in shares and rule.test in ("<", "<=") and rule.bound > 1:
            meant = rule._replace(bound=rule.bound / 100)
            raise InputError(
                f"--require {rule} cannot fail, as {rule.name} is at most 1: for a percentage, give '{meant}'"
            )
        rules.append(rule)
    return rules


class Verdict(NamedTuple):
    rule: str
    passed: bool
    detail: str


def judge(rule: Rule, values: Sequence[Any], subject: Callable[[int], str]) -> Verdict:
    """A rule must hold for each of the values."""
    import numpy as np

    failing = np.flatnonzero(~rule.holds(np.asarray(values, np.float64)))
    named = [
        f"{subject(i)}{rule.name} is {values[i]:.10g}"
        for i in (failing[:3] if len(failing) else range(len(values) == 1))
    ]
    more = f"; and {len(failing) - 3:,} more" if len(failing) > 3 else ""
    return Verdict(str(rule), not len(failing), "; ".join(named) + more)


def verdicts_dict(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    return {"require": [verdict._asdict() for verdict in verdicts]} if verdicts else {}


def conclude(verdicts: Sequence[Verdict], as_json: bool) -> int:
    """Say how the rules fared, and return the exit status."""
    for rule, passed, detail in verdicts:
        if not (passed and as_json):
            named = rule if rule == SAME_ROWS else f"--require {rule}"
            click.echo(
                printable(f"{'met' if passed else 'NOT MET'}: {named}" + (f" ({detail})" if detail else "")),
                err=not passed,
            )
    return int(not all(verdict.passed for verdict in verdicts))
