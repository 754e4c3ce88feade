"""The other libraries' tasks. Each function imports its own library, so that a timed process loads no other."""

from benchmarks.tasks import RESAMPLES, drop_in, on, whole_process


def from_parquet(peer, auc):
    """`auc` of a Parquet folder, as a call and as a whole process."""
    script = f"import sys, benchmarks.peers as p; print(p.{peer.__name__}()['parquet'][1](sys.argv[1]))"
    return on("parquet", parquet=auc, command=lambda path: whole_process(float, "-c", script, path))


def expressions(peer, auc, **others):
    """The tasks of a peer whose metrics are Polars expressions."""
    import polars as pl

    def value(expression):
        return lambda frame: frame.select(expression).item()

    def grouped(frame):
        return frame.lazy().group_by("group").agg(auc=auc).collect()["auc"].fill_nan(None).mean()

    return (
        from_parquet(peer, lambda path: pl.scan_parquet(path).select(auc).collect().item())
        | on("parquet", parquet_grouped=lambda path: grouped(pl.scan_parquet(path)))
        | on("polars", auc=value(auc), grouped=grouped, **{task: value(own) for task, own in others.items()})
    )


def cells(counts):
    return [counts[cell] for cell in ("tn", "fp", "fn", "tp")]


def scikit_learn():
    import pyarrow.parquet as pq
    from sklearn import metrics

    return (
        on(
            "arrays",
            auc=lambda d: metrics.roc_auc_score(d.label, d.score),
            weighted=lambda d: metrics.roc_auc_score(d.label, d.score, sample_weight=d.weight),
            average_precision=lambda d: metrics.average_precision_score(d.label, d.score),
            curve=lambda d: metrics.roc_curve(d.label, d.score, drop_intermediate=False)[:2],
            classes=lambda d: metrics.roc_auc_score(d.label, d.score, multi_class="ovr"),
            class_pairs=lambda d: metrics.roc_auc_score(d.label, d.score, multi_class="ovo"),
        )
        | on("decisions", confusion=lambda d: metrics.confusion_matrix(d.label, d.predicted).ravel())
        | from_parquet(scikit_learn, lambda path: metrics.roc_auc_score(*(c.to_numpy() for c in pq.read_table(path))))
        | drop_in(metrics)
    )


def scors():
    from scors import average_precision, roc_auc

    return on(
        "arrays",
        auc=lambda d: roc_auc(d.label, d.score),
        weighted=lambda d: roc_auc(d.label, d.score, weights=d.weight),
        average_precision=lambda d: average_precision(d.label, d.score),
    )


def rapidstats():
    import polars as pl
    from rapidstats import Bootstrap, metrics

    def bootstrap(frame):
        # Poisson sampling is its faster method. Without a chunk size it crashes on large inputs.
        low, _, high = Bootstrap(RESAMPLES, sampling_method="poisson", seed=0, chunksize=50).roc_auc(*frame)
        return low, high

    return (
        on(
            "polars",
            auc=lambda frame: metrics.roc_auc(*frame),
            weighted=lambda frame: metrics.roc_auc(*frame),
            average_precision=lambda frame: metrics.average_precision(*frame),
            ks=lambda frame: metrics.max_ks(*frame),
            brier=lambda frame: metrics.brier_loss(*frame),
            bootstrap=bootstrap,
        )
        | on("polars_decisions", confusion=lambda frame: cells(vars(metrics.confusion_matrix(*frame))))
        | from_parquet(rapidstats, lambda path: metrics.roc_auc(*pl.read_parquet(path)))
    )


def polars_ds():
    import polars as pl
    import polars_ds as pds

    def curve(frame):
        points = frame.select(points=pds.query_tpr_fpr("label", "score")).unnest("points")
        return points["fpr"], points["tpr"]

    def classes(frame):
        return frame.select(pds.query_multi_roc_auc("label", "score", len(frame["score"][0]), "macro")).item()

    confusion = pds.query_confusion_matrix("label", pl.col("predicted").cast(pl.UInt8), 0)
    return (
        expressions(polars_ds, pds.query_roc_auc("label", "score"), log_loss=pds.query_log_loss("label", "score"))
        | on("polars", curve=curve, classes=classes)
        | on("polars_decisions", confusion=lambda frame: cells(frame.select(confusion).item()))
    )


def polarbearings():
    import polarbearings as pb

    def curve(frame):
        points = pb.roc_curve(frame, "label", "score").collect()
        return points["fpr"], points["tpr"]

    confusion = pb.confusion_matrix("label", "predicted", threshold=True, pos_label=True)
    return (
        expressions(
            polarbearings,
            pb.roc_auc("label", "score"),
            weighted=pb.roc_auc("label", "score", weight="weight"),
            average_precision=pb.average_precision("label", "score"),
            log_loss=pb.log_loss("label", "score"),
            brier=pb.brier_score("label", "score"),
        )
        | on("polars", curve=curve)
        | on("polars_decisions", confusion=lambda frame: cells(frame.select(confusion).item()))
    )


def polars_ranks():
    import polars as pl

    positives = pl.col("label").sum().cast(pl.Float64)
    rank_sum = (pl.col("score").rank() * pl.col("label")).sum()
    auc = (rank_sum - positives * (positives + 1) / 2) / (positives * (pl.len() - positives))
    return expressions(polars_ranks, auc)


def polars_losses():
    import polars as pl

    label, score = pl.col("label"), pl.col("score")
    log_loss = -pl.when(label).then(score).otherwise(1 - score).log().mean()
    brier = ((score - label) ** 2).mean()
    return on("polars", log_loss=lambda d: d.select(log_loss).item(), brier=lambda d: d.select(brier).item())


def duckdb_sql():
    import duckdb

    query = """
        WITH ties AS (SELECT count_if(label)::DOUBLE p, count_if(NOT label)::DOUBLE n, score FROM rows GROUP BY score),
             steps AS (SELECT p, n, sum(n) OVER (ORDER BY score ROWS UNBOUNDED PRECEDING) up_to FROM ties)
        SELECT sum(p * (up_to - n / 2)) / (sum(p) * sum(n)) FROM steps
    """

    def auc(relation):
        return relation.query("rows", query).fetchall()[0][0]

    return on("chunks", auc=lambda table: auc(duckdb.from_arrow(table))) | from_parquet(
        duckdb_sql, lambda path: auc(duckdb.read_parquet(f"{path}/*.parquet"))
    )


def mlstatkit():
    from MLstatkit import Delong_test

    def delong(d):
        z, _ = Delong_test(d.label, d.rival, d.score, return_ci=False, return_auc=False)
        return z

    return on("arrays", delong=delong)
