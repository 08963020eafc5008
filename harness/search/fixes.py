"""Finds the single changes that make a setup hold, by playing them."""

import math
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field

from harness.analysis.checks import Check
from harness.analysis.findings import Code
from harness.analysis.fixes import Fix, Fixes, Setting
from harness.analysis.judged import Judged
from harness.analysis.run import Cell
from harness.runner.trial import Trial
from harness.search.ladders import Ladder, ladders
from harness.search.preference import preferred

_WIDEST_STRIDE = 1.5  # As a ratio of values. A range that works is seldom narrower.
_HELPS = 0.9  # A change helps if it takes the strain below this share of what it was.
_NEARLY_BEST = 1.05
_MOST_SHOWN = 3

Play = Callable[[Sequence[Cell]], list[Judged]]
# It asks for a rung to be played, is told the result, and ends with the lowest rung that passed.
Climb = Generator[int, Judged, int | None]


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
    verdicts: Play = lambda cells: (sim.settle if adds_repeats else sim.assess)(cells, repeats)  # noqa: E731
    if trial.experiment.engine.real:
        [judged] = sim.assess([cell], repeats, detailed=repeats)
        if judged.judgement.verdict == "backed":
            return Fixes(reproduced=False)
    every = ladders(sim.profile, judged)
    tries = [
        _Try(each, cell.load) for each in every if each.values and each.setting.knob not in fixed
    ]
    # Each test is dearer and stricter than the one before, and starts where that one passed.
    _climb_together(tries, lambda cells: sim.screen(cells, repeats), _looks_well)
    _climb_together(tries, lambda cells: sim.last(sim.screen(cells, repeats), 0, 1), _looks_well)
    _climb_together(tries, verdicts, lambda each: each.judgement.verdict == "backed")

    order = preferred(sim.profile, judged)
    tries.sort(key=lambda each: order(each.ladder.setting))
    before, broken = _distance(judged), judged.judgement.broken
    working = {each: each.lowest for each in tries if each.lowest is not None}
    helping = {each: rung for each in tries if (rung := each.most_helpful(before)) is not None}
    futile = tuple(each.ladder.setting for each in tries if each not in {*working, *helping})
    chosen = _without_needless(working) or helping
    played = verdicts([each.cell(rung) for each, rung in chosen.items()])
    found = [
        Fix(
            each.ladder.setting,
            each.ladder.values[rung],
            after.judgement.verdict,
            _now(broken, after),
        )
        for (each, rung), after in zip(chosen.items(), played, strict=True)
    ]
    if not working:
        by_help = sorted(zip(found, played, strict=True), key=lambda pair: _distance(pair[1]))
        found = [fix for fix, _ in by_help[:_MOST_SHOWN]]
    sim.forget(each.cell(rung) for each in tries for rung in each.seen)
    return Fixes(tuple(found), futile)


@dataclass(eq=False)
class _Try:
    ladder: Ladder
    load: float
    lowest: int | None = 0  # The lowest rung that has passed every test so far.
    seen: dict[int, float] = field(default_factory=dict)  # How far each rung was from holding.

    def cell(self, rung: int) -> Cell:
        return Cell(self.ladder.setup_at(self.ladder.values[rung]), self.load)

    def most_helpful(self, before: float) -> int | None:
        best = min(self.seen.values(), default=math.inf)
        near = (rung for rung, distance in self.seen.items() if distance <= best * _NEARLY_BEST)
        return min(near) if best < before * _HELPS else None

    def climb(self, start: int, passes: Callable[[Judged], bool]) -> Climb:
        """Takes ever longer strides until a rung passes, and then halves the last stride."""
        values, failed, rung = self.ladder.values, start - 1, start
        while not passes((yield rung)):
            if rung == len(values) - 1:
                return None
            near, failed = values[rung], rung
            rung += 1
            while rung < min(2 * failed - start + 2, len(values) - 1) and _is_near(
                near, values[rung + 1]
            ):
                rung += 1
        while rung - failed > 1:
            middle = (failed + rung) // 2
            failed, rung = (failed, middle) if passes((yield middle)) else (middle, rung)
        return rung


def _is_near(value: float, other: float) -> bool:
    return max(value, other) <= min(value, other) * _WIDEST_STRIDE + 1


def _climb_together(tries: Sequence[_Try], play: Play, passes: Callable[[Judged], bool]) -> None:
    """Plays a rung of every ladder at a time, so that all the cores have work."""
    climbs = {each: each.climb(each.lowest, passes) for each in tries if each.lowest is not None}
    asked = {each: next(climb) for each, climb in climbs.items()}
    while asked:
        played = play([each.cell(rung) for each, rung in asked.items()])
        for (each, rung), judged in zip(list(asked.items()), played, strict=True):
            each.seen[rung] = _distance(judged)
            try:
                asked[each] = climbs[each].send(judged)
            except StopIteration as end:
                each.lowest = end.value
                del asked[each]


def _looks_well(judged: Judged) -> bool:
    return judged.judgement.is_hopeful and not judged.judgement.broken


def _distance(judged: Judged) -> float:
    """From holding. A fault such as a deadlock is further than any miss of a limit."""
    judgement = judged.judgement
    faulty = any(each.effect == "refutes" for each in judgement.findings)
    return judgement.strain + 1e9 * faulty + (Code.STILL_GROWING in judgement.blocks)


def _without_needless(working: dict[_Try, int]) -> dict[_Try, int]:
    """Where a pool's core or its max is enough, raising both is no news."""
    enough = {
        each.ladder.setting.name for each in working if each.ladder.setting.knob in ("core", "max")
    }
    needless = {Setting("threads", name) for name in enough}
    return {each: rung for each, rung in working.items() if each.ladder.setting not in needless}


def _now(broken: Sequence[Check], after: Judged) -> tuple[Check, ...]:
    """The same checks after a change; or the whole run's, for a stretch that is no longer amiss."""
    long_checks = after.long_run.checks if after.long_run else ()
    by_place = {(c.clause, c.window): c for c in (*after.judgement.checks, *long_checks)}
    whole = {check.clause: check for check in after.judgement.checks if not check.window}
    still = [check for check in after.judgement.broken if after.judgement.verdict != "backed"]
    now = [by_place.get((check.clause, check.window), whole[check.clause]) for check in broken]
    return tuple({check.clause: check for check in (*now, *still)}.values())
