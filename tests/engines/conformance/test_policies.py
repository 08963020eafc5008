"""The rejection policies, before and after a shutdown."""

from harness.engines.codes import Stop
from harness.engines.tasks import Part
from tests.engines.conformance.cases import at_least, burst, pause, plays, wait
from tests.engines.conformance.jobs import check_jobs


@plays("1/1/2:discard", arrivals=[burst(5)], steps=[wait(0.4)])
def test_discard_drops_the_new_task_at_once(run):
    assert run.outcomes == "cccdd"
    check_jobs(run, "cccdd", [3, 4])
    assert run.ended_s[4] < run.first_end_s


@plays("1/1/2:discard-oldest", arrivals=[burst(3, 2), pause(0.3), burst(2)], steps=[wait(0.4)])
def test_discard_oldest_makes_the_head_of_the_queue_pay(run):
    assert run.outcomes == "cddcc"
    check_jobs(run, "cddcc", [3, 4])
    assert at_least(run.ended_s[1:3], 0.3)


@plays("1/1/1:caller-runs", arrivals=[burst(6)], steps=[wait(0.5)])
def test_caller_runs_overtakes_the_queue_and_delays_no_other_caller(run):
    assert run.outcomes == "cccccc"
    check_jobs(run, "cccccc", [2, 3, 4, 5])
    assert run.started_s[2:].max() < run.first_end_s <= run.started_s[1]
    assert run.tasks.caller_ran.tolist() == [False] * 2 + [True] * 4
    assert (run.peak_threads, run.callers.most_at_once) == (1, 4)
    assert at_least([run.callers.longest_s, run.callers.held_s], [0.5, 4 * 0.5])
    assert run.pool.busy_s <= run.stopped_s


@plays("1/1/0:caller-runs", arrivals=[burst(1, 6), burst(5)], steps=[wait(0.4)], callers=2)
def test_due_tasks_wait_in_order_while_every_caller_is_held(run):
    assert run.outcomes == "cccccc"
    check_jobs(run, "cccccc", [1, 2, 3, 4, 5])
    assert run.started_s[2] < run.first_end_s
    assert at_least(run.spent_s(Part.CALLER)[3:], [0.4, 0.4, 0.8])


@plays(
    "1/1/0:caller-runs",
    engines=["python", "jvm"],
    arrivals=[burst(2), pause(0.1), burst(1, 0.01)],
    steps=[wait(1.5)],
    callers=1,
)
def test_waiting_for_a_held_caller_is_not_lag(run):
    assert at_least(run.records.submitted_s[2], 1.5)
    assert run.records.lag_s[2] < 0.7


SHUT_DOWN = {
    "arrivals": [burst(3), pause(0.7), burst(1)],
    "steps": [wait(0.5)],
    "shutdown": {"at": "0.4s", "wait": "20s"},
}


@plays("1/2/5", **SHUT_DOWN)
def test_graceful_shutdown_runs_the_queue_and_aborts_later_tasks(run):
    assert (run.outcomes, run.stop) == ("ccca", Stop.DONE)
    check_jobs(run, "ccca", [3])
    assert run.stopped_s < 20


@plays("1/2/5:caller-runs", **SHUT_DOWN)
def test_caller_runs_drops_a_task_after_shutdown(run):
    assert run.outcomes == "cccd"
    check_jobs(run, "cccd", [3])


@plays("1/2/5:discard-oldest", **SHUT_DOWN)
def test_discard_oldest_spares_the_queue_after_shutdown(run):
    assert run.outcomes == "cccd"
    check_jobs(run, "cccd", [3])
