"""URIs: their parts, and what of them may be shown.

`urllib.parse` would cut an object's key at `#` or at a wildcard `?`, and a password at `/`.
"""

import re
from typing import NamedTuple

_URI_START = re.compile(r"[a-zA-Z][\w+]+://")
"""A scheme has two letters or more, so a Windows drive is none."""

_QUERY = re.compile(
    r"""
    \?(?:
        \w+=[^/]*(?://.*)?$                                # A last parameter, with no slash unless it holds a URL,
      | (?:\w+[_-][\w-]+|region|scheme|token|sig|sv|sp)=   # or a name such as stores use,
      | \w+=[^/]*&                                         # or the first of several parameters.
    )
    """,
    re.VERBOSE,
)
"""Where the parameters start. Any other question mark is a wildcard, as in `d?y=1/a.csv`."""

_SCHEME = re.compile(r"([a-zA-Z][\w+.-]+:/+)")
"""A scheme anywhere in a message. `pathlib` leaves a URI with one slash."""
_HOST = re.compile(
    r"""
    (?:[\w.*-]*|\[[\da-fA-F:.]+\])   # A name or an IPv6 address,
    (?::\d+)?                        # perhaps with a port,
    (?=[/\s'"]|:\s|:?$)              # before a path or the end of the URI.
    """,
    re.VERBOSE,
)


class Uri(NamedTuple):
    """The parts of `scheme://authority/key?query`."""

    scheme: str
    authority: str
    """A bucket or a host, after any credentials."""
    key: str
    """As it was written: `#` and `%` are ordinary characters in the name of an object."""
    query: str
    """With its question mark."""


def parse_uri(text: str) -> Uri | None:
    """The parts of a URI, and None for an ordinary path."""
    if not _URI_START.match(text):
        return None
    scheme, _, rest = text.partition("://")
    query = _QUERY.search(rest)
    end = query.start() if query else len(rest)
    authority, _, key = rest[:end].partition("/")
    return Uri(scheme.lower(), authority, key, rest[end:])


def scrubbed(text: object) -> str:
    """A path or a message in which every URI is cut down to its scheme, host and path.

    Any user name, password or parameter may be a secret. Where a URI ends in a message cannot be known, so whatever
    follows its parameters goes with them.
    """
    message = str(text)
    first_scheme = _SCHEME.search(message)
    if not first_scheme:
        return message
    is_web = first_scheme.group().lower().startswith("http")
    parameters = r"[?#]" if is_web else r"\?[^?/]*="
    uris = re.split(parameters, message[first_scheme.start() :], maxsplit=1)[0]
    _, *schemes_and_rests = _SCHEME.split(uris)
    kept = message[: first_scheme.start()]
    for scheme, rest in zip(schemes_and_rests[::2], schemes_and_rests[1::2], strict=True):
        kept += scheme + _without_user(scheme, rest)
    return kept


def _without_user(scheme: str, rest: str) -> str:
    """What follows a scheme, from the host on. If no host can be made out, none of it is safe to show."""
    if scheme.endswith("///"):  # There is no host.
        return rest
    authority = rest.partition("/")[0]
    container = ""
    if ":" in authority:  # A password may hold slashes and at signs.
        rest = rest.rpartition("@")[2]
    elif "@" in authority:
        user = authority[: authority.rindex("@") + 1]
        rest = rest.removeprefix(user)
        if scheme.startswith(("abfs", "wasb")):  # Azure writes a container's name in the user's place.
            container = user
    return container + rest if _HOST.match(rest) else "..."
