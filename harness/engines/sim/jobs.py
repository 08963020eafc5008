"""How a job begins and ends."""

from harness.engines.codes import Outcome
from harness.engines.sim.compiling import compiled, inlined
from harness.engines.sim.containers import free_slot, plan_soon
from harness.engines.sim.contention import release
from harness.engines.sim.state import Job, Jobs, Role, RunState, State, Trees
from harness.engines.tasks import Part
from harness.workload.draws import duration_s
from harness.workload.durations import GIVEN
from harness.workload.program import NONE, Op

FIRST_POOL_PART = len(Part)


@inlined
def prepare(run: RunState, job: Job, role: int, routine: int, due_s: float, plain: bool) -> None:
    """Makes a slot, which has its key and its span, a job that is due."""
    written = run.routines[routine]
    job.role, job.state, job.due_s = role, State.DUE.value, due_s
    job.op, job.kind, job.borrowed = written.first_op, written.kind, 0
    if not plain:
        job.pool = written.pool
        job.outstanding = job.spoilt = job.over = 0
    for part in range(run.parts):
        job.spent_s[part] = 0.0


@inlined
def prepare_drawn(run: RunState, job: Job, role: int, routine: int, due_s: float) -> None:
    """For a job that is not an arrival, and so comes without its `opening_s`."""
    prepare(run, job, role, routine, due_s, False)
    if run.ops[job.op].table != GIVEN:
        job.opening_s = next_wait_s(run, job)


@inlined
def pool_of(job: Job, plain: bool) -> int:
    return 0 if plain else job.pool


@inlined
def bytes_of(run: RunState, job: Job, plain: bool) -> int:
    return run.job_bytes + (run.payload_bytes if plain or job.role == Role.ATTEMPT.value else 0)


@inlined
def drawn_s(run: RunState, job: Job, index: int) -> float:
    """The length of a wait or a CPU step."""
    op = run.ops[index]
    if op.table < 0:
        return op.value
    seconds: float = duration_s(run.tables, op.table, job.key, index)
    return seconds


@inlined
def next_wait_s(run: RunState, job: Job) -> float:
    return drawn_s(run, job, job.op) * run.spans[job.span].slower


@inlined
def end_of_wait(run: RunState, job: Job, from_s: float, wait_s: float, plain: bool) -> float:
    """Takes the job's next operation, which is a wait."""
    job.op += 1
    end_s = from_s + wait_s + (run.overrun_s if wait_s > 0 else 0.0)
    if not plain and run.outage_from_s <= end_s < run.outage_to_s:
        job.spent_s[Part.OUTAGE.value] += run.outage_to_s - end_s
        return run.outage_to_s
    return end_s


@inlined
def begin(run: RunState, job: Job, start_s: float, plain: bool) -> float:
    """A job has a thread, from now or a moment from now. Returns the time of its first event."""
    pool, waited_s = run.pools[pool_of(job, plain)], start_s - job.since_s
    job.state, job.started_s = State.RUNNING.value, start_s
    if run.parts:
        job.spent_s[FIRST_POOL_PART + job.pool] += waited_s
    if job.measured and not job.borrowed:
        pool.started += 1
        pool.waited_s += waited_s
        pool.longest_wait_s = max(pool.longest_wait_s, waited_s)
    # Nothing can come between the start and an opening wait, so one event serves for both.
    if plain or run.ops[job.op].code == Op.WAIT.value:
        return end_of_wait(run, job, start_s, job.opening_s, plain)
    return start_s


@inlined
def end(run: RunState, jobs: Jobs, trees: Trees, slot: int, plain: bool) -> bool:
    """A job with its `outcome` has finished or been dropped. Says whether that closes it."""
    job = jobs[slot]
    run.live -= 1
    run.memory_bytes -= bytes_of(run, job, plain)
    held_s = run.now_s - job.started_s if job.state >= State.RUNNING.value else 0.0
    if not plain and job.outcome == Outcome.FAILED.value:
        _release_all(run, jobs, trees, job)
    if job.measured and not job.borrowed:
        run.pools[pool_of(job, plain)].busy_s += held_s
    job.state = State.ENDED.value
    if not plain and job.role != Role.ATTEMPT.value:
        if job.role == Role.SUBTASK.value or job.borrowed:
            _tell_parent(run, jobs, trees, job)
        if job.role == Role.DETACHED.value:
            return True
    else:
        _count_attempt(run, job, held_s, plain)
        if plain:
            return True
        if not job.over:  # A discard is silent, so its client goes on waiting.
            return job.outcome != Outcome.DISCARDED.value or run.oldest_attempt == NONE
    free_slot(run, jobs, slot)
    return False


@inlined
def _count_attempt(run: RunState, job: Job, held_s: float, plain: bool) -> None:
    solo = NONE if plain else run.spans[job.span].solo
    if solo != NONE:
        run.solo_open[solo] -= 1
    if job.borrowed:
        run.free_callers += 1
        run.submit_after_s = max(run.submit_after_s, run.now_s)
    if job.measured:
        run.attempts_held_s += held_s
        if job.outcome == Outcome.COMPLETED.value:
            run.attempts_completed += 1
            run.attempts_useful_s += 0.0 if not plain and job.over else held_s
        if job.borrowed:
            run.callers_held -= 1
            run.callers_held_s += held_s
            run.longest_caller_held_s = max(run.longest_caller_held_s, held_s)


@compiled
def _release_all(run: RunState, jobs: Jobs, trees: Trees, job: Job) -> None:
    """Gives back what a job held around the step that failed."""
    held = run.ops[job.op - 1].inside
    while held != NONE:
        release(run, jobs, trees, job, run.ops[held].target)
        held = run.ops[held].inside


@compiled
def _tell_parent(run: RunState, jobs: Jobs, trees: Trees, job: Job) -> None:
    parent, resume_s, share = jobs[job.parent], run.now_s, 1.0
    if job.role == Role.SUBTASK.value:
        parent.outstanding -= 1
        parent.spoilt |= job.outcome != Outcome.COMPLETED.value
    if not job.borrowed:
        if parent.state != State.JOINING.value or parent.outstanding:
            return
        parent.state, resume_s = State.RUNNING.value, run.now_s + run.wake_s
        # The parent may have been busy with another subtask for a part of this one's time.
        share = (run.now_s - parent.since_s) / max(run.now_s - job.due_s, 1e-12)
    for part in range(run.parts):
        parent.spent_s[part] += job.spent_s[part] * share
    plan_soon(run, jobs, trees, job.parent, resume_s)
