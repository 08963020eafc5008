"""The loads at which a search looks."""

import math
from collections.abc import Iterable

from harness.analysis.saturation import needs_of, units_of
from harness.errors import InputError
from harness.spec.profile import Profile
from harness.spec.setup import Setup
from harness.workload.demand import (
    expected_tasks,
    on_one_replica,
    refuse_oversize,
    run_demand,
    stage_tasks,
    task_demand,
)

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


def knees(profile: Profile, setup: Setup) -> list[float]:
    """Loads at which a stage just outruns a pool's core. A pool that grows is slowest there."""
    loads = []
    for name, pool in (each for each in setup.pools if each[1].grows_when_full):
        for stages, kinds in profile.streams:
            for stage in sorted(stages, key=lambda stage: -stage.length_s)[:_MOST_KNEES]:
                rate = stage.closing_rate * on_one_replica(stage, profile.serving(setup))
                if busy := rate * task_demand(profile, kinds, stage.slower).held_s[name]:
                    knee = pool.threads_before_queueing / busy
                    loads += [tidy(knee * near) for near in _AROUND_KNEE]
    return loads


def unit_rate(profile: Profile, load: float = 1.0) -> float:
    """The mean tasks/s. Zero where the profile sets none, as in a lone burst or a loop."""
    if profile.source.trace:
        return expected_tasks(profile) * load / profile.duration_s if profile.duration_s else 0.0
    streams = [[s for s in stages if not s.warmup] for stages, _ in profile.streams]
    length_s = max(sum(stage.length_s for stage in stages) for stages in streams)
    measured = [stage for stages in streams for stage in stages]
    if not length_s or any(stage.loops for stage in measured):
        return 0.0
    return sum(stage_tasks(each) * (1 if each.periodic else load) for each in measured) / length_s


def traffic_at(profile: Profile, load: float) -> object:
    """Bursts and users are rounded to whole numbers, so different loads can be the same traffic."""
    return tuple(repr(stage.scaled(load)) for stage in profile.stages) or load


def saturating_load(profile: Profile, setup: Setup, thread_cap: int) -> float:
    """Roughly the load beyond which some part cannot keep up."""
    units = {place: min(count, thread_cap) for place, count in units_of(setup).items()}
    serving, length_s = profile.serving(setup), profile.duration_s
    if not length_s:
        at_once = max((stage.burst or 1 for stage in profile.stages), default=1)
        name, pool = setup.pools[0]
        return (units[name] + (pool.queue or 0)) * serving / at_once
    if any(stage.loops for stage in profile.stages):
        return 1.0  # A loop slows down instead, so a search has to go on until it misses.
    needs = needs_of(run_demand(profile, 1.0, serving)[1])
    share = max(need / length_s / units[place] for place, need in needs.items())
    return 1 / share if share else 1.0


def playable(profile: Profile, loads: Iterable[float]) -> list[float]:
    """Those of the loads, in order, whose runs are within the limits of size and length."""
    return [load for load in sorted(set(loads)) if _fits(profile, load)]


def _fits(profile: Profile, load: float) -> bool:
    try:
        refuse_oversize(profile, load)
    except InputError:
        return False
    return True
