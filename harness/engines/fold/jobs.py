"""A played schedule, with what several figures need to know of each job."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harness.engines.records import Records
from harness.spec.pool import Policy
from harness.spec.setup import Setup
from harness.workload.draws import Floats, Ints
from harness.workload.program import NONE
from harness.workload.schedule import Schedule
from harness.workload.script import Script
from harness.workload.spans import Phase

Flags = NDArray[np.bool_]
Rows = NDArray[np.intp]
Seconds = NDArray[np.float32]  # Lengths of time, which need fewer digits than moments do.


def count_of(flags: Flags) -> int:
    return int(np.count_nonzero(flags))


def lapse_s(from_s: Floats, to_s: Floats) -> Seconds:
    """0 where either never came."""
    seconds: Seconds = np.subtract(to_s, from_s, out=np.empty(len(from_s), np.float32))
    return np.fmax(seconds, 0, out=seconds)


def percentile_of(values: NDArray[np.floating], percentile: float) -> float:
    """Nearest-rank, and 0 if there are no values."""
    return float(np.percentile(values, percentile, method="inverted_cdf")) if len(values) else 0.0


@dataclass(frozen=True, eq=False)
class Jobs:
    setup: Setup
    script: Script
    schedule: Schedule
    records: Records

    @property
    def attempts(self) -> int:
        """How many rows are attempts. Subtasks come after them."""
        return self.schedule.tasks * self.schedule.attempts

    @cached_property
    def generations(self) -> list[Rows]:
        """The subtasks of attempts, then theirs, and so on."""
        parent_of = self.schedule.labels.parent_of
        found, is_parent = [], parent_of == NONE
        while len(rows := np.flatnonzero(is_parent[parent_of[self.attempts :]]) + self.attempts):
            found.append(rows)
            is_parent[:] = False
            is_parent[rows] = True
        return found

    @cached_property
    def task_of(self) -> Ints:
        """The task that each job was begun for."""
        task_of = np.arange(self.schedule.jobs, dtype=np.int32) % max(self.schedule.tasks, 1)
        for rows in self.generations:
            task_of[rows] = task_of[self.schedule.labels.parent_of[rows]]
        return task_of

    @cached_property
    def measured(self) -> Flags:
        by_span = np.array([span.phase != Phase.WARMUP for span in self.script.spans])
        measured: Flags = by_span[self.schedule.labels.span_of][self.task_of]
        return measured

    @cached_property
    def submitted(self) -> Flags:
        submitted: Flags = ~np.isnan(self.records.submitted_s)
        return submitted

    @cached_property
    def started(self) -> Flags:
        started: Flags = ~np.isnan(self.records.started_s)
        return started

    @cached_property
    def in_submitter(self) -> Flags:
        """Caller-runs had it run by the thread that submitted it."""
        return self.under("caller-runs", slice(None)) & self.records.rejected & self.started

    @cached_property
    def freed_s(self) -> Floats:
        """When each job left its pool, or else when the run stopped."""
        records = self.records
        return np.fmin(records.inside.freed_s if records.inside else np.nan, records.stopped_s)

    @cached_property
    def held_s(self) -> Seconds:
        """How long each job held a thread, up to the stop. 0 if it never started."""
        return lapse_s(self.records.started_s, self.freed_s)

    @cached_property
    def queued_s(self) -> Seconds:
        """How long each job was in a queue, up to the stop."""
        records = self.records
        return lapse_s(records.submitted_s, np.fmin(records.started_s, self.freed_s))

    def under(self, policy: Policy, rows: Rows | slice) -> Flags:
        """Whether the pools of these jobs have this policy. A service behind a URL aborts."""
        pool_of = self.schedule.pool_of[rows]
        if not self.setup.pools:
            return np.full(len(pool_of), policy == "abort")
        flags: Flags = np.array([pool.policy == policy for pool in self.setup.specs])
        return flags[pool_of]
