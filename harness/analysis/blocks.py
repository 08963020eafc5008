"""Cuts a run's last load into equal blocks of time, to see when and how its tasks fare badly."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.analysis.counts import COMPLETED
from harness.engines.tasks import Tasks
from harness.spec.slo import Clause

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
        self._latency_ms, self._completed = np.zeros((2, BLOCKS))

    def add(self, tasks: Tasks, kind: int) -> None:
        """Tasks of one kind, none of which was due before the first block."""
        block = ((tasks.due_s - self._start_s) * (BLOCKS / self._length_s)).astype(np.intp)
        np.clip(block, 0, BLOCKS - 1, out=block)

        def count(rows: NDArray[np.bool_]) -> NDArray[np.intp]:
            return np.bincount(block[rows], minlength=BLOCKS)

        done = tasks.outcome == COMPLETED
        offered, lost = np.bincount(block, minlength=BLOCKS), count(~done)
        latency_ms = tasks.latency_ms * done if lost.any() else tasks.latency_ms
        self._latency_ms += np.bincount(block, latency_ms, BLOCKS)
        self._completed += offered - lost
        for index, clause in enumerate(self._clauses):
            if kind not in self._kinds_of[clause.of]:
                continue
            if clause.percentile:
                self._hits[index] += count(latency_ms > clause.limit)
                self._totals[index] += offered - lost
            else:
                self._hits[index] += lost if clause.key == "loss" else count(tasks.caller_ran)
                self._totals[index] += offered

    def blocks(self) -> Blocks:
        courses = map(Course, self._clauses, self._hits.tolist(), self._totals.tolist())
        means_ms = np.round(self._latency_ms / np.maximum(self._completed, 1), 4).tolist()
        return Blocks(self._start_s, self._length_s, means_ms, tuple(courses))
