"""What a running job does: each `Op`."""

import numpy as np
import psutil
import pytest

from harness.engines.codes import Stop
from harness.engines.tasks import Part
from tests.engines.conformance.cases import (
    at_least,
    burst,
    even,
    pause,
    plays,
    same_time,
    spawn,
    wait,
)
from tests.engines.conformance.jobs import check_jobs


@plays("single", arrivals=[burst(2)], steps=[wait(0.1), {"cpu": "30ms"}, wait(0), wait(0.05)])
def test_steps_follow_one_another(run):
    assert run.outcomes == "cc"
    assert at_least(run.ran_s, 0.18)


@pytest.mark.skipif(not hasattr(psutil.Process, "cpu_affinity"), reason="cannot pin a process")
@plays("fixed/4", arrivals=[burst(4)], steps=[{"cpu": "50ms"}])
def test_cpu_steps_share_one_core_unless_the_profile_has_more(run):
    assert run.outcomes == "cccc"
    assert at_least(run.ended_s.max(), 4 * 0.05)
    assert run.spent_s(Part.CPU).sum() > 0.05
    assert run.cpu_s == pytest.approx(4 * 0.05, rel=0.05)


@plays(
    "fixed/3",
    arrivals=[burst(1), pause(0.5), burst(1), burst(1, 200)],
    steps=[wait(0.01)],
    outage={"at": "0.5s", "for": "0.8s"},
)
def test_outage_holds_only_the_waits_that_would_end_in_it(run):
    assert run.ended_s[0] < 1.3
    assert at_least(run.ended_s[1], 1.3)
    assert run.ran_s[2] < 2 + 0.8
    assert run.spent_s(Part.OUTAGE)[1:] == same_time([1.3 - run.started_s[1] - 0.01, 0])


@plays("single", arrivals=[burst(40)], steps=[wait(0.001)], fail="50%")
def test_the_jobs_drawn_to_fail_do_and_their_thread_lives_on(run):
    drawn = run.case.schedule().op_arg[1::2]
    assert run.outcomes == "".join("cf"[each] for each in drawn)
    assert (set(run.outcomes), run.peak_threads) == ({"c", "f"}, 1)
    assert at_least(run.pool.busy_s, 40 * 0.001)


@plays("fixed/6", arrivals=[burst(6)], steps=[wait(0.3, uses="db")], resources={"db": 2})
def test_resource_lets_only_its_size_through_at_a_time(run):
    assert at_least(np.sort(run.ended_s), [0.3, 0.3, 0.6, 0.6, 0.9, 0.9])
    (db,) = run.resources
    assert 0 < db.waited_s <= (run.ran_s - 0.3).sum() + 0.01
    assert (db.requests, db.timeouts, run.timeline.blocked.max()) == (6, 0, 4)
    assert at_least(db.held_s, 6 * 0.3)
    waited_s = run.spent_s("db")
    assert [db.waited_s, db.longest_wait_s] == same_time([waited_s.sum(), waited_s.max()])


@plays(
    "fixed/4",
    arrivals=[burst(1, 30), pause(0.3), even(2.5, 1.2)],
    steps=[wait(0.05, uses="db")],
    resources={"db": 1},
)
def test_resource_is_first_come_first_served(run):
    assert np.argsort(run.ended_s).tolist() == [0, 1, 2, 3]


@plays(
    "fixed/3",
    arrivals=[burst(3)],
    steps=[wait(1, uses="db")],
    resources={"db": {"size": 1, "timeout": "200ms"}},
)
def test_job_fails_when_it_waits_too_long_for_a_unit(run):
    assert sorted(run.outcomes) == ["c", "f", "f"]
    assert at_least(run.latency_s, 0.2)
    (db,) = run.resources
    assert at_least(db.waited_s, 2 * 0.2)
    assert (db.requests, db.timeouts) == (3, 2)
    assert 1 <= db.held_s + 0.002 <= run.stopped_s + 0.004


@plays(
    "single",
    arrivals=[burst(3)],
    steps=[{"uses": "outer", "steps": [{"uses": "db", "steps": [wait(0, uses="db")]}]}],
    resources={"outer": 1, "db": {"size": 1, "timeout": "50ms"}},
)
def test_failed_job_gives_back_what_it_holds(run):
    """Each takes the only unit and asks for another. With a time-out, that is no deadlock."""
    assert (run.outcomes, run.stop) == ("fff", Stop.DONE)


@plays("fixed/3", arrivals=[burst(1)], steps=[wait(0.1), spawn(2, wait(0.5)), wait(0.1)])
def test_subtasks_run_side_by_side_while_their_parent_waits(run):
    check_jobs(run, "ccc")
    assert (run.outcomes, run.peak_threads, run.timeline.active.max()) == ("c", 3, 3)
    assert run.threads_before(0.08) <= 1
    assert at_least(run.latency_s, 0.1 + 0.5 + 0.1)


@plays("2/2/0", arrivals=[burst(1)], steps=[spawn(2, wait(0.5)), spawn(1, wait(0))])
def test_parent_of_a_dropped_subtask_waits_for_the_rest_and_fails(run):
    check_jobs(run, "fca-", [2])
    assert run.outcomes == "f"
    assert at_least(run.latency_s, 0.5)


@plays("1/1/0:discard", arrivals=[burst(1)], steps=[spawn(1, wait(0))])
def test_discarded_subtask_does_not_hang_its_parent(run):
    check_jobs(run, "fd", [1])
    assert (run.outcomes, run.stop) == ("f", Stop.DONE)


@plays("1/1/0:caller-runs", arrivals=[burst(1)], steps=[spawn(2, wait(0.1), spawn(1, wait(0.1)))])
def test_under_caller_runs_the_parent_thread_runs_its_subtasks(run):
    check_jobs(run, "ccccc", [1, 2, 3, 4])
    assert (run.outcomes, run.callers.most_at_once) == ("c", 0)
    assert at_least(run.ran_s[0], 0.4)
