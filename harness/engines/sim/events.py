"""The event loop.

An event passes down one line of stations: run, submit, end, close, begin. Each station is called
from one place only, so that it can be inlined without being compiled again and again.
"""

import math
from typing import Any

from harness.engines.codes import Outcome
from harness.engines.sim.clients import admit, close, take_due
from harness.engines.sim.compiling import uncounted
from harness.engines.sim.containers import bits_of, mend_agendas, plan_soon, set_wait
from harness.engines.sim.contention import share_cpus
from harness.engines.sim.jobs import begin, end
from harness.engines.sim.meters import ring_alarm, sample_before
from harness.engines.sim.pool import dequeue, execute, rest, wake
from harness.engines.sim.state import LATER, RUNNING, WAITING, Jobs, Role, RunState, State, Trees
from harness.engines.sim.steps import advance
from harness.workload.program import NONE


def simulate(run: RunState, slots: Any, agendas: Any, piece: Any) -> None:
    """Plays until `halt` is set. Of events at the same time, the first branch goes first."""
    jobs: Jobs = uncounted(slots)
    trees: Trees = uncounted(agendas)
    arrivals = uncounted(piece)
    mend_agendas(run, jobs, trees)
    while not run.halt:
        running = submitted = ended = closed = starting = NONE
        soon_s = run.soon_s[run.soon]
        due_s = max(min(run.arrival_s, run.first_s[LATER]), run.submit_after_s)
        submit_s = due_s if run.free_callers else math.inf
        other_s = min(soon_s, min(submit_s, min(run.burnt_s, run.alarm_s)))
        if run.first_key[WAITING] <= bits_of(other_s):
            run.now_s = max(run.now_s, min(run.first_s[WAITING], other_s))
            running = run.first_slot[WAITING]
            set_wait(run, jobs, trees, running, math.inf)
        elif soon_s <= other_s:
            run.now_s, slot = soon_s, run.soon_slot[run.soon]
            run.soon -= 1
            if slot > NONE:
                running = slot
            else:
                starting = wake(run, jobs, trees, ~slot)
        elif submit_s <= other_s:
            run.now_s = submit_s
            slot = take_due(run, jobs, trees, arrivals)
            submitted, closed = (slot, NONE) if admit(run, jobs, slot) else (NONE, slot)
        elif run.burnt_s <= other_s:
            run.now_s = run.burnt_s
            running = share_cpus(run, jobs, trees, NONE, 0.0)
        else:
            event_s = min(run.first_s[WAITING], soon_s, submit_s, run.burnt_s)
            slot, is_client = ring_alarm(run, jobs, event_s)
            closed, ended = (slot, NONE) if is_client else (NONE, slot)

        if running > NONE:
            until_s, submitted = advance(run, jobs, trees, running)
            if until_s < math.inf:
                set_wait(run, jobs, trees, running, until_s)
            elif jobs[running].outcome != Outcome.UNFINISHED.value:
                ended = running

        if submitted > NONE:
            job = jobs[submitted]
            slot, wake_s, took_s = execute(run, jobs, submitted)
            if job.role == Role.ATTEMPT.value:
                run.submit_after_s = run.now_s + took_s
            elif not job.borrowed:
                plan_soon(run, jobs, trees, running, run.now_s + took_s)
            if slot > NONE:
                is_dropped = jobs[slot].outcome != Outcome.UNFINISHED.value
                ended, starting = (slot, NONE) if is_dropped else (NONE, slot)
            elif wake_s < math.inf:
                plan_soon(run, jobs, trees, -1 - job.pool, wake_s)

        if ended > NONE:
            job = jobs[ended]
            if job.state >= State.RUNNING.value and not job.borrowed:
                pool = run.pools[job.pool]
                if pool.queued:
                    starting = dequeue(jobs, pool)
                    jobs[starting].started_s = run.now_s
                else:
                    rest(run, pool)
            if end(run, jobs, trees, ended):
                closed = ended
        if closed > NONE:
            close(run, jobs, trees, closed)

        if starting > NONE:
            set_wait(run, jobs, trees, starting, begin(run, jobs[starting]))
        if run.memory_bytes > run.peak_memory_bytes:
            run.peak_memory_bytes = run.memory_bytes
            if run.memory_bytes > run.memory_ceiling_bytes:
                run.halt, run.stop = 1, run.stop_at_ceiling
    if run.stop != RUNNING:
        sample_before(run, run.now_s, True)
