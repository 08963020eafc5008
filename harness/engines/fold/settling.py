"""What became of each task, as its client saw it."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.engines.codes import Outcome
from harness.engines.fold.jobs import Jobs, Rows
from harness.engines.tasks import left_over
from harness.workload.draws import Floats
from harness.workload.program import NONE

_TASKS_AT_ONCE = 65_536


class Settled(NamedTuple):
    """A row for each task that counts, work that nobody waits for included."""

    first: Rows  # The job of its first attempt.
    last: Rows
    outcome: NDArray[np.uint8]
    settled_s: Floats


def settle(jobs: Jobs) -> Iterator[Settled]:
    """In pieces, which go by due time and are each in the order of settling.

    A retry that was never submitted leaves its task's outcome as it was.
    """
    schedule, due_s = jobs.schedule, jobs.records.due_s
    is_task = ~np.isnan(due_s) & (schedule.labels.kind_of != NONE)
    is_task[schedule.tasks : jobs.attempts] = False
    firsts = np.flatnonzero(is_task)
    firsts = firsts[np.argsort(due_s[firsts], kind="stable")]
    retries = jobs.submitted[schedule.tasks : jobs.attempts]
    retries = retries.reshape(schedule.attempts - 1, schedule.tasks)
    for first in np.split(firsts, range(_TASKS_AT_ONCE, len(firsts), _TASKS_AT_ONCE)):
        last, arrived = first.copy(), first < schedule.tasks
        last[arrived] += retries[:, first[arrived]].sum(axis=0) * schedule.tasks
        outcome, settled_s = np.empty(len(last), np.uint8), np.empty(len(last))
        # Work that nobody waits for has no client to give up on it.
        for part, timeout_s in (arrived, schedule.timeout_s), (~arrived, inf):
            outcome[part], settled_s[part] = _fate(jobs, last[part], timeout_s)
        np.maximum(settled_s, due_s[first], out=settled_s)
        counted = np.flatnonzero(outcome)
        order = counted[np.argsort(settled_s[counted], kind="stable")]
        if len(order):
            yield Settled(first[order], last[order], outcome[order], settled_s[order])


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
        aborts=jobs.under("abort", last[left]),
    )
    ended_s[left] = records.stopped_s
    return outcome, np.minimum(ended_s, deadline_s)
