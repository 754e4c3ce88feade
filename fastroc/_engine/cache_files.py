"""The files that hold compiled kernels between runs."""

import hashlib
import sys
import tempfile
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
    """

    def __init__(self, folder: str, name: str, stamp: object) -> None:
        self._folder = Path(folder)
        self._name = name
        self._stamp = repr(stamp).encode()

    def read(self, variant: object) -> bytes:
        """The payload that was written for a variant. Raises OSError if it is missing, damaged or out of date."""
        path = self._path(variant)
        content = path.read_bytes()
        payload = content[_CHECKSUM_BYTES:]
        if content[:_CHECKSUM_BYTES] != self._checksum(payload):
            raise OSError(f"{path} is damaged or out of date")
        return payload

    def write(self, variant: object, payload: bytes) -> None:
        """Replace a variant's file in one step, so that no reader sees half of it."""
        self._folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._folder) as folder:
            draft = Path(folder, "draft")
            draft.write_bytes(self._checksum(payload) + payload)
            draft.replace(self._path(variant))

    def _path(self, variant: object) -> Path:
        digest = hashlib.sha256(repr(variant).encode()).hexdigest()[:20]
        return self._folder / f"{self._name}.{sys.implementation.cache_tag}.{digest}.nbc"

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._stamp + payload).digest()
