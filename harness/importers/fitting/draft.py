"""A profile in the making."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.importers.fitting.stages import Stage
from harness.importers.samples import Floats

# As in a profile, but each duration is a sorted sample of seconds.
Step = dict[str, Any]


@dataclass(frozen=True)
class Bound:
    """A pool or a resource that takes its numbers from a Spring configuration."""

    file: Path
    prefix: str
    profiles: str | None


@dataclass
class Kind:
    name: str
    steps: list[Step]
    share: float = 1.0
    stages: list[Stage] = field(default_factory=list)  # Arrivals of its own, in place of a share.
    pool: str | None = None
    calm_s: Floats | None = None  # Its times with no queueing, if it has an SLO of its own.


@dataclass
class Draft:
    calm_s: Floats  # A sorted sample of the time that a request takes when nothing queues.
    kinds: list[Kind] = field(default_factory=list)  # None for a replay.
    stages: list[Stage] = field(default_factory=list)
    pools: dict[str, Any] = field(default_factory=dict)
    resources: dict[str, Any] = field(default_factory=dict)
    replicas: int = 1
    cpus: float | None = None
    saturated: bool = False
    closed_loop: bool = False
    holds_queueing: bool = False  # The task times do.
    slowest_success_s: float = math.inf  # Time-outs are in the task times, but set no SLO.
    notes: list[str] = field(default_factory=list)
