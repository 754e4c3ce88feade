"""Figures for all groups at once, as arrays by id. Each is worked out when it is first asked for."""

from collections.abc import Callable

import numpy as np

from .._base.types import Array
from .._engine.pieces import Pieces
from .._engine.sweep_kernels import GAP, NEGATIVES, POSITIVES, PRECISION, RIGHT, WRONG
from .._engine.tally import delong, details, tally, wholes
from .._rows.gate import check_total
from .._stats import probability
from .._stats.intervals import Spread
from ..errors import InputError
from .evaluation import Basis

METRICS = ("auc", "average_precision", "gini", "ks", "log_loss", "brier")

_FEW = 1 << 20
"""Up to this many groups, a sweep keeps KS even if it is not asked for."""


class GroupTable:
    def __init__(self, pieces: Pieces, basis: Basis, size: int) -> None:
        self._basis = basis
        kind = np.float64 if basis.weighted else np.int64
        self.positives, self.negatives, self.auc = np.zeros(size, kind), np.zeros(size, kind), np.full(size, np.nan)
        self._rows = np.zeros(size, np.int64) if basis.weighted else None
        self._found: dict[str, Array] = {}
        totals, self._shares = tally(pieces, self._set)
        for group, total in totals.items():
            self.positives[group], self.negatives[group], self.auc[group] = *total[:2], total.auc
            if self._rows is not None:
                self._rows[group] = total.rows
        if basis.weighted:
            for masses in self.positives, self.negatives:
                check_total(masses.min(where=masses > 0, initial=1.0))

    def _set(self, groups: Array, sums: Array, rows: Array | None) -> None:
        self.positives[groups], self.negatives[groups] = sums[:, POSITIVES], sums[:, NEGATIVES]
        right, pairs = sums[:, RIGHT], sums[:, RIGHT] + sums[:, WRONG]
        with np.errstate(invalid="ignore"):
            self.auc[groups] = right.astype(np.float64, copy=False) / pairs.astype(np.float64, copy=False)
        if self._rows is not None and rows is not None:
            self._rows[groups] = rows
        else:
            for i in np.flatnonzero(pairs > 2**53):  # Python divides large integers without rounding them first.
                self.auc[groups[i]] = int(right[i]) / int(pairs[i])

    def rows(self, ids: Array | slice = slice(None)) -> Array:
        return self.positives[ids] + self.negatives[ids] if self._rows is None else self._rows[ids]

    @property
    def present(self) -> Array:
        return (self.positives > 0) | (self.negatives > 0)

    def metric(self, pieces: Callable[[], Pieces], name: str) -> Array:
        """One of METRICS, or "variance"."""
        if name in ("auc", "gini"):
            return self.auc if name == "auc" else 2 * self.auc - 1
        if name not in self._found:
            self._found |= (
                self._loss(pieces(), name) if name in ("log_loss", "brier") else self._details(pieces(), name)
            )
        return self._found[name]

    def spread(self, pieces: Callable[[], Pieces], ids: Array) -> Spread:
        found = tuple(self.metric(pieces, "variance")[ids].T)
        sizes = () if self._basis.sampling else (1.0 * self.positives[ids], 1.0 * self.negatives[ids])
        return Spread.of_rows(*found, *sizes)

    def _loss(self, pieces: Pieces, name: str) -> dict[str, Array]:
        if self._basis.bins is not None:
            raise InputError("log loss and Brier's score need the exact scores: use an Accumulator")
        sums = probability.losses(pieces, self._basis.scale, name, range(len(self.auc)))
        if sums.max() == np.inf:
            probability.warn_infinite_loss(pieces, self._basis.scale)
        with np.errstate(invalid="ignore"):
            return {name: sums / (self.positives + self.negatives)}

    def _details(self, pieces: Pieces, name: str) -> dict[str, Array]:
        size = len(self.auc)
        kept = {"average_precision", "ks"} if size <= _FEW else {"average_precision"}
        names = {name, *kept} - set(self._found)
        columns = 3 if self._basis.sampling else 1
        found = {name: np.full((size, columns) if name == "variance" else size, np.nan) for name in names}

        def finish(groups: Array, sums: Array) -> None:
            positives, negatives = self.positives[groups], self.negatives[groups]
            if "average_precision" in found:
                with np.errstate(invalid="ignore"):
                    found["average_precision"][groups] = np.minimum(sums[:, PRECISION] / positives, 1)
            if "ks" in found:
                found["ks"][groups] = np.where((positives > 0) & (negatives > 0), np.minimum(sums[:, GAP], 1), np.nan)
            if "variance" in found:
                found["variance"][groups] = np.column_stack(delong(positives, negatives, sums)[:columns])

        def wholes_of(ids: slice) -> Array:
            return wholes(self.positives[ids], self.negatives[ids], self.auc[ids])

        outer = details(pieces, self._shares, wholes_of, self._basis.sampling, True, finish)
        finish(np.array(list(outer)), np.array(list(outer.values())))
        return found
