"""The jvm engine: its lag at a high rate, and what a run costs beyond its schedule."""

import statistics
import time
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.figure import Figure
from harness.engines.base import Watch
from harness.engines.codes import Outcome
from harness.engines.jvm.engine import JvmEngine
from harness.engines.jvm.jdk import find_jdk, run_tool
from harness.engines.records import Records
from harness.spec.pool import parse_pool
from harness.spec.profile_file import load_profile
from harness.spec.setup import Setup
from harness.workload.build import build_schedule
from harness.workload.schedule import Schedule
from harness.workload.script import write_script

REPEATS = 3


def measure() -> Iterator[Figure]:
    JvmEngine().prepare()
    yield _lag("100us", "32/32/10000")
    yield _overhead()


def _schedule(rate: str, length: str, wait: str) -> Schedule:
    profile = {"arrivals": [{"rate": rate, "for": length}], "steps": [{"wait": wait}]}
    return build_schedule(write_script(load_profile(profile), seed=1), Setup(()))


def _play(pool: str, schedule: Schedule) -> Records:
    return JvmEngine().record(Setup.of(parse_pool(pool)), schedule, Watch())


def _lag(wait: str, pool: str) -> Figure:
    schedule = _schedule("100000/s", "3s", wait)
    runs = [_play(pool, schedule) for _ in range(REPEATS)]
    lags_ms = [float(np.percentile(run.lag_s, 99)) * 1e3 for run in runs]
    completed = np.mean([run.outcome == Outcome.COMPLETED for run in runs])
    return Figure(
        "jvm: lag p99 at 100,000 tasks/s",
        statistics.median(lags_ms),
        "ms",
        at_most=1,
        detail=f"median of {REPEATS} runs, worst {max(lags_ms):.2f} ms; {pool}, waits of {wait}, "
        f"{completed:.1%} completed",
    )


def _overhead() -> Figure:
    schedule = _schedule("200/s", "500ms", "10ms")
    ours_s = _beyond_s(lambda: _play("10/50/200", schedule).stopped_s)
    bare_s = _beyond_s(_start_bare_jvm)
    detail = f"`java -version` alone takes {bare_s:.3f} s"
    return Figure("jvm: overhead per run", ours_s, "s", at_most=1, detail=detail)


def _start_bare_jvm() -> float:
    run_tool([find_jdk().java, "-version"])
    return 0.0


def _beyond_s(job: Callable[[], float]) -> float:
    """The median time that a job takes, beyond the seconds that it says it played."""
    times_s = []
    for _ in range(REPEATS):
        began_s = time.perf_counter()
        played_s = job()
        times_s.append(time.perf_counter() - began_s - played_s)
    return statistics.median(times_s)
