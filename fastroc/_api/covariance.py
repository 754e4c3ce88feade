"""The covariance of several models' AUCs on the same rows: by row, or by cluster."""

from collections.abc import Callable, Sequence

import numpy as np

from .._base.lazy import lazy
from .._base.types import Array
from .._engine import sizes
from .._engine.block import changes
from .._engine.row_kernels import place_rows
from .._engine.sweep import block_points
from .._engine.tally import unbias
from .._engine.threads import each, slices
from .._results.comparison import Covariance, Variances
from .._results.evaluation import Evaluation
from .._stats.intervals import Spread
from .paired import Paired, Ranking

_CLUSTERS_A_DEGREE = 2.5
"""What clusters add to an AUC is skewed, so Student's t covers only with so many clusters to a degree of freedom."""


def _placements(ranking: Ranking, evaluation: Evaluation, out: Array) -> None:
    """Each row's share of rightly ordered pairs, less the AUC, a piece at a time."""
    block, totals, cuts = ranking.block, evaluation._totals, evaluation._pieces.cuts
    whole = float(totals.positives), float(totals.negatives), totals.auc

    def place(i: int) -> None:
        start, stop = block.before(cuts[i]), block.before(cuts[i + 1])
        part = block.part(start, stop)
        points = block_points(part, evaluation._tally.shares[i].before)
        place_rows(part.offsets, part.keys, ranking.rows[start:stop], points.tp, points.fp, whole, out)

    each(place, list(evaluation._tally.shares), ranking.basis.options.threads)


class _Influence:
    """What each row, or each cluster, adds to each AUC. Sums of products of these are the covariances."""

    def __init__(self, paired: Paired, placements: Array, masses: tuple[float, float]) -> None:
        self.paired, self.placements, self.masses = paired, placements, np.array(masses, np.float64)
        """`masses` and all other pairs here are (negatives, positives), so that a label indexes them."""
        self.sampling = paired.weights is not None and paired.options.weight_kind == "sampling"
        self.sizes = self.masses
        if self.sampling:
            assert paired.weights is not None
            self.sizes = self.masses**2 / np.bincount(paired.labels, paired.weights**2, 2)

    def of_rows(self, contrasts: Array | None = None) -> Array:
        """The covariance of the AUCs, or of some contrasts of them, with rows taken as independent."""
        paired, factors = self.paired, np.sqrt(unbias(self.sizes)) / self.masses

        def products(part: slice) -> Array:
            scale = factors.take(paired.labels[part].view(np.uint8), mode="clip")
            if paired.weights is not None:
                scale *= paired.weights[part] if self.sampling else np.sqrt(paired.weights[part])
            own = self.placements[:, part]
            return _products((own if contrasts is None else contrasts @ own) * scale)

        return sum(each(products, slices(len(paired.labels), sizes.BUCKET), paired.options.threads))  # type: ignore[return-value]

    @lazy
    def _cells(self) -> tuple[Array, int]:
        """Each row's cluster and label as one number, and how many clusters there are."""
        assert self.paired.clusters is not None
        return 2 * self.paired.clusters.astype(np.int64) + self.paired.labels, int(self.paired.clusters.max()) + 1

    def _by_cluster(self, values: Array | None) -> Array:
        """The weighted sum of some values, or of ones, for each class and cluster, as a share of the class."""
        (cells, count), weights = self._cells, self.paired.weights
        if weights is not None:
            values = weights if values is None else values * weights
        return np.asarray(np.bincount(cells, values, 2 * count).reshape(count, 2).T / self.masses[:, None])

    @lazy
    def _shares(self) -> Array:
        return self._by_cluster(None)

    @lazy
    def holding(self) -> Array:
        """How many clusters hold each class."""
        return np.asarray(np.count_nonzero(self._shares, axis=1))

    @property
    def degrees(self) -> float:
        """Of freedom, from the number of equal clusters that the less evenly shared class is worth."""
        effective = 1 / float((self._shares**2).sum(axis=1).max())
        return effective / _CLUSTERS_A_DEGREE

    @lazy
    def _cluster_sums(self) -> Array:
        return np.array([self._by_cluster(row) for row in self.placements])

    def _of_classes(self, contrasts: Array | None) -> Array:
        """What each cluster's negatives, and its positives, add to each AUC or contrast."""
        sums = self._cluster_sums if contrasts is None else np.tensordot(contrasts, self._cluster_sums, 1)
        return np.moveaxis(sums, 1, 0)

    def of_clusters(self, contrasts: Array | None = None) -> Array:
        """The same by Obuchowski's method, with clusters taken as independent."""
        negatives, positives = self._of_classes(contrasts)
        across, own = negatives @ positives.T, unbias(self.holding)
        within = own[0] * _products(negatives) + own[1] * _products(positives)
        return np.asarray(within + unbias(self._cells[1]) * (across + across.T))

    def of_jackknife(self, contrasts: Array | None = None) -> Array:
        """The same from leaving out each cluster in turn, which undoes the pull of a large one on the AUC."""
        negatives, positives = self._of_classes(contrasts)
        rest = np.where(self._shares < 1 - 1e-9, 1 - self._shares, np.nan)
        return _products(negatives / rest[0] + positives / rest[1]) * (1 - 1 / self._cells[1])


def _products(rows: Array) -> Array:
    # For a few rows BLAS is slower than a plain loop, and starts threads of its own.
    return rows @ rows.T if len(rows) > 4 else np.einsum("in,jn->ij", rows, rows)


def _dense_ranks(ranking: Ranking) -> Array:
    ranks = np.empty(len(ranking.rows), np.uint32)
    ranks[ranking.rows] = np.cumsum(changes(ranking.block.codes()), dtype=np.uint32)
    return ranks


def _variances(estimate: Callable[..., Array]) -> Variances:
    matrix = estimate()
    own, unit = np.diag(matrix), np.eye(len(matrix))
    both = own[:, None] + own
    differences = both - 2 * matrix
    # Between near twins that subtraction has no digits left, so their difference is taken row by row.
    for i, j in np.argwhere(np.triu(differences <= 1e-4 * both, 1)):
        direct = float(estimate(unit[[i]] - unit[[j]])[0, 0])
        differences[i, j] = differences[j, i] = 0.0 if direct <= 1e-28 else direct  # Below that, only rounding is left.
    return Variances(matrix, differences)


def covariance_of(paired: Paired, rankings: Sequence[Ranking], evaluations: Sequence[Evaluation]) -> Covariance:
    count, first = len(rankings), evaluations[0]
    if not (first.positives and first.negatives):
        unknown = Variances(*np.full((2, count, count), np.nan))
        return Covariance(unknown, unknown, np.zeros((count, count), bool), [Spread.of_rows(*[np.nan] * 3)] * count)
    placements = np.empty((count, len(paired.labels)))
    for ranking, evaluation, out in zip(rankings, evaluations, placements, strict=True):
        _placements(ranking, evaluation, out)
    influence = _Influence(paired, placements, (first.negatives, first.positives))
    effective, degrees = np.tile(influence.sizes, (count, 1)), np.inf
    if paired.clusters is None:
        usual = cautious = _variances(influence.of_rows)
    else:
        usual, cautious = _variances(influence.of_clusters), _variances(influence.of_jackknife)
        # Rows count for less by the design effect, but a cluster counts for one. At an AUC of 1 only that is known.
        with np.errstate(divide="ignore", invalid="ignore"):
            kept = np.minimum(np.diag(influence.of_rows()) / np.diag(cautious.matrix), 1)
        effective = np.fmax(effective * kept[:, None], np.minimum(influence.holding, effective))
        degrees = influence.degrees
    alike = np.eye(count, dtype=bool)
    for i, j in np.argwhere(np.triu(~(usual.differences > 0), 1)):
        alike[i, j] = alike[j, i] = np.array_equal(_dense_ranks(rankings[i]), _dense_ranks(rankings[j]))
    spreads = [
        Spread(float(usual.matrix[i, i]), float(cautious.matrix[i, i]), positives, negatives, degrees)
        for i, (negatives, positives) in enumerate(effective.tolist())
    ]
    return Covariance(usual, cautious, alike, spreads)
