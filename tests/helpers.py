"""What many tests share: sample rows, ways to compare results, and ways to run code in a new process."""

import html
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import fastroc
from fastroc import InputError

ROOT = Path(__file__).parents[1]


def sample(rows, seed=0, dtype="float32", groups=5):
    """Labels y, signed scores s, weights w and groups g."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.3
    s = (rng.normal(size=rows) + y).astype(dtype)
    return {"y": y, "s": s, "w": rng.integers(1, 9, rows) / 4, "g": rng.integers(0, groups, rows)}


def true_auc(y, s, w=None):
    """The AUC of labels, scores and weights, by NumPy alone."""
    is_positive = np.asarray(y, bool)
    weights = 1.0 if w is None else w
    _, rank = np.unique(s, return_inverse=True)
    positives = np.bincount(rank, is_positive * weights)
    negatives = np.bincount(rank, ~is_positive * weights)
    return (positives * (negatives.cumsum() - negatives / 2)).sum() / (positives.sum() * negatives.sum())


def assert_same(found, expected):
    """Two evaluations, or two sets of groups, agree in every figure and every point."""
    if isinstance(expected, fastroc.Groups):
        a, b = found.to_arrow(), expected.to_arrow()
        assert list(found) == list(expected)
        for name in "rows", "positives", "negatives", "auc", "average_precision":
            np.testing.assert_allclose(a[name], b[name], rtol=1e-12)
        largest = tuple(expected.largest(1).to_pylist()[0].values())[: len(expected.names)]
        assert_same(found[largest], expected[largest])
        return assert_same(found.overall, expected.overall)
    for name, figure in expected.to_dict().items():
        assert getattr(found, name) == pytest.approx(figure, rel=1e-12), name
    assert found.auc == expected.auc or not isinstance(expected.positives, int)
    parts = list(found.iter_curve())
    curve = expected.curve()
    np.testing.assert_array_equal(np.concatenate([part.threshold for part in parts]), curve.threshold)
    for name in "tp", "fp":
        np.testing.assert_allclose(np.concatenate([getattr(p, name) for p in parts]), getattr(curve, name), rtol=1e-12)
    for ask in (lambda r: r.best("youden"), lambda r: r.at(0.5), lambda r: r.best("recall", at_most={"fpr": 0.1})):
        a, b = ask(found), ask(expected)
        assert (a.threshold, a.tp, a.fp) == pytest.approx((b.threshold, b.tp, b.fp), rel=1e-12)


def refused(*words):
    """Expect an `InputError` whose message has all these words."""
    return pytest.raises(InputError, match="(?s)" + "".join(f"(?=.*{re.escape(str(word))})" for word in words))


def python(code, *arguments):
    """The command line that runs some code in a new interpreter."""
    return [sys.executable, "-c", textwrap.dedent(code), *map(str, arguments)]


def run_python(code, *arguments, **options):
    """What a new interpreter prints. It must end well, with nothing on standard error."""
    options = {"cwd": ROOT, "timeout": 120} | options
    run = subprocess.run(python(code, *arguments), capture_output=True, text=True, **options)
    assert run.returncode == 0 and not run.stderr, run.stderr
    return run.stdout.strip()


def process(line, **options):
    """Run a command line in a new process, with the options of `subprocess.run`."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 120} | options
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | options.pop("env", {})
    return subprocess.run([sys.executable, "-m", "fastroc", *line.split()], env=environment, **options)


def words(page):
    """The text that a page shows, with single spaces."""
    body = page[page.index("<main>") : page.index("</main>")]
    text = html.unescape(re.sub(r"<[^>]*>", " ", body))
    return " ".join(text.split())
