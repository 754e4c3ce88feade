"""Kernels that work out something for each row: for losses, paired tests and the bootstrap."""

import numpy as np

from .._base.types import Array
from .jit import kernel, width

U = np.uint64
ONE = U(1)
_GOLDEN = U(0x9E3779B97F4A7C15)


@kernel
def decode_floats(keys: Array, mask: np.uint64, tile: Array, tile_floats: Array, scores: Array, labels: Array) -> None:
    """Write the float64 scores and the labels of one segment's keys. `tile_floats` is a view of `tile`.

    `mask` turns a code without its top bit into the score's bits, or into their negative for a negative score.
    """
    kind = keys.dtype.type
    sign = kind(ONE << (width(keys) - ONE))
    for start in range(0, len(keys), len(tile)):
        own, own_scores, own_labels = keys[start : start + len(tile)], scores[start:], labels[start:]
        for i in range(len(own)):
            bits = kind((own[i] >> ONE) ^ mask)
            tile[i] = kind(sign - bits) if bits >= sign else bits
        for i in range(len(own)):
            own_scores[i] = tile_floats[i]
        for i in range(len(own)):
            own_labels[i] = own[i] & ONE != 0


@kernel
def distances_from_labels(scores: Array, labels: Array, to_other_class: bool) -> bool:
    """Turn each score into its distance from its label, or from the other. Returns whether all were within [0, 1]."""
    within = True
    for i in range(len(scores)):
        within &= (scores[i] >= 0) & (scores[i] <= 1)
    for i in range(len(scores) if within else 0):
        scores[i] = 1 - scores[i] if labels[i] != to_other_class else scores[i]
    return within


@kernel
def place_rows(
    offsets: Array, keys: Array, tp: Array, fp: Array, whole: tuple[float, float, float], out: Array
) -> None:
    """Write, for each key, the share of the other class that it is rightly ordered with, less the AUC.

    `whole` is the positives, the negatives and the AUC.
    """
    positives, negatives, auc = whole
    point = U(0)
    for s in range(len(offsets) - 1):
        part, own = keys[offsets[s] : offsets[s + 1]], out[offsets[s] :]
        key = part[0]
        for i in range(len(part)):
            point += U((part[i] ^ key) > ONE)
            key = part[i]
            below, above = 2 * negatives - (fp[point] + fp[point + ONE]), tp[point] + tp[point + ONE]
            hit = np.float64(key & ONE)
            miss = 1.0 - hit
            own[i] = (below * hit + above * miss) / (2 * (negatives * hit + positives * miss)) - auc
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
