"""What a setup has to pass, beyond being backed at the highest load, to be the answer of `size`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from harness.analysis.judged import Judged
from harness.analysis.run import Cell
from harness.runner.trial import Trial
from harness.search.loads import knees, ladder, playable, tidy
from harness.search.misses import Hurdle, Miss
from harness.search.screening import looks_well, speaks_against
from harness.search.sieve import Sieve
from harness.spec.setup import Setup

LOWEST_LOAD = 0.1


@dataclass
class Vetting:
    """A setup qualifies if it is backed at the required loads and refuted at no lighter one.

    The best of many is often a lucky one, so `second`, on another seed, can veto it.
    """

    sieve: Sieve
    second: Trial
    required: Sequence[float]  # Ascending.
    # Of each setup that was played in full, the miss that showed the most.
    misses: dict[Setup, Miss] = field(default_factory=dict, init=False)
    _vetted: dict[Setup, Miss | None] = field(default_factory=dict, init=False)

    def miss(self, setup: Setup, hurdle: Hurdle) -> Miss | None:
        [miss] = self.together([setup], min(hurdle, Hurdle.LONG_RUNS))
        if miss is None and hurdle == Hurdle.VETTING:
            if setup not in self._vetted:
                self._vetted[setup] = self._vet(setup)
            if miss := self._vetted[setup]:
                self.misses[setup] = miss
        return miss

    def together(self, setups: Sequence[Setup], hurdle: Hurdle) -> list[Miss | None]:
        """At the highest load, side by side."""
        found = self.sieve.misses([Cell(setup, self.required[-1]) for setup in setups], hurdle)
        if hurdle >= Hurdle.REPEATS:
            self.misses.update((miss.cell.setup, miss) for miss in found if miss)
        return found

    def lighter_loads(self, setup: Setup) -> list[float]:
        profile, base = self.sieve.trial.profile, self.required[0]
        low, high = tidy(base * LOWEST_LOAD, 6), self.required[-1]
        rungs = [tidy(base * rung, 6) for rung in ladder(LOWEST_LOAD, high / base)]
        loads = playable(profile, [*rungs, *knees(profile, setup)])
        return [load for load in loads if low <= load < high and load not in self.required]

    def second_opinion(self, setup: Setup) -> Judged:
        """At the required load where it has the least room."""
        cells = [Cell(setup, load) for load in reversed(self.required)]
        own = self._judge(self.sieve.trial, cells)
        tightest = max(own, key=lambda each: round(each.judgement.strain, 1))
        return self._judge(self.second, [tightest.cell])[0]

    def _vet(self, setup: Setup) -> Miss | None:
        others = [Cell(setup, load) for load in reversed(self.required[:-1])]
        for miss in filter(None, self.sieve.misses(others, Hurdle.LONG_RUNS)):
            return replace(miss, hurdle=Hurdle.VETTING)
        if speaks_against((opinion := self.second_opinion(setup)).judgement):
            return replace(Miss.of(opinion, Hurdle.VETTING), second=opinion.judgement)
        refuted = self._refuted_when_lighter(setup)
        worst = max(refuted, key=lambda each: each.judgement.strain, default=None)
        return Miss.of(worst, Hurdle.VETTING) if worst else None

    def _refuted_when_lighter(self, setup: Setup) -> list[Judged]:
        """A pool that grows only when full is slow at some lighter loads, perhaps only after a
        while. Any other is judged in full only where a short look gives cause."""
        sieve, cells = self.sieve, [Cell(setup, load) for load in self.lighter_loads(setup)]
        looks = (sieve.excerpt or sieve.trial).screen(cells, 1 if sieve.excerpt else sieve.repeats)
        suspects = [each.cell for each in looks if not looks_well(each)]
        grows = any(pool.grows_when_full for pool in setup.specs)
        for batch in (suspects, cells if grows else []):
            judged = self._judge(sieve.trial, batch)
            if refuted := [each for each in judged if each.judgement.verdict == "refuted"]:
                return refuted
        return []

    def _judge(self, trial: Trial, cells: Sequence[Cell]) -> list[Judged]:
        return trial.last(trial.screen(cells, self.sieve.repeats))
