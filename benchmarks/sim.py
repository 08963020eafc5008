"""The whole `sweep` command on the simulator, beside the same model in SimPy."""

import csv
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.figure import Figure
from benchmarks.simpy_model import PlainModel, ServiceModel
from benchmarks.timing import time_command
from harness.engines.base import Watch
from harness.engines.codes import Outcome
from harness.engines.sim.engine import SimEngine
from harness.engines.tasks import Tasks
from harness.machine import machine_cpus
from harness.spec.pool import parse_pool
from harness.spec.profile_file import load_profile
from harness.spec.setup import Setup
from harness.workload.build import build_schedule
from harness.workload.schedule import Floats
from harness.workload.script import Script, write_script

CALL = {"wait": {"median": "80ms", "p99": "400ms"}}
PLAIN = {
    "arrivals": [{"rate": "200/s", "for": "500s"}],
    "steps": [CALL],
    "slo": {"p99": "800ms", "loss": "0.1%"},
}
FEATURES = PLAIN | {
    "steps": [
        {"wait": {"median": "60ms", "p99": "300ms"}},
        {"cpu": {"exponential": "5ms"}},
        {"wait": {"exponential": "20ms"}, "uses": "db"},
    ],
    "resources": {"db": {"size": 6, "timeout": "250ms"}},
    "cpus": 2,
    "fail": "1%",
    "client": {"timeout": "1s", "retries": 1, "backoff": {"exponential": "100ms"}},
    "outage": {"at": "250s", "for": "2s"},
}
SERVICE = PLAIN | {
    "arrivals": [{"rate": "65/s", "for": "500s"}],
    "pools": {"web": "tomcat", "calls": "10/50/200", "mail": "10/10/100"},
    "resources": {"db": {"size": 10, "timeout": "30s"}},
    "cpus": 2,
    "steps": [
        {"cpu": "2ms"},
        {"wait": {"median": "15ms", "p99": "60ms"}, "uses": "db"},
        {"spawn": {"pool": "calls", "count": 3, "steps": [CALL]}},
        {"spawn": {"pool": "mail", "join": False, "steps": [CALL]}},
    ],
}
QUEUES = "0,1,2,5,10,20,50,100,200,500"
PLAYS = 20


@dataclass(frozen=True)
class Workload:
    name: str
    profile: dict[str, Any]
    model: type[PlainModel]
    times_simpy: float
    cores: str = "2..20:2"
    maxes: str = "20..60:10"
    # SimPy would need an hour for a whole grid, so it plays these corners of it.
    sampled: tuple[str, ...] = ("2/20/0", "10/60/200", "20/40/10")
    varied: str = "pool"
    with_long_runs: bool = False


WORKLOADS = (
    Workload("200/s", PLAIN, PlainModel, 300, with_long_runs=True),
    Workload(
        "400/s",
        PLAIN | {"arrivals": [{"rate": "400/s", "for": "300s"}]},
        PlainModel,
        300,
        "4..40:4",
        "40..120:20",
        ("4/40/0", "20/120/200", "40/80/10"),
        with_long_runs=True,
    ),
    Workload("three pools", SERVICE, ServiceModel, 200, varied="calls"),
    Workload("retries and an outage", FEATURES, ServiceModel, 30, "2,10,20"),
)


def sampled_runs(workload: Workload) -> Iterator[tuple[Setup, Script]]:
    profile = load_profile(workload.profile)
    script = write_script(profile, seed=1)
    for pool in workload.sampled:
        yield profile.setup({workload.varied: parse_pool(pool)}), script


def our_latency_s(setup: Setup, script: Script) -> Floats:
    """Of each task that arrived, or NaN if it was lost."""
    pieces = []

    def keep(tasks: Tasks) -> None:
        latency_s = np.where(tasks.outcome == Outcome.COMPLETED, tasks.latency_ms / 1000, np.nan)
        pieces.append(latency_s[tasks.kind == 0])

    SimEngine().play(setup, script, Watch(on_tasks=keep))
    return np.concatenate(pieces)


def time_sweep(workload: Workload, long_run: str) -> tuple[int, int, float]:
    """The runs and the tasks that the command judged, and its wall time in seconds."""
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out")
        words = ["sweep", "p.yaml", "--engine", "sim", "--repeats", 5, "--no-fixes", "--out", out]
        words += ["--core", workload.cores, "--max", workload.maxes, "--queue", QUEUES]
        words += ["--vary", workload.varied] if "pools" in workload.profile else []
        took_s = time_command(*words, profile=workload.profile | {"long_run": long_run}).seconds
        with (out / "runs.csv").open(encoding="utf-8", newline="") as runs:
            offered = [int(row["offered"]) for row in csv.DictReader(runs)]
    return len(offered), sum(offered), took_s


def compare(workload: Workload) -> Iterator[Figure]:
    sampled, simpy_s, play_s, loss_gap, p99_gap = 0, 0.0, 0.0, 0.0, 0.0
    for setup, script in sampled_runs(workload):
        schedule, ours = build_schedule(script, setup), our_latency_s(setup, script)
        began = time.perf_counter()
        theirs = workload.model(setup, schedule).play()
        simpy_s += time.perf_counter() - began
        began = time.perf_counter()
        for _ in range(PLAYS):
            SimEngine().play(setup, script, Watch())
        play_s += (time.perf_counter() - began) / PLAYS
        sampled += schedule.tasks
        loss_gap = max(loss_gap, abs(np.isnan(ours).mean() - np.isnan(theirs).mean()))
        p99_gap = max(p99_gap, abs(np.nanpercentile(ours, 99) / np.nanpercentile(theirs, 99) - 1))
    simpy_per_s, name = sampled / simpy_s, workload.name
    runs, tasks, sweep_s = time_sweep(workload, "0s")
    yield Figure(
        f"sim sweep against SimPy, {name}",
        tasks / sweep_s / simpy_per_s,
        "×",
        at_least=workload.times_simpy,
        detail=f"{runs:,} runs and {tasks:,} tasks in {sweep_s:.1f} s on {machine_cpus()} cores, "
        f"the whole command, shared runs included; SimPy {simpy_per_s:,.0f} tasks/s on one, "
        "the model alone",
    )
    if workload.with_long_runs:
        *_, long_s = time_sweep(workload, "1h")
        detail = f"{long_s:.1f} s against {sweep_s:.1f} s"
        yield Figure(f"with its long runs, {name}", long_s / sweep_s, "× as long", None, 2, detail)
    yield Figure(
        f"sim engine against SimPy, one core each, {name}",
        simpy_s / play_s,
        "×",
        detail=f"{sampled / play_s:,.0f} tasks/s against {simpy_per_s:,.0f}",
    )
    yield Figure(f"sim and SimPy differ in loss, {name}", 100 * loss_gap, "points", at_most=0.2)
    yield Figure(f"sim and SimPy differ in p99, {name}", 100 * p99_gap, "%", at_most=2)


def measure() -> Iterator[Figure]:
    time_command("check", "steady", "--engine", "sim")  # It compiles once for each installation.
    SimEngine().prepare()
    for workload in WORKLOADS:
        yield from compare(workload)
