"""URIs: their parts, and what of them may be shown."""

import re
from typing import NamedTuple

_QUERY = re.compile(r"\?(?:\w+=[^/]*(?://.*)?$|(?:\w+[_-][\w-]+|region|scheme|token|sig|sv|sp)=|\w+=[^/]*&)")
"""Any other question mark is a wildcard, as in `d?y=1/a.csv`."""

_SCHEME = r"[a-zA-Z][\w+.-]+:/+"
"""`pathlib` leaves a URI with one slash."""
_HOST = re.compile(r"(?:[\w.*-]*|\[[\da-fA-F:.]+\])(?::\d+)?(?=[/\s'\"]|:\s|:?$)")


class Uri(NamedTuple):
    scheme: str
    authority: str
    """A bucket or a host, after any credentials."""
    key: str
    """As it was written: `#` and `%` are ordinary characters in the name of an object."""
    query: str
    """With its question mark."""


def parse_uri(text: str) -> Uri | None:
    """The parts of a URI, and None for a plain path."""
    if not re.match(r"[a-zA-Z][\w+]+://", text):
        return None
    scheme, _, rest = text.partition("://")
    end = query.start() if (query := _QUERY.search(rest)) else len(rest)
    authority, _, key = rest[:end].partition("/")
    return Uri(scheme.lower(), authority, key, rest[end:])


def scrubbed(text: object) -> str:
    """A path or a message in which every URI is cut down to its scheme, host and path.

    Any user name, password or parameter may be a secret. Where a URI ends in a message cannot be known, so whatever
    follows its parameters goes with them.
    """
    whole = str(text)
    if not (first := re.search(_SCHEME, whole)):
        return whole
    parameters = r"[?#]" if first[0].lower().startswith("http") else r"\?[^?/]*="
    uris = re.split(parameters, whole[first.start() :], maxsplit=1)[0]
    _, *pieces = re.split(f"({_SCHEME})", uris)
    kept = (scheme + _without_user(scheme, rest) for scheme, rest in zip(pieces[::2], pieces[1::2], strict=True))
    return whole[: first.start()] + "".join(kept)


def _without_user(scheme: str, rest: str) -> str:
    """What follows a scheme, from the host on."""
    if scheme.endswith("///"):  # There is no host.
        return rest
    authority, container = rest.partition("/")[0], ""
    if ":" in authority:  # A password may hold slashes and at signs.
        rest = rest.rpartition("@")[2]
    elif "@" in authority:
        user = authority[: authority.rindex("@") + 1]
        rest = rest.removeprefix(user)
        container = user if scheme.startswith(("abfs", "wasb")) else ""
    return container + rest if _HOST.match(rest) else "..."
