"""What the commands say of an evaluation, of its points and of its groups."""

from typing import TYPE_CHECKING, Any

from .._base.text import key_text, number
from .printing import percent, print_table, rate, say, span

if TYPE_CHECKING:
    from .. import Confusion, Evaluation, Groups, Interval

_COUNTS = {"true positives": "tp", "false positives": "fp", "false negatives": "fn", "true negatives": "tn"}
_RATES = {
    "precision": "precision",
    "recall (sensitivity)": "recall",
    "specificity": "specificity",
    "false positive rate": "fpr",
    "F1": "f1",
    "MCC": "mcc",
    "accuracy": "accuracy",
    "accuracy of answering the larger class": "baseline_accuracy",
}


def print_counts(result: Any) -> None:
    """Of an `Evaluation` or a `Comparison`."""
    share = result.positives / (result.positives + result.negatives)
    weighted = ", by weight" if isinstance(result.positives, float) else ""
    dropped = f"; {result.dropped:,} more dropped for a missing value" if result.dropped else ""
    classes = f"{number(result.positives)} positive ({100 * share:.4g}%) and {number(result.negatives)} negative"
    clusters = getattr(result, "clusters", None)
    within = f" in {clusters:,} cluster{'s' if clusters > 1 else ''}" if clusters else ""
    say(f"{result.rows:,} rows{within}: {classes}{weighted}{dropped}")
    say()


def print_points(points: "dict[str, Confusion]") -> None:
    """Points side by side. Thresholds have all their digits, so that they select the same rows anywhere."""
    rows = [["threshold", *(str(point.threshold) for point in points.values())]]
    rows += [[title, *(getattr(point, name) for point in points.values())] for title, name in _COUNTS.items()]
    rows += [[title, *(rate(getattr(point, name)) for point in points.values())] for title, name in _RATES.items()]
    print_table(["", *points], rows)


def summary_points(result: "Evaluation", threshold: Any) -> "dict[str, Confusion]":
    return {"best": result.best("f1")} | ({} if threshold is None else {"at": result.at(threshold)})


def interval_of(result: "Evaluation", level: float, method: str) -> "Interval | None":
    result.average_precision  # noqa: B018  Its pass over the keys then serves the interval too.
    return None if result._basis.no_interval else result.auc_interval(level, method)


def summary_dict(result: "Evaluation", threshold: Any, level: float, method: str) -> dict[str, Any]:
    interval = interval_of(result, level, method)
    points = {name: point.to_dict() for name, point in summary_points(result, threshold).items()}
    return result.to_dict() | {"auc_interval": interval and interval.to_dict()} | points


def print_summary(result: "Evaluation", threshold: Any = None, level: float = 0.95, method: str = "score") -> None:
    interval, points = interval_of(result, level, method), summary_points(result, threshold)
    bounds, title = (interval.low, interval.high) if interval else (float("nan"),) * 2, f"{percent(level)} interval"
    if not result.exact:
        bounds, title = result.auc_bounds, "exact AUC is within"
    rows = [
        ["AUC", rate(result.auc, 6), rate(0.5, 6), span(bounds[0], bounds[1], 6)],
        ["average precision", rate(result.average_precision, 6), rate(points["best"].prevalence, 6), ""],
    ]
    print_counts(result)
    columns = 4 if bounds[0] == bounds[0] else 3
    print_table(
        ["", "value" if result.exact else "approximate", "chance", title][:columns], [row[:columns] for row in rows]
    )
    print_points({{"best": "best F1", "at": "--threshold"}[name]: point for name, point in points.items()})
    if interval and columns == 4:
        say("The interval takes rows as independent. If users or patients repeat, see `fastroc compare --cluster`.")
    elif result.exact and not interval:
        say("For an interval, say what the weights are with --weight-kind.")
    print_auc_hint(result.auc)


def print_auc_hint(auc: float) -> None:
    if auc != auc:
        say("The AUC is undefined, because all rows are of one class. Check --label and --positive.")
    elif auc < 0.5:
        say("An AUC under 0.5 is worse than chance. Check --positive, and --direction if low scores mean positive.")


def group_level(groups: "Groups", level: float) -> float | None:
    return None if groups._basis.no_interval else level


def group_means(groups: "Groups") -> dict[str, Any]:
    weights = ("equal", "rows", "positives")
    return {
        metric: {weight: groups.mean(metric, weight) for weight in weights} for metric in ("auc", "average_precision")
    }


def groups_dict(groups: "Groups", level: float | None, method: str) -> dict[str, Any]:
    rows = groups._tables(level, method)
    return {"names": groups.names, "skipped": groups.skipped, "mean": group_means(groups), "groups": rows}


def print_groups(groups: "Groups", top: int, level: float | None, method: str) -> None:
    table, keys = groups.largest(top, level=level, method=method), len(groups.names)
    say(
        f"{len(groups):,} groups"
        + (f"; the {top:,} largest follow, and -o writes them all" if len(groups) > top else "")
    )
    say()
    titles = ["rows", "positives", "negatives", "AUC", "average precision"]
    titles += [f"AUC's {percent(level)} interval"] if level else []
    titles += ["dropped"] if groups.dropped else []
    rows = []
    for row in table.to_pylist():
        cells: list[Any] = [key_text(row.pop(name)) for name in table.column_names[:keys]]
        cells += [row["rows"], row["positives"], row["negatives"], rate(row["auc"]), rate(row["average_precision"])]
        cells += [span(row["auc_low"], row["auc_high"])] if level else []
        rows.append(cells + ([row["dropped"]] if groups.dropped else []))
    print_table([*groups.names, *titles], rows, range(keys))
    means = zip(("AUC", "average precision"), group_means(groups).values(), strict=True)
    rows = [[name, *map(rate, each.values())] for name, each in means]
    print_table(["mean over groups", "equally", "by rows", "by positives"], rows)
    keyless, empty, one_class = groups._left_out
    if one_class:
        say(
            f"Groups with only one class: {one_class:,}. Each mean leaves out the groups where its figure is undefined."
        )
    if empty:
        say(f"Groups with no rows left: {empty:,}. They are in no mean.")
    if unplaced := groups._dropped_unplaced:
        say(
            f"Dropped rows in no group: {unplaced:,}. An older saved state lacks their keys: make it again to see them."
        )
    if keyless:
        say(f"Groups that lack a key: {keyless:,}. They are in no mean, as their rows need not belong together.")
