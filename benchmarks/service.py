"""What a run of `--service` costs beyond the example shop's start-up and the profile."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import harness
from benchmarks.figure import Figure

SHOP = Path(__file__).parents[1] / "examples" / "shop"
REPEATS, SECONDS = 5, 1


def measure() -> Iterator[Figure]:
    subprocess.run(["mvn", "--batch-mode", "--quiet", "package"], cwd=SHOP, check=True)
    began_s = time.perf_counter()
    runs = harness.check(
        {"arrivals": [{"rate": "20/s", "for": f"{SECONDS}s"}]},
        spring=f"{SHOP}/src/main/resources/application.yml:shop.quotes",
        service=["java", "-jar", str(SHOP / "target" / "shop.jar")],
        url="http://127.0.0.1:{port}/checkout",
        ready="/actuator/health",
        warm_up="0s",
        repeats=REPEATS,
    ).run_rows
    each_s = (time.perf_counter() - began_s) / REPEATS
    start_up_s = fmean(run["start_up_s"] for run in runs)
    profile_s = SECONDS + fmean(run["drained_after_s"] for run in runs)
    yield Figure(
        "Overhead of a `--service` run",
        each_s - start_up_s - profile_s,
        "s",
        at_most=1,
        detail=f"{each_s:.2f} s a run; start-up {start_up_s:.2f} s, profile {profile_s:.2f} s",
    )
