"""Adds what a service's metrics showed to the totals of what its client saw."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from harness.engines.codes import Outcome
from harness.engines.records import Records
from harness.engines.service.matching import Key
from harness.engines.service.micrometer import Kind
from harness.engines.service.scraper import Scrape
from harness.engines.tasks import PoolTotals, ResourceTotals, Totals
from harness.spec.setup import Setup
from harness.workload.draws import Floats
from harness.workload.schedule import Schedule


@dataclass(frozen=True)
class _Track:
    """One pool through the run. With no key, every figure is NaN."""

    scrapes: Sequence[Scrape]
    key: Key | None
    since_s: float

    def levels(self, gauge: str) -> Floats:
        seen = (each.reading.pools.get(self.key) if self.key else None for each in self.scrapes)
        levels = np.array([getattr(each, gauge, math.nan) for each in seen])
        # The scrape itself keeps one of Tomcat's threads busy.
        return np.maximum(levels - 1, 0) if self.is_tomcat and gauge == "active" else levels

    @property
    def is_tomcat(self) -> bool:
        return self.key is not None and self.key[0] == Kind.TOMCAT

    @property
    def times_s(self) -> Floats:
        return np.array([each.time_s for each in self.scrapes])

    def at(self, gauge: str, times_s: Floats) -> Floats:
        return self.levels(gauge)[np.maximum(self.times_s.searchsorted(times_s, "right") - 1, 0)]

    def peak(self, gauge: str) -> float:
        return float(np.fmax.reduce(self.levels(gauge)))

    def rise(self, counter: str) -> float:
        """Since the end of the profile's own warm-up."""
        return self._since(self.levels(counter))

    def seconds(self, counter: str, gauge: str) -> float:
        """A timer's total or, where there is no timer, the area under its gauge."""
        if not math.isnan(timed_s := self.rise(counter)):
            return timed_s
        levels = self.levels(gauge)
        areas = (levels[1:] + levels[:-1]) / 2 * np.diff(self.times_s)
        return self._since(np.cumsum([0 * levels[0], *areas]))

    def _since(self, so_far: Floats) -> float:
        return float(so_far[-1] - np.interp(self.since_s, self.times_s, so_far))


def with_scrapes(
    totals: Totals,
    setup: Setup,
    schedule: Schedule,
    records: Records,
    scrapes: Sequence[Scrape],
    found: Mapping[str, Key],
) -> Totals:
    """Peaks are the highest that any scrape showed."""
    pools, resources = (
        [_Track(scrapes, found.get(name), schedule.measured_from_s) for name, _ in parts]
        for parts in (setup.pools, setup.resources)
    )
    time_s, memory = totals.timeline.time_s, np.array([each.memory_bytes for each in scrapes])
    timeline = replace(
        totals.timeline, memory_bytes=np.interp(time_s, [each.time_s for each in scrapes], memory)
    )
    totals = replace(totals, timeline=timeline, peak_memory_bytes=float(np.fmax.reduce(memory)))
    if not (found and pools):
        return totals

    # Micrometer counts no rejections. A client does, but cannot tell which pool made them.
    can_reject = [pool.policy == "abort" and pool.queue is not None for pool in setup.specs]
    executors = [can and not track.is_tomcat for can, track in zip(can_reject, pools, strict=True)]
    suspects = executors if any(executors) else can_reject
    share = [(1.0 if sum(suspects) == 1 else math.nan) if can else 0.0 for can in suspects]
    timed_out = float(np.nansum([each.rise("timed_out") for each in resources]))
    rejected = max(totals.attempts.rejected - timed_out, 0)
    heard = np.sort(records.ended_s[records.outcome == Outcome.ABORTED]).searchsorted(
        time_s, "right"
    )
    return replace(
        totals,
        timeline=replace(
            timeline,
            threads=np.array([each.at("size", time_s) for each in pools]),
            active=np.array([each.at("active", time_s) for each in pools]),
            queued=np.array([each.at("queued", time_s) for each in pools]),
            rejected=np.outer(np.nan_to_num(share), heard * float(rejected > 0)).astype(float),
            blocked=sum((each.at("queued", time_s) for each in resources), np.zeros(len(time_s))),
        ),
        pools=tuple(
            _pool_totals(track, rejected * part if rejected else 0, totals.attempts.submitted)
            for track, part in zip(pools, share, strict=True)
        ),
        resources=tuple(map(_resource_totals, resources)),
    )


def _pool_totals(track: _Track, rejected: float, requests: int) -> PoolTotals:
    started = requests - rejected if track.is_tomcat else track.rise("completed")
    return PoolTotals(
        submitted=started + rejected,
        rejected=rejected,
        rejected_while_idle=math.nan if rejected else 0,
        started=started,
        waited_s=track.seconds("waited_s", "queued"),
        longest_wait_s=math.nan,
        busy_s=track.seconds("worked_s", "active"),
        peak_threads=track.peak("size"),
        peak_queue=track.peak("queued"),
    )


def _resource_totals(track: _Track) -> ResourceTotals:
    return ResourceTotals(
        requests=track.rise("completed") + track.rise("timed_out"),
        timeouts=track.rise("timed_out"),
        waited_s=track.seconds("waited_s", "queued"),
        longest_wait_s=math.nan,
        held_s=track.seconds("worked_s", "active"),
        blocked=int(np.nan_to_num(track.levels("queued")[-1])),
    )
