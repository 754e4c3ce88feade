"""Hash tables that number group keys. `ids.py` owns the arrays."""

import numpy as np

from .._base.types import Array
from .jit import kernel, prefetch, step, word

U = np.uint64
ONE = U(1)
_GOLDEN = U(0x9E3779B97F4A7C15)
_MIXER = U(0xD6E8FEB86659FD93)


@step
def _slot(value: np.uint64, shift: np.uint64) -> np.uint64:
    return ((value ^ (value >> U(32))) * _GOLDEN) >> shift


@kernel
def look_up(values: Array, shift: int, slots: Array, known: Array, count: int, ids: Array, missed: Array) -> int:
    """Write each value's id, and list the rows of values that have none below `count`. Returns how many those are.

    Another thread may be adding ids from `count` on, so those are not trusted.
    """
    mask, last, listed = U(len(slots) - 1), U(count - 1), U(0)
    for start in range(0, len(values), 1024):
        tile, found, first = values[start : start + 1024], ids[start:], listed
        # Loops without branches keep many cache misses in flight.
        for i in range(len(tile)):
            found[i] = slots[_slot(tile[i], U(shift))]
        for i in range(len(tile)):
            missed[listed] = start + i
            listed += U((known[found[i]] != tile[i]) | (U(found[i]) - ONE >= last))
        doubtful, listed = missed[first:listed], first
        for row in doubtful:
            slot = _slot(values[row], U(shift))
            while U(slots[slot]) - ONE < last and known[slots[slot]] != values[row]:
                slot = (slot + ONE) & mask
            ids[row], missed[listed] = slots[slot], row
            listed += U(U(ids[row]) - ONE >= last or known[ids[row]] != values[row])
    return np.int64(listed)  # type: ignore[return-value]


@kernel
def look_up_range(values: Array, least: Array, size: int, ids: Array) -> bool:
    """Write the ids, 1 to `size`, of the values from `least[0]` on. Returns whether there are no other values."""
    farthest = U(0)
    for i in range(len(values)):
        offset = values[i] - least[0]
        farthest, ids[i] = max(farthest, offset), offset + ONE
    return farthest < U(size)  # type: ignore[return-value]


@kernel
def insert(
    values: Array, rows: Array, shift: int, slots: Array, known: Array, count: int, ids: Array, firsts: Array
) -> tuple[int, int]:
    """Give ids to the values of some rows, until `known` is full. Returns the rows done and the new count.

    `firsts` gets the row that brought each new id.
    """
    mask, before = U(len(slots) - 1), count
    for i in range(len(rows)):
        prefetch(slots, _slot(values[rows[min(i + 16, len(rows) - 1)]], U(shift)))
        value = values[rows[i]]
        slot = _slot(value, U(shift))
        while slots[slot] and known[slots[slot]] != value:
            slot = (slot + ONE) & mask
        if not slots[slot]:
            if count == len(known):
                return i, count
            known[count], slots[slot], firsts[count - before] = value, count, rows[i]
            count += 1
        ids[rows[i]] = slots[slot]
    return len(rows), count


@kernel
def rehash(known: Array, count: int, shift: int, slots: Array) -> None:
    mask = U(len(slots) - 1)
    for number in range(1, count):
        prefetch(slots, _slot(known[min(number + 16, count - 1)], U(shift)))
        slot = _slot(known[number], U(shift))
        while slots[slot]:
            slot = (slot + ONE) & mask
        slots[slot] = number


@step
def _ends(data: Array, start: np.int64, size: np.int64) -> tuple[np.uint64, np.uint64]:
    """The first and the last eight bytes of a text. With its size, they are all of one of up to sixteen."""
    if size >= 8:
        return word(data, start), word(data, start + size - 8)
    if start + 8 <= len(data):
        return word(data, start) & ((ONE << U(8 * size)) - ONE), U(0)
    first = U(0)
    for i in range(size):
        first |= U(data[start + i]) << U(8 * i)
    return first, U(0)


@kernel
def hash_texts(offsets: Array, data: Array, hashes: Array) -> None:
    for i in range(len(hashes)):
        start, size = np.int64(offsets[i]), np.int64(offsets[i + 1] - offsets[i])
        first, last = _ends(data, start, size)
        state = (first + U(size) * _GOLDEN) * _MIXER
        at = 8
        while at < size - 8:
            state, at = (state ^ (state >> U(29)) ^ word(data, start + at)) * _MIXER, at + 8
        hashes[i] = (state ^ (state >> U(29)) ^ last) * _MIXER


@kernel
def find_strangers(
    offsets: Array, data: Array, ids: Array, known_offsets: Array, known_data: Array, strangers: Array
) -> int:
    """List the rows whose text is not that of their id, because two texts have one hash. Returns how many."""
    listed = 0
    last = len(ids) - 1
    for i in range(len(ids)):
        prefetch(known_offsets, ids[U(min(i + 32, last))])
        prefetch(known_data, known_offsets[ids[U(min(i + 16, last))]])
        start, size = np.int64(offsets[i]), np.int64(offsets[i + 1] - offsets[i])
        other = known_offsets[ids[i]]
        differ = U((known_offsets[ids[i] + ONE] - other) ^ size)
        if not differ:
            own, known = _ends(data, start, size), _ends(known_data, other, size)
            differ, at = (own[0] ^ known[0]) | (own[1] ^ known[1]), 8
            while at < size - 8:
                differ, at = differ | (word(data, start + at) ^ word(known_data, other + at)), at + 8
        if differ:
            strangers[listed] = i
            listed += 1
    return listed


@kernel
def append_texts(offsets: Array, data: Array, rows: Array, known_offsets: Array, known_data: Array) -> None:
    """Copy the texts of some rows. `known_offsets[0]` is where the first goes."""
    for i in range(len(rows)):
        text, target = data[offsets[rows[i]] : offsets[rows[i] + 1]], known_data[known_offsets[i] :]
        for j in range(len(text)):
            target[j] = text[j]
        known_offsets[i + 1] = known_offsets[i] + len(text)
