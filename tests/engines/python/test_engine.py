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
from harness.engines.http.plans import as_plan
from harness.engines.python import dispatcher
from harness.engines.python.engine import PythonEngine, driver_command
from harness.engines.wire import read_message, write_message
from harness.errors import RunError
from harness.machine import machine_cpus
from tests.engines.conformance.cases import Played, burst, case_of, even, probe_of, spawn, wait
from tests.engines.conformance.invariants import check_invariants


def play(pool: str, caps: Caps | None = None, **profile) -> Played:
    case = case_of(pool, caps, **profile)
    played = case.play(PythonEngine(case.caps))
    check_invariants(played)
    return played


def refusal(pool: str = "single", **profile):
    case = case_of(pool, **{"arrivals": [burst(1)], "steps": [{"cpu": "1ms"}]} | profile)
    return PythonEngine().refusal(case.setup, case.script)


@pytest.mark.parametrize("name", ["scheduled/2", "single-scheduled", "work-stealing/4", "virtual"])
def test_executors_that_only_java_has_are_refused_by_name(name):
    refused = refusal(pools={"web": "single", "other": name})
    assert name in refused.problem
    assert refused.engine == "jvm"


def test_array_queue_is_refused():
    refused = refusal("2/4/8", pool_options={"queue_kind": "array"})
    assert (refused.problem, refused.engine) == ("it has no array queue", "jvm")


@pytest.mark.parametrize("cpus", [machine_cpus() + 1, 0.5])
def test_cores_that_the_machine_cannot_give_are_refused_only_for_cpu_steps(cpus):
    assert refusal(cpus=cpus).engine == "sim"
    assert refusal(cpus=cpus, steps=[wait(1)]) is None


def test_cpu_steps_are_refused_where_a_process_cannot_be_kept_to_one_core(monkeypatch):
    monkeypatch.setattr("harness.engines.cores.can_pin", lambda: False)
    monkeypatch.setattr("harness.engines.cores.machine_cpus", lambda: 8)
    assert refusal().engine == "sim"
    assert refusal(cpus=8) is None


def test_run_too_large_to_write_out_is_refused():
    assert refusal(arrivals=[even(10_000, 3600)], steps=[wait(0)]).engine == "sim"


def test_loop_that_runs_out_of_turns_fails_the_run(monkeypatch):
    monkeypatch.setattr("harness.workload.build.most_turns", lambda *_: 3)
    case = case_of("single", arrivals=[{"users": 1, "for": "50s"}], steps=[wait(0)])
    with pytest.raises(RunError, match="ran out"):
        PythonEngine().play(case.setup, case.script, Watch())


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


@pytest.mark.parametrize("messages_read", [None, 0, 1, 2])
def test_driver_exits_when_its_input_closes(messages_read):
    """Within the schedule, during start-up, before its turn, or with the run under way."""
    case = case_of("single", arrivals=[burst(1)], steps=[wait(50)])
    job = io.BytesIO()
    write_message(job, job_frames(case.setup.specs, case.schedule(), case.caps))
    pipe = subprocess.PIPE
    with subprocess.Popen(driver_command(), stdin=pipe, stdout=pipe) as driver:
        driver.stdin.write(job.getvalue()[: 100 if messages_read is None else None])
        driver.stdin.flush()
        for number in range(messages_read or 0):
            if number:
                write_message(driver.stdin, ())
            read_message(driver.stdout)
        driver.stdin.close()
        assert driver.wait(20) == 0


def test_error_on_a_worker_fails_the_run_with_its_reason():
    case = probe_of("single", 1)
    schedule = replace(case.schedule(), op_arg=np.array([7], np.int32))  # No such resource.
    with pytest.raises(RunError, match="IndexError"):
        PythonEngine().record(case.setup, schedule, Watch())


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
    assert (run.records.outcome == Outcome.UNFINISHED).sum() <= 2 * (16 + 4) + 8 + 1


def test_busy_pool_with_a_thread_to_spare_is_never_taken_for_deadlocked():
    arrivals = [{"batch": 2, "delay": "1ms", "for": "0.5s"}]
    run = play(
        "fixed/3", arrivals=arrivals, steps=[spawn(3, wait(0, uses="db"))], resources={"db": 1}
    )
    assert run.stop == Stop.DONE


def test_workers_take_tasks_while_a_long_burst_is_being_submitted(monkeypatch):
    """Their turn has no time limit here, so that a busy machine cannot cut it short."""
    monkeypatch.setattr(dispatcher, "_LONGEST_TURN_S", 60)
    case = case_of("fixed/50", arrivals=[burst(400)], steps=[wait(0)])
    playing = dispatcher.Dispatcher(as_plan(case.setup.pool, case.schedule(), case.caps))
    peak_queue = playing.play()["peak_queue"][0]
    playing.run.pools[0].executor.shutdown()
    assert peak_queue <= dispatcher._SUBMISSIONS_PER_TURN


def test_payload_larger_than_the_cap_is_never_allocated():
    caps = Caps(memory_bytes=2**20)
    run = play("single", caps, arrivals=[burst(1)], steps=[wait(0)], payload="512MiB")
    assert (run.stop, run.outcomes) == (Stop.MEMORY_CAP, "")
    assert run.peak_memory_bytes < 2**20


def test_prestart_keeps_to_the_thread_cap():
    run = play("tomcat", Caps(threads=4), arrivals=[burst(1)], steps=[wait(0)])
    assert (run.stop, run.peak_threads, run.outcomes) == (Stop.THREAD_CAP, 4, "")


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
    case = case_of("fixed/2", arrivals=[burst(tasks)], steps=[step], cpus=machine_cpus())
    others, cores = set(psutil.Process().children()), []

    def look() -> None:
        (driver,) = set(psutil.Process().children()) - others
        cores.extend(driver.cpu_affinity())

    PythonEngine().play(case.setup, case.script, Watch(on_ready=look))
    assert len(cores) == (1 if pinned else machine_cpus())
