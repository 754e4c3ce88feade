"""What is in an object store, or in any other Arrow file system without links, found with few requests."""

import os
import posixpath
import re
from collections.abc import Hashable, Iterable, Sequence
from hashlib import blake2b
from typing import NamedTuple

import pyarrow as pa
from pyarrow import fs

from .._base.uris import Uri, scrubbed
from .._engine.threads import each
from ..errors import InputError
from .downloads import REQUESTS_AT_ONCE
from .folders import Folders, Stamp, markers_among

_NANOSECONDS_A_SECOND = 10**9
_DENIED = re.compile(r"denied|forbidden|authoriz", re.IGNORECASE)
"""PyArrow reports a store's refusal as an `OSError` like any other, in the store's words."""
_MOST_CAUSE_CHARACTERS = 300


class StoreFolders(Folders):
    """The folders that the keys of a store imply."""

    def __init__(self, system: fs.FileSystem) -> None:
        self.system = system
        self.name = _store_name(system)
        self._entries: dict[str, dict[str, bool]] = {}
        self._stamps: dict[str, Stamp] = {}
        self._trees: set[str] = set()
        self._denied: set[str] = set()
        self._answers: dict[str, fs.FileInfo | OSError] = {}

    def ask_ahead(self, paths: Iterable[str]) -> None:
        """Ask what is at some paths, all at once. An error is kept until its answer is needed."""

        def ask(path: str) -> None:
            try:
                self._answers[path] = self.system.get_file_info(path)
            except OSError as error:
                self._answers[path] = error

        each(ask, [path for path in paths if path not in self._answers], REQUESTS_AT_ONCE)

    def _info(self, path: str) -> fs.FileInfo:
        self.ask_ahead([path])
        answer = self._answers[path]
        if isinstance(answer, OSError):
            raise answer
        return answer

    def entries(self, folder: str) -> dict[str, bool]:
        if folder not in self._entries:
            self._list(folder, recursive=False)
        return self._entries[folder]

    def list_tree(self, folder: str) -> None:
        """List everything below a folder at once, which takes one request for a thousand objects."""
        if not self.tree_of(folder):
            self._list(folder, recursive=True)
            self._trees.add(folder)

    def tree_of(self, path: str) -> str:
        while path and path not in self._trees:
            parent = posixpath.dirname(path)
            path = "" if parent == path else parent
        return path

    def _list(self, root: str, recursive: bool) -> None:
        """Ask the store what is in a folder, and remember the entries and stamps."""
        entries: dict[str, dict[str, bool]] = {root: {}}
        for info in self.system.get_file_info(fs.FileSelector(root, allow_not_found=True, recursive=recursive)):
            path = info.path.rstrip("/")
            is_folder = info.type == fs.FileType.Directory
            if not is_folder:
                self._keep_stamp(info)
            elif recursive:
                entries.setdefault(path, {})
            # A store need not list the folders that its keys imply, so each is entered on the way up to the root.
            while len(path) > len(root):
                folder, name = posixpath.split(path)
                names = entries.setdefault(folder, {})
                if names.get(name):
                    break
                names[name] = is_folder
                path = folder
                is_folder = True
        self._entries |= entries

    def _keep_stamp(self, info: fs.FileInfo) -> None:
        # A listing may give fractions of a second that a question about one object does not.
        seconds = (info.mtime_ns or 0) // _NANOSECONDS_A_SECOND
        self._stamps[info.path] = Stamp(info.size or 0, seconds * _NANOSECONDS_A_SECOND)

    def _entries_beside(self, path: str) -> dict[str, bool] | None:
        """The entries of a path's folder, if they are known or cheap to list, and else None.

        A folder that Spark or Hive wrote has few files. Any other may hold millions.
        """
        folder, name = posixpath.split(path)
        if folder not in self._entries:
            is_from_job = name.startswith("part-") or "-tid-" in name or "=" in posixpath.basename(folder)
            if not folder or not is_from_job:
                return None
        if folder in self._denied:
            return None
        try:
            return self.entries(folder)
        except OSError as error:
            if not _is_denial(error):
                raise
            self._denied.add(folder)
            return None

    def markers_beside(self, path: str) -> list[str] | None:
        entries = self._entries_beside(path)
        return None if entries is None else markers_among(entries)

    def is_folder(self, path: str) -> bool | None:
        entries = self._entries_beside(path)
        if entries is not None:
            return entries.get(posixpath.basename(path))
        info = self._info(path)
        if info.type == fs.FileType.NotFound:
            return None
        if info.type == fs.FileType.File:
            self._keep_stamp(info)
        return bool(info.type == fs.FileType.Directory)

    def subfolders(self, folder: str, names: Sequence[str]) -> list[str]:
        paths = [posixpath.join(folder, name) for name in names]
        entries = self._entries_beside(paths[0])
        if entries is not None:
            return [name for name in names if entries.get(name)]
        self.ask_ahead(paths)
        try:
            infos = list(map(self._info, paths))
        except OSError as error:
            if not _is_denial(error):
                raise
            return []
        return [info.base_name for info in infos if info.type == fs.FileType.Directory]

    def stamp(self, path: str) -> Stamp:
        if path not in self._stamps:
            info = self._info(path)
            if info.type != fs.FileType.File:
                raise FileNotFoundError("there is no such file")
            self._keep_stamp(info)
        return self._stamps[path]

    def node(self, path: str) -> Hashable:
        return self.name, path


class Store(NamedTuple):
    """A bucket or a host that has been opened."""

    folders: StoreFolders
    prefix: str
    """What comes before a key in the file system's paths, such as "bucket/"."""


def open_store(uri: Uri, given: str) -> Store:
    """The store that a URI points into. `given` is the URI as it was written, for messages."""
    bucket = uri.authority.rpartition("@")[2]
    if uri.scheme in ("s3", "gs", "gcs") and ":" in bucket:
        raise InputError(f"{scrubbed(given)} names no bucket: in a password, write / as %2F and ? as %3F")
    # PyArrow would decode the key and cut it at `#`, so it is shown a stand-in.
    address = f"{uri.scheme}://{uri.authority}/key{uri.query}".replace("#", "%23").replace(" ", "%20")
    try:
        system, path = fs.FileSystem.from_uri(address)
    except (OSError, ValueError, pa.ArrowException) as error:
        cause = shown_cause(str(error).replace(address, scrubbed(given)))
        raise InputError(f"cannot open {scrubbed(given)}: {cause}. Check the URI and its parameters") from None
    return Store(StoreFolders(system), path.removesuffix("key"))


def shown_cause(error: object) -> str:
    """A file system's error as a clause for a message: short, and without the credentials that it may quote."""
    return scrubbed(error).strip().rstrip(".")[:_MOST_CAUSE_CHARACTERS]


def _store_name(system: fs.FileSystem) -> str:
    """A `Folders.name` that shows no credentials. PyArrow gives a file system's settings only to pickle."""
    if system.type_name == "gcs":
        return "gcs"
    if isinstance(system, fs.S3FileSystem):
        _, (options, *_) = system.__reduce__()
        endpoint = (
            options["endpoint_override"]
            or os.environ.get("AWS_ENDPOINT_URL_S3")
            or os.environ.get("AWS_ENDPOINT_URL", "")
        )
        host = re.sub(r".*(://|@)", "", endpoint).rstrip("/")
        return f"s3 {host}"
    # Any other is known by its settings, such as its host, account or archive.
    if isinstance(system, fs.PyFileSystem):
        settings = system.handler.fs.__dask_tokenize__()  # fsspec keeps a hash of them.
    else:
        _, settings, *_ = system.__reduce__()
    return f"{system.type_name} {blake2b(repr(settings).encode(), digest_size=12).hexdigest()}"


def _is_denial(error: OSError) -> bool:
    """Whether the user may not see a folder. Someone may well be let into a folder and not into its parent."""
    return isinstance(error, PermissionError) or _DENIED.search(str(error)) is not None
