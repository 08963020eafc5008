"""How fast and how lean one run of the python engine is."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import psutil

from benchmarks.figure import Figure
from harness.engines.base import Watch
from harness.engines.python.engine import PythonEngine
from harness.engines.records import Records
from harness.spec.pool import parse_pool
from harness.spec.profile_file import load_profile
from harness.spec.setup import Setup
from harness.workload.build import build_schedule
from harness.workload.schedule import Schedule
from harness.workload.script import write_script

RATE_PER_S = 20_000
WAITS = {"0 ms": "0ms", "1 to 5 ms": {"percentiles": {0: "1ms", 100: "5ms"}}}


def measure() -> Iterator[Figure]:
    for label, wait in WAITS.items():
        yield _lag(label, _schedule(RATE_PER_S, 3, wait))
    yield _idle_cpu()
    yield _million_tasks()


def _schedule(rate_per_s: float, seconds: float, wait: Any) -> Schedule:
    arrivals = [{"rate": f"{rate_per_s}/s", "for": f"{seconds}s"}]
    profile = {"arrivals": arrivals, "steps": [{"wait": wait}]}
    return build_schedule(write_script(load_profile(profile), seed=1), Setup(()))


def _play(pool: str, schedule: Schedule, watch: Watch | None = None) -> Records:
    return PythonEngine().record(Setup.of(parse_pool(pool)), schedule, watch or Watch())


def _lag(label: str, schedule: Schedule) -> Figure:
    records = _play("fixed/100", schedule)
    late_ms = np.percentile(records.submitted_s - records.due_s, 99) * 1e3
    return Figure(
        f"python engine: lag p99 at {RATE_PER_S:,} tasks/s of {label}",
        float(np.percentile(records.lag_s, 99)) * 1e3,
        "ms",
        at_most=1,
        detail=f"{late_ms:.2f} ms late with the time in execute; a sleep-and-submit loop on "
        f"ThreadPoolExecutor is {_plain_loop_late_ms(schedule):.2f} ms late",
    )


def _plain_loop_late_ms(schedule: Schedule) -> float:
    late_s = []
    with ThreadPoolExecutor(100) as pool:
        tasks = list(zip(schedule.due_s.tolist(), schedule.service_s.tolist(), strict=True))
        zero_s = time.perf_counter()
        for due_s, service_s in tasks:
            if (early_s := zero_s + due_s - time.perf_counter()) > 0:
                time.sleep(early_s)
            late_s.append(time.perf_counter() - zero_s - due_s)
            pool.submit(time.sleep, service_s)
    return float(np.percentile(late_s, 99)) * 1e3


def _observe(pool: str, schedule: Schedule) -> tuple[float, float]:
    """The driver's cores while it plays, and its greatest resident bytes."""
    ready = threading.Event()
    others = set(psutil.Process().children())
    readings = []
    with ThreadPoolExecutor(1) as background:
        playing = background.submit(_play, pool, schedule, Watch(on_ready=ready.set))
        ready.wait(30)
        (driver,) = set(psutil.Process().children()) - others
        while not playing.done():
            try:
                cpu_s, resident = sum(driver.cpu_times()[:2]), driver.memory_info().rss
            except psutil.Error:
                break
            readings.append((time.monotonic(), cpu_s, resident))
            time.sleep(0.05)
        playing.result()
    time_s, cpu_s, resident = np.array(readings).T
    return float(np.ptp(cpu_s) / np.ptp(time_s)), float(resident.max())


def _idle_cpu() -> Figure:
    cores, resident = _observe("10/50/200", _schedule(5, 6, "80ms"))
    detail = f"{resident / 2**20:.0f} MiB resident"
    return Figure("python engine: CPU of a run at 5 tasks/s", cores, "cores", None, 0.01, detail)


def _million_tasks() -> Figure:
    schedule = _schedule(100_000, 10, "0ms")
    _, resident = _observe("10/50/200", schedule)
    name = "python engine: driver's memory for a million tasks"
    return Figure(name, resident / 2**20, "MiB", at_most=120, detail=f"{schedule.tasks:,} tasks")
