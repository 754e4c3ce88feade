"""Parquet, Arrow and text files, alone and in folders, and the files that we write."""

import csv
import json
import os
import stat
from contextlib import suppress
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from helpers import assert_same, refused, true_auc
from sample_files import AUC, DATA, FORMATS, TABLE, auc, write

import fastroc
from fastroc._base.atomic import whole_file
from fastroc._present.table_files import write_tables


@pytest.mark.parametrize("name", FORMATS)
def test_formats(tmp_path, name):
    (tmp_path / name).write_bytes(FORMATS[name])
    options = {"weight": "w", "by": "g"}
    assert_same(
        fastroc.evaluate("y", "s", data=tmp_path / name, **options), fastroc.evaluate("y", "s", data=DATA, **options)
    )
    with refused(name, "'ss'", "'y'"):
        auc(tmp_path / name, "ss")


@pytest.mark.parametrize("name", [name for name in FORMATS if name != "a.csv"])
@pytest.mark.parametrize("keep", [0, 3, 10, 5000, -20])
def test_a_cut_file_is_named(tmp_path, name, keep):
    write(tmp_path / "0.parquet")
    (tmp_path / name).write_bytes(FORMATS[name][:keep])
    with refused(name):
        auc(tmp_path)


@pytest.mark.parametrize("first", ["PARTICIPANT", "PAR1", "BZh9", "MZ"])
def test_a_header_is_not_taken_for_a_signature(tmp_path, first):
    (tmp_path / "a.csv").write_text(f"{first},y,s\n1,0,0.1\n2,1,0.2\n")
    assert auc(tmp_path / "a.csv") == 1


def test_a_workbook_is_refused(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(b"PK\x03\x04" + bytes(100))
    with refused("a.xlsx", "CSV"):
        auc(tmp_path / "a.xlsx")


@pytest.fixture
def folder(tmp_path):
    """The table in three files, among writers' bookkeeping."""
    root = tmp_path / "_my [runs]"
    for i, name in enumerate(["a.parquet", "x/b.parquet", "x/y/c.parquet"]):
        write(root / name, TABLE.slice(1000 * i, 1000))
    write(root / "x/empty.parquet", TABLE.slice(0, 0))
    for name in "_SUCCESS", ".a.parquet.crc", "_temporary/0/d.parquet", "x/.e.parquet":
        write(root / name)
    return root


def test_folders_globs_and_lists(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    for data in folder, f"{folder}/", folder.as_uri(), [folder / "a.parquet", str(folder / "x")], "~":
        assert auc(data) == AUC
    monkeypatch.chdir(folder)
    for data in ".", "*", "**", "**/*.parquet", ("?.parquet", "x/[b].parquet", "x/*/*.parquet"):
        assert auc(data) == AUC


def test_paths_may_come_from_an_iterator(tmp_path):
    write(tmp_path / "a.parquet")
    assert auc(tmp_path.glob("*.parquet")) == AUC


@pytest.mark.parametrize("name", ["absent.parquet", "*.absent", "empty"])
def test_a_path_without_files_is_an_error(folder, name):
    (folder / "empty").mkdir()
    with refused(name):
        auc([folder / "a.parquet", folder / name])


@pytest.mark.parametrize("pattern", ["", "*.parquet", "b.parquet"])
def test_a_link_to_a_vanished_file_is_not_skipped(tmp_path, pattern):
    write(tmp_path / "a.parquet")
    (tmp_path / "b.parquet").symlink_to(tmp_path / "gone")
    with refused("b.parquet"):
        auc(tmp_path / pattern)


def test_a_file_that_vanishes_after_the_listing(folder, monkeypatch):
    from fastroc._readers import paths

    def list_and_remove(given, list_files=paths.list_files):
        files = list_files(given)
        (folder / "x/b.parquet").unlink()
        return files

    monkeypatch.setattr(paths, "list_files", list_and_remove)
    with refused("b.parquet"):
        auc(folder)


def test_an_unreadable_file(folder):
    assert auc(folder) == AUC
    (folder / "a.parquet").chmod(0)
    if os.access(folder / "a.parquet", os.R_OK):  # Root reads anything but a loop.
        (folder / "a.parquet").unlink()
        (folder / "a.parquet").symlink_to("a.parquet")
    with refused("a.parquet"):
        auc(folder)


@pytest.mark.parametrize("source", [str, ds.dataset])
def test_a_column_that_one_file_lacks_is_not_missing_values(tmp_path, source):
    write(tmp_path / "a.parquet")
    write(tmp_path / "b.parquet", TABLE.drop_columns("s"))
    with refused("b.parquet", "'s'"):
        auc(source(tmp_path), missing="drop")


@pytest.mark.parametrize("source", [str, ds.dataset])
def test_page_checksums_are_verified(tmp_path, source):
    path = write(tmp_path / "a.parquet", compression="none", use_dictionary=False, write_page_checksum=True)
    assert auc(source(path)) == AUC
    path.write_bytes(path.read_bytes().replace(DATA["s"][1500].tobytes(), np.float64(9).tobytes()))
    with refused("checksum"):
        auc(source(path))


def test_errors_name_the_file_the_column_and_the_row(tmp_path):
    write(tmp_path / "a.parquet", {"y": [0, 1, 1], "s": [1, 2, 3]})
    write(tmp_path / "b.parquet", {"y": [0, 1, 0, 1], "s": [1, 2, 3, None]}, row_group_size=2)
    with refused("'s'", "row 4 of", "b.parquet"):
        auc(tmp_path)
    write(tmp_path / "b.parquet", {"y": [0, 2], "s": [1, 2]})
    with refused("'y'", "third label", "row 2 of", "b.parquet"):
        auc(tmp_path, threads=1)


@pytest.mark.parametrize(
    "column",
    [{"s": pa.array([1, 2]).cast("float64").cast(pa.decimal128(5, 2))}, {"g": ["a", "b"]}],
    ids=["score", "key"],
)
def test_types_that_clash_name_the_file_and_the_column(tmp_path, column):
    write(tmp_path / "a.parquet")
    write(tmp_path / "b.parquet", TABLE.slice(0, 2).to_pydict() | column)
    with refused("b.parquet", repr(*column), "cast"):
        fastroc.evaluate("y", "s", data=tmp_path, by="g", threads=1)


@pytest.mark.parametrize("source", [str, ds.dataset, lambda path: ds.dataset(path).filter(ds.field("y") >= 0)])
@pytest.mark.parametrize("narrow", ["float16", "float32", "int8"])
@pytest.mark.parametrize("name", ["a.parquet", "z.parquet"])
def test_mixed_widths_are_widened(tmp_path, source, narrow, name):
    write(tmp_path / name, {"y": [0], "s": np.array([1], narrow)})
    write(tmp_path / "m.parquet", {"y": [1], "s": [1 + 1e-12]})
    assert auc(source(tmp_path)) == 1


@pytest.mark.parametrize(
    ("narrow", "wide", "score", "source"),
    [
        (pa.array([[1]], pa.list_(pa.float32())), [[1 + 1e-12]], "s[0]", ds.dataset),
        ([Decimal("1.0")], [1.001], "s", ds.dataset),
        (np.array([1], "f4"), [1 + 1e-12], "s", lambda path: ds.dataset([ds.dataset(path)])),
    ],
    ids=["lists", "decimals", "union"],
)
def test_a_dataset_never_narrows_scores_in_silence(tmp_path, narrow, wide, score, source):
    write(tmp_path / "a.parquet", {"y": [0], "s": narrow})
    write(tmp_path / "b.parquet", {"y": [1], "s": wide})
    with suppress(fastroc.InputError):
        assert auc(source(tmp_path), score) == 1


@pytest.mark.parametrize("encoding", ["PLAIN", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"])
def test_text_in_every_encoding(tmp_path, encoding):
    table = {"y": np.where(DATA["y"], "yes", "no"), "s": DATA["s"]}
    path = write(
        tmp_path / "a.parquet", table, use_dictionary=False, column_encoding={"y": encoding}, row_group_size=700
    )
    assert auc(path) == AUC


def test_a_dataset_keeps_its_filter_and_its_partitions(tmp_path):
    pq.write_to_dataset(TABLE, tmp_path, ["g"])
    dataset = ds.dataset(tmp_path, partitioning="hive")
    kept = (DATA["g"] > 2) & (DATA["w"] > 1)
    groups = fastroc.evaluate("y", "s", data=dataset.filter((ds.field("g") > 2) & (ds.field("w") > 1)), by="g")
    assert (list(groups), groups.overall.auc) == ([3, 4], true_auc(DATA["y"][kept], DATA["s"][kept]))


@pytest.mark.parametrize("form", ["parquet", "csv", "ipc"])
@pytest.mark.parametrize(
    "keys", [[10, -2, 3, 4, None], ["a b", "a/b=c", "_é", "007", None], ["7", "007", "1", "2", "3"]]
)
def test_hive_keys(tmp_path, keys, form):
    table = TABLE.append_column("key", pa.array(keys).take(DATA["g"])).append_column("k2", pa.array(DATA["w"] > 1))
    table = table.set_column(5, "k2", table["k2"].cast("int8"))
    ds.write_dataset(table, tmp_path, format=form, partitioning=["key", "k2"], partitioning_flavor="hive")
    for by in "key", ["k2", "key"]:
        assert_same(fastroc.evaluate("y", "s", data=tmp_path, by=by), fastroc.evaluate("y", "s", data=table, by=by))


def test_the_label_may_be_a_hive_key(tmp_path):
    pq.write_to_dataset(TABLE, tmp_path, ["y"])
    assert auc(tmp_path) == AUC


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow", "a.csv", "a.jsonl.gz"])
def test_a_stored_column_outranks_a_folder_of_its_name(tmp_path, name):
    (tmp_path / "g=all/day=3").mkdir(parents=True)
    (tmp_path / "g=all/day=3" / name).write_bytes(FORMATS[name])
    assert list(fastroc.evaluate("y", "s", data=tmp_path, by=["g", "day"])) == [(g, 3) for g in range(5)]


def test_files_of_other_writers(shared):
    folder = shared / "reference" / "parquet"
    for file in json.loads((folder / "expected.json").read_text())["files"]:
        for case in file["cases"]:
            label = case["label"]
            data = folder / file["file"]
            if not case["label_in_file"]:
                assert label == "row_index % 3 == 0"
                data = pq.read_table(data, columns=[case["score"]])
                data = data.append_column(label, [np.arange(len(data)) % 3 == 0])
            result = fastroc.evaluate(label, case["score"], data=data, positive=case["positive"], missing="drop")
            expected = case["auc"], case["ap"], case["rows_dropped_missing"]
            assert (result.auc, result.average_precision, result.dropped) == pytest.approx(expected, abs=1e-12), case


@pytest.mark.parametrize("name", ["a.csv", "z.csv"])
def test_text_and_parquet_files_of_one_table_go_together(tmp_path, name):
    table = TABLE.set_column(0, "y", pa.array(np.where(DATA["y"], "Fraud", "Fine")))
    write(tmp_path / "m.parquet", table.slice(0, 1000))
    pa.csv.write_csv(table.slice(1000), tmp_path / name)
    options = {"by": "g", "positive": "Fraud", "threads": 1}
    assert_same(fastroc.evaluate("y", "s", data=tmp_path, **options), fastroc.evaluate("y", "s", data=table, **options))


def test_columns_whose_names_look_like_paths_or_elements(tmp_path):
    columns = {"y": [0, 1], "m": [{"s": 2}, {"s": 1}], "m.s": [1, 2], "p": [[0, 2], [0, 1]], "p[1]": [1, 2]}
    path = write(tmp_path / "a.parquet", columns)
    assert (auc(path, "m.s"), auc(path, "p[1]")) == (1, 1)


def test_list_columns(tmp_path):
    lists = [None, [0.5, None], *np.column_stack([-DATA["s"], DATA["s"]]).tolist()]
    table = pa.table({"y": [True, False, *DATA["y"].tolist()], "p": lists})
    write(tmp_path / "a.parquet", table, row_group_size=700)
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, table.to_pylist())))
    for path in tmp_path.iterdir():
        result = fastroc.evaluate("y", "p[1]", data=path, missing="drop")
        assert (result.auc, result.dropped) == (AUC, 2)
        assert fastroc.evaluate_classes("y", "p", data=path, missing="drop").mean() == pytest.approx(AUC)
        with refused("'p[2]'", path.name):
            auc(path, "p[2]")


def test_spark_vectors_dense_and_sparse(tmp_path):
    kind = pa.struct(
        {"type": pa.int8(), "size": pa.int32(), "indices": pa.list_(pa.int32()), "values": pa.list_(pa.float64())}
    )
    vectors = [
        (1, None, None, [0.7, 0.3]),
        (0, 2, [1], [1.0]),
        (0, 2, [0], [1.0]),
        None,
        (0, 2, [0, 1], [0.4, 0.6]),
        (0, 2, [], []),
    ]
    path = write(tmp_path / "a.parquet", {"y": [0, 1, 0, 1, 1, 1], "p": pa.array(vectors, kind)})
    expected = fastroc.evaluate([0, 1, 0, 1, 1], [0.3, 1, 0, 0.6, 0]).curve().to_arrow()
    assert fastroc.evaluate("y", "p[1]", data=path, missing="drop").curve().to_arrow()["tp"] == expected["tp"]
    assert fastroc.evaluate_classes("y", "p", data=path, missing="drop")[1].curve().threshold.tolist() == [
        *(np.inf, 1, 0.6, 0.3, 0)
    ]
    with refused("'p[2]'", "element 2"):
        auc(path, "p[2]", missing="drop")


@pytest.mark.parametrize(
    ("mark", "table"),
    [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg"), (".hoodie/hoodie.properties", "Hudi")],
)
@pytest.mark.parametrize("path", ["", "t", "t/**/*.parquet", "t/{data}day=1", "t/{data}*"])
def test_table_formats_are_refused(tmp_path, mark, table, path):
    data = "data/" if table == "Iceberg" else ""
    write(tmp_path / "t" / data / "day=1/a.parquet")
    write(tmp_path / "t" / mark)
    with refused(table, "reader"):
        auc(tmp_path / path.format(data=data))


def test_a_failed_file_leaves_an_accumulator_as_it_was(folder):
    accumulator = fastroc.Accumulator().update("y", "s", data=folder)
    (folder / "y.parquet").write_bytes(FORMATS["a.parquet"])
    (folder / "z.parquet").write_bytes(FORMATS["a.parquet"][:-9])
    with refused("z.parquet"):
        accumulator.update("y", "s", data=[folder / "y.parquet", folder / "z.parquet"])
    assert (accumulator.result().rows, accumulator.result().auc) == (3000, AUC)
    assert accumulator.update("y", "s", data=folder / "y.parquet").result().rows == 6000


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("error", [fastroc.InputError, KeyboardInterrupt])
def test_output_is_whole_or_not_at_all(tmp_path, name, error):
    def failing():
        yield TABLE
        raise error

    with pytest.raises(error):
        write_tables(failing(), tmp_path / name)
    assert os.listdir(tmp_path) == []
    write_tables([TABLE.slice(0, 5), TABLE.slice(5)], tmp_path / name)
    with pytest.raises(error):
        write_tables(failing(), tmp_path / name)
    assert os.listdir(tmp_path) == [name]
    assert_same(fastroc.evaluate("y", "s", data=tmp_path / name), fastroc.evaluate("y", "s", data=DATA))


def test_output_keeps_a_link_and_the_permissions(tmp_path):
    (tmp_path / "private").touch(0o600)
    (tmp_path / "link").symlink_to("private")
    with whole_file(tmp_path / "link") as draft:
        draft.write_text("new")
    assert (tmp_path / "private").read_text() == "new"
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600


@pytest.mark.parametrize("name", ["absent/out.csv", ""])
def test_output_that_cannot_be_written(tmp_path, name):
    with refused("cannot write", tmp_path / name):
        write_tables([TABLE], tmp_path / name)


def test_text_in_csv_output_is_no_formula_or_control_sequence(tmp_path):
    texts = ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "\t=1", "\x1b[2J", 'a,"b"\nc', "plain"]
    groups = fastroc.evaluate([0, 1] * 9, [-1, -2] * 9, by={"=name": np.repeat(texts, 2)})
    write_tables([groups.to_arrow().append_column("number", [[-1.5] * 9])], tmp_path / "out.csv")
    with open(tmp_path / "out.csv", newline="") as file:
        header, *rows = csv.reader(file)
    assert header[0] == "'=name"
    assert {row[0] for row in rows} == {*(f"'{text}" for text in texts[:6]), "\ufffd[2J", *texts[7:]}
    assert {row[-1] for row in rows} == {"-1.5"}
    write_tables([groups.to_arrow()], tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet")["=name"].to_pylist() == sorted(texts)
