"""The one scatter: a lot of rows into pages, by the leading bits of their codes or of their groups.

The caller's scores are read once, into codes that stay in the cache. All that says where a row goes is worked out from
those, so no change to the caller's arrays can lead outside a page. Bounds are multiples of a power of two, so pages
from different lots, threads and workers nest without any agreement between them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._base.types import Array
from . import scatter_kernels as kernels
from . import sizes
from .arena import Arena, Layout, layout_of
from .block import Rows
from .pages import MIXED, Pages
from .scale import Scale
from .scratch import Room, Scratch
from .sort import encode

U = np.uint64
Claim = Callable[[Layout, int], tuple[Arena, int]]
"""Gives an arena with a layout, and where so many rows may be written in it."""

KEY_HASH = 0x9E3779B97F4A7C15
"""Keys of groups are multiplied by this, which spreads them evenly. It is odd, so distinct keys stay distinct."""

_GRID_SHIFTS = {4: 18, 8: 47}
"""By the bytes of a code: the bits below a 32nd of a float's power of two. No page of codes is wider."""


class Lot(NamedTuple):
    """Rows that are scattered together: by group if they have several, and else by code."""

    scale: Scale
    codes: Array
    labels: Array
    masses: Array | None
    groups: Array | None
    """Ids, or hashed keys if they have 64 bits. None unless `group` is `MIXED`."""
    group: int
    least: int
    most: int
    """Of the groups if there are several, and else of the codes."""

    @classmethod
    def of_codes(cls, coded: Rows, scale: Scale, group: int) -> Lot:
        """From rows that have codes for scores. `group` is theirs if they have no groups."""
        codes, labels, masses, groups = coded
        if groups is not None:
            least, most = kernels.extremes(groups)
            if least < most or groups.itemsize == 8:
                return cls(scale, codes, labels, masses, groups, MIXED, least, most)
            group = least
        return cls(scale, codes, labels, masses, None, group, *kernels.extremes(codes))

    @classmethod
    def of_rows(cls, rows: Rows, scale: Scale, group: int, room: Room) -> Lot:
        scores, labels, masses, groups = rows
        if groups is not None and groups.itemsize == 8:
            groups = np.multiply(groups, U(KEY_HASH), out=room.empty(len(groups), U))
        codes = encode(scores, scale, room.empty(len(scores), scale.key_dtype))
        return cls.of_codes(Rows(codes, labels, masses, groups), scale, group)

    @classmethod
    def of_pages(cls, pages: Pages, room: Room) -> Lot:
        return cls.of_codes(read_codes(pages, room), pages.scale, pages.group)


def read_codes(pages: Pages, room: Room | None) -> Rows:
    """The rows of one lot of pages, with codes for scores."""
    keys, segments, masses = pages.without_tables().gather(room)
    labels = np.empty(len(keys), bool)
    kernels.split_keys(keys, segments, pages.low[0] >> U(pages.top_shift), labels)
    return Rows(keys, labels, masses, segments)


def unhashed(hashed: Array) -> Array:
    return hashed * U(pow(KEY_HASH, -1, 2**64))


def own_arena(room: Room | None = None) -> Claim:
    return lambda layout, size: (Arena.empty(layout, size, room), 0)


def scatter(lot: Lot, claim: Claim, fan_bits: int, widest_bits: int = 63, places: Array | None = None) -> Pages:
    """Write a lot's rows into pages that follow each other. Rows keep their order within a page.

    Args:
        fan_bits: the lot's range is cut into at least about two to this power cells. Each that has rows is a page.
        widest_bits: no cell is to be wider than two to this power, unless the pages would far outnumber the fan.
        places: gets where each row went, counted from the start of the first page.
    """
    size, least, most = len(lot.codes), lot.least, lot.most
    values = lot.codes if lot.groups is None else lot.groups
    range_bits = (most - least).bit_length()
    if lot.groups is None:
        widest_bits = min(widest_bits, _GRID_SHIFTS[values.itemsize])
    shift = max(min(range_bits - fan_bits, widest_bits), range_bits - sizes.CURSOR_BITS, 0)
    arena, start = claim(layout_of(lot.codes, lot.groups, lot.masses), size)
    target = arena.part(start, start + size)
    with Scratch() as scratch:
        tile, found = np.empty(sizes.TILE, np.uint32), np.empty((4, (2 << fan_bits) + 1), U)
        while True:
            cursors = scratch.empty((most >> shift) - (least >> shift) + 1, np.uint32)
            count = kernels.lay_out_pages(values, U(least), U(most), shift, start, tile, cursors, found)
            if count <= found.shape[1]:
                break
            shift += (count // found.shape[1]).bit_length()
        if places is None and (lot.groups is not None or lot.masses is not None):
            places = scratch.empty(size, np.uint32)
        tile_keys = np.empty(sizes.TILE, lot.codes.dtype)
        kernels.move_keys(values, U(least), shift, cursors, lot.codes, lot.labels, tile, tile_keys, target.keys, places)
        if lot.groups is not None:
            kernels.move_segments(lot.groups, lot.codes, places, target.segments)  # type: ignore[arg-type]
        if lot.masses is not None:
            kernels.move_masses(lot.masses, places, target.masses)  # type: ignore[arg-type]
    found = found[:, :count].copy()
    spans = found.view(np.int64)
    return Pages(lot.scale, lot.group, [arena], np.zeros(count, np.int64), found[0], found[1], spans[2], spans[3])
