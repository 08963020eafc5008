"""The course of a search for the smallest pool: simulate, confirm, and look around the winner."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from harness.analysis.judged import Judged
from harness.analysis.run import Cell
from harness.analysis.verdict import Verdict, worst
from harness.results.ranking import strain
from harness.runner.trial import MOST_ADDED_UP_TO, Trial
from harness.search.bounds import Floor, thread_floor
from harness.search.screening import (
    only_lacks_tasks,
    queue_never_mattered,
    speaks_against,
    tasks_in,
    tasks_needed,
)
from harness.search.smallest import Search, apart_from_queue, is_refuted, smallest_first
from harness.spec.pool import PoolSpec

MOST_CONFIRMATIONS = 4
_RUNNER_UP_THREADS = (1.0, 1.25, 2.0)  # The first sizes above these multiples of the winner's.
_NEAREST_SHOWN = 3


@dataclass(frozen=True)
class Dossier:
    """One pool's verdicts at several loads, on one engine and seed."""

    cells: Sequence[Judged]

    @property
    def pool(self) -> PoolSpec:
        return self.cells[0].cell.setup.specs[0]

    @property
    def verdict(self) -> Verdict:
        return worst(each.judgement.verdict for each in self.cells)


@dataclass(frozen=True)
class Candidate:
    """All that the simulation says of one pool."""

    required: Dossier
    lighter: Sequence[Judged]
    second: Dossier

    @property
    def pool(self) -> PoolSpec:
        return self.required.pool

    @property
    def objection(self) -> Judged | None:
        """The verdict that keeps it from qualifying."""
        required = sorted(
            (each for each in reversed(self.required.cells) if each.judgement.verdict != "backed"),
            key=lambda each: only_lacks_tasks(each.judgement),
        )
        lighter = sorted(filter(is_refuted, self.lighter), key=strain, reverse=True)
        second = [each for each in self.second.cells if speaks_against(each.judgement)]
        return next(iter([*required, *lighter, *second]), None)


@dataclass
class Sizing:
    pools: Sequence[PoolSpec]  # All that were considered, from the smallest.
    loads: Sequence[float]  # The required ones.
    repeats: int
    floor: Floor
    too_few_tasks: int | None  # How many there are, if that is too few to back any pool.
    chosen: Candidate | None = None
    real: list[Dossier] = field(default_factory=list)  # In the order in which they were tried.
    runners_up: list[Dossier] = field(default_factory=list)
    smaller: Candidate | None = None  # The best of the next size down.
    nearest: list[Candidate] = field(default_factory=list)  # If no pool qualifies.


def choose_repeats(
    trial: Trial, pools: Sequence[PoolSpec], loads: Sequence[float], repeats: int
) -> int:
    """Doubles the repeats, up to a cap, where that is what it takes to back even a roomy pool."""
    needed = tasks_needed(trial.experiment.profile.slo)
    while (
        repeats < MOST_ADDED_UP_TO
        and _tasks(trial, Cell(trial.profile.setup(pools[-1]), loads[0]), repeats) < needed
    ):
        repeats *= 2
    # Under contention the largest pool is not the best, so a spread of sizes gets its chance.
    longest_queues = list({pool.max: pool for pool in pools}.values())
    spread = [longest_queues[2**power - 1] for power in range(len(longest_queues).bit_length())]
    for sample in (pools[-1:], spread):
        settled = [
            Dossier(trial.settle([Cell(trial.profile.setup(pool), at) for at in loads], repeats))
            for pool in sample
        ]
        if backed := [each.cells for each in settled if each.verdict == "backed"]:
            return min(max(len(cell.runs) for cell in cells) for cells in backed)
    return repeats


def find_size(
    search: Search, pools: Sequence[PoolSpec], reported: Trial, real: Trial | None
) -> Sizing:
    """`reported` is on the search's own seed, and plays the runs that the result keeps."""
    pools, trial = sorted(pools, key=smallest_first), search.trial
    tasks = _tasks(trial, Cell(trial.profile.setup(pools[-1]), search.required[0]), search.repeats)
    too_few = tasks if tasks < tasks_needed(trial.experiment.profile.slo) else None
    floor = thread_floor(trial.experiment, Cell(trial.profile.setup(pools[0]), search.required[-1]))
    sizing = Sizing(pools, search.required, search.repeats, floor, too_few)
    hopeful = [pool for pool in pools if (pool.max or math.inf) > floor.threads]
    winner = search.first(hopeful) if too_few is None else None
    if winner is None:
        nearest = [miss.pool for miss in sorted(search.nearest.values())[:_NEAREST_SHOWN]]
        candidates = [_candidate(search, reported, pool) for pool in nearest or pools[-1:]]
        sizing.nearest = sorted(
            candidates, key=lambda each: round(max(map(strain, each.required.cells)), 2)
        )
        return sizing
    if real is not None:
        sizing.real = list(_confirm(search, real, hopeful, winner))
        if (winner := _best_confirmed(sizing.real)) is None:
            return sizing
    sizing.chosen = _candidate(search, reported, winner)
    smaller = [size for size in search.nearest if size and size < (winner.max or math.inf)]
    if smaller and (not sizing.real or sizing.real[0].pool == winner):
        sizing.smaller = _candidate(search, reported, search.nearest[max(smaller)].pool)
    tried = {each.pool for each in sizing.real}
    others = _runners_up(search, [pool for pool in hopeful if pool not in tried], winner)
    sizing.runners_up = [dossier(search, reported, pool) for pool in others]
    return sizing


def dossier(search: Search, trial: Trial, pool: PoolSpec) -> Dossier:
    cells = [Cell(search.trial.profile.setup(pool), load) for load in search.required]
    return Dossier(trial.assess(cells, search.repeats, detailed=99))


def _tasks(trial: Trial, cell: Cell, repeats: int) -> int:
    [judged] = trial.screen([cell], repeats)
    return tasks_in(judged)


def _candidate(search: Search, reported: Trial, pool: PoolSpec) -> Candidate:
    required = dossier(search, reported, pool)
    loads = search.lighter_loads(pool) if required.verdict == "backed" else []
    lighter = reported.assess(
        [Cell(search.trial.profile.setup(pool), load) for load in loads], search.repeats
    )
    return Candidate(required, lighter, Dossier(search.second_opinion(pool)))


def _confirm(
    search: Search, real: Trial, pools: Sequence[PoolSpec], first: PoolSpec
) -> Iterator[Dossier]:
    """Plays one qualifying pool after another on the real engine, until one is backed."""
    candidate: PoolSpec | None = first
    engine = real.experiment.engine.name
    for tries_left in reversed(range(MOST_CONFIRMATIONS)):
        if candidate is None:
            return
        real.progress.note(
            f"{candidate.label} qualifies in simulation. Confirming it on the {engine} engine, in "
            "real time (--confirm none skips this)."
        )
        yield (tried := dossier(search, real, candidate))
        if tried.verdict == "backed" or _has_failed_run(tried) or not tries_left:
            return
        real.progress.note(f"{candidate.label} is {tried.verdict} there. Moving on.")
        candidate = search.first(_still_worth_trying(pools, tried))


def _has_failed_run(tried: Dossier) -> bool:
    return any(each.judgement.verdict == "failed" for each in tried.cells)


def _still_worth_trying(pools: Sequence[PoolSpec], tried: Dossier) -> list[PoolSpec]:
    """The larger pools, without those that differ only by room that it never used."""
    futile = any(
        each.judgement.verdict != "backed" and queue_never_mattered(each.runs)
        for each in tried.cells
    )
    return [
        pool
        for pool in pools[pools.index(tried.pool) + 1 :]
        if not (futile and apart_from_queue(pool) == apart_from_queue(tried.pool))
    ]


def _best_confirmed(tried: Sequence[Dossier]) -> PoolSpec | None:
    """The one that was backed; or else the last, and so roomiest, unless it was refuted."""
    return tried[-1].pool if tried[-1].verdict != "refuted" else None


def _runners_up(search: Search, pools: Sequence[PoolSpec], winner: PoolSpec) -> list[PoolSpec]:
    """The next that qualifies with as many threads, and the smallest at a few larger sizes."""
    larger = [pool for pool in pools if smallest_first(pool) > smallest_first(winner)]
    threads, sizes = winner.max or math.inf, [winner.max]
    for times in _RUNNER_UP_THREADS:
        sizes += [pool.max for pool in larger if (pool.max or math.inf) > threads * times][:1]
    found = (
        replace(search).first(pool for pool in larger if pool.max == size)
        for size in dict.fromkeys(sizes)
    )
    return [pool for pool in found if pool]
