"""The sizes that the engine works in. Results do not depend on them; the tests shrink them to cross every boundary."""

from .._options import Options

TILE = 1024
"""Rows that a kernel handles at a time, within the first-level cache. The sweep counts them in 16 bits."""

SLICE = 1 << 19
"""Rows in one thread's task, for passes that only stream through memory."""

SMALL = 1 << 17
"""Up to this many rows are sorted in one go, on the calling thread."""

LOT = 1 << 19
"""Rows that are scattered together."""

FAN_BITS = 10
"""A lot is scattered into about two to this power pages."""

CURSOR_BITS = 17
"""A lot's range is cut into at most about two to this power cells, of which those with rows become pages."""

TABLE_BITS = 18
"""A count table spans at most two to this power codes, so that it stays in the cache."""

ROWS_A_TIE = 8
"""Scores are counted in a hash table if each has about this many rows, or more."""

SAMPLE = 32
"""Rows of a lot that are looked at to find a score that many share."""

SORT = 1 << 15
"""Keys that are sorted together, within the second-level cache."""

PIECE = 1 << 19
"""Keys that are swept together."""

DISK_PAGE = 1 << 12
"""Rows in a page on disk."""

FRESH = 1 << 29
"""Bytes that a store takes in before it looks for ways to hold them in less."""

FEW, MANY = 1 << 13, 1 << 20
"""Keys are sorted by counting passes if there are more than the first and at most the second."""

FEW_GROUPS = 1 << 11
"""Up to this many keys are numbered in one table, which then stays in the cache."""

FEWEST_ROWS = 2048
"""However low the memory limit, work is done in steps of at least this many rows."""

_ROWS_A_PAGE = 256
_WORKING_BYTES = 384
"""Of the limit, for each row that a thread works on. It needs a third of that at most, when it makes a curve."""


def affordable_rows(options: Options) -> int:
    """The most rows that each thread may work on at once."""
    return max(options.limit // (_WORKING_BYTES * options.thread_count), FEWEST_ROWS)


def lot_rows(options: Options) -> int:
    return min(LOT, affordable_rows(options))


def fan_bits(options: Options) -> int:
    """Small lots get fewer pages, or the list of the pages would rival the rows."""
    return min(max((lot_rows(options) // _ROWS_A_PAGE).bit_length(), 1), FAN_BITS)


def waiting_rows(options: Options, wanted: int) -> int:
    """The most rows that may wait to be scattered."""
    return min(wanted, options.limit // 256 + FEWEST_ROWS)


def batch_rows(options: Options, row_bytes: int) -> int:
    """The most rows to take through the checks at once."""
    return max(options.limit // (9 * row_bytes), FEWEST_ROWS)
