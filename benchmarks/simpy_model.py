"""The simulator's model in SimPy, as its peer for speed and as a check on its answers.

It plays the same tasks under the abort policy, with the same delays of waking and starting a
thread. A pool uses bare events and a deque, and its workers wake side by side, not in turn.
"""

import heapq
import math
from collections import deque
from collections.abc import Callable, Generator
from typing import Any

import numpy as np
import simpy

from harness.engines.sim.costs import PLATFORM_THREADS as COSTS
from harness.engines.sim.costs import WAKE_DRAWS, WAKE_STRETCH
from harness.spec.pool import PoolSpec
from harness.spec.setup import Setup
from harness.workload.schedule import Floats, Op, Schedule

Process = Generator[simpy.Event, Any, Any]
WAIT, CPU, ACQUIRE, RELEASE, SPAWN, JOIN, _, DETACH, _ = map(int, Op)  # Quicker to look up.
_WAKES_S = (COSTS.wake_s * WAKE_STRETCH).tolist()


class Pool:
    """Core, queue, max and keep-alive."""

    def __init__(self, env: simpy.Environment, spec: PoolSpec, run_job: Callable[[int], Process]):
        self.env, self.spec, self.run_job = env, spec, run_job
        self.max = math.inf if spec.max is None else spec.max
        self.capacity = math.inf if spec.queue is None else spec.queue
        self.threads, self.threads_first = 0, spec.growth == "threads-first"
        self.queue: deque[int] = deque()
        self.idle: deque[simpy.Event] = deque()
        for _ in range(spec.core * spec.prestart):
            self.start_worker(None)

    def execute(self, row: int) -> bool:
        grows = self.threads_first and not self.idle and self.threads < self.max
        if grows or self.threads < self.spec.core:
            self.start_worker(row)
        elif len(self.queue) < self.capacity:
            self.queue.append(row)
            if self.idle:
                self.idle.popleft().succeed((None, _WAKES_S[row % WAKE_DRAWS]))
            elif not self.threads:
                self.start_worker(None)
        elif self.idle and not self.capacity:
            self.idle.pop().succeed((row, COSTS.wake_s))
        elif self.threads < self.max:
            self.start_worker(row)
        else:
            return False
        return True

    def start_worker(self, row: int | None) -> None:
        self.threads += 1
        self.env.process(self.worker(row))

    def worker(self, row: int | None) -> Process:
        env = self.env
        yield env.timeout(COSTS.start_s)
        while True:
            if row is not None:
                yield from self.run_job(row)
            if self.queue:
                row = self.queue.popleft()
                continue
            signal = env.event()
            self.idle.append(signal)
            is_spare = self.threads > self.spec.core
            yield (signal | env.timeout(self.spec.keep_alive_s)) if is_spare else signal
            if signal.triggered:
                row, wake_s = signal.value
                yield env.timeout(wake_s)
                continue
            self.idle.remove(signal)
            row = None
            if self.threads > self.spec.core:
                self.threads -= 1
                return


class PlainModel:
    """One pool, and tasks that make one wait."""

    def __init__(self, setup: Setup, schedule: Schedule) -> None:
        self.env, self.schedule = simpy.Environment(), schedule
        self.pools = [Pool(self.env, spec, self.run_job) for spec in setup.specs]
        overrun_s = COSTS.overrun_s * ((schedule.op_code == Op.WAIT) & (schedule.op_s > 0))
        self.due_s, self.op_s = schedule.due_s.tolist(), (schedule.op_s + overrun_s).tolist()
        self.latency_s = [math.nan] * schedule.tasks

    def play(self) -> Floats:
        """Each task's latency, or NaN if it was lost."""
        self.env.process(self.arrivals())
        self.env.run(self.schedule.stop_s)
        return np.array(self.latency_s)

    def arrivals(self) -> Process:
        for row, due_s in enumerate(self.due_s):
            yield self.env.timeout(max(due_s - self.env.now, COSTS.submit_s))
            self.arrive(row)

    def arrive(self, row: int) -> None:
        self.pools[0].execute(row)

    def run_job(self, row: int) -> Process:
        yield self.env.timeout(self.op_s[row])
        self.latency_s[row] = self.env.now - self.due_s[row]


class SharedCpu:
    """Processor sharing with one timer, by the progress that all burning jobs have in common."""

    def __init__(self, env: simpy.Environment, cpus: float) -> None:
        self.env, self.cpus = env, cpus
        self.burning: list[tuple[float, int, simpy.Event]] = []
        self.progress_s = self.updated_s = 0.0
        self.timer: simpy.Event | None = None

    def burn(self, row: int, cpu_s: float) -> simpy.Event:
        self.progress_s += (self.env.now - self.updated_s) / self.slowdown()
        done = self.env.event()
        heapq.heappush(self.burning, (self.progress_s + cpu_s, row, done))
        self.set_timer()
        return done

    def slowdown(self) -> float:
        return max(1.0, len(self.burning) / self.cpus)

    def set_timer(self) -> None:
        self.updated_s = self.env.now
        if self.burning:
            left_s = max(0.0, self.burning[0][0] - self.progress_s)
            self.timer = self.env.timeout(left_s * self.slowdown())
            self.timer.callbacks.append(self.finish)

    def finish(self, timer: simpy.Event) -> None:
        if timer is self.timer:
            self.progress_s, _, done = heapq.heappop(self.burning)
            done.succeed()
            self.set_timer()


class ServiceModel(PlainModel):
    """Adds pools, subtasks, CPU steps, resources, failures, an outage, and clients that retry."""

    def __init__(self, setup: Setup, schedule: Schedule) -> None:
        super().__init__(setup, schedule)
        self.first_op, self.backoff_s = schedule.first_op.tolist(), schedule.backoff_s.tolist()
        self.op_code, self.op_arg = schedule.op_code.tolist(), schedule.op_arg.tolist()
        self.pool_of = [self.pools[index] for index in schedule.pool_of.tolist()]
        self.cpu = SharedCpu(self.env, setup.cores)
        self.resources = [simpy.Resource(self.env, n) for n in schedule.resource_size.tolist()]
        self.replies: dict[int, simpy.Event] = {}

    def arrive(self, row: int) -> None:
        if self.schedule.timeout_s < math.inf:
            self.env.process(self.client(row))
        else:
            self.pool_of[row].execute(row)

    def call(self, row: int) -> simpy.Event:
        """Submits a job. The event says whether it completed."""
        reply = self.env.event()
        if not self.pool_of[row].execute(row):
            return reply.succeed(False)
        self.replies[row] = reply
        return reply

    def client(self, task: int) -> Process:
        env, schedule = self.env, self.schedule
        for row in range(task, schedule.tasks * schedule.attempts, schedule.tasks):
            if row != task:
                yield env.timeout(self.backoff_s[row - schedule.tasks])
            if not (reply := self.call(row)).triggered:
                yield reply | env.timeout(schedule.timeout_s)
            if reply.triggered and reply.value:
                self.latency_s[task] = env.now - self.due_s[task]
                return

    def run_job(self, row: int) -> Process:
        held: list[Any] = []
        completed = yield from self.run_steps(row, held)
        for request in held:
            request.resource.release(request)
        if (reply := self.replies.pop(row, None)) is not None:
            reply.succeed(completed)
        elif completed and row < len(self.due_s):
            self.latency_s[row] = self.env.now - self.due_s[row]

    def run_steps(self, row: int, held: list[Any]) -> Process:
        env, schedule, calls = self.env, self.schedule, []
        for op in range(self.first_op[row], self.first_op[row + 1]):
            code, seconds = self.op_code[op], self.op_s[op]
            if code == WAIT:
                in_outage = schedule.outage_from_s <= env.now + seconds < schedule.outage_to_s
                yield env.timeout(schedule.outage_to_s - env.now if in_outage else seconds)
            elif code == CPU:
                yield self.cpu.burn(row, seconds)
            elif code == ACQUIRE:
                request = self.resources[self.op_arg[op]].request()
                if not request.triggered:
                    yield request | env.timeout(seconds)
                    if not request.triggered:
                        request.cancel()
                        return False
                    yield env.timeout(COSTS.wake_s)
                held.append(request)
            elif code == RELEASE:
                self.resources[self.op_arg[op]].release(held.pop())
            elif code == SPAWN:
                calls.append(self.call(self.op_arg[op]))
            elif code == DETACH:
                self.pool_of[self.op_arg[op]].execute(self.op_arg[op])
            elif code == JOIN:
                yield env.all_of(calls)
                yield env.timeout(COSTS.wake_s)
                if not all(call.value for call in calls):
                    return False
                calls = []
            elif self.op_arg[op]:
                return False
        return True
