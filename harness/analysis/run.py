"""What is kept of one run once its tasks have been added up."""

from dataclasses import dataclass, field

from harness.analysis.blocks import Blocks
from harness.analysis.breakdown import Breakdown
from harness.analysis.findings import Finding
from harness.analysis.samples import Sample
from harness.analysis.series import Series
from harness.analysis.windows import Stretch, Window
from harness.engines.own.timing import TaskTimes
from harness.engines.tasks import Noise
from harness.spec.pool import PoolSpec
from harness.spec.setup import Setup

Metrics = dict[str, float]


@dataclass(frozen=True)
class Cell:
    """One setup at one load: a row of the summary."""

    setup: Setup
    load: float = 1.0

    @property
    def pool(self) -> PoolSpec | None:
        return self.setup.pool


@dataclass(frozen=True)
class Trend:
    """A backlog that rose all through a run's last load."""

    first_ms: float  # The mean latency in its first quarter, and in its last.
    last_ms: float
    end_s: float
    # From here on NaN if it cannot be seen: levels at the end, and how fast they were rising.
    queued: tuple[float, ...]  # For each pool.
    queued_per_s: tuple[float, ...]
    memory_bytes: float
    bytes_per_s: float


@dataclass(frozen=True, eq=False)
class Run:
    cell: Cell
    repeat: int
    seed: int
    engine: str
    machine: str
    error: str | None = None  # If set, nothing below was measured.
    metrics: Metrics = field(default_factory=dict)  # Columns of runs.csv.
    kinds: dict[str, Metrics] = field(default_factory=dict)  # Those of kinds.csv, and so on.
    pools: dict[str, Metrics] = field(default_factory=dict)
    resources: dict[str, Metrics] = field(default_factory=dict)
    samples: tuple[Sample, ...] = ()  # For each window, and each set of kinds that a clause covers.
    findings: tuple[Finding, ...] = ()
    noise: Noise = Noise()
    neighbours: int = 0  # The most other runs that played beside it.
    blocks: Blocks | None = None  # Of a continuation.
    trend: Trend | None = None
    log: str | None = None  # Of the user's service. A result folder keeps it in a file of its own.
    task_times: TaskTimes | None = None  # If its tasks were the user's own code.
    # Only if it was played in detail:
    series: Series | None = None
    breakdowns: tuple[Breakdown, ...] = ()

    def sample(self, window: Window, of: tuple[str, ...] = ()) -> Sample | None:
        return next((each for each in self.samples if (each.window, each.of) == (window, of)), None)

    @property
    def whole(self) -> Sample | None:
        """Of all its measured tasks."""
        return next(
            (s for s in self.samples if s.window.stretch == Stretch.WHOLE and not s.of), None
        )
