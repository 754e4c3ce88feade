"""What a container's control groups allow this process."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """The folders of this process's groups and of those above them, in both versions of the layout."""
    try:
        lines = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for line in lines:
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):  # Version 2 has one tree for all controllers.
            tree, group = root / "sys/fs/cgroup" / (controller if controllers else ""), Path(name.lstrip("/"))
            yield from (tree / folder for folder in (group, *group.parents))


def memory_limits(root: Path) -> list[int]:
    limits = []
    for folder in _control_groups(root, "memory"):
        for name in "memory.max", "memory.limit_in_bytes":
            with suppress(OSError, ValueError):  # There is no such file, or it says "max".
                limits.append(int((folder / name).read_text()))
    return limits


def cpu_quotas(root: Path) -> list[int]:
    """In whole cores, rounded up. A quota is so many microseconds of each period, and leaves the affinity alone."""
    quotas = []
    for folder in _control_groups(root, "cpu"):
        for names in ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]:
            with suppress(OSError, ValueError):
                quota, period = (int(word) for name in names for word in (folder / name).read_text().split())
                quotas += [-(-quota // period)] if quota > 0 else []
    return quotas
