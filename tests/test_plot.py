"""The plots draw the results' own figures, and cope with whatever a result can hold."""

import inspect
import re
import subprocess
import sys
from typing import Any

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import fastroc
from fastroc import plot
from fastroc._base.synthetic import binormal, probabilities

pytestmark = pytest.mark.filterwarnings("error")

Y, LOGITS = binormal(np.random.default_rng(0), 3000, dtype=np.float64)
P = probabilities(LOGITS)
SMALL = [1, 1, 0, 1, 0, 0], [0.9, 0.7, 0.7, 0.4, 0.3, 0.1]
WEIGHTS = np.random.default_rng(1).lognormal(size=len(Y))
PLOTS = [getattr(plot, name) for name in plot.__all__ if name != "save_curves"]
ODD = {
    "only positives": lambda: fastroc.evaluate([1, 1], [0.2, 0.4]),
    "only negatives": lambda: fastroc.evaluate([0, 0], [0.2, 0.4]),
    "one score": lambda: fastroc.evaluate([0, 1], [0.5, 0.5]),
    "weights of no kind": lambda: fastroc.evaluate(Y, P, weight=WEIGHTS),
    "lower": lambda: fastroc.evaluate(Y, -LOGITS, direction="lower"),
    "infinite": lambda: fastroc.evaluate(Y, np.where(np.abs(LOGITS) > 2, LOGITS * np.inf, LOGITS)),
    "only infinite": lambda: fastroc.evaluate([0, 1], [-np.inf, np.inf]),
    "greatest floats": lambda: fastroc.evaluate([0, 1, 1], [-1.7e308, 0, 1.7e308]),
    "huge integers": lambda: fastroc.evaluate(Y, 2**62 + (P * 500).astype(np.int64)),
    "binned": lambda: fastroc.BinnedAccumulator(bins=256).update(Y, P).result(),
}
EXACT_PROBABILITIES = {"only positives", "only negatives", "one score", "weights of no kind"}


def new_axes():
    return Figure().add_subplot()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def bars(ax, outcome):
    return next(container for container in ax.containers if container.get_label() == f"_{outcome}")


@pytest.mark.slow
@pytest.mark.parametrize("case", ODD)
def test_odd_results_draw_without_a_warning_or_a_change_of_settings(case):
    result = ODD[case]()
    settings = dict(matplotlib.rcParams)
    figure = Figure()
    for function, ax in zip(PLOTS, figure.subplots(len(PLOTS)), strict=True):
        if function is plot.calibration and case not in EXACT_PROBABILITIES:
            with pytest.raises(fastroc.InputError, match=r"probabilit|exact scores"):
                function(result, ax=ax)
        else:
            assert function(result, ax=ax) is ax and ax.has_data()
    figure.draw_without_rendering()
    assert dict(matplotlib.rcParams) == settings


def test_the_areas_under_the_lines_are_the_metrics():
    result = fastroc.evaluate(Y, P.round(1))
    for function, area in (plot.roc, result.auc), (plot.precision_recall, result.average_precision):
        x, y = function(result, ax=new_axes()).lines[0].get_data()
        assert np.trapezoid(y, x) == pytest.approx(area, abs=1e-12)


def test_a_long_curve_is_thinned():
    assert 500 < len(plot.roc(fastroc.evaluate(Y, P), ax=new_axes()).lines[0].get_xdata()) <= 1000


def test_the_legend_has_only_the_intervals_that_exist():
    result = fastroc.evaluate(Y, P)
    auc = result.auc_interval(0.9)
    expected = f"AUC {auc.estimate:.3f} (90% CI {auc.low:.3f}\N{EN DASH}{auc.high:.3f})"
    assert legend(plot.roc(result, ax=new_axes(), level=0.9)) == [expected]
    assert "(" not in legend(plot.roc(ODD["weights of no kind"](), ax=new_axes()))[0]
    assert "binned" in legend(plot.roc(ODD["binned"](), ax=new_axes()))[0]


def test_clusters_widen_a_comparisons_intervals_and_refuse_a_band():
    twice = fastroc.compare(np.tile(Y, 2), {"a": np.tile(P, 2)}, cluster=np.tile(np.arange(len(Y)), 2))
    (low, _), (high, _) = plot.intervals(twice, ax=new_axes()).collections[0].get_segments()[0]
    assert (low, high) == (twice["a"].low, twice["a"].high)
    assert f"{low:.3f}" in legend(plot.roc(twice, ax=new_axes()))[0]
    with pytest.raises(fastroc.InputError, match="clusters"):
        plot.roc(twice, ax=new_axes(), band=True)


def test_points_are_marked_where_at_puts_them():
    result = fastroc.evaluate(*SMALL)
    for ax, line in (plot.roc(result, ax=new_axes(), threshold=0.7), 1), (plot.roc(result.at(0.7), ax=new_axes()), 0):
        assert ax.lines[line].get_xydata().tolist() == [[1 / 3, 2 / 3]]


def test_a_tie_bends_on_a_logarithmic_axis():
    ax = plot.roc(fastroc.evaluate([0, 1], [1, 1]), ax=new_axes(), log_fpr=True, band=True)
    x, y = ax.lines[0].get_data()
    assert ax.get_xscale() == "log" and np.allclose(x, y) and np.count_nonzero((x > 0.1) & (x < 1)) > 10


@pytest.mark.parametrize("direction", ["higher", "lower"])
def test_the_steps_against_the_threshold_are_those_of_at(direction):
    result = fastroc.evaluate(*SMALL, direction=direction)
    x, y = plot.thresholds(result, ax=new_axes()).lines[1].get_data()
    assert y[:-1].tolist() == result.at((x[1:] + x[:-1]) / 2).recall.tolist()


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("digits", [1, 2, 9])
def test_the_shaded_areas_are_the_outcomes(direction, digits):
    result = fastroc.evaluate(Y, P.round(digits), direction=direction)
    ax = plot.distributions(result, ax=new_axes(), threshold=0.333)
    point = result.at(0.333)
    tp, fn, fp, tn = (
        sum(bar.get_height() * abs(bar.get_width()) for bar in bars(ax, name)) for name in ("tp", "fn", "fp", "tn")
    )
    assert (tp / (tp + fn), fp / (fp + tn)) == pytest.approx((point.tpr, point.fpr))
    assert all((bar.get_center()[0] > 0.333) == (direction == "higher") for bar in bars(ax, "tp"))


def test_evenly_spread_rounded_scores_give_level_bars():
    scores = np.repeat(np.arange(101) / 100, 2)
    ax = plot.distributions(fastroc.evaluate([0, 1] * 101, scores), ax=new_axes(), threshold=0)
    assert np.ptp([bar.get_height() for bar in bars(ax, "tp")]) < 1e-9


def test_huge_integers_stay_apart():
    ax = plot.thresholds(fastroc.evaluate([0, 1, 1], 2**62 + np.arange(3)), ax=new_axes())
    assert ax.lines[0].get_xdata()[1:-1].tolist() == [2, 1, 0] and str(2**62) in ax.get_xlabel()


def test_the_matrix_has_counts_and_shares_of_the_actual_class():
    ax = plot.confusion(fastroc.Confusion(tp=3, fn=1, fp=200, tn=1800), ax=new_axes())
    assert [text.get_text() for text in ax.texts] == ["3\n75.0%", "1\n25.0%", "200\n10.0%", "1,800\n90.0%"]


def test_names_stay_text(tmp_path):
    names = ["_hidden", r"$\nonsense$ for $5"]
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        plot.save_curves(dict.fromkeys(names, fastroc.evaluate(*SMALL)), tmp_path / "curves.svg")
    assert [(tmp_path / "curves.svg").read_text("utf-8").count(f"{name}: ") for name in names] == [2, 2]


def test_lines_differ_in_colour_and_in_dashes_across_calls():
    ax = new_axes()
    for name in "abcd":
        plot.lift({name: fastroc.evaluate(*SMALL)}, ax=ax)
    lines = ax.get_legend_handles_labels()[0]
    assert len({line.get_color() for line in lines}) == len({line._unscaled_dash_pattern for line in lines}) == 4


def test_of_many_groups_the_largest_are_drawn():
    groups = fastroc.evaluate(Y, P, by=np.sqrt(np.arange(2500).repeat(2)[-len(Y) :]).astype(int))
    ax = plot.intervals(groups, ax=new_axes(), most=3)
    assert [label.get_text() for label in ax.get_yticklabels()] == ["49", "48", "47"]
    assert f"3 largest of {len(groups)}" in ax.get_title()
    assert len(legend(plot.roc(groups, ax=new_axes()))) == 8


def test_several_matrices_get_a_panel_each():
    figure = plot.confusion(fastroc.compare(Y, {"a": P, "b": -P}), ax=new_axes()).figure
    assert [ax.get_title() for ax in figure.axes if ax.images] == ["a", "b"]


@pytest.mark.parametrize("wrong", [{}, 0.5, {"a": [0, 1]}])
def test_what_is_not_a_result_is_refused(wrong):
    with pytest.raises(fastroc.InputError, match=r"empty|takes one Evaluation"):
        plot.roc(wrong)


@pytest.mark.parametrize(("suffix", "start"), [(".PNG", b"\x89PNG"), (".pdf", b"%PDF")])
def test_save_curves_follows_the_suffix(tmp_path, suffix, start):
    plot.save_curves(fastroc.evaluate(*SMALL), tmp_path / f"curves{suffix}")
    assert [path.read_bytes()[:4] for path in tmp_path.iterdir()] == [start]


@pytest.mark.parametrize("name", plot.__all__)
def test_every_option_is_typed_and_documented_and_no_other_is_taken(name):
    function = getattr(plot, name)
    parameters = inspect.signature(function).parameters
    assert re.findall(r"^    (\w+): ", inspect.getdoc(function), re.MULTILINE) == list(parameters)
    assert not {parameter.annotation for parameter in parameters.values()} & {Any, inspect.Parameter.empty}
    with pytest.raises(TypeError, match=rf"{name}\(\).*'colour'"):
        function(fastroc.evaluate(*SMALL), colour="red")


def test_without_matplotlib_the_error_has_the_install_line():
    code = "import sys; sys.modules['matplotlib'] = None; import fastroc._report.page; print('report'); fastroc.plot"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "report\n" and 'pip install ".[plot]"' in done.stderr.splitlines()[-1]


def test_results_of_many_classes_by_group():
    kind, site = np.arange(200) % 3, np.minimum(np.arange(200) // 5, 19)
    figure = plot.confusion(fastroc.confusion_matrix(kind, kind, by=site)).figure
    titles = [ax.get_title() or ax.get_title("left") for ax in figure.axes for ax in ax.child_axes or [ax]]
    assert list(filter(None, titles)) == ["19", *"0123456"]
    with pytest.raises(fastroc.InputError, match=r"result\[key\]"):
        plot.roc(fastroc.evaluate_classes(kind, np.eye(3)[kind], by=site))
