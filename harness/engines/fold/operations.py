"""What the running jobs did: how long each operation took, and where they stood at the stop."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.engines.codes import Outcome
from harness.engines.fold.jobs import Flags, Jobs, Rows, Seconds
from harness.workload.draws import Floats, Ints
from harness.workload.program import Op

_OPS_AT_ONCE = 65_536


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

    def begun(self, code: Op, first: int = 0, count: int | None = None) -> Begun:
        """Among `count` operations from the `first`, or among all."""
        jobs, schedule, records = self.jobs, self.jobs.schedule, self.jobs.records
        op = np.flatnonzero(schedule.op_code[first:][:count] == np.uint8(code)) + first
        job = schedule.first_op.searchsorted(op.astype(np.int32), "right") - 1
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
    def for_core_s(self) -> Seconds:
        """Per job: how much longer its CPU steps took than they burnt."""
        burns = self.burns
        return self.per_job(burns.job, np.maximum(burns.took_s - burns.asked_s, 0))

    @cached_property
    def wait_excess_s(self) -> tuple[Seconds, Seconds]:
        """Per job: what an outage added to its waits, and how much longer still they took."""
        schedule = self.jobs.schedule
        outages_s, overruns_s = np.zeros((2, schedule.jobs), np.float32)
        for first in range(0, len(schedule.op_code), _OPS_AT_ONCE):  # Waits are the most common.
            waits = self.begun(Op.WAIT, first, _OPS_AT_ONCE)
            usual_s = waits.began_s + waits.asked_s
            struck = (schedule.outage_from_s <= usual_s) & (usual_s < schedule.outage_to_s)
            excess_s = np.maximum(waits.ended_s - usual_s, 0).astype(np.float32)
            outage_s = np.minimum(np.where(struck, schedule.outage_to_s - usual_s, 0), excess_s)
            np.add.at(outages_s, waits.job[struck], outage_s[struck])
            np.add.at(overruns_s, waits.job, (excess_s - outage_s).astype(np.float32))
        return outages_s, overruns_s

    def per_job(self, job: Rows, seconds: Floats) -> Seconds:
        totals_s = np.zeros(self.jobs.schedule.jobs, np.float32)
        np.add.at(totals_s, job, seconds.astype(np.float32))
        return totals_s
