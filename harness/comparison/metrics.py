"""The figures that are compared, and by how much each may change."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from harness.results.rows import kind_column
from harness.spec.slo import Clause, latency_column

_TRIVIAL_MS, _TRIVIAL_MIB = 1.0, 16.0
NEARLY_ZERO = 0.1  # Stands in for a smaller time, size or rate, since zero has no ratio.
_ORDER = ("percentile", "share", "rate", "peak")


@dataclass(frozen=True)
class Tolerance:
    ratio: float = 0.10  # Of the old value, for times, throughput and memory.
    share: float = 0.005  # Of all tasks, for loss and caller_ran.


@dataclass(frozen=True)
class Metric:
    """A figure to compare. Shares change by points, and the rest by a ratio."""

    clause: Clause  # Its limit plays no part.
    major: bool  # A minor one can regress, but its noise does not stand in the way of a verdict.

    @property
    def column(self) -> str:
        """Of runs.csv."""
        return self.column_of(self.clause.column)

    def column_of(self, figure: str) -> str:
        """Of another figure of the same tasks."""
        return kind_column(figure, *self.clause.of) if self.clause.of else figure

    @property
    def is_share(self) -> bool:
        return self.clause.kind == "share"

    @property
    def worse(self) -> int:
        """The sign of a change for the worse."""
        return -1 if self.clause.kind == "rate" else 1

    @property
    def trivial(self) -> float:
        """A change no larger than this never counts, whatever its ratio."""
        if self.clause.kind in ("share", "rate"):
            return 0.0
        return _TRIVIAL_MIB if self.clause.key == "memory" else _TRIVIAL_MS

    def scaled(self, value: float) -> float:
        return value if self.is_share else math.log(max(value, NEARLY_ZERO))

    def unscaled(self, step: float) -> float:
        return step if self.is_share else math.expm1(min(step, 100))


def metrics_for(slo: Iterable[Clause]) -> list[Metric]:
    """The SLO's figures and p99 decide. The median, p95 and memory are watched too."""
    usual = [
        *(Clause(f"p{rank}", latency_column(rank), 0, "percentile", rank) for rank in (50, 95, 99)),
        Clause("memory", "peak_memory_mib", 0, "peak"),
    ]
    # What is left of a mix, once some kinds have limits of their own, goes with all the tasks.
    limited = [each if len(each.of) == 1 else replace(each, of=()) for each in slo]
    metrics = [
        *(Metric(each, each.key == "p99") for each in usual),
        *(Metric(each, True) for each in limited),
        *(Metric(replace(each, of=()), True) for each in limited if each.key == "loss"),
    ]
    return sorted(
        {each.column: each for each in metrics}.values(),
        key=lambda each: (each.clause.of, _ORDER.index(each.clause.kind), each.clause.percentile),
    )
