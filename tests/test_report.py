"""The report says what the results say, in a file and in a browser."""

import json
import re
import shutil

import numpy as np
import pyarrow as pa
import pytest
from helpers import words
from pyarrow import parquet

import fastroc
from fastroc._base.synthetic import binormal, probabilities
from fastroc._cli import program
from fastroc._present.wording import bounded, figure, percent

pytestmark = pytest.mark.filterwarnings("error", "ignore::fastroc.UndefinedWarning")

RNG = np.random.default_rng(0)
Y, LOGITS = binormal(RNG, 4000, prevalence=0.05, dtype=np.float64)
TAG = "</script><script>document.title='run'</script>"
COLUMNS = {
    "y": Y,
    "p": probabilities(LOGITS).astype(np.float32),
    TAG: LOGITS + RNG.normal(size=len(Y)) * np.where(Y, 4, 0.1),
    "gaps": np.where(np.arange(len(Y)) < 7, np.nan, LOGITS),
    "infinite": np.where(np.abs(LOGITS + 3) > 2, (LOGITS + 3) * np.inf, LOGITS),
    "huge": 2**62 + (LOGITS * 100).astype(np.int64),
    "none": np.zeros(len(Y), bool),
    "w": RNG.lognormal(size=len(Y)),
    "g": RNG.choice(["north", TAG], len(Y)),
    "user": np.arange(len(Y)) // 4,
}
COUNTS = ("tp", "fp", "fn", "tn")


@pytest.fixture
def report(tmp_path):
    """A function from flags to the page, which it leaves in report.html."""
    parquet.write_table(pa.table(COLUMNS), tmp_path / "data.parquet")

    def run(*flags, path="data.parquet", label=("--label", "y")):
        output = tmp_path / "report.html"
        if "--label" in flags:
            label = ()
        program.main(["report", str(tmp_path / path), *label, *flags, "-o", str(output)], standalone_mode=False)
        return output.read_text("utf-8")

    return run


def stops(page):
    return json.loads(re.search(r'id="stops">(.*?)</script>', page)[1])


def parsed(threshold):
    return int(threshold) if threshold.isdecimal() else float(threshold.split()[0])


@pytest.mark.parametrize("direction", ["higher", "lower"])
@pytest.mark.parametrize("score", ["p", "infinite", "huge"])
def test_every_stop_has_the_counts_of_at(report, score, direction):
    (model,) = stops(report("--score", score, "--direction", direction))
    result = fastroc.evaluate(Y, COLUMNS[score], direction=direction)
    thresholds = model["texts"]["threshold"]
    points = result.at([*map(parsed, thresholds)])
    assert all(model["texts"][name] == [f"{n:,}" for n in getattr(points, name)] for name in COUNTS)
    assert (np.diff(points.tp + points.fp) * (1 if direction == "lower" else -1) > 0).all()
    assert points[model["start"]] == result.best("f1") and 200 < len(points) < 402


@pytest.mark.parametrize("threshold", ["0.25", "-1", "7"])
def test_the_slider_starts_at_a_given_threshold(report, threshold):
    (model,) = stops(report("--score", "p", "--threshold", threshold))
    thresholds = [*map(parsed, model["texts"]["threshold"])]
    assert thresholds[model["start"]] == float(threshold) and thresholds == sorted(thresholds)


def test_it_has_the_figures_of_compare(report):
    text = words(report("--score", TAG, "--score", "p"))
    comparison = fastroc.compare(Y, {name: COLUMNS[name] for name in ("p", TAG)})
    auc = comparison[TAG]
    gap = comparison.pair("p", TAG)
    assert f"{TAG} {auc.estimate:.3f} ({auc.low:.3f}\N{EN DASH}{auc.high:.3f})" in text
    assert f"p \N{MINUS SIGN} {TAG} {gap.estimate:.3f} ({gap.low:.3f} to {gap.high:.3f})" in text


def test_a_saved_state_gives_the_report_of_its_rows(report, tmp_path):
    fastroc.Accumulator().update("y", "p", data=tmp_path / "data.parquet", by="g").save(tmp_path / "state")
    pages = report(path="state", label=()), report("--score", "p", "--by", "g")
    assert len({page[: page.index("Inputs and methods")] for page in pages}) == 1
    with pytest.raises(fastroc.InputError, match="holds one model"):
        report("--score", "p", "--score", "huge", path="state")


def test_a_binned_state_shows_as_approximate(report, tmp_path):
    fastroc.BinnedAccumulator(bins=256).update(Y, COLUMNS["p"]).save(tmp_path / "state")
    text = words(report(path="state", label=()))
    assert "scores were binned" in text and "DeLong" not in text


def test_the_largest_report_is_under_2_mb(report, tmp_path):
    names = [f"{i}" + "&" * 300 for i in range(60)]
    columns = {name: probabilities(LOGITS + RNG.normal(size=len(Y))) / 1e100 for name in names}
    columns |= {"y": Y, "w": COLUMNS["w"] * 1e10, "g": RNG.choice(names, len(Y))}
    parquet.write_table(pa.table(columns), tmp_path / "wide.parquet")
    flags = ["--weight", "w", "--weight-kind", "sampling", "--by", "g", "--top", "50"]
    page = report(*(f"--score={name}" for name in names), *flags, path="wide.parquet")
    assert len(page.encode()) < 2_000_000 and "shows the best 8" in page


def test_a_uri_loses_its_parameters(report, tmp_path):
    page = tmp_path / "page.html"
    uri = f"{(tmp_path / 'data.parquet').as_uri()}?session_token=secret"
    program.main(["report", uri, "--label", "y", "--score", "p", "-o", str(page)], standalone_mode=False)
    assert "data.parquet" in page.read_text("utf-8") and "secret" not in page.read_text("utf-8")


def test_rounding_makes_nothing_look_perfect_or_nil():
    assert [figure(0.99996), figure(0.00004), percent(0.99996), percent(1)] == [
        "0.99996",
        "0.000040",
        "99.996%",
        "100.0%",
    ]
    assert bounded(0.9999, 0.99, 1, "-") == ("0.9999", "0.9900-1.0000")


@pytest.fixture
def tab():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    flags = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=flags) as browser:
        yield browser.new_page(viewport={"width": 360, "height": 700})


def test_in_a_browser(report, tab, tmp_path):
    report("--score", "p", "--score", TAG, "--by", "g")
    address = (tmp_path / "report.html").as_uri()
    events = []
    for event in "console", "pageerror":
        tab.on(event, lambda message: events.append(message))
    tab.on("request", lambda request: events.append(request.url))
    tab.goto(address)

    def shown(name):
        return tab.inner_text(f"[data-text={name}]")

    for index, score in enumerate(["p", TAG]):
        tab.select_option("#model", index=index)
        result = fastroc.evaluate(Y, COLUMNS[score])
        seen = []
        for key in "ArrowLeft", "PageDown", "Home", "End":
            tab.press("#slider", key)
            point = result.at(parsed(shown("threshold")))
            seen.append(point)
            assert [shown(name) for name in COUNTS] == [f"{getattr(point, name):,}" for name in COUNTS]
            assert shown("precision") == percent(point.precision)
            place = re.findall(r"[\d.]+", tab.get_attribute("[data-marker=marker-0]", "transform"))
            assert [*map(float, place)] == pytest.approx([300 * point.fpr, 300 * point.fnr], abs=0.06)
        assert len({point.threshold for point in seen}) == 4
        tab.press("#back", "Enter")
        assert parsed(shown("threshold")) == result.best("f1").threshold
    assert tab.locator("#groups tbody th").all_inner_texts().count(TAG) == 2
    assert tab.title() == "Comparison of 2 models" and events == [address]
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
