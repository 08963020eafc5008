"""The event loop.

An event passes down one line of stations: run, submit, end, close, begin. Each station is called
from one place only, so that it can be inlined without being compiled again and again.
"""

import math
from typing import Any

from harness.engines.codes import Outcome
from harness.engines.sim.clients import admit, close, take_due
from harness.engines.sim.compiling import inlined
from harness.engines.sim.containers import (
    comes_by,
    first_s,
    mend_agendas,
    plan_soon,
    put_on,
    take_off,
)
from harness.engines.sim.contention import share_cpus
from harness.engines.sim.jobs import begin, end, pool_of
from harness.engines.sim.meters import ring_alarm, sample_before
from harness.engines.sim.pool import dequeue, execute, rest, wake
from harness.engines.sim.state import LATER, RUNNING, WAITING, Jobs, Role, RunState, State, Trees
from harness.engines.sim.steps import advance
from harness.workload.program import NONE


def simulate(room: Any, jobs: Jobs, trees: Trees, arrivals: Any) -> None:
    """Plays until `halt` is set."""
    run: RunState = room[0]
    mend_agendas(run, jobs, trees)
    # Each call becomes a copy of the loop, in which the compiler knows whether the run is plain.
    if run.plain:
        _play(run, jobs, trees, arrivals, True)
    else:
        _play(run, jobs, trees, arrivals, False)
    if run.stop != RUNNING:
        sample_before(run, run.now_s, True)


@inlined
def _play(run: RunState, jobs: Jobs, trees: Trees, arrivals: Any, plain: bool) -> None:
    """Of events at the same time, the first branch goes first."""
    now_s = run.now_s  # What waits for the time gets it sooner from here than from memory.
    while not run.halt:
        running = submitted = ended = closed = starting = NONE
        soon_s = run.soon_s[run.soon]
        due_s = run.arrival_s if plain else min(run.arrival_s, run.first_s[LATER])
        submit_s = max(due_s, run.submit_after_s) if run.free_callers else math.inf
        timer_s = run.alarm_s if plain else min(run.burnt_s, run.alarm_s)
        other_s = min(soon_s, min(submit_s, timer_s))
        if comes_by(run, WAITING, other_s):
            running = take_off(run, trees, WAITING)
            run.now_s = now_s = max(now_s, min(jobs[running].event_s, other_s))
        elif soon_s <= other_s:
            run.now_s = now_s = soon_s
            slot = run.soon_slot[run.soon]
            run.soon -= 1
            if not plain and slot > NONE:
                running = slot
            else:
                starting = wake(run, jobs, trees, 0 if plain else ~slot)
        elif submit_s <= other_s:
            run.now_s = now_s = submit_s
            slot = take_due(run, jobs, trees, arrivals, plain)
            submitted, closed = (slot, NONE) if admit(run, jobs, slot, plain) else (NONE, slot)
        elif not plain and run.burnt_s <= other_s:
            run.now_s = now_s = run.burnt_s
            running = share_cpus(run, jobs, trees, NONE, 0.0)
        else:
            event_s = min(first_s(run, jobs, WAITING), soon_s, submit_s, run.burnt_s)
            slot, is_client = ring_alarm(run, jobs, event_s)
            now_s = run.now_s
            if not plain:
                closed, ended = (slot, NONE) if is_client else (NONE, slot)

        if running > NONE:
            until_s, submitted = advance(run, jobs, trees, running, plain)
            if until_s < math.inf:
                put_on(run, jobs, trees, WAITING, running, until_s)
            elif plain or jobs[running].outcome != Outcome.UNFINISHED.value:
                ended = running

        start_s = now_s
        if submitted > NONE:
            job = jobs[submitted]
            starting, ended, start_s, took_s = execute(run, jobs, submitted, now_s, plain)
            if plain or job.role == Role.ATTEMPT.value:
                run.submit_after_s = now_s + took_s
            elif not job.borrowed:
                plan_soon(run, jobs, trees, running, now_s + took_s)
            if starting == NONE and start_s < math.inf:
                if plain and _is_next(run, start_s):  # As it nearly always is.
                    run.now_s = now_s = start_s
                    starting = wake(run, jobs, trees, 0)
                else:
                    plan_soon(run, jobs, trees, ~pool_of(job, plain), start_s)

        if ended > NONE:
            job = jobs[ended]
            if job.state >= State.RUNNING.value and not job.borrowed:
                pool = run.pools[pool_of(job, plain)]
                if pool.queued:
                    starting = dequeue(jobs, pool)
                else:
                    rest(run, pool)
            if end(run, jobs, trees, ended, plain):
                closed = ended
        if closed > NONE:
            close(run, jobs, trees, closed, plain)

        if starting > NONE:
            put_on(run, jobs, trees, WAITING, starting, begin(run, jobs[starting], start_s, plain))
        if submitted > NONE and run.memory_bytes > run.peak_memory_bytes:
            run.peak_memory_bytes = run.memory_bytes
            if run.memory_bytes > run.memory_ceiling_bytes:
                run.halt, run.stop = 1, run.stop_at_ceiling


@inlined
def _is_next(run: RunState, wake_s: float) -> bool:
    """Whether nothing in a plain run comes before a worker wakes."""
    is_soonest = wake_s < min(run.arrival_s, run.alarm_s) and not run.halt
    return is_soonest and not comes_by(run, WAITING, wake_s)
