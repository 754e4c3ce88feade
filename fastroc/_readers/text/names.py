"""Matching the names asked for with the names in a file."""

import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from difflib import get_close_matches

from ..._base.text import listed, shown
from ...errors import InputError
from ..batch import Request


def without(request: Request, categories: Collection[str]) -> Request:
    return replace(request, categories=tuple(name for name in request.categories if name not in categories))


def loose(name: str) -> str:
    """A name without its case and spacing, its quotes, or the "#" that `numpy.savetxt` puts before a header."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split()).lstrip("#\ufeff").strip('"')


def position(name: str, header: Sequence[str], file: str) -> int:
    """Which cell of a header that holds the name matches it best."""
    for form in (str, str.strip, loose):
        if matches := [index for index, cell in enumerate(header) if form(cell) == form(name)]:
            break
    if len(matches) > 1:
        raise InputError(
            f"{shown(name)} could be any of columns {listed(index + 1 for index in matches)} of {file} "
            f"({listed(header[index] for index in matches)}): give one name exactly, or rename the others"
        )
    return matches[0]


def not_found(kind: str, name: str, present: Collection[str], where: str) -> str:
    """The message for a column or key that a file lacks."""
    spellings = {loose(other): other for other in present}
    close = get_close_matches(loose(name), spellings, 1)
    guess = f" (did you mean {shown(spellings[close[0]])}?)" if close else ""
    return f"there is no {kind} {shown(name)} in {where}{guess}: its {kind}s are {listed(present, 60) or 'none'}"
