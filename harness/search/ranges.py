"""Finds every range of load in which a setup holds.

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
from harness.search.loads import knees, ladder, playable, saturating_load, tidy, traffic_at
from harness.search.screening import only_lacks_tasks, speaks_against
from harness.spec.setup import Setup
from harness.workload.demand import expected_tasks

_NEAR_IDLE = 0.01  # Of the load that saturates the setup.
_PAST_SATURATION = 1.2
_HIGHEST_LOAD = 1e6
_MOST_TASKS = 5_000_000  # In a run, unless the profile's own load comes close to that.
_MOST_TASKS_PAST_SATURATION = 500_000
_LONG_RUN_TASKS = 100_000  # More repeats of runs this long would move an edge very little.
_WHOLE_COST = 2.0  # Of a survey, against its first loads. For the estimate alone.
_REFINEMENTS = 3  # Each halves a step of 12%.
_CLOSE_CALL = 1.4  # Within this factor of a limit, a turn between two loads could cross it.


@dataclass(frozen=True)
class Band:
    """Neighbouring loads at all of which the setup holds, or at none."""

    holds: bool
    points: Sequence[Judged]


@dataclass
class Survey:
    trial: Trial
    second: Trial  # On another seed. It can veto an edge, which may have been backed by luck.
    setup: Setup
    repeats: int
    adds_repeats: bool
    later_s: float = 0.0  # The real time that the command expects to take afterwards.
    vetoed: set[float] = field(default_factory=set, init=False)
    _points: dict[float, Judged] = field(default_factory=dict, init=False)
    _traffic_played: set[object] = field(default_factory=set, init=False)

    def run(self, asked: Sequence[float]) -> list[Band]:
        """Covers the span from near idle to past saturation, and the `asked` loads."""
        self._cover(asked)
        for _ in range(_REFINEMENTS):
            self._play(self._midpoints())
        self._vet_edges()
        self._explain_edges()
        return self._bands()

    def _cover(self, asked: Sequence[float]) -> None:
        profile, caps = self.trial.experiment.profile, self.trial.experiment.engine.caps
        saturating = saturating_load(profile, self.setup, caps.threads)
        shed = min(profile.slo.loss + profile.slo.caller_ran, 0.9)
        low = max(
            min(saturating * _NEAR_IDLE, min(asked) / 10), 1 / max(expected_tasks(profile), 1)
        )
        high = saturating * _PAST_SATURATION / (1 - shed)
        loads = [*ladder(min(low, high), high), *knees(profile, self.setup)]
        cells = [Cell(self.setup, load) for load in (*asked, *loads) if self._is_affordable(load)]
        cover_s = self.trial.forecast(cells or [Cell(self.setup)], self.repeats).simulated_s
        self.trial.progress.expect(cover_s * _WHOLE_COST, self.later_s)
        self._play([*asked, 1.0])
        self._play(loads)
        # A long queue can carry a short profile far past saturation.
        while self._may_hold_higher() and self._is_worth_doubling(high):
            top = max(self._points)
            high = max(high, top) * 2
            self._play(ladder(top, high))

    def _may_hold_higher(self) -> bool:
        last = self._points[max(self._points)].judgement
        return last.verdict == "backed" or (only_lacks_tasks(last) and not speaks_against(last))

    def _play(self, loads: Iterable[float]) -> None:
        profile, cells = self.trial.experiment.profile, []
        for load in playable(profile, loads):
            traffic = traffic_at(profile, load)
            too_big = bool(self._points) and not self._is_affordable(load)
            if traffic not in self._traffic_played and not too_big:
                self._traffic_played.add(traffic)
                cells.append(Cell(self.setup, load))
        short = [
            cell for cell in cells if self.adds_repeats and self._tasks(cell.load) < _LONG_RUN_TASKS
        ]
        judged = self.trial.assess(cells, self.repeats)
        judged += self.trial.settle(short, self.repeats)
        self._points.update((each.cell.load, each) for each in judged)

    def _tasks(self, load: float) -> float:
        return self.trial.experiment.tasks(Cell(self.setup, load))

    def _is_affordable(self, load: float) -> bool:
        return self._tasks(load) <= max(_MOST_TASKS, 2 * self._tasks(1.0))

    def _is_worth_doubling(self, load: float) -> bool:
        """A loop may hold far past saturation, but its tasks grow no faster than it is served."""
        loops = any(stage.loops for stage in self.trial.profile.stages)
        return load < _HIGHEST_LOAD and (loops or self._tasks(load) < _MOST_TASKS_PAST_SATURATION)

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
        for point in breaking_points(self._bands()):
            [self._points[point.cell.load]] = self.trial.assess(
                [point.cell], len(point.runs), len(point.runs)
            )

    def _edges(self) -> list[Judged]:
        return [each.points[end] for each in self._bands() if each.holds for end in (0, -1)]

    def _holds(self, point: Judged) -> bool:
        return point.judgement.verdict == "backed" and point.cell.load not in self.vetoed

    def _bands(self) -> list[Band]:
        points = [self._points[load] for load in sorted(self._points)]
        return [Band(holds, list(group)) for holds, group in groupby(points, self._holds)]


def breaking_points(bands: Sequence[Band]) -> list[Judged]:
    """Beyond each edge, the nearest load at which the setup is at fault.

    If it holds nowhere, the one nearest to the profile's own.
    """
    found = []
    for index, gap in enumerate(bands):
        against = [each for each in gap.points if speaks_against(each.judgement)]
        if faulty := _refuted(gap.points) or against:
            found += faulty[:1] if index > 0 else []
            found += faulty[-1:] if index < len(bands) - 1 else []
            found += [_nearest(faulty, 1.0)] if len(bands) == 1 else []
    return list({point.cell: point for point in found}.values())


def loads_to_confirm(bands: Sequence[Band], most: int) -> list[Judged]:
    """One well inside each range, the widest first, and then one in each gap above a range."""
    inside, outside = [], []
    for band, above in zip(bands, [*bands[1:], None], strict=True):
        if band.holds:
            low, high = band.points[0].cell.load, band.points[-1].cell.load
            inside.append((low / high, _nearest(band.points, low + (high - low) * 2 / 3)))
            if refuted := _refuted(above.points if above else []):
                outside.append(_nearest(refuted, min(high * 1.2, refuted[-1].cell.load * 0.95)))
    if not inside:
        return _refuted(breaking_points(bands))
    widest_first = [point for _, point in sorted(inside, key=lambda each: each[0])]
    return sorted([*widest_first, *outside][:most], key=lambda point: point.cell.load)


def _refuted(points: Sequence[Judged]) -> list[Judged]:
    return [each for each in points if each.judgement.verdict == "refuted"]


def _nearest(points: Sequence[Judged], load: float) -> Judged:
    return min(points, key=lambda point: abs(point.cell.load - load))
