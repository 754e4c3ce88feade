"""The options that every way in shares, checked once."""

import os
from dataclasses import dataclass
from typing import Any

from ._base.checks import choose, whole_number
from ._base.memory import default_limit, parse_size
from ._base.text import shown
from .errors import InputError


@dataclass(slots=True)
class Options:
    """See `fastroc.evaluate`."""

    positive: Any = None
    direction: str = "higher"
    missing: str = "raise"
    threads: int | None = None
    progress: bool = False
    weight_kind: str | None = None
    memory_limit: int | str | None = None
    spill_dir: str | os.PathLike[str] | None = None
    client: Any = None
    encoding: str = "utf-8"
    header: bool = True

    def __post_init__(self) -> None:
        choose("direction", self.direction, "higher", "lower")
        choose("missing", self.missing, "raise", "drop")
        choose("weight_kind", self.weight_kind, None, "sampling", "frequency")
        if self.threads is not None:
            self.threads = whole_number("threads", self.threads, 1, 4096)
        if self.memory_limit is not None:
            self.memory_limit = parse_size(self.memory_limit)
        if self.spill_dir is not None and not os.path.isdir(self.spill_dir) and self.client is None:
            raise InputError(
                f"spill_dir {shown(os.fspath(self.spill_dir))} is not a folder: create it, or name another"
            )
        if self.positive is not None:
            scalar = getattr(self.positive, "shape", None) == () and hasattr(self.positive, "item")
            self.positive = self.positive.item() if scalar else self.positive
            if isinstance(self.positive, bytes):
                self.positive = self.positive.decode(errors="replace")
            if hasattr(self.positive, "__len__") and not isinstance(self.positive, str):
                raise InputError(f"positive must be one label, not {shown(self.positive)}")

    def refuse(self, function: str, *names: str) -> None:
        """Refuse options that a function cannot honour, rather than ignore them."""
        for name in names:
            if getattr(self, name) != getattr(DEFAULTS, name):
                raise InputError(f"{function} does not take {name}=")

    @property
    def limit(self) -> int:
        """The memory limit in bytes."""
        return int(self.memory_limit or default_limit())

    @property
    def usual(self) -> bool:
        """Whether a few clean rows at hand are read as they would be without options."""
        reads_alike = self.positive is None and not self.lower and self.weight_kind != "frequency"
        return reads_alike and not self.progress and self.memory_limit is None and self.client is None

    @property
    def lower(self) -> bool:
        return self.direction == "lower"


DEFAULTS = Options()
