"""Files that appear whole or not at all."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import InputError
from .uris import scrubbed

_PERMISSIONS = stat.S_IRWXU | stat.S_IRWXG | stat.S_IRWXO
_OWNER_MAY_EDIT = stat.S_IRUSR | stat.S_IWUSR


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write to, with the same suffix. It takes the place of `path` unless an error is raised.

    A link is written through, and a file that is replaced keeps its permissions.
    """
    if "://" in os.fspath(path):
        raise InputError(f"cannot write {scrubbed(path)}: write to a local path, and copy the file from there")
    target = Path(os.path.realpath(os.path.expanduser(path)))
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    # The draft lies beside the target, since only a rename within one file system is atomic. Listings skip its name.
    draft = target.with_name(f".fastroc-{secrets.token_hex(8)}{Path(path).suffix}")
    try:
        try:
            draft.touch(exist_ok=False)  # Within the `try`, since a signal may come as soon as the file is there.
            if target.exists():
                permissions = target.stat().st_mode & _PERMISSIONS
                draft.chmod(permissions | _OWNER_MAY_EDIT)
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
