"""The table of precision, recall and F1 by class."""

from numbers import Integral
from typing import Any

import numpy as np

from ..errors import InputError
from ._checks import check_array_like, check_flag, refusal, warn
from ._decisions import Decisions, Margins, read_decisions
from ._fscores import NAMES, check_zero_division, class_margins, mean, pooled, rates
from ._inputs import read_class_list

_HEADINGS = ("precision", "recall", "f1-score", "support")

Line = tuple[Any, ...]
"""A name, and a value for each heading."""


def classification_report(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    target_names: Any = None,
    sample_weight: Any = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: Any = "warn",
) -> Any:
    """Each class's precision, recall, F1 and support, and their averages, as text or as an `output_dict`.

    `target_names` has a name to show for each class. See `precision_recall_fscore_support` for the other options.

    >>> classification_report([0, 1, 1, 1], [0, 1, 1, 0], output_dict=True)["accuracy"]
    0.75
    """
    check_flag("output_dict", output_dict)
    check_zero_division(zero_division)
    if not isinstance(digits, Integral) or digits < 0:
        raise refusal("digits", digits, "a whole number that is not negative")
    decisions = read_decisions(y_true, y_pred, sample_weight, True)
    classes = decisions.classes if labels is None else read_class_list(labels)
    if target_names is None:
        target_names = _names(classes)
    check_array_like("target_names", target_names)
    if len(target_names) != len(classes):
        problem = f"target_names has {len(target_names):,} names, for {len(classes):,} classes"
        if labels is None:
            raise InputError(f"{problem}: list the classes that they name in labels")
        warn(problem)
    by_class, averages = _lines(decisions, classes, target_names, zero_division)
    if not output_dict:
        return _text(by_class, averages, max(len("weighted avg"), digits, *map(len, target_names)), digits)
    report: dict[Any, Any] = {
        name: dict(zip(_HEADINGS, map(float, values), strict=True)) for name, *values in by_class + averages
    }
    if "accuracy" in report:
        report["accuracy"] = report["accuracy"]["precision"]
    return report


def _names(classes: list[Any]) -> list[str]:
    """Classes as text. Numbers of several types show as the widest."""
    return list(map(str, np.array(classes).tolist()))


def _lines(decisions: Decisions, classes: list[Any], names: Any, zero_division: Any) -> tuple[list[Line], list[Line]]:
    def three(margins: Margins) -> list[Any]:
        return rates(margins, NAMES, 1, zero_division, NAMES)

    margins = class_margins(decisions, classes)
    each = three(margins)
    # Pooled over all classes of single labels, precision, recall and F1 are all the accuracy.
    whole = not decisions.multilabel and set(classes).issuperset(decisions.classes)
    averages = [
        ("accuracy" if whole else "micro avg", three(pooled(margins)), None),
        ("macro avg", each, None),
        ("weighted avg", each, margins.actual),
    ]
    if decisions.multilabel:
        averages.append(("samples avg", three(decisions.row_margins(classes)), decisions.weights))
    support = margins.actual.sum().item()
    return (
        list(zip(names, *(values.tolist() for values in (*each, margins.actual)), strict=False)),
        [(name, *(mean(values, weights) for values in found), support) for name, found, weights in averages],
    )


def _text(by_class: list[Line], averages: list[Line], width: int, digits: int) -> str:
    def row(name: str, cells: Any) -> str:
        return name.rjust(width) + " " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def figures(line: Line, blanks: int = 0) -> str:
        return row(line[0], [*[""] * blanks, *(f"{value:.{digits}f}" for value in line[1 + blanks : 4]), line[4]])

    summary = (figures(line, 2 * (line[0] == "accuracy")) for line in averages)
    return "\n".join([row("", _HEADINGS), "".join(map(figures, by_class)), "".join(summary)])
