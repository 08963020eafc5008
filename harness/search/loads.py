"""The loads at which a search looks."""

import math
from collections.abc import Iterable

from harness.errors import InputError
from harness.spec.pool import PoolSpec
from harness.spec.profile import Profile
from harness.workload.demand import refuse_oversize, task_demand

# Renard's R20 series: round numbers, each about 12% above the one before.
_DECADE = (10, 11.2, 12.5, 14, 16, 18, 20, 22.4, 25, 28, 31.5, 35.5, 40, 45, 50, 56, 63, 71, 80, 90)
_AROUND_KNEE = (0.98, 1.03, 1.08)
_MOST_KNEES = 3


def tidy(load: float, digits: int = 3) -> float:
    """Short enough to type after --load."""
    return float(f"{load:.{digits}g}")


def ladder(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)))
    rungs = (tidy(step * 10.0**power) for power in powers for step in _DECADE)
    return [load for load in rungs if low <= load <= high]


def knees(profile: Profile, pool: PoolSpec) -> list[float]:
    """Loads at which a stage just outruns the core threads. A pool that grows is slowest there."""
    threads = pool.threads_before_queueing
    if not pool.grows_when_full:
        return []
    longest_first = sorted(profile.arrivals, key=lambda stage: -stage.length_s)
    busy_threads = [
        stage.closing_rate * task_demand(profile, None, stage.slower).held_s[profile.pool_names[0]]
        for stage in longest_first[:_MOST_KNEES]
    ]
    return [tidy(threads / busy * near) for busy in busy_threads if busy for near in _AROUND_KNEE]


def playable(profile: Profile, loads: Iterable[float]) -> list[float]:
    """Those of the loads, in order, whose runs are within the limits of size and length."""
    return [load for load in sorted(set(loads)) if _fits(profile, load)]


def _fits(profile: Profile, load: float) -> bool:
    try:
        refuse_oversize(profile, load)
    except InputError:
        return False
    return True
