"""Writes a script out as a schedule."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from harness.spec.limits import MAX_JOBS_PER_REAL_RUN, MAX_STEPS_PER_REAL_RUN
from harness.spec.setup import Setup
from harness.workload.arrivals import ARRIVAL, PIECE, Arrivals, kinds_of
from harness.workload.demand import task_demand
from harness.workload.draws import BACKOFF, RETRY_STEP, Floats, Ints, Keys, chance, key_for
from harness.workload.durations import GIVEN
from harness.workload.program import NONE, Op
from harness.workload.schedule import Labels, Schedule
from harness.workload.script import Script
from harness.workload.spans import Phase, Span
from harness.workload.turns import most_turns, write_turns


class _Group(NamedTuple):
    """Jobs that follow one routine."""

    routine: int
    rows: Ints
    keys: Keys
    tasks: Ints  # The task that each is for.


def schedule_size(script: Script, setup: Setup, *, own_times: bool = True) -> tuple[float, float]:
    """The jobs and the steps that its schedule is expected to hold."""
    demands = [task_demand(script.profile, kinds) for _, kinds in script.profile.streams]
    jobs = steps = 0.0
    for span, turns in zip(script.spans, _turn_counts(script, setup, own_times), strict=True):
        tasks = span.loops * turns * (span.stage.batch or 1) or span.tasks
        jobs += tasks * script.attempts * demands[span.stream].jobs
        steps += tasks * script.attempts * demands[span.stream].steps
    return jobs, steps


def oversize(script: Script, setup: Setup, *, own_times: bool = True) -> str | None:
    """Why no schedule can hold this script, if none can."""
    jobs, steps = schedule_size(script, setup, own_times=own_times)
    for count, limit, what in (
        (jobs, MAX_JOBS_PER_REAL_RUN, "tasks, retries and subtasks"),
        (steps, MAX_STEPS_PER_REAL_RUN, "steps"),
    ):
        if count > limit:
            return f"one run could hold {count:,.0f} {what}, and its limit is {limit:,}"
    return None


def build_schedule(script: Script, setup: Setup, *, own_times: bool = True) -> Schedule:
    """Without `own_times` the tasks are someone else's, and may be quicker than their steps."""
    profile = script.profile
    tasks, batches = _tasks(script, setup, own_times)
    jobs, labels = _jobs(script, tasks)
    retried = np.arange(script.attempts - 1, dtype=np.uint64)[:, None]
    retried_keys = (tasks["key"] + retried * RETRY_STEP).ravel()
    growth = (profile.client.multiplier if profile.client else 1.0) ** retried
    pauses_s = script.program.backoff.draw(script.program.tables, retried_keys, BACKOFF)
    solo_of = np.array([span.stream if span.stage.periodic else NONE for span in script.spans])
    return Schedule(
        due_s=tasks["due_s"].copy(),
        duration_s=script.duration_s,
        stop_s=script.stop_s,
        sample_times_s=script.sample_times_s,
        labels=Labels(tasks["span"].astype(np.int32), tasks["turn"].copy(), *labels),
        measured_from_s=script.window_s(Phase.MEASURED)[0],
        callers=profile.callers,
        cpus=math.ceil(setup.cores),
        pin_cpus=profile.uses_cpu,
        payload_bytes=profile.payload,
        memory_limit_bytes=profile.memory_limit or 0,
        resource_size=np.array([size for _, size in setup.resources], np.int32),
        attempts=script.attempts,
        timeout_s=script.timeout_s,
        backoff_s=pauses_s * np.repeat(growth, len(tasks)),
        solo_of=solo_of[tasks["span"] if solo_of.max() != NONE else []].astype(np.int32),
        outage_from_s=script.outage_s[0],
        outage_to_s=script.outage_s[1],
        shutdown_s=script.shutdown_s,
        lockstep=script.lockstep,
        **jobs,
        **batches,
    )


def _attempts(script: Script, tasks: Arrivals) -> list[_Group]:
    """For each kind."""
    groups = []
    attempts = np.arange(script.attempts, dtype=np.int32)[:, None]
    for kind in range(script.program.arriving_kinds):
        own = np.flatnonzero(tasks["kind"] == kind).astype(np.int32)
        rows = (own + attempts * len(tasks)).ravel()
        keys = (tasks["key"][own] + attempts.astype(np.uint64) * RETRY_STEP).ravel()
        groups.append(_Group(kind, rows, keys, np.tile(own, script.attempts)))
    return groups


def _tasks(script: Script, setup: Setup, own_times: bool) -> tuple[Arrivals, dict[str, Any]]:
    timed = np.concatenate([np.empty(0, ARRIVAL), *script.draw_arrivals()])
    if not len(script.loops.span):
        return timed, {}
    looped, turns = write_turns(script, _turn_counts(script, setup, own_times))
    tasks = np.concatenate([timed, looped])
    order = np.argsort(tasks["due_s"], kind="stable")  # NaN goes last, and batches stay whole.
    batch_of = np.repeat(np.arange(-1, len(turns.size), dtype=np.int32), [len(timed), *turns.size])
    first = np.argsort(order)[len(timed) + np.cumsum(turns.size) - turns.size].astype(np.int32)
    batches = {f"batch_{name}": column for name, column in turns._asdict().items()}
    return tasks[order], batches | {"batch_of": batch_of[order], "batch_first": first}


def _turn_counts(script: Script, setup: Setup, own_times: bool) -> list[int]:
    own_s = partial(_own_s, script) if own_times else None
    return [
        most_turns(span, script.program.tables, own_s, _threads_for_batch(script, setup, span))
        if span.loops
        else 0
        for span in script.spans
    ]


def _threads_for_batch(script: Script, setup: Setup, span: Span) -> float:
    """The threads that must work through a whole batch. Infinite if it can end sooner."""
    profile, size = script.profile, span.stage.batch or 1
    pool = setup.specs[0] if len(setup.pools) == len(profile.streams) == 1 else None
    can_fail = profile.client or profile.resources or profile.shutdown
    if pool is None or can_fail or len(script.program.routines) > len(profile.kinds):
        return math.inf
    alone = len(script.spans) == 1 and span.loops == 1
    return pool.most_threads if pool.queue is None or (alone and pool.queue >= size) else math.inf


def _own_s(script: Script, span: Span, keys: Keys) -> Floats:
    kinds, seconds = kinds_of(span, keys), np.zeros(len(keys))
    for kind in span.kinds:
        seconds[kinds == kind] = _routine_s(script, kind, keys[kinds == kind], span.stage.slower)
    return seconds


def _routine_s(script: Script, routine: int, keys: Keys, slower: float) -> Floats:
    program, total_s, subtasks_s = script.program, np.zeros(len(keys)), np.zeros(len(keys))
    for index in program.ops_of(routine):
        op = program.ops[index]
        if op.code in (Op.WAIT, Op.CPU):
            total_s += program.drawn_s(index, keys) * (slower if op.code == Op.WAIT else 1)
        elif op.code == Op.SPAWN:
            child_s = _routine_s(script, op.target, key_for(keys, np.full(1, index)), slower)
            subtasks_s = np.maximum(subtasks_s, child_s)
        elif op.code == Op.JOIN:
            total_s, subtasks_s = total_s + subtasks_s, np.zeros(len(keys))
    return total_s


def _jobs(script: Script, tasks: Arrivals) -> tuple[dict[str, Any], tuple[Ints, Ints]]:
    """The operations of the attempts, and of all their subtasks; and their kinds and parents."""
    program, roots = script.program, _attempts(script, tasks)
    groups = list(roots)
    count, parents = sum(len(group.rows) for group in roots), []
    for group in groups:  # It grows as subtasks are found, so that theirs are found too.
        for index in program.ops_of(group.routine):
            if (op := program.ops[index]).code in (Op.SPAWN, Op.DETACH):
                rows = np.arange(count, count := count + len(group.rows), dtype=np.int32)
                keys = key_for(group.keys, np.full(1, index))
                groups.append(_Group(op.target, rows, keys, group.tasks))
                parents.append(group.rows)

    lengths, pool_of, kind_of = np.empty((3, count), np.int32)
    for group in groups:
        _, pool_of[group.rows], kind_of[group.rows] = program.routines[group.routine]
        lengths[group.rows] = len(program.ops_of(group.routine))
    first_op = np.zeros(count + 1, np.int32)
    np.cumsum(lengths, out=first_op[1:])
    op_code, op_arg, op_s = (np.zeros(first_op[-1], kind) for kind in (np.uint8, np.int32, float))
    children = iter(groups[len(roots) :])
    for group in groups:
        for offset, index in enumerate(program.ops_of(group.routine)):
            op, places = program.ops[index], first_op[group.rows] + offset
            op_code[places] = op.code
            if op.code in (Op.WAIT, Op.CPU):
                for first in range(0, len(places), PIECE):  # A draw makes many temporary arrays.
                    some = slice(first, first + PIECE)
                    own = tasks[group.tasks[some]]
                    op_s[places[some]] = _drawn_s(script, index, group.keys[some], own)
            elif op.code in (Op.SPAWN, Op.DETACH):
                op_arg[places] = next(children).rows
            elif op.code == Op.FAIL:
                op_arg[places] = chance(group.keys, np.full(1, index)) < op.value
            else:
                op_arg[places], op_s[places] = op.target, op.value
    attempts = np.full(count - sum(map(len, parents)), NONE, np.int32)
    jobs = {"first_op": first_op, "op_code": op_code, "op_arg": op_arg, "op_s": op_s}
    return jobs | {"pool_of": pool_of}, (kind_of, np.concatenate([attempts, *parents]))


def _drawn_s(script: Script, index: int, keys: Keys, tasks: Arrivals) -> Floats:
    op = script.program.ops[index]
    if op.table == GIVEN:
        return np.asarray(tasks["opening_s"])
    slower = np.array([span.stage.slower if op.code == Op.WAIT else 1 for span in script.spans])
    drawn_s = script.program.drawn_s(index, keys)
    drawn_s *= slower[tasks["span"]]
    return drawn_s
