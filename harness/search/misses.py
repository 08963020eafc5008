"""What a search keeps of a setup that failed a test: enough to choose the next one to try."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from harness.analysis.findings import LACK_OF_DATA, Code
from harness.analysis.judged import Judged
from harness.analysis.metrics import combine_each
from harness.analysis.run import Cell, Metrics
from harness.analysis.verdict import Judgement
from harness.search.cutoff import CutRun
from harness.spec.slo import Clause

_FAULT = 1e9  # A deadlock, say, is further from holding than any miss of a limit.


class Hurdle(IntEnum):
    """From the cheapest. The first two only guide a search; each later one includes the last."""

    EXCERPT = 0  # One run of the busiest stretch is within the limits.
    FIRST_REPEAT = 1
    REPEATS = 2
    FIRST_LONG_RUN = 3
    LONG_RUNS = 4
    VETTING = 5  # `size` alone: other loads, and another seed.


@dataclass(frozen=True)
class Miss:
    cell: Cell
    hurdle: Hurdle
    distance: float  # From holding. About 1 is at the limit.
    clauses: frozenset[Clause]  # Those that were not met.
    is_faulty: bool = False  # A finding is against it, too.
    wants_repeats: bool = False
    # The figures of each pool and resource. Empty if the run was cut short.
    parts: Mapping[str, Metrics] = field(default_factory=dict)
    has_rejections: bool = False
    second: Judgement | None = None  # If it was another seed that spoke against it.

    @classmethod
    def of(cls, judged: Judged, hurdle: Hurdle, clauses: Iterable[Clause] | None = None) -> "Miss":
        judgement, runs = judged.judgement, [*judged.measured, *judged.long_runs]
        if clauses is None:
            clauses = (each.clause for each in judgement.checks if each.status != "met")
        parts = combine_each([run.pools | run.resources for run in runs])
        return cls(
            judged.cell,
            hurdle,
            distance(judgement),
            frozenset(clauses),
            is_faulty(judgement),
            judgement.wants_repeats,
            parts,
            any(figures.get("rejected") for figures in parts.values()),
        )

    @classmethod
    def cut_short(cls, run: CutRun, hurdle: Hurdle) -> "Miss":
        return cls(run.cell, hurdle, run.distance, run.clauses, has_rejections=run.has_rejections)

    @property
    def rank(self) -> tuple[float, float]:
        """The further a setup got before it failed, the nearer it came."""
        return -max(self.hurdle, Hurdle.REPEATS), self.distance

    @property
    def is_refuted_by_fault(self) -> bool:
        return self.distance >= _FAULT

    @property
    def is_slow(self) -> bool:
        """Whether it has a fault that a longer queue cannot cure."""
        return self.is_faulty or any(each.kind in ("percentile", "peak") for each in self.clauses)

    def overflowed(self, pool: str) -> bool:
        """Whether that pool's rejections may be what broke a limit."""
        rejected = self.parts[pool]["rejected"] if self.parts else self.has_rejections
        return bool(rejected) and any(each.kind in ("share", "rate") for each in self.clauses)

    def peak(self, part: str, figure: str) -> float:
        """Infinite if it is not known."""
        return self.parts[part][figure] if self.parts else math.inf


def is_faulty(judgement: Judgement) -> bool:
    found = (each for each in judgement.findings if each.effect != "informs")
    return any(each.code not in LACK_OF_DATA for each in found)


def distance(judgement: Judgement) -> float:
    refuted = any(each.effect == "refutes" for each in judgement.findings)
    return judgement.strain + _FAULT * refuted + (Code.STILL_GROWING in judgement.blocks)
