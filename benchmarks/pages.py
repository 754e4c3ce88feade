"""Markdown tables, and the generated parts of the pages in docs/."""

import math
import os
import platform
import re
from importlib.metadata import version

from benchmarks.tasks import ROOT

PACKAGES = "fastroc numpy numba pyarrow scikit-learn scors rapidstats polars-ds polarbearings polars duckdb MLstatkit"


def table(rows):
    """Rows are mappings of heading to cell. A column that is empty throughout is left out."""
    headings = [heading for heading in max(rows, key=len) if any(row.get(heading) for row in rows)]
    lines = [headings, *([row.get(heading) or "" for heading in headings] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths, strict=True)) + " |" for line in lines)


def rewrite(page, name, text):
    """Put `text` between the page's markers for `name`, which are added at the end if it has none."""
    path = ROOT / "docs" / page
    start, end = f"<!-- generated: {name} -->", "<!-- end generated -->"
    old = path.read_text("utf-8") if path.exists() else ""
    if start not in old:
        old += f"\n{start}\n{end}\n"
    before, rest = old.split(start, 1)
    path.write_text(f"{before}{start}\n{text}\n{rest[rest.index(end) :]}", "utf-8")


def hardware():
    import cpuinfo

    cpu = cpuinfo.get_cpu_info()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    vectors = "with" if "avx512f" in cpu.get("flags", ()) else "without"
    return (
        f"{cpu.get('brand_raw', platform.machine())} (family {cpu.get('family', 'unknown')}) {vectors} AVX-512, "
        f"{os.cpu_count()} cores, {memory / 1e9:.0f} GB of memory, {platform.system()}"
    )


def machine():
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES.split())
    return f"- {hardware()}\n- Python {platform.python_version()}, {versions}"


def duration(seconds):
    if math.isnan(seconds):
        return "not timed"
    unit, scale = next(((u, s) for u, s in (("s", 1), ("ms", 1e-3)) if abs(seconds) >= 0.9995 * s), ("µs", 1e-6))
    return f"{figure(seconds / scale)} {unit}"


def figure(value):
    """Three significant digits, or all of a whole part that has more."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"


def megabytes(size):
    return f"{size / 1e6:,.0f} MB"


def power(count):
    """Such as 5e7."""
    return re.sub(r"e\+0?", "e", f"{count:.0e}")
