"""Finds the single changes that make a setup hold, by playing them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from harness.analysis.checks import Check
from harness.analysis.findings import Code
from harness.analysis.fixes import Fix, Fixes, Setting
from harness.analysis.judged import Judged
from harness.analysis.run import Cell
from harness.runner.trial import Trial
from harness.search.climbing import CAREFUL, HASTY, Climb, Failure, climb
from harness.search.ladders import Ladder, is_spent, ladders
from harness.search.misses import Hurdle, Miss, distance
from harness.search.preference import preferred
from harness.search.screening import is_backed, looks_well
from harness.search.sieve import Sieve

_HELPS = 0.9  # A change helps if it takes the strain below this share of what it was.
_NEARLY_BEST = 1.05
_MOST_SHOWN = 3
_PLENTY_OF_TASKS = 50_000  # With so many, the next rung is cheaper to play than more repeats.
_COST = 4.0  # In verdicts. For the estimate alone.

Play = Callable[[Sequence[Cell]], list[Judged]]


def needs_fixing(judged: Judged) -> bool:
    judgement = judged.judgement
    at_fault = judgement.blocks & {Code.NEEDS_CPUS, Code.STILL_GROWING}
    return bool(judged.measured) and (judgement.verdict == "refuted" or bool(at_fault))


def find_fixes(trial: Trial, judged: Judged, repeats: int, *, adds_repeats: bool) -> Fixes | None:
    """As `check` would judge each with the same options. None if the simulator cannot play it."""
    (sim, cell), repeats = trial.model_of(judged, to_vary=True), max(repeats, 2)
    # What stands for a user's own code in the simulator is no setting of theirs.
    fixed = ("resource", "cpus") if judged.task_times else ()
    if sim.experiment.engine.refusal(cell.setup, sim.experiment.script(cell, 0)):
        return None
    sim.progress.expect(sim.forecast([cell], repeats).simulated_s * _COST)
    if trial.experiment.engine.real:
        [judged] = sim.assess([cell], repeats, detailed=repeats)
        if is_backed(judged):
            return Fixes(reproduced=False)
    order = preferred(sim.profile, judged)
    every = sorted(ladders(sim.profile, judged), key=lambda each: order(each.setting))
    tries = [_Try(e, cell.load) for e in every if e.values and e.setting.knob not in fixed]
    judge = sim.settle if adds_repeats else sim.assess
    search = _Search(Sieve(sim, repeats, cell, _is_promising), judged, lambda c: judge(c, repeats))
    search.run(tries)

    working = {each: each.rung for each in _without_needless(tries) if each.passed}
    helping = {e: rung for e in tries if not e.passed and (rung := e.most_helpful()) is not None}
    most_helping = sorted(helping, key=lambda each: each.seen[helping[each]])[:_MOST_SHOWN]
    chosen = working or {each: helping[each] for each in most_helping}
    played = search.verdicts([each.cell(rung) for each, rung in chosen.items()])
    outcomes = list(zip(chosen, played, strict=True))
    if not working:
        outcomes.sort(key=lambda pair: distance(pair[1].judgement))
    found = (
        Fix(
            each.ladder.setting,
            each.ladder.values[chosen[each]],
            after.judgement.verdict,
            _now(judged.judgement.broken, after),
        )
        for each, after in outcomes
    )
    futile = (each.ladder.setting for each in tries if not each.passed and each not in helping)
    return Fixes(tuple(found), tuple(futile))


@dataclass(eq=False)
class _Try:
    ladder: Ladder
    load: float
    passed: bool = True  # Whether some rung has passed the latest test.
    rung: int = 0  # The lowest that did, or else the nearest.
    # How far each rung that failed was from holding, as a share of how far the setup itself is.
    seen: dict[int, float] = field(default_factory=dict)

    def cell(self, rung: int) -> Cell:
        return Cell(self.ladder.setup_at(self.ladder.values[rung]), self.load)

    def most_helpful(self) -> int | None:
        best = min(self.seen.values(), default=math.inf)
        near = (rung for rung, share in self.seen.items() if share <= best * _NEARLY_BEST)
        return min(near) if best < _HELPS else None


@dataclass(frozen=True)
class _Search:
    sieve: Sieve
    judged: Judged
    verdicts: Play

    def run(self, tries: Sequence[_Try]) -> None:
        """Each test is dearer and stricter than the one before, and starts where that ended."""
        sieve, own = self.sieve, Miss.of(self.judged, Hurdle.LONG_RUNS)
        for each in tries:
            each.passed = not is_spent(sieve.trial.profile, each.ladder.setting, own)
        tries = [each for each in tries if each.passed]
        if self.judged.long_run is None:  # Or else its repeats show nothing amiss.
            if sieve.excerpt and (glance := sieve.misses([own.cell], Hurdle.EXCERPT)[0]):
                self._climb(tries, Hurdle.EXCERPT, glance.distance)
            for hurdle in (Hurdle.FIRST_REPEAT, Hurdle.REPEATS):
                self._climb(tries, hurdle, own.distance)
                # On a long profile, one whole run that fails at a ladder's best is enough.
                tries = [each for each in tries if each.passed or not sieve.excerpt]
        left = list(tries)
        while batch := [each for each in _without_needless(tries) if each.passed and each in left]:
            self._climb(batch, Hurdle.FIRST_LONG_RUN, own.distance)
            self._climb([each for each in batch if each.passed], Hurdle.LONG_RUNS, own.distance)
            left = [each for each in left if each not in batch]

    def _climb(self, tries: Sequence[_Try], hurdle: Hurdle, before: float) -> None:
        """Plays a rung of every ladder at a time, so that all the cores have work."""
        profile, is_dear = self.sieve.trial.profile, hurdle > Hurdle.REPEATS or self.sieve.excerpt
        widest = HASTY if is_dear and hurdle != Hurdle.EXCERPT else CAREFUL
        climbs: dict[_Try, Climb] = {
            # A guide can be wrong, so a ladder that failed it gets one try, at its best.
            each: climb(
                each.ladder.values[: None if each.passed else each.rung + 1], each.rung, widest
            )
            for each in tries
        }
        asked = {each: next(steps) for each, steps in climbs.items()}
        nearest: dict[_Try, tuple[float, int]] = {}
        while asked:
            misses = self._test([each.cell(rung) for each, rung in asked.items()], hurdle)
            for (each, rung), miss in zip(list(asked.items()), misses, strict=True):
                failure = None
                if miss:
                    failure = Failure(miss.distance, is_spent(profile, each.ladder.setting, miss))
                    nearest[each] = min((miss.distance, rung), nearest.get(each, (math.inf, rung)))
                    # A rung that fails sooner than the setup itself is no help.
                    if miss.parts and (miss.hurdle > Hurdle.REPEATS or not self.judged.long_run):
                        each.seen[rung] = miss.distance / max(before, 1e-9)
                try:
                    asked[each] = climbs[each].send(failure)
                except StopIteration as end:
                    each.passed = end.value is not None
                    each.rung = end.value if each.passed else nearest[each][1]
                    del asked[each]

    def _test(self, cells: Sequence[Cell], hurdle: Hurdle) -> list[Miss | None]:
        """The last test is the verdict itself."""
        misses = self.sieve.misses(cells, min(hurdle, Hurdle.FIRST_LONG_RUN))
        if hurdle < Hurdle.LONG_RUNS:
            return misses
        judged = self.verdicts([cell for cell, miss in zip(cells, misses, strict=True) if not miss])
        late = {each.cell: Miss.of(each, hurdle) for each in judged if not is_backed(each)}
        return [miss or late.get(cell) for cell, miss in zip(cells, misses, strict=True)]


def _is_promising(judged: Judged) -> bool:
    open_checks = (each for each in judged.judgement.checks if each.status == "open")
    return looks_well(judged) and all(each.tasks < _PLENTY_OF_TASKS for each in open_checks)


def _without_needless(tries: Sequence[_Try]) -> list[_Try]:
    """Where a pool's core or its max is enough, raising both is no news."""
    working = (each.ladder.setting for each in tries if each.passed)
    needless = {Setting("threads", each.name) for each in working if each.knob in ("core", "max")}
    return [each for each in tries if each.ladder.setting not in needless]


def _now(broken: Sequence[Check], after: Judged) -> tuple[Check, ...]:
    """The same checks after a change; or the whole run's, for a stretch that is no longer amiss."""
    long_checks = after.long_run.checks if after.long_run else ()
    by_place = {(c.clause, c.window): c for c in (*after.judgement.checks, *long_checks)}
    whole = {check.clause: check for check in after.judgement.checks if not check.window}
    still = [check for check in after.judgement.broken if after.judgement.verdict != "backed"]
    now = [by_place.get((check.clause, check.window), whole[check.clause]) for check in broken]
    # A change that cures latency by shedding tasks has to say so.
    shed = [each for each in whole.values() if each.clause.key == "loss" and each.value > 0]
    shown = {check.clause: check for check in (*now, *still)}
    return (*shown.values(), *(check for check in shed if check.clause not in shown))
