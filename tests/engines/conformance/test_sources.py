"""Batches, users and periodic jobs: tasks that depend on how earlier ones ended."""

import numpy as np

from tests.engines.conformance.cases import at_least, burst, plays, same_time, wait


def users(count: int, seconds: float, think: float = 0):
    return {"users": count, "think": f"{think}s", "for": f"{seconds}s"}


@plays("fixed/2", arrivals=[{"batch": 4, "delay": "200ms", "for": "2s"}], steps=[wait(0.05)])
def test_batch_is_due_a_delay_after_the_last_has_settled_until_its_stage_ends(run):
    assert set(run.outcomes) == {"c"}
    due_s, ended_s = (each.reshape(-1, 4) for each in (run.due_s, run.ended_s))
    next_due_s = ended_s.max(axis=1) + 0.2
    assert len(due_s) >= 2
    assert run.tasks.turn.tolist() == np.arange(len(due_s)).repeat(4).tolist()
    assert due_s[1:].ravel() == same_time(next_due_s[:-1].repeat(4))
    assert due_s.max() < 2
    assert at_least(next_due_s[-1], 2)
    assert run.peak_queue <= 4


@plays("single", arrivals=[{"batch": 4, "every": "100ms", "for": "0.3s"}], steps=[wait(0.15)])
def test_fixed_rate_batches_do_not_wait_for_one_another(run):
    assert run.outcomes == "c" * 12
    assert run.tasks.turn.tolist() == [0] * 4 + [1] * 4 + [2] * 4
    assert run.peak_queue > 4


@plays("1/1/0:discard", arrivals=[{"batch": 2, "delay": "1s", "for": "2.3s"}], steps=[wait(0.4)])
def test_without_a_time_out_a_discarded_task_settles_at_once(run):
    assert run.outcomes == "dcdc"  # Within a batch they come in the order of settling.
    assert run.due_s[2] == same_time(run.ended_s[1] + 1)


@plays(
    "fixed/8",
    arrivals=[{"batch": 1, "delay": "500ms", "for": "1.5s"}],
    steps=[wait(0.1)],
    outage={"at": "0s", "for": "2s"},
    client={"timeout": "200ms", "retries": 1},
)
def test_batch_waits_for_retries_but_not_for_jobs_that_timed_out(run):
    assert run.due_s == same_time([0, 2 * 0.2 + 0.5])
    assert (run.outcomes, run.attempts.completed) == ("tt", 4)


@plays("single", arrivals=[users(1, 2, think=0.2)], steps=[wait(0.1)])
def test_user_thinks_after_each_reply(run):
    assert set(run.outcomes) == {"c"}
    assert run.due_s[1:] == same_time(run.ended_s[:-1] + 0.2)
    assert run.due_s[0] <= 0.2
    assert run.due_s[-1] < 2 <= run.ended_s[-1] + 0.202


@plays("fixed/2", arrivals=[users(5, 1.5)], steps=[wait(0.2)])
def test_users_never_have_more_than_one_task_each(run):
    assert set(run.outcomes) == {"c"}
    assert run.due_s[5:] == same_time(np.sort(run.ended_s)[:-5])
    assert (run.timeline.active + run.timeline.queued).max() == 5


@plays("single", arrivals=[users(2, 1.2), users(1, 2)], steps=[wait(0.1)])
def test_users_go_on_into_the_next_stage_if_it_has_room_for_them(run):
    later = run.tasks.span == 1
    assert (later == (run.due_s >= 1.2)).all()
    assert np.abs(run.ended_s[~later] - run.due_s[later][0]).min() < 0.002
    assert run.due_s[later][1:] == same_time(run.ended_s[later][:-1])


@plays("1/1/0", arrivals=[burst(1, 8), users(1, 1)], steps=[wait(0.3)])
def test_user_who_is_refused_does_not_spin(run):
    assert run.outcomes == "caaaa"
    assert run.due_s[1] == 0
    assert at_least(np.diff(run.due_s[1:]), 0.3)


@plays("fixed/4", arrivals=[{"periodic": "1s", "for": "3.5s"}], steps=[wait(1.2)])
def test_periodic_job_never_overlaps_itself(run):
    assert (run.outcomes, run.pool.submitted, run.pool.rejected) == ("cdcd", 2, 0)
    assert run.due_s.tolist() == [0, 1, 2, 3]


@plays(
    "single",
    arrivals=[burst(1, 150), {"periodic": "0.6s", "for": "1.5s"}],
    steps=[wait(0.01)],
    client={"timeout": "20s", "retries": 1},
)
def test_periodic_job_that_is_still_queued_is_passed_over_and_not_retried(run):
    assert (run.outcomes, run.attempts.submitted) == ("ccdd", 2)
    assert run.latency_s[2:] == same_time([0, 0])


@plays(
    "fixed/4",
    mix=[
        {"name": "slow", "arrivals": [{"periodic": "0.7s", "for": "2s"}], "steps": [wait(2)]},
        {"name": "quick", "arrivals": [{"periodic": "0.7s", "for": "2s"}], "steps": [wait(0)]},
    ],
)
def test_periodic_jobs_do_not_stand_in_each_others_way(run):
    assert (run.of("slow").outcomes, run.of("quick").outcomes) == ("cdd", "ccc")
