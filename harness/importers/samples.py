"""Durations travel as sorted samples, whether they were logged, counted in buckets or assumed."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from harness.ranks import nearest_rank, normal_scores

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]

# A made-up sample has one duration from the middle of each of this many equal slices.
SLICES = 20_000
SHARES = (np.arange(SLICES) + 0.5) / SLICES


def without(ordered: Floats, values: Floats) -> Floats:
    """What is left of a sorted sample, which is quicker than sorting the rest again."""
    values = np.sort(values)
    repeats = np.arange(values.size) - np.searchsorted(values, values)
    return (
        np.delete(ordered, np.searchsorted(ordered, values) + repeats) if values.size else ordered
    )


def at_percentiles(ordered: Floats, percents: Sequence[float] | Floats) -> Floats:
    """Of sorted values. The 0th percentile is the smallest."""
    items: Floats = ordered[[nearest_rank(percent, ordered.size) - 1 for percent in percents]]
    return items


def percentile(ordered: Floats, percent: float) -> float:
    return float(at_percentiles(ordered, [percent])[0])


@cache
def scores() -> Floats:
    """The standard normal score of each of the `SHARES`."""
    return normal_scores(SHARES)


def log_normal(mean_s: float, sigma: float) -> Floats:
    shape = np.exp(sigma * scores())
    times_s: Floats = mean_s * shape / shape.mean()
    return times_s


def pooled(samples: Sequence[Floats], weights: Sequence[float]) -> Floats:
    """One sample, in which each of these has its weight's share."""
    if len(samples) == 1:
        return samples[0]
    values = np.concatenate(samples)
    sizes = [each.size for each in samples]
    order = np.argsort(values, kind="stable")
    reached = np.cumsum(np.repeat(np.divide(weights, sizes), sizes)[order])
    picked: Floats = values[order][np.searchsorted(reached, SHARES * reached[-1])]
    return picked
