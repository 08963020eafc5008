"""A first guess at how many runs one machine can play side by side, and how long they take."""

import math
from collections.abc import Sequence

import numpy as np
import psutil

from harness.runner.experiment import Experiment, Order
from harness.machine import machine_cpus
from harness.workload.demand import expected_tasks, run_length_s, task_demand
from harness.workload.schedule import Op, Schedule

MOST_SIDE_BY_SIDE = 128
_CPU_BUDGET = 0.6  # Of the machine. The rest keeps wake-ups prompt.
_CPU_BOUND_CORES = 0.25  # A run whose tasks burn more than this gets the machine to itself.
_MEMORY_BUDGET = 0.5
_BYTES_PER_JOB = 250  # The schedule and the records, here and in the run's process.
_BYTES_PER_THREAD = 100_000
_TOUCH_S_PER_BYTE = 3e-10
_SIMULATED_JOB_S = 1e-7
_START_S_PER_BYTE = 5e-9  # A larger runtime takes longer to start.


def runs_that_fit(experiment: Experiment, orders: Sequence[Order], cores: float) -> int:
    engine = experiment.engine
    schedule = experiment.schedule(max(order.cell.load for order in orders), orders[0].repeat)
    run_bytes = engine.process_bytes + schedule.jobs * _BYTES_PER_JOB
    by_cpu = cores
    if engine.real:
        attempts = max(schedule.tasks * schedule.attempts, 1)
        burnt = _peak_per_s(schedule, 0.25) * float(schedule.seconds_of(Op.CPU).sum()) / attempts
        if burnt > _CPU_BOUND_CORES or schedule.pin_cpus:
            return 1
        job_s = engine.cpu_per_job_s + schedule.payload_bytes * _TOUCH_S_PER_BYTE
        steps = len(schedule.op_code) / attempts
        # Runs start at different times, so their peaks seldom meet.
        rate = (_peak_per_s(schedule, 1.0) + schedule.tasks / max(schedule.duration_s, 1)) / 2
        by_cpu = cores * _CPU_BUDGET / (engine.idle_cores + 2 * burnt + rate * steps * job_s + 1e-4)
        run_bytes += max(_held_bytes(experiment, schedule, order) for order in orders)
    by_memory = psutil.virtual_memory().available * _MEMORY_BUDGET / max(run_bytes, 1)
    return max(1, int(min(by_cpu, by_memory, MOST_SIDE_BY_SIDE)))


def starts_at_once() -> int:
    """A start-up takes a whole core, so half of them are left to the runs that are measuring."""
    return max(1, machine_cpus() // 2)


def duration_s(experiment: Experiment, orders: Sequence[Order], width: int) -> float:
    profile, engine = experiment.profile, experiment.engine
    demand = task_demand(profile)
    loads = {order.cell.load for order in orders}
    if not engine.real:
        each_s = {
            load: expected_tasks(profile, load) * demand.steps * _SIMULATED_JOB_S for load in loads
        }
        return sum(each_s[order.cell.load] + 1e-3 for order in orders) / width
    start_s = 0.05 + engine.process_bytes * _START_S_PER_BYTE
    run_s = run_length_s(profile, min(loads)) + min(4 * demand.elapsed_s, profile.drain) + start_s
    waves_s = math.ceil(len(orders) / width) * run_s
    return waves_s + min(len(orders), width) * start_s / starts_at_once()


def _peak_per_s(schedule: Schedule, window_s: float) -> float:
    # A batch that waits for the one before it has no due time, so those are spread evenly.
    spread_s = np.linspace(0, schedule.duration_s, schedule.tasks)
    due_s = np.where(np.isnan(schedule.due_s), spread_s, schedule.due_s)
    return float(np.bincount((due_s / window_s).astype(np.int64), minlength=1).max()) / window_s


def _held_bytes(experiment: Experiment, schedule: Schedule, order: Order) -> int:
    """The most that a pool's threads and payloads can come to."""
    pool, caps = order.cell.pool, experiment.engine.caps
    threads = min(pool.max or caps.threads, schedule.jobs)
    held = schedule.jobs if pool.queue is None else min(threads + pool.queue, schedule.jobs)
    payloads = min(held * schedule.payload_bytes, schedule.memory_limit_bytes or caps.memory_bytes)
    return threads * _BYTES_PER_THREAD + payloads
