"""Kernels for the methods that must know rows: paired tests and the bootstrap."""

import numpy as np

from .._base.types import Array
from .jit import kernel

U = np.uint64
ONE = U(1)
_GOLDEN = U(0x9E3779B97F4A7C15)


@kernel
def place_rows(
    offsets: Array, keys: Array, rows: Array, tp: Array, fp: Array, whole: tuple[float, float, float], out: Array
) -> None:
    """Write, for each row, the share of the other class that it is rightly ordered with, less the AUC.

    `whole` is the positives, the negatives and the AUC.
    """
    positives, negatives, auc = whole
    point = U(0)
    for s in range(len(offsets) - 1):
        part, where = keys[offsets[s] : offsets[s + 1]], rows[offsets[s] :]
        key = part[0]
        for i in range(len(part)):
            point += U((part[i] ^ key) > ONE)
            key = part[i]
            below, above = 2 * negatives - (fp[point] + fp[point + ONE]), tp[point] + tp[point + ONE]
            hit = np.float64(key & ONE)
            miss = 1.0 - hit
            out[U(where[i])] = (below * hit + above * miss) / (2 * (negatives * hit + positives * miss)) - auc
        point += ONE


@kernel
def rises_above(tp: Array, fp: Array, other_tp: Array, other_fp: Array, slack: float) -> bool:
    """Whether a ROC curve has a point more than `slack` above another with the same totals."""
    j = 0
    for i in range(len(tp)):
        # Along tp + fp both curves advance, so each point has one step of the other curve beside it.
        while j < len(other_tp) - 2 and other_tp[j + 1] + other_fp[j + 1] < tp[i] + fp[i]:
            j += 1
        rise, run = other_tp[j + 1] - other_tp[j], other_fp[j + 1] - other_fp[j]
        if (tp[i] - other_tp[j]) * run - (fp[i] - other_fp[j]) * rise > slack * (rise + run):
            return True
    return False


@kernel
def draw(seed: np.uint64, units: Array | None, size: int, tile: Array, counts: Array) -> None:
    """Draw `size` times among as many units, which are 0, 1, ... if not listed, and add to their counts.

    The generator is SplitMix64, each of whose numbers depends on the seed and its own position alone. A number gives
    two draws, one in each row of `tile`: as a fraction of the size, and as that with its halves swapped.
    """
    numbers, scale = (size + 1) // 2, U(np.uint32(size))
    for start in range(0, numbers, tile.shape[1]):
        count, first, second = min(tile.shape[1], numbers - start), tile[0], tile[1]
        x = U(seed) + U(start) * _GOLDEN
        for i in range(count):
            mixed = (x ^ (x >> U(30))) * U(0xBF58476D1CE4E5B9)
            mixed = (mixed ^ (mixed >> U(27))) * U(0x94D049BB133111EB)
            mixed, x = mixed ^ (mixed >> U(31)), x + _GOLDEN
            high, low = (mixed >> U(32)) * scale, (mixed & U(0xFFFFFFFF)) * scale
            first[i], second[i] = (high + (low >> U(32))) >> U(32), (low + (high >> U(32))) >> U(32)
        for drawn in first[:count], second[: min(count, size // 2 - start)]:
            for i in range(len(drawn)):
                if units is None:
                    counts[drawn[i]] += 1
                else:
                    counts[units[drawn[i]]] += 1
