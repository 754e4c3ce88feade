"""The table of rates: what is known about each count and rate of a `Confusion`, which defines their values."""

from dataclasses import dataclass
from math import inf
from typing import Literal

from .._base.text import listed, shown
from ..errors import InputError

Better = Literal["high", "low"] | None
Denominator = Literal["positives", "negatives", "total", "predicted_positives", "predicted_negatives"]


@dataclass(frozen=True)
class Rate:
    """One figure of a `Confusion`. It belongs to a threshold, where a `Metric` belongs to all the scores."""

    name: str
    better: Better
    """Whether high or low values are good. None if neither is."""
    bounds: tuple[float, float] = (0, 1)
    """The least and the greatest possible value."""
    denominator: Denominator | None = None
    """The rows of which it is a share, if it is one."""
    ignores_prevalence: bool = False
    """Whether it stays the same when one class grows and the other does not."""
    monotone: bool = True
    """Whether more true positives, or fewer false ones, never make it worse."""
    is_count: bool = False

    @property
    def has_interval(self) -> bool:
        """Whether `Confusion.interval` takes it."""
        return self.denominator is not None


_ENTRIES = [
    Rate("tp", "high", (0, inf), is_count=True),
    Rate("fp", "low", (0, inf), is_count=True),
    Rate("fn", "low", (0, inf), is_count=True),
    Rate("tn", "high", (0, inf), is_count=True),
    Rate("accuracy", "high", denominator="total"),
    Rate("baseline_accuracy", None),
    Rate("balanced_accuracy", "high", ignores_prevalence=True),
    Rate("error_rate", "low", denominator="total"),
    Rate("tpr", "high", denominator="positives", ignores_prevalence=True),
    Rate("recall", "high", denominator="positives", ignores_prevalence=True),
    Rate("sensitivity", "high", denominator="positives", ignores_prevalence=True),
    Rate("tnr", "high", denominator="negatives", ignores_prevalence=True),
    Rate("specificity", "high", denominator="negatives", ignores_prevalence=True),
    Rate("fpr", "low", denominator="negatives", ignores_prevalence=True),
    Rate("fnr", "low", denominator="positives", ignores_prevalence=True),
    Rate("precision", "high", denominator="predicted_positives"),
    Rate("npv", "high", denominator="predicted_negatives"),
    Rate("f1", "high"),
    Rate("mcc", "high", (-1, 1)),
    Rate("kappa", "high", (-1, 1), monotone=False),
    Rate("youden", "high", (-1, 1), ignores_prevalence=True),
    Rate("lift", "high", (0, inf)),
    Rate("lr_positive", "high", (0, inf), ignores_prevalence=True, monotone=False),
    Rate("lr_negative", "low", (0, inf), ignores_prevalence=True, monotone=False),
    Rate("prevalence", None, denominator="total"),
    Rate("predicted_positive_rate", None, denominator="total"),
]
RATES = {rate.name: rate for rate in _ENTRIES}
COUNTS = tuple(rate.name for rate in _ENTRIES if rate.is_count)


def list_rates() -> dict[str, Rate]:
    """Every count and rate of a `Confusion`, by name.

    >>> list_rates()["fpr"].better
    'low'
    """
    return dict(RATES)


def find_rate(name: object) -> Rate:
    if not isinstance(name, str) or name not in RATES:
        raise InputError(f"{shown(name)} is not a rate: choose among {listed(RATES)}")
    return RATES[name]
