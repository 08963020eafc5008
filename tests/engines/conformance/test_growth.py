"""How a pool admits tasks, grows and shrinks, as the JDK's and Tomcat's do."""

import numpy as np

from harness.engines.codes import Stop
from tests.engines.conformance.cases import at_least, burst, even, pause, plays, same_time, wait


@plays("2/4/8", arrivals=[burst(13)], steps=[wait(0.5)])
def test_pool_fills_core_then_queue_then_max_then_rejects(run):
    assert (run.outcomes, run.stop) == ("c" * 12 + "a", Stop.DONE)
    assert (run.peak_threads, run.peak_queue) == (4, 8)
    # The two that overflow the queue overtake it.
    assert np.flatnonzero(run.started_s < run.first_end_s).tolist() == [0, 1, 10, 11]
    timeline = run.timeline
    assert (4, 4, 8) in zip(*timeline.threads, *timeline.active, *timeline.queued, strict=True)
    assert (run.pool.rejected, run.pool.rejected_while_idle, timeline.rejected[0, -1]) == (1, 0, 1)
    assert 0 <= run.tasks.grew_s <= run.started_s[10] + 1e-6


@plays("single", arrivals=[even(50, 0.2)], steps=[wait(0.1)])
def test_queue_is_served_in_order_and_arrivals_do_not_wait_for_it(run):
    assert run.outcomes == "c" * 10
    assert at_least(np.diff(run.started_s), 0.1)
    assert run.spent_s("pool")[-1] > 0.1
    waited_s = run.spent_s("pool")
    assert [run.pool.waited_s, run.pool.longest_wait_s] == same_time([sum(waited_s), max(waited_s)])
    assert run.pool.started == 10
    assert at_least(run.pool.busy_s, 10 * 0.1)


@plays("3/3/5", arrivals=[even(5, 1)], steps=[wait(0.001)])
def test_below_core_a_thread_starts_though_others_are_idle(run):
    assert (run.outcomes, run.peak_threads) == ("ccccc", 3)


@plays("0/4/5", arrivals=[burst(4)], steps=[wait(0.05)])
def test_core_zero_has_one_thread_until_the_queue_fills(run):
    assert (run.outcomes, run.peak_threads) == ("cccc", 1)


@plays("2/8/unbounded", arrivals=[burst(30)], steps=[wait(0.02)])
def test_unbounded_queue_never_grows_past_core(run):
    assert (run.outcomes, run.peak_threads) == ("c" * 30, 2)
    assert np.isnan(run.tasks.grew_s)


@plays("1/2/0", arrivals=[burst(3), pause(1.2), burst(3)], steps=[wait(0.5)])
def test_hand_off_takes_only_what_a_thread_can_start(run):
    assert (run.outcomes, run.peak_threads, run.peak_queue) == ("ccacca", 2, 0)


@plays("2/4/2", arrivals=[burst(7)], steps=[wait(0.5)], pool_options={"growth": "threads-first"})
def test_threads_first_reaches_max_before_it_queues(run):
    assert run.outcomes == "cccccca"
    assert np.flatnonzero(run.started_s < run.first_end_s).tolist() == [0, 1, 2, 3]


@plays("3/3/0", arrivals=[pause(0.5), burst(1)], steps=[wait(0)], pool_options={"prestart": True})
def test_prestart_fills_core_before_any_task(run):
    assert (run.outcomes, run.timeline.threads[0, 0], run.timeline.active[0, 0]) == ("c", 3, 0)


@plays(
    "1/3/0",
    arrivals=[burst(3), pause(2), burst(1)],
    steps=[wait(0.5)],
    pool_options={"keep_alive": "600ms"},
)
def test_extra_threads_retire_after_a_whole_keep_alive(run):
    timeline = run.timeline
    shrunk = (timeline.time_s > run.first_end_s) & (timeline.threads[0] < 3)
    assert at_least(timeline.time_s[shrunk], 0.5 + 0.6)
    assert (run.outcomes, run.peak_threads, timeline.threads[0, -1]) == ("cccc", 3, 1)


@plays(
    "2/2/5",
    arrivals=[burst(2), pause(1.5), burst(1)],
    steps=[wait(0.3)],
    pool_options={"keep_alive": "200ms", "core_timeout": True},
)
def test_core_time_out_empties_the_pool(run):
    assert (run.outcomes, run.peak_threads, run.threads_before(1.5)) == ("ccc", 2, 0)


@plays(
    "1/2/1",
    arrivals=[
        burst(3) | {"warmup": True},
        pause(2.5) | {"warmup": True},
        pause(0.1),
        burst(1),
        pause(0.3),
        burst(3),
    ],
    steps=[wait(0.7)],
    pool_options={"keep_alive": "100ms"},
)
def test_warm_up_is_played_and_left_out_of_the_totals(run):
    assert run.outcomes == "ccc" + "ccca"
    assert at_least(run.tasks.grew_s, 2.6)
    assert (run.pool.submitted, run.pool.started, run.attempts.completed) == (4, 3, 3)


TRICKLE = {"steps": [wait(0.001)], "pool_options": {"keep_alive": "1.2s"}}


@plays("1/4/8", arrivals=[burst(4 + 8, 300), pause(1), even(10, 2)], **TRICKLE)
def test_trickle_keeps_a_queued_pool_large(run):
    """The longest-idle thread is woken, so each of the four gets a task every 0.4 s."""
    assert run.timeline.threads[0, -1] == 4


@plays("1/8/0", arrivals=[burst(8, 400), pause(1), even(10, 2)], **TRICKLE)
def test_trickle_lets_a_hand_off_pool_shrink(run):
    """The last thread to go idle is woken, so the others time out."""
    assert run.peak_threads == 8
    assert run.timeline.threads[0, -1] <= 4


@plays("tomcat", arrivals=[burst(5), pause(1.2), burst(30)], steps=[wait(0.5)])
def test_tomcat_uses_its_ten_spare_threads_and_then_grows(run):
    assert (run.timeline.threads[0, 0], run.threads_before(1.2), run.peak_threads) == (10, 10, 30)


@plays("spring-boot", arrivals=[burst(24)], steps=[wait(0.3)])
def test_spring_boot_stays_at_eight_threads(run):
    assert (run.outcomes, run.peak_threads, run.peak_queue) == ("c" * 24, 8, 16)


@plays("cached", arrivals=[burst(20), pause(1.2), burst(10)], steps=[wait(0.5)])
def test_cached_grows_without_queueing_and_reuses_its_threads(run):
    assert (run.outcomes, run.peak_threads, run.peak_queue) == ("c" * 30, 20, 0)


@plays("per-task", arrivals=[burst(20), pause(1.2), burst(10)], steps=[wait(0.5)])
def test_per_task_keeps_no_thread(run):
    assert (run.outcomes, run.peak_threads, run.peak_queue) == ("c" * 30, 20, 0)
    assert run.threads_before(1.2) == 0


@plays("scheduled/2", engines=["jvm"], arrivals=[burst(6)], steps=[wait(0.2)])
def test_scheduled_pool_never_passes_its_size(run):
    assert (run.outcomes, run.peak_threads) == ("c" * 6, 2)
    assert at_least(run.stopped_s, 3 * 0.2)


@plays("work-stealing/2", engines=["jvm"], arrivals=[burst(6)], steps=[wait(0.2)])
def test_sleeping_tasks_bring_a_work_stealing_pool_no_more_threads(run):
    assert (run.outcomes, run.peak_threads) == ("c" * 6, 2)
    assert at_least(run.stopped_s, 3 * 0.2)
