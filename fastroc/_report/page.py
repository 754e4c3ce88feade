"""The report: one HTML file that loads nothing. `report.html` has its layout and its words."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256
from importlib.resources import files

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from .. import Comparison, Evaluation, Groups, __version__
from .._base.types import IntervalMethod
from .._present import series, wording
from .._present.lookups import auc_of
from . import findings, slider, tables
from .charts import SIDE, charts
from .models import Model

MOST_LISTED = 50
"""How many models the table has. Only the best `series.MOST_LINES` are drawn and paired."""


@dataclass(frozen=True)
class Subject:
    """What a report is about."""

    results: Comparison | Mapping[str, Evaluation]
    groups_of: Callable[[str], AbstractContextManager[Groups]] | None
    """Opens a model's groups, if rows are grouped. Only one model's are held at a time."""
    inputs: Mapping[str, str]
    """What the last section says was read, by heading."""


def render(subject: Subject, *, threshold: float | None, top: int, level: float, method: IntervalMethod) -> str:
    """The page as HTML. The slider starts at `threshold`, and each table of groups has the `top` largest."""
    comparison = subject.results if isinstance(subject.results, Comparison) else None
    models = _best_first(subject.results, level, method)
    drawn = models[: series.MOST_LINES]
    # Rates and groups have intervals only where rows are independent.
    rate_level = level if models[0].result.has_rate_interval else None
    group_tables = []
    if subject.groups_of:
        for model in drawn:
            with subject.groups_of(model.key) as groups:
                group_tables.append(tables.group_table(model.name, groups, top, rate_level, method))
    pictures = charts(drawn)
    rows = [tables.model_row(model) for model in models[:MOST_LISTED]]
    pairs = tables.pair_rows(comparison, drawn) if comparison else []
    script = (files(__package__) / "report.js").read_text("utf-8")
    return _template().render(
        models=models,
        drawn=drawn,
        rows=rows,
        rows_axis=tables.place_bars(row.auc for row in rows),
        model_metrics=tables.metrics_beside_auc("report"),
        comparison=comparison,
        pairs=pairs,
        findings=findings.find(models, drawn, comparison, pairs),
        groups=group_tables,
        groups_axis=tables.place_bars(row.auc for table in group_tables for row in table.rows),
        group_metrics=tables.metrics_beside_auc("tables"),
        charts=pictures,
        stops=[slider.stops(model, pictures, threshold, rate_level) for model in drawn],
        clustered=comparison is not None and comparison.clusters is not None,
        level=wording.level_text(level),
        rate_intervals=rate_level is not None,
        method=method,
        threshold=threshold,
        inputs=subject.inputs,
        made=f"fastroc {__version__}, {datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _best_first(results: Comparison | Mapping[str, Evaluation], level: float, method: IntervalMethod) -> list[Model]:
    if isinstance(results, Comparison):
        models = [Model(name, result, results[name]) for name, result in results.evaluations.items()]
    else:
        models = [Model(name, result, auc_of(result, level, method)) for name, result in results.items()]
    return sorted(models, key=lambda model: -np.nan_to_num(model.auc.estimate))


def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {
        "counted": wording.counted,
        "figure": wording.figure,
        "heading": wording.heading,
        "name": wording.name_text,
        "number": wording.count_text,
        "p": wording.p_text,
        "percent": wording.percent,
        "rate_title": wording.rate_title,
        "relation": wording.relation,
    }
    environment.globals |= {"series": series, "SIDE": SIDE, "RATES": slider.RATES}
    return environment.get_template("report.html")
