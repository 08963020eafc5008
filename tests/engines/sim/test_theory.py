"""The simulator, with its usual delays, against the formulas of queueing theory."""

import math

import numpy as np
import pytest

from tests.engines.sim.support import even, play, poisson, spawn, wait

TASKS, LONGEST_S = 1_000_000, 600_000
EXPONENTIAL_1S = {"exponential": "1s"}


def assert_mean(values, expected: float) -> None:
    """Within four standard errors, from 20 batches that are long enough to be independent."""
    means = [batch.mean() for batch in np.array_split(np.asarray(values, float), 20)]
    error = np.std(means, ddof=1) / math.sqrt(len(means))
    assert error < 0.05 * expected, "too noisy to tell"
    assert abs(np.mean(means) - expected) < 4 * error


def state_chances(erlangs: float, servers: int, places: int):
    """Of finding 0 to `places` tasks in an M/M/c/K system."""
    weights = np.cumprod([1.0] + [erlangs / min(n, servers) for n in range(1, places + 1)])
    return weights / weights.sum()


def erlang_b(erlangs: float, servers: int) -> float:
    return state_chances(erlangs, servers, servers)[-1]


def erlang_c(erlangs: float, servers: int) -> float:
    blocked = erlang_b(erlangs, servers)
    return blocked / (1 - erlangs / servers * (1 - blocked))


def play_load(pool: str | None, erlangs: float, step, **profile):
    arrivals = [poisson(erlangs, min(TASKS / erlangs, LONGEST_S))]
    return play(pool, arrivals=arrivals, steps=[step], **profile)


@pytest.mark.parametrize("time", ["1s", EXPONENTIAL_1S])
@pytest.mark.parametrize(("erlangs", "threads"), [(1, 1), (5, 10), (20, 22), (30, 15), (200, 200)])
def test_hand_off_loses_what_erlang_b_says(erlangs, threads, time):
    run = play_load(f"0/{threads}/0", erlangs, {"wait": time})
    assert_mean(run.lost, erlang_b(erlangs, threads))


def test_ten_threads_lose_two_percent_of_poisson_arrivals_and_no_even_ones():
    steps = [wait(0.25)]
    assert_mean(play("10/10/0", arrivals=[poisson(20, 20_000)], steps=steps).lost, 0.01838)
    assert not play("10/10/0", arrivals=[even(20, 600)], steps=steps).lost.any()


@pytest.mark.parametrize(("erlangs", "threads"), [(0.7, 1), (3, 4), (8, 10), (56, 64)])
def test_unbounded_queue_waits_as_erlang_c_says(erlangs, threads):
    run = play_load(f"fixed/{threads}", erlangs, {"wait": EXPONENTIAL_1S})
    waited_s = run.wait_s
    assert_mean(waited_s > 0.003, erlang_c(erlangs, threads))
    assert_mean(waited_s[waited_s > 0.003], 1 / (threads - erlangs))


@pytest.mark.parametrize("policy", ["abort", "discard", "discard-oldest"])
@pytest.mark.parametrize(
    ("erlangs", "threads", "queue"), [(1, 1, 1), (4, 4, 8), (9, 10, 5), (12, 8, 20), (70, 64, 10)]
)
def test_bounded_queue_loses_and_holds_what_mmck_says(erlangs, threads, queue, policy):
    run = play_load(f"{threads}/{threads}/{queue}:{policy}", erlangs, {"wait": EXPONENTIAL_1S})
    chances = state_chances(erlangs, threads, threads + queue)
    assert_mean(run.lost, chances[-1])
    # By Little's law, over all tasks, with the time that evicted ones spent in the queue.
    assert_mean(erlangs * run.latency_s, chances @ np.arange(len(chances)))


@pytest.mark.parametrize("time", ["1s", EXPONENTIAL_1S])
@pytest.mark.parametrize(("erlangs", "cpus"), [(0.7, 1), (1.5, 2), (6, 8)])
def test_cpu_steps_slow_down_as_processor_sharing_says(erlangs, cpus, time):
    # The mean is that of M/M/c whatever the distribution, which first come first served is not.
    run = play_load("cached", erlangs, {"cpu": time}, cpus=cpus, drain="1h")
    assert_mean(run.latency_s, 1 + erlang_c(erlangs, cpus) / (cpus - erlangs))


def test_a_resource_queues_as_erlang_c_says():
    run = play_load("cached", 3, {"wait": EXPONENTIAL_1S, "uses": "db"}, resources={"db": 4})
    waited_s = run.latency_s - run.wait_s - run.schedule.service_s
    assert_mean(waited_s, erlang_c(3, 4))
    assert run.totals.resources[0].waited_s == pytest.approx(waited_s.sum(), rel=0.001)


def test_a_second_pool_queues_as_erlang_c_says():
    step = spawn(1, {"wait": EXPONENTIAL_1S}, pool="calls")
    run = play_load(None, 3, step, pools={"web": "cached", "calls": "fixed/4"})
    assert_mean(run.latency_s, 1 + erlang_c(3, 4))


def test_a_replica_loses_what_erlang_b_says_of_its_share():
    run = play_load("0/10/0", 24, {"wait": "1s"}, replicas={"count": 4, "down": 1})
    assert_mean(run.lost, erlang_b(8, 10))


@pytest.mark.parametrize(("users", "threads"), [(5, 1), (40, 8)])
def test_looping_users_wait_as_the_machine_repairman_model_says(users, threads):
    think_s = 5
    ratios = [(users - n + 1) / think_s / min(n, threads) for n in range(1, users + 1)]
    weights, present = np.cumprod([1.0, *ratios]), np.arange(users + 1)
    per_s = weights @ np.minimum(present, threads) / weights.sum()
    arrivals = [{"users": users, "think": {"exponential": f"{think_s}s"}, "for": "100000s"}]
    run = play(f"fixed/{threads}", arrivals=arrivals, steps=[{"wait": EXPONENTIAL_1S}])
    assert_mean(run.latency_s, users / per_s - think_s)
