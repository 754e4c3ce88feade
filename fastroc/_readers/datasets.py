"""Arrow datasets, held to the rules for paths. Left alone, Arrow would cast, repeat and include files in silence."""

import pickle
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.dataset as ds

from .._base.uris import scrubbed
from ..errors import InputError
from .changes import unchanged
from .fragments import (
    Locator,
    misreads_times,
    nanosecond_int96_columns,
    node_of_fragment,
    row_groups_of,
    widened,
    with_type,
)
from .hive import Route, agreed_keys
from .int96 import has_nanoseconds, no_exact_unit
from .names import THE_DATA, find_columns
from .paths import File, listed_file, reading
from .superseded import NONE_COMMITTED

_PICKLE_PROTOCOL = 5
"""Fixed, because the pickle of a filter goes into the identities that saved states keep."""

# Arrow's defaults read so far ahead that they hold hundreds of megabytes.
_BATCHES_AHEAD = 2
_FRAGMENTS_AHEAD = 1


# These two functions hold all use of PyArrow's private members. It has no public way to get the filter of
# `dataset.filter(...)` back, and its public `get_fragments` raises for a dataset that has one.


def _filter_of(dataset: ds.Dataset, outer: ds.Expression | None) -> ds.Expression | None:
    """The condition on a dataset's rows, together with the `outer` one of the unions that hold it."""
    inner = dataset._scan_options.get("filter")
    if inner is None:
        return outer
    return inner if outer is None else outer & inner


def _fragments_of(dataset: ds.Dataset, condition: ds.Expression | None) -> list[ds.Fragment]:
    """The fragments whose hive keys do not rule a condition out."""
    return list(dataset._get_fragments(condition))


def dataset_batches(dataset: ds.Dataset, names: Sequence[Any]) -> Iterator[pa.RecordBatch]:
    """The record batches of a dataset, with the named columns alone."""
    return _Reader().batches(dataset, find_columns(names, dataset.schema.names, THE_DATA), outer=None)


class _Sighting(NamedTuple):
    """A fragment, with the path by which the dataset reached its file."""

    fragment: ds.Fragment
    route: Route


class _Taken(NamedTuple):
    """How a file was first read."""

    condition: ds.Expression | None
    sightings: list[_Sighting]


class _Reader:
    """Reads a dataset, or the datasets of a union, and takes each real file once."""

    def __init__(self) -> None:
        self._locator = Locator()
        self._taken: dict[Hashable, _Taken] = {}

    def batches(self, dataset: ds.Dataset, names: list[str], outer: ds.Expression | None) -> Iterator[pa.RecordBatch]:
        """The record batches of one dataset. `outer` is the filter of the unions that hold it."""
        condition = _filter_of(dataset, outer)
        if isinstance(dataset, ds.UnionDataset):
            for child in dataset.children:
                yield from self.batches(child, find_columns(names, child.schema.names, THE_DATA), condition)
            return
        settings = {"filter": condition, "batch_readahead": _BATCHES_AHEAD, "fragment_readahead": _FRAGMENTS_AHEAD}
        files: list[File] = []
        if isinstance(dataset, ds.FileSystemDataset):
            sightings, files = self._current_files(dataset, condition)
            dataset = _lossless(dataset, self._each_once(sightings, condition, names), names)
            if isinstance(dataset.format, ds.ParquetFileFormat):
                options = dataset.format.default_fragment_scan_options
                options.page_checksum_verification = True
                options.pre_buffer = False
                settings["fragment_scan_options"] = options
        with unchanged(files):
            yield from dataset.to_batches(columns=names, **settings)

    def _current_files(
        self, dataset: ds.FileSystemDataset, condition: ds.Expression | None
    ) -> tuple[dict[Hashable, list[_Sighting]], list[File]]:
        """The fragments that are not superseded, gathered by the rows that they read, and their files."""
        # Only a dataset that Arrow made from a listing has a partitioning. A table's library picks valid files itself.
        is_from_listing = dataset.partitioning is not None
        fragments = _fragments_of(dataset, condition)
        sightings: dict[Hashable, list[_Sighting]] = {}
        files = []
        for fragment in fragments:
            name = scrubbed(fragment.path)
            location = self._locator.locate(fragment)
            if location is None:
                node: Hashable = id(fragment)
                real_path = fragment.path
            elif is_from_listing and not location.logs.is_current(location.path, name):
                continue
            else:
                files.append(listed_file(location.folders, location.path, name))
                node = node_of_fragment(fragment, location)
                real_path = location.folders.real(location.path)
            route = Route(name, real_path, ds.get_partition_keys(fragment.partition_expression))
            sightings.setdefault(node, []).append(_Sighting(fragment, route))
        if fragments and not sightings:
            raise InputError(f"every file of the dataset {NONE_COMMITTED}")
        return sightings, files

    def _each_once(
        self, sightings: dict[Hashable, list[_Sighting]], condition: ds.Expression | None, names: list[str]
    ) -> list[ds.Fragment]:
        """One fragment for each real file, unless another dataset of the union has read the same rows of it."""
        fragments = []
        for node, same_file in sightings.items():
            earlier = self._taken.get(node)
            if earlier is not None and _same_filter(earlier.condition, condition):  # Two filters may pick other rows.
                _best_fragment(earlier.sightings + same_file, names)  # Their hive keys must still agree.
                continue
            self._taken.setdefault(node, _Taken(condition, same_file))
            fragments.append(_best_fragment(same_file, names))
        return fragments


def _same_filter(a: ds.Expression | None, b: ds.Expression | None) -> bool:
    if a is None or b is None:
        return a is b
    return a is b or bool(a.equals(b))


def _best_fragment(sightings: list[_Sighting], names: list[str]) -> ds.Fragment:
    """Among the fragments of one file, the one with most of the agreed hive keys. A named key in dispute is refused."""
    if len(sightings) == 1:
        return sightings[0].fragment
    keys, disputes = agreed_keys(sighting.route for sighting in sightings)
    for name in names:
        if name in disputes:
            raise InputError(disputes[name])

    def agreeing_keys(sighting: _Sighting) -> int:
        return sum(keys[key] == value for key, value in sighting.route.keys.items())

    return max(sightings, key=agreeing_keys).fragment


def _lossless(dataset: ds.FileSystemDataset, fragments: list[ds.Fragment], names: list[str]) -> ds.FileSystemDataset:
    """A dataset of some of another's fragments, in types that keep every value of the named columns."""
    schema = dataset.schema
    for fragment in fragments:
        schema = widened(schema, fragment, fragments[0], names)
    dataset = ds.FileSystemDataset(fragments, schema, dataset.format, dataset.filesystem)
    if isinstance(dataset.format, ds.ParquetFileFormat) and any(misreads_times(part, names) for part in fragments):
        return _in_microseconds(dataset, fragments, names)
    return dataset


def _in_microseconds(
    dataset: ds.FileSystemDataset, fragments: list[ds.Fragment], names: list[str]
) -> ds.FileSystemDataset:
    """A Parquet dataset of these fragments, made again so that it reads INT96 times as microseconds."""
    options = ds.ParquetReadOptions(dataset.format.read_options.dictionary_columns, coerce_int96_timestamp_unit="us")
    file_format = ds.ParquetFileFormat(options, dataset.format.default_fragment_scan_options)
    schema = dataset.schema
    remade = []
    for fragment in fragments:
        columns = nanosecond_int96_columns(fragment, names)
        if columns and has_nanoseconds(fragment.open(), columns):
            raise no_exact_unit(columns, scrubbed(fragment.path))
        for name in columns:
            dataset_type = schema.field(name).type
            if pa.types.is_timestamp(dataset_type):
                schema = with_type(schema, name, pa.timestamp("us", dataset_type.tz))
        file = fragment.path if fragment.buffer is None else fragment.buffer
        row_groups = [row_group.id for row_group in fragment.row_groups]
        remade.append(file_format.make_fragment(file, fragment.filesystem, fragment.partition_expression, row_groups))
    return ds.FileSystemDataset(remade, schema, file_format, dataset.filesystem)


def files_read(dataset: ds.Dataset, outer: ds.Expression | None = None) -> Iterator[tuple[File, str | None]]:
    """The files of which a dataset reads all row groups, each with a text for the filter on its rows, if any."""
    condition = _filter_of(dataset, outer)
    if isinstance(dataset, ds.UnionDataset):
        for child in dataset.children:
            yield from files_read(child, condition)
    if not isinstance(dataset, ds.FileSystemDataset):
        return
    locator = Locator()
    filter_by_path = {}
    with reading(THE_DATA):
        if condition is not None:
            text = pickle.dumps(condition, _PICKLE_PROTOCOL).hex()  # `str` leaves out most of a long list of values.
            # Where a file's hive keys rule out the opposite condition, all its rows are read, as without a filter.
            opposite = ~condition | condition.is_null()
            filter_by_path = {fragment.path: text for fragment in _fragments_of(dataset, opposite)}
        for fragment in _fragments_of(dataset, condition):
            location = locator.locate(fragment)
            if location is not None and row_groups_of(fragment) is None:
                file = listed_file(location.folders, location.path, scrubbed(fragment.path))
                yield file, filter_by_path.get(fragment.path)
