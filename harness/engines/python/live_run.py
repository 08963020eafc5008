"""One run's pools, and the life of each job in them, from submission to its record."""

import math
import threading
from array import array
from collections.abc import Callable
from itertools import chain
from queue import SimpleQueue
from time import perf_counter
from typing import Any, cast

from harness.engines.codes import Outcome, Stop
from harness.engines.python.blocking import Subtasks
from harness.engines.python.interpreter import Interpreter
from harness.engines.python.ledger import Ledger
from harness.engines.python.memory import Memory
from harness.engines.python.plan import NO_ROW, Plan
from harness.engines.python.pools import Pool
from harness.pool import BoundedExecutor, Rejected, Task
from harness.pool.threads import PoolThread

Body = Callable[[int, float], bool]  # Given a job's row and start, it says whether that completed.
_THREADS_PER_READING = 16
# Looking an enum's member up costs as much as the rest of a record.
_UNFINISHED, _COMPLETED, _FAILED = Outcome.UNFINISHED, Outcome.COMPLETED, Outcome.FAILED


class Job:
    __slots__ = ("in_submitter", "parent", "payload", "row", "run")

    def __init__(self, run: "LiveRun", row: int, payload: bytes, parent: Subtasks | None) -> None:
        self.run, self.row, self.payload, self.parent = run, row, payload, parent
        self.in_submitter = False  # Caller-runs has given it back.

    def __call__(self) -> None:
        self.run.perform(self)


class _Thread(PoolThread):
    def __init__(self, target: Callable[[], None], run: "LiveRun") -> None:
        super().__init__(target)
        self._run = run

    def start(self) -> None:
        try:
            super().start()
        except RuntimeError:  # The system's own cap, which must not pass for a rejection.
            self._run.stop(Stop.THREAD_CAP)
            raise

    def run(self) -> None:
        self._run.threads_begun += 1
        super().run()


class LiveRun:
    def __init__(self, plan: Plan, ledger: Ledger, report_ends: bool, task: Body | None) -> None:
        self._plan, self._ledger, self._report_ends = plan, ledger, report_ends
        self._interpreter = Interpreter(plan, ledger, self.clock, self._spawn)
        self._body = task or self._interpreter.run
        self.blocking = self._interpreter.blocking
        # For the dispatcher: the rows of attempts that ended, or NO_ROW, only to wake it.
        self.news: SimpleQueue[int] = SimpleQueue()
        self.report_idle = False
        self.results: dict[str, Any] | None = None  # Set once, as the run stops.
        # Changed without a lock: CPython never switches threads within `self.count += 1`.
        self.open_jobs = 0  # Submitted, and neither ended nor dropped.
        self.busy_threads = 0  # Callers included.
        self.held_callers = 0
        self.threads_begun = 0
        self._attempts = len(plan.due_s) * plan.attempts
        self._grew_s = math.nan
        self._samples: list[tuple[float, int, list[tuple[int, int, int]]]] = []
        self._zero_s = perf_counter()
        self.pools = [Pool(each, self) for each in plan.pools]
        self._callers = BoundedExecutor(
            0,
            plan.callers,
            None,
            growth="threads-first",
            thread_factory=lambda target: _Thread(target, self),
        )
        self._memory = Memory()

    def start_clock(self, zero_s: float | None = None) -> None:
        self._zero_s = perf_counter() if zero_s is None else zero_s

    def clock(self) -> float:
        return perf_counter() - self._zero_s

    def pool_of(self, row: int) -> Pool:
        return self.pools[self._plan.pool_of[row]]

    def submit(self, job: Job) -> None:
        ledger, row = self._ledger, job.row
        pool = self.pools[self._plan.pool_of[row]]
        self.open_jobs += 1
        pool.waiting_jobs += 1
        ledger.submitted_s[row] = submitted_s = perf_counter() - self._zero_s
        ledger.outcome[row] = _UNFINISHED
        try:
            pool.executor.execute(job)
        except Rejected:
            self._drop(job, Outcome.ABORTED)
        if (queued := pool.executor.queued) > pool.peak_queue:
            pool.peak_queue = queued
        ledger.held_s[row] = perf_counter() - self._zero_s - submitted_s

    def _spawn(self, row: int, parent: Subtasks | None) -> None:
        self._ledger.due_s[row] = self.clock()
        self.submit(Job(self, row, b"", parent))

    def perform(self, job: Job) -> None:
        if self.results is not None:
            threading.Event().wait()  # Leaves the CPU to the handing back of the records.
        row, on_own_thread = job.row, not job.in_submitter
        pool = self.pools[self._plan.pool_of[row]]
        self.busy_threads += on_own_thread
        pool.busy_threads += on_own_thread
        pool.waiting_jobs -= on_own_thread
        self._ledger.started_s[row] = started_s = perf_counter() - self._zero_s
        self._end(job, _COMPLETED if self._body(row, started_s) else _FAILED)
        # Last, so that the run never looks done or deadlocked before the news is out.
        pool.busy_threads -= on_own_thread
        self.busy_threads -= on_own_thread or row < self._attempts
        self._close_job()

    def _drop(self, job: Job, outcome: Outcome) -> None:
        self._end(job, outcome)
        self.pool_of(job.row).waiting_jobs -= 1
        self._close_job()

    def _end(self, job: Job, outcome: Outcome) -> None:
        self._ledger.ended_s[job.row] = perf_counter() - self._zero_s
        self._ledger.outcome[job.row] = outcome
        job.payload = b""
        if job.parent is not None:
            self.blocking.subtask_ended(job.parent, outcome is _COMPLETED)
        elif job.row < self._attempts:
            self.held_callers -= job.in_submitter
            if self._report_ends or job.in_submitter:
                self.news.put(job.row)

    def _close_job(self) -> None:
        self.open_jobs -= 1
        if self.report_idle and not self.open_jobs:
            self.news.put(NO_ROW)

    def rejected(self, task: Task) -> None:
        self._ledger.rejected[cast(Job, task).row] = True

    def discarded(self, task: Task) -> None:
        self._drop(cast(Job, task), Outcome.DISCARDED)

    def caller_runs(self, task: Task, executor: BoundedExecutor) -> None:
        job = cast(Job, task)
        if executor.is_shutdown:
            self.discarded(job)
            return
        job.in_submitter = True
        self.pool_of(job.row).waiting_jobs -= 1
        if job.row >= self._attempts:
            self.perform(job)
        else:
            # The dispatcher stands for all the free callers, so another thread is the one held.
            self.held_callers += 1
            self.busy_threads += 1
            self._callers.execute(job)

    def new_thread(self, pool: Pool, target: Callable[[], None]) -> threading.Thread | None:
        threads = sum(each.executor.pool_size for each in self.pools)
        if (threads + 1) % _THREADS_PER_READING == 0:
            self.check_memory()
        if threads >= self._plan.thread_cap:
            self.stop(Stop.THREAD_CAP)
        now_s = self.clock()
        if pool.grows_only_when_full and now_s >= self._plan.measured_from_s:
            self._grew_s = min(now_s, self._grew_s)  # With NaN second, the first wins.
        return _Thread(target, self) if self.results is None else None

    def check_memory(self, wanted_bytes: int = 0) -> int:
        """Measures growth, and stops the run if that, with `wanted_bytes` more, is too much."""
        growth_bytes = self._memory.measure()
        if growth_bytes + wanted_bytes > self._plan.ceiling_bytes:
            self.stop(Stop(self._plan.ceiling_stop))
        return growth_bytes

    def sample(self) -> None:
        growth_bytes, gauges = self.check_memory(), [pool.gauges() for pool in self.pools]
        self._samples.append((self.clock(), growth_bytes, gauges))

    def stop(self, why: Stop) -> None:
        """Takes the results as they stand. Any thread may call it; the first call counts."""
        growth_bytes = self._memory.measure()
        with self.blocking.lock:
            if self.results is not None:
                return
            samples, gauges = self._samples.copy(), [pool.gauges() for pool in self.pools]
            arrays = self._ledger.close()
            samples.append((stopped_s := self.clock(), growth_bytes, gauges))
            time_s, memory_bytes, readings = zip(*samples, strict=True)
            threads, active, queued = zip(*chain(*readings), strict=True)
            columns = {
                **{"time_s": time_s, "memory_bytes": memory_bytes},
                **{"threads": threads, "active": active, "queued": queued},
                "peak_threads": [pool.executor.largest_pool_size for pool in self.pools],
                "peak_queue": [pool.peak_queue for pool in self.pools],
            }
            self.results = {
                "stop": why,
                "stopped_s": stopped_s,
                "grew_s": self._grew_s,
                "peak_memory_bytes": self._memory.peak_bytes,
                **{name: array("d", column) for name, column in columns.items()},
                **arrays,
            }
        self._interpreter.halt()
        self.news.put(NO_ROW)
