"""A cluster of worker processes gives the answers of one machine."""

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import ROOT, assert_same, refused, sample

import fastroc
from fastroc import list_files

pytestmark = pytest.mark.slow

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")

DATA = sample(40_000, groups=50)
DATA["t"] = np.char.add("site ", (DATA["g"] % 7).astype(str))
FRAME = pd.DataFrame(DATA)
ROLES = {"plain": {}, "weights": {"weight": "w"}, "groups": {"by": "g"}, "both": {"weight": "w", "by": ["t", "g"]}}


@pytest.fixture(scope="module")
def client():
    with (
        # Dask would close a killed worker's nanny if the worker is away again, killed by a later test, 15 s on.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            protocol="tcp://",
            processes=True,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One file of many row groups, one of wider scores, one of one row and one of none."""
    folder, table = tmp_path_factory.mktemp("parts"), pa.table(DATA)
    pq.write_table(table[:30_000], folder / "a.parquet", row_group_size=4000)
    pq.write_table(table.set_column(1, "s", table["s"].cast("float64"))[30_000:-1], folder / "b.parquet")
    pq.write_table(table[-1:], folder / "c.parquet")
    pq.write_table(table[:0], folder / "d.parquet")
    return folder


@pytest.mark.parametrize("roles", ROLES.values(), ids=ROLES)
def test_files(client, folder, roles):
    found = fastroc.evaluate("y", "s", data=folder, client=client, memory_limit="100kB", **roles)
    assert_same(found, fastroc.evaluate("y", "s", data=folder, **roles))


@pytest.mark.parametrize("roles", [ROLES["plain"], ROLES["both"]])
def test_many_shards_are_reached_in_stages(client, monkeypatch, roles):
    monkeypatch.setattr("fastroc._backends.dask_exchange._SHARD_KEYS", 3000)
    monkeypatch.setattr("fastroc._backends.dask_exchange._MOST_WAYS", 2)
    frame = dd.from_pandas(FRAME.sort_values("s", ignore_index=True), npartitions=9)
    found = fastroc.evaluate("y", "s", data=frame, client=client, memory_limit="100kB", **roles)
    assert len(found._table.pieces.holder.shards) == 13
    assert_same(found, fastroc.evaluate("y", "s", data=FRAME, **roles))


def test_many_small_partitions_fill_the_shards_evenly(client):
    found = fastroc.evaluate("y", "s", data=dd.from_pandas(FRAME, npartitions=20), client=client)
    sizes = [shard.size for shard in client.gather(found._table.pieces.holder.shards)]
    assert len(sizes) == 4 and max(sizes) < 1.3 * min(sizes)


@pytest.mark.parametrize("roles", ROLES.values(), ids=ROLES)
def test_frames(client, roles):
    with client.as_current():
        found = fastroc.evaluate("y", "s", data=dd.from_pandas(FRAME, npartitions=3), **roles)
    assert_same(found, fastroc.evaluate("y", "s", data=FRAME, **roles))


def test_a_frame_needs_no_cluster():
    found = fastroc.evaluate("y", "s", data=dd.from_pandas(FRAME, npartitions=3), by="t")
    assert_same(found, fastroc.evaluate("y", "s", data=FRAME, by="t"))


def test_the_other_functions_take_a_frame():
    frame = dd.from_pandas(FRAME.assign(guess=FRAME["s"] > 0), npartitions=3)
    auc = fastroc.roc_auc("y", "s", data=FRAME)
    assert fastroc.Accumulator().update("y", "s", data=frame).result().auc == auc
    assert fastroc.compare("y", ["s", "w"], data=frame)["s"].estimate == pytest.approx(auc)
    assert fastroc.confusion_matrix("y", "guess", data=frame).counts.sum() == len(FRAME)


def test_every_figure(client):
    frame = FRAME.assign(s=1 / (1 + np.exp(-FRAME["s"])))

    def figures(data, **options):
        result = fastroc.evaluate("y", "s", data=data, weight="w", weight_kind="sampling", **options)
        return [
            *(result.log_loss, result.brier, result.partial_auc(fpr=(0.1, 0.3)), result.auc_interval().low),
            *(result.best(minimize=lambda c: c.fp + 20 * c.fn).threshold, result.at(0.5).interval("recall").low),
            *result.calibration()["fraction_positive"].to_pylist(),
            *result.curve().tp[::1000],
            *result.curve(50).tp,
        ]

    assert figures(dd.from_pandas(frame, npartitions=3), client=client) == pytest.approx(figures(frame), rel=1e-12)


@pytest.mark.parametrize(
    "frame",
    [FRAME.sort_values("y"), FRAME.assign(s=0.5), FRAME.assign(s=FRAME["s"].where(FRAME.index > 25_000)), FRAME[:6]],
    ids=["a class a part", "one score", "a part dropped", "six rows"],
)
def test_awkward_partitions(client, frame):
    parts = dd.from_pandas(frame.reset_index(drop=True), npartitions=3)
    for options in {"missing": "drop", "direction": "lower"}, {"missing": "drop", "by": "one"}:
        found = fastroc.evaluate("y", "s", data=parts.assign(one=1), client=client, **options)
        assert_same(found, fastroc.evaluate("y", "s", data=frame.assign(one=1), **options))


def test_refusals(client, folder, tmp_path):
    for name, labels in ("a", [0, 1]), ("b", [1, -1]):
        pq.write_table(pa.table({"y": labels, "s": [1.0, 2.0], "gap": [1, None]}), tmp_path / f"{name}.parquet")
    for data, score, words in (
        (tmp_path, "s", ["third label"]),
        (tmp_path, "gap", ["'gap'", "row 2 of"]),
        (folder, "absent", ["'absent'", ".parquet"]),
        (folder / "d.parquet", "s", ["no rows"]),
        (FRAME, "s", ["Dask frame"]),
    ):
        with refused(*words):
            fastroc.evaluate("y", score, data=data, client=client)


def test_states_are_counted_once(client, tmp_path):
    fastroc.Accumulator().update("y", "s", data=DATA).save(tmp_path / "a")
    assert fastroc.roc_auc("y", "s", data=tmp_path, client=client) == fastroc.roc_auc("y", "s", data=DATA)
    assert fastroc.evaluate("y", "s", data=[tmp_path / "a"] * 2, client=client).rows == len(FRAME)
    shutil.copy(tmp_path / "a", tmp_path / "b")
    with refused("already counted"):
        fastroc.roc_auc("y", "s", data=tmp_path, client=client)


def test_a_file_that_is_written_after_the_listing(client, tmp_path):
    (tmp_path / "a.csv").write_text("y,s\n0,1\n1,2\n")
    os.utime(tmp_path / "a.csv", (0, 0))
    files = list_files([tmp_path])
    (tmp_path / "a.csv").write_text("y,s\n0,2\n1,1\n")
    with refused("a.csv", "changed"):
        fastroc.roc_auc("y", "s", data=files, client=client)


def test_the_other_functions_compute_a_frame_once_on_the_cluster(client):
    whole = dask.delayed(lambda: FRAME.sample(frac=1), pure=False)()
    parts = [whole.iloc[start : start + 10_000] for start in range(0, 40_000, 10_000)]
    with client.as_current(), dask.config.set(scheduler=client):
        found = fastroc.Accumulator().update("y", "s", data=dd.from_delayed(parts, meta=FRAME[:0], verify_meta=False))
    assert found.result().auc == fastroc.roc_auc("y", "s", data=FRAME)


def test_a_pickle_carries_its_data_and_closing_frees_the_workers(client, folder):
    before = set(client.who_has())
    with fastroc.evaluate("y", "s", data=folder, client=client, by="g") as result:
        assert result.overall.rows == len(FRAME)
        assert set(client.who_has()) - before
        pickled = pickle.dumps(result)
    deadline = time.monotonic() + 20
    while set(client.who_has()) - before and time.monotonic() < deadline:
        time.sleep(0.02)
    assert set(client.who_has()) <= before
    assert_same(pickle.loads(pickled), fastroc.evaluate("y", "s", data=folder, by="g"))


def test_the_command_line_with_a_relative_path(client, folder):
    command = [sys.executable, "-m", "fastroc", "evaluate", ".", "--label", "y", "--score", "s", "--json"]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    run = subprocess.run(
        [*command, "--scheduler", client.scheduler.address], capture_output=True, cwd=folder, env=environment
    )
    assert (run.returncode, run.stderr) == (0, b"")
    assert json.loads(run.stdout)["auc"] == fastroc.roc_auc("y", "s", data=folder)


def lose_workers(client, result):
    client.gather(result._table.pieces.holder.shards)
    client.restart_workers(list(client.nthreads()))
    client.wait_for_workers(2)


def test_a_partition_that_comes_back_with_other_rows_is_refused(client):
    frame = dd.from_pandas(FRAME, npartitions=4)
    frame = frame.map_partitions(lambda part: part.sample(frac=0.5), meta=frame._meta)
    found = fastroc.evaluate("y", "s", data=frame, client=client)
    lose_workers(client, found)
    with refused("other rows", "seed"):
        found.curve()


def test_a_partition_that_comes_back_in_another_order_keeps_its_groups(client):
    frame = dd.from_pandas(FRAME, npartitions=4)
    frame = frame.map_partitions(lambda part: part.sample(frac=1), meta=frame._meta)
    found = fastroc.evaluate("y", "s", data=frame, client=client, by="g")
    lose_workers(client, found)
    assert_same(found, fastroc.evaluate("y", "s", data=FRAME, by="g"))


def test_a_killed_worker(client, tmp_path):
    def die_once(part, partition_info):
        if partition_info["number"] == 2 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    options = {"weight": "w", "by": "t"}
    frame = dd.from_pandas(FRAME, npartitions=6)
    frame = frame.map_partitions(die_once, meta=frame._meta)
    found = fastroc.evaluate("y", "s", data=frame, client=client, **options)
    assert found.mean() > 0.5
    assert (tmp_path / "died").exists()
    client.wait_for_workers(2)
    holder, _ = max(client.has_what().items(), key=lambda item: len(item[1]))
    os.kill(client.run(os.getpid, workers=[holder])[holder], signal.SIGKILL)
    assert_same(found, fastroc.evaluate("y", "s", data=FRAME, **options))
