"""Starts and directs the Locust processes. This side never imports Locust."""

import contextlib
import json
import math
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, Self

import psutil

from harness.engines.base import Watch
from harness.engines.http.plans import client_plan
from harness.engines.http.samples import Samples, join_shares
from harness.engines.http.sockets import LOOPBACK, refuse_taken
from harness.engines.http.target import REJECTED, Origin, Request
from harness.engines.process import IMPORT_ROOT, Child
from harness.engines.python.engine import with_gil
from harness.engines.wire import Message
from harness.errors import RunError
from harness.workload.schedule import Schedule

_GRACE_S = 60.0
_JOIN_S = 300.0  # For remote workers, which someone may be starting by hand.
_POLL_S = 0.1
_QUIT_S = 2.0


@dataclass(frozen=True)
class Target:
    origin: Origin
    request: Request = field(default_factory=Request)
    rejected: tuple[int, ...] = REJECTED
    numbered: bool = False  # It is the http engine's server, which is told each request's job.


@dataclass(frozen=True)
class Layout:
    """With no workers, one process does everything."""

    local_workers: int = 0
    remote_workers: int = 0
    bind: tuple[str, int] = (LOOPBACK, 0)
    web_port: int | None = None

    @property
    def shares(self) -> int:
        return max(self.local_workers + self.remote_workers, 1)


def module_command(module: str) -> list[str]:
    """Runs a module's `main`. With -P, nothing in the working directory can shadow an import."""
    start = f"import sys; sys.path += sys.argv[1:]; import {module} as m; m.main()"
    return [sys.executable, "-P", *with_gil(), "-c", start, IMPORT_ROOT]


def locust_facts() -> dict[str, str]:
    return {"generator": f"Locust {version('locust')}"}


class Fleet:
    """Its processes last from the first `launch` or `open` to the end of the `with` block."""

    def __init__(
        self, layout: Layout, url: str = "", notify: Callable[[str], None] = lambda text: None
    ) -> None:
        self.layout, self._url, self.notify = layout, url, notify
        self._stack = contextlib.ExitStack()
        self._reader = self._stack.enter_context(ThreadPoolExecutor(1, "poolproof-locust"))
        self._coordinator: Child | None = None
        self._broken: RunError | None = None
        self.has_connected = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *ending: object) -> None:
        with self._stack, contextlib.suppress(RunError, psutil.TimeoutExpired):
            if self._coordinator and self.layout.remote_workers:  # Only their master can end them.
                self._order("quit")
                self._coordinator.process.wait(_QUIT_S)

    def launch(self) -> Child:
        """Begins the start-up, which takes a while, without waiting for it."""
        if self._coordinator is None:
            layout = self.layout
            if layout.remote_workers:
                refuse_taken(*layout.bind)
            if layout.web_port:
                refuse_taken(LOOPBACK, layout.web_port)
            bind = layout.bind if layout.shares > 1 or layout.remote_workers else None
            self._coordinator = self._spawn(url=self._url, bind=bind, web_port=layout.web_port)
        return self._coordinator

    def open(self, watch: Watch) -> None:
        layout, ports = self.layout, self._await(self.launch(), watch, _GRACE_S)
        if "web_port" in ports:
            self.notify(f"Locust's live page: http://{LOOPBACK}:{ports['web_port'][0]:.0f}")
        if "master_port" not in ports:
            return
        host, port = layout.bind[0], int(ports["master_port"][0])
        master = (LOOPBACK if host == "0.0.0.0" else host, port)
        workers = [self._spawn(master=master) for _ in range(layout.local_workers)]
        names = [self._await(worker, watch, _GRACE_S)["worker"] for worker in workers]
        if layout.remote_workers:
            self.notify(
                f"Waiting for remote workers: {layout.remote_workers}. Start each with: locust -f "
                f"- --worker --master-host {'THIS_HOST' if host == '0.0.0.0' else host} "
                f"--master-port {port}"
            )
        self._order("enlist", local=" ".join(names), remote=layout.remote_workers)
        self._await(self.launch(), watch, _JOIN_S, "the remote workers did not all join")

    def arm(self, target: Target, schedule: Schedule, watch: Watch) -> bool:
        """Hands out the shares and warms connections. Returns whether the target took any."""
        origin, request, shares = target.origin, target.request, self.layout.shares
        details = {
            **{"host": origin.host, "port": origin.port, "tls": origin.tls},
            **{"method": request.method, "name": request.label},
            **{"rejected": target.rejected, "numbered": target.numbered},
        }
        plans = {f"plan{index}": client_plan(schedule, index, shares) for index in range(shares)}
        self._order("arm", target=json.dumps(details), request=origin.encode(request), **plans)
        reachable = bool(self._await(self.launch(), watch, _GRACE_S)["reachable"][0])
        self.has_connected |= reachable
        return reachable

    def go(self, zero_s: float | None = None) -> Future[Message]:
        """`zero_s` is on `perf_counter`, which the processes of one machine share."""
        self._order("go", **({} if zero_s is None else {"zero_s": zero_s}))
        return self._reader.submit(self.launch().receive)

    def halt(self) -> None:
        self._order("halt")

    def collect(self, played: Future[Message], schedule: Schedule, watch: Watch) -> Samples:
        answer = self._result(played, watch, schedule.stop_s + _GRACE_S, "Locust gave no answer")
        shares = [bytes(answer[f"samples{index}"]) for index in range(self.layout.shares)]
        return join_shares(schedule, shares)

    def _spawn(self, **settings: Any) -> Child:
        command = module_command("harness.engines.http.generator.main")
        child = Child(command, Watch(), time_limit_s=math.inf, memory_limit_bytes=math.inf)
        self._stack.enter_context(child).send([("settings", json.dumps(settings))])
        return child

    def _order(self, order: str, **frames: Any) -> None:
        if self._broken and order != "quit":
            raise self._broken
        self.launch().send([("order", order), *frames.items()])

    def _await(
        self, child: Child, watch: Watch, limit_s: float, if_late: str = "Locust gave no answer"
    ) -> Message:
        return self._result(self._reader.submit(child.receive), watch, limit_s, if_late)

    def _result(
        self, answer: Future[Message], watch: Watch, limit_s: float, if_late: str
    ) -> Message:
        try:
            if not first_of([answer], watch, limit_s):
                raise RunError(f"{if_late} within {limit_s:.0f} s.")
            if "error" in (message := answer.result()):
                raise RunError(message["error"])
        except RunError as error:
            self._broken = error  # Its answers may now be out of step, so it plays no more.
            raise
        return message


def first_of(futures: Sequence[Future[Any]], watch: Watch, limit_s: float = math.inf) -> bool:
    """Waits until one is done. Returns False if that takes too long."""
    deadline = time.monotonic() + limit_s
    while not wait(futures, _POLL_S, FIRST_COMPLETED).done:
        if watch.cancelled.is_set():
            raise RunError("the run was cancelled.")
        if time.monotonic() > deadline:
            return False
    return True
