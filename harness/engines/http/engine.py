"""The http engine: the python engine's pool behind a local server, loaded by Locust."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from time import perf_counter
from typing import ClassVar

from harness.engines.base import Refusal, Watch
from harness.engines.codes import Stop
from harness.engines.driver import Launch, start_driver
from harness.engines.http.client_and_pool import join_views
from harness.engines.http.fleet import Fleet, Layout, Target, first_of, locust_facts, module_command
from harness.engines.http.sockets import LOOPBACK
from harness.engines.http.target import Origin
from harness.engines.python.engine import PythonEngine
from harness.engines.records import Records
from harness.spec.setup import Setup
from harness.workload.schedule import Schedule
from harness.workload.script import Script

_LEAD_S = 0.05  # For both processes to hear when time 0 is, before it comes.


@dataclass(frozen=True)
class HttpEngine(PythonEngine):
    name: ClassVar[str] = "http"
    cpu_per_job_s: ClassVar[float] = 800e-6
    idle_cores: ClassVar[float] = 0.02
    process_bytes: ClassVar[int] = 160 * 2**20

    def prepare(self) -> dict[str, str]:
        return super().prepare() | locust_facts() | {"server": f"aiohttp {version('aiohttp')}"}

    def refusal(self, setup: Setup, script: Script) -> Refusal | None:
        problem = _unplayable(setup, script)
        return super().refusal(setup, script) or (Refusal(problem, "python") if problem else None)

    def record(self, setup: Setup, schedule: Schedule, watch: Watch) -> Records:
        launch = Launch(module_command("harness.engines.http.server.main"))
        with ThreadPoolExecutor(1) as reader, Fleet(Layout()) as fleet:
            fleet.launch()
            with start_driver(launch, setup.specs, schedule, self.caps, watch) as server:
                fleet.open(watch)
                origin = Origin(LOOPBACK, int(server.ready["port"][0]))
                fleet.arm(Target(origin, numbered=True), schedule, watch)
                zero_s = perf_counter() + _LEAD_S
                server.child.send([("zero_s", zero_s)])
                playing, serving = fleet.go(zero_s), reader.submit(server.results)
                watch.on_ready()

                first_of([playing, serving], watch)
                if serving.done() and serving.result()[0]["stop"][0] != Stop.DONE:
                    fleet.halt()  # The responses that it waits for will never come.
                samples = fleet.collect(playing, schedule, watch)
                server.child.send([("sent", samples.counts()["http_sent"])])
                return join_views(schedule, samples, *serving.result())


def _unplayable(setup: Setup, script: Script) -> str | None:
    profile, policy = script.profile, setup.specs[0].policy
    if script.lockstep:
        return "it cannot probe, since requests do not arrive in lockstep"
    if len(setup.pools) > 1:
        return "its server has only one pool"
    if profile.client and policy in ("discard", "discard-oldest"):
        return f"{policy} leaves a `client` waiting for its time-out, but a server answers at once"
    if profile.client and any(stage.periodic for stage in profile.stages):
        return "a `client` that has timed out cannot tell whether a periodic job is still running"
    return None
