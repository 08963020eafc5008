"""The closer look at a run that plots and causes need: its tasks by time and by latency."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness.analysis.counts import COMPLETED
from harness.analysis.histogram import Histogram, buckets_of, upper_edge_ms
from harness.engines.tasks import Millis, Part, Tasks, part_count
from harness.ranks import nearest_rank
from harness.spec.setup import Setup
from harness.workload.draws import Floats
from harness.workload.script import Script
from harness.workload.spans import Phase

MOST_BINS = 150
_FEWEST_BINS, _TASKS_PER_BIN, _SHORTEST_BIN_S = 40, 10, 0.02
_DROPPED_BITS = 18  # Leaves 32 classes of latency for each power of two, so each is 2 to 3% wide.
_FIRST_CLASS, _LAST_CLASS = buckets_of(np.array([0, 2**32], np.float32), _DROPPED_BITS).tolist()
_CLASSES = _LAST_CLASS - _FIRST_CLASS + 1
Table = NDArray[np.int32]


def class_ms(classes: NDArray[np.integer]) -> Millis:
    """The middle of each class of latency."""
    edges_ms = (upper_edge_ms(classes + _FIRST_CLASS - by, _DROPPED_BITS) for by in (0, 1))
    return (next(edges_ms) + next(edges_ms)) / 2


class Detail:
    """Time is cut into bins by when tasks were due. All but `arrived` and `lost` is by kind."""

    def __init__(self, script: Script, setup: Setup) -> None:
        duration_s, parts = script.duration_s, part_count(setup)
        wanted = min(duration_s / _SHORTEST_BIN_S, script.tasks / _TASKS_PER_BIN)
        self.bins = int(np.clip(wanted, _FEWEST_BINS, MOST_BINS))
        self.bin_s = max(duration_s, 1e-3) / self.bins
        self._arriving_kinds = script.program.arriving_kinds
        self._is_measured = np.array([span.phase != Phase.WARMUP for span in script.spans])
        self.arrived, self.lost = np.zeros((2, self.bins), np.int64)
        self.slowest_ms = np.zeros(self.bins, np.float32)
        self._tables: defaultdict[tuple[int, bool], Table] = defaultdict(
            lambda: np.zeros(self.bins * _CLASSES, np.int32)
        )
        self._spent_ms: defaultdict[int, Floats] = defaultdict(lambda: np.zeros((parts, _CLASSES)))
        self._work: defaultdict[int, Histogram] = defaultdict(Histogram)
        self._lowest, self._highest = _CLASSES, 0

    def add(self, tasks: Tasks, kind: int) -> None:
        bins = np.minimum((tasks.due_s * (1 / self.bin_s)).astype(np.intp), self.bins - 1)
        done = tasks.outcome == COMPLETED
        if kind < self._arriving_kinds:
            self.arrived += np.bincount(bins, minlength=self.bins)
            self.lost += np.bincount(bins[~done], minlength=self.bins)
            np.maximum.at(self.slowest_ms, bins, tasks.latency_ms * done)
        groups = [(True, done)]
        if not self._is_measured.all():
            measured = self._is_measured[tasks.span]
            groups = [(True, done & measured), (False, done & ~measured)]
        for is_measured, rows in groups:
            if rows.any():
                self._add_completed(
                    tasks, slice(None) if rows.all() else rows, bins, kind, is_measured
                )

    def _add_completed(
        self, tasks: Tasks, rows: slice | np.ndarray, bins: np.ndarray, kind: int, measured: bool
    ) -> None:
        classes = buckets_of(tasks.latency_ms[rows], _DROPPED_BITS).astype(np.intp) - _FIRST_CLASS
        self._lowest = min(self._lowest, int(classes.min()))
        self._highest = max(self._highest, int(classes.max()))
        np.add.at(self._tables[kind, measured], bins[rows] * _CLASSES + classes, np.int32(1))
        if measured and tasks.spent_ms is not None:
            self._work[kind].add(tasks.spent_ms[rows, Part.WORK])
            for part, column in enumerate(tasks.spent_ms.T):
                if column.any():
                    self._spent_ms[kind][part] += np.bincount(classes, column[rows], _CLASSES)

    @property
    def classes(self) -> NDArray[np.intp]:
        """Those that the tables have a column for."""
        return np.arange(min(self._lowest, self._highest), self._highest + 1)

    def table(self, kinds: Sequence[int], *, warmup_too: bool = False) -> NDArray[np.int64]:
        """How many tasks completed, for each bin and each class of latency."""
        classes = self.classes
        total = np.zeros((self.bins, len(classes)), np.int64)
        for (kind, measured), table in self._tables.items():
            if kind in kinds and (measured or warmup_too):
                total += table.reshape(self.bins, _CLASSES)[:, classes[0] : classes[-1] + 1]
        return total

    def spent_ms(self, kinds: Sequence[int]) -> Floats | None:
        """For each part and each class of latency, if that could be seen."""
        seen = [self._spent_ms[kind][:, self.classes] for kind in kinds if kind in self._spent_ms]
        return np.sum(seen, axis=0) if seen else None

    def work_ms(self, kinds: Sequence[int], percentile: float) -> float:
        return Histogram.merged(self._work[kind] for kind in kinds).percentile_ms(percentile)

    def percentile_ms(self, counts: NDArray[np.int64], percentile: float) -> float:
        """Of tasks that are counted by class."""
        if not (total := counts.sum()):
            return math.nan
        place = counts.cumsum().searchsorted(nearest_rank(percentile, int(total)))
        return float(class_ms(self.classes)[place])
