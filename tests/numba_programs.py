"""The programs that test_numba.py runs, each in a new interpreter."""

import sys
from pathlib import Path
from types import ModuleType

import numpy as np

import fastroc

JIT_FILE = Path(fastroc.__file__).parent / "_engine" / "jit.py"


def load_jit(*renamed):
    """Load jit.py with some names misspelt. To that file, this is a Numba that has renamed them."""
    source = JIT_FILE.read_text()
    for name in renamed:
        assert name in source, name
        source = source.replace(name, f"{name}_gone")
    module = ModuleType("fastroc._engine.jit")
    module.__file__ = str(JIT_FILE)
    module.__package__ = "fastroc._engine"
    sys.modules[module.__name__] = module
    exec(compile(source, JIT_FILE, "exec"), vars(module))
    return module


def _count_wins(positive, negatives):
    wins = 0.0
    for i in range(0, len(negatives), 8):
        prefetch(negatives, i + 8)  # noqa: F821
        wins += positive > word(negatives, i)  # noqa: F821
    return wins


def _auc(positives, negatives):
    wins = 0.0
    for i in range(len(positives)):
        wins += count_wins(positives[i], negatives)  # noqa: F821
    return wins / (len(positives) * len(negatives) * width(negatives) / 64)  # noqa: F821


def small_auc(jit):
    """An AUC of 0.75 from a kernel that uses every part of jit.py, and compiles much faster than the engine."""
    globals().update(prefetch=jit.prefetch, word=jit.word, width=jit.width, count_wins=jit.summing_step(_count_wins))
    return jit.kernel(_auc)(np.array([3, 8], "u8") << 40, (np.array([1, 4], "u8") << 40).view("u1"))


def grouped_auc():
    """An AUC of 0.75 from the engine. Keys of text make it use every primitive."""
    groups = fastroc.evaluate([0, 0, 1, 1, 0, 1], [1.0, 4, 3, 8, 2, 1], by=["a long key"] * 4 + ["b"] * 2)
    return groups["a long key"].auc


def _score_columns(rng, labels):
    """Scores that between them take each way through the engine."""
    normal = rng.normal(size=len(labels)) + labels
    extremes = [0.0, -0.0, 5e-324, -np.inf, np.inf, 1e308]
    return {
        "float16": normal.astype("float16"),
        "float32": normal.astype("float32"),
        "float64": np.append(normal[len(extremes) :], extremes),
        "ties": np.sign(normal).astype("float32"),
        "wide ties": np.sign(normal) / 3,
        "int32": (normal * 20).astype("int32"),
        "int64": rng.integers(-(2**63), 2**63 - 1, len(labels)),
        "uint64": rng.integers(0, 2**64 - 1, len(labels), "uint64"),
    }


def many_results(rows=400):
    """Results of every kind, as two dictionaries: those that are exact, and sums whose order the compiler chooses."""
    from fastroc import metrics

    rng = np.random.default_rng(0)
    labels = rng.random(rows) < 0.4
    columns = _score_columns(rng, labels)
    weights = rng.integers(1, 9, rows) / 4  # Their sums are exact in any order.
    numbers = rng.integers(0, 150, rows)
    exact, sums = {}, {}

    def record(name, result):
        curve = result.curve()
        interval = result.auc_interval()
        exact[name] = [result.auc, result.ks, curve.threshold, curve.tp, curve.fp]
        sums[name] = [result.average_precision, interval.low, interval.high]

    for name, scores in columns.items():
        record(name, fastroc.evaluate(labels, scores, threads=2))
    losses = fastroc.evaluate(labels, rng.random(rows, "float32"))
    sums["losses"] = [losses.log_loss, losses.brier]
    scores, others = columns["float32"], columns["float16"]
    record("lower", fastroc.evaluate(labels.astype("int64"), scores, direction="lower"))
    for name in "float32", "float64":
        record(f"weighted {name}", fastroc.evaluate(labels, columns[name], weight=weights, weight_kind="sampling"))

    groupings = {
        "few": numbers % 3,
        "sparse": (numbers - 9) * 10**15,
        "text": ["k" * (n % 25) + str(n) for n in numbers],
    }
    for name, keys in groupings.items():
        groups = fastroc.evaluate(labels, scores, by=keys)
        record(f"all of {name}", groups.overall)
        table = groups.to_arrow()
        exact[name] = [table[column].to_pylist() for column in ("rows", "positives", "auc")]
        sums[name] = table["average_precision"].to_pylist()

    comparison = fastroc.compare(labels, {"a": scores, "b": others})
    difference = comparison.pair("a", "b")
    exact["compare"] = [difference.estimate, comparison.crosses("a", "b")]
    sums["compare"] = [difference.se, difference.p]
    interval = fastroc.bootstrap(labels[:99], scores[:99], resamples=20)
    exact["bootstrap"] = [interval.estimate, interval.low, interval.high]
    for name, weight in ("matrix", None), ("weighted matrix", weights):
        exact[name] = [fastroc.confusion_matrix(numbers % 3 - 1, numbers % 5 - 1, weight=weight).counts]
    classes = fastroc.evaluate_classes(numbers % 3, rng.random((rows, 3), "float32"))
    exact["classes"] = [result.auc for result in classes.values()]
    for name, bins in ("grid", {"bins": 64}), ("edges", {"thresholds": [-0.3, 0.1, 0.7]}):
        result = fastroc.BinnedAccumulator(**bins).update(labels, scores).result()
        exact[name] = [result.auc, result.auc_bounds, result.curve().threshold, result.curve().tp]
    exact["metrics"] = [
        metrics.roc_auc_score(labels, scores),
        metrics.f1_score(labels, scores > 0),
        *metrics.roc_curve(labels, scores),
        *metrics.precision_recall_curve(labels, scores, drop_intermediate=True),
    ]
    return exact, sums
