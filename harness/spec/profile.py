"""A profile: a workload, its SLO, and perhaps the pools to try."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr

from harness.spec.arrivals import Stage
from harness.spec.distributions import Time
from harness.spec.fields import (
    Cpus,
    Duration,
    Factor,
    Lowercase,
    Name,
    PositiveDuration,
    Section,
    Share,
    Size,
    whole,
)
from harness.spec.grid import Grid
from harness.spec.limits import MAX_CALLERS, MAX_KINDS, MAX_POOLS, MAX_RESOURCES, MAX_STAGES
from harness.spec.pool import PoolSpec
from harness.spec.service import (
    PoolEntry,
    PoolOptions,
    PoolValue,
    Replicas,
    ReplicasValue,
    ResourceValue,
)
from harness.spec.setup import ONLY_POOL, Setup
from harness.spec.slo import Clause, Slo, TaskSlo
from harness.spec.steps import Kind, Spawn, Step, walk


class Client(Section):
    """The caller gives up after a time-out; the pool still runs the task."""

    timeout: PositiveDuration
    retries: int = Field(default=0, ge=0, le=20)
    """Further attempts after a time-out, a rejection or a failure."""
    backoff: Time | None = None
    """The pause before a retry. A distribution gives jitter."""
    multiplier: Factor = 1.0
    """Each further pause is this many times as long."""


class Outage(Section):
    """No wait ends during it."""

    at: Duration
    length_s: PositiveDuration = Field(alias="for")


class Shutdown(Section):
    at: Duration
    mode: Annotated[Literal["graceful", "now"], Lowercase] = "graceful"
    wait: Duration = 0.0
    """How long a graceful shutdown lets accepted tasks run on."""


@dataclass(frozen=True, eq=False)
class Trace:
    """The rows of a replay file."""

    arrival_s: NDArray[np.float64]
    service_s: NDArray[np.float64]


@dataclass(frozen=True)
class Source:
    """Where a profile came from."""

    name: str = "profile"
    argument: str = "profile"  # As given on the command line.
    data: dict[str, Any] = field(default_factory=dict)  # As text, with its bindings resolved.
    folder: Path = Path()  # From which its own paths start.
    trace: Trace | None = None


_ONLY_KIND = Kind.model_construct(name="task", share=1.0, steps=[])


class Profile(Section):
    """A poolproof workload profile."""

    description: str = ""
    arrivals: list[Stage] = Field(default=[], max_length=MAX_STAGES)
    """Stages of arrivals, in order."""
    steps: list[Step] = []
    """What each task does, in order."""
    mix: list[Kind] = Field(default=[], max_length=MAX_KINDS)
    """Several kinds of task, in place of `steps`."""
    replay: str | None = None
    """A CSV file with columns arrival_s and service_s, in place of arrivals and steps."""
    resources: dict[Name, ResourceValue] = Field(default={}, max_length=MAX_RESOURCES)
    replicas: ReplicasValue = Replicas(count=1)
    cpus: Cpus | None = None
    """The cores that each replica's `cpu` steps share. Without it, the verdict is for one."""
    payload: Size = 0
    """Memory that each task holds from its submission to its end."""
    callers: Annotated[int, whole(1, MAX_CALLERS)] = 200
    """Submitting threads, which caller-runs can block."""
    fail: Share = 0.0
    """The share of tasks that throw at their end."""
    client: Client | None = None
    outage: Outage | None = None
    shutdown: Shutdown | None = None
    memory_limit: Annotated[Size, Field(gt=0)] | None = None
    """Growing past this much memory ends the run, and refutes the pool."""
    drain: Duration | None = None
    """The longest wait for tasks after the last arrival. The default settles the SLO."""
    long_run: Duration = 3600.0
    """How long the last load goes on in simulation before a pool is backed. 0s: not at all."""
    slo: Slo = Slo()
    pool: PoolValue | None = None
    """The decision under test."""
    pools: dict[Name, PoolValue] = Field(default={}, max_length=MAX_POOLS)
    """Several pools by name, in place of `pool`. Tasks arrive at the first."""
    pool_options: PoolOptions = PoolOptions()
    grid: Grid = Grid()

    _source: Source = PrivateAttr(default_factory=Source)

    @property
    def source(self) -> Source:
        return self._source

    def with_source(self, source: Source) -> "Profile":
        copy = self.model_copy()
        copy._source = source
        return copy

    @property
    def kinds(self) -> list[Kind]:
        """The mix, or the one kind of task that `steps` describes."""
        return self.mix or [_ONLY_KIND.model_copy(update={"steps": self.steps})]

    @property
    def streams(self) -> list[tuple[list[Stage], list[Kind]]]:
        """Each list of stages, with the kinds that it brings. They all play side by side."""
        shared = [kind for kind in self.kinds if not kind.arrivals]
        own = [(kind.arrivals, [kind]) for kind in self.kinds if kind.arrivals]
        return [(self.arrivals, shared), *own] if shared else own

    @property
    def stages(self) -> list[Stage]:
        return [stage for stages, _ in self.streams for stage in stages]

    def all_steps(self) -> Iterator[Step]:
        return (step for kind in self.kinds for _, step in walk(kind.steps))

    @property
    def background(self) -> dict[str, Spawn]:
        """The work that nobody waits for, by name."""
        spawns = (step.spawn for step in self.all_steps())
        return {spawn.title: spawn for spawn in spawns if spawn and not spawn.join}

    @property
    def has_times(self) -> bool:
        """Whether it says how long tasks take. It need not, if they are the user's own."""
        return self.replay is not None or any(kind.steps for kind in self.kinds)

    @property
    def uses_cpu(self) -> bool:
        return any(step.cpu for step in self.all_steps())

    @property
    def duration_s(self) -> float:
        """From the start to the end of the arrivals."""
        if trace := self.source.trace:
            return float(trace.arrival_s[-1] - trace.arrival_s[0])
        return max(sum(stage.length_s for stage in stages) for stages, _ in self.streams)

    @property
    def clauses(self) -> tuple[Clause, ...]:
        """Every limit, each with the tasks that it covers."""
        own = {kind.name: kind.slo.stated() for kind in self.mix if kind.slo}
        clauses = []
        for clause in self.slo.clauses:
            apart = {name for name in own if clause.column in [each.column for each in own[name]]}
            if not apart or clause.kind == "rate":
                clauses.append(clause)
            elif rest := tuple(kind.name for kind in self.mix if kind.name not in apart):
                clauses.append(replace(clause, of=rest))
        for name, spawn in self.background.items():
            own[name] = (spawn.slo or TaskSlo()).stated("loss")
        return (*clauses, *(replace(each, of=(name,)) for name in own for each in own[name]))

    @property
    def pool_entries(self) -> dict[str, PoolEntry]:
        """By name. Empty if the profile leaves the pool to the command."""
        return self.pools or ({ONLY_POOL: self.pool} if self.pool else {})

    @property
    def pool_names(self) -> list[str]:
        return list(self.pools) or [ONLY_POOL]

    def configured(self, name: str, pool: PoolSpec) -> PoolSpec:
        """With the profile's `pool_options`, and over those the options of that pool's entry."""
        entry = self.pool_entries.get(name)
        pool = self.pool_options.apply(pool)
        return entry.apply(pool) if entry and pool.executor == "thread-pool" else pool

    def setup(self, pools: Mapping[str, PoolSpec] | PoolSpec | None = None) -> Setup:
        """The service as written, with `pools` as they are in place of its own, or its first."""
        given = {self.pool_names[0]: pools} if isinstance(pools, PoolSpec) else dict(pools or {})
        written = {
            name: self.configured(name, entry.written)
            for name, entry in self.pool_entries.items()
            if name not in given
        }
        chosen = written | given
        return Setup(
            pools=tuple((name, chosen[name]) for name in self.pool_names if name in chosen),
            resources=tuple((name, each.size or 0) for name, each in self.resources.items()),
            replicas=self.replicas.count,
            cpus=self.cpus,
        )

    def serving(self, setup: Setup) -> int:
        """The replicas among which the traffic is shared."""
        return setup.replicas - self.replicas.down
