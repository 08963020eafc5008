"""Runs a job's operations, from one that takes time to the next."""

import math

from harness.engines.codes import Outcome
from harness.engines.sim.compiling import inlined
from harness.engines.sim.containers import take_slot
from harness.engines.sim.contention import acquire, release, share_cpus
from harness.engines.sim.jobs import drawn_s, end_of_wait, next_wait_s, prepare_drawn
from harness.engines.sim.state import Jobs, Role, RunState, State, Trees
from harness.workload.draws import chance, key_for
from harness.workload.program import NONE, Op


@inlined
def advance(run: RunState, jobs: Jobs, trees: Trees, slot: int, plain: bool) -> tuple[float, int]:
    """Returns when the job's wait ends, if it has begun one, and any subtask to be submitted.

    A job that has finished gets its `outcome`.
    """
    job = jobs[slot]
    while True:
        op = run.ops[job.op]
        if op.code == Op.END.value:
            job.outcome = Outcome.COMPLETED.value
            break
        if op.code == Op.WAIT.value:
            return end_of_wait(run, job, run.now_s, next_wait_s(run, job), plain), NONE
        if plain or op.code == Op.FAIL.value:
            job.op += 1
            if chance(job.key, job.op - 1) < op.value:
                job.outcome = Outcome.FAILED.value
                break
            continue
        if op.code == Op.JOIN.value and job.outstanding:  # It looks again when it resumes.
            job.state, job.since_s = State.JOINING.value, run.now_s
            break
        job.op += 1
        if op.code == Op.ACQUIRE.value:
            if not acquire(run, jobs, slot, op.target):
                break
        elif op.code == Op.RELEASE.value:
            release(run, jobs, trees, job, op.target)
        elif op.code == Op.CPU.value:
            share_cpus(run, jobs, trees, slot, drawn_s(run, job, job.op - 1))
            break
        elif op.code == Op.SPAWN.value or op.code == Op.DETACH.value:
            return math.inf, _spawn(run, jobs, slot)
        elif job.spoilt:
            job.outcome = Outcome.FAILED.value
            break
    return math.inf, NONE


@inlined
def _spawn(run: RunState, jobs: Jobs, parent_slot: int) -> int:
    parent, slot = jobs[parent_slot], take_slot(run, jobs)
    job, op = jobs[slot], run.ops[parent.op - 1]
    is_joined = op.code == Op.SPAWN.value
    job.key, job.span, job.turn = key_for(parent.key, parent.op - 1), parent.span, parent.turn
    job.task_due_s, job.parent, job.measured = run.now_s, parent_slot, parent.measured
    role = Role.SUBTASK.value if is_joined else Role.DETACHED.value
    prepare_drawn(run, job, role, op.target, run.now_s)
    parent.outstanding += is_joined
    return slot
