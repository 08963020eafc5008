"""Scrapes a service's metrics while a run plays."""

import math
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from http.client import HTTPException
from time import perf_counter
from typing import Self

from harness.engines.http.fetch import fetch
from harness.engines.http.target import Origin, Request, parse_url
from harness.engines.service.micrometer import Reading, read_scrape
from harness.errors import InputError

DEFAULT_PATH = "/actuator/prometheus"
_PERIOD_S = 0.25  # A scrape takes one of the service's threads for some milliseconds.
_MOST_SCRAPES = 500
_PATIENCE_S = 10.0


class NoMetrics(Exception):
    """Says what came in their place."""


@dataclass(frozen=True)
class Endpoint:
    origin: Origin
    request: Request

    @classmethod
    def at(cls, place: str, service: Origin, headers: Mapping[str, str]) -> Self:
        """A path, or a URL. The service's credentials go to no other host or port."""
        try:
            origin, path = (service, place) if place.startswith("/") else parse_url(place)
        except InputError:
            raise InputError(f"--metrics is no path or URL. Write it as {DEFAULT_PATH}.") from None
        own = {name: value for name, value in headers.items() if name.lower() != "accept"}
        return cls(origin, Request(path=path, headers=own if origin.url == service.url else {}))

    def read(self) -> Reading:
        try:
            status, body = fetch(self.origin, self.request, _PATIENCE_S)
            if status != 200:
                raise NoMetrics(f"status {status}")
            reading = read_scrape(body.decode())
        except (OSError, HTTPException):
            raise NoMetrics("no answer") from None
        except ValueError:
            raise NoMetrics("an answer that is not Prometheus text") from None
        if not reading.pools and math.isnan(reading.heap_bytes):
            raise NoMetrics("none of Micrometer's executor, Tomcat, Hikari or heap metrics")
        return reading


@dataclass(frozen=True)
class Scrape:
    time_s: float  # From the start of the run.
    reading: Reading
    memory_bytes: float


class Scraper:
    """`scrapes` starts with the idle service. One that fails under load leaves a gap."""

    def __init__(
        self,
        endpoint: Endpoint | None,
        idle: Reading,
        duration_s: float,
        resident_bytes: Callable[[], float] = lambda: math.nan,
    ) -> None:
        self._endpoint, self._resident_bytes = endpoint, resident_bytes
        self._period_s = max(_PERIOD_S, duration_s / _MOST_SCRAPES)
        self._sees_heap = not math.isnan(idle.heap_bytes)
        # What is in Eden at rest is garbage. To count it as a start would hide later growth.
        self._idle_bytes = (
            idle.heap_bytes - idle.eden_bytes if self._sees_heap else resident_bytes()
        )
        self.scrapes = [Scrape(0.0, idle, 0 * self._idle_bytes)]
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        self._zero_s = perf_counter()
        threading.Thread(target=self._repeat, daemon=True).start()
        return self

    def __exit__(self, *ending: object) -> None:
        self._stopped.set()

    def finish(self) -> list[Scrape]:
        """Adds a last scrape, for the counters' totals."""
        self._stopped.set()
        self._scrape()
        return sorted(self.scrapes, key=lambda scrape: scrape.time_s)

    def _repeat(self) -> None:
        while not self._stopped.wait(self._period_s):
            self._scrape()

    def _scrape(self) -> None:
        try:
            reading = self._endpoint.read() if self._endpoint else Reading({})
        except NoMetrics:
            return
        used = reading.heap_bytes if self._sees_heap else self._resident_bytes()
        grown = max(used - self._idle_bytes, 0.0)
        self.scrapes.append(Scrape(perf_counter() - self._zero_s, reading, grown))
