"""What every plot shares: its results, its Axes, the look of its lines and its legend."""

from collections.abc import Callable, Mapping
from math import ceil, sqrt
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes

from .._present.series import COLOURS, DASHES, MOST_LINES
from .._present.wording import largest, name_text, relation
from .._results.comparison import Comparison
from .._results.evaluation import Evaluation
from .._results.groups import Groups
from .._stats.confusion import Confusion
from .._stats.intervals import Interval
from ..errors import InputError

POINTS = 1000
UNIT = (-0.015, 1.015)
"""The range of a rate, with a margin so that the frame does not hide a line along an edge."""
GREY = "#666666"
MARKERS = "os^Dv<>P"
_SERIES = "_fastroc_series"


def literal(name: Any, most: int = 32) -> str:
    """A name that Matplotlib neither reads as mathematics nor, for a leading underscore, leaves out of a legend."""
    text = name_text(name, most)
    text = text.replace("$", r"\$") if rcParams["text.parse_math"] else text
    return "\N{ZERO WIDTH SPACE}" * text.startswith("_") + text


def named(results: Any, *kinds: type, most: int = MOST_LINES) -> list[tuple[str, Any]]:
    """Each result to draw, with its name. A lone result has an empty name."""
    if isinstance(results, Groups):
        results = largest(results, most)
        if Interval not in kinds:  # A forest plot has a line for a group without rows. No other has anything to draw.
            results = {key: result for key, result in results.items() if result.rows}
    elif isinstance(results, Comparison):
        results = results.evaluations
    pairs = (
        [(literal(name), each) for name, each in results.items()] if isinstance(results, Mapping) else [("", results)]
    )
    if not pairs:
        raise InputError("there is nothing to plot: the mapping is empty")
    kinds = (Evaluation, *kinds)
    for _, each in pairs:
        if not isinstance(each, kinds):
            wanted = " or ".join(kind.__name__ for kind in kinds)
            raise InputError(f"this plot takes one {wanted}, or a mapping of names to them, not {type(each).__name__}")
    return pairs


def selection(results: Any, most: int = MOST_LINES) -> str:
    """Which groups `named` keeps, if they are groups."""
    if not isinstance(results, Groups):
        return ""
    by = literal(results.names)
    return by if len(results) <= most else f"{by}: the {most} largest of {len(results):,}"


def operating_point(result: Evaluation, threshold: Any) -> tuple[Confusion, str]:
    """The outcomes at one threshold, or at the best F1, and a caption that says which."""
    if np.ndim(threshold):
        raise InputError("this plot takes one threshold, not several")
    point = result.best("f1") if threshold is None else result.at(threshold)
    return point, f"Positive if score {rule(result, point)}" + " (best F1)" * (threshold is None)


def rule(result: Evaluation, point: Confusion) -> str:
    threshold = point.threshold
    return f"{relation(result)} {f'{threshold:.6g}' if isinstance(threshold, float) else threshold}"


def _columns_beside(entries: int) -> int:
    """How many columns a legend has beside the Axes. It goes there when it is so long that it would hide the lines."""
    return ceil(entries / 20) if entries > MOST_LINES + 3 else 0


def square(lines: int) -> tuple[float, float]:
    """The size of a figure with one square plot, and room for its legend."""
    return 5.2 + 3 * _columns_beside(lines + 1), 5.0


def axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=size, layout="constrained")[1]


def look(i: int, width: float = 1.6) -> dict[str, Any]:
    """The colour and dashes of a line. The pairs repeat only after 64 lines."""
    dashes = DASHES[(i + i // MOST_LINES) % MOST_LINES]
    return {"color": COLOURS[i % MOST_LINES], "linestyle": (0, dashes) if dashes else "-", "linewidth": width}


def next_series(ax: Axes) -> int:
    """The number of a new series. It goes on from those of earlier calls, so that lines on one Axes all differ."""
    count: int = getattr(ax, _SERIES, 0)
    setattr(ax, _SERIES, count + 1)
    return count


def entry(name: str, text: str) -> str:
    return f"{name}: {text}" if name and text else name or text


def reference(ax: Axes, x: Any, y: Any, label: str) -> None:
    """A thin grey line to judge the others by, drawn once however often it is asked for."""
    if not any(line.get_label() == label for line in ax.lines):
        ax.plot(x, y, color=GREY, linewidth=0.8, linestyle=(0, (5, 4)), label=label, zorder=1.8)


def finish(ax: Axes, xlabel: str, ylabel: str, title: str = "", place: Any = "best", *, wide: bool = False) -> Axes:
    ax.set(xlabel=xlabel, ylabel=ylabel, axisbelow=True)
    ax.grid(color="#e8e8e8", linewidth=0.6)
    if not wide:
        ax.set_box_aspect(1)
    if not title and (earlier := ax.get_legend()):
        title = earlier.get_title().get_text()
    count = len(ax.get_legend_handles_labels()[0])
    style: dict[str, Any] = {"fontsize": "small", "title_fontsize": "small", "handlelength": 3, "edgecolor": "#dddddd"}
    if columns := _columns_beside(count):
        style |= {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "borderaxespad": 0, "ncols": columns}
        ax.legend(title=title or None, **style)
    elif count:
        ax.legend(title=title or None, loc=place, **style | {"fontsize": "small" if count < 7 else "x-small"})
    return ax


def panels(
    pairs: list[tuple[str, Any]], ax: Axes | None, size: tuple[float, float], draw: Callable[[Any, Axes], None]
) -> Axes:
    """Results that cannot overlap, each in its own panel. Several divide the place of `ax`, which is left blank."""
    columns = ceil(sqrt(len(pairs)))
    rows = ceil(len(pairs) / columns)
    ax = axes(ax, (size[0] * columns, size[1] * rows))
    each = [ax]
    if len(pairs) > 1:
        if (place := ax.get_subplotspec()) is None:
            raise InputError("several results need a panel each, so ax= must be a subplot: or draw one at a time")
        ax.set_axis_off()
        grid = place.subgridspec(rows, columns)
        each = [ax.figure.add_subplot(grid[i]) for i in range(len(pairs))]
    for (name, result), panel in zip(pairs, each, strict=True):
        draw(result, panel)
        if name:
            panel.set_title(name, fontsize="medium")
    return ax
