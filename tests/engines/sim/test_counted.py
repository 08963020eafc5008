"""Cases that can be counted by hand. Most are too long or too fine for a real engine."""

import numpy as np
import pytest

from harness.engines.base import Caps
from harness.engines.codes import Stop
from harness.engines.sim.costs import INSTANT, PLATFORM_THREADS
from tests.engines.sim.support import burst, even, pause, play, spawn, wait

PRESTARTED = {"prestart": True}


@pytest.mark.parametrize(
    ("pool", "tasks", "lost"),
    [("8/8/2", 8, 6), ("8/8/8", 8, 0), ("8/8/0", 8, 0), ("8/8/1", 2, 1), ("64/64/50", 51, 1)],
)
def test_a_burst_outruns_idle_workers(pool, tasks, lost):
    profile = {"arrivals": [burst(tasks)], "steps": [wait(1)], "pool_options": PRESTARTED}
    assert play(pool, **profile).lost.sum() == lost
    assert not play(pool, INSTANT, **profile).lost.any()


def test_some_wake_ups_are_slow_enough_for_a_burst_to_fill_a_long_queue():
    arrivals = [burst(1001), pause(2)] * 40
    run = play("1100/1100/1000", arrivals=arrivals, steps=[wait(1)], pool_options=PRESTARTED)
    assert 0 < run.lost.sum() < 20


@pytest.mark.parametrize(("pool", "loses"), [("1/5/1", True), ("1/5/0", False), ("1/5/4", False)])
def test_bursts_of_four_are_too_many_for_five_idle_threads_behind_one_slot(pool, loses):
    arrivals = [burst(4), pause(2)] * 15
    run = play(pool, arrivals=arrivals, steps=[wait(1)], pool_options={"keep_alive": "5s"})
    assert not run.lost[:8].any()  # The pool can still grow.
    assert run.lost.any() == loses


@pytest.mark.parametrize(("pool", "left"), [("1/8/1", 8), ("1/8/0", 1)])
def test_a_trickle_keeps_a_queued_pool_large_but_not_a_hand_off(pool, left):
    arrivals = [burst(9), pause(0.05), even(50, 3)]
    run = play(pool, arrivals=arrivals, steps=[wait(0.005)], pool_options={"keep_alive": "400ms"})
    assert (run.pool.peak_threads, run.threads_before(3)) == (8, left)


def test_threads_idle_since_long_ago_do_not_leave_as_soon_as_the_pool_outgrows_core():
    arrivals = [pause(100), burst(2), pause(70), burst(1)]
    run = play("8/10/1", arrivals=arrivals, steps=[wait(1)], pool_options=PRESTARTED)
    assert (run.threads_before(159), run.threads_before(165)) == (9, 8)


def test_equal_cpu_steps_end_together_once_the_cores_have_done_them_all():
    run = play("fixed/8", INSTANT, arrivals=[burst(8)], steps=[{"cpu": "1s"}], cpus=2)
    assert run.latency_s == pytest.approx([4] * 8)


@pytest.mark.parametrize(("parents", "stop"), [(4, Stop.DEADLOCK), (3, Stop.DONE)])
def test_parents_starve_their_children(parents, stop):
    steps = [wait(0.1), spawn(1, wait(0.1))]
    run = play("fixed/4", INSTANT, arrivals=[burst(parents)], steps=steps)
    assert run.totals.stop == stop
    assert run.totals.stopped_s == pytest.approx(0.3 if stop == Stop.DONE else 0.1)


@pytest.mark.parametrize(
    ("threads", "connections", "stop"),
    [(50, 50, Stop.DEADLOCK), (50, 51, Stop.DONE), (10, 10, Stop.DEADLOCK), (9, 10, Stop.DONE)],
)
def test_two_connections_each_need_one_more_than_there_are_threads(threads, connections, stop):
    steps = [{"uses": "db", "steps": [wait(0.1), wait(0.01, uses="db")]}]
    run = play(f"fixed/{threads}", arrivals=[burst(50)], steps=steps, resources={"db": connections})
    assert run.totals.stop == stop


@pytest.mark.parametrize(
    ("per_s", "retries", "recovers"),
    [(280, 1, False), (160, 1, False), (140, 1, True), (280, 0, True)],
)
def test_a_retry_storm_outlives_its_outage_unless_twice_the_load_fits(per_s, retries, recovers):
    run = play(
        "fixed/15",
        arrivals=[even(per_s, 300)],
        steps=[wait(0.05)],
        client={"timeout": "1s", "retries": retries},
        outage={"at": "10s", "for": "10s"},
    )
    assert (run.outcomes[-1] == "c") == recovers


def test_tomcat_is_busy_long_after_the_load_stops():
    run = play("tomcat", arrivals=[even(100, 60)], steps=[wait(5)], drain="200s")
    assert run.pool.peak_queue == pytest.approx(3600, abs=2)
    assert run.totals.stopped_s == pytest.approx(60 + 92, abs=0.1)


def test_an_unbounded_queue_fills_the_heap():
    arrivals, steps = [even(50, 300)], [wait(0.2)]
    run = play("fixed/4", arrivals=arrivals, steps=steps, payload="64KiB", memory_limit="256MiB")
    assert run.totals.stop == Stop.OUT_OF_MEMORY
    assert run.totals.stopped_s == pytest.approx(4096 / (50 - 20), rel=0.01)


def test_memory_is_payloads_plus_an_overhead_for_each_job_and_thread():
    run = play("fixed/4", arrivals=[burst(400)], steps=[wait(0.1)], payload="256KiB")
    overhead = 400 * PLATFORM_THREADS.job_bytes + 4 * PLATFORM_THREADS.thread_bytes
    assert run.totals.peak_memory_bytes == 100 * 2**20 + overhead


@pytest.mark.parametrize(("pool", "stop"), [("per-task", Stop.THREAD_CAP), ("virtual", Stop.DONE)])
def test_the_thread_cap_spares_virtual_threads(pool, stop):
    assert (
        play(pool, caps=Caps(threads=50), arrivals=[burst(99)], steps=[wait(1)]).totals.stop == stop
    )


def test_a_fixed_delay_outbox_never_queues_more_than_a_batch():
    # Seven rounds of 0.1 s and the pause make 1.7 s, so six batches are due within 10 s.
    arrivals = [{"batch": 50, "delay": "1s", "for": "10s"}]
    run = play("fixed/8", INSTANT, arrivals=arrivals, steps=[wait(0.1)])
    assert run.pool.peak_queue == 42
    assert np.unique(run.tasks.due_s) == pytest.approx(1.7 * np.arange(6))


def test_a_reply_at_the_very_time_out_is_in_time():
    client = {"timeout": "1s", "retries": 1}
    assert (
        play("single", INSTANT, arrivals=[burst(1)], steps=[wait(1)], client=client).outcomes == "c"
    )


def test_a_thread_that_is_freed_as_a_task_arrives_takes_it():
    assert play("1/1/0", INSTANT, arrivals=[even(2, 2)], steps=[wait(0.5)]).outcomes == "cccc"


def test_an_attempt_can_time_out_while_it_waits_for_a_caller():
    client = {"timeout": "1s", "retries": 1, "backoff": "250ms"}
    run = play(
        "1/1/0:caller-runs", INSTANT, arrivals=[burst(3)], steps=[wait(3)], callers=1, client=client
    )
    # The second holds the only caller until 3 s. Each task's retry is due at 1.25 s all the same.
    assert run.outcomes == "ttt"
    assert run.latency_s.tolist() == [2.25] * 3


def test_a_rejection_after_the_time_out_comes_too_late_to_count():
    mix = [
        {"name": "holds", "arrivals": [burst(2)], "steps": [wait(3)]},
        {"name": "late", "arrivals": [burst(2)], "steps": [wait(3)], "pool": "other"},
    ]
    pools = {"web": "1/1/0:caller-runs", "other": "1/1/0"}
    run = play(None, INSTANT, pools=pools, mix=mix, callers=1, client={"timeout": "1s"})
    assert (run.outcomes, run.totals.pools[1].rejected) == ("tttt", 1)


def test_the_rest_of_a_batch_that_no_caller_took_up_is_unfinished():
    arrivals = [{"batch": 5, "delay": "1s", "for": "1s"}]
    run = play("1/1/0:caller-runs", arrivals=arrivals, steps=[wait(9)], callers=1, drain="1s")
    assert run.outcomes == "uuuuu"


def test_a_periodic_job_skips_the_firings_that_it_overlaps():
    run = play("fixed/4", arrivals=[{"periodic": "1s", "for": "7s"}], steps=[wait(2.5)])
    assert (run.outcomes, run.pool.rejected) == ("cddcddc", 0)


@pytest.mark.parametrize(
    ("policy", "mails", "first_s"), [("abort", "aac", 0), ("caller-runs", "ccc", 1)]
)
def test_work_that_nobody_waits_for_holds_its_sender_only_under_caller_runs(policy, mails, first_s):
    pools, steps = (
        {"web": "single", "mail": f"1/1/0:{policy}"},
        [spawn(3, wait(1), pool="mail", join=False)],
    )
    run = play(None, INSTANT, pools=pools, arrivals=[burst(1)], steps=steps)
    is_mail = run.tasks.kind == 1
    # Under caller-runs the sender runs the second, by when the mail thread is free for the third.
    assert "".join(np.array(list(run.outcomes))[is_mail]) == mails
    assert run.latency_s[~is_mail].tolist() == [first_s]


def test_half_a_core_takes_twice_as_long():
    run = play("single", INSTANT, arrivals=[burst(1)], steps=[{"cpu": "1s"}], cpus="500m")
    assert (run.latency_s.tolist(), run.totals.cpu_s) == ([2], 1)


def test_a_warm_up_is_played_but_not_counted():
    run = play(
        "fixed/2", INSTANT, arrivals=[burst(4) | {"warmup": True}, burst(1)], steps=[wait(1)]
    )
    assert (run.pool.submitted, run.pool.waited_s, run.pool.busy_s) == (1, 2, 1)
