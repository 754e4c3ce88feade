"""States to files and back. The header is a dict of ordinary values, which docs/saved-states.md describes."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from .._base.text import shown
from .._engine.block import Rows, collapse
from .._engine.ordered import OrderedRows
from .._engine.scale import scale_of
from .._engine.sort import unsort
from .._options import Options
from .._readers.files import is_saved_state, refuse_mixed
from .._readers.paths import File
from .._rows.dropped import Dropped, Tally
from .._rows.keys import GroupIndex, key_columns
from .._rows.labels import SeenLabels
from ..errors import InputError
from .binning import Bins
from .draft import Draft
from .file_format import read_file, write_file
from .identities import Identities
from .merging import merged
from .state import ColumnNames, State, Summary, group_bytes, joined_columns

RECORDED_OPTIONS = ("positive", "direction", "missing", "weight_kind")
_PIECES_AT_ONCE = 4


def save(state: State, path: str | os.PathLike[str]) -> None:
    """Write a state whose bins, if it has any, are fitted."""
    summary = state.summary
    keys = [] if summary.groups is None else summary.groups.key_arrays()
    write_file(path, _header(state), state.stored.scale, _distinct_rows(state), keys, summary.dropped)


def _header(state: State) -> dict[str, Any]:
    summary, scale = state.summary, state.stored.scale
    header: dict[str, Any] = {name: getattr(summary.options, name) for name in RECORDED_OPTIONS}
    header |= {
        "positive": _savable(summary.options.positive),
        "scores": None if scale is None else {"type": scale.kind, "decimals": scale.decimals},
        "weighted": summary.weighted,
        "labels": [[_savable(label), is_positive] for label, is_positive in summary.labels.is_positive.items()],
        "untyped_labels": summary.labels.untyped,
        "dropped": summary.dropped.total,
        "identities": list(summary.identities),
        "columns": None,
        "keys": [],
        "bins": None,
    }
    if summary.columns is not None:
        header["columns"] = {role: getattr(summary.columns, role) for role in ("label", "score", "weight", "by")}
    if summary.groups is not None:
        pairs = zip(summary.groups.names, summary.groups.untyped, strict=True)
        header["keys"] = [{"name": name, "untyped": untyped} for name, untyped in pairs]
    if summary.bins is not None:
        # JSON has no infinity, and many of its readers round large integers, so these numbers are text.
        bins = summary.bins
        thresholds = None if bins.thresholds is None else [repr(threshold) for threshold in bins.thresholds]
        header["bins"] = {"most": bins.most, "thresholds": thresholds, "shift": bins.shift, "reach": str(bins.reach)}
    return header


def _savable(label: Any) -> Any:
    if not isinstance(label, str | int | float | None):
        raise InputError(f"the label {shown(label)} cannot be saved: use numbers, booleans or text")
    return label


def _distinct_rows(state: State) -> Iterator[Rows]:
    """The rows with their ties collapsed, a few pieces at a time so that few are in memory."""
    scale = state.stored.scale
    if scale is None:
        return
    pieces = OrderedRows.of_stored(state.stored, state.summary.options, group_bytes(state.summary.groups)).pieces
    for start in range(0, len(pieces), _PIECES_AT_ONCE):
        some = range(start, min(start + _PIECES_AT_ONCE, len(pieces)))
        for block in pieces.map(lambda piece: collapse(piece.sorted()), which=some):
            if block is not None:
                yield unsort(block, scale)


def load(file: File, options: Options) -> State:
    """Read a saved state. It has the options that it recorded, and the others from `options`."""
    header, batches = read_file(file)
    summary = _summary(header, options)
    draft = Draft(State(summary))
    dropped = Dropped(header["dropped"])
    untyped = [key["untyped"] for key in header["keys"]]
    for batch in batches:
        groups = None
        if summary.groups is not None:
            groups = summary.groups.number(key_columns(batch.keys, summary.groups.names, untyped), options.thread_count)
        if batch.rows is not None:
            scale = scale_of(header["scores"]["type"], summary.options.lower, header["scores"]["decimals"])
            draft.add(batch.rows._replace(groups=groups), scale, options.thread_count, borrowed=False)
        elif groups is not None and batch.dropped is not None:
            dropped += Dropped(0, (Tally.summed(groups, batch.dropped),))
    return draft.state(summary._replace(dropped=dropped))


def _summary(header: Mapping[str, Any], options: Options) -> Summary:
    """The summary that a header describes, before any key or row is read."""
    bins = columns = None
    if (saved := header["bins"]) is not None:
        thresholds = saved["thresholds"] and [float(text) for text in saved["thresholds"]]
        bins = replace(Bins.of(thresholds, saved["most"]), shift=saved["shift"], reach=int(saved["reach"]))
    if (names := header["columns"]) is not None:
        columns = ColumnNames(names["label"], names["score"], names["weight"], tuple(names["by"]), header["weighted"])
    return Summary(
        options=replace(options, client=None, **{name: header[name] for name in RECORDED_OPTIONS}),
        bins=bins,
        columns=columns,
        labels=SeenLabels(dict(header["labels"]), header["untyped_labels"]),
        groups=GroupIndex([key["name"] for key in header["keys"]]) if header["keys"] else None,
        identities=Identities().adding(dict.fromkeys(header["identities"], "")),
    )


def with_saved_states(state: State, saved_states: Sequence[File]) -> State:
    for file in saved_states:
        state = _merged_with_file(state, load(file, state.summary.options), file)
    return state


def _merged_with_file(state: State, loaded: State, file: File) -> State:
    try:
        return merged(state, loaded)
    except InputError as error:
        raise InputError(f"{file.name}: {error}") from None


def roll_up(
    files: Sequence[File], asked: ColumnNames, options: Options, given: Mapping[str, Any]
) -> tuple[State, list[File]]:
    """Merge the saved states among some files, of which the first is one. Returns the other files too.

    The first supplies the columns that are not `asked`, and the options that are not among those `given`.
    """
    first = load(files[0], options)
    recorded = {name: getattr(first.summary.options, name) for name in RECORDED_OPTIONS if name not in given}
    summary = Summary(replace(options, **recorded), first.summary.bins)
    saved = first.summary.columns
    if saved is not None:
        asked = asked._replace(by=asked.by or saved.by, weighted=asked.weighted or saved.weighted)
        if len(asked.by) == len(saved.by) and asked.weighted == saved.weighted:  # Else the merge says what clashes.
            asked = joined_columns(asked, saved, names_must_match=False)
        is_named = bool(asked.by) and None not in asked.by
        summary = summary._replace(columns=asked, groups=GroupIndex(list(map(str, asked.by))) if is_named else None)
    state = _merged_with_file(State(summary), first, files[0])
    del first

    later_states: list[File] = []
    others: list[File] = []
    for file in files[1:]:
        (later_states if is_saved_state(file) else others).append(file)
    refuse_mixed(files, [files[0], *later_states])
    return with_saved_states(state, later_states), others
