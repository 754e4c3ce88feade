"""Files that are written while they are read. What was read may then be part of one version, or parts of two."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from pyarrow import fs

from ..errors import InputError
from .folders import Folders, Stamp, stamp_of
from .paths import File, reading

_FEW = 4
"""Up to this many objects of one listing are asked about one by one."""


def changed(name: str) -> InputError:
    return InputError(f"{name} changed while it was read: wait until it is written, or evaluate a copy")


@contextmanager
def unchanged(files: Sequence[File]) -> Iterator[None]:
    """Refuse what a block has read if a file is no longer as it was listed. That also explains any other error."""
    try:
        yield
    except InputError:
        _refuse_changed(files)
        raise
    _refuse_changed(files)


def _refuse_changed(files: Sequence[File]) -> None:
    stores: dict[int, Folders] = {}
    sizes = Counter(file.tree for file in files)
    for file in files:
        if file.system is None:
            continue
        with reading(file.name):
            try:
                if isinstance(file.system, fs.LocalFileSystem):
                    stamp = stamp_of(os.stat(file.path))
                else:
                    if id(file.system) not in stores:
                        stores[id(file.system)] = Folders(file.system)
                    if file.tree and sizes[file.tree] > _FEW:
                        stores[id(file.system)].list_tree(file.tree)
                    stamp = stores[id(file.system)].stamp(file.path)
            except FileNotFoundError:
                raise InputError(f"{file.name} is gone since it was listed: check what else uses its folder") from None
        if stamp != Stamp(file.size, file.modified):
            raise changed(file.name)


def on_this_machine(file: File) -> File:
    """A file that another machine listed. A local path may lead to a copy here, which has a time of its own."""
    if not isinstance(file.system, fs.LocalFileSystem):
        return replace(file, tree="")  # A task has a few of the files, and must not list them all.
    with reading(file.name):
        return replace(file, modified=os.stat(file.path).st_mtime_ns)
