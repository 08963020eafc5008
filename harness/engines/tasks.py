"""What every engine hands to the analysis: its tasks, a piece at a time, and then its totals."""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.engines.codes import Outcome, Stop
from harness.engines.own.timing import TaskTimes
from harness.spec.setup import Setup
from harness.workload.draws import Floats

Millis = NDArray[np.float32]
MOST_PARTS = 32  # Resources beyond this share the last.


class Part(IntEnum):
    """Where a task's time can go. After these come each pool's queue, and then each resource."""

    WORK = 0  # Its own waits and CPU time.
    OUTAGE = 1
    CPU = 2  # Waiting for a core.
    CALLER = 3  # Waiting to be submitted.
    RETRY = 4  # Earlier attempts, and the pauses after them.


def part_count(setup: Setup) -> int:
    return min(len(Part) + len(setup.pools) + len(setup.resources), MOST_PARTS)


def resource_part(setup: Setup, resource: int) -> int:
    return min(len(Part) + len(setup.pools) + resource, MOST_PARTS - 1)


@dataclass(frozen=True, eq=False)
class Tasks:
    """Settled tasks, work that nobody waits for among them, in roughly the order of settling.

    The arrays may be reused for the next piece.
    """

    due_s: Floats
    latency_ms: Millis  # Until it was settled; for one that was left over, until the run stopped.
    wait_ms: Millis  # Until its last attempt started. It counts only if the task completed.
    outcome: NDArray[np.uint8]
    caller_ran: NDArray[np.bool_]  # It completed on the thread that submitted it.
    kind: NDArray[np.int16]  # An index into `Program.kinds`.
    span: NDArray[np.int16]  # For work that nobody waits for, that of the task that began it.
    turn: NDArray[np.int32]
    # If detail was asked for and can be seen: a row for each task and a column for each part,
    # which add up to the latency of a completed one. Of subtasks, the last to end counts.
    spent_ms: Millis | None = None
    # When a full queue first made a pool start a thread, after any warm-up. NaN if not so far.
    grew_s: float = math.nan

    def __len__(self) -> int:
        return len(self.due_s)

    def where(self, rows: NDArray[np.bool_] | NDArray[np.intp] | slice) -> "Tasks":
        """A copy of some of them."""
        is_view = isinstance(rows, slice)
        fields: dict[str, Any] = {
            name: np.array(each[rows], copy=is_view or None)
            if isinstance(each, np.ndarray)
            else each
            for name, each in vars(self).items()
        }
        return Tasks(**fields)


@dataclass(frozen=True, eq=False)
class Timeline:
    """Samples at `Script.sample_times_s`, and a last one as the run stops.

    Those of pools have a row for each pool. What an engine cannot see has no rows, or is NaN.
    """

    time_s: Floats
    threads: Floats
    active: Floats
    queued: Floats
    rejected: Floats  # How often the policy has fired so far.
    blocked: Floats  # The jobs that wait for a unit of any resource.
    memory_bytes: Floats  # Growth over the idle process.


@dataclass(frozen=True)
class PoolTotals:
    """Counts and times are of the jobs of measured tasks. Peaks are exact, and of the whole run."""

    submitted: float  # A count that a service's metrics do not show is NaN.
    rejected: float  # The policy fired.
    rejected_while_idle: float  # It fired although the pool had threads with nothing to do.
    started: float
    waited_s: float  # In the queue.
    longest_wait_s: float
    busy_s: float  # Its own threads', up to the stop.
    peak_threads: float
    peak_queue: float


@dataclass(frozen=True)
class ResourceTotals:
    """Of the jobs of measured tasks, up to the stop."""

    requests: float
    timeouts: float
    waited_s: float
    longest_wait_s: float
    held_s: float
    blocked: int  # How many jobs, measured or not, were waiting for it as the run stopped.


@dataclass(frozen=True)
class CallerTotals:
    """The callers that caller-runs held, for the attempts of measured tasks."""

    most_at_once: int = 0
    longest_s: float = 0.0
    held_s: float = 0.0


@dataclass(frozen=True)
class AttemptTotals:
    """Of measured tasks."""

    submitted: int
    rejected: int
    completed: int  # Whether or not their client was still waiting.
    held_s: float  # How long they held threads. NaN if that cannot be seen.
    useful_s: float  # The part of that which gave a client its answer.


@dataclass(frozen=True)
class Noise:
    """How far the harness's own lateness could have moved a run's figures."""

    latency_ms: float = 0.0  # The most that it can have added to a judged percentile.
    tasks: float = 0.0  # The most tasks that it can have turned into rejections.
    distorting: bool = False  # The figures are worth measuring again.
    flattering: bool = False  # The pool may have had an easier time than the profile asks.


@dataclass(frozen=True, eq=False)
class Totals:
    stop: Stop
    stopped_s: float
    timeline: Timeline
    pools: tuple[PoolTotals, ...]  # Empty, like the resources, if they cannot be seen.
    resources: tuple[ResourceTotals, ...]
    attempts: AttemptTotals
    callers: CallerTotals | None  # None if they cannot be seen.
    peak_memory_bytes: float
    cpu_s: float  # That the measured tasks' CPU steps burnt.
    joining: int = 0  # The jobs that were waiting for subtasks as the run stopped.
    stuck_s: float = math.nan  # In a deadlock: when the last running job came to a halt.
    lag_p99_ms: float = 0.0
    noise: Noise = Noise()
    extras: dict[str, float] = field(default_factory=dict)  # Further columns for runs.csv.
    task_times: TaskTimes | None = None  # If the tasks were the user's own code.


def left_over(
    stop: Stop,
    stopped_s: float,
    due_s: Floats,
    submitted: bool | NDArray[np.bool_],
    *,
    shutdown_s: float,
    timeout_s: float | Floats,
    aborts: bool | NDArray[np.bool_],
) -> NDArray[np.uint8]:
    """What became of attempts that had not ended when a run stopped.

    NOT_SUBMITTED means that they do not count: the run was cut short before it was their turn.
    `aborts` says whether their pool's policy is abort.
    """
    outcome = np.full(len(due_s), Outcome.UNFINISHED, np.uint8)
    if stop in (Stop.THREAD_CAP, Stop.MEMORY_CAP):
        return np.zeros_like(outcome)
    if stop == Stop.OUT_OF_MEMORY:
        outcome[due_s > stopped_s] = Outcome.NOT_SUBMITTED
    if stop == Stop.TIME and math.isfinite(shutdown_s):
        refusal = np.where(aborts, Outcome.ABORTED, Outcome.DISCARDED)
        refused = np.logical_not(submitted) & (due_s >= shutdown_s)
        outcome = np.where(refused, refusal, Outcome.ABANDONED).astype(np.uint8)
    # A client that gave up never hears what became of its task.
    waiting = (outcome == Outcome.UNFINISHED) | (outcome == Outcome.ABANDONED)
    outcome[waiting & (stopped_s - due_s > timeout_s)] = Outcome.TIMED_OUT
    return outcome
