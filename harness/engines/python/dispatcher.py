"""The thread that keeps time: it submits what is due, takes samples and sees when to stop."""

import math
from bisect import bisect_right
from collections.abc import Callable
from queue import Empty
from time import sleep
from typing import Any, Protocol

from harness.engines.codes import Stop
from harness.engines.python.clients import Clients
from harness.engines.python.ledger import Ledger
from harness.engines.python.live_run import Body, Job, LiveRun
from harness.engines.python.plan import NO_ROW, Plan
from harness.pool import BoundedExecutor

# Memory is read whenever jobs may have added this much, so that no burst hides between samples.
_BYTES_PER_READING = 256 * 2**10
_BYTES_PER_JOB = 128
_DEADLOCK_POLL_S = 0.02
_LOCKSTEP_POLL_S = 50e-6
_LONGEST_SLEEP_S = 3600.0  # A time-out cannot be infinite, and `serve` never stops.
_PARKING_S = 0.005
_SUBMISSIONS_PER_TURN = 16
_LONGEST_TURN_S = 400e-6  # For the workers.
_GIL_HANDOVER_S = 10e-6


class Arrivals(Protocol):
    """Where jobs come from: `Clients`, which explains each member, or requests over HTTP."""

    react: bool

    @property
    def await_time_out(self) -> bool: ...
    def next_due_s(self) -> float: ...
    def take(self) -> int: ...
    def expire(self, now_s: float) -> float: ...
    def hear_of(self, row: int) -> None: ...


class Dispatcher:
    def __init__(
        self,
        plan: Plan,
        arrivals: Callable[[Plan, Ledger], Arrivals] = Clients,
        task: Body | None = None,
    ) -> None:
        """A `task` takes the place of every job's operations."""
        self._plan = plan
        self._ledger = Ledger(plan)
        self._clients = arrivals(plan, self._ledger)
        self.run = LiveRun(plan, self._ledger, self._clients.react, task)
        self._shutdown_s = plan.shutdown_s
        self._next_sample_s = 0.0
        self._unread_bytes = 0
        self._streak = 0  # Submissions since the workers last had a turn.
        self._holding_row = NO_ROW  # The submission that took the last free caller.
        if any(pool.prestart for pool in plan.pools):
            self._prestart()

    def _prestart(self) -> None:
        """A hand-off finds only the threads that are already waiting, so let them get there."""
        started = sum(pool.executor.prestart() for pool in self.run.pools if pool.plan.prestart)
        while self.run.threads_begun < started:
            sleep(_PARKING_S)
        sleep(_PARKING_S)

    def play(self, zero_s: float | None = None) -> dict[str, Any]:
        """`zero_s` is time 0 on `perf_counter`, if that is not now."""
        run, clients = self.run, self._clients
        run.start_clock(zero_s)
        chores_s = 0.0
        while run.results is None:
            while not run.news.empty():
                clients.hear_of(run.news.get())
            now_s = run.clock()
            if now_s >= chores_s:
                chores_s = self._do_chores(now_s)
            wake_s = min(chores_s, clients.expire(now_s)) if clients.react else chores_s
            due_s = clients.next_due_s()
            if run.held_callers >= self._plan.callers:
                due_s = math.inf
            elif self._holding_row != NO_ROW:
                self._end_hold(now_s)

            if due_s <= now_s:
                self._submit()
            elif due_s < math.inf:
                self._sleep_until(min(due_s, wake_s))
            else:
                self._wait_for_jobs(now_s, wake_s)
        return run.results

    def _do_chores(self, now_s: float) -> float:
        """Does what is timed, other than submitting. Returns when more of that is due."""
        plan, run = self._plan, self.run
        if now_s >= self._next_sample_s:
            run.sample()
            times_s, done = plan.sample_times_s, bisect_right(plan.sample_times_s, now_s)
            self._next_sample_s = times_s[done] if done < len(times_s) else math.inf
        if now_s >= plan.stop_s:
            run.stop(Stop.TIME)
        if now_s >= self._shutdown_s:
            for pool in run.pools:
                pool.executor.shutdown(wait=False)
            self._shutdown_s = math.inf
        return min(self._next_sample_s, self._shutdown_s, plan.stop_s, now_s + _LONGEST_SLEEP_S)

    def _submit(self) -> None:
        run, row = self.run, self._clients.take()
        if row == NO_ROW:
            return
        if self._streak == _SUBMISSIONS_PER_TURN:
            self._let_workers_run(run.pool_of(row).executor)
        self._streak += 1
        run.submit(Job(run, row, self._new_payload(), None))
        if run.held_callers >= self._plan.callers:
            self._holding_row = row
        while self._plan.lockstep and run.results is None and not self._at_rest():
            sleep(_LOCKSTEP_POLL_S)

    def _let_workers_run(self, pool: BoundedExecutor) -> None:
        """On the JVM, workers take tasks while a burst is still being submitted. Here they need
        the GIL for that, and without it a pool would reject tasks that it has room for."""
        until_s = self.run.clock() + _LONGEST_TURN_S
        self._streak = 0
        sleep(_GIL_HANDOVER_S)
        while pool.queued and pool.active_count < pool.pool_size and self.run.clock() < until_s:
            sleep(_GIL_HANDOVER_S)

    def _new_payload(self) -> bytes:
        run, size = self.run, self._plan.payload_bytes
        if size > self._plan.ceiling_bytes:
            run.check_memory(wanted_bytes=size)
            return b""
        payload = b"\1" * size  # Pages of zeros would cost nothing until they were written.
        self._unread_bytes += size + _BYTES_PER_JOB
        if self._unread_bytes >= _BYTES_PER_READING:
            self._unread_bytes = 0
            run.check_memory()
        return payload

    def _end_hold(self, now_s: float) -> None:
        row, self._holding_row = self._holding_row, NO_ROW
        self._ledger.held_s[row] = now_s - self._ledger.submitted_s[row]

    def _sleep_until(self, wake_s: float) -> None:
        self._streak = 0
        try:
            row = self.run.news.get(True, max(wake_s - self.run.clock(), 0.0))
        except Empty:
            return
        self._clients.hear_of(row)

    def _wait_for_jobs(self, now_s: float, wake_s: float) -> None:
        """Nothing can be submitted until a job ends or times out, and perhaps none ever will."""
        run, clients = self.run, self._clients
        run.report_idle = True
        all_held = self._holding_row != NO_ROW
        if all_held or not clients.await_time_out:
            finding = Stop.DEADLOCK if self._deadlocked() else None
            if not run.open_jobs and not all_held:
                finding = Stop.DONE
            if finding is not None and run.news.empty():
                run.stop(finding)
        self._sleep_until(min(wake_s, now_s + _DEADLOCK_POLL_S) if run.blocking.stuck else wake_s)
        run.report_idle = False

    def _deadlocked(self) -> bool:
        """The counts cannot be read at one instant, so two looks have to agree."""
        census = _, busy_threads, stuck = self._census()
        return 0 < stuck == busy_threads and self._at_rest() and self._census() == census

    def _at_rest(self) -> bool:
        return all(pool.at_rest for pool in self.run.pools)

    def _census(self) -> tuple[int, int, int]:
        return self.run.open_jobs, self.run.busy_threads, self.run.blocking.stuck
