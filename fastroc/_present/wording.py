"""How figures, names and findings are put in words.

There are two styles. The report and the plots are typeset, with few digits and a true minus sign. The `console_`
functions are for the command, whose output is pasted into other programs: they give more digits, in ASCII.
`fastroc --help` imports this module, so it must not import NumPy.
"""

from __future__ import annotations

from math import ceil, isnan, log10
from typing import TYPE_CHECKING, NamedTuple

from .._base.text import key_text, number

if TYPE_CHECKING:
    from decimal import Decimal

    from .. import Evaluation, Interval

UNDEFINED = "undefined"
DASH = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"

_MOST_PLACES = 12
"""No figure has more decimal places, however near it is to 0 or 1."""
_MOST_PLACES_OF_BOUNDS = 7
_LONGEST_COUNT = 1e15
"""A sum of weights from here on is written with an exponent, as a float does not hold all its digits."""

_RATE_TITLES = {
    "tp": "true positives",
    "fp": "false positives",
    "fn": "false negatives",
    "tn": "true negatives",
    "recall": "recall (sensitivity)",
    "fpr": "false positive rate",
    "tpr": "true positive rate",
    "f1": "F1",
    "mcc": "MCC",
    "baseline_accuracy": "accuracy of answering the larger class",
}


# Names


def name_text(name: object, most: int = 60) -> str:
    """A name from the data. A long one loses its middle, since names of one family differ at either end."""
    text = key_text(name) or "(empty)"
    if len(text) <= most:
        return text
    half = most // 2
    return f"{text[:half]}\N{HORIZONTAL ELLIPSIS}{text[1 - half :]}"


def rate_title(name: str) -> str:
    """What a count or a rate of a `Confusion` is called in the middle of a sentence."""
    return _RATE_TITLES.get(name, name)


def heading(title: str) -> str:
    """A title with a capital first letter. Unlike `str.capitalize`, it leaves "MCC" as it is."""
    return title[:1].upper() + title[1:]


def rate_heading(name: str) -> str:
    """What a count or a rate is called on an axis or at the head of a row."""
    return heading(rate_title(name))


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 row", "2,000 rows"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


# Figures for the report and the plots


def _places(value: float, least: int) -> int:
    """How many decimal places to show: more than `least` where so few would show 0, 1 or a single digit."""
    size = abs(value)
    if not 0 < size < 1:
        return least
    for_two_digits = ceil(-log10(size)) + 1
    to_stay_under_one = ceil(-log10(2 * (1 - size)))
    return min(max(least, for_two_digits, to_stay_under_one), _MOST_PLACES)


def figure(value: float, places: int = 3) -> str:
    """A metric or a rate, with more than `places` decimals where rounding would make it look perfect or nil."""
    if isnan(value):
        return UNDEFINED
    return f"{value:,.{_places(value, places)}f}".replace("-", MINUS)


def percent(share: float) -> str:
    """A share as a percentage, with the same digits as `figure` would give it."""
    if isnan(share):
        return UNDEFINED
    return f"{100 * share:.{_places(share, 3) - 2}f}%"


def percent_range(low: float, high: float) -> str:
    """The bounds of a share, with one percent sign. Undefined bounds are empty."""
    if isnan(low):
        return ""
    return percent(low).removesuffix("%") + DASH + percent(high)


class Bounded(NamedTuple):
    """An estimate and its bounds as text."""

    estimate: str
    bounds: str
    """Empty if they are undefined."""


def bounded(estimate: float, low: float, high: float, joint: str = DASH) -> Bounded:
    """An estimate and its bounds, with enough digits to tell them apart. `joint` goes between the bounds."""
    if isnan(low) or isnan(high):
        return Bounded(figure(estimate), "")
    places = 3
    if high > low:
        to_show_a_quarter_of_the_width = ceil(-log10((high - low) / 4))
        places = min(max(places, to_show_a_quarter_of_the_width), _MOST_PLACES_OF_BOUNDS)
    if estimate > 0.5:  # It must not round to a perfect 1.
        places = _places(estimate, places)

    def text(value: float) -> str:
        return f"{value:.{places}f}".replace("-", MINUS)

    return Bounded(text(estimate), text(low) + joint + text(high))


def p_text(p: float) -> str:
    """A p-value as a journal would print it."""
    if isnan(p):
        return UNDEFINED
    if p < 1e-4:
        return "< 0.0001"
    return f"{p:.2g}" if p < 0.01 else f"{p:.3f}"


def count_text(count: float) -> str:
    """A number of rows or a sum of weights, which may be a NumPy scalar."""
    if hasattr(count, "item"):
        count = count.item()
    return number(count) if count < _LONGEST_COUNT else f"{count:.6g}"


def threshold_text(threshold: float | Decimal) -> str:
    """Every digit of a threshold, so that it can be copied."""
    if isnan(threshold):
        return "nan (selects no row)"
    return str(threshold).removesuffix(".0")


# Figures for the command


def console_figure(value: float, places: int = 4) -> str:
    """A metric or a rate, with more than `places` decimals only where it would round to exactly 0 or 1."""
    if isnan(value):
        return UNDEFINED
    if value not in (0, 1):
        while places < _MOST_PLACES and round(abs(value), places) in (0, 1):
            places += 1
    return f"{value:.{places}f}"


def console_range(low: float, high: float, places: int = 4) -> str:
    """The bounds of an interval."""
    if isnan(low):
        return UNDEFINED
    return f"{console_figure(low, places)} to {console_figure(high, places)}"


def console_p(p: float) -> str:
    """A p-value with three digits, down to where floats give out."""
    if isnan(p):
        return UNDEFINED
    return "<1e-300" if p < 1e-300 else f"{p:.3g}"


# Findings


def level_text(level: float) -> str:
    """A confidence level, such as "95%"."""
    return f"{100 * level:g}%"


def interval_title(level: float) -> str:
    """The heading of a column of intervals."""
    return f"{level_text(level)} interval"


def bounds_name(interval: Interval) -> str:
    """What a legend calls the bounds of an interval, which binning may have left in place of a confidence interval."""
    return "binned, within" if interval.method == "bounds" else f"{level_text(interval.level)} CI"


def relation(result: Evaluation) -> str:
    """How the score of a row that is predicted positive stands to the threshold."""
    return "≤" if result.direction == "lower" else "≥"


def console_relation(result: Evaluation) -> str:
    """`relation` in ASCII."""
    return relation(result).replace("≤", "<=").replace("≥", ">=")


def curves_text(crosses: bool, dominant: object, *, by_name: bool) -> str:
    """How two ROC curves stand. `dominant` is the model whose curve is nowhere lower, if there is one.

    Without `by_name`, the pair must be listed with the higher AUC first, which makes that one the dominant model.
    """
    if crosses:
        return "cross"
    if dominant is None:
        return "are equal"
    return f"{dominant} dominates" if by_name else "first is never lower"
