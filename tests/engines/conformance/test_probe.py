"""Tasks that never finish, submitted in lockstep: a pool takes in max + queue of them."""

from harness.engines.base import Caps
from harness.engines.codes import Stop
from tests.engines.conformance.cases import probes
from tests.engines.conformance.jobs import check_jobs


def held(run):
    assert run.stop == Stop.DEADLOCK
    return run.timeline.threads[0, -1], run.timeline.queued[0, -1]


@probes("2/4/8", 13)
def test_2_4_8_takes_12_of_13(run):
    assert (run.outcomes, held(run), run.blocked) == ("u" * 12 + "a", (4, 8), [4, 0])
    assert (run.peak_threads, run.peak_queue) == (4, 8)


@probes("10/50/200", 210)
def test_10_50_200_has_no_eleventh_thread_at_task_210(run):
    assert held(run) == (10, 200)


@probes("0/2/1", 4)
def test_first_thread_empties_the_queue_before_the_next_task_comes(run):
    assert (run.outcomes, held(run)) == ("uuua", (2, 1))


@probes("tomcat", 205)
def test_tomcat_queues_only_past_200_threads(run):
    assert (run.pool.rejected, held(run)) == (0, (200, 5))


@probes("1/1/2:discard-oldest", 5)
def test_discard_oldest_keeps_the_newest(run):
    assert (run.outcomes, held(run)) == ("udduu", (1, 2))
    check_jobs(run, "udduu", [3, 4])


@probes("2/4/8:caller-runs", 300)
def test_caller_runs_ends_with_all_200_callers_held(run):
    check_jobs(run, "u" * 212 + "-" * 88, list(range(12, 212)))
    assert (run.outcomes, held(run), run.blocked) == ("u" * 300, (4, 8), [204, 0])
    assert run.callers.most_at_once == 200


@probes("fixed/2", 100_000)
def test_unbounded_queue_takes_everything(run):
    assert (run.pool.rejected, held(run)) == (0, (2, 99_998))


@probes("per-task", 50, caps=Caps(threads=30))
def test_per_task_stops_at_the_thread_cap(run):
    assert (run.stop, run.peak_threads) == (Stop.THREAD_CAP, 30)
