"""Passes jobs from the event loop to the python engine's dispatcher, and their ends back."""

import asyncio
import math
from collections import deque
from typing import NamedTuple

from harness.engines.codes import Outcome
from harness.engines.python.dispatcher import Dispatcher
from harness.engines.python.ledger import Ledger
from harness.engines.python.plan import NO_ROW, Plan


class Ending(NamedTuple):
    outcome: int
    caller_ran: bool


class JobBridge:
    """To the dispatcher it stands for the clients, whose jobs fall due as their requests come."""

    react = True

    def __init__(self, plan: Plan, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._caller_runs = plan.pools[0].policy == "caller-runs"
        self._arrived: deque[int] = deque()
        self._taken = 0
        self._expected = math.inf
        self._waiting: dict[int, asyncio.Future[Ending]] = {}  # For the loop's thread alone.
        self.dispatcher = Dispatcher(plan, self._keep)

    def _keep(self, plan: Plan, ledger: Ledger) -> "JobBridge":
        self._ledger = ledger
        return self

    def promise(self, row: int) -> asyncio.Future[Ending]:
        """The end of a job that is about to be admitted."""
        ending = self._waiting[row] = self._loop.create_future()
        return ending

    def admit(self, row: int) -> None:
        self._ledger.rejected[row] = False  # `serve` uses a row many times.
        self._arrived.append(row)
        self.dispatcher.run.news.put(NO_ROW)

    def expect(self, requests: int) -> None:
        """Once this many have come, the run may be found done or deadlocked."""
        self._expected = requests
        self.dispatcher.run.news.put(NO_ROW)

    def abandon_all(self) -> None:
        for row in list(self._waiting):
            self._settle(row, Ending(Outcome.ABANDONED, False))

    def _settle(self, row: int, ending: Ending) -> None:
        if (waiting := self._waiting.pop(row, None)) and not waiting.done():
            waiting.set_result(ending)

    # The rest is for the dispatcher's thread.

    def next_due_s(self) -> float:
        return 0.0 if self._arrived else math.inf

    @property
    def await_time_out(self) -> bool:
        return self._taken < self._expected

    def take(self) -> int:
        self._taken += 1
        return self._arrived.popleft()

    def expire(self, now_s: float) -> float:
        return math.inf

    def hear_of(self, row: int) -> None:
        if row != NO_ROW:
            caller_ran = self._caller_runs and bool(self._ledger.rejected[row])
            ending = Ending(self._ledger.outcome[row], caller_ran)
            self._loop.call_soon_threadsafe(self._settle, row, ending)
