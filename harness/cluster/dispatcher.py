"""Cuts a round of runs into batches. Dask places them, and repeats those of a lost worker."""

import math
import pickle
import pkgutil
import queue
import time
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from harness.analysis.run import Run
from harness.cluster import worker_tasks
from harness.engines.base import Engine
from harness.errors import InputError, RunError
from harness.runner.experiment import Experiment, Order
from harness.runner.local import narrowed
from harness.runner.side_by_side import duration_s, runs_that_fit
from harness.spec.units import format_count
from harness.version import __version__

PATIENCE_S = 5.0  # For the scheduler to accept a connection, or for a first worker to join.
_ANSWER_WITHIN_S = 30.0
_REJOIN_WITHIN_S = 20.0  # Long enough for Dask to restart a worker.
# Of a simulated batch: long beside the cost of a Dask task, and short enough to show progress.
_SHORTEST_S, _LONGEST_S = 0.05, 1.0
# Asked for through the standard library, which is there whatever else is installed.
VERSION_QUERY = (pkgutil.resolve_name, "harness.version:__version__")


def require_same_version(who: str, answer: object) -> None:
    if answer != __version__:
        found = "no poolproof" if isinstance(answer, Exception) else f"poolproof {answer}"
        raise InputError(
            f"--scheduler: {who} has {found}, and this is poolproof {__version__}. "
            "Install the same version there, and restart it."
        )


@dataclass
class _Machine:
    host: worker_tasks.Host
    workers: list[str]
    cores: int  # As many as its workers have threads, if it has that many.


@dataclass
class _Lane:
    """It has one batch out at a time."""

    size: int
    workers: list[str] | None = None  # Those that Dask should prefer.


class ClusterDispatcher:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._hosts: dict[Engine, dict[str, worker_tasks.Host]] = {}

    def prepare(self, engine: Engine) -> dict[str, str]:
        machines = self._machines(engine)
        facts: dict[str, set[str]] = {}
        for key, fact in (pair for each in machines for pair in each.host.facts.items()):
            facts.setdefault(key, set()).add(fact)
        if engine.real:  # The manifest's `machine` is this one, which plays nothing.
            facts["workers"] = {
                f"{each.host.name} ({format_count(each.cores, 'core')})" for each in machines
            }
        return {key: ", ".join(sorted(each)) for key, each in facts.items()}

    def estimate_s(
        self, experiment: Experiment, orders: Sequence[Order], most: int | None
    ) -> float:
        lanes = self._wide_lanes(experiment, orders, most)
        return duration_s(experiment, orders, sum(lane.size for lane in lanes))

    def play(
        self, experiment: Experiment, orders: Sequence[Order], most: int | None
    ) -> Generator[Run, None, None]:
        waiting, real = deque(orders), experiment.engine.real
        idle = self._lanes(experiment, orders, most)
        shared = self._client.submit(bytes, pickle.dumps(experiment), pure=False)
        out: dict[Any, _Lane] = {}
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        try:
            while waiting or out:
                while waiting and idle:
                    lane = idle.pop()
                    batch = [waiting.popleft() for _ in range(min(lane.size, len(waiting)))]
                    future = self._submit(shared, batch, lane)
                    out[future] = lane
                    future.add_done_callback(ended.put)
                try:
                    future = ended.get(timeout=1)
                except queue.Empty:
                    self._threads()
                    continue
                runs: list[Run] = pickle.loads(future.result())
                idle.append(lane := out.pop(future))
                if real and any(run.noise.distorting for run in runs):
                    lane.size = narrowed(len(runs))
                yield from runs
        finally:
            with suppress(OSError):  # If the scheduler is gone, so are the runs.
                self._cancel(list(out), wait=real)

    def _submit(self, shared: object, batch: list[Order], lane: _Lane) -> Any:
        placement = {"workers": lane.workers, "allow_other_workers": bool(lane.workers)}
        return self._client.submit(
            worker_tasks.play, shared, pickle.dumps(batch), pure=False, **placement
        )

    def _cancel(self, futures: list[Any], *, wait: bool) -> None:
        if futures and self._client.status == "running":
            self._client.cancel(futures)
            if wait:
                keys = {future.key for future in futures}
                self._run(worker_tasks.wait_until_ended, keys, callback_timeout=PATIENCE_S)

    def _lanes(
        self, experiment: Experiment, orders: Sequence[Order], most: int | None
    ) -> list[_Lane]:
        lanes = self._wide_lanes(experiment, orders, most)
        width = sum(lane.size for lane in lanes)
        if experiment.engine.real:  # A few orders are spread over all the machines.
            share = min(1, len(orders) / width)
            return [_Lane(math.ceil(lane.size * share), lane.workers) for lane in lanes]
        total_s = duration_s(experiment, orders, 1)
        batch_s = min(max(total_s / (8 * width), _SHORTEST_S), _LONGEST_S)
        size = math.ceil(len(orders) * batch_s / total_s)
        if most:
            return [_Lane(size, lane.workers) for lane in lanes for _ in range(lane.size)]
        return [_Lane(size) for _ in range(4 * width)]  # Some in reserve keep the threads busy.

    def _wide_lanes(
        self, experiment: Experiment, orders: Sequence[Order], most: int | None
    ) -> list[_Lane]:
        """One for each machine, as wide as the runs that it can play at once."""
        return [
            _Lane(min(runs_that_fit(experiment, orders, m.cores), most or len(orders)), m.workers)
            for m in self._machines(experiment.engine)
        ]

    def _machines(self, engine: Engine) -> list[_Machine]:
        """Readies the workers that are new to this engine."""
        threads, hosts = self._threads(), self._hosts.setdefault(engine, {})
        if new := [worker for worker in threads if worker not in hosts]:
            for worker, answer in self._run(*VERSION_QUERY, workers=new).items():
                require_same_version(f"the worker {worker}", answer)
            for worker, host in self._run(worker_tasks.describe, engine, workers=new).items():
                if isinstance(host, Exception):
                    raise host
                hosts[worker] = host
        machines: dict[str, _Machine] = {}
        for worker in sorted(threads.keys() & hosts.keys()):
            host = hosts[worker]
            machine = machines.setdefault(host.name, _Machine(host, [], 0))
            machine.workers.append(worker)
            machine.cores = min(machine.cores + threads[worker], host.cpus)
        if not machines:
            raise ConnectionError("no worker answers")
        return list(machines.values())

    def _run(self, *call: object, **options: object) -> dict[str, Any]:
        """The answer of each worker that is still there."""
        answers = self._client.run(*call, on_error="return", **options)
        return {who: each for who, each in answers.items() if not isinstance(each, OSError)}

    def _threads(self) -> dict[str, int]:
        """Of each worker. If there is none, it waits for one."""
        deadline_s = time.monotonic() + (_REJOIN_WITHIN_S if self._hosts else PATIENCE_S)
        while not (threads := self._client.nthreads(callback_timeout=_ANSWER_WITHIN_S)):
            if time.monotonic() > deadline_s:
                fix = f"Start one with: dask worker {self._client.scheduler.address}"
                if self._hosts:
                    raise RunError(
                        f"every Dask worker has left. Finished runs are kept for --resume. {fix}"
                    )
                raise InputError(f"--scheduler: the cluster has no workers. {fix}")
            time.sleep(0.2)
        return dict(threads)
