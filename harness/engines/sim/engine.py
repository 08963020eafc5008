"""The `sim` engine."""

import contextlib
import math
import queue
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from harness.engines.base import Caps, Engine, Refusal, Watch
from harness.engines.sim.arming import RUN, Warmth, arm, arm_pool, cold, warmth_of
from harness.engines.sim.costs import INSTANT, PLATFORM_THREADS, VIRTUAL_THREADS, Costs
from harness.engines.sim.kernel import simulate
from harness.engines.sim.readout import settled_tasks, totals_of, unsettled_tasks
from harness.engines.sim.slots import first_slots, more_slots
from harness.engines.sim.state import PIECE, RUNNING, SPARE
from harness.engines.tasks import Totals
from harness.errors import RunError
from harness.spec.limits import MAX_THREAD_CAP
from harness.spec.setup import Setup
from harness.workload.arrivals import ARRIVAL
from harness.workload.script import Script

_CAPS = Caps(MAX_THREAD_CAP, 2**62)  # It takes no threads or payloads of this machine.
_NO_ARRIVALS = np.zeros(0, ARRIVAL)
# A `RunState` is large and mostly untouched. Reusing one spares the page faults of the rest.
_spare_rooms: queue.LifoQueue[NDArray[Any]] = queue.LifoQueue()


@dataclass(frozen=True)
class SimEngine(Engine):
    caps: Caps = _CAPS
    costs: Costs = PLATFORM_THREADS

    name: ClassVar[str] = "sim"
    real: ClassVar[bool] = False

    def prepare(self) -> dict[str, str]:
        simulate.load()
        return {"numba": version("numba")}

    def refusal(self, setup: Setup, script: Script) -> Refusal | None:
        executors = {pool.executor for pool in setup.specs}
        if not executors:
            return Refusal("it has no pool to play")
        if not script.profile.has_times:
            return Refusal("the profile has no `steps` to say how long tasks take")
        if "work-stealing" in executors:
            return Refusal("it does not model work stealing", "jvm")
        if "virtual" in executors and script.profile.uses_cpu:
            problem = "it does not model how virtual threads share the cores in `cpu` steps"
            return Refusal(problem, "jvm")
        return None

    def play(self, setup: Setup, script: Script, watch: Watch) -> Totals:
        return Simulation(self, setup).play(script, watch)


class Simulation:
    """A service that can play one script after another. Each finds the threads of the last."""

    def __init__(self, engine: SimEngine, setup: Setup) -> None:
        self._engine, self._setup = engine, setup
        self._warmth: list[Warmth] = [cold(pool, engine.caps) for pool in setup.specs]

    def play(self, script: Script, watch: Watch) -> Totals:
        engine, setup = self._engine, self._setup
        # With no delays, threads take their tasks before the next is due.
        costs = INSTANT if script.lockstep else engine.costs
        with _room() as room:
            run = arm(room, setup, script, engine.caps, costs, watch.detail)
            for index, pool in enumerate(setup.specs):
                is_virtual = pool.executor == "virtual" and costs != INSTANT
                own_costs = VIRTUAL_THREADS if is_virtual else costs
                arm_pool(run, index, pool, own_costs, self._warmth[index])
            watch.on_ready()
            totals = _play_through(room, script, watch)
            self._warmth = [warmth_of(run, index) for index in range(len(setup.pools))]
        return totals


@contextlib.contextmanager
def _room() -> Iterator[NDArray[Any]]:
    try:
        room = _spare_rooms.get_nowait()
    except queue.Empty:
        room = np.zeros(1, RUN)
    try:
        yield room
    finally:
        _spare_rooms.put(room)


def _play_through(room: NDArray[Any], script: Script, watch: Watch) -> Totals:
    run = room[0]
    slots = first_slots(run, script)
    pieces, arrivals = iter(script.arrivals()), _NO_ARRIVALS
    while True:
        if run["next_arrival"] == len(arrivals):
            run["next_arrival"], arrivals = 0, next(pieces, _NO_ARRIVALS)
            run["arrival_s"] = arrivals["due_s"][0] if len(arrivals) else math.inf
        if run["slots_used"] + SPARE >= run["slots"]:
            slots = more_slots(run, slots)
        run["halt"] = run["stop"] != RUNNING
        simulate(room, *slots, arrivals)
        has_stopped = run["stop"] != RUNNING
        if run["settled"] + SPARE >= PIECE or (has_stopped and run["settled"]):
            watch.on_tasks(settled_tasks(run))
            run["settled"] = 0
        if has_stopped:
            break
        if watch.cancelled.is_set():
            raise RunError("the run was cancelled.")
    unplayed = chain([arrivals[run["next_arrival"] :]], pieces)
    for tasks in unsettled_tasks(run, slots.jobs, script.spans, unplayed):
        if len(tasks):
            watch.on_tasks(tasks)
    return totals_of(run, slots.jobs)
