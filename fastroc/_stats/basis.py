"""What a result knows besides its rows."""

from typing import TYPE_CHECKING, NamedTuple

from .._engine.scale import Scale
from .._options import Options
from .._state.state import ColumnNames, Summary
from .intervals import NEEDS_KIND, Spread

if TYPE_CHECKING:
    from .._state.binning import Bins


class Origin(NamedTuple):
    """Which rows a result has, among the results of one call."""

    call: object
    group: int | None = None
    """None if it may have any of them."""

    def overlaps(self, other: Origin) -> bool:
        return self.call is other.call and (self.group is None or other.group is None or self.group == other.group)


class Basis(NamedTuple):
    """The scale, the options and the columns behind a result, and what they mean for its intervals."""

    scale: Scale
    options: Options
    columns: ColumnNames = ColumnNames()
    dropped: int = 0
    bins: Bins | None = None
    dependence: str | None = None
    """If the rows are known not to be independent: why that rules out intervals, and where to find one."""
    spread: Spread | None = None
    """The spread of the AUC, if it was worked out with the dependence allowed for."""
    origin: Origin | None = None

    @classmethod
    def of(cls, summary: Summary, scale: Scale) -> Basis:
        return cls(scale, summary.options, summary.columns or ColumnNames(), summary.dropped.total, summary.bins)

    @property
    def weighted(self) -> bool:
        return self.columns.weighted

    @property
    def shows_dropped(self) -> bool:
        """Whether tables have a column of dropped rows. A saved state may bring some, whatever the options."""
        return self.dropped > 0 or self.options.missing == "drop"

    @property
    def has_sampling_weights(self) -> bool:
        return self.weighted and self.options.weight_kind == "sampling"

    @property
    def why_no_interval(self) -> str | None:
        """Why the AUC has no interval, if it has none."""
        if self.bins is not None:
            return "binned scores give no interval for the AUC: see auc_bounds, or use an exact Accumulator"
        return self.why_no_rate_interval if self.spread is None else None

    @property
    def why_no_rate_interval(self) -> str | None:
        """Why a rate has no interval, if it has none."""
        return NEEDS_KIND if self.weighted and self.options.weight_kind is None else self.dependence
