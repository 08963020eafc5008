"""Plays a run in a driver process, as the python and jvm engines do.

The talk has four messages (see `wire`):

1. To the driver: the schedule's fields, the pool's (with -1 for unbounded), and the caps.
2. From it, empty: start-up is over, and the clock starts.
3. From it, empty: the run has stopped.
4. From it: the arrays and numbers of `Records` and its `Timeline`, under their own names. In place
   of `lag_s` comes `held_s` (see `lag`). A frame `extra_NAME` becomes the column NAME.
"""

import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, fields
from typing import Any

import numpy as np
import psutil

from harness.engines.base import Caps, Watch
from harness.engines.codes import Stop
from harness.engines.lag import submit_lag
from harness.engines.process import Child
from harness.engines.records import Records, Timeline
from harness.engines.wire import Message
from harness.spec.pool import PoolSpec
from harness.spec.profile import Profile
from harness.machine import machine_cpus
from harness.workload.schedule import Schedule

_GRACE_S = 30.0  # For start-up and for handing the records back, before a run counts as hung.
_BYTES_PER_JOB = 200


def cpus_refusal(profile: Profile | None) -> str | None:
    """Why this machine cannot stand in for the profile's `cpus`, if it cannot."""
    if profile is None or profile.cpus is None or not profile.uses_cpu:
        return None
    cores = machine_cpus()
    if profile.cpus == cores or (profile.cpus < cores and hasattr(psutil.Process, "cpu_affinity")):
        return None
    return f"it cannot play `cpus: {profile.cpus}` on this machine of {cores}. Use --engine sim."


def play_in_driver(
    command: Sequence[str],
    pool: PoolSpec,
    schedule: Schedule,
    caps: Caps,
    watch: Watch,
    env: Mapping[str, str] | None = None,
    cores: list[int] | None = None,
) -> Records:
    """`cores` are the ones to keep the driver to, unless the profile's `cpus` decides that."""
    with start_driver(command, pool, schedule, caps, watch, env, cores) as (child, _):
        watch.on_ready()
        results, foreign_cpu_share = await_results(child)
    return to_records(results, schedule, foreign_cpu_share)


@contextmanager
def start_driver(
    command: Sequence[str],
    pool: PoolSpec,
    schedule: Schedule,
    caps: Caps,
    watch: Watch,
    env: Mapping[str, str] | None = None,
    cores: list[int] | None = None,
) -> Iterator[tuple[Child, Message]]:
    """Gives the driver once its start-up is over, with the message that said so."""
    # The driver keeps to the caps itself and reports a finding. These limits are the backstop.
    most_bytes = max(caps.memory_bytes, schedule.memory_limit_bytes)
    with Child(
        command,
        watch,
        time_limit_s=schedule.stop_s + _GRACE_S + schedule.jobs * 1e-5,
        memory_limit_bytes=2 * most_bytes + 2**30 + schedule.jobs * _BYTES_PER_JOB,
        env=env,
    ) as child:
        if schedule.pin_cpus and schedule.cpus < machine_cpus():
            cores = psutil.Process().cpu_affinity()[: schedule.cpus]
        _pin(child.process, cores)
        child.send(job_frames(pool, schedule, caps))
        ready = child.receive()
        _pin(child.process, cores)  # Again, for a thread that was being started the first time.
        yield child, ready


def await_results(child: Child) -> tuple[Message, float]:
    """The last message, and the share of the machine that others used until the run stopped."""
    began_s, foreign_s = time.monotonic(), _busy_s() - child.cpu_s()
    child.receive()
    foreign_s = _busy_s() - child.cpu_s() - foreign_s
    machine_s = max(time.monotonic() - began_s, 1.0) * (psutil.cpu_count() or 1)
    return child.receive(), min(max(foreign_s / machine_s, 0.0), 1.0)


def _pin(process: psutil.Process, cores: list[int] | None) -> None:
    if not cores:
        return
    with suppress(psutil.NoSuchProcess):  # The next message will tell why it went.
        process.cpu_affinity(cores)
        if sys.platform == "linux":  # There that moves only the first thread.
            for thread in process.threads():
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(thread.id, cores)


def _busy_s() -> float:
    times = psutil.cpu_times()
    return float(sum(getattr(times, kind, 0.0) for kind in ("user", "nice", "system", "steal")))


def job_frames(pool: PoolSpec, schedule: Schedule, caps: Caps) -> Iterator[tuple[str, Any]]:
    for each in fields(schedule):
        if each.name not in ("stages", "kind_of", "closing"):
            yield each.name, getattr(schedule, each.name)
    yield "sample_s", schedule.sample_s
    for name, value in (asdict(pool) | {"preset": pool.preset or ""}).items():
        yield name, -1 if value is None else value
    yield "thread_cap", caps.threads
    yield "memory_cap_bytes", max(caps.memory_bytes, schedule.memory_limit_bytes)


def to_records(message: Message, schedule: Schedule, foreign_cpu_share: float = 0.0) -> Records:
    arrays = {name: np.asarray(items) for name, items in message.items()}
    attempts = slice(schedule.tasks * schedule.attempts)  # Subtasks are not the submitter's work.
    lag_s = np.zeros(schedule.jobs, np.float32)
    lag_s[attempts] = submit_lag(
        *(arrays[name][attempts] for name in ("due_s", "submitted_s", "held_s"))
    )
    return Records(
        due_s=arrays["due_s"],
        submitted_s=arrays["submitted_s"],
        started_s=arrays["started_s"],
        ended_s=arrays["ended_s"],
        outcome=arrays["outcome"],
        rejected=arrays["rejected"].view(np.bool_),
        timeline=Timeline(*(arrays[each.name] for each in fields(Timeline))),
        stop=Stop(int(arrays["stop"][0])),
        stopped_s=float(arrays["stopped_s"][0]),
        peak_threads=int(arrays["peak_threads"][0]),
        peak_queue=int(arrays["peak_queue"][0]),
        peak_memory_bytes=float(arrays["peak_memory_bytes"][0]),
        resource_wait_s=arrays["resource_wait_s"],
        blocked=arrays["blocked"],
        lag_s=lag_s,
        overrun_s=arrays["overrun_s"],
        foreign_cpu_share=foreign_cpu_share,
        extras={
            name.removeprefix("extra_"): float(items[0])
            for name, items in arrays.items()
            if name.startswith("extra_")
        },
    )
