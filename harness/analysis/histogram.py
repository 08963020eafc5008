"""Counts of times in buckets that are at most 0.1% wide. Any number of them can be merged."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from harness.engines.machine_code import compiled_as
from harness.engines.tasks import Millis
from harness.ranks import nearest_rank

# A bucket is the leading bits of a single-precision number: 1,024 for each power of two.
_DROPPED_BITS = 13
SHORTEST_BITS = int(np.float32(2**-10).view(np.int32))  # In ms. All shorter times count as that.


def upper_edge_ms(buckets: NDArray[np.integer], dropped_bits: int = _DROPPED_BITS) -> Millis:
    return ((buckets + 1) << dropped_bits).astype(np.int32).view(np.float32)


class Histogram:
    def __init__(self) -> None:
        self.count = 0
        self._first = 0
        self._counts = np.zeros(0, np.int64)
        self._up_to: NDArray[np.int64] | None = None  # Running totals, once asked for.
        self._longest_ms = 0.0

    @classmethod
    def merged(cls, parts: Iterable["Histogram"]) -> "Histogram":
        whole, filled = cls(), [part for part in parts if part.count]
        if len(filled) < 2:
            return next(iter(filled), whole)
        whole.count = sum(part.count for part in filled)
        whole._first = min(part._first for part in filled)
        whole._longest_ms = max(part._longest_ms for part in filled)
        end = max(part._first + len(part._counts) for part in filled)
        whole._counts = np.zeros(end - whole._first, np.int64)
        for part in filled:
            whole._counts[part._first - whole._first :][: len(part._counts)] += part._counts
        return whole

    def add(self, times_ms: Millis) -> None:
        if not len(times_ms):
            return
        first, end, longest_ms = count_times(self._first, self._counts, times_ms)
        if end - first > len(self._counts):
            narrow, self._counts = self._counts, np.zeros(end - first, np.int64)
            self._counts[self._first - first :][: len(narrow)] = narrow
            self._first = first
            count_times(first, self._counts, times_ms)
        self.count += len(times_ms)
        self._up_to, self._longest_ms = None, max(self._longest_ms, longest_ms)

    def at_ranks(self, ranks: NDArray[np.int64]) -> Millis:
        """The times in these places from the shortest. None is too low; the longest is exact."""
        if self._up_to is None:
            self._up_to = self._counts.cumsum()
        buckets = self._first + self._up_to.searchsorted(ranks)
        return np.minimum(upper_edge_ms(buckets), np.float32(self._longest_ms))

    def percentile_ms(self, percentile: float) -> float:
        """Nearest-rank. No times have no percentile, which is NaN."""
        if not self.count:
            return math.nan
        return float(self.at_ranks(np.array([nearest_rank(percentile, self.count)]))[0])


@compiled_as("i8 i8: f4:", int, int, float)
def count_times(first: int, counts: NDArray[np.int64], times_ms: Millis) -> tuple[int, int, float]:
    """Adds to the counts from bucket `first` on, unless those are too few.

    Returns the range of buckets that is needed, and the longest time.
    """
    bits = times_ms.view(np.int32)  # They are in the same order as the times.
    least = most = bits[0]
    for row in range(len(bits)):
        least, most = min(least, bits[row]), max(most, bits[row])
    low = max(least, SHORTEST_BITS) >> _DROPPED_BITS
    end = (max(most, SHORTEST_BITS) >> _DROPPED_BITS) + 1
    if len(counts):
        low, end = min(low, first), max(end, first + len(counts))
    if end - low <= len(counts):
        for row in range(len(bits)):
            counts[np.uint32((max(bits[row], SHORTEST_BITS) >> _DROPPED_BITS) - low)] += 1
    return low, end, np.int32(most).view(np.float32)  # type: ignore[return-value]
