"""What runs can show apart from the SLO's own figures. `harness.wording` puts it into words."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from harness.analysis.checks import Check

Effect = Literal["refutes", "blocks", "informs"]  # One that blocks rules out `backed`.


class Code(StrEnum):
    """Beside each, the subject and the figures that its findings have."""

    FAILED = "failed"  # The error. repeat.
    DEADLOCK = "deadlock"  # The resources that jobs wait for. at_s, blocked, joining, queued.
    BROKEN_DEADLOCK = "broken-deadlock"  # The resource. timeouts.
    RETRY_STORM = "retry-storm"
    OUT_OF_MEMORY = "out-of-memory"  # at_s, queued, running, limit_bytes.
    THREAD_CAP = "thread-cap"  # at_s, queued, running, threads, cap.
    MEMORY_CAP = "memory-cap"  # at_s, queued, running, cap.
    UNFINISHED = "unfinished"  # tasks, drain_s.
    OVER_BUDGET = "over-budget"  # The resource. size, replicas, limit.
    # first_ms, last_ms; and in a long run gain_per_s, and perhaps full_at_s and exhausted_at_s.
    STILL_GROWING = "still-growing"
    NEAR_SATURATION = "near-saturation"  # The pool or resource, or none for the CPU. busy.
    NEEDS_CPUS = "needs-cpus"
    WARM_UP = "warm-up"  # It has the check that was missed.
    NOISE = "noise"  # lag_ms.
    # These three have a check, unless they are about the runs as a whole.
    CHANCE = "chance"  # The repeats, or the tasks, that are needed, if more would do.
    FEW_TASKS = "few-tasks"  # tasks, needed.
    NO_DATA = "no-data"
    # Only results of format 1 have the rest.
    OVERLOADED = "overloaded"
    DEADLOCK_RISK = "deadlock-risk"
    RETRY_STORM_RISK = "retry-storm-risk"


CAPS = frozenset({Code.THREAD_CAP, Code.MEMORY_CAP})
LACK_OF_DATA = frozenset({Code.CHANCE, Code.FEW_TASKS, Code.NO_DATA})


@dataclass(frozen=True)
class Finding:
    code: Code
    effect: Effect
    subject: tuple[str, ...] = ()
    figures: dict[str, float] = field(default_factory=dict)
    check: Check | None = None
    long: bool = False  # The long run showed it.
    seen_in: tuple[int, int] = (1, 1)  # So many runs of so many.
