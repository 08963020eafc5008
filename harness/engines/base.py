"""The one interface that every engine fits."""

import importlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

from harness.engines.codes import Stop
from harness.engines.tasks import Tasks, Totals
from harness.errors import InputError, quote
from harness.spec.setup import Setup
from harness.workload.script import Script

ENGINES = {
    "python": "harness.engines.python.engine:PythonEngine",
    "jvm": "harness.engines.jvm.engine:JvmEngine",
    "sim": "harness.engines.sim.engine:SimEngine",
    "http": "harness.engines.http.engine:HttpEngine",
}


@dataclass(frozen=True)
class Caps:
    """What one run may take of the machine. A pool that wants more ends as a finding."""

    threads: int = 2_000  # Over all its pools.
    memory_bytes: int = 2 * 2**30

    def memory_ceiling(self, limit_bytes: int | None) -> tuple[int, Stop]:
        """The growth at which a run stops, and why. A profile's own limit comes before our cap."""
        if limit_bytes:
            return limit_bytes, Stop.OUT_OF_MEMORY
        return self.memory_bytes, Stop.MEMORY_CAP


@dataclass(frozen=True)
class Refusal:
    """Something that an engine cannot honour. Whoever shows it adds how to choose another."""

    problem: str  # A clause, such as "it has no array queue".
    engine: str | None = None  # One that can.
    fix: str = ""  # A sentence, if something other than another engine would do.


@dataclass(frozen=True)
class Watch:
    """The runner's line to a run in progress."""

    cancelled: threading.Event = field(default_factory=threading.Event)
    # Called when start-up is over. The runner starts few runs at a time, since a start-up takes
    # the CPU from runs that are measuring.
    on_ready: Callable[[], None] = lambda: None
    # Called before that, by an engine that can hold its clock back. It returns when that may start.
    await_turn: Callable[[], None] = lambda: None
    # Takes each piece of settled tasks. An exception that it raises ends the run.
    on_tasks: Callable[[Tasks], None] = lambda tasks: None
    on_log: Callable[[str], None] = lambda text: None  # Takes a service's output, at its end.
    detail: bool = False  # Also record where each task's time went.


@dataclass(frozen=True)
class Engine(ABC):
    """An engine holds only its settings, so that it can be sent to another machine."""

    caps: Caps = Caps()

    name: ClassVar[str]
    real: ClassVar[bool] = True  # It takes real time, in a process of its own.
    sees_background: ClassVar[bool] = True  # If not, only the long run judges such work.
    # Rough costs, from which the runner guesses how many runs fit side by side.
    cpu_per_job_s: ClassVar[float] = 0.0
    idle_cores: ClassVar[float] = 0.0
    process_bytes: ClassVar[int] = 0

    @abstractmethod
    def prepare(self) -> dict[str, str]:
        """Finds or compiles what it needs, before any load. Returns facts for the manifest."""

    def public_options(self) -> dict[str, str | None]:
        """What a result may store in place of those options that can hold secrets."""
        return {}

    @abstractmethod
    def refusal(self, setup: Setup, script: Script) -> Refusal | None:
        """What it cannot set or play here. What it cannot see, it leaves out of its `Totals`."""

    @abstractmethod
    def play(self, setup: Setup, script: Script, watch: Watch) -> Totals:
        """Plays one run, or raises RunError. Several threads call this at once."""


def engine_class(name: str) -> type[Engine]:
    if name not in ENGINES:
        raise InputError(f"there is no engine {quote(name)}. Use one of {', '.join(ENGINES)}.")
    module, _, attribute = ENGINES[name].partition(":")
    found: type[Engine] = getattr(importlib.import_module(module), attribute)
    return found
