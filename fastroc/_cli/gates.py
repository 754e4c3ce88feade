"""The gates of `fastroc evaluate`: which names a rule may have, and the value of each, overall or by group."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from math import nan
from typing import TYPE_CHECKING

from .._base.text import key_text
from ..errors import InputError
from .groups import SIZES
from .rules import Rule, Verdict, judge, parse_rules
from .summary import Request

if TYPE_CHECKING:
    from .. import Evaluation, Groups
    from .._base.types import Array

_INTERVAL = ("low", "high", "se")
"""The members of the AUC's interval."""


def parse_gates(texts: Sequence[str], request: Request) -> list[Rule]:
    """Parse rules on any metric, any size, the AUC's interval or, given a threshold, any rate."""
    from .. import list_metrics, list_rates

    metrics = list_metrics()
    rates = list_rates()
    counts_last = sorted(rates, key=lambda name: rates[name].is_count)
    names = [*metrics, *SIZES, "dropped", *_INTERVAL, *counts_last]
    at_most_one = ["se"]
    for name, entry in (metrics | rates).items():
        _, greatest = entry.bounds
        if greatest == 1:
            at_most_one.append(name)
    rules = parse_rules(texts, names, at_most_one)
    for rule in rules:
        if rule.name in rates and request.threshold is None:
            raise InputError(f"--require {rule} is a rule on a rate, so it needs --threshold")
    return rules


def judge_gate(rule: Rule, result: Evaluation | Groups, request: Request) -> Verdict:
    """Judge a rule on every group, or on all rows if there are no groups. `dropped` is always for all rows."""
    from .. import Groups

    if rule.name == "dropped":
        return judge(rule, [result.dropped])
    if not isinstance(result, Groups):
        return judge(rule, [_value(result, rule.name, request)])

    def subject(position: int) -> str:
        key = next(islice(result, position, None))
        return f"in group {key_text(key)}, "

    return judge(rule, _group_values(result, rule.name, request), subject)


def _value(result: Evaluation, name: str, request: Request) -> float:
    """The value that a rule's name has in one evaluation."""
    from .. import list_metrics

    if name in list_metrics():
        return result.metric(name)
    if name in SIZES:
        return float(getattr(result, name))
    if name in _INTERVAL:
        return float(getattr(result.auc_interval(request.level, request.method), name))
    return _rate(result, name, request)


def _rate(result: Evaluation, name: str, request: Request) -> float:
    if not result.rows:  # Its counts are all 0, which must not pass a rule such as 'fp<10'.
        return nan
    assert request.threshold is not None
    return float(getattr(result.at(request.threshold), name))


def _group_values(groups: Groups, name: str, request: Request) -> Array | list[float]:
    """The value that a rule's name has in each group, in the order of the keys."""
    from .. import list_metrics

    if name in list_metrics():
        return groups.metric(name)
    if name in SIZES:
        return _column(groups, name, None, request)
    if name in _INTERVAL:
        return _column(groups, f"auc_{name}", request.level, request)
    return [_rate(group, name, request) for group in groups.values()]


def _column(groups: Groups, name: str, level: float | None, request: Request) -> Array:
    """One column of the table of groups, as floats."""
    import numpy as np

    from .._base.arrow import buffer_values, one_array

    arrays = []
    for table in groups.iter_arrow(level=level, method=request.method):
        floats = one_array(table[name]).cast("float64", safe=False)
        arrays.append(buffer_values(floats, np.float64))
    return np.concatenate(arrays)
