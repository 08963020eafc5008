"""Plays whichever runs a verdict still needs, and judges them."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property

from harness.analysis.judged import Judged
from harness.analysis.long_run import judge_long_runs
from harness.analysis.run import Cell, Run
from harness.analysis.saturation import unplayed_doubts
from harness.analysis.verdict import clauses_at, judge
from harness.engines.own.steps import profile_keys
from harness.engines.own.timing import TaskTimes
from harness.engines.sim.engine import SimEngine
from harness.errors import RunError
from harness.runner.experiment import Dispatcher, Experiment, Order
from harness.runner.long_runs import MOST_LONG_RUNS, LongExperiment
from harness.runner.progress import Cost, Progress, WithoutNotes
from harness.spec.limits import MAX_CPUS
from harness.spec.profile import Profile
from harness.spec.profile_file import load_profile
from harness.spec.setup import Setup
from harness.spec.units import format_count

MOST_ADDED_UP_TO = 20  # Repeats.
_REPLAYS = 2
_FEW_LONG_RUNS = 3
_Runs = dict[tuple[Cell, int], Run]


@dataclass
class Trial:
    """`detailed` is how many of a cell's repeats get what plots and causes need. Real runs all do,
    and a long run does if more than one repeat does."""

    experiment: Experiment
    dispatcher: Dispatcher
    jobs: int | None = None
    progress: Progress = field(default_factory=Progress)
    on_run: Callable[[Run], None] = lambda run: None
    _runs: _Runs = field(default_factory=dict, init=False)
    _long_runs: _Runs = field(default_factory=dict, init=False)
    _models: dict[TaskTimes, "Trial"] = field(default_factory=dict, init=False)

    @property
    def profile(self) -> Profile:
        return self.experiment.profile

    @cached_property
    def what_if(self) -> "Trial":
        """The same tasks on the simulator, with nothing stored."""
        engine, progress = self.experiment.engine, WithoutNotes(self.progress)
        if isinstance(engine, SimEngine):
            return Trial(self.experiment, self.dispatcher, self.jobs, progress)
        simulated = Experiment(self.profile, SimEngine(), self.experiment.seed)
        return Trial(simulated, self.dispatcher, progress=progress)

    @cached_property
    def _long(self) -> LongExperiment:
        simulated = self.what_if.experiment
        assert isinstance(simulated.engine, SimEngine)
        return LongExperiment(simulated.profile, simulated.engine, simulated.seed)

    def model_of(self, judged: Judged, *, to_vary: bool = False) -> tuple["Trial", Cell]:
        """`what_if`, and this cell in it. A user's own code is played by its measured times: the
        cell's, or if other pools are to be tried, those of every cell."""
        if (times := judged.task_times) is None:
            return self.what_if, judged.cell
        if to_vary:
            cells: defaultdict[Cell, list[TaskTimes]] = defaultdict(list)
            for run in self._runs.values():
                cells[run.cell] += [run.task_times] if run.task_times else []
            times = TaskTimes.of_pools([TaskTimes.among(each) for each in cells.values() if each])
        if times not in self._models:
            profile = load_profile(self.profile.source.data | profile_keys(times))
            experiment = Experiment(profile, SimEngine(), self.experiment.seed)
            self._models[times] = Trial(experiment, self.dispatcher)
        model = self._models[times]
        written = model.profile.setup(dict(judged.cell.setup.pools))
        setup = replace(judged.cell.setup, resources=written.resources, cpus=written.cpus)
        return model, replace(judged.cell, setup=setup)

    def remember(self, runs: Iterable[Run]) -> None:
        """Takes over the runs of this experiment from a resumed folder. Failed ones play again."""
        mine = (self.experiment.engine.name, self.experiment.seed, None)
        for run in runs:
            if (run.engine, run.seed, run.error) == mine:
                self._runs[run.cell, run.repeat] = run

    def forget(self, cells: Iterable[Cell]) -> None:
        """Frees the runs of cells that a search has no more use for."""
        done = set(cells)
        self._runs = {key: run for key, run in self._runs.items() if key[0] not in done}
        self._long_runs = {key: run for key, run in self._long_runs.items() if key[0] not in done}

    def forecast(self, cells: Sequence[Cell], repeats: int) -> Cost:
        """What it takes to assess these cells, if each has a long run."""
        orders = [Order(cell, repeat, False) for cell in cells for repeat in range(repeats)]
        own_s, long_s = self.dispatcher.estimate_s(self.experiment, orders, self.jobs), 0.0
        if self.profile.long_run and not self.profile.shutdown and self._long.can_play(cells[0]):
            simulated = self.what_if
            long_s = simulated.dispatcher.estimate_s(self._long, orders[::repeats], simulated.jobs)
        return Cost(long_s, own_s) if self.experiment.engine.real else Cost(long_s + own_s)

    def play(self, experiment: Experiment, orders: list[Order]) -> list[Run]:
        """The runs of a search's own experiment. None is kept."""
        what = f"{format_count(len(orders), 'run')} on {experiment.engine.name}"
        return list(self._play(experiment, self.dispatcher, what, orders, self.jobs))

    def screen(self, cells: Sequence[Cell], repeats: int, detailed: int = 0) -> list[Judged]:
        """By each cell's first `repeats` repeats alone. This can rule out, but is no verdict."""
        real = self.experiment.engine.real
        wanted = (
            Order(cell, repeat, real or repeat < detailed)
            for cell in dict.fromkeys(cells)
            for repeat in range(repeats)
        )
        orders = _lacking(self._runs, wanted)
        what = f"{format_count(len(orders), 'run')} on {self.experiment.engine.name}"
        self._play_repeats(what, orders, self.jobs)
        judged = [self._judge(cell, repeats) for cell in cells]
        for _ in range(_REPLAYS if real else 0):
            if not self._replay_noisy(judged, {(order.cell, order.repeat) for order in orders}):
                break
            judged = [self._judge(cell, repeats) for cell in cells]
        return judged

    def last(
        self, screened: Sequence[Judged], detailed: int = 0, most_runs: int = MOST_LONG_RUNS
    ) -> list[Judged]:
        """Puts those that could still be backed through the long run.

        Fewer `most_runs` make it quicker and more lenient, as suits a search on its way.
        """
        if not self.profile.long_run or self.profile.shutdown:
            return list(screened)
        if any(each.task_times for each in screened):
            return [self._last_as_measured(each, detailed, most_runs) for each in screened]
        hopeful = [each for each in screened if each.judgement.is_hopeful and len(each.runs) > 1]
        unplayable = {each.cell for each in hopeful if not self._long.can_play(each.cell)}
        found = {each.cell: self._unplayed(each) for each in hopeful if each.cell in unplayable}
        counts = {each.cell: 1 for each in hopeful if each.cell not in unplayable}
        by_cell = {each.cell: each for each in hopeful}
        while counts:
            self._play_long(counts, detail=detailed > 1)
            for cell, count in list(counts.items()):
                runs = [self._long_runs[cell, number] for number in range(count)]
                long_run = judge_long_runs(self.profile, clauses_at(self.profile, cell.load), runs)
                found[cell] = by_cell[cell].after(long_run, runs)
                wanted = self._long.wanted(cell, runs, long_run)
                counts[cell] = wanted if long_run.refutes else min(wanted, most_runs)
                # A few at a time, since one that collapses makes the rest needless.
                is_cut = count < _FEW_LONG_RUNS < counts[cell] and not long_run.against
                counts[cell] = _FEW_LONG_RUNS if is_cut else counts[cell]
                if counts[cell] <= count:
                    del counts[cell]
        return [found.get(each.cell, each) for each in screened]

    def assess(self, cells: Sequence[Cell], repeats: int, detailed: int = 0) -> list[Judged]:
        """The verdict on each cell, from its first `repeats` repeats and its long run."""
        judged = self.last(self.screen(cells, repeats, detailed), detailed)
        return self._unless_cpus_would_cure(judged, repeats)

    def settle(self, cells: Sequence[Cell], repeats: int, detailed: int = 0) -> list[Judged]:
        """Like `assess`, but doubles the repeats, up to a cap, where only chance is in the way."""
        judged = dict(zip(cells, self.assess(cells, repeats, detailed), strict=True))
        while repeats < MOST_ADDED_UP_TO:
            unsettled = [cell for cell in cells if judged[cell].judgement.wants_repeats]
            if not unsettled:
                break
            repeats = min(2 * repeats, MOST_ADDED_UP_TO)
            self.progress.note(f"Not settled yet: going on to {repeats} repeats.")
            judged.update(zip(unsettled, self.assess(unsettled, repeats, detailed), strict=True))
        return [judged[cell] for cell in cells]

    def in_detail(self, judged: Sequence[Judged]) -> list[Judged]:
        """The same verdicts, with what plots and causes need. No real run is played again."""
        screened = [
            self._judge(each.cell, len(each.runs))
            if self.experiment.engine.real
            else self.screen([each.cell], len(each.runs), len(each.runs))[0]
            for each in judged
        ]
        lasted = zip(judged, self.last(screened, detailed=2), strict=True)
        return [replace(new, judgement=old.judgement) for old, new in lasted]

    def _judge(self, cell: Cell, repeats: int) -> Judged:
        runs = [self._runs[cell, repeat] for repeat in range(repeats)]
        unseen = () if self.experiment.engine.sees_background else self.profile.background
        return Judged(runs, judge(self.profile, runs, unseen))

    def _last_as_measured(self, judged: Judged, detailed: int, most_runs: int) -> Judged:
        if not (judged.task_times and judged.judgement.is_hopeful):
            return judged
        model, cell = self.model_of(judged)
        runs = [replace(run, cell=cell, task_times=None) for run in judged.runs]
        [lasted] = model.last([replace(judged, runs=runs)], detailed, most_runs)
        return replace(lasted, runs=judged.runs)

    def _unplayed(self, judged: Judged) -> Judged:
        doubts = unplayed_doubts(self.experiment.script(judged.cell, 0), judged.runs)
        return replace(judged, judgement=judged.judgement.adding(findings=doubts))

    def _unless_cpus_would_cure(self, judged: list[Judged], repeats: int) -> list[Judged]:
        """A profile that does not say how many cores there are is not refuted for lack of them."""
        if not self.profile.uses_cpu:
            return judged
        roomy = {
            each.cell: Cell(_with_every_core(each), each.cell.load)
            for each in judged
            if each.judgement.verdict == "refuted" and each.cell.setup.pools
            if each.cell.setup.cpus is None
        }
        tried = self.what_if.assess(list(roomy.values()), max(repeats, 2)) if roomy else []
        self.what_if.forget(roomy.values())
        cured = {cell for cell, each in zip(roomy, tried, strict=True) if each.judgement.is_hopeful}
        return [
            replace(each, judgement=each.judgement.for_want_of_cpus())
            if each.cell in cured
            else each
            for each in judged
        ]

    def _replay_noisy(self, judged: Sequence[Judged], fresh: set[tuple[Cell, int]]) -> bool:
        noisy = [
            run
            for each in judged
            for run in _suspects(each)
            if run.neighbours and (each.judgement.disturbed or (run.cell, run.repeat) in fresh)
        ]
        if noisy:
            width = max(1, min(run.neighbours + 1 for run in noisy) // 3)
            what = f"{format_count(len(noisy), 'run')} again, with fewer neighbours, after lag"
            self._play_repeats(what, [Order(run.cell, run.repeat, True) for run in noisy], width)
        return bool(noisy)

    def _play_repeats(self, what: str, orders: list[Order], most: int | None) -> None:
        with closing(self._play(self.experiment, self.dispatcher, what, orders, most)) as runs:
            for run in runs:
                self._runs[run.cell, run.repeat] = run
                self.on_run(run)

    def _play_long(self, counts: dict[Cell, int], *, detail: bool) -> None:
        wanted = (Order(cell, number, detail) for cell in counts for number in range(counts[cell]))
        orders, simulated = _lacking(self._long_runs, wanted), self.what_if
        what = f"{format_count(len(orders), 'long run')} on sim"
        with closing(
            self._play(self._long, simulated.dispatcher, what, orders, simulated.jobs)
        ) as runs:
            for run in runs:
                if run.error:
                    raise RunError(f"a long run failed: {run.error}")
                self._long_runs[run.cell, run.repeat] = run

    def _play(
        self,
        experiment: Experiment,
        dispatcher: Dispatcher,
        what: str,
        orders: list[Order],
        most: int | None,
    ) -> Generator[Run, None, None]:
        if not orders:
            return
        # Loads go in the order given, and the runs of one script go together.
        loads = {
            load: at for at, load in enumerate(dict.fromkeys(each.cell.load for each in orders))
        }
        orders.sort(key=lambda each: (loads[each.cell.load], each.cell.setup.replicas, each.repeat))
        begin = self.progress.begin_real if experiment.engine.real else self.progress.begin
        begin(what, len(orders), dispatcher.estimate_s(experiment, orders, most))
        try:
            with closing(dispatcher.play(experiment, orders, most)) as runs:
                for run in runs:
                    yield run
                    self.progress.advance()
        finally:
            self.progress.end()


def _lacking(played: _Runs, wanted: Iterable[Order]) -> list[Order]:
    return [
        order
        for order in wanted
        if (run := played.get((order.cell, order.repeat))) is None
        or (order.detail and run.series is None and run.error is None)
    ]


def _with_every_core(judged: Judged) -> Setup:
    """With a core for each thread, the executors that the simulator lacks are like plain pools."""
    setup = judged.cell.setup
    plain = {name: replace(pool, executor="thread-pool") for name, pool in setup.pools}
    return replace(setup.with_pools(plain), cpus=MAX_CPUS)


def _suspects(judged: Judged) -> list[Run]:
    """The runs whose lag spoiled their figures; or all, if smaller lags add up to a doubt."""
    distorted = [run for run in judged.runs if run.noise.distorting]
    return distorted or (list(judged.runs) if judged.judgement.disturbed else [])
