"""What is particular to the python engine. The rules of play are in ../conformance."""

import io
import subprocess
from dataclasses import replace

import numpy as np
import psutil
import pytest

from harness.engines.base import Caps, Watch
from harness.engines.codes import Outcome, Stop
from harness.engines.driver import job_frames
from harness.engines.python.engine import PythonEngine, driver_command
from harness.engines.wire import read_message, write_message
from harness.errors import RunError
from harness.spec.loading import load_profile
from harness.spec.pool import parse_pool
from harness.machine import machine_cpus, probe_schedule
from tests.engines.conformance.cases import Played, burst, case_of, even, spawn, wait
from tests.engines.conformance.invariants import check_invariants


def play(pool: str, caps: Caps | None = None, **profile) -> Played:
    case = case_of(pool, caps, **profile)
    schedule = case.schedule()
    records = PythonEngine(case.caps).play(case.pool, schedule, Watch())
    played = Played(**vars(records), case=case, schedule=schedule)
    check_invariants(played, real=True)
    return played


@pytest.mark.parametrize("name", ["scheduled/2", "single-scheduled", "work-stealing/4", "virtual"])
def test_executors_that_only_java_has_are_refused_by_name(name):
    refusal = PythonEngine().refusal(parse_pool(name), None)
    assert name in refusal
    assert "--engine jvm" in refusal


def test_array_queue_is_refused():
    pool = parse_pool("2/4/8").with_options(queue_kind="array")
    assert "array queue. Use --engine jvm" in PythonEngine().refusal(pool, None)


def test_more_cores_than_the_machine_has_are_refused():
    steps, cpus = [{"cpu": "1ms"}], machine_cpus() + 1
    profile = load_profile({"arrivals": [burst(1)], "steps": steps, "cpus": cpus})
    assert "--engine sim" in PythonEngine().refusal(parse_pool("single"), profile)


def test_users_files_cannot_shadow_the_drivers_code(tmp_path, monkeypatch):
    for name in ("harness", "queue"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(9)", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert play("single", arrivals=[burst(1)], steps=[wait(0)]).outcomes == "c"


def test_driver_loads_nothing_heavy():
    python, *options = driver_command()
    command = [python, "-X", "importtime", *options]
    loaded = subprocess.run(command, input=b"", capture_output=True, check=True).stderr
    assert b"harness.pool" in loaded
    assert b"numpy" not in loaded
    assert b"pydantic" not in loaded


@pytest.mark.parametrize("messages_read", [None, 0, 1])
def test_driver_exits_when_its_input_closes(messages_read):
    """Within the schedule, during start-up, or with the run under way."""
    case = case_of("single", arrivals=[burst(1)], steps=[wait(50)])
    job = io.BytesIO()
    write_message(job, job_frames(case.pool, case.schedule(), case.caps))
    pipe = subprocess.PIPE
    with subprocess.Popen(driver_command(), stdin=pipe, stdout=pipe) as driver:
        driver.stdin.write(job.getvalue()[: 100 if messages_read is None else None])
        driver.stdin.flush()
        for _ in range(messages_read or 0):
            read_message(driver.stdout)
        driver.stdin.close()
        assert driver.wait(20) == 0


def test_error_on_a_worker_fails_the_run_with_its_reason():
    schedule = replace(probe_schedule(1), op_arg=np.array([7], np.int32))  # No such resource.
    with pytest.raises(RunError, match="IndexError"):
        PythonEngine().play(parse_pool("single"), schedule, Watch())


@pytest.mark.parametrize("policy", ["abort", "caller-runs", "discard", "discard-oldest"])
def test_records_are_consistent_though_the_stop_comes_in_full_flow(policy):
    run = play(
        f"4/16/8:{policy}",
        arrivals=[even(8000, 1)],
        steps=[wait(0.001, uses="db"), spawn(1, wait(0.0005))],
        resources={"db": {"size": 4, "timeout": "2ms"}},
        client={"timeout": "5ms", "retries": 1},
        fail="10%",
        callers=4,
        shutdown={"at": "0.3s", "mode": "now"},
    )
    assert run.stop == Stop.TIME
    assert (run.outcome == Outcome.UNFINISHED).sum() <= 2 * (16 + 4) + 8 + 1


def test_busy_pool_with_a_thread_to_spare_is_never_taken_for_deadlocked():
    arrivals = [{"batch": 2, "delay": "1ms", "for": "0.5s"}]
    run = play(
        "fixed/3", arrivals=arrivals, steps=[spawn(3, wait(0, uses="db"))], resources={"db": 1}
    )
    assert run.stop == Stop.DONE


def test_workers_take_tasks_while_a_long_burst_is_being_submitted():
    run = play("fixed/4", arrivals=[burst(400)], steps=[wait(0)])
    assert run.started_s[100] < run.submitted_s[-1]


def test_payload_larger_than_the_cap_is_never_allocated():
    caps = Caps(memory_bytes=2**20)
    run = play("single", caps, arrivals=[burst(1)], steps=[wait(0)], payload="512MiB")
    assert (run.stop, run.outcomes) == (Stop.MEMORY_CAP, "-")
    assert run.peak_memory_bytes < 2**20


def test_prestart_keeps_to_the_thread_cap():
    run = play("tomcat", Caps(threads=4), arrivals=[burst(1)], steps=[wait(0)])
    assert (run.stop, run.peak_threads, run.outcomes) == (Stop.THREAD_CAP, 4, "-")


def test_record_arrays_do_not_count_as_the_pools_memory():
    stop = {"at": "0.2s", "mode": "now"}
    run = play("1/1/1", arrivals=[even(1000, 300)], steps=[wait(0)], shutdown=stop)
    assert run.peak_memory_bytes < 2 * 2**20  # 300,000 records take 12 MiB.


@pytest.mark.skipif(not hasattr(psutil.Process, "cpu_affinity"), reason="cannot pin a process")
@pytest.mark.parametrize(
    ("tasks", "step", "pinned"),
    [(6000, wait(0), True), (6000, {"cpu": "1us"}, False), (10, wait(0), False)],
)
def test_only_a_busy_run_with_no_cpu_steps_is_kept_to_one_core(tasks, step, pinned):
    case = case_of("fixed/2", arrivals=[burst(tasks)], steps=[step])
    others, cores = set(psutil.Process().children()), []

    def look() -> None:
        (driver,) = set(psutil.Process().children()) - others
        cores.extend(driver.cpu_affinity())

    PythonEngine().play(case.pool, case.schedule(), Watch(on_ready=look))
    assert len(cores) == (1 if pinned else machine_cpus())
