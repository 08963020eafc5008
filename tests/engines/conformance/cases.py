"""How a conformance case is written, and the engines that must pass it.

A case has to pass on a loaded machine. So it asserts counts, lower bounds on time, and the order of
events that are hundreds of milliseconds apart; never a tight upper bound.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pytest

from harness.engines.base import Caps, Engine, Watch, engine_class
from harness.engines.codes import Outcome
from harness.engines.fold.run import fold
from harness.engines.records import Records
from harness.engines.scheduled import ScheduledEngine
from harness.engines.tasks import Part, Tasks, Totals
from harness.spec.arrivals import Stage
from harness.spec.pool import PoolSpec, parse_pool
from harness.spec.profile_file import load_profile
from harness.spec.setup import Setup
from harness.workload.build import build_schedule
from harness.workload.schedule import Schedule
from harness.workload.script import Script, probe_script, without_units, write_script

ENGINES = {"python": (), "jvm": (pytest.mark.jvm,), "sim": (), "http": ()}  # With their marks.
# Those of them that are given only the cases they do not refuse. For the rest, a refusal fails.
PARTIAL_ENGINES: tuple[str, ...] = ("http",)

SLACK_S = 0.002  # For clocks that differ, and for a timer that rounds down.
_LETTERS = {
    Outcome.NOT_SUBMITTED: "-",
    Outcome.UNFINISHED: "u",
    Outcome.COMPLETED: "c",
    Outcome.FAILED: "f",
    Outcome.ABORTED: "a",
    Outcome.DISCARDED: "d",
    Outcome.TIMED_OUT: "t",
    Outcome.ABANDONED: "x",
}
_MOST_TOLD_APART = 40


@dataclass(frozen=True, eq=False)
class Case:
    setup: Setup
    script: Script
    caps: Caps

    def schedule(self) -> Schedule:
        return build_schedule(self.script, self.setup)

    def play(self, engine: Engine, watch: Watch | None = None) -> "Played":
        pieces: list[Tasks] = []
        watch = replace(
            watch or Watch(),
            on_tasks=lambda piece: pieces.append(piece.where(np.arange(len(piece)))),
            detail=True,
        )
        records = schedule = None
        if isinstance(engine, ScheduledEngine):
            schedule = self.schedule()
            records = engine.record(self.setup, schedule, watch)
            totals = fold(self.setup, self.script, schedule, records, watch)
        else:
            totals = engine.play(self.setup, self.script, watch)
        every = _in_order(pieces)
        return Played(**vars(totals), case=self, every=every, records=records, schedule=schedule)


def _in_order(pieces: list[Tasks]) -> Tasks:
    if not pieces:
        nothing = np.empty(0, np.uint8)
        return Tasks(*[nothing] * 8, spent_ms=np.empty((0, len(Part))))
    parts = max((each.spent_ms.shape[1] for each in pieces if each.spent_ms is not None), default=0)
    pieces = [  # The simulator does not tell where the time of left-over tasks went.
        replace(each, spent_ms=np.zeros((len(each), parts))) if each.spent_ms is None else each
        for each in pieces
    ]
    arrays = {
        name: np.concatenate([getattr(piece, name) for piece in pieces])
        for name in vars(pieces[0])
        if name != "grew_s"
    }
    every = Tasks(**arrays, grew_s=pieces[-1].grew_s)
    return every.where(np.lexsort((every.span, every.due_s)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Played(Totals):
    """Totals and tasks, with what was played and some shorthand."""

    case: Case
    every: Tasks  # By due time, and within a small burst in the order of submission.
    records: Records | None  # The simulator has none.
    schedule: Schedule | None

    @property
    def tasks(self) -> Tasks:
        """Those that arrive."""
        return self.every.where(self.every.kind < self.case.script.program.arriving_kinds)

    def of(self, kind: str) -> "Played":
        """With only the tasks of one kind."""
        index = self.case.script.program.kinds.index(kind)
        mine = self.every.where(self.every.kind == index)
        return replace(self, every=replace(mine, kind=np.zeros_like(mine.kind)))

    @property
    def outcomes(self) -> str:
        """A letter for each task: see `_LETTERS`."""
        return letters(self.tasks.outcome)

    @property
    def due_s(self):
        return self.tasks.due_s

    @property
    def latency_s(self):
        return self.tasks.latency_ms.astype(float) / 1000

    @property
    def ended_s(self):
        return self.due_s + self.latency_s

    @property
    def started_s(self):
        """NaN for a task that did not complete."""
        tasks = self.tasks
        return np.where(
            tasks.outcome == Outcome.COMPLETED, tasks.due_s + tasks.wait_ms / 1e3, np.nan
        )

    @property
    def ran_s(self):
        return self.ended_s - self.started_s

    @property
    def first_end_s(self) -> float:
        """Just before a task first let go of its thread. An HTTP client hears of that later."""
        if records := self.records:
            return float(np.nanmin(records.inside.freed_s + 0 * records.started_s)) - 1e-6
        return float(np.nanmin(self.ended_s + 0 * self.started_s)) - 1e-6

    def spent_s(self, part: Part | str):
        """Of each task: in a part, in the queue of a pool, or waiting for a resource."""
        names = [*Part, *dict(self.case.setup.pools), *dict(self.case.setup.resources)]
        return self.tasks.spent_ms[:, names.index(part)].astype(float) / 1000

    @property
    def pool(self):
        (only,) = self.pools
        return only

    @property
    def peak_threads(self) -> float:
        return self.pool.peak_threads

    @property
    def peak_queue(self) -> float:
        return self.pool.peak_queue

    @property
    def blocked(self) -> list[int]:
        """At the stop: on each resource, and last, in a JOIN."""
        return [*(each.blocked for each in self.resources), self.joining]

    def threads_before(self, time_s: float) -> float:
        return self.timeline.threads[0, self.timeline.time_s < time_s][-1]


def letters(outcomes) -> str:
    return "".join(_LETTERS[each] for each in outcomes)


def plays(pool: str | None = None, *, engines=ENGINES, caps: Caps | None = None, **profile: Any):
    """Runs a test on each engine, giving it as `run` the result of this pool and profile."""
    return _on(engines, case_of(pool, caps, **profile))


def probes(pool: str, tasks: int, *, caps: Caps | None = None):
    return _on(ENGINES, probe_of(pool, tasks, caps))


def case_of(pool: str | None = None, caps: Caps | None = None, **profile: Any) -> Case:
    loaded = load_profile(profile)
    setup = loaded.setup(loaded.pool_options.apply(parse_pool(pool)) if pool else None)
    return Case(setup, _told_apart(write_script(loaded, seed=1)), caps or Caps())


def probe_of(pool: PoolSpec | str, tasks: int, caps: Caps | None = None) -> Case:
    setup = without_units(Setup.of(parse_pool(pool) if isinstance(pool, str) else pool))
    return Case(setup, _told_apart(probe_script(tasks)), caps or Caps())


def _told_apart(script: Script) -> Script:
    """Gives each task of a small burst a stage of its own, by which it can be known."""
    stages: list[Stage] = []
    for stage in script.profile.arrivals:
        is_small = 0 < (stage.burst or 0) <= _MOST_TOLD_APART
        stages += [stage.model_copy(update={"burst": 1})] * stage.burst if is_small else [stage]
    split = write_script(script.profile.model_copy(update={"arrivals": stages}), *script.seeds)
    return replace(split, lockstep=script.lockstep)


def _on(engines, case: Case):
    params = [
        pytest.param((name, case), id=name, marks=ENGINES[name])
        for name in engines
        if name not in PARTIAL_ENGINES or not engine_class(name)().refusal(case.setup, case.script)
    ]
    return pytest.mark.parametrize("run", params, indirect=True)


def burst(tasks: int, slower: float = 1):
    return {"burst": tasks, "slower": slower}


def pause(seconds: float):
    return {"rate": "0/s", "for": f"{seconds}s"}


def even(per_s: float, seconds: float):
    return {"rate": f"{per_s}/s", "for": f"{seconds}s", "pattern": "even"}


def wait(seconds: float, **more: Any):
    return {"wait": f"{seconds}s", **more}


def spawn(count: int, *steps, **more: Any):
    return {"spawn": {"count": count, "steps": list(steps), **more}}


def detach(name: str, *steps, **more: Any):
    return spawn(1, *steps, name=name, join=False, **more)


def at_least(seconds, bound_s) -> bool:
    return bool(np.all(np.asarray(seconds) >= np.asarray(bound_s) - SLACK_S))


def same_time(expected_s):
    """For a time that the rules work out from others."""
    return pytest.approx(expected_s, abs=SLACK_S)
