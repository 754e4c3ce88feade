"""What the report concludes. The template has the words, and decides nothing."""

from dataclasses import dataclass
from math import isnan
from typing import Literal

from .. import Comparison, Evaluation
from .._present.lookups import has_both_classes
from .models import Model
from .tables import PairRow

FEW_ROWS = 30
FEW_CLUSTERS = 30
RARE = 0.1
"""A class is rare below this share."""

Lead = Literal["real", "chance", "tie", "unknown", "untested"]
"""The best model's lead is significant; is not; is nil; has too few rows for a test; was not put to one."""
Dropping = Literal["alike", "for all", "apart"]
"""The models lacked the same rows; or they did not, and the rows were dropped for all, or for each model apart."""
Class = Literal["positive", "negative"]


@dataclass(frozen=True)
class Findings:
    """The facts that decide which notes the page has. A member is None or empty where there is nothing to note."""

    both_classes: bool
    lead: Lead | None
    """How the best model stands to the next, if there are several and they have AUCs."""
    rare_class: Class | None
    few_rows: int | None
    """How many rows the smaller class has, or is worth under its weights, if that is few."""
    few_clusters: int | None
    crossing: list[PairRow]
    """The pairs whose ROC curves cross."""
    dropped: Dropping | None
    dropped_by_model: list[tuple[str, int]]
    below_chance: list[Model]


def find(models: list[Model], drawn: list[Model], comparison: Comparison | None, pairs: list[PairRow]) -> Findings:
    """Draw the conclusions. `models` are in order, best first, and `drawn` are the first few of them."""
    first = models[0].result
    both_classes = has_both_classes(first)
    clusters = comparison.clusters if comparison else None
    dropped = comparison.dropped_by_model if comparison else {model.key: model.result.dropped for model in models}
    return Findings(
        both_classes=both_classes,
        lead=_lead(models[0], models[1], comparison) if both_classes and len(models) > 1 else None,
        rare_class=_rare_class(first) if both_classes else None,
        few_rows=_few_rows(first) if both_classes else None,
        few_clusters=clusters if clusters and clusters < FEW_CLUSTERS else None,
        crossing=[pair for pair in pairs if pair.crosses],
        dropped=_dropping(models, comparison),
        dropped_by_model=[(model.name, dropped[model.key]) for model in drawn],
        below_chance=[model for model in drawn if model.auc.estimate < 0.5],
    )


def _lead(best: Model, second: Model, comparison: Comparison | None) -> Lead:
    if best.auc.estimate == second.auc.estimate:
        return "tie"
    if comparison is None:
        return "untested"
    p = comparison.pair(best.key, second.key).p_adjusted
    assert p is not None
    if isnan(p):
        return "unknown"
    return "real" if p < 1 - comparison.level else "chance"


def _rare_class(result: Evaluation) -> Class | None:
    prevalence = result.positives / (result.positives + result.negatives)
    if prevalence < RARE:
        return "positive"
    return "negative" if prevalence > 1 - RARE else None


def _few_rows(result: Evaluation) -> int | None:
    if not result.weighted or result.weight_kind == "frequency":
        rows = round(min(result.positives, result.negatives))
    elif result.has_interval:
        rows = round(result.effective_size)
    else:  # Nothing says what the weights are worth.
        return None
    return rows if rows < FEW_ROWS else None


def _dropping(models: list[Model], comparison: Comparison | None) -> Dropping | None:
    if not any(model.result.dropped for model in models):
        return None
    if comparison is None:
        return "apart" if len(models) > 1 else "alike"
    return "alike" if comparison.dropped_alike else "for all"
