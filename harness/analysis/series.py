"""A run over time, for plots."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from harness.analysis.detail import MOST_BINS, Detail, class_ms
from harness.engines.machine_code import compiled_as
from harness.engines.tasks import Totals
from harness.spec.setup import Setup
from harness.spec.slo import MIB
from harness.workload.draws import Floats

_TASKS_BEYOND = 5  # A percentile is taken over enough tasks to have this many above it.
_Counts = NDArray[np.int64]


@dataclass(frozen=True)
class PoolSeries:
    threads: list[float]
    active: list[float]
    queued: list[float]


@dataclass(frozen=True)
class Series:
    """In equal bins, for one replica. Rates are per second; levels are each bin's highest.

    What an engine cannot see is NaN. `threads`, `active` and `queued` are the varied pool's.
    """

    time_s: list[float]  # The middle of each bin.
    arrivals: list[float]
    rejections: list[float]  # By any pool; from outside a service, the tasks that were lost.
    threads: list[float]
    active: list[float]
    queued: list[float]
    memory_mib: list[float]
    latency_ms: list[float | None]  # Of the slowest completed task that fell due in the bin.
    # `percentile` of those tasks, and of as many around them as it takes to have one; to 2%.
    percentile: float = 0.0
    percentile_ms: list[float | None] = field(default_factory=list)
    pools: dict[str, PoolSeries] = field(default_factory=dict)  # If there are several.


def series_of(
    detail: Detail, totals: Totals, setup: Setup, kinds: list[int], percentile: float
) -> Series:
    timeline, end_s = totals.timeline, max(totals.stopped_s, 1e-3)
    joined = math.ceil(end_s / detail.bin_s / (1.5 * MOST_BINS))  # A long drain widens the bins.
    bin_s = joined * detail.bin_s
    bins = math.ceil(end_s / bin_s - 1e-9)
    edges_s = np.arange(bins + 1) * bin_s
    of_fine = np.minimum(np.arange(detail.bins) // joined, bins - 1)
    of_sample = np.minimum(timeline.time_s / bin_s, bins - 1).astype(np.intp)
    before_edge = np.maximum(timeline.time_s.searchsorted(edges_s[:-1], "right") - 1, 0)

    def level(values: Floats) -> list[float]:
        highest = values[before_edge].astype(np.float64)
        np.fmax.at(highest, of_sample, values)
        return _rounded(highest)

    def rate(bin_of: NDArray[np.intp], counts: np.ndarray) -> list[float]:
        return _rounded(np.bincount(bin_of, counts, bins) / bin_s)

    def latencies(fine_ms: np.ndarray) -> list[float | None]:
        highest = np.zeros(bins)
        np.maximum.at(highest, of_fine, fine_ms)
        return [each or None for each in _rounded(highest)]

    pools = {
        name: PoolSeries(
            *(level(of[at]) for of in (timeline.threads, timeline.active, timeline.queued))
        )
        for at, (name, _) in enumerate(setup.pools[: len(timeline.threads)])
    }
    unseen = [math.nan] * bins
    varied = list(pools.values())[setup.varied] if pools else PoolSeries(unseen, unseen, unseen)
    fired = np.diff(timeline.rejected.sum(axis=0), prepend=0)
    return Series(
        time_s=np.round(edges_s[1:] - bin_s / 2, 6).tolist(),
        arrivals=rate(of_fine, detail.arrived),
        rejections=rate(of_sample, fired) if fired.any() or pools else rate(of_fine, detail.lost),
        **vars(varied),
        memory_mib=level(timeline.memory_bytes / MIB),
        latency_ms=latencies(detail.slowest_ms),
        percentile=percentile,
        percentile_ms=latencies(_moving_percentile_ms(detail, kinds, percentile)),
        pools=pools if len(pools) > 1 else {},
    )


def _moving_percentile_ms(detail: Detail, kinds: list[int], percentile: float) -> np.ndarray:
    table = detail.table(kinds, warmup_too=True)
    in_bin = table.sum(axis=1)
    tasks = np.append(0, in_bin.cumsum())
    wanted = _TASKS_BEYOND / (1 - percentile / 100) if percentile < 100 else 1
    low = np.clip((tasks[1:] + tasks[:-1] - wanted) / 2, 0, max(tasks[-1] - wanted, 0))
    own = np.arange(len(table))
    first = np.minimum(tasks.searchsorted(low, "right") - 1, own)
    last = np.clip(tasks.searchsorted(low + wanted), own + 1, len(table))
    beyond = (tasks[last] - tasks[first]) * (1 - percentile / 100)
    find_classes(table, first, last, beyond, classes := np.empty_like(first))
    return np.where(in_bin, class_ms(detail.classes)[classes], 0)


@compiled_as("i8:: i8: i8: f8: i8:")
def find_classes(
    table: _Counts, first: _Counts, last: _Counts, beyond: Floats, classes: _Counts
) -> None:
    """For each range of bins, the lowest class that has no more tasks than `beyond` above it."""
    for row in range(len(first)):
        above, its_class = 0, table.shape[1]
        while its_class and above <= beyond[row] + 1e-9:
            its_class -= 1
            for place in range(first[row], last[row]):
                above += table[place, its_class]
        classes[row] = its_class


def _rounded(values: np.ndarray) -> list[float]:
    rounded: list[float] = np.round(values.astype(np.float64), 2).tolist()
    return rounded


def coarser(series: Series, most_bins: int) -> Series:
    """With whole numbers of bins joined."""
    step = math.ceil(len(series.time_s) / most_bins)
    starts = np.arange(0, len(series.time_s), step)

    def highest(values: list[float]) -> list[float]:
        return _rounded(np.fmax.reduceat(np.array(values), starts))

    def mean(values: list[float]) -> list[float]:
        return _rounded(np.add.reduceat(np.array(values), starts) / step)

    def slowest(values: list[float | None]) -> list[float | None]:
        return [each or None for each in highest([each or 0.0 for each in values])]

    levels = ("threads", "active", "queued")
    return replace(
        series,
        time_s=np.round((starts + step / 2) * 2 * series.time_s[0], 6).tolist(),
        arrivals=mean(series.arrivals),
        rejections=mean(series.rejections),
        threads=highest(series.threads),
        active=highest(series.active),
        queued=highest(series.queued),
        memory_mib=highest(series.memory_mib),
        latency_ms=slowest(series.latency_ms),
        percentile_ms=slowest(series.percentile_ms),
        pools={
            name: PoolSeries(*(highest(getattr(pool, each)) for each in levels))
            for name, pool in series.pools.items()
        },
    )
