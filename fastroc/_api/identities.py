"""Which rows an accumulator holds, so that none is counted twice.

Rows from a file have an identity made from that file, the columns read and any filter. The rows that one
accumulator read have a random one too, which its copies, pickles and saved states share.
"""

import json
import uuid
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

from .._readers.foreign import library
from .._rows.feed import Feed
from ..errors import InputError

Identities = dict[str, str]
"""Each identity, with its file's name where that is known."""


def new_identity() -> str:
    return uuid.uuid4().hex


def identities_of(feed: Feed, columns: Sequence[Any], only: bool) -> Identities:
    """Those of the files that a feed reads, if it shows any.

    If its rows are the `only` ones, just a saved state among its paths could repeat them, so a dataset is not listed.
    """
    read: list[tuple[Any, str | None]] = [(file, None) for file in feed.files() or ()]
    if not only and library(feed.data) == "pyarrow" and hasattr(feed.data, "get_fragments"):
        from .._readers.datasets import files_read

        read = list(files_read(feed.data))
    identities = {}
    for file, condition in read:
        # A pipe has no identity. Where workers share a file, its first part stands for all of it.
        if file.identity and (file.row_groups is None or file.row_groups.start == 0):
            facts = json.dumps([file.identity, [None if name is None else str(name) for name in columns], condition])
            identities[blake2b(facts.encode(), digest_size=16).hexdigest()] = file.name
    return identities


def refuse_files(counted: Identities, files: Identities) -> None:
    if names := [name for identity, name in files.items() if identity in counted]:
        others = f", as are those of {len(names) - 1:,} more" if len(names) > 1 else ""
        raise InputError(
            f"the rows of {names[0]} are already counted here{others}: "
            "give only the files that are new, or leave out the state that was made from these"
        )


def refuse_merge(counted: Identities, others: Identities) -> None:
    if shared := [identity for identity in others if identity in counted]:
        names = (counted[identity] or others[identity] for identity in shared)
        origin = next(filter(None, names), "the same file, or from a copy, pickle or save of the same accumulator")
        raise InputError(
            f"cannot merge: some of these rows are already counted here, from {origin}. "
            "Leave one of the two out, or make each from rows of its own"
        )
