"""Counting scores that repeat and lie too far apart for a count table. They go on as rows with counts."""

from math import inf, isqrt

import numpy as np

from .._base.types import Array
from . import sizes
from .block import Rows, changes, full_masses
from .jit import kernel, width
from .scatter import KEY_HASH, Lot
from .scratch import Room, Scratch

U = np.uint64
ONE = U(1)
_MOST_TIES = 1 << 17


@kernel
def _count_hashed(bits: Array, labels: Array, factor: Array, tile: Array, table: Array, counts: Array) -> bool:
    """Count in a hash table, a power of two long, by `_hash_for`. Returns False once it is crowded."""
    kind, top = bits.dtype.type, width(bits) - ONE
    distinct, mask = 0, U(len(table) - 1)
    stride = (mask * U(5) >> U(3)) | ONE  # Neighbouring scores fill long stretches, which short steps would not leave.
    folded, fold, multiplier, shift = factor[0], factor[1] & top, factor[2], factor[3] & top
    for start in range(0, len(bits), len(tile)):
        part, label = bits[start : start + len(tile)], labels[start:]
        for i in range(len(part)):
            tile[i] = (kind((part[i] ^ ((part[i] & folded) >> fold)) * multiplier) >> shift << ONE) | U(label[i])
        for i in range(len(part)):
            cell, value = U(tile[i]), part[i]
            if table[cell >> ONE] != value:
                slot, probes = cell >> ONE, 0
                while table[slot] != value and (counts[slot + slot] or counts[slot + slot + ONE]) and probes <= 256:
                    slot, probes = (slot + stride) & mask, probes + 1
                distinct += table[slot] != value
                if 2 * distinct > len(table) or probes > 256:
                    return False
                table[slot], cell = value, slot + slot + (cell & ONE)
            counts[cell] += 1
    return True


def _hash_for(bits: Array, slot_bits: int) -> Array:
    """(folded, fold, multiplier, shift), for `slot = (bits ^ (bits & folded) >> fold) * multiplier >> shift`.

    Scores with few digits, as float16 has, are told apart by their sign and digits, which keeps neighbours together.
    """
    bit_count, used = 8 * bits.itemsize, int(np.bitwise_or.reduce(bits[: sizes.TILE]))
    spare = bit_count - slot_bits - ((used & -used).bit_length() - 1)
    if 0 < spare <= bit_count // 8:
        return np.array([1 << bit_count - 1, spare, 1 << spare, bit_count - slot_bits], bits.dtype)
    multiplier = KEY_HASH >> 64 - bit_count | 1
    return np.array([(1 << bit_count) - 1, bit_count // 2, multiplier, bit_count - slot_bits], bits.dtype)


def _likely_distinct(sample: Array) -> float:
    """Chao's estimate, from a sorted sample."""
    repeats = np.diff(np.flatnonzero(changes(sample)), append=len(sample))
    once, twice = np.count_nonzero(repeats == 1), np.count_nonzero(repeats == 2)
    return inf if once > 64 and not twice else int(len(repeats) + once * (once - 1) // (2 * twice + 2))


def count_ties(rows: Rows) -> Rows | None:
    """The same rows with each score and label once, and a count, if they have few distinct scores and no masses."""
    if rows.masses is not None or rows.groups is not None:
        return None
    bits = rows.scores.view(f"u{rows.scores.itemsize}")
    most = min(len(bits) // sizes.ROWS_A_TIE + 1, _MOST_TIES)
    sample = np.sort(bits[:: max(len(bits) // (8 * isqrt(most)), 1)])
    distinct = _likely_distinct(sample)
    suits_a_table = distinct > len(sample) and sample[-1] - sample[0] < sizes.LOT
    if distinct > most or suits_a_table:
        return None
    slot_bits = min(max(16 * int(distinct), 1 << 14), most).bit_length()
    with Scratch() as scratch:
        table, counts = scratch.empty(1 << slot_bits, bits.dtype), scratch.empty(2 << slot_bits, np.uint32)
        table[:], counts[:] = 0, 0
        tile = np.empty(sizes.TILE, np.uint32)
        if not _count_hashed(bits, rows.labels, _hash_for(bits, slot_bits), tile, table, counts):
            return None
        used = np.flatnonzero(counts != 0)
        return Rows(table[used >> 1].view(rows.scores.dtype), (used & 1) != 0, counts[used].astype(np.int64)[:, None])


@kernel
def _take_out_common(codes: Array, labels: Array, sample: int, other_labels: Array, counts: Array) -> int:
    """If one code is over a fifth of a sample, count its rows by label, and move the others to the front.

    Returns that code.
    """
    stride, common, most = len(codes) // sample, codes[0], 0
    for i in range(sample):
        equal = 0
        for j in range(sample):
            equal += codes[j * stride] == codes[i * stride]
        if equal > most:
            common, most = codes[i * stride], equal
    if stride and 5 * most > sample:
        others, positives = U(0), U(0)
        for i in range(len(codes)):
            code, label = codes[i], labels[i]
            codes[others], other_labels[others] = code, label
            others, positives = others + U(code != common), positives + U(label & (code == common))
        counts[0], counts[1] = U(len(codes)) - others - positives, positives
    return common  # type: ignore[no-any-return]


def with_common_apart(lot: Lot, room: Room) -> list[Lot]:
    """The lot or, if many of its rows have one score, their counts and the other rows. Its codes are used up."""
    if lot.groups is not None or lot.masses is not None:
        return [lot]
    labels, counts = room.empty(len(lot.codes), bool), np.zeros(2, np.int64)
    common = _take_out_common(lot.codes, lot.labels, sizes.SAMPLE, labels, counts)
    others = len(labels) - sum(counts.tolist())
    if others == len(labels):
        return [lot]
    used = counts.nonzero()[0]
    counted = Rows(np.full(len(used), common, lot.codes.dtype), used == 1, counts[used, None])
    parts = [counted, Rows(lot.codes[:others], labels[:others])] if others else [counted]
    return [Lot.of_codes(part, lot.scale, lot.group) for part in parts]


def with_ties_counted(lot: Lot) -> Lot:
    """The lot with fewer rows, where that is quick: if it has few scores or, with masses, just one."""
    if lot.groups is None and lot.masses is not None and lot.least == lot.most:
        labels = np.array([label for label in (False, True) if label in lot.labels])
        masses = (full_masses(lot.masses) if lot.masses.dtype.kind == "f" else lot.masses).T
        sums = [[column[lot.labels == label].sum() for column in masses] for label in labels]
        return lot._replace(codes=lot.codes[: len(labels)], labels=labels, masses=np.array(sums))
    ties = count_ties(Rows(lot.codes, lot.labels, lot.masses, lot.groups))
    return lot if ties is None else lot._replace(codes=ties.scores, labels=ties.labels, masses=ties.masses)
