"""Counts of times in buckets that are at most 0.1% wide. Any number of them can be merged."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from harness.engines.tasks import Millis
from harness.ranks import nearest_rank

# A bucket is the leading bits of a single-precision number: 1,024 for each power of two.
_DROPPED_BITS = 13
_SHORTEST_MS = np.float32(2**-10)  # All shorter times share its bucket.


def buckets_of(times_ms: Millis, dropped_bits: int = _DROPPED_BITS) -> NDArray[np.int32]:
    buckets = np.maximum(times_ms, _SHORTEST_MS, dtype=np.float32).view(np.int32)
    buckets >>= dropped_bits
    return buckets


def upper_edge_ms(buckets: NDArray[np.integer], dropped_bits: int = _DROPPED_BITS) -> Millis:
    return ((buckets + 1) << dropped_bits).astype(np.int32).view(np.float32)


class Histogram:
    def __init__(self) -> None:
        self.count = 0
        self._first = 0
        self._counts = np.zeros(0, np.int64)
        self._longest_ms = 0.0

    @classmethod
    def merged(cls, parts: Iterable["Histogram"]) -> "Histogram":
        whole = cls()
        for part in parts:
            whole._add_counts(part._first, part._counts, part.count, part._longest_ms)
        return whole

    def add(self, times_ms: Millis) -> None:
        if len(times_ms):
            buckets = buckets_of(times_ms)
            buckets -= (first := buckets.min())
            self._add_counts(int(first), np.bincount(buckets), len(buckets), float(times_ms.max()))

    def _add_counts(self, first: int, counts: NDArray[np.int64], count: int, most: float) -> None:
        if not self.count:
            self._first, self._counts = first, counts.copy()
        elif count:
            low = min(first, self._first)
            high = max(first + len(counts), self._first + len(self._counts))
            if high - low > len(self._counts):
                wider = np.zeros(high - low, np.int64)
                wider[self._first - low :][: len(self._counts)] = self._counts
                self._first, self._counts = low, wider
            self._counts[first - low :][: len(counts)] += counts
        self.count += count
        self._longest_ms = max(self._longest_ms, most)

    def at_ranks(self, ranks: NDArray[np.int64]) -> Millis:
        """The times in these places from the shortest. None is too low; the longest is exact."""
        buckets = self._first + self._counts.cumsum().searchsorted(ranks)
        return np.minimum(upper_edge_ms(buckets), np.float32(self._longest_ms))

    def percentile_ms(self, percentile: float) -> float:
        """Nearest-rank. No times have no percentile, which is NaN."""
        if not self.count:
            return math.nan
        return float(self.at_ranks(np.array([nearest_rank(percentile, self.count)]))[0])
