"""Inside other programs: threads, child processes, a broken kernel cache, Ctrl-C, and no side effects."""

import os
import platform
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, assert_same, python, run_python, sample, true_auc

import fastroc
from fastroc._base.cores import thread_count

pytestmark = pytest.mark.skipif(os.name != "posix", reason="these need fork, signals and resource limits")

HANG_SECONDS = 60
"""After this long a child process is taken to hang. No test depends on its being any quicker."""

SMALL_AUC = """
    import numpy as np, fastroc
    print(fastroc.roc_auc(np.array([0, 0, 1, 1], bool), np.array([1, 4, 3, 8], "{}")))
"""


@pytest.mark.slow
def test_eight_threads_at_once(tmp_path):
    def work(seed):
        data, path = sample(150_000, seed, ["f4", "f8"][seed % 2]), tmp_path / f"{seed}.parquet"
        pq.write_table(pa.table(data), path)
        options = {"weight": "w", "by": "g"} if seed % 4 > 1 else {}
        result = fastroc.evaluate("y", "s", data=path, memory_limit="2MB" if seed > 3 else None, **options)
        expected = true_auc(data["y"], data["s"], data["w"] if options else None)
        assert getattr(result, "overall", result).auc == pytest.approx(expected, rel=1e-12)
        assert_same(common, alone)

    common, alone = (fastroc.evaluate("y", "s", data=sample(50_000), by="g", memory_limit=n) for n in (10**5, None))
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.slow
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_after_use_in_the_parent(method):
    code = """
        import multiprocessing, operator, sys, numpy as np, fastroc
        rng = np.random.default_rng(0)
        y, s = rng.random(600_000) < 0.3, rng.random(600_000)
        expected, spilled = fastroc.roc_auc(y, s, threads=2), fastroc.evaluate(y, s, memory_limit="2MB")
        with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
            found = pool.starmap(fastroc.roc_auc, [(y, s)] * 2) + pool.map(operator.attrgetter("auc"), [spilled])
        print(set(found) == {expected})
    """
    assert run_python(code, method) == "True"


@pytest.mark.slow
def test_a_forked_child_and_its_parent_share_an_accumulator_that_has_spilled():
    code = """
        import os, numpy as np, fastroc
        rng = np.random.default_rng(0)
        y, s = rng.random(200_000) < 0.3, rng.random((3, 200_000))
        accumulator = fastroc.Accumulator(memory_limit="200kB").update(y, s[0])
        child = os.fork()
        own = s[1 if child else 2]
        right = accumulator.update(y, own).result().auc == fastroc.roc_auc(np.tile(y, 2), np.append(s[0], own))
        if not child:
            os._exit(not right)
        print(right, os.waitpid(child, 0)[1])
    """
    assert run_python(code) == "True 0"


FORKS = """
    import os, signal, sys, threading, time, warnings, numpy as np, fastroc
    warnings.simplefilter("ignore", DeprecationWarning)
    def in_child(work):
        if not (child := os.fork()):
            signal.alarm(int(sys.argv[1]))
            os._exit(work() != 1)
        return os.waitpid(child, 0)[1]
"""


@pytest.mark.slow
def test_a_fork_while_another_thread_compiles():
    code = """
    from numba.core.compiler_lock import global_compiler_lock
    roc_auc, held = fastroc.roc_auc, threading.Event()
    def compile_slowly():
        with global_compiler_lock:
            held.set()
            time.sleep(0.5)
    threading.Thread(target=compile_slowly).start()
    held.wait()
    print(in_child(lambda: roc_auc([0, 1], [1, 2])))
    """
    assert run_python(FORKS + code, HANG_SECONDS) == "0"


@pytest.mark.slow
def test_forks_while_other_threads_evaluate():
    code = """
    keys = np.zeros(300_000, "u8")
    y = np.arange(len(keys)) % 2
    def work(rows=2):
        return fastroc.evaluate(y[:rows], y[:rows], by=keys[:rows]).mean()
    def keep_working():
        while busy:
            work(len(y))
    busy = work() and work(len(y))
    threads = [threading.Thread(target=keep_working) for _ in range(3)]
    for thread in threads:
        thread.start()
    print(any(in_child(work) for _ in range(100)))
    busy = False
    """
    assert run_python(FORKS + code, HANG_SECONDS) == "False"


@pytest.fixture
def cold(tmp_path):
    """The environment of a process whose kernel cache is empty."""
    return os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_processes_that_compile_at_once_and_then_a_cut_cache(tmp_path, cold):
    def run(dtype):
        return run_python(SMALL_AUC.format(dtype), env=cold)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, ["f4", "f8", "f4"])) == ["0.75"] * 3
    written = stamps(tmp_path)
    assert (run("f4"), run("f8")) == ("0.75", "0.75")
    assert stamps(tmp_path) == written != {}
    for i, path in enumerate(written):
        os.truncate(path, i % 2 * path.stat().st_size // 2)
    cut = stamps(tmp_path)
    assert run("f4") == "0.75"
    assert stamps(tmp_path) != cut


@pytest.mark.slow
def test_a_cache_on_a_full_disk(tmp_path, cold):
    limit = "    import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run_python(limit + SMALL_AUC.format("f4"), env=cold | {"PYTHONDONTWRITEBYTECODE": "1"}) == "0.75"
    assert stamps(tmp_path) == {}


@pytest.mark.slow
def test_a_package_and_a_home_that_cannot_be_written(tmp_path):
    shutil.copytree(Path(fastroc.__file__).parent, tmp_path / "fastroc", ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not bind root, but nobody can make a folder where a file is.
    for path in tmp_path / "home", *(init.with_name("__pycache__") for init in tmp_path.rglob("__init__.py")):
        path.touch()
    environment = {name: text for name, text in os.environ.items() if not name.startswith(("NUMBA_CACHE", "XDG_"))}
    before, code = stamps(tmp_path), SMALL_AUC.format("f4") + "    print(fastroc.__file__)"
    printed = run_python(code, cwd=tmp_path, env=environment | {"HOME": str(tmp_path / "home")})
    assert printed.splitlines() == ["0.75", str(tmp_path / "fastroc" / "__init__.py")]
    assert stamps(tmp_path) == before


@pytest.mark.slow
def test_silence_and_no_global_setting_changed(tmp_path):
    code = """
        import decimal, gc, locale, logging, multiprocessing, os, random, signal, sys, threading, warnings
        import numba, numpy as np, pyarrow as pa, pyarrow.parquet as pq, scipy.special, scipy.stats
        os.chdir(sys.argv[1])
        rng = np.random.default_rng(0)
        data = {"y": rng.random(9000) < 0.3, "s": rng.random(9000), "t": rng.random(9000), "g": np.arange(9000) % 9}
        pq.write_table(pa.table(data), "a.parquet")
        def settings():
            return repr([
                dict(os.environ), os.getcwd(), os.umask(0o22), np.geterr(), np.get_printoptions(), warnings.filters,
                random.getstate(), np.random.get_state()[1].tolist(), pa.cpu_count(), pa.io_thread_count(),
                pa.default_memory_pool().backend_name, logging.root.handlers, logging.root.level, gc.isenabled(),
                sys.getrecursionlimit(), sys.getswitchinterval(), sys.excepthook, sys.stdout, sys.stderr,
                list(map(signal.getsignal, (signal.SIGINT, signal.SIGTERM, signal.SIGPIPE))), threading.active_count(),
                decimal.getcontext().prec, locale.setlocale(locale.LC_ALL), multiprocessing.get_start_method(True),
                {name: value for name, value in vars(numba.config).items() if name.isupper()},
            ])
        os.umask(0o22)
        before = settings()
        import fastroc
        groups = fastroc.evaluate("y", "s", data="a.parquet", by="g", memory_limit="50kB", threads=2)
        groups.to_arrow(level=0.9), groups.overall.curve(99).precision, groups.overall.best(), groups.overall.log_loss
        fastroc.compare("y", ["s", "t"], data=data).to_arrow(), fastroc.bootstrap("y", "s", data=data, resamples=100)
        fastroc.Accumulator().update("y", "s", data=data).save("state")
        assert settings() == before
        assert sorted(os.listdir()) == ["a.parquet", "state"]
    """
    assert run_python(code, tmp_path, env=os.environ | {"PYTHONPATH": str(ROOT)}) == ""


@pytest.mark.slow
def test_another_thread_may_refill_the_arrays_during_a_call():
    code = """
        import contextlib, threading, warnings, numpy as np, fastroc
        warnings.simplefilter("ignore")
        rng, rows = np.random.default_rng(0), 300_000
        fills = [(rng.normal(size=rows) * 1e20**i + 1, rng.integers(0, 3 * 7**i, rows)) for i in range(2)]
        y, s, g = rng.random(rows) < 0.3, np.ones(rows, "f4"), np.zeros(rows, int)
        def refill():
            while True:
                for s[:], g[:] in *fills, (0.5, 1):
                    pass
        threading.Thread(target=refill, daemon=True).start()
        for _ in range(30):
            assert 0 <= fastroc.roc_auc(y, s) <= 1
            assert fastroc.evaluate(y, s, by=g).overall.rows == rows
            assert 0 <= fastroc.compare(y, {"a": s, "b": s})["a"].estimate <= 1
            with contextlib.suppress(fastroc.InputError):
                fastroc.confusion_matrix(g, g)
        print("done")
    """
    assert run_python(code) == "done"


@pytest.mark.slow
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="this asks glibc")
def test_importing_leaves_the_allocator_as_it_was():
    """Freeing a large block raises the size from which glibc maps blocks, for the whole process."""
    code = """
        import ctypes, importlib, numba, numpy as np
        libc = ctypes.CDLL(None)
        libc.malloc.restype = ctypes.c_void_p
        for name in "fastroc", "fastroc._engine.ordered":
            importlib.import_module(name)
        blocks = [libc.malloc(4 << 20) for _ in range(4)]
        print([block % 4096 for block in blocks])
    """
    assert run_python(code) == "[16, 16, 16, 16]"  # A mapped block starts a page, after its header.


def test_a_caller_who_makes_every_float_warning_an_error():
    data = sample(1000) | {"s": np.resize([0, 1e-320, 0.5, 1], 1000)}
    with np.errstate(all="raise"):
        result = fastroc.evaluate("y", "s", data=data, weight="w")
        assert result.auc == pytest.approx(true_auc(data["y"], data["s"], data["w"]))
        assert np.isnan(result.curve().precision[0]) and np.isnan(result.at(2).precision)
        assert result.log_loss == np.inf and result.best("mcc").tp >= 0


def test_progress_is_on_standard_error(capfd):
    fastroc.evaluate("y", "s", data=sample(1234), progress=True)
    out, err = capfd.readouterr()
    assert out == "" and "1,234 rows" in err


def test_threads_follow_the_environment_and_the_affinity(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 2, 4}, raising=False)
    for text, count in ("1", 1), ("2,1", 2), ("64", 3), ("", 3), ("0", 3), ("many", 3):
        monkeypatch.setenv("OMP_NUM_THREADS", text)
        assert (thread_count(None), thread_count(5)) == (count, 5)


LONG_RUNS = {
    "files": "fastroc.roc_auc('y', 's', data=sys.argv[1] + '*' * long, memory_limit='200MB', threads=2)",
    "arrays": (
        "fastroc.roc_auc(*(np.broadcast_to(v[0], 10**6 + 10**10 * long) for v in (y, s)), "
        "memory_limit='1GB', threads=2)"
    ),
    "bootstrap": "fastroc.bootstrap(y, s, resamples=20 + 10**5 * long, threads=2)",
}


@pytest.mark.slow
@pytest.mark.parametrize("call", LONG_RUNS.values(), ids=LONG_RUNS)
def test_ctrl_c_stops_a_long_run_after_little_more_work(tmp_path, call):
    pq.write_table(pa.table(sample(1_000_000)), tmp_path / "a.parquet", use_dictionary=False)
    if "argv" in call:  # Each file is read once, so a long run takes many. Few distinct values keep them small.
        rows = np.arange(4_000_000)
        pq.write_table(pa.table({"y": rows % 2 == 0, "s": np.float32(rows % 1000)}), tmp_path / "a.parquet")
        for i in range(500):
            shutil.copy(tmp_path / "a.parquet", tmp_path / f"a.parquet{i}")
    code = f"""
        import os, signal, sys, threading, time, warnings, numpy as np, fastroc
        signal.signal(signal.SIGINT, signal.default_int_handler)
        warnings.simplefilter("ignore")
        y, s = np.arange(300_000) % 2 == 0, np.random.default_rng(0).random(300_000)
        def run(long):
            {call}
        def interrupt_once_under_way():
            global work_at_signal
            start = time.process_time()
            while time.process_time() < start + 1:
                time.sleep(0.01)
            work_at_signal = time.process_time()
            os.kill(os.getpid(), signal.SIGINT)
        run(long=0)  # Compiles the kernels.
        interrupter = threading.Thread(target=interrupt_once_under_way, daemon=True)
        interrupter.start()
        try:
            run(long=1)
        except KeyboardInterrupt:
            interrupter.join()
            print(threading.active_count(), time.process_time() - work_at_signal)
    """
    threads_left, processor_seconds = run_python(code, tmp_path / "a.parquet").split()
    assert threads_left == "1"
    assert float(processor_seconds) < 2  # One for each thread. Unlike the clock, this does not grow on a busy machine.


@pytest.mark.slow
@pytest.mark.parametrize("pairs", [700_000, 1_000_000, 1_300_000])
def test_ctrl_c_stops_a_command_that_waits_for_input(pairs):
    """Any of the threads may be the one that waits."""
    command = [sys.executable, "-m", "fastroc", "evaluate", "-", "--label", "y", "--score", "s", "--threads", "8"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, cwd=ROOT, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL), **pipes) as child:
        try:
            child.stdin.write(b"y,s\n" + b"0,0.25\n1,0.75\n" * pairs)
            child.stdin.flush()
            time.sleep(0.5)  # Lets it start to wait. An earlier signal must stop it too.
            child.send_signal(signal.SIGINT)
            assert child.wait(HANG_SECONDS) == 130
            assert (child.stdout.read(), child.stderr.read().strip()) == (b"", b"error: interrupted")
        finally:
            child.kill()


@pytest.mark.slow
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_within_a_callback_still_stops_the_command(name, status):
    """The compiler calls back into Python through ctypes, which drops any exception."""
    code = f"""
        import ctypes, signal, sys, time
        from fastroc._cli import demo, main
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def compile_slowly(**_):
            ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.{name}))()
            for _ in range({HANG_SECONDS} * 50):
                time.sleep(0.01)
        demo.command.callback, sys.argv[1:] = compile_slowly, ["demo"]
        main()
    """
    done = subprocess.run(python(code), cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == status and "Traceback" not in done.stderr
