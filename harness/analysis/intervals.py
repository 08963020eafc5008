"""Two-sided 95% confidence intervals."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy  # It loads `special` on first use, which takes a tenth of a second.

from harness.analysis.samples import Sample

TAIL = 0.025


class Interval(NamedTuple):
    low: float
    high: float

    def widened_to(self, other: "Interval") -> "Interval":
        return Interval(min(self.low, other.low), max(self.high, other.high))


def t_interval(values: Sequence[float]) -> Interval:
    """For the mean of two or more values."""
    count, mean = len(values), math.fsum(values) / len(values)
    variance = math.fsum((value - mean) ** 2 for value in values) / (count - 1)
    reach = float(scipy.special.stdtrit(count - 1, 1 - TAIL)) * math.sqrt(variance / count)
    return Interval(mean - reach, mean + reach)


def share_interval(hits: float, total: float) -> Interval:
    """Clopper and Pearson's exact interval for a binomial share."""
    low = scipy.special.betaincinv(hits, total - hits + 1, TAIL) if hits else 0.0
    high = scipy.special.betaincinv(hits + 1, total - hits, 1 - TAIL) if hits < total else 1.0
    return Interval(float(low), float(high))


def independent_tasks(hits: Sequence[float], totals: Sequence[float]) -> float:
    """How many independent tasks would tell as much about a share as these blocks of time do.

    Where hits come in clusters the blocks differ more than chance would have it, and that counts
    for fewer tasks (Korn and Graubard, 1998).
    """
    total, blocks = math.fsum(totals), len(totals)
    share = math.fsum(hits) / total if total else 0.0
    squares = math.fsum((hit - share * count) ** 2 for hit, count in zip(hits, totals, strict=True))
    if not squares or blocks < 2:
        return total
    variance = squares / total**2 * blocks / (blocks - 1)
    few_blocks = (
        float(scipy.special.ndtri(1 - TAIL)) / float(scipy.special.stdtrit(blocks - 1, 1 - TAIL))
    ) ** 2
    return min(total, share * (1 - share) / variance * few_blocks)


def tasks_to_bound(share: float) -> int:
    """The fewest tasks in which seeing nothing shows that its share is below `share`."""
    return math.ceil(math.log(TAIL) / math.log1p(-share)) if share < 1 else 1


def percentile_interval(samples: Sequence[Sample], percentile: float) -> Interval:
    """The order statistics, over all the samples' tasks, that enclose the true percentile.

    With too few tasks an end is open: 0 or infinity. Where a sample did not keep the very rank
    that is needed, the next one outward stands in, so the interval is never too narrow.
    """
    samples = [sample for sample in samples if sample.completed]
    total = sum(sample.completed for sample in samples)
    if not total:
        return Interval(0.0, math.inf)
    lowest, highest = rank_interval(total, percentile)
    values = np.concatenate([sample.latency_ms for sample in samples])
    order = values.argsort()
    ranks = [np.concatenate(([0], sample.ranks, [sample.completed + 1])) for sample in samples]
    gaps = [each[1:] - each[:-1] for each in ranks]
    # At each value: the fewest tasks that can lie at or below it, and the most below the next.
    fewest = np.concatenate([gap[:-1] for gap in gaps])[order].cumsum()
    most = np.concatenate([gap[1:] for gap in gaps])[order].cumsum()
    low = values[order[most.searchsorted(lowest)]] if lowest else 0.0
    high = values[order[fewest.searchsorted(highest)]] if highest <= total else math.inf
    return Interval(float(low), float(high))


def rank_interval(tasks: int, percentile: float) -> tuple[int, int]:
    """The ranks, from 1, that enclose the true percentile. An end beyond the tasks is open."""
    low, high = (_binomial_quantile(each, tasks, percentile / 100) for each in (TAIL, 1 - TAIL))
    return low, high + 1


def _binomial_quantile(chance: float, trials: int, share: float) -> int:
    """The least k with P(X ≤ k) ≥ chance."""
    return bisect_left(
        range(trials), chance, key=lambda k: scipy.special.betainc(trials - k, k + 1, 1 - share)
    )
