"""Which rows a state holds, so that none is counted twice.

Rows from a file have an identity made from that file, the columns read and any filter. The rows that one
accumulator read have a random one too, which its copies, pickles and saved states share.
"""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

from .._readers.foreign import is_arrow_dataset
from .._readers.source import Source
from ..errors import InputError

if TYPE_CHECKING:
    from .._readers.paths import File

_IDENTITY_BYTES = 16


@dataclass(frozen=True, slots=True)
class Identities:
    """A set of identities, each with its file's name, or "" where that is not known."""

    layers: tuple[Mapping[str, str], ...] = ()
    """Each is under half the size of the one before, so that adding a few to many does not copy them all."""
    has_random: bool = False
    """Whether the accumulator has its random identity, which it gets with the first rows that it reads."""

    def __iter__(self) -> Iterator[str]:
        for layer in self.layers:
            yield from layer

    def file_name(self, identity: str) -> str | None:
        """None if the identity is not here."""
        return next((layer[identity] for layer in self.layers if identity in layer), None)

    def adding(self, new: Mapping[str, str]) -> Identities:
        if not new:
            return self
        layers = list(self.layers)
        while layers and len(layers[-1]) <= 2 * len(new):
            new = {**layers.pop(), **new}
        return Identities((*layers, new), self.has_random)

    def with_random(self) -> Identities:
        if self.has_random:
            return self
        return Identities(self.layers, has_random=True).adding({os.urandom(_IDENTITY_BYTES).hex(): ""})

    def refuse_files(self, files: Mapping[str, str]) -> None:
        """Refuse to read files whose rows are here."""
        names = [name for identity, name in files.items() if self.file_name(identity) is not None]
        if names:
            others = f", as are those of {len(names) - 1:,} more" if len(names) > 1 else ""
            raise InputError(
                f"the rows of {names[0]} are already counted here{others}: "
                "give only the files that are new, or leave out the state that was made from these"
            )

    def merged(self, other: Identities) -> Identities:
        """The identities of both, unless they share any."""
        new = {identity: name for layer in other.layers for identity, name in layer.items()}
        shared = [identity for identity in new if self.file_name(identity) is not None]
        if shared:
            names = (self.file_name(identity) or new[identity] for identity in shared)
            origin = next(filter(None, names), "the same file, or from a copy, pickle or save of the same accumulator")
            raise InputError(
                f"cannot merge: some of these rows are already counted here, from {origin}. "
                "Leave one of the two out, or make each from rows of its own"
            )
        return self.adding(new)


def file_identities(source: Source, column_names: Sequence[Any], *, lists_datasets: bool) -> dict[str, str]:
    """The identity and the name of each file that a source reads. Finding an Arrow dataset's files takes time."""
    files: list[tuple[File, str | None]] = [(file, None) for file in source.files or ()]
    if lists_datasets and is_arrow_dataset(source.data):
        from .._readers.datasets import files_read

        files = list(files_read(source.data))
    columns = [None if name is None else str(name) for name in column_names]
    identities = {}
    for file, condition in files:
        # A pipe has no identity. Where workers share a file, its first part stands for all of it.
        if file.identity and (file.row_groups is None or file.row_groups.start == 0):
            facts = json.dumps([file.identity, columns, condition])
            identities[blake2b(facts.encode(), digest_size=_IDENTITY_BYTES).hexdigest()] = file.name
    return identities
