"""Paths, folders, globs and URIs as a list of files, in which each real file is once."""

import os
import posixpath
import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from .._base.text import shown
from .._base.uris import Uri, parse_uri, scrubbed
from ..errors import InputError
from .folders import Folders, LocalFolders, absolute, node_of
from .globs import matching_files, split_glob
from .hive import Keys, Route, agreed_keys, hive_keys
from .stores import Store, open_store, shown_cause
from .superseded import NONE_COMMITTED, Logs, log_places

SIGNATURE_BYTES = 8
"""This many bytes at the start of a file tell its format."""
JOINED_FILES = "it is several files joined end to end, which must be passed one by one"
"""Why a file of a format that has a footer may be `unreadable`."""


@dataclass(frozen=True)
class File:
    """A file as it was when `list_files` found it. Do not make one yourself.

    It may be passed wherever a path is taken, and is then not listed again. A file whose size or modification time has
    changed since it was listed is refused.

    Attributes:
        system: The PyArrow file system that holds it, or None for a pipe.
        path: Its path in that file system: absolute on this machine, "bucket/key" in a store, "-" for standard input.
        name: What messages call it. It is the path as it was given, without credentials.
        size: Its size in bytes, or 0 for a pipe.
        modified: When it was last written, in nanoseconds since 1970. A store's times are cut to whole seconds.
        identity: A digest of its file system, its path without links, its size and its time. A pipe has "".
        origin: The folder or glob that it was found by, or "" if it was only named itself.
        tree: The folder of a store whose listing had it, or "". One listing of that shows if any of its files changed.
        row_groups: The row groups to read where workers share a Parquet file, or None for all of the file.
        hive_keys: The hive keys in the names of its folders, such as `{"day": "2"}` for `day=2/a.parquet`.
        disputes: The hive keys on which its several paths disagree, each with the error for a call that needs it.
        real_path: Its path without links.
        node: What all the paths of one file have in common, and no other file has.
    """

    system: Any
    path: str
    name: str
    size: int = 0
    modified: int = 0
    identity: str = ""
    origin: str = ""
    tree: str = ""
    row_groups: range | None = None
    hive_keys: Keys = field(default_factory=dict, compare=False)
    disputes: Mapping[str, str] = field(default_factory=dict, compare=False)
    real_path: str = field(default="", compare=False, repr=False)
    node: Hashable = field(default=None, compare=False, repr=False)

    def __fspath__(self) -> str:
        return self.path if self.is_pipe or self.system.type_name == "local" else self.name

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once and in order, as standard input can."""
        return self.system is None


def is_remote(file: File) -> bool:
    """Whether each read of a file may be a request to a store."""
    return not file.is_pipe and not isinstance(file.system, fs.LocalFileSystem)


def list_files(paths: str | os.PathLike[str] | Sequence[str | os.PathLike[str]]) -> list[File]:
    """The files that `data=paths` would read. None of their rows is read.

    A folder is searched at every depth, except for names that start with `_` or `.`. Files that Spark's records show
    to be replaced or uncommitted are left out.

    Args:
        paths: One path or several. Each is a file, a folder, a glob, a URI such as `s3://bucket/key`, "-" for
            standard input, or a `File` that was listed before.

    Returns:
        Each real file once, however many paths or links lead to it. They come in the order of `paths`, and those of one
        folder or glob are sorted by path.

    Raises:
        InputError: If a path leads to no file or cannot be listed, if a file belongs to a Delta Lake, Hudi or Iceberg
            table, or if Spark's records leave no file.

    Example:
        Evaluate the files of one day::

            files = [file for file in fastroc.list_files("logs") if file.hive_keys["day"] == "2"]
            fastroc.evaluate("clicked", "p", data=files)
    """
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    if not isinstance(given, Sequence) or not all(isinstance(path, str | os.PathLike) for path in given):
        raise InputError(f"list_files takes a path or a list of paths, not {shown(paths)}")
    listing = _Listing()
    for path in given:
        if isinstance(path, File):
            listing.add_listed(path)
        else:
            with reading(os.fspath(path)):
                listing.add(os.fspath(path))
    if given and not listing.sightings:
        raise InputError(f"every file at {scrubbed(os.fspath(given[0]))} {NONE_COMMITTED}")
    return [seen[0] if len(seen) == 1 else _merged(seen) for seen in listing.sightings.values()]


class _Listing:
    """Gathers the files of several paths, with one view of each file system."""

    def __init__(self) -> None:
        self.sightings: dict[Hashable, list[File]] = {}
        """For each real file, or range of its row groups, every way in which it was reached."""
        self._local = LocalFolders()
        self._stores: dict[Uri, Store] = {}
        self._logs: dict[Folders, Logs] = {}

    def add(self, given: str) -> None:
        """Add the files of one path, folder, glob or URI."""
        if not given:
            raise _no_file(given)
        uri = parse_uri(given) if "://" in given else None
        if uri is not None and uri.scheme != "file":
            self._add_remote(uri, given)
            return
        path = os.path.expanduser(given) if uri is None else _local_path(uri, given)
        if os.path.isfile(path) and path != "-":
            self._add_file(self._local, absolute(path), path)
        elif path == "-" or (os.path.exists(path) and not os.path.isdir(path)):
            self._add_pipe(path)
        elif os.path.lexists(path):  # A name that exists as written is no pattern.
            self._add_matches(self._local, absolute(path), path, [], given)
        else:
            name, patterns = split_glob(path.replace(os.sep, "/"))
            self._add_matches(self._local, absolute(name), name, patterns, given)

    def add_listed(self, file: File) -> None:
        self.sightings.setdefault((file.node, file.row_groups), []).append(file)

    def _add_remote(self, uri: Uri, given: str) -> None:
        address = uri._replace(key="")
        is_first = address not in self._stores
        if is_first:
            self._stores[address] = open_store(uri, given)
        store = self._stores[address]
        key, patterns = split_glob(uri.key)
        root = (store.prefix + key).rstrip("/") or "/"
        name = scrubbed(f"{uri.scheme}://{uri.authority}/") + key
        if is_first:  # Later paths mostly share its folders, and may be known from a listing.
            store.folders.ask_ahead([root, *log_places(root)])
        self._add_matches(store.folders, root, name, patterns, given)

    def _add_matches(self, folders: Folders, root: str, root_name: str, patterns: list[str], given: str) -> None:
        """Add the file at `root`, or the files below it that match. Messages call the root `root_name`."""
        is_folder = folders.is_folder(root)
        if is_folder is False and not patterns:
            self._add_file(folders, root, root_name)
            return
        paths = sorted(set(matching_files(folders, root, patterns))) if is_folder else []
        if not paths:
            raise _no_file(given)
        origin = scrubbed(given)
        prefix = posixpath.join(root, "")
        for path in paths:
            # A pattern with `..` in it may lead outside the root.
            name = posixpath.join(root_name, path.removeprefix(prefix)) if path.startswith(prefix) else path
            self._add_file(folders, path, name, origin)

    def _add_file(self, folders: Folders, path: str, name: str, origin: str = "") -> None:
        """Add one file, unless a log shows that it was superseded."""
        if folders not in self._logs:
            self._logs[folders] = Logs(folders)
        if self._logs[folders].is_current(path, name, was_named=not origin):
            self.add_listed(listed_file(folders, path, name, origin))

    def _add_pipe(self, path: str) -> None:
        node: Hashable
        try:
            stat = os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(path)
            # With `- < file` it has a size, and the node of that file. A real pipe's times change as it is written.
            node = node_of(stat) if stat.st_size else (stat.st_dev, stat.st_ino or path)
        except OSError, ValueError:  # Reading it will say what is wrong.
            node = path
        name = "standard input" if path == "-" else path
        self.add_listed(File(None, path, name, hive_keys=hive_keys(os.path.dirname(path)), node=node))


def listed_file(folders: Folders, path: str, name: str, origin: str = "") -> File:
    """The `File` for a path, with the size and time that it has at present."""
    try:
        stamp = folders.stamp(path)
    except OSError as error:
        raise unreadable(name, error.strerror or error) from None
    facts = f"{folders.name}\0{folders.real(path)}\0{stamp.size}\0{stamp.modified}"
    return File(
        folders.system,
        path,
        name,
        size=stamp.size,
        modified=stamp.modified,
        identity=blake2b(facts.encode(errors="surrogatepass"), digest_size=12).hexdigest(),
        origin=origin,
        tree=folders.tree_of(path),
        hive_keys=hive_keys(path.rpartition("/")[0]),
        real_path=folders.real(path),
        node=folders.node(path),
    )


def _local_path(uri: Uri, given: str) -> str:
    """The path in a `file://` URI."""
    if uri.authority not in ("", "localhost"):
        raise InputError(f"{scrubbed(given)} names a host: write a local file as file:///path, with three slashes")
    root = "" if os.name == "nt" else "/"  # On Windows, the key starts with a drive.
    return root + unquote(uri.key, errors="surrogateescape")


def _merged(sightings: Sequence[File]) -> File:
    """One file for several paths: under a path without links if there is one, and with the hive keys of them all."""

    def rank(file: File) -> tuple[bool, str]:
        has_links = file.path != file.real_path
        return has_links, file.real_path

    chosen = min(sightings, key=rank)
    keys, disputes = agreed_keys(Route(file.name, file.real_path, file.hive_keys) for file in sightings)
    earlier_disputes = {key: error for file in sightings for key, error in file.disputes.items()}
    origin = chosen.origin or next((file.origin for file in sightings if file.origin), "")
    return replace(chosen, origin=origin, hive_keys=keys, disputes={**earlier_disputes, **disputes})


def one_file(path: str | os.PathLike[str], way_out: str) -> File:
    """The file at a path, which must not be a folder or a glob of several."""
    files = list_files(path)
    if len(files) != 1:
        raise InputError(f"{scrubbed(path)} is {len(files)} files: {way_out}")
    return files[0]


def _no_file(given: str) -> InputError:
    return InputError(f"there is no file at {scrubbed(given)}: check the path")


def unreadable(name: str, error: object) -> InputError:
    """The error for a file that cannot be read, with its cause."""
    return InputError(
        f"cannot read {scrubbed(name)}: {shown_cause(error)}. "
        "If the file is cut or damaged, copy or write it again, or leave it out"
    )


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an `InputError` that names it."""
    try:
        yield
    except (OSError, EOFError, UnicodeError, pa.ArrowException) as error:
        raise unreadable(name, error) from None
