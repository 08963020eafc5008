"""Ends a simulated run as soon as its tasks so far keep its setup from being backed."""

import math
from dataclasses import dataclass, replace

import numpy as np

from harness.analysis.checks import allowed_share
from harness.analysis.counts import Counts
from harness.analysis.run import Cell, Run
from harness.analysis.tally import Tally
from harness.analysis.windows import Window
from harness.engines.base import Watch
from harness.engines.codes import Outcome
from harness.engines.tasks import Tasks
from harness.runner.experiment import Experiment
from harness.runner.sharing import Played
from harness.search.screening import most_in_one_repeat
from harness.spec.slo import Clause
from harness.workload.demand import run_demand
from harness.workload.script import Script

_SPARE = 1.002  # For the width of a histogram's bucket.
_FEWEST_TASKS = 100_000  # A shorter run is over before it can be looked at twice.
_WORTH_ENDING = 0.8  # Of a run's tasks. Past this, its figures are worth more than the time saved.


@dataclass(frozen=True, eq=False)
class CutRun(Run):
    """It has no figures but these."""

    clauses: frozenset[Clause] = frozenset()  # Those that are out of reach.
    distance: float = math.inf  # How far over its limit, and how soon.
    has_rejections: bool = False


class _OutOfReachError(Exception):
    def __init__(self, run: CutRun) -> None:
        self.run = run


@dataclass(frozen=True, eq=False, kw_only=True)
class Impatient(Experiment):
    """Plays the runs of `patient`, for a verdict from `repeats` of them."""

    patient: Experiment
    repeats: int

    def __post_init__(self) -> None:
        for cache in ("_scripts", "_shared"):
            object.__setattr__(self, cache, getattr(self.patient, cache))

    def _play(self, run: Run, watch: Watch) -> Run:
        try:
            return super()._play(run, watch)
        except _OutOfReachError as end:
            return end.run

    def _play_anew(self, cell: Cell, repeat: int, watch: Watch) -> Played:
        script = self.script(cell, repeat)
        if any(span.loops for span in script.spans):  # Nothing bounds how many tasks there are.
            return super()._play_anew(cell, repeat, watch)
        tally, run = Tally(script, cell.setup), Run(cell, repeat, self.seed, self.engine.name, "")

        def add(tasks: Tasks) -> None:
            tally.add(tasks)
            if cut := self._cut(run, tally):
                raise _OutOfReachError(cut)

        return Played(tally, [self.engine.play(cell.setup, script, replace(watch, on_tasks=add))])

    def _cut(self, run: Run, tally: Tally) -> CutRun | None:
        arrived = tally.over(Window())
        is_long = tally.script.tasks > _FEWEST_TASKS
        if not is_long or not 0 < (played := arrived.offered / tally.script.tasks) < _WORTH_ENDING:
            return None
        strains = {
            clause: strain
            for clause in tally.clauses
            if clause.kind in ("percentile", "share")
            if (strain := self._strain(clause, tally.over(Window(), clause.of), run, tally.script))
        }
        if not strains:
            return None
        refused = (Outcome.ABORTED, Outcome.DISCARDED)
        kinds = tally.counts[Window()].values()
        return CutRun(
            *(run.cell, run.repeat, run.seed, run.engine, run.machine),
            clauses=frozenset(strains),
            distance=max(strains.values()) / played,
            has_rejections=any(
                each.caller_ran or each.outcomes[[*refused]].any() for each in kinds
            ),
        )

    def _strain(self, clause: Clause, counts: Counts, run: Run, script: Script) -> float:
        """The least share of its limit that the run will use, if that is too much; or else 0."""
        profile, tasks = self.profile, script.tasks
        if not profile.background.keys().isdisjoint(clause.of):
            tasks = run_demand(profile, run.cell.load, profile.serving(run.cell.setup))[1].jobs
        most_tasks = tasks * 1.02 + 10 * math.sqrt(tasks)
        if clause.percentile:
            rank = counts.latency.count - math.ceil(allowed_share(clause) * most_tasks)
            least = float(counts.latency.at_ranks(np.array([rank]))[0]) if rank > 0 else 0.0
        else:
            lost = counts.offered - counts.latency.count
            least = (lost if clause.key == "loss" else counts.caller_ran) / most_tasks
        if least <= most_in_one_repeat(clause, self.repeats) * _SPARE:
            return 0.0
        return least / clause.limit if clause.limit else 1 + 100 * least
