"""From flags to results: checks the flags that name files, and reads the files."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

import click

from .._base.uris import scrubbed
from ..errors import InputError

if TYPE_CHECKING:
    from distributed import Client

    from .. import Accumulator, Evaluation, Groups

_SECONDS_TO_CONNECT = 10


def python_options(flags: Mapping[str, object]) -> dict[str, Any]:
    """The flags that were given, as Python's options. Progress shows on a terminal, unless a flag says otherwise."""
    given = {name: value for name, value in flags.items() if value not in (None, ())}
    return {"progress": sys.stderr.isatty(), **given}


def required(**flags: object) -> None:
    """Refuse a command that lacks one of these flags. Click cannot, since a saved state may stand in for them."""
    for name, value in flags.items():
        if not value:
            raise click.UsageError(f"Missing option '--{name}'.")


def check_output(path: str | None, inputs: Sequence[str], suffixes: Sequence[str] = (), states: bool = False) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input.

    With `states`, it may replace an input that is a saved state, as a running total does.
    """
    if path is None:
        return
    if not path:
        raise InputError("cannot write to an empty path: name a file")
    if suffixes and not path.lower().endswith(tuple(suffixes)):
        raise InputError(f"cannot write {scrubbed(path)}: its name must end with one of {', '.join(suffixes)}")
    folder = os.path.dirname(os.path.expanduser(path)) or "."
    if not os.path.isdir(folder):
        raise InputError(f"cannot write {scrubbed(path)}: there is no such local folder")
    if os.path.exists(path):
        _refuse_replacing_input(path, inputs, states)


def _refuse_replacing_input(path: str, inputs: Sequence[str], states: bool) -> None:
    from .. import is_saved_state, list_files

    local_inputs = [given for given in inputs if "://" not in given or given.startswith("file://")]
    for file in list_files(local_inputs):
        is_output = os.path.exists(file.path) and os.path.samefile(file.path, path)
        if is_output and not (states and is_saved_state(file)):
            raise InputError(f"cannot write {path}: it is also an input, so name another file")


@contextmanager
def evaluate_paths(
    paths: Sequence[str],
    label: str | None,
    score: str | None,
    scheduler: str | None = None,
    save: str | None = None,
    **flags: object,
) -> Iterator[Evaluation | Groups]:
    """Open the result of some files. If the first is a saved state, it supplies the flags that are not given."""
    from .. import Accumulator, evaluate, is_saved_state, list_files

    files = list_files(paths)
    options = python_options(flags)
    with ExitStack() as stack:
        if is_saved_state(files[0]):
            if scheduler:
                raise InputError("saved states are merged on this machine: leave --scheduler out")
            result = _result_of(Accumulator.resume(files, label, score, **options), save, stack)
        else:
            required(label=label, score=score)
            assert label is not None and score is not None
            if scheduler and save:
                raise InputError("--save does not go with --scheduler, because the rows stay on the cluster")
            if scheduler:
                options["client"] = stack.enter_context(_connect(scheduler))
            if save:
                result = _result_of(Accumulator(**options).update(label, score, data=files), save, stack)
            else:
                result = stack.enter_context(evaluate(label, score, data=files, **options))
        yield result


def _result_of(
    accumulator: Accumulator[Evaluation | Groups], save: str | None, stack: ExitStack
) -> Evaluation | Groups:
    """Open an accumulator's result until `stack` closes, and save its state if there is a path for that."""
    try:
        result = accumulator.result()
    except InputError as error:
        if save and accumulator.dropped and not accumulator.has_rows:
            accumulator.save(save)  # Else a roll-up would lack this day, and its gate would not see that.
            raise InputError(f"{error}. Their counts are saved in {save}") from None
        raise
    stack.callback(result.close)
    if save:
        accumulator.save(save)
    return result


def _connect(address: str) -> Client:
    try:
        import distributed
    except ImportError:
        raise ImportError('a cluster needs Dask: run `pip install ".[dask]"` in the clone of fastroc') from None
    try:
        return distributed.Client(address, set_as_default=False, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scrubbed(address)}: {scrubbed(error)}") from None
