"""Keys from text files and folder names, which are integers if all are whole numbers."""

from typing import Any

import pyarrow as pa

_WHOLE = r"^-?((0|[1-9][0-9]*)(\.0*|,00?)?|[0-9](\.[0-9]+)?[eE]\+[0-9]{1,2})$"
"""As pandas, spreadsheets, NumPy and R write them. "007" is a code, and "1,000" may be a thousand."""
_NO_KEY = r"^(NA|N/A|#N/A|<NA>|NaN|null|None|)$"
"""Among numbers these stand for a missing key. Among names, NA may be Namibia."""


def as_integers(texts: Any) -> Any:
    """An Arrow array of text as integers, if each text is the one that its integer would print as. Otherwise None."""
    try:
        texts = texts.cast(pa.large_string())
        integers = texts.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    return integers if integers.cast(pa.large_string()).equals(texts) else None


def as_whole_numbers(texts: Any) -> Any:
    """The same however they are written, so that several texts may give one integer, or a null."""
    import pyarrow.compute as pc

    try:
        texts = texts.cast(pa.large_string())
        for some in texts[:64], texts:  # Names are told from the first few.
            absent = pc.match_substring_regex(some, _NO_KEY, ignore_case=True)
            if pc.or_(absent, pc.match_substring_regex(some, _WHOLE)).false_count:
                return None
        texts = pc.if_else(absent, pa.nulls(len(texts), texts.type), pc.replace_substring(texts, ",", "."))
        return texts.cast(pa.decimal128(38, 0)).cast(pa.int64())
    except pa.ArrowInvalid:
        return None
