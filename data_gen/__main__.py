"""Write synthetic predictions as partitioned Parquet."""

import argparse

from data_gen.dataset import DTYPES, KEYS, LABELS, Dataset
from data_gen.kinds import KINDS


def count(text):
    """A whole number, which may be written as 1e9."""
    return int(float(text))


def main(arguments=None):
    parser = argparse.ArgumentParser(
        "python -m data_gen",
        description=__doc__,
        epilog="kinds:\n" + "\n".join(f"  {name:15}{kind.__doc__}" for name, kind in KINDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    add("folder", help="a folder that does not exist yet")
    add("--rows", type=count, required=True, help="such as 5e7")
    add("--rows-per-file", type=count, default=10_000_000, help="default 1e7")
    add("--kind", choices=KINDS, metavar="KIND", help=f"see below; default {Dataset.kind}")
    add("--dtype", choices=DTYPES, help=f"default {Dataset.dtype}")
    add("--labels", choices=LABELS, help=f"default {Dataset.labels}")
    add("--auc", type=float, help=f"default {Dataset.auc}")
    add("--prevalence", type=float, help=f"default {Dataset.prevalence}")
    add("--rival", action="store_true", help="add a second, noisier model's scores")
    add("--weights", action="store_true", help="add log-normal weights")
    add("--groups", type=count, help="scatter the rows over this many groups")
    add("--keys", choices=KEYS, help=f"the groups' keys; default {Dataset.keys}")
    add("--zipf", action="store_true", help="give the groups sizes that follow Zipf's law")
    add("--classes", type=count, help="this many classes, with a list of probabilities as the score")
    add("--seed", type=int, help=f"default {Dataset.seed}")
    options = vars(parser.parse_args(arguments))
    folder, rows_per_file = options.pop("folder"), options.pop("rows_per_file")
    try:
        Dataset(**options).write(folder, rows_per_file)
    except (ValueError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
