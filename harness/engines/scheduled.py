"""The engines that take real time: each plays a `Schedule`, and records every job."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from harness.engines.base import Engine, Refusal, Watch
from harness.engines.cores import cores_refusal
from harness.engines.fold.run import fold
from harness.engines.records import Records
from harness.engines.tasks import Totals
from harness.spec.setup import Setup
from harness.workload.build import build_schedule, oversize
from harness.workload.schedule import Schedule
from harness.workload.script import Script


@dataclass(frozen=True)
class ScheduledEngine(Engine):
    own_times: ClassVar[bool] = True  # Its tasks take as long as the profile's steps say.

    @abstractmethod
    def record(self, setup: Setup, schedule: Schedule, watch: Watch) -> Records:
        """Plays a schedule, or raises RunError."""

    def refusal(self, setup: Setup, script: Script) -> Refusal | None:
        if self.own_times and script.profile.uses_cpu and (refusal := cores_refusal(setup)):
            return refusal
        problem = oversize(script, setup, own_times=self.own_times)
        if problem is None:
            return None
        return Refusal(problem, "sim" if self.own_times else None, "Shorten the stages.")

    def play(self, setup: Setup, script: Script, watch: Watch) -> Totals:
        schedule = build_schedule(script, setup, own_times=self.own_times)
        return fold(setup, script, schedule, self.record(setup, schedule, watch), watch)
