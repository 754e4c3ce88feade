"""What a plot is given: one result or several, and how each is named."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rcParams

from .. import Comparison, Confusion, Evaluation, GroupClasses, GroupMatrices, Groups, Interval
from .._base.types import Threshold
from .._present.lookups import largest
from .._present.series import MOST_LINES
from .._present.wording import name_text, relation
from ..errors import InputError

type Results = Evaluation | Comparison | Groups | Mapping[Any, Evaluation]
"""One evaluation, or several by name."""
type ResultsOr[Other] = Results | Other | Mapping[Any, Evaluation | Other]
"""`Results`, where a result may also be of another type."""

MOST_POINTS = 1000
"""A line joins at most this many points of a curve."""


def literal(name: object, most: int = 32) -> str:
    """A name that Matplotlib neither reads as mathematics nor, for a leading underscore, leaves out of a legend."""
    text = name_text(name, most)
    if rcParams["text.parse_math"]:
        text = text.replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{text}" if text.startswith("_") else text


def named[Other](results: object, *others: type[Other], most: int = MOST_LINES) -> list[tuple[str, Evaluation | Other]]:
    """Each result to draw, after its name. A lone result has an empty name, and groups are the `most` largest.

    A result must be an `Evaluation`, or of one of the `others`.
    """
    if isinstance(results, Groups):
        groups = largest(results, most)
        keeps_empty = Interval in others  # A forest plot has a line for a group without rows. No other plot has.
        results = {key: group for key, group in groups.items() if keeps_empty or group.rows}
    elif isinstance(results, GroupMatrices):
        results = {key: matrix for key, matrix in largest(results, most).items() if matrix.counts.any()}
    elif isinstance(results, GroupClasses):
        raise InputError("a plot has a line for each class of one group: pass result[key], or result.overall")
    elif isinstance(results, Comparison):
        results = results.evaluations
    pairs: list[tuple[str, Any]] = [("", results)]
    if isinstance(results, Mapping):
        pairs = [(literal(name), result) for name, result in results.items()]
    if not pairs:
        raise InputError("there is nothing to plot: the mapping is empty")
    kinds: tuple[type, ...] = (Evaluation, *others)
    for _, result in pairs:
        if not isinstance(result, kinds):
            wanted = " or ".join(kind.__name__ for kind in kinds)
            given = type(result).__name__
            raise InputError(f"this plot takes one {wanted}, or a mapping of names to them, not {given}")
    return pairs


def evaluations(results: Results) -> list[tuple[str, Evaluation]]:
    """`named`, for a plot that takes nothing but evaluations."""
    return named(results)


def groups_title(results: object, most: int = MOST_LINES) -> str:
    """If the results are groups, a title that says by what, and which of them `named` keeps."""
    if not isinstance(results, Groups):
        return ""
    by = literal(results.names)
    return by if len(results) <= most else f"{by}: the {most} largest of {len(results):,}"


def curve_of(result: Evaluation | Confusion) -> Confusion:
    """The points to draw for a result."""
    return result.curve(max_points=MOST_POINTS) if isinstance(result, Evaluation) else result


class OperatingPoint(NamedTuple):
    """The outcomes at one threshold, and a caption that says which."""

    outcomes: Confusion
    caption: str


def operating_point(result: Evaluation, threshold: Threshold | None) -> OperatingPoint:
    """The point at a threshold, or at the best F1 if there is none."""
    if np.asarray(threshold).ndim:
        raise InputError("this plot takes one threshold, not several")
    point = result.best("f1") if threshold is None else result.at(threshold)
    remark = " (best F1)" if threshold is None else ""
    return OperatingPoint(point, f"Positive if score {condition(result, point)}{remark}")


def condition(result: Evaluation, point: Confusion) -> str:
    """What a score must be for its row to be predicted positive at a point, such as "≥ 0.5"."""
    threshold = point.threshold
    digits = f"{threshold:.6g}" if isinstance(threshold, float) else threshold
    return f"{relation(result)} {digits}"
