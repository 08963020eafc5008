"""Tests cells from the cheapest test to the dearest, and plays no more than it takes to tell."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from harness.analysis.judged import Judged
from harness.analysis.long_run import CONTINUATION
from harness.analysis.run import Cell, Run
from harness.errors import RunError
from harness.runner.experiment import Experiment, Order
from harness.runner.trial import Trial
from harness.search.cutoff import CutRun, Impatient
from harness.search.excerpts import busiest_stretch
from harness.search.misses import Hurdle, Miss, is_faulty
from harness.search.screening import is_backed, is_out_of_reach, looks_well

_EARLY_LOOKS = (1, 3, 7)  # Repeats.


@dataclass
class Sieve:
    """`typical` is a cell like those that are to come, and `passes` judges all their repeats."""

    trial: Trial
    repeats: int
    typical: Cell
    passes: Callable[[Judged], bool] = is_backed
    _runs: dict[tuple[Cell, int], Run] = field(default_factory=dict, init=False)
    _found: dict[tuple[Cell, Hurdle], Miss | None] = field(default_factory=dict, init=False)

    @cached_property
    def excerpt(self) -> Trial | None:
        """Of the profile's busiest stretch. None if the profile is short."""
        trial, own = self.trial, self.trial.experiment
        serving = own.profile.serving(self.typical.setup)
        if (stretch := busiest_stretch(own.profile, self.typical.load, serving)) is None:
            return None
        experiment = Experiment(stretch, own.engine, own.seed)
        return Trial(experiment, trial.dispatcher, trial.jobs, trial.progress)

    @property
    def guides(self) -> list[Hurdle]:
        return [Hurdle.EXCERPT, Hurdle.FIRST_REPEAT] if self.excerpt else [Hurdle.FIRST_REPEAT]

    def misses(self, cells: Sequence[Cell], hurdle: Hurdle) -> list[Miss | None]:
        """For each cell, None if it passes."""
        new = [cell for cell in dict.fromkeys(cells) if (cell, hurdle) not in self._found]
        found: dict[Cell, Miss | None] = dict.fromkeys(new)
        if new and hurdle > Hurdle.REPEATS:
            found.update(zip(new, self.misses(new, Hurdle(hurdle - 1)), strict=True))
        if standing := [cell for cell, miss in found.items() if miss is None]:
            found.update((miss.cell, miss) for miss in self._test(standing, hurdle))
        self._found.update(((cell, hurdle), miss) for cell, miss in found.items())
        return [self._found[cell, hurdle] for cell in cells]

    def _test(self, cells: list[Cell], hurdle: Hurdle) -> Iterator[Miss]:
        if hurdle == Hurdle.EXCERPT:
            return _glances((self.excerpt or self.trial).screen(cells, 1), hurdle)
        if hurdle == Hurdle.FIRST_REPEAT:
            return self._first_repeat(cells)
        if hurdle == Hurdle.REPEATS:
            return self._all_repeats(cells)
        screened = self.trial.screen(cells, self.repeats)
        if hurdle == Hurdle.LONG_RUNS:
            lasted = self.trial.last(screened)
            return (Miss.of(each, hurdle) for each in lasted if not self.passes(each))
        # More long runs can settle what one leaves open, or shows by luck in its second playing.
        return (
            Miss.of(each, hurdle)
            for each in self.trial.last(screened, most_runs=1)
            if _does_not_last(each)
        )

    def _first_repeat(self, cells: list[Cell]) -> Iterator[Miss]:
        cut = self._play(cells, 1)
        yield from (Miss.cut_short(run, Hurdle.FIRST_REPEAT) for run in cut.values())
        whole = [cell for cell in cells if cell not in cut]
        yield from _glances(self.trial.screen(whole, 1), Hurdle.FIRST_REPEAT)

    def _all_repeats(self, cells: list[Cell]) -> Iterator[Miss]:
        for played in (*(each for each in _EARLY_LOOKS if each < self.repeats), self.repeats):
            cut = self._play(cells, played)
            found = {cell: Miss.cut_short(run, Hurdle.REPEATS) for cell, run in cut.items()}
            for judged in self.trial.screen([cell for cell in cells if cell not in cut], played):
                if miss := self._so_far(judged):
                    found[judged.cell] = miss
            yield from found.values()
            cells = [cell for cell in cells if cell not in found]

    def _so_far(self, judged: Judged) -> Miss | None:
        if len(judged.runs) == self.repeats:
            return None if self.passes(judged) else Miss.of(judged, Hurdle.REPEATS)
        clauses = [
            clause
            for clause in self.trial.profile.clauses
            if is_out_of_reach(clause, judged.runs, self.repeats)
        ]
        is_out = clauses or is_faulty(judged.judgement)
        return Miss.of(judged, Hurdle.REPEATS, clauses) if is_out else None

    def _play(self, cells: Sequence[Cell], repeats: int) -> dict[Cell, CutRun]:
        """Hands the whole runs to the trial, and returns those that were cut short."""
        own, wanted = self.trial.experiment, [(c, n) for c in cells for n in range(repeats)]
        impatient = Impatient(own.profile, own.engine, own.seed, patient=own, repeats=self.repeats)
        orders = [Order(*key, detail=False) for key in wanted if key not in self._runs]
        for run in self.trial.play(impatient, orders):
            if run.error:
                raise RunError(f"a simulated run failed, so the search cannot go on: {run.error}")
            self._runs[run.cell, run.repeat] = run
            self.trial.remember([] if isinstance(run, CutRun) else [run])
        runs = (self._runs[key] for key in reversed(wanted))
        return {run.cell: run for run in runs if isinstance(run, CutRun)}


def _glances(judged: Sequence[Judged], hurdle: Hurdle) -> Iterator[Miss]:
    for each in judged:
        if not looks_well(each):
            yield Miss.of(each, hurdle, (check.clause for check in each.judgement.broken))


def _does_not_last(judged: Judged) -> bool:
    missed = (each for each in judged.judgement.checks if each.status == "missed")
    return is_faulty(judged.judgement) or any(each.window == CONTINUATION for each in missed)
