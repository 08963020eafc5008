"""Finds what a log's response times and arrivals owe to the server that answered them."""

import math
from functools import cached_property

import numpy as np
import polars as pl

from harness.importers.logs.model import Ceiling, Log
from harness.importers.samples import Floats, Indices, Mask
from harness.spec.units import format_duration

_SAMPLE = 100_000
_INSTANT_S = 1e-7
_GROUP = 20  # The fewest requests whose mean is compared with another.
_QUEUEING_RISE = math.log(1.25)
_SLOWDOWN_RISE = math.log(1.5)
_MOST_SLOWDOWNS = 10
_MOST_NAMES = 200


class Traffic:
    """Requests in any order, and how many of them were in flight at any time."""

    def __init__(self, log: Log, usable: Mask) -> None:
        """Only the times of the sample's `usable` requests are compared, but all count as load."""
        self._starts_s, self._ends_s = log.sorted_start_s, log.sorted_end_s
        rows = log.sample[usable[log.sample]]
        in_order = np.argsort(log.start_s[rows], kind="stable")
        self.start_s, self.took_s = log.start_s[rows][in_order], log.took_s[rows][in_order]
        self.weight = log.start_s.size / log.sample.size  # The requests that each stands for.
        names = log.names.filter(usable[log.sample])[in_order]
        self.names, self.groups = _grouped(names, self.took_s)
        # Logarithms keep a heavy tail from passing for a trend. Each request is set against
        # others of its name, so that a slow kind of request does not pass for a queued one.
        log_took = np.log(self.took_s + 5e-4)
        self._log_took = log_took - self.by_name(log_took)[self.groups]
        self._spread = float(self._log_took.std()) if rows.size else 0.0

    def by_name(self, values: Floats, among: Mask | None = None) -> Floats:
        """The mean for each name, or NaN where it has too few requests among these."""
        weights = np.ones(values.size) if among is None else among
        counts, sums = (
            np.bincount(self.groups, w, len(self.names)) for w in (weights, weights * values)
        )
        means: Floats = sums / np.where(counts >= (1 if among is None else _GROUP), counts, np.nan)
        return means

    def _in_flight(self, times_s: Floats) -> Indices:
        """Requests that start at the same instant all count, so their order is immaterial."""
        just_after_s = times_s + _INSTANT_S
        started = np.searchsorted(self._starts_s, just_after_s)
        return started - np.searchsorted(self._ends_s, just_after_s)

    @cached_property
    def levels(self) -> Indices:
        """How many were in flight as each request started: itself too, even if it took no time."""
        return self._in_flight(self.start_s) + (self.took_s < _INSTANT_S)

    @cached_property
    def _levels_over_time(self) -> Indices:
        return self._in_flight(np.linspace(self._starts_s[0], self._ends_s[-1], _SAMPLE // 5))

    def pinned_at(self) -> int | None:
        """The number in flight, if it is pinned there as when each reply sends a new request."""
        if self.levels.size < 100 or self._spread < 0.1:
            return None
        top = int(np.percentile(self.levels, 99))
        pinned = np.mean(self.levels >= 0.98 * top) > 0.5
        return top if pinned and self._levels_over_time.mean() > 0.6 * top else None

    def queueing_from(self) -> int | None:
        """The number in flight from which requests queued, if they did.

        With no queue, a request's time does not depend on how many it meets. A slow dependency or
        a change in the kinds of request raises both too. Only with a queue is the server at its
        busiest meanwhile, doing the work of about as many threads as the number suggests.
        """
        knee = self._knee()
        if knee is None:
            return None
        reply_share = np.mean(self._in_flight(self.start_s + self.took_s) + 1 >= knee)
        time_share = np.mean(self._levels_over_time >= knee)
        if not (
            time_share and reply_share * (1 - time_share) > 1.1 * time_share * (1 - reply_share)
        ):
            return None
        mean_rate = self._starts_s.size / (self._ends_s[-1] - self._starts_s[0])
        crowded_rate = mean_rate * reply_share / time_share
        threads = crowded_rate * self.took_s[self.levels < knee].mean()
        return knee if max(0.7, knee / 5) < threads < 1.5 * knee else None

    def slowed_names(self, queued: Mask) -> Mask:
        """The names that queued. One that was only ever seen in a crowd may have."""
        rises = self.by_name(self._log_took, queued) - self.by_name(self._log_took, ~queued)
        only_calm = np.bincount(self.groups, queued, len(self.names)) == 0
        slowed: Mask = ~(rises < _QUEUEING_RISE / 2) & ~only_calm
        return slowed if slowed.any() else ~slowed

    def ceiling(self, knee: int, behind: Mask) -> Ceiling:
        """How fast the requests `behind` it were served, while the queue was surely never empty."""
        queued = self.levels >= knee
        crowded = self._levels_over_time[self._levels_over_time >= knee]
        deep = np.percentile(crowded, 30, method="lower")
        replies = int((self._in_flight(self.start_s + self.took_s)[behind] + 1 >= deep).sum())
        seconds = np.mean(self._levels_over_time >= deep) * (self._ends_s[-1] - self._starts_s[0])
        medians_s = (np.median(self.took_s[part]) for part in (~queued, queued))
        return Ceiling(
            float(max(replies, 1) * self.weight / seconds),
            crowded[crowded >= deep],
            f"with {knee:,} or more requests in flight, the median rose from "
            + " to ".join(format_duration(float(seconds)) for seconds in medians_s),
        )

    def mix_shifts(self) -> bool:
        """Whether at some time the names that come make requests far costlier than on average."""
        costs_s = self.by_name(self.took_s)[self.groups]
        if (windows := min(50, costs_s.size // (2 * _GROUP))) < 2:
            return False
        costliest_s = max(part.mean() for part in np.array_split(costs_s, windows))
        chance_s = 4 * costs_s.std() * math.sqrt(windows / costs_s.size)
        return bool(costliest_s - costs_s.mean() > max(0.1 * costs_s.mean(), chance_s))

    def _knee(self) -> int | None:
        """The lowest level from which requests took clearly longer than below it."""
        counts = np.r_[0, np.cumsum(np.bincount(self.levels))]
        sums = np.r_[0, np.cumsum(np.bincount(self.levels, self._log_took))]

        def slower(level: int, until: int, rise: float, errors: float) -> bool:
            below, within = counts[level], counts[until] - counts[level]
            excess = (sums[until] - sums[level]) / within - sums[level] / below
            return bool(excess > max(rise, errors * self._spread * (1 / below + 1 / within) ** 0.5))

        edges = [0]
        for level in range(1, counts.size):
            enough = min(counts[level] - counts[edges[-1]], counts[-1] - counts[level]) >= _GROUP
            if enough and level >= 1.1 * edges[-1]:
                edges.append(level)
        edges += [counts.size - 1] * 2
        for level, following, after in zip(edges[1:], edges[2:], edges[3:], strict=False):
            begins = slower(level, following, 0.04, 2) and slower(level, after, 0.08, 3)
            if begins and slower(level, edges[-1], _QUEUEING_RISE, 5):
                return level
        return None

    def slowdowns(self) -> list[tuple[float, float]]:
        """The longest spans of time in which requests took far longer than in most of the log."""
        windows = min(500, self._log_took.size // (2 * _GROUP))
        if windows < 4:
            return []
        firsts = np.linspace(0, self.start_s.size, windows + 1).astype(np.intp)
        means = np.add.reduceat(self._log_took, firsts[:-1]) / np.diff(firsts)
        within = np.std(self._log_took - np.repeat(means, np.diff(firsts)))
        rise = max(_SLOWDOWN_RISE, 5 * within * math.sqrt(windows / self.start_s.size))
        slow = np.r_[False, means > np.percentile(means, 30) + rise, False]
        edges_s = np.append(self.start_s[firsts[:-1]], self._ends_s[-1] + 1)
        spans = edges_s[np.flatnonzero(slow[1:] != slow[:-1])].reshape(-1, 2).tolist()
        spans.sort(key=lambda span: span[0] - span[1])
        return [(from_s, to_s) for from_s, to_s in sorted(spans[:_MOST_SLOWDOWNS])]


def _grouped(names: pl.Series, took_s: Floats) -> tuple[list[str], Indices]:
    """The names that take most time, and each request's place among them. Rare ones share one."""
    totals = (
        pl.DataFrame({"name": names, "took": took_s}).group_by("name").agg(pl.len(), pl.sum("took"))
    )
    common = totals.filter(pl.col("len") >= _GROUP).sort("took", "name", descending=True)["name"]
    common = common.filter(common.str.strip_chars() != "").head(_MOST_NAMES)
    places = names.replace_strict(
        common, range(common.len()), default=common.len(), return_dtype=pl.Int64
    )
    return [*common, "other requests"], places.to_numpy().astype(np.intp)
