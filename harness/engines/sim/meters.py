"""The timeline, and the timers that come between events."""

import math

from harness.engines.codes import Outcome, Stop
from harness.engines.sim.compiling import compiled
from harness.engines.sim.contention import leave_line
from harness.engines.sim.pool import retire_idle
from harness.engines.sim.state import POOL_GAUGES, RUN_GAUGES, Jobs, RunState
from harness.workload.program import NONE


@compiled
def sample_before(run: RunState, until_s: float, is_last: bool) -> None:
    """Takes the samples that are due before a time; and if that is the stop, one at it."""
    gauges = run.gauges
    while True:
        time_s = min(run.sample_times_s[run.samples], until_s)
        if time_s == until_s and not is_last:
            return
        first = place = run.samples * (RUN_GAUGES + POOL_GAUGES * run.pool_count)
        place += RUN_GAUGES
        for index in range(run.pool_count):
            pool = run.pools[index]
            retire_idle(run, pool, time_s)
            gauges[place], gauges[place + 1] = pool.threads, pool.threads - pool.idle
            gauges[place + 2], gauges[place + 3] = pool.queued, pool.fired
            place += POOL_GAUGES
        gauges[first], gauges[first + 1], gauges[first + 2] = time_s, 0, run.memory_bytes
        for index in range(run.resource_count):
            gauges[first + 1] += run.resources[index].blocked
        run.samples += 1
        if time_s == until_s:
            return


@compiled
def ring_alarm(run: RunState, jobs: Jobs, event_s: float) -> tuple[int, bool]:
    """Takes the samples that are due, and plays a time-out or the stop if that comes first.

    Returns the job that has timed out, if any, and whether it was its client that gave up.
    """
    timer_s, scarce = math.inf, NONE
    for index in range(run.resource_count):
        resource = run.resources[index]
        if resource.blocked and jobs[resource.head].since_s + resource.timeout_s < timer_s:
            timer_s, scarce = jobs[resource.head].since_s + resource.timeout_s, index
    if run.oldest_attempt != NONE and jobs[run.oldest_attempt].due_s + run.timeout_s < timer_s:
        timer_s, scarce = jobs[run.oldest_attempt].due_s + run.timeout_s, NONE
    time_s = min(timer_s, event_s)
    if time_s > run.stop_s:
        run.halt, run.stop = 1, Stop.DEADLOCK.value if run.live else Stop.DONE.value
        if time_s < math.inf:
            run.now_s, run.stop = run.stop_s, Stop.TIME.value
        return NONE, False
    sample_before(run, time_s, False)
    run.alarm_s = min(timer_s, run.sample_times_s[run.samples], run.stop_s)
    if event_s <= timer_s:
        return NONE, False
    run.now_s = max(run.now_s, timer_s)  # An attempt may time out while it waits for a caller.
    if scarce == NONE:
        return run.oldest_attempt, True
    slot = leave_line(run, jobs, run.resources[scarce])
    run.resources[scarce].timeouts += jobs[slot].measured
    jobs[slot].outcome = Outcome.FAILED.value
    return slot, False
