"""Makes room for the jobs of a run, and more as they need it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.engines.codes import Stop
from harness.engines.sim.arming import JOB
from harness.engines.sim.state import AGENDAS, LATER, SPARE, VACANT, Role, Trees
from harness.spec.limits import MAX_SIMULATED_IN_FLIGHT
from harness.workload.draws import key_for
from harness.workload.script import Script

_FEWEST_SLOTS = 64  # More would make the agendas deeper, and so slower.


class Slots(NamedTuple):
    jobs: NDArray[Any]
    trees: Trees


def first_slots(run: Any, script: Script) -> Slots:
    """With a loop in each of the first."""
    due_s, spans, users = script.loops
    run["slots_used"] = count = len(due_s)
    slots = _empty(run)
    if count:
        loops = slots.jobs[:count]
        loops["role"], loops["span"], loops["parent"], loops["spoilt"] = Role.LOOP, spans, users, 1
        loops["key"] = key_for(key_for(script.keys[spans], users), np.zeros(1, int))
        loops["outstanding"] = run["spans"]["size"][spans]
        loops["due_s"] = loops["event_s"] = due_s
        slots.trees[LATER, len(slots.jobs) :][:count] = 0
    return slots


def more_slots(run: Any, old: Slots) -> Slots:
    if run["slots"] >= MAX_SIMULATED_IN_FLIGHT:
        run["stop"] = Stop.MEMORY_CAP
        return old
    new, count = _empty(run), len(old.jobs)
    new.jobs.view(np.uint8)[: old.jobs.nbytes] = old.jobs.view(np.uint8)
    new.trees[:, len(new.jobs) :][:, :count] = old.trees[:, count:]
    return new


def _empty(run: Any) -> Slots:
    count = max(1 << (int(run["slots_used"]) + SPARE).bit_length(), _FEWEST_SLOTS)
    run["leaves"], run["slots"] = count, min(count, MAX_SIMULATED_IN_FLIGHT)
    run["unsorted"] = run["slots_used"]
    return Slots(np.zeros(count, JOB), np.full((AGENDAS, 2 * count), VACANT))
