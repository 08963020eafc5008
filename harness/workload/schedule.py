"""The schedule: a script written out as flat arrays, for the real engines. And the rules of play.

A *task* is what the user counts. A *job* is one submission to a pool, and one row of the arrays:

    rows [0, tasks)                  first attempts: the timed ones in order, then those of loops
    rows [tasks, tasks * attempts)   retries: row + tasks is the retry of row
    the rows after those             subtasks, named by SPAWN and DETACH

Times are seconds from the start of the run. Every engine, the simulator too, keeps these rules.

Submitting
    Each task is submitted at `due_s` to pool `pool_of[row]`, by one of `callers` threads. A
    caller-runs rejection holds that caller until the job ends. While all are held, due jobs wait,
    in order. Each attempt holds `payload_bytes` from its submission until it ends or is dropped;
    subtasks hold none.
Periodic jobs
    A task with a `solo_of` is not submitted while an attempt with the same `solo_of` is queued or
    running. It is DISCARDED at once, without the policy firing, and is never retried.
Running
    Job `row` runs operations `first_op[row]` up to `first_op[row + 1]`. A job that fails gives
    back the resources it holds, and leaves its thread alive, as under `submit`.

    WAIT     Sleep `op_s`. A wait that would end in [outage_from_s, outage_to_s) ends at the latter.
    CPU      Burn `op_s` of this thread's own CPU time, on a machine of `cpus` cores.
    ACQUIRE  Take a unit of resource `op_arg`, first come first served. Fail after `op_s`.
    RELEASE  Give it back.
    SPAWN    Submit row `op_arg` to its pool, due now. If that pool's policy is caller-runs, this
             thread may run it, whichever pool this thread belongs to.
    JOIN     Wait until each job spawned since the last JOIN has ended or been dropped, then fail
             unless all completed.
    FAIL     Fail if `op_arg` is 1.
    DETACH   As SPAWN, but no JOIN waits for that job, and its fate is not this job's.
Retrying
    An attempt is *over* when it completes, fails or is aborted, or when `timeout_s` has passed
    since it was due, whichever is first. The pool runs a timed-out job all the same. A discarded
    attempt tells its client nothing, so it is over at the time-out, or at once if there is none.
    If it was over without completing and has a retry row, that is due `backoff_s[retry - tasks]`
    later. Otherwise the task is *settled*.
Loops
    A batch is one turn of a loop; a user's turn is a batch of one. Batch `b` is over when all its
    tasks are settled, but no sooner than SHORTEST_TURN_S after it was due, and if none of them
    completed, no sooner than `batch_refusal_s[b]` after. Batch `batch_next[b]` is then due
    `batch_delay_s[b]` later. Until then its tasks have a `due_s` of NaN. A batch can only be due
    before its `batch_closes_s`; from then on its `batch_instead` is tried in its place. Where a
    batch is named, -1 ends the loop.
Stopping
    At `shutdown_s` every pool is shut down, so that its policy drops what is submitted later. The
    run stops when nothing is left to do, at `stop_s`, or on a finding: see `codes.Stop`.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harness.workload.draws import Floats as Floats
from harness.workload.draws import Ints as Ints
from harness.workload.program import Op as Op


def _no_floats() -> Floats:
    return np.empty(0)


def _no_ints() -> Ints:
    return np.empty(0, np.int32)


@dataclass(frozen=True, eq=False)
class Labels:
    """What each row is, for the analysis. Drivers do not get this."""

    span_of: Ints  # Per task.
    turn_of: Ints  # Per task: which of its span's batches it belongs to.
    kind_of: Ints  # Per job. -1 for a subtask that is waited for.
    parent_of: Ints  # Per job: the row that spawns it, which is a lower one. -1 for an attempt.


@dataclass(frozen=True, eq=False)
class Schedule:
    due_s: Floats  # Per task.
    pool_of: Ints  # Per job.
    first_op: Ints  # Per job, and one more.
    op_code: NDArray[np.uint8]
    op_arg: Ints
    op_s: Floats
    duration_s: float  # The end of the arrivals.
    stop_s: float
    sample_times_s: Floats  # When to sample the timeline.
    labels: Labels
    measured_from_s: float = 0.0  # The end of any warm-up.
    callers: int = 200
    cpus: int = 1
    pin_cpus: bool = False  # There are CPU steps, so the run keeps to `cpus` cores.
    payload_bytes: int = 0
    memory_limit_bytes: int = 0  # 0: none.
    resource_size: Ints = field(default_factory=_no_ints)
    attempts: int = 1
    timeout_s: float = math.inf
    backoff_s: Floats = field(default_factory=_no_floats)  # Per retry row.
    solo_of: Ints = field(default_factory=_no_ints)  # Per task, -1 for none; or empty.
    batch_of: Ints = field(default_factory=_no_ints)  # The same.
    batch_first: Ints = field(default_factory=_no_ints)
    batch_size: Ints = field(default_factory=_no_ints)
    batch_next: Ints = field(default_factory=_no_ints)
    batch_instead: Ints = field(default_factory=_no_ints)
    batch_delay_s: Floats = field(default_factory=_no_floats)
    batch_refusal_s: Floats = field(default_factory=_no_floats)
    batch_closes_s: Floats = field(default_factory=_no_floats)
    outage_from_s: float = math.inf
    outage_to_s: float = math.inf
    shutdown_s: float = math.inf
    lockstep: bool = False  # See `Script`.

    @property
    def tasks(self) -> int:
        return len(self.due_s)

    @property
    def jobs(self) -> int:
        return len(self.first_op) - 1

    @cached_property
    def service_s(self) -> Floats:
        """Per job: its own waits and CPU time, with nothing in its way."""
        return self.seconds_of(Op.WAIT) + self.seconds_of(Op.CPU)

    def seconds_of(self, op: Op) -> Floats:
        """Per job: the total time of its operations of one kind."""
        if not self.jobs:
            return np.empty(0)
        return np.add.reduceat(np.where(self.op_code == op, self.op_s, 0.0), self.first_op[:-1])
