"""Plays runs side by side on this machine."""

import itertools
import queue
import threading
import time
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace

from harness.analysis.run import Run
from harness.engines.base import Engine, Watch
from harness.engines.machine_code import load_declared
from harness.machine import machine_cpus
from harness.runner.experiment import Experiment, Order
from harness.runner.side_by_side import (
    clock_starts_s,
    duration_s,
    longest_backlog,
    runs_that_fit,
    starts_at_once,
)

_LONGEST_HOLD_S = 10.0  # Well within the time after which a driver counts as hung.


@dataclass(frozen=True)
class LocalDispatcher:
    cancelled: threading.Event | None = None  # Lets another thread end one round.

    def prepare(self, engine: Engine) -> dict[str, str]:
        load_declared()
        return engine.prepare()

    def estimate_s(
        self, experiment: Experiment, orders: Sequence[Order], most: int | None
    ) -> float:
        return duration_s(experiment, orders, _width(experiment, orders, most))

    def play(
        self, experiment: Experiment, orders: Sequence[Order], most: int | None
    ) -> Generator[Run, None, None]:
        width = _width(experiment, orders, most)
        if experiment.engine.real:  # Of those that start together, the longest go first.
            orders = [*sorted(orders[:width], key=longest_backlog, reverse=True), *orders[width:]]
        with ThreadPoolExecutor(width, "poolproof-run") as threads:
            crowd = _Crowd(experiment, threads, width, self.cancelled or threading.Event())
            try:
                yield from crowd.play(deque(orders))
            finally:
                crowd.cancelled.set()
                crowd.gate.open()
                threads.shutdown(cancel_futures=True)


def narrowed(width: int) -> int:
    """How many runs to play at once, after this many have lagged."""
    return max(1, width * 2 // 3)


def _width(experiment: Experiment, orders: Sequence[Order], most: int | None) -> int:
    cores = machine_cpus() if experiment.engine.real else most or machine_cpus()
    return min(runs_that_fit(experiment, orders, cores), most or len(orders))


@dataclass(eq=False)
class _Playing:
    width: int  # The limit under which it started.
    neighbours: int = 0
    starting: bool = True


class _Gate:
    """Holds the first runs back until all have started up, which is then sooner and disturbs none.

    They leave one by one, so that their bursts and their new threads do not meet.
    """

    def __init__(self, width: int) -> None:
        self._width = width
        self._is_open = threading.Event()
        self._until_s = time.monotonic() + _LONGEST_HOLD_S
        self._places = itertools.count()

    def open(self) -> None:
        self._is_open.set()

    def pass_through(self, cancelled: threading.Event) -> None:
        if not self._is_open.is_set():
            place = next(self._places)
            self._is_open.wait(self._until_s - time.monotonic())
            self.open()
            cancelled.wait(clock_starts_s(place, self._width))


class _Crowd:
    """Starts runs while there is room, and makes less room when they turn out to lag."""

    def __init__(
        self,
        experiment: Experiment,
        threads: ThreadPoolExecutor,
        width: int,
        cancelled: threading.Event,
    ) -> None:
        self.cancelled, self.gate = cancelled, _Gate(width)
        self._experiment, self._threads, self._width = experiment, threads, width
        self._real, self._most_starting = experiment.engine.real, starts_at_once(width)
        self._playing: set[_Playing] = set()
        # A run reports with its future when it has ended; a real one also, with none, at its start.
        self._news: queue.SimpleQueue[tuple[_Playing, Future[Run] | None]] = queue.SimpleQueue()

    def play(self, waiting: deque[Order]) -> Generator[Run, None, None]:
        while waiting or self._playing:
            while waiting and self._has_room():
                self._start(waiting.popleft())
            if not any(each.starting for each in self._playing):
                self.gate.open()
            try:
                playing, future = self._news.get(timeout=0.5)  # Windows needs this for Ctrl-C.
            except queue.Empty:
                continue
            playing.starting = False
            if future is not None:
                yield self._finish(playing, future.result())

    def _has_room(self) -> bool:
        if not self._real:
            return len(self._playing) < 4 * self._width  # A few in reserve keep the threads busy.
        starting = sum(playing.starting for playing in self._playing)
        return len(self._playing) < self._width and starting < self._most_starting

    def _start(self, order: Order) -> None:
        playing = _Playing(self._width)
        self._playing.add(playing)
        for each in self._playing:
            each.neighbours = max(each.neighbours, len(self._playing) - 1)

        def report() -> None:
            self._news.put((playing, None))

        def await_turn() -> None:
            report()
            self.gate.pass_through(self.cancelled)

        watch = Watch(self.cancelled, report, await_turn) if self._real else Watch(self.cancelled)
        future = self._threads.submit(self._experiment.play, order, watch)
        future.add_done_callback(lambda done: self._news.put((playing, done)))

    def _finish(self, playing: _Playing, run: Run) -> Run:
        self._playing.remove(playing)
        if not self._real:
            return run
        # A run that started under a wider limit says nothing about the present one.
        if run.noise.distorting and playing.width == self._width:
            self._width = narrowed(min(self._width, playing.neighbours + 1))
        return replace(run, neighbours=playing.neighbours)
