"""A Numba whose private parts have changed costs only speed, and so does turning its compiler off."""

import os
import pickle
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from numba_programs import JIT_FILE, many_results
from strategies import TINY, shrunk

pytestmark = pytest.mark.slow

PACKAGE = JIT_FILE.parents[1]
COMPILING = [
    "_nrt",
    "no_cfunc_wrapper",
    "no_cpython_wrapper",
    "forceinline",
    "_compile_for_args",
    "import intrinsic",
    "make_array",
    "get_constant",
    "bitwidth",
    "as_pointer",
    "from llvmlite",
    "cgutils",
    "get_or_insert_function",
]
CACHING = [
    "dispatcher._cache",
    "core.caching",
    "CompileResultCacheImpl",
    "get_cache_path",
    "_locator_classes",
    "load_overload",
    "save_overload",
    "check_cachable",
    "_packer.reduce",
    "_packer.rebuild",
    "core.serialize",
    "magic_tuple",
    "BOUNDSCHECK",
    "_final_module",
    "address_of_symbol",
]
LOCKING = ["core.compiler_lock", "global_compiler_lock._lock"]


def run(code, *arguments, **environment):
    """What a program prints. It sees the names in numba_programs.py, and may not warn."""
    code = "from numba_programs import *\n" + textwrap.dedent(code)
    command = [sys.executable, "-W", "error", "-c", code, *map(str, arguments)]
    environment["PYTHONPATH"] = os.pathsep.join([str(PACKAGE.parent), str(Path(__file__).parent)])
    variables = os.environ | {name: str(value) for name, value in environment.items()}
    done = subprocess.run(command, env=variables, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    return done.stdout.strip()


def test_one_file_names_numba():
    """Sentences may speak of Numba, with a capital."""
    naming = [path for path in PACKAGE.rglob("*.py") if re.search(r"\b(numba|llvmlite)\b", path.read_text())]
    assert naming == [JIT_FILE]


def test_the_installed_numba_needs_no_fallback_and_a_cached_kernel_no_compiler(tmp_path):
    """If this fails on a new Numba, results are still right, and jit.py needs mending for speed."""
    code = """
        jit = load_jit()
        print(small_auc(jit), jit._ordinary.cache_info().currsize, "numba.np.linalg" in sys.modules)
    """
    assert run(code, NUMBA_CACHE_DIR=tmp_path) == "0.75 0 True"
    assert run(code, NUMBA_CACHE_DIR=tmp_path) == "0.75 0 False"


def test_a_cache_that_has_become_read_only_is_still_read(tmp_path):
    assert run("print(small_auc(load_jit()))", NUMBA_CACHE_DIR=tmp_path) == "0.75"
    code = """
        import tempfile
        def refuse(*_, **__):  # Permissions do not bind root. Numba tries a folder with a temporary file.
            raise PermissionError
        tempfile.TemporaryFile = refuse
        print(small_auc(load_jit()), "numba.np.linalg" in sys.modules)
    """
    assert run(code, NUMBA_CACHE_DIR=tmp_path) == "0.75 False"


def test_each_private_name_may_be_gone(tmp_path):
    code = """
        import numba
        for name in sys.argv[1:]:
            numba.config.CACHE_DIR += "/next"  # A kernel from the cache would use none of the compiler's names.
            print(name, small_auc(load_jit(name)), flush=True)
            if name in ("_packer.rebuild", "address_of_symbol"):  # These are used only once there is a file to load.
                assert small_auc(load_jit(name)) == 0.75
    """
    names = COMPILING + CACHING + LOCKING
    assert run(code, *names, NUMBA_CACHE_DIR=tmp_path).splitlines() == [f"{name} 0.75" for name in names]


def test_the_engine_runs_the_ordinary_way(tmp_path):
    code = "load_jit('_nrt', 'from llvmlite', 'core.caching', 'core.compiler_lock'); print(grouped_auc())"
    assert run(code, NUMBA_CACHE_DIR=tmp_path) == "0.75"


def test_options_that_the_decorator_refuses(tmp_path):
    code = """
        import numba
        njit = numba.njit
        def strict_njit(*function, **options):
            if "_nrt" in options:
                raise TypeError("unknown option")
            return njit(*function, **options)
        numba.njit = strict_njit
        print(small_auc(load_jit()))
    """
    assert run(code, NUMBA_CACHE_DIR=tmp_path) == "0.75"


def test_a_cached_kernel_that_needs_the_runtime_after_all(tmp_path):
    """A Numba that ignored `_nrt` would make such kernels, and loading one without the runtime is a crash."""
    code = """
        jit = load_jit()
        del jit._KERNEL_TUNING["_nrt"], jit._STEP_TUNING["_nrt"]
        print(small_auc(jit))
    """
    assert run(code, NUMBA_CACHE_DIR=tmp_path) == "0.75"
    assert list(tmp_path.rglob("*.nbc"))
    assert run(code, NUMBA_CACHE_DIR=tmp_path) == "0.75"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this needs fork")
def test_a_fork_while_a_kernel_compiles_without_numbas_lock(tmp_path):
    code = """
        import os, signal, threading, warnings
        from numba.core import event
        warnings.simplefilter("ignore", DeprecationWarning)
        jit, compiling = load_jit("core.compiler_lock"), threading.Event()
        class Listener(event.Listener):
            on_start = on_end = lambda *_: compiling.set()
        event.register("numba:compile", Listener())
        threading.Thread(target=small_auc, args=[jit]).start()
        compiling.wait()
        if not (child := os.fork()):
            signal.alarm(120)
            os._exit(small_auc(jit) != 0.75)
        print(os.waitpid(child, 0)[1])
    """
    assert run(code, NUMBA_CACHE_DIR=tmp_path) == "0"


SIZES = {"usual": {}, "tiny": TINY, "small": dict.fromkeys(TINY, 64) | {"FEW": 2, "FAN_BITS": 3, "CURSOR_BITS": 5}}


def results_by_size():
    results = {}
    for name, sizes in SIZES.items():
        with shrunk(sizes):
            results[name] = many_results()
    return results


def test_without_the_compiler_every_kernel_runs_and_gives_the_same_results(tmp_path):
    code = """
        import pickle
        from fastroc._engine import jit
        not_run, wrap = set(), jit.interpreted
        def watched(function):
            not_run.add(function)
            return wrap(lambda *arguments: not_run.discard(function) or function(*arguments))
        jit.interpreted = watched
        from test_numba import results_by_size
        Path(sys.argv[1]).write_bytes(pickle.dumps(results_by_size()))
        print(sorted(function.__name__ for function in not_run))
    """
    assert run(code, tmp_path / "results", NUMBA_DISABLE_JIT=1) == "[]"
    interpreted = pickle.loads((tmp_path / "results").read_bytes())
    for size, (exact, sums) in results_by_size().items():
        interpreted_exact, interpreted_sums = interpreted[size]
        for name, values in exact.items():
            assert to_the_bit(interpreted_exact[name]) == to_the_bit(values), (size, name)
        for name, values in sums.items():
            actual, desired = np.array(interpreted_sums[name], float), np.array(values, float)
            np.testing.assert_allclose(actual, desired, rtol=1e-12, atol=1e-15, err_msg=f"{size} {name}")


def to_the_bit(values):
    """Text that tells any two numbers apart, 0.0 and -0.0 too, and in which NaN equals NaN."""
    return [repr(np.asarray(value).tolist()) for value in values]
