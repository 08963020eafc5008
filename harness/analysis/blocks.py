"""Cuts a run's last load into equal blocks of time, to see when and how its tasks fare badly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.analysis.counts import COMPLETED
from harness.engines.machine_code import compiled_as
from harness.engines.tasks import Millis, Tasks
from harness.spec.slo import Clause
from harness.workload.draws import Floats

BLOCKS = 60


@dataclass(frozen=True)
class Course:
    """For each block: the tasks that count against one clause, and those that it covers."""

    clause: Clause
    hits: list[int]
    totals: list[int]


@dataclass(frozen=True)
class Blocks:
    start_s: float
    length_s: float
    mean_latency_ms: list[float]  # Of completed tasks, or 0.
    courses: tuple[Course, ...]


class BlockTally:
    def __init__(
        self,
        start_s: float,
        end_s: float,
        clauses: Sequence[Clause],
        kinds_of: Mapping[tuple[str, ...], Sequence[int]],
    ) -> None:
        self._start_s, self._length_s, self._kinds_of = start_s, end_s - start_s, kinds_of
        self._clauses = [each for each in clauses if each.kind in ("percentile", "share")]
        self._hits, self._totals = np.zeros((2, len(self._clauses), BLOCKS), np.int64)
        self._limits_ms = np.array([each.limit for each in self._clauses], np.float32)
        self._latency_ms, self._completed = np.zeros((2, BLOCKS))

    def add(self, tasks: Tasks, kind: int) -> None:
        """Tasks of one kind. Any that were due before the first block are left out."""
        columns = tasks.due_s, tasks.latency_ms, tasks.outcome, tasks.caller_ran
        counts = np.zeros((BLOCKS, 3 + len(self._clauses)), np.int64)
        count_blocks(
            *columns, self._start_s, self._length_s, self._limits_ms, self._latency_ms, counts
        )
        offered, completed, caller_ran, *slow = counts.T
        self._completed += completed
        for index, clause in enumerate(self._clauses):
            if kind not in self._kinds_of[clause.of]:
                continue
            if clause.percentile:
                self._hits[index] += slow[index]
                self._totals[index] += completed
            else:
                self._hits[index] += offered - completed if clause.key == "loss" else caller_ran
                self._totals[index] += offered

    def blocks(self) -> Blocks:
        courses = map(Course, self._clauses, self._hits.tolist(), self._totals.tolist())
        means_ms = np.round(self._latency_ms / np.maximum(self._completed, 1), 4).tolist()
        return Blocks(self._start_s, self._length_s, means_ms, tuple(courses))


@compiled_as("f8: f4: u1: b1: f8 f8 f4: f8: i8::")
def count_blocks(
    due_s: Floats,
    latency_ms: Millis,
    outcome: NDArray[np.uint8],
    caller_ran: NDArray[np.bool_],
    start_s: float,
    length_s: float,
    limits_ms: Millis,
    sums_ms: Floats,
    counts: NDArray[np.int64],
) -> None:
    """Counts for each block the tasks offered, completed, run by a caller, and completed later
    than each limit. Adds the latencies of the completed to `sums_ms`."""
    per_s = BLOCKS / length_s
    for row in range(len(due_s)):
        if due_s[row] >= start_s:
            block = np.uint32(min((due_s[row] - start_s) * per_s, BLOCKS - 1))
            is_done = outcome[row] == COMPLETED
            counts[block, 0] += 1
            counts[block, 1] += is_done
            counts[block, 2] += caller_ran[row]
            sums_ms[block] += latency_ms[row] if is_done else 0.0
            for index in range(len(limits_ms)):
                counts[block, 3 + index] += is_done & (latency_ms[row] > limits_ms[index])
