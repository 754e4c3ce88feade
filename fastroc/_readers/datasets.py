"""Arrow datasets and scanners, held to the rules for paths: Arrow would cast, repeat and include files in silence."""

import math
import pickle
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import groupby
from operator import and_
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import fs

from .._base.arrow import is_text
from .._base.uris import scrubbed
from ..errors import InputError
from .changes import unchanged
from .folders import Folders, LocalFolders, absolute
from .int96 import has_nanoseconds, int96_columns, no_exact_unit, wraps
from .names import find_columns
from .paths import File, Spelling, agreed_keys, listed_file, reading
from .superseded import NONE_COMMITTED, Logs

_SOURCE = "the data"
_WAY_OUT = "pass the dataset, with any condition as dataset.filter(...), or pass the paths"


class _Places:
    """Where the fragments of datasets really are."""

    def __init__(self) -> None:
        self._systems: list[tuple[Any, Folders, Logs]] = []

    def of(self, fragment: Any) -> tuple[Folders, Logs, str] | None:
        """None for a buffer, and for a file system that a table's library made, which knows its own files."""
        system, path = getattr(fragment, "filesystem", None), getattr(fragment, "path", "")
        while isinstance(system, fs.SubTreeFileSystem):
            system, path = system.base_fs, system.base_path + path
        if system is None or (isinstance(system, fs.PyFileSystem) and not isinstance(system.handler, fs.FSSpecHandler)):
            return None
        known = next((known for known in self._systems if known[0].equals(system)), None)
        if known is None:
            folders = LocalFolders() if isinstance(system, fs.LocalFileSystem) else Folders(system)
            self._systems.append(known := (system, folders, Logs(folders)))
        return known[1], known[2], absolute(path) if isinstance(known[1], LocalFolders) else path


def dataset_batches(dataset: Any, names: Sequence[Any]) -> Iterator[Any]:
    return _batches(dataset, find_columns(names, dataset.schema.names, _SOURCE), None, _Places(), {})


def files_read(dataset: Any, outer: Any = None) -> Iterator[tuple[File, str | None]]:
    """The files of which a dataset reads all row groups, each with a text for the filter on its rows, if any."""
    condition = _filter_of(dataset, outer)
    if isinstance(dataset, ds.UnionDataset):
        for child in dataset.children:
            yield from files_read(child, condition)
    elif isinstance(dataset, ds.FileSystemDataset):
        places, text, filtered = _Places(), None, set()
        with reading(_SOURCE):
            if condition is not None:
                text = pickle.dumps(condition, 5).hex()  # Its own text leaves out most of a long list.
                # Where a file's partition rules out the opposite condition, all its rows are read.
                filtered = {fragment.path for fragment in dataset._get_fragments(~condition | condition.is_null())}
            for fragment in dataset._get_fragments(condition):
                if (place := places.of(fragment)) and _row_groups(fragment) is None:
                    folders, _, path = place
                    yield (
                        listed_file(folders, path, scrubbed(fragment.path)),
                        text if fragment.path in filtered else None,
                    )


def _filter_of(dataset: Any, outer: Any) -> Any:
    conditions = [each for each in (outer, dataset._scan_options.get("filter")) if each is not None]
    return reduce(and_, conditions) if conditions else None


def _batches(dataset: Any, names: list[str], outer: Any, places: _Places, seen: dict[object, Any]) -> Iterator[Any]:
    """`outer` is the filter of the unions that hold the dataset, and `seen` has the files of their other datasets."""
    condition = _filter_of(dataset, outer)
    if isinstance(dataset, ds.UnionDataset):
        for child in dataset.children:
            yield from _batches(child, find_columns(names, child.schema.names, _SOURCE), condition, places, seen)
        return
    settings = {"filter": condition}
    files: list[File] = []
    if isinstance(dataset, ds.FileSystemDataset):
        fragments, files = _current_once(dataset, condition, names, places, seen)
        schema, form = reduce(partial(_widened, names, fragments[:1]), fragments, dataset.schema), dataset.format
        if isinstance(form, ds.ParquetFileFormat):
            if any(_wraps(fragment, names) for fragment in fragments):
                fragments, schema, form = _in_microseconds(fragments, schema, form, names)
            settings["fragment_scan_options"] = options = form.default_fragment_scan_options
            options.page_checksum_verification, options.pre_buffer = True, False
        dataset = ds.FileSystemDataset(fragments, schema, form, dataset.filesystem)
    with unchanged(files):
        yield from dataset.to_batches(columns=names, batch_readahead=2, fragment_readahead=1, **settings)


def _current_once(
    dataset: Any, condition: Any, names: list[str], places: _Places, seen: dict[object, Any]
) -> tuple[list[Any], list[File]]:
    """The fragments to read, and their files."""
    # Only a dataset that Arrow made from a listing has a partitioning. A table's library puts its own together.
    is_listed = dataset.partitioning is not None
    found: dict[object, list[tuple[Any, Spelling]]] = {}
    files, given = [], list(dataset._get_fragments(condition))
    for fragment in given:
        name, keys = scrubbed(fragment.path), ds.get_partition_keys(fragment.partition_expression)
        node, real = id(fragment), fragment.path
        if place := places.of(fragment):
            folders, logs, path = place
            if is_listed and not logs.is_current(path, name):
                continue
            files.append(listed_file(folders, path, name))
            node, real = (folders.node(path), _row_groups(fragment)), folders.real(path)  # type: ignore[assignment]
        found.setdefault(node, []).append((fragment, Spelling(name, real, keys)))
    if given and not found:
        raise InputError(f"every file of the dataset {NONE_COMMITTED}")
    fragments = []
    for key, same in found.items():
        earlier_condition, earlier = seen.setdefault(key, (condition, same))
        if earlier is same or not _equal(earlier_condition, condition):  # Two filters may pick different rows.
            fragments.append(_chosen(same, names))
        else:
            _chosen(earlier + same, names)
    return fragments, files


def _equal(one: Any, other: Any) -> bool:
    return one is other or (one is not None and other is not None and one.equals(other))


def _row_groups(fragment: Any) -> object:
    """A dataset may have a fragment for each row group of a file."""
    if not isinstance(fragment, ds.ParquetFileFragment) or fragment.num_row_groups == fragment.metadata.num_row_groups:
        return None
    return tuple(group.id for group in fragment.row_groups)


def _chosen(same: list[tuple[Any, Spelling]], names: list[str]) -> Any:
    """Of the fragments of one file, that whose partition has the keys which the file's paths agree on."""
    if len(same) == 1:
        return same[0][0]
    keys, disputes = agreed_keys(spelling for _, spelling in same)
    for name in disputes.keys() & names:
        raise InputError(disputes[name])
    return max(same, key=lambda way: sum(keys[key] == value for key, value in way[1].keys.items()))[0]


def _widened(names: list[str], first: Sequence[Any], schema: Any, fragment: Any) -> Any:
    """A dataset casts files to the first one's types, which can merge values, and makes absent columns null."""
    stored, file = fragment.physical_schema, scrubbed(fragment.path)
    keys = [key for key in ds.get_partition_keys(fragment.partition_expression) if key not in stored.names]
    for name in find_columns(names, stored.names + keys, file):
        held, own = schema.field(name).type, None if name in keys else stored.field(name).type
        if own is None or own == held:
            continue
        is_inferred = any(schema.field(name) in list(other.physical_schema) for other in first)
        if pa.types.is_floating(own) and pa.types.is_integer(held):
            schema = schema.set(schema.get_field_index(name), pa.field(name, pa.float64()))
        elif pa.types.is_floating(own) and pa.types.is_floating(held):
            if held.bit_width < own.bit_width:
                schema = schema.set(schema.get_field_index(name), pa.field(name, own))
        elif _has_fractions(own) or (is_inferred and _merges(own, held)):
            raise InputError(f"the dataset would cast {name!r} of {file} from {own} to {held}: pass the paths")
    return schema


def _has_fractions(kind: Any) -> bool:
    inner = (kind.field(i).type for i in range(kind.num_fields))
    return pa.types.is_floating(kind) or pa.types.is_decimal(kind) or any(map(_has_fractions, inner))


def _merges(own: Any, held: Any) -> bool:
    """Whether a cast that Arrow calls safe can make different values equal."""
    if pa.types.is_timestamp(own):
        return pa.types.is_date(held) or (pa.types.is_timestamp(held) and bool(own.tz) != bool(held.tz))
    if is_text(own):
        return not is_text(held) and not pa.types.is_dictionary(held)
    return bool(pa.types.is_boolean(held) and not pa.types.is_null(own))


def _int96(fragment: Any, names: Sequence[str]) -> list[str]:
    """The INT96 columns that a fragment would read as nanoseconds."""
    if not isinstance(fragment, ds.ParquetFileFragment):
        return []
    if fragment.format.read_options.coerce_int96_timestamp_unit != "ns":
        return []
    return int96_columns(fragment.metadata, fragment.physical_schema, names)


def _wraps(fragment: Any, names: Sequence[str]) -> bool:
    return bool(columns := _int96(fragment, names)) and wraps(fragment.open(), columns)


def _in_microseconds(fragments: list[Any], schema: Any, form: Any, names: list[str]) -> tuple[list[Any], Any, Any]:
    options = ds.ParquetReadOptions(form.read_options.dictionary_columns, coerce_int96_timestamp_unit="us")
    form, remade = ds.ParquetFileFormat(options, form.default_fragment_scan_options), []
    for fragment in fragments:
        if (columns := _int96(fragment, names)) and has_nanoseconds(fragment.open(), columns):
            raise no_exact_unit(columns, scrubbed(fragment.path))
        for name in columns:
            if pa.types.is_timestamp(held := schema.field(name).type):
                schema = schema.set(schema.get_field_index(name), pa.field(name, pa.timestamp("us", held.tz)))
        source = fragment.path if fragment.buffer is None else fragment.buffer
        groups = [group.id for group in fragment.row_groups]
        remade.append(form.make_fragment(source, fragment.filesystem, fragment.partition_expression, groups))
    return remade, schema, form


def scanner_batches(scanner: Any, names: Sequence[Any]) -> Iterator[Any]:
    """A scanner cannot be changed, so what would be put right in a dataset is refused, as each file comes up."""
    schema, found = scanner.dataset_schema, find_columns(names, scanner.projected_schema.names, _SOURCE)
    places, seen = _Places(), set()
    first: list[Any] = []
    files: list[File] = []
    with unchanged(files):
        for _, tagged in groupby(scanner.scan_batches(), _file_and_row_groups):
            batch, fragment = next(tagged)
            most_rows = math.inf
            if isinstance(fragment, ds.FileFragment):
                file, first = scrubbed(fragment.path), first or [fragment]
                _refuse_cast(fragment, first, schema, found, file)
                if place := places.of(fragment):
                    folders, logs, path = place
                    if not logs.is_current(path, file):
                        raise InputError(f"the scanner reads {file}, which Spark did not keep: {_WAY_OUT}")
                    if (node := (folders.node(path), _row_groups(fragment))) in seen:
                        raise _twice(file)
                    seen.add(node)
                    files.append(listed_file(folders, path, file))
                    most_rows = fragment.metadata.num_rows if isinstance(fragment, ds.ParquetFileFragment) else math.inf
            rows = batch.num_rows
            yield batch
            for batch, _ in tagged:  # noqa: B031
                if (rows := rows + batch.num_rows) > most_rows:  # Nothing else shows a file that follows itself.
                    raise _twice(file)
                yield batch


def _file_and_row_groups(tagged: Any) -> object:
    return getattr(tagged.fragment, "path", None), _row_groups(tagged.fragment)


def _twice(file: str) -> InputError:
    return InputError(f"the scanner reads {file} twice: {_WAY_OUT}")


def _refuse_cast(fragment: Any, first: Sequence[Any], schema: Any, names: list[str], file: str) -> None:
    if not set(names) <= set(schema.names):  # A column that the scanner computes may come from any of the file's.
        names = [name for name in schema.names if name in names or name in fragment.physical_schema.names]
    if not _widened(names, first, schema, fragment).equals(schema):
        raise InputError(f"the scanner casts {file} to narrower types, which can merge scores: {_WAY_OUT}")
    if _wraps(fragment, names):
        raise InputError(f"the scanner misreads the times in {file} that are outside 1677 to 2262: {_WAY_OUT}")
