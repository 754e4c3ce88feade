"""How much memory there is to use."""

import os
import re
from contextlib import suppress
from functools import cache
from numbers import Real
from pathlib import Path

from ..errors import InputError
from .text import shown

_UNKNOWN_MEMORY = 4 << 30


def parse_size(size: object) -> int:
    """Bytes, from a number or from text such as "2GB" or "1.5 GiB"."""
    count = 0.0
    if isinstance(size, str):
        if found := re.fullmatch(r"(\d+\.?\d*(?:e\d\d?)?|\.\d+) *(?:([kmgtp])(i?))?b?", size.strip().lower()):
            count = float(found[1]) * (1024 if found[3] else 1000) ** " kmgtp".index(found[2] or " ")
    elif isinstance(size, Real) and not isinstance(size, bool):
        with suppress(OverflowError):
            count = float(size)
    if not 1 <= count < 2**80:
        raise InputError(f"memory_limit must be a number of bytes or text such as '2GB', not {shown(size)}")
    return int(count)


def show_size(size: float) -> str:
    power = min((len(str(int(size))) - 1) // 3, 5)
    return f"{size / 1000**power:.3g} {['bytes', 'kB', 'MB', 'GB', 'TB', 'PB'][power]}"


def container_limits(root: Path) -> list[int]:
    """The memory limits of this process's control groups and of those above them, in both versions of the layout."""
    limits = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                top, file = ("memory", "memory.limit_in_bytes") if controllers else ("", "memory.max")
                group = Path(name.lstrip("/"))
                for folder in (group, *group.parents):
                    with suppress(OSError, ValueError):  # No such file, or "max".
                        limits.append(int((root / "sys/fs/cgroup" / top / folder / file).read_text()))
    return limits


@cache
def default_limit() -> int:
    """Half of the least of the machine's memory, the container's, and what is left of the address-space limit."""
    if not hasattr(os, "sysconf"):
        return _UNKNOWN_MEMORY // 2
    import resource

    page = os.sysconf("SC_PAGE_SIZE")
    limits = [page * os.sysconf("SC_PHYS_PAGES"), *container_limits(Path("/"))]
    for kind, field in (resource.RLIMIT_AS, 0), (resource.RLIMIT_DATA, 5):
        if (most := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            with suppress(OSError):
                most -= page * int(Path("/proc/self/statm").read_text().split()[field])
            limits.append(max(most // 2, 1 << 26))
    return min(limits) // 2
