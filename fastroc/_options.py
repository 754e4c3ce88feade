"""The options that the public functions share: their types for editors, and their checked values."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from inspect import Parameter, signature
from typing import Any, Literal, SupportsIndex, TypedDict, get_args

from ._base.checks import choose, refuse_unknown_options, whole_number
from ._base.cores import thread_count
from ._base.memory import default_limit, parse_size
from ._base.text import shown
from .errors import InputError

type Direction = Literal["higher", "lower"]
type Missing = Literal["raise", "drop"]
type WeightKind = Literal["sampling", "frequency"]

MOST_THREADS = 4096
_THREAD_BYTES = 48_000_000
"""Of the memory limit, for each thread. It needs about a third of that to read a batch and scatter it."""


class ReadOptions(TypedDict, total=False):
    """The options of every function that reads rows."""

    missing: Missing
    """"drop" leaves out rows with a null, NaN or masked value. The default raises an error."""
    weight_kind: WeightKind | None
    """What the weights mean. Intervals with weights need it."""
    threads: SupportsIndex | None
    """The most to use. The default is every core that this process may run on."""
    progress: bool
    """Whether to count rows on standard error."""
    memory_limit: int | float | str | None
    """Bytes, or text such as "2GB". The default is half of the memory."""
    spill_dir: str | os.PathLike[str] | None
    """Where rows go past the memory limit. The default is the temporary folder."""
    encoding: str
    """The encoding of text files. The default is UTF-8."""
    header: bool
    """Whether text files have a header. Without one, columns are named by position, from 1."""


class ScoreOptions(ReadOptions, total=False):
    """The options of every function that reads scores."""

    positive: Any
    """The positive label. 0/1, -1/1, booleans, true/false and yes/no need none."""
    direction: Direction
    """"lower" if low scores point to the positive class."""


class EvaluateOptions(ScoreOptions, total=False):
    """The options of the functions that can run on a cluster."""

    client: Any
    """A Dask client, whose workers then read the data."""


@dataclass(frozen=True)
class Options:
    """Every option, checked. `EvaluateOptions` says what each means."""

    positive: Any = None
    direction: Direction = "higher"
    missing: Missing = "raise"
    threads: int | None = None
    progress: bool = False
    weight_kind: WeightKind | None = None
    memory_limit: int | None = None
    spill_dir: str | os.PathLike[str] | None = None
    client: Any = None
    encoding: str = "utf-8"
    header: bool = True

    @property
    def limit(self) -> int:
        """The memory limit in bytes."""
        return self.memory_limit or default_limit()

    @property
    def thread_count(self) -> int:
        """The threads to use: as many as were asked for or as there are cores, but no more than the limit can feed."""
        return min(thread_count(self.threads), max(self.limit // _THREAD_BYTES, 2))

    @property
    def lower(self) -> bool:
        """Whether low scores point to the positive class."""
        return self.direction == "lower"

    @cached_property
    def changed(self) -> frozenset[str]:
        """The names of the options that do not have their defaults."""
        return frozenset(name for name, default in _DEFAULT_VALUES.items() if getattr(self, name) != default)


_DEFAULT_VALUES = {field.name: field.default for field in fields(Options)}
_CHOICES = {
    "direction": get_args(Direction.__value__),
    "missing": get_args(Missing.__value__),
    "weight_kind": (None, *get_args(WeightKind.__value__)),
}
DEFAULTS = Options()


def parse_options(function: Callable[..., Any], given: Mapping[str, Any], accepted: Any) -> Options:
    """Check the `**options` of a public function. `accepted` is the TypedDict in its signature."""
    if not given:
        return DEFAULTS
    values = dict(given)
    if not values.keys() <= accepted.__optional_keys__:
        _refuse_others(function, given, accepted.__optional_keys__)
    for name, choices in _CHOICES.items():
        if name in values:
            choose(name, values[name], *choices)
    if values.get("threads") is not None:
        values["threads"] = whole_number("threads", values["threads"], 1, MOST_THREADS)
    if values.get("memory_limit") is not None:
        values["memory_limit"] = parse_size(values["memory_limit"])
    if values.get("positive") is not None:
        values["positive"] = _one_label(values["positive"])
    options = Options(**values)
    # With a cluster, the folder is on the workers.
    if options.spill_dir is not None and options.client is None and not os.path.isdir(options.spill_dir):
        raise InputError(f"spill_dir {shown(os.fspath(options.spill_dir))} is not a folder: create it, or name another")
    return options


def _refuse_others(function: Callable[..., Any], given: Mapping[str, Any], accepted: Collection[str]) -> None:
    """Refuse options that a function lacks. Another function's option may be passed at its default."""
    for name in given.keys() - accepted:
        if name not in _DEFAULT_VALUES:
            refuse_unknown_options(function.__qualname__, [name], {*accepted, *_keywords_of(function)})
        elif given[name] != _DEFAULT_VALUES[name]:
            raise InputError(f"{function.__qualname__} does not take {name}=")


def _keywords_of(function: Callable[..., Any]) -> list[str]:
    parameters = signature(function).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind is Parameter.KEYWORD_ONLY]


def _one_label(positive: Any) -> Any:
    """The value of `positive=` as a Python value."""
    if getattr(positive, "shape", None) == () and hasattr(positive, "item"):
        positive = positive.item()
    if isinstance(positive, bytes):
        positive = positive.decode(errors="replace")
    if hasattr(positive, "__len__") and not isinstance(positive, str):
        raise InputError(f"positive must be one label, not {shown(positive)}")
    return positive
