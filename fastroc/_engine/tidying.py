"""Making room: dense buckets become count tables, ties are collapsed, and what still does not fit goes to disk."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from .._base.types import Array
from .._options import Options
from . import sizes
from .arena import Arena
from .block import Block, changes, collapse
from .dense import are_dense, counted
from .pages import MIXED, Buckets, Pages, by_group
from .scatter import Lot, own_arena, scatter
from .scattered_piece import ScatteredPiece
from .scratch import Scratch
from .sort import unsort
from .spill import SpillFile
from .threads import each

_PROBES = 3
_STRETCH_BITS = 2
"""One table covers up to two to this power dense buckets of the widest kind."""


def tidied(
    resident: list[Pages], options: Options, allowance: int, file: Callable[[], SpillFile], owner: object
) -> list[Pages]:
    """The same rows in about `allowance` bytes of memory at most. The list is emptied, to free old tables early."""
    total = sum([pages.nbytes for pages in resident])
    lot_rows, dense, sparse = sizes.lot_rows(options), [], list[Pages]()
    for pages in by_group(resident):
        buckets = Buckets.of(pages)
        is_dense = are_dense(buckets)
        for start, stop in _dense_stretches(buckets, is_dense):
            own = buckets.part(start, stop).pages
            width = int(buckets.high[stop - 1] - buckets.low[start])
            table_bytes = max(2 * width, int(own.memory[own.are_tables].sum()))
            if table_bytes <= allowance:
                allowance -= table_bytes
                dense.append(own)
            else:
                is_dense[start:stop] = False
        sparse += buckets.pages.take(~buckets.for_pages(is_dense)).lots(lot_rows)
    sparse_bytes, left = sum([lot.nbytes for lot in sparse]), _share_left_by_collapsing(sparse)
    collapses = left < 0.5
    spills = sparse_bytes * (left if collapses else 1) > allowance
    if not spills and not collapses and 4 * sparse_bytes > 3 * total:  # Copying would gain little.
        return resident
    jobs = [partial(counted, pages, options, owner) for pages in dense]
    jobs += [partial(_rewritten, lot, collapses, file() if spills else None) for lot in sparse]
    pages = own = buckets = None  # type: ignore[assignment]
    for holds_old_pages in resident, dense, sparse:
        holds_old_pages.clear()
    return each(lambda job: job(), (jobs.pop() for _ in range(len(jobs))), options.thread_count)


def _dense_stretches(buckets: Buckets, is_dense: Array) -> list[tuple[int, int]]:
    """Dense buckets that touch are counted a few at a time, since many short calls would have threads wait."""
    is_apart = np.append(True, buckets.low[1:] - buckets.high[:-1] > 1)
    is_first = is_apart | changes(is_dense) | changes(buckets.low >> (sizes.TABLE_BITS + _STRETCH_BITS))
    ends = [*np.flatnonzero(is_first).tolist(), len(is_dense)]
    return [(start, stop) for start, stop in pairwise(ends) if is_dense[start]]


def _collapsed(lot: Pages) -> Block:
    return collapse(ScatteredPiece(Buckets.of(lot)).sorted())


def _share_left_by_collapsing(lots: list[Pages]) -> float:
    """Judged by a few lots. Rows whose groups are yet to be numbered cannot be sorted."""
    arena = lots[0].arenas[0] if lots else None
    if arena is None or (isinstance(arena, Arena) and arena.segments is not None and arena.segments.itemsize == 8):
        return 1.0
    probed = [lots[i] for i in {len(lots) * (2 * probe + 1) // (2 * _PROBES) for probe in range(_PROBES)}]
    blocks = map(_collapsed, probed)
    left = [array.nbytes for block in blocks for array in (block.keys, block.masses) if array is not None]
    return sum(left) / sum([lot.gathered_bytes for lot in probed])


def _rewritten(pages: Pages, collapses: bool, file: SpillFile | None) -> Pages:
    """A lot of pages in an arena of its own, with a page for each bucket.

    Later lots will add to a bucket on disk, so a large one is scattered more finely now, while it is in the cache.
    Small ones are joined, since the list of the pages stays in memory.
    """
    pages = pages.without_tables()
    buckets, size = Buckets.of(pages), int(pages.size.sum())
    fan_bits = max((size // sizes.DISK_PAGE).bit_length(), 1)
    are_small = size / len(buckets.size) < sizes.DISK_PAGE / 8
    widest_bits = 63 if are_small else int((pages.high - pages.low).max()).bit_length()
    with Scratch() as scratch:
        room = None if file is None else scratch
        if collapses:
            rows = unsort(_collapsed(pages), pages.scale)
            lot = Lot.of_rows(
                rows if pages.group == MIXED else rows._replace(groups=None), pages.scale, pages.group, scratch
            )
            pages = scatter(lot, own_arena(room), fan_bits, widest_bits)
        elif file is not None and (are_small or buckets.size.max() > 4 * sizes.DISK_PAGE):
            pages = scatter(Lot.of_pages(pages, scratch), own_arena(room), fan_bits, widest_bits)
        else:
            arena = buckets.pages.gather(room)
            pages = Pages.within(arena, pages.scale, pages.group, buckets.low, buckets.high, buckets.size)
        return pages if file is None else file.moved(pages)
