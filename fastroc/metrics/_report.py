"""The table of precision, recall and F1 by class."""

from collections.abc import Collection
from numbers import Integral
from typing import Any, Literal, NamedTuple, TypedDict, Unpack, overload

import numpy as np

from .._base.types import Array
from ..errors import InputError
from ._checks import bad_argument, check_array_like, check_flag, check_zero_division, warn
from ._decisions import Decisions, Margins, Multilabel, SingleLabel, class_margins, read_decisions
from ._rates import RATE_NAMES, compute_rates, mean_of_defined
from ._targets import read_class_list
from ._types import ArrayLike, Target, ZeroDivision

_HEADINGS = ("precision", "recall", "f1-score", "support")
_LONGEST_AVERAGE = "weighted avg"


class _Line(NamedTuple):
    """One line of the report: a class, or an average."""

    name: str
    precision: float
    recall: float
    f1: float
    support: float


class _Options(TypedDict, total=False):
    """The options that do not change the type of the result."""

    labels: ArrayLike | None
    target_names: Collection[str] | None
    sample_weight: ArrayLike | None
    digits: int
    zero_division: ZeroDivision


@overload
def classification_report(
    y_true: Target, y_pred: Target, *, output_dict: Literal[False] = False, **options: Unpack[_Options]
) -> str: ...
@overload
def classification_report(
    y_true: Target, y_pred: Target, *, output_dict: Literal[True], **options: Unpack[_Options]
) -> dict[str, Any]: ...
@overload
def classification_report(
    y_true: Target, y_pred: Target, *, output_dict: bool, **options: Unpack[_Options]
) -> str | dict[str, Any]: ...
def classification_report(
    y_true: Target,
    y_pred: Target,
    *,
    labels: ArrayLike | None = None,
    target_names: Collection[str] | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> str | dict[str, Any]:
    """A table of each class's precision, recall, F1 and support, and of their averages.

    Args:
        y_true, y_pred: the actual and the predicted labels.
        target_names: a name to show for each class.
        digits: how many decimal places the text has.
        output_dict: return a dictionary in place of text. It maps each line's name to its unrounded figures by
            heading, and "accuracy" to one number.
        labels, sample_weight, zero_division: as in `precision_recall_fscore_support`.

    >>> classification_report([0, 1, 1, 1], [0, 1, 1, 0], output_dict=True)["accuracy"]
    0.75
    """
    check_flag("output_dict", output_dict)
    check_zero_division(zero_division)
    if not isinstance(digits, (int, Integral)) or digits < 0:
        raise bad_argument("digits", digits, "a whole number that is not negative")
    decisions = read_decisions(y_true, y_pred, sample_weight)
    classes = decisions.classes if labels is None else read_class_list(labels)
    if target_names is None:
        target_names = _default_names(classes)
    else:
        _check_names(target_names, len(classes), classes_are_listed=labels is not None)
    by_class, averages = _make_lines(decisions, classes, target_names, zero_division)
    if output_dict:
        return _as_dict(by_class + averages)
    name_width = max(len(_LONGEST_AVERAGE), digits, *map(len, target_names))
    return _as_text(by_class, averages, name_width, digits)


def _default_names(classes: list[Any]) -> list[str]:
    """Classes as text. Numbers of several types show as the widest."""
    return list(map(str, np.array(classes).tolist()))


def _check_names(names: Collection[str], class_count: int, classes_are_listed: bool) -> None:
    """Too many or too few names are an error or, if `labels` lists the classes, a warning."""
    check_array_like("target_names", names)
    if len(names) == class_count:
        return
    problem = f"target_names has {len(names):,} names, for {class_count:,} classes"
    if not classes_are_listed:
        raise InputError(f"{problem}: list the classes that they name in labels")
    warn(problem)


def _make_lines(
    decisions: Decisions, classes: list[Any], names: Collection[str], zero_division: ZeroDivision
) -> tuple[list[_Line], list[_Line]]:
    """The lines of the classes, and the lines of the averages."""
    margins = class_margins(decisions, classes)
    total_support = margins.actual.sum().item()

    def rates_of(margins: Margins) -> list[Array]:
        return compute_rates(margins, RATE_NAMES, 1, zero_division, warn_for=RATE_NAMES)

    def average_line(name: str, rates: list[Array], weights: Array | None) -> _Line:
        precision, recall, f1 = [mean_of_defined(values, weights) for values in rates]
        return _Line(name, precision, recall, f1, total_support)

    class_rates = rates_of(margins)
    columns = [values.tolist() for values in (*class_rates, margins.actual)]
    by_class = list(map(_Line, names, *columns, strict=False))
    # Pooled over all classes of single labels, precision, recall and F1 are all the accuracy.
    is_accuracy = isinstance(decisions, SingleLabel) and set(classes).issuperset(decisions.classes)
    averages = [
        average_line("accuracy" if is_accuracy else "micro avg", rates_of(margins.pooled()), None),
        average_line("macro avg", class_rates, None),
        average_line("weighted avg", class_rates, margins.actual),
    ]
    if isinstance(decisions, Multilabel):
        averages.append(average_line("samples avg", rates_of(decisions.row_margins(classes)), decisions.weights))
    return by_class, averages


def _as_dict(lines: list[_Line]) -> dict[str, Any]:
    report: dict[str, Any] = {}
    for line in lines:
        figures = line.precision, line.recall, line.f1, float(line.support)
        report[line.name] = dict(zip(_HEADINGS, figures, strict=True))
    if "accuracy" in report:
        report["accuracy"] = report["accuracy"]["precision"]
    return report


def _as_text(by_class: list[_Line], averages: list[_Line], name_width: int, digits: int) -> str:
    def layout(name: str, precision: str, recall: str, f1: str, support: object) -> str:
        return f"{name.rjust(name_width)}  {precision:>9} {recall:>9} {f1:>9} {support:>9}\n"

    def rounded(value: float) -> str:
        return f"{value:.{digits}f}"

    def show(line: _Line) -> str:
        return layout(line.name, rounded(line.precision), rounded(line.recall), rounded(line.f1), line.support)

    def show_average(line: _Line) -> str:
        if line.name == "accuracy":  # Its three rates are equal, so one is shown.
            return layout(line.name, "", "", rounded(line.f1), line.support)
        return show(line)

    sections = [layout("", *_HEADINGS), "".join(map(show, by_class)), "".join(map(show_average, averages))]
    return "\n".join(sections)
