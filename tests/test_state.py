"""Saved states come back as they were, merge exactly, and refuse what does not belong together."""

import copy
import hashlib
import json
import pickle
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from helpers import assert_same, refused, sample

import fastroc
from fastroc import Accumulator, BinnedAccumulator

DATA = sample(5000)


@pytest.fixture
def saved(tmp_path):
    """Saves an accumulator, and gives the path."""

    def save(accumulator):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.state"
        accumulator.save(path)
        return path

    return save


def filled(data=DATA, label="y", score="s", kind=Accumulator, **options):
    return kind(**options).update(label, score, data=data)


@pytest.mark.parametrize(
    "scores",
    [
        DATA["s"],
        DATA["s"].round(1),
        DATA["s"].astype("f2"),
        DATA["s"] / np.float64(3),
        DATA["s"] > 0,
        np.where(DATA["s"] > 2, np.inf, -0.0),
        (DATA["s"] * 100).astype("i8") + 2**62,
        np.abs(DATA["s"] * 100).astype("u8") + 2**63,
        [Decimal(f"{score:.2f}") for score in DATA["s"]],
    ],
)
@pytest.mark.parametrize("options", [{}, {"weight": "w", "by": "g", "direction": "lower", "positive": False}])
def test_round_trip(saved, scores, options):
    accumulator = filled(DATA | {"s": scores}, **options)
    assert_same(Accumulator.load(saved(accumulator)).result(), accumulator.result())


@pytest.mark.parametrize(
    "keys",
    [
        ["b", "", None],
        [-1, 2**62, None],
        [2**64 - 1, 0, 1],
        [True, False, None],
        [None] * 3,
        [date(2024, 1, 1), date(1960, 1, 1), None],
        [datetime(2024, 1, 1, tzinfo=UTC), None, None],
        pa.array([b"\xff", b"a", None]),
    ],
)
def test_group_keys_survive(saved, keys):
    column = keys.take(DATA["g"] % 3) if isinstance(keys, pa.Array) else [keys[g % 3] for g in DATA["g"]]
    for by in "key", ["g", "key"]:
        accumulator = filled(DATA | {"key": column}, by=by)
        loaded = Accumulator.load(saved(accumulator)).result()
        assert loaded.to_arrow().schema == accumulator.result().to_arrow().schema
        assert loaded.to_arrow().to_pylist() == accumulator.result().to_arrow().to_pylist()


@pytest.mark.parametrize("kind", ["sampling", "frequency"])
def test_intervals_survive(saved, kind):
    data = DATA | {"s": DATA["s"].round(1), "w": DATA["w"] * 4}
    loaded = Accumulator.load(saved(filled(data, weight="w", weight_kind=kind))).result()
    direct = fastroc.evaluate("y", "s", data=data, weight="w", weight_kind=kind)
    assert loaded.auc_interval().se == pytest.approx(direct.auc_interval().se, rel=1e-12)
    assert loaded.at(0).interval("recall").low == pytest.approx(direct.at(0).interval("recall").low, rel=1e-12)


@pytest.mark.parametrize("limit", [None, "50kB"])
@pytest.mark.parametrize("options", [{}, {"weight": "w"}, {"by": "g"}, {"weight": "w", "by": "g"}])
def test_days_of_float32_and_float64_roll_up_exactly(saved, tmp_path, options, limit):
    days = [sample(9000, day, ["f4", "f8", "f2"][day % 3], groups=2 + day) for day in range(5)]
    paths = [saved(filled(day, memory_limit=limit, **options)) for day in days]
    month = {name: np.concatenate([day[name] for day in days]) for name in DATA}
    expected = fastroc.evaluate("y", "s", data=month, **options)
    assert_same(fastroc.evaluate("y", "s", data=tmp_path, memory_limit=limit, **options), expected)
    total = Accumulator(memory_limit=limit)
    for path in paths[:0:-1]:
        total.merge(Accumulator.load(path, memory_limit=limit))
    assert_same(Accumulator.load(saved(total)).update("y", "s", data=days[0], **options).result(), expected)


def test_a_threshold_still_rounds_to_the_saved_type(saved):
    for dtype in "f2", "f4":
        loaded = Accumulator.load(saved(Accumulator().update([0, 1], np.array([0.1, 0.7], dtype))))
        assert (
            loaded.result().at(np.nextafter(0.7, 1)).tp == loaded.result().at(0.7003 if dtype == "f2" else 0.7).tp == 1
        )


def test_states_without_rows_or_with_one_class(saved):
    options = {"missing": "drop", "by": "g", "weight": "w"}
    parts = [{name: column[rows] for name, column in DATA.items()} for rows in (DATA["y"], ~DATA["y"], slice(0))]
    paths = [saved(filled(part, **options)) for part in (DATA | {"s": DATA["s"] * np.nan}, *parts)]
    paths.append(saved(Accumulator()))
    with refused("no rows", "5,000"):
        Accumulator.load(paths[0]).result()
    result = fastroc.evaluate("y", "s", data=paths, **options)
    found, expected = result.to_arrow(), fastroc.evaluate("y", "s", data=DATA, **options).to_arrow()
    assert (result.dropped, found.drop_columns("dropped")) == (5000, expected.drop_columns("dropped"))
    assert found["dropped"] == found["rows"]


def test_a_loaded_state_remembers_its_labels(saved):
    loaded = Accumulator.load(saved(Accumulator(positive="cat").update(["cat", "dog"], [2, 1])))
    with refused("third label", "'cow'"):
        loaded.update(["cow"], [3])
    assert loaded.update(["dog"], [3]).result().auc == 0.5


@pytest.mark.parametrize(
    ("a", "b", "words"),
    [
        ({}, {"score": "w"}, ["'s'", "'w'"]),
        ({}, {"label": "other"}, ["'y'", "'other'"]),
        ({}, {"positive": False}, ["positive"]),
        ({"positive": False}, {}, ["positive"]),
        ({"label": "pet", "positive": "cat"}, {"label": "pet", "positive": "dog"}, ["'cat'", "'dog'"]),
        ({}, {"direction": "lower"}, ["direction"]),
        ({}, {"weight": "w"}, ["weights"]),
        ({"weight": "w"}, {"weight": "g"}, ["'w'", "'g'"]),
        ({"weight": "g", "weight_kind": "sampling"}, {"weight": "g", "weight_kind": "frequency"}, ["weight_kind"]),
        ({}, {"by": "g"}, ["grouped"]),
        ({"by": "g"}, {"by": "pet"}, ["'g'", "'pet'"]),
        ({"by": ["g", "pet"]}, {"by": ["pet", "g"]}, ["'g'", "'pet'"]),
        ({}, {"kind": BinnedAccumulator}, ["BinnedAccumulator"]),
        ({"kind": BinnedAccumulator}, {"kind": BinnedAccumulator, "bins": 8}, ["bins="]),
        ({"kind": BinnedAccumulator}, {"kind": BinnedAccumulator, "thresholds": [0.5]}, ["thresholds="]),
    ],
)
def test_states_that_differ_refuse_to_merge(saved, a, b, words):
    data = DATA | {"other": ~DATA["y"], "pet": np.where(DATA["w"] > 1, "cat", "dog")}
    first, second = (Accumulator.load(saved(filled(data, **options))) for options in (a, b))
    with refused(*words):
        first.merge(second)
    assert_same(first.result(), filled(data, **a).result())


def test_a_state_of_arrays_does_not_let_different_columns_merge(saved):
    total = Accumulator().update(DATA["y"], DATA["s"]).merge(filled())
    with refused("'s'", "'w'"):
        total.merge(filled(score="w"))


def test_rows_are_never_counted_twice(saved, tmp_path):
    monday = filled()
    first, again = saved(monday), saved(monday.update("y", "s", data=DATA))
    week = saved(filled().merge(Accumulator.load(first)))
    grown = saved(Accumulator.load(first).update("y", "s", data=DATA))
    copied = saved(pickle.loads(pickle.dumps(Accumulator.load(first))))
    for other in again, week, grown, copied:
        with refused("already counted", other.name):
            fastroc.evaluate("y", "s", data=[first, other])
    for other in monday, Accumulator.load(first):
        with refused("already counted"):
            monday.merge(other)


def test_copies_of_one_empty_accumulator_are_different_states(saved):
    template = Accumulator()
    copies = [copy.copy(template), copy.deepcopy(template), pickle.loads(pickle.dumps(template)), template]
    assert fastroc.evaluate("y", "s", data=[saved(own.update("y", "s", data=DATA)) for own in copies]).rows == 20_000


def test_load_does_not_ignore_an_option_that_the_state_contradicts(saved):
    path = saved(filled())
    for options in {"direction": "lower"}, {"positive": False}:
        with refused(*options):
            Accumulator.load(path, **options)


def test_methods_that_pair_rows_refuse_states(saved):
    path = saved(filled())
    with refused(path.name, "saved state"):
        fastroc.compare("y", ["s"], data=path)
    with refused(path.name, "saved state"):
        fastroc.bootstrap("y", "s", data=path)


@pytest.mark.parametrize(
    "options", [{"bins": 64}, {"bins": 64, "by": "g", "weight": "w"}, {"thresholds": [0.5, np.inf]}]
)
def test_binned_states(saved, options):
    days = sample(5000), sample(5000, 1, "float64")
    first, second = (Accumulator.load(saved(filled(day, kind=BinnedAccumulator, **options))) for day in days)
    assert isinstance(first, BinnedAccumulator)
    found, expected = first.merge(second).result(), filled(days, kind=BinnedAccumulator, **options).result()
    exact = filled(days, weight=options.get("weight")).result()
    found, expected = (getattr(result, "overall", result) for result in (found, expected))
    assert found.curve().to_arrow()["tp"] == expected.curve().to_arrow()["tp"]
    assert not found.exact
    assert found.auc_bounds == pytest.approx(expected.auc_bounds, rel=1e-12)
    assert found.auc_bounds[0] < exact.auc < found.auc_bounds[1]


def test_long_headers(saved):
    total, names = Accumulator(), [f"{i}" + "é" * 2000 for i in range(64)]
    for _ in range(3000):
        total.merge(Accumulator().update([0, 1], [0, 1]))
    assert fastroc.evaluate("y", "s", data=saved(total)).rows == 6000
    grouped = filled(DATA | dict.fromkeys(names, DATA["g"]), by=names)
    assert Accumulator.load(saved(grouped)).result().names == tuple(names)


def test_what_is_not_a_whole_state_is_refused(saved, tmp_path):
    path = saved(filled())
    whole = path.read_bytes()
    with pa.ipc.new_file(tmp_path / "table", pa.table(DATA).schema) as writer:
        writer.write_table(pa.table(DATA))
    others = b"", b"y,s\n0,1\n", pickle.dumps(filled()), (tmp_path / "table").read_bytes()
    for content in *others, whole[:-1], whole[:500], whole + b"\0", whole.replace(b"higher", b"lower "):
        path.write_bytes(content)
        with refused(path.name, "damaged"):
            Accumulator.load(path)
    with refused("absent"):
        Accumulator.load(tmp_path / "absent")


def test_the_format_is_as_documented_and_a_later_version_is_refused(saved):
    path = saved(filled(weight="w"))
    reader = pa.ipc.open_file(path.read_bytes())
    header = json.loads(reader.schema.metadata[b"fastroc"])
    assert (header["version"], header["columns"]["score"], len(header["identities"])) == (2, "s", 1)
    assert sum(reader.read_all()["fastroc.squared_weight"].to_pylist()) == (DATA["w"] ** 2).sum()
    head, mark, rest = path.read_bytes().replace(b'"version": 2', b'"version": 3').partition(b"fastroc-sha256:")
    checksum = hashlib.sha256(head + mark + b"0" * 64 + rest[64:]).hexdigest().encode()
    path.write_bytes(head + mark + checksum + rest[64:])
    with refused("version 3", "upgrade"):
        Accumulator.load(path)


VERSION_1_ROWS = {
    "outcome": ["fraud", "fine", "fine", "fraud", "fraud", "fine", "fine", "fraud", "fine", "fine"],
    "risk": np.array([0.9, 0.1, 0.7, 0.7, 0.7, -0.5, 0.3, 0.2, 0.1, np.nan], "float32"),
    "amount": [1, 2, 0.5, 3, 1, 1, 2, 4, 1.5, 1],
    "site": ["a", "a", "a", "a", "a", "b", "b", "b", None, "a"],
}
VERSION_1_OPTIONS = {
    "positive": "fraud",
    "weight": "amount",
    "weight_kind": "sampling",
    "by": "site",
    "missing": "drop",
}


def test_a_version_1_file_stays_readable():
    loaded = Accumulator.load(Path(__file__).parent / "states" / "version1.arrow")
    groups, fresh = loaded.result(), filled(VERSION_1_ROWS, "outcome", "risk", **VERSION_1_OPTIONS)
    assert (list(groups), groups.dropped, groups.skipped) == (["a", "b", None], 1, 1)
    assert (groups["a"].auc, groups["b"].auc) == pytest.approx((11.5 / 12.5, 1 / 3))
    assert groups["a"].at(0.7).tp == 5
    assert groups.overall.auc_interval().se == pytest.approx(fresh.result().overall.auc_interval().se)
    assert loaded.merge(fresh).result().overall.rows == 18


def test_a_version_2_file_stays_readable():
    """It is of the rows of version 1, and of one more at a site of its own that has no score."""
    groups = Accumulator.load(Path(__file__).parent / "states" / "version2.arrow").result()
    assert {key: (group.rows, group.dropped) for key, group in groups.items()} == {
        "a": (5, 1),
        "b": (3, 0),
        "c": (0, 1),
        None: (1, 0),
    }
    assert (groups["a"].auc, groups["b"].auc, groups.dropped) == pytest.approx((11.5 / 12.5, 1 / 3, 2))


def test_resume_needs_a_state_first_and_keeps_the_columns_asked_for(tmp_path):
    (tmp_path / "a.csv").write_text("y,s,g\n0,1,a\n1,2,a\n")
    fastroc.Accumulator().save(tmp_path / "empty.state")
    with refused("first must be a saved state"):
        fastroc.Accumulator.resume([tmp_path / "a.csv", tmp_path / "empty.state"], "y", "s")
    resumed = fastroc.Accumulator.resume(tmp_path / "empty.state", by="g")
    assert list(resumed.update("y", "s", data=tmp_path / "a.csv").result()) == ["a"]
