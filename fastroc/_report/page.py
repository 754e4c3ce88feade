"""The report: one HTML file that loads nothing. `report.html` has its layout and its words."""

from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from hashlib import sha256
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from .. import __version__
from .._present import series, wording
from .._results.comparison import Comparison
from .._results.evaluation import Evaluation
from .._results.groups import Groups
from . import findings, slider, tables
from .charts import SIDE, charts
from .models import Model

MOST_LISTED = 50
"""Models in the table. Only the best `series.MOST_LINES` are drawn and paired."""


def render(
    results: Comparison | Mapping[str, Evaluation],
    *,
    groups_of: Callable[[str], AbstractContextManager[Groups]] | None,
    inputs: Mapping[str, str],
    threshold: Any,
    top: int,
    level: float,
    method: str,
) -> str:
    """The page. `groups_of` opens a model's groups, and `inputs` is what the last section says was read."""
    comparison = results if isinstance(results, Comparison) else None
    if isinstance(results, Comparison):
        models = [Model(name, result, results[name]) for name, result in results.evaluations.items()]
    else:
        models = [Model(name, result, wording.auc_of(result, level, method)) for name, result in results.items()]
    models.sort(key=lambda model: -np.nan_to_num(model.auc.estimate))
    drawn, basis = models[: series.MOST_LINES], models[0].result._basis
    clustered = comparison is not None and comparison.clusters is not None
    row_level = None if basis.no_rate_interval else level
    groups = []
    if groups_of:
        for model in drawn:
            with groups_of(model.key) as each:
                groups.append(tables.group_table(model.name, each, top, row_level, method))
    pictures, rows = charts(drawn), [tables.model_row(model) for model in models[:MOST_LISTED]]
    pairs = tables.pair_rows(comparison, drawn) if comparison and comparison.positives and comparison.negatives else []
    script = (files(__package__) / "report.js").read_text("utf-8")
    return _template().render(
        models=models,
        drawn=drawn,
        rows=rows,
        rows_axis=tables.forest(row.auc for row in rows),
        comparison=comparison,
        pairs=pairs,
        found=findings.find(models, drawn, comparison, pairs),
        groups=groups,
        groups_axis=tables.forest(row.auc for table in groups for row in table.rows),
        charts=pictures,
        stops=[slider.stops(model, pictures, threshold, row_level) for model in drawn],
        basis=basis,
        clustered=clustered,
        level=wording.level_text(level),
        rate_intervals=row_level is not None,
        method=method,
        threshold=threshold,
        inputs=inputs,
        made=f"fastroc {__version__}, {datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {"figure": wording.figure, "percent": wording.percent, "number": wording.count_text}
    environment.filters |= {"p": wording.p_text, "name": wording.name_text, "relation": wording.relation}
    environment.globals |= {"series": series, "SIDE": SIDE, "RATES": slider.RATES}
    return environment.get_template("report.html")
