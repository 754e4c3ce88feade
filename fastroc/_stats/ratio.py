"""Division that gives NaN or infinity in place of an error or a warning."""

from math import inf, nan
from typing import Any

import numpy as np

from .._engine.threads import each_slice


def ratio(top: Any, bottom: Any, threads: int | None = 1) -> Any:
    """Numbers give a float, and arrays an array. 0 / 0 is NaN, and anything else over 0 is infinite."""
    if not (getattr(top, "ndim", 0) or getattr(bottom, "ndim", 0)):
        if bottom:
            return float(top / bottom)
        return float(top * inf) if top else nan
    quotients = np.empty(np.shape(top) or np.shape(bottom))

    def divide(rows: slice) -> None:
        above, below = (side[rows] if getattr(side, "ndim", 0) else side for side in (top, bottom))
        with np.errstate(divide="ignore", invalid="ignore"):
            np.divide(above, below, out=quotients[rows])

    each_slice(divide, len(quotients), threads)
    return quotients
