"""fastroc threshold."""

from typing import Any

import click

from .._base.text import shown
from ..errors import InputError
from . import options
from .json_output import print_json
from .printing import say
from .reading import evaluate_paths
from .summary import print_auc_hint, print_counts, print_points


def _bounds(texts: tuple[str, ...], strictest: Any) -> dict[str, float]:
    bounds: dict[str, float] = {}
    for text in texts:
        name, _, bound = (part.strip() for part in text.lower().partition("="))
        try:
            bounds[name] = strictest(float(bound), bounds.get(name, float(bound)))
        except ValueError:
            raise InputError(f"{shown(text)} is not a constraint: give a rate and a number, as in fpr=0.001") from None
    return bounds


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
    minimize: Any,
    cost_fp: float | None,
    cost_fn: float | None,
    at_least: tuple[str, ...],
    at_most: tuple[str, ...],
    as_json: bool,
    **flags: Any,
) -> None:
    """Find the best threshold, by a rate or by costs, under constraints."""
    from .._stats.goal import Goal

    costs = [cost for cost in (cost_fp, cost_fn) if cost is not None]
    if len(costs) == 1 or not all(0 <= cost < 1e100 for cost in costs):
        raise InputError("give both --cost-fp and --cost-fn, as finite numbers that are not negative")
    if bool(maximize) + bool(minimize) + bool(costs) > 1:
        raise InputError("give one goal: --maximize, --minimize, or --cost-fp with --cost-fn")
    title = "least cost" if costs else f"least {minimize}" if minimize else f"best {maximize or 'f1'}"

    def cost(point: Any) -> Any:
        return float(costs[0]) * point.fp + float(costs[1]) * point.fn

    goal: dict[str, Any] = {
        "maximize": maximize and maximize.lower(),
        "minimize": cost if costs else minimize and minimize.lower(),
        "at_least": _bounds(at_least, max),
        "at_most": _bounds(at_most, min),
    }
    Goal.of(**goal)  # A slip is refused before anything is read.
    with evaluate_paths(**flags) as result:
        result = getattr(result, "overall", result)
        best = result.best(**goal)
        if as_json:
            sizes = {"rows": result.rows, "dropped": result.dropped}
            print_json(best.to_dict() | sizes | ({"cost": cost(best)} if costs else {}))
            return
        print_counts(result)
        print_points({title: best})
        if costs:
            say(f"The total cost is {cost(best):,.10g}.")
        say(f"A row is positive when its score is {'<=' if result._basis.scale.lower else '>='} the threshold.")
        print_auc_hint(result.auc)
