"""The course of a search for the smallest setup: simulate, confirm, and look around the winner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from harness.analysis.fixes import Setting
from harness.analysis.judged import Judged
from harness.analysis.run import Cell
from harness.analysis.verdict import Verdict, worst
from harness.results.answers import Shortage
from harness.runner.trial import MOST_ADDED_UP_TO, Trial
from harness.search.climbing import Failure, climb, finish
from harness.search.descent import Descent
from harness.search.misses import Hurdle, Miss
from harness.search.screening import tasks_needed
from harness.search.sieve import Sieve
from harness.search.space import Space, apart_from_queue, queue_room, rung_of, upward
from harness.search.vetting import Vetting
from harness.spec.setup import Setup
from harness.wording.progress import confirming, moving_on

MOST_CONFIRMATIONS = 4
_RUNNER_UP_THREADS = (1.0, 1.25, 2.0)  # The first sizes above these multiples of the winner's.
_NEAREST_SHOWN = 3


def verdict_of(judged: Sequence[Judged]) -> Verdict:
    return worst(each.judgement.verdict for each in judged)


@dataclass
class Sizing:
    """A search, with what it has found so far."""

    space: Space
    vetting: Vetting
    chosen: Setup | None = None
    real: list[list[Judged]] = field(default_factory=list)  # Each setup tried, at each load.

    @property
    def trial(self) -> Trial:
        return self.vetting.sieve.trial

    @property
    def repeats(self) -> int:
        return self.vetting.sieve.repeats

    @property
    def loads(self) -> Sequence[float]:
        return self.vetting.required

    def shortage(self, replicas: int) -> Shortage | None:
        return self.space.shortage(self.trial.experiment, replicas, self.loads[-1])

    def search(self) -> None:
        """The fewest replicas come first, and the other numbers are then lowered for those."""
        space = self.space
        counts = [n for n in space.replicas if space.is_within_budget(n) and not self.shortage(n)]
        footholds: dict[int, Setup] = {}

        def test(rung: int) -> Failure | None:
            start = space.start(self.trial.experiment, counts[rung], self.loads[-1])
            found = self._descent(start).foothold(start)
            if isinstance(found, Miss):
                return Failure(found.distance)
            footholds[counts[rung]] = found
            return None

        while counts and (lowest := finish(climb(counts), test)) is not None:
            foothold = footholds[counts[lowest]]
            if (chosen := self._descent(foothold).smallest(foothold)) is not None:
                self.chosen = chosen
                return
            counts = counts[lowest + 1 :]

    def confirm(self, real: Trial) -> None:
        """Plays one qualifying setup after another on the real engine, until one is backed."""
        setup = self.chosen
        while setup is not None:
            real.progress.note(confirming(setup, real.experiment.engine.name))
            tried = real.assess([Cell(setup, load) for load in self.loads], self.repeats)
            self.real.append(tried)
            self.chosen = None if verdict_of(tried) == "refuted" else setup
            verdicts = {each.judgement.verdict for each in tried}
            if verdicts == {"backed"} or "failed" in verdicts:
                return
            setup = self._after(tried) if len(self.real) < MOST_CONFIRMATIONS else None
            if setup is not None:
                real.progress.note(moving_on(verdict_of(tried)))

    def steps_down(self, setup: Setup) -> Iterator[tuple[Setting, Miss | Shortage]]:
        """For each number that could be lower, what speaks against its next step."""
        descent = self._descent(setup)
        fewer = [n for n in self.space.replicas if n < setup.replicas][-1:]
        for count in fewer:
            misses = [m for m in self.vetting.misses.values() if m.cell.setup.replicas == count]
            if why := self.shortage(count) or min(misses, key=lambda m: m.rank, default=None):
                yield Setting("replicas"), why
        for dial in descent.dials:
            if rung := rung_of(dial, dial.value(setup)):
                lower = dial.turned(setup, dial.values[rung - 1])
                if isinstance(found := descent.fitted(lower, [dial], Hurdle.VETTING), Miss):
                    yield dial.setting, found

    def runners_up(self, setup: Setup) -> list[Setup]:
        """Of a lone pool whose runs are short: the smallest at a few larger sizes."""
        descent = self._descent(setup)
        if len(setup.pools) > 1 or len(descent.dials) != 1 or self.vetting.sieve.excerpt:
            return []
        [dial] = descent.dials
        threads, tried = dial.value(setup), {each[0].cell.setup for each in self.real}
        sizes = (dial.values[rung_of(dial, threads * by // 1 + 1)] for by in _RUNNER_UP_THREADS)
        larger = (dial.turned(setup, size) for size in dict.fromkeys(sizes) if size > threads)
        # Only a pool that grows is apt to fail at a lighter load.
        hurdle = Hurdle.VETTING if setup.specs[0].grows_when_full else Hurdle.LONG_RUNS
        found = (descent.shortened(each, hurdle) for each in larger)
        return [each for each in found if each not in tried and not self.vetting.miss(each, hurdle)]

    def nearest(self) -> list[Miss]:
        """Of different sizes."""
        by_size: dict[object, Miss] = {}
        for miss in sorted(self.vetting.misses.values(), key=lambda miss: miss.rank):
            setup = miss.cell.setup
            by_size.setdefault((setup.replicas, *(p.most_threads for p in setup.specs)), miss)
        return list(by_size.values())[: 1 if self.vetting.sieve.excerpt else _NEAREST_SHOWN]

    def _descent(self, setup: Setup) -> Descent:
        return Descent(self.vetting, self.space.dials(setup.replicas))

    def _after(self, tried: Sequence[Judged]) -> Setup | None:
        """The next to try: with longer queues if they alone overflowed, or else more of all."""
        setup = longer = tried[0].cell.setup
        descent = self._descent(setup)
        unbacked = (each for each in tried if each.judgement.verdict != "backed" and each.measured)
        misses = [Miss.of(each, Hurdle.REPEATS) for each in unbacked]
        for dial in descent.pools if not any(miss.is_slow for miss in misses) else ():
            own = dial.pool(setup)
            for pool in reversed(dial.shapes[dial.value(setup)]):
                is_longer = queue_room(pool) > queue_room(own)
                if is_longer and apart_from_queue(pool) == apart_from_queue(own):
                    overflowed = any(miss.overflowed(dial.name) for miss in misses)
                    longer = longer.with_pools({dial.name: pool} if overflowed else {})
        if longer != setup and not self.vetting.miss(longer, Hurdle.VETTING):
            return longer
        for larger in list(upward(setup, descent.dials))[1:2]:
            if isinstance(found := descent.raised(larger, Hurdle.VETTING), Setup):
                return found
        return None


def find_size(
    space: Space, trial: Trial, second: Trial, loads: Sequence[float], repeats: int | None
) -> Sizing:
    """Without `repeats` it takes the fewest of the usual counts with which anything is backed."""
    profile, typical = trial.profile, Cell(space.roomiest(space.replicas[0]), loads[-1])
    per_run = trial.experiment.tasks(replace(typical, load=loads[0]))
    counts = [repeats] if repeats else [MOST_ADDED_UP_TO // by for by in (4, 2, 1)]
    for count in counts:
        sizing = Sizing(space, Vetting(Sieve(trial, count, typical), second, loads))
        if per_run * count < tasks_needed(profile) * 0.9:
            continue
        sizing.search()
        if sizing.chosen or not any(each.wants_repeats for each in sizing.nearest()):
            break
    return sizing
