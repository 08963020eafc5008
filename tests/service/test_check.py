"""`check --service`, on a stand-in that has no metrics."""

import json
import shlex
import socket
import subprocess

import psutil
import pytest

import harness
from tests.service.test_process import STAND_IN, alive
from tests.support import COMMAND, run_command, summary, wait_until, write_profile

URL = "http://127.0.0.1:{port}/work"
SERVICE = [*STAND_IN, "{port}", "{core}/{max}/{queue}"]
PROFILE = {"arrivals": [{"rate": "200/s", "for": "300ms", "pattern": "even"}]}


def check(*words, profile=PROFILE, pool="2/4/8", **options):
    usual = {"service": [*SERVICE, *words], "url": URL, "warm_up": "0s", "repeats": 1}
    return harness.check(profile, pool, **usual | options)


def test_each_run_has_a_service_of_its_own_and_no_secret_is_kept(tmp_path):
    write_profile(tmp_path / "p.yaml", PROFILE)
    done = run_command(
        *("sweep", "p.yaml", "--core", "1,2", "--max", 2, "--queue", "unbounded", "--repeats", 1),
        *("--service", shlex.join([*SERVICE, "--api-key=hush-word"]), "--ready", "/ready"),
        *("--url", f"{URL}/hush-path?key=hush-query", "-H", "X-Token: hush-header"),
        *("--warm-up", "50ms", "--out", "out", "--junit", "out/j.xml", "--json"),
        cwd=tmp_path,
        DB_PASSWORD="hush-env",
    )
    assert done.returncode == 0, done.stderr
    assert [row["completed"] for row in json.loads(done.stdout)["summary"]] == [60, 60]
    logs = sorted(log.read_text(encoding="utf-8") for log in (tmp_path / "out/logs").iterdir())
    assert [log.splitlines()[0] for log in logs] == [
        f"started with ['{core}/2/2147483647', '--api-key=...'] and ..." for core in (1, 2)
    ]
    kept = b"".join(each.read_bytes() for each in (tmp_path / "out").rglob("*") if each.is_file())
    assert b"hush" not in kept + (done.stdout + done.stderr).encode()


def test_without_metrics_memory_is_the_trees_and_the_pool_is_said_to_be_unconfirmed():
    result = check("hungry")  # It keeps 1 MiB for each request.
    assert 60 <= summary(result)["peak_memory_mib"] < 90
    assert summary(result)["peak_threads"] is None
    assert "nothing confirms" in result.explanation


def test_a_service_that_dies_under_load_fails_with_its_log():
    result = check("fragile")
    assert result.verdict == "failed"
    assert "exited with code 7 under the load" in result.explanation
    assert "out of luck" in result.explanation


def test_a_service_that_cannot_start_is_tried_once(tmp_path):
    result = check(service=[*STAND_IN, "no port", "{core}{max}{queue}"], repeats=3, out=tmp_path)
    assert (result.verdict, len(list(tmp_path.glob("logs/*")))) == ("failed", 1)
    assert "ValueError" in result.explanation


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"url": "http://127.0.0.1:{port}/typo", "warm_up": "50ms"}, "--url gets status 404"),
        ({"metrics": "/typo"}, "--metrics gets status 404"),
        ({"service": [*STAND_IN, "{port}"]}, "nothing sets or shows"),
    ],
)
def test_a_run_that_would_judge_something_else_fails(options, named):
    result = check(**options)
    assert result.verdict == "failed"
    assert named in result.explanation


def test_what_already_listens_on_the_port_is_never_loaded():
    with socket.create_server(("127.0.0.1", 0)) as other:
        result = check(url=f"http://127.0.0.1:{other.getsockname()[1]}/work")
    assert "is in use" in result.explanation


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"url": None}, "needs both"),
        ({"url": "http://shop.invalid/work"}, "this machine"),
        ({"url": URL + "?n={cores}"}, "{cores}"),
        ({"engine": "sim"}, "--engine"),
        ({"ready": "health"}, "--ready"),
        ({"pool": "2/4/8:discard"}, "{policy}"),
        ({"keep_alive": "1s"}, "keep-alive"),
        ({"pool": "virtual"}, "virtual"),
        ({"pool": "2/4/8:caller-runs", "url": URL + "?{policy}"}, "caller_ran: 100%"),
        ({"profile": PROFILE | {"outage": {"at": "0s", "for": "1s"}}}, "`outage`"),
        ({"profile": PROFILE | {"cpus": 0.5}}, "cpus"),
        ({"profile": PROFILE | {"resources": {"db": 4}}, "resource": "db=2"}, "{db}"),
    ],
)
def test_what_cannot_be_honoured_is_refused_before_any_start(options, named):
    with pytest.raises(harness.InputError) as refusal:
        check(**options)
    assert named in str(refusal.value)


def test_an_option_for_a_service_is_not_ignored_without_one():
    with pytest.raises(harness.InputError, match="--ready"):
        harness.check("steady", engine="sim", ready="/ready")


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_the_service_ends_with_the_command(tmp_path, ending):
    write_profile(tmp_path / "p.yaml", {"arrivals": [{"rate": "5/s", "for": "60s"}]})
    words = ["check", "p.yaml", "--pool", "1/1/1", "--service", shlex.join([*SERVICE, "family"])]
    with psutil.Popen(
        [*COMMAND, *words, "--url", URL], cwd=tmp_path, stderr=subprocess.DEVNULL
    ) as command:
        try:
            wait_until((tmp_path / "pids").exists, "the service has started its family")
            tree = command.children(recursive=True)
        finally:
            getattr(command, ending)()
    wait_until(lambda: not any(map(alive, tree)), "the whole tree has gone", 30)
