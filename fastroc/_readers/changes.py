"""Files that are written while they are read. What was read may then be part of one version, or parts of two."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from pyarrow import fs

from ..errors import InputError
from .folders import Stamp, stamp_of
from .paths import File, is_remote, reading
from .stores import StoreFolders

_FEW_OBJECTS = 4
"""Up to this many objects of one listing are asked about one by one. For more, their folder is listed again."""


def changed(name: str) -> InputError:
    """The error for a file that was written while it was read."""
    return InputError(f"{name} changed while it was read: wait until it is written, or evaluate a copy")


@contextmanager
def unchanged(files: Sequence[File]) -> Iterator[None]:
    """On leaving, refuse any file that is no longer as it was listed.

    That error takes the place of any other `InputError`, which the change has most likely caused.
    """
    try:
        yield
    except InputError:
        _refuse_changed(files)
        raise
    _refuse_changed(files)


def _refuse_changed(files: Sequence[File]) -> None:
    remote = list(filter(is_remote, files))
    systems = {id(file.system): file.system for file in remote}  # By id, since file systems cannot be hashed.
    stores = {key: StoreFolders(system) for key, system in systems.items()}
    files_in_tree = Counter(file.tree for file in remote)

    def is_listed_again(file: File) -> bool:
        return bool(file.tree) and files_in_tree[file.tree] > _FEW_OBJECTS

    def stamp_in_store(file: File) -> Stamp:
        store = stores[id(file.system)]
        if is_listed_again(file):
            store.list_tree(file.tree)
        return store.stamp(file.path)

    for store in stores.values():
        store.ask_ahead(file.path for file in remote if file.system is store.system and not is_listed_again(file))
    for file in files:
        if file.is_pipe:
            continue
        with reading(file.name):
            try:
                stamp = stamp_in_store(file) if is_remote(file) else stamp_of(os.stat(file.path))
            except FileNotFoundError:
                raise InputError(f"{file.name} is gone since it was listed: check what else uses its folder") from None
        if stamp != Stamp(file.size, file.modified):
            raise changed(file.name)


def on_this_machine(file: File) -> File:
    """A file that another machine listed, made ready for `unchanged` on this one."""
    if not isinstance(file.system, fs.LocalFileSystem):
        return replace(file, tree="")  # A task has a few of the files, and must not list them all.
    with reading(file.name):  # A local path may lead to a copy here, which has another time.
        return replace(file, modified=os.stat(file.path).st_mtime_ns)
