"""How many threads to use."""

import os
from functools import cache
from pathlib import Path

from .containers import cpu_quotas


@cache
def _quotas() -> list[int]:
    return cpu_quotas(Path("/"))


def thread_count(asked: int | None) -> int:
    """Those asked for, else the cores that this process may run on, within its quota and OMP_NUM_THREADS."""
    if asked:
        return asked
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cores = min([cores, *_quotas()])
    limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cores, int(limit) or cores) if limit.isdecimal() else cores
