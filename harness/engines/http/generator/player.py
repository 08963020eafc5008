"""Plays a plan as open arrivals: each request has a greenlet of its own, and waits for none."""

import errno
import math
from array import array
from collections.abc import Callable, Collection
from http.client import HTTPException
from time import perf_counter
from typing import Any, NamedTuple

import gevent
from gevent import monkey
from gevent.event import Event
from locust.event import EventHook

from harness.engines.codes import Outcome, Stop
from harness.engines.http.generator.connection import Connections
from harness.engines.http.replies import NoStatus
from harness.engines.http.sockets import allow_many_sockets
from harness.engines.http.target import Origin
from harness.engines.python.clients import Clients
from harness.engines.python.ledger import Ledger
from harness.engines.python.plan import NO_ROW, Plan
from harness.engines.wire import unpack
from harness.errors import RunError

_SENDS_PER_TURN = 64  # Then responses are read, or a late generator would only fall further back.
_TIMER_STEP_S = 0.0011
_NAP_S = 0.0002
_nap = monkey.get_original("time", "sleep")
_OUT_OF_SOCKETS = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.EADDRNOTAVAIL)


class Outgoing(NamedTuple):
    method: str
    name: str
    data: bytes


class Player:
    def __init__(
        self,
        plan: bytes,
        origin: Origin,
        request_for: Callable[[int], Outgoing],
        rejected: Collection[int],
        on_request: EventHook,
        *,
        skip_none: bool = False,
    ) -> None:
        """With `skip_none`, a request goes out even if it timed out while connecting."""
        allow_many_sockets()
        message = unpack(plan)
        self._plan = Plan.from_message(message)
        self._request_for, self._rejected = request_for, frozenset(rejected)
        self._report: Callable[..., None] = on_request.fire
        self._skip_none = skip_none
        self._ledger = Ledger(self._plan)
        self._status = array("i", [NoStatus.UNSENT]) * len(self._ledger.outcome)
        self._clients = Clients(self._plan, self._ledger)
        self._in_flight: set[Any] = set()
        self._news = Event()
        self._zero_s = 0.0
        self._halted = False
        self._failure: Exception | None = None
        self._connections = Connections(origin)
        self.reachable = self._connections.warm(int(message["warm"][0]))

    def play(self, zero_s: float | None = None) -> dict[str, Any]:
        """The samples, one for each job. `zero_s` is time 0, on `perf_counter`."""
        self._zero_s = perf_counter() if zero_s is None else zero_s
        try:
            stop = self._dispatch()
        finally:
            stopped_s, self._halted = perf_counter() - self._zero_s, True
            for greenlet in self._in_flight:
                gevent.kill(greenlet)
            self._connections.close()
        if self._failure:
            raise self._failure
        return self._ledger.close() | {"status": self._status, "stop": stop, "stopped_s": stopped_s}

    def halt(self) -> None:
        self._halted = True
        self._news.set()

    def _dispatch(self) -> Stop:
        clients, stop_s = self._clients, self._plan.stop_s
        while not self._halted and (now_s := perf_counter() - self._zero_s) < stop_s:
            expiry_s = clients.expire(now_s)
            for _ in range(_SENDS_PER_TURN):
                if clients.next_due_s() > now_s:
                    break
                if (row := clients.take()) != NO_ROW:
                    self._in_flight.add(gevent.spawn_raw(self._attempt, row))
            due_s = clients.next_due_s()
            if due_s == math.inf and not self._in_flight and not clients.await_time_out:
                return Stop.DONE
            self._pause(self._zero_s + min(due_s, expiry_s, now_s + self._plan.timeout_s, stop_s))
        return Stop.TIME

    def _pause(self, until: float) -> None:
        """Lets requests run, and may return early. gevent's timers round up to a millisecond, so
        the last of the wait is made of naps, between which responses are read."""
        self._news.clear()
        if not self._news.wait(max(until - perf_counter() - _TIMER_STEP_S, 1e-6)):
            _nap(min(max(until - perf_counter(), 0), _NAP_S))

    def _attempt(self, row: int) -> None:
        try:
            if not self._halted:
                self._exchange(row)
        except Exception as error:  # The generator's own fault, which says nothing of the server.
            self._failure = error
            self.halt()
        self._in_flight.remove(gevent.getcurrent())
        if self._clients.react:
            self._clients.hear_of(row)
            self._news.set()
        elif not self._in_flight and self._clients.next_due_s() == math.inf:
            self._news.set()

    def _exchange(self, row: int) -> None:
        ledger, request = self._ledger, self._request_for(row)
        ledger.submitted_s[row] = perf_counter() - self._zero_s
        ledger.outcome[row], self._status[row] = Outcome.UNFINISHED, NoStatus.UNANSWERED
        due_s, timeout_s = ledger.due_s[row], self._plan.timeout_s
        status, size = self._send(request.data, self._zero_s + due_s + timeout_s)
        if self._halted:
            return
        ended_s = perf_counter() - self._zero_s
        if ended_s > due_s + timeout_s or (status == NoStatus.TIMED_OUT and timeout_s < math.inf):
            # A timer may fire a little early, but the client's patience is exact.
            status, ended_s = NoStatus.TIMED_OUT, max(ended_s, due_s + timeout_s + 1e-6)
        outcome, problem = self._judge(status)
        ledger.ended_s[row], ledger.outcome[row], self._status[row] = ended_s, outcome, status
        self._report(
            request_type=request.method,
            name=request.name,
            response_time=(ended_s - due_s) * 1000,
            response_length=size,
            exception=problem,
            context={},
        )

    def _send(self, data: bytes, deadline: float) -> tuple[int, int]:
        """The status, and the size of the response's body."""
        try:
            connection = self._connections.take(math.inf if self._skip_none else deadline)
            try:
                connection.exchange(data, deadline)
            finally:
                self._connections.give_back(connection)
        except (OSError, HTTPException) as error:
            return self._name(error), 0
        return connection.response.status, connection.response.size

    def _name(self, error: Exception) -> NoStatus:
        if getattr(error, "errno", None) in _OUT_OF_SOCKETS:
            raise RunError(
                f"the generator ran out of sockets with {len(self._in_flight):,} requests open. "
                "Give the profile a `client` time-out, raise `ulimit -n`, or add --workers."
            )
        if isinstance(error, ConnectionRefusedError):
            return NoStatus.REFUSED
        if isinstance(error, ConnectionError):
            return NoStatus.RESET
        return NoStatus.TIMED_OUT if isinstance(error, TimeoutError) else NoStatus.ERROR

    def _judge(self, status: int) -> tuple[Outcome, HTTPException | None]:
        if status in self._rejected:
            return Outcome.ABORTED, HTTPException(f"rejected with {status}")
        if 200 <= status < 300:
            return Outcome.COMPLETED, None
        what = f"status {status}" if status > 0 else NoStatus(status).name.lower().replace("_", " ")
        lost = Outcome.TIMED_OUT if status == NoStatus.TIMED_OUT else Outcome.FAILED
        return lost, HTTPException(what)
