"""Scores as codes: unsigned integers that ascend from the most positive score to the least."""

from dataclasses import dataclass
from decimal import Context, Decimal
from fractions import Fraction
from functools import cache, cached_property
from math import ceil, floor, inf, isinf
from typing import Any

import numpy as np

from .._base.types import Array
from ..errors import InputError

_EXACT = Context(prec=200)


class ScaleError(InputError):
    """Scores of two types have no exact order together."""


@dataclass(frozen=True)
class Scale:
    """What codes mean. Get one from `scale_of`, so that equal scales are one object."""

    kind: str
    """The scores' type: bfloat16, float16, float32, float64, int32, uint32, int64 or uint64."""
    lower: bool
    """Whether low scores point to the positive class."""
    decimals: int
    """Decimal scores are held as integers, times ten to this power."""

    def __reduce__(self) -> tuple[Any, ...]:
        return scale_of, (self.kind, self.lower, self.decimals)

    @cached_property
    def dtype(self) -> np.dtype[Any]:
        """How the scores are held. Numba has no float16, and 16-bit keys sort no faster."""
        return np.dtype("float32" if self.kind.endswith("float16") else self.kind)

    @cached_property
    def key_dtype(self) -> np.dtype[Any]:
        return np.dtype(f"u{self.dtype.itemsize}")

    @cached_property
    def rule(self) -> Array:
        """(limit, bias, flip), for `code = (-bits if bits > limit else bits ^ bias) ^ flip`.

        Negating a negative float's bits puts it in order, and makes -0.0 equal to 0.0.
        """
        half = 1 << (8 * self.dtype.itemsize - 1)
        ones = 2 * half - 1
        limit, bias = half - 1 if self.dtype.kind == "f" else ones, 0 if self.dtype.kind == "u" else half
        return np.array([limit, bias, 0 if self.lower else ones], self.key_dtype)

    def code_at(self, position: tuple[int, int]) -> int:
        """The code at a place in the order of one group's keys."""
        segment, key = position
        return (segment & 1) << (8 * self.key_dtype.itemsize - 1) | key >> 1

    def position_of(self, code: int, group: int) -> tuple[int, int]:
        return 2 * group + (code >> 8 * self.key_dtype.itemsize - 1), self.key_of(code)

    def key_of(self, code: int) -> int:
        """The key of a negative row with this code."""
        return code << 1 & (1 << 8 * self.key_dtype.itemsize) - 1

    def decode(self, codes: Array) -> Array:
        """The scores, as held."""
        _, bias, flip = self.rule
        bits = codes ^ (flip ^ bias)
        if self.dtype.kind == "f":
            np.subtract(bias, bits, out=bits, where=bits >= bias)
        return bits.view(self.dtype)  # type: ignore[no-any-return]

    def has_nan(self, codes: list[int]) -> bool:
        return bool(np.isnan(self.decode(np.array(codes, self.key_dtype))).any())

    def floats(self, codes: Array) -> Array:
        """The scores, rounded to float64."""
        scores = self.decode(codes).astype(np.float64, copy=False)
        return scores / 10.0**self.decimals if self.decimals else scores

    def blurs(self, codes: Array) -> bool:
        """Whether float64 could not tell some integer or decimal scores from their neighbours."""
        scores = self.decode(codes)
        return max(-int(scores.min()), int(scores.max())) >= (10**15 if self.decimals else 2**53) or self.decimals > 22

    def exact(self, codes: Array) -> Array:
        """Integer or decimal scores as Python's."""
        exact = self.decode(codes).tolist()
        return np.array([Decimal(n).scaleb(-self.decimals, _EXACT) for n in exact] if self.decimals else exact, object)

    def strictest(self, first: Any) -> float:
        """A threshold that selects no row, given the most positive score."""
        end = -inf if self.lower else inf
        return np.nan if first == end else end

    def cutoffs(self, thresholds: Array) -> tuple[Array, Array]:
        """For each threshold, the least positive score, as held, that it selects, and whether it can select any."""
        if self.dtype.kind == "f":
            with np.errstate(over="ignore"):
                scores = thresholds.astype("float32" if self.kind == "bfloat16" else self.kind).astype(self.dtype)
            selects = scores == scores
            if self.kind == "bfloat16":  # The upper half of a float32, rounded to even.
                bits = scores.view(np.uint32)
                scores = ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16 << 16).view(np.float32)
            return scores, selects
        least, most = np.iinfo(self.dtype).min, np.iinfo(self.dtype).max
        whole = [self._whole(threshold) for threshold in thresholds.tolist()]
        selects = np.array([n >= least if self.lower else n <= most for n in whole], bool)
        return np.array([min(max(n, least), most) if n == n else 0 for n in whole], self.dtype), selects

    def _whole(self, threshold: Any) -> Any:
        if threshold != threshold or (isinstance(threshold, float | Decimal) and isinf(threshold)):
            return float(threshold)
        # Against decimal scores, 0.7 means seven tenths and not the nearest float.
        exact = Fraction(str(threshold) if self.decimals else threshold) * 10**self.decimals
        return floor(exact) if self.lower else ceil(exact)

    def widen(self, other: Scale) -> Scale:
        """The scale for scores of both scales together."""
        if other is self:
            return self
        kinds, decimals = {self.kind, other.kind}, max(self.decimals, other.decimals)
        floats = {kind for kind in kinds if "float" in kind}
        if floats and decimals:
            raise ScaleError("decimal and float scores cannot be ranked together exactly: cast them to one type")
        if floats:
            return scale_of("float32" if floats == kinds and "float64" not in kinds else "float64", self.lower, 0)
        return scale_of("uint64" if "uint64" in kinds else "int64", self.lower, decimals)

    def convert(self, scores: Array, source: Scale) -> Array:
        """Scores of a narrower scale on this one, exactly or not at all."""
        if source.dtype == self.dtype and source.decimals == self.decimals:
            return scores
        if source.dtype.kind == "f" or not len(scores):
            return scores.astype(self.dtype)
        factor = 10 ** (self.decimals - source.decimals)
        least, most = int(scores.min()) * factor, int(scores.max()) * factor
        if self.dtype.kind == "f":
            exact = all(float(n) == n for n in scores[(scores > 2**53) | (scores < -(2**53))].tolist())
        else:
            exact = np.iinfo(self.dtype).min <= least and most <= np.iinfo(self.dtype).max
        if not exact:
            raise ScaleError(
                f"{source.kind} scores from {least} to {most} cannot be ranked exactly among {self.kind} scores: "
                "cast all scores to one type"
            )
        return np.asarray(scores.astype(self.dtype) * (factor if least or most else 1))


@cache
def scale_of(kind: str, lower: bool, decimals: int, /) -> Scale:
    return Scale(kind, lower, decimals)
