"""Finding a limit other than the pool, in calls that are worked out by queueing arithmetic."""

import heapq
from collections import deque

import numpy as np
import pytest

from harness.engines.own.steps import profile_keys
from harness.engines.own.timing import Spread, TaskTimes, find_limit
from harness.spec.profile_file import load_profile
from harness.workload.demand import task_demand


def calls(per_s, inside_s, outside_s, units=1, seed=1, seconds=10):
    """Each starts as it arrives, queues for one of `units`, and then waits on its own."""
    random = np.random.default_rng(seed)
    started_s = np.sort(random.uniform(0, seconds, per_s * seconds))
    free_s, ended_s = [0.0] * units, []
    for start_s in started_s:
        heapq.heappush(free_s, left_s := max(start_s, heapq.heappop(free_s)) + inside_s)
        ended_s.append(left_s)
    outside = outside_s * random.lognormal(-0.5, 1, len(started_s) + 8)
    return started_s, ended_s + outside[8:], 0 * started_s, inside_s + outside[:8]


@pytest.mark.parametrize(
    ("per_s", "inside_s", "outside_s", "units"),
    [
        (60, 0.01, 0, 1),
        (105, 0.01, 0, 1),
        (300, 0.01, 0, 1),
        (250, 0.005, 0.02, 1),
        (260, 0.05, 0, 10),
    ],
)
def test_limit_is_the_rate_of_what_the_calls_queue_for(per_s, inside_s, outside_s, units):
    limit = find_limit(*calls(per_s, inside_s, outside_s, units), cores=1)
    assert limit.per_s == pytest.approx(units / inside_s, rel=0.05)
    assert not limit.is_cpu


@pytest.mark.parametrize("per_s", [60, 85, 120])
def test_limit_of_calls_that_take_turns_on_one_core_is_that_cores(per_s):
    """Each needs 10 ms, in turns of 1 ms."""
    started_s = np.sort(np.random.default_rng(1).uniform(0, 10, per_s * 10))
    ended_s, turns, arrived, now_s = np.empty(len(started_s)), deque(), 0, 0.0
    while turns or arrived < len(started_s):
        while arrived < len(started_s) and started_s[arrived] <= now_s:
            turns.append((arrived, 10))
            arrived += 1
        now_s += 0.001
        if turns:
            call, left = turns.popleft()
            ended_s[call] = now_s
            turns.extend([(call, left - 1)] * (left > 1))
    cpu_s = np.full(len(started_s), 0.01)
    limit = find_limit(started_s, ended_s, cpu_s, cpu_s[:8], cores=1)
    assert (limit.per_s, limit.is_cpu) == (pytest.approx(100, rel=0.07), True)


def test_long_tail_alone_is_seldom_taken_for_a_limit():
    found = [find_limit(*calls(100, 0, 0.1, seed=seed, seconds=3), cores=1) for seed in range(300)]
    assert sum(map(bool, found)) <= 1


def test_calls_that_fill_the_cpu_one_after_another_have_a_limit():
    started_s = np.arange(500) * 0.002
    each_s = np.full(500, 0.0019)
    limit = find_limit(started_s, started_s + each_s, each_s, each_s[:8], cores=1)
    assert (limit.is_cpu, limit.per_s) == (True, pytest.approx(1 / 0.0019))
    assert find_limit(started_s, started_s + each_s, each_s, each_s[:8], cores=2) is None


def demand_of(times: TaskTimes):
    return task_demand(load_profile({"arrivals": [{"burst": 1}], **profile_keys(times)}))


def test_steps_keep_the_measured_means():
    wall_s = np.random.default_rng(1).lognormal(-3, 1.2, 2000)
    cpu, waiting = Spread.of(wall_s / 4), Spread.of(wall_s * 3 / 4)
    demand = demand_of(TaskTimes(2000, 0, Spread.of(wall_s), cpu, waiting, 1, None))
    assert (demand.elapsed_s, demand.cpu_s) == pytest.approx((wall_s.mean(), cpu.mean_s), rel=1e-3)


def test_steps_keep_the_limit_and_the_time_alone():
    *_, alone_s = measured = calls(250, 0.005, 0.02)
    nothing = Spread.of(np.zeros(1))
    demand = demand_of(
        TaskTimes(1, 0, nothing, nothing, nothing, 1, find_limit(*measured, cores=1))
    )
    assert demand.held_s["bottleneck"] == pytest.approx(0.005, rel=0.05)
    assert demand.elapsed_s == pytest.approx(alone_s.mean(), rel=1e-3)
