"""Sorting keys that fit the cache.

Two or three counting passes order keys by their leading bits, and insertion mends the few that those bits do not tell
apart. What the leading bits cannot spread out is left to NumPy's SIMD sort, as are very few keys and very many.
"""

import numpy as np

from .._base.types import Array
from . import sizes
from .jit import kernel, step
from .scratch import Scratch

U = np.uint64
ONE = U(1)
_WIDEST_DIGIT = 11
_CROWDED = {2: 0.3, 3: 1.2}
"""By passes: how many other keys may share a key's digits, before mending costs more than going on."""


@kernel
def _survey(keys: Array) -> tuple[int, int, int, int]:
    """The least key, the greatest, the bits that vary, and how many keys are less than the one before."""
    least = most = keys[0]
    varying, falls = keys.dtype.type(0), np.uint32(0)
    for i in range(len(keys) - 1):
        key, before = keys[U(i + 1)], keys[i]
        least, most, falls = min(least, key), max(most, key), np.uint32(falls + (key < before))
        varying = keys.dtype.type(varying | (key ^ before))
    return least, most, varying, falls  # type: ignore[return-value]


@step
def _digit(offset: np.uint64, shift: int, mask: np.uint64, label_bit: int | None) -> np.uint64:
    """The bits from `shift` on. A label takes the place of the lowest, so that ties need no mending."""
    digit = (offset >> (U(shift) & U(63))) & mask
    return digit if label_bit is None else (digit & ~ONE) | ((offset >> (U(label_bit) & U(63))) & ONE)


@kernel
def _count(
    keys: Array, least: np.uint64, high: int, low: int, label_bit: int | None, upper: Array, lower: Array
) -> tuple[int, int]:
    """Write where keys start by each of two digits. Returns how many pairs of keys share each."""
    mask = U(len(upper) - 1)
    for i in range(len(keys)):
        offset = keys[i] - least
        upper[_digit(offset, high, mask, None)] += 1
        lower[_digit(offset, low, mask, label_bit)] += 1
    above = below = pairs_above = pairs_below = 0
    for digit in range(len(upper)):
        one, other = np.int64(upper[digit]), np.int64(lower[digit])
        upper[digit], lower[digit] = above, below
        above, below = above + one, below + other  # type: ignore[assignment]
        pairs_above, pairs_below = pairs_above + one * (one - 1), pairs_below + other * (other - 1)  # type: ignore[assignment]
    return pairs_above, pairs_below


@step
def _take_place(key: np.uint64, least: np.uint64, shift: int, label_bit: int | None, cursors: Array) -> np.uint32:
    digit = _digit(key - least, shift, U(len(cursors) - 1), label_bit)
    at: np.uint32 = cursors[digit]
    cursors[digit] = at + 1
    return at


@kernel
def _move(keys: Array, least: np.uint64, shift: int, label_bit: int | None, cursors: Array, out: Array) -> None:
    """Two keys at a time, since on some processors each load waits to know where the stores before it went."""
    for pair in range(len(keys) // 2):
        one, other = keys[U(2 * pair)], keys[U(2 * pair + 1)]
        first = _take_place(one, least, shift, label_bit, cursors)
        second = _take_place(other, least, shift, label_bit, cursors)
        out[first], out[second] = one, other
    if len(keys) % 2:
        out[_take_place(keys[-1], least, shift, label_bit, cursors)] = keys[-1]


@kernel
def _mend(keys: Array) -> bool:
    """Sort by insertion. Returns False, having given up, if keys are not near their places."""
    moves, most = 0, keys[0]
    for i in range(len(keys)):
        key, at = keys[i], i
        if key >= most:
            most = key
            continue
        while at > 0 and keys[U(at - 1)] > key:
            keys[U(at)], at = keys[U(at - 1)], at - 1
        keys[U(at)], moves = key, moves + i - at
        if i - at > 128 or moves > 8 * i + 256:
            return False
    return True


def _sort_by_digits(keys: Array, label_bit: int) -> bool:
    """Returns False if the keys are still to be sorted."""
    size, (least, most, varying, falls) = len(keys), _survey(keys)
    if falls > size - size // 8:
        keys[:] = keys[::-1]
        return _mend(keys)
    if not falls or (falls < size // 8 and _mend(keys)):
        return True
    bits, spread = min(size.bit_length() // 2 + 3, _WIDEST_DIGIT), (most - least).bit_length()
    if keys.itemsize == 4:  # SIMD sorts these twice as fast, and loses only to two passes that leave nothing to mend.
        bits = max(bits, spread // 2 + 1)
        if bits > min(size.bit_length() - 3, _WIDEST_DIGIT + 1):
            return False
    first = max(spread - bits, label_bit + 1)
    first += (most >> first) - (least >> first) >> bits
    base, shifts = U(least >> first << first), [first]
    for _ in range(2):  # Each digit starts at the next bit that varies.
        shifts.append(max((varying % (1 << shifts[-1])).bit_length() - bits, label_bit))
    cursors, neighbours = np.zeros((3, 1 << bits), np.uint32), float(size)
    for passes in 2, 3:
        high, low = shifts[passes - 2 : passes]
        exact = low == label_bit
        label = None if exact else label_bit
        above, below = _count(keys, base, high, low, label, cursors[passes - 2], cursors[passes - 1])
        neighbours *= above / size**2
        if exact or neighbours * below / size**2 < _CROWDED[passes]:
            break
        cursors[1] = 0
    else:
        return False
    with Scratch() as scratch:
        source, target = (keys, scratch.empty(size, keys.dtype)) if passes == 2 else (scratch.copy(keys), keys)
        for digit in reversed(range(passes)):
            _move(source, base, shifts[digit], label, cursors[digit], target)
            source, target, label = target, source, None
    return exact or _mend(keys)


def sort_values(keys: Array, label_bit: int = 0) -> None:
    """Sort in place. Any bits below the label must rise from each key to the next, as a row's index does."""
    if not (sizes.FEW < len(keys) <= sizes.MANY and _sort_by_digits(keys, label_bit)):
        keys.sort()
