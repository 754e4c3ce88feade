"""What datasets and scanners both need to know of a fragment, which is Arrow's word for a file or some row groups."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import fs

from .._base.arrow import is_text
from .._base.uris import scrubbed
from ..errors import InputError
from .folders import Folders, LocalFolders, absolute
from .int96 import int96_columns, wraps
from .names import find_columns
from .stores import StoreFolders
from .superseded import Logs


class Location(NamedTuple):
    """Where a fragment's file really is."""

    folders: Folders
    logs: Logs
    path: str


class Locator:
    """Finds the files of fragments, with one view of each file system."""

    def __init__(self) -> None:
        self._views: list[tuple[fs.FileSystem, Folders, Logs]] = []  # File systems can be compared, but not hashed.

    def locate(self, fragment: ds.Fragment) -> Location | None:
        """None for a buffer, and for a file system that a table's library made, which knows its own files."""
        system = getattr(fragment, "filesystem", None)
        path = getattr(fragment, "path", "")
        while isinstance(system, fs.SubTreeFileSystem):
            path = system.base_path + path
            system = system.base_fs
        if system is None or (isinstance(system, fs.PyFileSystem) and not isinstance(system.handler, fs.FSSpecHandler)):
            return None
        is_local = isinstance(system, fs.LocalFileSystem)
        if is_local:
            path = absolute(path)
        for known_system, folders, logs in self._views:
            if known_system.equals(system):
                return Location(folders, logs, path)
        folders = LocalFolders() if is_local else StoreFolders(system)
        logs = Logs(folders)
        self._views.append((system, folders, logs))
        return Location(folders, logs, path)


def row_groups_of(fragment: ds.Fragment) -> tuple[int, ...] | None:
    """The row groups of its file that a fragment reads, or None if it reads all of the file."""
    if not isinstance(fragment, ds.ParquetFileFragment) or fragment.num_row_groups == fragment.metadata.num_row_groups:
        return None
    return tuple(row_group.id for row_group in fragment.row_groups)


def node_of_fragment(fragment: ds.Fragment, location: Location) -> Hashable:
    """What two fragments have in common if they read the same rows of the same real file."""
    return location.folders.node(location.path), row_groups_of(fragment)


def widened(schema: pa.Schema, fragment: ds.Fragment, first_fragment: ds.Fragment, names: Sequence[str]) -> pa.Schema:
    """A dataset's schema, with floats wide enough for a fragment's values in the named columns.

    Arrow casts every file to the types of the first, which can merge values, and makes absent columns null. So an
    absent column is refused, as is a harmful cast that no wider float avoids.
    """
    stored = fragment.physical_schema
    file_name = scrubbed(fragment.path)
    keys = [key for key in ds.get_partition_keys(fragment.partition_expression) if key not in stored.names]
    for name in find_columns(names, stored.names + keys, file_name):
        if name in keys:
            continue
        file_type = stored.field(name).type
        dataset_type = schema.field(name).type
        if file_type == dataset_type:
            continue
        is_inferred = schema.field(name) in list(first_fragment.physical_schema)  # Else the user chose the type.
        if pa.types.is_floating(file_type) and pa.types.is_integer(dataset_type):
            schema = with_type(schema, name, pa.float64())
        elif pa.types.is_floating(file_type) and pa.types.is_floating(dataset_type):
            if dataset_type.bit_width < file_type.bit_width:
                schema = with_type(schema, name, file_type)
        elif _has_fractions(file_type) or (is_inferred and _cast_merges(file_type, dataset_type)):
            raise InputError(
                f"the dataset would cast {name!r} of {file_name} from {file_type} to {dataset_type}: pass the paths"
            )
    return schema


def with_type(schema: pa.Schema, name: str, arrow_type: pa.DataType) -> pa.Schema:
    """A schema in which one column has another type."""
    return schema.set(schema.get_field_index(name), pa.field(name, arrow_type))


def _has_fractions(arrow_type: pa.DataType) -> bool:
    """Whether a type has floats or decimals in it, at any depth."""
    if pa.types.is_floating(arrow_type) or pa.types.is_decimal(arrow_type):
        return True
    return any(_has_fractions(arrow_type.field(i).type) for i in range(arrow_type.num_fields))


def _cast_merges(old: pa.DataType, new: pa.DataType) -> bool:
    """Whether a cast that Arrow calls safe can make different values equal."""
    if pa.types.is_timestamp(old):
        return pa.types.is_date(new) or (pa.types.is_timestamp(new) and bool(old.tz) != bool(new.tz))
    if is_text(old):
        return not is_text(new) and not pa.types.is_dictionary(new)
    return pa.types.is_boolean(new) and not pa.types.is_null(old)


def nanosecond_int96_columns(fragment: ds.Fragment, names: Sequence[str]) -> list[str]:
    """Which of the named columns are INT96 times that a fragment would read as nanoseconds."""
    if not isinstance(fragment, ds.ParquetFileFragment):
        return []
    if fragment.format.read_options.coerce_int96_timestamp_unit != "ns":
        return []
    return int96_columns(fragment.metadata, fragment.physical_schema, names)


def misreads_times(fragment: ds.Fragment, names: Sequence[str]) -> bool:
    """Whether the named columns have a time that would wrap as the fragment reads it."""
    columns = nanosecond_int96_columns(fragment, names)
    return bool(columns) and wraps(fragment.open(), columns)
