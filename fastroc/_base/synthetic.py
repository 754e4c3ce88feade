"""Synthetic predictions whose AUC is known."""

import math
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .types import Array


def separation(auc: float) -> float:
    """The distance between the means of two unit normal distributions that gives this AUC."""
    return math.sqrt(2) * NormalDist().inv_cdf(auc)


def binormal(
    rng: np.random.Generator, rows: int, auc: float = 0.85, prevalence: float = 0.3, dtype: Any = np.float32
) -> tuple[NDArray[np.bool_], Array]:
    """Labels, and float32 or float64 logits that are normal in each class. Above an AUC of 0.5 they are calibrated."""
    gap = separation(auc)
    labels = rng.random(rows) < prevalence
    logits: Array = rng.standard_normal(rows, dtype)
    logits += (labels.astype(dtype) - 0.5) * gap
    logits *= abs(gap) or 1.0  # The logarithm of the ratio of the two densities.
    logits += math.log(prevalence / (1 - prevalence))  # Bayes' rule adds the log odds before any score is seen.
    return labels, logits


def probabilities(logits: Array) -> Array:
    """The logistic function, in the type of the logits."""
    with np.errstate(over="ignore"):
        scores: Array = 1 / (1 + np.exp(-logits))
    return scores
