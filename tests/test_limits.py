"""Very many updates, very large counts, stated limits, and damaged input under a memory cap."""

import copy
import os
import pickle
import random
import sys
import tracemalloc
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import assert_same, refused, run_python, sample, true_auc
from pyarrow import feather
from strategies import doubled

import fastroc
from fastroc import InputError
from fastroc._cli.rules import parse_rules


@contextmanager
def allocating_under(size):
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


def calls_of(work):
    """How many functions some work calls: its cost, without a clock."""
    count = 0

    def profile(*_):
        nonlocal count
        count += 1

    sys.setprofile(profile)
    try:
        work()
    finally:
        sys.setprofile(None)
    return count


@pytest.mark.slow
@pytest.mark.parametrize("kind", [fastroc.Accumulator, fastroc.BinnedAccumulator])
def test_many_small_updates_stay_linear_and_compact(kind):
    data, accumulator = sample(32 * 100_000), kind()
    labels, scores = data["y"].reshape(-1, 32), data["s"].reshape(-1, 32)

    def update(start, stop):
        for i in range(start, stop):
            accumulator.update(labels[i], scores[i])

    update(0, 512)
    early = calls_of(lambda: update(512, 5000))
    update(5000, 86_024)
    assert calls_of(lambda: update(86_024, 90_512)) < 1.1 * early
    with allocating_under(32 * 9488 * 7):
        update(90_512, 100_000)
    assert len(pickle.dumps(accumulator)) < 5 * scores.size
    result = accumulator.result()
    low, high = getattr(result, "auc_bounds", (result.auc,) * 2)
    assert low <= fastroc.roc_auc(data["y"], data["s"]) <= high


def test_a_result_after_every_update_and_many_small_merges():
    data, updated, merged = sample(32 * 1500), fastroc.Accumulator(), fastroc.Accumulator()
    for labels, scores in zip(data["y"].reshape(-1, 32), data["s"].reshape(-1, 32), strict=True):
        updated.update(labels, scores).result()
        merged.merge(fastroc.Accumulator().update(labels, scores))
    for accumulator in updated, merged:
        assert len(pickle.dumps(accumulator)) < 7 * 32 * 1500  # A score, a label, and each batch's identity.
        assert_same(accumulator.result(), fastroc.evaluate("y", "s", data=data))


def test_repeated_scores_take_almost_no_room():
    data = sample(1_000_000)
    accumulator = fastroc.Accumulator().update("y", "s", data=[data | {"s": data["s"].round(1)}] * 10)
    assert accumulator.result().rows == 10_000_000
    assert len(pickle.dumps(accumulator)) < 100_000


def test_counts_stay_exact_past_32_bits(tmp_path):
    data = sample(1001)
    data["s"] = data["s"].round(1)
    accumulator, once = fastroc.Accumulator().update("y", "s", data=data), fastroc.evaluate("y", "s", data=data)
    for _ in range(34):
        doubled(accumulator)
    accumulator.save(tmp_path / "state")
    for own in accumulator, fastroc.Accumulator.load(tmp_path / "state"):
        result = own.result()
        assert (result.rows, result.auc, result.at(0).tp) == (1001 << 34, once.auc, once.at(0).tp << 34)
        assert result.at(0).mcc == pytest.approx(once.at(0).mcc, rel=1e-12)
        assert own.update([1], [9]).result().positives == (once.positives << 34) + 1


def test_merging_past_63_bits_is_refused():
    accumulator = fastroc.Accumulator().update([0, 1, 0, 1], [1, 2, 2, 3])
    for _ in range(60):
        doubled(accumulator)
    with refused("2**63"):
        doubled(accumulator)
    assert (accumulator.result().rows, accumulator.result().auc) == (2**62, 7 / 8)


@pytest.mark.parametrize("label", [0, 1])
def test_one_row_against_billions(label):
    accumulator = fastroc.Accumulator().update([label] * 3, [1, 3, 4])
    for _ in range(34):
        doubled(accumulator)
        assert copy.copy(accumulator).update([1 - label], [2]).result().auc == (2 / 3 if label else 1 / 3)


IDS = np.arange(1_000_000)


@pytest.mark.slow
@pytest.mark.parametrize(
    "labels",
    [lambda: IDS, lambda: IDS + 0.5, lambda: pa.array(IDS).cast("string"), lambda: IDS.astype("U7")],
    ids=["integers", "floats", "arrow", "text"],
)
@pytest.mark.parametrize(
    "call",
    [
        lambda labels: fastroc.evaluate(labels, IDS),
        lambda labels: fastroc.confusion_matrix(labels, labels),
        lambda labels: fastroc.evaluate_classes(labels, [IDS, IDS]),
    ],
    ids=["evaluate", "matrix", "classes"],
)
def test_a_million_distinct_labels_are_an_error(labels, call):
    labels = labels()
    with pytest.raises(InputError):
        call(labels)
    room = 100 * len(IDS) + 3 * labels.nbytes  # Text is copied into a growing table, but never made into objects.
    with allocating_under(room), pytest.raises(InputError, match=r"third label|distinct values") as error:
        call(labels)
    assert len(str(error.value)) < 500


def test_a_matrix_too_large_for_memory_is_not_allocated():
    fastroc.confusion_matrix(IDS[:300], IDS[:300])
    with allocating_under(20_000_000), refused("30,000", "memory"):
        fastroc.confusion_matrix(IDS[:30_000], IDS[:30_000], memory_limit="1GB")


def test_what_users_really_bring_is_within_the_limits():
    assert len(fastroc.evaluate_classes(np.arange(4), np.random.default_rng(0).random((4, 21_841)))) == 21_841
    assert fastroc.confusion_matrix(IDS[:1000], IDS[:1000]).accuracy == 1
    data = sample(50)
    assert len(fastroc.compare(data["y"], {i: data["s"] + i * data["w"] for i in range(100)})) == 100
    assert fastroc.bootstrap(data["y"], data["s"], resamples=20_000).se > 0


Y, S = [0, 1, 0, 1], [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("call", "word"),
    [
        (lambda: fastroc.evaluate_classes(Y, np.zeros((4, 40_000), "f4")), "32,768"),
        (lambda: fastroc.evaluate_classes(Y, np.zeros((4, 5000)), scheme="ovo"), "4,096"),
        (lambda: fastroc.compare(Y, dict.fromkeys(range(2000), S)), "1,024"),
        (lambda: fastroc.bootstrap(Y, S, resamples=10**12), "resamples"),
        (lambda: fastroc.evaluate(Y, S, by=[S] * 100), "64"),
        (lambda: fastroc.evaluate(Y, S, threads=10**6), "threads"),
        (lambda: fastroc.evaluate(Y, Y).calibration(10**12), "bins"),
        (lambda: fastroc.BinnedAccumulator(bins=10**12), "bins"),
    ],
)
def test_limits_are_refused_at_once(call, word):
    with refused(word):
        call()
    with allocating_under(5_000_000), refused(word):
        call()


@pytest.mark.parametrize(
    "call", [lambda **given: fastroc.compare("y", ["s"], **given), lambda **given: fastroc.bootstrap("y", "s", **given)]
)
def test_paired_methods_refuse_too_many_rows_before_reading_them(tmp_path, call):
    pq.write_table(pa.table({"y": [None] * 100_000, "s": IDS[:100_000]}), tmp_path / "a.parquet")
    with refused("100,000 rows", "memory_limit"):
        call(data=tmp_path, memory_limit="1MB")


@pytest.fixture
def memory_cap():
    """A gigabyte more than the process has, so that a runaway allocation is a MemoryError."""
    resource, statm = pytest.importorskip("resource"), Path("/proc/self/statm")
    if not statm.exists():
        pytest.skip("the cap is set from /proc")
    fastroc.evaluate(Y, S, weight=S)  # The default memory limit is found once, and the cap is not to lower it.
    before = resource.getrlimit(resource.RLIMIT_DATA)
    used = int(statm.read_text().split()[5]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_DATA, (used + 2**30, before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_DATA, before)


def mutations(original, count, extras):
    rng = random.Random(0)
    for _ in range(count):
        text = original
        for _ in range(rng.randint(1, 3)):
            at, other = rng.randrange(len(text) + 1), rng.randrange(len(text) + 1)
            new = rng.choice([b"", rng.randbytes(1), rng.choice(extras), text[other : other + 8]])
            text = text[:at] + new + text[at + rng.choice([0, 1, len(new)]) :]
        yield text


@pytest.mark.parametrize("kind", [fastroc.Accumulator, fastroc.BinnedAccumulator])
def test_mutated_states(tmp_path, memory_cap, kind):
    path = tmp_path / "state"
    kind(weight="w", by="g").update("y", "s", data=sample(20)).save(path)
    original = path.read_bytes()
    for content in mutations(original, 500, [b"\xff\xff\xff\x7f", bytes(8), b"\xff" * 8]):
        if content != original:
            path.write_bytes(content)
            with refused(path.name):
                fastroc.Accumulator.load(path)
            with refused(path.name):
                fastroc.evaluate("y", "s", data=path, weight="w", by="g")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("write", "codec", "step"),
    [(pq.write_table, "none", 1), (feather.write_feather, "lz4", 3)],
    ids=["parquet", "arrow"],
)
def test_mutated_binary_files_never_end_the_process(tmp_path, write, codec, step):
    """Without checksums a changed score cannot be noticed, so any result will do."""
    data = sample(20)
    table = pa.table(data | {"y": np.where(data["y"], "yes", "no"), "w": [[1, 2]] * 20, "g": data["g"].astype(str)})
    write(table, tmp_path / "whole", compression=codec)
    code = """
        import pathlib, resource, sys, fastroc
        whole, path, refusals = pathlib.Path(sys.argv[1]).read_bytes(), pathlib.Path(sys.argv[2]), 0
        resource.setrlimit(resource.RLIMIT_DATA, (2**32, resource.RLIM_INFINITY))
        for at in range(0, len(whole), int(sys.argv[3])):
            path.write_bytes(whole[:at] + bytes([whole[at] ^ (2, 0x7F)[at % 2]]) + whole[at + 1 :])
            try:
                fastroc.evaluate("y", "s", weight="w[1]", by="g", data=path).to_arrow()
            except fastroc.InputError:
                refusals += 1
        print(refusals)
    """
    assert int(run_python(code, tmp_path / "whole", tmp_path / "mutated", step)) > 100


def test_mutated_csv_headers(tmp_path, memory_cap):
    data, path, outcomes = sample(40), tmp_path / "a.csv", set()
    rows = "".join(f"{i},{y:d},{s}\n" for i, (y, s) in enumerate(zip(data["y"].tolist(), data["s"], strict=True)))
    extras = [
        b'"',
        b",",
        b";",
        b"\t",
        b"\n",
        b"\r",
        b" ",
        b"\0",
        b"\xef\xbb\xbf",
        b"sep=",
        b'{"',
        b"\x1f\x8b",
        b"," * 9999,
    ]
    for header in mutations(b"row number,label,score\n", 400, extras):
        path.write_bytes(header + rows.encode())
        try:
            result = fastroc.evaluate("label", "score", data=path)
            outcomes.add((result.rows, result.auc))
        except InputError as error:
            outcomes.add(path.name in str(error) and len(str(error)) < 2000)
    assert outcomes == {True, (40, true_auc(data["y"], data["s"]))}


def test_a_long_line_is_read_and_an_endless_one_is_refused(tmp_path, memory_cap):
    path = tmp_path / "a.csv"
    path.write_text(f"y,s,note\n0,1,{'x' * 5_000_000}\n1,2,\n")
    assert fastroc.roc_auc("y", "s", data=path) == 1
    os.truncate(path, 2**33)
    with refused("a.csv", "line 4"):
        fastroc.roc_auc("y", "s", data=path)
    path.unlink()


def test_mutated_rules(memory_cap):
    extras = [
        b"<",
        b"=",
        b" ",
        b"-",
        b".",
        b"e",
        b"_",
        b"nan",
        b"inf",
        b"9" * 400,
        b"**9",
        b"(",
        b" or 1",
        "٣".encode(),
    ]
    accepted = 0
    for text in mutations(b"auc >= 0.85", 5000, extras):
        text = text.decode(errors="surrogateescape")
        try:
            (rule,) = parse_rules([text], ["auc"], ())
        except InputError:
            continue
        name, test, bound = text.lower().strip().partition(rule.test)
        assert (name.strip(), test, float(bound)) == rule
        assert not rule.holds(np.nan)
        accepted += 1
    assert 100 < accepted < 4000
