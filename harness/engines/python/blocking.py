"""What a job can block on: a unit of a resource, or its subtasks."""

import math
import threading
from collections import deque
from collections.abc import Sequence


class _Waiter:
    __slots__ = ("endless", "gate")

    def __init__(self, endless: bool) -> None:
        self.endless = endless
        self.gate = threading.Lock()
        self.gate.acquire()


class Subtasks:
    """The jobs that one job has spawned since its last JOIN."""

    __slots__ = ("all_completed", "left", "waiter")

    def __init__(self) -> None:
        self.left = 0
        self.all_completed = True
        self.waiter: _Waiter | None = None


class Blocking:
    """Whoever wakes a job also stops counting it, so that a job about to wake is never `stuck`."""

    def __init__(self, resource_size: Sequence[int]) -> None:
        self.lock = threading.Lock()  # Guards all below, and every Subtasks.
        self._free = list(resource_size)
        self._lines: list[deque[_Waiter]] = [deque() for _ in resource_size]
        self.stuck = 0  # Jobs that wait with no time-out.

    def acquire(self, resource: int, timeout_s: float) -> bool:
        with self.lock:
            if self._free[resource]:
                self._free[resource] -= 1
                return True
            waiter = _Waiter(timeout_s == math.inf)
            self._lines[resource].append(waiter)
            self.stuck += waiter.endless
        if waiter.gate.acquire(timeout=-1 if timeout_s > threading.TIMEOUT_MAX else timeout_s):
            return True
        with self.lock:
            if waiter.gate.acquire(blocking=False):  # A unit came just as the time ran out.
                return True
            self._leave_line(resource, waiter)
        return False

    def release(self, resource: int) -> None:
        with self.lock:
            if line := self._lines[resource]:
                waiter = line[0]
                self._leave_line(resource, waiter)
                waiter.gate.release()
            else:
                self._free[resource] += 1

    def _leave_line(self, resource: int, waiter: _Waiter) -> None:
        self._lines[resource].remove(waiter)
        self.stuck -= waiter.endless

    def subtask_spawned(self, subtasks: Subtasks) -> None:
        with self.lock:
            subtasks.left += 1

    def subtask_ended(self, subtasks: Subtasks, completed: bool) -> None:
        with self.lock:
            subtasks.left -= 1
            subtasks.all_completed &= completed
            if not subtasks.left and subtasks.waiter:
                self.stuck -= 1
                subtasks.waiter.gate.release()

    def join(self, subtasks: Subtasks) -> bool:
        with self.lock:
            if not subtasks.left:
                return subtasks.all_completed
            waiter = subtasks.waiter = _Waiter(endless=True)
            self.stuck += 1
        waiter.gate.acquire()
        return subtasks.all_completed
