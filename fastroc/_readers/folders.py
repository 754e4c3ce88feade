"""The questions that listing puts to a file system, and this machine's answers. `stores.py` has an object store's."""

import os
import posixpath
import time
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from pyarrow import fs

_SETTLED_NANOSECONDS = 2 * 10**9
"""Some file systems keep times to two seconds. A change to a folder that is older than this must show in its times."""


class Stamp(NamedTuple):
    """What changes when a file is written."""

    size: int
    modified: int
    """In nanoseconds."""


class Folders(ABC):
    """One file system, which is asked each question once. Paths are absolute, and have forward slashes."""

    system: fs.FileSystem
    name: str
    """What tells it from other file systems, in which the same path is another file."""

    @abstractmethod
    def entries(self, folder: str) -> dict[str, bool]:
        """The names in a folder, and whether each is a folder."""

    @abstractmethod
    def is_folder(self, path: str) -> bool | None:
        """True for a folder, False for a file, and None if nothing is there."""

    @abstractmethod
    def subfolders(self, folder: str, names: Sequence[str]) -> list[str]:
        """Which of the names are folders in a folder. A folder that the user may not see has none."""

    @abstractmethod
    def markers_beside(self, path: str) -> list[str] | None:
        """The names that start with `_` or `.` in the folder of a path, or None if that cannot be listed."""

    @abstractmethod
    def stamp(self, path: str) -> Stamp:
        """A file's size and time, as they were when first asked for."""

    @abstractmethod
    def node(self, path: str) -> Hashable:
        """What all the paths of one file have in common, and no other file has."""

    def read(self, path: str) -> bytes:
        """The content of a small file."""
        with self.system.open_input_stream(path, compression=None) as stream:
            return bytes(stream.read())

    # These three matter where there are links.

    def is_link(self, path: str) -> bool:
        return False

    def real(self, path: str) -> str:
        """The path without links."""
        return path

    def child(self, folder: str, name: str) -> str:
        """The path of a name in a folder."""
        return posixpath.join(folder, name)

    # These two matter where each question is a request.

    def list_tree(self, folder: str) -> None:
        """Prepare for questions about everything below a folder."""
        return

    def tree_of(self, path: str) -> str:
        """The folder whose listing by `list_tree` had a path, or "" if there is none."""
        return ""


class LocalFolders(Folders):
    """This machine's folders. Arrow's own listing would follow links in circles, and skip those that lead nowhere."""

    def __init__(self) -> None:
        self.system = fs.LocalFileSystem()
        self.name = self.system.type_name
        self._entries: dict[str, dict[str, bool]] = {}
        self._links: set[str] = set()
        """The links in the folders of `_entries`."""
        self._real_paths: dict[str, str] = {}
        self._stats: dict[str, os.stat_result] = {}

    def entries(self, folder: str) -> dict[str, bool]:
        if folder not in self._entries:
            entries = {}
            with os.scandir(folder) as scan:
                for entry in scan:
                    if entry.is_symlink():
                        self._links.add(posixpath.join(folder, entry.name))
                        entries[entry.name] = os.path.isdir(entry)  # `is_dir` raises for a link that leads to itself.
                    else:
                        entries[entry.name] = entry.is_dir()
            self._entries[folder] = entries
        return self._entries[folder]

    def is_folder(self, path: str) -> bool | None:
        return os.path.isdir(path) if os.path.lexists(path) else None

    def subfolders(self, folder: str, names: Sequence[str]) -> list[str]:
        if folder in self._entries:
            return [name for name in names if self._entries[folder].get(name)]
        return [name for name in names if os.path.isdir(f"{folder}/{name}")]

    def markers_beside(self, path: str) -> list[str] | None:
        folder = posixpath.dirname(path)
        if folder in self._entries:
            return markers_among(self._entries[folder])
        try:
            stat = os.stat(folder)
            if time.time_ns() - stat.st_ctime_ns > _SETTLED_NANOSECONDS:
                return _remembered_markers(folder, node_of(stat))
            return markers_among(os.listdir(folder))
        except PermissionError:
            return None

    def stamp(self, path: str) -> Stamp:
        return stamp_of(self._stat(path))

    def node(self, path: str) -> Hashable:
        stat = self._stat(path)
        return node_of(stat) if stat.st_ino else self.real(path)  # Some file systems number no inodes.

    def _stat(self, path: str) -> os.stat_result:
        if path not in self._stats:
            self._stats[path] = os.stat(path)
        return self._stats[path]

    def is_link(self, path: str) -> bool:
        if posixpath.dirname(path) in self._entries:
            return path in self._links
        return os.path.islink(path)

    def real(self, path: str) -> str:
        if path not in self._real_paths:
            folder, name = posixpath.split(path)
            if not name or not folder or self.is_link(path):
                self._real_paths[path] = os.path.realpath(path).replace(os.sep, "/")
            else:
                self._real_paths[path] = posixpath.join(self.real(folder), name)
        return self._real_paths[path]

    def child(self, folder: str, name: str) -> str:
        if name == "..":
            return posixpath.dirname(self.real(folder))
        return posixpath.join(folder, name)


def absolute(path: str) -> str:
    """A local path from the root. It keeps its links, whose names may be hive keys."""
    if "/../" in f"/{path}":
        # After a link, `..` is not the folder that holds the link, so the path is resolved up to the last of them.
        before, up, after = path.rpartition("../")
        path = os.path.join(os.path.realpath(before + up), after)
    return os.path.abspath(path).replace(os.sep, "/")


def markers_among(names: Iterable[str]) -> list[str]:
    """The names under which a writer may keep its records."""
    return [name for name in names if name[0] in "_."]


@lru_cache(64)
def _remembered_markers(folder: str, version: Hashable) -> list[str]:
    """The markers in a folder, kept until its `version` changes. A call for each of its files then lists it once."""
    return markers_among(os.listdir(folder))


def stamp_of(stat: os.stat_result) -> Stamp:
    return Stamp(stat.st_size, stat.st_mtime_ns)


def node_of(stat: os.stat_result) -> Hashable:
    """What tells a local file from all others. Some network file systems repeat inode numbers, so it has more."""
    return stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
