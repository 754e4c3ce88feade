"""Dense ids for sparse keys, in order of arrival. Id 0 is never given out: it is left for the missing key."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from .._base.types import Array
from ..errors import InputError
from . import id_kernels as kernels

MOST_IDS = 2**31 - 1


class Ids:
    """Numbers 64-bit values. Threads look up without waiting, and take turns only to add."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._consecutive = 0
        """How many ids, from 1 on, are those of consecutive values."""
        self._table: tuple[int, Array, Array, int] = 56, np.zeros(256, np.uint32), np.zeros(64, np.uint64), 1

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        shift, slots, known, count = state["_table"]
        vars(self).update(state, _lock=threading.Lock(), _table=(shift, slots.copy(), known.copy(), count))

    def __len__(self) -> int:
        return self._table[3]

    @property
    def values(self) -> Array:
        """The value of each id."""
        _, _, known, count = self._table
        return known[:count]

    @property
    def nbytes(self) -> int:
        return self._table[1].nbytes + self.values.nbytes

    @classmethod
    def of(cls, values: Array) -> Ids:
        """Ids for distinct values, of which the first is not looked at. No table is made until one is looked up."""
        ids = cls()
        ids._table = 0, np.zeros(0, np.uint32), values, len(values)
        return ids

    def reserve(self, least: int, size: int) -> None:
        """Give the first ids to a range of integers, if none is given yet. Values in it then need no table."""
        with self._lock:
            if len(self) == 1:
                self._table = 0, np.zeros(0, np.uint32), np.arange(least - 1, least + size).view(np.uint64), size + 1
                self._consecutive = size

    def assign(self, values: Array, ids: Array, keep: Callable[[Array], None] | None = None) -> None:
        """Write every value's id. `keep` is told the rows that bring new ids, before anyone can see those."""
        if self._consecutive and kernels.look_up_range(values, self._table[2][1:], self._consecutive, ids):
            return
        if not len(self._table[1]):  # The first value outside the range.
            with self._lock:
                _, slots, known, count = self._table
                if not len(slots):
                    self._table = _grown(known, count, (4 * count).bit_length() - (count > 1 << 21))
        missed = np.empty(len(values), np.uint32)
        rows = missed[: kernels.look_up(values, *self._table, ids, missed)]
        if not len(rows):
            return
        with self._lock:
            table = self._table
            firsts, start = np.empty(len(rows), np.uint32), table[3]
            try:
                while True:
                    done, count = kernels.insert(values, rows, *table, ids, firsts[table[3] - start :])
                    table, rows = (*table[:3], count), rows[done:]
                    if not len(rows):
                        break
                    table = _grown(table[2], count, 64 - table[0] + (3 if count < 1 << 17 else 1))
                if keep is not None:
                    keep(firsts[: count - start])
                self._table = table
            except BaseException:
                # Slots that point to unpublished ids would mislead the next writer.
                self._table[1][self._table[1] >= len(self)] = 0
                raise


def check_id_count(count: int) -> None:
    if count > MOST_IDS:
        raise InputError(f"there are more than {MOST_IDS:,} groups, which is the limit")


def _grown(known: Array, count: int, bits: int) -> tuple[int, Array, Array, int]:
    check_id_count(count + 1)
    # A sparse table is faster, and a dense one is smaller.
    room = (1 << bits) // 4 if bits <= 22 else (1 << bits) * 5 // 8
    slots, larger = np.zeros(1 << bits, np.uint32), np.zeros(min(room, MOST_IDS), np.uint64)
    larger[:count] = known[:count]
    kernels.rehash(larger, count, 64 - bits, slots)
    return 64 - bits, slots, larger, count


class TextIds:
    """Numbers byte strings, given as Arrow lays them out: `data[offsets[i]:offsets[i + 1]]`."""

    def __init__(self) -> None:
        self._hashes = Ids()
        self._offsets: Array = np.zeros(64, np.int64)
        self._data: Array = np.zeros(64, np.uint8)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _offsets=state["_offsets"].copy(), _data=state["_data"].copy())

    def __len__(self) -> int:
        return len(self._hashes)

    @property
    def texts(self) -> tuple[Array, Array]:
        """The offsets and data of each id's text."""
        count = len(self)
        return self._offsets[: count + 1], self._data

    @property
    def nbytes(self) -> int:
        return self._hashes.nbytes + self._offsets.nbytes + self._data.nbytes

    def assign(self, offsets: Array, data: Array, ids: Array) -> None:
        hashes = np.empty(len(ids), np.uint64)
        kernels.hash_texts(offsets, data, hashes)
        strangers = np.empty(len(ids), np.uint32)
        while True:
            self._hashes.assign(hashes, ids, lambda rows: self._keep(offsets, data, rows))
            count = kernels.find_strangers(offsets, data, ids, self._offsets, self._data, strangers)
            if not count:
                return
            hashes[strangers[:count]] += 1

    def _keep(self, offsets: Array, data: Array, rows: Array) -> None:
        count = len(self)
        self._offsets = _with_room(self._offsets, count + len(rows) + 1)
        self._data = _with_room(self._data, self._offsets[count] + int((offsets[rows + 1] - offsets[rows]).sum()))
        kernels.append_texts(offsets, data, rows, self._offsets[count:], self._data)


def _with_room(array: Array, size: int) -> Array:
    if size <= len(array):
        return array
    larger = np.zeros(size + size // 2, array.dtype)
    larger[: len(array)] = array
    return larger
