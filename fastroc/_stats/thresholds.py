"""The thresholds that a caller asks about."""

from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.text import shown
from .._base.types import Array
from ..errors import InputError
from .curves import Curve

if TYPE_CHECKING:
    from .._state.binning import Bins


def as_thresholds(threshold: Any) -> Array:
    """One number or many as an array: of floats, or of exact Python numbers where floats would round them."""
    try:
        thresholds = np.array(threshold)
    except ValueError:
        raise InputError(f"thresholds must be one number or an array of them, not {shown(threshold)}") from None
    if isinstance(threshold, list | tuple) and thresholds.dtype.kind == "f" and (np.abs(thresholds) >= 2.0**53).any():
        thresholds = np.array(threshold, object)
    if thresholds.dtype.kind in "biuf":
        return thresholds.astype(np.int64) if thresholds.dtype == bool else thresholds
    with suppress(OverflowError):
        if all(isinstance(value, Real | Decimal) for value in thresholds.flat):
            thresholds.astype(np.float64)  # An integer may be beyond every float.
            return thresholds
    raise InputError(f"a threshold must be a number, not {shown(threshold)}")


def refuse_nan(thresholds: Array, curve: Curve) -> None:
    """NaN is the first threshold of a curve that has an infinite score, and selects no row. Elsewhere it is a slip."""
    if np.isnan(thresholds.astype(np.float64, copy=False)).any():
        infinity = -np.inf if curve.facts.scale.lower else np.inf
        tp, fp = curve.at(np.array([infinity]))
        if not (tp.item() or fp.item()):
            raise InputError("a threshold is NaN: give a number")


def refuse_inside_bins(thresholds: Array, curve: Curve, bins: Bins) -> None:
    """The counts at a threshold are not known if it cuts through a bin that has rows."""
    scale = curve.facts.scale
    scores, is_number = scale.cutoffs(thresholds)
    edges = bins.edges_of(scores, scale)
    inside = np.flatnonzero((edges != scores) & is_number)
    has_rows = np.not_equal(curve.at(scores[inside]), curve.at(edges[inside])).any(axis=0)
    if has_rows.any():
        raise InputError(
            f"the threshold {thresholds[inside[has_rows.argmax()]]} is inside a bin, so its counts are not known: "
            "take one from curve().threshold, or give it to BinnedAccumulator(thresholds=...)"
        )
