"""What an editor, a type checker and `inspect` know of the public names."""

import inspect
import re
import subprocess
import sys
import textwrap

import pytest
from helpers import ROOT

import fastroc

PROGRAM = """
    from typing import assert_type

    import numpy as np

    import fastroc
    from fastroc import Accumulator, BinnedAccumulator, Evaluation, Groups

    y = np.array([0, 1])
    s = [0.1, 0.2]

    fastroc.evalute(y, s)  # rejected
    fastroc.evaluate(y, s, direcion="lower")  # rejected
    fastroc.roc_auc(y, s, missing="skip")  # rejected
    fastroc.compare(y, {"a": s}, method="wald")  # rejected
    fastroc.confusion_matrix(y, y, direction="lower")  # rejected
    fastroc.evaluate(y, s).at(0.5).precison  # rejected
    Accumulator(client=object())  # rejected

    result = fastroc.evaluate(y, s, direction="lower", missing="drop", memory_limit="1GB")
    assert_type(result, Evaluation)
    assert_type(result.at(0.5).precision, float)
    assert_type(result.best("f1").interval("recall").low, float)
    assert_type(result.curve()[3].recall, float)
    result.curve().tpr.mean()
    assert_type(fastroc.evaluate("y", "s", data="a.parquet", by=["g", "h"]), Groups)
    assert_type(Accumulator().update(y, s).result(), Evaluation)
    assert_type(Accumulator(by="g").result(), Groups)
    assert_type(Accumulator[Groups].load("a.state").result(), Groups)
    assert_type(BinnedAccumulator(bins=16).result().auc_bounds, tuple[float, float])
    assert_type(fastroc.bootstrap(y, s, "recall", threshold=0.5).high, float)
    assert_type(fastroc.compare(y, {"a": s, "b": s}).pair("a", "b").p, float)
    assert_type(fastroc.evaluate_classes(y, [s, s], by=y)[0][1].auc, float)
    assert_type(fastroc.confusion_matrix(y, y, by=y)[0][1].f1, float)
"""

ROWS = [0, 1], [0, 1]
CALLS = {
    "evaluate": ROWS,
    "roc_auc": ROWS,
    "average_precision": ROWS,
    "compare": ROWS,
    "bootstrap": ROWS,
    "evaluate_classes": ROWS,
    "confusion_matrix": ROWS,
    "Accumulator": (),
    "BinnedAccumulator": (),
}


@pytest.mark.slow
def test_mypy_rejects_slips_and_knows_the_results(tmp_path):
    lines = textwrap.dedent(PROGRAM).splitlines()
    (tmp_path / "program.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", tmp_path / "program.py"]
    printed = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    rejected = {int(number) for number in re.findall(r"program\.py:(\d+): error", printed)}
    assert rejected == {number for number, line in enumerate(lines, 1) if line.endswith("# rejected")}, printed


@pytest.mark.parametrize("name", CALLS)
def test_an_unknown_option_gets_an_error_that_names_the_function(name):
    with pytest.raises(TypeError, match=rf"^{name}\(\) has no option 'mising' \(did you mean 'missing'\?\)") as caught:
        getattr(fastroc, name)(*CALLS[name], mising="drop")
    assert isinstance(caught.value, fastroc.InputError)


@pytest.mark.parametrize("name", fastroc.__all__)
def test_a_public_name_has_its_source_and_a_docstring(name):
    member = getattr(fastroc, name)
    assert re.search(rf"^(def|class) {name}\b", inspect.getsource(member), re.MULTILINE)
    assert member.__doc__
    assert name in (ROOT / "docs" / "api.md").read_text()
