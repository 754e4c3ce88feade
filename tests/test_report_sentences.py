"""Each sentence of the report is there when it is true, and only then."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import words

import fastroc
from fastroc._cli import program

pytestmark = pytest.mark.filterwarnings("error", "ignore::fastroc.UndefinedWarning")

RNG = np.random.default_rng(0)
ROW = np.arange(2000)
Y = ROW % 3 == 0
GOOD = RNG.normal(size=len(Y)) + 2 * Y
COLUMNS = {
    "y": Y,
    "rare": ROW % 90 == 0,
    "common": ROW % 30 != 1,
    "lone": ROW == 0,
    "none": ROW < 0,
    "good": GOOD,
    "copy": GOOD,
    "near": GOOD + 0.02 * RNG.normal(size=len(Y)),
    "poor": GOOD - Y,
    "p": 1 / (1 + np.exp(-GOOD)),
    "coarse": (GOOD > 1).astype(float),
    "gaps": np.where(ROW < 7, np.nan, GOOD),
    "same_gaps": np.where(ROW < 7, np.nan, GOOD - Y),
    "w": np.where(ROW < 6, 1000.0, 1.0),
    "half": ROW % 2,
    "five": pa.array(ROW // 400, mask=ROW < 400),
    "day": ROW // 7,
    "pair": ROW // 2,
    "land": pa.array(ROW % 2, mask=ROW < 50),
} | {f"m{i}": GOOD - Y * i / 60 for i in range(51)}

CASES = {
    "one": "--score good",
    "lead": "--score poor --score good",
    "near": "--score good --score near",
    "copy": "--score good --score copy",
    "three": "--score good --score poor --score p --by half",
    "delong": "--score good --score poor --interval delong --level 0.9",
    "lone": "--score good --score poor --label lone",
    "rare": "--score good --label rare",
    "common": "--score good --label common",
    "none": "--score good --score poor --label none --by half",
    "lower": "--score p --direction lower --threshold 0.5",
    "coarse": "--score coarse",
    "gaps": "--score gaps --missing drop --by day",
    "same gaps": "--score gaps --score same_gaps --missing drop --by land",
    "other gaps": "--score gaps --score poor --missing drop --by half",
    "weights": "--score good --score poor --weight w",
    "weights, gaps": "--score gaps --score poor --weight w --missing drop",
    "sampling": "--score good --weight w --weight-kind sampling",
    "five": "--score good --score poor --cluster five",
    "clusters": "--score good --score poor --cluster day --interval delong",
    "pairs": "--score good --by pair",
    "nine": " ".join(f"--score m{i}" for i in range(9)) + " --interval delong",
    "many": " ".join(f"--score m{i}" for i in range(51)),
    "binned": "",
}
SEVERAL = {name for name, flags in CASES.items() if flags.count("--score") > 1}
PAIRED = SEVERAL - {"none", "weights", "weights, gaps"}
MORE_THAN_TWO = {"three", "nine", "many"}
NO_INTERVAL = {"lone", "none", "weights", "weights, gaps", "binned"}
DROPPED = {"gaps", "same gaps", "other gaps", "weights, gaps"}
DELONG = {"delong", "clusters", "nine"}
EVERY = set(CASES)

SENTENCES = {
    "has the highest AUC": SEVERAL - {"copy", "three", "none"},
    "tie for the highest AUC": {"copy", "three"},
    "more than chance would explain": {"lead", "delong", "same gaps", "other gaps", "five", "clusters", "nine", "many"},
    "within what chance could give": {"near"},
    "too few rows to test its lead": {"lone"},
    "was not tested": {"weights", "weights, gaps"},
    "(adjusted p": {"nine", "many"},
    "The AUC is the chance that": EVERY - {"none"},
    "There is only one class. Every row is negative": {"none"},
    "always answering “negative”": {"lone", "rare"},
    "judge by precision and recall": {"lone", "rare"},
    "always answering “positive”": {"common"},
    "judge by specificity": {"common"},
    "The smaller class has only": {"lone", "rare"},
    "The smaller class is worth only": {"sampling"},
    "There are few clusters. With only 5": {"five"},
    "Rows without a cluster: 400": {"five"},
    "by the least adjusted p": {"three", "many"},
    "degrees of freedom": {"nine"},
    "in 5 clusters": {"five"},
    "in 286 clusters": {"clusters"},
    "ROC curves cross": {"near"},
    "first is never lower": PAIRED - {"near", "copy"},
    "1.000 are equal": {"copy", "three"},
    "7 rows were dropped": DROPPED - {"weights, gaps"},
    "The models lack different rows: 7 for gaps , 0 for poor": {"other gaps"},
    "for each model separately": {"weights, gaps"},
    "from all the rows that were kept": DROPPED,
    "from all the rows.": EVERY - DROPPED - {"binned"},
    "These groups keep the rows that were dropped only for another": {"other gaps"},
    "An AUC under 0.5 is worse than chance": {"lower"},
    "Low scores point to the positive class": {"lower"},
    "Positive if score ≤": {"lower"},
    "The scores were binned": {"binned"},
    "Each bin of scores counts as one tie": {"binned"},
    "Rows are weighted": {"weights", "weights, gaps", "sampling"},
    "There are no intervals or tests": {"weights", "weights, gaps"},
    "The rest of the report shows the best 8": {"nine", "many"},
    "These are the 50 with the highest AUC": {"many"},
    "Differences in AUC, on the same rows": PAIRED,
    "The test that all": MORE_THAN_TWO,
    "The adjusted p is Holm": MORE_THAN_TWO,
    "Scores that are true probabilities": {"three", "coarse"},
    "Models whose scores are not probabilities are left out": {"three"},
    "ROC at low false positive rates": EVERY - {"common", "coarse", "binned"},
    "of which the 20 largest follow": {"gaps", "pairs"},
    "The mean AUC is": {"three", "gaps", "same gaps", "other gaps", "pairs"},
    "There is no mean AUC": {"none"},
    "Left out for having only one class": {"none", "pairs"},
    "Left out because all their rows were dropped: 1": {"gaps"},
    "Left out for lacking a key: 1": {"same gaps"},
    "a score interval": EVERY - NO_INTERVAL - DELONG,
    "the symmetric normal interval": DELONG,
    "90% interval": {"delong"},
    "It takes rows as independent": EVERY - NO_INTERVAL - {"five", "clusters"},
    "jackknife": {"five"},
    "Obuchowski": {"clusters"},
    "tested by DeLong": DELONG - {"clusters"},
    "come from the two AUCs": PAIRED - DELONG,
    "The rates have Wilson": EVERY - {"five", "clusters", "weights", "weights, gaps"},
    "starts at that of the best F1": EVERY - {"lower"},
    "starts at the one that was given": {"lower"},
    "It stops at every distinct score": {"coarse", "binned"},
    "It stops at a selection": EVERY - {"coarse", "binned"},
}


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    pq.write_table(pa.table(COLUMNS), folder / "data.parquet")
    fastroc.BinnedAccumulator(bins=16).update(Y, GOOD).save(folder / "state")

    def page(flags):
        label = [] if "--label" in flags or not flags else ["--label", "y"]
        path = folder / ("data.parquet" if flags else "state")
        output = folder / "report.html"
        program.main(["report", str(path), *label, *flags.split(), "-o", str(output)], standalone_mode=False)
        return words(output.read_text("utf-8"))

    return {name: page(flags) for name, flags in CASES.items()}


@pytest.mark.slow
@pytest.mark.parametrize("sentence", SENTENCES)
def test_a_sentence_is_on_just_the_pages_where_it_is_true(pages, sentence):
    assert set() < SENTENCES[sentence] < EVERY
    assert {name for name, page in pages.items() if sentence in page} == SENTENCES[sentence]


def test_no_page_shows_a_python_value(pages):
    assert not [
        name for name, page in pages.items() if re.search(r"\b(nan|None|True|False(?! [pn]))\b(?! [pn])|built-in", page)
    ]
