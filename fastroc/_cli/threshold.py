"""`fastroc threshold`: the best operating point."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from .._base.text import shown
from .._present.lookups import overall
from .._present.wording import console_relation
from ..errors import InputError
from . import options
from .json_output import print_json
from .printing import say
from .reading import evaluate_paths
from .summary import print_auc_hint, print_counts, print_points

if TYPE_CHECKING:
    from .. import Confusion

_TOO_COSTLY = 1e100
"""Below this, no total cost can overflow."""


class _Costs(NamedTuple):
    """What one false positive and one false negative cost."""

    fp: float
    fn: float

    def total(self, points: Confusion) -> Any:
        """The cost of all errors: a number for one point, and an array for a curve."""
        return self.fp * points.fp + self.fn * points.fn


@click.command("threshold")
@options.one_model
@options.once("--maximize", metavar="RATE", help="Such as f1, recall, youden or mcc. [default: f1]")
@options.once("--minimize", metavar="RATE", help="Such as fpr or error_rate.")
@click.option("--cost-fp", type=options.Number(), help="The cost of a false positive. The total is minimised.")
@click.option("--cost-fn", type=options.Number(), help="The cost of a false negative.")
@click.option("--at-least", metavar="RATE=N", multiple=True, help="A constraint, such as precision=0.9. Repeatable.")
@click.option("--at-most", metavar="RATE=N", multiple=True, help="A constraint, such as fpr=0.001. Repeatable.")
@options.as_json
def command(
    maximize: str | None,
    minimize: str | None,
    cost_fp: float | None,
    cost_fn: float | None,
    at_least: tuple[str, ...],
    at_most: tuple[str, ...],
    as_json: bool,
    **flags: Any,
) -> None:
    """Find the best threshold, by a rate or by costs, under constraints."""
    from .. import check_goal

    costs = _parse_costs(cost_fp, cost_fn)
    if sum(1 for given in (maximize, minimize, costs) if given) > 1:
        raise InputError("give one goal: --maximize, --minimize, or --cost-fp with --cost-fn")
    goal: dict[str, Any] = {
        "maximize": maximize and maximize.lower(),
        "minimize": costs.total if costs else minimize and minimize.lower(),
        "at_least": _parse_constraints(at_least, strictest=max),
        "at_most": _parse_constraints(at_most, strictest=min),
    }
    check_goal(**goal)  # A slip is refused before anything is read.
    with evaluate_paths(**flags) as evaluated:
        result = overall(evaluated)
        best = result.best(**goal)
        if as_json:
            members = best.to_dict() | {"rows": result.rows, "dropped": result.dropped}
            if costs:
                members["cost"] = costs.total(best)
            print_json(members)
            return
        print_counts(result)
        print_points({_goal_title(maximize, minimize, costs): best})
        if costs:
            say(f"The total cost is {costs.total(best):,.10g}.")
        say(f"A row is positive when its score is {console_relation(result)} the threshold.")
        print_auc_hint(result.auc)


def _parse_costs(fp: float | None, fn: float | None) -> _Costs | None:
    if fp is None and fn is None:
        return None
    if fp is None or fn is None or min(fp, fn) < 0 or max(fp, fn) >= _TOO_COSTLY:
        raise InputError("give both --cost-fp and --cost-fn, as finite numbers that are not negative")
    return _Costs(float(fp), float(fn))


def _parse_constraints(texts: Sequence[str], strictest: Callable[[float, float], float]) -> dict[str, float]:
    """The bound on each rate, from texts such as "fpr=0.001". Of two on one rate, `strictest` picks one."""
    bounds: dict[str, float] = {}
    for text in texts:
        name, _, digits = text.lower().partition("=")
        name = name.strip()
        try:
            bound = float(digits)
        except ValueError:
            raise InputError(f"{shown(text)} is not a constraint: give a rate and a number, as in fpr=0.001") from None
        bounds[name] = strictest(bound, bounds.get(name, bound))
    return bounds


def _goal_title(maximize: str | None, minimize: str | None, costs: _Costs | None) -> str:
    if costs:
        return "least cost"
    if minimize:
        return f"least {minimize}"
    return f"best {maximize or 'f1'}"
