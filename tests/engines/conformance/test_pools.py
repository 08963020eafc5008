"""Several pools, work that nobody waits for, and the critical path through them."""

import numpy as np

from harness.engines.base import Caps
from harness.engines.codes import Stop
from harness.engines.tasks import Part
from tests.engines.conformance.cases import (
    at_least,
    burst,
    detach,
    even,
    pause,
    plays,
    same_time,
    spawn,
    wait,
)
from tests.engines.conformance.jobs import check_jobs


def each_pool(run, figure: str) -> list[float]:
    return [getattr(pool, figure) for pool in run.pools]


@plays(
    pools={"web": "fixed/2", "async": "single"},
    arrivals=[burst(2)],
    steps=[spawn(2, wait(0.3), pool="async")],
)
def test_subtasks_on_a_pool_of_their_own_cannot_starve(run):
    assert (run.outcomes, run.stop) == ("cc", Stop.DONE)
    assert (each_pool(run, "submitted"), each_pool(run, "peak_threads")) == ([2, 4], [2, 1])
    assert at_least(run.latency_s.max(), 4 * 0.3)
    assert run.spent_s("async").max() > 2 * 0.3
    assert run.timeline.queued.max(axis=1).tolist() == [0, 3]


@plays(
    pools={"web": "1/1/0", "jobs": "1/1/1:discard"},
    mix=[
        {"name": "page", "arrivals": [burst(2)], "steps": [wait(0.5)]},
        {"name": "job", "pool": "jobs", "arrivals": [burst(4)], "steps": [wait(0.5)]},
    ],
)
def test_kinds_arrive_at_their_own_pools_under_their_own_policies(run):
    assert (run.of("page").outcomes, run.of("job").outcomes) == ("ac", "ddcc")
    assert each_pool(run, "rejected") == run.timeline.rejected[:, -1].tolist() == [1, 2]


@plays(
    pools={"web": "single", "async": "1/1/0:caller-runs"},
    arrivals=[burst(1), pause(0.2), burst(1, 0.001)],
    steps=[spawn(3, wait(0.6), pool="async")],
)
def test_caller_runs_holds_a_thread_of_the_submitting_pool(run):
    assert at_least(run.started_s[1], 2 * 0.6)
    assert at_least(run.latency_s[0], 2 * 0.6)
    assert (run.callers.most_at_once, run.tasks.caller_ran.any()) == (0, False)
    assert run.pools[1].rejected >= 1
    assert at_least(run.spent_s(Part.WORK)[0], 2 * 0.6)


@plays(
    pools={"web": "fixed/2", "async": "fixed/4"},
    arrivals=[burst(2)],
    steps=[wait(0.4), spawn(1, spawn(1, wait(0), pool="web"), pool="async")],
)
def test_pools_that_wait_for_each_other_deadlock(run):
    check_jobs(run, "u" * 6)
    assert (run.stop, run.joining) == (Stop.DEADLOCK, 4)
    assert run.timeline.queued[:, -1].tolist() == [2, 0]


@plays(
    pools={"web": "single", "async": "fixed/2"},
    arrivals=[burst(1)],
    steps=[{"uses": "db", "steps": [spawn(1, wait(0, uses="db"), pool="async")]}],
    resources={"db": 1},
)
def test_pools_share_resources(run):
    assert (run.stop, run.blocked) == (Stop.DEADLOCK, [1, 1])


@plays(
    caps=Caps(threads=20),
    pools={"web": "fixed/12", "async": "cached"},
    arrivals=[burst(11), pause(0.5), burst(1)],
    steps=[wait(1), spawn(1, wait(30), pool="async")],
)
def test_thread_cap_is_over_all_pools(run):
    assert (run.stop, each_pool(run, "peak_threads")) == (Stop.THREAD_CAP, [12, 8])


@plays(
    pools={"web": "1/1/0", "async": "2/2/0"},
    arrivals=[pause(0.2), burst(1)],
    steps=[wait(0.8), spawn(1, wait(0), pool="async")],
    pool_options={"prestart": True},
    shutdown={"at": "0.8s", "wait": "20s"},
)
def test_every_pool_is_prestarted_and_shut_down(run):
    assert run.timeline.threads[:, 0].tolist() == [1, 2]
    assert (run.outcomes, each_pool(run, "rejected")) == ("f", [0, 1])


@plays(
    pools={"web": "single", "mail": "1/1/1"},
    arrivals=[even(10, 0.3)],
    steps=[wait(0.05), detach("receipt", wait(1.5), pool="mail")],
    client={"timeout": "1.2s"},
)
def test_work_that_nobody_waits_for_has_a_fate_of_its_own_and_no_time_out(run):
    receipts = run.of("receipt")
    assert (run.outcomes, receipts.outcomes, run.stop) == ("ccc", "cca", Stop.DONE)
    assert at_least(receipts.due_s, run.started_s + 0.05)
    assert at_least(run.ended_s, receipts.due_s)
    assert at_least(receipts.ended_s[:2], [1.5, 3])
    assert receipts.spent_s("mail")[1] > 0.5
    assert (run.attempts.submitted, run.attempts.rejected) == (3, 0)


@plays(
    "fixed/4",
    arrivals=[burst(1) | {"warmup": True}, burst(1)],
    steps=[wait(0.3), detach("audit", wait(30))],
    drain="1.5s",
)
def test_detached_work_belongs_to_the_stage_of_its_task_and_can_be_left_over(run):
    audits = run.of("audit")
    assert (run.outcomes, audits.outcomes, run.stop) == ("cc", "uu", Stop.TIME)
    assert (sorted(audits.tasks.span), run.pool.submitted) == ([0, 1], 2)


@plays("1/1/0:caller-runs", arrivals=[burst(1)], steps=[detach("audit", wait(0.4))])
def test_detached_work_that_its_parent_has_to_run_delays_it(run):
    assert at_least(run.spent_s(Part.WORK), 0.4)
    assert (run.tasks.caller_ran[0], run.of("audit").tasks.caller_ran[0]) == (False, True)


@plays(
    pools={"web": "single", "async": "fixed/4"},
    mix=[
        {"name": "hog", "pool": "async", "arrivals": [burst(1)], "steps": [wait(1.2, uses="db")]},
        {
            "name": "page",
            "arrivals": [pause(0.4), burst(1)],
            "steps": [
                {
                    "spawn": {
                        "pool": "async",
                        "tasks": [{"steps": [wait(0, uses="db")]}, {"steps": [wait(1.6)]}],
                    }
                }
            ],
        },
    ],
    resources={"db": 1},
)
def test_only_the_subtask_that_ends_last_counts_towards_a_tasks_time(run):
    page = run.of("page")
    assert run.resources[0].waited_s > 0.2
    assert page.spent_s("db") == [0]
    assert at_least(page.spent_s(Part.WORK), 1.6)


@plays(
    pools={"web": "single", "async": "1/1/0:caller-runs"},
    mix=[
        {"name": "hog", "pool": "async", "arrivals": [burst(1)], "steps": [wait(1.5, uses="db")]},
        {
            "name": "page",
            "arrivals": [pause(0.4), burst(1)],
            "steps": [spawn(2, wait(0.1, uses="db"), pool="async")],
        },
    ],
    resources={"db": 1},
)
def test_subtasks_that_the_parent_ran_itself_count_towards_its_time(run):
    assert run.resources[0].waited_s > 0.5
    assert run.of("page").spent_s("db")[0] > 0.5


DRAWN = {
    "pools": {"web": "cached", "async": "cached"},
    "arrivals": [{"rate": "30/s", "for": "1s"}],
    "mix": [
        {"name": "page", "share": 0.5, "fail": "30%", "steps": [wait(0)]},
        {
            "name": "order",
            "share": 0.5,
            "steps": [spawn(2, {"wait": {"exponential": "300ms"}}, pool="async")],
        },
    ],
}


@plays(**DRAWN)
def test_every_engine_gets_the_same_tasks(run):
    """The schedule is drawn with NumPy, and the simulator draws as it goes."""
    schedule = run.case.schedule()
    tasks, subtasks = slice(schedule.tasks), slice(schedule.tasks, None)
    least_s = np.zeros(schedule.tasks)
    np.maximum.at(least_s, schedule.labels.parent_of[subtasks], schedule.service_s[subtasks])
    kinds, last_op = schedule.labels.kind_of[tasks], schedule.first_op[1:][tasks] - 1
    fails = (kinds == 0) & (schedule.op_arg[last_op] == 1)
    assert run.due_s.tolist() == schedule.due_s.tolist()
    assert run.tasks.kind.tolist() == kinds.tolist()
    assert run.outcomes == "".join("cf"[each] for each in fails.tolist())
    assert at_least(run.latency_s, least_s)
    if run.records is None:
        assert run.latency_s == same_time(least_s)
