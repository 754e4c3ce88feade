"""The kinds of scores. Each takes a `Draw` and returns labels and scores."""

from dataclasses import dataclass, replace

import numpy as np

from fastroc._base.synthetic import binormal, probabilities


@dataclass(frozen=True)
class Draw:
    """A request for `rows` rows, from row `start` of a dataset of `total`."""

    rng: np.random.Generator
    start: int
    rows: int
    total: int
    auc: float
    prevalence: float

    @property
    def position(self):
        """How far through the dataset each row lies, between 0 and 1."""
        return (np.arange(self.start, self.start + self.rows) + 0.5) / self.total


def logits(draw):
    """Signed scores, normal in each class, with the stated AUC."""
    return binormal(draw.rng, draw.rows, draw.auc, draw.prevalence, np.float64)


def calibrated(draw):
    """Calibrated probabilities with the stated AUC."""
    label, score = logits(draw)
    return label, probabilities(score)


def narrow(draw):
    """Probabilities squeezed between 0.5 and 0.51."""
    label, score = calibrated(draw)
    return label, 0.5 + score / 100


def rare(draw):
    """One positive in a thousand rows."""
    return calibrated(replace(draw, prevalence=0.001))


def ties(draw):
    """100 distinct scores."""
    label, score = calibrated(draw)
    return label, np.floor(score * 100).clip(max=99) / 100


def ascending(draw):
    """Calibrated, evenly spaced scores, rising through the whole dataset. The AUC is 5/6."""
    score = draw.position
    return draw.rng.random(draw.rows) < score, score


def descending(draw):
    """The same, falling."""
    label, score = ascending(draw)
    return ~label, 1 - score


def drifting(draw):
    """Probabilities whose logits rise by 8 from the first row to the last."""
    label, score = logits(draw)
    return label, probabilities(score + 8 * draw.position - 4)


def constant(draw):
    """One distinct score."""
    return draw.rng.random(draw.rows) < draw.prevalence, np.full(draw.rows, 0.5)


def dominant(draw):
    """Nine rows in ten share one score."""
    label, score = calibrated(draw)
    return label, np.where(draw.rng.random(draw.rows) < 0.9, 0.25, score)


def zeros(draw):
    """Seven scores in ten are 0."""
    label, score = calibrated(draw)
    return label, np.where(draw.rng.random(draw.rows) < 0.7, 0, score)


def saturated(draw):
    """The sigmoid of logits that are ten times too large, so that many scores are 1 or next to it."""
    label, score = logits(draw)
    return label, probabilities(10 * score)


def widened(draw):
    """Probabilities that were float32 before they were stored."""
    label, score = calibrated(draw)
    return label, score.astype(np.float32)


def outliers(draw):
    """Logits, one in a thousand of them 1e30 times too large."""
    label, score = logits(draw)
    return label, np.where(draw.rng.random(draw.rows) < 0.001, score * 1e30, score)


def one_positive(draw):
    """The middle row is the only positive."""
    return np.arange(draw.rows) == draw.total // 2 - draw.start, calibrated(draw)[1]


KINDS = {
    "probabilities": calibrated,
    "logits": logits,
    "narrow": narrow,
    "rare": rare,
    "ties": ties,
    "sorted": ascending,
    "reversed": descending,
    "drifting": drifting,
    "constant": constant,
    "dominant": dominant,
    "zeros": zeros,
    "saturated": saturated,
    "widened": widened,
    "outliers": outliers,
    "one-positive": one_positive,
}
