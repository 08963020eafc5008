"""How long a report takes to draw, from starting Python, and how large it is."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import harness
from benchmarks.figure import Figure
from benchmarks.timing import median_s

GRID = {"core": "2..20:2", "max": "20..56:4", "queue": "0,1,2,5,10,20,50,100,200,unbounded"}


def measure() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "sweep")
        result = harness.sweep("steady", engine="sim", repeats=2, out=out, **GRID)
        report_s = median_s("-m", "harness", "report", out)
        size_mb = (out / "report.html").stat().st_size / 1e6
    pools = f"{len(result.pools):,} pools"
    yield Figure(f"`report` on {pools}", report_s, "s", at_most=4)
    yield Figure(f"report.html for {pools}", size_mb, "MB", at_most=5)
