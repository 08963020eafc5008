"""Durations as metrics know them, and the sample that stands in for them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import NormalDist
from typing import Literal

import numpy as np

from harness.importers.samples import SHARES, SLICES, Floats, log_normal, scores

Basis = Literal["fine buckets", "coarse buckets", "percentiles", "mean and maximum", "mean"]

ASSUMED_SIGMA = 1.0  # The p99 is then 6.2 times the mean: a longer tail than most services have.
_FINE = 1.35  # No bucket of Micrometer's percentile histogram is wider than this.
_OPEN_BUCKET = 4  # With no maximum, the last bucket ends at this many times its start.
_FIRST_BUCKET = 30  # The first bucket ends at this many times its start.
_TAIL = 0.989  # From just below the p99.
_MAXIMUM_LASTS_S = 60  # Micrometer's maximum covers at least this much of the past.


@dataclass(frozen=True)
class Timer:
    count: float
    sum_s: float | None = None
    max_s: float = 0.0  # Of recent durations only.
    shares: Mapping[float, float] = field(default_factory=dict)  # Taking at most these seconds.
    from_percentiles: bool = False  # The shares are reported percentiles, and not buckets.
    span_s: float = 0.0  # The time over which it counted.

    @property
    def mean_s(self) -> float:
        return float(self.times_s.mean()) if self.sum_s is None else self.sum_s / self.count

    @cached_property
    def _edges(self) -> tuple[Floats, Floats]:
        """The seconds at which buckets meet, from zero up, and the share that each has reached."""
        seconds, shares = np.array([(0.0, 0.0), *sorted(self.shares.items())]).T
        top_s = self.max_s if self.max_s > seconds[-1] else _OPEN_BUCKET * seconds[-1]
        return np.r_[seconds, top_s], np.r_[np.maximum.accumulate(shares.clip(0, 1)), 1]

    def bounds_s(self, percent: float) -> tuple[float, float]:
        """What is certain of a percentile."""
        seconds, shares = self._edges
        if not self.shares:
            return 0.0, math.inf
        bucket = max(1, int(np.searchsorted(shares, percent / 100 - 1e-9)))
        high_s = float(seconds[bucket]) if bucket < seconds.size - 1 else math.inf
        is_reported = self.from_percentiles and math.isclose(shares[bucket], percent / 100)
        return high_s if is_reported else float(seconds[bucket - 1]), high_s

    @property
    def basis(self) -> Basis:
        if not self.shares:
            return "mean" if self._sigma_from_maximum() is None else "mean and maximum"
        if self.from_percentiles:
            return "percentiles"
        bounds = map(self.bounds_s, (50, 90, 99))
        is_fine = all(high_s <= max(_FINE * low_s, 0.001) for low_s, high_s in bounds)
        return "fine buckets" if is_fine else "coarse buckets"

    @cached_property
    def times_s(self) -> Floats:
        """A sorted sample that agrees with the buckets and with the mean."""
        if not self.shares:
            sigma = self._sigma_from_maximum()
            return log_normal(self.mean_s, ASSUMED_SIGMA if sigma is None else sigma)
        seconds, shares = self._edges
        bucket = np.searchsorted(shares, SHARES)
        low_s, high_s = seconds[bucket - 1], seconds[bucket]
        low_s = np.where(low_s > 0, low_s, high_s / _FIRST_BUCKET)
        knots = np.interp(shares, SHARES, scores())
        along = (scores() - knots[bucket - 1]) / np.maximum(np.diff(knots)[bucket - 1], 1e-9)
        is_open = bucket == seconds.size - 1
        if not self.from_percentiles:
            # A wide bucket could hide the whole tail at its far end, so that is where it goes.
            along[(SHARES > _TAIL) & (high_s > _FINE * low_s) & ~is_open] = 1

        def sample(tilt: float) -> Floats:
            ratio = np.divide(high_s, low_s, out=np.ones(SLICES), where=low_s > 0)
            times_s: Floats = low_s * ratio ** (along.clip(0, 1) ** 2**-tilt)
            return times_s

        if self.sum_s is None:
            return sample(0)
        low, high = -4.0, 4.0
        for _ in range(12):
            tilt = (low + high) / 2
            low, high = (tilt, high) if sample(tilt).mean() < self.mean_s else (low, tilt)
        times_s = sample(high)
        if is_open.any() and (short_s := self.mean_s - times_s.mean()) > 0:
            times_s[is_open] *= 1 + short_s * SLICES / max(times_s[is_open].sum(), 1e-12)
        return times_s

    def _sigma_from_maximum(self) -> float | None:
        """The log-normal spread at which the slowest of the recent durations is as reported."""
        recent = self.count * _MAXIMUM_LASTS_S / max(self.span_s, _MAXIMUM_LASTS_S)
        if recent < 100 or not 0 < self.mean_s <= self.max_s:
            return None
        score = NormalDist().inv_cdf(1 - 1 / min(recent, 1e9))
        room = score**2 - 2 * math.log(self.max_s / self.mean_s)
        return min(score - math.sqrt(max(room, 0)), 1.5)


def merged(timers: Sequence[Timer]) -> Timer:
    """All of these durations. Buckets survive where every timer has the same edge."""
    if len(timers) == 1:
        return timers[0]
    count = sum(timer.count for timer in timers)
    sums_s = [timer.sum_s for timer in timers if timer.sum_s is not None]
    from_percentiles = any(timer.from_percentiles for timer in timers)
    if from_percentiles:  # Percentiles cannot be added up, but their samples can.
        edges = {edge for timer in timers for edge in timer.shares}
    else:
        edges = set.intersection(*(set(timer.shares) for timer in timers))

    def reached(timer: Timer, edge_s: float) -> float:
        if edge_s in timer.shares:
            return timer.shares[edge_s]
        return float(np.searchsorted(timer.times_s, edge_s, "right")) / SLICES

    return Timer(
        count,
        sum(sums_s) if len(sums_s) == len(timers) else None,
        max(timer.max_s for timer in timers),
        {edge: sum(t.count * reached(t, edge) for t in timers) / count for edge in edges},
        from_percentiles,
        max(timer.span_s for timer in timers),
    )


_ASSUMPTIONS: dict[Basis, str] = {
    "coarse buckets": "Wide buckets hide the tail of {}. The slowest 1% is put at the far end of "
    "its bucket, and the rest where it gives the true mean. Past the last edge, times are "
    "assumed.",
    "percentiles": "Only a few percentiles are known of {}. The times between and beyond them "
    "are assumed.",
    "mean and maximum": "Only the mean and a recent maximum are known of {}. A log-normal spread "
    "through both is assumed.",
    "mean": "Only the mean is known of {}. A long tail is assumed, with a p99 of 6 times the mean.",
}


def assumptions(timers: Mapping[str, Timer]) -> list[str]:
    """What had to be assumed of these timers, which are keyed by what they time."""
    notes = []
    for basis, note in _ASSUMPTIONS.items():
        if names := [name for name, timer in timers.items() if timer.basis == basis]:
            more = f" and {len(names) - 4} more" * (len(names) > 4)
            notes.append(note.format(", ".join(names[:4]) + more))
    if notes:
        notes[-1] += (
            " In Spring Boot, management.metrics.distribution.percentiles-histogram.all=true "
            "measures it."
        )
    return notes
