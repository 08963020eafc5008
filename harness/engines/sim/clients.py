"""Where attempts come from, and what follows from one being over: a retry, or a settled task."""

import math
from typing import Any

from harness.engines.codes import Outcome
from harness.engines.sim.compiling import compiled, inlined
from harness.engines.sim.containers import enter, first_slot, free_slot, take_first, take_slot
from harness.engines.sim.jobs import prepare, prepare_drawn
from harness.engines.sim.layout import PLACES
from harness.engines.sim.state import LATER, PIECE, SPARE, Job, Jobs, Role, RunState, State, Trees
from harness.engines.tasks import Part
from harness.workload.demand import SHORTEST_TURN_S
from harness.workload.draws import BACKOFF, KIND, RETRY_STEP, THINK, chance, duration_s, key_for
from harness.workload.durations import FIXED
from harness.workload.program import NONE


@inlined
def take_due(run: RunState, jobs: Jobs, trees: Trees, arrivals: Any, plain: bool) -> int:
    """The attempt that is due first. Timed tasks go before others that are due with them."""
    if not plain and run.first_s[LATER] < run.arrival_s:
        return _take_later(run, jobs, trees) & PLACES
    arrival, slot = arrivals[run.next_arrival], take_slot(run, jobs)
    job = jobs[slot]
    job.key, job.opening_s, job.span = arrival.key, arrival.opening_s, arrival.span
    job.turn, job.task_due_s = arrival.turn, arrival.due_s
    if not plain:
        job.parent, job.attempt = NONE, 0
    job.measured = run.spans[job.span].measured
    prepare(run, job, Role.ATTEMPT.value, arrival.kind & PLACES, arrival.due_s, plain)
    run.next_arrival += 1
    if run.next_arrival < len(arrivals):
        run.arrival_s = arrivals[run.next_arrival].due_s
    else:
        run.halt = 1
    return slot


@compiled
def _take_later(run: RunState, jobs: Jobs, trees: Trees) -> int:
    """A loop stays first on the agenda until it has sent all the tasks of its turn."""
    first = first_slot(run, LATER)
    loop = jobs[first]
    if loop.role != Role.LOOP.value:
        return take_first(run, jobs, trees, LATER)
    span, slot = run.spans[loop.span], take_slot(run, jobs)
    job = jobs[slot]
    job.key, job.opening_s, job.span = key_for(loop.key, loop.op), 0.0, loop.span
    job.turn, job.task_due_s, job.parent, job.attempt = loop.turn, loop.due_s, first, 0
    job.measured = span.measured
    place, drawn = span.first_kind, chance(job.key, KIND)
    while run.shares[place] <= drawn:
        place += 1
    prepare_drawn(run, job, Role.ATTEMPT.value, run.kinds[place], loop.due_s)
    loop.op += 1
    if loop.op == span.size:
        take_first(run, jobs, trees, LATER)
    return slot


@inlined
def admit(run: RunState, jobs: Jobs, slot: int, plain: bool) -> bool:
    """A caller takes up an attempt. False if it is a firing that has to be skipped."""
    job = jobs[slot]
    if not plain and run.timeout_s < math.inf:
        job.older, job.newer = run.newest_attempt, NONE
        if job.older == NONE:
            run.oldest_attempt = slot
        else:
            jobs[job.older].newer = slot
        run.newest_attempt = slot
        run.alarm_s = min(run.alarm_s, job.due_s + run.timeout_s)
    solo = NONE if plain else run.spans[job.span].solo
    if solo != NONE:
        if run.solo_open[solo] and job.attempt == 0:
            job.state, job.outcome = State.ENDED.value, Outcome.DISCARDED.value
            job.attempt = run.attempts
            return False
        run.solo_open[solo] += 1
    if run.parts:
        job.spent_s[Part.CALLER.value] = run.now_s - job.due_s
        job.spent_s[Part.RETRY.value] = job.due_s - job.task_due_s
    run.attempts_submitted += job.measured
    return True


@inlined
def close(run: RunState, jobs: Jobs, trees: Trees, slot: int, plain: bool) -> None:
    """An attempt is over, or work that nobody waits for has ended."""
    job, over_s = jobs[slot], run.now_s
    has_ended = plain or job.state == State.ENDED.value
    outcome = job.outcome if has_ended else Outcome.TIMED_OUT.value
    has_client = not plain and job.role == Role.ATTEMPT.value
    if has_client and run.timeout_s < math.inf:
        _stop_watching(run, jobs, job)
        if job.due_s + run.timeout_s < over_s:  # It timed out while it waited for a caller.
            outcome, over_s = Outcome.TIMED_OUT.value, job.due_s + run.timeout_s
    if has_client and outcome != Outcome.COMPLETED.value and job.attempt + 1 < run.attempts:
        _retry(run, jobs, trees, job, outcome, over_s)
    else:
        _settle(run, job, outcome, over_s)
        if has_client and job.parent != NONE:
            _tell_loop(run, jobs, trees, job.parent, outcome == Outcome.COMPLETED.value, over_s)
    if has_ended:
        free_slot(run, jobs, slot)
    else:
        job.over = 1


@inlined
def _stop_watching(run: RunState, jobs: Jobs, job: Job) -> None:
    if job.older == NONE:
        run.oldest_attempt = job.newer
    else:
        jobs[job.older].newer = job.newer
    if job.newer == NONE:
        run.newest_attempt = job.older
    else:
        jobs[job.newer].older = job.older


@inlined
def _settle(run: RunState, job: Job, outcome: int, over_s: float) -> None:
    row = run.settled & (PIECE - 1)
    run.settled = row + 1
    if row + SPARE >= PIECE:
        run.halt = 1
    run.due_s[row], run.outcome[row] = job.task_due_s, outcome
    run.latency_ms[row] = (over_s - job.task_due_s) * 1000
    run.wait_ms[row] = (job.started_s - job.task_due_s) * 1000
    run.caller_ran[row] = job.borrowed if outcome == Outcome.COMPLETED.value else 0
    run.kind[row], run.span[row], run.turn[row] = job.kind, job.span, job.turn
    if run.parts:
        own_s, first = over_s - job.task_due_s, row * run.parts & PLACES
        for part in range(run.parts):
            run.spent_ms[first + part] = job.spent_s[part] * 1000
            own_s -= job.spent_s[part]
        run.spent_ms[first + Part.WORK.value] = max(own_s, 0.0) * 1000


@compiled
def _retry(run: RunState, jobs: Jobs, trees: Trees, job: Job, outcome: int, over_s: float) -> None:
    pause_s = run.backoff_s
    if run.backoff_table != FIXED:
        pause_s = duration_s(run.tables, run.backoff_table, job.key, BACKOFF)
    slot = take_slot(run, jobs)
    retry, due_s = jobs[slot], over_s + pause_s * run.backoff_growth[job.attempt]
    retry.key, retry.opening_s, retry.span = job.key + RETRY_STEP, job.opening_s, job.span
    retry.turn, retry.task_due_s, retry.parent = job.turn, job.task_due_s, job.parent
    retry.attempt, retry.measured, retry.outcome = job.attempt + 1, job.measured, outcome
    prepare_drawn(run, retry, Role.ATTEMPT.value, job.kind, due_s)
    enter(run, jobs, trees, LATER, slot, due_s)


@compiled
def _tell_loop(
    run: RunState, jobs: Jobs, trees: Trees, slot: int, completed: bool, settled_s: float
) -> None:
    loop = jobs[slot]
    loop.outstanding -= 1
    loop.since_s = max(loop.since_s, settled_s)
    if completed:
        loop.spoilt = 0
    if loop.outstanding:
        return
    span = run.spans[loop.span]
    pause_s = span.think_s
    if span.think_table != FIXED:
        pause_s = duration_s(run.tables, span.think_table, loop.key, THINK)
    least_s = span.refusal_s if loop.spoilt else SHORTEST_TURN_S
    loop.due_s = max(loop.since_s, loop.due_s + least_s) + pause_s
    loop.turn += 1
    while loop.due_s >= span.end_s:
        if span.then == NONE or loop.parent >= run.spans[span.then].loops:
            free_slot(run, jobs, slot)
            return
        loop.span, loop.turn = span.then, 0
        span = run.spans[loop.span]
    loop.key = key_for(key_for(span.key, loop.parent), loop.turn)
    loop.op, loop.outstanding, loop.spoilt = 0, span.size, 1
    enter(run, jobs, trees, LATER, slot, loop.due_s)
