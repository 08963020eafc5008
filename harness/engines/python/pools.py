"""One of a run's pools, with the counts that tell whether it is at rest."""

import threading
from collections.abc import Callable
from typing import Protocol

from harness.engines.python.plan import PoolPlan
from harness.pool import BoundedExecutor, Task


class Owner(Protocol):
    def new_thread(self, pool: "Pool", target: Callable[[], None]) -> threading.Thread | None: ...
    def rejected(self, task: Task) -> None: ...
    def discarded(self, task: Task) -> None: ...
    def caller_runs(self, task: Task, executor: BoundedExecutor) -> None: ...


class Pool:
    """Counts change without a lock: CPython never switches threads within `self.count += 1`."""

    def __init__(self, plan: PoolPlan, owner: Owner) -> None:
        self.plan = plan
        self.waiting_jobs = 0  # Submitted, and neither started, dropped nor given to a caller.
        self.busy_threads = 0
        self.peak_queue = 0
        self.executor = BoundedExecutor(
            plan.core,
            None if plan.max < 0 else plan.max,
            None if plan.queue < 0 else plan.queue,
            owner.caller_runs if plan.policy == "caller-runs" else plan.policy,
            plan.keep_alive_s,
            plan.core_timeout,
            growth=plan.growth,
            thread_factory=lambda target: owner.new_thread(self, target),
            on_reject=owner.rejected,
            on_discard=owner.discarded,
        )

    @property
    def at_rest(self) -> bool:
        """Whether no thread is about to take a job."""
        return not self.waiting_jobs or self.busy_threads == self.executor.pool_size

    @property
    def grows_only_when_full(self) -> bool:
        """Whether it would take a full queue to start another thread."""
        return self.plan.grows_when_full and self.executor.pool_size >= max(self.plan.core, 1)

    def gauges(self) -> tuple[int, int, int]:
        """Its threads, the active ones, and the queued jobs."""
        threads, queued = self.executor.pool_size, self.executor.queued
        self.peak_queue = max(self.peak_queue, queued)
        return threads, min(self.executor.active_count, threads), queued
