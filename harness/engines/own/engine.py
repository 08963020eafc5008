"""What playing a user's own code means, in either language.

The driver's first message also has the frames that name the `task`. If that cannot be loaded, it
answers with an `error`. Its last message also has `task_cpu_s` for each job, `alone_s` for the
calls of its warm-up, and the `first_trace`.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from harness.engines.base import Refusal, Watch
from harness.engines.codes import Outcome
from harness.engines.cores import cores_refusal
from harness.engines.driver import Launch, start_driver, to_records
from harness.engines.fold.jobs import Flags
from harness.engines.fold.run import fold
from harness.engines.own.timing import Spread, TaskTimes, find_limit
from harness.engines.process import Child
from harness.engines.records import Records
from harness.engines.scheduled import ScheduledEngine
from harness.engines.tasks import Totals
from harness.engines.wire import Message
from harness.errors import InputError, RunError
from harness.machine import machine_cpus
from harness.spec.setup import Setup
from harness.workload.build import build_schedule
from harness.workload.draws import Floats
from harness.workload.schedule import Schedule
from harness.workload.script import Script

LOADING_S = 120.0  # For the user's imports, and the calls that warm them up.
_BUSY = 0.2  # Calls that burn this share of a stretch of time may be what delayed a submission.


@dataclass(frozen=True)
class OwnCodeEngine(ScheduledEngine):
    task: str = ""  # As the user named it.

    own_times: ClassVar[bool] = False

    @abstractmethod
    def task_launch(self, setup: Setup, schedule: Schedule | None) -> Launch:
        """With no schedule, the driver only has to load the task."""

    def public_options(self) -> dict[str, str | None]:
        return {"task": self.task}  # The API may have been given the function itself.

    def usable_cores(self, cores: int, cpu_s: Floats, ended_s: Floats) -> int:
        """How many of these cores the calls can use together."""
        return cores

    def try_loading(self) -> None:
        launch = self.task_launch(Setup(()), None)
        limits = {"time_limit_s": LOADING_S, "memory_limit_bytes": float("inf")}
        try:
            with Child(launch.command, Watch(), env=launch.env, **limits) as child:
                child.send(launch.frames.items())
                problem = child.receive().get("error")
        except RunError as error:
            problem = f"it could not be loaded, since {error}"
        if problem:
            raise InputError(f"--task {self.task}: {problem}")

    def refusal(self, setup: Setup, script: Script) -> Refusal | None:
        profile = script.profile
        stated = {
            "`steps`": profile.steps,
            "`mix`": profile.mix,
            "`replay`": profile.replay,
            "several `pools`": len(setup.pools) > 1,
            "`resources`": profile.resources,
            "`fail`": profile.fail,
            "`outage`": profile.outage,
            "`slower`": any(stage.slower != 1 for stage in profile.stages),
        }
        if keys := [key for key, given in stated.items() if given]:
            problem = f"your own code decides what a task does, so it cannot play {', '.join(keys)}"
            return Refusal(problem, fix="Leave that out of the profile.")
        return (cores_refusal(setup) if setup.cpus else None) or super().refusal(setup, script)

    def play(self, setup: Setup, script: Script, watch: Watch) -> Totals:
        schedule = build_schedule(script, setup, own_times=False)
        schedule = replace(schedule, pin_cpus=setup.cpus is not None)
        message, records = self._call(setup, schedule, watch)
        started_s, cpu_s = records.started_s, np.asarray(message["task_cpu_s"], np.float64)
        wall_s = np.fmax(np.fmin(records.ended_s, records.stopped_s) - started_s, 0)
        ended = ~np.isnan(started_s + records.ended_s)
        # A call that never ended may have been burning all the while.
        cpu_s = np.where(ended, np.minimum(cpu_s, wall_s), wall_s)
        assert records.inside is not None
        records = replace(  # As if each job had one wait, of just the length that its call took.
            records,
            inside=replace(records.inside, op_ended_s=(wall_s + 0 * records.ended_s).astype("f")),
            lag_s=records.lag_s * ~_delayed_by_calls(records, cpu_s, wall_s),
        )
        totals = fold(setup, script, replace(schedule, op_s=wall_s), records, watch)
        if not ended.any():
            return totals
        started_s, wall_s, cpu_s = started_s[ended], wall_s[ended], cpu_s[ended]
        cores = self.usable_cores(int(setup.cpus or machine_cpus()), cpu_s, started_s + wall_s)
        alone_s = np.asarray(message["alone_s"])
        times = TaskTimes(
            calls=len(wall_s),
            failed=int(np.count_nonzero(records.outcome == Outcome.FAILED)),
            wall=Spread.of(wall_s),
            cpu=Spread.of(cpu_s),
            waiting=Spread.of(wall_s - cpu_s),
            cores=cores,
            limit=find_limit(started_s, started_s + wall_s, cpu_s, alone_s, cores),
            first_trace=message["first_trace"],
        )
        extras = totals.extras | {
            f"task_{name}_p{rank}_ms": spread.at(rank) * 1000
            for name, spread in (("wall", times.wall), ("cpu", times.cpu))
            for rank in (50, 99)
        }
        cpu_total_s = times.cpu.mean_s * totals.pools[0].started
        return replace(totals, cpu_s=cpu_total_s, extras=extras, task_times=times)

    def record(self, setup: Setup, schedule: Schedule, watch: Watch) -> Records:
        return self._call(setup, schedule, watch)[1]

    def _call(self, setup: Setup, schedule: Schedule, watch: Watch) -> tuple[Message, Records]:
        launch = replace(self.task_launch(setup, schedule), start_up_s=LOADING_S)
        try:
            with start_driver(launch, setup.specs, schedule, self.caps, watch) as driver:
                if problem := driver.ready.get("error"):
                    raise RunError(problem)
                driver.begin(watch)
                message, foreign_cpu_share = driver.results()
        except RunError as error:
            raise RunError(f"while it ran {self.task}, {error}") from None
        return message, to_records(message, schedule, foreign_cpu_share)


def _delayed_by_calls(records: Records, cpu_s: Floats, wall_s: Floats) -> Flags:
    """Per job. A submitter that waits for the GIL or a core would wait in the user's program too,
    so that is latency, and no lag of the harness."""
    ran = wall_s > 0
    began_s, burning = records.started_s[ran], cpu_s[ran] / wall_s[ran]
    times_s = np.concatenate([[0.0], began_s, began_s + wall_s[ran]])
    order = np.argsort(times_s, kind="stable")
    cores = np.cumsum(np.concatenate([[0.0], burning, -burning])[order])
    times_s = times_s[order]
    burnt_s = np.concatenate([[0.0], np.cumsum(cores[:-1] * np.diff(times_s))])
    before_s, after_s = (
        np.interp(each, times_s, burnt_s) for each in (records.due_s, records.submitted_s)
    )
    delayed: Flags = after_s - before_s >= _BUSY * (records.submitted_s - records.due_s)
    return delayed
