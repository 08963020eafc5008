"""Deals one round of orders out to a cluster's workers, and again if a worker is lost."""

import math
import pickle
import uuid
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass

from harness.analysis.run import Cell, Run
from harness.errors import RunError
from harness.runner import remote
from harness.runner.crowding import duration_s, runs_that_fit
from harness.runner.experiment import Experiment, Order
from harness.runner.roster import LOOK_EVERY_S, PATIENCE_S, Machine, Roster, Worker

_MOST_LOSSES = 3  # Of one order. More suggest that the order itself ends its workers.
# Long beside the cost of a Dask task, and short enough to show progress.
_SHORTEST_CHUNK_S, _LONGEST_CHUNK_S = 0.05, 1.0
_Key = tuple[Cell, int]


@dataclass(eq=False)
class _Job:
    worker: Worker
    owed: dict[_Key, Order]
    delivery: Future[bytes]
    ticket: str = ""  # Names it on the worker, if it delivers more than once.


class Round(ABC):
    def __init__(
        self, roster: Roster, experiment: Experiment, orders: Sequence[Order], most: int | None
    ) -> None:
        self._roster, self._experiment, self._most = roster, experiment, most
        self._waiting = deque(orders)
        self._jobs: list[_Job] = []
        self._copies: dict[Worker, object] = {}
        self._losses: Counter[_Key] = Counter()

    @abstractmethod
    def width(self, machine: Machine) -> int:
        """How many runs it plays at once."""

    @abstractmethod
    def _deal(self, machines: Sequence[Machine]) -> None:
        """Gives waiting orders to the workers that have room."""

    def play(self) -> Generator[Run, None, None]:
        try:
            while self._waiting or self._jobs:
                machines = self._roster.machines() if self._jobs else self._roster.all_machines()
                if self._waiting:
                    self._deal(machines)
                wait([job.delivery for job in self._jobs], LOOK_EVERY_S, FIRST_COMPLETED)
                for job in list(self._jobs):
                    if job.worker not in self._roster:
                        self._retire(job)
                    elif job.delivery.done():
                        yield from self._receive(job)
        finally:
            self._stop()

    def _take(self, count: int) -> tuple[dict[_Key, Order], bytes]:
        orders = [self._waiting.popleft() for _ in range(count)]
        return {(order.cell, order.repeat): order for order in orders}, pickle.dumps(orders)

    def _copy_on(self, worker: Worker) -> object:
        """Each worker gets the experiment once, and so keeps its schedule between tasks."""
        if worker not in self._copies:
            self._copies[worker] = worker.keep(pickle.loads, pickle.dumps(self._experiment))
        return self._copies[worker]

    def _receive(self, job: _Job) -> Iterator[Run]:
        delivery: remote.Delivery = pickle.loads(job.delivery.result())
        runs = [run for run in delivery.runs if job.owed.pop((run.cell, run.repeat), None)]
        if delivery.last:
            self._retire(job)
        else:
            job.delivery = job.worker.call(remote.collect, job.ticket)
        yield from runs

    def _retire(self, job: _Job) -> None:
        """Whatever it still owes is played elsewhere."""
        self._jobs.remove(job)
        self._waiting.extendleft(reversed(job.owed.values()))
        self._losses.update(job.owed.keys())
        if any(self._losses[key] > _MOST_LOSSES for key in job.owed):
            raise RunError(
                f"the same runs were lost with a worker {_MOST_LOSSES + 1} times, last on "
                f"{job.worker.address}. See its log: it may be short of memory. Finished runs "
                "are kept for --resume."
            )

    def _stop(self) -> None:
        playing = [job for job in self._jobs if job.ticket and job.worker in self._roster]
        wait([job.worker.call(remote.stop, job.ticket) for job in playing], PATIENCE_S)


class SimulatedRound(Round):
    """Workers' threads take chunks of orders, which get smaller towards the end."""

    def __init__(
        self, roster: Roster, experiment: Experiment, orders: Sequence[Order], most: int | None
    ) -> None:
        super().__init__(roster, experiment, orders, most)
        self._order_s = duration_s(experiment, orders[:1], 1)

    def width(self, machine: Machine) -> int:
        return min(machine.cores, self._most or machine.cores)

    def _deal(self, machines: Sequence[Machine]) -> None:
        places = Counter(worker for machine in machines for worker in self._places(machine))
        free = places - Counter(job.worker for job in self._jobs)
        # Turn by turn, so that a few orders do not all go to one worker.
        turns = range(max(free.values(), default=0))
        for worker in (each for turn in turns for each in free if free[each] > turn):
            share_s = len(self._waiting) * self._order_s / places.total()
            chunk_s = min(max(share_s, _SHORTEST_CHUNK_S), _LONGEST_CHUNK_S)
            if count := min(math.ceil(chunk_s / self._order_s), len(self._waiting)):
                owed, orders = self._take(count)
                delivery = worker.call(remote.simulate, self._copy_on(worker), orders)
                self._jobs.append(_Job(worker, owed, delivery))

    def _places(self, machine: Machine) -> list[Worker]:
        threads = [worker for worker in machine.workers for _ in range(worker.threads)]
        if self._most and self._most < len(threads):
            return threads[: self._most]
        # A second chunk in reserve keeps a thread busy while the first is on its way back.
        return threads * 2


class RealRound(Round):
    """One worker plays all of a machine's share, so one runner sees all the runs that crowd it."""

    def width(self, machine: Machine) -> int:
        fit = runs_that_fit(self._experiment, self._waiting, machine.cores)
        return min(fit, self._most or fit)

    def _deal(self, machines: Sequence[Machine]) -> None:
        busy = {job.worker for job in self._jobs}
        idle = [(each, self.width(each)) for each in machines if busy.isdisjoint(each.workers)]
        room = sum(width for _, width in idle)
        for machine, width in idle:
            # Orders come repeat by repeat, so the pools of a repeat mostly share a machine.
            if count := math.ceil(len(self._waiting) * width / room):
                worker, ticket = machine.workers[0], uuid.uuid4().hex
                owed, orders = self._take(count)
                delivery = worker.call(
                    remote.begin, ticket, self._copy_on(worker), orders, machine.cores, self._most
                )
                self._jobs.append(_Job(worker, owed, delivery, ticket))
            room -= width
