"""The loops that move rows into pages and out of them. `scatter.py` says how they fit together.

Work that vectorises has a loop of its own over a tile, apart from work that jumps about in memory.
"""

import numpy as np

from .._base.types import Array
from .jit import kernel, prefetch, step, width

U = np.uint64
ONE = U(1)


@kernel
def extremes(values: Array) -> tuple[int, int]:
    least = most = values[0]
    for i in range(len(values)):
        least, most = min(least, values[i]), max(most, values[i])
    return least, most


@step
def _find_cells(values: Array, least: np.uint64, shift: int, cells: Array) -> None:
    kind, bits = values.dtype.type, U(shift) & (width(values) - ONE)
    first = kind(least >> bits)
    for i in range(len(values)):
        cells[i] = kind(kind(values[i] >> bits) - first)


@kernel
def lay_out_pages(
    values: Array, least: np.uint64, most: np.uint64, shift: int, start: int, tile: Array, cursors: Array, pages: Array
) -> int:
    """Give a page to each cell that has values, and return their number. A cell is a value's bits from `shift` on.

    `cursors` gets where each cell's page starts, and `pages` the low, high, start and size of as many as fit.
    """
    for cell in range(len(cursors)):
        cursors[cell] = 0
    for first in range(0, len(values), len(tile)):
        own = values[first : first + len(tile)]
        _find_cells(own, least, shift, tile)
        for i in range(len(own)):
            cursors[tile[i]] += 1
    count, at, bits = 0, U(0), U(shift)
    for cell in range(len(cursors)):
        size = cursors[cell]
        if size:
            if count < pages.shape[1]:
                low = ((least >> bits) + U(cell)) << bits
                pages[0, count], pages[1, count] = max(low, least), min(low + ((ONE << bits) - ONE), most)
                pages[2, count], pages[3, count] = U(start) + at, size
            cursors[cell], at, count = at, at + size, count + 1
    return count


@kernel
def move_keys(
    values: Array,
    least: np.uint64,
    shift: int,
    cursors: Array,
    codes: Array,
    labels: Array,
    tile: Array,
    tile_keys: Array,
    keys: Array,
    places: Array | None,
) -> None:
    """Write each row's key at the cursor of its cell. `places` gets where that was."""
    for first in range(0, len(values), len(tile)):
        own, code, label = values[first : first + len(tile)], codes[first:], labels[first:]
        _find_cells(own, least, shift, tile)
        for i in range(len(own)):
            tile_keys[i] = (code[i] << ONE) | U(label[i])
        for i in range(len(own)):
            at = cursors[tile[i]]
            cursors[tile[i]], tile[i] = at + 1, at
            prefetch(keys, at)
        for i in range(len(own)):
            keys[tile[i]] = tile_keys[i]
        if places is not None:
            own_places = places[first:]
            for i in range(len(own)):
                own_places[i] = tile[i]


@kernel
def move_segments(groups: Array, codes: Array, places: Array, segments: Array) -> None:
    top = width(codes) - ONE
    for i in range(len(places)):
        segments[places[i]] = (groups[i] << ONE) | (codes[i] >> top)


@kernel
def move_masses(masses: Array, places: Array, out: Array) -> None:
    for column in range(masses.shape[1]):
        for i in range(len(places)):
            out[places[i], column] = masses[i, column]


@kernel
def take_values(values: Array, places: Array, out: Array) -> None:
    for i in range(len(places)):
        out[i] = values[places[i]]


@kernel
def split_keys(keys: Array, segments: Array | None, top_bit: np.uint64, labels: Array) -> None:
    """Turn keys into codes and segments into groups, in place. `top_bit` is that of the groups, if there are any."""
    top = width(keys) - ONE
    for i in range(len(keys)):
        labels[i] = keys[i] & ONE
        if segments is None:
            keys[i] = (keys[i] >> ONE) | (top_bit << top)
        else:
            keys[i] = (keys[i] >> ONE) | (segments[i] << top)
            segments[i] = (segments[i] >> ONE) | (top_bit << U(63))


@kernel
def copy_stretches(source: Array, starts: Array, sizes: Array, words: int, target: Array, target_starts: Array) -> None:
    """Starts and sizes are in rows of so many words."""
    for i in range(len(starts)):
        ahead = min(i + 2, len(starts) - 1)
        for line in range(0, min(sizes[ahead] * words, 256), 16):
            prefetch(source, starts[ahead] * words + line)
        own, out = source[starts[i] * words : (starts[i] + sizes[i]) * words], target[target_starts[i] * words :]
        for j in range(len(own)):
            out[j] = own[j]
