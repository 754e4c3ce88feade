"""Every function and command at 1e3 to 1e8 rows, and the AUC of awkward inputs: a search for what is slow."""

from dataclasses import replace

from benchmarks.cases import Growth
from benchmarks.tasks import DROP_IN
from data_gen import KINDS, Dataset

FULL, LESS = Dataset(10**8, seed=8), Dataset(10**7, seed=8)
AUC = ("Polars ranks", "scors")
SKLEARN = {"peers": ("scikit-learn",), "peer_rows": 10**5, "tolerance": 1e-6}  # It counts in the scores' float32.
PAIRED = replace(FULL, rival=True)


def commands(data, *names):
    return [Growth(f"`fastroc {name}`", f"{name}_command", data, rounds=3) for name in names]


SURVEY = [
    *(Growth(f"AUC, {kind}", "auc", replace(FULL, kind=kind), AUC) for kind in KINDS),
    *(Growth(f"AUC, {dtype}", "auc", replace(FULL, dtype=dtype), AUC[:1]) for dtype in ("float16", "float64")),
    Growth("AUC, text labels in Arrow", "arrow", replace(FULL, labels="text")),
    Growth("AUC, weighted", "weighted", replace(FULL, weights=True), ("rapidstats", "scors")),
    Growth("AUC, spilled past 128 MB", "spilled", FULL),
    Growth("AUC, pandas", "pandas", FULL),
    Growth("AUC, Polars", "polars", FULL),
    Growth("AUC, Arrow", "chunks", FULL),
    Growth("AUC, Parquet", "parquet", FULL, ("polarbearings", "rapidstats")),
    Growth("AUC, Parquet files of 1e4 rows", "small_files", FULL),
    Growth("AUC, Arrow IPC", "ipc", FULL),
    Growth("AUC, CSV", "csv", FULL),
    Growth("AUC, JSON Lines", "jsonl", LESS),
    Growth("`by=`, 20 rows a group", "grouped", replace(FULL, groups=FULL.rows // 20, keys="sparse"), AUC[:1]),
    Growth("`average_precision`", "average_precision", FULL, ("scors", "rapidstats")),
    Growth("`confusion_matrix`", "confusion", FULL, ("polarbearings", "rapidstats", "polars-ds")),
    Growth("`ks`", "ks", FULL, ("rapidstats",)),
    Growth("`log_loss`", "log_loss", FULL, ("polars-ds", "polarbearings"), tolerance=1e-4),
    Growth("`brier`", "brier", FULL, ("polarbearings", "rapidstats"), tolerance=1e-4),
    Growth("`calibration`", "calibration", FULL),
    Growth("`to_dict`", "summary", FULL),
    Growth("`partial_auc`", "partial_auc", FULL),
    Growth("`at`", "at", FULL),
    Growth("`best`", "best", FULL),
    Growth("`curve`", "curve", FULL, ("polars-ds", "polarbearings", "scikit-learn")),
    Growth("`curve(max_points=1000)`", "thinned_curve", FULL),
    Growth("`iter_curve`", "iter_curve", FULL),
    Growth("`plot.roc`", "plot", FULL, rounds=3),
    Growth("`auc_interval`", "interval", FULL),
    Growth("`Accumulator`", "accumulated", FULL),
    Growth("`Accumulator`, batches of 32", "tiny_batches", LESS, rounds=3),
    Growth("`Accumulator`, saved and loaded", "saved", FULL),
    Growth("`BinnedAccumulator`", "binned", FULL),
    Growth("`evaluate_classes`, 3 classes", "classes", replace(FULL, classes=3), ("polars-ds",)),
    Growth("`evaluate_classes`, 3 classes in pairs", "class_pairs", replace(FULL, classes=3), **SKLEARN),
    Growth("`compare`", "delong", PAIRED, ("MLstatkit",), peer_rows=10**5, tolerance=1e-6),
    Growth("`compare`, clustered", "clustered", replace(PAIRED, groups=FULL.rows // 20)),
    Growth("`compare_unpaired`", "unpaired", PAIRED, times_release=False),
    Growth("`bootstrap`", "bootstrap", replace(FULL, rows=10**5), ("rapidstats",), rounds=3, tolerance=0.01),
    *(
        Growth(f"`metrics.{name}`", name, replace(FULL, labels="int"), ours="fastroc.metrics", **SKLEARN)
        for name in DROP_IN
    ),
    *commands(FULL, "evaluate", "curve", "threshold", "report"),
    *commands(PAIRED, "compare"),
]
