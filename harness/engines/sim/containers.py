"""The slots, and the agendas that keep them in order of time.

An agenda is a tournament tree with a leaf for each slot, in which each node holds the least key
below it. Unlike a heap it has no branch that the processor could guess wrong, and its cost hardly
grows with the jobs in flight. A key is the bits of a time, with the slot's number in place of the
last few. So times that differ only in those bits count as a tie, and ties go by slot.
"""

import math

import numpy as np

from harness.engines.sim.compiling import compiled, inlined
from harness.engines.sim.layout import PLACES
from harness.engines.sim.state import (
    AGENDAS,
    MOST_SOON,
    SPARE,
    VACANT,
    WAITING,
    Jobs,
    Role,
    RunState,
    Trees,
)
from harness.workload.program import NONE


@inlined
def take_slot(run: RunState, jobs: Jobs) -> int:
    slot = run.free_slot
    if slot > NONE:
        run.free_slot = jobs[slot].behind
        return slot
    slot = run.slots_used
    run.slots_used = slot + 1
    run.halt |= run.slots_used + SPARE >= run.slots
    return slot


@inlined
def free_slot(run: RunState, jobs: Jobs, slot: int) -> None:
    job = jobs[slot]
    job.role, job.behind, run.free_slot = Role.FREE.value, run.free_slot, slot


@inlined
def _enter(run: RunState, jobs: Jobs, trees: Trees, agenda: int, slot: int, time_s: float) -> None:
    """Puts a slot on an agenda; or, with an infinite time, takes it off."""
    jobs[slot].event_s = time_s
    leaves = run.leaves
    key, node = bits_of(time_s) & -leaves | slot, (leaves + slot) & PLACES
    while node > 1:
        trees[agenda, node] = key
        key = min(key, trees[agenda, node ^ 1])
        node >>= 1
    run.first_slot[agenda] = first = key & (leaves - 1) & PLACES
    run.first_key[agenda] = key & -leaves
    run.first_s[agenda] = jobs[first].event_s if key < VACANT else math.inf


@inlined
def bits_of(time_s: float) -> int:
    """They are in the same order as the times."""
    bits: int = np.float64(time_s).view(np.int64)  # type: ignore[assignment]
    return bits


@inlined
def set_wait(run: RunState, jobs: Jobs, trees: Trees, slot: int, until_s: float) -> None:
    """Nearly every task comes here, so this has its own copy of the code."""
    _enter(run, jobs, trees, WAITING, slot, until_s)


@compiled
def enter(run: RunState, jobs: Jobs, trees: Trees, agenda: int, slot: int, time_s: float) -> None:
    _enter(run, jobs, trees, agenda & PLACES, slot & PLACES, time_s)


@compiled
def mend_agendas(run: RunState, jobs: Jobs, trees: Trees) -> None:
    """New trees come with nothing but a mark on each leaf that is in use."""
    for agenda in range(AGENDAS):
        for slot in range(run.unsorted):
            if trees[agenda, run.leaves + slot] < VACANT:
                enter(run, jobs, trees, agenda, slot, jobs[slot].event_s)
    run.unsorted = 0


@inlined
def take_first(run: RunState, jobs: Jobs, trees: Trees, agenda: int) -> int:
    slot = run.first_slot[agenda]
    enter(run, jobs, trees, agenda, slot, math.inf)
    return slot


@inlined
def plan_soon(run: RunState, jobs: Jobs, trees: Trees, slot: int, time_s: float) -> None:
    """A job carries on in a moment. Slot `~n` stands for a worker of pool n that wakes.

    Few such events are ever pending, so a sorted list is quicker than an agenda.
    """
    place = run.soon
    if place >= MOST_SOON and slot > NONE:
        enter(run, jobs, trees, WAITING, slot, time_s)
        return
    run.soon = place + 1
    times_s, slots = run.soon_s, run.soon_slot
    while place > 0 and times_s[place] <= time_s:
        times_s[place + 1], slots[place + 1] = times_s[place], slots[place]
        place -= 1
    times_s[place + 1], slots[place + 1] = time_s, slot
