"""`fastroc warmup` leaves nothing to compile."""

import ast
import os
import re

import pytest
from helpers import ROOT, process, run_python

pytestmark = pytest.mark.slow

OTHER_CALLS = """
    import sys, numpy as np, pandas as pd, fastroc
    from fastroc import metrics
    from numba.core import event

    rng = np.random.default_rng(1)
    with event.install_recorder("numba:compile") as compiling:
        for rows, dtype in (77, "float64"), (9000, "float16"), (150_000, "int16"), (900_000, "float32"):
            y = rng.integers(0, 2, rows)
            s = (20 * (rng.normal(size=rows) + y)).astype(dtype)
            p = rng.beta(1 + y, 2)
            frame = pd.DataFrame({"y": y, "s": s, "p": p, "q": p.round(3), "w": rng.random(rows, "float32") + 0.1})
            frame["user"] = rng.integers(0, rows // 7, rows) << 20
            frame["country"] = rng.choice(["de", "fr", "a much longer name"], rows)
            frame.to_parquet(sys.argv[1])
            fastroc.roc_auc(y, s, direction="lower")
            fastroc.average_precision(frame.y, frame.p, weight=frame.w)
            for data in frame, sys.argv[1]:
                result = fastroc.evaluate("y", "p", data=data, memory_limit="5MB")
                result.log_loss, result.calibration(), result.best("f1"), list(result.iter_curve())
                fastroc.evaluate("y", "s", data=data, by="user").mean("average_precision")
                fastroc.evaluate("y", "q", data=data, by="country", weight="w").to_arrow()
                fastroc.compare("y", ["p", "q"], data=data, cluster="country")
                fastroc.evaluate_classes("y", ["q", "p"], data=data).mean()
                fastroc.confusion_matrix("country", "country", data=data)
                fastroc.BinnedAccumulator().update("y", "p", data=data).result().auc
            fastroc.bootstrap(y[:2000], s[:2000], "ks", resamples=100)
            metrics.roc_curve(y, p), metrics.det_curve(y, p), metrics.accuracy_score(y, p > 0.5)
    print(*{(found.data["dispatcher"].__name__, found.data["args"]) for _, found in compiling.buffer}, sep="\\n")
"""


def kernels():
    """The full name of each function that is decorated with @kernel."""
    for path in (ROOT / "fastroc").rglob("*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text())):
            if "kernel" in map(ast.unparse, getattr(node, "decorator_list", [])):
                yield f"{module}.{node.name}"


def test_nothing_is_compiled_after_warmup(tmp_path):
    cache = tmp_path / "cache"
    environment = {"NUMBA_CACHE_DIR": str(cache)}
    done = process("warmup", env=environment, text=True, timeout=900)
    assert (done.returncode, done.stderr) == (0, "")
    assert re.fullmatch(rf"Compiled \d+ kernels and found 0 .* {re.escape(str(cache))}\n", done.stdout)
    cached = {path.name.rsplit(".", 3)[0] for path in cache.rglob("*.nbc")}
    assert cached and set(kernels()) - cached == set(), "add a job that reaches these to _cli/warmup_jobs.py"
    assert run_python(OTHER_CALLS, tmp_path / "a.parquet", env=os.environ | environment) == ""


def test_a_cache_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    done = process("warmup", env={"NUMBA_CACHE_DIR": str(tmp_path / "file" / "cache")}, text=True)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith(f"error: cannot write the kernel cache in {tmp_path / 'file' / 'cache'}")


def test_a_cache_that_fills_its_disk(tmp_path):
    code = """
        import pathlib, sys, fastroc._cli, fastroc._cli.warmup_jobs as jobs

        def full(*_):
            raise OSError("No space left on device")

        pathlib.Path.write_bytes = full
        jobs.run_jobs = lambda _: fastroc.confusion_matrix([0, 1, 2], [0, 1, 2])
        sys.stderr = sys.stdout
        try:
            fastroc._cli.main()
        except SystemExit as ended:
            print(ended.code)
    """
    printed = run_python(code, "warmup", env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)})
    assert printed.startswith("error: cannot write the kernel cache") and printed.endswith("\n2")
