"""`--task` through the API and the command."""

import shlex
import threading

import pytest
from filelock import FileLock

import harness
from harness.errors import InputError
from tests.engines.own import samples
from tests.support import run_command

SAMPLES = "tests.engines.own.samples"
LIMIT = "The pool is not the limit"


def arriving(per_s: float, seconds: float = 1, **more):
    stage = {"rate": f"{per_s}/s", "for": f"{seconds}s", "pattern": "even"}
    return {"arrivals": [stage], "slo": {"p90": "10s", "loss": "10%"}, "long_run": "3min", **more}


def assert_limited(result, most_per_s: float) -> None:
    """Each run is too short to miss the SLO, so it takes the long run to refute it."""
    assert {pool.verdict for pool in result.pools} == {"refuted"}
    crowded = result.pools[-1]
    assert LIMIT in " ".join(crowded.explanation)
    assert crowded.task_times.limit.per_s <= most_per_s * 1.1
    assert not any(fix["verdict"] == "backed" for fix in result.fixes)


@pytest.mark.parametrize("function", [samples.holds_a_lock, samples.holds_the_gil])
def test_function_that_lets_50_calls_through_a_second_is_refuted_at_80_with_any_pool(function):
    pools = ["fixed/1", "fixed/4", "fixed/200"]
    result = harness.sweep(
        arriving(80),
        pools,
        task=function,
        repeats=2,
        jobs=6,
        fixes=function is samples.holds_a_lock,
    )
    assert_limited(result, 50)


@pytest.mark.jvm
def test_synchronized_class_is_refuted_past_its_limit_with_any_pool(classpath):
    task = {"task": "acme.Samples$Synchronized", "classpath": classpath}
    result = harness.sweep(arriving(80), ["fixed/4", "cached"], **task, repeats=2, jobs=4)
    assert_limited(result, 50)
    assert f"--classpath {shlex.quote(classpath)}" in result.manifest.command


def test_measured_times_are_saved_as_a_profile_that_size_takes(tmp_path):
    profile = arriving(60, steps=[{"wait": "1h"}], slo={"p90": "300ms", "loss": "10%"})
    result = harness.check(profile, "fixed/1", task=samples.sleeps, repeats=2, out=tmp_path)
    (pool,) = result.pools
    assert (pool.verdict, pool.task_times.limit) == ("refuted", None)
    assert result.fixes[0]["setting"] == "threads"
    assert harness.read_result(tmp_path).measured_profile == result.measured_profile
    # 60 calls a second of just over 50 ms keep three threads busy.
    assert harness.check(tmp_path / "measured.yaml", "fixed/3", engine="sim").verdict == "refuted"
    assert harness.size(tmp_path / "measured.yaml", confirm="none").backed


def test_runs_play_one_at_a_time(tmp_path):
    def takes_the_database():
        if not hasattr(threading, "has_database"):
            threading.has_database = FileLock(tmp_path / "database", thread_local=False).acquire(0)

    result = harness.sweep(arriving(5), ["fixed/1", "fixed/2"], task=takes_the_database, repeats=1)
    assert [run["failed"] for run in result.run_rows] == [0, 0]


def test_run_whose_task_ends_its_process_fails_and_the_sweep_goes_on():
    task = f"{SAMPLES}:ends_its_process"
    result = harness.sweep(arriving(5), ["fixed/1", "fixed/2"], task=task, repeats=1)
    assert [pool.verdict for pool in result.pools] == ["failed", "failed"]
    assert "exited with code 7" in result.explanation


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"task": "a:b", "engine": "sim"}, "the sim engine cannot call this"),
        ({"task": samples.sleeps, "engine": "jvm"}, "--engine python for a Python function"),
        ({"classpath": "app.jar"}, "Name that with --task"),
        ({"task": 7}, "Give a function"),
    ],
)
def test_options_that_do_not_fit_a_task_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        harness.check(arriving(5, steps=[{"wait": "1s"}]), "single", **options)


def test_searches_point_to_the_measured_profile():
    with pytest.raises(InputError, match="--task is for check and sweep"):
        harness.size(arriving(5, steps=[{"wait": "1s"}]), task=samples.sleeps)


def test_command_finds_a_module_in_its_folder_and_shows_the_first_trace(tmp_path):
    (tmp_path / "orders.py").write_text("def handle():\n    {}['sku']\n", encoding="utf-8")
    (tmp_path / "p.yaml").write_text("arrivals: [{burst: 50}]\n", encoding="utf-8")
    words = ["check", "p.yaml", "--pool", "fixed/2", "--task", "orders:handle", "--repeats", "1"]
    finished = run_command(*words, cwd=tmp_path)
    assert finished.returncode == 1
    assert "line 2, in handle" in finished.stdout
    assert "KeyError: 'sku'" in finished.stdout
    assert "measured.yaml" in finished.stdout
