"""The http engine's server process: a driver (see `engines.driver`) whose jobs come over HTTP.

Its second message holds its `port`. It is then sent `zero_s`, time 0 on `perf_counter`, and later
how many requests the generator has `sent` in all.
"""

import os
import sys
import threading
from time import perf_counter, sleep

from aiohttp import web

from harness.engines.http.collector import calm_collector
from harness.engines.http.server.http_thread import HttpThread, response_to
from harness.engines.http.server.job_bridge import JobBridge
from harness.engines.http.sockets import LOOPBACK
from harness.engines.python.main import run_driver
from harness.engines.python.plan import Plan
from harness.engines.wire import read_message, write_message


def main() -> None:
    run_driver(_serve)


def _serve() -> None:
    plan = Plan.from_message(read_message(sys.stdin.buffer))
    http, requests = HttpThread(), len(plan.due_s) * plan.attempts
    bridge = JobBridge(plan, http.loop)
    bridge.expect(requests)
    port = http.listen(_InTurn(bridge, requests).handle, LOOPBACK, 0)
    calm_collector()
    write_message(sys.stdout.buffer, [("port", port)])
    zero_s = read_message(sys.stdin.buffer)["zero_s"][0]
    follower = threading.Thread(target=_follow_parent, args=[bridge], daemon=True)
    follower.start()
    sleep(max(zero_s - perf_counter(), 0))
    results = bridge.dispatcher.play(zero_s)
    write_message(sys.stdout.buffer, ())
    write_message(sys.stdout.buffer, results.items())
    follower.join()


def _follow_parent(bridge: JobBridge) -> None:
    try:
        while True:
            bridge.expect(int(read_message(sys.stdin.buffer)["sent"][0]))
    except EOFError:
        os._exit(0)


class _InTurn:
    """Requests overtake each other on their many connections. Every engine has to give the pool
    the same jobs in the same order, so each path is /TURN/JOB."""

    def __init__(self, bridge: JobBridge, requests: int) -> None:
        self._bridge = bridge
        self._seen = bytearray(requests)
        self._early: dict[int, int] = {}
        self._turn = 0

    async def handle(self, request: web.BaseRequest) -> web.Response:
        try:
            turn, row = map(int, request.raw_path[1:].split("/"))
        except ValueError:
            return web.Response(status=404)
        if not 0 <= row < len(self._seen) or self._seen[row]:
            return web.Response(status=404)
        self._seen[row], self._early[turn] = True, row
        ending = self._bridge.promise(row)
        while self._turn in self._early:
            self._bridge.admit(self._early.pop(self._turn))
            self._turn += 1
        return response_to((await ending).outcome)
