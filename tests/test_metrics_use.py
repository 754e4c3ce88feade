"""fastroc.metrics in scikit-learn's own tests and searches, without scikit-learn, and where the two differ."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import sklearn.metrics
from sklearn.datasets import make_classification
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn_plugin import LEFT_OUT

from fastroc import InputError, metrics


def python(*arguments, folder):
    """Run a fresh interpreter that can import fastroc and the plugin, and return what it prints."""
    paths = os.pathsep.join([str(Path(__file__).parent), str(Path(__file__).parents[1])])
    environment = os.environ | {"PYTHONPATH": paths}
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=folder, env=environment)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr
    return done.stdout


@pytest.mark.slow
def test_scikit_learns_own_tests(tmp_path):
    modules = [f"sklearn.metrics.tests.test_{name}" for name in ("ranking", "classification")]
    options = ["-q", "--disable-warnings", "-p", "sklearn_plugin", "-p", "no:cacheprovider"]
    summary = python("-m", "pytest", *options, "--pyargs", *modules, folder=tmp_path).splitlines()[-1]
    counts = {word: int(count) for count, word in re.findall(r"(\d+) (\w+)", summary)}
    assert counts["passed"] > 450
    assert counts["xfailed"] == len(LEFT_OUT)


@pytest.mark.slow
def test_scikit_learn_is_never_imported(tmp_path):
    program = """
import sys, warnings
from fastroc.metrics import f1_score
from fastroc.metrics import roc_auc_score
with warnings.catch_warnings(record=True) as caught:
    print(f1_score([0, 0], [0, 0]), roc_auc_score([1, 1], [0.1, 0.2]))
print(*[w.category.__name__ for w in caught if issubclass(w.category, UserWarning)], "sklearn" in sys.modules)
"""
    assert python("-c", program, folder=tmp_path).split() == ["0.0", "nan", *["UndefinedMetricWarning"] * 2, "False"]


@pytest.mark.slow
def test_search_in_two_processes():
    features, numbers = make_classification(200, random_state=0)
    labels = np.array(["fraud", "ok"])[numbers]

    def search(module, jobs):
        scorer = sklearn.metrics.make_scorer
        ranked = {"response_method": "predict_proba"}
        scoring = {
            "auc": scorer(module.roc_auc_score, **ranked),
            "ap": scorer(module.average_precision_score, pos_label="fraud", **ranked),
            "f2": scorer(module.fbeta_score, beta=2, pos_label="fraud"),
        }
        grid = GridSearchCV(
            LogisticRegression(), {"alpha": [0.001, 0.1]}, scoring=scoring, refit="auc", n_jobs=jobs, cv=3
        )
        grid.fit(features, labels)
        return [grid.cv_results_[f"mean_test_{name}"] for name in scoring]

    np.testing.assert_allclose(search(metrics, 2), search(sklearn.metrics, 1), rtol=1e-12, equal_nan=False)


def test_warnings_point_to_the_caller():
    with pytest.warns(UndefinedMetricWarning) as caught:
        metrics.classification_report([0, 1], [0, 0])
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.parametrize("name", [name for name in metrics.__all__ if name != "auc"])
def test_negative_weights_are_refused(name):
    options = {"beta": 1} if name == "fbeta_score" else {}
    with pytest.raises(InputError, match="-1 at row 2"):
        getattr(metrics, name)([0, 1, 1], [0, 1, 0], sample_weight=[1, 2, -1], **options)


@pytest.mark.parametrize("form", [pl.Series, pa.array, lambda values: pa.chunked_array([values[:1], values[1:]])])
def test_columns_of_other_libraries(form):
    labels = form(["no", "no", "yes", "yes"])
    assert metrics.roc_auc_score(labels, form([0.1, 0.4, 0.35, 0.8])) == 0.75
    assert metrics.confusion_matrix(labels, form(["no", "yes", "yes", "yes"])).tolist() == [[1, 1], [0, 2]]
    with pytest.raises(InputError, match="missing"):
        metrics.accuracy_score(labels, form(["no", None, "yes", "yes"]))


@pytest.mark.parametrize("name", ["roc_curve", "precision_recall_curve", "det_curve", "confusion_matrix_at_thresholds"])
def test_a_short_curve_does_not_keep_its_rows_in_memory(name):
    rng = np.random.default_rng(0)
    for array in getattr(metrics, name)(rng.integers(0, 2, 20_000), rng.integers(0, 10, 20_000) / 10):
        assert (array if array.base is None else array.base).nbytes < 1000


def test_a_class_that_weighs_nothing_has_no_auc():
    with pytest.warns(UndefinedMetricWarning):
        assert np.isnan(metrics.roc_auc_score([0, 1, 1], [0.1, 0.2, 0.3], sample_weight=[0, 1, 1]))


def test_large_integer_weights_are_counted_exactly():
    cells = metrics.confusion_matrix([0, 1, 1], [0, 1, 1], sample_weight=[2**61 + 1, 2**60 + 3, 5])
    assert cells.tolist() == [[2**61 + 1, 0], [0, 2**60 + 8]]


def test_a_class_may_first_appear_late():
    labels = np.arange(1000) == 999
    assert metrics.roc_auc_score(labels, np.arange(1000)) == 1
    assert metrics.roc_auc_score(~labels, np.arange(1000)) == 0
