"""What a Dask worker runs. Orders and runs travel pickled, so Dask never looks inside them."""

import pickle
import platform
import queue
import threading
import time
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from harness.analysis.run import Run
from harness.engines.base import Engine, Watch
from harness.errors import InputError, RunError
from harness.machine import machine_cpus
from harness.runner.crowding import runs_that_fit
from harness.runner.experiment import Experiment, Order
from harness.runner.local import LocalDispatcher
from harness.runner.refusals import refuse_unplayable

_ANSWER_WITHIN_S = 0.5
_LEASE_S = 5.0  # Runs that nobody has asked after for this long have lost their client.


class Host(NamedTuple):
    machine: str
    cpus: int
    facts: dict[str, str]


@dataclass(frozen=True)
class Delivery:
    runs: list[Run]
    last: bool


def prepare(engine: Engine) -> Host:
    try:
        return Host(platform.node(), machine_cpus(), engine.prepare())
    except (InputError, RunError) as error:
        raise type(error)(f"on the worker machine {platform.node()}: {error}") from None


def simulate(experiment: Experiment, orders: bytes) -> bytes:
    runs = [experiment.play(order, Watch()) for order in pickle.loads(orders)]
    return pickle.dumps(Delivery(runs, last=True))


def begin(
    ticket: str, experiment: Experiment, orders: bytes, cores: int, most: int | None
) -> bytes:
    """Starts on real runs, which go on beside the worker's own threads, and `collect`s."""
    wanted: list[Order] = pickle.loads(orders)
    try:
        refuse_unplayable(experiment, dict.fromkeys(order.cell for order in wanted))
    except InputError as error:
        raise InputError(f"on the worker machine {platform.node()}, {error}") from None
    width = min(runs_that_fit(experiment, wanted, cores), most or len(wanted))
    _shares[ticket] = _Share(ticket, experiment, wanted, width)
    return collect(ticket)


def collect(ticket: str) -> bytes:
    """The runs that have ended since the last call. Calling it keeps the rest going."""
    share = _shares.get(ticket)
    return pickle.dumps(share.collect() if share else Delivery([], last=True))


def stop(ticket: str) -> None:
    """Returns when the runs' processes have ended."""
    if share := _shares.pop(ticket, None):
        share.stop()


@dataclass(frozen=True, eq=False)
class _Stoppable(Experiment):
    """Its runs can be ended from outside the thread that waits for them."""

    stopped: threading.Event = field(default_factory=threading.Event)

    def play(self, order: Order, watch: Watch) -> Run:
        return super().play(order, replace(watch, cancelled=self.stopped))


class _Share:
    """One machine's part of a round of real runs, played just as a local round is."""

    def __init__(
        self, ticket: str, experiment: Experiment, orders: list[Order], width: int
    ) -> None:
        self._experiment = _Stoppable(experiment.profile, experiment.engine, experiment.seed)
        self._stopped = self._experiment.stopped
        self._news: queue.SimpleQueue[Run | Exception | None] = queue.SimpleQueue()  # None ends it.
        self._asked_s = time.monotonic()
        self._player = threading.Thread(target=self._play, args=(orders, width), daemon=True)
        self._player.start()
        threading.Thread(target=self._expire, args=(ticket,), daemon=True).start()

    def collect(self) -> Delivery:
        self._asked_s = time.monotonic()
        runs: list[Run] = []
        with suppress(queue.Empty):
            while news := self._news.get(timeout=0 if runs else _ANSWER_WITHIN_S):
                if isinstance(news, Exception):
                    raise news
                runs.append(news)
            return Delivery(runs, last=True)
        return Delivery(runs, last=False)

    def stop(self) -> None:
        self._stopped.set()
        self._player.join()

    def _play(self, orders: list[Order], width: int) -> None:
        try:
            with closing(LocalDispatcher().play(self._experiment, orders, width)) as runs:
                for run in runs:
                    if self._stopped.is_set():  # It was cut short, which says nothing of the pool.
                        break
                    self._news.put(run)
        except Exception as error:
            self._news.put(error)
        self._news.put(None)

    def _expire(self, ticket: str) -> None:
        while not self._stopped.wait(_ANSWER_WITHIN_S):
            if time.monotonic() - self._asked_s > _LEASE_S:
                stop(ticket)


_shares: dict[str, _Share] = {}
