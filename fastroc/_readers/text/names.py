"""Matching the names asked for with the names in a file."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches

from ..._base.text import listed, shown
from ...errors import InputError
from ..batch import Request

_MOST_LISTED = 60
"""How many of a file's names a message lists."""


def with_categories(request: Request, names: Collection[str]) -> Request:
    return replace(request, categories=(*request.categories, *names))


def without_categories(request: Request, names: Collection[str]) -> Request:
    return replace(request, categories=tuple(name for name in request.categories if name not in names))


def loose(name: str) -> str:
    """A name without its case and spacing, its quotes, or the "#" that `numpy.savetxt` puts before a header."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    unspaced = "".join(folded.split())
    return unspaced.lstrip("#\N{BYTE ORDER MARK}").strip('"')


def position_in_header(name: str, header: Sequence[str], file: str) -> int:
    """Which cell of a header matches a name best: exactly, or else trimmed, or else loosely. One of them must."""
    for form in (str, str.strip, loose):
        matches = [index for index, cell in enumerate(header) if form(cell) == form(name)]
        if matches:
            break
    if len(matches) > 1:
        raise InputError(
            f"{shown(name)} could be any of columns {listed(index + 1 for index in matches)} of {file} "
            f"({listed(header[index] for index in matches)}): give one name exactly, or rename the others"
        )
    return matches[0]


def not_found(noun: str, name: str, present: Collection[str], where: str) -> str:
    """The message for a name that a file lacks. `noun` is what the file's format calls a column."""
    as_written = {loose(other): other for other in present}
    closest = get_close_matches(loose(name), as_written, n=1)
    guess = f" (did you mean {shown(as_written[closest[0]])}?)" if closest else ""
    names = listed(present, _MOST_LISTED) or "none"
    return f"there is no {noun} {shown(name)} in {where}{guess}: its {noun}s are {names}"
