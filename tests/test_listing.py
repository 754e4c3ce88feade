"""Which files are read: each real one once, and none that a table or a Spark job has superseded."""

import json
import os
import shutil
from pathlib import PurePosixPath

import pyarrow.dataset as ds
import pytest
from helpers import refused
from sample_files import AUC, TABLE, write

import fastroc
from fastroc import list_files

WHOLE = len(TABLE), AUC
FIRST = TABLE[:1000]
SECOND = TABLE[1000:]
STALE = TABLE[:77]
"""The rows of a file that must not be read."""


def figures(data):
    result = fastroc.evaluate("y", "s", data=data)
    return result.rows, result.auc


def rows_by(key, data):
    return {value: result.rows for value, result in fastroc.evaluate("y", "s", data=data, by=key).items()}


@pytest.fixture
def days(tmp_path, monkeypatch):
    write(tmp_path / "d/day=1/a.parquet", FIRST)
    write(tmp_path / "d/day=2/b.parquet", SECOND)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "d"


def test_paths_that_overlap(days):
    for other in "d", days, days.as_uri(), "d/*/a*", "d/day=2/b.parquet", "d/day=1/../day=2", "./d//day=1/", "d/**":
        assert figures(["d", other]) == figures([other, "d/*/*.parquet"]) == WHOLE


@pytest.mark.parametrize("link", ["latest", "a", "day=latest", "day=0", "day=1/up"])
@pytest.mark.parametrize("source", [str, "{}/**/*.parquet".format, lambda path: ds.dataset(path, partitioning="hive")])
def test_a_link_to_a_folder_adds_no_rows_and_changes_no_key(days, link, source):
    (days / link).symlink_to(days / "day=2")
    assert {str(day): rows for day, rows in rows_by("day", source(days)).items()} == {"1": 1000, "2": 2000}


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_to_a_file_adds_no_rows(days, link):
    link(days / "day=2/b.parquet", days / "again.parquet")
    assert rows_by("day", days) == {1: 1000, 2: 2000}
    assert figures(ds.dataset(days)) == WHOLE


def test_a_copy_is_another_file(days):
    shutil.copy2(days / "day=1/a.parquet", days / "day=1/copy.parquet")
    assert figures(days)[0] == 4000


def test_links_in_circles(days):
    for i in range(12):
        (days / f"day=1/self{i}").symlink_to(".")
        (days / f"day=2/up{i}").symlink_to("..")
        (days / f"day=1/over{i}").symlink_to("../day=2")
    assert rows_by("day", days) == rows_by("day", days / "**/*.parquet") == {1: 1000, 2: 2000}


def test_a_link_may_add_a_key(days):
    (days.parent / "model=a").symlink_to(days)
    assert rows_by(["model", "day"], [days, "model=a"]) == {("a", 1): 1000, ("a", 2): 2000}


def test_keys_that_disagree_are_refused_when_needed(days):
    os.link(days / "day=1/a.parquet", days / "day=2/a.parquet")
    for data in days, ds.dataset(days, partitioning="hive"):
        assert figures(data) == WHOLE
        with refused("day=1/a.parquet", "day=2/a.parquet", "'day'", "copy"):
            rows_by("day", data)
    (days / "day=2/a.parquet").unlink()
    shutil.copy(days / "day=1/a.parquet", days / "day=2")
    assert rows_by("day", days) == {1: 1000, 2: 3000}


def test_two_dots_after_a_link_lead_where_the_shell_goes(days):
    (days.parent / "link").symlink_to(days / "day=1")
    write(days.parent / "day=2/b.parquet", STALE)
    assert figures("link/../day=2/b.parquet")[0] == figures("l*/../day=2/*")[0] == 2000


def test_a_dataset_that_lists_a_file_twice(days):
    paths = [str(path) for path in sorted(days.glob("*/*"))]
    for twice in [paths[0], *paths], [*paths, paths[0]]:
        assert figures(ds.dataset(twice)) == WHOLE
        with refused("a.parquet", "twice", "pass the dataset"):
            figures(ds.dataset(twice).scanner())
    assert figures(ds.dataset([ds.dataset(paths), ds.dataset(paths[0])])) == WHOLE


def test_row_groups_of_one_file_are_not_repeats(tmp_path):
    whole = ds.dataset(write(tmp_path / "a.parquet", row_group_size=700))
    split = ds.FileSystemDataset(next(whole.get_fragments()).split_by_row_group(), whole.schema, whole.format)
    assert figures(split) == figures(split.scanner()) == figures(whole.scanner(batch_size=99)) == WHOLE


def test_one_path_needs_no_list(days):
    files = list_files([days])
    assert list_files(days) == list_files(str(days)) == files
    assert [file.name for file in list_files("d")] == ["d/day=1/a.parquet", "d/day=2/b.parquet"]
    assert figures([file for file in files if file.hive_keys["day"] == "2"])[0] == len(SECOND)
    assert list_files([]) == []
    with refused("no file"):
        list_files("")


def test_saved_states_are_told_by_their_content(days):
    fastroc.Accumulator().update([0, 1], [0, 1]).save(days / "state.parquet")
    assert [fastroc.is_saved_state(file) for file in list_files([days, "-"])] == [False, False, True, False]


def test_identity(days):
    def identities(*paths):
        return [file.identity for file in list_files(paths)]

    (days.parent / "link").symlink_to(days)
    first, second = identities(days)
    assert first != second and int(first, 16)
    assert identities("link") == identities(days.as_uri()) == identities("d/*/*") == [first, second]
    os.utime(days / "day=1/a.parquet", (1, 1))
    assert identities(days)[0] != first
    assert identities("-", "-") == [""]


@pytest.mark.parametrize(("name", "other"), [("run#2", "run"), ("run[1]", "run1"), ("a%3Ab", "a:b"), ("é 東", "e")])
def test_names_that_look_like_syntax(tmp_path, name, other):
    write(tmp_path / name / "a.parquet")
    write(tmp_path / other / "a.parquet", STALE)
    written = f"file://{tmp_path}/{name.replace('%', '%25')}"
    for data in tmp_path / name / "*.parquet", (tmp_path / name).as_uri(), written, f"{written}/*":
        assert figures(data) == WHOLE


@pytest.mark.parametrize("mark", ["_delta_log/0.json", "metadata/00001-ab-12.metadata.json", ".hoodie/x"])
def test_a_table_is_found_above_every_file(tmp_path, mark):
    file = write(tmp_path / "t/2027/01/a.parquet")
    write(tmp_path / "t" / mark)
    (tmp_path / "links").mkdir()
    (tmp_path / "links/a.parquet").symlink_to(file)
    (tmp_path / "month").symlink_to(file.parent)
    dataset = ds.dataset(tmp_path / "t/2027")
    for data in (
        file,
        file.parent,
        file.parent / "*",
        tmp_path / "links",
        tmp_path / "month",
        dataset,
        dataset.scanner(),
    ):
        with refused("superseded", "export", "reader"):
            figures(data)
    assembled = ds.FileSystemDataset(list(dataset.get_fragments()), dataset.schema, dataset.format, dataset.filesystem)
    assert figures(assembled) == figures(shutil.copy(file, tmp_path)) == WHOLE


def test_what_only_resembles_a_table_is_read(tmp_path):
    write(tmp_path / "metadata/model.metadata.json")
    assert figures(write(tmp_path / "data/a.parquet")) == WHOLE
    (tmp_path / "_delta_log").mkdir()
    (tmp_path / "export.csv").write_text("y,s\n0,1\n1,2\n")
    assert figures(tmp_path / "export.csv") == (2, 1)


def ways(folder):
    """A folder as itself, as a glob, as a shell expands it, and as a dataset."""
    return (
        folder,
        folder / "**/*.parquet",
        sorted(folder.rglob("*.parquet")),
        sorted(folder.iterdir()),
        ds.dataset(folder),
    )


@pytest.fixture
def job(tmp_path):
    """Transaction 1 was overwritten by 2, 3 failed, 4 was cancelled, and the markers of 5 were cleaned away."""
    folder = tmp_path / "job/day=1"
    for name in "0-tid-1", "1-tid-2", "0-tid-3", "0-tid-4":
        write(folder / f"part-{name}-c000.parquet", STALE)
    write(folder / "old.parquet", STALE)
    write(folder / "part-0-tid-2-c000.parquet", FIRST)
    write(folder / "part-0-tid-5-c000.parquet", SECOND)
    for name in "_started_1", "_started_2", "_started_3", "_started_4", "_committed_4", "_SUCCESS":
        (folder / name).touch()
    for name, added, removed in (
        ("1", ["part-0-tid-1-c000.parquet"], []),
        ("2", ["part-0-tid-2-c000.parquet"], ["part-0-tid-1-c000.parquet", "old.parquet"]),
        ("vacuum6", [], ["_started_5"]),
    ):
        (folder / f"_committed_{name}").write_text(json.dumps({"added": added, "removed": removed}))
    return folder


def test_only_committed_files_are_read(job):
    for data in *ways(job), *ways(job.parent):
        assert figures(data) == WHOLE
    with refused("never committed"):
        figures(job / "old.parquet")
    with refused("scanner", "pass the dataset"):
        figures(ds.dataset(job).scanner())


@pytest.mark.parametrize("text", ["{", "[]", '{"added": 1}'])
def test_a_commit_that_cannot_be_read(job, text):
    (job / "_committed_2").write_text(text)
    with refused("_committed_2", "cannot be read"):
        figures(job)


@pytest.fixture
def sink(tmp_path):
    """The output of a streaming query, moved from where it was written."""
    folder = tmp_path / "sink"
    for name, table in ("t=1%3A2/a", FIRST), ("t=3/b", SECOND), ("t=3/a", STALE), ("t=3/deleted", STALE):
        write(folder / f"{name}.parquet", table)
    (folder / "_spark_metadata").mkdir()
    for name, entries in {
        "8": [("t=3/a", "add")],
        "9.compact": [("t=1%253A2/a", "add"), ("t=3/deleted", "add")],
        "10": [("t=3/b", "add"), ("t=3/deleted", "delete")],
        "11": [],
        ".12.tmp": [("t=3/a", "add")],
    }.items():
        lines = [json.dumps({"path": f"s3a://old/out/{path}.parquet", "action": action}) for path, action in entries]
        (folder / "_spark_metadata" / name).write_text("\n".join(["v1", *lines]))
    return folder


def test_only_the_files_of_a_streaming_log_are_read(sink):
    for data in ways(sink):
        assert figures(data) == WHOLE
    (sink.parent / "link").symlink_to(sink / "t=3")
    assert figures(sink.parent / "link")[0] == len(SECOND)


@pytest.mark.parametrize("text", [None, "", "v2\n", 'v1\n{"path":'])
def test_a_streaming_log_that_cannot_be_read(sink, text):
    (sink / "_spark_metadata/10").unlink()
    if text is not None:
        (sink / "_spark_metadata/10").write_text(text)
    with refused("_spark_metadata", "cannot be read"):
        figures(sink)


def test_a_shell_may_expand_to_the_attempts_of_a_job(tmp_path):
    write(tmp_path / "a.parquet")
    write(tmp_path / "_temporary/0/task_1/a.parquet", STALE)
    assert figures(sorted(tmp_path.iterdir())) == WHOLE


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("s3://key:se/cret@bucket/day=1/part-?.parquet?token=x", "s3://bucket/day=1/part-?.parquet"),
        ("s3://key:a@b/c@bucket/one file?token=a/b@c&endpoint_override=http://h", "s3://bucket/one file"),
        ("s3://key:se?cr=et@bucket/a", "s3://..."),
        ("gs://token@bucket/me@example.org/run#2", "gs://bucket/me@example.org/run#2"),
        ("https://host/a.csv?secret#more", "https://host/a.csv"),
        ("abfs://box@account.dfs.core.windows.net/a?sv=1&sig=x", "abfs://box@account.dfs.core.windows.net/a"),
        ("no route to tcp://[::1]:8786 or tls://me:secret@host:1", "no route to tcp://[::1]:8786 or tls://host:1"),
        ("cannot parse 's3://key:secret@bucket'", "cannot parse 's3://bucket'"),
        (PurePosixPath("s3://key:secret@bucket/a?token=x"), "s3:/bucket/a"),
        ("/data/me@home/a?b=c.csv", "/data/me@home/a?b=c.csv"),
        ("file:///data/a.csv", "file:///data/a.csv"),
        ("file:///my data/a.csv", "file:///my data/a.csv"),
        ("file:///données=1/a.csv", "file:///données=1/a.csv"),
    ],
)
def test_only_the_harmless_parts_of_a_uri_are_shown(text, shown):
    from fastroc._base.uris import scrubbed

    assert scrubbed(text) == shown


@pytest.mark.parametrize("uri", ["nonesuch://b/a.csv?session_token=secret", "nonesuch://key:a/secret@b/a.csv"])
def test_no_message_shows_a_secret(uri):
    from fastroc._cli.reading import check_output

    accumulator = fastroc.Accumulator().update([0, 1], [0, 1])
    for call in figures, accumulator.save, accumulator.load, lambda path: check_output(path, [], [".html"]):
        with refused("nonesuch://b/a.csv") as error:
            call(uri)
        assert "secret" not in str(error.value)


def test_listed_files_count_once_and_are_paths(tmp_path):
    path = write(tmp_path / "logs" / "a.parquet")
    os.link(path, tmp_path / "b.parquet")
    [file] = fastroc.list_files(path.parent)
    for data in file, [file, file], [file, path], [file, *fastroc.list_files(tmp_path / "b.parquet")]:
        assert figures(data)[0] == len(TABLE)
    assert os.path.samefile(file, path)

    fastroc.Accumulator().update("y", "s", data=[file, file]).save(tmp_path / "day.state")
    [state] = fastroc.list_files(tmp_path / "day.state")
    assert [fastroc.is_saved_state(each) for each in (state, tmp_path / "day.state", path)] == [True, True, False]
    assert fastroc.Accumulator.load(state).result().rows == len(TABLE)
    with refused("a path or a list of paths"):
        fastroc.list_files(None)
