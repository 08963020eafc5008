"""The python engine, as the runner sees it."""

import platform
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import psutil

from harness.engines.base import Refusal, Watch
from harness.engines.driver import Launch, play_in_driver
from harness.engines.process import IMPORT_ROOT
from harness.engines.records import Records
from harness.engines.scheduled import ScheduledEngine
from harness.spec.setup import Setup
from harness.workload.schedule import Schedule
from harness.workload.script import Script

_START = "import sys; sys.path += sys.argv[1:]; import harness.engines.python.main as m; m.main()"
_BUSY_JOBS_PER_S = 5_000


def with_gil() -> list[str]:
    """Python's options. The pool and the driver count without locks, which needs the GIL."""
    return ["-X", "gil=1"] if sysconfig.get_config_var("Py_GIL_DISABLED") else []


def driver_command() -> list[str]:
    """Isolated, so that nothing in the working directory or PYTHONPATH can shadow our code."""
    # On Windows a virtual environment's python is only a launcher, and we watch the real process.
    python = getattr(sys, "_base_executable", sys.executable)
    folders = [IMPORT_ROOT, str(Path(psutil.__file__).parents[1])]
    return [python, "-I", "-S", *with_gil(), "-c", _START, *folders]


def _one_core_if_busy(schedule: Schedule) -> int | None:
    """Without CPU steps the GIL allows one core's work anyway, and passing it between cores is
    what makes a busy run lag. Other runs are left free to move to whichever core is idle."""
    return 1 if schedule.jobs >= _BUSY_JOBS_PER_S * max(schedule.duration_s, 1.0) else None


@dataclass(frozen=True)
class PythonEngine(ScheduledEngine):
    name: ClassVar[str] = "python"
    cpu_per_job_s: ClassVar[float] = 70e-6
    idle_cores: ClassVar[float] = 0.003
    process_bytes: ClassVar[int] = 16 * 2**20

    def prepare(self) -> dict[str, str]:
        return {"runtime": f"{platform.python_implementation()} {platform.python_version()}"}

    def refusal(self, setup: Setup, script: Script) -> Refusal | None:
        for pool in setup.specs:
            if pool.executor not in ("thread-pool", "per-task"):
                return Refusal(f"it has no {pool.executor} executor to play {pool.label}", "jvm")
            if pool.queue_kind == "array":
                return Refusal("it has no array queue", "jvm")
        return super().refusal(setup, script)

    def record(self, setup: Setup, schedule: Schedule, watch: Watch) -> Records:
        launch = Launch(driver_command(), cores=_one_core_if_busy(schedule))
        return play_in_driver(launch, setup.specs, schedule, self.caps, watch)
