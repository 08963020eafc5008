"""The pool's public face: submission, rejection, shutdown and monitoring."""

import os
import sys
import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Literal, ParamSpec, TypeVar, get_args

from .future import FutureTask
from .limits import UNBOUNDED, Limits, require_count
from .queues import Task
from .threads import PoolThread, ThreadFactory
from .workers import Growth, Workers

Policy = Literal["abort", "caller-runs", "discard", "discard-oldest"]
RejectionHandler = Callable[[Task, "BoundedExecutor"], object]
P = ParamSpec("P")
T = TypeVar("T")
NEEDS_GIL = "the pool counts without locks, so it needs the GIL. Set PYTHON_GIL=1."


def has_gil() -> bool:
    """A free-threaded Python may not."""
    enabled: bool = getattr(sys, "_is_gil_enabled", lambda: True)()
    return enabled


class Rejected(RuntimeError):
    """The abort policy refused a task, because the pool is full or shut down."""


class BoundedExecutor(Executor):
    """A pool that starts threads up to core, then queues, then grows to max, then rejects.

    `queue_capacity` 0 is a direct hand-off. None, there or for `max_size`, is unbounded.
    A thread above core leaves after `keep_alive` idle seconds, and with `core_timeout` any does.
    `thread_factory` takes a worker's target and returns an unstarted `Thread`. If it returns None,
    or `start()` raises RuntimeError, the task goes on as if no thread were allowed.
    `on_reject` hears of each firing of the policy before it acts, and `on_discard` of each task
    that a policy drops silently. They and the factory run outside the pool's lock, and the first
    two on the submitter's thread. A bad setting raises ValueError.

    `map` submits everything at once, so a bounded queue wants caller-runs. The properties take
    constant time and no lock, so together they are not one snapshot.
    """

    def __init__(
        self,
        core_size: int,
        max_size: int | None,
        queue_capacity: int | None,
        policy: Policy | RejectionHandler = "abort",
        keep_alive: float = 60.0,
        core_timeout: bool = False,
        *,
        growth: Growth = "queue-first",
        thread_factory: ThreadFactory | None = None,
        on_reject: Callable[[Task], object] | None = None,
        on_discard: Callable[[Task], object] | None = None,
    ) -> None:
        if not has_gil():
            raise RuntimeError(NEEDS_GIL)
        max_size = UNBOUNDED if max_size is None else max_size
        limits = Limits(core_size, max_size, keep_alive, core_timeout)
        capacity = UNBOUNDED if queue_capacity is None else queue_capacity
        require_count("queue_capacity", capacity, at_least=0)
        _require_choice("growth", growth, get_args(Growth))
        if not callable(policy):
            _require_choice("policy", policy, get_args(Policy))
        if policy == "discard-oldest" and capacity == 0:
            raise ValueError(
                "discard-oldest has nothing to drop from a hand-off queue (the JDK overflows its "
                "stack). Use a queue_capacity of 1 or more, or another policy."
            )
        self._policy = policy
        self._on_reject = on_reject
        self._on_discard = on_discard
        self._workers = Workers(limits, capacity, growth, thread_factory or PoolThread, hooks=self)
        # Python cannot interrupt a thread, so shutdown_now() sets this for tasks to watch.
        self.interrupted = threading.Event()
        _pools.add(self)

    def execute(self, task: Task) -> None:
        """Run `task()` some time, with no future.

        If it raises, `threading.excepthook` gets the error and its thread is replaced.
        """
        if not callable(task):
            raise TypeError(f"A task must be callable, not {type(task).__name__}.")
        while not self._workers.admit(task):
            if self._apply_policy(task):
                return

    def submit(self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> FutureTask[T]:
        """The future is also the queued task. An error shows only there."""
        future = FutureTask(fn, args, kwargs)
        self.execute(future)
        return future

    def _apply_policy(self, task: Task) -> bool:
        """Deal with a task that was not admitted. False means that it should try again."""
        if self._on_reject is not None:
            self._on_reject(task)
        policy = self._policy
        if callable(policy):
            policy(task, self)
        elif policy == "abort":
            raise Rejected(f"Task rejected by {self!r}")
        elif policy == "discard" or self.is_shutdown:
            self._discard(task)
        elif policy == "caller-runs":
            task()
        else:
            if (oldest := self._workers.queue.take_oldest()) is not None:
                self._workers.withdrawn(1)
                self._discard(oldest)
            return False
        return True

    def _discard(self, task: Task) -> None:
        _cancel(task)
        if self._on_discard is not None:
            self._on_discard(task)

    def prestart(self, count: int | None = None) -> int:
        """Start idle threads up to core, or at most `count` of them. Returns how many started."""
        started = 0
        while started != count and self._workers.add(None, up_to=self.core_size):
            started += 1
        return started

    def resize(
        self,
        core_size: int | None = None,
        max_size: int | None = None,
        *,
        keep_alive: float | None = None,
        core_timeout: bool | None = None,
    ) -> None:
        """Change the given settings together, or raise ValueError and change none.

        A higher core starts threads for tasks already queued; a higher max does nothing until the
        queue is full. Threads over a lower max leave once idle. Those over a lower core leave
        after a whole keep-alive, and each call restarts their clocks.
        """
        self._workers.resize(core_size, max_size, keep_alive, core_timeout)

    def remove(self, task: Task) -> bool:
        """Take a task out of the queue, if it is there. For `submit`, the task is the future."""
        removed = self._workers.queue.remove(task)
        self._workers.withdrawn(int(removed))
        return removed

    def purge(self) -> int:
        """Free the queue slots of cancelled futures. Returns how many there were."""
        return len(self._withdraw(lambda task: isinstance(task, FutureTask) and task.cancelled()))

    def _withdraw(self, matches: Callable[[Task], bool]) -> list[Task]:
        tasks = self._workers.queue.take_matching(matches)
        self._workers.withdrawn(len(tasks))
        return tasks

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Refuse new tasks. Queued ones still run, unless `cancel_futures` drops them."""
        self._workers.close()
        if cancel_futures:
            for task in self._withdraw(lambda _: True):
                _cancel(task)
        if wait:
            self.await_termination()

    def shutdown_now(self) -> list[Task]:
        """Refuse new tasks, set `interrupted` and return the queued tasks, in order.

        Their futures stay pending: call or cancel them.
        """
        self._workers.close()
        tasks = self._withdraw(lambda _: True)
        self.interrupted.set()
        return tasks

    def await_termination(self, timeout: float | None = None) -> bool:
        """Wait until shut down with no task or thread left. False if `timeout` seconds pass."""
        return self._workers.terminated.wait(timeout)

    def before_execute(self, task: Task) -> None:
        """Hook, run on the worker. If it raises, the task never runs and the thread is replaced."""

    def after_execute(self, task: Task, error: BaseException | None) -> None:
        """Hook, run on the worker. A future keeps its error to itself, so `error` is None."""

    def terminated(self) -> None:
        """Hook, run once, just before `is_terminated` turns true."""

    @property
    def core_size(self) -> int:
        return self._workers.limits.core_size

    @property
    def max_size(self) -> int:
        return self._workers.limits.max_size

    @property
    def pool_size(self) -> int:
        return len(self._workers.live)

    @property
    def largest_pool_size(self) -> int:
        return self._workers.largest

    @property
    def active_count(self) -> int:
        return self._workers.active

    @property
    def queued(self) -> int:
        return len(self._workers.queue.tasks)

    @property
    def completed_count(self) -> int:
        """Tasks that ended on a pool thread, those that raised included."""
        return self._workers.completed

    @property
    def is_shutdown(self) -> bool:
        return self._workers.queue.closed

    @property
    def is_terminated(self) -> bool:
        return self._workers.terminated.is_set()

    def __repr__(self) -> str:
        state = "shut down" if self.is_shutdown else "running"
        return (
            f"<{type(self).__name__} {state}: {self.pool_size} threads, "
            f"{self.active_count} active, {self.queued} queued>"
        )


def _require_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}. Use one of: {', '.join(choices)}.")


def _cancel(task: Task) -> None:
    if isinstance(task, FutureTask):
        task.cancel()


def _finish_pools() -> None:
    """Let accepted work end at exit. A factory's threads are awaited unless they are daemons."""
    pools = list(_pools)
    for pool in pools:
        pool._workers.close()
    for pool in pools:
        # Tasks for which no thread could be started must not hold the exit for ever.
        while pool._workers.factory is PoolThread and not pool.await_termination(0.1):
            if not pool.pool_size:
                break


_pools: weakref.WeakSet[BoundedExecutor] = weakref.WeakSet()
# As concurrent.futures does: atexit runs only after idle non-daemon threads have been joined.
threading._register_atexit(_finish_pools)  # type: ignore[attr-defined]
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pools.clear)  # A child has none of their threads.
