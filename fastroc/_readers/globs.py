"""The files in a folder, or those that match a glob. `fnmatch` matches the names, one level at a time.

The walk is done here because `glob`, wcmatch and fsspec each either skip linked folders or follow links in circles,
and all take an existing `run[1]` for a pattern.
"""

import fnmatch
import posixpath
from collections import deque
from collections.abc import Iterator

from .folders import Folders
from .hive import hive_keys


def split_glob(path: str) -> tuple[str, list[str]]:
    """What comes before the first name with a wildcard, and the names from that one on."""
    names = path.split("/")
    for level, name in enumerate(names):
        if _has_wildcard(name):
            folder = "".join(f"{above}/" for above in names[:level])
            patterns = [pattern for pattern in names[level:] if pattern not in ("", ".")]
            return folder, patterns
    return path, []


def matching_files(folders: Folders, folder: str, patterns: list[str]) -> Iterator[str]:
    """The files below a folder that match a pattern for each level. Without patterns, all its files match.

    A folder that matches stands for all its files, and a file may come more than once.
    """
    if patterns in ([], ["**"]):
        yield from _all_files(folders, folder)
        return
    pattern, *deeper = patterns
    if pattern == "**":
        for below in _walk(folders, folder):
            yield from matching_files(folders, below, deeper)
        return
    for path, is_folder in _matching_entries(folders, folder, pattern).items():
        if is_folder:
            yield from matching_files(folders, path, deeper)
        elif not deeper:
            yield path


def _matching_entries(folders: Folders, folder: str, pattern: str) -> dict[str, bool]:
    """The paths in a folder that match, and whether each is a folder. A name that exists as written is no pattern."""
    if "*" not in pattern:
        path = folders.child(folder, pattern)
        is_folder = folders.is_folder(path)
        if is_folder is not None:
            return {path: is_folder}
    if not _has_wildcard(pattern):
        return {}
    folders.list_tree(folder)
    entries = folders.entries(folder)
    names = fnmatch.filter(entries, pattern)
    if not _is_hidden(pattern):
        names = [name for name in names if not _is_hidden(name)]
    return {posixpath.join(folder, name): entries[name] for name in names}


def _all_files(folders: Folders, root: str) -> Iterator[str]:
    """The files in a folder, at every depth, that are not hidden."""
    for folder in _walk(folders, root):
        prefix = posixpath.join(folder, "")
        for name, is_folder in folders.entries(folder).items():
            if not is_folder and not _is_hidden(name):
                yield prefix + name


def _walk(folders: Folders, root: str) -> Iterator[str]:
    """A folder and those below it. A link is followed unless it leads back up, or to nothing new.

    A folder that was visited is new again under other hive keys, since its files then get those too.
    """
    folders.list_tree(root)
    pending: deque[tuple[str, tuple[str, ...]]] = deque([(root, ())])  # Each with the real paths of those above it.
    visited = set()
    while pending:
        folder, ancestors = pending.popleft()
        real_path = folders.real(folder)
        visit = real_path, frozenset(hive_keys(folder).items())
        if real_path in ancestors or visit in visited:
            continue
        visited.add(visit)
        yield folder
        ancestors = (*ancestors, real_path)
        for name, is_folder in folders.entries(folder).items():
            if not is_folder or _is_hidden(name):
                continue
            path = posixpath.join(folder, name)
            if folders.is_link(path):  # Links wait, so that a folder is found under its real name first.
                pending.append((path, ancestors))
            else:
                pending.appendleft((path, ancestors))


def _has_wildcard(text: str) -> bool:
    return "*" in text or "?" in text or "[" in text


def _is_hidden(name: str) -> bool:
    """Whether a name is for a writer's bookkeeping. A hive key is not, even if it starts the same way."""
    return name.startswith(("_", ".")) and name != ".." and "=" not in name
