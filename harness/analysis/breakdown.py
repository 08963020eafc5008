"""Where the time of a run's slow tasks went, and what the pools were doing meanwhile."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from harness.analysis.detail import Detail
from harness.engines.tasks import Timeline
from harness.spec.setup import Setup

_ENOUGH_TASKS = 200
_STRAYS = 0.1  # Of the slow tasks, at each end of the range of threads.


@dataclass(frozen=True)
class Breakdown:
    """Of the completed tasks around one percentile."""

    of: tuple[str, ...]  # As in a `Clause`.
    percentile: float
    spent_ms: tuple[float, ...]  # The mean for each part: see `engines.tasks.Part`.
    work_ms: float  # That percentile of the tasks' own work, which no setting can beat.
    threads: tuple[tuple[float, float], ...]  # For each pool: how many it had when they were due.
    while_growing: float  # The share of them that was due before the pools had grown and settled.
    grown_ms: float  # That percentile of the later tasks. NaN if there were too few.


def breakdown_of(
    detail: Detail,
    timeline: Timeline,
    setup: Setup,
    kinds: Sequence[int],
    of: tuple[str, ...],
    percentile: float,
) -> Breakdown | None:
    table, spent_ms = detail.table(kinds), detail.spent_ms(kinds)
    if spent_ms is None or not len(timeline.threads):
        return None
    counts = table.sum(axis=0)
    below, reach = counts.cumsum(), (100 - percentile) / 2
    low, high = (
        below.searchsorted(max(below[-1] * (percentile + side) / 100, 1) - 1e-6)
        for side in (-reach, reach)
    )
    around = slice(low, high + 1)
    slow = table[:, low:].sum(axis=1)
    starts_s = np.arange(detail.bins) * detail.bin_s
    # A burst is due at one instant, and the threads that count are those just after it.
    sample = timeline.time_s.searchsorted(starts_s + detail.bin_s / 2)
    threads = timeline.threads[:, np.minimum(sample, len(timeline.time_s) - 1)]
    later = starts_s > _grown_s(timeline, setup)
    after = table[later].sum(axis=0)
    return Breakdown(
        of=of,
        percentile=percentile,
        spent_ms=tuple((spent_ms[:, around].sum(axis=1) / counts[around].sum()).round(3).tolist()),
        work_ms=detail.work_ms(kinds, percentile),
        threads=tuple(_range_of(each, slow) for each in threads),
        while_growing=float(slow[~later].sum() / slow.sum()),
        grown_ms=detail.percentile_ms(after, percentile)
        if after.sum() >= _ENOUGH_TASKS
        else math.nan,
    )


def _range_of(values: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    order = values.argsort()
    shares = weights[order].cumsum() / weights.sum()
    low, high = values[order][shares.searchsorted([_STRAYS, 1 - _STRAYS])].tolist()
    return low, high


def _grown_s(timeline: Timeline, setup: Setup) -> float:
    """When the pools that grow had stopped growing, and their queues had emptied."""
    growing = [at for at, pool in enumerate(setup.specs) if pool.grows_when_full]
    largest = timeline.threads[growing].sum(axis=0).argmax()
    settled = np.flatnonzero(timeline.queued[growing].sum(axis=0)[largest:] == 0)
    return float(timeline.time_s[largest + settled[0] if len(settled) else -1])


def mean_breakdown(each: Sequence[Breakdown]) -> Breakdown:
    """Over the repeats."""
    grown_ms = [one.grown_ms for one in each if not math.isnan(one.grown_ms)]
    threads = np.median([one.threads for one in each], axis=0).round().tolist()
    return Breakdown(
        of=each[0].of,
        percentile=each[0].percentile,
        spent_ms=tuple(np.mean([one.spent_ms for one in each], axis=0).round(3).tolist()),
        work_ms=fmean(one.work_ms for one in each),
        threads=tuple((low, high) for low, high in threads),
        while_growing=fmean(one.while_growing for one in each),
        grown_ms=fmean(grown_ms) if grown_ms else math.nan,
    )
