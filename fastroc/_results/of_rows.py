"""The result of sorted rows: an `Evaluation`, or `Groups` if they have groups."""

from functools import partial

from .._engine.ordered import OrderedRows
from .._engine.store import renumber_groups
from .._state.state import Summary
from .._stats.basis import Basis
from .._stats.sums import SumTable
from .evaluation import Evaluation
from .groups import Groups, is_group, pool_of


def result_of(summary: Summary, rows: OrderedRows) -> Evaluation | Groups:
    basis = Basis.of(summary, rows.scale)
    index, dropped = summary.groups, summary.dropped
    if index is None:
        return Evaluation(SumTable(rows.pieces, basis, range(1)))
    table = SumTable(rows.pieces, basis, range(len(index)))
    # "7" and "7.0" are one key if every key is a whole number. Only now is that known, and later rows may change it.
    renumbered = index.with_whole_numbers(partial(is_group, table, dropped))
    if renumbered is not None:
        index, new_ids = renumbered
        dropped = dropped.renumbered(new_ids)
        table = SumTable(rows.regrouped(partial(renumber_groups, new_ids)), basis, range(len(index)))
    return Groups(table, index, dropped, pool_of(rows))
