"""Arrow scanners. A scanner cannot be changed, so what would be put right in a dataset is refused as it comes up."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.dataset as ds

from .._base.uris import scrubbed
from ..errors import InputError
from .changes import unchanged
from .fragments import Locator, misreads_times, node_of_fragment, row_groups_of, widened
from .names import THE_DATA, find_columns
from .paths import File, listed_file

_WAY_OUT = "pass the dataset, with any condition as dataset.filter(...), or pass the paths"


def scanner_batches(scanner: ds.Scanner, names: Sequence[Any]) -> Iterator[pa.RecordBatch]:
    """The record batches of a scanner, each of whose files is checked before its first rows are handed on."""
    checker = _Checker(scanner.dataset_schema, find_columns(names, scanner.projected_schema.names, THE_DATA))
    current = None
    rows_left = math.inf
    with unchanged(checker.files):
        for batch, fragment in scanner.scan_batches():
            file_and_row_groups = getattr(fragment, "path", None), row_groups_of(fragment)
            if file_and_row_groups != current:
                current = file_and_row_groups
                rows_left = checker.admit(fragment)
            rows_left -= batch.num_rows
            if rows_left < 0:  # Nothing else shows a file that follows itself.
                raise _read_twice(scrubbed(fragment.path))
            yield batch


class _Checker:
    """Checks the fragments of one scan, in their order."""

    def __init__(self, schema: pa.Schema, names: list[str]) -> None:
        self.files: list[File] = []
        """The files admitted so far."""
        self._schema = schema
        self._names = names
        self._locator = Locator()
        self._nodes: set[Hashable] = set()
        self._first_fragment: ds.Fragment | None = None

    def admit(self, fragment: ds.Fragment) -> float:
        """Refuse a fragment that is misread, superseded or repeated. Return the most rows that it can have."""
        if not isinstance(fragment, ds.FileFragment):
            return math.inf
        if self._first_fragment is None:
            self._first_fragment = fragment
        name = scrubbed(fragment.path)
        self._refuse_misread(fragment, name)
        location = self._locator.locate(fragment)
        if location is None:
            return math.inf
        if not location.logs.is_current(location.path, name):
            raise InputError(f"the scanner reads {name}, which Spark did not keep: {_WAY_OUT}")
        node = node_of_fragment(fragment, location)
        if node in self._nodes:
            raise _read_twice(name)
        self._nodes.add(node)
        self.files.append(listed_file(location.folders, location.path, name))
        return int(fragment.metadata.num_rows) if isinstance(fragment, ds.ParquetFileFragment) else math.inf

    def _refuse_misread(self, fragment: ds.FileFragment, name: str) -> None:
        """Refuse a fragment whose values the scanner's types do not keep."""
        schema = self._schema
        columns = self._names
        if not set(columns) <= set(schema.names):  # A column that the scanner computes may come from any of the file's.
            candidates = {*columns, *fragment.physical_schema.names}
            columns = [column for column in schema.names if column in candidates]
        if not widened(schema, fragment, self._first_fragment, columns).equals(schema):
            raise InputError(f"the scanner casts {name} to narrower types, which can merge scores: {_WAY_OUT}")
        if misreads_times(fragment, columns):
            raise InputError(f"the scanner misreads the times in {name} that are outside 1677 to 2262: {_WAY_OUT}")


def _read_twice(name: str) -> InputError:
    return InputError(f"the scanner reads {name} twice: {_WAY_OUT}")
