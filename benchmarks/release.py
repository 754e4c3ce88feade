"""The last release, taken from git under another name, so that one run can time it beside today's code."""

import io
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from benchmarks.tasks import RELEASES, ROOT

COMMIT = "090502c"
PACKAGE = f"fastroc_{COMMIT}"


def unpacked():
    """The name to import it by."""
    if not (RELEASES / PACKAGE).exists():
        archive = subprocess.run(["git", "archive", f"{COMMIT}:fastroc"], cwd=ROOT, capture_output=True, check=True)
        RELEASES.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=RELEASES) as scratch:
            with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
                files.extractall(Path(scratch, PACKAGE), filter="data")
            Path(scratch, PACKAGE).rename(RELEASES / PACKAGE)
    sys.path.append(str(RELEASES))
    return PACKAGE
