"""The closer look at a run that plots and causes need: its tasks by time and by latency."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harness.analysis.counts import COMPLETED
from harness.analysis.histogram import SHORTEST_BITS, Histogram, upper_edge_ms
from harness.engines.machine_code import compiled_as
from harness.engines.tasks import Millis, Part, Tasks, part_count
from harness.ranks import nearest_rank
from harness.spec.setup import Setup
from harness.workload.draws import Floats
from harness.workload.script import Script
from harness.workload.spans import Phase

MOST_BINS = 150
_FEWEST_BINS, _TASKS_PER_BIN, _SHORTEST_BIN_S = 40, 10, 0.02
_DROPPED_BITS = 18  # Leaves 32 classes of latency for each power of two, so each is 2 to 3% wide.
_FIRST_CLASS, _CLASSES = SHORTEST_BITS >> _DROPPED_BITS, 32 * 42  # Up to 2^32 ms.
_WORK = int(Part.WORK)
Table = NDArray[np.int32]


def class_ms(classes: NDArray[np.integer]) -> Millis:
    """The middle of each class of latency."""
    edges_ms = (upper_edge_ms(classes + _FIRST_CLASS - by, _DROPPED_BITS) for by in (0, 1))
    return (next(edges_ms) + next(edges_ms)) / 2


class Detail:
    """Time is cut into bins by when tasks were due. All is by kind, but for the arriving
    tasks' `arrived`, `lost` and `slowest_ms`."""

    def __init__(self, script: Script, setup: Setup) -> None:
        duration_s, parts = script.duration_s, part_count(setup)
        wanted = min(duration_s / _SHORTEST_BIN_S, script.tasks / _TASKS_PER_BIN)
        self.bins = int(np.clip(wanted, _FEWEST_BINS, MOST_BINS))
        self.bin_s = max(duration_s, 1e-3) / self.bins
        self._arriving_kinds = script.program.arriving_kinds
        self._is_warmup = np.array([span.phase == Phase.WARMUP for span in script.spans], np.uint8)
        self._by_bin = np.zeros((3, self.bins))
        self.arrived, self.lost, self.slowest_ms = self._by_bin
        # Of the measured tasks, and of those in a warm-up if there is one.
        shape = (1 + self._is_warmup.any(), self.bins, _CLASSES)
        self._tables: defaultdict[int, Table] = defaultdict(lambda: np.zeros(shape, np.int32))
        self._spent_ms: defaultdict[int, Floats] = defaultdict(lambda: np.zeros((_CLASSES, parts)))
        self._work: defaultdict[int, Histogram] = defaultdict(Histogram)
        self._lowest, self._highest = _CLASSES, 0

    def add(self, tasks: Tasks, kind: int) -> None:
        unseen = np.zeros((len(tasks), 0), np.float32)
        work_ms = np.empty(len(tasks), np.float32)
        lowest, highest, works = count_in_detail(
            *(tasks.due_s, tasks.latency_ms, tasks.outcome, tasks.span),
            unseen if tasks.spent_ms is None else np.ascontiguousarray(tasks.spent_ms),
            self._is_warmup,
            self.bin_s,
            self._by_bin if kind < self._arriving_kinds else self._by_bin.copy(),
            self._tables[kind],
            self._spent_ms[kind],
            work_ms,
        )
        self._lowest, self._highest = min(self._lowest, lowest), max(self._highest, highest)
        self._work[kind].add(work_ms[:works])

    @property
    def classes(self) -> NDArray[np.intp]:
        """Those that the tables have a column for."""
        return np.arange(min(self._lowest, self._highest), self._highest + 1)

    def table(self, kinds: Sequence[int], *, warmup_too: bool = False) -> NDArray[np.int64]:
        """How many tasks completed, for each bin and each class of latency."""
        classes = self.classes
        total = np.zeros((self.bins, len(classes)), np.int64)
        for kind in self._tables.keys() & kinds:
            for table in self._tables[kind][: 1 + warmup_too]:
                total += table[:, classes[0] : classes[-1] + 1]
        return total

    def spent_ms(self, kinds: Sequence[int]) -> Floats | None:
        """For each part and each class of latency, if that could be seen."""
        seen = [self._spent_ms[kind][self.classes].T for kind in kinds if self._work[kind].count]
        return np.sum(seen, axis=0) if seen else None

    def work_ms(self, kinds: Sequence[int], percentile: float) -> float:
        return Histogram.merged(self._work[kind] for kind in kinds).percentile_ms(percentile)

    def percentile_ms(self, counts: NDArray[np.int64], percentile: float) -> float:
        """Of tasks that are counted by class."""
        if not (total := counts.sum()):
            return math.nan
        place = counts.cumsum().searchsorted(nearest_rank(percentile, int(total)))
        return float(class_ms(self.classes)[place])


@compiled_as("f8: f4: u1: i2: f4:: u1: f8 f8:: i4::: f8:: f4:", int, int, int)
def count_in_detail(
    due_s: Floats,
    latency_ms: Millis,
    outcome: NDArray[np.uint8],
    span: NDArray[np.int16],
    spent_ms: Millis,
    is_warmup: NDArray[np.uint8],
    bin_s: float,
    by_bin: Floats,
    tables: Table,
    spent_by_class_ms: Floats,
    work_ms: Millis,
) -> tuple[int, int, int]:
    """Adds to the three tables, and puts the measured tasks' own work in `work_ms`.

    Returns the range of classes, and how many such tasks there are.
    """
    bits, last_bin, per_s = latency_ms.view(np.int32), by_bin.shape[1] - 1, 1 / bin_s
    lowest, highest, works = _CLASSES, 0, 0
    for row in range(len(due_s)):
        place = np.uint32(min(max(int(due_s[row] * per_s), 0), last_bin))
        by_bin[0, place] += 1
        if outcome[row] != COMPLETED:
            by_bin[1, place] += 1
            continue
        if latency_ms[row] > by_bin[2, place]:
            by_bin[2, place] = latency_ms[row]
        its_class = min(max((bits[row] >> _DROPPED_BITS) - _FIRST_CLASS, 0), _CLASSES - 1)
        lowest, highest = min(lowest, its_class), max(highest, its_class)
        warmup = is_warmup[np.uint16(span[row])]
        tables[warmup, place, np.uint32(its_class)] += 1
        if spent_ms.shape[1] and not warmup:
            work_ms[np.uint64(works)] = spent_ms[row, _WORK]
            works += 1
            for part in range(spent_ms.shape[1]):
                spent_by_class_ms[np.uint32(its_class), part] += spent_ms[row, part]
    return lowest, highest, works
