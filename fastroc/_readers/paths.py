"""Paths, folders, globs and URIs as a list of files, in which each real file is once."""

import os
import posixpath
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from pyarrow import fs

from .._base.uris import Uri, parse_uri, scrubbed
from ..errors import InputError
from .folders import Folders, LocalFolders, absolute, has_wildcard, hive_keys, node_of
from .superseded import NONE_COMMITTED, Logs

Keys = Mapping[str, Any]


@dataclass(frozen=True)
class File:
    system: Any
    """A PyArrow file system, or None for standard input and pipes, which can be read only once and in order."""
    path: str
    name: str
    """For messages. It holds no credentials."""
    size: int = 0
    modified: int = 0
    """In nanoseconds."""
    identity: str = ""
    """A digest of the real path, size and modification time, as they were when listed. A pipe has none."""
    origin: str = ""
    """The folder or glob that it was found by, if any."""
    tree: str = ""
    """The remote folder whose listing had it, if any."""
    row_groups: range | None = None
    """The part of a Parquet file to read, if not all of it."""
    partition: Keys = field(default_factory=dict, compare=False)
    """The hive keys in the folders' names."""
    disputes: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The keys on which the file's paths disagree, each with the message for a call that needs it."""

    @property
    def is_pipe(self) -> bool:
        """Whether it can be read only once, as standard input can."""
        return self.system is None


class Spelling(NamedTuple):
    """One of the paths that lead to a file."""

    name: str
    real: str
    keys: Keys


def unreadable(name: str, error: object) -> InputError:
    return InputError(
        f"cannot read {scrubbed(name)}: {scrubbed(error).strip().rstrip('.')[:300]}. "
        "If the file is cut or damaged, copy or write it again, or leave it out"
    )


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Name the file in whatever goes wrong with it."""
    try:
        yield
    except (OSError, EOFError, UnicodeError, pa.ArrowException) as error:
        raise unreadable(name, error) from None


def list_files(paths: Sequence[str | os.PathLike[str]]) -> list[File]:
    listing = _Listing()
    for path in [os.fspath(path) for path in paths]:
        with reading(path):
            listing.add(path)
    if paths and not listing.found:
        raise InputError(f"every file at {scrubbed(os.fspath(paths[0]))} {NONE_COMMITTED}")
    return [_one_of(same) for same in listing.found.values()]


class _Listing:
    def __init__(self) -> None:
        self.found: dict[object, list[tuple[File, str]]] = {}
        """For each real file, every way in which it was reached, with the real path of that way."""
        self._local = LocalFolders()
        self._stores: dict[Uri, tuple[Folders, str]] = {}
        self._logs: dict[Folders, Logs] = {}

    def add(self, given: str) -> None:
        uri = parse_uri(given)
        if uri is not None and uri.scheme != "file":
            folders, start = self._store(uri, given)
            fixed, patterns = _split_glob(uri.key)
            root, name = (start + fixed).rstrip("/") or "/", scrubbed(f"{uri.scheme}://{uri.authority}/") + fixed
        else:
            path = os.path.expanduser(given) if uri is None else _local_path(uri, given)
            if path == "-" or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)):
                return self._add_pipe(path)
            name, patterns = (path, []) if os.path.lexists(path) else _split_glob(path.replace(os.sep, "/"))
            folders, root = self._local, absolute(name)
        is_folder = folders.is_folder(root) if given else None
        if is_folder is False and not patterns:
            return self._add_file(folders, root, name, "")
        matches = sorted(set(folders.matches(root, patterns))) if is_folder else []
        if not matches:
            raise InputError(f"there is no file at {scrubbed(given)}: check the path")
        origin, top = scrubbed(given), posixpath.join(root, "")
        for match in matches:
            below = posixpath.join(name, match[len(top) :]) if match.startswith(top) else match
            self._add_file(folders, match, below, origin)

    def _add_pipe(self, path: str) -> None:
        try:
            stat = os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(path)
            node = node_of(stat) if stat.st_size else (stat.st_dev, stat.st_ino or path)
        except (OSError, ValueError):  # Reading it will say what is wrong.
            node = path
        pipe = File(None, path, "standard input" if path == "-" else path, partition=hive_keys(os.path.dirname(path)))
        self.found.setdefault(node, []).append((pipe, ""))

    def _add_file(self, folders: Folders, path: str, name: str, origin: str) -> None:
        if folders not in self._logs:
            self._logs[folders] = Logs(folders)
        if not self._logs[folders].is_current(path, name, named=not origin):
            return
        file, real = listed_file(folders, path, name, origin), folders.real(path)
        self.found.setdefault(folders.node(path), []).append((file, real))

    def _store(self, uri: Uri, given: str) -> tuple[Folders, str]:
        """A URI's file system, and what comes before a key in its paths."""
        if uri.scheme in ("s3", "gs", "gcs") and ":" in uri.authority.rpartition("@")[2]:
            raise InputError(f"{scrubbed(given)} names no bucket: in a password, write / as %2F and ? as %3F")
        if (store := uri._replace(key="")) not in self._stores:
            # PyArrow would decode the key and cut it at `#`, so it is shown a stand-in.
            address = f"{uri.scheme}://{uri.authority}/key{uri.query}".replace("#", "%23").replace(" ", "%20")
            try:
                system, path = fs.FileSystem.from_uri(address)
            except (OSError, ValueError, pa.ArrowException) as error:
                cause = scrubbed(str(error).replace(address, scrubbed(given))).strip().rstrip(".")[:300]
                raise InputError(f"cannot open {scrubbed(given)}: {cause}. Check the URI and its parameters") from None
            self._stores[store] = Folders(system), path.removesuffix("key")
        return self._stores[store]


def listed_file(folders: Folders, path: str, name: str, origin: str = "") -> File:
    """A file as it is now."""
    try:
        size, modified = folders.stamp(path)
    except OSError as error:
        raise unreadable(name, error.strerror or error) from None
    facts = f"{folders.name}\0{folders.real(path)}\0{size}\0{modified}".encode(errors="surrogatepass")
    identity, keys = blake2b(facts, digest_size=12).hexdigest(), hive_keys(path.rpartition("/")[0])
    return File(folders.system, path, name, size, modified, identity, origin, folders.tree_of(path), partition=keys)


def _local_path(uri: Uri, given: str) -> str:
    if uri.authority not in ("", "localhost"):
        raise InputError(f"{scrubbed(given)} names a host: write a local file as file:///path, with three slashes")
    return ("" if os.name == "nt" else "/") + unquote(uri.key, errors="surrogateescape")


def _split_glob(path: str) -> tuple[str, list[str]]:
    """What comes before the first name with a wildcard, and the names from that one on."""
    names = path.split("/")
    first = next((i for i, name in enumerate(names) if has_wildcard(name)), None)
    if first is None:
        return path, []
    return "".join(f"{name}/" for name in names[:first]), [name for name in names[first:] if name not in ("", ".")]


def _one_of(same: Sequence[tuple[File, str]]) -> File:
    """A file that was reached in several ways: under its real path if that is one, and with the keys of them all."""
    if len(same) == 1:
        return same[0][0]
    chosen, _ = min(same, key=lambda way: (way[0].path != way[1], way[1]))
    keys, disputes = agreed_keys(Spelling(file.name, real, file.partition) for file, real in same)
    origin = chosen.origin or next((file.origin for file, _ in same if file.origin), "")
    return replace(chosen, origin=origin, partition=keys, disputes=disputes)


def agreed_keys(spellings: Iterable[Spelling]) -> tuple[Keys, dict[str, str]]:
    """The hive keys of one file, and its `File.disputes`. A folder that really holds it outranks a link's name."""
    claims: dict[str, dict[Any, str]] = {}
    held = set()
    for name, real, keys in spellings:
        for key, value in keys.items():
            claims.setdefault(key, {}).setdefault(value, name)
            if (key, None if value is None else str(value)) in hive_keys(posixpath.dirname(real)).items():
                held.add((key, value))
    agreed, disputes = {}, {}
    for key, names in claims.items():
        agreed[key], *others = [value for value in names if (key, value) in held] or names
        if others:
            disputes[key] = (
                f"{names[agreed[key]]} and {names[others[0]]} are one file, whose rows count once, but they disagree "
                f"on its {key!r}: leave one path out, or make one a copy if its rows belong to both"
            )
    return agreed, disputes
