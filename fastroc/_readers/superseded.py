"""Files that are in a folder but are not among its rows: replaced since, or left by a job that failed."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from .._base.uris import scrubbed
from ..errors import InputError
from .folders import Folders

_SINK_LOG = "_spark_metadata"
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata": "Iceberg"}
_ICEBERG_METADATA = re.compile(r"(v\d+|\d+-[\w-]+|[\da-f-]{36})(\.gz)?\.metadata\.json(\.gz)?")
_IN_NO_TABLE = re.compile(r"\.(csv|tsv|txt|jsonl|ndjson|arrows?|feather|state)(\.(gz|bz2|zst|lz4|xz))?$", re.IGNORECASE)
"""Formats in which none of these tables keeps rows."""
_HADOOP_ATTEMPT = re.compile(r"/_temporary/\d+/")
_TRANSACTION = re.compile(r"-tid-([a-z0-9]+)-")

NONE_COMMITTED = "was replaced or never committed, by Spark's own records: pass the folder of a job that finished"


class _Commits(NamedTuple):
    """The `_started_<id>` and `_committed_<id>` markers that Databricks leaves in each folder that it writes to."""

    added: dict[str, set[str]]
    """The names of the valid files, for each transaction that has a marker."""
    removed: set[str]

    def allow(self, name: str) -> bool:
        if name in self.removed or name.startswith("_"):
            return False
        transaction = _TRANSACTION.search(name)
        # Markers are cleaned away in time, so a file whose transaction has none is valid.
        return transaction is None or transaction[1] not in self.added or name in self.added[transaction[1]]


class Logs:
    """The logs of tables and of Spark jobs above the files of one file system."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._above, self._sink_files = cache(self._find_logs), cache(self._read_sink_log)
        self._commits: dict[str, _Commits | None] = {}

    def is_current(self, path: str, name: str, named: bool = False) -> bool:
        """Whether a file's rows count. A file of a table whose log we do not read is refused.

        A file that was `named`, and not found in a folder, counts if it is of another kind than Spark wrote there.
        """
        folder, base = posixpath.split(path)
        spellings = {path, posixpath.join(self._folders.real(folder), base), self._folders.real(path)}
        return all([self._is_current(spelling, name, named) for spelling in spellings])  # noqa: C419

    def _is_current(self, path: str, name: str, named: bool) -> bool:
        folder, base = posixpath.split(path)
        if (commits := self._commits_beside(path, folder, name)) and not commits.allow(base):
            return False
        for root, log in self._above(folder):
            if log == _SINK_LOG:
                with _reading_list(_SINK_LOG, name):
                    listed = self._sink_files(root).get(base, ())
                if named and not listed and _is_foreign(base, self._sink_files(root)):
                    continue
                # The log has the paths that Spark wrote to, and the folder may have been moved or copied since.
                if not any(written.endswith(path[len(root) :]) for written in listed):
                    return False
            elif not _IN_NO_TABLE.search(base):
                raise InputError(
                    f"{name} belongs to a table in the {_TABLE_LOGS[log]} format, whose folder also holds superseded "
                    "files: export the table's rows to a folder outside it, or in Python pass the table's own Arrow "
                    "reader or dataset as data="
                )
        return not _HADOOP_ATTEMPT.search(path)

    def _find_logs(self, folder: str) -> list[tuple[str, str]]:
        """Each log in a folder or above it, as the folder that holds it and its name."""
        logs = self._folders.subfolders(folder, [*_TABLE_LOGS, _SINK_LOG])
        if "metadata" in logs and not self._is_iceberg(posixpath.join(folder, "metadata")):
            logs.remove("metadata")
        parent = posixpath.dirname(folder)
        return [(folder, log) for log in logs] + (self._above(parent) if parent not in ("", folder) else [])

    def _is_iceberg(self, metadata: str) -> bool:
        try:
            return any(map(_ICEBERG_METADATA.fullmatch, self._folders.entries(metadata)))
        except PermissionError:
            return False

    def _commits_beside(self, path: str, folder: str, name: str) -> _Commits | None:
        if folder not in self._commits:
            if (names := self._folders.hidden_beside(path)) is None:
                return None
            markers = [marker for marker in names if marker.startswith(("_started_", "_committed_"))]
            self._commits[folder] = self._read_commits(folder, markers, name) if markers else None
        return self._commits[folder]

    def _read_commits(self, folder: str, markers: list[str], name: str) -> _Commits:
        started = [marker.removeprefix("_started_") for marker in markers if marker.startswith("_started_")]
        commits = _Commits({transaction: set() for transaction in started}, set())
        for marker in (marker for marker in markers if marker.startswith("_committed_")):
            transaction = marker.removeprefix("_committed_")
            with _reading_list(marker, name):
                text = self._folders.read(posixpath.join(folder, marker))
                if text or transaction not in started:  # A cancelled job may leave its marker empty.
                    changes = json.loads(text)
                    commits.added[transaction] = set(changes["added"])
                    commits.removed.update(changes["removed"])
        return commits

    def _read_sink_log(self, root: str) -> dict[str, set[str]]:
        """The paths that a streaming query committed, by their last names.

        The log has a file for each batch, numbered from 0. One whose name ends in `.compact` includes all before it.
        """
        log = posixpath.join(root, _SINK_LOG)
        names = sorted(name for name in self._folders.entries(log) if re.fullmatch(r"\d+(\.compact)?", name))
        batches = {int(name.removesuffix(".compact")): name for name in names}
        first = max((number for number, name in batches.items() if name.endswith(".compact")), default=0)
        files: dict[str, set[str]] = {}
        for number in range(first, max(batches, default=-1) + 1):
            if number not in batches:
                raise ValueError(f"batch {number} is missing")
            version, _, lines = self._folders.read(posixpath.join(log, batches[number])).partition(b"\n")
            if version.strip() != b"v1":
                raise ValueError(f"batch {number} is not in version v1")
            for entry in map(json.loads, filter(bytes.strip, lines.splitlines())):
                path = unquote(entry["path"])
                paths = files.setdefault(posixpath.basename(path), set())
                (paths.discard if entry["action"] == "delete" else paths.add)(path)
        return files


def _is_foreign(name: str, written: Iterable[str]) -> bool:
    """Whether a file is unlike those that a streaming query wrote, as a saved state or an export is."""
    suffix = posixpath.splitext(name)[1]
    return not name.startswith("part-") and not any(posixpath.splitext(own)[1] == suffix for own in written)


@contextmanager
def _reading_list(log: str, name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"cannot tell whether {name} is superseded, because Spark's list of valid files, {log}, cannot be read "
            f"({scrubbed(error)[:200]}): restore the list, or copy the valid files to a folder outside this one"
        ) from None
