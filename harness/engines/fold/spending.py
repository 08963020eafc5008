"""Where each task's time went, along its critical path."""

from collections.abc import Iterator

import numpy as np

from harness.engines.fold.jobs import Flags, Seconds, lapse_s
from harness.engines.fold.operations import Operations
from harness.engines.fold.settling import Settled
from harness.engines.tasks import Millis, Part, part_count, resource_part
from harness.workload.program import Op


class Spending:
    def __init__(self, operations: Operations) -> None:
        self._jobs = jobs = operations.jobs
        parent_of, critical = jobs.schedule.labels.parent_of, _holds_parent_up(operations)
        inward = [rows[critical[rows]] for rows in reversed(jobs.generations)]
        self._paths_s: list[tuple[int, Seconds]] = []  # Per job, for each part that took any time.
        for part, own_s in _own_times(operations):
            if own_s.any():
                path_s = own_s.copy() if inward else own_s
                for rows in inward:
                    np.add.at(path_s, parent_of[rows], path_s[rows])
                self._paths_s.append((part, path_s))

    def spent_ms(self, settled: Settled) -> Millis:
        """See `Tasks.spent_ms`. For a task that timed out, the parts are those of the whole job."""
        records, last = self._jobs.records, settled.last
        spent = np.zeros((len(last), part_count(self._jobs.setup)), np.float32)
        for part, path_s in self._paths_s:
            spent[:, part] += path_s[last] * 1000
        due_s = records.due_s[settled.first]
        spent[:, Part.RETRY] = (records.due_s[last] - due_s) * 1000
        whole_ms = (np.fmin(records.ended_s[last], records.stopped_s) - due_s) * 1000
        spent[:, Part.WORK] = np.maximum(whole_ms - spent.sum(axis=1), 0)
        return spent


def _own_times(operations: Operations) -> Iterator[tuple[int, Seconds]]:
    """For each part but the work, which is the rest: each job's own time in it."""
    jobs, records, acquires = operations.jobs, operations.jobs.records, operations.acquires
    yield Part.OUTAGE, operations.wait_excess_s[0]
    yield Part.CPU, operations.for_core_s
    yield Part.CALLER, lapse_s(records.due_s, np.fmin(records.submitted_s, jobs.freed_s))
    for pool in range(len(jobs.setup.pools)):
        yield len(Part) + pool, jobs.queued_s * (jobs.schedule.pool_of == pool)
    for resource in range(len(jobs.setup.resources)):
        mine = acquires.arg == resource
        waited_s = operations.per_job(acquires.job[mine], acquires.took_s[mine])
        yield resource_part(jobs.setup, resource), waited_s


def _holds_parent_up(operations: Operations) -> Flags:
    """Per job. Of the subtasks of one JOIN that is the last to end, and those that the parent ran
    itself before it could spawn that one."""
    jobs, spawns = operations.jobs, operations.begun(Op.SPAWN)
    critical = jobs.in_submitter.copy()
    if len(child := spawns.arg):
        is_first = np.diff(spawns.op, prepend=-2) > 1  # A JOIN's spawns follow one another.
        family = np.cumsum(is_first) - 1
        by_end = np.lexsort((jobs.freed_s[child], family))
        last_to_end = by_end[np.roll(is_first, -1)]
        critical[child] &= np.arange(len(child)) < last_to_end[family]
        critical[child[last_to_end]] = True
    return critical
