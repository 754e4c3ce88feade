"""An accumulator refuses rows that it holds already, whichever way they come back."""

import copy
import os
import pickle

import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from helpers import refused, sample

from fastroc import Accumulator, BinnedAccumulator, evaluate

TABLE = pa.table(sample(100))
COPIES = [copy.copy, copy.deepcopy, lambda own: pickle.loads(pickle.dumps(own))]


@pytest.fixture
def days(tmp_path):
    (folder := tmp_path / "days").mkdir()
    for name in "mon", "tue":
        pq.write_table(TABLE, folder / f"{name}.parquet")
    return folder


def of(data, score="s", **options):
    return Accumulator(**options).update("y", score, data=data)


@pytest.mark.parametrize("kind", [Accumulator, BinnedAccumulator])
@pytest.mark.parametrize("copied", COPIES)
def test_a_copy_has_the_rows_of_its_original(copied, kind):
    original = kind().update([0, 1], [1.0, 2.0])
    for into in original, kind().merge(copied(original)), copied(original).update([1], [3.0]):
        rows = into.result().rows
        with refused("already counted"):
            into.merge(copied(original))
        assert into.result().rows == rows


@pytest.mark.parametrize("copied", COPIES)
def test_an_accumulator_without_rows_has_no_identity(copied):
    empty = Accumulator().update([], [])
    first, second = (copied(empty).update([0, 1], [1, 2]) for _ in range(2))
    assert first.merge(second).merge(empty).merge(empty).result().rows == 4


def test_a_state_does_not_merge_with_the_files_that_it_was_made_from(days, tmp_path, command):
    state, link = tmp_path / "state", tmp_path / "link.parquet"
    link.symlink_to(days / "mon.parquet")
    of(days / "mon.parquet").save(state)
    for paths in [state, days], [days, state], [link, state]:
        with refused("already counted", ".parquet"):
            evaluate("y", "s", data=paths)
        assert "already counted" in command("evaluate --label y --score s", *paths, status=2).err
    assert evaluate("y", "s", data=[state, days / "tue.parquet"]).rows == 200


def test_two_states_of_one_file_do_not_merge_until_it_changes(days, tmp_path):
    of(days).save(tmp_path / "first")
    of(days / "tue.parquet").save(tmp_path / "second")
    with refused("already counted", "second"):
        evaluate("y", "s", data=[tmp_path / "first", tmp_path / "second"])
    os.utime(days / "tue.parquet", (0, 0))
    assert Accumulator.load(tmp_path / "first").merge(of(days / "tue.parquet")).result().rows == 300


def test_an_update_refuses_a_file_that_it_has_read_but_for_other_columns(days):
    accumulator = of(days / "mon.parquet")
    with refused("mon.parquet", "already counted", "new"):
        accumulator.update("y", "s", data=days)
    assert accumulator.update("y", "s", data=days / "tue.parquet").update("y", "w", data=days).result().rows == 400


def test_a_filter_that_takes_whole_partitions_reads_whole_files(tmp_path):
    ds.write_dataset(TABLE, tmp_path, format="parquet", partitioning=["g"], partitioning_flavor="hive")
    dataset = ds.dataset(tmp_path, partitioning="hive")
    early = dataset.filter(ds.field("g") <= 2)
    for other in tmp_path / "g=1", dataset.filter(ds.field("g") >= 2), ds.dataset([dataset]):
        with refused("already counted"):
            of(early).update("y", "s", data=other)
    assert of(early).update("y", "s", data=dataset.filter(ds.field("g") > 2)).result().rows == 100


def test_one_path_in_two_file_systems_is_two_files(tmp_path):
    import fsspec

    def dataset(name):
        (tmp_path / name).mkdir()
        pq.write_table(TABLE, tmp_path / name / "a.parquet")
        os.utime(tmp_path / name / "a.parquet", (0, 0))
        return ds.dataset(
            "a.parquet", filesystem=fsspec.filesystem("dir", path=str(tmp_path / name), fs=fsspec.filesystem("file"))
        )

    one, other = dataset("one"), dataset("other")
    assert of(ds.dataset([one, other])).result().rows == of(one).merge(of(other)).result().rows == 200


def test_a_state_may_lie_in_a_streaming_querys_folder(days):
    (days / "_spark_metadata").mkdir()
    (days / "_spark_metadata" / "0").write_text('v1\n{"path": "file:///out/mon.parquet", "action": "add"}')
    of(days).save(days / "state.arrow")
    assert Accumulator.load(days / "state.arrow").result().rows == evaluate("y", "s", data=days).rows == 100


def test_what_only_looks_like_a_dataset_is_refused(days):
    with refused("data="):
        of(pq.ParquetDataset(days))


def test_a_dataset_is_its_files_and_its_filter(days):
    dataset, low = ds.dataset(days), ds.field("g") < 2
    for one, other in (dataset, days), (dataset.filter(low), ds.dataset(days).filter(ds.field("g") < 2)):
        with refused("already counted"):
            of(one).merge(of(other))
    assert of(dataset.filter(low)).merge(of(dataset.filter(~low))).result().rows == 200
