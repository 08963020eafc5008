"""The engine behind `load --metrics`: it also scrapes the service that someone else runs."""

import contextlib
import math
from dataclasses import dataclass, field, replace
from typing import ClassVar

from harness.engines.base import Watch
from harness.engines.fold.run import fold
from harness.engines.http.external import ExternalEngine
from harness.engines.service.inside import with_scrapes
from harness.engines.service.matching import Key
from harness.engines.service.micrometer import Gauges, Kind, Reading
from harness.engines.service.scraper import Endpoint, NoMetrics, Scraper
from harness.engines.tasks import Totals
from harness.errors import RunError
from harness.spec.limits import MAX_POOLS, MAX_RESOURCES
from harness.spec.pool import PoolSpec
from harness.spec.setup import Setup
from harness.workload.build import build_schedule
from harness.workload.script import Script

_TOMCAT_NAME = "web"


@dataclass(frozen=True, kw_only=True)
class ScrapedEngine(ExternalEngine):
    endpoint: Endpoint
    found: dict[str, Key] = field(repr=False)

    sees_memory: ClassVar[bool] = True

    def play(self, setup: Setup, script: Script, watch: Watch) -> Totals:
        schedule = build_schedule(script, setup, own_times=False)
        try:
            scraper = Scraper(self.endpoint, self.endpoint.read(), schedule.duration_s)
        except NoMetrics as error:
            raise RunError(f"--metrics now gets {error}.") from None
        with contextlib.ExitStack() as stack:

            def begin() -> None:
                watch.on_ready()
                stack.enter_context(scraper)

            records = self.record(setup, schedule, replace(watch, on_ready=begin))
            scrapes = scraper.finish()
        totals = fold(setup, script, schedule, records, watch)
        return with_scrapes(totals, setup, schedule, records, scrapes, self.found)


def seen_setup(reading: Reading, url: str) -> tuple[Setup, dict[str, Key]]:
    """The executor that has done the most comes first, and so fills the summary's columns."""
    found: dict[str, Gauges] = {}
    for each in sorted(reading.pools.values(), key=_rank):
        name = _TOMCAT_NAME if each.kind == Kind.TOMCAT else each.name
        found.setdefault(name, each)
    pools = [(name, _as_pool(each)) for name, each in found.items() if each.kind != Kind.HIKARI]
    sizes = [(name, int(each.max)) for name, each in found.items() if each.kind == Kind.HIKARI]
    setup = Setup(tuple(pools[:MAX_POOLS]), tuple(sizes[:MAX_RESOURCES]), target=url)
    return setup, {name: each.key for name, each in found.items()}


def _rank(each: Gauges) -> tuple[bool, float]:
    """A scheduler may have done more, but serves no requests."""
    serves = each.kind == Kind.EXECUTOR and "schedul" not in each.name.lower()
    return not serves, -each.completed if serves else each.kind != Kind.TOMCAT


def _as_pool(seen: Gauges) -> PoolSpec:
    most, queue = (int(each) if math.isfinite(each) else None for each in (seen.max, seen.capacity))
    if seen.kind == Kind.TOMCAT:  # Its least number of threads is not in the metrics.
        return PoolSpec(0, most, None, growth="threads-first")
    return PoolSpec(int(seen.core), most, queue)
