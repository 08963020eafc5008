"""Folds one run."""

import math
from dataclasses import replace

import numpy as np

from harness.engines.base import Watch
from harness.engines.codes import Outcome, Stop
from harness.engines.fold import totals
from harness.engines.fold.jobs import Jobs, count_of
from harness.engines.fold.noise import measure_noise, submit_lag_p99_s
from harness.engines.fold.operations import Operations
from harness.engines.fold.settling import Settled, settle
from harness.engines.fold.spending import Spending
from harness.engines.records import Records
from harness.engines.tasks import Millis, Tasks, Totals
from harness.errors import RunError
from harness.spec.setup import Setup
from harness.workload.program import NONE
from harness.workload.schedule import Schedule
from harness.workload.script import Script


def fold(
    setup: Setup, script: Script, schedule: Schedule, records: Records, watch: Watch
) -> Totals:
    """Gives the tasks to `watch`, and returns the totals."""
    _refuse_spent_loops(schedule, records)
    jobs, inside = Jobs(setup, script, schedule, records), records.inside
    operations = Operations(jobs, inside.op_ended_s) if inside else None
    spending = Spending(operations) if operations and watch.detail else None
    answered = np.zeros(schedule.jobs, np.bool_)
    for settled in settle(jobs):
        answered[settled.last] = settled.outcome == Outcome.COMPLETED
        watch.on_tasks(_tasks(jobs, settled, spending.spent_ms(settled) if spending else None))
    seen = Totals(
        stop=records.stop,
        stopped_s=records.stopped_s,
        timeline=totals.blind_timeline(jobs),
        pools=(),
        resources=(),
        attempts=totals.attempt_totals(jobs, answered),
        callers=None,
        peak_memory_bytes=math.nan,
        cpu_s=math.nan,
        lag_p99_ms=submit_lag_p99_s(jobs) * 1000,
        noise=measure_noise(jobs, operations, answered),
        extras=records.extras,
    )
    if not (inside and operations):
        return seen
    burns, acquires, joins = operations.burns, operations.acquires, operations.joins
    burnt_s = np.minimum(burns.asked_s, burns.took_s).sum(where=jobs.measured[burns.job])
    halted_s = np.concatenate([each.began_s[each.cut_short] for each in (acquires, joins)])
    return replace(
        seen,
        timeline=totals.timeline(operations, inside),
        pools=tuple(totals.pool_totals(jobs, inside, at) for at in range(len(setup.pools))),
        resources=totals.resource_totals(operations),
        callers=totals.caller_totals(jobs),
        peak_memory_bytes=inside.peak_memory_bytes,
        cpu_s=float(burnt_s),
        joining=count_of(joins.cut_short),
        stuck_s=float(halted_s.max(initial=0)) if records.stop == Stop.DEADLOCK else math.nan,
    )


def _tasks(jobs: Jobs, settled: Settled, spent: Millis | None) -> Tasks:
    records, labels = jobs.records, jobs.schedule.labels
    due_s, task = records.due_s[settled.first], jobs.task_of[settled.first]
    return Tasks(
        due_s=due_s,
        latency_ms=((settled.settled_s - due_s) * 1000).astype(np.float32),
        wait_ms=((records.started_s[settled.last] - due_s) * 1000).astype(np.float32),
        outcome=settled.outcome,
        caller_ran=jobs.in_submitter[settled.last] & (settled.outcome == Outcome.COMPLETED),
        kind=labels.kind_of[settled.first].astype(np.int16),
        span=labels.span_of[task].astype(np.int16),
        turn=labels.turn_of[task],
        spent_ms=spent,
        grew_s=records.inside.grew_s if records.inside else math.nan,
    )


def _refuse_spent_loops(schedule: Schedule, records: Records) -> None:
    """A loop that had no more turns to play would pass for a lighter load."""
    last_turns = schedule.batch_first[schedule.batch_next == NONE]
    if not np.isnan(records.due_s[last_turns]).all():
        raise RunError(
            "a loop went round faster than its tasks were prepared for, and ran out of them. "
            "Give it a longer `think` or `delay`, or use arrivals at a `rate`."
        )
