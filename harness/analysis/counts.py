"""Adds up any set of tasks, a piece at a time."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.analysis.histogram import Histogram
from harness.analysis.samples import Sample, kept_ranks
from harness.analysis.windows import Window
from harness.engines.codes import Outcome
from harness.engines.machine_code import compiled_as
from harness.engines.tasks import Millis, Tasks
from harness.workload.draws import Floats
from harness.workload.program import NONE

# As a plain byte: comparing an array with an enum member would widen it first.
COMPLETED = np.uint8(Outcome.COMPLETED)
LOSSES = ("aborted", "discarded", "failed", "timed_out", "abandoned", "unfinished")


class Among(NamedTuple):
    """The tasks that fell due in a stretch of time, and perhaps only those of one span."""

    from_s: float = -math.inf
    until_s: float = math.inf
    span: int = NONE


_ALL = Among()


class Counts:
    def __init__(self) -> None:
        self.outcomes = np.zeros(len(Outcome), np.int64)
        self.caller_ran = 0
        self.latency, self.wait = Histogram(), Histogram()  # Of completed tasks.
        self.offered_by_all = self.completed_by_all = 0.0  # Over all the replicas.
        self.last_end_s = 0.0

    @classmethod
    def merged(cls, parts: Iterable["Counts"]) -> "Counts":
        each = list(parts)
        if len(each) == 1:
            return each[0]
        whole = cls()
        for name in ("outcomes", "caller_ran", "offered_by_all", "completed_by_all"):
            setattr(whole, name, sum((getattr(part, name) for part in each), getattr(whole, name)))
        whole.latency = Histogram.merged(part.latency for part in each)
        whole.wait = Histogram.merged(part.wait for part in each)
        whole.last_end_s = max((part.last_end_s for part in each), default=0.0)
        return whole

    def add(self, tasks: Tasks, weights: Floats, among: Among = _ALL) -> None:
        """`weights` says, for each span, how many of the service's tasks one stands for."""
        columns = tasks.due_s, tasks.latency_ms, tasks.wait_ms, tasks.outcome, tasks.caller_ran
        times_ms = np.empty((2, len(tasks)), np.float32)
        done, caller_ran, offered, completed, last_end_s = count_tasks(
            *columns, tasks.span, weights, *among, self.outcomes, times_ms
        )
        latency_ms, wait_ms = times_ms[:, :done]
        self.latency.add(latency_ms)
        if len(wait_ms) and not math.isnan(wait_ms[0]):
            self.wait.add(wait_ms)
        self.caller_ran += caller_ran
        self.offered_by_all += offered
        self.completed_by_all += completed
        self.last_end_s = max(self.last_end_s, last_end_s)

    @property
    def offered(self) -> int:
        return int(self.outcomes.sum())

    def sample(
        self, judged: tuple[float, ...], per_s: float, of: tuple[str, ...], window: Window
    ) -> Sample:
        completed = self.latency.count
        latency_ms = self.latency.at_ranks(kept_ranks(completed, judged))
        return Sample(
            self.offered, completed, self.caller_ran, judged, latency_ms, per_s, of, window
        )


@compiled_as("f8: f4: f4: u1: b1: i2: f8: f8 f8 i8 i8: f4::", int, int, float, float, float)
def count_tasks(
    due_s: Floats,
    latency_ms: Millis,
    wait_ms: Millis,
    outcome: NDArray[np.uint8],
    caller_ran: NDArray[np.bool_],
    span: NDArray[np.int16],
    weights: Floats,
    from_s: float,
    until_s: float,
    only_span: int,
    outcomes: NDArray[np.int64],
    times_ms: Millis,
) -> tuple[int, int, float, float, float]:
    """Adds to `outcomes`, and puts the latencies and waits of the completed in `times_ms`.

    Returns how many those are, and then sums as in `Counts`.
    """
    latencies_ms, waits_ms = times_ms[0], times_ms[1]
    done, by_callers, offered, completed, last_end_s = 0, 0, 0.0, 0.0, 0.0
    for row in range(len(due_s)):
        if from_s <= due_s[row] < until_s and (only_span == NONE or span[row] == only_span):
            # A lost task's times are written over: a branch here would often be guessed wrong.
            is_done, weight = outcome[row] == COMPLETED, weights[np.uint16(span[row])]
            latencies_ms[np.uint64(done)], waits_ms[np.uint64(done)] = latency_ms[row], wait_ms[row]
            outcomes[outcome[row]] += 1
            done += is_done
            by_callers += caller_ran[row]
            offered += weight
            completed += weight * is_done
            last_end_s = max(last_end_s, due_s[row] + latency_ms[row] * 1e-3)
    return done, by_callers, offered, completed, last_end_s
