"""Rows that are left out are counted, for each group and model, and hide nothing from a gate."""

import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from helpers import refused, true_auc

import fastroc
from fastroc import Accumulator, BinnedAccumulator, evaluate, evaluate_classes

LATE = "day,y,p\nmon,0,.1\nmon,1,.9\nmon,,.5\ntue,,.9\ntue,,.1\n"


def gappy(rows=3000):
    """Users 0 to 9 have lost all their scores."""
    rng = np.random.default_rng(0)
    user = rng.integers(0, 300, rows)
    score = np.where((user < 10) | (rng.random(rows) < 0.2), np.nan, rng.random(rows))
    return pa.table({"y": rng.random(rows) < 0.5, "s": score, "user": user, "name": np.char.add("u", user.astype(str))})


@pytest.mark.parametrize("kind", [Accumulator, BinnedAccumulator])
@pytest.mark.parametrize("by", [["user"], ["name"], ["name", "user"]])
def test_each_group_keeps_its_count_through_updates_merges_pickles_and_states(tmp_path, by, kind):
    table, total = gappy(), kind(missing="drop", by=by)
    for i, batch in enumerate(table.to_batches(20)):
        part = kind(missing="drop", by=by).update("y", "s", data=batch)
        total.merge(part) if i % 2 else total.update("y", "s", data=batch)
    with refused("third label"):
        total.update("y", "s", data=[table, table.set_column(0, "y", pa.array(np.full(len(table), 2)))])
    total.save(tmp_path / "state")
    keys = list(zip(*(table[name].to_pylist() for name in by), strict=True))
    counts = Counter(zip(keys, np.isnan(table["s"]).tolist(), strict=True))
    expected = {key if len(by) > 1 else key[0]: (counts[key, False], counts[key, True]) for key in keys}
    for own in total, pickle.loads(pickle.dumps(total)), Accumulator.load(tmp_path / "state"):
        groups = own.result()
        assert {key: (group.rows, group.dropped) for key, group in groups.items()} == expected
        assert groups.to_arrow()["dropped"].to_pylist() == [expected[key][1] for key in groups]
        assert groups.dropped == groups.overall.dropped == sum(dropped for _, dropped in expected.values())


@pytest.mark.filterwarnings("ignore::fastroc.UndefinedWarning")
def test_a_group_without_rows_has_undefined_figures():
    groups = evaluate([0, 1, None], [0.1, 0.9, 0.5], by=list("aab"), missing="drop")
    empty = groups["b"]
    assert np.isnan([empty.auc, empty.average_precision, empty.brier, empty.auc_interval().low]).all()
    assert np.isnan(empty.at(0.5).recall) and empty.at([0.1, 0.2]).tp.tolist() == [0, 0]
    assert (groups.skipped, groups.mean(), groups.mean("brier")) == pytest.approx((1, 1, 0.01))
    assert len(fastroc.plot.roc(groups).get_legend().get_texts()) == 1


@pytest.mark.parametrize("rule", ["auc>=0.9", "brier<=1", "rows>0", "recall>=0", "fp<=5", "average_precision>0"])
def test_a_day_without_labels_fails_every_gate(command, rule):
    Path("late.csv").write_text(LATE)
    line = f"--threshold 0.5 --require {rule}"
    run = command(f"evaluate late.csv --label y --score p --missing drop --by day --save state {line}", status=1)
    assert "in group tue" in run.err and "no rows left: 1" in run.out
    assert "in group tue" in command(f"evaluate state {line}", status=1).err


def test_a_day_with_no_label_at_all_is_saved_for_the_roll_up(command):
    for day, rows, status in ("mon", "mon,0,.1\nmon,1,.9", 0), ("tue", "tue,,.5", 2):
        Path(f"{day}.csv").write_text(f"day,y,p\n{rows}\n")
        command(f"evaluate {day}.csv --label y --score p --missing drop --by day --save {day}.state", status=status)
    assert "in group tue" in command("evaluate mon.state tue.state --require auc>0.9", status=1).err


def test_a_model_cannot_pass_by_giving_no_score_where_it_errs(command):
    rng = np.random.default_rng(0)
    y = rng.random(5000) < 0.5
    old = rng.normal(size=len(y)) + 2 * y
    wrong = np.flatnonzero((old > 1) != y)
    new, other = old.copy(), old.copy()
    new[wrong[:100]] = other[wrong[100:200]] = np.nan
    pa.parquet.write_table(pa.table({"y": y, "old": old, "new": new, "other": other, "twin": new}), "a.parquet")
    line = "compare a.parquet --label y --missing drop --require low>=-0.01 --score new"
    assert "100 for new, 0 for old" in command(f"{line} --score old", status=1).err
    assert command(f"{line} --score old --json", status=1).json["dropped_by_model"] == {"new": 100, "old": 0}
    assert "lack different rows" in command(f"{line} --score old --require dropped<=100").out
    command(f"{line} --score old --require dropped<100", status=1)
    command(f"{line} --score old --require dropped>=0", status=1)
    command(f"{line} --score other", status=1)
    assert "lack different rows" not in command(f"{line} --score twin").out


def test_a_missing_label_counts_for_every_model():
    found = fastroc.compare([0, 1, None, 1, 0], {"a": [1, 2, 3, None, 1], "b": [1, 2, 3, 4, 1]}, missing="drop")
    assert (found.dropped, found.dropped_by_model, found.dropped_alike) == (2, {"a": 2, "b": 1}, False)


def lists(values, gaps):
    return pa.array(
        [
            [None if gap else value for value, gap in zip(*row, strict=True)]
            for row in zip(values.tolist(), gaps, strict=True)
        ]
    )


FORMS = {
    "NaN": lambda values, gaps: np.where(gaps, np.nan, values),
    "masked": np.ma.masked_array,
    "Arrow lists": lists,
    "Python lists": lambda values, gaps: lists(values, gaps).to_pylist(),
    "columns": lambda values, gaps: [pa.array(own, mask=mask) for own, mask in zip(values.T, gaps.T, strict=True)],
}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_multilabel_gap_costs_its_own_label_alone(form, weighted):
    rng = np.random.default_rng(0)
    labels, scores = rng.integers(0, 2, (200, 3)), rng.random((200, 3))
    weight = rng.random(200) if weighted else None
    no_label, no_score = rng.random((2, 200, 3)) < 0.1
    groups = evaluate_classes(form(labels, no_label), form(scores, no_score), weight=weight, missing="drop")
    for j, kept in enumerate(~(no_label | no_score).T):
        assert (groups[j].rows, groups[j].dropped) == (kept.sum(), 200 - kept.sum())
        assert groups[j].auc == pytest.approx(
            true_auc(labels[kept, j], scores[kept, j], weight[kept] if weighted else None)
        )
    assert groups.dropped == (no_label | no_score).any(axis=1).sum()


def test_a_multilabel_batch_without_any_label_costs_every_class():
    labels = pa.array([[0, 1], [1, 0], [None, 1], None, None])
    table = pa.table({"y": labels, "s": [[0.1, 0.9], [0.8, 0.2], [0.5, 0.5], [0.5, 0.5], [0.5, 0.5]]})
    for data in table, table.to_batches(3):
        groups = evaluate_classes("y", "s", data=data, missing="drop")
        assert ([group.dropped for group in groups.values()], groups.dropped) == ([3, 2], 3)


def test_with_one_label_a_row_every_class_loses_the_row():
    groups = evaluate_classes([0, 1, None, 1], [[2, 1], [1, 2], [1, 1], [np.nan, 3]], missing="drop")
    assert [(group.rows, group.dropped) for group in groups.values()] == [(2, 2), (2, 2)]
