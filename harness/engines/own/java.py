"""A Java `Runnable` or `Callable` as the task."""

from dataclasses import dataclass
from typing import ClassVar

from harness.engines.base import Refusal
from harness.engines.driver import Launch
from harness.engines.jvm.engine import JvmEngine
from harness.engines.jvm.flags import launch_flags, run_flags
from harness.engines.jvm.jdk import without_inherited_options
from harness.engines.jvm.runtime import load_runtime
from harness.engines.own.engine import OwnCodeEngine
from harness.spec.setup import Setup
from harness.workload.schedule import Schedule
from harness.workload.script import Script


@dataclass(frozen=True)
class JavaTaskEngine(OwnCodeEngine, JvmEngine):
    classpath: str = "."

    frugal: ClassVar[bool] = False

    def prepare(self) -> dict[str, str]:
        facts = super().prepare()
        self.try_loading()
        return facts | {"task": self.task}

    def public_options(self) -> dict[str, str | None]:
        return super().public_options() | {"classpath": self.classpath}

    def refusal(self, setup: Setup, script: Script) -> Refusal | None:
        if script.profile.slo.memory is not None:
            problem = "it cannot weigh what your own code keeps on the heap, for `slo.memory`"
            return Refusal(problem, fix="Write `memory_limit`, which gives it a heap of that size.")
        return super().refusal(setup, script)

    def task_launch(self, setup: Setup, schedule: Schedule | None) -> Launch:
        runtime = load_runtime(self.options, frugal=False)
        flags = launch_flags(self.options, frugal=False)
        if schedule:
            flags = run_flags(
                self.options, setup.specs, schedule, self.caps, runtime.heap_bytes, frugal=False
            )
        command = runtime.command(flags, self.classpath)
        return Launch(command, without_inherited_options(), frames={"task": self.task})
