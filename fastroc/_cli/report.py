"""`fastroc report`: reads what the HTML report needs, and writes the page."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from .._base.checks import check_level
from .._base.text import printable
from .._base.uris import scrubbed
from .._present.lookups import overall
from ..errors import InputError
from . import options
from .printing import say
from .reading import check_output, evaluate_paths, python_options, required

if TYPE_CHECKING:
    from .. import Evaluation, Groups
    from .._base.types import IntervalMethod
    from .._report.page import Subject

# These keep the page small, whatever the input.
_MOST_GROUPS = 50
_MOST_NAMES = 10
_LONGEST_NAME = 300


class _Source(NamedTuple):
    """The files and columns that the flags name, and the flags for reading them."""

    paths: tuple[str, ...]
    label: str | None
    scores: tuple[str, ...]
    by: tuple[str, ...]
    cluster: tuple[str, ...]
    flags: dict[str, Any]

    def evaluate(self, score: str | None, by: tuple[str, ...] = ()) -> AbstractContextManager[Evaluation | Groups]:
        return evaluate_paths(self.paths, self.label, score, by=by, **self.flags)

    @contextmanager
    def groups_of(self, score: str) -> Iterator[Groups]:
        """Read the files again, for the groups of one model."""
        from .. import Groups

        with self.evaluate(score, self.by) as groups:
            assert isinstance(groups, Groups)
            yield groups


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
    threshold: float | None,
    top: int,
    level: float,
    method: IntervalMethod,
    **flags: Any,
) -> None:
    """Write one HTML page, with a threshold slider, to hand to a colleague."""
    from .._base.atomic import whole_file
    from .._report.page import render

    check_level(level)
    check_output(output, paths, (".html", ".htm"))
    if len(set(scores)) < len(scores):
        raise InputError("a column is given twice as --score: give each once")
    if not 1 <= top <= _MOST_GROUPS:
        raise InputError(f"a report shows 1 to {_MOST_GROUPS} groups: for all of them, use fastroc evaluate -o")
    source = _Source(paths, label, scores, by, cluster, flags)
    with ExitStack() as stack:
        if len(scores) > 1 or cluster:
            subject = _read_models(source, level, method, stack)
        else:
            subject = _read_one_model(source, stack)
        page = render(subject, threshold=threshold, top=top, level=level, method=method)
    with whole_file(output) as draft:
        draft.write_text(page, "utf-8")
    say(f"Wrote {output}")


def _read_one_model(source: _Source, stack: ExitStack) -> Subject:
    """Read one model and its groups in one pass. A saved state supplies the names of its columns."""
    from .. import Groups
    from .._report.page import Subject

    score = source.scores[0] if source.scores else None
    result = stack.enter_context(source.evaluate(score, source.by))
    columns = result.columns
    return Subject(
        results={columns.score or "saved scores": overall(result)},
        groups_of=(lambda _: nullcontext(result)) if isinstance(result, Groups) else None,
        inputs=_inputs(source, columns.label, [columns.score], columns.weight),
    )


def _read_models(source: _Source, level: float, method: IntervalMethod, stack: ExitStack) -> Subject:
    """Read several models, or one with clusters. Their groups are read later, for the models that are drawn."""
    from .. import Comparison, compare
    from .._report.page import Subject

    weight = source.flags["weight"]
    # Weights of no stated kind allow no test, so there is nothing to pair the rows for.
    paired = bool(source.cluster or not weight or source.flags["weight_kind"])
    _check_has_rows(source, rereads=bool(source.by) or not paired)
    required(label=source.label, score=source.scores)
    assert source.label is not None
    results: Comparison | Mapping[str, Evaluation]
    if paired:
        given = python_options({**source.flags, "cluster": source.cluster, "level": level, "method": method})
        results = compare(source.label, list(source.scores), data=list(source.paths), **given)
    else:
        results = {score: overall(stack.enter_context(source.evaluate(score))) for score in source.scores}
    return Subject(
        results=results,
        groups_of=source.groups_of if source.by else None,
        inputs=_inputs(source, source.label, source.scores, weight),
    )


def _check_has_rows(source: _Source, rereads: bool) -> None:
    """Refuse a source that cannot give the rows that several models or clusters need, or cannot be reread."""
    from .. import is_saved_state, list_files

    if source.flags["scheduler"]:
        raise InputError("several models, or clusters, are compared on this machine: leave --scheduler out")
    files = list_files(source.paths)
    if rereads and any(file.is_pipe for file in files):
        raise InputError("this report reads its input once for each model, which a pipe does not allow: give a file")
    if is_saved_state(files[0]):
        raise InputError("a saved state holds one model and no rows: for several --score or --cluster, give the data")


def _inputs(source: _Source, label: object, scores: Sequence[object], weight: object) -> dict[str, str]:
    """What the report's last section says was read, by heading. A role without a named column is left out."""
    names: dict[str, Sequence[object]] = {
        "Data": [scrubbed(path) for path in source.paths],
        "Label": [label],
        "Score": scores,
        "Groups": source.by,
        "Clusters": source.cluster,
        "Weight": [weight],
    }
    texts = {heading: _short_list(values) for heading, values in names.items()}
    return {heading: text for heading, text in texts.items() if text}


def _short_list(names: Sequence[object]) -> str:
    texts = [printable(name)[:_LONGEST_NAME] for name in names if name is not None]
    more = f" and {len(texts) - _MOST_NAMES:,} more" if len(texts) > _MOST_NAMES else ""
    return ", ".join(texts[:_MOST_NAMES]) + more
