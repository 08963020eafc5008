"""The difference between two sets of repeats, and how much of it chance could explain."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from scipy.special import stdtrit


@dataclass(frozen=True)
class Difference:
    """The new mean less the old one."""

    mean: float
    error: float  # Its standard error.
    freedom: int

    def reach(self, chance: float) -> float:
        """Noise moves the mean further than this in one direction with that chance."""
        return -float(stdtrit(self.freedom, chance)) * self.error


def paired_difference(old: Sequence[float], new: Sequence[float]) -> Difference:
    """For two or more repeats that were played on the same seeds, in the same order."""
    steps = [after - before for before, after in zip(old, new, strict=True)]
    return Difference(fmean(steps), math.sqrt(_variance(steps) / len(steps)), len(steps) - 1)


def unpaired_difference(
    old: Sequence[float], new: Sequence[float], least_variance: float
) -> Difference:
    """Student's test, with Welch's standard error where that is larger.

    A few repeats can agree by luck, so a repeat is taken to vary by at least `least_variance`.
    """
    freedom = len(old) + len(new) - 2
    pooled = sum((len(side) - 1) * _variance(side) for side in (old, new)) / freedom
    student = max(pooled, least_variance) * (1 / len(old) + 1 / len(new))
    welch = sum(_variance(side) / len(side) for side in (old, new))
    return Difference(fmean(new) - fmean(old), math.sqrt(max(student, welch)), freedom)


def share_variance(share: float, tasks: float) -> float:
    """Of a share of independent tasks."""
    return share * (1 - share) / max(tasks, 1)


def log_percentile_variance(curve_ms: dict[float, float], percentile: float, tasks: float) -> float:
    """Of the logarithm of a percentile of independent tasks, from the latency curve's slope."""
    below = max((rank for rank in curve_ms if rank < percentile), default=None)
    above = min((rank for rank in curve_ms if rank > percentile), default=max(curve_ms, default=0))
    if below is None or above <= below or curve_ms[below] <= 0:
        return 0.0
    slope = math.log(curve_ms[above] / curve_ms[below]) / ((above - below) / 100)
    return slope**2 * share_variance(percentile / 100, tasks)


def _variance(values: Sequence[float]) -> float:
    mean = fmean(values)
    return math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1)
