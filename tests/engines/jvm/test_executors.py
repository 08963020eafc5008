from dataclasses import replace

import numpy as np
import pytest

from harness.engines.base import Caps
from harness.engines.codes import Outcome, Stop
from harness.engines.jvm import engine
from harness.engines.jvm.runtime import load_runtime
from harness.spec.pool import parse_pool
from tests.engines.conformance.cases import burst, detach, spawn, wait
from tests.engines.jvm.support import count, play, probe, refusal

pytestmark = pytest.mark.jvm


@pytest.mark.parametrize(
    ("pool", "threads", "queued"),
    [
        ("single", 1, 12),
        ("fixed/2", 2, 11),
        ("cached", 13, 0),
        ("scheduled/3", 3, 10),
        ("single-scheduled", 1, 12),
        ("work-stealing/4", 4, 9),
        ("per-task", 13, 0),
        ("spring-boot", 8, 5),
        ("tomcat", 13, 0),
    ],
)
def test_preset_holds_13_stuck_tasks_as_its_factory_says(pool, threads, queued):
    run = probe(pool, 13)
    assert count(run, Outcome.UNFINISHED) == 13
    assert (run.peak_threads, run.timeline.queued[0, -1]) == (threads, queued)


@pytest.mark.parametrize("kind", ["linked", "array"])
@pytest.mark.parametrize(
    ("growth", "running"), [("queue-first", [0, 1, 4, 5]), ("threads-first", [0, 1, 2, 3])]
)
def test_either_queue_grows_in_either_order(kind, growth, running):
    run = probe(replace(parse_pool("2/4/2"), queue_kind=kind, growth=growth), 7)
    assert np.flatnonzero(~np.isnan(run.records.started_s)).tolist() == running
    assert np.flatnonzero(run.records.rejected).tolist() == [6]


def test_discard_oldest_evicts_the_head_of_an_array_queue():
    run = probe(replace(parse_pool("1/1/2:discard-oldest"), queue_kind="array"), 4)
    assert np.flatnonzero(run.records.outcome == Outcome.DISCARDED).tolist() == [1]


def test_warm_up_does_not_grow_the_pool_under_test():
    run = play("8/8/8", arrivals=[{"burst": 1}], steps=[{"wait": "1ms"}])
    assert (run.timeline.threads[0, 0], run.peak_threads) == (0, 1)


@pytest.mark.parametrize(
    ("pool", "stop", "completed"),
    [("fixed/2", Stop.DEADLOCK, 0), ("work-stealing/2", Stop.DONE, 4)],
)
def test_only_a_work_stealing_join_escapes_starvation(pool, stop, completed):
    steps = [{"wait": "300ms"}, {"spawn": {"count": 1, "steps": [{"wait": "10ms"}]}}]
    run = play(pool, arrivals=[{"burst": 2}], steps=steps)
    assert (run.stop, count(run, Outcome.COMPLETED)) == (stop, completed)


def test_per_task_stops_at_the_thread_cap():
    run = probe("per-task", 50, caps=Caps(threads=20))
    assert (run.stop, run.peak_threads) == (Stop.THREAD_CAP, 20)


def test_newer_jdks_own_per_task_executor_stops_at_the_thread_cap(newer_jvm):
    run = probe("per-task", 50, caps=Caps(threads=20))
    assert (run.stop, run.peak_threads) == (Stop.THREAD_CAP, 20)


def test_virtual_threads_pass_the_thread_cap(newer_jvm):
    run = probe("virtual", 500, caps=Caps(threads=20))
    assert (run.stop, run.peak_threads, run.blocked[0]) == (Stop.DEADLOCK, 500, 500)


def test_virtual_threads_burn_their_carriers_time(newer_jvm):
    one_carrier = "-Djdk.virtualThreadScheduler.parallelism=1"
    run = play("virtual", one_carrier, arrivals=[{"burst": 4}], steps=[{"cpu": "25ms"}], cpus=2)
    assert count(run, Outcome.COMPLETED) == 4
    assert run.stopped_s >= 4 * 0.025


def test_virtual_is_refused_only_before_jdk_21(monkeypatch):
    def refusal_on(feature):
        runtime = replace(load_runtime(()), feature=feature)
        monkeypatch.setattr(engine, "load_runtime", lambda options: runtime)
        return refusal(parse_pool("virtual"))

    assert "JDK 21 or later" in refusal_on(20).problem
    assert refusal_on(21) is None


@pytest.mark.parametrize(
    ("pool", "words"),
    [
        (replace(parse_pool("1/1/2000000000"), queue_kind="array"), "linked queue"),
        (parse_pool("work-stealing/40000"), "32,767"),
    ],
)
def test_pool_that_the_jvm_could_not_build_is_refused(pool, words):
    assert words in refusal(pool).problem + refusal(pool).fix


@pytest.mark.parametrize(
    "step",
    [
        {"wait": "1s"},
        {"wait": "1s", "uses": "db"},
        {"spawn": {"count": 1, "steps": [{"wait": "1s"}]}},
    ],
)
def test_blocked_virtual_thread_gives_up_its_carrier(newer_jvm, step):
    one_carrier = "-Djdk.virtualThreadScheduler.maxPoolSize=1"
    profile = {"resources": {"db": 1}} if "uses" in step else {}
    run = play(
        "virtual", one_carrier, arrivals=[{"burst": 5}], steps=[step], drain="1500ms", **profile
    )
    assert np.max(run.records.started_s) < np.nanmin(run.records.ended_s)


@pytest.mark.parametrize("web", ["virtual", "work-stealing/2", "per-task", "scheduled/2"])
@pytest.mark.parametrize("other", ["virtual", "work-stealing/2", "1/1/0:caller-runs"])
def test_any_executor_can_wait_for_subtasks_on_any_other(newer_jvm, web, other):
    steps = [spawn(2, wait(0.05, uses="db"), pool="other"), detach("mail", wait(0), pool="other")]
    pools = {"web": web, "other": other}
    run = play(web, pools=pools, arrivals=[burst(3)], steps=steps, resources={"db": 1})
    assert (run.stop, run.outcomes, run.of("mail").outcomes) == (Stop.DONE, "ccc", "ccc")
