"""The engine behind `load`: it plays the arrivals against a service that someone else runs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from harness.engines.base import Refusal, Watch
from harness.engines.codes import Outcome
from harness.engines.http.fleet import Fleet, Target, locust_facts
from harness.engines.http.plans import sharing_refusal
from harness.engines.http.samples import Samples
from harness.engines.records import Records
from harness.engines.scheduled import ScheduledEngine
from harness.errors import RunError
from harness.spec.profile import Profile
from harness.spec.setup import Setup
from harness.workload.schedule import Schedule
from harness.workload.script import Script


@dataclass(frozen=True, kw_only=True)
class ExternalEngine(ScheduledEngine):
    """Its fleet plays one run at a time, and has to be open."""

    target: Target
    fleet: Fleet = field(repr=False)

    name: ClassVar[str] = "http"
    own_times: ClassVar[bool] = False
    sees_memory: ClassVar[bool] = False

    def prepare(self) -> dict[str, str]:
        return locust_facts()

    def refusal(self, setup: Setup, script: Script) -> Refusal | None:
        profile = script.profile
        if keys := [*timed_events(profile), *_unseen_limits(profile, self.sees_memory)]:
            problem = f"a client can neither cause nor see {', '.join(keys)}"
            return Refusal(problem, fix="Leave that out of the profile, or use `check`.")
        return sharing_refusal(profile, self.fleet.layout.shares) or super().refusal(setup, script)

    def record(self, setup: Setup, schedule: Schedule, watch: Watch) -> Records:
        fleet = self.fleet
        if not fleet.arm(self.target, schedule, watch):
            problem = f"{self.target.origin.authority} is not taking connections."
            if not fleet.has_connected:
                raise RunError(problem)
            fleet.notify(problem)  # An earlier run brought it down, and that counts against it.
        watch.on_ready()
        samples = fleet.collect(fleet.go(), schedule, watch)
        if others := _other_statuses(samples):
            fleet.notify(f"Counted as failed, being neither 2xx nor --rejected: {others}.")
        return client_records(schedule, samples)


def timed_events(profile: Profile) -> Iterator[str]:
    """The keys that make something happen to the service at a given time."""
    yield from (f"`{key}`" for key in ("outage", "shutdown") if getattr(profile, key))
    if any(stage.slower != 1 for stage in profile.stages):
        yield "`slower`"


def _unseen_limits(profile: Profile, sees_memory: bool) -> Iterator[str]:
    slo = profile.slo
    limits = {
        "memory_limit": profile.memory_limit,
        "slo.memory": None if sees_memory else slo.memory,
        "slo.caller_ran": slo.caller_ran or None,
        "slo.caller_blocked": slo.caller_blocked,
        **{f"{name}.slo": spawn.slo for name, spawn in profile.background.items()},
    }
    return (f"`{key}`" for key, limit in limits.items() if limit is not None)


def _other_statuses(samples: Samples) -> str:
    failed = samples.status[samples.outcome == Outcome.FAILED]
    statuses, counts = np.unique(failed[failed > 0], return_counts=True)
    return ", ".join(f"{count:,} × {each}" for each, count in zip(statuses, counts, strict=True))


def client_records(schedule: Schedule, samples: Samples) -> Records:
    return Records(
        due_s=samples.due_s,
        submitted_s=samples.submitted_s,
        started_s=np.full(schedule.jobs, math.nan),
        ended_s=samples.ended_s,
        outcome=samples.outcome,
        rejected=samples.outcome == Outcome.ABORTED,
        lag_s=samples.lag_s,
        stop=samples.stop,
        stopped_s=samples.stopped_s,
        inside=None,
        extras=samples.counts(),
    )
