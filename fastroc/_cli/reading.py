"""From flags to results."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from .._base.uris import scrubbed
from ..errors import InputError


def python_options(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, as Python's options."""
    return {"progress": sys.stderr.isatty()} | {name: value for name, value in flags.items() if value not in (None, ())}


def required(**flags: Any) -> None:
    for name, value in flags.items():
        if not value:
            raise click.UsageError(f"Missing option '--{name}'.")


def check_output(path: str | None, inputs: Sequence[str], suffixes: Sequence[str] = (), states: bool = False) -> None:
    """Refuse, before any work, an output that cannot be written or would replace an input. `states` may be."""
    if path is None:
        return
    if not path:
        raise InputError("cannot write to an empty path: name a file")
    if suffixes and not path.lower().endswith(tuple(suffixes)):
        raise InputError(f"cannot write {scrubbed(path)}: its name must end with one of {', '.join(suffixes)}")
    if not os.path.isdir(os.path.dirname(os.path.expanduser(path)) or "."):
        raise InputError(f"cannot write {scrubbed(path)}: there is no such local folder")
    if os.path.exists(path):
        from .._readers.files import is_saved_state
        from .._readers.paths import list_files

        for file in list_files([given for given in inputs if "://" not in given or given.startswith("file://")]):
            if (
                os.path.exists(file.path)
                and os.path.samefile(file.path, path)
                and not (states and is_saved_state(file))
            ):
                raise InputError(f"cannot write {path}: it is also an input, so name another file")


@contextmanager
def evaluate_paths(
    paths: Sequence[str],
    label: str | None,
    score: str | None,
    scheduler: str | None = None,
    save: str | None = None,
    **flags: Any,
) -> Iterator[Any]:
    """The `Evaluation` or `Groups` of some files. If the first is a saved state, it fills in the flags."""
    from .._api.accumulator import Accumulator, no_rows
    from .._api.evaluate import evaluate
    from .._readers.files import is_saved_state
    from .._readers.paths import list_files
    from .._rows.feed import Listed

    files, options = list_files(paths), python_options(flags)
    with ExitStack() as stack:
        if is_saved_state(files[0]):
            if scheduler:
                raise InputError("saved states are merged on this machine: leave --scheduler out")
            from .._api.saving import resume

            accumulator = resume(files, label, score, options)
        else:
            required(label=label, score=score)
            if scheduler and save:
                raise InputError("--save does not go with --scheduler, because the rows stay on the cluster")
            if scheduler:
                options["client"] = stack.enter_context(_connect(scheduler))
            if not save:
                yield stack.enter_context(evaluate(label, score, data=Listed(files), **options))
                return
            accumulator = Accumulator(**options).update(label, score, data=Listed(files))
        if save and accumulator._dropped.total and not len(accumulator._open):
            accumulator.save(save)  # Else a roll-up would lack this day, and its gate would not see that.
            raise InputError(f"{no_rows(accumulator._dropped.total, False)}. Their counts are saved in {save}")
        result = stack.enter_context(accumulator.result())
        if save:
            accumulator.save(save)
        yield result


def _connect(address: str) -> Any:
    from .._cluster import distributed

    try:
        return distributed().Client(address, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scrubbed(address)}: {scrubbed(error)}") from None
