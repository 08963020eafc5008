"""Shorthand for playing a profile on the simulator."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.engines.base import Watch
from harness.engines.codes import Outcome
from harness.engines.sim.costs import PLATFORM_THREADS
from harness.engines.sim.engine import SimEngine
from harness.engines.tasks import Tasks, Totals
from harness.spec.profile_file import load_profile
from harness.spec.setup import Setup
from harness.workload.build import build_schedule
from harness.workload.script import Script, write_script

_COLUMNS = {
    "due_s": float,
    "latency_ms": np.float32,
    "wait_ms": np.float32,
    "outcome": np.uint8,
    "caller_ran": bool,
    "kind": np.int16,
    "span": np.int16,
    "turn": np.int32,
}
_LETTERS = "-ucfadtx"  # By `Outcome`.


@dataclass(frozen=True, eq=False)
class Played:
    setup: Setup
    script: Script
    pieces: list[Tasks]
    totals: Totals

    @cached_property
    def tasks(self) -> Tasks:
        """By due time, and then in the order in which they were settled."""
        columns = {
            name: np.concatenate([np.empty(0, kind), *(getattr(p, name) for p in self.pieces)])
            for name, kind in _COLUMNS.items()
        }
        return Tasks(**columns).where(np.argsort(columns["due_s"], kind="stable"))

    @cached_property
    def schedule(self):
        return build_schedule(self.script, self.setup)

    @property
    def pool(self):
        return self.totals.pools[0]

    @property
    def outcomes(self) -> str:
        return "".join(_LETTERS[each] for each in self.tasks.outcome)

    @property
    def lost(self):
        return self.tasks.outcome != Outcome.COMPLETED

    @property
    def latency_s(self):
        return self.tasks.latency_ms.astype(float) / 1000

    @property
    def wait_s(self):
        return self.tasks.wait_ms.astype(float) / 1000

    def threads_before(self, time_s: float) -> int:
        timeline = self.totals.timeline
        return timeline.threads[0, np.searchsorted(timeline.time_s, time_s) - 1]


def watched(play, setup: Setup, script: Script, detail: bool = False) -> Played:
    """`play` takes a `Watch`."""
    pieces: list[Tasks] = []
    watch = Watch(on_tasks=lambda t: pieces.append(t.where(np.arange(len(t)))), detail=detail)
    return Played(setup, script, pieces, play(watch))


def prepared(pool: str | None, seed: int = 1, **profile) -> tuple[Setup, Script]:
    loaded = load_profile(profile | ({"pool": pool} if pool else {}))
    setup = loaded.setup()
    return setup, write_script(loaded, seed, serving=loaded.serving(setup))


def play(pool=None, costs=PLATFORM_THREADS, caps=SimEngine.caps, detail=False, **profile) -> Played:
    setup, script = prepared(pool, **profile)
    engine = SimEngine(caps, costs)
    return watched(lambda watch: engine.play(setup, script, watch), setup, script, detail)


def poisson(per_s: float, seconds: float):
    return {"rate": f"{per_s}/s", "for": f"{seconds}s"}


def even(per_s: float, seconds: float):
    return poisson(per_s, seconds) | {"pattern": "even"}


def pause(seconds: float):
    return poisson(0, seconds)


def burst(tasks: int):
    return {"burst": tasks}


def wait(seconds: float, **more):
    return {"wait": f"{seconds}s", **more}


def spawn(count: int, *steps, **more):
    return {"spawn": {"count": count, "steps": list(steps), **more}}
