"""Every metric of the table has one value, whichever way the rows come in and whichever result gives it."""

import copy
import pickle
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from strategies import near, shrunk

import fastroc
from fastroc._backends.backend import OpenedPartition
from fastroc._backends.threads import ThreadsBackend
from fastroc._readers.source import Source

METRICS = fastroc.list_metrics()
ROWS = 120
RNG = np.random.default_rng(0)
Y = RNG.random(ROWS) < 0.4
DATA = {
    "y": Y,
    "s": np.round(0.05 + 0.6 * RNG.random(ROWS) + 0.3 * Y, 2),  # Probabilities, with ties.
    "w": RNG.integers(1, 9, ROWS) / 4,
    "g": RNG.integers(0, 3, ROWS),
}
TABLE = pa.table(DATA)

every_metric = pytest.mark.parametrize("name", METRICS)
with_and_without_weights = pytest.mark.parametrize("weight", [None, "w"])


def from_arrays(data, weight=None, by=None, **options):
    return fastroc.evaluate(data["y"], data["s"], weight=data.get(weight), by=data.get(by), **options)


def from_source(data, **options):
    return fastroc.evaluate("y", "s", data=data, **options)


def rows_at(rows):
    return {name: column[rows] for name, column in DATA.items()}


def thirds():
    return [rows_at(slice(start, None, 3)) for start in range(3)]


def from_file(write, **roles):
    with TemporaryDirectory() as folder:
        write(TABLE, f"{folder}/rows")
        return from_source(f"{folder}/rows", **roles)


def from_folder(**roles):
    with TemporaryDirectory() as folder:
        for number, third in enumerate(thirds()):
            pq.write_table(pa.table(third), f"{folder}/{number}.parquet")
        return from_source(folder, **roles)


def write_json_lines(table, path):
    pl.from_arrow(table).write_ndjson(path)


def updated(make, weight, by):
    accumulator = make()
    for third in thirds():
        accumulator.update(third["y"], third["s"], weight=third.get(weight), by=third.get(by))
    return accumulator


def merged(**roles):
    first, *others = (fastroc.Accumulator(**roles).update("y", "s", data=third) for third in thirds())
    for other in others:
        first.merge(other)
    return first.result()


def saved(**roles):
    with TemporaryDirectory() as folder:
        for number, third in enumerate(thirds()):
            fastroc.Accumulator(**roles).update("y", "s", data=third).save(Path(folder, f"{number}.state"))
        return fastroc.Accumulator.resume(folder).result()


def in_tiny_pieces(**options):
    with shrunk():
        return from_source(iter(TABLE.to_batches(7)), **options)


class PartitionsBackend(ThreadsBackend):
    """Reads a table in several partitions, and passes each task's result through a pickle, as a cluster would."""

    def __init__(self, source, options):
        super().__init__(source, options)
        self.table = source.data

    def split(self, request):
        return self.table.to_batches(50)

    @staticmethod
    def open(partition):
        return OpenedPartition(Source(partition))

    def map(self, function, *arguments):
        return pickle.loads(pickle.dumps(super().map(function, *arguments)))


def on_another_back_end(**roles):
    with mock.patch("fastroc._backends.run.choose_backend", PartitionsBackend):
        return from_source(TABLE, **roles)


WAYS = {
    "lists": partial(from_arrays, {name: column.tolist() for name, column in DATA.items()}),
    "shuffled": partial(from_arrays, rows_at(RNG.permutation(ROWS))),
    "text labels": partial(from_arrays, DATA | {"y": np.where(Y, "cat", "dog")}, positive="cat"),
    "a mapping": partial(from_source, DATA),
    "pandas": partial(from_source, pd.DataFrame(DATA)),
    "polars": partial(from_source, pl.DataFrame(DATA)),
    "a lazy frame": partial(from_source, pl.LazyFrame(DATA)),
    "an Arrow table": partial(from_source, TABLE),
    "an Arrow dataset": partial(from_source, ds.dataset(TABLE)),
    "Parquet": partial(from_file, partial(pq.write_table, row_group_size=50)),
    "CSV": partial(from_file, pa.csv.write_csv),
    "JSON Lines": partial(from_file, write_json_lines),
    "a folder": from_folder,
    "tiny pieces": partial(in_tiny_pieces, threads=3),
    "spilled": partial(in_tiny_pieces, memory_limit=1),
    "updates": lambda **roles: updated(fastroc.Accumulator, **roles).result(),
    "a copy": lambda **roles: copy.copy(updated(fastroc.Accumulator, **roles)).result(),
    "merges": merged,
    "saved states": saved,
    "a pickle": lambda **roles: pickle.loads(pickle.dumps(from_source(TABLE, **roles))),
    "another back end": on_another_back_end,
}


def values_of(result):
    return [result.metric(name) for name in METRICS]


def expected_by_group(weight):
    """A row for each metric, and a column for each group, from that group's rows alone."""
    return np.transpose([values_of(from_arrays(rows_at(DATA["g"] == group), weight)) for group in range(3)])


def assert_way_agrees(way, weight):
    expected = values_of(from_arrays(DATA, weight))
    assert not np.isnan(expected).any()
    assert values_of(way(weight=weight, by=None)) == near(expected)
    groups = way(weight=weight, by="g")
    assert np.array(values_of(groups)) == near(expected_by_group(weight))
    assert values_of(groups.overall) == near(expected)


@with_and_without_weights
@pytest.mark.parametrize("way", WAYS)
def test_every_way_in_gives_the_same(way, weight):
    assert_way_agrees(WAYS[way], weight)


@pytest.mark.slow
def test_a_cluster_gives_the_same():
    import dask.dataframe as dd
    from distributed import Client

    frame = dd.from_pandas(pd.DataFrame(DATA), npartitions=4)
    with Client(processes=False, n_workers=2, dashboard_address=None, set_as_default=False) as client:
        for weight in None, "w":
            assert_way_agrees(partial(from_source, frame, client=client), weight)


@every_metric
@with_and_without_weights
def test_every_result_gives_the_same(name, weight):
    weights = DATA.get(weight)
    expected = from_arrays(DATA, weight).metric(name)
    options = {"weight": weights, "weight_kind": weight and "sampling"}
    comparison = fastroc.compare(Y, {"a": DATA["s"], "b": 1 - DATA["s"]}, **options)
    classes = fastroc.evaluate_classes(Y.astype(int), np.column_stack([1 - DATA["s"], DATA["s"]]), weight=weights)
    assert comparison.evaluations["a"].metric(name) == near(expected)
    assert fastroc.bootstrap(Y, DATA["s"], name, resamples=2, **options).estimate == near(expected)
    assert classes[1].metric(name) == near(expected)


@every_metric
@with_and_without_weights
def test_every_view_of_groups_gives_the_same(name, weight):
    expected = expected_by_group(weight)[list(METRICS).index(name)]
    groups = from_arrays(DATA, weight, "g")
    assert [group.metric(name) for group in groups.values()] == near(expected)
    assert groups.to_arrow(metrics=[name])[name].to_pylist() == near(expected)
    assert pa.concat_tables(groups.iter_arrow(metrics=[name])) == groups.to_arrow(metrics=[name])
    assert groups.mean(name) == near(expected.mean())
    assert groups.mean(name, "rows") == near(np.average(expected, weights=np.bincount(DATA["g"], DATA.get(weight))))


@every_metric
def test_a_whole_weight_is_that_many_rows(name):
    counts = (4 * DATA["w"]).astype(int)
    repeated = from_arrays(rows_at(np.repeat(np.arange(ROWS), counts)))
    assert fastroc.evaluate(Y, DATA["s"], weight=counts).metric(name) == near(repeated.metric(name))


@every_metric
def test_bins_that_lose_nothing_give_the_same_or_refuse(name):
    binned = updated(fastroc.BinnedAccumulator, None, None).result()
    if METRICS[name].shown_in:
        assert binned.metric(name) == near(from_arrays(DATA).metric(name))
    else:
        with pytest.raises(fastroc.InputError, match="exact scores"):
            binned.metric(name)


@every_metric
def test_an_entry_tells_the_truth(name):
    metric = METRICS[name]
    value = from_arrays(DATA).metric(name)
    least, most = metric.bounds
    assert least <= value <= most

    perfect = fastroc.evaluate(Y, 0.01 + 0.98 * Y).metric(name)
    assert metric.better in (None, "high" if perfect > value else "low")

    with_more_negatives = fastroc.evaluate(Y, DATA["s"], weight=np.where(Y, 1, 5)).metric(name)
    assert metric.ignores_prevalence == (with_more_negatives == near(value))

    if metric.chance is not None:
        assert fastroc.evaluate(Y, np.full(ROWS, Y.mean())).metric(name) == near(metric.chance(Y.mean()))
