"""What became of each task, as its client saw it."""

from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.engines.codes import Outcome
from harness.engines.fold.jobs import Jobs, Rows
from harness.engines.tasks import left_over
from harness.workload.draws import Floats
from harness.workload.program import NONE


class Settled(NamedTuple):
    """A row for each task that counts, work that nobody waits for included."""

    first: Rows  # The job of its first attempt.
    last: Rows
    outcome: NDArray[np.uint8]
    settled_s: Floats


def settle(jobs: Jobs) -> Settled:
    """In the order of settling. A retry that was never submitted leaves the outcome as it was."""
    schedule, fell_due = jobs.schedule, ~np.isnan(jobs.records.due_s)
    tasks = np.flatnonzero(fell_due[: schedule.tasks])
    retries = jobs.submitted[schedule.tasks : jobs.attempts]
    retried = retries.reshape(schedule.attempts - 1, schedule.tasks).sum(axis=0)
    last = tasks + retried[tasks] * schedule.tasks
    has_kind = schedule.labels.kind_of != NONE
    detached = np.flatnonzero((fell_due & has_kind)[jobs.attempts :]) + jobs.attempts
    first, last = np.concatenate([tasks, detached]), np.concatenate([last, detached])
    outcome, settled_s = np.empty(len(last), np.uint8), np.empty(len(last))
    # Work that nobody waits for has no client to give up on it.
    for part, timeout_s in (last < jobs.attempts, schedule.timeout_s), (last >= jobs.attempts, inf):
        outcome[part], settled_s[part] = _fate(jobs, last[part], timeout_s)
    np.maximum(settled_s, jobs.records.due_s[first], out=settled_s)
    counted = np.flatnonzero(outcome)
    order = counted[np.argsort(settled_s[counted], kind="stable")]
    return Settled(first[order], last[order], outcome[order], settled_s[order])


def _fate(jobs: Jobs, last: Rows, timeout_s: float) -> tuple[NDArray[np.uint8], Floats]:
    records = jobs.records
    outcome, due_s, ended_s = records.outcome[last], records.due_s[last], records.ended_s[last]
    deadline_s = due_s + timeout_s
    if timeout_s < inf:
        # A client that gave up never hears what became of its task, and nor does one whose task
        # was discarded.
        ran = np.isin(outcome, (Outcome.COMPLETED, Outcome.FAILED))
        outcome[ran & (ended_s > deadline_s)] = Outcome.TIMED_OUT
        ended_s[(outcome == Outcome.DISCARDED) & jobs.submitted[last]] = inf
    left = np.isnan(ended_s)
    outcome[left] = left_over(
        records.stop,
        records.stopped_s,
        due_s[left],
        jobs.submitted[last[left]],
        shutdown_s=jobs.schedule.shutdown_s,
        timeout_s=timeout_s,
        aborts=jobs.under("abort")[last[left]],
    )
    ended_s[left] = records.stopped_s
    return outcome, np.minimum(ended_s, deadline_s)
