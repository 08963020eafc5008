"""A pool itself: admission, the policies, and the life of its workers."""

import math

import numpy as np

from harness.engines.codes import Outcome, Stop
from harness.engines.sim.compiling import compiled, inlined
from harness.engines.sim.containers import plan_soon
from harness.engines.sim.costs import WAKE_DRAWS, WAKE_STRETCH
from harness.engines.sim.jobs import bytes_of, pool_of
from harness.engines.sim.state import Jobs, Policy, Pool, Role, RunState, State, Trees
from harness.workload.program import NONE


@inlined
def execute(
    run: RunState, jobs: Jobs, slot: int, now_s: float, plain: bool
) -> tuple[int, int, float, float]:
    """Submits a job.

    Returns the job that this starts, and the one that it drops; when the job starts, or else when
    a worker wakes for it, if one must; and how long the submitter is kept.
    """
    job = jobs[slot]
    pool, is_open = run.pools[pool_of(job, plain)], plain or now_s < run.shutdown_s
    job.state, job.outcome, job.since_s = State.QUEUED.value, Outcome.UNFINISHED.value, now_s
    run.live += 1
    run.memory_bytes += bytes_of(run, job, plain)
    run.submissions += 1
    pool.submitted += job.measured
    if pool.idle > pool.queued and (pool.threads > pool.kept_threads or not is_open):
        retire_idle(run, pool, now_s)
    if is_open and pool.threads >= pool.core:
        if pool.capacity == 0 and pool.idle:
            pool.idle -= 1  # A hand-off goes to the worker that was idle last.
            return slot, NONE, now_s + run.wake_s, run.submit_s
        # Tomcat's rule: add a thread unless an idle one is left over for this task.
        grows = pool.threads_first and pool.threads < pool.max and pool.queued >= pool.idle
        if pool.queued < pool.capacity and not grows:
            _enqueue(jobs, pool, slot)
            if pool.threads == 0 and _add_thread(run, pool):
                rest(run, pool)
                pool.waking = 1
                return NONE, NONE, now_s + pool.start_s, pool.submit_to_new_thread_s
            if pool.idle and not pool.waking:
                pool.waking = 1
                stretch = WAKE_STRETCH[np.uint64(run.submissions - 1) % np.uint64(WAKE_DRAWS)]
                return NONE, NONE, now_s + run.wake_s * stretch, run.submit_s
            return NONE, NONE, math.inf, run.submit_s
    if is_open and pool.threads < pool.max:
        if _add_thread(run, pool):  # The job so overtakes the queue.
            return slot, NONE, now_s + pool.start_s, pool.submit_to_new_thread_s
        return NONE, NONE, math.inf, pool.submit_to_new_thread_s
    dropped = _reject(run, jobs, pool, slot, is_open)
    if dropped == NONE:
        return slot, NONE, now_s, run.submit_s
    return NONE, dropped, math.inf, run.submit_s


@inlined
def _enqueue(jobs: Jobs, pool: Pool, slot: int) -> None:
    if pool.queued:
        jobs[pool.tail].behind = slot
    else:
        pool.head = slot
    pool.tail = slot
    pool.queued += 1
    pool.peak_queue = max(pool.peak_queue, pool.queued)


@inlined
def dequeue(jobs: Jobs, pool: Pool) -> int:
    slot = pool.head
    pool.head = jobs[slot].behind
    pool.queued -= 1
    return slot


@inlined
def wake(run: RunState, jobs: Jobs, trees: Trees, index: int) -> int:
    """The longest-idle worker takes a job, if any is left. As in the JDK, it wakes the next."""
    pool = run.pools[index]
    pool.waking = 0
    if not (pool.queued and pool.idle):
        return NONE
    pool.longest_idle += 1
    pool.idle -= 1
    slot = dequeue(jobs, pool)
    if pool.queued and pool.idle:
        pool.waking = 1
        plan_soon(run, jobs, trees, ~index, run.now_s + run.relay_s)
    return slot


@inlined
def _reject(run: RunState, jobs: Jobs, pool: Pool, slot: int, is_open: bool) -> int:
    """Returns the job that is dropped: none, if the caller runs this one."""
    job = jobs[slot]
    is_attempt = job.role == Role.ATTEMPT.value
    pool.fired += 1
    if job.measured:
        pool.rejected += 1
        pool.rejected_while_idle += is_open and pool.idle > 0
        run.attempts_rejected += is_attempt
    if is_open and pool.policy == Policy.CALLER_RUNS.value:
        job.borrowed = 1
        run.free_callers -= is_attempt
        run.callers_held += is_attempt and job.measured > 0
        run.most_callers_held = max(run.most_callers_held, run.callers_held)
        return NONE
    if is_open and pool.policy == Policy.DISCARD_OLDEST.value:
        newest, slot = slot, dequeue(jobs, pool)
        _enqueue(jobs, pool, newest)
    aborts = pool.policy == Policy.ABORT.value
    jobs[slot].outcome = Outcome.ABORTED.value if aborts else Outcome.DISCARDED.value
    return slot


@compiled
def _add_thread(run: RunState, pool: Pool) -> bool:
    if run.threads + pool.capped > run.thread_cap:
        run.stop, run.halt = Stop.THREAD_CAP.value, 1
        return False
    if pool.threads == pool.kept_threads:
        pool.surplus_since_s = run.now_s
    was_full = pool.threads >= max(pool.core, 1) and pool.capacity > 0 and not pool.threads_first
    if was_full and run.measured_from_s <= run.now_s < run.grew_s:
        run.grew_s = run.now_s
    pool.threads += 1
    pool.peak_threads = max(pool.peak_threads, pool.threads)
    run.threads += pool.capped
    run.memory_bytes += pool.thread_bytes
    return True


@inlined
def rest(run: RunState, pool: Pool) -> None:
    """A worker finds the queue empty."""
    place = (pool.longest_idle + pool.idle) & pool.idle_mask
    run.idle_since_s[pool.idle_base + place] = run.now_s
    pool.idle += 1


@compiled
def retire_idle(run: RunState, pool: Pool, time_s: float) -> None:
    """Ends the workers that have left by now. Only submissions and samples can tell.

    Without a keep-alive no time in the ring matters, so there any number may be idle.
    """
    is_shut_down = time_s >= run.shutdown_s
    while (pool.threads > pool.kept_threads or is_shut_down) and pool.idle > pool.queued:
        # A worker waits with no time limit for as long as the pool has no thread to spare.
        since_s = run.idle_since_s[pool.idle_base + (pool.longest_idle & pool.idle_mask)]
        if time_s < max(since_s, pool.surplus_since_s) + pool.keep_alive_s and not is_shut_down:
            break
        pool.longest_idle += 1
        pool.idle -= 1
        pool.threads -= 1
        run.threads -= pool.capped
        run.memory_bytes -= pool.thread_bytes
