"""fastroc's tasks. Results are lazy, so each call reads the figure that forces the work."""

import io
import json
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks import processes
from benchmarks.tasks import RESAMPLES, Noted, drop_in, on, python, whole_process

COLUMNS = ("--label", "label", "--score", "score")


def library(package="fastroc", **options):
    fastroc = import_module(package)
    roc_auc = partial(fastroc.roc_auc, **options)

    def evaluate(d, **more):
        return fastroc.evaluate(d.label, d.score, **options, **more)

    def curve(d, **more):
        points = evaluate(d).curve(**more)
        return points.fpr, points.tpr

    def interval(d):
        return evaluate(d).auc_interval().estimate

    def delong(d, **more):
        scores = {"a": d.score, "b": d.rival}
        return fastroc.compare(d.label, scores, method="delong", **options, **more).pair("a", "b").z

    def bootstrap(d):
        bounds = fastroc.bootstrap(d.label, d.score, resamples=RESAMPLES, **options)
        return bounds.low, bounds.high

    def updated(kind, d, rows=1 << 20):
        accumulator = kind(**options)
        for start in range(0, len(d.label), rows):
            accumulator.update(d.label[start : start + rows], d.score[start : start + rows])
        return accumulator

    def binned(d):
        low, high = updated(fastroc.BinnedAccumulator, d).result().auc_bounds
        return Noted((low + high) / 2, {"width": high - low})

    def saved(d):
        with tempfile.TemporaryDirectory() as scratch:
            updated(fastroc.Accumulator, d).save(Path(scratch, "state"))
            return fastroc.Accumulator.load(Path(scratch, "state")).result().auc

    def plot(d):
        from matplotlib.figure import Figure

        fastroc.plot.roc(evaluate(d), ax=Figure().subplots()).figure.savefig(io.BytesIO())

    def confusion(d):
        return fastroc.confusion_matrix(d.label, d.predicted, **options).counts.ravel()

    forms = ("pandas", "polars", "arrow", "chunks", "parquet", "small_files", "ipc", "csv", "jsonl")
    return (
        {form: (form, lambda data: roc_auc("label", "score", data=data)) for form in forms}
        | on("decisions", confusion=confusion)
        | on("parquet", parquet_grouped=lambda path: processes.grouped(fastroc, path, **options))
        | on(
            "arrays",
            auc=lambda d: roc_auc(d.label, d.score),
            weighted=lambda d: roc_auc(d.label, d.score, weight=d.weight),
            spilled=lambda d: roc_auc(d.label, d.score, memory_limit="128MB"),
            average_precision=lambda d: fastroc.average_precision(d.label, d.score, **options),
            grouped=lambda d: evaluate(d, by=d.group).mean(),
            classes=lambda d: fastroc.evaluate_classes(d.label, d.score, **options).mean(),
            class_pairs=lambda d: fastroc.evaluate_classes(d.label, d.score, scheme="ovo", **options).mean(),
            ks=lambda d: evaluate(d).ks,
            log_loss=lambda d: evaluate(d).log_loss,
            brier=lambda d: evaluate(d).brier,
            calibration=lambda d: len(evaluate(d).calibration()),
            summary=lambda d: evaluate(d).to_dict()["auc"],
            partial_auc=lambda d: evaluate(d).partial_auc(fpr=(0, 0.1)),
            at=lambda d: evaluate(d).at(0.5).precision,
            best=lambda d: evaluate(d).best("f1").threshold,
            curve=curve,
            thinned_curve=partial(curve, max_points=1000),
            iter_curve=lambda d: sum(len(points.tp) for points in evaluate(d).iter_curve()),
            plot=plot,
            interval=interval,
            delong=delong,
            clustered=lambda d: delong(d, cluster=d.group),
            unpaired=lambda d: fastroc.compare_unpaired(evaluate(d), fastroc.evaluate(d.label, d.rival, **options)).z,
            bootstrap=bootstrap,
            accumulated=lambda d: updated(fastroc.Accumulator, d).result().auc,
            tiny_batches=lambda d: updated(fastroc.Accumulator, d, 32).result().auc,
            binned=binned,
            saved=saved,
        )
        | in_processes(package)
        | commands(package, *(f"--{name}={value}" for name, value in options.items()))
    )


def in_processes(package):
    def job(name, source, limit):
        return whole_process(float, "-m", "benchmarks.processes", package, name, str(source), limit)

    return on(
        "parquet",
        auc_in_1gb=lambda path: job("auc", path, "1GB"),
        grouped_in_500mb=lambda path: job("grouped", path, "500MB"),
    ) | on("dataset", streamed_in_1gb=lambda dataset: job("streamed", dataset.rows, "1GB"))


def commands(package, *flags):
    def evaluate(*more):
        def call(path):
            arguments = "-m", package, "evaluate", path, *COLUMNS, "--json", *flags, *more
            return whole_process(lambda text: json.loads(text)["auc"], *arguments)

        return call

    def command(name, *more, cold=False):
        """`{}` in an argument stands for an empty folder."""

        def call(path):
            with tempfile.TemporaryDirectory() as scratch:
                arguments = [argument.format(scratch) for argument in (*COLUMNS, *flags, *more)]
                python("-m", package, name, path, *arguments, **({"NUMBA_CACHE_DIR": scratch} if cold else {}))

        return call

    def bare(*arguments):
        def call(_):
            python(*arguments)

        return call

    return on(
        "parquet",
        command=evaluate(),
        command_in_1gb=evaluate("--memory-limit=1GB"),
        evaluate_command=command("evaluate"),
        first_run=command("evaluate", cold=True),
        curve_command=command("curve", "--max-points=1000", "-o", "{}/curve.csv"),
        threshold_command=command("threshold", "--maximize=f1"),
        compare_command=command("compare", "--score=rival"),
        report_command=command("report", "-o", "{}/report.html"),
    ) | on(
        "dataset",
        import_numpy=bare("-c", "import numpy"),
        import_fastroc=bare("-c", f"import numpy, {package}"),
        help=bare("-m", package, "--help"),
    )


def metrics(package="fastroc"):
    return drop_in(import_module(f"{package}.metrics"))
