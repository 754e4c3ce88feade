"""What is timed, on which data, against whom and to what target. Each section is one table."""

from dataclasses import replace

from benchmarks.cases import Binned, Budget, Limited, Race, Section
from benchmarks.pages import power
from benchmarks.survey import SURVEY
from benchmarks.tasks import DROP_IN
from data_gen import Dataset

LARGE, FILES, SMALL = Dataset(10**7), Dataset(5 * 10**7), Dataset(1000)
LARGE64 = replace(LARGE, dtype="float64")
VARIANTS = {"logits": "signed logits", "narrow": "narrow range", "rare": "rare positives"}
FAST = ("polarbearings", "Polars ranks", "rapidstats", "scors", "polars-ds")
SLOW = ("DuckDB", "scikit-learn")
NO_AVX512 = {
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_NAME": "x86-64-v3",
    "NUMBA_CPU_FEATURES": "",  # or Numba adds the host's features back
}


def with_variants(race, peers):
    """The race, and then the same on other scores against fewer peers."""
    yield race
    for kind, name in VARIANTS.items():
        # A narrow range holds few float32 values, which suits the peers that group ties by hashing.
        hashing = ("DuckDB", "polars-ds") if (kind, race.data.dtype) == ("narrow", "float32") else ()
        data = replace(race.data, kind=kind)
        yield replace(race, name=f"{race.name}, {name}", data=data, peers=hashing, once=peers)


def shaped(race, kind, name):
    return replace(race, name=f"{race.name}, {name}", data=replace(race.data, kind=kind), peers=(), once=FAST)


auc32 = Race("AUC, 1e7 float32", "auc", LARGE, 50, FAST[:3], FAST[3:] + SLOW, baselines=("NumPy",), over_release=1.7)
auc64 = replace(auc32, name="AUC, 1e7 float64", data=LARGE64, target=30, over_release=1.4)
SHAPES = {"zeros": "70% zeros", "saturated": "saturated sigmoid", "sorted": "sorted", "drifting": "drifting"}
auc = [
    *with_variants(auc32, FAST[:4]),
    *(shaped(auc32, kind, name) for kind, name in SHAPES.items()),
    *with_variants(auc64, FAST[:4]),
    shaped(auc64, "widened", "float32 values"),
    Race("AUC, 1e7 float32, 100 distinct scores", "auc", replace(LARGE, kind="ties"), 8, (*FAST, "DuckDB")),
    Race("AUC, 1e5 float64", "auc", replace(LARGE64, rows=10**5), 4, FAST + SLOW),
    Race("AUC, 1e3 float64", "auc", replace(LARGE64, rows=10**3), 2, FAST + SLOW),
]

curves = [
    Race("Full ROC curve, 1e7 float32", "curve", LARGE, 20, once=("polars-ds", "polarbearings", "scikit-learn")),
    Race(
        "Confusion matrix, 1e7 booleans", "confusion", LARGE, 15, ("rapidstats", "polars-ds", "polarbearings"), SLOW[1:]
    ),
]

losses = [
    Race("Log loss, 1e7 float32", "log_loss", LARGE, 1, ("Polars", "polarbearings", "polars-ds"), tolerance=1e-4),
    Race("Brier's score, 1e7 float32", "brier", LARGE, 1, ("Polars", "polarbearings", "rapidstats"), tolerance=1e-4),
]

in_process = Race("In process, 5e7 float32", "parquet", FILES, 15, once=(*FAST[:3], "DuckDB"))
parquet = [
    *with_variants(in_process, ("rapidstats",)),
    Race("Whole command, 5e7 float32", "command", FILES, 5, once=("rapidstats", "polarbearings"), peak=700e6),
]

weighted = Race("Weighted AUC, 1e7 float32", "weighted", replace(LARGE, weights=True), 20, ("rapidstats",), ("scors",))
weights = [
    replace(weighted, once=("scors", "scikit-learn")),
    replace(weighted, name="Weighted AUC, 1e7 float64", data=replace(LARGE64, weights=True)),
]

groups = [
    *(
        Race(
            f"200,000 groups, {keys} keys, 1e7 float32", "grouped", data, target, ("Polars ranks",), ("polarbearings",)
        )
        for keys, target in {"dense": 25, "sparse": 25, "text": 10}.items()
        for data in [replace(LARGE, groups=200_000, keys=keys)]
    ),
    *(
        Race(f"{name}, 1e7 float32", "grouped", replace(LARGE, keys="sparse", **sizes), once=("Polars ranks",))
        for name, sizes in {
            "20 groups": {"groups": 20},
            "1e6 groups of Zipf sizes": {"groups": 10**6, "zipf": True},
            "1e7 keys": {"groups": 10**7},
        }.items()
    ),
    Race(
        "100 classes, one against the rest, 1e6 float32",
        "classes",
        Dataset(10**6, classes=100),
        20,
        once=("polars-ds",),
    ),
]

comparisons = [
    Race("Paired DeLong, 1e6 float64", "delong", Dataset(10**6, dtype="float64", rival=True), 50, once=("MLstatkit",)),
    Race("Bootstrap AUC, 1e5 x 1,000", "bootstrap", Dataset(10**5), 40, once=("rapidstats",), tolerance=0.001),
]

binned = [
    Binned(f"{kind}, 5e7 {dtype}", "binned", replace(LARGE, rows=50_000_000, kind=kind, dtype=dtype), tolerance=1e-4)
    for dtype in ("float32", "float64")
    for kind in ("logits", "probabilities")
]


def drop_in(name, data, target=10):
    ours, peer = ("fastroc.metrics",), {"once" if data.rows > 1e6 else "peers": ("scikit-learn",)}
    return Race(f"`{name}`, {power(data.rows)}", name, replace(data, labels="int"), target, ours=ours, **peer)


metrics = [
    *(drop_in(name, replace(LARGE64, rows=rows)) for rows in (10**3, 10**6) for name in DROP_IN),
    replace(drop_in("roc_auc_score", LARGE, 100), tolerance=1e-6),  # scikit-learn counts in the scores' float32.
]

FRAMES = {"pandas": "pandas", "polars": "Polars", "arrow": "Arrow", "chunks": "Arrow in 10 chunks"}
overheads = [
    *(
        Budget(f"AUC through {name}, 1e7", form, LARGE, ("NumPy", "fastroc", "auc"), 1.3)
        for form, name in FRAMES.items()
    ),
    Budget("AUC with its interval, 1e7", "interval", LARGE, ("AUC alone", "fastroc", "auc"), 1.25),
    Budget("AUC from CSV, 1e7", "csv", replace(LARGE, labels="int"), ("PyArrow's parse", "PyArrow", "csv"), 1.5),
]

report = [
    Budget("`fastroc report`, 5e7", "report_command", FILES, ("`evaluate`", "fastroc", "evaluate_command"), seconds=2)
]

startup = [
    Budget("`import fastroc`", "import_fastroc", SMALL, ("`import numpy`", "fastroc", "import_numpy"), seconds=0.05),
    Budget("`fastroc --help`", "help", SMALL, seconds=0.3),
    Budget("`fastroc evaluate`, 1e3 rows, warm kernel cache", "evaluate_command", SMALL, seconds=1),
    Budget("`fastroc evaluate`, 1e3 rows, empty kernel cache", "first_run", SMALL, seconds=5, rounds=1),
]

BILLION, USERS = Dataset(10**9), Dataset(10**8, groups=5 * 10**6, keys="sparse")
scale = [
    Limited("1e9 float32, 1GB", "auc_in_1gb", BILLION, may_spill=False, times_decoding=2.5, tolerance=0),
    Limited("1e9 float32, 1GB, whole summary", "command_in_1gb", BILLION, tolerance=0),
    Limited("1e10 float32 streamed, 1GB", "streamed_in_1gb", Dataset(10**10), may_spill=False, times_release=False),
    Limited("1e9 float64, 1GB", "auc_in_1gb", replace(BILLION, dtype="float64"), over_release=1.5, tolerance=0),
    Limited("1e8 float32, 5e6 users, 500MB", "grouped_in_500mb", USERS, peak=800e6, tolerance=1e-12),
]
many_users = Race("1e8 float32, 5e6 users, no limit", "parquet_grouped", USERS, 15, (), ("Polars ranks",), ("fastroc",))

SECTIONS = {
    section.name: section
    for section in [
        Section("auc", auc),
        Section("curves", curves),
        Section("losses", losses),
        Section("parquet", parquet),
        Section("weights", weights),
        Section("groups", groups),
        Section("comparisons", comparisons),
        Section("binned", binned),
        Section("metrics", metrics),
        Section("overheads", overheads),
        Section("report", report),
        Section("startup", startup),
        Section("avx2", [replace(race, peers=(), once=FAST[:3]) for race in (auc32, auc64)], environment=NO_AVX512),
        Section("scale", scale, page="scale.md", default=False),
        Section("users", [many_users], page="scale.md", default=False),
        Section("survey", SURVEY, default=False),
    ]
}
