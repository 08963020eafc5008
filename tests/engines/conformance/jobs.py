"""What holds for the record of each job, on the engines that keep one."""

import numpy as np

from harness.engines.codes import Outcome, Stop
from harness.workload.schedule import Op
from tests.engines.conformance.cases import Played, at_least, letters


def check_jobs(run: Played, outcomes: str, rejected: list[int] | None = None) -> None:
    """`outcomes` has a letter for each row of the schedule, and `rejected` lists rows.

    Of the simulator's jobs, only the counts can be checked.
    """
    assert sum(pool.submitted for pool in run.pools) == len(outcomes.replace("-", ""))
    assert rejected is None or sum(pool.rejected for pool in run.pools) == len(rejected)
    if records := run.records:
        assert letters(records.outcome) == outcomes
        assert rejected is None or np.flatnonzero(records.rejected).tolist() == rejected


def check_records(run: Played) -> None:
    _check_shapes(run)
    _check_times_fit_outcomes(run)
    _check_order_of_times(run)
    _check_policy(run)
    _check_stop(run)


def _has(run: Played, *outcomes: Outcome):
    return np.isin(run.records.outcome, outcomes)


def _passed_over(run: Played):
    passed_over = _has(run, Outcome.DISCARDED) & np.isnan(run.records.submitted_s)
    assert not passed_over.any() or len(run.schedule.solo_of)
    return passed_over


def _check_shapes(run: Played) -> None:
    jobs, inside = run.records, run.records.inside
    per_job = [each for each in vars(jobs).values() if isinstance(each, np.ndarray)]
    assert {each.shape for each in per_job} == {(run.schedule.jobs,)}
    assert inside.op_ended_s.shape == run.schedule.op_code.shape
    assert (jobs.lag_s >= 0).all()
    assert not (inside.op_ended_s < 0).any()
    assert (jobs.outcome.dtype, jobs.rejected.dtype) == (np.uint8, np.bool_)
    assert 0 <= inside.foreign_cpu_share <= 1


def _check_times_fit_outcomes(run: Played) -> None:
    jobs = run.records
    due, submitted, started, ended = (
        ~np.isnan(each) for each in (jobs.due_s, jobs.submitted_s, jobs.started_s, jobs.ended_s)
    )
    ran = _has(run, Outcome.COMPLETED, Outcome.FAILED)
    dropped = _has(run, Outcome.ABORTED, Outcome.DISCARDED)
    assert (submitted == ~(_has(run, Outcome.NOT_SUBMITTED) | _passed_over(run))).all()
    assert (ended == (ran | dropped)).all()
    assert due[submitted].all()
    assert started[ran].all()
    assert not started[dropped | ~submitted].any()
    of_completed = _has(run, Outcome.COMPLETED).repeat(np.diff(run.schedule.first_op))
    assert not np.isnan(jobs.inside.op_ended_s[of_completed]).any()


def _check_order_of_times(run: Played) -> None:
    schedule, jobs = run.schedule, run.records
    timed = np.flatnonzero(~np.isnan(schedule.due_s))
    assert (jobs.due_s[timed] == schedule.due_s[timed]).all()
    # A comparison with NaN is false, so these pass over what never happened.
    assert not (np.diff(jobs.submitted_s[timed]) < 0).any()
    assert not (jobs.submitted_s < jobs.due_s - 1e-6).any()
    assert not (jobs.started_s < jobs.submitted_s).any()
    assert not (jobs.ended_s < np.fmax(jobs.submitted_s, jobs.started_s)).any()
    for times_s in (jobs.submitted_s, jobs.started_s, jobs.ended_s):
        assert not (times_s > jobs.stopped_s).any()
    completed, ran_s = _has(run, Outcome.COMPLETED), jobs.inside.freed_s - jobs.started_s
    assert at_least(ran_s[completed], schedule.seconds_of(Op.WAIT)[completed])


def _check_policy(run: Played) -> None:
    policy = np.array([pool.policy for pool in run.case.setup.specs])[run.schedule.pool_of]
    rejected, aborted = run.records.rejected, _has(run, Outcome.ABORTED)
    discarded = _has(run, Outcome.DISCARDED) & ~_passed_over(run)
    assert not rejected[np.isnan(run.records.submitted_s)].any()
    assert not np.where(policy == "abort", discarded, aborted).any()
    assert rejected[aborted | (discarded & (policy != "discard-oldest"))].all()
    if run.stop == Stop.DONE:
        assert (rejected == (aborted | discarded))[np.isin(policy, ("abort", "discard"))].all()


def _check_stop(run: Played) -> None:
    unfinished = _has(run, Outcome.UNFINISHED)
    assert sum(run.blocked) <= unfinished.sum()
    if run.stop == Stop.DONE:
        assert not unfinished.any()
        assert (np.isnan(run.records.due_s) == _has(run, Outcome.NOT_SUBMITTED)).all()
