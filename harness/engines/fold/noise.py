"""Bounds how much of a real run's result the harness, or a busy machine, could have caused."""

import numpy as np

from harness.engines.codes import Outcome, Stop
from harness.engines.fold.jobs import Flags, Jobs, Seconds, count_of, lapse_s, percentile_of
from harness.engines.fold.operations import Operations
from harness.engines.records import Inside
from harness.engines.tasks import Noise
from harness.workload.draws import Floats

_QUIET_MACHINE = 0.1  # Other processes may use this share of the CPU without slowing a run.


def submit_lag_p99_s(jobs: Jobs) -> float:
    tasks = slice(jobs.schedule.tasks)
    return percentile_of(jobs.records.lag_s[tasks][(jobs.measured & jobs.submitted)[tasks]], 99)


def measure_noise(jobs: Jobs, operations: Operations | None, answered: Flags) -> Noise:
    """`answered` are the jobs that completed their tasks."""
    records, inside, lag_s = jobs.records, jobs.records.inside, submit_lag_p99_s(jobs)
    # A client does not see the start.
    ran = jobs.started | (records.outcome == np.uint8(Outcome.COMPLETED))
    count = max(count_of(ran), 1)
    overrun_s = _overrun_s(operations, inside) if operations and inside else np.zeros(1, np.float32)
    work_s = float(jobs.schedule.service_s.sum(where=ran)) / count
    extra_s = float(overrun_s.sum(dtype=np.float64)) / count
    stretch = extra_s / (work_s + extra_s) if extra_s else 0.0
    delay_s = (records.lag_s + overrun_s)[jobs.submitted]

    # Delays rarer than a quarter of the tail beyond a percentile hardly move it.
    judged = (each.percentile for each in jobs.script.profile.clauses if each.percentile)
    direct_s = percentile_of(delay_s, 100 - (100 - max(judged, default=99)) / 4)
    # A job that is much delayed can take the place of one other.
    displaced = count_of(delay_s > max(0.002, 0.05 * work_s)) + _unsent(jobs)
    queued_s, unserved, grew = 0.0, 0.0, False
    if inside:
        # Tasks that all run a little long add up in a queue, for as long as it does not empty.
        longest_s = percentile_of(jobs.queued_s[jobs.started & jobs.measured], 99)
        longest_s = max(longest_s, _p99_until(jobs, answered, records.started_s))
        queued_s = min(stretch * _longest_backlog_s(inside), longest_s)
        # Slower threads do less in all.
        threads = max(1, inside.peak_threads.max())
        unserved = stretch * min(count, count_of(records.rejected) * threads)
        grew = any(inside.peak_threads > [p.threads_before_queueing for p in jobs.setup.specs])
    stretched = extra_s > max(0.0005, 0.03 * work_s)
    # A pool that grows only under pressure can gain from slow tasks: it gets its threads sooner.
    flattering = lag_s > max(0.025, 0.25 * work_s) or (stretched and grew)
    lagged = lag_s > max(0.005, 0.05 * _p99_until(jobs, answered, records.ended_s))
    return Noise(
        latency_ms=(direct_s + queued_s) * 1000,
        tasks=float(displaced + unserved),
        distorting=stretched or lagged or flattering,
        flattering=flattering,
    )


def _p99_until(jobs: Jobs, answered: Flags, until_s: Floats) -> float:
    """Of the measured tasks that completed, from when their last attempts were due."""
    return percentile_of(lapse_s(jobs.records.due_s, until_s)[answered & jobs.measured], 99)


def _overrun_s(operations: Operations, inside: Inside) -> Seconds:
    """Per job: how much too long its waits took, and the CPU that others took from it."""
    _, overrun_s = operations.wait_excess_s
    if inside.foreign_cpu_share <= _QUIET_MACHINE:
        return overrun_s
    burns = operations.burns
    taken_s = operations.per_job(burns.job, burns.took_s) * inside.foreign_cpu_share
    delayed_s: Seconds = overrun_s + np.minimum(taken_s, operations.for_core_s)
    return delayed_s


def _unsent(jobs: Jobs) -> int:
    """Tasks that the harness had not got round to when time ran out."""
    records = jobs.records
    if records.stop != Stop.TIME or jobs.in_submitter[: jobs.attempts].any():
        return 0
    overdue = records.due_s < min(records.stopped_s, jobs.schedule.shutdown_s)
    return count_of(overdue & (records.outcome == np.uint8(Outcome.NOT_SUBMITTED)))


def _longest_backlog_s(inside: Inside) -> float:
    gauges = inside.gauges
    is_empty = gauges.queued.sum(axis=0) == 0
    empty_s = np.concatenate(([0], gauges.time_s[is_empty], gauges.time_s[-1:]))
    return float(np.diff(empty_s).max(initial=0))
