"""Every container gives the same answer, and bad input one clear error."""

import copy
import gc
import io
import pickle
import sys
import types
import weakref
from datetime import UTC, date, datetime
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from helpers import assert_same, refused, run_python, sample, true_auc

import fastroc
from fastroc import InputError
from fastroc._base.memory import parse_size
from fastroc._readers import foreign
from fastroc._readers.queries import is_lazy

Y = np.array([0, 1, 0, 1, 1, 0, 0, 1, 0, 0, 1])
S = np.array([3, 7, 1, 3, 9, 8, 0, 5, 5, 2, 6])
AUC = true_auc(Y, S)


def read_only(values):
    values = values.copy()
    values.flags.writeable = False
    return values


def chunked(values, make=pa.array):
    """An Arrow array in three chunks, of which one is empty."""
    return pa.chunked_array([make(values[:3]), make(values[3:3]), make(values[3:])])


def sliced(values, kind=None):
    """An Arrow array that is a slice of a longer one, with nulls on either side."""
    return pa.array([None] * 3 + values.tolist() + [None], kind)[3:-1]


def in_dictionary(values):
    return pa.array(values).dictionary_encode()


CONTAINERS = {
    "list": np.ndarray.tolist,
    "tuple": lambda v: tuple(v.tolist()),
    "generator": lambda v: (x for x in v.tolist()),
    "list of scalars": list,
    "list of rows": lambda v: v[:, None].tolist(),
    "objects": lambda v: v.astype(object),
    "strided": lambda v: np.repeat(v, 2)[::2],
    "reversed": lambda v: v[::-1].copy()[::-1],
    "read-only": read_only,
    "big-endian": lambda v: v.astype(v.dtype.newbyteorder(">")),
    "unaligned": lambda v: np.frombuffer(b"x" + v.tobytes(), v.dtype, offset=1),
    "masked": lambda v: np.ma.array(v, mask=False),
    "one column": lambda v: v[:, None],
    "pandas": lambda v: pd.Series(v, index=np.arange(len(v))[::-1]),
    "pandas index": pd.Index,
    "pandas nullable": lambda v: pd.Series(pd.array(v)),
    "pandas array": pd.array,
    "pandas categorical": lambda v: pd.Series(v, dtype="category"),
    "pandas ordered downwards": lambda v: pd.Categorical(v, np.unique(v)[::-1], ordered=True),
    "pandas arrow": lambda v: pd.Series(v, dtype=pd.ArrowDtype(pa.array(v).type)),
    "pandas sparse": lambda v: pd.Series(pd.arrays.SparseArray(v)),
    "pandas frame": lambda v: pd.DataFrame({"a": v}),
    "polars": pl.Series,
    "polars chunks": lambda v: pl.concat([pl.Series(v[:4]), pl.Series(v[4:])], rechunk=False),
    "polars frame": lambda v: pl.DataFrame({"a": v}),
    "arrow": pa.array,
    "arrow sliced": sliced,
    "arrow chunks": chunked,
    "arrow dictionary": in_dictionary,
    "arrow dictionaries": lambda v: chunked(v, in_dictionary),
    "arrow table": lambda v: pa.table({"a": v}),
}


@pytest.mark.parametrize("copies", [1, 500])
@pytest.mark.parametrize("wrap", CONTAINERS.values(), ids=CONTAINERS)
def test_containers(wrap, copies):
    y, s = np.tile(Y, copies), np.tile(S, copies)
    for labels, scores in (y, s / 10), (y == 1, s - 4), (np.where(y, "Yes", "no"), s.astype("f4")):
        assert fastroc.roc_auc(wrap(labels), wrap(scores)) == pytest.approx(AUC, abs=1e-15)
    assert fastroc.roc_auc(y, s, weight=wrap(s + 0.5)) == pytest.approx(true_auc(y, s, s + 0.5))
    for keys in s % 2, np.where(s % 2, "odd", "even"):
        groups = fastroc.evaluate(y, s, by={"key": wrap(keys)})
        assert {key: group.auc for key, group in groups.items()} == pytest.approx(
            {key: true_auc(y[keys == key], s[keys == key]) for key in set(keys.tolist())}
        )


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "g", ">f2", ">u8"])
def test_number_types(dtype):
    assert fastroc.roc_auc(Y, S.astype(dtype)) == AUC
    assert fastroc.roc_auc(Y, S, weight=np.ones(len(Y), dtype)) == pytest.approx(AUC)
    if dtype != "g":
        assert fastroc.roc_auc(Y.astype(dtype), S) == AUC


@pytest.mark.parametrize(
    "pair",
    [
        [2**63 - 2, 2**63 - 1],
        [2**64 - 2, 2**64 - 1],
        [-(2**63), 1 - 2**63],
        [Decimal("0.123456789012345677"), Decimal("0.123456789012345678")],
        pa.array([Decimal("0.123456789012345677"), Decimal("0.123456789012345678")], pa.decimal128(38, 18)),
        pa.array([Decimal("-2.50"), Decimal("-2.49")], pa.decimal256(50, 2)),
        pa.array([Decimal("1.25"), Decimal("1.26")], pa.decimal32(5, 2)),
        pa.array([Decimal("0.25"), Decimal("0.75")], pa.decimal128(38, 30)),
        pd.array([2**62, 2**62 + 1], "Int64"),
        pl.Series([Decimal("0.10"), Decimal("0.11")]),
    ],
)
def test_close_scores_keep_their_order(pair):
    assert fastroc.roc_auc([0, 1], pair) == 1


@pytest.mark.parametrize(
    "scores",
    [[2**64, 2**64 + 1], [-1, 2**63 + 1], [0.5, 2**53 + 1], [Decimal(1), Decimal("1.00000000000000000000001")]],
)
def test_scores_beyond_64_bits_are_refused(scores):
    with refused("score", "64 bits"):
        fastroc.roc_auc([0, 1], scores)


@pytest.mark.parametrize("wrap", [pa.table, pl.DataFrame])
def test_a_frame_of_one_column_keeps_its_type(wrap):
    assert fastroc.roc_auc([0, 1, 0], wrap({"a": [2**60, 2**60 + 1, None]}), missing="drop") == 1


def test_torch():
    torch = pytest.importorskip("torch")
    labels = torch.tensor(Y)
    for dtype in torch.bfloat16, torch.float16, torch.float32, torch.float64:
        scores = torch.tensor(S / 10, dtype=dtype, requires_grad=True)
        for given in scores, scores[:, None], torch.stack([scores, scores], 1)[:, 1], list(scores):
            assert fastroc.roc_auc(labels, given) == AUC
        assert fastroc.evaluate(labels.bool(), scores).at(0.7).tp == 2
    assert list(fastroc.evaluate(labels, scores, by=labels * 0 + 4, positive=torch.tensor(1))) == [4]


TABLE = pa.table({"other": [[{"a": 1}]] * len(Y), "y": Y, "s": S / 10, "^s.*$": -S})
SOURCES = {
    "dict": TABLE.to_pydict,
    "records": lambda: np.rec.fromarrays([Y, S], names="y,s"),
    "table": lambda: TABLE,
    "batch": lambda: TABLE.to_batches()[0],
    "batches": lambda: TABLE.to_batches(3),
    "reader": lambda: TABLE.to_reader(3),
    "dataset": lambda: ds.dataset(TABLE),
    "scanner": lambda: ds.dataset(TABLE).scanner(batch_size=3),
    "capsule": lambda: type("Stream", (), {"__arrow_c_stream__": staticmethod(TABLE.__arrow_c_stream__)})(),
    "pandas": lambda: TABLE.to_pandas().assign(unconvertible=object()),
    "pandas chunks": lambda: (batch.to_pandas() for batch in TABLE.to_batches(4)),
    "polars": lambda: pl.from_arrow(TABLE),
    "lazy": lambda: pl.from_arrow(TABLE).lazy().with_columns(fails=pl.col("s").cast(str).str.to_date("%Y")),
    "duckdb": lambda: duckdb.connect().from_arrow(TABLE).project("y, s::decimal(4, 2) as s, error('unused') as e"),
}


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
def test_sources(make):
    assert fastroc.roc_auc("y", "s", data=make()) == AUC
    with refused("no column 'ss'", "'y'"):
        fastroc.roc_auc("y", "ss", data=make())


def test_objects_are_known_by_their_classes_and_not_by_names():
    subclass = type("Predictions", (pd.DataFrame,), {})
    namesake = type("DataFrame", (), {"__module__": "pandas"})
    assert foreign.library(subclass()) == "pandas"
    assert foreign.library(namesake()) == foreign.library(Y) == ""
    examples = {
        foreign.is_data_frame: [subclass(), pl.DataFrame()],
        foreign.is_multi_index: [pd.MultiIndex.from_arrays([Y, S])],
        foreign.is_arrow_table: [TABLE, TABLE.to_batches()[0]],
        foreign.is_arrow_dataset: [ds.dataset(TABLE)],
        None: [namesake(), pd.Index(Y), pl.Series(Y), pl.LazyFrame(), ds.dataset(TABLE).scanner(), TABLE.to_reader()],
    }
    for expected, values in examples.items():
        for value in values:
            assert {test for test in examples if test and test(value)} == {expected} - {None}


def test_a_library_may_be_imported_after_the_first_call(monkeypatch):
    assert not is_lazy(Y)
    daft = types.SimpleNamespace(DataFrame=type("DataFrame", (), {}))
    monkeypatch.setitem(sys.modules, "daft", daft)
    with refused("lazy DataFrame"):
        fastroc.roc_auc(Y, daft.DataFrame())


@pytest.mark.slow
def test_a_dataset_is_known_in_a_process_that_only_unpickled_it(tmp_path):
    ds.write_dataset(TABLE, tmp_path / "data", format="parquet")
    (tmp_path / "pickle").write_bytes(pickle.dumps(ds.dataset(tmp_path / "data")))
    code = """
        import pathlib, pickle, sys
        from fastroc._readers.foreign import is_arrow_dataset
        print(is_arrow_dataset(pickle.loads(pathlib.Path(sys.argv[1]).read_bytes())))
    """
    assert run_python(code, tmp_path / "pickle") == "True"


def test_spellings_of_sizes():
    sizes = {"100b": 100, "100 B": 100, "2KB": 2000, "2 kib": 2048, "2Gi": 2**31, "2GIB": 2**31, " .5gb ": 5 * 10**8}
    assert {text: parse_size(text) for text in sizes} == sizes
    for text in "2 gorillas", "2Gbit", "1,5GB", "2 GB free", "b", "nan", "inf", "1e999":
        with refused("memory_limit"):
            parse_size(text)


def test_a_name_is_not_a_pattern():
    for data in pl.from_arrow(TABLE), pl.from_arrow(TABLE).lazy():
        assert fastroc.roc_auc("y", "^s.*$", data=data, direction="lower") == AUC


def test_a_reader_that_was_read_is_an_error():
    reader = TABLE.to_reader()
    fastroc.roc_auc("y", "s", data=reader)
    with refused("no rows", "reader"):
        fastroc.roc_auc("y", "s", data=reader)


def test_a_missing_value_is_placed_across_batches():
    table = pa.table({"y": Y, "s": [*S[:7].tolist(), None, *S[8:].tolist()]})
    with refused("'s'", "index 7"):
        fastroc.roc_auc("y", "s", data=table.to_batches(3))


ROWS = np.column_stack([-S, S]) / 10


@pytest.mark.parametrize(
    "data",
    [
        {"y": Y, "p": ROWS},
        {"y": Y, "p": ROWS.tolist()},
        pd.DataFrame({"y": Y, "p": list(ROWS)}),
        pl.DataFrame({"y": Y, "p": ROWS}),
        pl.DataFrame({"y": Y, "p": ROWS.tolist()}).lazy(),
        pa.table({"y": Y, "p": sliced(ROWS, pa.list_(pa.float32(), 2))}),
        pa.table({"y": Y, "p": sliced(ROWS, pa.large_list(pa.float64()))}),
        pa.table({"y": Y, "p": chunked(ROWS.tolist(), lambda v: pa.array(v, pa.list_(pa.float64())))}),
    ],
)
def test_elements_of_lists(data):
    assert fastroc.roc_auc("y", "p[1]", data=data) == AUC
    assert fastroc.evaluate_classes("y", "p", data=data)[1].auc == AUC
    with refused("'p[2]'", "element 2"):
        fastroc.roc_auc("y", "p[2]", data=data)
    with refused("'p'", "one column"):
        fastroc.roc_auc("y", "p", data=data)


def test_an_element_of_a_list_of_text_is_not_a_missing_value():
    with refused("'p[1]'", "numbers"):
        fastroc.roc_auc("y", "p[1]", data=pa.table({"y": [0, 1], "p": [["0.9", "0.1"], ["0.2", "0.8"]]}))


@pytest.mark.parametrize(
    ("no", "yes", "positive"),
    [
        (-1, 1, None),
        (0.0, 1.0, None),
        ("FALSE", "True", None),
        ("No", "YES", None),
        (b"no", b"yes", None),
        (b"dog", b"cat", b"cat"),
        (1, 0, 0),
        (True, False, False),
        ("yes", "no", "no"),
        (1, 2, 2),
        (1, 2, np.int8(2)),
        ("1", "2", "2"),
        ("cat", "Cat", "Cat"),
        ("{a}", "{b}", "{b}"),
        ("", "x", "x"),
        (2**53, 2**53 + 1, 2**53 + 1),
        (Decimal("0.0"), Decimal("1.0"), None),
    ],
)
def test_labels(no, yes, positive):
    labels = [yes if label else no for label in Y]
    for wrap in list, np.array, pa.array, pd.Series:
        assert fastroc.roc_auc(wrap(labels), S, positive=positive) == AUC


@pytest.mark.parametrize("copies", [1, 500])
@pytest.mark.parametrize(
    "wrap",
    [
        lambda v: sliced(v, pa.string_view()),
        lambda v: sliced(v, pa.large_string()),
        lambda v: sliced(v.astype("S"), pa.binary(3)),
        lambda v: v.astype(np.dtypes.StringDType()),
        lambda v: pl.Series(v, dtype=pl.Categorical),
        lambda v: pl.Series(v, dtype=pl.Enum(["unused", "dog", "cat"])),
        lambda v: pd.Categorical(v, ["unused", "dog", "cat"]),
    ],
)
def test_text_layouts(wrap, copies):
    texts = wrap(np.tile(np.where(Y, "cat", "dog"), copies))
    scores = np.tile(S, copies).astype(float)
    scores[: len(Y)] = np.nan if copies > 1 else S
    assert fastroc.roc_auc(texts, scores, positive="cat", missing="drop") == pytest.approx(AUC)
    assert list(fastroc.evaluate(np.tile(Y, copies), scores, by=texts, missing="drop")) == ["cat", "dog"]


@pytest.mark.parametrize(
    ("labels", "scores", "options", "words"),
    [
        (["cat", "dog"], [1, 2], {}, ["'cat'", "'dog'", "positive="]),
        ([1, 2], [1, 2], {}, ["1, 2", "positive="]),
        ([-1, 0], [1, 2], {}, ["positive="]),
        ([0, 1], [1, 2], {"positive": 2}, ["positive=2", "0, 1"]),
        (["cat", "dog"], [1, 2], {"positive": "Cat"}, ["'Cat'", "'cat'"]),
        ([0, 1, 0, 2], [1, 2, 3, 4], {}, ["third label", "2", "index 3"]),
        ([0, 1, -1], [1, 2, 3], {"positive": 1}, ["third label"]),
        ([0, 1, 1], [1, 2], {}, ["3 rows", "has 2"]),
        ([], [], {}, ["no rows"]),
        (np.array([]), np.array([]), {}, ["no rows"]),
        (pa.chunked_array([], pa.string()), pa.chunked_array([], pa.float32()), {}, ["no rows"]),
        ([0, 1], [None, None], {"missing": "drop"}, ["no rows", "dropped"]),
        ([0, 1], [[0.9, 0.1], [0.2, 0.8]], {}, ["score", "one column"]),
        ([0, 1], np.zeros((2, 2, 2)), {}, ["score", "(2, 2, 2)"]),
        ([0, 1], np.zeros((2, 0)), {}, ["score"]),
        ([0, 1], [[0.9], [0.2, 0.8]], {}, ["score"]),
        ([0, 1], ["0.1", "0.2"], {}, ["score", "numbers", "'0.1'"]),
        ([0, 1], [0.1, "high"], {}, ["score", "'high'", "index 1"]),
        ([0, 1], [1j, 2j], {}, ["score", "numbers"]),
        ([0, 1], np.array([1, 2], "M8[D]"), {}, ["score", "numbers"]),
        ([0, 1], pa.array([{"a": 1}, {"a": 2}]), {}, ["score"]),
        ([0, 1], {0.1, 0.2}, {}, ["score"]),
        ([0, 1], None, {}, ["score"]),
        ("y", "s", {}, ["data="]),
        ([0, 1], "s", {"data": TABLE}, ["label", "name"]),
        ("y", "s", {"data": 3}, ["data="]),
        ("y", "s", {"data": io.StringIO("y,s\n0,1\n")}, ["data=", "path"]),
        ("y", "s", {"data": TABLE.append_column("s", [S])}, ["more than one", "'s'"]),
        ("y", "s[0]", {"data": TABLE}, ["'s[0]'"]),
        ([0, 1], [1, 2], {"weight": [1, -1]}, ["weight", "index 1", "negative"]),
        ([0, 1], [1, 2], {"weight": [np.inf, 1]}, ["weight", "index 0", "finite"]),
        ([0, 1], [1, 2], {"weight": [0, 0]}, ["weight", "zero"]),
        ([0, 1], [1, 2], {"weight": 2}, ["weight"]),
        ([0, 1], [1, 2], {"weight": [1, 1.5], "weight_kind": "frequency"}, ["1.5", "whole"]),
        ([0, 1], [1, 2], {"by": [0.5, 1.5]}, ["group key"]),
        ([0, 1], [1, 2], {"by": [1, "1"]}, ["group key"]),
        ([0, 1], [1, 2], {"by": [1, 2, 3]}, ["2 rows", "has 3"]),
        ([0, 1], [1, 2], {"direction": "up"}, ["direction", "'lower'"]),
        ([0, 1], [1, 2], {"missing": True}, ["missing", "'drop'"]),
        ([0, 1], [1, 2], {"threads": 0}, ["threads"]),
        ([0, 1], [1, 2], {"positive": [1]}, ["one label"]),
        ([0, 1], [1, 2], {"memory_limit": "lots"}, ["memory_limit", "2GB"]),
        ([0, 1], [1, 2], {"spill_dir": "no/such/folder"}, ["spill_dir"]),
    ],
)
def test_refusals(labels, scores, options, words):
    with refused(*words):
        fastroc.evaluate(labels, scores, **options)


GAPS = {
    "None": lambda v: [*v[:2], None, *v[3:]],
    "NaN": lambda v: np.array([*v[:2], np.nan, *v[3:]]),
    "float16": lambda v: np.array([*v[:2], np.nan, *v[3:]], "f2"),
    "Decimal": lambda v: [*map(Decimal, v[:2]), Decimal("NaN"), *map(Decimal, v[3:])],
    "masked": lambda v: np.ma.array([*v[:2], -99, *v[3:]], mask=np.arange(len(v)) == 2),
    "NA": lambda v: pd.Series([*v[:2], pd.NA, *v[3:]]),
    "nullable": lambda v: pd.array([*v[:2], None, *v[3:]], "Int8"),
    "categorical": lambda v: pd.Categorical([*v[:2], None, *v[3:]]),
    "polars": lambda v: pl.Series([*v[:2], None, *v[3:]]),
    "arrow": lambda v: sliced(np.array([*v[:2], None, *v[3:]])),
    "null in dictionary": lambda v: pa.array([*v[:2], None, *v[3:]]).dictionary_encode(null_encoding="encode"),
}


@pytest.mark.parametrize("gap", GAPS.values(), ids=GAPS)
def test_missing_values(gap):
    given = {"label": Y.tolist(), "score": S.tolist(), "weight": (S + 1).tolist()}
    for role, values in given.items():
        with refused(role, "index 2", "missing='drop'"):
            fastroc.evaluate(**given | {role: gap(values)})
        result = fastroc.evaluate(**given | {role: gap(values)}, missing="drop")
        assert (result.rows, result.dropped) == (len(Y) - 1, 1)
        assert result.auc == pytest.approx(true_auc(*(np.delete(column, 2) for column in given.values())))
    groups = fastroc.evaluate(Y, S, by=gap([7] * len(Y)))
    assert {key: group.rows for key, group in groups.items()} == {7: len(Y) - 1, None: 1}


@pytest.mark.parametrize("wrap", [list, pd.Series, pl.Series, pa.array, in_dictionary])
@pytest.mark.parametrize(
    "keys",
    [
        [-(2**53), 0],
        [False, True],
        ["", "é\0"],
        ["007", "7"],
        [date(1969, 12, 31), date(2024, 2, 29)],
        [datetime(2024, 1, 1), datetime(2024, 1, 1, 0, 0, 0, 1)],
        [datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 1, 2, tzinfo=UTC)],
    ],
    ids=str,
)
def test_group_keys_come_back_as_they_went_in(keys, wrap):
    groups = fastroc.evaluate([0, 1] * 3, [1, 2, 2, 1, 1, 1], by=wrap([keys[1]] * 2 + [keys[0]] * 2 + [None] * 2))
    assert list(groups) == [*keys, None]
    assert [groups[key].auc for key in groups] == [0, 1, 0.5]


CHANGING_KEYS = {
    "int8 then uint64": [np.array([1], "i1"), np.array([2**64 - 1], "u8")],
    "uint64 then int8": [np.array([2**64 - 1], "u8"), np.array([1], "i1")],
    "null then text": [pa.nulls(1), pa.array(["a"])],
    "float then integer": [np.array([1.0]), np.array([2])],
    "a nanosecond apart": [np.array([1000], "M8[ns]"), np.array([1001], "M8[ns]")],
    "seconds then milliseconds": [np.array([1], "M8[s]"), np.array([1], "M8[ms]")],
}


@pytest.mark.parametrize("batches", CHANGING_KEYS.values(), ids=CHANGING_KEYS)
def test_key_types_may_differ_between_batches(batches):
    accumulator = fastroc.Accumulator()
    for keys in batches:
        accumulator.update([0], [1], by=keys).update([1], [2], by=keys)
    assert accumulator.result().to_arrow()["auc"].to_pylist() == [1, 1]


@pytest.mark.parametrize(
    "keys",
    [pd.Series(pd.period_range("2024-01", periods=2, freq="M")).repeat(2), pd.cut(pd.Series([1, 1, 9, 9]), [0, 5, 10])],
    ids=["periods", "intervals"],
)
def test_pandas_periods_and_intervals_are_recognisable_keys(keys):
    assert [str(key) for key in fastroc.evaluate([0, 1] * 2, [1, 2] * 2, by=keys)] == list(map(str, keys.unique()))


@pytest.mark.parametrize("dtype", ["u1", "bool", "U1", "M8[D]", "M8[s]", "M8[ns]"])
def test_numpy_keys_find_their_groups(dtype):
    keys = np.array([0, 0, 1, 1]).astype(dtype)
    groups = fastroc.evaluate([0, 1, 1, 0], [1, 2, 1, 2], by=keys)
    assert [groups[key].auc for key in np.unique(keys)] == [1, 0]


def test_several_key_columns():
    keys = {"a": ["x", "x", None, None], "b": [1, 1, 2, 2]}
    for by in keys, [*keys.values()], pd.DataFrame(keys), pa.table(keys), pd.MultiIndex.from_frame(pd.DataFrame(keys)):
        assert {k: g.auc for k, g in fastroc.evaluate([0, 1, 1, 0], [1, 2, 1, 2], by=by).items()} == {
            ("x", 1): 1,
            (None, 2): 0,
        }


@pytest.mark.slow
@pytest.mark.parametrize("rows", [100, 300_000])
@pytest.mark.parametrize("options", [{}, {"weight": "w", "by": "g"}], ids=["no options", "weights and groups"])
def test_inputs_are_neither_changed_nor_kept(rows, options):
    data = sample(rows)
    before = copy.deepcopy(data)
    result = fastroc.evaluate("y", "s", data=data, **options)
    named = fastroc.Accumulator(**options).update("y", "s", data=data)
    direct = fastroc.Accumulator().update(data["y"], data["s"], **{key: data[name] for key, name in options.items()})
    np.testing.assert_equal(data, before)
    alive = [weakref.ref(column) for column in data.values()]
    for column in data.values():
        column[:] = 0
    del data, column
    gc.collect()
    assert [reference() for reference in alive] == [None] * 4
    for found in result, named.result(), direct.result():
        assert_same(found, fastroc.evaluate("y", "s", data=before, **options))


def test_a_stream_may_reuse_its_buffers():
    data = sample(1000)

    def stream():
        buffers = {name: np.empty(100, column.dtype) for name, column in data.items()}
        for start in range(0, 1000, 100):
            for name, buffer in buffers.items():
                buffer[:] = data[name][start : start + 100]
            yield pa.record_batch(buffers)

    expected = pytest.approx(true_auc(data["y"], data["s"], data["w"]))
    assert fastroc.roc_auc("y", "s", data=stream(), weight="w") == expected
    assert fastroc.compare("y", ["s"], data=stream(), weight="w", weight_kind="sampling")["s"].estimate == expected


@pytest.mark.parametrize(
    "bad", [{"y": [2]}, {"s": [np.nan]}, {"s": [2**53 + 1]}, {"g": ["text"]}, {"w": [-1]}], ids=str
)
def test_a_failed_update_changes_nothing(bad):
    first = sample(5000)
    more = sample(9000, 1, "float64", groups=9)
    accumulator = fastroc.Accumulator(weight="w", by="g", memory_limit="50kB").update("y", "s", data=first)
    with pytest.raises(InputError):
        accumulator.update("y", "s", data=[more, {"y": [1], "s": [0.5], "w": [1], "g": [1]} | bad])
    assert_same(accumulator.result(), fastroc.evaluate("y", "s", data=first, weight="w", by="g"))


def test_no_library_is_imported_that_the_caller_has_not(tmp_path):
    pl.DataFrame({"y": Y, "s": S / 10, "g": np.where(S % 2, "a", "b")}).write_parquet(tmp_path / "a.parquet")
    pl.read_parquet(tmp_path / "a.parquet").write_csv(tmp_path / "a.csv")
    code = """
        import sys
        def show(step):
            heavy = "numba pyarrow pandas polars duckdb torch dask sklearn matplotlib rich".split()
            print(step, *(name for name in heavy if name in sys.modules))
        import fastroc
        show("import")
        fastroc.evaluate(["no", "yes"], [1, 2], weight=[1, 2]).curve()
        show("lists")
        for name in "a.parquet", "a.csv":
            fastroc.evaluate("y", "s", data=f"{sys.argv[1]}/{name}", by="g").to_arrow()
        fastroc.Accumulator().update([0, 1], [1, 2], by=["a", "b"]).save(sys.argv[1] + "/state")
        fastroc.Accumulator.load(sys.argv[1] + "/state").result().mean()
        show("files")
    """
    assert run_python(code, tmp_path).splitlines() == ["import", "lists numba", "files numba pyarrow"]
