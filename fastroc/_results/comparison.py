"""Several models on the same rows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import combinations, islice
from typing import TYPE_CHECKING, Any

import numpy as np

from .._base.display import html_table
from .._base.text import listed, shown
from .._base.types import Array, IntervalMethod
from .._stats.covariance import Covariance
from .._stats.curves import Curve
from .._stats.differences import Rival, score_difference, symmetric_difference
from .._stats.intervals import Difference, Interval, auc_interval
from .._stats.many_models import JointTest, Standing, holm, least_p_test, standing, wald_test
from .._stats.paired import Paired
from .._stats.sums import SumTable
from ..errors import InputError
from .evaluation import Evaluation

if TYPE_CHECKING:
    import pyarrow as pa

_MODELS_IN_REPR = 6


class Comparison(Mapping[Any, Interval[float]]):
    """A mapping of each model's name to the `Interval` of its AUC, with the paired tests between them.

    Attributes:
        evaluations: each model's `Evaluation`, on the rows that all share.
        covariance: of the AUCs, in the order of the models.
        rows, positives, negatives, dropped: as in each of the evaluations.
        dropped_by_model: how many rows each model would have lost on its own. One that has fewer here than `dropped`
            lost others' too.
        clusters: how many there are, if rows were given clusters.
        rows_without_cluster: how many rows lack a cluster. They are taken as one, which is the cautious reading.
        level, method: of the intervals and tests.
    """

    def __init__(
        self,
        tables: dict[Any, SumTable],
        paired: Paired[Any],
        covariance: Covariance,
        level: float,
        method: IntervalMethod,
    ) -> None:
        self.evaluations = {name: Evaluation(table) for name, table in tables.items()}
        self.covariance: Array = covariance.usual.matrix
        first = next(iter(self.evaluations.values()))
        self.rows = first.rows
        self.positives = first.positives
        self.negatives = first.negatives
        self.dropped = first.dropped
        self.dropped_by_model = dict(zip(tables, paired.dropped_by_model, strict=True))
        self.clusters = paired.cluster_count
        self.rows_without_cluster = paired.rows_without_cluster
        self.level = level
        self.method = method

        # Below, a model goes by its position.
        self._names = list(tables)
        self._tables = list(tables.values())
        self._covariance = covariance
        self._aucs = np.array([evaluation.auc for evaluation in self.evaluations.values()])
        self._rivals = list(map(Rival, self._aucs.tolist(), covariance.spreads, strict=True))
        self._intervals = {
            name: auc_interval(rival.auc, rival.spread, level, method)
            for name, rival in zip(self._names, self._rivals, strict=True)
        }
        self._standings: dict[tuple[int, int], Standing] = {}

    def __getitem__(self, name: Any) -> Interval[float]:
        return self._intervals[name]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._intervals)

    def __len__(self) -> int:
        return len(self._intervals)

    @property
    def dropped_alike(self) -> bool:
        """Whether every model lacked the same rows. If not, one may have gained by giving no score where it errs."""
        return all(count == self.dropped for count in self.dropped_by_model.values())

    def pair(self, a: Any, b: Any) -> Difference:
        """The AUC of `a` minus that of `b`."""
        i, j = self._position(a), self._position(b)
        first, second = sorted((i, j))
        leaders = {"first leads": self._names[first], "second leads": self._names[second]}
        dominant = leaders.get(self._standing(first, second))
        return replace(self._test(i, j), p_adjusted=self._adjusted.get((first, second), 1.0), dominant=dominant)

    def crosses(self, a: Any, b: Any) -> bool:
        """Whether each model's ROC curve is somewhere above the other's."""
        first, second = sorted((self._position(a), self._position(b)))
        return self._standing(first, second) == "cross"

    @property
    def chi2(self) -> float:
        """The chi-square statistic that has the p of the test that all the AUCs are equal."""
        return self._joint_test.chi2

    @property
    def df(self) -> int:
        """Its degrees of freedom: the rank of the covariance of the differences."""
        return self._joint_test.df

    @property
    def p(self) -> float:
        """Of the test that all the AUCs are equal."""
        return self._joint_test.p

    def _position(self, name: Any) -> int:
        if name not in self:
            raise InputError(f"there is no model {shown(name)}: the models are {listed(self)}")
        return self._names.index(name)

    def _test(self, i: int, j: int) -> Difference:
        a, b = self._rivals[i], self._rivals[j]
        variance = float(self._covariance.usual.differences[i, j])
        alike = bool(self._covariance.alike[i, j])
        if self.method == "score":
            cautious_variance = float(self._covariance.cautious.differences[i, j])
            return score_difference(a, b, variance, cautious_variance, self.level, alike=alike)
        method = "delong" if self.clusters is None else "obuchowski"
        return symmetric_difference(a.auc - b.auc, variance, self.level, method, alike=alike)

    @cached_property
    def _adjusted(self) -> dict[tuple[int, int], float]:
        """The p of each two models, corrected for the number of pairs."""
        pairs = list(combinations(range(len(self)), 2))
        adjusted = holm(np.array([self._test(i, j).p for i, j in pairs]))
        return dict(zip(pairs, adjusted.tolist(), strict=True))

    def _standing(self, first: int, second: int) -> Standing:
        if (first, second) not in self._standings:
            self._standings[first, second] = standing(Curve(self._tables[first]), Curve(self._tables[second]))
        return self._standings[first, second]

    @cached_property
    def _joint_test(self) -> JointTest:
        wald = wald_test(self._aucs, self._covariance)
        if self.method == "delong" or len(self) == 1:
            return wald
        return least_p_test(np.array(list(self._adjusted.values())), wald)

    def to_arrow(self) -> pa.Table:
        """A row for each model: `model`, `auc`, `low`, `high` and `se`."""
        from .._base.arrow import from_strings, to_table

        columns = {"model": from_strings([str(name) for name in self]), "auc": self._aucs}
        for member in "low", "high", "se":
            columns[member] = np.array([getattr(interval, member) for interval in self.values()])
        return to_table(columns)

    def to_dict(self) -> dict[str, Any]:
        """Everything, with each later model minus each earlier one under `pairs`."""
        counts = ("rows", "positives", "negatives", "dropped", "dropped_by_model", "clusters", "rows_without_cluster")
        members = {name: getattr(self, name) for name in (*counts, "chi2", "df", "p")}
        members["models"] = {name: interval.to_dict() for name, interval in self.items()}
        members["pairs"] = [
            {"a": a, "b": b, **self.pair(a, b).to_dict(), "crosses": self.crosses(a, b)}
            for b, a in combinations(self, 2)
        ]
        return members

    def __repr__(self) -> str:
        models = [f"{name!r}: {interval.estimate:.6g}" for name, interval in islice(self.items(), _MODELS_IN_REPR)]
        if len(self) > _MODELS_IN_REPR:
            models.append("...")
        return f"Comparison({{{', '.join(models)}}}, rows={self.rows}, p={self.p:.3g})"

    def _repr_html_(self) -> str:
        rows = ([str(name), interval.estimate, interval.low, interval.high] for name, interval in self.items())
        caption = f"{self.level:.0%} intervals; p = {self.p:.3g} that all are equal"
        return html_table(caption, ["model", "auc", "low", "high"], rows)
