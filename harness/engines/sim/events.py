"""The event loop.

An event passes down one line of stations: run, submit, end, close, begin. Each station is called
from one place only, so that it can be inlined without being compiled again and again.
"""

import math
from typing import Any

from harness.engines.codes import Outcome
from harness.engines.sim.clients import admit, close, take_due
from harness.engines.sim.compiling import uncounted
from harness.engines.sim.containers import plan, pop
from harness.engines.sim.contention import share_cpus
from harness.engines.sim.jobs import begin, end
from harness.engines.sim.meters import ring_alarm, sample_before
from harness.engines.sim.pool import dequeue, execute, rest
from harness.engines.sim.state import LATER, OVERFLOW, RUNNING, Jobs, Role, Run, State
from harness.engines.sim.steps import advance
from harness.workload.program import NONE


def simulate(run: Run, slots: Any, piece: Any) -> None:
    """Plays until `halt` is set. Of events at the same time, the first branch goes first."""
    jobs: Jobs = uncounted(slots)
    arrivals = uncounted(piece)
    while not run.halt:
        listed_s = run.event_s[run.events & 63]
        planned_s = min(listed_s, run.heap_first_s[OVERFLOW])
        due_s = max(min(run.arrival_s, run.heap_first_s[LATER]), run.submit_after_s, run.now_s)
        submit_s = due_s if run.free_callers else math.inf
        time_s = min(planned_s, submit_s, run.burnt_s)
        running = submitted = ended = closed = starting = NONE
        next_s, next_slot = math.inf, NONE  # An event to plan.

        if time_s > run.alarm_s:
            slot, is_client = ring_alarm(run, jobs, time_s)
            closed, ended = (slot, NONE) if is_client else (NONE, slot)
        else:
            run.now_s = time_s
            if planned_s == time_s:
                if listed_s == time_s:
                    slot = run.event_slot[run.events & 63]
                    run.events -= 1
                else:
                    slot = pop(run, jobs, OVERFLOW)
                if slot >= 0:
                    running = slot
                else:
                    # The longest-idle worker takes a job and, as in the JDK, wakes the next one.
                    pool = run.pools[~slot]
                    pool.waking = 0
                    if pool.queued and pool.idle:
                        pool.longest_idle += 1
                        pool.idle -= 1
                        starting = dequeue(jobs, pool)
                        jobs[starting].started_s = time_s
                        if pool.queued and pool.idle:
                            pool.waking, next_s, next_slot = 1, time_s + run.relay_s, slot
            elif submit_s == time_s:
                slot = take_due(run, jobs, arrivals)
                submitted, closed = (slot, NONE) if admit(run, jobs, slot) else (NONE, slot)
            else:
                running = share_cpus(run, jobs, NONE, 0.0)

        if running != NONE:
            next_slot = running
            next_s, submitted = advance(run, jobs, running)
            if jobs[running].outcome != Outcome.UNFINISHED.value:
                ended = running

        resume_s = math.inf
        if submitted != NONE:
            job = jobs[submitted]
            next_slot = -1 - job.pool
            slot, next_s, took_s = execute(run, jobs, submitted)
            if slot != NONE:
                is_dropped = jobs[slot].outcome != Outcome.UNFINISHED.value
                ended, starting = (slot, NONE) if is_dropped else (NONE, slot)
            if job.role == Role.ATTEMPT.value:
                run.submit_after_s = run.now_s + took_s
            elif not job.borrowed:
                resume_s = run.now_s + took_s

        if ended != NONE:
            job = jobs[ended]
            if job.state >= State.RUNNING.value and not job.borrowed:
                pool = run.pools[job.pool]
                if pool.queued:
                    starting = dequeue(jobs, pool)
                    jobs[starting].started_s = run.now_s
                else:
                    rest(run, pool)
            if end(run, jobs, ended):
                closed = ended
        if closed != NONE:
            close(run, jobs, closed)

        if next_s < math.inf:
            plan(run, jobs, next_s, next_slot)
        if starting != NONE:
            plan(run, jobs, begin(run, jobs[starting]), starting)
        if resume_s < math.inf:  # The parent of a subtask.
            plan(run, jobs, resume_s, running)
        if run.memory_bytes > run.peak_memory_bytes:
            run.peak_memory_bytes = run.memory_bytes
            if run.memory_bytes > run.memory_ceiling_bytes:
                run.halt, run.stop = 1, run.stop_at_ceiling
    if run.stop != RUNNING:
        sample_before(run, run.now_s, True)
