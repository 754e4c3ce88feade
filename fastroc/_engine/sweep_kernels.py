"""The one sweep: sorted keys to cumulative counts, a tile at a time, and the sums that are taken over them."""

import numpy as np

from .._base.types import Array
from .block import SQUARE, WEIGHT
from .jit import kernel, step, summing_step, width

U = np.uint64
ONE = U(1)

POSITIVES, NEGATIVES, RIGHT, WRONG = range(4)
"""Columns of `sums`. RIGHT and WRONG are twice the mass of pairs in each order; a tied pair is half of each."""

SPREAD_POSITIVES, SPREAD_NEGATIVES, SQUARES_POSITIVES, SQUARES_NEGATIVES, PRECISION, GAP = range(6)
"""Columns of `details`: sums for DeLong's variance; then, if wanted, that for average precision and max |tpr - fpr|."""


@step
def _advance(
    keys: Array, masses: Array | None, column: int, start: int, stop: int, closes: bool, tp: Array, fp: Array,
    ends: Array | None,
) -> int:  # fmt: skip
    """Turn a tile of keys into points, one at the end of each tie, and return how many.

    `tp[0]` is the point before the tile, and `tp[1]` starts as the count before the tile, which is more if a tie is
    open. The slot after the last point ends as the count after the tile. `fp` is alike.
    """
    tile = keys[start:stop]
    base_tp, base_fp = tp[1], fp[1]
    if masses is None:
        # One word holds three running sums, of labels, rows and ties, so that the serial loop only adds and stores.
        steps, earlier, later = tp[2:], tile[:-1], tile[1:]
        for i in range(len(later)):
            steps[i] = (np.int64(later[i] & ONE) << 32) | (1 << 16) | ((later[i] ^ earlier[i]) > ONE)
        sums = fp[1] = (np.int64(tile[0] & ONE) << 32) | (1 << 16) | 1
        for i in range(len(later)):
            sums += np.int64(steps[i])
            fp[U(sums & 0xFFFF)] = sums
        at, own_tp, own_fp = U(sums & 0xFFFF), tp[1:], fp[1:]
        if ends is not None:
            for i in range(sums & 0xFFFF):
                ends[i + 1] = tile[U((np.int64(own_fp[i]) >> 16 & 0xFFFF) - 1)]
        for i in range(sums & 0xFFFF):
            hits, rows = np.int64(own_fp[i]) >> 32, np.int64(own_fp[i]) >> 16 & 0xFFFF
            own_tp[i], own_fp[i] = base_tp + hits, base_fp + rows - hits
    else:
        # Weights are summed anew in each tile, which keeps their rounding small.
        positives = negatives = base_tp - base_tp
        at, key, own, squares = ONE, tile[0], masses[start:stop], column >= masses.shape[1]
        column = 0 if squares else column
        for i in range(len(tile)):
            at += U((tile[i] ^ key) > ONE)
            key, mass = tile[i], own[i, U(column)]
            mass = mass * mass if squares else mass
            hit = mass * np.int64(key & ONE)
            positives, negatives = positives + hit, negatives + (mass - hit)
            tp[at], fp[at] = base_tp + positives, base_fp + negatives
            if ends is not None:
                ends[at] = key
    tp[at + ONE], fp[at + ONE] = tp[at], fp[at]
    return np.int64(at) - 1 + closes  # type: ignore[return-value]


@step
def _restart(tile: Array, count: int) -> None:
    """Make the end of one tile the start of the next."""
    for i in range(len(tile)):
        tile[i, 0], tile[i, 1] = tile[i, count], tile[i, count + 1]


@summing_step
def _area(height: Array, base: Array, count: int) -> float:
    """Twice the area under the points. Counts must be below 2**31, which lets more of them be multiplied at once."""
    kind, area = height.dtype.type, height[0] - height[0]
    for i in range(count):
        run, rise = base[i + 1] - base[i], height[i + 1] + height[i]
        area += kind(U(np.uint32(run)) * U(np.uint32(rise))) if kind(0.5) == 0 else run * rise
    return area  # type: ignore[no-any-return]


@step
def _real(value: float, masses: Array | None) -> float:
    """Sums over bare keys must fit 32 bits: without AVX-512, only those become floats several at a time."""
    if masses is None:
        return np.float64(np.int32(value))
    return np.float64(value)


@summing_step
def _add_spreads(
    tile: Array, masses: Array | None, count: int, tp0: float, fp0: float, whole: Array, details: Array
) -> None:
    """DeLong's placement of a row is the share of the other class that it outranks, or is outranked by."""
    tp, fp, tp_squares, fp_squares = tile[0], tile[1], tile[-2], tile[-1]
    per_positive, per_negative, auc = whole[0], whole[1], whole[2]
    positive_base, negative_base = 1.0 - fp0 * per_negative - auc, tp0 * per_positive - auc
    positives = negatives = 0.0
    for i in range(count):
        off_positive = positive_base - _real(fp[i + 1] + fp[i], masses) * (0.5 * per_negative)
        off_negative = negative_base + _real(tp[i + 1] + tp[i], masses) * (0.5 * per_positive)
        positives += _real(tp_squares[i + 1] - tp_squares[i], masses) * off_positive * off_positive
        negatives += _real(fp_squares[i + 1] - fp_squares[i], masses) * off_negative * off_negative
    details[SPREAD_POSITIVES] += positives
    details[SPREAD_NEGATIVES] += negatives
    details[SQUARES_POSITIVES], details[SQUARES_NEGATIVES] = tp_squares[count], fp_squares[count]


@summing_step
def _add_rates(
    tp: Array, fp: Array, masses: Array | None, count: int, tp0: float, fp0: float, whole: Array, details: Array
) -> None:
    per_positive, per_negative = whole[0], whole[1]
    precision, gap = 0.0, np.float64(details[GAP]).view(np.int64)
    for i in range(count):
        hits, alarms = tp0 + _real(tp[i + 1], masses), fp0 + _real(fp[i + 1], masses)
        precision += _real(tp[i + 1] - tp[i], masses) * (hits / (hits + alarms))
        # Floats that are not negative order as their bits do, and a maximum of integers vectorises.
        gap = max(gap, np.float64(abs(hits * per_positive - alarms * per_negative)).view(np.int64))
    details[PRECISION] += precision
    details[GAP] = np.int64(gap).view(np.float64)


@kernel
def sweep(
    segments: Array,
    offsets: Array,
    keys: Array,
    masses: Array | None,
    tile: Array,
    sums: Array | None,
    carry: Array | None,
    wholes: Array | None,
    details: Array | None,
    points: Array | None,
    ends: Array | None,
    codes: Array | None,
) -> int:
    """Sweep a block, group by group, and return the number of points. Each output that is not None is filled.

    `sums` has a row for each group, counted from the start of the block. `details` has a row for each group too, and
    needs `wholes` (1 / positives, 1 / negatives and AUC of each group) and `carry` (the first group's tp and fp before
    the block). `points` (tp, fp) and `codes` have a point before each group and one for each tie; they need `carry`,
    and `ends` to work in. `tile` has two rows of the masses' type, and two more if the details use squared weights.
    """
    group, total, at, size = -1, 0, 0, tile.shape[1] - 2
    tp, fp = tile[0], tile[1]
    tp0 = fp0 = tile.dtype.type(0)
    for s in range(len(segments)):
        if s == 0 or segments[s] >> 1 != segments[s - 1] >> 1:
            group += 1
            for row in range(len(tile)):
                tile[row, 0] = tile[row, 1] = 0
            if sums is not None:
                sums[group, RIGHT] = sums[group, WRONG] = 0
            if carry is not None:
                tp0, fp0 = carry[0] * (group == 0), carry[1] * (group == 0)
            if points is not None:
                points[0, at], points[1, at] = tp0, fp0
                at += 1
        start, end = offsets[s], offsets[s + 1]
        while start < end:
            stop = min(start + size, end)
            closes = stop == end or (keys[stop] ^ keys[stop - 1]) > ONE
            count = _advance(keys, masses, WEIGHT, start, stop, closes, tp, fp, ends)
            if sums is not None:
                sums[group, POSITIVES], sums[group, NEGATIVES] = tp[count], fp[count]
                sums[group, RIGHT] += _area(tp, fp, count)
                if tile.dtype.type(0.5) == 0:  # Counts are exact, and weights are not.
                    sums[group, WRONG] = 2 * tp[count] * fp[count] - sums[group, RIGHT]
                else:
                    sums[group, WRONG] += _area(fp, tp, count)
            if details is not None and wholes is not None:
                if masses is not None and len(tile) > 2:
                    _advance(keys, masses, SQUARE, start, stop, closes, tile[2], tile[3], None)
                _add_spreads(tile, masses, count, float(tp0), float(fp0), wholes[group], details[group])
                if details.shape[1] > GAP:
                    _add_rates(tp, fp, masses, count, float(tp0), float(fp0), wholes[group], details[group])
            if points is not None and codes is not None and ends is not None:
                out_tp, out_fp, out_codes = points[0, at:], points[1, at:], codes[at:]
                top = U(segments[s] & 1) << (width(codes) - ONE)
                for i in range(count):
                    out_tp[i], out_fp[i] = tp0 + tp[i + 1], fp0 + fp[i + 1]
                for i in range(count):
                    out_codes[i] = (ends[i + 1] >> ONE) | top
                at += count
            _restart(tile, count)
            total, start = total + count, stop
    return total
