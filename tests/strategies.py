"""Small awkward inputs, and engine sizes so small that those cross every boundary."""

from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from math import inf
from unittest import mock

import numpy as np
import oracle
import pyarrow as pa
import pytest
from hypothesis import strategies as st

import fastroc
from fastroc._engine import sizes
from fastroc._state.identities import Identities
from fastroc._state.state import State

FLOATS = ("float16", "float32", "float64")
INTEGERS = ("int8", "uint8", "int16", "int32", "uint32", "int64", "uint64")
KINDS = (*FLOATS, *INTEGERS, "bool", "decimal")
COMMON = ("float32", "float64", "int64")

WHOLE = st.integers(0, 4)
DYADIC = st.sampled_from([0.0, 0.125, 0.5, 1.0, 1.0, 2.75, 1024.0])
"""Weights whose sums are exact."""
REAL = st.sampled_from([0.0, 0.1, 0.7, 1e-9, 3e7]) | st.floats(1e-3, 1e3)
MODERATE = st.floats(0.05, 20)

one_class = pytest.mark.filterwarnings("ignore::fastroc.UndefinedWarning")

TINY = {
    "TILE": 3,
    "SLICE": 7,
    "SMALL": 2,
    "LOT": 6,
    "SORT": 3,
    "PIECE": 4,
    "DISK_PAGE": 1,
    "FEW": 2,
    "FAN_BITS": 1,
    "CURSOR_BITS": 3,
    "ROWS_A_TIE": 1,
    "SAMPLE": 5,
    "FRESH": 64,
    "FEW_GROUPS": 1,
}
tiny_sizes = st.just(TINY) | st.fixed_dictionaries(
    {name: st.sampled_from([3, 1, 2, 5, 9, 64]) for name in TINY}
    | {"FAN_BITS": st.sampled_from([1, 2, 10]), "TABLE_BITS": st.sampled_from([1, 3, 18])}
    | {"CURSOR_BITS": st.sampled_from([1, 3, 17])}
)
any_sizes = tiny_sizes | st.just({})


@contextmanager
def shrunk(chosen=TINY):
    with mock.patch.dict(vars(sizes), chosen, FEWEST_ROWS=3 if chosen else sizes.FEWEST_ROWS):
        yield


def near(expected, tolerance=1e-12):
    expected = np.array(expected, float)
    return pytest.approx(
        expected if expected.ndim > 1 else expected.tolist(), rel=tolerance, abs=tolerance, nan_ok=True
    )


def same(a, b):
    """Equal to the bit, or both NaN."""
    return np.array_equal(np.array(a, float), np.array(b, float), equal_nan=True)


def values(kind):
    if kind == "bool":
        return st.booleans()
    if kind == "decimal":
        units = st.integers(-2000, 2000) | st.integers(10**18 - 4, 10**18 - 1) | st.integers(1 - 10**18, 10**18 - 1)
        return units.map(lambda n: Decimal(n).scaleb(-3))
    if kind == "probability":
        return st.integers(0, 20).map(lambda n: n / 20) | st.floats(0, 1)
    if kind in INTEGERS:
        least, most = int(np.iinfo(kind).min), int(np.iinfo(kind).max)
        middle = (least + most) // 2
        return st.one_of(*(st.integers(n, n + 3) for n in (least, middle - 1, most - 3)), st.integers(least, most))
    info = np.finfo(kind)
    odd = [0.0, info.smallest_subnormal, info.tiny, 1.0, 1 + info.eps, 1 + 2 * info.eps, 2.0, info.max, inf]
    signed = [sign * float(value) for value in odd for sign in (1, -1)]
    return st.sampled_from(signed) | st.floats(allow_nan=False, width=info.bits) | st.integers(-9, 9).map(float)


def column(scores, kind):
    if kind == "decimal":
        return pa.array(scores, pa.decimal128(18, 3))
    return np.array(scores, float if kind == "probability" else kind)


@dataclass
class Case:
    labels: list
    scores: list
    kind: str = "float64"
    direction: str = "higher"
    weights: list | None = None
    groups: list | None = None

    @property
    def rows(self):
        return oracle.rows_of(self.labels, [exact(score) for score in self.scores], self.weights, self.direction)

    @property
    def sign(self):
        return 1 if self.direction == "higher" else -1

    def take(self, rows):
        columns = {name: getattr(self, name) for name in ("labels", "scores", "weights", "groups")}
        return replace(self, **{name: [own[i] for i in rows] for name, own in columns.items() if own is not None})

    def repeated(self):
        return replace(self, weights=None).take([i for i, weight in enumerate(self.weights) for _ in range(weight)])

    def columns(self):
        return {
            "label": np.array(self.labels, bool),
            "score": column(self.scores, self.kind),
            "weight": None if self.weights is None else np.array(self.weights, float),
            "by": None if self.groups is None else pa.array(self.groups, key_type(self.groups)),
        }

    def evaluate(self, **options):
        return fastroc.evaluate(**self.columns(), direction=self.direction, **options)


def key_type(keys):
    return pa.string() if any(isinstance(key, str) for key in keys) else pa.int64()


def exact(score):
    return Fraction(score) if isinstance(score, Decimal) else score


def listed(elements, size):
    return st.lists(elements, min_size=size, max_size=size)


@st.composite
def score_lists(draw, kind, size):
    pool = draw(listed(values(kind), draw(st.sampled_from([size, size, 5, 2, 1]))))
    return pool if len(pool) == size else draw(listed(st.sampled_from(pool), size))


@st.composite
def cases(draw, kinds=COMMON, weights=None, groups=None, each_class=1, directions=("higher", "lower")):
    """`each_class` is the fewest rows of either class. `weights` gives a strategy for one weight, or None."""
    kind, size = draw(st.sampled_from(kinds)), draw(st.sampled_from([20, 12, 33, 7, 4]))
    sure = [False, True] * each_class or [draw(st.booleans())]
    labels = sure + draw(listed(st.booleans(), size - len(sure)))
    case = Case(labels, draw(score_lists(kind, size)), kind, draw(st.sampled_from(directions)))
    if (weight := draw(st.sampled_from(weights or [None]))) is not None:
        case.weights = [w or int(i < len(sure)) for i, w in enumerate(draw(listed(weight, size)))]
    if groups is not None:
        case.groups = draw(listed(groups, size))
    return case.take(draw(st.permutations(range(size))))


@st.composite
def batches(draw, case):
    """The rows in another order, in batches of any size."""
    size = len(case.labels)
    order, cuts = draw(st.permutations(range(size))), draw(st.sets(st.integers(1, size - 1), max_size=8))
    return [case.take(order[start:stop]) for start, stop in pairwise([0, *sorted(cuts), size])]


def merged(data, parts, make):
    """Batches dealt out among a few accumulators, which are then merged in any order."""
    accumulators = [make() for _ in range(data.draw(st.integers(1, 4)))]
    for part in parts:
        accumulators[data.draw(st.integers(0, len(accumulators) - 1))].update(**part.columns())
    while len(accumulators) > 1:
        other = accumulators.pop(data.draw(st.integers(0, len(accumulators) - 1)))
        accumulators[data.draw(st.integers(0, len(accumulators) - 1))].merge(other)
    return accumulators[0]


def check(result, case):
    """Hold every count, area and threshold to the oracle: to the bit, where there are no weights."""
    rows, points = case.rows, result.curve(max_points=1000)
    expected = [(oracle.mass(rows, True), oracle.mass(rows, False)), *oracle.curve(rows)]
    found = [(result.positives, result.negatives), *zip(points.tp.tolist(), points.fp.tolist(), strict=True)]
    assert result.rows == len(rows)
    if case.weights is None:
        assert found == expected
        assert same(result.auc, oracle.auc(rows))
    else:
        assert np.array(found) == near(expected)
        assert result.auc == near(oracle.auc(rows))
    assert [result.average_precision, result.ks] == near([oracle.average_precision(rows), oracle.ks(rows)])
    first, *others = points.threshold.tolist()
    scores = [case.sign * score for score in oracle.thresholds(rows)]
    assert [Fraction(str(t)) for t in others] == scores if case.kind == "decimal" else others == scores
    assert first != first if scores[0] == case.sign * inf else first == case.sign * inf
    assert result.at(points.threshold) == points


def normal(size, seed=0, shift=1.0, prevalence=0.3):
    rng = np.random.default_rng(seed)
    labels = rng.random(size) < prevalence
    return labels, rng.normal(size=size) + shift * labels


def doubled(accumulator):
    """The accumulator with every row twice, which users are refused. It is the quick way to billions of rows."""
    twin = deepcopy(accumulator)
    summary, stored = twin._state
    twin._state = State(summary._replace(identities=Identities()), stored)
    return accumulator.merge(twin)


@st.composite
def rivals(draw, weights=None, each_class=1):
    """Two models on the same rows. The second is often the first with one score changed."""
    case = draw(cases(COMMON, weights, each_class=each_class))
    if draw(st.booleans()):
        return case, replace(case, scores=[draw(st.sampled_from(case.scores)), *case.scores[1:]])
    kind = draw(st.sampled_from(COMMON))
    return case, replace(case, kind=kind, scores=draw(score_lists(kind, len(case.scores))))


def compared(pair, **options):
    a, b = (case.columns() for case in pair)
    models = {"a": a["score"], "b": b["score"]}
    return fastroc.compare(a["label"], models, weight=a["weight"], direction=pair[0].direction, **options)


def models(count, size=300):
    labels, base = normal(size)
    noise = np.random.default_rng(1).normal(size=(count, size))
    return labels, {f"m{i}": base + (0.2 + 0.25 * i) * noise[i] for i in range(count)}
