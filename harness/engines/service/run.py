"""One run: start the service, warm it, check its pools, play the arrivals, and end it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from time import perf_counter

from harness.engines.base import Watch
from harness.engines.http.fleet import Fleet, Layout, Target, first_of
from harness.engines.http.samples import Samples
from harness.engines.http.target import Request
from harness.engines.service.matching import Key, Wanted, check_held, find_pools
from harness.engines.service.micrometer import Kind, Reading
from harness.engines.service.process import ServiceProcess
from harness.engines.service.scraper import Endpoint, NoMetrics, Scrape, Scraper
from harness.engines.service.secrets import Secrets
from harness.engines.service.warmup import WARM_UP_S, warm_up
from harness.errors import RunError
from harness.workload.schedule import Schedule

_POLL_S = 0.1


class NotStarted(RunError):
    """The service never came to be loaded, and would not at another try."""


@dataclass(frozen=True)
class Launch:
    """The service of one run, with every value filled in."""

    command: Sequence[str] = field(repr=False)
    env: Mapping[str, str] = field(repr=False)
    target: Target
    metrics: Endpoint | None
    metrics_required: bool = False
    ready: Request | None = None
    wanted: Sequence[Wanted] = ()
    secrets: Secrets = field(default_factory=Secrets)
    warm_up_s: float = WARM_UP_S
    cores: Sequence[int] = ()  # To keep it to.


@dataclass(frozen=True)
class Served:
    samples: Samples
    scrapes: list[Scrape]
    found: dict[str, Key]
    figures: dict[str, float]  # Columns of runs.csv.

    @property
    def readings(self) -> list[Reading]:
        return [scrape.reading for scrape in self.scrapes]


def play_service(launch: Launch, schedule: Schedule, watch: Watch) -> Served:
    began_s = perf_counter()
    service = ServiceProcess(launch.command, launch.env, launch.secrets, launch.cores)
    try:
        with service, Fleet(Layout()) as fleet:
            fleet.launch()
            try:
                service.await_ready(launch.target.origin, launch.ready, watch.cancelled)
                figures = {"start_up_s": perf_counter() - began_s}
                figures["warm_up_requests"] = _warm(launch, service, watch)
                endpoint, idle = _read_idle(launch)
                found = find_pools(launch.wanted, idle)
            except RunError as error:
                raise NotStarted(str(error)) from None
            fleet.open(watch)
            fleet.arm(launch.target, schedule, watch)
            watch.on_ready()
            with Scraper(endpoint, idle, schedule.duration_s, service.resident_bytes) as scraper:
                playing = fleet.go()
                deadline_s = perf_counter() + schedule.stop_s
                while not first_of([playing], watch, _POLL_S) and perf_counter() < deadline_s:
                    service.check_alive("under the load")
                samples, scrapes = fleet.collect(playing, schedule, watch), scraper.finish()
            service.check_alive("under the load")
    finally:
        watch.on_log(service.log)
    check_held(launch.wanted, found, [scrape.reading for scrape in scrapes])
    figures["unconfirmed_pools"] = sum(each.name not in found for each in launch.wanted)
    figures["warm_up_extra_threads"] = _past_core(found, idle)
    return Served(samples, scrapes, found, figures)


def _warm(launch: Launch, service: ServiceProcess, watch: Watch) -> int:
    target = launch.target
    statuses = warm_up(
        target.origin,
        target.request,
        launch.ready,
        launch.warm_up_s,
        lambda: watch.cancelled.is_set() or service.exited.is_set(),
    )
    service.check_alive("while it was warmed up")
    if statuses and all(300 <= each < 500 and each not in target.rejected for each in statuses):
        raise RunError(
            f"--url gets status {max(statuses, key=statuses.__getitem__)} from the idle service. "
            "Correct its path, method or headers. If the service is still starting, add --ready."
        )
    return statuses.total()


def _read_idle(launch: Launch) -> tuple[Endpoint | None, Reading]:
    try:
        return launch.metrics, launch.metrics.read() if launch.metrics else Reading({})
    except NoMetrics as error:
        if launch.metrics_required:
            raise RunError(f"--metrics gets {error}. Correct its path, or leave it out.") from None
        return None, Reading({})


def _past_core(found: Mapping[str, Key], idle: Reading) -> float:
    """Core threads start with the first tasks in any case, so only those beyond are growth."""
    executors = [idle.pools[key] for key in found.values() if key[0] == Kind.EXECUTOR]
    return sum(max(each.size - max(each.core, 1), 0) for each in executors) if found else math.nan
