"""What the running jobs did: how long each operation took, and where they stood at the stop."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.engines.codes import Outcome
from harness.engines.fold.jobs import Flags, Jobs, Rows
from harness.workload.draws import Floats, Ints
from harness.workload.program import Op


class Begun(NamedTuple):
    """The operations of one kind that were begun, in the schedule's order."""

    op: Rows
    job: Rows
    arg: Ints
    asked_s: Floats
    began_s: Floats
    ended_s: Floats  # Or the stop.
    cut_short: Flags  # By the stop.
    failed: Flags  # It failed its job.

    @property
    def took_s(self) -> Floats:
        return self.ended_s - self.began_s


@dataclass(frozen=True, eq=False)
class Operations:
    jobs: Jobs
    op_ended_s: NDArray[np.float32]

    def begun(self, code: Op) -> Begun:
        jobs, schedule, records = self.jobs, self.jobs.schedule, self.jobs.records
        op = np.flatnonzero(schedule.op_code == np.uint8(code))
        job = schedule.first_op.searchsorted(op, "right") - 1
        after_s = np.where(op == schedule.first_op[job], 0, self.op_ended_s[op - 1])
        is_failed = records.outcome[job] == np.uint8(Outcome.FAILED)
        cut_short = np.isnan(self.op_ended_s[op])
        begun = jobs.started[job] & ~np.isnan(after_s) & ~(is_failed & cut_short)
        op, job, after_s = op[begun], job[begun], after_s[begun]
        is_last = op + 1 == schedule.first_op[job + 1]
        is_last |= np.isnan(self.op_ended_s.take(op + 1, mode="clip"))
        started_s, freed_s = records.started_s[job], jobs.freed_s[job]
        return Begun(
            op,
            job,
            schedule.op_arg[op],
            schedule.op_s[op],
            np.fmin(started_s + after_s, freed_s),
            np.fmin(started_s + self.op_ended_s[op], freed_s),
            cut_short[begun],
            is_failed[begun] & is_last,
        )

    @cached_property
    def acquires(self) -> Begun:
        return self.begun(Op.ACQUIRE)

    @cached_property
    def burns(self) -> Begun:
        return self.begun(Op.CPU)

    @cached_property
    def joins(self) -> Begun:
        return self.begun(Op.JOIN)

    @cached_property
    def for_core_s(self) -> Floats:
        """Per job: how much longer its CPU steps took than they burnt."""
        burns = self.burns
        return self.per_job(burns.job, np.maximum(burns.took_s - burns.asked_s, 0))

    @cached_property
    def wait_excess_s(self) -> tuple[Floats, Floats]:
        """Per job: what an outage added to its waits, and how much longer still they took."""
        waits, schedule = self.begun(Op.WAIT), self.jobs.schedule
        usual_end_s = waits.began_s + waits.asked_s
        struck = (schedule.outage_from_s <= usual_end_s) & (usual_end_s < schedule.outage_to_s)
        excess_s = np.maximum(waits.ended_s - usual_end_s, 0)
        outage_s = np.where(struck, np.minimum(schedule.outage_to_s - usual_end_s, excess_s), 0)
        return self.per_job(waits.job, outage_s), self.per_job(waits.job, excess_s - outage_s)

    def per_job(self, job: Rows, seconds: Floats) -> Floats:
        return np.bincount(job, seconds, self.jobs.schedule.jobs).astype(np.float64, copy=False)
