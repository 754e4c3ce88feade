"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from .uris import scrubbed


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write to, with the same suffix. It takes the place of `path` if the block ends without an error."""
    if "://" in os.fspath(path):
        raise InputError(f"cannot write {scrubbed(path)}: write to a local path, and copy the file from there")
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    draft = target.with_name(f".fastroc-{secrets.token_hex(8)}{Path(path).suffix}")
    try:
        draft.touch(exist_ok=False)
        try:
            if target.exists():
                draft.chmod(target.stat().st_mode & 0o777 | 0o600)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot write {scrubbed(path)}: {error.strerror or error}. Check the folder and its free space"
        ) from None
