"""The driver process: it reads one run, plays it and writes the records. See `engines.driver`."""

import contextlib
import gc
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, NoReturn

from harness.engines.python.dispatcher import Dispatcher
from harness.engines.python.plan import Plan
from harness.engines.wire import Message, read_message, write_message
from harness.pool.threads import PoolThread

if TYPE_CHECKING:
    from harness.engines.python.own_task import OwnTask

_STACK_BYTES = 512 * 2**10


def main() -> None:
    run_driver(_serve)


def run_driver(serve: Callable[[], None]) -> None:
    threading.excepthook = lambda failure: _crash(failure.exc_value)
    threading.stack_size(_STACK_BYTES)
    sharpen_timers()
    # Every ending is os._exit, since the pool's threads may be blocked for ever.
    try:
        serve()
    except (EOFError, BrokenPipeError):
        pass
    except BaseException as error:
        _crash(error)
    os._exit(0)


def _serve() -> None:
    orders, answers = _private_pipes()
    message = read_message(orders)
    begin = threading.Event()
    listener = threading.Thread(target=_follow_parent, args=[orders, begin], daemon=True)
    listener.start()
    task = None
    if "task" not in message:
        gc.disable()  # Jobs make no cycles, and collecting over a long queue would stall arrivals.
    elif (task := _own_task(message, answers)) is None:
        return listener.join()
    write_message(answers, ())
    begin.wait()
    dispatcher = Dispatcher(Plan.from_message(message), task=task.run if task else None)
    write_message(answers, ())
    results = dispatcher.play()
    write_message(answers, ())
    write_message(answers, (results | (task.results() if task else {})).items())
    return listener.join()  # The parent reads this process's CPU time first.


def _private_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Takes the pipes to the parent out of reach of a task that reads or prints."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return pipes


def _own_task(message: Message, answers: IO[bytes]) -> "OwnTask | None":
    """None if there is nothing to play, in which case it has answered."""
    from harness.engines.python.own_task import OwnTask, UnusableError  # Others start sooner.

    threading.stack_size(0)
    threading.excepthook = lambda failure: (
        _crash(failure.exc_value) if isinstance(failure.thread, PoolThread) else None
    )
    frames = []
    try:
        task = OwnTask(message)
        if "first_op" in message:
            task.warm_up(len(message["first_op"]) - 1)
            return task
    except UnusableError as error:
        frames.append(("error", str(error)))
    write_message(answers, frames)
    return None


def sharpen_timers() -> None:
    """Asks the system not to round sleeps up, for this thread and those that it starts."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.winmm.timeBeginPeriod(1)
    else:
        with contextlib.suppress(OSError):
            Path("/proc/self/timerslack_ns").write_text("1000", encoding="ascii")


def _follow_parent(orders: IO[bytes], begin: threading.Event) -> NoReturn:
    """All that it has left to say is "begin". The process ends when it closes the pipe."""
    while os.read(orders.fileno(), 4096):
        begin.set()
    if sys.platform != "win32" and os.getsid(0) == os.getpid():
        os.killpg(0, signal.SIGKILL)  # With any process that a task started.
    os._exit(0)


def _crash(error: BaseException | None) -> None:
    traceback.print_exception(error)
    sys.stderr.flush()
    os._exit(1)
