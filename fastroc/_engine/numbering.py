"""Ids for millions of groups, without a table of them all.

Rows that were scattered by a hash of their key have all of a group in one bucket, which is numbered in a table that
fits the cache. Each bucket gets the next free ids, so it is a page of those ids without being scattered again.
"""

import threading
from dataclasses import replace

import numpy as np

from .._base.types import Array
from . import sizes
from .arena import layout_of
from .ids import Ids, check_id_count
from .jit import kernel
from .pages import Buckets, Pages
from .scatter import read_codes, unhashed
from .scratch import Scratch
from .store import Store
from .threads import checkpoint, each

U = np.uint64
ONE = U(1)
_MIXER = U(0xD6E8FEB86659FD93)
_LARGEST_TABLE_ROWS = 1 << 21


@kernel
def _number(segments: Array, size: Array, slots: Array, known: Array, numbered: Array, last_ids: Array) -> int:
    """Give ids from 1 on to the hashed keys in `segments`, bucket by bucket, and return the last.

    `known` gets the hashed key of each id. A slot with the id of an earlier bucket is free, so none is cleared.
    """
    start, count = 0, U(0)
    for bucket in range(len(size)):
        own, out, earlier, bits = segments[start : start + size[bucket]], numbered[start:], count, ONE
        while ONE << bits < 2 * len(own):
            bits += ONE
        for i in range(len(own)):
            hashed = own[i] >> ONE
            slot = (hashed * _MIXER) >> ((U(64) - bits) & U(63))
            number, top = U(slots[slot]), own[i] & ONE
            while number > earlier and known[number] != hashed:
                slot = (slot + ONE) & ((ONE << bits) - ONE)
                number = U(slots[slot])
            if number <= earlier:
                number = count = count + ONE
                slots[slot], known[count] = count, hashed
            out[i] = (number << ONE) | top
        start, last_ids[bucket] = start + size[bucket], count
    return np.int64(count)  # type: ignore[return-value]


def number_groups(keyed: Store, store: Store, group_bytes: int) -> Array:
    """Move rows that have keys for groups to a store, with ids from 1 on. Returns the key of each id, and a 0 first."""
    keyed.settle(grouped=True)
    keyed.flush()
    if keyed.stored().nbytes > store.options.limit // 5:  # They leave memory only when all are numbered.
        keyed.tidy(0)
    stored = keyed.drain()
    store.reserved += stored.nbytes
    numbering = _Numbering(store, group_bytes, stored.rows)
    parts = Buckets.of(Pages.joined(stored.pages)).parts(sizes.lot_rows(store.options))
    each(numbering.add, [part for _, part in parts], store.options.thread_count)
    return unhashed(np.concatenate(numbering.hashed))


class _Numbering:
    def __init__(self, store: Store, group_bytes: int, rows: int) -> None:
        self.hashed = [np.zeros(1, U)]
        self._store, self._group_bytes, self._rows = store, group_bytes, rows
        self._count = 1
        self._lock = threading.Lock()

    def _take_ids(self, hashed: Array) -> int:
        """The first of the ids for some new keys. The lock must be held."""
        self.hashed.append(hashed)
        self._count += len(hashed)
        check_id_count(self._count)
        self._store.reserved += self._group_bytes * len(hashed)
        return self._count - len(hashed)

    def add(self, buckets: Buckets) -> None:
        pages, size = buckets.pages, int(buckets.size.sum())
        if size > min(2 * sizes.affordable_rows(self._store.options), _LARGEST_TABLE_ROWS):
            self._add_lot_by_lot(pages)
            return
        with Scratch() as scratch:
            keys, segments, masses = pages.gather(scratch)
            arena, start = self._store.claim(layout_of(keys, np.empty(0, np.uint32), masses), size, self._rows)
            target = arena.part(start, start + size)
            assert segments is not None and target.segments is not None
            target.keys[:] = keys
            if target.masses is not None:
                target.masses[:] = masses
            slots, known = scratch.empty(4 * int(buckets.size.max()), np.uint32), scratch.empty(size + 1, U)
            slots[:], last_ids = 0, np.empty(len(buckets.size), U)
            count = _number(segments, buckets.size, slots, known, target.segments, last_ids)
            hashed = known[1 : count + 1] | (buckets.low[0] >> U(63) << U(63))
        with self._lock:
            before = self._take_ids(hashed) - 1
        target.segments[:] += 2 * before
        low = np.append(U(0), last_ids[:-1]) + U(before + 1)
        numbered = Pages.within(arena, pages.scale, pages.group, low, last_ids + U(before), buckets.size)
        self._store.admit(size, pages.scale)
        self._store.keep([replace(numbered, start=numbered.start + start)])

    def _add_lot_by_lot(self, pages: Pages) -> None:
        """A bucket that a very large group has overfilled. Other threads take no ids meanwhile."""
        table = Ids()
        with self._lock:
            for lot in pages.lots(sizes.lot_rows(self._store.options)):
                checkpoint()
                coded = read_codes(lot, None)
                assert coded.groups is not None
                ids = np.empty(len(coded.groups), np.uint32)
                table.assign(coded.groups, ids)
                ids += self._count - 1
                rows = coded._replace(scores=pages.scale.decode(coded.scores), groups=ids)
                self._store.add(rows, pages.scale, 1, borrowed=False)
            self._take_ids(table.values[1:])
