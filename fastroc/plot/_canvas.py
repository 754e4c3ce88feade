"""What every plot draws on and with: its Axes, the look of its lines, its legend and its panels."""

from collections.abc import Callable, Sequence
from math import ceil, sqrt
from typing import Any, Literal, NamedTuple

from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._present.series import COLOURS, DASHES, MOST_LINES
from ..errors import InputError

UNIT = (-0.015, 1.015)
"""The range of a rate, with a margin so that the frame does not hide a line along an edge."""
GREY = "#666666"
GRID_COLOUR = "#e8e8e8"

_MARKERS = "os^Dv<>P"
_SERIES_COUNT = "_fastroc_series"
"""The attribute in which an Axes keeps count of the series that were drawn on it."""
_MOST_ENTRIES_INSIDE = MOST_LINES + 3
"""A longer legend would hide the lines, so it goes beside the Axes."""
_ENTRIES_IN_COLUMN = 20
_MOST_ENTRIES_IN_USUAL_TYPE = 6


class Size(NamedTuple):
    """The size of a figure, in inches."""

    width: float
    height: float


def _columns_beside(entries: int) -> int:
    """How many columns a legend has beside the Axes: 0 if it fits inside."""
    return ceil(entries / _ENTRIES_IN_COLUMN) if entries > _MOST_ENTRIES_INSIDE else 0


def square(lines: int) -> Size:
    """The size of a figure with one square plot, and room for a legend of the lines and one reference."""
    return Size(width=5.2 + 3 * _columns_beside(lines + 1), height=5.0)


def axes(ax: Axes | None, size: Size) -> Axes:
    """The Axes that were given, or else those of a new pyplot figure."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    _, ax = pyplot.subplots(figsize=size, layout="constrained")
    return ax


def next_series(ax: Axes) -> int:
    """The number of a new series. It goes on from those of earlier calls, so that lines on one Axes all differ."""
    count: int = getattr(ax, _SERIES_COUNT, 0)
    setattr(ax, _SERIES_COUNT, count + 1)
    return count


def colour(number: int) -> str:
    return COLOURS[number % MOST_LINES]


def marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def look(number: int, width: float = 1.6) -> dict[str, Any]:
    """The colour and dashes of a series, as options for `Axes.plot`. The pairs repeat only after 64 series."""
    rounds = number // MOST_LINES
    dashes = DASHES[(number + rounds) % MOST_LINES]
    return {"color": colour(number), "linestyle": (0, dashes) if dashes else "-", "linewidth": width}


def entry(name: str, text: str) -> str | None:
    """A legend's entry from a result's name and what is said of it. Either may be empty, and if both are it is None."""
    return ": ".join(filter(None, [name, text])) or None


def reference(ax: Axes, x: ArrayLike, y: ArrayLike, label: str) -> None:
    """Draw a thin grey line to judge the others by, once however often it is asked for."""
    if not any(line.get_label() == label for line in ax.lines):
        ax.plot(x, y, color=GREY, linewidth=0.8, linestyle=(0, (5, 4)), label=label, zorder=1.8)


def finish(
    ax: Axes,
    xlabel: str,
    ylabel: str,
    title: str = "",
    corner: Literal["best", "lower right", "upper right"] = "best",
    *,
    wide: bool = False,
) -> Axes:
    """Label the axes, and add a grid and a legend, which has the `title`. The plot is square unless it is `wide`."""
    ax.set(xlabel=xlabel, ylabel=ylabel, axisbelow=True)
    ax.grid(color=GRID_COLOUR, linewidth=0.6)
    if not wide:
        ax.set_box_aspect(1)
    earlier = ax.get_legend()
    if earlier and not title:
        title = earlier.get_title().get_text()
    _, entries = ax.get_legend_handles_labels()
    style: dict[str, Any] = {"title_fontsize": "small", "handlelength": 3, "edgecolor": "#dddddd"}
    if columns := _columns_beside(len(entries)):
        style |= {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "borderaxespad": 0, "ncols": columns}
        ax.legend(title=title or None, fontsize="small", **style)
    elif entries:
        font = "small" if len(entries) <= _MOST_ENTRIES_IN_USUAL_TYPE else "x-small"
        ax.legend(title=title or None, fontsize=font, loc=corner, **style)
    return ax


def panels[Result](
    pairs: Sequence[tuple[str, Result]], ax: Axes | None, size: Size, draw: Callable[[Result, Axes], None]
) -> Axes:
    """Draw named results that cannot overlap, each in a panel of `size`.

    Several divide the place of `ax`, which is left blank.
    """
    columns = ceil(sqrt(len(pairs)))
    rows = ceil(len(pairs) / columns)
    ax = axes(ax, Size(size.width * columns, size.height * rows))
    subplots = [ax]
    if len(pairs) > 1:
        place = ax.get_subplotspec()
        if place is None:
            raise InputError("several results need a panel each, so ax= must be a subplot: or draw one at a time")
        ax.set_axis_off()
        grid = place.subgridspec(rows, columns)
        subplots = [ax.figure.add_subplot(grid[position]) for position in range(len(pairs))]
    for (name, result), subplot in zip(pairs, subplots, strict=True):
        draw(result, subplot)
        if name:
            subplot.set_title(name, fontsize="medium")
    return ax
