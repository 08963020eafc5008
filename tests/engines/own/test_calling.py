"""How the engines load and call a user's code."""

import contextlib
import threading
from functools import partial

import psutil
import pytest

from harness.engines.base import Watch
from harness.engines.codes import Outcome, Stop
from harness.engines.own.java import JavaTaskEngine
from harness.engines.own.python import PythonTaskEngine, sent_function
from harness.errors import InputError, RunError
from harness.spec.pool import parse_pool
from harness.spec.profile_file import load_profile
from harness.workload.script import write_script
from tests.engines.own import samples
from tests.support import wait_until

SAMPLES = "tests.engines.own.samples"


def scene(tasks: int = 20, **more):
    profile = load_profile({"arrivals": [{"burst": tasks}], **more}, needs_steps=False)
    return profile.setup(parse_pool("fixed/2")), write_script(profile, 1)


def play(engine, tasks: int = 20, **more):
    outcomes = []
    watch = Watch(on_tasks=lambda piece: outcomes.extend(piece.outcome), detail=True)
    return engine.play(*scene(tasks, **more), watch), outcomes


def python(name: str) -> PythonTaskEngine:
    return PythonTaskEngine(task=f"{SAMPLES}:{name}")


def java(name: str, classpath: str) -> JavaTaskEngine:
    return JavaTaskEngine(task=f"acme.Samples${name}", classpath=classpath)


def test_wall_and_cpu_time_are_measured_for_each_call():
    sleeping, burning = (
        play(python(name), 6)[0].task_times for name in ("sleeps", "holds_the_gil")
    )
    assert (sleeping.calls, sleeping.failed) == (6, 0)
    assert sleeping.cpu.at(50) < 0.01 < 0.05 <= sleeping.wall.at(0)
    assert burning.cpu.at(50) == pytest.approx(0.02, rel=0.2)


def test_function_that_prints_reads_throws_or_exits_spoils_no_record():
    totals, outcomes = play(python("misbehaves"))
    assert (totals.stop, outcomes.count(Outcome.FAILED), len(outcomes)) == (Stop.DONE, 8, 20)
    trace = totals.task_times.first_trace
    assert "in misbehaves" in trace
    assert "own_task" not in trace


def test_function_that_hangs_is_unfinished():
    totals, outcomes = play(python("hangs"), 3, drain="300ms")
    assert (totals.stop, outcomes) == (Stop.TIME, [Outcome.UNFINISHED] * 3)


def test_function_that_ends_its_process_fails_the_run_by_name():
    with pytest.raises(RunError, match=r"ends_its_process.*code 7"):
        play(python("ends_its_process"))


def test_process_that_a_function_starts_ends_with_the_run():
    trace = play(python("starts_a_process"), 1)[0].task_times.first_trace
    with contextlib.suppress(psutil.NoSuchProcess):
        started = psutil.Process(int(trace.split()[-1]))
        wait_until(lambda: started.status() == psutil.STATUS_ZOMBIE, "it has ended")


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ("com.acme.Render", "MODULE:FUNCTION.*--engine jvm"),
        ("shop/orders.py:handle", "MODULE:FUNCTION"),
        ("no_such.orders:handle", "finds no module no_such.orders"),
        (f"{SAMPLES}:absent", "has no absent"),
        (f"{SAMPLES}:NOT_A_FUNCTION", "Name a function"),
        (f"{SAMPLES}:needs_an_order", "no arguments.*order"),
        (f"{SAMPLES}:is_a_coroutine", "runs none of its code"),
    ],
)
def test_function_that_cannot_be_called_is_refused_before_any_load(task, words):
    with pytest.raises(InputError, match=words):
        PythonTaskEngine(task=task).prepare()


def test_failed_import_shows_the_users_own_line(tmp_path, monkeypatch):
    (tmp_path / "orders.py").write_text("import absent_driver\n", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r'(?s)orders.py", line 1.*absent_driver'):
        PythonTaskEngine(task="orders:handle").prepare()


def test_function_that_only_makes_a_coroutine_is_never_taken_for_a_quick_one():
    with pytest.raises(RunError, match="runs none of its code"):
        play(python("makes_a_coroutine"))


def test_api_can_send_a_closure_with_its_lock_or_a_partial():
    lock = threading.Lock()

    def closure():
        with lock:
            raise ValueError("from the closure")

    for function, failed in ((closure, 2), (partial(samples.needs_an_order, 1), 0)):
        assert play(PythonTaskEngine(**sent_function(function)), 2)[0].task_times.failed == failed


def test_function_that_cannot_be_sent_is_refused():
    unsendable = (each for each in ())
    with pytest.raises(InputError, match="top level of a module"):
        sent_function(lambda: unsendable)


@pytest.mark.parametrize(
    "more", [{"fail": "1%"}, {"outage": {"at": "1s", "for": "1s"}}, {"steps": [{"wait": "1s"}]}]
)
def test_what_only_steps_could_do_is_refused(more):
    assert f"`{next(iter(more))}`" in python("sleeps").refusal(*scene(**more)).problem


@pytest.mark.jvm
def test_class_that_prints_or_throws_spoils_no_record_and_gets_an_ordinary_jvm(classpath):
    totals, outcomes = play(java("Misbehaves", classpath))
    assert (totals.stop, outcomes.count(Outcome.FAILED), len(outcomes)) == (Stop.DONE, 10, 20)
    assert "acme.Samples$Misbehaves" in totals.task_times.first_trace
    assert "poolproof" not in totals.task_times.first_trace


@pytest.mark.jvm
def test_class_that_ends_its_process_fails_the_run_by_name(classpath):
    with pytest.raises(RunError, match=r"EndsItsProcess.*code 7"):
        play(java("EndsItsProcess", classpath))


@pytest.mark.jvm
@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("acme.Absent", "no such class.*--classpath"),
        ("orders:handle", "--engine python"),
        ("acme.Samples", "neither a Runnable nor a Callable"),
        ("acme.Samples$NeedsAnOrder", "constructor with no arguments"),
        ("acme.Samples$CannotBeMade", "(?s)making it failed.*no database"),
    ],
)
def test_class_that_cannot_be_made_is_refused_before_any_load(classpath, name, words):
    with pytest.raises(InputError, match=words):
        JavaTaskEngine(task=name, classpath=classpath).prepare()
