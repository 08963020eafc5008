"""One run: start the service, warm it, check its pools, play the arrivals, and end it."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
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


class Warmth(IntEnum):
    """What the warm-up did to the executors under test."""

    UNSEEN = 0
    NOT_GROWN = 1
    GROWN = 2  # Past core.


@dataclass(frozen=True)
class Served:
    samples: Samples
    scrapes: list[Scrape]
    found: dict[str, Key]
    warmth: Warmth
    start_up_s: float  # Until it was ready and warm.


def play_service(
    launch: Launch, schedule: Schedule, watch: Watch, keep_log: Callable[[str], None]
) -> Served:
    began_s = perf_counter()
    service = ServiceProcess(launch.command, launch.env, launch.secrets)
    try:
        with service, Fleet(Layout()) as fleet:
            fleet.launch()
            service.await_ready(launch.target.origin, launch.ready, watch.cancelled)
            _warm(launch, service, watch)
            start_up_s = perf_counter() - began_s
            endpoint, idle = _read_idle(launch)
            found = find_pools(launch.wanted, idle)
            fleet.open(watch)
            fleet.arm(launch.target, schedule, watch)
            watch.on_ready()
            with Scraper(endpoint, idle, schedule.sample_s, service.resident_bytes) as scraper:
                playing = fleet.go()
                deadline_s = perf_counter() + schedule.stop_s
                while not first_of([playing], watch, _POLL_S) and perf_counter() < deadline_s:
                    service.check_alive("under the load")
                samples, scrapes = fleet.collect(playing, schedule, watch), scraper.finish()
            service.check_alive("under the load")
    finally:
        keep_log(service.log)
    check_held(launch.wanted, found, [scrape.reading for scrape in scrapes])
    return Served(samples, scrapes, found, _warmth(found, idle), start_up_s)


def _warm(launch: Launch, service: ServiceProcess, watch: Watch) -> None:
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


def _read_idle(launch: Launch) -> tuple[Endpoint | None, Reading]:
    try:
        return launch.metrics, launch.metrics.read() if launch.metrics else Reading({})
    except NoMetrics as error:
        if launch.metrics_required:
            raise RunError(f"--metrics gets {error}. Correct its path, or leave it out.") from None
        return None, Reading({})


def _warmth(found: Mapping[str, Key], idle: Reading) -> Warmth:
    if not found:
        return Warmth.UNSEEN
    executors = [idle.pools[key] for key in found.values() if key[0] == Kind.EXECUTOR]
    grown = any(each.size > max(each.core, 1) for each in executors if not math.isnan(each.size))
    return Warmth.GROWN if grown else Warmth.NOT_GROWN
