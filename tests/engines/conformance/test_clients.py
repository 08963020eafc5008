"""Retries: attempts that fall due because of how others ended."""

from harness.engines.codes import Stop
from harness.engines.tasks import Part
from tests.engines.conformance.cases import at_least, burst, plays, same_time, wait
from tests.engines.conformance.jobs import check_jobs


@plays(
    "1/1/0",
    arrivals=[burst(2)],
    steps=[wait(0.4)],
    client={"timeout": "20s", "retries": 2, "backoff": "1.2s"},
)
def test_aborted_task_retries_after_its_back_off_until_it_completes(run):
    check_jobs(run, "ca" + "-c" + "--", [1])
    assert run.outcomes == "cc"
    assert at_least(run.spent_s(Part.RETRY), [0, 1.2])
    if jobs := run.records:
        assert jobs.due_s[3] == same_time(jobs.ended_s[1] + 1.2)
    else:
        assert run.spent_s(Part.RETRY) == same_time([0, 1.2])
    assert run.stopped_s < 20


@plays(
    "single",
    arrivals=[burst(1)],
    steps=[wait(0.01)],
    fail="100%",
    client={"timeout": "20s", "retries": 2, "backoff": "100ms", "multiplier": 3},
)
def test_failed_task_retries_until_its_attempts_are_spent(run):
    check_jobs(run, "fff")
    assert (run.outcomes, run.stop) == ("f", Stop.DONE)
    if jobs := run.records:
        assert jobs.due_s[1:] - jobs.ended_s[:2] == same_time([0.1, 0.3])
    else:
        assert run.latency_s == same_time([3 * 0.01 + 0.1 + 0.3])


@plays(
    "single",
    arrivals=[burst(1)],
    steps=[wait(0.7)],
    client={"timeout": "100ms", "retries": 2, "backoff": "50ms"},
)
def test_timed_out_attempt_is_retried_and_still_runs(run):
    check_jobs(run, "ccc")
    assert (run.outcomes, run.peak_queue) == ("t", 2)
    assert run.latency_s == same_time([3 * 0.1 + 2 * 0.05])
    assert (run.attempts.completed, run.attempts.useful_s) == (3, 0)
    assert at_least(run.attempts.held_s, 3 * 0.7)


@plays(
    "1/1/0:discard",
    arrivals=[burst(2)],
    steps=[wait(0.4)],
    client={"timeout": "1.2s", "retries": 1},
)
def test_discarded_attempt_is_over_only_at_its_time_out(run):
    check_jobs(run, "cd" + "-c")
    assert run.outcomes == "cc"
    assert run.spent_s(Part.RETRY) == same_time([0, 1.2])


@plays(
    "1/1/0:caller-runs",
    arrivals=[burst(3)],
    steps=[wait(0.4)],
    callers=1,
    client={"timeout": "100ms", "retries": 1},
)
def test_time_out_runs_from_when_an_attempt_was_due_not_submitted(run):
    check_jobs(run, "cccccc")
    assert run.outcomes == "ttt"
    assert run.latency_s == same_time([2 * 0.1] * 3)
    if jobs := run.records:
        assert at_least(jobs.submitted_s[2:], 0.4)
