"""What contenders are made of. A contender maps a task's name to the form of input it wants and a call on that form.

A call returns its answer, or None if it has none to compare.
"""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
RELEASES = ROOT / "build" / "releases"
RESAMPLES = 1000
FROM_SCORES = (
    "roc_auc_score",
    "average_precision_score",
    "roc_curve",
    "precision_recall_curve",
    "det_curve",
    "confusion_matrix_at_thresholds",
)
FROM_DECISIONS = (
    "confusion_matrix",
    "accuracy_score",
    "balanced_accuracy_score",
    "precision_score",
    "recall_score",
    "f1_score",
    "fbeta_score",
    "precision_recall_fscore_support",
    "matthews_corrcoef",
    "classification_report",
)
DROP_IN = FROM_SCORES + FROM_DECISIONS


@dataclass
class Noted:
    """An answer, with other figures for the table."""

    answer: object
    figures: dict


def on(form, **calls):
    """Tasks that take this attribute of `Inputs`."""
    return {task: (form, call) for task, call in calls.items()}


def drop_in(metrics):
    """The functions that scikit-learn's module and ours share."""

    def task(name):
        function, options = getattr(metrics, name), {"beta": 2} if name == "fbeta_score" else {}
        if name in FROM_SCORES:
            return "arrays", lambda d: function(d.label, d.score)
        return "decisions", lambda d: function(d.label, d.predicted, **options)

    return {name: task(name) for name in DROP_IN}


def python(*arguments, **environment):
    """Run Python in a new process, and return its output."""
    command = [sys.executable, *arguments]
    environment["PYTHONPATH"] = str(RELEASES)
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env=os.environ | environment)
    if done.returncode:
        raise RuntimeError(f"{command} exited with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def whole_process(parse, *arguments):
    """Run Python in a new process; `parse` finds the answer in its output."""
    *output, peak, written = python("-IS", str(ROOT / "benchmarks/peak.py"), sys.executable, *arguments).splitlines()
    return Noted(parse("\n".join(output)), {"peak": int(peak), "written": int(written)})
