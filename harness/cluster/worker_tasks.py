"""What a Dask worker runs. Orders and runs travel pickled, so Dask never looks inside them."""

import asyncio
import importlib
import pickle
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import filelock

from harness.engines.base import Engine, Watch
from harness.errors import InputError, RunError
from harness.machine import machine_cpus
from harness.runner.experiment import Experiment
from harness.runner.local import LocalDispatcher
from harness.runner.refusals import refuse_unplayable

_playing: set[str] = set()  # The keys of the tasks whose real runs are going on.


class Host(NamedTuple):
    name: str
    cpus: int
    facts: dict[str, str]


async def describe(engine: Engine) -> Host:
    with _naming_this_machine():
        facts = await asyncio.to_thread(LocalDispatcher().prepare, engine)
        return Host(platform.node(), machine_cpus(), facts)


def play(shared: bytes, batch: bytes) -> bytes:
    experiment, orders = _unpickled(shared), pickle.loads(batch)
    if not experiment.engine.real:
        return pickle.dumps([experiment.play(order, Watch()) for order in orders])
    with _naming_this_machine(), _whole_machine() as cancelled:
        LocalDispatcher().prepare(experiment.engine)  # The worker may have joined late.
        refuse_unplayable(experiment, dict.fromkeys(order.cell for order in orders))
        return pickle.dumps(list(LocalDispatcher(cancelled).play(experiment, orders, None)))


async def wait_until_ended(keys: set[str]) -> None:
    while keys & _playing:
        await asyncio.sleep(0.02)


@lru_cache(maxsize=4)
def _unpickled(shared: bytes) -> Experiment:
    """One copy for each worker, which so keeps its scripts from one batch to the next."""
    experiment: Experiment = pickle.loads(shared)
    return experiment


@contextmanager
def _naming_this_machine() -> Iterator[None]:
    try:
        yield
    except (InputError, RunError) as error:
        raise type(error)(f"on the worker machine {platform.node()}: {error}") from None


@contextmanager
def _whole_machine() -> Iterator[threading.Event]:
    """One batch at a time, so that one runner sees all the runs that crowd a machine.

    Dask cannot interrupt a task. The event is set when it has dropped this one, as it does when
    the client cancels it or dies.
    """
    dask = importlib.import_module("distributed")
    worker = dask.get_worker()
    key, over = worker.get_current_task(), threading.Event()

    def dropped() -> bool:
        state = getattr(worker.state.tasks.get(key), "state", "cancelled")
        return state == "cancelled" or worker.status.name in ("closing", "closed")

    def watch() -> None:
        while not dropped() and not over.wait(0.1):
            pass
        over.set()

    with filelock.FileLock(Path(worker.local_directory).with_name(f"poolproof-{platform.node()}")):
        _playing.add(key)
        threading.Thread(target=watch, daemon=True).start()
        try:
            yield over
        finally:
            over.set()
            _playing.discard(key)
    if dropped():  # Its runs were cut short, which says nothing of their pools.
        raise dask.Reschedule
