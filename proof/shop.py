"""Runs the example shop, through the engine that `--service` uses."""

import re
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import harness
from harness.analysis.run import Cell, Run
from harness.api.choosing import read_choices
from harness.api.options import RunOptions, read_settings
from harness.api.own_service import service_engine
from harness.api.profiles import open_profile
from harness.api.validating import AsObserved
from harness.engines.base import Engine, Watch
from harness.engines.http.fetch import fetch
from harness.engines.service.engine import ServiceEngine
from harness.engines.service.process import ServiceProcess
from harness.engines.service.scraper import Endpoint
from harness.engines.service.warmup import warm_up
from harness.machine import machine_cpus
from harness.runner.experiment import Order
from harness.spec.arrivals import Stage
from harness.spec.pool import parse_pool
from harness.spec.profile import Profile
from harness.spec.slo import Slo
from proof.setups import CALM, CALM_SECONDS, SECONDS, SLO, Setup

SHOP = Path(__file__).parents[1] / "examples" / "shop"
CONFIGURATION = SHOP / "src" / "main" / "resources" / "application.yml"
_GROUP = 2 * machine_cpus() - 1
# Several shops share the machine, so they do without the optimising compiler's CPU.
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m"]
OPTIONS = RunOptions(
    service=[*JAVA, "-jar", str(SHOP / "target" / "shop.jar")],
    url="http://127.0.0.1:{port}/checkout",
    ready="/actuator/health",
)


def true_profile() -> Profile:
    """It has the very times that the shop's code draws."""
    return open_profile(SHOP / "decisions" / "sale.yaml")


def changed(profile: Profile, setup: Setup) -> tuple[Profile, Cell]:
    timeout = {"timeout": setup.connection_timeout_ms / 1000}
    profile = profile.model_copy(
        update={
            "arrivals": [
                Stage.model_validate({"rate": f"{setup.rate_per_s}/s", "for": f"{SECONDS}s"})
            ],
            "resources": {"db": profile.resources["db"].model_copy(update=timeout)},
            "slo": Slo.model_validate(SLO),
        }
    )
    own, threads = profile.setup(), setup.tomcat_threads
    web = own.specs[0]
    assert web.max and web.queue
    web = web.resized(min(web.core, threads), threads, web.queue + web.max - threads)
    pools = {"web": web, "quotes": parse_pool(setup.quotes)}
    return profile, Cell(own.with_pools(pools).with_resources({"db": setup.connections}))


def play(
    profile: Profile,
    setups: Sequence[Setup],
    at: int,
    start: int,
    engine: Engine,
    watch: Watch,
    seed: int = 1,
) -> Run:
    """Cold start number `start` of one setup. Every engine and seed gets the same arrivals."""
    profile, cell = changed(profile, setups[at])
    count = setups[at].rate_per_s * SECONDS
    due_s = np.sort(np.random.default_rng([at, start]).uniform(0, SECONDS, count))
    run = AsObserved(profile, engine, seed, due_s).play(Order(cell, start, False), watch)
    if run.error:
        raise harness.RunError(f"{setups[at]}: {run.error}")
    return run


def engine_for(setup: Setup) -> ServiceEngine:
    profile, _ = changed(true_profile(), setup)
    return service_engine(OPTIONS, read_choices(profile, read_settings(OPTIONS), None, None, None))


def all_ready() -> None:
    print("  playing", flush=True)


def cold_start(setups: Sequence[Setup], start: int) -> list[Run]:
    """A few shops at a time. A dozen on two cores slowed each other down."""
    groups = (range(len(setups))[at : at + _GROUP] for at in range(0, len(setups), _GROUP))
    return [run for group in groups for run in _side_by_side(setups, group, start)]


def _side_by_side(setups: Sequence[Setup], group: range, start: int) -> list[Run]:
    """None is loaded until all have started."""
    starting = threading.Semaphore(machine_cpus())
    barrier = threading.Barrier(len(group), all_ready)

    def await_others() -> None:
        starting.release()
        barrier.wait()

    def one(at: int) -> Run:
        starting.acquire()
        try:
            return play(
                true_profile(),
                setups,
                at,
                start,
                engine_for(setups[at]),
                Watch(on_ready=await_others),
            )
        except harness.RunError as error:
            print(error)  # The others will only say that they gave up waiting.
            barrier.abort()
            starting.release()
            raise

    with ThreadPoolExecutor(len(group)) as threads:
        return list(threads.map(one, group))


def scrape_calm_load(before: Path, after: Path) -> None:
    """What the shop, as it is shipped, reports about itself around a calm load."""
    _, cell = changed(true_profile(), CALM)
    with (
        engine_for(CALM).service.launch(cell.setup) as launch,
        ServiceProcess(launch.command, launch.env, launch.secrets) as shop,
    ):
        target, metrics = launch.target, launch.metrics
        assert metrics
        shop.await_ready(target.origin, launch.ready, threading.Event())
        warm_up(target.origin, target.request, launch.ready, launch.warm_up_s, lambda: False)
        all_ready()
        before.write_bytes(_scrape(metrics))
        calm = {"arrivals": [{"rate": f"{CALM.rate_per_s}/s", "for": f"{CALM_SECONDS}s"}]}
        harness.load(target.origin.url + target.request.path, calm, repeats=1)
        after.write_bytes(_scrape(metrics))


def _scrape(metrics: Endpoint) -> bytes:
    """Without the disk's gauges, whose labels name a folder of this machine."""
    return re.sub(rb".*\bdisk_.*\n", b"", fetch(metrics.origin, metrics.request, 10)[1])
