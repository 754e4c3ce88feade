"""Keys from text files and folder names, which are integers if all are whole numbers."""

import pyarrow as pa

_DIGITS = r"(0|[1-9][0-9]*)(\.0*|,00?)?"
"""7, 7.0 or 7,00. "007" is a code, and "1,000" may be a thousand."""
_SCIENTIFIC = r"[0-9](\.[0-9]+)?[eE]\+[0-9]{1,2}"
"""7e+05. If such a number has a fraction after all, the cast to a decimal refuses it."""
_WHOLE_NUMBER = rf"^-?({_DIGITS}|{_SCIENTIFIC})$"
"""Whole numbers as pandas, spreadsheets, NumPy and R write them."""

_NO_KEY = r"^(NA|N/A|#N/A|<NA>|NaN|null|None|)$"
"""Among numbers these stand for a missing key. Among names, NA may be Namibia."""

_FIRST_TEXTS = 64
"""So many texts nearly always show that a column holds names, which saves matching the rest."""


def as_integers(texts: pa.Array) -> pa.Array | None:
    """Texts as integers, if each text is the one that its integer would print as. Otherwise None."""
    try:
        texts = texts.cast(pa.large_string())
        integers = texts.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    return integers if integers.cast(pa.large_string()).equals(texts) else None


def as_whole_numbers(texts: pa.Array) -> pa.Array | None:
    """Texts as integers, if each is a whole number in any usual form, or a word for a missing key. Otherwise None.

    Several texts may give one integer, as "7" and "7.0" do. A word for a missing key gives a null.
    """
    import pyarrow.compute as pc

    try:
        texts = texts.cast(pa.large_string())
        for checked in texts[:_FIRST_TEXTS], texts:
            is_missing = pc.match_substring_regex(checked, _NO_KEY, ignore_case=True)
            is_number = pc.match_substring_regex(checked, _WHOLE_NUMBER)
            if pc.or_(is_missing, is_number).false_count:
                return None
        with_points = pc.replace_substring(texts, ",", ".")
        numbers = pc.if_else(is_missing, pa.nulls(len(texts), texts.type), with_points)
        # Arrow's parser of integers refuses "7.0", and a float would round a long id.
        return numbers.cast(pa.decimal128(38, 0)).cast(pa.int64())
    except pa.ArrowInvalid:
        return None
