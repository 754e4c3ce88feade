"""What the commands say of groups, as text and as members of the JSON object."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Final, NamedTuple

from .._base.text import key_text
from .._present.lookups import group_figures, largest_rows, metrics_shown_in
from .._present.wording import console_figure, console_range, heading, interval_title
from .printing import print_table, say

if TYPE_CHECKING:
    import pyarrow as pa

    from .. import Groups
    from .._base.types import IntervalMethod

SIZES = ("rows", "positives", "negatives")
"""The columns of a table of groups that say how large each is."""
_MEAN_WEIGHTS: Final = ("equal", "rows", "positives")


class Noun(NamedTuple):
    """What the groups of a table are called."""

    singular: str
    plural: str


GROUP = Noun("group", "groups")


def _means(groups: Groups, metric: str) -> dict[str, float]:
    """A metric's mean over the groups, for each way to weigh them."""
    return {weight: groups.mean(metric, weight) for weight in _MEAN_WEIGHTS}


def groups_dict(groups: Groups) -> dict[str, object]:
    """The members of the JSON object that describe the groups together."""
    means = {metric.name: _means(groups, metric.name) for metric in metrics_shown_in("tables")}
    return {"names": groups.names, "skipped": groups.skipped, "mean": means}


def print_groups(
    groups: Groups, top: int, level: float | None = None, method: IntervalMethod = "score", noun: Noun = GROUP
) -> None:
    """Print the `top` largest groups and the means over all. With a `level`, each AUC has its interval."""
    _print_count(len(groups), top, noun)
    if top:
        _print_largest(groups, top, level, method)
    rows = []
    for metric in metrics_shown_in("tables"):
        rows.append([metric.title, *map(console_figure, _means(groups, metric.name).values())])
    print_table([f"mean over {noun.plural}", "equally", "by rows", "by positives"], rows)
    _print_left_out(groups, noun)


def _print_largest(groups: Groups, top: int, level: float | None, method: IntervalMethod) -> None:
    metrics = metrics_shown_in("tables")
    header = [*groups.names, *SIZES, *(metric.title for metric in metrics)]
    if level:
        header.append(f"AUC's {interval_title(level)}")
    if groups.dropped:
        header.append("dropped")
    rows = []
    for key, figures in group_figures(len(groups.names), groups.largest(top, level=level, method=method)):
        row = [key_text(value) for value in key]
        row += [figures[size] for size in SIZES]
        row += [console_figure(figures[metric.name]) for metric in metrics]
        if level:
            row.append(console_range(figures["auc_low"], figures["auc_high"]))
        if groups.dropped:
            row.append(figures["dropped"])
        rows.append(row)
    print_table(header, rows, left=range(len(groups.names)))


def _print_count(count: int, top: int, noun: Noun) -> None:
    text = f"{count:,} {noun.singular if count == 1 else noun.plural}"
    if count > top:
        shown = {0: "none is shown", 1: "the largest follows"}.get(top, f"the {top:,} largest follow")
        text += f"; {shown}, and -o writes them all"
    say(text)
    say()


def print_summaries(summary: pa.Table, key_count: int, *, size: str, top: int, titles: Mapping[str, str]) -> None:
    """Print the rows of a `summary()` that have the most in the column `size`.

    `titles` has the title of each column that is a figure, and not a count.
    """
    _print_count(summary.num_rows, top, GROUP)
    if not top:
        return
    names, others = summary.column_names[:key_count], summary.column_names[key_count:]
    rows = []
    for key, figures in group_figures(key_count, largest_rows(summary, size, top)):
        cells = [console_figure(figures[name]) if name in titles else figures[name] for name in others]
        rows.append([*map(key_text, key), *cells])
    print_table([*names, *(titles.get(name, name) for name in others)], rows, left=range(key_count))


def summary_members(summary: pa.Table, key_count: int) -> dict[str, object]:
    """A `summary()` as members of the JSON object. `by` has the names that the keys have in its rows."""
    return {"by": summary.column_names[:key_count], "summary": iter([summary])}


def _print_left_out(groups: Groups, noun: Noun) -> None:
    """Say which groups and rows the means do not count, and why."""
    left_out = groups.left_out
    if left_out.one_class and noun is not GROUP:
        say(
            f"{heading(noun.plural)} without positives or without negatives: {left_out.one_class:,}. "
            "Each mean leaves out those where its figure is undefined."
        )
    elif left_out.one_class:
        say(
            f"Groups with only one class: {left_out.one_class:,}. "
            "Each mean leaves out the groups where its figure is undefined."
        )
    if left_out.empty:
        say(f"{heading(noun.plural)} with no rows left: {left_out.empty:,}. They are in no mean.")
    if groups.dropped_without_group:
        say(
            f"Dropped rows in no group: {groups.dropped_without_group:,}. "
            "An older saved state lacks their keys: make it again to see them."
        )
    if left_out.keyless:
        say(
            f"Groups that lack a key: {left_out.keyless:,}. "
            "They are in no mean, as their rows need not belong together."
        )
