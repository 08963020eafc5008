"""What playing a `Schedule` leaves: a record of each job, and samples of the pools."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from harness.engines.codes import Stop
from harness.workload.draws import Floats


@dataclass(frozen=True, eq=False)
class Gauges:
    """Readings, with the times at which they were really taken. The last is of the stop."""

    time_s: Floats
    threads: Floats  # Like the next two, it has a row for each pool.
    active: Floats
    queued: Floats
    memory_bytes: Floats  # Growth over the idle process.


@dataclass(frozen=True, eq=False)
class Inside:
    """What only the process that holds the pools can see."""

    # Per operation: when it ended, in seconds from its job's start. One that fails its job has
    # ended too.
    op_ended_s: NDArray[np.float32]
    freed_s: Floats  # Per job: its end in the pool. A client may hear of that later.
    gauges: Gauges
    peak_threads: Floats  # Per pool. Exact, not sampled; callers are not counted.
    peak_queue: Floats
    peak_memory_bytes: float
    grew_s: float = math.nan  # See `Tasks`.
    foreign_cpu_share: float = 0.0  # The part of the run's cores that other processes used.


@dataclass(frozen=True, eq=False)
class Records:
    """The arrays have a row for each job of the schedule. What never happened is NaN."""

    due_s: Floats  # The schedule's for every timed task; for other jobs, when they fell due.
    submitted_s: Floats  # A periodic job that found the last one unfinished is never submitted.
    started_s: Floats
    ended_s: Floats  # For an aborted or discarded job, when it was dropped.
    outcome: NDArray[np.uint8]  # codes.Outcome
    # The policy fired on this submission. Under discard-oldest, another job pays for that.
    rejected: NDArray[np.bool_]
    lag_s: NDArray[np.float32]  # See `lag.submit_lag`.
    stop: Stop
    stopped_s: float
    inside: Inside | None  # None if all that was seen is a client's view.
    extras: dict[str, float] = field(default_factory=dict)  # Further columns for runs.csv.
