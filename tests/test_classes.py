"""Many classes, and many labels."""

from itertools import permutations

import numpy as np
import oracle
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import DYADIC, any_sizes, listed, near, one_class, same, score_lists, shrunk

from fastroc import InputError, evaluate_classes

pytestmark = one_class


def predictions(size, count, kind="float64"):
    rng = np.random.default_rng(0)
    labels = rng.choice(count, size, p=np.arange(1, count + 1) / (count * (count + 1) / 2))
    odds = np.exp(np.round(rng.normal(size=(size, count)) + np.eye(count)[labels], 1))
    return labels, (odds / odds.sum(axis=1, keepdims=True)).astype(kind), rng.exponential(size=size)


@given(data=st.data(), count=st.integers(2, 4), kind=st.sampled_from(["float32", "float64", "int64"]), sizes=any_sizes)
def test_each_class_and_pair_is_a_binary_problem(data, count, kind, sizes):
    labels = np.array(data.draw(listed(st.integers(0, count - 1), 12)))
    scores = np.array(data.draw(score_lists(kind, 12 * count)), kind).reshape(12, count)
    weights = data.draw(st.none() | listed(DYADIC, 11).map(lambda rest: np.array([1, *rest])))
    direction = data.draw(st.sampled_from(["higher", "lower"]))

    def rows(positive, among):
        own = None if weights is None else weights[among].tolist()
        return oracle.rows_of(labels[among] == positive, scores[among, positive].tolist(), own, direction)

    options = {"weight": weights, "direction": direction, "memory_limit": data.draw(st.sampled_from([None, 1]))}
    with shrunk(sizes):
        each, pairs = (evaluate_classes(labels, scores, scheme=scheme, **options) for scheme in ("ovr", "ovo"))
        against_rest = {a: rows(a, slice(None)) for a in range(count)}
        one_to_one = {(a, b): rows(a, np.isin(labels, [a, b])) for a, b in permutations(range(count), 2)}
        for groups, expected in (each, against_rest), (pairs, one_to_one):
            aucs = [oracle.auc(own) for own in expected.values()]
            assert list(groups) == list(expected)
            assert same(groups.to_arrow()["auc"], aucs)
            assert same([groups[key].auc for key in expected], aucs)
            assert groups.skipped == sum(auc != auc for auc in aucs)
        assert same(each.overall.auc, oracle.auc([row for own in against_rest.values() for row in own]))


@pytest.mark.slow
@pytest.mark.parametrize(("size", "count", "kind"), [(300, 3, "float64"), (9000, 19, "float32")])
@pytest.mark.parametrize("weighted", [False, True])
def test_scikit_learn_agrees(size, count, kind, weighted):
    from sklearn.metrics import average_precision_score, roc_auc_score

    labels, scores, weights = predictions(size, count, kind)
    weights, indicators = weights if weighted else None, np.eye(count, dtype=int)[labels]
    several = indicators | (np.random.default_rng(1).random(scores.shape) < 0.1)
    for given_, truth in (labels, indicators), (several, several):
        groups = evaluate_classes(given_, scores, weight=weights)
        for metric, function in ("auc", roc_auc_score), ("average_precision", average_precision_score):
            found = groups.mean(metric), groups.mean(metric, "positives"), getattr(groups.overall, metric)
            averages = ("macro", "weighted", "micro")
            assert found == near(
                [function(truth, scores.astype(float), average=a, sample_weight=weights) for a in averages], 1e-10
            )


def test_scikit_learn_agrees_one_against_one():
    from sklearn.metrics import roc_auc_score

    labels, scores, _ = predictions(2000, 5)
    groups = evaluate_classes(labels, scores, scheme="ovo")
    expected = [roc_auc_score(labels, scores, multi_class="ovo", average=average) for average in ("macro", "weighted")]
    assert [groups.mean(), groups.mean(weight="rows")] == near(expected, 1e-10)


def test_every_layout_gives_one_answer():
    labels, scores, _ = predictions(50, 3)
    names = ["pear", "apple", "fig"]
    text, expected = np.array(names)[labels], evaluate_classes(labels, scores).to_arrow()["auc"]
    table = pa.table({"y": text, "all": scores.tolist(), **dict(zip(names, scores.T.copy(), strict=True))})
    for label, given_, data in [
        (text, np.asfortranarray(scores), None),
        (text, scores.tolist(), None),
        (text, list(scores.T), None),
        (text, table["all"], None),
        ("y", "all", table),
        ("y", names, iter(table.to_batches(7))),
    ]:
        groups = evaluate_classes(label, given_, data=data, classes=names)
        assert list(groups) == names
        assert [groups[name].auc for name in names] == expected.to_pylist()


def test_a_class_that_never_occurs_is_nan_and_reported():
    groups = evaluate_classes([0, 1, 1], [[3, 1, 2], [1, 3, 2], [2, 2, 2]])
    assert (groups.skipped, groups.mean(), groups[2].positives) == (1, 1, 0)
    assert np.isnan(groups[2].auc)


def test_a_pair_without_rows_is_empty_and_does_not_crash():
    empty = evaluate_classes([0, 1], np.eye(4)[:2], scheme="ovo")[2, 3]
    assert (empty.rows, np.isnan(empty.auc), np.isnan(empty.average_precision)) == (0, True, True)
    assert "rows=0" in repr(empty)


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        (["a", "b", "c"], {}),
        ([1, 2, 3], {}),
        ([0, 1, 2], {"classes": [0, 1]}),
        ([0, 1, 1], {"classes": [0, 1, 1]}),
        ([0, 1, 2], {"scheme": "all"}),
        (np.eye(3, dtype=int), {"scheme": "ovo"}),
    ],
)
def test_bad_classes(labels, options):
    with pytest.raises(InputError, match=r"classes|scheme"):
        evaluate_classes(labels, np.eye(3), **options)
