"""Past the memory limit, keys go to disk, and nothing else changes."""

import gc
import os
import pickle
import stat
import subprocess
import tracemalloc
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, assert_same, python, refused, run_python, sample, true_auc

import fastroc
from fastroc._base.containers import cpu_quotas, memory_limits
from fastroc._base.memory import parse_size

pytestmark = pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="spill files are found through /proc")

ROWS = 60_000
ROLES = {"plain": {}, "weights": {"weight": "w"}, "groups": {"by": "g"}, "both": {"weight": "w", "by": "g"}}
SHAPES = {
    "float32": lambda s: s.astype("f4"),
    "float64": lambda s: s,
    "sorted": np.sort,
    "reversed": lambda s: np.sort(s)[::-1],
    "drifting": lambda s: s + np.linspace(-20, 20, len(s)),
    "dominant score": lambda s: np.where(np.arange(len(s)) % 4, 0.5, s),
    "integers": lambda s: (s * 10_000).astype("i8"),
}


def spill_files(folder, process="self"):
    """The open files of a process in a folder, whether or not they have names."""
    found = []
    for link in Path(f"/proc/{process}/fd").iterdir():
        with suppress(OSError):
            found += [link] * os.readlink(link).startswith(f"{folder}/")
    return found


@pytest.mark.parametrize("roles", ROLES.values(), ids=ROLES)
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_spilled_equals_in_memory(tmp_path, shape, roles):
    data = sample(ROWS, dtype="float64", groups=300)
    data["s"] = shape(data["s"])
    spilled = fastroc.evaluate("y", "s", data=data, memory_limit="100kB", spill_dir=tmp_path, **roles)
    assert spill_files(tmp_path)
    assert_same(spilled, fastroc.evaluate("y", "s", data=data, **roles))
    weights = data["w"] if "weight" in roles else None
    assert getattr(spilled, "overall", spilled).auc == pytest.approx(true_auc(data["y"], data["s"], weights), rel=1e-12)


def test_every_figure_of_spilled_rows(tmp_path):
    data = sample(ROWS)
    data["s"] = 1 / (1 + np.exp(-data["s"]))

    def figures(**options):
        result = fastroc.evaluate("y", "s", data=data, weight="w", weight_kind="sampling", **options)
        return [
            *(result.log_loss, result.brier, result.partial_auc(fpr=(0.1, 0.3)), result.auc_interval().low),
            *(result.at(0.5).interval("recall").low, *result.calibration()["fraction_positive"].to_pylist()),
            *result.curve(50).tp,
        ]

    assert figures(memory_limit="100kB", spill_dir=tmp_path) == pytest.approx(figures(), rel=1e-12)


def test_classes_spill_too(tmp_path):
    rng = np.random.default_rng(0)
    labels, scores = rng.integers(0, 4, 20_000), rng.random((20_000, 4))
    for scheme in "ovr", "ovo":
        spilled = fastroc.evaluate_classes(labels, scores, scheme=scheme, memory_limit="100kB", spill_dir=tmp_path)
        assert spill_files(tmp_path)
        assert_same(spilled, fastroc.evaluate_classes(labels, scores, scheme=scheme))


def test_wider_scores_after_a_spill_and_after_a_result(tmp_path):
    narrow, wide = sample(ROWS), sample(ROWS, 1, "float64", groups=9)
    accumulator = fastroc.Accumulator(by="g", memory_limit="100kB", spill_dir=tmp_path).update("y", "s", data=narrow)
    before = accumulator.result()
    both = {name: np.concatenate([narrow[name], wide[name]]) for name in narrow}
    assert_same(accumulator.update("y", "s", data=wide).result(), fastroc.evaluate("y", "s", data=both, by="g"))
    assert_same(before, fastroc.evaluate("y", "s", data=narrow, by="g"))


@pytest.mark.slow
def test_many_small_files_under_a_low_limit_on_open_files(tmp_path):
    data = sample(ROWS)
    for i, batch in enumerate(pa.table(data).to_batches(40)):
        pq.write_table(pa.table(batch), tmp_path / f"{i}.parquet")
    code = """
        import resource, sys, fastroc
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        print(fastroc.roc_auc("y", "s", data=sys.argv[1], memory_limit="50kB"))
    """
    assert float(run_python(code, tmp_path)) == true_auc(data["y"], data["s"])


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["float64", "sorted", "dominant score"])
def test_a_giant_row_group_stays_within_the_limit(tmp_path, shape):
    rows, limit = 9_000_000, 24_000_000
    labels, scores = np.resize([True, False, False], rows), SHAPES[shape](np.random.default_rng(0).random(rows))
    table, path = pa.table({"y": labels, "s": scores}), tmp_path / "a.parquet"
    pq.write_table(table, path, row_group_size=rows, compression="none", use_dictionary=False)
    code = """
        import sys, tracemalloc, fastroc, pyarrow
        fastroc.roc_auc("y", "s", data=sys.argv[1], memory_limit=sys.argv[2])  # Kernels take memory to compile.
        tracemalloc.start()
        auc = fastroc.roc_auc("y", "s", data=sys.argv[1], memory_limit=sys.argv[2], threads=2)
        print(auc, tracemalloc.get_traced_memory()[1], pyarrow.default_memory_pool().max_memory())
    """
    auc, own, arrow = map(float, run_python(code, path, limit).split())
    path.unlink()
    assert auc == fastroc.roc_auc(labels, scores)
    assert own < limit
    assert arrow < scores.nbytes / 2


@pytest.mark.parametrize("seed", range(8))
def test_dividing_ends_where_a_count_table_joins_narrow_pages(seed):
    rng = np.random.default_rng(seed)
    labels, scores = rng.random(750_000) < 0.3, rng.integers(-1000, 1000, 750_000, "i4")
    scores[rng.random(len(scores)) < 1e-4] = 2**31 - 1
    assert fastroc.roc_auc(labels, scores, memory_limit=["3MB", "5MB"][seed % 2]) == true_auc(labels, scores)


@pytest.mark.slow
def test_scores_of_every_exponent_keep_the_list_of_pages_short():
    rng = np.random.default_rng(0)
    labels, scores = rng.random(6_000_000) < 0.3, 10 ** rng.uniform(-300, 0, 6_000_000)
    expected = fastroc.roc_auc(labels, scores, memory_limit="40MB")
    tracemalloc.start()
    found, (_, peak) = fastroc.roc_auc(labels, scores, memory_limit="10MB"), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found == expected and peak < 20e6


def test_a_curve_that_would_not_fit_is_refused_and_streamed(tmp_path):
    data = sample(1_000_000, dtype="float64")
    result = fastroc.evaluate(data["y"], data["s"], memory_limit="4MB", spill_dir=tmp_path, threads=2)
    with refused("1,000,001 points", "iter_curve()", "fastroc curve -o"):
        result.curve()
    assert 50 < len(result.curve(100)) <= 100
    next(result.iter_curve())
    tracemalloc.start()
    points = sum(map(len, result.iter_curve()))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert points == 1_000_001
    assert peak < 4_000_000


def test_a_full_disk_is_an_error_and_leaves_things_as_they_were(tmp_path):
    code = """
        import os, resource, sys, numpy as np, fastroc
        rng = np.random.default_rng(0)
        y, s = rng.random(400_000) < 0.5, rng.random(400_000)
        accumulator = fastroc.Accumulator(memory_limit="100kB", spill_dir=sys.argv[1]).update(y[:50_000], s[:50_000])
        for size, step in (1_000_000, lambda: accumulator.update(y, s)), (1000, lambda: accumulator.save(sys.argv[2])):
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
            try:
                step()
            except fastroc.InputError as error:
                print(error)
            resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY, resource.RLIM_INFINITY))
        print(accumulator.update(y[50_000:], s[50_000:]).result().auc == fastroc.roc_auc(y, s))
    """
    spilling, saving, same = run_python(code, tmp_path, tmp_path / "state").splitlines()
    assert str(tmp_path) in spilling and "spill_dir=" in spilling
    assert "cannot write" in saving and "state" in saving
    assert (same, os.listdir(tmp_path)) == ("True", [])


def test_a_spill_file_that_was_cut_gives_no_number(tmp_path):
    result = fastroc.evaluate("y", "s", data=sample(ROWS), memory_limit="100kB", spill_dir=tmp_path)
    for file in spill_files(tmp_path):
        os.truncate(file, 100)
    with refused("spill file", "cut"):
        result.to_dict()


def test_spill_files_are_private_and_end_with_a_killed_process(tmp_path):
    code = """
        import sys, numpy as np, fastroc
        kept = fastroc.evaluate(np.arange(99_000) % 2, np.arange(99_000), memory_limit="100kB", spill_dir=sys.argv[1])
        print(flush=True)
        input()
    """
    with subprocess.Popen(python(code, tmp_path), stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT) as child:
        child.stdout.readline()
        modes = {stat.S_IMODE(file.stat().st_mode) for file in spill_files(tmp_path, child.pid)}
        child.kill()
    assert (modes, os.listdir(tmp_path)) == ({0o600}, [])


@pytest.mark.parametrize("roles", [{}, {"by": "g"}])
def test_spill_files_close_with_their_last_owner(tmp_path, roles):
    data, options = sample(ROWS), {"memory_limit": "100kB", "spill_dir": tmp_path, "weight": "w", **roles}
    gc.disable()
    try:
        with fastroc.Accumulator(weight_kind="sampling", **options) as accumulator:
            result = accumulator.update("y", "s", data=data).result()
        with result:
            assert_same(result, fastroc.evaluate("y", "s", data=data, weight="w", **roles))
            assert spill_files(tmp_path)
        assert spill_files(tmp_path) == []
        fastroc.evaluate("y", "s", data=data, **options)
        assert spill_files(tmp_path) == []
    finally:
        gc.enable()
    for use in accumulator.result, lambda: getattr(result, "overall", result).at(0.5):
        with refused("closed"):
            use()


@pytest.mark.parametrize("roles", ROLES.values(), ids=ROLES)
def test_a_pickle_carries_its_data(tmp_path, roles):
    data, folder = sample(ROWS), tmp_path / "here"
    folder.mkdir()
    with fastroc.Accumulator(memory_limit="100kB", spill_dir=folder, **roles) as accumulator:
        pickled = pickle.dumps(accumulator.update("y", "s", data=data)), pickle.dumps(accumulator.result())
    assert spill_files(folder) == []
    expected = fastroc.evaluate("y", "s", data=data, **roles)
    assert_same(pickle.loads(pickled[1]), expected)
    assert_same(pickle.loads(pickled[0]).result(), expected)
    assert_same(
        pickle.loads(pickled[0]).update("y", "s", data=data).result(),
        fastroc.evaluate("y", "s", data=[data, data], **roles),
    )


@pytest.mark.parametrize(
    ("text", "size"), [("2GB", 2e9), ("1.5 GiB", 1.5 * 2**30), ("512m", 512e6), ("1e6", 1e6), (np.int64(5), 5)]
)
def test_sizes(text, size):
    assert parse_size(text) == size


@pytest.mark.parametrize(
    "size", ["", "GB", "-1GB", "0", 0, True, float("nan"), float("inf"), pytest.param(10**400, id="huge")]
)
def test_bad_sizes(size):
    with refused("memory_limit"):
        parse_size(size)


@pytest.mark.parametrize(
    ("groups", "files", "least"),
    [
        ("0::/", {"memory.max": 1000}, 1000),
        ("0::/pod/box", {"pod/box/memory.max": "max", "pod/memory.max": 700, "other/memory.max": 1}, 700),
        ("5:cpu:/a\n4:blkio,memory:/docker/unmounted", {"memory/memory.limit_in_bytes": 300}, 300),
        ("0::/", {"memory.max": "max"}, None),
    ],
)
def test_container_limits(tmp_path, groups, files, least):
    assert min(memory_limits(container(tmp_path, groups, files)), default=None) == least


@pytest.mark.parametrize(
    ("groups", "files", "cores"),
    [
        ("0::/pod/box", {"pod/box/cpu.max": "max 100000", "pod/cpu.max": "150000 100000"}, [2]),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": 50_000, "cpu/cpu.cfs_period_us": 100_000}, [1]),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100_000}, []),
    ],
)
def test_container_quotas(tmp_path, groups, files, cores):
    assert cpu_quotas(container(tmp_path, groups, files)) == cores


def container(root, groups, files):
    for name, text in {"proc/self/cgroup": groups, **{f"sys/fs/cgroup/{k}": v for k, v in files.items()}}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")
    return root


MANY_THREADS = {
    "csv": "fastroc.roc_auc('y', 's', data=sys.argv[1], **options)",
    "bootstrap": "fastroc.bootstrap(y[:400_000], s[:400_000], resamples=200, **options)",
    "binned groups": "fastroc.BinnedAccumulator(**options).update(y, s, by=g).result().mean()",
}


@pytest.mark.slow
@pytest.mark.parametrize("call", MANY_THREADS.values(), ids=MANY_THREADS)
def test_memory_follows_the_limit_and_not_the_threads(tmp_path, call):
    code = f"""
        import sys, tracemalloc, numpy as np, pyarrow as pa, pyarrow.csv, fastroc
        rng, rows, options = np.random.default_rng(0), 6_000_000, dict(memory_limit="50MB", threads=64)
        y, s, g = rng.random(rows) < 0.3, rng.random(rows, "f4"), rng.integers(0, 1000, rows)
        if "argv" in {call!r}:
            pa.csv.write_csv(pa.table(dict(y=y, s=s)), sys.argv[1])
        {call}  # Kernels take memory to compile.
        tracemalloc.start()
        {call}
        print(tracemalloc.get_traced_memory()[1], pa.default_memory_pool().max_memory())
    """
    own, arrow = map(int, run_python(code, tmp_path / "a.csv").split())
    assert own < 60e6 and arrow < 50e6


@pytest.mark.slow
def test_the_default_limit_keeps_within_what_the_process_may_use():
    code = """
        import resource, numpy as np, fastroc
        rng = np.random.default_rng(0)
        y, s = rng.random(1_000_000) < 0.5, rng.random(1_000_000)
        fastroc.roc_auc("y", "s", data=[{"y": y, "s": s}] * 3, memory_limit="8MB", threads=2)
        fastroc._base.memory.default_limit.cache_clear()
        used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (used + 200_000_000, resource.RLIM_INFINITY))
        print(fastroc.evaluate("y", "s", data=({"y": y, "s": s + i} for i in range(40)), threads=2).rows)
    """
    assert run_python(code) == "40000000"
