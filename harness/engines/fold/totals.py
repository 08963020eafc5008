"""The totals of a run's pools, resources, attempts and callers, and its timeline."""

import math

import numpy as np

from harness.engines.codes import Outcome
from harness.engines.fold.jobs import Flags, Jobs, Seconds, count_of
from harness.engines.fold.operations import Operations
from harness.engines.records import Inside
from harness.engines.tasks import AttemptTotals, CallerTotals, PoolTotals, ResourceTotals, Timeline
from harness.workload.draws import Floats
from harness.workload.program import Op


def _total(seconds: Seconds) -> float:
    return float(seconds.sum(dtype=np.float64))


def pool_totals(jobs: Jobs, inside: Inside, pool: int) -> PoolTotals:
    in_pool = jobs.schedule.pool_of == pool
    mine = in_pool & jobs.measured
    on_own_thread = mine & jobs.started & ~jobs.in_submitter
    queued_s = jobs.queued_s[on_own_thread]
    return PoolTotals(
        submitted=count_of(mine & jobs.submitted),
        rejected=count_of(mine & jobs.records.rejected),
        rejected_while_idle=_rejected_while_idle(jobs, in_pool, pool),
        started=len(queued_s),
        waited_s=_total(queued_s),
        longest_wait_s=float(queued_s.max(initial=0)),
        busy_s=_total(jobs.held_s[on_own_thread]),
        peak_threads=float(inside.peak_threads[pool]),
        peak_queue=float(inside.peak_queue[pool]),
    )


def _rejected_while_idle(jobs: Jobs, in_pool: Flags, pool: int) -> int:
    """Judged by how many accepted jobs the pool held at each rejection, give or take one."""
    records, spec = jobs.records, jobs.setup.specs[pool]
    fired_s = records.submitted_s[in_pool & jobs.measured & records.rejected]
    fired_s = fired_s[fired_s < jobs.schedule.shutdown_s]
    if not len(fired_s) or spec.max is None:
        return 0
    accepted = in_pool & jobs.submitted & (~records.rejected | (spec.policy == "discard-oldest"))
    entered, left = (
        np.sort(times_s[accepted]).searchsorted(fired_s)
        for times_s in (records.submitted_s, jobs.freed_s)
    )
    return count_of(entered - left < spec.max - 1)


def resource_totals(operations: Operations) -> tuple[ResourceTotals, ...]:
    jobs, acquires, releases = operations.jobs, operations.acquires, operations.begun(Op.RELEASE)
    # A unit is held until its job ends, less the time from when it is given back.
    kept_s = (jobs.freed_s[acquires.job] - acquires.ended_s) * ~acquires.failed
    spared_s = jobs.freed_s[releases.job] - releases.ended_s
    totals = []
    for resource in range(len(jobs.setup.resources)):
        asked, given_back = (
            (each.arg == resource) & jobs.measured[each.job] for each in (acquires, releases)
        )
        waited_s = acquires.took_s[asked]
        totals.append(
            ResourceTotals(
                requests=len(waited_s),
                timeouts=count_of(asked & acquires.failed),
                waited_s=float(waited_s.sum()),
                longest_wait_s=float(waited_s.max(initial=0)),
                held_s=float(kept_s.sum(where=asked) - spared_s.sum(where=given_back)),
                blocked=count_of((acquires.arg == resource) & acquires.cut_short),
            )
        )
    return tuple(totals)


def attempt_totals(jobs: Jobs, answered: Flags) -> AttemptTotals:
    """`answered` are the jobs that completed their tasks."""
    records, mine = jobs.records, _measured_attempts(jobs)
    return AttemptTotals(
        submitted=count_of(mine & jobs.submitted),
        rejected=count_of(mine & records.rejected),
        completed=count_of(mine & (records.outcome == np.uint8(Outcome.COMPLETED))),
        held_s=_total(jobs.held_s[mine]) if records.inside else math.nan,
        useful_s=_total(jobs.held_s[mine & answered]) if records.inside else math.nan,
    )


def caller_totals(jobs: Jobs) -> CallerTotals:
    rows = _measured_attempts(jobs) & jobs.in_submitter
    held_s, start_s = jobs.held_s[rows], jobs.records.started_s[rows]
    freed = np.sort(jobs.freed_s[rows]).searchsorted(np.sort(start_s) + 1e-9, side="right")
    at_once = (np.arange(1, len(freed) + 1) - freed).max(initial=min(len(freed), 1))
    return CallerTotals(int(at_once), float(held_s.max(initial=0)), _total(held_s))


def _measured_attempts(jobs: Jobs) -> Flags:
    mine = jobs.measured.copy()
    mine[jobs.attempts :] = False
    return mine


def timeline_times_s(jobs: Jobs) -> Floats:
    times_s, stopped_s = jobs.schedule.sample_times_s, jobs.records.stopped_s
    return np.append(times_s[: times_s.searchsorted(stopped_s, "right")], stopped_s)


def timeline(operations: Operations, inside: Inside) -> Timeline:
    jobs, records, gauges = operations.jobs, operations.jobs.records, inside.gauges
    time_s = timeline_times_s(jobs)
    # A reading is always a little late. One that a busy machine missed repeats the one before.
    taken = np.maximum(gauges.time_s[:-1].searchsorted(time_s[1:]) - 1, 0)
    taken = np.append(taken, len(gauges.time_s) - 1)

    def so_far(times_s: Floats) -> Floats:
        return np.sort(times_s).searchsorted(time_s, "right").astype(np.float64)

    acquires = operations.acquires
    rejected = [
        so_far(records.submitted_s[records.rejected & (jobs.schedule.pool_of == pool)])
        for pool in range(len(jobs.setup.pools))
    ]
    return Timeline(
        time_s=time_s,
        threads=gauges.threads[:, taken],
        active=gauges.active[:, taken],
        queued=gauges.queued[:, taken],
        rejected=np.array(rejected),
        blocked=so_far(acquires.began_s) - so_far(acquires.ended_s[~acquires.cut_short]),
        memory_bytes=gauges.memory_bytes[taken],
    )


def blind_timeline(jobs: Jobs) -> Timeline:
    time_s = timeline_times_s(jobs)
    no_rows, unknown = np.empty((0, len(time_s))), np.full(len(time_s), math.nan)
    return Timeline(time_s, no_rows, no_rows, no_rows, no_rows, unknown, unknown)
