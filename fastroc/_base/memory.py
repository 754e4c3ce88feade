"""Amounts of memory: how they are written, and how much this process may use."""

import os
from contextlib import suppress
from functools import cache
from numbers import Real
from pathlib import Path

from ..errors import InputError
from .containers import memory_limits
from .text import shown

_ABSURD_SIZE = 2**80
"""No machine has this many bytes, so a size from here on is a mistake."""
_UNITS = ("bytes", "kB", "MB", "GB", "TB", "PB")

_UNKNOWN_MEMORY = 4 << 30
"""What a machine is taken to have if it cannot be asked, as on Windows."""
_LEAST_ADDRESS_SPACE = 64 << 20
"""What is taken to be left of an address-space limit, however much of it is in use."""

# The fields of /proc/self/statm that count the pages in use under RLIMIT_AS and under RLIMIT_DATA.
_STATM_SIZE = 0
_STATM_DATA = 5


def parse_size(size: object) -> int:
    """Bytes, from a number or from text such as "2GB" or "1.5 GiB"."""
    count = 0.0
    with suppress(ValueError, OverflowError):
        if isinstance(size, str):
            import bitmath  # type: ignore[import-untyped]

            text = size.strip().lower().removesuffix("b")  # To bitmath, a "b" on its own means bits.
            count = bitmath.parse_string(text, system=bitmath.SI, strict=False).bytes
        elif isinstance(size, Real) and not isinstance(size, bool):
            count = float(size)
    if not 1 <= count < _ABSURD_SIZE:
        raise InputError(f"memory_limit must be a number of bytes or text such as '2GB', not {shown(size)}")
    return int(count)


def show_size(size: float) -> str:
    """A number of bytes for a message, to three digits, such as "1.23 MB"."""
    digits = len(str(int(size)))
    power = min((digits - 1) // 3, len(_UNITS) - 1)
    return f"{size / 1000**power:.3g} {_UNITS[power]}"


def _address_space_limits(page_bytes: int) -> list[int]:
    """Half of what is left under `ulimit -v` and `ulimit -d`, which also count memory that is merely reserved."""
    import resource

    limits = []
    for rlimit, statm_field in (resource.RLIMIT_AS, _STATM_SIZE), (resource.RLIMIT_DATA, _STATM_DATA):
        soft_limit, _ = resource.getrlimit(rlimit)
        if soft_limit == resource.RLIM_INFINITY:
            continue
        in_use = 0
        with suppress(OSError):
            in_use = page_bytes * int(Path("/proc/self/statm").read_text().split()[statm_field])
        limits.append(max((soft_limit - in_use) // 2, _LEAST_ADDRESS_SPACE))
    return limits


@cache
def default_limit() -> int:
    """Half of the least of the machine's memory, the container's, and what is left of the address-space limit."""
    if not hasattr(os, "sysconf"):
        return _UNKNOWN_MEMORY // 2
    page_bytes = os.sysconf("SC_PAGE_SIZE")
    installed = page_bytes * os.sysconf("SC_PHYS_PAGES")
    return min([installed, *memory_limits(Path("/")), *_address_space_limits(page_bytes)]) // 2
