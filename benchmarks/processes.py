"""Jobs that get a process of their own, so that its peak memory and what it writes are theirs alone.

Run as `python -m benchmarks.processes PACKAGE JOB INPUT [LIMIT]`. It prints the job's answer.
"""

import sys
from importlib import import_module


def auc(fastroc, folder, **options):
    return fastroc.roc_auc("label", "score", data=folder, **options)


def grouped(fastroc, folder, **options):
    return fastroc.evaluate("label", "score", by="group", data=folder, **options).mean()


def streamed(fastroc, rows, **options):
    from data_gen import Dataset

    return auc(fastroc, Dataset(int(rows)).batches(), **options)


if __name__ == "__main__":
    package, job, source, *limit = sys.argv[1:]
    print(repr(globals()[job](import_module(package), source, memory_limit=limit[0] if limit else None)))
