"""Each way for a run to stop, and the memory that it measures."""

import pytest

from harness.engines.base import Caps
from harness.engines.codes import Stop
from tests.engines.conformance.cases import at_least, burst, pause, plays, same_time, spawn, wait
from tests.engines.conformance.jobs import check_jobs

MIB = 2**20


@plays("single", arrivals=[burst(1), burst(2, 3000)], steps=[wait(0.01)], drain="1s")
def test_what_is_left_after_the_drain_is_unfinished(run):
    assert (run.outcomes, run.stop) == ("cuu", Stop.TIME)
    assert run.pool.started == 2
    assert run.ended_s[1:] == same_time([run.stopped_s] * 2)
    assert (run.timeline.active[0, -1], run.timeline.queued[0, -1]) == (1, 1)
    assert run.stopped_s < 20
    assert len(run.timeline.time_s) >= 10


@plays("fixed/3", arrivals=[burst(3)], steps=[wait(30, uses="db")], resources={"db": 1}, drain="1s")
def test_waits_for_a_resource_count_though_the_run_cuts_them_short(run):
    assert (run.stop, run.blocked) == (Stop.TIME, [2, 0])
    assert 0.5 < run.resources[0].waited_s <= 2 * run.stopped_s
    assert 0.25 < run.resources[0].held_s <= run.stopped_s


@plays(
    "single",
    arrivals=[burst(2), pause(5), burst(1)],
    steps=[wait(30)],
    shutdown={"at": "0.6s", "mode": "now"},
)
def test_immediate_shutdown_stops_the_run(run):
    assert (run.outcomes, run.stop) == ("xxa", Stop.TIME)
    check_jobs(run, "uu-")


@plays(
    "single",
    arrivals=[burst(1), burst(1, 50), pause(1)],
    steps=[wait(0.6)],
    shutdown={"at": "0.5s", "wait": "1s"},
)
def test_graceful_shutdown_waits_only_so_long(run):
    assert (run.outcomes, run.stop) == ("cx", Stop.TIME)


STARVING = [wait(0.4), spawn(1, wait(0))]


@plays("fixed/2", arrivals=[burst(2)], steps=STARVING)
def test_parents_that_hold_every_thread_deadlock_long_before_the_drain_ends(run):
    check_jobs(run, "uuuu")
    assert (run.outcomes, run.stop, run.blocked) == ("uu", Stop.DEADLOCK, [2])
    assert at_least(run.stuck_s, 0.4)
    assert run.stopped_s < 20


@plays("fixed/3", arrivals=[burst(2)], steps=STARVING)
def test_one_spare_thread_is_enough_to_avoid_deadlock(run):
    check_jobs(run, "cccc")
    assert (run.outcomes, run.stop) == ("cc", Stop.DONE)


@plays("1/2/1", arrivals=[burst(1), pause(1), burst(1)], steps=[spawn(1, wait(0))], drain="20s")
def test_it_is_no_deadlock_while_tasks_are_still_to_come(run):
    """The second task overflows the queue, gets a thread, fails and leaves that thread free."""
    check_jobs(run, "cfca")
    assert (run.outcomes, run.stop) == ("cf", Stop.DONE)


@plays("single", arrivals=[burst(1)], steps=STARVING, client={"timeout": "1s", "retries": 1})
def test_it_is_no_deadlock_while_a_retry_is_still_to_come(run):
    check_jobs(run, "uuu-")
    assert (run.attempts.submitted, run.stop) == (2, Stop.DEADLOCK)


@plays(
    "fixed/4",
    arrivals=[burst(2)],
    steps=[{"uses": "db", "steps": [wait(0.5), wait(0, uses="db")]}],
    resources={"cache": 1, "db": 2},
)
def test_jobs_that_each_hold_a_unit_and_want_another_deadlock(run):
    assert (run.outcomes, run.stop, run.blocked) == ("uu", Stop.DEADLOCK, [0, 2, 0])


@plays("cached", caps=Caps(threads=20), arrivals=[burst(100)], steps=[wait(30)])
def test_thread_cap_holds_within_a_burst(run):
    assert (run.stop, run.peak_threads, run.pool.rejected) == (Stop.THREAD_CAP, 20, 0)
    assert not run.outcomes.strip("-")  # What our cap kept from being played is not loss.


@plays("fixed/20", caps=Caps(threads=20), arrivals=[burst(40)], steps=[wait(0.01)])
def test_pool_may_use_the_whole_thread_cap(run):
    assert (run.stop, run.peak_threads) == (Stop.DONE, 20)


HOARDING = {"arrivals": [burst(2000)], "steps": [wait(30)], "payload": "256KiB"}


@plays("single", memory_limit="64MiB", **HOARDING)
def test_memory_limit_ends_the_run_near_256_payloads(run):
    assert run.stop == Stop.OUT_OF_MEMORY
    assert 128 <= run.pool.submitted <= 320
    assert run.timeline.queued[0, -1] == pytest.approx(run.pool.submitted, abs=3)


@plays("single", caps=Caps(memory_bytes=64 * MIB), **HOARDING)
def test_memory_cap_holds_within_a_burst(run):
    assert run.stop == Stop.MEMORY_CAP
    assert 128 <= run.pool.submitted <= 400


@plays("single", arrivals=[burst(1, 20_000), burst(399)], steps=[wait(0.0001)], payload="256KiB")
def test_400_payloads_of_256_kib_read_as_100_mib(run):
    assert run.stop == Stop.DONE
    assert run.peak_memory_bytes == pytest.approx(100 * MIB, rel=0.2)


@plays(
    "1/1/10:discard-oldest",
    arrivals=[burst(1, 1000), burst(600)],
    steps=[wait(0.001)],
    payload="256KiB",
    memory_limit="64MiB",
)
def test_dropped_and_ended_jobs_let_go_of_their_payloads(run):
    assert run.stop == Stop.DONE
    assert run.peak_memory_bytes < 32 * MIB
