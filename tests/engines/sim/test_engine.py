"""Refusals, threads, warm starts and cancelling."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from harness.engines.base import Watch
from harness.engines.codes import Stop
from harness.engines.sim import slots
from harness.engines.sim.costs import INSTANT
from harness.engines.sim.engine import SimEngine, Simulation
from harness.errors import RunError
from harness.spec.pool import parse_pool
from tests.engines.sim.support import burst, pause, play, poisson, prepared, wait, watched


@pytest.mark.parametrize(
    ("pool", "step", "refused"),
    [
        ("work-stealing/4", "wait", True),
        ("virtual", "cpu", True),
        ("virtual", "wait", False),
        ("scheduled/2", "cpu", False),
        ("per-task", "cpu", False),
    ],
)
def test_what_is_not_modelled_is_left_to_the_jvm(pool, step, refused):
    refusal = SimEngine().refusal(*prepared(pool, arrivals=[burst(1)], steps=[{step: "1ms"}]))
    assert refusal.engine == "jvm" if refused else refusal is None


def test_threads_that_share_a_script_get_what_one_thread_does():
    steps = [{"wait": {"exponential": "80ms"}}]
    first, script = prepared("single", arrivals=[poisson(200, 100)], steps=steps)

    def latencies(pool: str) -> bytes:
        setup = first.with_pool(parse_pool(pool))
        run = watched(partial(SimEngine().play, setup, script), setup, script)
        return run.latency_s.tobytes()

    pools = [f"{core}/20/{queue}" for core in range(1, 17) for queue in (0, 5)]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(latencies, pools)) == list(map(latencies, pools))


def twice(pool: str, **profile):
    setup, script = prepared(pool, **profile)
    simulation = Simulation(SimEngine(), setup)
    return [watched(partial(simulation.play, script), setup, script) for _ in range(2)]


def test_a_burst_that_fits_new_threads_outruns_the_same_ones_warm():
    runs = twice("8/8/2", arrivals=[burst(8)], steps=[wait(1)])
    assert [run.lost.sum() for run in runs] == [0, 6]


def test_keep_alives_run_on_from_one_script_into_the_next():
    # The last task ends at 12 s, when the other three threads have been idle for 10 s.
    arrivals = [pause(1), burst(4), pause(10), burst(1)]
    _, again = twice(
        "0/4/0", arrivals=arrivals, steps=[wait(1)], pool_options={"keep_alive": "10.5s"}
    )
    assert (again.threads_before(0.4), again.threads_before(0.6)) == (4, 1)


def test_threads_that_the_stop_found_busy_are_there_for_the_next_script():
    arrivals = [pause(1), burst(3)]
    first, again = twice("0/4/0", arrivals=arrivals, steps=[wait(9)], drain="1s")
    assert (first.totals.stop, again.threads_before(0.5)) == (Stop.TIME, 3)


def test_a_backlog_past_the_limit_ends_the_run(monkeypatch):
    monkeypatch.setattr(slots, "MAX_SIMULATED_IN_FLIGHT", 5_000)
    run = play("single", INSTANT, arrivals=[burst(9_000)], steps=[wait(1)])
    assert run.totals.stop == Stop.MEMORY_CAP
    assert run.pool.peak_queue == pytest.approx(5_000, abs=10)


def test_a_week_can_be_cancelled_after_its_first_piece():
    setup, script = prepared("fixed/50", arrivals=[poisson(2000, 604_800)], steps=[wait(0.01)])
    watch = Watch(on_tasks=lambda _: watch.cancelled.set())
    with pytest.raises(RunError, match="cancelled"):
        SimEngine().play(setup, script, watch)
