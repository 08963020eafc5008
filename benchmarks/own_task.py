"""What the harness adds to each call of a user's own code: `--task` with a task that is empty."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.figure import Figure
from harness.engines.base import Watch
from harness.engines.jvm.jdk import find_jdk, run_tool
from harness.engines.own.engine import OwnCodeEngine
from harness.engines.own.java import JavaTaskEngine
from harness.engines.own.python import PythonTaskEngine, sent_function
from harness.spec.pool import parse_pool
from harness.spec.profile_file import load_profile
from harness.workload.script import write_script

EMPTY_CLASS = "public class Empty implements Runnable { public void run() {} }"
RATE_PER_S = 5_000


def measure() -> Iterator[Figure]:
    yield _overhead(PythonTaskEngine(**sent_function(lambda: None)))
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "Empty.java")).write_text(EMPTY_CLASS, encoding="utf-8")
        run_tool([find_jdk().javac, source])
        yield _overhead(JavaTaskEngine(task="Empty", classpath=folder))


def _overhead(engine: OwnCodeEngine) -> Figure:
    arrivals = [{"rate": f"{RATE_PER_S}/s", "for": "2s", "pattern": "even"}]
    profile = load_profile({"arrivals": arrivals}, needs_steps=False)
    latencies_ms: list[float] = []
    watch = Watch(on_tasks=lambda tasks: latencies_ms.extend(tasks.latency_ms))
    engine.prepare()
    totals = engine.play(profile.setup(parse_pool("fixed/4")), write_script(profile, 1), watch)
    assert totals.task_times is not None
    return Figure(
        f"{engine.name} --task: latency of an empty task at {RATE_PER_S:,}/s",
        float(np.median(latencies_ms)) * 1000,
        "µs",
        at_most=50,
        detail="the median from due to ended, with the wake-ups of submitter and worker; "
        f"{totals.task_times.wall.at(50) * 1e6:.1f} µs of it holds the worker",
    )
