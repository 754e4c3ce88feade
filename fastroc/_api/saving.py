"""Accumulators to saved states and back."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from .._base.text import shown
from .._engine.block import Rows, collapse
from .._engine.scale import scale_of
from .._engine.sort import unsort
from .._options import Options
from .._readers.files import is_saved_state, refuse_mixed
from .._readers.paths import File
from .._rows.dropped import Dropped
from .._rows.feed import Listed
from .._rows.keys import key_columns
from .._state.file_format import read_state, write_state
from ..errors import InputError
from .accumulator import Accumulator, Shape
from .binned import BinnedAccumulator

_RECORDED = ("positive", "direction", "missing", "weight_kind")


def _savable(label: Any) -> Any:
    if not isinstance(label, str | int | float | None):
        raise InputError(f"the label {shown(label)} cannot be saved: use numbers, booleans or text")
    return label


def save(accumulator: Accumulator, path: str | os.PathLike[str]) -> None:
    store, index, shape, options = accumulator._open, accumulator._index, accumulator._shape, accumulator._options
    accumulator._all_or_nothing(store.finish)
    header = {
        "columns": None
        if shape is None
        else {"label": shape.label, "score": shape.score, "weight": shape.weight, "by": shape.by},
        "weighted": shape is not None and shape.weighted,
        "weight_kind": options.weight_kind,
        "direction": options.direction,
        "missing": options.missing,
        "positive": _savable(options.positive),
        "labels": [[_savable(label), positive] for label, positive in accumulator._labels.seen.items()],
        "untyped_labels": accumulator._labels.untyped,
        "keys": []
        if index is None
        else [{"name": n, "untyped": u} for n, u in zip(index.names, index.untyped, strict=True)],
        "dropped": accumulator._dropped.total,
        "identities": list(accumulator._counted),
        "bins": accumulator._bins.to_dict() if isinstance(accumulator, BinnedAccumulator) else None,
    }
    pieces = store.pieces()

    def parts() -> Iterator[Rows]:
        for start in range(0, len(pieces) if store.scale else 0, 4):
            assert store.scale is not None
            for block in pieces.map(collapse, which=range(start, min(start + 4, len(pieces)))):
                if block is not None:
                    yield unsort(block, store.scale)

    keys = [] if index is None else index.key_arrays()
    write_state(path, header, store.scale, parts(), keys, accumulator._dropped)


def load(file: File, options: Options) -> Accumulator:
    header, parts = read_state(file)
    accumulator = Accumulator() if header["bins"] is None else BinnedAccumulator._restore(header["bins"])
    accumulator._configure(replace(options, client=None, **{name: header[name] for name in _RECORDED}))
    accumulator._labels.seen, accumulator._labels.untyped = dict(header["labels"]), header["untyped_labels"]
    accumulator._counted = dict.fromkeys(header["identities"], "")
    names, untyped = ([key[part] for key in header["keys"]] for part in ("name", "untyped"))
    if (columns := header["columns"]) is not None:
        shape = Shape(columns["label"], columns["score"], header["weighted"], columns["weight"], tuple(columns["by"]))
        accumulator._adopt(shape, names, False)
        accumulator._weight, accumulator._by = (
            shape.weight,
            list(shape.by) if shape.by and None not in shape.by else None,
        )
    dropped = Dropped()
    for rows, keys in parts:
        groups = None
        if accumulator._index is not None:
            groups = accumulator._index.number(key_columns(keys, names, untyped), options.threads)
            accumulator._reserve()
        if isinstance(rows, Rows):
            scale = scale_of(header["scores"]["type"], header["direction"] == "lower", header["scores"]["decimals"])
            accumulator._open.add(rows._replace(groups=groups), scale, options.threads, own=True)
        elif groups is not None:
            dropped += Dropped.of_groups(groups, rows)
    accumulator._dropped = replace(dropped, total=header["dropped"])
    return accumulator


def resume(files: Sequence[File], label: str | None, score: str | None, options: dict[str, Any]) -> Accumulator:
    """An accumulator of some files. The first is a saved state, which supplies what is not given."""
    first = load(files[0], Options(**{name: value for name, value in options.items() if name not in ("weight", "by")}))
    recorded = {name: getattr(first._options, name) for name in _RECORDED} | {"weight": first._weight, "by": first._by}
    options = recorded | options
    if isinstance(first, BinnedAccumulator):
        total: Accumulator = BinnedAccumulator(first._bins.thresholds, bins=first._bins.most, **options)
    else:
        total = Accumulator(**options)
    if first._shape is not None:
        label, score = label or first._shape.label, score or first._shape.score
        shape = first._shape._replace(label=label, score=score, weight=options["weight"])
        shape = shape._replace(weighted=shape.weighted or bool(options["weight"]), by=tuple(options["by"] or shape.by))
        total._adopt(shape, options["by"] or (first._index.names if first._index is not None else ()), False)
    total._merge_state(files[0], first)
    del first
    states = [file for file in files[1:] if is_saved_state(file)]
    refuse_mixed(files, [files[0], *states])
    for file in states:
        total._merge_state(file, load(file, total._options))
    if len(states) + 1 < len(files):
        if label is None or score is None:
            raise InputError("the saved state does not name its columns: give --label and --score for the other files")
        total.update(label, score, data=Listed([file for file in files[1:] if file not in states]))
    return total
