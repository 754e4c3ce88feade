"""The engine at its real sizes, on seeded draws of shape, size, threads and memory, against NumPy's sort."""

import numpy as np
import pytest
from strategies import near

import fastroc

pytestmark = pytest.mark.slow


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


SHAPES = {
    "probabilities": lambda z, rng: sigmoid(z),
    "logits": lambda z, rng: z,
    "100 scores": lambda z, rng: np.round(sigmoid(z), 2),
    "100,000 scores": lambda z, rng: np.round(sigmoid(z), 5),
    "70% zeros": lambda z, rng: np.where(rng.random(len(z)) < 0.7, 0, sigmoid(z)),
    "one score has 90%": lambda z, rng: np.where(rng.random(len(z)) < 0.9, 0.3, sigmoid(z)),
    "narrow": lambda z, rng: 0.499 + sigmoid(z) / 100,
    "narrow with outliers": lambda z, rng: np.where(rng.random(len(z)) < 1e-4, z * 1e20, 0.5 + z * 1e-7),
    "saturated": lambda z, rng: sigmoid(20 * z),
    "float32 values": lambda z, rng: sigmoid(z).astype(np.float32),
    "float16 values": lambda z, rng: z.astype(np.float16),
    "sorted": lambda z, rng: np.sort(sigmoid(z)),
    "drifting": lambda z, rng: z + np.linspace(30, -30, len(z)),
    "every exponent": lambda z, rng: np.exp(-np.abs(z) * 12) * np.sign(z),
    "integers": lambda z, rng: np.round(z * 10 ** rng.integers(1, 9)),
}


def ranked(labels, scores, weights, groups):
    """Each group's AUC and average precision, in the order of the keys, from running sums over its ties."""
    order = np.lexsort((-scores, groups))
    labels, scores, weights, groups = labels[order], scores[order], weights[order].astype(np.longdouble), groups[order]
    new_group = np.append(True, groups[1:] != groups[:-1])
    ties = np.flatnonzero(new_group | np.append(True, scores[1:] != scores[:-1]))
    firsts, group = np.flatnonzero(new_group[ties]), np.cumsum(new_group[ties]) - 1
    hits, misses = np.add.reduceat(weights * labels, ties), np.add.reduceat(weights * ~labels, ties)
    tp, fp = (np.cumsum(own) - (np.cumsum(own) - own)[firsts][group] for own in (hits, misses))
    positives, negatives = np.add.reduceat(hits, firsts), np.add.reduceat(misses, firsts)
    with np.errstate(invalid="ignore"):
        auc = np.add.reduceat(misses * (tp - hits / 2), firsts) / (positives * negatives)
        return auc.astype(float), (np.add.reduceat(hits * tp / (tp + fp), firsts) / positives).astype(float)


def draw_groups(rng, size):
    count = int(rng.choice([20, 3000, size // 20, size]))
    ids = rng.integers(count, size=size) if rng.random() < 0.5 else rng.zipf(rng.choice([1.1, 2]), size) % count
    return ids * int(rng.choice([1, -7_046_029_254_386_353_131]))


def check_draw(seed, size):
    rng = np.random.default_rng(seed)
    labels = rng.random(size) < rng.choice([0.01, 0.3])
    shape = list(SHAPES)[seed % len(SHAPES)]
    scores = SHAPES[shape](rng.normal(size=size) + 1.4 * labels - 1, rng)
    scores = scores.astype(rng.choice(["i4", "i8"] if shape == "integers" else ["f4", "f8"]))
    weights = rng.integers(1, 2**10, size) / 2**5 if rng.random() < 0.3 else None
    groups = draw_groups(rng, size) if rng.random() < 0.4 else None
    options = {"threads": int(rng.choice([1, 2, 3, 8, 64])), "memory_limit": rng.choice([None, 4 * size, 40 * size])}
    columns = {"y": labels, "s": scores} | {
        name: own for name, own in [("w", weights), ("g", groups)] if own is not None
    }
    roles = {"weight": None if weights is None else "w", "by": None if groups is None else "g"}
    step = size // int(rng.choice([1, 1, 7, 40]))
    batches = [{name: own[i : i + step] for name, own in columns.items()} for i in range(0, size, step)]
    if rng.random() < 0.7:
        result = fastroc.evaluate("y", "s", data=batches if len(batches) > 1 else batches[0], **roles, **options)
    else:
        halves = [fastroc.Accumulator(**roles, **options) for _ in range(2)]
        for i, batch in enumerate(batches):
            halves[i % 2].update("y", "s", data=batch)
        result = halves[0].merge(halves[1]).result()

    ones = np.ones(size) if weights is None else weights
    if groups is not None:
        for name, expected in zip(["auc", "average_precision"], ranked(labels, scores, ones, groups), strict=True):
            np.testing.assert_allclose(result.metric(name), expected, rtol=1e-12)
        assert np.array_equal(result.to_arrow()["g"], np.unique(groups))
        result = result.overall
    auc, average_precision = ranked(labels, scores, ones, np.zeros(size))
    assert [result.auc, result.average_precision] == near([*auc, *average_precision])
    assert (result.rows, result.distinct_scores) == (size, len(np.unique(scores)))
    assert result.at(scores[0].item()).tp == ones[labels & (scores >= scores[0])].sum()


@pytest.mark.parametrize("seed", range(3 * len(SHAPES)))
def test_numpy_agrees_up_to_a_million_rows(seed):
    check_draw(seed, [10_000, 300_000, 1_000_000][seed // len(SHAPES)])


@pytest.mark.parametrize("seed", [106, 112, 124])
def test_numpy_agrees_on_ten_million_rows(seed):
    check_draw(seed, 10_000_000)
