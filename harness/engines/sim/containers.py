"""The slots, the heaps and the agenda of coming events."""

import math

from harness.engines.sim.compiling import compiled, inlined
from harness.engines.sim.state import OVERFLOW, SORTED_EVENTS, SPARE, Jobs, Role, Run
from harness.workload.program import NONE


@inlined
def take_slot(run: Run, jobs: Jobs) -> int:
    slot = run.free_slot
    if slot != NONE:
        run.free_slot = jobs[slot].behind
        return slot
    slot = run.slots_used
    run.slots_used = slot + 1
    run.halt |= slot + SPARE >= run.slots
    return slot


@inlined
def free_slot(run: Run, jobs: Jobs, slot: int) -> None:
    job = jobs[slot]
    job.role, job.behind, run.free_slot = Role.FREE.value, run.free_slot, slot


@compiled
def push(run: Run, jobs: Jobs, heap: int, time_s: float, slot: int) -> None:
    place = run.heap_size[heap]
    run.heap_size[heap] = place + 1
    while place > 0:
        above = jobs[(place - 1) >> 1]
        if above.heap_s[heap] <= time_s:
            break
        entry = jobs[place]
        entry.heap_s[heap], entry.heap_slot[heap] = above.heap_s[heap], above.heap_slot[heap]
        place = (place - 1) >> 1
    entry = jobs[place]
    entry.heap_s[heap], entry.heap_slot[heap] = time_s, slot
    if place == 0:
        run.heap_first_s[heap] = time_s


@compiled
def pop(run: Run, jobs: Jobs, heap: int) -> int:
    first = jobs[0].heap_slot[heap]
    run.heap_size[heap] = size = run.heap_size[heap] - 1
    last = jobs[size]
    time_s, slot = last.heap_s[heap], last.heap_slot[heap]
    last.heap_s[heap] = math.inf  # So the last child always has a sibling to be compared with.
    entry, child = jobs[0], 1
    while child < size:
        child += jobs[child + 1].heap_s[heap] < jobs[child].heap_s[heap]
        below = jobs[child]
        if time_s <= below.heap_s[heap]:
            break
        entry.heap_s[heap], entry.heap_slot[heap] = below.heap_s[heap], below.heap_slot[heap]
        entry, child = below, 2 * child + 1
    if size:
        entry.heap_s[heap], entry.heap_slot[heap] = time_s, slot
    run.heap_first_s[heap] = jobs[0].heap_s[heap]
    return first


@inlined
def plan(run: Run, jobs: Jobs, time_s: float, slot: int) -> None:
    """A job carries on at this time. Slot `~n` stands for a worker of pool n that wakes.

    The first few events go in a sorted list, which is twice as fast as a heap.
    """
    place = run.events
    if place == SORTED_EVENTS:
        push(run, jobs, OVERFLOW, time_s, slot)
        return
    run.events = place + 1
    times_s, slots = run.event_s, run.event_slot
    while times_s[place & 63] <= time_s:  # The mask tells the compiler that it is never negative.
        times_s[(place & 63) + 1], slots[(place & 63) + 1] = times_s[place & 63], slots[place & 63]
        place -= 1
    times_s[(place & 63) + 1], slots[(place & 63) + 1] = time_s, slot
