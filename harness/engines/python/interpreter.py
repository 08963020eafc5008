"""Runs a job's operations on the calling thread. It knows nothing of pools."""

from collections.abc import Callable
from time import sleep
from typing import Any, Protocol

from harness.engines.python.blocking import Blocking, Subtasks
from harness.engines.python.plan import Programs

WAIT, CPU, ACQUIRE, RELEASE, SPAWN, JOIN, FAIL, DETACH = range(8)  # `Op`, which needs NumPy.


class Book(Protocol):
    op_ended_s: Any  # See `records.Inside`.


class Interpreter:
    """`clock` gives seconds since the run began. `spawn(row, subtasks)` submits a subtask, and
    sees to it that `blocking.subtask_ended` is called when that ends or is dropped."""

    def __init__(
        self,
        programs: Programs,
        book: Book,
        clock: Callable[[], float],
        spawn: Callable[[int, Subtasks | None], None],
    ) -> None:
        self._programs, self._book, self._clock, self._spawn = programs, book, clock, spawn
        self.blocking = Blocking(programs.resource_size)
        self._burner = None
        if CPU in bytes(programs.op_code):
            from harness.engines.python.cpu import Burner  # Loading OpenSSL slows the start-up.

            self._burner = Burner()

    def run(self, row: int, started_s: float) -> bool:
        """Whether the job completed."""
        programs, blocking = self._programs, self.blocking
        completed, now_s = True, started_s
        held: list[int] = []
        subtasks = None
        for op in range(programs.first_op[row], programs.first_op[row + 1]):
            code, arg, seconds = programs.op_code[op], programs.op_arg[op], programs.op_s[op]
            if code == WAIT:
                self._wait(now_s, seconds)
            elif code == CPU and self._burner:
                self._burner.burn(seconds)
            elif code == ACQUIRE:
                if completed := blocking.acquire(arg, seconds):
                    held.append(arg)
            elif code == RELEASE:
                held.remove(arg)
                blocking.release(arg)
            elif code == SPAWN:
                subtasks = subtasks or Subtasks()
                blocking.subtask_spawned(subtasks)
                self._spawn(arg, subtasks)
            elif code == JOIN:
                completed, subtasks = subtasks is None or blocking.join(subtasks), None
            elif code == FAIL:
                completed = not arg
            elif code == DETACH:
                self._spawn(arg, None)
            now_s = self._clock()
            self._book.op_ended_s[op] = now_s - started_s
            if not completed:
                break
        for resource in held:
            blocking.release(resource)
        return completed

    def _wait(self, now_s: float, seconds: float) -> None:
        end_s = now_s + seconds
        if self._programs.outage_from_s <= end_s < self._programs.outage_to_s:
            end_s = self._programs.outage_to_s
        if end_s > now_s:
            sleep(end_s - now_s)

    def halt(self) -> None:
        """Cuts all CPU steps short from now on."""
        if self._burner:
            self._burner.halted = True
