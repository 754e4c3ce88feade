"""What the report reads from each model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import Confusion, Evaluation, Interval
from .._present.series import Line
from .._present.wording import name_text
from ..errors import InputError

MOST_POINTS = 400
"""The most points of a curve. With `series.MOST_LINES` it bounds the size of the file."""


@dataclass
class Model:
    """One model of the report. Each lazy member costs a pass over the rows, so only drawn models pay for them."""

    key: str
    """Its name among the results."""
    result: Evaluation
    auc: Interval

    @property
    def name(self) -> str:
        """Its name on the page, which may be shortened."""
        return name_text(self.key)

    @cached_property
    def curve(self) -> Confusion:
        return self.result.curve(max_points=MOST_POINTS)

    @property
    def thinned(self) -> bool:
        """Whether `curve` lacks some points. A full curve has one for each score, and one that selects no row."""
        return len(self.curve) < self.result.distinct_scores + 1

    @cached_property
    def calibration(self) -> Line:
        """The share of positives against the mean score of each bin. It is empty unless scores are probabilities."""
        try:
            table = self.result.calibration()
        except InputError:
            return Line(np.zeros(0), np.zeros(0))
        return Line(np.array(table["mean_score"].to_pylist()), np.array(table["fraction_positive"].to_pylist()))
