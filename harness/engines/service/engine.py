"""The engine behind `--service`."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import ClassVar

from harness.engines.base import Engine, Refusal, Watch
from harness.engines.cores import can_pin, least_used
from harness.engines.fold.run import fold
from harness.engines.http.external import client_records, timed_events
from harness.engines.http.fleet import locust_facts
from harness.engines.service.definition import Service
from harness.engines.service.inside import with_scrapes
from harness.engines.service.matching import check_used
from harness.engines.service.run import NotStarted, play_service
from harness.engines.tasks import Totals
from harness.errors import RunError
from harness.machine import machine_cpus
from harness.spec.pool import PoolSpec, parse_pool
from harness.spec.profile import Profile
from harness.spec.setup import Setup
from harness.workload.build import build_schedule, oversize
from harness.workload.script import Script

_USE_SPRING = "Bind it to its Spring keys, with --spring FILE:PREFIX or in the profile"


@dataclass(frozen=True, kw_only=True)
class ServiceEngine(Engine):
    service: Service
    # A setup that could not be started is not tried again for each of its repeats.
    _unstartable: dict[Setup, RunError] = field(default_factory=dict, repr=False, compare=False)

    name: ClassVar[str] = "service"
    sees_background: ClassVar[bool] = False
    process_bytes: ClassVar[int] = 2**30

    def prepare(self) -> dict[str, str]:
        return locust_facts()

    def public_options(self) -> dict[str, str | None]:
        return self.service.public_options()

    def refusal(self, setup: Setup, script: Script) -> Refusal | None:
        profile = script.profile
        if keys := [*timed_events(profile), *["`memory_limit`"] * bool(profile.memory_limit)]:
            problem = f"it cannot bring about {', '.join(keys)} in a real service"
            return Refusal(problem, fix="Leave that out of the profile.")
        if too_large := oversize(script, setup, own_times=False):
            return Refusal(too_large, fix="Shorten the stages.")
        return next(self._refusals(setup, profile), None)

    def play(self, setup: Setup, script: Script, watch: Watch) -> Totals:
        if failure := self._unstartable.get(setup):
            raise failure
        schedule = build_schedule(script, setup, own_times=False)
        pinned = 0 if "cpus" in self.service.placeholders else int(setup.cpus or 0)
        try:
            with self.service.launch(setup) as launch, least_used(pinned) as cores:
                served = play_service(replace(launch, cores=cores), schedule, watch)
        except NotStarted as error:
            self._unstartable[setup] = error
            raise
        check_used(launch.wanted, served.found, setup.pools[setup.varied][0], served.readings)
        records = client_records(schedule, served.samples)
        totals = fold(setup, script, schedule, records, watch)
        totals = with_scrapes(totals, setup, schedule, records, served.scrapes, served.found)
        return replace(totals, extras=totals.extras | served.figures)

    def _refusals(self, setup: Setup, profile: Profile) -> Iterator[Refusal]:
        service = self.service
        bound = service.spring.names if service.spring else frozenset()
        if service.spring and (problem := service.spring.problem(setup)):
            yield Refusal(
                problem, fix="Add the key to the file and to the Java code that reads it."
            )
        for name, pool in setup.pools:
            if name in bound:
                continue
            if pool.executor != "thread-pool":
                yield Refusal(f"it cannot make `{name}` {pool.label}", fix=f"{_USE_SPRING}.")
            if pool.policy != "abort" and not service.passes(setup, name, "policy"):
                fix = f"{_USE_SPRING}, or put {{policy}} in the command."
                yield Refusal(f"nothing gives the service the policy {pool.policy}", fix=fix)
            if options := _unpassable_options(pool):
                yield Refusal(f"it cannot set {', '.join(options)}", fix=f"{_USE_SPRING}.")
        for name, size in setup.resources:
            if size != profile.resources[name].size and not service.passes(setup, name):
                fix = f"{_USE_SPRING}, or put {{{name}}} in the command."
                yield Refusal(f"nothing gives the service the size of `{name}`", fix=fix)
        yield from _unseen_callers(setup, profile)
        if profile.background and not profile.long_run:
            yield Refusal(
                "only a long run can judge work that nobody waits for", fix="Remove `long_run: 0s`."
            )
        if setup.cpus and "cpus" not in service.placeholders and not _can_give(setup.cpus):
            fix = "Leave `cpus` out, or pass {cpus} to a command that can, such as `docker run`."
            yield Refusal(f"it cannot give the service `cpus: {setup.cpus:g}` here", fix=fix)


def _unpassable_options(pool: PoolSpec) -> list[str]:
    """A pool that grows threads first is taken for Tomcat's, which is also prestarted."""
    usual = parse_pool(pool.label)
    if pool.growth == "threads-first":
        pool = replace(pool, growth=usual.growth, prestart=usual.prestart)
    return pool.options


def _unseen_callers(setup: Setup, profile: Profile) -> Iterator[Refusal]:
    entered = {kind.pool or setup.pools[0][0] for kind in profile.kinds}
    runs_them = any(pool.policy == "caller-runs" for name, pool in setup.pools if name in entered)
    if runs_them and (profile.slo.caller_ran < 1 or profile.slo.caller_blocked is not None):
        fix = "Allow them all, with `caller_ran: 100%` and no `caller_blocked` in the `slo`."
        yield Refusal("no metric shows which tasks ran on their callers", fix=fix)


def _can_give(cpus: float) -> bool:
    return cpus == machine_cpus() or (cpus % 1 == 0 and cpus < machine_cpus() and can_pin())
