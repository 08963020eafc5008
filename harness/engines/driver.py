"""Plays a run in a driver process, as the python and jvm engines do.

The talk has six messages (see `wire`):

1. To the driver: `job_frames`, which are the schedule's fields, each pool's (with -1 for
   unbounded), and the caps.
2. From it, empty: start-up is over, but for any prestarted threads.
3. To it, empty: begin.
4. From it, empty: the clock starts.
5. From it, empty: the run has stopped.
6. From it: the arrays and numbers of `Records`, `Inside` and `Gauges`, under their own names.
   Gauges of pools go reading after reading. In place of `lag_s` comes `held_s` (see `lag`). A
   frame `extra_NAME` becomes the column NAME.
"""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np

from harness.engines.base import Caps, Watch
from harness.engines.codes import Stop
from harness.engines.cores import busy_s, least_used, pin
from harness.engines.lag import submit_lag
from harness.engines.process import Child
from harness.engines.records import Gauges, Inside, Records
from harness.engines.wire import Message
from harness.spec.pool import PoolSpec
from harness.workload.demand import SHORTEST_TURN_S
from harness.workload.schedule import Schedule

_GRACE_S = 30.0  # For start-up and for handing the records back, before a run counts as hung.
_BYTES_PER_JOB = 200
_BYTES_PER_OP = 40


@dataclass(frozen=True)
class Launch:
    command: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    cores: int | None = None  # How many to keep it to, unless `cpu` steps decide that.
    frames: Mapping[str, Any] = field(default_factory=dict)  # Further ones for its first message.
    start_up_s: float = 0.0  # Beyond the usual.


@dataclass(frozen=True)
class Driver:
    """A driver whose start-up is over."""

    child: Child
    ready: Message  # The message that said so.
    cores: list[int]

    def begin(self, watch: Watch) -> None:
        watch.await_turn()
        self.child.send(())
        self.child.receive()
        watch.on_ready()

    def results(self) -> tuple[Message, float]:
        """The last message, and the share of its cores that others used until the run stopped."""
        child = self.child
        began_s, foreign_s = time.monotonic(), sum(busy_s(self.cores)) - child.cpu_s()
        child.receive()
        foreign_s = sum(worked_s := busy_s(self.cores)) - child.cpu_s() - foreign_s
        offered_s = max(time.monotonic() - began_s, 1.0) * len(worked_s)
        return child.receive(), min(max(foreign_s / offered_s, 0.0), 1.0)


def play_in_driver(
    launch: Launch, pools: Sequence[PoolSpec], schedule: Schedule, caps: Caps, watch: Watch
) -> Records:
    with start_driver(launch, pools, schedule, caps, watch) as driver:
        driver.begin(watch)
        results, foreign_cpu_share = driver.results()
    return to_records(results, schedule, foreign_cpu_share)


@contextmanager
def start_driver(
    launch: Launch, pools: Sequence[PoolSpec], schedule: Schedule, caps: Caps, watch: Watch
) -> Iterator[Driver]:
    # The driver keeps to the caps itself and reports a finding. These limits are the backstop.
    ceiling_bytes, _ = caps.memory_ceiling(schedule.memory_limit_bytes)
    own_bytes = 2**30 + schedule.jobs * _BYTES_PER_JOB + len(schedule.op_code) * _BYTES_PER_OP
    with (
        least_used(schedule.cpus if schedule.pin_cpus else launch.cores) as cores,
        Child(
            launch.command,
            watch,
            time_limit_s=schedule.stop_s + _GRACE_S + launch.start_up_s + schedule.jobs * 1e-5,
            memory_limit_bytes=2 * ceiling_bytes + own_bytes,
            env=launch.env,
        ) as child,
    ):
        pin(child.process, cores)
        child.send([*job_frames(pools, schedule, caps), *launch.frames.items()])
        ready = child.receive()
        pin(child.process, cores)  # Again, for a thread that was being started the first time.
        yield Driver(child, ready, cores)


def job_frames(
    pools: Sequence[PoolSpec], schedule: Schedule, caps: Caps
) -> Iterator[tuple[str, Any]]:
    for each in fields(schedule):
        if each.name not in ("labels", "memory_limit_bytes"):
            yield each.name, getattr(schedule, each.name)
    yield "shortest_turn_s", SHORTEST_TURN_S
    yield "pools", len(pools)
    for index, pool in enumerate(pools):
        more = {"preset": pool.preset or "", "grows_when_full": pool.grows_when_full}
        for name, value in (asdict(pool) | more).items():
            yield f"pool{index}_{name}", -1 if value is None else value
    yield "thread_cap", caps.threads
    ceiling = caps.memory_ceiling(schedule.memory_limit_bytes)
    yield from zip(("ceiling_bytes", "ceiling_stop"), ceiling, strict=True)


def to_records(message: Message, schedule: Schedule, foreign_cpu_share: float = 0.0) -> Records:
    arrays = {name: np.asarray(items) for name, items in message.items()}
    attempts = slice(schedule.tasks * schedule.attempts)  # Subtasks are not the submitter's work.
    lag_s = np.zeros(schedule.jobs, np.float32)
    lag_s[attempts] = submit_lag(
        *(arrays[name][attempts] for name in ("due_s", "submitted_s", "held_s"))
    )
    time_s = arrays["time_s"]
    threads, active, queued = (
        arrays[name].reshape(len(time_s), -1).T for name in ("threads", "active", "queued")
    )
    return Records(
        due_s=arrays["due_s"],
        submitted_s=arrays["submitted_s"],
        started_s=arrays["started_s"],
        ended_s=arrays["ended_s"],
        outcome=arrays["outcome"],
        rejected=arrays["rejected"].view(np.bool_),
        lag_s=lag_s,
        stop=Stop(int(arrays["stop"][0])),
        stopped_s=float(arrays["stopped_s"][0]),
        inside=Inside(
            op_ended_s=arrays["op_ended_s"],
            freed_s=arrays["ended_s"],
            gauges=Gauges(time_s, threads, active, queued, arrays["memory_bytes"]),
            peak_threads=arrays["peak_threads"],
            peak_queue=arrays["peak_queue"],
            peak_memory_bytes=float(arrays["peak_memory_bytes"][0]),
            grew_s=float(arrays["grew_s"][0]),
            foreign_cpu_share=foreign_cpu_share,
        ),
        extras={
            name.removeprefix("extra_"): float(items[0])
            for name, items in arrays.items()
            if name.startswith("extra_")
        },
    )
