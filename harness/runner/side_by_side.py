"""A first guess at how many runs one machine can play side by side, and how long they take."""

import math
from collections.abc import Sequence

import numpy as np

from harness.engines.scheduled import ScheduledEngine
from harness.machine import free_bytes, machine_cpus
from harness.runner.experiment import Experiment, Order
from harness.spec.limits import MAX_POOL_NUMBER
from harness.workload.build import schedule_size
from harness.workload.demand import drain_s, run_demand, run_length_s, task_demand
from harness.workload.script import MOST_KEPT_TASKS, Script

MOST_SIDE_BY_SIDE = 128
_FIRST_GAP_S = 0.016  # Between the clocks of runs that are started together.
_CPU_BUDGET = 0.7  # Of the machine. The rest keeps wake-ups prompt.
_CPU_BOUND_CORES = 0.25  # A run whose tasks burn more than this gets the machine to itself.
_RUNS_PER_START = 16
_MEMORY_BUDGET = 0.5
_BYTES_PER_JOB = 250  # The schedule and the records, here and in the run's process.
_BYTES_PER_THREAD = 100_000
_TOUCH_S_PER_BYTE = 3e-10
# Adding up a task; each of its steps; and setting up and measuring a run.
_SIMULATED_TASK_S, _SIMULATED_STEP_S, _SIMULATED_RUN_S = 15e-9, 35e-9, 1e-3
_DRAWN_TASK_S = 30e-9  # In a run that is too long for its arrivals to be kept.
_START_S_PER_BYTE = 2e-9  # A larger runtime takes longer to start.


def runs_that_fit(experiment: Experiment, orders: Sequence[Order], cores: float) -> int:
    engine = experiment.engine
    if not isinstance(engine, ScheduledEngine):
        return max(1, int(min(cores, MOST_SIDE_BY_SIDE)))  # It holds only the tasks in flight.
    busiest = max(orders, key=lambda order: order.cell.load / order.cell.setup.replicas)
    script = experiment.script(busiest.cell, busiest.repeat)
    profile, setup = experiment.profile, busiest.cell.setup
    tasks, needs = run_demand(profile, busiest.cell.load, profile.serving(setup))
    burnt = _peak_per_s(script, 0.25) * needs.cpu_s / max(tasks, 1)
    if burnt > _CPU_BOUND_CORES or (profile.uses_cpu and profile.cpus):
        return 1
    job_s = engine.cpu_per_job_s + profile.payload * _TOUCH_S_PER_BYTE
    steps = max(needs.steps / max(tasks, 1), 1)
    rate = _peak_per_s(script, 2.0)  # Clocks start apart, so shorter peaks seldom meet.
    by_cpu = cores * _CPU_BUDGET / (engine.idle_cores + 2 * burnt + rate * steps * job_s + 1e-4)
    jobs, _ = schedule_size(script, setup, own_times=engine.own_times)
    run_bytes = engine.process_bytes + jobs * _BYTES_PER_JOB
    run_bytes += max(_held_bytes(experiment, jobs, order) for order in orders)
    by_memory = free_bytes() * _MEMORY_BUDGET / max(run_bytes, 1)
    return max(1, int(min(by_cpu, by_memory, MOST_SIDE_BY_SIDE)))


def starts_at_once(width: int) -> int:
    """A start-up takes a whole core, so half of them are left to the runs that are measuring.

    Many runs fit only if they mostly sleep, and a thread that wakes goes before a start-up.
    """
    cores = machine_cpus()
    return max(1, cores // 2, min(cores, width // _RUNS_PER_START))


def clock_starts_s(place: int, width: int) -> float:
    """After the first. The gaps widen, since each run leaves less CPU for the next one's start."""
    return place * _FIRST_GAP_S * (1 + place / width)


def longest_backlog(order: Order) -> float:
    """The tasks that each thread may have left to do when the arrivals end."""
    pools = order.cell.setup.specs
    queues = (MAX_POOL_NUMBER if pool.queue is None else pool.queue for pool in pools)
    return max(
        (queue / pool.most_threads for pool, queue in zip(pools, queues, strict=True)), default=0.0
    )


def duration_s(experiment: Experiment, orders: Sequence[Order], width: int) -> float:
    profile, engine = experiment.profile, experiment.engine
    if not engine.real:
        count, needs = run_demand(profile)
        task_s = _SIMULATED_TASK_S + needs.steps / max(count, 1) * _SIMULATED_STEP_S
        alike = {(order.cell.load, order.cell.setup.replicas): order.cell for order in orders}
        tasks = {key: experiment.tasks(cell) for key, cell in alike.items()}
        task_s += _DRAWN_TASK_S * (min(tasks.values()) > MOST_KEPT_TASKS)
        played = sum(tasks[order.cell.load, order.cell.setup.replicas] for order in orders)
        return math.ceil(len(orders) / width) * (played / len(orders) * task_s + _SIMULATED_RUN_S)
    start_s = 0.05 + engine.process_bytes * _START_S_PER_BYTE
    length_s = run_length_s(profile, min(order.cell.load for order in orders))
    run_s = length_s + min(4 * task_demand(profile).elapsed_s, drain_s(profile)) + start_s
    waves_s = math.ceil(len(orders) / width) * run_s
    first = min(len(orders), width)
    return waves_s + first * start_s / starts_at_once(width) + clock_starts_s(first, width)


def _peak_per_s(script: Script, window_s: float) -> float:
    """The turns of a loop have no due times, so those are spread evenly."""
    counts = np.zeros(int(script.duration_s / window_s) + 1)
    for piece in script.draw_arrivals():
        windows = np.minimum(piece["due_s"] / window_s, len(counts) - 1).astype(np.intp)
        np.add.at(counts, windows, 1.0)
    looped = sum(span.tasks for span in script.spans if span.loops)
    return float(counts.max()) / window_s + looped / max(script.duration_s, window_s)


def _held_bytes(experiment: Experiment, jobs: float, order: Order) -> float:
    """The most that a setup's threads and payloads can come to."""
    profile, pools, caps = experiment.profile, order.cell.setup.specs, experiment.engine.caps
    threads = min(sum(pool.most_threads for pool in pools), caps.threads, jobs)
    queued = sum(math.inf if pool.queue is None else pool.queue for pool in pools)
    ceiling_bytes, _ = caps.memory_ceiling(profile.memory_limit)
    payloads = min(threads + queued, jobs) * profile.payload
    return threads * _BYTES_PER_THREAD + min(payloads, ceiling_bytes)
