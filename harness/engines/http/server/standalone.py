"""The server behind `serve`: it runs until told to stop, for anyone's load tool."""

import asyncio
import math
import threading
from collections import deque
from dataclasses import replace
from typing import Self

import numpy as np
from aiohttp import HttpVersion11, web

from harness.engines.base import Caps
from harness.engines.codes import Outcome, Stop
from harness.engines.http.plans import as_plan
from harness.engines.http.server.http_thread import HttpThread, response_to
from harness.engines.http.server.job_bridge import JobBridge
from harness.engines.http.server.metrics import Metrics
from harness.engines.http.target import Origin
from harness.engines.python.plan import Plan
from harness.errors import InputError, RunError
from harness.pool.executor import NEEDS_GIL, has_gil
from harness.spec.arrivals import Stage
from harness.spec.pool import PoolSpec
from harness.spec.profile import Profile, Trace
from harness.workload.build import build_schedule
from harness.workload.demand import task_demand
from harness.workload.script import write_script

MOST_OPEN_TASKS = 20_000
GRACE_S = 5.0
_MOST_STEPS = 2_000_000
_BODY_S = 10.0
_WHY_STOPPED = {
    Stop.DEADLOCK: "the pool deadlocked, with every caller held",
    Stop.OUT_OF_MEMORY: "it grew past the profile's `memory_limit`",
    Stop.THREAD_CAP: "the pool reached the thread cap. Bound the pool, or raise --max-threads",
    Stop.MEMORY_CAP: "it reached the memory cap. Bound the pool, or raise --max-memory",
}


class Server:
    """Serves from when it is made to the end of its `with` block. A request chooses nothing:
    each one runs the next of the tasks that were drawn from the profile beforehand."""

    def __init__(
        self, pool: PoolSpec, profile: Profile, caps: Caps, seed: int, host: str, port: int
    ) -> None:
        if not has_gil():
            raise InputError(NEEDS_GIL)
        plan = _endless_plan(pool, profile, caps, seed)
        self._free_rows = deque(range(len(plan.due_s)))
        self._open_tasks = 0
        self._closing = False
        self._http = HttpThread()
        self._bridge = JobBridge(plan, self._http.loop)
        self._run = self._bridge.dispatcher.run
        self._pool = self._run.pools[0].executor
        self._metrics = Metrics(self._pool)
        self._dispatching = threading.Thread(target=self._bridge.dispatcher.play, daemon=True)
        self._dispatching.start()
        try:
            self.url = Origin(host, self._http.listen(self._handle, host, port)).url
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *ending: object) -> None:
        self.close()

    def wait(self) -> None:
        """Blocks until interrupted, or raises RunError if the pool brings the server down."""
        while (results := self._run.results) is None:
            self._dispatching.join(0.2)  # Windows needs the time-out for Ctrl-C.
        raise RunError(f"the server stopped: {_WHY_STOPPED[results['stop']]}.")

    def close(self) -> None:
        """Open tasks get a few seconds to end. Those left are answered with 503."""
        self._http.call(self._drain())
        self._run.stop(Stop.DONE)
        self._dispatching.join()
        self._pool.shutdown_now()
        self._http.close()

    async def _drain(self) -> None:
        self._closing = True
        await self._http.stop_listening()
        deadline = self._http.loop.time() + GRACE_S
        while self._open_tasks and not self._run.results and self._http.loop.time() < deadline:
            await asyncio.sleep(0.02)
        self._bridge.abandon_all()

    async def _handle(self, request: web.BaseRequest) -> web.Response:
        if request.path == "/metrics":
            return self._metrics.page()
        refusal = await _read_body(request) if request.body_exists else None
        if refusal is None and (self._closing or not self._free_rows):
            refusal = web.Response(status=503, text="the server is full or stopping\n")
        if refusal is not None:
            self._metrics.turned_away.inc()
            return refusal
        return response_to(await self._perform(self._free_rows.popleft()))

    async def _perform(self, row: int) -> int:
        self._metrics.submitted.inc()
        self._open_tasks += 1
        promised = self._bridge.promise(row)
        self._bridge.admit(row)
        ending = await promised
        self._open_tasks -= 1
        self._free_rows.append(row)
        self._metrics.count(ending)
        return ending.outcome or Outcome.ABANDONED


async def _read_body(request: web.BaseRequest) -> web.Response | None:
    """Reads it and lets it go. Returns the refusal of one that is too large or too slow."""
    left_bytes = request.client_max_size
    if request.version == HttpVersion11 and "Expect" in request.headers:
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    try:
        async with asyncio.timeout(_BODY_S):
            while part := await request.content.readany():
                if (left_bytes := left_bytes - len(part)) < 0:
                    return web.Response(status=413, text="the body is over 1 MiB\n")
    except TimeoutError:
        return web.Response(status=408, text="the body took too long\n")
    return None


def _endless_plan(pool: PoolSpec, profile: Profile, caps: Caps, seed: int) -> Plan:
    unservable = {
        "several `pools`": len(profile.pools) > 1,
        "a kind with `arrivals` of its own": any(kind.arrivals for kind in profile.kinds),
        "work that nobody waits for": profile.background,  # It would outlast its request's row.
    }
    if what := next((what for what, found in unservable.items() if found), None):
        raise InputError(
            f"{profile.source.argument}: `serve` cannot play {what}. Leave that out of the "
            "profile, or use `check`."
        )
    tasks = min(MOST_OPEN_TASKS, int(_MOST_STEPS / max(task_demand(profile).steps, 1)))
    drawn = profile.model_copy(update={"client": None})
    if trace := profile.source.trace:
        service_s = np.random.default_rng(seed).choice(trace.service_s, tasks)
        drawn = drawn.with_source(replace(profile.source, trace=Trace(np.zeros(tasks), service_s)))
    else:
        drawn = drawn.model_copy(update={"arrivals": [Stage(burst=tasks)]})
    plan = as_plan(pool, build_schedule(write_script(drawn, seed), drawn.setup(pool)), caps)
    return replace(plan, stop_s=math.inf, sample_times_s=())  # Nobody reads its timeline.
