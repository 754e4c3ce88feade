"""Files that are in a folder but are not among its rows: replaced since, or left by a job that failed.

Writers record which files count in four ways:

- Delta Lake, Hudi and Iceberg keep a log in a folder above the files. It is not read here, so their files are refused.
- Spark's streaming queries list their files in `_spark_metadata`, the sink log.
- Spark on Databricks leaves `_started_<id>` and `_committed_<id>` markers beside the files.
- Hadoop's committer keeps unfinished files under `_temporary`.
"""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import unquote

from .._base.uris import scrubbed
from ..errors import InputError
from .folders import Folders

_ICEBERG_LOG = "metadata"
_ICEBERG_METADATA = re.compile(r"(v\d+|\d+-[\w-]+|[\da-f-]{36})(\.gz)?\.metadata\.json(\.gz)?")
"""Any folder may be called "metadata". Iceberg's holds files with such names."""
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", _ICEBERG_LOG: "Iceberg"}
_IN_NO_TABLE = re.compile(r"\.(csv|tsv|txt|jsonl|ndjson|arrows?|feather|state)(\.(gz|bz2|zst|lz4|xz))?$", re.IGNORECASE)
"""Formats in which none of these tables keeps rows."""

_SINK_LOG = "_spark_metadata"
_LOG_NAMES = (*_TABLE_LOGS, _SINK_LOG)
_SINK_LOG_FILE = re.compile(r"\d+(\.compact)?")

_STARTED = "_started_"
_COMMITTED = "_committed_"
_TRANSACTION = re.compile(r"-tid-(?P<id>[a-z0-9]+)-")

_HADOOP_ATTEMPT = re.compile(r"/_temporary/\d+/")

_MOST_CAUSE_CHARACTERS = 200

NONE_COMMITTED = "was replaced or never committed, by Spark's own records: pass the folder of a job that finished"


class _Log(NamedTuple):
    """A folder in which a table or a streaming query keeps its log."""

    root: str
    """The folder that holds it, and the files too at some depth."""
    name: str


class _Commits(NamedTuple):
    """What the markers in one folder say."""

    added: dict[str, set[str]]
    """The names of the valid files, for each transaction that has a marker."""
    removed: set[str]

    def allow(self, file_name: str) -> bool:
        """Whether a file of the folder was committed, and not removed since."""
        if file_name in self.removed or file_name.startswith("_"):
            return False
        transaction = _TRANSACTION.search(file_name)
        if transaction is None or transaction["id"] not in self.added:
            return True  # Markers are cleaned away in time, so a file whose transaction has none is valid.
        return file_name in self.added[transaction["id"]]


def log_places(path: str) -> Iterator[str]:
    """Where `Logs` will look in the folders above a path."""
    while (parent := posixpath.dirname(path)) not in ("", path):
        yield from (posixpath.join(parent, name) for name in _LOG_NAMES)
        path = parent


class Logs:
    """The logs and markers above and beside the files of one file system. Each is looked for and read once."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        # Each of these is by folder.
        self._logs: dict[str, list[_Log]] = {}
        self._commits: dict[str, _Commits | None] = {}
        self._sink_files: dict[str, dict[str, set[str]]] = {}

    def is_current(self, path: str, name: str, was_named: bool = False) -> bool:
        """Whether a file's rows count. A file of a table whose log is not read here is refused, by its `name`.

        A file that `was_named`, and not found in a folder, counts if it is of another kind than Spark wrote there.
        """
        folder, file_name = posixpath.split(path)
        # A link may lead into a table, or lie in one.
        paths = {path, posixpath.join(self._folders.real(folder), file_name), self._folders.real(path)}
        verdicts = [self._is_current_at(place, name, was_named) for place in paths]  # Each may refuse the file.
        return all(verdicts)

    def _is_current_at(self, path: str, name: str, was_named: bool) -> bool:
        """Whether the records along one path, taken as it is written, let a file count."""
        folder, file_name = posixpath.split(path)
        commits = self._commits_beside(path, name)
        if commits is not None and not commits.allow(file_name):
            return False
        for log in self._logs_above(folder):
            if log.name == _SINK_LOG:
                if not self._sink_allows(log.root, path, name, was_named):
                    return False
            elif not _IN_NO_TABLE.search(file_name):
                raise InputError(
                    f"{name} belongs to a table in the {_TABLE_LOGS[log.name]} format, whose folder also holds "
                    "superseded files: export the table's rows to a folder outside it, or in Python pass the table's "
                    "own Arrow reader or dataset as data="
                )
        return not _HADOOP_ATTEMPT.search(path)

    def _logs_above(self, folder: str) -> list[_Log]:
        """The logs in a folder and in those above it, the nearest first."""
        if folder not in self._logs:
            names = self._folders.subfolders(folder, _LOG_NAMES)
            if _ICEBERG_LOG in names and not self._is_iceberg(posixpath.join(folder, _ICEBERG_LOG)):
                names.remove(_ICEBERG_LOG)
            logs = [_Log(folder, name) for name in names]
            parent = posixpath.dirname(folder)
            if parent not in ("", folder):
                logs += self._logs_above(parent)
            self._logs[folder] = logs
        return self._logs[folder]

    def _is_iceberg(self, metadata_folder: str) -> bool:
        try:
            return any(map(_ICEBERG_METADATA.fullmatch, self._folders.entries(metadata_folder)))
        except PermissionError:
            return False

    def _commits_beside(self, path: str, name: str) -> _Commits | None:
        """What the markers in a file's folder say, or None if there are none to be seen."""
        folder = posixpath.dirname(path)
        if folder not in self._commits:
            markers = self._folders.markers_beside(path)
            if markers is None:  # It is not remembered, since a store may list the folder for another of its files.
                return None
            has_commits = any(marker.startswith((_STARTED, _COMMITTED)) for marker in markers)
            self._commits[folder] = self._read_commits(folder, markers, name) if has_commits else None
        return self._commits[folder]

    def _read_commits(self, folder: str, markers: list[str], name: str) -> _Commits:
        started = {marker.removeprefix(_STARTED) for marker in markers if marker.startswith(_STARTED)}
        commits = _Commits(added={transaction: set() for transaction in started}, removed=set())
        for marker in markers:
            if not marker.startswith(_COMMITTED):
                continue
            transaction = marker.removeprefix(_COMMITTED)
            with _reading_list(marker, name):
                text = self._folders.read(posixpath.join(folder, marker))
                if not text and transaction in started:  # A cancelled job may leave its marker empty.
                    continue
                changes = json.loads(text)
                commits.added[transaction] = set(changes["added"])
                commits.removed.update(changes["removed"])
        return commits

    def _sink_allows(self, root: str, path: str, name: str, was_named: bool) -> bool:
        """Whether a file below the root of a streaming query's output counts."""
        if root not in self._sink_files:
            with _reading_list(_SINK_LOG, name):
                self._sink_files[root] = self._read_sink_log(root)
        committed = self._sink_files[root]
        file_name = posixpath.basename(path)
        logged_paths = committed.get(file_name)
        if not logged_paths:
            return was_named and _is_other_kind(file_name, committed)
        # The log has the paths that Spark wrote to, and the folder may have been moved or copied since.
        below_root = path.removeprefix(root)
        return any(logged.endswith(below_root) for logged in logged_paths)

    def _read_sink_log(self, root: str) -> dict[str, set[str]]:
        """The paths that a streaming query committed, by their last names.

        The log has a file for each of Spark's batches, numbered from 0. One whose name ends in `.compact` includes all
        before it.
        """
        log = posixpath.join(root, _SINK_LOG)
        names = sorted(filter(_SINK_LOG_FILE.fullmatch, self._folders.entries(log)))
        name_by_number = {int(name.removesuffix(".compact")): name for name in names}
        first = max((number for number, name in name_by_number.items() if name.endswith(".compact")), default=0)
        last = max(name_by_number, default=-1)
        committed: dict[str, set[str]] = {}
        for number in range(first, last + 1):
            if number not in name_by_number:
                raise ValueError(f"batch {number} is missing")
            text = self._folders.read(posixpath.join(log, name_by_number[number]))
            version, _, lines = text.partition(b"\n")
            if version.strip() != b"v1":
                raise ValueError(f"batch {number} is not in version v1")
            for line in filter(bytes.strip, lines.splitlines()):
                entry = json.loads(line)
                path = unquote(entry["path"])
                paths = committed.setdefault(posixpath.basename(path), set())
                if entry["action"] == "delete":
                    paths.discard(path)
                else:
                    paths.add(path)
        return committed


def _is_other_kind(file_name: str, written_names: Iterable[str]) -> bool:
    """Whether a file is unlike those that a streaming query wrote, as a saved state or an export is."""
    if file_name.startswith("part-"):
        return False
    _, suffix = posixpath.splitext(file_name)
    return all(written_suffix != suffix for _, written_suffix in map(posixpath.splitext, written_names))


@contextmanager
def _reading_list(list_name: str, name: str) -> Iterator[None]:
    """Refuse the file `name` if one of Spark's lists of valid files cannot be read or understood."""
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError) as error:
        cause = scrubbed(error)[:_MOST_CAUSE_CHARACTERS]
        raise InputError(
            f"cannot tell whether {name} is superseded, because Spark's list of valid files, {list_name}, cannot be "
            f"read ({cause}): restore the list, or copy the valid files to a folder outside this one"
        ) from None
