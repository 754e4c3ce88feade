"""The sweep's totals with almost no sorting.

Each bucket is counted into cells of neighbouring codes. The pairs of rows in different cells follow from the counts, so
only the rows that share a cell with the other class are sorted: about one in twenty.
"""

import numpy as np

from .._base.types import Array
from . import sizes
from .arena import Arena
from .jit import kernel, step, width
from .pages import Buckets
from .scratch import Scratch
from .sort import sort_keys
from .sweep_kernels import NEGATIVES, POSITIVES, RIGHT, WRONG

U = np.uint64
ONE = U(1)

_CELLS_A_ROW, _WEIGHTED_CELLS_A_ROW = 4, 1.5
_MOST_LANE_BITS = 11
"""A lane is a stretch of neighbouring cells. Lanes lie side by side in the table, so that running sums vectorise."""
_STRETCH = 1024
_HEAVIEST = WRONG + 1
"""Where `sums` has the weight of the heaviest cell."""
_HEAVIEST_CELL = 2048
"""In rows of average weight. The plain sum of a heavier cell could lose too many digits."""


@step
def _bit_length(number: np.uint64) -> int:
    bits = 0
    while number:
        bits, number = bits + 1, number >> ONE
    return bits


@step
def _lane_bits(cell_bits: int) -> int:
    """Loops over fewer than 256 lanes may not vectorise, and the sums of a long lane overflow."""
    return min(cell_bits, 8) if cell_bits < 14 else min(max(cell_bits - 7, 10), _MOST_LANE_BITS)


@step
def _add_counts(table: Array, lanes: int, tie: int, running: Array, sums: Array) -> bool:
    """Add a table's rows and pairs to `sums`, and clear it. Returns False if a running sum may have overflowed.

    A pair within one cell counts `tie` times.
    """
    short, positives, negatives, right = np.uint16, running[0], running[1], running[2]
    for lane in range(lanes):
        positives[lane] = negatives[lane] = right[lane] = 0
    for start in range(0, len(table), 2 * lanes):
        of_negatives, of_positives = table[start : start + lanes], table[start + lanes : start + 2 * lanes]
        for lane in range(lanes):
            misses, hits, above = short(of_negatives[lane]), short(of_positives[lane]), positives[lane]
            right[lane] += short(misses * short(short(above + above) + short(short(tie) * hits)))
            positives[lane], negatives[lane] = above + hits, negatives[lane] + misses
        for lane in range(lanes):
            of_negatives[lane] = of_positives[lane] = 0
    tp, fp, all_right, fits = sums[POSITIVES], sums[NEGATIVES], sums[RIGHT], True
    for lane in range(lanes):
        lane_tp, lane_fp = np.int64(positives[lane]), np.int64(negatives[lane])
        all_right, fits = all_right + right[lane] + 2 * tp * lane_fp, fits & bool(2 * lane_tp * lane_fp <= 0xFFFF)
        tp, fp = tp + lane_tp, fp + lane_fp
    sums[POSITIVES], sums[NEGATIVES], sums[RIGHT] = tp, fp, all_right
    return fits


@step
def _add_weights(table: Array, tie: int, sums: Array) -> None:
    """The same for a table of weights, which has one lane. It is summed in stretches, to keep the rounding small."""
    for start in range(0, len(table), _STRETCH):
        own = table[start : start + _STRETCH]
        tp = fp = right = wrong = tied = heaviest = 0.0
        for cell in range(len(own) // 2):
            misses, hits = own[U(2 * cell)], own[U(2 * cell + 1)]
            right, wrong, tied = right + misses * tp, wrong + hits * fp, tied + hits * misses
            tp, fp, heaviest = tp + hits, fp + misses, max(heaviest, hits + misses)
            own[U(2 * cell)] = own[U(2 * cell + 1)] = 0
        sums[RIGHT] += 2 * (right + sums[POSITIVES] * fp) + tie * tied
        sums[WRONG] += 2 * (wrong + sums[NEGATIVES] * tp) + tie * tied
        sums[POSITIVES], sums[NEGATIVES] = sums[POSITIVES] + tp, sums[NEGATIVES] + fp
        sums[_HEAVIEST] = max(sums[_HEAVIEST], heaviest)


@step
def _list_mixed(table: Array, cells: Array, label: np.uint64, first: int, mixed: Array, listed: np.uint64) -> np.uint64:
    """List the rows whose cell has the other class too. Loads and stores have loops of their own, so neither waits."""
    for start in range(0, len(cells), 64):
        own, flags = cells[start : start + 64], U(0)
        for i in range(len(own)):
            flags = (flags + flags) | U(table[own[i] ^ label] != 0)
        row = first + start + len(own)
        while flags:
            row -= 1
            mixed[listed] = row
            listed, flags = listed + (flags & ONE), flags >> ONE
    return listed


@kernel
def _count_cells(
    keys: Array,
    masses: Array | None,
    low: Array,
    high: Array,
    size: Array,
    table: Array,
    cells: Array,
    running: Array,
    sums: Array,
    shifts: Array,
    mixed: Array,
) -> int:
    """Fill `sums` but for the pairs within cells that are no ties. The rows of those that hold both classes are listed.

    Returns how many they are, or -1 if a count overflowed. `shifts` gets the bits of a key below each bucket's cells.
    """
    kind, word, start, listed = keys.dtype.type, np.uint32, 0, U(0)
    for bucket in range(len(size)):
        own, first_key = keys[start : start + size[bucket]], kind(low[bucket] << ONE)
        wanted = U(len(own) * (_CELLS_A_ROW if masses is None else _WEIGHTED_CELLS_A_ROW))
        range_bits = _bit_length(high[bucket] - low[bucket])
        cell_bits = min(_bit_length(min(wanted, U(len(table) // 2 - 1))), range_bits)
        lane_bits = _lane_bits(cell_bits) if masses is None else 0
        shift, step_bits = U(range_bits - cell_bits + 1) & (width(keys) - ONE), U(cell_bits - lane_bits) & U(31)
        label_bit, step_mask = U(lane_bits) & U(15), word((ONE << step_bits) - ONE)
        for i in range(len(own)):
            cell, label = word(kind(own[i] - first_key) >> shift), word(own[i] & ONE)
            cells[i] = word(word(word(cell & step_mask) * word(2) + label) << label_bit) | word(cell >> step_bits)
        for i in range(len(own)):
            table[cells[i]] += 1 if masses is None else masses[U(start + i), 0]
        if shift > ONE:
            listed = _list_mixed(table, cells[: len(own)], ONE << label_bit, start, mixed, listed)
        shifts[bucket], start = shift, start + size[bucket]
        if masses is None:
            fits = _add_counts(table[: 2 << cell_bits], 1 << lane_bits, int(shift == ONE), running, sums)
            if not fits or sums[POSITIVES] + sums[NEGATIVES] != start:
                return -1
        else:
            _add_weights(table[: 2 << cell_bits], int(shift == ONE), sums)
    return np.int64(listed)  # type: ignore[return-value]


@kernel
def _add_pairs_within_cells(
    keys: Array, masses: Array | None, low: Array, high: Array, shifts: Array, sums: Array
) -> None:
    """The keys are those of the cells that hold both classes, in order."""
    kind, bucket, last_code, last_cell = keys.dtype.type, 0, ~U(0), ~U(0)
    zero = sums.dtype.type(0)
    tp = fp = tied_fp = right = wrong = zero
    for i in range(len(keys)):
        while keys[i] >> ONE > kind(high[bucket] << ONE) >> ONE:
            bucket, last_cell = bucket + 1, ~U(0)
        code, cell = U(keys[i] >> ONE), U(kind(keys[i] - kind(low[bucket] << ONE)) >> shifts[bucket])
        mass = zero + 1 if masses is None else masses[i, 0]
        hit = mass * np.int64(keys[i] & ONE)
        in_cell, in_tie = np.int64(cell == last_cell), np.int64(code == last_code)
        # Negatives come first in a tie, so a positive finds all that it ties with in `tied_fp`.
        tp, fp, tied_fp = tp * in_cell + hit, fp * in_cell + (mass - hit), tied_fp * in_tie + (mass - hit)
        right += 2 * (mass - hit) * tp + hit * tied_fp
        wrong += hit * (2 * fp - tied_fp)
        last_code, last_cell = code, cell
    sums[RIGHT], sums[WRONG] = sums[RIGHT] + right, sums[WRONG] + wrong


def totals_by_cells(rows: Arena, buckets: Buckets) -> list[float] | None:
    """What `block_totals` would give for one group's gathered buckets. None where ties make it hard: then sort."""
    keys, _, masses = rows
    if masses is not None and (masses.dtype.kind != "f" or masses.shape[1] > 1):
        return None
    cell_type, sum_type = ("u1", "i8") if masses is None else ("f8", "f8")
    largest = int(buckets.size.max())
    wanted = int(largest * (_CELLS_A_ROW if masses is None else _WEIGHTED_CELLS_A_ROW))
    cell_bits = min(wanted.bit_length(), sizes.TABLE_BITS)
    sums, shifts = np.zeros(5, sum_type), np.empty(len(buckets.size), U)
    with Scratch() as scratch:
        table, cells = scratch.empty(2 << cell_bits, cell_type), scratch.empty(largest, np.uint32)
        running = scratch.empty(3 << _MOST_LANE_BITS, np.uint16).reshape(3, -1)
        mixed = scratch.empty(len(keys), np.int64)
        table[:] = 0
        bounds = buckets.low, buckets.high
        work = table, cells, running, sums, shifts
        count = _count_cells(keys, masses, *bounds, buckets.size, *work, mixed)
        if count < 0 or sums[_HEAVIEST] * len(keys) > _HEAVIEST_CELL * (sums[POSITIVES] + sums[NEGATIVES]):
            return None
        if count:
            mixed_keys, mixed_masses = (
                keys.take(mixed[:count]),
                None if masses is None else masses.take(mixed[:count], 0),
            )
            sort_keys(mixed_keys, mixed_masses, 0)
            _add_pairs_within_cells(mixed_keys, mixed_masses, *bounds, shifts, sums)
    positives, negatives, right, wrong, _ = sums.tolist()
    if masses is None:
        return [positives, negatives, right, 2 * positives * negatives - right]
    return [positives, negatives, right, wrong, len(keys)]
