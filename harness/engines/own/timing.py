"""What the calls of a user's own code took, and whether they stood in each other's way."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from harness.workload.draws import Floats

RANKS = (0, 1, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 98, 99, 99.9, 100)
_LEAST_SLOWDOWN = 1.25
_LEAST_DELAY_S = 0.001  # Below this, a cold cache explains the difference.
_STANDARD_ERRORS = 3
_FULL_CORES = 0.85


@dataclass(frozen=True)
class Spread:
    mean_s: float
    at_ranks_s: tuple[float, ...]  # At the percentiles `RANKS`.

    @classmethod
    def of(cls, seconds: Floats) -> "Spread":
        return cls(float(seconds.mean()), tuple(np.percentile(seconds, RANKS).tolist()))

    @classmethod
    def among(cls, spreads: Sequence["Spread"]) -> "Spread":
        at_ranks_s = np.mean([each.at_ranks_s for each in spreads], axis=0)
        return cls(float(np.mean([each.mean_s for each in spreads])), tuple(at_ranks_s.tolist()))

    def at(self, rank: float) -> float:
        return self.at_ranks_s[RANKS.index(rank)]


@dataclass(frozen=True)
class Limit:
    """Something other than the pool lets only so many calls through: a lock, the GIL, the CPU."""

    per_s: float
    alone: Spread  # The wall time of a call with no other beside it.
    at_once: float  # How many were running when it was seen,
    crowded_s: float  # and their mean wall time.
    is_cpu: bool  # They were using all the CPU that they can have.


@dataclass(frozen=True)
class TaskTimes:
    """Of the calls that ended in one run, or in the repeats of one."""

    calls: int
    failed: int
    wall: Spread
    cpu: Spread
    waiting: Spread  # Each call's wall time less its CPU time.
    cores: int  # That the calls can use together.
    limit: Limit | None
    first_trace: str = ""

    @classmethod
    def among(cls, runs: Sequence["TaskTimes"]) -> "TaskTimes":
        limits = [run.limit for run in runs if run.limit]
        limit = None
        if 2 * len(limits) >= len(runs):
            limit = Limit(
                median(each.per_s for each in limits),
                Spread.among([each.alone for each in limits]),
                median(each.at_once for each in limits),
                median(each.crowded_s for each in limits),
                2 * sum(each.is_cpu for each in limits) > len(limits),
            )
        return cls(
            sum(run.calls for run in runs),
            sum(run.failed for run in runs),
            Spread.among([run.wall for run in runs]),
            Spread.among([run.cpu for run in runs]),
            Spread.among([run.waiting for run in runs]),
            max(run.cores for run in runs),
            limit,
            next((run.first_trace for run in runs if run.first_trace), ""),
        )

    @classmethod
    def of_pools(cls, pools: Sequence["TaskTimes"]) -> "TaskTimes":
        """A limit that any of them met is the code's. The others had too few threads to meet it."""
        limited = [each for each in pools if each.limit]
        return replace(cls.among(pools), limit=cls.among(limited).limit if limited else None)


def find_limit(
    started_s: Floats, ended_s: Floats, cpu_s: Floats, alone_s: Floats, cores: int
) -> Limit | None:
    """Compares the calls that began in the most company with those that were made alone.

    A call's company at its start does not depend on its own length, as its company later does.
    """
    wall_s = ended_s - started_s
    running = np.sort(started_s).searchsorted(started_s, "right")
    running -= np.sort(ended_s).searchsorted(started_s, "left")
    quartiles = np.maximum(np.percentile(running, (0, 25, 50, 75), method="inverted_cdf"), 2)
    least = quartiles[-1]
    crowded_s, alone_s = wall_s[running >= least], alone_s if len(alone_s) else wall_s[running == 1]
    if not len(alone_s):
        return None
    alone, span_s = Spread.of(alone_s), max(float(ended_s.max() - started_s.min()), 1e-6)
    # Calls that share a core do much of their work at the peak and end as it passes, so the rate
    # at the peak alone would read low.
    rates = (_rate_among(started_s, ended_s, each) for each in quartiles)
    by_cpu_per_s = cores / max(float(cpu_s.mean()), 1e-9)
    per_s = min(max(len(wall_s) / span_s, *rates), by_cpu_per_s)
    if _slower(crowded_s, alone_s) and per_s * (crowded_s.mean() - alone.mean_s) >= 0.9:
        is_cpu = per_s >= _FULL_CORES * by_cpu_per_s
        at_once = float(running[running >= least].mean())
        return Limit(per_s, alone, at_once, float(crowded_s.mean()), is_cpu)
    # Short calls that hold the GIL run one after another, each at full speed.
    if cpu_s.sum() >= _FULL_CORES * cores * span_s and len(wall_s) >= 20:
        return Limit(by_cpu_per_s, alone, float(wall_s.sum()) / span_s, float(wall_s.mean()), True)
    return None


def _rate_among(started_s: Floats, ended_s: Floats, least: float) -> float:
    """How fast calls end when at least so many run: from the gap after each end that had them.

    Counting the ends inside crowded stretches would read high, since each closes with an end.
    """
    ends_s = np.sort(ended_s)
    running = np.sort(started_s).searchsorted(ends_s, "right") - np.arange(len(ends_s))
    gaps_s = np.diff(ends_s)[running[:-1] >= least]
    return len(gaps_s) / float(gaps_s.sum()) if gaps_s.any() else 0.0


def _slower(crowded_s: Floats, alone_s: Floats) -> bool:
    """By a clear margin, and by a rank test, since a few calls alone can miss a long tail."""
    if not len(crowded_s):
        return False
    usual_s = float(np.median(alone_s))
    if np.median(crowded_s) < max(_LEAST_SLOWDOWN * usual_s, usual_s + _LEAST_DELAY_S):
        return False
    longer = float(np.sort(alone_s).searchsorted(crowded_s).mean()) / len(alone_s)
    error = math.sqrt((1 / len(alone_s) + 1 / len(crowded_s)) / 12)
    return longer - 0.5 > _STANDARD_ERRORS * error
