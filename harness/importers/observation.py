"""What a real system was seen to do, whichever kind of source saw it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from harness.importers.fitting.arrivals import stages_of
from harness.importers.fitting.writing import stage_data
from harness.importers.logs.model import Log, Summary
from harness.importers.metrics.micrometer import SeenPool as SeenPool
from harness.importers.metrics.model import Metrics
from harness.importers.metrics.timer import Timer
from harness.importers.options import FitOptions
from harness.importers.samples import Floats, percentile, without
from harness.importers.sources import Evidence, Sources, has_times, read_sources

WEB_POOL = "web"


def observe(sources: Sources, options: FitOptions | None = None) -> "Observation":
    return Observation(read_sources(sources, options or FitOptions()))


@dataclass(frozen=True)
class Observation:
    evidence: Evidence

    @property
    def kind(self) -> str:
        source = self.evidence.arrivals
        return source.reading.kind if isinstance(source, Log) else source.kind

    @property
    def notes(self) -> list[str]:
        return self.evidence.notes

    @cached_property
    def summary(self) -> Summary:
        source = self.evidence.arrivals
        if isinstance(source, Log):
            return source.summary
        assert source.rates
        median_ms, p99_ms = (
            None if (seconds := self.latency_s(percent)) is None else round(1000 * seconds, 3)
            for percent in (50, 99)
        )
        duration_s = round(float(source.rates.edges_s[-1] - source.rates.edges_s[0]), 3)
        return Summary(
            round(source.rates.tasks), round(source.failed), duration_s, median_ms, p99_ms
        )

    @property
    def tasks(self) -> int:
        return self.summary.tasks

    @property
    def failed(self) -> int:
        return self.summary.failed

    @property
    def duration_s(self) -> float:
        return self.summary.duration_s

    @cached_property
    def start_s(self) -> Floats | None:
        """When each request came, in order. Metrics do not know, and nor does Locust."""
        source = self.evidence.arrivals
        is_exact = isinstance(source, Log) and not source.reading.stand_ins
        return source.sorted_start_s if isinstance(source, Log) and is_exact else None

    @property
    def busy_s(self) -> float:
        """Until the last request has come, and the last that succeeded has ended."""
        if not isinstance(log := self.evidence.arrivals, Log):
            return self.duration_s
        ends_s = log.start_s + log.took_s * (~log.failed & has_times(log))
        return float(ends_s.max() - log.start_s.min())

    @cached_property
    def arrivals(self) -> list[dict[str, Any]]:
        """As the stages of a profile. Of metrics that span hours, the busiest hour."""
        return list(map(stage_data, stages_of(self.evidence.arrivals)[0]))

    @property
    def _timed(self) -> Log | Metrics | None:
        """Times tell of these arrivals only if they come with them, or have none of their own."""
        arrivals, times = self.evidence.arrivals, self.evidence.times
        if has_times(arrivals):
            return arrivals
        return times if isinstance(times, Metrics) and not times.rates else None

    @property
    def timer(self) -> Timer | None:
        return self._timed.timer if isinstance(self._timed, Metrics) else None

    @cached_property
    def times_s(self) -> Floats | None:
        """A sorted sample of the successful requests' latencies. A mean alone gives none."""
        if not isinstance(log := self._timed, Log):
            return self.timer.times_s if self.timer and self.timer.shares else None
        if log.failed.all():
            return None
        return without(log.sorted_took_s, log.took_s[log.failed])

    def latency_s(self, percent: float) -> float | None:
        """For metrics, an estimate within `latency_bounds_s`."""
        return None if self.times_s is None else percentile(self.times_s, percent)

    def latency_bounds_s(self, percent: float) -> tuple[float, float]:
        """What is certain: one value for a log, a bucket for a histogram, or 0 and infinity."""
        if self.timer:
            return self.timer.bounds_s(percent)
        seconds = self.latency_s(percent)
        return (0.0, float("inf")) if seconds is None else (seconds, seconds)

    @property
    def pools(self) -> dict[str, SeenPool]:
        """By the name in the metrics. The server's own threads are `web`."""
        for source in (self.evidence.arrivals, self.evidence.times):
            if isinstance(source, Metrics) and (service := source.service):
                return ({WEB_POOL: service.web} if service.web.max else {}) | service.pools
        return {}
