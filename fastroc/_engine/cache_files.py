"""The files that hold compiled kernels between runs."""

import hashlib
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

_CHECKSUM_BYTES = hashlib.sha256().digest_size


@cache
def source_digest(path: str) -> str:
    """Identify a source file by its content. Its time would not do: a container's image may round that."""
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


class CacheFiles:
    """One kernel's files: one for each variant, and no index, so that processes that compile at once cannot disagree.

    A file starts with a checksum of its payload and of `stamp`, which stands for all that the code was made from.
    Files are looked for in each folder, and written to the last.
    """

    def __init__(self, folders: list[str], name: str, stamp: object) -> None:
        self._folders = list(map(Path, folders))
        self._name = name
        self._stamp = repr(stamp).encode()

    def read(self, variant: object) -> bytes:
        """The payload that was written for a variant. Raises OSError if it is missing, damaged or out of date."""
        for folder in self._folders:
            with suppress(OSError):
                content = (folder / self._file_name(variant)).read_bytes()
                payload = content[_CHECKSUM_BYTES:]
                if content[:_CHECKSUM_BYTES] == self._checksum(payload):
                    return payload
        raise OSError(f"{self._name} has no usable file")

    def write(self, variant: object, payload: bytes) -> None:
        """Replace a variant's file in one step, so that no reader sees half of it."""
        folder = self._folders[-1]
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            draft = Path(scratch, "draft")
            draft.write_bytes(self._checksum(payload) + payload)
            draft.replace(folder / self._file_name(variant))

    def _file_name(self, variant: object) -> str:
        digest = hashlib.sha256(repr(variant).encode()).hexdigest()[:20]
        return f"{self._name}.{sys.implementation.cache_tag}.{digest}.nbc"

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._stamp + payload).digest()
