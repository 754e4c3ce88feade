"""The passes around the in-cache sort. `sort.py` says how they fit together."""

import numpy as np

from .._base.types import Array
from .jit import kernel, step, width

U = np.uint64
ONE = U(1)


@step
def _encode(bits: Array, rule: Array, codes: Array) -> None:
    limit, bias, flip = rule[0], rule[1], rule[2]
    for i in range(len(bits)):
        codes[i] = (-bits[i] if bits[i] > limit else bits[i] ^ bias) ^ flip


@kernel
def encode(bits: Array, rule: Array, codes: Array) -> None:
    _encode(bits, rule, codes)


@kernel
def make_keys(bits: Array, labels: Array, rule: Array, keys: Array) -> int:
    """Write the keys of segment 0, then those of segment 1, and return how many the first has."""
    _encode(bits, rule, keys)
    top, size, second = width(keys) - ONE, len(keys), U(0)
    for i in range(size):
        second += keys[i] >> top
    if second == 0 or second == size:
        for i in range(size):
            keys[i] = (keys[i] << ONE) | U(labels[i])
    else:
        # Lomuto's partition, without a branch.
        front = U(0)
        for i in range(size):
            code = keys[i]
            keys[i] = keys[front]
            keys[front] = (code << ONE) | U(labels[i])
            front += ONE - (code >> top)
    return size - np.int64(second)  # type: ignore[return-value]


@kernel
def pair_up(segments: Array, keys: Array, packed: Array) -> None:
    """A 32-bit key and its segment sort as one 64-bit number."""
    for i in range(len(keys)):
        packed[i] = (U(segments[i]) << U(32)) | keys[i]


@step
def _range(values: Array) -> tuple[np.uint64, np.uint64]:
    """The least value, and how many bits the others need once it is taken off."""
    least = most = values[0]
    for i in range(len(values)):
        least, most = min(least, values[i]), max(most, values[i])
    bit_count, spread = U(0), U(most) - U(least)
    while spread:
        bit_count, spread = bit_count + ONE, spread >> ONE
    return U(least), bit_count


@kernel
def pack(keys: Array, segments: Array | None, index_bits: int, packed: Array) -> tuple[int, int, bool]:
    """Pack segment, code, label and row into 64 bits, dropping low bits of the code if there is no room for them.

    Returns the least segment, the bit at which segments start, and whether any bits were dropped.
    """
    base, segment_bits = U(0), U(0)
    if segments is not None:
        base, segment_bits = _range(segments)
    least, key_bits = _range(keys)
    least &= ~ONE
    row_bits, room = U(index_bits), U(63) - max(segment_bits, ONE) - U(index_bits)
    drop = key_bits - min(key_bits, room)
    for i in range(len(keys)):
        code = ((keys[i] - least) >> ONE) >> drop
        packed[i] = (((code << ONE) | (keys[i] & ONE)) << row_bits) | U(i)
    segment_shift = key_bits - drop + ONE + row_bits
    if segments is not None:
        for i in range(len(keys)):
            packed[i] |= (segments[i] - base) << segment_shift
    return np.int64(base), np.int64(segment_shift), drop > 0  # type: ignore[return-value]


@kernel
def unpack(packed: Array, index_bits: int, segment_shift: int, dropped: bool, keys: Array, out: Array) -> bool:
    """Write the keys in the order of the sorted `packed`, and mend by insertion what dropped bits left out of order.

    Returns False, having given up, if there is too much to mend.
    """
    mask, shift = (ONE << U(index_bits)) - ONE, U(segment_shift)
    for i in range(len(packed)):
        out[i] = keys[packed[i] & mask]
    budget = 16 * len(packed) if dropped else 0
    for i in range(1, len(packed) if dropped else 0):
        if (out[i] < out[i - 1]) & ((packed[i] ^ packed[i - 1]) >> shift == 0):
            key, entry, at = out[i], packed[i], i
            while at > 0 and out[at - 1] > key and (entry ^ packed[at - 1]) >> shift == 0:
                out[at], packed[at] = out[at - 1], packed[at - 1]
                at -= 1
            out[at], packed[at] = key, entry
            budget -= i - at
            if budget < 0:
                return False
    return True


@kernel
def gather(packed: Array, index_bits: int, masses: Array, out: Array) -> None:
    mask = (ONE << U(index_bits)) - ONE
    for column in range(masses.shape[1]):
        for i in range(len(packed)):
            out[i, column] = masses[packed[i] & mask, column]


@kernel
def find_segments(packed: Array, segment_shift: int, starts: Array) -> int:
    """Write where each segment starts, and return how many there are."""
    starts[0], count, shift = 0, ONE, U(segment_shift)
    before, after = packed[:-1], packed[1:]
    for i in range(len(after)):
        starts[count] = i + 1
        count += U((after[i] ^ before[i]) >> (shift & U(63)) != 0)
    return np.int64(count)  # type: ignore[return-value]
