"""The slots, and the agendas that keep them in order of time.

An agenda is a tournament tree with a leaf for each slot, in which each node holds the least key
of the four below it. Unlike a heap it has no branch that the processor could guess wrong, and its
cost hardly grows with the jobs in flight. A key is the bits of a time, with the slot's number in
place of the last few. So times that differ only in those bits count as a tie, and ties go by slot.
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
def put_on(run: RunState, jobs: Jobs, trees: Trees, agenda: int, slot: int, time_s: float) -> None:
    jobs[slot].event_s = time_s
    key, node = bits_of(time_s) & -run.leaves | slot, (run.leaves + slot) & PLACES
    run.first_key[agenda] = min(run.first_key[agenda], key)
    while node > 1:
        trees[agenda, node] = min(trees[agenda, node], key)
        node >>= 2


@inlined
def take_off(run: RunState, trees: Trees, agenda: int) -> int:
    """Removes the first slot, and returns it."""
    slot = first_slot(run, agenda)
    key, node = VACANT, (run.leaves + slot) & PLACES
    while node > 1:
        trees[agenda, node] = key
        beside = min(trees[agenda, node ^ 1], trees[agenda, node ^ 2], trees[agenda, node ^ 3])
        key, node = min(key, beside), node >> 2
    run.first_key[agenda] = key
    return slot


@inlined
def first_slot(run: RunState, agenda: int) -> int:
    return run.first_key[agenda] & (run.leaves - 1) & PLACES


@inlined
def first_s(run: RunState, jobs: Jobs, agenda: int) -> float:
    return jobs[first_slot(run, agenda)].event_s if run.first_key[agenda] < VACANT else math.inf


@inlined
def comes_by(run: RunState, agenda: int, time_s: float) -> bool:
    return run.first_key[agenda] <= bits_of(time_s) | (run.leaves - 1)


@inlined
def bits_of(time_s: float) -> int:
    """They are in the same order as the times."""
    bits: int = np.float64(time_s).view(np.int64)  # type: ignore[assignment]
    return bits


@compiled
def enter(run: RunState, jobs: Jobs, trees: Trees, agenda: int, slot: int, time_s: float) -> None:
    """`put_on` where that is too seldom used for a copy of its own. It keeps `first_s` true."""
    put_on(run, jobs, trees, agenda & PLACES, slot & PLACES, time_s)
    run.first_s[agenda] = first_s(run, jobs, agenda)


@compiled
def take_first(run: RunState, jobs: Jobs, trees: Trees, agenda: int) -> int:
    """The same for `take_off`."""
    slot = take_off(run, trees, agenda & PLACES)
    run.first_s[agenda] = first_s(run, jobs, agenda)
    return slot


@compiled
def mend_agendas(run: RunState, jobs: Jobs, trees: Trees) -> None:
    """New trees come with nothing but a mark on each leaf that is in use."""
    for agenda in range(AGENDAS):
        if run.unsorted:
            run.first_key[agenda] = VACANT
        for slot in range(run.unsorted):
            if trees[agenda, run.leaves + slot] < VACANT:
                trees[agenda, run.leaves + slot] = VACANT
                enter(run, jobs, trees, agenda, slot, jobs[slot].event_s)
    run.unsorted = 0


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
