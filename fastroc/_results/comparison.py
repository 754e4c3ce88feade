"""Several models on the same rows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from .._base.display import html_table
from .._base.lazy import lazy
from .._base.text import listed, shown
from .._base.types import Array
from .._engine.row_kernels import rises_above
from .._stats.differences import Rival, score_difference, symmetric_difference
from .._stats.intervals import Difference, Interval, Spread, auc_interval
from ..errors import InputError
from .evaluation import Evaluation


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


def _dominance(a: Evaluation, b: Evaluation) -> int:
    """1 if a's ROC curve is nowhere lower and somewhere higher, -1 if b's is, 2 if they cross, 0 if neither."""
    first, second = (each._curve.whole() for each in (a, b))
    slack = 1e-12 * (a.positives + a.negatives) if a._basis.weighted else 0
    # A point of one curve below the other is, with the classes swapped, a point above it.
    higher, lower = (
        rises_above(x.tp, x.fp, y.tp, y.fp, slack) or rises_above(y.fp, y.tp, x.fp, x.tp, slack)
        for x, y in ((first, second), (second, first))
    )
    return 2 if higher and lower else higher - lower


class Comparison(Mapping[Any, Interval]):
    """A mapping of each model's name to the `Interval` of its AUC, with the paired tests between them."""

    def __init__(
        self,
        evaluations: dict[Any, Evaluation],
        covariance: Covariance,
        level: float,
        method: str,
        clusters: int | None,
        rows_without_cluster: int,
        dropped_by_model: dict[Any, int],
    ) -> None:
        self.evaluations = evaluations
        """Each model's `Evaluation`, on the rows that all share."""
        self.covariance = covariance.usual.matrix
        """Of the AUCs, in the order of the models."""
        self.clusters = clusters
        """How many there are, if rows were given clusters."""
        self.rows_without_cluster = rows_without_cluster
        """They are taken as one cluster, the cautious reading."""
        self.dropped_by_model = dropped_by_model
        """How many rows each model would have lost on its own. Any that is less than `dropped` lost others' too."""
        first = next(iter(evaluations.values()))
        self.rows, self.positives, self.negatives = first.rows, first.positives, first.negatives
        self.dropped, self.level, self.method = first.dropped, level, method
        self._covariance, self._dominant = covariance, dict[tuple[int, int], int]()
        self._rivals = [
            Rival(own.auc, spread) for own, spread in zip(evaluations.values(), covariance.spreads, strict=True)
        ]
        self._intervals = {
            name: auc_interval(*rival, level, method) for name, rival in zip(evaluations, self._rivals, strict=True)
        }
        self._aucs = np.array([rival.auc for rival in self._rivals])

    def __getitem__(self, name: Any) -> Interval:
        return self._intervals[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._intervals)

    def __len__(self) -> int:
        return len(self._intervals)

    @property
    def dropped_alike(self) -> bool:
        """Whether every model lacked the same rows. If not, one may have gained by giving no score where it errs."""
        return all(count == self.dropped for count in self.dropped_by_model.values())

    def _test(self, i: int, j: int) -> Difference:
        a, b, covariance = self._rivals[i], self._rivals[j], self._covariance
        variance, alike = float(covariance.usual.differences[i, j]), bool(covariance.alike[i, j])
        if self.method == "score":
            cautious = float(covariance.cautious.differences[i, j])
            return score_difference(a, b, variance, cautious, self.level, alike=alike)
        name = "delong" if self.clusters is None else "obuchowski"
        return symmetric_difference(a.auc - b.auc, variance, self.level, name, alike=alike)

    @lazy
    def _adjusted(self) -> dict[tuple[int, int], float]:
        """Holm's step-down correction. A test without a p still counts among the tests."""
        pairs = list(combinations(range(len(self)), 2))
        p = np.array([self._test(*pair).p for pair in pairs])
        order = np.argsort(p)
        p[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
        return dict(zip(pairs, p.tolist(), strict=True))

    def _position(self, name: Any) -> int:
        if name not in self:
            raise InputError(f"there is no model {shown(name)}: the models are {listed(self)}")
        return list(self).index(name)

    def _curves(self, first: int, second: int) -> int:
        """The `_dominance` of two models, the earlier one first."""
        if (first, second) not in self._dominant:
            evaluations = list(self.evaluations.values())
            self._dominant[first, second] = _dominance(evaluations[first], evaluations[second])
        return self._dominant[first, second]

    def pair(self, a: Any, b: Any) -> Difference:
        """The AUC of `a` minus that of `b`."""
        i, j = self._position(a), self._position(b)
        first, second = sorted((i, j))
        names = list(self)
        dominant = {1: names[first], -1: names[second]}.get(self._curves(first, second))
        return replace(self._test(i, j), p_adjusted=self._adjusted.get((first, second), 1.0), dominant=dominant)

    def crosses(self, a: Any, b: Any) -> bool:
        """Whether each model's ROC curve is somewhere above the other's."""
        return self._curves(*sorted((self._position(a), self._position(b)))) == 2

    @lazy
    def _joint(self) -> tuple[float, int, float]:
        """The statistic, its degrees of freedom and p. By default, all are equal unless some pair is not."""
        from scipy.special import chdtri

        chi2, rank, p = self._wald()
        if self.method == "delong" or not self._adjusted:
            return chi2, rank, p
        p = float(np.fmin.reduce(list(self._adjusted.values())))
        if p == 1:
            return 0.0, rank, p
        # A difference without variance has no rank, but has a p. One too small for a float has no statistic.
        rank = rank if np.isnan(p) else max(rank, 1)
        return chi2 if p == 0 else float(chdtri(rank, p)), rank, p

    def _wald(self) -> tuple[float, int, float]:
        """DeLong's joint test."""
        from scipy.special import chdtrc

        # Each model against the first of those that differ; their covariance follows from the differences' variances.
        differences = self._covariance.usual.differences
        kept = [i for i in range(1, len(self)) if not self._covariance.alike[i, :i].any()]
        if not kept:
            return (0.0, 0, 1.0) if self._aucs[0] == self._aucs[0] else (np.nan, 0, np.nan)
        gaps, from_first = self._aucs[kept] - self._aucs[0], differences[0, kept]
        covariance = (from_first[:, None] + from_first - differences[np.ix_(kept, kept)]) / 2
        if np.isnan(covariance).any():
            return np.nan, 0, np.nan
        values, vectors = np.linalg.eigh(covariance)
        varies, gaps = values > 1e-12 * values.max(), gaps @ vectors
        rank = int(np.count_nonzero(varies))
        if not rank or (np.abs(gaps[~varies]) > 1e-7).any():  # A difference without variance cannot be judged.
            return np.nan, rank, np.nan
        chi2 = float((gaps[varies] ** 2 / values[varies]).sum())
        return chi2, rank, float(chdtrc(rank, chi2))

    @property
    def chi2(self) -> float:
        """The chi-square statistic that has the p of the test that all the AUCs are equal."""
        return self._joint[0]

    @property
    def df(self) -> int:
        """Its degrees of freedom: the rank of the covariance of the differences."""
        return self._joint[1]

    @property
    def p(self) -> float:
        return self._joint[2]

    def to_arrow(self) -> Any:
        """A row for each model: `model`, `auc`, `low`, `high` and `se`."""
        from .._base.arrow import from_strings, to_table

        figures = {name: np.array([getattr(each, name) for each in self.values()]) for name in ("low", "high", "se")}
        return to_table({"model": from_strings([str(name) for name in self]), "auc": self._aucs, **figures})

    def to_dict(self) -> dict[str, Any]:
        """Everything, with each later model minus each earlier one under `pairs`."""
        pairs = [
            {"a": a, "b": b, **self.pair(a, b).to_dict(), "crosses": self.crosses(a, b)}
            for b, a in combinations(self, 2)
        ]
        counts = ("rows", "positives", "negatives", "dropped", "dropped_by_model", "clusters", "rows_without_cluster")
        figures = (*counts, "chi2", "df", "p")
        models = {name: interval.to_dict() for name, interval in self.items()}
        return {name: getattr(self, name) for name in figures} | {"models": models, "pairs": pairs}

    def __repr__(self) -> str:
        models = ", ".join(f"{name!r}: {interval.estimate:.6g}" for name, interval in list(self.items())[:6])
        return f"Comparison({{{models}{', ...' * (len(self) > 6)}}}, rows={self.rows}, p={self.p:.3g})"

    def _repr_html_(self) -> str:
        rows = ([str(name), each.estimate, each.low, each.high] for name, each in self.items())
        return html_table(
            f"{self.level:.0%} intervals; p = {self.p:.3g} that all are equal", ["model", "auc", "low", "high"], rows
        )
