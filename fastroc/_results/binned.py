"""The result of binned scores, which says what binning has left unknown."""

from typing import Any, NoReturn

import numpy as np

from .._base.lazy import lazy
from .._base.types import Array
from .._engine.pieces import Pieces
from .._engine.sweep import Points
from ..errors import InputError
from .evaluation import Basis, Evaluation


class BinnedEvaluation(Evaluation):
    """An `Evaluation` in which each bin is one tie. Its points are exact; what lies between them is not known."""

    exact = False

    @lazy
    def auc_bounds(self) -> tuple[float, float]:
        """The least and the greatest that the exact AUC can be, whatever the order within each bin."""
        totals = self._totals
        if self._basis.bins.lossless or totals.auc != totals.auc:
            return totals.auc, totals.auc
        reach = sum(self._curve.map(_tied_pairs)) / (totals.right + totals.wrong)
        reach += 1e-15 if not self._basis.weighted else 1e-12  # Rounding must not put the truth outside.
        return max(totals.auc - reach, 0.0), min(totals.auc + reach, 1.0)

    def _check_thresholds(self, thresholds: Array) -> None:
        scale = self._basis.scale
        asked = scale.cutoffs(thresholds)[0]
        edges = self._basis.bins.edges_of(asked, scale)
        inside = np.flatnonzero((edges != asked) & (asked == asked))
        curve = self._curve
        occupied = np.not_equal(curve.at(asked[inside]), curve.at(edges[inside])).any(axis=0)
        if occupied.any():
            raise InputError(
                f"the threshold {thresholds[inside[occupied.argmax()]]} is inside a bin, so its counts are not known: "
                "take one from curve().threshold, or give it to BinnedAccumulator(thresholds=...)"
            )
        super()._check_thresholds(thresholds)

    def _loss(self, name: str) -> NoReturn:
        raise InputError("log loss, Brier's score and calibration need the exact scores: use an Accumulator")

    def calibration(self, bins: int = 10, strategy: str = "quantile") -> Any:
        return self._loss("calibration")

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"exact": False, "auc_bounds": list(self.auc_bounds)}

    def _summary(self) -> dict[str, Any]:
        return super()._summary() | ({"auc_bounds": self.auc_bounds, "approximate": True} if self._held else {})


def _tied_pairs(points: Points, _: bool) -> float:
    return float((np.diff(points.tp).astype(np.float64) * np.diff(points.fp)).sum())


def evaluation_of(pieces: Pieces, basis: Basis, group: int = 0) -> Evaluation:
    return (Evaluation if basis.bins is None else BinnedEvaluation)(pieces, basis, group)
