"""Plays long runs, on the simulator, and says how many a setup needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from harness.analysis.findings import LACK_OF_DATA
from harness.analysis.long_run import CONTINUATION, SECOND_PLAYING, LongRun
from harness.analysis.measure import measure
from harness.analysis.nesting import Nesting
from harness.analysis.run import Cell, Run
from harness.analysis.tally import Tally
from harness.engines.base import Watch
from harness.engines.codes import Stop
from harness.engines.sim.engine import SimEngine, Simulation
from harness.engines.tasks import Totals
from harness.runner.experiment import Experiment
from harness.spec.limits import MAX_RUN_S
from harness.spec.pool import PoolSpec
from harness.spec.setup import Setup
from harness.workload.script import Script
from harness.workload.spans import MOST_CONTINUED_TASKS

MOST_LONG_RUNS = 10
_SECOND_PLAYINGS = 5  # As many as the usual repeats.
_MOST_TASKS = 2 * MOST_CONTINUED_TASKS  # In all the long runs of a cell, unless one alone has more.
_FIRST_REPEAT = 1_000_000  # Far from any repeat of the profile itself, so the seeds are its own.


@dataclass(frozen=True)
class _Reach:
    """How far a pool went in a run in which its policy never fired."""

    pool: PoolSpec
    threads: float
    queued: float

    def holds_for(self, other: PoolSpec) -> bool:
        """Whether this other pool would have done just the same."""
        own, most = self.pool, other.max or math.inf
        queue_fits = other.queue == own.queue or all(
            room is None or room > self.queued for room in (own.queue, other.queue)
        )
        if own.growth == "threads-first" and self.threads == own.max:
            return queue_fits and most == own.max
        return queue_fits and most >= self.threads + (own.growth == "threads-first")


@dataclass(frozen=True, eq=False)
class LongExperiment(Experiment):
    """Its runs are long runs. Setups that differ only in limits never reached share one."""

    engine: SimEngine
    _played: dict[object, list[tuple[list[_Reach], Run]]] = field(
        default_factory=dict, init=False, repr=False
    )

    def can_play(self, cell: Cell) -> bool:
        return self.engine.refusal(cell.setup, self.script(cell, 0)) is None

    def _write(self, repeat: int, load: float, serving: int) -> Script:
        """Even repeats are first playings, which drain however long that takes."""
        script = super()._write(_FIRST_REPEAT + repeat, load, serving)
        return script.continued() if repeat % 2 else replace(script, drain_s=MAX_RUN_S)

    def tasks(self, cell: Cell) -> float:
        return self.script(cell, 0).tasks + self.script(cell, 1).tasks

    def _play(self, run: Run, watch: Watch) -> Run:
        cell, setup = run.cell, run.cell.setup
        alike = self._played.setdefault((_bare(setup), cell.load, run.repeat, watch.detail), [])
        for reaches, played in alike:
            if all(map(_Reach.holds_for, reaches, setup.specs)):
                return replace(played, cell=cell)
        simulation = Simulation(self.engine, setup)
        first, second = (self.script(cell, 2 * run.repeat + each) for each in (0, 1))
        warming = simulation.play(first, replace(watch, detail=False))
        if warming.stop != Stop.DONE:  # How it ended is all that there is to judge.
            return measure(run, Tally(first, setup, long=True), warming, self.engine)
        tally = Tally(second, setup, detail=watch.detail, long=True)
        totals = simulation.play(second, replace(watch, on_tasks=tally.add))
        run = measure(run, tally, totals, self.engine)
        if not run.findings and (reaches := _reaches(setup, [warming, totals])):
            alike.append((reaches, run))
        return run

    def wanted(self, cell: Cell, runs: Sequence[Run], so_far: LongRun) -> int:
        """How many long runs to play in all, given the first.

        One hour says little of a collapse that takes one bad moment, or of losses that come in
        rare clusters; and one playing of a short profile can be over a limit by luck.
        """
        affordable = int(_MOST_TASKS // max(self.tasks(cell), 1))
        faults = [each for each in so_far.findings if each.effect != "informs"]
        missed = [each for each in so_far.against if each.status == "missed"]
        if any(each.code not in LACK_OF_DATA for each in faults):
            return len(runs)
        if missed:
            lucky = all(each.window != CONTINUATION for each in missed)
            return min(affordable, _SECOND_PLAYINGS) if lucky else len(runs)
        script = self.script(cell, 0)
        can_collapse = so_far.continued_s and Nesting(self.profile, script.program).can_collapse
        if can_collapse or any(each.window != SECOND_PLAYING for each in so_far.against):
            return min(affordable, MOST_LONG_RUNS)
        return len(runs)


def _bare(setup: Setup) -> Setup:
    """Without the settings that a run may never reach."""
    bare = {
        name: replace(pool, max=None, queue=pool.queue != 0, policy="abort", preset=None)
        for name, pool in setup.pools
    }
    return setup.with_pools(bare)


def _reaches(setup: Setup, playings: Sequence[Totals]) -> list[_Reach]:
    if any(each.timeline.rejected[:, -1].any() for each in playings):
        return []
    return [
        _Reach(
            pool,
            max(each.pools[at].peak_threads for each in playings),
            max(each.pools[at].peak_queue for each in playings),
        )
        for at, pool in enumerate(setup.specs)
    ]
