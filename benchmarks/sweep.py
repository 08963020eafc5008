"""A sweep played side by side, against the same runs played one after another."""

import json
from collections.abc import Iterator

from benchmarks.figure import Figure
from benchmarks.timing import time_command
from tests.support import level

LENGTH_S, REPEATS = 10, 3
PROFILE = level(200, LENGTH_S, slo={"p99": "800ms", "loss": "1%"})
GRID = ["--core", "5,10,20", "--max", "20,50", "--queue", "0,10,50,200"]
# Playing all 24 alone would take a quarter of an hour. These are the ones that feel lag most.
ALONE = ["20/20/0", "10/20/50", "10/50/200"]


def measure() -> Iterator[Figure]:
    for engine, least in (("python", 30), ("jvm", 40)):
        time_command("probe", "1/1/1", "--tasks", 1, "--engine", engine)  # Compiles the driver.
        time_command("check", "steady", "--engine", "sim")  # And the simulator, for long runs.
        shared = ["sweep", "p.yaml", "--engine", engine, "--repeats", REPEATS, "--json"]
        together = time_command(*shared, *GRID, profile=PROFILE)
        alone = time_command(
            *shared, "--jobs", 1, *(f"--pool={pool}" for pool in ALONE), profile=PROFILE
        )
        rows = {row["pool"]: row for row in json.loads(together.stdout)["summary"]}
        pairs = [(rows[row["pool"]], row) for row in json.loads(alone.stdout)["summary"]]
        serial_s = len(rows) * REPEATS * LENGTH_S
        detail = f"{together.seconds:.1f} s, against {serial_s} s of arrivals alone"
        name = f"{engine} sweep of {len(rows)} pools × {REPEATS} × {LENGTH_S} s"
        yield Figure(name, serial_s / together.seconds, "× sooner", least, detail=detail)
        loss = max(abs(ours["loss_rate"] - lone["loss_rate"]) for ours, lone in pairs)
        p99 = max(abs(ours["latency_p99_ms"] / lone["latency_p99_ms"] - 1) for ours, lone in pairs)
        detail = f"the worst of {len(pairs)} saturated pools, against playing alone"
        yield Figure(f"{engine} sweep: loss moves by", loss * 100, "points", None, 1.5, detail)
        yield Figure(f"{engine} sweep: p99 moves by", p99 * 100, "%", None, 10, detail)
