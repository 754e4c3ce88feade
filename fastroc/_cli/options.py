"""The flags that commands share. Each is named after its Python option."""

from collections.abc import Callable
from math import isnan, nan
from typing import Any

import click

_FIRST_BLURRED = 2**53
"""From here on, floats do not hold every integer."""
_BEYOND_SCORES = 2**65
"""No integer score comes near this, so a float will do."""


class Number(click.ParamType):  # type: ignore[type-arg]
    """A number that is not NaN. A whole one stays an integer, which floats would round beyond 2**53."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int | float:
        try:
            number = float(value)
        except ValueError:
            number = nan
        if isnan(number):
            self.fail(f"{value!r} is not a number.", param, ctx)
        if _FIRST_BLURRED <= abs(number) < _BEYOND_SCORES and value.lstrip("+-").isdecimal():
            return int(value)
        return number


def _together[F: Callable[..., Any]](*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    """Several options as one decorator. --help lists them in this order."""

    def decorate(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def once[F: Callable[..., Any]](*names: str, **settings: Any) -> Callable[[F], F]:
    """An option that may not be repeated, where Click would keep the last and drop the others."""

    def refuse_repeats(context: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
        if len(values) > 1:
            raise click.BadParameter(f"this command takes it once, and got it {len(values)} times.", context, option)
        return values[0] if values else None

    return click.option(*names, multiple=True, callback=refuse_repeats, **settings)


paths = click.argument("paths", nargs=-1, required=True, metavar="PATH...")
label = once("--label", metavar="COLUMN", help="The true labels.")
score = once("--score", metavar="COLUMN", help="The scores, or an element of a list: 'probability[1]'.")
scores = click.option("--score", "scores", metavar="COLUMN", multiple=True, help="One of the scores. Repeatable.")
by = click.option("--by", metavar="COLUMN", multiple=True, help="Evaluate each group too. Repeatable.")
cluster = click.option("--cluster", metavar="COLUMN", multiple=True, help="Rows that share it are not independent.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
top = click.option("--top", type=click.IntRange(0), default=20, show_default=True, help="The most rows of a table.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Read and sort on this Dask cluster.")
threads = click.option("--threads", type=int, help="[default: every core]")

interval = _together(
    click.option("--level", type=float, default=0.95, show_default=True, help="The confidence level."),
    click.option(
        "--interval",
        "method",
        type=click.Choice(["score", "delong"]),
        default="score",
        show_default=True,
        help="For AUCs and their differences. delong gives pROC's figures, which are too sure with few positives.",
    ),
)

classes = _together(
    once("--positive", metavar="LABEL", help="The positive label, unless 0/1, -1/1, true/false or yes/no."),
    click.option(
        "--direction", type=click.Choice(["higher", "lower"]), help="Where positives score. [default: higher]"
    ),
)

reading = _together(
    once("--weight", metavar="COLUMN", help="The rows' weights."),
    click.option("--weight-kind", type=click.Choice(["sampling", "frequency"]), help="Intervals with weights need it."),
    click.option("--missing", type=click.Choice(["raise", "drop"]), help="For missing values. [default: raise]"),
    click.option("--encoding", help="Of text files. [default: utf-8]"),
    click.option("--header/--no-header", default=None, help="Without a header, columns are 1, 2, ..."),
    click.option("--memory-limit", metavar="SIZE", help="Such as 2GB. [default: half of what there is]"),
    click.option("--spill-dir", metavar="FOLDER", help="Where rows go past the limit. [default: the temporary folder]"),
    threads,
    click.option("--progress/--no-progress", default=None, help="Count rows. [default: on a terminal]"),
)

one_model = _together(paths, label, score, classes, reading, scheduler)
"""The flags that `reading.evaluate_paths` takes."""
