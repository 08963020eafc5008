"""A pool as far as configuration tells it: each value with its origin, or why it is unknown."""

import math
from dataclasses import dataclass, field
from typing import Generic, Literal, TypeVar

UNBOUNDED = math.inf
JAVA_INT_MAX = 2**31 - 1
DEFAULT = "default"
ASSUMED = "assumed"
NOT_SET = "not set"

Level = Literal["error", "unknown", "warning", "note"]
T = TypeVar("T", covariant=True)


@dataclass(frozen=True)
class Finding:
    """An `error` would stop the application. `unknown` is what we cannot tell or model."""

    level: Level
    message: str

    @property
    def blocks(self) -> bool:
        return self.level in ("error", "unknown")

    def __str__(self) -> str:
        return f"{self.level}: {self.message}"


@dataclass(frozen=True)
class Setting(Generic[T]):
    value: T | None
    origin: str  # A file and line, an environment variable, or DEFAULT.
    problem: Finding | None = None  # Why the value is None.


@dataclass(frozen=True)
class Admission:
    """A server's limits on connections, which stand in front of its pool."""

    max_connections: Setting[float]
    accept_count: Setting[float]

    def narrow(self, core: float, most: float, queue: float) -> tuple[float, float, float]:
        """The sizes of a pool that admits as much, if each connection carries one request."""
        connections, backlog = self.max_connections.value, self.accept_count.value
        assert connections is not None and backlog is not None
        if connections == UNBOUNDED:
            return core, most, queue
        running = min(most, connections)
        if running + queue >= connections:  # Else the executor rejects before the limit is met.
            queue = connections + backlog - running
        return min(core, running), running, queue


@dataclass
class Pool:
    prefix: str  # As the file spells it.
    kind: str
    core: Setting[float]
    max: Setting[float]
    queue: Setting[float]
    keep_alive_s: Setting[float]
    policy: Setting[str]
    core_timeout: Setting[bool]
    prestart: Setting[bool]
    name: str | None = None
    growth: Literal["queue-first", "threads-first"] = "queue-first"
    scheduled: bool = False
    virtual: bool = False  # Virtual threads take its place.
    is_mentioned: bool = True  # Boot has its own pools even where no key names them.
    findings: list[Finding] = field(default_factory=list)
    keys: dict[str, str] = field(default_factory=dict)  # By role: those the application reads.
    keep_alive_unit: str | None = None  # Where its key takes a plain number, not a duration.
    admission: Admission | None = None

    @property
    def settings(self) -> dict[str, Setting[float | str | bool]]:
        return {
            "core": self.core,
            "max": self.max,
            "queue": self.queue,
            "keep_alive_s": self.keep_alive_s,
            "policy": self.policy,
            "core_timeout": self.core_timeout,
            "prestart": self.prestart,
            **(vars(self.admission) if self.admission else {}),
        }

    @property
    def sizes(self) -> str:
        """CORE/MAX/QUEUE, with a question mark for what is unknown."""
        return "/".join(size_text(size.value) for size in (self.core, self.max, self.queue))

    @property
    def played(self) -> str | None:
        """The pool in our notation, with the limits in front of it. None if a size is unknown."""
        if self.virtual:
            return "virtual"
        core, most, queue = self.core.value, self.max.value, self.queue.value
        limits = vars(self.admission).values() if self.admission else ()
        if core is None or most is None or queue is None or any(x.value is None for x in limits):
            return None
        if self.scheduled:
            return f"scheduled/{size_text(core)}"
        sizes = self.admission.narrow(core, most, queue) if self.admission else (core, most, queue)
        return "/".join(map(size_text, sizes))

    @property
    def place(self) -> str:
        """Where its first setting stands."""
        given = (each.origin for each in self.settings.values())
        return next((each for each in given if each not in (DEFAULT, ASSUMED, NOT_SET)), DEFAULT)

    @property
    def title(self) -> str:
        return f"{self.prefix} ({self.name})" if self.name else self.prefix or "."


def size_text(size: float | None) -> str:
    if size is None:
        return "?"
    return "unbounded" if size >= JAVA_INT_MAX else str(int(size))
