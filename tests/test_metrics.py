"""fastroc.metrics against scikit-learn, call for call, on seeded random inputs."""

import inspect
import re
import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
from scipy import sparse

import fastroc.metrics

CURVES = ["roc_curve", "precision_recall_curve", "det_curve", "confusion_matrix_at_thresholds"]
AREAS = ["roc_auc_score", "average_precision_score"]
FSCORES = ["precision_score", "recall_score", "f1_score", "fbeta_score", "precision_recall_fscore_support"]
DECISIONS = ["confusion_matrix", "accuracy_score", "balanced_accuracy_score", "matthews_corrcoef", *FSCORES]
CLASSES = [[0, 1, 2, 3], [1, 0, 2, 3], [-1, 1, 0, 5], [2, 1, 900, -7], [0.0, 1.0, 4.0, 2.0], ["b", "a", "dd", "c"]]


def outcome(module, name, arguments, options):
    """What a call returns or the built-in kinds of error that it raises, and the classes of its warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = getattr(module, name)(*arguments, **options)
        except (ValueError, TypeError, NotImplementedError) as error:
            return {kind for kind in (ValueError, TypeError, NotImplementedError) if isinstance(error, kind)}, []
    return result, [warning.category for warning in caught]


def assert_same(ours, theirs, tolerance):
    """Two results have the same types, shapes and values, at any depth."""
    assert type(ours) is type(theirs)
    if isinstance(theirs, dict):
        assert list(ours) == list(theirs)
        assert_same(tuple(ours.values()), tuple(theirs.values()), tolerance)
    elif isinstance(theirs, tuple):
        for pair in zip(ours, theirs, strict=True):
            assert_same(*pair, tolerance)
    elif isinstance(theirs, np.ndarray | float):
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, strict=True)
    else:
        assert ours == theirs


def float64_counts(name, arguments, options):
    """Weights of one for narrow scores. Without weights, scikit-learn counts in the scores' type, and rounds."""
    takes_scores = "y_score" in inspect.signature(getattr(sklearn.metrics, name)).parameters
    is_narrow = takes_scores and getattr(arguments[1], "dtype", None) in (np.float16, np.float32)
    return {"sample_weight": np.ones(len(arguments[1]))} if is_narrow and options.get("sample_weight") is None else {}


def check(name, *arguments, tolerance=1e-12, **options):
    """Compare one call, and say whether it gave a result."""
    ours, our_warnings = outcome(fastroc.metrics, name, arguments, options)
    theirs, their_warnings = outcome(
        sklearn.metrics, name, arguments, options | float64_counts(name, arguments, options)
    )
    try:
        if isinstance(theirs, set):  # Whatever catches their error must catch ours.
            assert isinstance(ours, set) and ours >= theirs
            return False
        assert_same(ours, theirs, tolerance)
        # scikit-learn repeats a warning for each row of a samples average, and for each line of a report.
        if name == "classification_report" or options.get("average") == "samples":
            assert set(our_warnings) == set(their_warnings)
        else:
            assert our_warnings == their_warnings
    except AssertionError as error:
        error.add_note(f"{name}(*{arguments}, **{options})")
        raise
    return True


def option_names(name):
    """The arguments of a function of scikit-learn, after the two arrays."""
    return list(inspect.signature(getattr(sklearn.metrics, name)).parameters)[2:]


def as_pandas(array):
    return pd.Series(array) if array.ndim == 1 else pd.DataFrame(array)


class Draw:
    """The arguments of one call. They are mostly valid."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.rows = self.pick(1, 2, 3, 5, 8, 20, 100)
        self.classes = self.pick(*CLASSES)[: self.pick(1, 2, 2, 2, 2, 3, 4)]
        self.columns = self.pick(0, 0, 0, 2, 4)
        self.form = self.pick(np.array, np.array, np.ndarray.tolist, as_pandas)

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def labels(self, may_be_sparse=False):
        if self.columns:
            flags = self.rng.random((self.rows, self.columns)) < self.pick(0.1, 0.5)
            cells = flags.astype(self.pick(int, bool, float))
            form = self.pick(self.form, sparse.csr_matrix, sparse.coo_array) if may_be_sparse else self.form
            return form(cells)
        values = self.rng.choice(self.classes, self.rows)
        if values.dtype.kind == "i" and set(self.classes) <= {0, 1}:
            values = values.astype(self.pick("i8", "?", "u1", "u2", ">i4", "f4") if self.form is np.array else int)
        return self.form(values)

    def scores(self, columns):
        if columns:
            values = self.rng.integers(1, self.pick(4, 1000), (self.rows, columns))
            return self.form(values / values.sum(axis=1, keepdims=True))
        values = self.rng.normal(size=self.rows) * 10
        return self.form(self.pick(values, values // 8).astype(self.pick("f8", "f8", "f4", "f2", "i8", "i1", "?")))

    def options(self, name):
        weights = self.rng.integers(0, 5, self.rows)
        shuffled = self.rng.permutation(self.columns or sorted(self.classes)).tolist()
        subset = shuffled[: self.pick(1, 2, 9)]
        with_stranger = [*subset, subset[0] * 7]
        choices = {
            "sample_weight": (self.form(weights), self.form(weights / 4), (weights + 1).astype("f4")),
            "pos_label": (self.classes[0], self.classes[-1], self.classes[-1], 1),
            "average": ("micro", "macro", "weighted", "samples", None),
            "labels": (sorted(self.classes),) if name in AREAS else (subset, with_stranger),
            "normalize": (True, False) if name == "accuracy_score" else ("true", "pred", "all"),
            "multi_class": ("ovr", "ovo"),
            "max_fpr": (None, None, 0.3, 1),
            "zero_division": (0, 1.0, np.nan),
            "beta": (0, 0.5, 2, np.inf),
            "warn_for": (["recall"], ("f-score", "precision")),
            "digits": (0, 4, 15),
            "target_names": ([f"class number {i}" for i in range(self.columns or len(self.classes))],),
            **dict.fromkeys(("drop_intermediate", "adjusted", "output_dict"), (True, False)),
        }
        chances = {"beta": 1, "multi_class": 0.9, "average": 0.8}
        options = {}
        for option in option_names(name):
            if self.rng.random() < chances.get(option, 0.45):
                options[option] = self.pick(*choices[option])
        return options


@pytest.mark.parametrize("name", fastroc.metrics.__all__)
def test_signature(name):
    def parameters(module):
        signature = inspect.signature(getattr(module, name))
        return [(parameter.name, parameter.kind, parameter.default) for parameter in signature.parameters.values()]

    assert parameters(fastroc.metrics) == parameters(sklearn.metrics)


@pytest.mark.parametrize("name", fastroc.metrics.__all__)
def test_docstring_lists_every_argument(name):
    function = getattr(fastroc.metrics, name)
    _, _, arguments = inspect.getdoc(function).partition("Args:")
    headings = re.findall(r"^    (\w[\w, ]*):", arguments, re.MULTILINE)
    assert set(", ".join(headings).split(", ")) == set(inspect.signature(function).parameters)


@pytest.mark.slow
@pytest.mark.parametrize("name", CURVES + AREAS)
def test_scores(name, trials=300):
    results = 0
    for draw in map(Draw, range(trials)):
        columns = draw.columns
        if not columns and len(draw.classes) > 2 and name in AREAS:
            columns = len(draw.classes)
        labels = draw.labels()
        scores = draw.scores(columns)
        options = draw.options(name)
        if name == "roc_auc_score" and "sample_weight" in options:
            # Whether scikit-learn raises or gives NaN for a class that weighs nothing depends on the other options.
            options["sample_weight"] = np.add(options["sample_weight"], 1)
        results += check(name, labels, np.array(scores) if columns else scores, **options)
    assert results > trials / 8


@pytest.mark.slow
@pytest.mark.parametrize("name", [*DECISIONS, "classification_report"])
def test_decisions(name, trials=150):
    results = 0
    for draw in map(Draw, range(trials)):
        options = draw.options(name)
        # scikit-learn adds float32 weights in float32.
        tolerance = 1e-6 if getattr(options.get("sample_weight"), "dtype", None) == "f4" else 1e-12
        if options.get("digits") == 15:
            options["digits"] = 13 if tolerance < 1e-6 else 3
        results += check(name, draw.labels(True), draw.labels(True), tolerance=tolerance, **options)
    assert results > trials / 4


@pytest.mark.parametrize("x", [[0, 1, 3], [3, 1, 0], [1, 1, 1], [0, 2, 1], [0.5, np.nan, 2], [[0], [1], [2]], [0, 1]])
def test_auc(x):
    check("auc", x, [1, 0.25, 4])


@pytest.mark.slow
@pytest.mark.parametrize("weighted", [False, True])
def test_enough_rows_for_threads(weighted):
    rng = np.random.default_rng(0)
    rows = 600_000
    labels = rng.integers(0, 2, rows)
    weights = rng.integers(0, 4, rows) / 2 if weighted else None
    scores = (rng.normal(size=rows) + labels).astype("f4")
    for name in CURVES + AREAS:
        assert check(name, labels, scores, sample_weight=weights)
    for name in "confusion_matrix", "accuracy_score", "f1_score":
        assert check(name, labels, (scores > 0.5).astype(int), sample_weight=weights)


@pytest.mark.parametrize(("count", "kind"), [(255, int), (256, str), (300, float), (40_000, int), (3, "M8[D]")])
def test_many_classes(count, kind):
    rng = np.random.default_rng(count)
    actual = np.tile(np.arange(count), 20 if count < 1000 else 2)
    predicted = np.where(rng.random(len(actual)) < 0.5, actual, rng.integers(1, count, len(actual)))
    actual, predicted = actual.astype(kind), predicted.astype(kind)
    weights = rng.random(len(actual))
    assert check("precision_recall_fscore_support", actual, predicted, sample_weight=weights)
    assert check("accuracy_score", actual, predicted)
    if count < 1000:
        assert check("confusion_matrix", actual, predicted, labels=actual[count - 1 :: -1])
        assert check("matthews_corrcoef", actual, predicted)


@pytest.mark.parametrize(
    "labels",
    [[], [0, 1], [0.5, 1, 0], [0, 1, np.nan], [0, 1, np.inf], [b"a", b"b", b"a"], "011", None, 3,
     [[0, 2], [1, 1], [0, 0]], np.array([0, 1, 1], "u8"), np.array([0, 1, 1], "f2"),
     [[0], [1], [1]], [(0,), (0, 1), ()], np.zeros((3, 2, 2)), [0, 1, None], [1j, 0, 1], ["0", 1, 1], range(3),
     pd.Series([0, 1, 1], dtype="category"), pd.Series([0, 1, None], dtype="Int64"), sparse.csr_array([[0], [1], [1]])],
    ids=repr,
)  # fmt: skip
def test_odd_labels(labels):
    check("f1_score", labels, [0, 1, 0], average="macro")
    check("confusion_matrix", [0, 1, 0], labels)
    check("roc_auc_score", labels, [0.1, 0.5, 0.3])


@pytest.mark.parametrize("values", [[1, 2], [1, np.nan, 2], [1, np.inf, 2], [[1, 2]] * 3, [[1]] * 3, [0, 0, 0], 2])
def test_odd_numbers(values):
    for name in "roc_curve", "roc_auc_score":
        check(name, [0, 1, 1], values)
        check(name, [0, 1, 1], [0.3, 0.2, 0.5], sample_weight=values)


@pytest.mark.parametrize("name", [name for name in fastroc.metrics.__all__ if name != "auc"])
def test_bad_options(name):
    for option in option_names(name):
        options = {"beta": 1} if name == "fbeta_score" else {}
        assert not check(name, [0, 1, 1], [0, 1, 0], **options | {option: object()})


def test_options_by_position():
    assert check("confusion_matrix_at_thresholds", [0, 1, 1], [0.3, 0.2, 0.5], 0, [1, 2, 3])
