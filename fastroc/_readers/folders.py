"""What is in folders, here or in an object store. Each question is put to the file system once."""

import os
import posixpath
import re
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import filter as matching
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple
from urllib.parse import unquote

from pyarrow import fs

from .._engine.threads import each

_SECOND = 10**9
_DENIED = re.compile(r"denied|forbidden|authoriz", re.IGNORECASE)


class Stamp(NamedTuple):
    """What changes when a file is written."""

    size: int
    modified: int
    """In nanoseconds."""


def is_hidden(name: str) -> bool:
    """Writers keep their bookkeeping under such names. A hive key may start that way too."""
    return name.startswith(("_", ".")) and name != ".." and "=" not in name


def has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


@lru_cache(4096)
def hive_keys(folder: str) -> dict[str, str | None]:
    """The keys in a path's `key=value` names. Callers share the result, and must not change it."""
    pairs = (name.partition("=") for name in folder.split("/") if "=" in name)
    return {unquote(key): None if text == "__HIVE_DEFAULT_PARTITION__" else unquote(text) for key, _, text in pairs}


def absolute(path: str) -> str:
    """A local path from the root, with its links, whose names may be hive keys."""
    before, up, after = path.rpartition("../") if "/../" in f"/{path}" else ("", "", path)
    start = os.path.realpath(before + up) if up else ""  # After a link, `..` is not the folder that holds the link.
    return os.path.abspath(os.path.join(start, after)).replace(os.sep, "/")


def _store_name(system: Any) -> str:
    """What tells a file system from others, in which the same path is another file. It shows no credentials."""
    if isinstance(system, fs.LocalFileSystem) or system.type_name == "gcs":
        return str(system.type_name)
    if isinstance(system, fs.S3FileSystem):
        endpoint = system.__reduce__()[1][0]["endpoint_override"]
        endpoint = endpoint or os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL", "")
        return "s3 " + re.sub(r".*(://|@)", "", endpoint).rstrip("/")
    # Any other is known by its settings, such as its host, account or archive. fsspec keeps a hash of them.
    settings = system.handler.fs.__dask_tokenize__() if isinstance(system, fs.PyFileSystem) else system.__reduce__()[1]
    return f"{system.type_name} {blake2b(repr(settings).encode(), digest_size=12).hexdigest()}"


class Folders:
    """An Arrow file system without links. Paths are absolute, and have forward slashes."""

    def __init__(self, system: Any) -> None:
        self.system = system
        self.name = _store_name(system)
        self._entries: dict[str, dict[str, bool]] = {}
        self._stamps: dict[str, Stamp] = {}
        self._trees: set[str] = set()
        self._denied: set[str] = set()

    def entries(self, folder: str) -> dict[str, bool]:
        """The names in a folder, and whether each is a folder."""
        if folder not in self._entries:
            self._list(folder, recursive=False)
        return self._entries[folder]

    def list_tree(self, folder: str) -> None:
        """Prepare for questions about everything below a folder: a store lists a thousand objects a request."""
        if not self.tree_of(folder):
            self._list(folder, recursive=True)
            self._trees.add(folder)

    def tree_of(self, path: str) -> str:
        """The folder given to `list_tree` that holds a path, if there is one."""
        return next((folder for folder in ancestors(path) if folder in self._trees), "") if self._trees else ""

    def _list(self, root: str, recursive: bool) -> None:
        entries: dict[str, dict[str, bool]] = {root: {}}
        for info in self.system.get_file_info(fs.FileSelector(root, allow_not_found=True, recursive=recursive)):
            path, is_folder = info.path.rstrip("/"), info.type == fs.FileType.Directory
            if not is_folder:
                self._note(info)
            elif recursive:
                entries.setdefault(path, {})
            while len(path) > len(root):  # A store need not list the folders that its keys imply.
                folder, name = posixpath.split(path)
                names = entries.setdefault(folder, {})
                if names.get(name):
                    break
                names[name] = is_folder
                path, is_folder = folder, True
        self._entries |= entries

    def _note(self, info: Any) -> None:
        # A listing may give fractions of a second that a question about one object does not.
        self._stamps[info.path] = Stamp(info.size or 0, (info.mtime_ns or 0) // _SECOND * _SECOND)

    def neighbours(self, path: str) -> dict[str, bool] | None:
        """The entries beside a path, if they are known or are a writer's few. Any other folder may hold millions."""
        folder, name = posixpath.split(path)
        is_writers = name.startswith("part-") or "-tid-" in name or "=" in posixpath.basename(folder)
        if folder not in self._entries and not (folder and is_writers):
            return None
        try:
            return None if folder in self._denied else self.entries(folder)
        except OSError as error:
            _raise_unless_denied(error)
            self._denied.add(folder)
            return None

    def hidden_beside(self, path: str) -> list[str] | None:
        """The hidden names among a path's `neighbours`."""
        return None if (names := self.neighbours(path)) is None else _hidden_among(names)

    def is_folder(self, path: str) -> bool | None:
        """None if nothing is there."""
        if (names := self.neighbours(path)) is not None:
            return names.get(posixpath.basename(path))
        info = self.system.get_file_info(path)
        if info.type == fs.FileType.File:
            self._note(info)
        return None if info.type == fs.FileType.NotFound else bool(info.type == fs.FileType.Directory)

    def subfolders(self, folder: str, names: Sequence[str]) -> list[str]:
        """Those of some names that are folders in a folder. A user may be let into a folder and not its parent."""
        paths = [posixpath.join(folder, name) for name in names]
        if (entries := self.neighbours(paths[0])) is not None:
            return [name for name in names if entries.get(name)]
        try:
            infos = each(self.system.get_file_info, paths, len(paths))  # The threads only wait for the store.
            return [info.base_name for info in infos if info.type == fs.FileType.Directory]
        except OSError as error:
            _raise_unless_denied(error)
            return []

    def real(self, path: str) -> str:
        """The path without links."""
        return path

    def is_link(self, path: str) -> bool:
        return False

    def stamp(self, path: str) -> Stamp:
        if path not in self._stamps:
            if (info := self.system.get_file_info(path)).type != fs.FileType.File:
                raise FileNotFoundError("there is no such file")
            self._note(info)
        return self._stamps[path]

    def node(self, path: str) -> object:
        """What all the paths of one file have in common."""
        return self.name, path

    def read(self, path: str) -> bytes:
        with self.system.open_input_stream(path, compression=None) as stream:
            return bytes(stream.read())

    def walk(self, root: str) -> Iterator[str]:
        """A folder and those below it. A link is followed unless it leads back, or to nothing new."""
        self.list_tree(root)
        pending: deque[tuple[str, tuple[str, ...]]] = deque([(root, ())])
        seen = set()
        while pending:
            folder, above = pending.popleft()
            real = self.real(folder)
            if real in above or (visit := (real, frozenset(hive_keys(folder).items()))) in seen:
                continue
            seen.add(visit)
            yield folder
            for name, is_folder in self.entries(folder).items():
                if is_folder and not is_hidden(name):
                    path = posixpath.join(folder, name)
                    # Links wait, so that a folder is found under its own name first.
                    (pending.append if self.is_link(path) else pending.appendleft)((path, (*above, real)))

    def files(self, root: str) -> Iterator[str]:
        """The files in a folder, at every depth."""
        for folder in self.walk(root):
            start = posixpath.join(folder, "")
            yield from (start + name for name, inner in self.entries(folder).items() if not (inner or is_hidden(name)))

    def matches(self, folder: str, patterns: Sequence[str]) -> Iterator[str]:
        """The files of a glob, given as a pattern for each level. A name that is there as written is no pattern."""
        if not patterns or list(patterns) == ["**"]:
            yield from self.files(folder)
            return
        pattern, rest = patterns[0], patterns[1:]
        if pattern == "**":
            for below in self.walk(folder):
                yield from self.matches(below, rest)
            return
        path = self._child(folder, pattern)
        if "*" not in pattern and (is_folder := self.is_folder(path)) is not None:
            found = {path: is_folder}
        elif has_wildcard(pattern):
            self.list_tree(folder)
            entries = self.entries(folder)
            names = (name for name in matching(entries, pattern) if is_hidden(pattern) or not is_hidden(name))
            found = {posixpath.join(folder, name): entries[name] for name in names}
        else:
            return
        for path, is_folder in found.items():
            if is_folder:
                yield from self.matches(path, rest)
            elif not rest:
                yield path

    def _child(self, folder: str, name: str) -> str:
        return posixpath.join(folder, name)


class LocalFolders(Folders):
    """This machine's folders. Arrow's own listing would follow links in circles, and skip those that lead nowhere."""

    def __init__(self) -> None:
        super().__init__(fs.LocalFileSystem())
        self._links: set[str] = set()
        self._reals: dict[str, str] = {}
        self._stats: dict[str, os.stat_result] = {}

    def list_tree(self, folder: str) -> None:
        pass

    def _list(self, root: str, recursive: bool) -> None:
        with os.scandir(root) as scan:
            found = list(scan)
        links = {entry.name for entry in found if entry.is_symlink()}
        self._links.update(posixpath.join(root, name) for name in links)
        self._entries[root] = {
            entry.name: os.path.isdir(entry) if entry.name in links else entry.is_dir() for entry in found
        }

    def hidden_beside(self, path: str) -> list[str] | None:
        if (folder := posixpath.dirname(path)) in self._entries:
            return _hidden_among(self._entries[folder])
        try:
            stat = os.stat(folder)
            is_settled = time.time_ns() - stat.st_ctime_ns > 2 * _SECOND  # A change must now show in its times.
            return _remembered_hidden(folder, node_of(stat)) if is_settled else _hidden_among(os.listdir(folder))
        except PermissionError:
            return None

    def is_folder(self, path: str) -> bool | None:
        return os.path.isdir(path) if os.path.lexists(path) else None

    def subfolders(self, folder: str, names: Sequence[str]) -> list[str]:
        if (entries := self._entries.get(folder)) is not None:
            return [name for name in names if entries.get(name)]
        return [name for name in names if os.path.isdir(f"{folder}/{name}")]

    def is_link(self, path: str) -> bool:
        return path in self._links if posixpath.dirname(path) in self._entries else os.path.islink(path)

    def real(self, path: str) -> str:
        if path not in self._reals:
            folder, name = posixpath.split(path)
            if not name or not folder or self.is_link(path):
                self._reals[path] = os.path.realpath(path).replace(os.sep, "/")
            else:
                self._reals[path] = posixpath.join(self.real(folder), name)
        return self._reals[path]

    def _stat(self, path: str) -> os.stat_result:
        if path not in self._stats:
            self._stats[path] = os.stat(path)
        return self._stats[path]

    def stamp(self, path: str) -> Stamp:
        return stamp_of(self._stat(path))

    def node(self, path: str) -> object:
        return node_of(stat) if (stat := self._stat(path)).st_ino else self.real(path)

    def _child(self, folder: str, name: str) -> str:
        return posixpath.dirname(self.real(folder)) if name == ".." else posixpath.join(folder, name)


def _hidden_among(names: Iterable[str]) -> list[str]:
    return [name for name in names if name[0] in "_."]


@lru_cache(64)
def _remembered_hidden(folder: str, version: object) -> list[str]:
    """A program that makes a call for each file of a large folder would otherwise list it each time."""
    return _hidden_among(os.listdir(folder))


def stamp_of(stat: os.stat_result) -> Stamp:
    return Stamp(stat.st_size, stat.st_mtime_ns)


def node_of(stat: os.stat_result) -> object:
    """Some network file systems repeat inode numbers, so the size and times must agree too."""
    return stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def ancestors(path: str) -> Iterator[str]:
    """A path, and each folder above it."""
    while path:
        yield path
        path = "" if (parent := posixpath.dirname(path)) == path else parent


def _raise_unless_denied(error: OSError) -> None:
    if not isinstance(error, PermissionError) and not _DENIED.search(str(error)):
        raise error
