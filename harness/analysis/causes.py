"""Traces a miss to where its tasks spent their time, and from there to what was really short."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from harness.analysis.breakdown import Breakdown, mean_breakdown
from harness.analysis.checks import Check
from harness.analysis.counts import LOSSES
from harness.analysis.measure import USUAL_PERCENTILE
from harness.analysis.metrics import combine, combine_each
from harness.analysis.nesting import Nesting, Place
from harness.analysis.run import Metrics, Run
from harness.analysis.saturation import needs_of, units_of
from harness.engines.tasks import Part, resource_part
from harness.spec.profile import Profile
from harness.spec.slo import Clause
from harness.workload.demand import run_demand
from harness.workload.program import compile_program

_NOTICEABLE = 0.02  # Of the time for which a thread or a unit is held.
_TELLING = 0.1  # Of the median latency.


class Where(StrEnum):
    WORK = "work"  # The tasks' own steps.
    OUTAGE = "outage"
    CPU = "cpu"
    POOL = "pool"
    RESOURCE = "resource"
    CALLERS = "callers"  # All were held by caller-runs.
    RETRIES = "retries"  # Earlier attempts.
    THROWS = "throws"
    SHUTDOWN = "shutdown"
    OVERLAP = "overlap"  # A periodic job was still running.


@dataclass(frozen=True)
class Spot:
    where: Where
    name: str = ""  # Of a pool or a resource.


@dataclass(frozen=True)
class Cause:
    check: Check
    # From where the tasks were held up or lost, to what is short. Each but the last is a symptom.
    trail: tuple[Spot, ...]
    breakdown: Breakdown | None  # Of the slow tasks that the clause covers.
    spent_share: float  # Of their time, at the trail's first spot.
    fates: dict[str, float]  # Of the lost tasks, the share that had each outcome.
    parts: dict[str, Metrics]  # The figures of the trail's pools and resources.

    @property
    def root(self) -> Spot:
        return self.trail[-1]


_SPOTS = {
    Part.WORK: Where.WORK,
    Part.OUTAGE: Where.OUTAGE,
    Part.CPU: Where.CPU,
    Part.CALLER: Where.CALLERS,
    Part.RETRY: Where.RETRIES,
}


class Diagnosis:
    """Of runs of one cell, none of which failed."""

    def __init__(self, profile: Profile, runs: Sequence[Run]) -> None:
        self._profile, self._runs, self._setup = profile, runs, runs[0].cell.setup
        self._pools = combine_each([run.pools for run in runs])
        self._resources = combine_each([run.resources for run in runs])

    def breakdown(self, clause: Clause | None) -> Breakdown | None:
        wanted = (
            (clause.of, clause.percentile or USUAL_PERCENTILE) if clause else ((), USUAL_PERCENTILE)
        )
        found = [b for run in self._runs for b in run.breakdowns if (b.of, b.percentile) == wanted]
        return mean_breakdown(found) if found else None

    def cause(self, check: Check) -> Cause | None:
        """None if the engine cannot see inside, or the runs were not played in detail."""
        if not self._pools or not any(run.series for run in self._runs):
            return None
        clause, breakdown = check.clause, self.breakdown(check.clause)
        spent, fates = self._spent_ms(breakdown), self._fates(clause)
        if clause.percentile and breakdown:
            waits = {place: ms for place, ms in spent.items() if place != Part.WORK}
            is_hopeless = breakdown.work_ms > clause.limit
            start: Place | Spot = Part.WORK if is_hopeless else max(waits, key=waits.__getitem__)
        else:
            start = self._start_of_loss(fates) if clause.key == "loss" else self._start_of(clause)
        if self._is_scraped and not self._shows(start, clause):
            return None
        lead = (start,) if isinstance(start, Spot) else ()
        if start == Spot(Where.OVERLAP):
            start = self._outwaited_period or start
        if isinstance(start, Spot):
            return Cause(check, lead, breakdown, 0.0, fates, {})
        trail = [start]
        has_depth = clause.kind != "share" or not self._rejects_while_idle(start)
        while has_depth and (inner := self._behind(trail, spent, breakdown)) is not None:
            trail.append(inner)
        share = spent.get(start, 0.0) / (sum(spent.values()) or 1)
        parts = {
            name: each for name, each in (self._pools | self._resources).items() if name in trail
        }
        return Cause(check, (*lead, *map(self._spot, trail)), breakdown, share, fates, parts)

    @cached_property
    def _is_scraped(self) -> bool:
        """Tasks completed, but only a service's metrics tell where their time went."""
        return all(run.metrics["completed"] and not run.breakdowns for run in self._runs)

    def _shows(self, start: Place | Spot, clause: Clause) -> bool:
        """Metrics leave much unseen, so they can blame a part, but never clear them all."""
        if not isinstance(start, str) or self._setup.target:
            return False
        median_ms = combine(run.metrics for run in self._runs)["latency_p50_ms"]
        return not clause.percentile or self._mean_waits_ms[start] > _TELLING * median_ms

    def _rejects_while_idle(self, place: Place) -> bool:
        """If so its threads were not held up, and nothing further in is to blame."""
        figures = self._pools.get(place) if isinstance(place, str) else None
        return figures is not None and figures["rejected_while_idle"] > figures["rejected"] / 2

    def _spot(self, place: Place) -> Spot:
        if isinstance(place, Part):
            return Spot(_SPOTS[place])
        return Spot(Where.POOL if place in self._pools else Where.RESOURCE, place)

    def _spent_ms(self, breakdown: Breakdown | None) -> dict[Place, float]:
        """By the slow tasks; or, if none completed, by an average job."""
        if breakdown is None:
            return self._mean_waits_ms
        setup, spent = self._setup, breakdown.spent_ms
        places: dict[Place, float] = {part: spent[part] for part in Part}
        places |= {name: spent[len(Part) + at] for at, (name, _) in enumerate(setup.pools)}
        return places | {
            name: spent[resource_part(setup, at)] for at, (name, _) in enumerate(setup.resources)
        }

    @cached_property
    def _mean_waits_ms(self) -> dict[Place, float]:
        parts = self._pools | self._resources
        return {name: _known(figures["wait_mean_ms"]) for name, figures in parts.items()}

    def _fates(self, clause: Clause) -> dict[str, float]:
        tables = [run.kinds[name] for run in self._runs for name in clause.of]
        counts: Metrics = combine(tables or (run.metrics for run in self._runs))
        lost = sum(counts[fate] for fate in LOSSES)
        return {fate: counts[fate] / lost for fate in LOSSES if counts[fate]}

    def _start_of_loss(self, fates: dict[str, float]) -> Place | Spot:
        profile, fate = self._profile, max(fates, key=fates.__getitem__, default="")
        rejecting, timing_out = _most(self._pools, "rejected"), _most(self._resources, "timeouts")
        if fate == "abandoned" or (profile.shutdown and fate in ("aborted", "discarded")):
            return Spot(Where.SHUTDOWN)
        if fate in ("aborted", "discarded"):
            return rejecting or Spot(Where.OVERLAP)
        if fate == "failed":
            refused = self._pools[rejecting]["rejected"] if rejecting else 0
            gave_up = self._resources[timing_out]["timeouts"] if timing_out else 0
            thrown = max(profile.fail, *(kind.fail or 0 for kind in profile.kinds))
            failed = sum(run.metrics["failed"] for run in self._runs) / len(self._runs)
            if thrown and refused + gave_up < failed / 2:
                return Spot(Where.THROWS)
            return (timing_out if gave_up >= refused else rejecting) or Spot(Where.THROWS)
        return self._longest_wait

    def _start_of(self, clause: Clause) -> Place:
        if clause.key == "memory":
            return _most(self._pools, "peak_queue") or self._longest_wait
        return _most(self._pools, "rejected") or self._longest_wait

    @property
    def _outwaited_period(self) -> Place | None:
        """Where a wait alone was long enough to make a periodic job skip a firing."""
        parts = self._pools | self._resources
        period_s = min((each.periodic for each in self._profile.stages if each.periodic), default=0)
        name = _most(parts, "peak_wait_ms")
        return name if name and parts[name]["peak_wait_ms"] > period_s * 1000 else None

    @cached_property
    def _longest_wait(self) -> Place:
        waits = dict(self._mean_waits_ms)
        if breakdown := self.breakdown(None):
            waits |= {part: breakdown.spent_ms[part] / 2 for part in (Part.CPU, Part.OUTAGE)}
        tasks, demand = self._demand
        own_ms = max(demand.values()) / max(tasks, 1) * 1000
        place = max(waits, key=waits.__getitem__)
        return place if waits[place] > _NOTICEABLE * own_ms else Part.WORK

    @cached_property
    def _demand(self) -> tuple[float, dict[Place, float]]:
        tasks, demand = run_demand(self._profile, self._runs[0].cell.load)
        return tasks, needs_of(demand)

    @cached_property
    def _nesting(self) -> Nesting:
        return Nesting(self._profile, compile_program(self._profile))

    def _behind(
        self, trail: Sequence[Place], spent: dict[Place, float], breakdown: Breakdown | None
    ) -> Place | None:
        """What kept the holders of the trail's last place, if more of them would not have helped.

        That is so if they spent most of their time waiting for it, or if it can serve no more
        tasks than they can.
        """
        outer = trail[-1]
        if outer in (Part.CALLER, Part.RETRY):
            inner = _most(self._pools, "rejected") or self._longest_wait
            return None if inner in (Part.WORK, *trail) else inner
        tasks, needs = self._demand
        if isinstance(outer, Part) or not needs.get(outer):
            return None
        units = units_of(self._setup)
        for (name, _), (_, most) in zip(
            self._setup.pools, breakdown.threads if breakdown else (), strict=False
        ):
            units[name] = most
        held_ms = needs[outer] / tasks * 1000

        def is_to_blame(inner: Place) -> bool:
            waited_ms = max(spent.get(inner, 0.0), self._mean_waits_ms.get(inner, 0.0))
            serves = units[inner] / needs[inner] if needs.get(inner) else math.inf
            is_scarcer = serves <= units[outer] / needs[outer]
            return waited_ms > held_ms * (_NOTICEABLE if is_scarcer else 1)

        suspects = filter(is_to_blame, self._nesting.inside.get(outer, set()) - set(trail))
        return max(sorted(suspects, key=str), key=lambda each: spent.get(each, 0.0), default=None)


def _known(value: float) -> float:
    return 0.0 if math.isnan(value) else value


def _most(parts: dict[str, Metrics], column: str) -> str | None:
    name = max(parts, key=lambda each: _known(parts[each][column]), default=None)
    return name if name is not None and parts[name][column] > 0 else None
