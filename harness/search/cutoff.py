"""Ends a simulated run as soon as its tasks so far keep its setup from being backed."""

import math
from dataclasses import dataclass, replace

import numpy as np

from harness.analysis.checks import allowed_share
from harness.analysis.counts import Counts
from harness.analysis.measure import measure
from harness.analysis.run import Cell, Run
from harness.analysis.tally import Tally
from harness.analysis.windows import Window
from harness.engines.base import Watch
from harness.engines.codes import Outcome
from harness.engines.tasks import Tasks
from harness.runner.experiment import Experiment
from harness.search.screening import most_in_one_repeat
from harness.spec.slo import Clause
from harness.workload.demand import run_demand
from harness.workload.script import Script

_SPARE = 1.002  # For the width of a histogram's bucket.
_WORTH_ENDING = 0.8  # Of a run's tasks. Past this, its figures are worth more than the time saved.


@dataclass(frozen=True, eq=False)
class CutRun(Run):
    """It has no figures but these."""

    clauses: frozenset[Clause] = frozenset()  # Those that are out of reach.
    distance: float = math.inf  # How far over its limit, and how soon.
    has_rejections: bool = False


class _OutOfReach(Exception):
    def __init__(self, run: CutRun) -> None:
        self.run = run


@dataclass(frozen=True, eq=False, kw_only=True)
class Impatient(Experiment):
    """Plays the runs of `patient`, for a verdict from `repeats` of them."""

    patient: Experiment
    repeats: int

    def script(self, cell: Cell, repeat: int) -> Script:
        return self.patient.script(cell, repeat)

    def _play(self, run: Run, watch: Watch) -> Run:
        script = self.script(run.cell, run.repeat)
        if any(span.loops for span in script.spans):  # Nothing bounds how many tasks there are.
            return super()._play(run, watch)
        tally = Tally(script, run.cell.setup)

        def add(tasks: Tasks) -> None:
            tally.add(tasks)
            if cut := self._cut(run, tally):
                raise _OutOfReach(cut)

        try:
            totals = self.engine.play(run.cell.setup, script, replace(watch, on_tasks=add))
        except _OutOfReach as end:
            return end.run
        return measure(run, tally, totals, self.engine)

    def _cut(self, run: Run, tally: Tally) -> CutRun | None:
        arrived = tally.over(Window())
        if not 0 < (played := arrived.offered / tally.script.tasks) < _WORTH_ENDING:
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
