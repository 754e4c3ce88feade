"""fastroc report."""

from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from typing import Any

import click

from .._base.text import printable
from .._base.uris import scrubbed
from ..errors import InputError
from . import options
from .printing import say
from .reading import check_output, evaluate_paths, python_options, required

_MOST_GROUPS = 50
_MOST_NAMED = 10


@click.command("report")
@options.paths
@options.label
@options.scores
@options.by
@click.option("-o", "--output", metavar="FILE", required=True, help="The .html file to write.")
@options.once("--threshold", type=options.Number(), help="Where the slider starts. [default: the best F1]")
@options.top
@options.cluster
@options.classes
@options.reading
@options.scheduler
@options.interval
def command(
    paths: tuple[str, ...],
    label: str | None,
    scores: tuple[str, ...],
    by: tuple[str, ...],
    cluster: tuple[str, ...],
    output: str,
    threshold: Any,
    top: int,
    level: float,
    method: str,
    **flags: Any,
) -> None:
    """Write one HTML page, with a threshold slider, to hand to a colleague."""
    from .. import Groups, compare
    from .._base.atomic import whole_file
    from .._base.checks import check_level
    from .._report.page import render

    check_level(level)
    check_output(output, paths, (".html", ".htm"))
    if len(set(scores)) < len(scores):
        raise InputError("a column is given twice as --score: give each once")
    if not 1 <= top <= _MOST_GROUPS:
        raise InputError(f"a report shows 1 to {_MOST_GROUPS} groups: for all of them, use fastroc evaluate -o")
    saved = {} if label and scores else _saved_columns(paths)
    named: dict[str, Sequence[str | None]] = {"Data": [*map(scrubbed, paths)]}
    named |= {"Label": [label or saved.get("label")], "Score": scores or [saved.get("score")], "Groups": by}
    named |= {"Clusters": cluster, "Weight": [flags["weight"] or saved.get("weight")]}
    inputs = {name: text for name, values in named.items() if (text := _listed(values))}
    with ExitStack() as stack:
        results: Any
        groups_of: Any = (lambda score: evaluate_paths(paths, label, score, by=by, **flags)) if by else None
        if len(scores) <= 1 and not cluster:
            result = stack.enter_context(evaluate_paths(paths, label, scores[0] if scores else None, by=by, **flags))
            groups_of = (lambda _: nullcontext(result)) if isinstance(result, Groups) else None
            results = {named["Score"][0] or "saved scores": getattr(result, "overall", result)}
        else:
            # Weights of no stated kind allow no test, so there is nothing to pair the rows for.
            paired = bool(cluster or not flags["weight"] or flags["weight_kind"])
            _check_rows(paths, flags["scheduler"], again=bool(by) or not paired)
            required(label=label, score=scores)
            if paired:
                given = python_options(flags | {"cluster": cluster})
                results = compare(label, list(scores), data=list(paths), level=level, method=method, **given)
            else:
                results = {name: stack.enter_context(evaluate_paths(paths, label, name, **flags)) for name in scores}
        page = render(
            results, groups_of=groups_of, inputs=inputs, threshold=threshold, top=top, level=level, method=method
        )
    with whole_file(output) as draft:
        draft.write_text(page, "utf-8")
    say(f"Wrote {output}")


def _saved_columns(paths: Sequence[str]) -> dict[str, Any]:
    """The names of the columns that a saved state came from, if the first path is one."""
    from .._readers.files import is_saved_state
    from .._readers.paths import list_files
    from .._state.file_format import read_state

    first = list_files(paths[:1])[0]
    return (is_saved_state(first) and read_state(first)[0]["columns"]) or {}


def _check_rows(paths: Sequence[str], scheduler: str | None, again: bool) -> None:
    """Refuse what cannot give the rows that several models or clusters need, or give them `again`."""
    from .._readers.files import is_saved_state
    from .._readers.paths import list_files

    if scheduler:
        raise InputError("several models, or clusters, are compared on this machine: leave --scheduler out")
    files = list_files(paths)
    if again and any(file.system is None for file in files):
        raise InputError("this report reads its input once for each model, which a pipe does not allow: give a file")
    if is_saved_state(files[0]):
        raise InputError("a saved state holds one model and no rows: for several --score or --cluster, give the data")


def _listed(values: Sequence[str | None]) -> str:
    texts = [printable(value)[:300] for value in values if value is not None]
    more = f" and {len(texts) - _MOST_NAMED:,} more" if len(texts) > _MOST_NAMED else ""
    return ", ".join(texts[:_MOST_NAMED]) + more
