"""Finds every range of load in which a pool holds.

A pool can fail at one load and hold at a higher one. So the whole span is played, and only then
are loads added: where the verdict changes, and where it comes close to changing.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from harness.analysis.judged import Judged
from harness.analysis.run import Cell
from harness.results.ranking import strain
from harness.runner.trial import Trial
from harness.search.loads import knees, ladder, playable, tidy
from harness.search.screening import only_lacks_tasks, speaks_against
from harness.spec.pool import PoolSpec
from harness.spec.profile import Profile
from harness.workload.demand import expected_tasks, stage_tasks, task_demand

_NEAR_IDLE = 0.01  # Of the load that saturates the pool.
_PAST_SATURATION = 1.2
_HIGHEST_LOAD = 1e6
_MOST_TASKS = 5_000_000  # In a run, unless the profile's own load comes close to that.
_MOST_TASKS_PAST_SATURATION = 500_000
_LONG_RUN_TASKS = 100_000  # More repeats of runs this long would move an edge very little.
_REFINEMENTS = 3  # Each halves a step of 12%.
_CLOSE_CALL = 1.4  # Within this factor of a limit, a turn between two loads could cross it.


@dataclass(frozen=True)
class Stretch:
    """Neighbouring loads at all of which the pool holds, or at none."""

    holds: bool
    points: Sequence[Judged]


def unit_rate(profile: Profile) -> float:
    """The mean tasks/s at load 1. Zero where the profile sets none, as in a lone burst."""
    if profile.source.trace:
        return expected_tasks(profile) / profile.duration_s if profile.duration_s else 0.0
    stages = [stage for stage in profile.arrivals if not stage.warmup]
    length_s = sum(stage.length_s for stage in stages)
    if not length_s or any(stage.loops for stage in stages):
        return 0.0
    return sum(map(stage_tasks, stages)) / length_s


def saturating_load(profile: Profile, pool: PoolSpec, thread_cap: int) -> float:
    """Roughly the load beyond which the pool cannot keep up."""
    grows = pool.queue is not None or pool.growth == "threads-first"
    threads = (pool.max or thread_cap) if grows else max(pool.core, 1)
    if not (rate := unit_rate(profile)):
        at_once = max((stage.burst or stage.batch or 1 for stage in profile.arrivals), default=1)
        return (threads + (pool.queue or 0)) / at_once
    demand = task_demand(profile)
    shares = [demand.held_s[profile.pool_names[0]] / threads, demand.cpu_s / (profile.cpus or 1)]
    shares += [demand.held_s[name] / (each.size or 1) for name, each in profile.resources.items()]
    return 1 / (max(shares) * rate) if max(shares) else 1.0


@dataclass
class Survey:
    trial: Trial
    second: Trial  # On another seed. It can veto an edge, which may have been backed by luck.
    pool: PoolSpec
    repeats: int
    adds_repeats: bool
    vetoed: set[float] = field(default_factory=set, init=False)
    _points: dict[float, Judged] = field(default_factory=dict, init=False)
    _traffic_played: set[object] = field(default_factory=set, init=False)

    def run(self, asked: Sequence[float]) -> list[Stretch]:
        """Covers the span from near idle to past saturation, and the `asked` loads."""
        self._cover(asked)
        for _ in range(_REFINEMENTS):
            self._play(self._midpoints())
        self._vet_edges()
        self._explain_edges()
        return self._stretches()

    def _cover(self, asked: Sequence[float]) -> None:
        profile, caps = self.trial.experiment.profile, self.trial.experiment.engine.caps
        saturating = saturating_load(profile, self.pool, caps.threads)
        shed = min(profile.slo.loss + profile.slo.caller_ran, 0.9)
        low = max(min(saturating * _NEAR_IDLE, min(asked) / 10), 1 / expected_tasks(profile))
        high = saturating * _PAST_SATURATION / (1 - shed)
        self._play(asked)
        self._play([*ladder(min(low, high), high), *knees(profile, self.pool)])
        # A long queue can carry a short profile far past saturation.
        while self._may_hold_higher() and _worth_doubling(profile, high):
            top = max(self._points)
            high = max(high, top) * 2
            self._play(ladder(top, high))

    def _may_hold_higher(self) -> bool:
        last = self._points[max(self._points)].judgement
        return last.verdict == "backed" or (only_lacks_tasks(last) and not speaks_against(last))

    def _play(self, loads: Iterable[float]) -> None:
        profile, cells = self.trial.experiment.profile, []
        most_tasks = max(_MOST_TASKS, 2 * expected_tasks(profile))
        for load in playable(profile, loads):
            # Bursts are rounded to whole tasks, so different loads can be the same traffic.
            traffic = tuple(repr(stage.scaled(load)) for stage in profile.arrivals) or load
            too_big = bool(self._points) and expected_tasks(profile, load) > most_tasks
            if traffic not in self._traffic_played and not too_big:
                self._traffic_played.add(traffic)
                cells.append(Cell(profile.setup(self.pool), load))
        short = [
            cell
            for cell in cells
            if self.adds_repeats and expected_tasks(profile, cell.load) < _LONG_RUN_TASKS
        ]
        judged = self.trial.assess(cells, self.repeats)
        judged += self.trial.settle(short, self.repeats)
        self._points.update((each.cell.load, each) for each in judged)

    def _midpoints(self) -> Iterator[float]:
        points = [self._points[load] for load in sorted(self._points)]
        pairs = [pair for pair in pairwise(points) if self._holds(pair[0]) != self._holds(pair[1])]
        for before, point, after in zip(points, points[1:], points[2:], strict=False):
            around = (strain(before), strain(after))
            peak = self._holds(point) and strain(point) > max(*around, 1 / _CLOSE_CALL)
            dip = 1 < strain(point) < min(*around, _CLOSE_CALL)
            if peak or dip:
                pairs += [(before, point), (point, after)]
        return (tidy(math.sqrt(low.cell.load * high.cell.load)) for low, high in pairs)

    def _vet_edges(self) -> None:
        vetted: set[float] = set()
        while edges := [each for each in self._edges() if each.cell.load not in vetted]:
            cells = [edge.cell for edge in edges]
            for opinion in self.second.assess(cells, self.repeats):
                vetted.add(opinion.cell.load)
                if speaks_against(opinion.judgement):
                    self.vetoed.add(opinion.cell.load)

    def _explain_edges(self) -> None:
        """Plays again, in detail, the few loads that the result explains."""
        for point in breaking_points(self._stretches()):
            [self._points[point.cell.load]] = self.trial.assess(
                [point.cell], len(point.runs), detailed=99
            )

    def _edges(self) -> list[Judged]:
        return [each.points[end] for each in self._stretches() if each.holds for end in (0, -1)]

    def _holds(self, point: Judged) -> bool:
        return point.judgement.verdict == "backed" and point.cell.load not in self.vetoed

    def _stretches(self) -> list[Stretch]:
        points = [self._points[load] for load in sorted(self._points)]
        return [Stretch(holds, list(group)) for holds, group in groupby(points, self._holds)]


def _worth_doubling(profile: Profile, load: float) -> bool:
    return load < _HIGHEST_LOAD and expected_tasks(profile, load) < _MOST_TASKS_PAST_SATURATION


def breaking_points(stretches: Sequence[Stretch]) -> list[Judged]:
    """Beyond each edge, the nearest load at which the pool is at fault.

    If it holds nowhere, the one nearest to the profile's own.
    """
    found = []
    for index, gap in enumerate(stretches):
        against = [each for each in gap.points if speaks_against(each.judgement)]
        if faulty := _refuted(gap.points) or against:
            found += faulty[:1] if index > 0 else []
            found += faulty[-1:] if index < len(stretches) - 1 else []
            found += [_nearest(faulty, 1.0)] if len(stretches) == 1 else []
    return list({point.cell: point for point in found}.values())


def loads_to_confirm(stretches: Sequence[Stretch], most: int) -> list[Judged]:
    """One well inside each range, the widest first, and then one in each gap above a range."""
    inside, outside = [], []
    for stretch, above in zip(stretches, [*stretches[1:], None], strict=True):
        if stretch.holds:
            low, high = stretch.points[0].cell.load, stretch.points[-1].cell.load
            inside.append((low / high, _nearest(stretch.points, low + (high - low) * 2 / 3)))
            if refuted := _refuted(above.points if above else []):
                outside.append(_nearest(refuted, min(high * 1.2, refuted[-1].cell.load * 0.95)))
    if not inside:
        return _refuted(breaking_points(stretches))
    widest_first = [point for _, point in sorted(inside, key=lambda each: each[0])]
    return sorted([*widest_first, *outside][:most], key=lambda point: point.cell.load)


def _refuted(points: Sequence[Judged]) -> list[Judged]:
    return [each for each in points if each.judgement.verdict == "refuted"]


def _nearest(points: Sequence[Judged], load: float) -> Judged:
    return min(points, key=lambda point: abs(point.cell.load - load))
