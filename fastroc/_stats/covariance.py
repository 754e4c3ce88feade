"""The covariance of several models' AUCs on the same rows: by row (DeLong), or by cluster (Obuchowski).

A row's placement is the share of the other class that it is rightly ordered with, less the AUC. Sums of products of
placements are the covariances. Every pair in this file is (negatives, positives), so that a label indexes it.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._base.types import Array
from .._engine import sizes
from .._engine.block import Block, changes
from .._engine.row_kernels import place_rows
from .._engine.sweep import block_points
from .._engine.threads import each, slices
from .intervals import Spread, unbias
from .paired import Paired, TracedModel
from .sums import Sums

_CLUSTERS_A_DEGREE = 2.5
"""What clusters add to an AUC is skewed, so Student's t covers only with so many clusters to a degree of freedom."""
_NEAR_TWINS = 1e-4
"""If a difference has less than this share of its two models' variance, a subtraction would leave it few digits."""
_ONLY_ROUNDING = 1e-28
_WHOLE_CLASS = 1 - 1e-9
_FEW_FOR_BLAS = 4
"""For so few rows BLAS is slower than a loop, and starts threads of its own."""


class Variances(NamedTuple):
    matrix: Array
    """The covariance of the models' AUCs."""
    differences: Array
    """The variance of the difference of each two."""


class Covariance(NamedTuple):
    usual: Variances
    cautious: Variances
    """As in `Spread`."""
    alike: Array
    """Whether each two models rank every row alike."""
    spreads: list[Spread]


def covariance_of(paired: Paired[TracedModel]) -> Covariance:
    models = len(paired.models)
    sums = Sums(paired.models[0].table, 0)
    if not (sums.positives and sums.negatives):
        unknown = Variances(np.full((models, models), np.nan), np.full((models, models), np.nan))
        spreads = [Spread.of_rows(np.nan, np.nan, np.nan)] * models
        return Covariance(unknown, unknown, np.zeros((models, models), bool), spreads)

    placements = np.empty((models, len(paired.is_positive)))
    for model, of_model in zip(paired.models, placements, strict=True):
        _write_placements(model, of_model)
    influence = _Influence(paired, placements, np.array([sums.negatives, sums.positives], np.float64))
    effective_sizes = np.tile(influence.class_sizes, (models, 1))
    if paired.clusters is None:
        usual = cautious = _variances(influence.by_rows)
        degrees = np.inf
    else:
        usual = _variances(influence.by_clusters)
        cautious = _variances(influence.by_jackknife)
        degrees = influence.degrees
        # Rows count for less by the design effect, but a cluster counts for one. At an AUC of 1 only that is known.
        with np.errstate(divide="ignore", invalid="ignore"):
            worth = np.minimum(np.diag(influence.by_rows()) / np.diag(cautious.matrix), 1)
        at_least = np.minimum(influence.clusters_with_class, effective_sizes)
        effective_sizes = np.fmax(effective_sizes * worth[:, None], at_least)
    spreads = [
        Spread(float(usual.matrix[i, i]), float(cautious.matrix[i, i]), positives, negatives, degrees)
        for i, (negatives, positives) in enumerate(effective_sizes.tolist())
    ]
    return Covariance(usual, cautious, _rank_alike(paired.models, usual), spreads)


def _write_placements(model: TracedModel, placements: Array) -> None:
    sums, spans = Sums(model.table, 0), model.table.spans
    whole_curve = float(sums.positives), float(sums.negatives), float(sums.auc)

    def place(piece: int, block: Block, out: Array) -> None:
        points = block_points(block, spans[piece].before)
        place_rows(block.offsets, block.keys, points.tp, points.fp, whole_curve, out)

    model.rows.to_rows(place, placements)


class _Influence:
    """What each row, or each cluster, adds to each AUC.

    Each method named `by_...` gives the covariance of the AUCs or, given a matrix of contrasts, of those.
    """

    def __init__(self, paired: Paired[TracedModel], placements: Array, class_weights: Array) -> None:
        self._paired = paired
        self._placements = placements
        self._class_weights = class_weights
        self._is_sampling = paired.options.weight_kind == "sampling"
        self.class_sizes = class_weights
        """The effective number of rows."""
        if paired.weights is not None and self._is_sampling:
            self.class_sizes = class_weights**2 / np.bincount(paired.is_positive, paired.weights**2, 2)

    def by_rows(self, contrasts: Array | None = None) -> Array:
        """With rows taken as independent."""
        paired = self._paired
        class_factors = np.sqrt(unbias(self.class_sizes)) / self._class_weights

        def products_of(rows: slice) -> Array:
            factors = class_factors.take(paired.is_positive[rows].view(np.uint8), mode="clip")
            if paired.weights is not None:
                factors *= paired.weights[rows] if self._is_sampling else np.sqrt(paired.weights[rows])
            placements = self._placements[:, rows]
            return _products((placements if contrasts is None else contrasts @ placements) * factors)

        return np.asarray(
            sum(each(products_of, slices(len(paired.is_positive), sizes.SORT), paired.options.thread_count))
        )

    def by_clusters(self, contrasts: Array | None = None) -> Array:
        """With clusters taken as independent, by Obuchowski's method."""
        negatives, positives = self._cluster_influences(contrasts)
        for_negatives, for_positives = unbias(self.clusters_with_class)
        within = for_negatives * _products(negatives) + for_positives * _products(positives)
        across = negatives @ positives.T
        return np.asarray(within + unbias(self._cluster_count) * (across + across.T))

    def by_jackknife(self, contrasts: Array | None = None) -> Array:
        """From leaving out each cluster in turn, which undoes the pull of a large one on the AUC."""
        negatives, positives = self._cluster_influences(contrasts)
        shares = self._cluster_shares
        other_negatives, other_positives = np.where(shares < _WHOLE_CLASS, 1 - shares, np.nan)
        return _products(negatives / other_negatives + positives / other_positives) * (1 - 1 / self._cluster_count)

    @cached_property
    def clusters_with_class(self) -> Array:
        return np.asarray(np.count_nonzero(self._cluster_shares, axis=1))

    @property
    def degrees(self) -> float:
        """The degrees of freedom, from the number of equal clusters that the less evenly shared class is worth."""
        effective_clusters = 1 / float((self._cluster_shares**2).sum(axis=1).max())
        return effective_clusters / _CLUSTERS_A_DEGREE

    @property
    def _cluster_count(self) -> int:
        return self._paired.cluster_count or 0

    @cached_property
    def _cells(self) -> Array:
        """Each row's cluster and label as one number."""
        assert self._paired.clusters is not None
        return np.asarray(2 * self._paired.clusters.astype(np.int64) + self._paired.is_positive)

    def _sum_by_cluster(self, values: Array | None) -> Array:
        """The weighted sum of some values, or of ones, for each class and cluster, as a share of the class."""
        weights = self._paired.weights
        if weights is not None:
            values = weights if values is None else values * weights
        sums = np.bincount(self._cells, values, 2 * self._cluster_count).reshape(-1, 2)
        return np.asarray(sums.T / self._class_weights[:, None])

    @cached_property
    def _cluster_shares(self) -> Array:
        return self._sum_by_cluster(None)

    @cached_property
    def _cluster_placements(self) -> Array:
        return np.array([self._sum_by_cluster(of_model) for of_model in self._placements])

    def _cluster_influences(self, contrasts: Array | None) -> Array:
        """What each cluster's negatives, and its positives, add to each AUC or contrast."""
        sums = self._cluster_placements
        return np.moveaxis(sums if contrasts is None else np.tensordot(contrasts, sums, 1), 1, 0)


def _products(rows: Array) -> Array:
    """The dot product of each two rows."""
    return rows @ rows.T if len(rows) > _FEW_FOR_BLAS else np.einsum("in,jn->ij", rows, rows)


def _variances(covariance_by: Callable[..., Array]) -> Variances:
    matrix = covariance_by()
    variances = np.diag(matrix)
    sums = variances[:, None] + variances
    differences = sums - 2 * matrix
    unit = np.eye(len(matrix))
    for i, j in np.argwhere(np.triu(differences <= _NEAR_TWINS * sums, 1)):
        row_by_row = float(covariance_by(unit[[i]] - unit[[j]])[0, 0])
        differences[i, j] = differences[j, i] = 0.0 if row_by_row <= _ONLY_ROUNDING else row_by_row
    return Variances(matrix, differences)


def _rank_alike(models: Sequence[TracedModel], variances: Variances) -> Array:
    """Only models whose difference has no variance can rank every row alike."""
    alike = np.eye(len(models), dtype=bool)
    for i, j in np.argwhere(np.triu(~(variances.differences > 0), 1)):
        alike[i, j] = alike[j, i] = np.array_equal(_dense_ranks(models[i]), _dense_ranks(models[j]))
    return alike


def _dense_ranks(model: TracedModel) -> Array:
    points_before = np.cumsum([0, *(span.points or 0 for span in model.table.spans.values())])

    def rank(piece: int, block: Block, out: Array) -> None:
        out[:] = points_before[piece] + np.cumsum(changes(block.codes()))

    ranks = np.empty(model.rows.size)
    model.rows.to_rows(rank, ranks)
    return ranks
