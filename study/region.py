"""Question 1: at which arrival rates and task times does the pool hold, and what replaces it?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import harness
from study.lab import (
    MAX,
    POOL,
    QUEUE,
    TAIL,
    Lab,
    Outcome,
    Profile,
    profile_of,
    side_by_side,
    waiting,
)

FULL_CORE = f"{MAX}/{MAX}/{QUEUE}"
MEASURED_S, WARMUP_S = 20, 30
HEADROOM = "20%"
_UNIT_RATE_PER_S = 100  # Of the profiles. A load on them gives every other rate.
_MEAN_OVER_MEDIAN = math.exp((math.log(TAIL) / NormalDist().inv_cdf(0.99)) ** 2 / 2)


@dataclass(frozen=True)
class Plan:
    medians_ms: Sequence[float]
    rates_per_s: Sequence[float]
    real_rates_per_s: dict[float, Sequence[float]]  # By median.


PLAN = Plan(
    medians_ms=[20 * 2 ** (step / 3) for step in range(10)],
    rates_per_s=[round(25 * 2 ** (step / 4)) for step in range(27)],
    real_rates_per_s={40: (120, 600), 80: (60, 120, 300, 560), 160: (30, 100, 280)},
)


@dataclass(frozen=True)
class Point:
    median_ms: float
    rate_per_s: float

    @property
    def busy_threads(self) -> float:
        """Little's law."""
        return self.rate_per_s * mean_s(self.median_ms)


Map = dict[Point, Outcome]


@dataclass(frozen=True)
class Phase:
    """One pool in one state."""

    simulated: Map  # At the real points too.
    real: Map

    @property
    def holds_up_to(self) -> float:
        """The most busy threads at which it is backed, there and at every lighter point."""
        first_miss = min(self._busy(backed=False), default=math.inf)
        return max((busy for busy in self._busy(backed=True) if busy < first_miss), default=0)

    @property
    def trap(self) -> list[Point]:
        """Where it is refuted, although the same tasks are backed at a higher rate."""
        backed = [point for point, outcome in self.simulated.items() if outcome.backed]
        return [
            point
            for point, outcome in self.simulated.items()
            if outcome.verdict == "refuted"
            and any(
                other.median_ms == point.median_ms and other.rate_per_s > point.rate_per_s
                for other in backed
            )
        ]

    def _busy(self, *, backed: bool) -> list[float]:
        return [at.busy_threads for at, each in self.simulated.items() if each.backed == backed]


@dataclass(frozen=True)
class Replacement:
    point: Point
    full_core: Outcome
    smallest: Outcome | None  # None if the search found no pool.


@dataclass(frozen=True)
class Region:
    plan: Plan
    growing: Phase
    grown: Phase
    full_core: Phase
    smallest: dict[Point, str | None]  # What `size` finds, for the real points that fail.
    replacements: Sequence[Replacement] = ()

    @property
    def avoidable(self) -> list[Point]:
        """Where the growing pool is refuted, and the same threads as core are backed."""
        return [
            point
            for point, outcome in self.growing.simulated.items()
            if outcome.verdict == "refuted" and self.full_core.simulated[point].backed
        ]

    @property
    def cured_by_growth(self) -> list[Point]:
        return [point for point in self.avoidable if self.grown.simulated[point].backed]

    @property
    def agreement(self) -> dict[str, int]:
        """How the real verdicts compare with the simulated ones."""
        pairs = [
            {outcome.verdict, phase.simulated[point].verdict}
            for phase in (self.growing, self.grown, self.full_core)
            for point, outcome in phase.real.items()
        ]
        same, opposite = sum(len(pair) == 1 for pair in pairs), pairs.count({"backed", "refuted"})
        return {"all": len(pairs), "same": same, "opposite": opposite}


def mean_s(median_ms: float) -> float:
    return median_ms / 1000 * _MEAN_OVER_MEDIAN


def simulate(lab: Lab, plan: Plan = PLAN) -> Region:
    """The maps alone. All simulation ends before a real run starts, or it would take the CPU."""
    growing, grown, full_core = (
        Phase(_simulate(lab, plan, pool, warm=warm), {})
        for pool, warm in ((POOL, False), (POOL, True), (FULL_CORE, False))
    )
    real = [Point(ms, rate) for ms, rates in plan.real_rates_per_s.items() for rate in rates]
    failing = [point for point in real if growing.simulated[point].verdict == "refuted"]
    smallest = {point: _smallest_pool(lab, point) for point in failing}
    return Region(plan, growing, grown, full_core, smallest)


def confirm(lab: Lab, region: Region) -> Region:
    """Adds the real runs."""
    growing, grown = (_play_real(lab, region.plan, warm=warm) for warm in (False, True))
    replacements = side_by_side(lambda item: _replace(lab, *item), region.smallest.items())
    return replace(
        region,
        growing=replace(region.growing, real=growing),
        grown=replace(region.grown, real=grown),
        full_core=replace(region.full_core, real={r.point: r.full_core for r in replacements}),
        replacements=replacements,
    )


def _profile(lab: Lab, median_ms: float, rate_per_s: float, *, warm: bool = False) -> Profile:
    warmup = [lab.stage(rate_per_s, WARMUP_S, warmup=True)] if warm else []
    return profile_of([*warmup, lab.stage(rate_per_s, MEASURED_S)], waiting(median_ms))


def _row(
    lab: Lab, pool: str, median_ms: float, rates: Sequence[float], engine: str, *, warm: bool
) -> Map:
    points = {rate / _UNIT_RATE_PER_S: Point(median_ms, rate) for rate in sorted(rates)}
    profile = _profile(lab, median_ms, _UNIT_RATE_PER_S, warm=warm)
    return dict(zip(points.values(), lab.play(profile, [pool], list(points), engine), strict=True))


def _simulate(lab: Lab, plan: Plan, pool: str, *, warm: bool) -> Map:
    lab.progress.note(f"  Simulating the map of {pool}, {'grown' if warm else 'new'}.")
    found: Map = {}
    for median_ms in plan.medians_ms:
        rates = [*plan.rates_per_s, *plan.real_rates_per_s.get(median_ms, ())]
        found |= _row(lab, pool, median_ms, rates, "sim", warm=warm)
    return found


def _play_real(lab: Lab, plan: Plan, *, warm: bool) -> Map:
    lab.progress.note(f"  Playing {POOL} on {lab.engine}, {'grown' if warm else 'new'}.")
    rows = side_by_side(
        lambda row: _row(lab, POOL, *row, lab.engine, warm=warm), plan.real_rates_per_s.items()
    )
    return {point: outcome for row in rows for point, outcome in row.items()}


def _smallest_pool(lab: Lab, point: Point) -> str | None:
    lab.progress.note(f"  Sizing a pool for {point.rate_per_s:g}/s of {point.median_ms:g} ms.")
    profile = _profile(lab, point.median_ms, point.rate_per_s)
    answer = harness.size(profile, headroom=HEADROOM, confirm="none").answer
    return answer.data["pool"] if answer else None


def _replace(lab: Lab, point: Point, smallest: str | None) -> Replacement:
    pools = [FULL_CORE, smallest] if smallest else [FULL_CORE]
    played = lab.play(_profile(lab, point.median_ms, point.rate_per_s), pools)
    return Replacement(point, played[0], played[-1] if smallest else None)
