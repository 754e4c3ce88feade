"""What the report reads from each model."""

from dataclasses import dataclass

import numpy as np

from .._base.lazy import lazy
from .._base.types import Array
from .._present.wording import name_text
from .._results.evaluation import Evaluation
from .._stats.confusion import Confusion
from .._stats.intervals import Interval
from ..errors import InputError

STOPS = 400
"""The most points of a curve. With `series.MOST_LINES` it bounds the size of the file."""


@dataclass
class Model:
    """Each cached member costs a pass over the rows."""

    key: str
    result: Evaluation
    auc: Interval

    @property
    def name(self) -> str:
        return name_text(self.key)

    @lazy
    def curve(self) -> Confusion:
        return self.result.curve(max_points=STOPS)

    @property
    def distinct(self) -> int:
        """How many different scores there are."""
        return len(self.result._curve) - 1

    @property
    def thinned(self) -> bool:
        return len(self.curve) <= self.distinct

    @lazy
    def calibration(self) -> Array:
        """The mean scores above the shares of positives. There are none unless the scores are probabilities."""
        try:
            table = self.result.calibration()
        except InputError:
            return np.zeros((2, 0))
        return np.array([table[name].to_pylist() for name in ("mean_score", "fraction_positive")])
