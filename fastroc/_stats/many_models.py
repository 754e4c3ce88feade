"""Several models at once: corrected p values, the test that all are equal, and whose curve leads."""

from math import isnan, nan
from typing import Literal, NamedTuple

import numpy as np

from .._base.types import Array
from .._engine.row_kernels import rises_above
from .covariance import Covariance
from .curves import Curve

Standing = Literal["first leads", "second leads", "cross", "equal"]

_ROUNDING = 1e-12
_NO_GAP = 1e-7
"""In a direction without variance, a gap between AUCs under this is rounding."""


class JointTest(NamedTuple):
    """The test that all AUCs are equal."""

    chi2: float
    df: int
    p: float


def holm(p: Array) -> Array:
    """Holm's step-down correction. A test without a p still counts among the tests."""
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return adjusted


def wald_test(aucs: Array, covariance: Covariance) -> JointTest:
    """DeLong's joint test. Each model is set against the first, unless it is a copy of an earlier one."""
    from scipy.special import chdtrc

    distinct = [i for i in range(1, len(aucs)) if not covariance.alike[i, :i].any()]
    if not distinct:
        return JointTest(nan, 0, nan) if isnan(aucs[0]) else JointTest(0.0, 0, 1.0)
    # The covariance of the gaps follows from the variances of the differences.
    differences = covariance.usual.differences
    from_first = differences[0, distinct]
    gap_covariance = (from_first[:, None] + from_first - differences[np.ix_(distinct, distinct)]) / 2
    if np.isnan(gap_covariance).any():
        return JointTest(nan, 0, nan)
    variances, directions = np.linalg.eigh(gap_covariance)
    gaps = (aucs[distinct] - aucs[0]) @ directions
    varies = variances > _ROUNDING * variances.max()
    rank = int(np.count_nonzero(varies))
    if not rank or (np.abs(gaps[~varies]) > _NO_GAP).any():  # A difference without variance cannot be judged.
        return JointTest(nan, rank, nan)
    chi2 = float((gaps[varies] ** 2 / variances[varies]).sum())
    return JointTest(chi2, rank, float(chdtrc(rank, chi2)))


def least_p_test(adjusted: Array, wald: JointTest) -> JointTest:
    """All are equal unless some pair is not. The statistic is the one that would have this p."""
    from scipy.special import chdtri

    p = float(np.fmin.reduce(adjusted))
    if p == 1:
        return JointTest(0.0, wald.df, p)
    # A difference without variance has no rank, but has a p. One too small for a float has no statistic.
    df = wald.df if isnan(p) else max(wald.df, 1)
    return JointTest(wald.chi2 if p == 0 else float(chdtri(df, p)), df, p)


def standing(first: Curve, second: Curve) -> Standing:
    """How two ROC curves of the same rows stand. One leads if it is somewhere higher and nowhere lower."""
    totals = first.facts.totals
    slack = _ROUNDING * (totals.positives + totals.negatives) if isinstance(totals.positives, float) else 0
    a, b = first.whole(), second.whole()
    # A point of one curve below the other is, with the classes swapped, a point above it.
    first_is_higher = rises_above(a.tp, a.fp, b.tp, b.fp, slack) or rises_above(b.fp, b.tp, a.fp, a.tp, slack)
    second_is_higher = rises_above(b.tp, b.fp, a.tp, a.fp, slack) or rises_above(a.fp, a.tp, b.fp, b.tp, slack)
    if first_is_higher:
        return "cross" if second_is_higher else "first leads"
    return "second leads" if second_is_higher else "equal"
