"""A large simulated sweep on two single-threaded Dask workers, beside the same on one."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import harness
from benchmarks.figure import Figure
from tests.cluster.loopback import Cluster
from tests.support import level

# 234,000 tasks a run.
PROFILE = level(130, 1800, slo={"p99": "800ms", "loss": "0.1%"}, long_run="0s")
GRID = {"core": "10..49", "max": 50, "queue": [0, 20, 100, 200, 1000]}


def measure() -> Iterator[Figure]:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        for workers in (2, 1):
            cluster.have_workers(workers)
            harness.check("steady", engine="sim", scheduler=cluster.address)  # Loads the simulator.
            began = time.perf_counter()
            result = harness.sweep(PROFILE, **GRID, engine="sim", scheduler=cluster.address)
            seconds[workers] = time.perf_counter() - began
    yield Figure(
        "cluster: two workers against one",
        seconds[1] / seconds[2],
        "×",
        at_least=1.7,
        detail=f"{len(result.run_rows):,} runs in {seconds[2]:.1f} s against {seconds[1]:.1f} s",
    )
