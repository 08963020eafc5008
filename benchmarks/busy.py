"""Verdicts on a machine whose cores are all taken by other programs."""

from collections import Counter
from collections.abc import Iterator

import harness
from benchmarks.figure import Figure
from benchmarks.timing import busy_cores
from harness.machine import machine_cpus
from tests.support import level

# The work keeps 6 threads busy, and its own p99 is 60 ms. Twelve threads with a queue hardly
# add to that. Eight with no queue lose 12% of the tasks (Erlang B).
PROFILE = level(300, 3, {"median": "17ms", "p99": "60ms"}, slo={"p99": "80ms", "loss": "0.1%"})
TRUTH = {"12/12/100": "backed", "8/8/0": "refuted"}
CHECKS = 20


def measure() -> Iterator[Figure]:
    for engine in ("python", "jvm"):
        with busy_cores(machine_cpus()):
            verdicts = Counter(
                "right" if pool.verdict == TRUTH[pool.name] else pool.verdict
                for seed in range(CHECKS)
                for pool in harness.check(PROFILE, list(TRUTH), engine=engine, seed=seed).pools
            )
        name = f"{engine}: {CHECKS} checks each of a good and a bad pool, all cores busy"
        detail = ", ".join(f"{count} {verdict}" for verdict, count in verdicts.items())
        yield Figure(name, verdicts["backed"] + verdicts["refuted"], "wrong", None, 0, detail)
