"""`fastroc warmup`: compiling the kernels ahead, so that no later run waits for the compiler."""

import os
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import click

from ..errors import InputError, UndefinedWarning
from .printing import say

_WAY_OUT = "set NUMBA_CACHE_DIR to a folder that can be written and has free space, here and in later runs"


@click.command("warmup")
def command() -> None:
    """Compile the kernels into the cache, as in a container's build, so that later runs start quickly."""
    from .warmup_jobs import run_jobs

    start = time.perf_counter()
    folder = _cache_folder()
    with tempfile.TemporaryDirectory(prefix="fastroc-") as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore", UndefinedWarning)
        run_jobs(scratch)
    kernels = _kernels()
    if not all(map(_is_saved, kernels)):
        raise InputError(f"cannot write the kernel cache in {folder}: {_WAY_OUT}")
    compiled = sum(kernel.stats.cache_misses.total() for kernel in kernels)
    found = sum(kernel.stats.cache_hits.total() for kernel in kernels)
    seconds = time.perf_counter() - start
    say(f"Compiled {compiled} kernels and found {found} already cached, in {seconds:.0f} s. The cache is in {folder}")


def _kernels() -> list[Any]:
    """Numba's dispatchers in the loaded modules of the package, if they have a cache."""
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("fastroc.")]
    found = {value for module in modules for value in vars(module).values() if hasattr(type(value), "signatures")}
    return [dispatcher for dispatcher in found if dispatcher.stats.cache_path]


def _cache_folder() -> Path:
    """The folder that holds all the kernels' caches. Numba takes the first that it can write, and says nothing."""
    folders = [os.path.abspath(kernel.stats.cache_path) for kernel in _kernels()]
    if not folders:
        raise InputError(f"there is no kernel cache to write: unset NUMBA_DISABLE_JIT if it is set, or {_WAY_OUT}")
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    if not chosen:
        return Path(os.path.commonpath(folders))
    folder = Path(os.path.abspath(chosen))
    if not all(Path(used).is_relative_to(folder) for used in folders):
        raise InputError(f"cannot write the kernel cache in {chosen}: {_WAY_OUT}")
    return folder


def _is_saved(kernel: Any) -> bool:
    """Whether the cache has a file for each compiled form of a kernel. The library ignores a failure to write one."""
    files = Path(kernel.stats.cache_path).glob(f"{kernel.py_func.__module__}.{kernel.py_func.__name__}.*")
    return len(list(files)) >= len(kernel.signatures)
