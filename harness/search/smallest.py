"""Finds the pools that qualify, from the smallest, as an exhaustive sweep would.

Nothing here assumes that more threads, a longer queue or less load is better. A pool is passed
over only when runs that were played prove that it fails: see `screening`.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from heapq import heapify, heappop, heappush

from harness.analysis.judged import Judged
from harness.analysis.run import Cell
from harness.errors import RunError
from harness.results.ranking import footprint, strain
from harness.runner.trial import Trial
from harness.search.loads import knees, ladder, playable, tidy
from harness.search.screening import queue_never_mattered, rules_out, speaks_against
from harness.spec.pool import POLICIES, PoolSpec
from harness.spec.setup import Setup

LOWEST_LOAD = 0.1
# Pools screened at once. Those beyond the winner are wasted, so batches grow as a search goes on.
_BATCH = range(4, 129)
_SCREENED_PER_BATCH_SLOT = 8
_EARLY_LOOKS = (1, 2, 3, 6, 12)  # Repeats.

Rank = tuple[float, ...]


def smallest_first(pool: PoolSpec) -> Rank:
    return (*footprint(Setup.of(pool)), POLICIES.index(pool.policy))


def apart_from_queue(pool: PoolSpec) -> tuple[object, ...]:
    return pool.core, pool.max, pool.policy


@dataclass(order=True)
class _Line:
    """Pools that differ only in their queue, from the shortest that is still in the running."""

    rank: Rank
    pools: deque[PoolSpec] = field(compare=False)
    backed: bool = field(default=False, compare=False)  # The first, at the required loads.


@dataclass(frozen=True, order=True)
class Miss:
    distance: Rank  # From qualifying.
    pool: PoolSpec = field(compare=False)


@dataclass
class Search:
    """A pool qualifies if it is backed at the required loads and refuted at no lighter one.

    The best of thousands is often a lucky one, so `second`, on another seed, can veto it.
    """

    trial: Trial
    second: Trial
    required: Sequence[float]  # Ascending.
    repeats: int
    screened: int = field(default=0, init=False)
    nearest: dict[int | None, Miss] = field(default_factory=dict, init=False)  # For each max.
    _last_refuting_load: float | None = field(default=None, init=False)

    def first(self, pools: Iterable[PoolSpec]) -> PoolSpec | None:
        """The smallest of the pools that qualifies."""
        lines = _lines(pools)
        while lines:
            if lines[0].backed:
                line = heappop(lines)
                if (objection := self._vet(line.pools[0])) is None:
                    return line.pools[0]
                _move_on(lines, line, objection)
            else:
                self._screen(lines)
        return None

    def lighter_loads(self, pool: PoolSpec) -> list[float]:
        """The loads at which the pool must not be refuted."""
        profile, base = self.trial.experiment.profile, self.required[0]
        low, high = tidy(base * LOWEST_LOAD, 6), self.required[-1]
        rungs = [tidy(base * rung, 6) for rung in ladder(LOWEST_LOAD, high / base)]
        loads = playable(profile, [*rungs, *knees(profile, pool)])
        return [load for load in loads if low <= load < high and load not in self.required]

    def second_opinion(self, pool: PoolSpec) -> list[Judged]:
        return self._judge(self.second, pool, self.required)

    def _screen(self, lines: list[_Line]) -> None:
        """Judges the next few pools at the required loads."""
        width = max(_BATCH[0], min(self.screened // _SCREENED_PER_BATCH_SLOT, _BATCH[-1]))
        batch: dict[PoolSpec, _Line] = {}
        while lines and not lines[0].backed and len(batch) < width:
            line = heappop(lines)
            batch[line.pools[0]] = line
        self.screened += len(batch)
        for passed, load in enumerate(reversed(self.required)):
            cells = [Cell(self.trial.profile.setup(pool), load) for pool in batch]
            for objection in self._not_backed(cells):
                self._note_miss(objection, passed)
                _move_on(lines, batch.pop(objection.cell.setup.specs[0]), objection)
            self.trial.forget(cells)
        for line in batch.values():
            line.backed = True
            heappush(lines, line)

    def _not_backed(self, cells: Sequence[Cell]) -> Iterator[Judged]:
        """Plays no more repeats than it takes to tell. For most pools that is one."""
        profile, hopeful = self.trial.profile, list(cells)
        slo = profile.slo
        for played in (count for count in _EARLY_LOOKS if count < self.repeats):
            for judged in self.trial.screen(hopeful, played):
                if not profile.mix and rules_out(judged.runs, slo, self.repeats):
                    hopeful.remove(judged.cell)
                    yield judged
        for judged in self.trial.assess(hopeful, self.repeats):
            if judged.judgement.verdict != "backed":
                yield judged

    def _vet(self, pool: PoolSpec) -> Judged | None:
        """What speaks against a pool that is backed at the required loads."""
        lighter = self.lighter_loads(pool)
        # Pools that are alike tend to fail alike, so the last one's downfall is tried first.
        likely = [load for load in lighter if load == self._last_refuting_load]
        tests: list[tuple[Trial, Sequence[float], Callable[[Judged], bool]]] = [
            (self.trial, likely, is_refuted),
            (self.second, self.required, lambda judged: speaks_against(judged.judgement)),
            (self.trial, [load for load in lighter if load not in likely], is_refuted),
        ]
        for trial, loads, fails in tests:
            if objections := list(filter(fails, self._judge(trial, pool, loads))):
                objection = max(objections, key=strain)
                if trial is self.trial:
                    self._last_refuting_load = objection.cell.load
                self._note_miss(objection, len(self.required))
                return objection
        return None

    def _judge(self, trial: Trial, pool: PoolSpec, loads: Sequence[float]) -> list[Judged]:
        cells = [Cell(self.trial.profile.setup(pool), load) for load in loads]
        judged = trial.assess(cells, self.repeats)
        trial.forget(cells)
        return judged

    def _note_miss(self, objection: Judged, loads_passed: int) -> None:
        pool, runs = objection.cell.setup.specs[0], objection.runs
        for error in (run.error for run in runs if run.error):
            raise RunError(f"a run of {pool.label} failed, so the search cannot go on: {error}")
        faulty = any(finding.effect != "informs" for run in runs for finding in run.findings)
        # The further a pool got before it was ruled out, the nearer it came.
        distance = (-loads_passed, faulty, -len(runs), round(strain(objection), 2))
        miss = Miss((*distance, *smallest_first(pool)), pool)
        self.nearest[pool.max] = min(miss, self.nearest.get(pool.max, miss))


def is_refuted(judged: Judged) -> bool:
    return judged.judgement.verdict in ("refuted", "failed")


def _lines(pools: Iterable[PoolSpec]) -> list[_Line]:
    """A heap, with the line of the smallest pool on top."""
    alike: dict[tuple[object, ...], deque[PoolSpec]] = {}
    for pool in sorted(pools, key=smallest_first):
        alike.setdefault(apart_from_queue(pool), deque()).append(pool)
    lines = [_Line(smallest_first(line[0]), line) for line in alike.values()]
    heapify(lines)
    return lines


def _move_on(lines: list[_Line], line: _Line, objection: Judged) -> None:
    line.pools.popleft()
    if line.pools and not queue_never_mattered(objection.runs):
        heappush(lines, _Line(smallest_first(line.pools[0]), line.pools))
