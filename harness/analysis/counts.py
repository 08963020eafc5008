"""Adds up any set of tasks, a piece at a time."""

import math
from collections.abc import Iterable

import numpy as np

from harness.analysis.histogram import Histogram
from harness.analysis.samples import Sample, kept_ranks
from harness.analysis.windows import Window
from harness.engines.codes import Outcome
from harness.engines.tasks import Tasks
from harness.workload.draws import Floats

# As a plain byte: comparing an array with an enum member would widen it first.
COMPLETED = np.uint8(Outcome.COMPLETED)
LOSSES = ("aborted", "discarded", "failed", "timed_out", "abandoned", "unfinished")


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

    def add(self, tasks: Tasks, weights: Floats | float) -> None:
        """`weights` says how many of the service's tasks one stands for: by span, or for all."""
        completed = tasks.outcome == COMPLETED
        done = int(np.count_nonzero(completed))
        latency_ms, wait_ms = tasks.latency_ms, tasks.wait_ms
        if done < len(tasks):
            latency_ms, wait_ms = latency_ms[completed], wait_ms[completed]
            self.outcomes += np.bincount(tasks.outcome[~completed], minlength=len(Outcome))
        self.outcomes[COMPLETED] += done
        self.caller_ran += int(np.count_nonzero(tasks.caller_ran))
        self.latency.add(latency_ms)
        if done and not math.isnan(wait_ms[0]):
            self.wait.add(wait_ms)
        if isinstance(weights, np.ndarray):
            self.offered_by_all += float(weights[tasks.span].sum())
            self.completed_by_all += float(weights[tasks.span[completed]].sum())
        else:
            self.offered_by_all += len(tasks) * weights
            self.completed_by_all += done * weights
        ended_s = tasks.due_s + tasks.latency_ms * np.float32(1e-3)
        self.last_end_s = float(ended_s.max(initial=self.last_end_s))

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
