"""Plays long runs, on the simulator, and says how many a setup needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.analysis.findings import LACK_OF_DATA
from harness.analysis.long_run import CONTINUATION, SECOND_PLAYING, LongRun
from harness.analysis.nesting import Nesting
from harness.analysis.run import Cell, Run
from harness.analysis.tally import Tally
from harness.engines.base import Watch
from harness.engines.codes import Stop
from harness.engines.sim.engine import SimEngine, Simulation
from harness.runner.experiment import Experiment
from harness.runner.sharing import Played
from harness.spec.limits import MAX_RUN_S
from harness.workload.script import Script
from harness.workload.spans import MOST_CONTINUED_TASKS

MOST_LONG_RUNS = 10
_SECOND_PLAYINGS = 5  # As many as the usual repeats.
_MOST_TASKS = 2 * MOST_CONTINUED_TASKS  # In all the long runs of a cell, unless one alone has more.
_FIRST_REPEAT = 1_000_000  # Far from any repeat of the profile itself, so the seeds are its own.


@dataclass(frozen=True, eq=False)
class LongExperiment(Experiment):
    """Its runs are long runs."""

    engine: SimEngine

    def can_play(self, cell: Cell) -> bool:
        return self.engine.refusal(cell.setup, self.script(cell, 0)) is None

    def _write(self, repeat: int, load: float, serving: int) -> Script:
        """Even repeats are first playings, which drain however long that takes."""
        script = super()._write(_FIRST_REPEAT + repeat, load, serving)
        return script.continued() if repeat % 2 else replace(script, drain_s=MAX_RUN_S)

    def tasks(self, cell: Cell) -> float:
        return self.script(cell, 0).tasks + self.script(cell, 1).tasks

    def _play_anew(self, cell: Cell, repeat: int, watch: Watch) -> Played:
        simulation = Simulation(self.engine, cell.setup)
        first, second = (self.script(cell, 2 * repeat + each) for each in (0, 1))
        warming = simulation.play(first, replace(watch, detail=False))
        if warming.stop != Stop.DONE:  # How it ended is all that there is to judge.
            return Played(Tally(first, cell.setup, long=True), [warming])
        tally = Tally(second, cell.setup, detail=watch.detail, long=True)
        return Played(tally, [warming, simulation.play(second, replace(watch, on_tasks=tally.add))])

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
