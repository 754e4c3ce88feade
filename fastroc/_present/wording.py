"""Figures and names as the plots and the report print them."""

from math import ceil, log10
from typing import Any

from .._base.text import key_text, number
from .._results.evaluation import Evaluation
from .._results.groups import Groups
from .._stats.intervals import Interval

UNDEFINED = "undefined"
DASH, MINUS = "\N{EN DASH}", "\N{MINUS SIGN}"


def name_text(name: Any, most: int = 60) -> str:
    """A name from the data. A long one loses its middle, since names of one family differ at either end."""
    text = key_text(name) or "(empty)"
    return text if len(text) <= most else f"{text[: most // 2]}\N{HORIZONTAL ELLIPSIS}{text[1 - most // 2 :]}"


def _digits(value: float, least: int) -> int:
    """Decimal places: more than the `least` where so few would show a value as 0 or 1, or with one digit."""
    if not 0 < abs(value) < 1:
        return least
    return min(max(least, ceil(-log10(abs(value))) + 1, ceil(-log10(2 * (1 - abs(value))))), 12)


def figure(value: float, digits: int = 3) -> str:
    return UNDEFINED if value != value else f"{value:,.{_digits(value, digits)}f}".replace("-", MINUS)


def percent(value: float) -> str:
    return UNDEFINED if value != value else f"{100 * value:.{_digits(value, 3) - 2}f}%"


def bounded(estimate: float, low: float, high: float, joint: str = DASH) -> tuple[str, str]:
    """An estimate and its bounds, with digits enough to tell them apart. Undefined bounds are empty."""
    if low != low or high != high:
        return figure(estimate), ""
    digits = min(max(ceil(-log10((high - low) / 4)), 3), 7) if high > low else 3
    digits = _digits(estimate, digits) if estimate > 0.5 else digits
    middle, *ends = (f"{value:.{digits}f}".replace("-", MINUS) for value in (estimate, low, high))
    return middle, joint.join(ends)


def p_text(p: float) -> str:
    return UNDEFINED if p != p else "< 0.0001" if p < 1e-4 else f"{p:.2g}" if p < 0.01 else f"{p:.3f}"


def level_text(level: float) -> str:
    return f"{100 * level:g}%"


def threshold_text(threshold: Any) -> str:
    """Every digit of a threshold, so that it can be copied."""
    return str(threshold).removesuffix(".0") if threshold == threshold else "nan (selects no row)"


def relation(result: Evaluation) -> str:
    """How the score of a row that is predicted positive stands to the threshold."""
    return "≤" if result._basis.scale.lower else "≥"


def count_text(count: Any) -> str:
    count = count.item() if hasattr(count, "item") else count
    return number(count) if count < 1e15 else f"{count:.6g}"


def auc_of(result: Evaluation, level: float, method: str = "score") -> Interval:
    """The AUC with its interval, or with the bounds that binning leaves, or with NaN where there are neither."""
    auc, nan = result._totals.auc, float("nan")
    if not result.exact:
        low, high = result.auc_bounds
        return Interval(auc, low, high, nan, 1.0, "bounds")
    if auc != auc or result._basis.no_interval:
        return Interval(auc, nan, nan, nan, level, "none")
    return result.auc_interval(level, method)


def bounds_name(interval: Interval) -> str:
    return "binned, within" if interval.method == "bounds" else f"{level_text(interval.level)} CI"


def largest(groups: Groups, most: int) -> dict[Any, Evaluation]:
    """All groups in their own order if they are few, or else the largest."""
    if len(groups) <= most:
        return dict(groups.items())
    columns = groups.largest(most).columns[: len(groups.names)]
    keys = zip(*(column.to_pylist() for column in columns), strict=True)
    return {key if len(key) > 1 else key[0]: groups[key] for key in keys}
