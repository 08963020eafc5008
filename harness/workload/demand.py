"""What a profile asks of a service on average, worked out without drawing anything."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.errors import InputError
from harness.spec.arrivals import Stage
from harness.spec.limits import MAX_RUN_S, MAX_STEPS_PER_RUN, MAX_USERS
from harness.spec.profile import Profile
from harness.spec.steps import Kind, Step
from harness.spec.units import format_duration
from harness.workload.durations import exceeded_s, mean_s

SHORTEST_TURN_S = 20e-6  # From one batch or request of a loop to the next, whatever the pool does.
_USUAL_DRAIN_S = 60.0
_RARE = 1e-6


@dataclass
class Demand:
    """The expected needs of one task, when nothing is in its way."""

    elapsed_s: float = 0.0  # Of subtasks side by side it counts the longest mean, so it errs low.
    cpu_s: float = 0.0
    jobs: float = 0.0
    steps: float = 0.0
    # How long it holds a thread of each pool and a unit of each resource, by name.
    held_s: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, other: "Demand", times: float = 1.0) -> None:
        """Adds all but the elapsed time, which does not always add up."""
        self.cpu_s += other.cpu_s * times
        self.jobs += other.jobs * times
        self.steps += other.steps * times
        for name, seconds in other.held_s.items():
            self.held_s[name] += seconds * times


def task_demand(
    profile: Profile, kinds: Sequence[Kind] | None = None, slower: float = 1.0
) -> Demand:
    """Of one task of a stream that brings these kinds. The default is the first stream."""
    first, total = profile.pool_names[0], Demand()
    if trace := profile.source.trace:
        total = Demand(float(trace.service_s.mean()), jobs=1, steps=1)
        total.held_s[first] = total.elapsed_s
        return total
    for kind in profile.streams[0][1] if kinds is None else kinds:
        demand = _job_demand(kind.steps, kind.pool or first, slower)
        total.add(demand, share := 1.0 if kind.arrivals else kind.share)
        total.elapsed_s += demand.elapsed_s * share
    return total


def _job_demand(steps: list[Step], pool: str, slower: float) -> Demand:
    demand = _steps_demand(steps, pool, slower)
    demand.jobs += 1
    demand.held_s[pool] += demand.elapsed_s
    return demand


def _steps_demand(steps: list[Step], pool: str, slower: float) -> Demand:
    total = Demand(steps=len(steps))
    for step in steps:
        elapsed_s = mean_s(step.wait) * slower + mean_s(step.cpu)
        total.cpu_s += mean_s(step.cpu)
        if step.steps:
            total.add(inner := _steps_demand(step.steps, pool, slower))
            elapsed_s = inner.elapsed_s
        for call in step.spawn.calls if step.spawn else ():
            total.add(child := _job_demand(call.steps, call.pool or pool, slower), call.count)
            elapsed_s = max(elapsed_s, child.elapsed_s if step.spawn and step.spawn.join else 0)
        total.elapsed_s += elapsed_s
        if step.uses:
            total.held_s[step.uses] += elapsed_s
    return total


def firings(stage: Stage) -> int:
    """Of a stage that has a period."""
    return max(1, math.ceil(stage.length_s / (stage.period_s or math.inf) - 1e-9))


def stage_tasks(stage: Stage, elapsed_s: float = 0.0) -> float:
    """The expected tasks of a stage. A loop is taken to go at the pace of `elapsed_s` a turn."""
    if stage.loops:
        turn_s = max(elapsed_s, SHORTEST_TURN_S) + (stage.delay or mean_s(stage.think))
        return (stage.users or stage.batch or 1) * math.ceil(stage.length_s / turn_s)
    if stage.period_s:
        return (stage.batch or 1) * firings(stage)
    return stage.burst or ((stage.rate or 0) + stage.closing_rate) / 2 * stage.length_s


def mean_rate(profile: Profile) -> float:
    """Measured tasks per second, as planned. NaN if the pool or a replay sets the pace."""
    stages = [stage for stage in profile.arrivals if not stage.warmup]
    length_s = sum(stage.length_s for stage in stages)
    if not length_s or any(stage.loops for stage in stages):
        return math.nan
    return sum(map(stage_tasks, stages)) / length_s


def on_one_replica(stage: Stage, serving: int) -> float:
    """The part of a stage's tasks that one replica gets. Each runs its own jobs and consumers."""
    if stage.users:
        return math.ceil(stage.users / serving) / stage.users
    return 1.0 if stage.periodic or stage.loops or stage.deadline else 1 / serving


def run_demand(profile: Profile, load: float = 1.0, serving: int = 1) -> tuple[float, Demand]:
    """The tasks that one replica can expect in a run, and what they need together."""
    tasks, total = 0.0, Demand()
    if trace := profile.source.trace:
        total.add(task_demand(profile), tasks := len(trace.arrival_s) / serving)
        return tasks, total
    for stages, kinds in profile.streams:
        demands = {by: task_demand(profile, kinds, by) for by in {each.slower for each in stages}}
        for stage in (each.scaled(load) if load != 1 else each for each in stages):
            demand = demands[stage.slower]
            count = stage_tasks(stage, demand.elapsed_s) * on_one_replica(stage, serving)
            tasks += count
            total.add(demand, count)
    return tasks, total


def expected_tasks(profile: Profile, load: float = 1.0, serving: int = 1) -> float:
    return run_demand(profile, load, serving)[0]


def run_length_s(profile: Profile, load: float = 1.0) -> float:
    """How long the arrivals last. More load plays a replay faster."""
    return profile.duration_s / (load if profile.source.trace else 1)


def drain_s(profile: Profile, load: float = 1.0) -> float:
    """How long to wait for tasks after the arrivals: as written, or until the SLO is settled.

    A backlog that clears evenly and keeps a percentile's limit is gone in that limit over the
    percentile; twice that leaves room. With no such limit it may take as long as all the work.
    """
    if profile.drain is not None:
        return profile.drain
    limits = [each for each in profile.clauses if each.percentile]
    backlog_s = max((each.limit / 5 / each.percentile for each in limits), default=0.0)
    limited = {name for each in limits for name in each.of or [k.name for k in profile.kinds]}
    if len(limited) < len(profile.kinds) + len(profile.background):
        work_s = sum(run_demand(profile, load)[1].held_s[pool] for pool in profile.pool_names)
        backlog_s = max(backlog_s, 2 * work_s)
    return min(max(_USUAL_DRAIN_S, backlog_s + _longest_task_s(profile)), MAX_RUN_S)


def _longest_task_s(profile: Profile) -> float:
    if trace := profile.source.trace:
        return float(trace.service_s.max())
    times = (step.wait or step.cpu for step in profile.all_steps())
    slowest = max((stage.slower for stage in profile.stages), default=1.0)
    return max(slowest, 1.0) * sum(exceeded_s(time, _RARE) for time in times if time)


def refuse_oversize(profile: Profile, load: float = 1.0) -> None:
    """What no engine can play. Real engines have lower limits: see `build`."""
    place = f"{profile.source.argument}: {'replay' if profile.source.trace else 'arrivals'}"
    if (steps := run_demand(profile, load)[1].steps) > MAX_STEPS_PER_RUN:
        raise InputError(
            f"{place}: one run would have {steps:,.0f} steps, over the limit of "
            f"{MAX_STEPS_PER_RUN:,}. Shorten the stages, or lower the load."
        )
    if (users := sum(each.scaled(load).users or 0 for each in profile.stages)) > 2 * MAX_USERS:
        raise InputError(
            f"{place}: the stages have {users:,} users in all, over the limit of "
            f"{2 * MAX_USERS:,}. Use fewer, or lower the load."
        )
    if run_length_s(profile, load) > MAX_RUN_S:
        raise InputError(
            f"{place}: it lasts over {format_duration(MAX_RUN_S)}. "
            "Check that arrival_s is in seconds, or replay a part."
        )
